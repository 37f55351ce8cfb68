/** What has happened to the releases between two stored statuses. */
import type { Action, PastRelease, Release, RolloutStatus } from '../../api/rollout.ts';
import { canonical } from '../../lib/json.ts';
import { releaseInFlight, releaseOfStep, releasesInFlight } from '../../rollout/release/in-flight.ts';

/** Each release that is in flight, oldest first, beside its earlier state if it had one. */
export function changedReleases(
  before: RolloutStatus | undefined,
  after: RolloutStatus,
): [Release | undefined, Release][] {
  return releasesInFlight(after)
    .toReversed()
    .map((release) => [before && releaseInFlight(before, release.id), release]);
}

/** Those that were in flight, and are in the history now. */
export function endedReleases(before: RolloutStatus | undefined, after: RolloutStatus): PastRelease[] {
  return after.history.filter(({ id }) => before && releaseInFlight(before, id) && !releaseInFlight(after, id));
}

/**
 * What has been done to each release since, oldest release first. One plan may abort a release and replace it, so this includes the
 * releases that have only just entered the history.
 */
export function newActions(
  before: RolloutStatus | undefined,
  after: RolloutStatus,
): [Release | PastRelease, Action[]][] {
  const ended = after.history.filter(({ id }) => before && !releaseInFlight(after, id) && !isPastIn(before, id));
  return [...ended, ...releasesInFlight(after)]
    .sort((a, b) => a.id - b.id)
    .map((release) => {
      const known = new Set(before && releaseInFlight(before, release.id)?.actions?.map(identityOf));
      return [release, release.actions?.filter((action) => !known.has(identityOf(action))) ?? []];
    });
}

function isPastIn(status: RolloutStatus, id: number): boolean {
  return !releaseInFlight(status, id) && status.history.some((past) => past.id === id);
}

function identityOf({ action, at, id, step, application, cluster }: Action): string {
  return canonical([action, at, id, step, application, cluster]);
}

/**
 * Whether the phase and the reason are this object's own to report. A set leaves those of a lane to that lane, and a lane leaves
 * a failing generator to its set, so that nothing is said twice.
 */
export function hasOwnVerdict({ lanes, reason }: RolloutStatus, isLane: boolean): boolean {
  return isLane ? reason !== 'GenerationFailed' : lanes?.worst === undefined;
}

/** The number of the release that the status's phase and reason are about. */
export function shownIn(status: RolloutStatus): number | undefined {
  return releaseOfStep(status, status.step ?? 1)?.id;
}
