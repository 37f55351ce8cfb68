/** Why the view of a set lacks a lane, or all its lanes. */
import { noSuchLane } from '../controls/unknown-lane.ts';
import type { SetView } from './model.ts';

export const LANES_FORBIDDEN = {
  reason: 'Forbidden',
  message: "You may not list lanerollouts, so the set's lanes can't be read. This version's roles allow it.",
};

/** For a command that has nothing to go by without the lanes. */
export function assertLanesAreRead({ warnings }: SetView): void {
  if (warnings.includes(LANES_FORBIDDEN)) throw new Error(LANES_FORBIDDEN.message);
}

export function missingLane({ warnings, reportedBy, laneSummary, lanes = [] }: SetView, lane: string): Error {
  if (warnings.includes(LANES_FORBIDDEN)) return new Error(LANES_FORBIDDEN.message);
  // Someone who may not list rollouts can't tell whether the set has lanes.
  const gap = reportedBy === 'ApplicationSet' && warnings.find(({ reason }) => reason === 'Forbidden');
  return gap ? new Error(gap.message) : noSuchLane(lane, laneSummary && lanes.map(({ name }) => name));
}
