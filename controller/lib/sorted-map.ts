/**
 * An immutable map, sorted by name, whose queries cost what has changed and not what it holds.
 *
 * It is a tree with a few dozen entries in each leaf. An edited copy shares all other leaves with the original, and each node
 * remembers its last answer to each query. So after one of 50,000 entries has changed, `where(isPending)` calls `isPending` for
 * one leaf. That needs two things of a query:
 * - Its function reads nothing but its arguments, and those are never modified.
 * - The function and the arguments are the same each time. If they are not, the answer is right, but takes a whole walk. A plain
 *   object is the same if its fields are, and a `QueryContext` if its identity is.
 */
import { areSame } from './json.ts';
import { memoize } from './memoize.ts';
import { answer, extendSliceFor, type QueryContext } from './sorted-queries.ts';
import {
  branchOf,
  changedNames,
  countBefore,
  edit,
  EMPTY,
  find,
  leafOf,
  leavesOf,
  type Edit,
  type Node,
} from './sorted-tree.ts';

const FEW_EDITS = 256;

/** As an argument, it lets a query look up the name of the entry at hand in these maps. */
export function reading(...reads: SortedMap<unknown>[]): QueryContext {
  return { identity: [], reads };
}

export class SortedMap<V> implements ReadonlyMap<string, V> {
  private constructor(readonly root: Node<V>) {}

  /** Returns a SortedMap as it is. */
  static from<V>(entries: Iterable<readonly [string, V]> = []): SortedMap<V> {
    return entries instanceof SortedMap ? (entries as SortedMap<V>) : SortedMap.of<V>(EMPTY).with(entries);
  }

  static byName<V extends { name: string }>(values: Iterable<V>): SortedMap<V> {
    return SortedMap.from(Array.from(values, (value) => [value.name, value] as const));
  }

  /** Maps with the same root are the same object, so `===` tells that nothing has changed. */
  private static of<V>(root: Node<V>): SortedMap<V> {
    const map = (root.map as SortedMap<V> | undefined) ?? new SortedMap(root);
    root.map = map;
    return map;
  }

  get size(): number {
    return this.root.size;
  }

  get(name: string): V | undefined {
    return find(this.root, name);
  }

  has(name: string): boolean {
    return this.get(name) !== undefined;
  }

  /** A copy with these entries. `undefined` removes one, and the last entry for a name counts. */
  with(edits: Iterable<Edit<V>>): SortedMap<V> {
    const { root, newLeaves } = edit(this.root, edits);
    extendSliceFor(newLeaves);
    return SortedMap.of(root);
  }

  /** Like `with`, for names that this map has. Many edits are made by a query, so that `inSlices` can pause them. */
  overlaid(edits: SortedMap<V>): SortedMap<V> {
    if (edits.size <= FEW_EDITS) return this.with(edits);
    return this.transformed(SortedMap, [reading(edits)], (value, name) => edits.get(name) ?? value);
  }

  /** The names whose values are not the same objects in both maps, in order. */
  changedSince(before: SortedMap<V>): string[] {
    return changedNames(before.root, this.root);
  }

  where<W extends V, A extends unknown[]>(test: (value: V, ...args: A) => value is W, ...args: A): SortedMap<W>;
  where<A extends unknown[]>(test: (value: V, ...args: A) => boolean, ...args: A): SortedMap<V>;
  where<A extends unknown[]>(test: (value: V, ...args: A) => boolean, ...args: A): SortedMap<V> {
    return this.transformed(test, args, (value) => (test(value, ...args) ? value : undefined));
  }

  /** Leaves out the entries that are converted to `undefined`. */
  mapped<W, A extends unknown[]>(convert: (value: V, ...args: A) => W | undefined, ...args: A): SortedMap<W> {
    return this.transformed(convert, args, (value) => convert(value, ...args));
  }

  /** Like `mapped`, with what the other map has under the same name. */
  joined<O, W, A extends unknown[]>(
    other: SortedMap<O>,
    convert: (value: V, other: O | undefined, ...args: A) => W | undefined,
    ...args: A
  ): SortedMap<W> {
    return this.transformed(convert, [reading(other), ...args], (value, name) =>
      convert(value, other.get(name), ...args),
    );
  }

  /** The entries whose names the other map lacks. */
  without(other: SortedMap<unknown>): SortedMap<V> {
    return this.joined(other, unlessInOther<V>);
  }

  /** The union of maps whose names are all in this one. The last to have a name counts. `key` tells this union from others. */
  unionOf<W>(key: object, maps: SortedMap<W>[]): SortedMap<W> {
    const reads = maps.filter(({ size }) => size > 0);
    if (reads.length <= 1) return reads[0] ?? SortedMap.from();
    return this.transformed(key, [reading(...reads)], (_, name) => reads.findLast((map) => map.has(name))?.get(name));
  }

  /** The general form of `mapped`: `key` and `args` stand for all that `convert` reads. */
  transformed<W>(
    key: object,
    args: readonly unknown[],
    convert: (value: V, name: string) => W | undefined,
  ): SortedMap<W> {
    const root = answer<V, Node<W>>(this.root, {
      key,
      args,
      ofLeaf(leaf, before) {
        const part: Part<W> = { names: [], values: [] };
        leaf.names.forEach((name, index) => addTo(part, name, convert(leaf.values[index] as V, name)));
        return leafWith(part, leaf, before);
      },
      ofBranch: branchWith,
    });
    return SortedMap.of(root);
  }

  /** Leaves out the entries whose group is `undefined`. The groups come in the order of their first names. */
  groupedBy<G, A extends unknown[]>(
    groupOf: (value: V, ...args: A) => G | undefined,
    ...args: A
  ): ReadonlyMap<G, SortedMap<V>> {
    const groups = answer<V, Map<G, Node<V>>>(this.root, {
      key: keyOfGrouping(groupOf),
      args,
      ofLeaf(leaf, before) {
        const parts = new Map<G, Part<V>>();
        leaf.values.forEach((value, index) => {
          const group = groupOf(value, ...args);
          if (group === undefined) return;
          if (!parts.has(group)) parts.set(group, { names: [], values: [] });
          addTo(parts.get(group) as Part<V>, leaf.names[index] ?? '', value);
        });
        return mapValues(parts, (part, group) => leafWith(part, leaf, before?.get(group)));
      },
      ofBranch(answers, branch, before) {
        const parts = new Map<G, Node<V>[]>();
        for (const one of answers)
          for (const [group, node] of one) if (!parts.get(group)?.push(node)) parts.set(group, [node]);
        return mapValues(parts, (children, group) => branchWith(children, branch, before?.get(group)));
      },
    });
    return mapValues(groups, (root) => SortedMap.of(root));
  }

  some<A extends unknown[]>(test: (value: V, ...args: A) => boolean, ...args: A): boolean {
    return this.where(test, ...args).size > 0;
  }

  /** Calls `act` for the entries that have changed since it was last called for them, or whose context no longer holds. */
  visit<A extends unknown[]>(act: (value: V, ...args: A) => void, ...args: A): void {
    this.transformed(act, args, (value): undefined => {
      act(value, ...args);
    });
  }

  /** How often each key comes up. */
  counted<K, A extends unknown[]>(keysOf: (value: V, ...args: A) => readonly K[], ...args: A): ReadonlyMap<K, number> {
    return answer<V, Map<K, number>>(this.root, {
      key: keyOfCount(keysOf),
      args,
      ofLeaf({ values }) {
        const counts = new Map<K, number>();
        for (const value of values)
          for (const key of keysOf(value, ...args)) counts.set(key, (counts.get(key) ?? 0) + 1);
        return counts;
      },
      ofBranch(answers) {
        const counts = new Map<K, number>();
        for (const one of answers) for (const [key, count] of one) counts.set(key, (counts.get(key) ?? 0) + count);
        return counts;
      },
    });
  }

  /** For a result that can't be put together from parts. It is worked out again after any change to the map. */
  cached<R, A extends unknown[]>(resultOf: (map: SortedMap<V>, ...args: A) => R, ...args: A): R {
    return answer<V, R>(this.root, { key: resultOf, args, ofLeaf: () => resultOf(this, ...args) });
  }

  /** How many names come before this one. */
  countBefore(name: string): number {
    return countBefore(this.root, name);
  }

  /** The greatest of the numbers, or `-Infinity` if there is none. */
  greatest<A extends unknown[]>(numberOf: (value: V, ...args: A) => number, ...args: A): number {
    return answer<V, number>(this.root, {
      key: keyOfMaximum(numberOf),
      args,
      ofLeaf: ({ values }) => Math.max(...values.map((value) => numberOf(value, ...args))),
      ofBranch: (answers) => Math.max(...answers),
    });
  }

  /** The first values, or all of them. */
  list(count = Infinity): V[] {
    const list: V[] = [];
    for (const { values } of leavesOf(this.root)) {
      if (list.length >= count) break;
      list.push(...values.slice(0, count - list.length));
    }
    return list;
  }

  /** The first names, or all of them. */
  names(count = Infinity): string[] {
    const list: string[] = [];
    for (const { names } of leavesOf(this.root)) {
      if (list.length >= count) break;
      list.push(...names.slice(0, count - list.length));
    }
    return list;
  }

  first(): V | undefined {
    return this.list(1)[0];
  }

  *keys(): MapIterator<string> {
    for (const { names } of leavesOf(this.root)) yield* names;
  }

  *values(): MapIterator<V> {
    for (const { values } of leavesOf(this.root)) yield* values;
  }

  *entries(): MapIterator<[string, V]> {
    for (const { names, values } of leavesOf(this.root))
      for (const [index, name] of names.entries()) yield [name, values[index] as V];
  }

  [Symbol.iterator](): MapIterator<[string, V]> {
    return this.entries();
  }

  forEach(visit: (value: V, name: string, map: this) => void): void {
    for (const { names, values } of leavesOf(this.root))
      names.forEach((name, index) => visit(values[index] as V, name, this));
  }
}

/** One function may serve queries of several kinds, whose answers must be kept apart. */
const keyOfGrouping = memoize(() => ({}));
const keyOfCount = memoize(() => ({}));
const keyOfMaximum = memoize(() => ({}));

function unlessInOther<V>(value: V, other: unknown): V | undefined {
  return other === undefined ? value : undefined;
}

interface Part<V> {
  names: string[];
  values: V[];
}

function addTo<V>({ names, values }: Part<V>, name: string, value: V | undefined): void {
  if (value === undefined) return;
  names.push(name);
  values.push(value);
}

/** Both return the node that was asked if they would equal it, which saves memory. */
function leafWith<W>({ names, values }: Part<W>, asked: Node<unknown>, before: Node<W> | undefined): Node<W> {
  if (areSame(values, asked.values)) return asked as Node<W>;
  return leafOf(names.length === asked.size ? asked.names : names, values, before);
}

function branchWith<W>(answers: Node<W>[], asked: Node<unknown>, before: Node<W> | undefined): Node<W> {
  if (areSame(answers, asked.children)) return asked as Node<W>;
  const children = answers.filter(({ size }) => size > 0);
  return branchOf(children, before);
}

function mapValues<K, V, W>(map: Map<K, V>, convert: (value: V, key: K) => W): Map<K, W> {
  const converted = new Map<K, W>();
  for (const [key, value] of map) converted.set(key, convert(value, key));
  return converted;
}
