/** The controls that are in force in a lane: its own, and the pause and the holds of its set. */
import type { Note, Pause, RolloutSpec } from '../../api/rollout.ts';
import { canonical } from '../../lib/json.ts';

/** `setPause` says who paused the set. It outlasts the note in the set's spec, which a lane may see too late. */
export function controlsInLane(own: RolloutSpec, set: RolloutSpec, setPause: Pause | undefined): RolloutSpec {
  const both = [...(set.holds ?? []), ...(own.holds ?? [])];
  const holds = [...new Map(both.map((hold) => [canonical(hold), hold])).values()];
  const { by, verified, via, reason } = setPause ?? {};
  const note: Note = { action: 'Pause', generation: 0, by, user: verified ? by : undefined, via, reason };
  const pausing = set.paused && setPause ? [note] : [];
  return {
    paused: own.paused === true || set.paused,
    holds: holds.length > 0 ? holds : undefined,
    requests: [...(own.requests ?? []), ...(set.requests ?? [])],
    notes: [...pausing, ...(set.notes ?? []), ...(own.notes ?? [])],
  };
}
