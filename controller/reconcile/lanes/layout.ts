/**
 * Which lane each of a set's Applications is in. A new Application goes by its labels. After that it stays in its lane, where its
 * state is, until `regrouper.ts` moves it. So the lanes' ledgers are all that is stored of this.
 */
import type { Generation } from '../../api/generation.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import type { Ledger } from '../../api/stored/app-state.ts';
import { laneOf } from '../../rollout/topology/lanes.ts';
import type { Labelled } from '../../rollout/topology/steps.ts';

const LABELLED = new WeakMap<Generation, Map<string, Labelled>>();

/** The generated Applications, by name. */
export function labelledIn(generation: Generation): ReadonlyMap<string, Labelled> {
  const labelled =
    LABELLED.get(generation) ??
    new Map(
      generation.applications.map(({ application: { metadata } }) => [
        metadata.name,
        { name: metadata.name, labels: metadata.labels ?? {} },
      ]),
    );
  LABELLED.set(generation, labelled);
  return labelled;
}

export class Layout {
  /** Changes whenever an Application is placed, moved or forgotten. */
  version = 0;
  private readonly laneByName = new Map<string, string>();
  private readonly namesByLane = new Map<string, Set<string>>();
  private shares = new WeakMap<Generation, Map<string, Generation>>();

  constructor(readonly by: string[]) {}

  get lanes(): string[] {
    return [...this.namesByLane.keys()];
  }

  get size(): number {
    return this.laneByName.size;
  }

  laneOf(name: string): string | undefined {
    return this.laneByName.get(name);
  }

  namesIn(lane: string): ReadonlySet<string> {
    return this.namesByLane.get(lane) ?? new Set();
  }

  /** A crash in the middle of a move leaves an Application in two ledgers. The lane that its labels name then has it. */
  restore(ledgers: [lane: string, Ledger][], generation: Generation): void {
    const labelled = labelledIn(generation);
    for (const [lane, ledger] of ledgers) {
      for (const name of ledger.keys()) {
        const labels = labelled.get(name)?.labels;
        if (!this.laneByName.has(name) || (labels && laneOf(labels, this.by) === lane)) this.place(name, lane);
      }
    }
  }

  /** Places the Applications that are new, and forgets those that are neither live nor in any of these generations. */
  update(generations: [Generation, ...Generation[]], children: Observed[]): void {
    for (const generation of generations) this.sharesOf(generation);
    for (const { name, metadata } of children)
      if (!this.laneByName.has(name)) this.place(name, laneOf(metadata.labels, this.by));
    const isComplete = generations.every(({ errors }) => errors.length === 0);
    if (!isComplete || this.size === labelledIn(generations[0]).size) return;
    const live = new Set(children.map(({ name }) => name));
    for (const name of this.laneByName.keys()) {
      if (!live.has(name) && !generations.some((one) => labelledIn(one).has(name))) this.place(name, undefined);
    }
  }

  /** The generated Applications whose labels name another lane than the one that they are in. */
  misplaced(generation: Generation, by = this.by): { name: string; from: string; to: string }[] {
    return [...labelledIn(generation).values()].flatMap(({ name, labels }) => {
      const [from, to] = [this.laneByName.get(name), laneOf(labels, by)];
      return from === undefined || from === to ? [] : { name, from, to };
    });
  }

  /** The lane's share of what the generators made. It is the same object for as long as no Application moves. */
  shareOf(lane: string, generation: Generation): Generation {
    const shares = this.sharesOf(generation);
    const share = shares.get(lane) ?? { ...generation, applications: [] };
    shares.set(lane, share);
    return share;
  }

  place(name: string, lane: string | undefined): void {
    const before = this.laneByName.get(name);
    if (before === lane) return;
    this.version++;
    if (before !== undefined) {
      this.namesByLane.get(before)?.delete(name);
      if (this.namesByLane.get(before)?.size === 0) this.namesByLane.delete(before);
      if (lane !== undefined) this.shares = new WeakMap();
    }
    if (lane === undefined) {
      this.laneByName.delete(name);
      return;
    }
    this.laneByName.set(name, lane);
    this.namesByLane.set(lane, (this.namesByLane.get(lane) ?? new Set<string>()).add(name));
  }

  private sharesOf(generation: Generation): Map<string, Generation> {
    const known = this.shares.get(generation);
    if (known) return known;
    const shares = new Map<string, Generation>();
    for (const one of generation.applications) {
      const { name, labels = {} } = one.application.metadata;
      const lane = this.laneByName.get(name) ?? laneOf(labels, this.by);
      this.place(name, lane);
      if (!shares.get(lane)?.applications.push(one)) shares.set(lane, { ...generation, applications: [one] });
    }
    this.shares.set(generation, shares);
    return shares;
  }
}
