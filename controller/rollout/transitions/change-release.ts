/** What happens to the stored state when steps go from one release to another. */
import type { Action, Release } from '../../api/rollout.ts';
import type { AppState, Ledger, Version } from '../../api/stored/app-state.ts';
import { versionOf } from '../../argocd/application/version.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import type { QueryContext } from '../../lib/sorted-queries.ts';
import { readOperations } from '../application/operations.ts';
import { reduce } from '../application/reducer.ts';
import { initialState, isLeftAlone } from '../application/state.ts';
import { concerns } from '../release/controls.ts';
import { releaseOfStep, stageStateOf, storedRelease } from '../release/in-flight.ts';
import { membersOfStepIn, type PipelineInput } from '../release/pipeline.ts';
import {
  actionsOfAttempt,
  activeReleaseOf,
  digestOfRevisions,
  revisionsFor,
  stopOf,
  wantedVersion,
  type ActiveRelease,
  type Revisions,
} from '../release/release.ts';
import { withStage, type RolloutState } from '../release/rollout-state.ts';
import type { Specs } from '../release/snapshot.ts';
import { snapshotOfRelease } from '../release/stored-releases.ts';
import type { Member, Members } from '../topology/member.ts';

/**
 * The states of these Applications once they have gone from `previous` to `next`. An operation that has ended by now belongs to
 * the previous release, so it is read against that one first.
 */
export function statesOnRelease(
  ledger: Ledger,
  members: Members,
  releases: { previous: Release | undefined; next: Release; specs?: Specs },
  approved: SortedMap<Version> = SortedMap.from(),
): Ledger {
  const previous = releases.previous && activeReleaseOf(releases.previous);
  const { revisions } = activeReleaseOf(releases.next);
  const promotions = promotionsOf(releases.next);
  const identity = [
    ...[previous?.key, previous && digestOfRevisions(previous.revisions)],
    ...[digestOfRevisions(revisions), JSON.stringify(promotions), releases.specs],
  ];
  return members.joined(ledger, stateOnRelease, {
    previous,
    revisions,
    promotions,
    approved,
    specs: releases.specs,
    identity,
    reads: [approved],
  });
}

interface ReleaseChange extends QueryContext {
  previous?: ActiveRelease;
  revisions: Revisions;
  promotions: Action[];
  approved: SortedMap<Version>;
  /** The next release's, if they are stored. An Application has no target while its generator fails. */
  specs?: Specs;
}

function stateOnRelease(member: Member, before: AppState | undefined, change: ReleaseChange): AppState {
  const { previous, revisions, promotions, approved, specs } = change;
  const { name, live, target } = member;
  let state = before;
  if (previous && state && target) {
    const wanted = versionOf(state.wantedSpec, revisionsFor(target, previous.revisions));
    state = readOperations(state, live, { key: previous.key, complete: false }, wanted);
  }
  const wantedSpec = target?.fingerprint ?? specs?.get(name)?.fingerprint ?? state?.wantedSpec ?? '';
  const wanted = target && wantedVersion(target, revisions);
  state = reduce(state ?? initialState(wantedSpec, false), {
    is: 'releaseStarted',
    wantedSpec,
    wanted,
    approved: approved.get(name),
  });
  // The new release may want the same version of a promoted Application, which by itself would not end a sync by hand.
  const overrules =
    wanted !== undefined && isLeftAlone(state, wanted) && promotions.some((one) => concerns(one, member));
  return overrules ? reduce(state, { is: 'promoted' }) : state;
}

export function promotionsOf(release: Release): Action[] {
  return actionsOfAttempt(release).filter(({ action }) => action === 'Promote');
}

/** Puts one step on another release in flight. */
export function withStepOn(
  next: Release,
  step: number,
  state: RolloutState,
  input: Omit<PipelineInput, 'state'>,
): RolloutState {
  const previous = releaseOfStep(state, step);
  if (!previous || previous.id === next.id) return state;
  const members = membersOfStepIn(next, step, { ...input, state });
  const stage = stageStateOf(state, step);
  const { specs } = snapshotOfRelease(state, next.id, input.snapshots) ?? {};
  return withStage(
    { ...state, ledger: state.ledger.with(statesOnRelease(state.ledger, members, { previous, next, specs })) },
    {
      ...stage,
      release: next.id === state.release?.id ? undefined : next.id,
      continuesFrom: continuationAfter(previous, step, state),
    },
  );
}

/** A release that comes to fix an unfinished one continues it: a rollback undoes both. */
function continuationAfter(left: Release, step: number, state: RolloutState): string | undefined {
  const { runs, returnedFrom, continuesFrom } = stageStateOf(state, step);
  if (runs !== left.id) return returnedFrom === left.id ? undefined : continuesFrom;
  const isSettled = storedRelease(state, left.id)?.passed.includes(step) === true && !stopOf(left);
  return isSettled ? undefined : (continuesFrom ?? left.continuesFrom ?? left.startedAt);
}
