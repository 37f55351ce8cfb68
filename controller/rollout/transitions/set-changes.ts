/** The rule for everything but a commit that may call for a new release: a changed set, a person's request, or a set that depends on this one. */
import type { Action } from '../../api/rollout.ts';
import type { AppState } from '../../api/stored/app-state.ts';
import type { QueryContext } from '../../lib/sorted-queries.ts';
import { reduce } from '../application/reducer.ts';
import { initialState } from '../application/state.ts';
import { hasSameMembers } from '../release/controls.ts';
import { commitsWaitFor } from '../release/on-new-release.ts';
import { isMeantAsPipeline } from '../release/pipeline.ts';
import { digestOfRevisions, hasMoved, specHasChanged, type Revisions, type TargetRelease } from '../release/release.ts';
import { lacksTarget, sourceKeysIn, stepsIn, type Member, type Members } from '../topology/member.ts';
import { requestsForNewer } from './requests.ts';
import type { Round, Transition } from './round.ts';
import { startRelease } from './start-release.ts';

export function followSetChanges(round: Round): Transition | undefined {
  const { release } = round;
  const { newest, policy, awaitedSince = 0 } = round.input;
  const requests = requestsForNewer(round);
  // Unless a person asks, it is the manifests that decide what ends a stop: see `held-back.ts`.
  if (release.mode !== 'forward' && requests.length === 0) {
    if (!hasNewcomers(round)) return undefined;
    return newest ? admitNewcomers(round, newest) : 'needsRevisions';
  }
  const change = changeOfSet(round);
  const awaited = release.complete && awaitedSince > Date.parse(release.stored.startedAt);
  if (!change && !awaited && requests.length === 0) return undefined;
  if (!newest) return 'needsRevisions';

  // A source that is resolved only now may hold a change that the release's other sources have yet to get.
  const hasNewSource = change !== undefined && [...newest.keys()].some((key) => !release.revisions.has(key));
  const takesCommits = requests.length > 0 || hasNewSource || !commitsWaitFor(release.stored, policy);
  const wasEmpty = change !== undefined && release.revisions.size === 0;
  if (change === 'specChanged' || wasEmpty || (takesCommits && hasMoved(release, newest))) {
    return startRelease(round, {
      cause: change ? 'Spec' : 'Commit',
      revisions: newest,
      halt: release.stored.halt,
      requests,
    });
  }
  if (awaited) return startRelease(round, { cause: 'Dependant', revisions: newest, requests });
  return change && admitNewcomers(round, newest);
}

/** Whether the release no longer has the set's specs, or only lacks some new Applications. */
function changeOfSet(round: Round): 'specChanged' | 'newcomers' | undefined {
  if (round.specsHaveChanged || dropsFromPipeline(round)) return 'specChanged';
  if (!hasNewcomers(round)) return undefined;
  const { members, release, input } = round;
  const newcomers = members.joined(input.state.ledger, ifWithoutState);
  // In a pipeline, a new Application takes a new release. This rule sees a pipeline only while it lacks snapshots, as after a change of lanes.
  const joinsPipeline = newcomers.size > 0 && isMeantAsPipeline(input);
  return joinsPipeline || newcomers.some(wasGivenAnotherSpec, release.key) ? 'specChanged' : 'newcomers';
}

/** In a pipeline, a deletion takes a release of its own, and its approvals. Without a snapshot, the ledger tells what the release has. */
function dropsFromPipeline({ input }: Round): boolean {
  return (
    input.dropped.some(({ name }) => input.state.ledger.get(name)?.place !== undefined) && isMeantAsPipeline(input)
  );
}

/**
 * A dropped Application loses its state, but keeps its record. If it comes back with another spec, the record would say that it has
 * had its turn for that spec too. So that spec takes a new release, as it would have without the drop.
 */
function wasGivenAnotherSpec({ live, target }: Member, release: string): boolean {
  return live?.record.given === release && live.fingerprint !== target?.fingerprint;
}

function hasNewcomers({ members, release: { revisions }, input: { state } }: Round): boolean {
  const identity = [digestOfRevisions(revisions)];
  return members.joined(state.ledger, ifNewcomer, { identity, revisions }).size > 0;
}

function ifNewcomer(
  { target }: Member,
  state: AppState | undefined,
  { revisions }: QueryContext & { revisions: Revisions },
): true | undefined {
  if (!target || specHasChanged(state, target)) return undefined;
  return !state?.wantedSpec || !target.sourceKeys.every((key) => revisions.has(key)) || undefined;
}

/** New Applications join the release as it is. Their new sources are added to it, and sources that nobody uses are dropped. */
function admitNewcomers(round: Round, newest: Revisions): Transition {
  const { input, members, release } = round;
  const newcomers = members.joined(input.state.ledger, ifWithoutState);
  const ledger = input.state.ledger.with(newcomers.mapped(stateOfNewcomer, release.complete, release.mode));
  const all = [...release.revisions, ...[...newest].filter(([key]) => !release.revisions.has(key))];
  const used = new Set(sourceKeysIn(members));
  const usesAreKnown = !members.some(lacksTarget) && !round.specsHaveChanged;
  const sources = all.filter(([key]) => used.has(key) || !usesAreKnown).map(([, source]) => source);
  const actions = release.stored.actions?.map((action) =>
    wouldCountAgain(action, newcomers, members) ? { ...action, withdrawn: true } : action,
  );
  return { state: { ...input.state, ledger, release: { ...release.stored, sources, actions } } };
}

function ifWithoutState(member: Member, state: AppState | undefined): Member | undefined {
  return member.target && !state?.wantedSpec ? member : undefined;
}

function stateOfNewcomer({ target }: Member, complete: boolean, mode: TargetRelease['mode']): AppState {
  // A release that was stopped before an Application joined is not what went wrong there.
  const effect = mode === 'forward' ? undefined : ({ is: 'none' } as const);
  return reduce(initialState(target?.fingerprint ?? '', complete), { is: 'releaseEffectKnown', effect });
}

/** An Application that was dropped may come back with another spec. Its step then has the names that the approver saw, and no more. */
function wouldCountAgain(action: Action, newcomers: Members, members: Members): boolean {
  if (!['Approve', 'ProposePromotion'].includes(action.action) || action.members === undefined) return false;
  return stepsIn(newcomers).has(action.step ?? 0) && hasSameMembers(action, members);
}
