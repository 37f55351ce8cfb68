/** The lanes of the judged set, and which Application is in which. */
import { LANES } from '../api-server.ts';
import { laneByLabels, type Labels } from '../design.ts';
import type { Simulation } from '../simulation.ts';
import { laneIn } from './lane.ts';
import { Regrouping } from './regrouping.ts';

export class Lanes {
  readonly regrouping: Regrouping;
  /** Each version of a LaneRollout that the set's last reconcile may have gone by. */
  heard = [];
  private readonly byName = new Map<string, Simulation>();
  /** The lane in which the controller last worked on each Application. That is a claim, which `regrouping.ts` checks. */
  private readonly placed = new Map<string, Simulation>();

  constructor(private readonly simulation: Simulation) {
    this.regrouping = new Regrouping(simulation);
  }

  /** While lanes are turned on or off, the set's status has both lanes and a release, and the release counts. */
  get areOn() {
    const { status } = this.simulation;
    return status?.lanes !== undefined && !status.release;
  }

  /** Those that have a LaneRollout, by name. */
  get stored() {
    const names = this.simulation.api.list(LANES).map(({ spec }) => spec.lane);
    return names.sort().map((name) => this.named(name));
  }

  get all() {
    return [...this.byName.values()];
  }

  named(name: string) {
    if (!this.byName.has(name)) this.byName.set(name, laneIn(this.simulation, name));
    return this.byName.get(name);
  }

  /** A later lane of the same name has no past. */
  forget(name: string) {
    this.byName.delete(name);
  }

  laneOf(name: string, labels: Labels) {
    const { process, status } = this.simulation;
    return process.laneOf(name) ?? this.placed.get(name)?.lane ?? laneByLabels(labels, status?.lanes?.by);
  }

  /** Called after each reconcile. */
  notePlaces(places: Map<string, string>) {
    for (const [name, lane] of places) {
      const left = this.placed.get(name);
      if (left && left.lane !== lane) this.regrouping.judgeMove(name, left);
    }
    this.placed.clear();
    for (const [name, lane] of places) this.placed.set(name, this.named(lane));
  }
}
