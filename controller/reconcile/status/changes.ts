/** What has happened to the releases between two stored statuses. */
import type { PastRelease, Release, RolloutStatus } from '../../api/rollout.ts';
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
