/**
 * What `wait` concludes under `onNewRelease: Pipeline`. The set as a whole may never be Completed, and may be Halted for
 * another release, so only the releases that carry the awaited change count.
 */
import type { PinnedSource } from '../../api/rollout.ts';
import { shortRevision } from '../../rollout/release/release.ts';
import type { ReleaseView, SetView } from '../view/model.ts';
import { inFlight, isPipelined, newestFirst, onlyStored, verdictIn } from '../view/releases.ts';
import { matchesRevision, pinsRevision, type Awaited, type WaitOutcome } from './wait-outcome.ts';

/** Returns nothing while no release carries the change. */
export function pipelineVerdict(view: SetView, awaited: Awaited): WaitOutcome | undefined {
  const { revision, step } = awaited;
  const own = ownRelease(view, awaited);
  const carriers = carriersOf(view, awaited, own);
  const passed = carriers.findLast((release) => hasPassed(release, view, step));
  if (passed) {
    const contains =
      revision !== undefined && !pinsRevision(passed, revision) ? ` contains ${shortRevision(revision)}, and` : '';
    const steps = step === undefined ? 'every step' : `step ${step}`;
    return { end: 'done', message: `Release ${passed.id}${contains} has passed ${steps}.` };
  }
  if (carriers.length === 0) return undefined;
  if (isHaltedAsAWhole(view)) return { end: 'halted', message: view.message };
  // Of those that are still on their way, the oldest is furthest along.
  const flying = carriers.filter((release) => inFlight(view).includes(release));
  const going = flying.findLast((release) => !hasFailed(release, view));
  const ownFailed = own !== undefined && hasFailed(own, view) && (!going || going.id > own.id);
  const followed = ownFailed ? own : (going ?? flying.at(-1) ?? own);
  return followed && outcomeOf(followed, view);
}

/** The sources whose history could change the verdict. A newer release is taken to contain what an older one does. */
export function pipelineSourcesToLookUp(view: SetView, awaited: Awaited): PinnedSource[] {
  const own = ownRelease(view, awaited);
  const newer = releasesOf(view).filter(({ id }) => id > (own?.id ?? 0));
  const passed = newer.find((release) => hasPassed(release, view, awaited.step));
  const isFollowed = own !== undefined && (inFlight(view).includes(own) || hasFailed(own, view));
  const going = isFollowed ? [] : newer.filter((release) => inFlight(view).includes(release));
  const releases = [passed, going.find((release) => !hasFailed(release, view)), going[0]];
  return releases.flatMap((release) => release?.sources ?? []);
}

/**
 * Without a revision: the first release that is sure to have every change from before the wait began, when `first` was
 * the newest. A change starts no release while step 1 is busy, so until then it is not known whether `first` has it.
 */
export function releaseToAwait(view: SetView, first: number): number | undefined {
  const { release } = view;
  if (!release || release.heldBack?.reason === 'Rendering') return undefined;
  return release.id > first || hasPassed(release, view, 1) || hasFailed(release, view) ? release.id : undefined;
}

/** Under Pipeline there may always be a newer release, so a wait without a revision settles on one. */
export function awaitedRelease(): (view: SetView) => number | undefined {
  let first: number | undefined;
  let settled: number | undefined;
  return (view) => {
    if (!view.upToDate || !isPipelined(view)) return settled;
    first ??= view.release?.id;
    return (settled ??= releaseToAwait(view, first ?? 0));
  };
}

/** Newest first. Of a release that is only stored, the first revision and the passes are known. */
function releasesOf(view: SetView): ReleaseView[] {
  const sources = view.release?.sources.slice(0, 1) ?? [];
  const stored = onlyStored(view).map(({ id, startedAt, revision, passedSteps }): ReleaseView => ({
    ...{ id, startedAt, passedSteps, cause: 'Commit', outcome: 'Superseded', steps: [], actions: [] },
    sources: sources.flatMap((source) => (revision ? { ...source, revision } : [])),
  }));
  return [...newestFirst(view), ...stored].sort((a, b) => b.id - a.id);
}

/** The newest release at the revision itself. A change to the set or to another source can start several. */
function ownRelease(view: SetView, { revision, release: id }: Awaited): ReleaseView | undefined {
  return releasesOf(view).find((release) =>
    revision === undefined ? release.id === id : pinsRevision(release, revision),
  );
}

/** A source can return to a revision, as a chart to an older version. Its releases from the first time do not count. */
function carriersOf(view: SetView, awaited: Awaited, own: ReleaseView | undefined): ReleaseView[] {
  const releases = releasesOf(view);
  const without = releases.find((release) => release.id < (own?.id ?? 0) && !carries(release, awaited));
  return releases.filter((release) => release.id > (without?.id ?? 0) && carries(release, awaited));
}

function carries(release: ReleaseView, { revision, containing, release: from = Infinity }: Awaited): boolean {
  if (revision === undefined) return release.id >= from;
  const unchanged = release.unchangedAt ?? [];
  return (
    pinsRevision(release, revision) ||
    unchanged.some((newer) => matchesRevision(revision, newer)) ||
    [...release.sources.map((source) => source.revision), ...unchanged].some((one) => containing?.has(one))
  );
}

/** A rollback takes the pass away, except from a step that still runs the release or has gone on to a newer one. */
function hasPassed(release: ReleaseView, { steps }: SetView, step = steps.length): boolean {
  const { id, outcome, passedSteps = [], stoppedAt } = release;
  const { release: runs = 0, onRelease, state } = steps[step - 1] ?? {};
  const isUndone =
    stoppedAt !== undefined && outcome !== 'Aborted' && (runs < id || (onRelease === id && state !== 'Passed'));
  return (outcome === 'Completed' || passedSteps.includes(step)) && !isUndone;
}

function hasFailed(release: ReleaseView, view: SetView): boolean {
  if (inFlight(view).includes(release)) return verdictIn(view, release).phase === 'Halted';
  return release.outcome !== 'Superseded';
}

/** As for an invalid policy: the halt is that of no release. */
export function isHaltedAsAWhole(view: SetView): boolean {
  return view.phase === 'Halted' && inFlight(view).every((release) => verdictIn(view, release).reason !== view.reason);
}

function outcomeOf(release: ReleaseView, view: SetView): WaitOutcome {
  const { id, outcome, message = '' } = release;
  if (inFlight(view).includes(release)) {
    const verdict = verdictIn(view, release);
    return { end: verdict.phase === 'Halted' ? 'halted' : undefined, message: verdict.message, release };
  }
  if (outcome !== 'Superseded')
    return { end: 'halted', message: `Release ${id} ended as ${outcome}. ${message}`.trim() };
  return { end: 'superseded', message: `Release ${id} was superseded, and no newer release is known to contain it.` };
}
