import { digest } from '../lib/digest.ts';

/** Leaves room for the numbers within the 253 characters of a name. */
const MAX_PREFIX = 200;

/** The name of a RolloutDiff, such as `shop-release-7-step-3`. */
export function diffNameOf(set: string, release: number, step: number): string {
  return `${prefixOf(set)}-release-${release}-step-${step}`;
}

/** The name of a ReleaseSnapshot or a RolloutPiece, such as `shop-5f1c0a9be274`. */
export function storedObjectNameOf(set: string, id: string): string {
  return `${prefixOf(set)}-${id}`;
}

/**
 * The name of a LaneRollout, such as `addons-ingress-5f1c0a9be274`. A lane's RolloutDiffs and ReleaseSnapshots are named after it,
 * and not after the set.
 */
export function laneRolloutNameOf(set: string, lane: string): string {
  const readable = `${set.slice(0, MAX_PREFIX / 2)}-${lane}`.toLowerCase().replace(/[^a-z0-9]+/g, '-');
  return `${readable.slice(0, MAX_PREFIX - 20).replace(/-$/, '')}-${digest([set, lane])}`;
}

function prefixOf(set: string): string {
  return set.length > MAX_PREFIX ? `${set.slice(0, MAX_PREFIX).replace(/[-.]+$/, '')}-${digest(set)}` : set;
}
