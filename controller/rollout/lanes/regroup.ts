/**
 * What happens to the stored state when lanes are turned on or off, or Applications move between them. None of that may sync
 * anything or open a gate.
 */
import type { ApplicationSetRollout, PinnedSource, Release, RolloutSpec, RolloutStatus } from '../../api/rollout.ts';
import type { AppState, Ledger } from '../../api/stored/app-state.ts';
import { sourceKey } from '../../argocd/application/sources.ts';
import { isInPieces, standingsOf } from '../../api/stored/lists.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import { reduce } from '../application/reducer.ts';
import { nextRelease, pastRelease, resolvedAtOf, returnOf, stopOf, timestamp } from '../release/release.ts';
import { pendingRequests, voidAtStart } from '../release/requests.ts';
import { withHistory, type RolloutState } from '../release/rollout-state.ts';
import { withPassed } from '../release/stored-releases.ts';
import type { Members } from '../topology/member.ts';

export const UNFINISHED = 'has yet to complete';

/** Completes "Lanes are turned on once ...". Returns nothing if that can be done now. */
export function whySplitWaits({
  spec = {},
  status,
}: Pick<ApplicationSetRollout, 'spec' | 'status'>): string | undefined {
  if (!status?.release || status.lanes) return undefined;
  // The lanes take no request from the set's spec.
  if (pendingRequests(spec, status.release).length > 0) return 'the controller has answered the last request';
  if (status.earlierReleases?.length) return 'only one release is in flight';
  if (returnOf(status.release)) return 'a newer release has ended the rollback to a stored release';
  const moves = status.phase === 'Progressing' || ['Soaking', 'Checking'].includes(status.reason);
  return moves
    ? `release ${status.release.id} has completed, halted or been paused, or waits for an approval`
    : undefined;
}

/**
 * The first state of a lane with these Applications. It goes on with the set's release. But whatever held that release up may
 * now be in another lane, so unless it has completed or was stopped, each lane needs an approval to go further.
 */
export function stateOfNewLane(set: RolloutState, status: RolloutStatus, names: Iterable<string>): RolloutState {
  const { release, history, stages, paused, pause, holds } = set;
  const ledger = entriesOf(set.ledger, names);
  const isInLane = ({ application = '' }: { application?: string }): boolean =>
    ledger.has(application) || !set.ledger.has(application);
  const state = { history, stages, paused, pause, holds: holds?.filter(isInLane), ledger };
  if (!release) return state;
  const actions = release.actions?.filter(isInLane);
  const own: Release = {
    ...release,
    actions,
    earlierApprovals: undefined,
    heldBack: undefined,
    unchangedAt: undefined,
    // The failure that began the wait for a rollback may be in another lane.
    failingSince: undefined,
  };
  if (status.phase === 'Completed' || stopOf(release)) return { ...state, release: own };
  const approvalFrom = Math.min(status.step ?? 1, release.approvalFrom ?? Infinity);
  const approvalCause = release.approvalFrom === undefined ? 'SplitIntoLanes' : release.approvalCause;
  // If the set has one lane, its steps keep their Applications, so an approval would still count.
  const withdrawn = actions?.map((one) =>
    ['Approve', 'ProposePromotion'].includes(one.action) ? { ...one, withdrawn: true } : one,
  );
  return { ...state, release: { ...own, actions: withdrawn, approvalFrom, approvalCause } };
}

/** A release's `sources` are dropped by nothing but a new release, so a lane starts with only those that it uses. */
export function withOnlySources(state: RolloutState, used: ReadonlySet<string>): RolloutState {
  const { release } = state;
  const sources = release?.sources.filter((source) => used.has(sourceKey(source))) ?? [];
  return release ? { ...state, release: { ...release, sources } } : state;
}

/** Completes "The lane ...". Returns nothing if Applications may leave or join it now, since a new release would sync nothing there. */
export function whyUnsettled(spec: RolloutSpec, status: RolloutStatus | undefined): string | undefined {
  if (spec.paused || spec.holds?.length) return 'has a pause or a hold of its own';
  if (!status?.release) return undefined;
  if (status.reason === 'LaneStarting') return status.release.completedAt ? undefined : UNFINISHED;
  if (status.phase !== 'Completed') return UNFINISHED;
  if (status.earlierReleases?.length || pendingRequests(spec, status.release).length > 0) return UNFINISHED;
  const standings = standingsOf(status);
  if (!standings && isInPieces(status, ['standings'])) return UNFINISHED;
  const behind = standings?.list().find(({ reason }) => !['Passed', 'Held', 'Unselected'].includes(reason));
  return behind && `has left ${behind.name} behind`;
}

/** Applications that come from one lane. */
export interface Arrival {
  from: RolloutState;
  names: Iterable<string>;
}

/**
 * The state of a lane, or of a set without lanes, once these Applications have joined it. Their lane may be on a newer commit
 * than this one, and they must not go back. So a new release begins, at the newest revision that any of the lanes has. It passes
 * without a sync wherever that revision changes nothing. It takes no commits of git generators along: `Finish` would keep the generators
 * there, and those may be from before the move.
 */
export function afterArrivals(state: RolloutState, arrivals: Arrival[], spec: RolloutSpec, now: number): RolloutState {
  const all = [state, ...arrivals.map(({ from }) => from)];
  const releases = all.flatMap(({ release }) => release ?? []).sort((a, b) => resolvedAtOf(a) - resolvedAtOf(b));
  const newest = releases.at(-1);
  if (!newest) return state;
  const revisions = newestRevisionsIn(releases, resolvedAtOf(newest));
  // A new lane, or a set whose lanes are turned off, counts on from the highest release of the lanes that its Applications come from.
  const last = state.release?.id ?? releases.reduce((highest, one) => Math.max(highest, one.id), 0);
  const id = Math.max(state.history[0]?.id ?? 0, last) + 1;
  const release: Release = {
    ...nextRelease(state.release, { id, cause: 'Regrouped', revisions, halted: false, now }),
    askedAt: newest.askedAt,
    resolvedAt: timestamp(resolvedAtOf(newest)),
    voidRequests: voidAtStart(spec, id),
  };
  const entries = [...state.ledger, ...arrivals.flatMap(({ from, names }) => [...entriesOf(from.ledger, names)])];
  const ledger = SortedMap.from(entries.map(([name, one]) => [name, onNewRelease(one)]));
  const past = state.release ? [pastRelease(state.release, undefined, now)] : [];
  // Nothing can settle a doubt about the last release any more, so no step may return to it.
  const kept = state.release?.unproven ? withPassed(state, state.release.id, [], []) : state;
  return withHistory({ ...kept, release, ledger }, past);
}

/** The state of a lane that Applications have left. Otherwise they would keep their places in it while a generator fails. */
export function withoutMoved(state: RolloutState, members: Members, hasMoved: (name: string) => boolean): RolloutState {
  const moved = [...state.ledger.without(members).keys()].filter(hasMoved);
  return moved.length > 0 ? { ...state, ledger: state.ledger.with(moved.map((name) => [name, undefined])) } : state;
}

/**
 * For each source, the revision that was resolved last. One that is older than `resolvedAt` keeps its own time. Otherwise it would
 * count as new at the next regrouping, and take an Application back to an older commit.
 */
function newestRevisionsIn(releases: Release[], resolvedAt: number): Map<string, PinnedSource> {
  const dated = releases.flatMap((release) =>
    release.sources.map(({ resolvedAt: own, ...source }) => ({
      source,
      at: own ? Date.parse(own) : resolvedAtOf(release),
    })),
  );
  return new Map(
    dated
      .sort((a, b) => a.at - b.at)
      .map(({ source, at }) => [
        sourceKey(source),
        at < resolvedAt ? { ...source, resolvedAt: timestamp(at) } : source,
      ]),
  );
}

/** The release's revisions are not resolved anew, so a pass at a later revision is as good as it was. */
function onNewRelease(state: AppState): AppState {
  return reduce(state, { is: 'releaseStarted', wantedSpec: state.wantedSpec, wanted: undefined });
}

function entriesOf(ledger: Ledger, names: Iterable<string>): Ledger {
  const entries = [...names].flatMap((name) => {
    const state = ledger.get(name);
    return state ? [[name, state] as const] : [];
  });
  return SortedMap.from(entries);
}
