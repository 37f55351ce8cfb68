/**
 * Which lane each of a set's Applications is in. A new Application goes by its labels. After that it stays in its lane, where its
 * state is, until `regrouper.ts` moves it. So the lanes' ledgers are all that is stored of this.
 */
import type { GeneratedApplication, Generation } from '../../api/generation.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import type { Ledger } from '../../api/stored/app-state.ts';
import { areSame } from '../../lib/json.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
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

/** An Application whose labels name another lane than the one that it is in. */
export interface Misplaced {
  name: string;
  from: string;
  to: string;
}

export class Layout {
  /** Changes whenever an Application is placed or moved. One that is forgotten was no longer generated, and changes only `size`. */
  version = 0;
  private readonly laneByName = new Map<string, string>();
  private readonly namesByLane = new Map<string, Set<string>>();
  private shares = new WeakMap<Generation, Map<string, Generation>>();
  private frozenShares = new WeakMap<Generation, Map<string, Generation>>();
  /** As of the end of the last `update`. */
  private updated?: { inputs: unknown[]; children: SortedMap<Observed> };
  /** The set's children as `childrenIn` last saw them, each lane's share, and the names that have changed, left or joined since that was made. */
  private children = SortedMap.from<Observed>();
  private readonly childrenByLane = new Map<string, SortedMap<Observed>>();
  private readonly changedByLane = new Map<string, Set<string>>();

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

  /** The lane's share of the set's children. */
  childrenIn(lane: string, children: SortedMap<Observed>): SortedMap<Observed> {
    for (const name of children.changedSince(this.children)) this.noteChange(this.laneOf(name), name);
    this.children = children;
    const changed = [...(this.changedByLane.get(lane) ?? [])];
    this.changedByLane.delete(lane);
    const share = (this.childrenByLane.get(lane) ?? SortedMap.from<Observed>()).with(
      changed.map((name) => [name, this.laneOf(name) === lane ? children.get(name) : undefined]),
    );
    if (share.size > 0) this.childrenByLane.set(lane, share);
    else this.childrenByLane.delete(lane);
    return share;
  }

  /** A crash in the middle of a move leaves an Application in two ledgers. The lane that its labels name then has it. */
  restore(ledgers: [lane: string, Ledger][], generation: Generation, children: SortedMap<Observed>): void {
    const labelled = labelledIn(generation);
    for (const [lane, ledger] of ledgers) {
      for (const name of ledger.keys()) {
        const labels = labelled.get(name)?.labels ?? children.get(name)?.metadata.labels;
        if (!this.laneByName.has(name) || (labels && laneOf(labels, this.by) === lane)) this.place(name, lane);
      }
    }
  }

  /**
   * Places the Applications that are new, and forgets those that are neither live nor generated. The git generators of `frozenLanes`
   * stay at older commits, so no Application of those lanes is forgotten.
   */
  update(generation: Generation, children: SortedMap<Observed>, frozenLanes: string[]): void {
    const inputs = (): unknown[] => [this.version, generation, ...frozenLanes];
    const before = areSame(inputs(), this.updated?.inputs) ? this.updated : undefined;
    this.sharesOf(generation);
    const changed = children.changedSince(before?.children ?? SortedMap.from());
    for (const name of changed) {
      const live = this.laneByName.has(name) ? undefined : children.get(name);
      if (live) this.place(name, laneOf(live.metadata.labels, this.by));
    }
    const generated = labelledIn(generation);
    const mayHaveOthers = generation.errors.length === 0 && this.size !== generated.size;
    for (const name of !mayHaveOthers ? [] : before ? changed : this.laneByName.keys()) {
      const isGone = !generated.has(name) && !children.has(name);
      if (isGone && !frozenLanes.includes(this.laneOf(name) ?? '')) this.place(name, undefined);
    }
    this.updated = { inputs: inputs(), children };
  }

  misplaced(generation: Generation, by = this.by): Misplaced[] {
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

  /** The same for a generation at older commits. Its other Applications may be gone by now, so they get no lane from it. */
  frozenShareOf(lane: string, generation: Generation): Generation {
    const shares = this.frozenShares.get(generation) ?? new Map<string, Generation>();
    const isInLane = ({ application: { metadata } }: GeneratedApplication): boolean =>
      (this.laneOf(metadata.name) ?? laneOf(metadata.labels ?? {}, this.by)) === lane;
    let share = shares.get(lane);
    if (share) return share;
    share = { ...generation, applications: generation.applications.filter(isInLane) };
    for (const { application } of share.applications) this.place(application.metadata.name, lane);
    this.frozenShares.set(generation, shares.set(lane, share));
    return share;
  }

  place(name: string, lane: string | undefined): void {
    const before = this.laneByName.get(name);
    if (before === lane) return;
    if (lane !== undefined) this.version++;
    this.noteChange(before, name);
    this.noteChange(lane, name);
    if (before !== undefined) {
      this.namesByLane.get(before)?.delete(name);
      if (this.namesByLane.get(before)?.size === 0)
        for (const byLane of [this.namesByLane, this.childrenByLane, this.changedByLane]) byLane.delete(before);
      if (lane !== undefined) this.shares = new WeakMap();
      this.frozenShares = new WeakMap();
    }
    if (lane === undefined) {
      this.laneByName.delete(name);
      return;
    }
    this.laneByName.set(name, lane);
    this.namesByLane.set(lane, (this.namesByLane.get(lane) ?? new Set<string>()).add(name));
  }

  private noteChange(lane: string | undefined, name: string): void {
    if (lane !== undefined && !this.changedByLane.get(lane)?.add(name)) this.changedByLane.set(lane, new Set([name]));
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
