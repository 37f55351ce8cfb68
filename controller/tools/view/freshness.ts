/**
 * Whether a reader's data is current. A watch on objects that don't change is as silent as a dead one. So the reader asks
 * the API server to end each watch after a few seconds: that end arrives behind every change up to then, and proves that
 * none was missed.
 */
import type { Freshness } from '../../kube/informer.ts';

export const WATCH_SECONDS = 3;
/** Leaves room for one slow watch, and still lets a page say "Out of date" within ten seconds. */
const MAX_AGE_MS = 7000;

/** Why the data may be out of date, or undefined if all of it is current. */
export function whyOutOfDate(watches: Freshness[], now: number): string | undefined {
  const failure = watches.find((watch) => watch.failure !== undefined)?.failure;
  if (failure !== undefined) return failure;
  // A time in the future means that the clock was set back, and then the age is unknown.
  const silent = watches.some(({ currentAt }) => Math.abs(now - currentAt) > MAX_AGE_MS);
  return silent ? 'Nothing has been heard from the API server for several seconds.' : undefined;
}
