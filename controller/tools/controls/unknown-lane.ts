/** Why a lane that a person has named can't be found. */
import { nearest } from '../../lib/spelling.ts';
import { formatList } from '../../lib/text.ts';
import { compareLaneNames } from '../lookup/lanes.ts';
import { Refusal } from './control.ts';

const MOST_LANES = 8;

export class NoSuchLane extends Refusal {}

/** `known` is absent for a set without lanes. */
export function noSuchLane(lane: string, known: string[] | undefined): NoSuchLane {
  if (!known) return new NoSuchLane('the set has no lanes, so leave --lane out. "lanes" in a RolloutPolicy makes them');
  const meant = nearest(lane, known);
  const all = known.length > 0 ? `; it has ${formatList(known.toSorted(compareLaneNames), MOST_LANES)}` : '';
  const hint = meant === undefined ? all : `; did you mean ${JSON.stringify(meant)}?`;
  return new NoSuchLane(`the set has no lane ${JSON.stringify(lane)}${hint}`);
}
