import type { ApplicationProgress } from '../../api/rollout.ts';
import { areSame } from '../../lib/json.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import type { Layout } from './layout.ts';

type Standings = SortedMap<ApplicationProgress>;

const NONE: Standings = SortedMap.from();

/** The standings that a set's lanes have stored, as one map. Each call looks only at the entries that have changed since the last. */
export class JoinedStandings {
  private joined = NONE;
  private byLane = new Map<string, Standings>();
  private placement?: unknown[];

  /** Without the Applications that are in no step, which the set lists itself. After a move, only the new lane's entry counts. */
  of(lanes: { name: string; standings: Standings | undefined }[], layout: Layout): Standings {
    const placement = [layout, layout.version, layout.size];
    const before = areSame(placement, this.placement) ? this.byLane : undefined;
    const byLane = new Map(lanes.map(({ name, standings }) => [name, standings ?? NONE]));
    const changed = [...new Set([...byLane.keys(), ...(before?.keys() ?? [])])].flatMap((lane) =>
      (byLane.get(lane) ?? NONE).changedSince(before?.get(lane) ?? NONE),
    );
    const edits = (before ? changed : changed.concat(this.joined.names())).map((name) => {
      const lane = layout.laneOf(name);
      const standing = lane === undefined ? undefined : byLane.get(lane)?.get(name);
      return [name, standing?.reason === 'Unselected' ? undefined : standing] as const;
    });
    [this.joined, this.byLane, this.placement] = [this.joined.with(edits), byLane, placement];
    return this.joined;
  }
}
