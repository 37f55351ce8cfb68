import type { Sighting } from './protocol.ts';

export interface Gap {
  openedAt: number;
  ms: number;
}

interface Step {
  size: number;
  healthy: Set<string>;
  passedAt?: number;
  opened: boolean;
}

/** One release of one set, judged by what happened to its Applications and not by any controller's status. */
export class Timeline {
  /** By Application. */
  readonly syncs = new Map<string, number>();
  readonly refreshes = new Map<string, number>();
  /** The Applications that have been compared with the revision. */
  readonly compared = new Set<string>();
  /** From each step's last Healthy to the next step's first sync. */
  readonly gaps: Gap[] = [];
  /** The syncs that came before their turn, or were of another revision. */
  readonly disorder: string[] = [];
  finishedAt?: number;
  readonly #lanes = new Map<string | undefined, Step[]>();

  /** With `lanes`, each add-on has an equal share of every step, and an order of its own. */
  constructor(
    readonly revision: string,
    private readonly stepSizes: number[],
    readonly startedAt: number,
    private readonly lanes?: number,
  ) {}

  add(sighting: Sighting): void {
    const { kind, name, revision, at } = sighting;
    const steps = this.#stepsOf(sighting);
    const step = steps[sighting.step - 1];
    if (!step) throw new Error(`${name} is in no step`);
    if (kind === 'compared' && revision === this.revision) this.compared.add(name);
    if (kind === 'refresh') count(this.refreshes, name);
    if (kind === 'sync') {
      count(this.syncs, name);
      this.#judge(sighting, steps);
      const passedAt = steps[sighting.step - 2]?.passedAt;
      if (!step.opened && passedAt !== undefined) this.gaps.push({ openedAt: at, ms: at - passedAt });
      step.opened = true;
    }
    if (kind === 'healthy' && revision === this.revision) {
      if (step.healthy.add(name).size === step.size) step.passedAt ??= at;
      const all = this.#lanes.size === (this.lanes ?? 1) ? [...this.#lanes.values()].flat() : [];
      if (all.length > 0 && all.every(({ passedAt }) => passedAt !== undefined)) this.finishedAt ??= at;
    }
  }

  #stepsOf({ addon }: Sighting): Step[] {
    const { lanes } = this;
    const lane = lanes ? addon : undefined;
    const steps =
      this.#lanes.get(lane) ??
      this.stepSizes.map((size) => ({ size: size / (lanes ?? 1), healthy: new Set<string>(), opened: false }));
    this.#lanes.set(lane, steps);
    return steps;
  }

  #judge({ name, step, revision }: Sighting, steps: Step[]): void {
    const open = steps.findIndex(({ passedAt }) => passedAt === undefined) + 1;
    if (revision !== this.revision) this.disorder.push(`${name} was synced to ${revision}, not ${this.revision}`);
    else if (open > 0 && open < step) this.disorder.push(`${name} of step ${step} was synced during step ${open}`);
  }
}

function count(counts: Map<string, number>, name: string): void {
  counts.set(name, (counts.get(name) ?? 0) + 1);
}
