/**
 * A run as one lane sees it. The judges of a set without lanes serve for a lane too: where they ask the simulation for the status,
 * the controls or the Applications, they get the lane's.
 */
import { laneRolloutNameOf } from '../../../controller/api/names.ts';
import { LANES } from '../api-server.ts';
import { SET } from '../design.ts';
import { Guarantees } from '../guarantees.ts';
import { Monitoring } from '../monitoring.ts';
import type { Simulation } from '../simulation.ts';

export function laneIn(whole: Simulation, name: string): Simulation {
  const lane = Object.create(whole);
  Object.assign(lane, { lane: name, stored: { plural: LANES, name: laneRolloutNameOf(SET, name) } });
  return Object.assign(lane, {
    shownEarlier: undefined,
    guarantees: new Guarantees(lane),
    monitoring: new Monitoring(lane),
  });
}

/** The set's pause and holds apply beside the lane's own. Requests count only in the lane's spec. */
export function controlsInForce(own, set) {
  return { ...own, paused: own.paused || set.paused, holds: [...(own.holds ?? []), ...(set.holds ?? [])] };
}
