/** The transition to a new release. */
import type { Release, ReleaseCause, Request } from '../../api/rollout.ts';
import type { AppState, Ledger } from '../../api/stored/app-state.ts';
import { sameJson } from '../../lib/merge-patch.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import { reduce } from '../application/reducer.ts';
import { releaseOfStep, releasesInFlight } from '../release/in-flight.ts';
import {
  nextRelease,
  NO_EXTRA_APPROVAL,
  pastRelease,
  timestamp,
  withoutOldActions,
  type Revisions,
} from '../release/release.ts';
import { actionOf, voidAtStart, withActions, withVoided } from '../release/requests.ts';
import { withHistory, withRelease, type RolloutState } from '../release/rollout-state.ts';
import { snapshotOf, type Snapshot, type Snapshots } from '../release/snapshot.ts';
import { snapshotOfRelease, withSnapshot } from '../release/stored-releases.ts';
import { statesOnRelease, withStepOn } from './change-release.ts';
import { unusedApprovals } from './earlier-approvals.ts';
import { afterLeaving } from './leave.ts';
import type { Round, RoundInput, Transition } from './round.ts';

interface ReleaseStart {
  cause: ReleaseCause;
  revisions: Revisions;
  /** The message that the release before it was halted with. */
  halt?: string;
  /** The promotions and redeploys that asked for something newer. No other request carries over to a new release. */
  requests?: Request[];
}

/** In a pipeline only the first step takes the release. Otherwise it replaces the release on all steps. */
export function startRelease(round: Round, start: ReleaseStart): Transition {
  // While a generator fails, it is not known which Applications the release has, so it gets no snapshot.
  if (!round.pipeline || round.input.generationError !== undefined) return startOnAllSteps(round, start);
  const { input } = round;
  const release = { ...releaseFor(input, start, undefined), takeovers: 0, continuesFrom: undefined };
  const snapshot = snapshotOf(release.sources, input.members, round.pipeline);
  const snapshots = withLoaded(input.snapshots, snapshot);
  const left = afterLeaving(1, round);
  // The requests that start this release name the one before it, which stays in flight and must not take them too.
  const answered = withRelease(
    left,
    withVoided(left.release ?? round.release.stored, start.requests ?? [], input.spec),
  );
  const queued = withSnapshot(behind(release, answered), release, snapshot);
  return transitionTo(withStepOn(release, 1, queued, { ...input, snapshots }), snapshots, input);
}

export function startOnAllSteps(
  { input, members: onStages, pipeline }: Pick<Round, 'input' | 'members' | 'pipeline'>,
  start: ReleaseStart,
): Transition {
  const { state, snapshots, now } = input;
  const members = pipeline ? input.members : onStages;
  const { approvals, versions } = pipeline ? { approvals: [], versions: undefined } : unusedApprovals(state, members);
  const release = {
    ...releaseFor(input, start, input.shown.ledger),
    earlierApprovals: approvals.length > 0 ? approvals : undefined,
  };
  const ledger = statesOnRelease(state.ledger, members, { previous: state.release, next: release }, versions);
  const past = state.release ? [pastRelease(state.release, start.halt, now)] : [];
  const started = withHistory({ ...state, release, ledger }, past);
  const next = { ...started, stages: state.stages?.map((stage) => ({ ...stage, continuesFrom: undefined })) };
  if (input.generationError !== undefined) return transitionTo(next, snapshots, input);
  const snapshot = snapshotOf(release.sources, members, snapshotOfRelease(state, state.release?.id, snapshots));
  return transitionTo(withSnapshot(next, release, snapshot), withLoaded(snapshots, snapshot), input);
}

function releaseFor(
  input: RoundInput,
  { cause, revisions, halt, requests = [] }: ReleaseStart,
  shown: Ledger | undefined,
): Release {
  const { state, spec, now, candidate } = input;
  const { resolvedAt = now, askedAt = resolvedAt } = candidate?.revisions === revisions ? candidate : {};
  const id = (state.release?.id ?? state.history[0]?.id ?? 0) + 1;
  const next = nextRelease(state.release, { id, cause, revisions, halted: halt !== undefined, now });
  const redeploys = requests.some(({ action }) => action !== 'Promote');
  return withActions(
    {
      ...next,
      askedAt: askedAt < resolvedAt ? timestamp(askedAt) : undefined,
      resolvedAt: resolvedAt < now ? timestamp(resolvedAt) : undefined,
      ...generatorsIn(input, state.release),
      voidRequests: voidAtStart(spec, id),
      ...(redeploys && NO_EXTRA_APPROVAL),
    },
    requests.map((request) => actionOf(request, shown, input)),
  );
}

/** The time stays that of the first read at these commits, so that a poll changes no status. */
export function generatorsIn(
  { generatorSources, generatorsReadAt }: RoundInput,
  before: Release | undefined,
): Pick<Release, 'generatorSources' | 'generatorsReadAt'> {
  const readAt = generatorSources && generatorsReadAt !== undefined ? timestamp(generatorsReadAt) : undefined;
  const isSame = before !== undefined && sameJson(before.generatorSources, generatorSources);
  return { generatorSources, generatorsReadAt: isSame ? before.generatorsReadAt : readAt };
}

/** Makes `release` the newest, and leaves every step on the release that it is on. */
function behind(release: Release, state: RolloutState): RolloutState {
  const ofNewestOnly = { heldBack: undefined, unchangedAt: undefined, earlierApprovals: undefined };
  return {
    ...state,
    release,
    earlierReleases: releasesInFlight(state).map((one) => ({ ...one, ...ofNewestOnly, ...withoutOldActions(one) })),
    stages: state.stages?.map((stage) => ({ ...stage, release: releaseOfStep(state, stage.step)?.id })),
    ledger: state.ledger.mapped(withoutReleaseEffect),
  };
}

const withoutReleaseEffect = (state: AppState): AppState =>
  reduce(state, { is: 'releaseEffectKnown', effect: undefined });

export function withLoaded(snapshots: Snapshots, snapshot: Snapshot): Snapshots {
  return snapshots.get(snapshot.id) === snapshot ? snapshots : new Map([...snapshots, [snapshot.id, snapshot]]);
}

function transitionTo(state: RolloutState, snapshots: Snapshots, input: RoundInput): Transition {
  return {
    state,
    snapshots,
    // Whether the other set has overtaken this one was judged for the previous release. The next plan judges again.
    dependency: input.dependency && { why: input.dependency.why },
    staleComparisons: SortedMap.from(),
    candidate: undefined,
    pollIsDue: false,
    pinnedPollIsDue: false,
    awaitedSince: undefined,
  };
}
