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

/** The number of the release that the status's phase and reason are about. */
export function shownIn(status: RolloutStatus): number | undefined {
  return releaseOfStep(status, status.step ?? 1)?.id;
}
