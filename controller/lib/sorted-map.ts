/**
 * An immutable map, sorted by name, whose queries cost what has changed and not what it holds.
 *
 * It is a tree with a few dozen entries in each leaf. An edited copy shares all other leaves with the original, and each node
 * remembers its last answer to each query. So after one of 50,000 entries has changed, `where(isPending)` calls `isPending` for
 * one leaf. That needs two things of a query:
 * - Its function reads nothing but its arguments, and those are never modified.
 * - The function and the arguments are the same objects each time. If they are not, the answer is right, but takes a whole walk.
 */
import { changedNames, edit, EMPTY, find, leavesOf, nodeOf, type Edit, type Node } from './sorted-tree.ts';

/** Lets a query read more than its arguments. It says how long each answer may be reused. */
export interface Validity {
  now: number;
  /** Runs `work`, and returns the time until which it would do the same again. */
  of(work: () => void): number;
  /** An answer that is valid until then has been reused. */
  reuse(until: number): void;
}

interface Query<V, R> {
  /** With `args`, it identifies the query. */
  key: object;
  args: readonly unknown[];
  ofLeaf(names: readonly string[], values: readonly V[], leaf: Node<V>): R;
  ofBranch(answers: R[], branch: Node<V>): R;
  validity?: Validity;
}

interface Answer {
  args: readonly unknown[];
  result: unknown;
  from: number;
  until: number;
}

export class SortedMap<V> implements ReadonlyMap<string, V> {
  private static readonly wrappers = new WeakMap<Node<unknown>, SortedMap<unknown>>();

  private constructor(private readonly root: Node<V>) {}

  /** Returns a SortedMap as it is. */
  static from<V>(entries: Iterable<readonly [string, V]> = []): SortedMap<V> {
    return entries instanceof SortedMap ? (entries as SortedMap<V>) : SortedMap.of<V>(EMPTY).with(entries);
  }

  static byName<V extends { name: string }>(values: Iterable<V>): SortedMap<V> {
    return SortedMap.from(Array.from(values, (value) => [value.name, value] as const));
  }

  /** Maps with the same root are the same object, so `===` tells that nothing has changed. */
  private static of<V>(root: Node<V>): SortedMap<V> {
    const map = (SortedMap.wrappers.get(root) as SortedMap<V> | undefined) ?? new SortedMap(root);
    SortedMap.wrappers.set(root, map);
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
    return SortedMap.of(edit(this.root, edits));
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

  /** The general form of `mapped`: `key` and `args` stand for all that `convert` reads, apart from what `validity` notices. */
  transformed<W>(
    key: object,
    args: readonly unknown[],
    convert: (value: V, name: string) => W | undefined,
    validity?: Validity,
  ): SortedMap<W> {
    const root = answer<V, Node<W>>(this.root, {
      ...{ key, args, validity },
      ofLeaf(names, values, leaf) {
        const converted = values.map((value, index) => convert(value, names[index] ?? ''));
        if (converted.every((value, index) => value === (values[index] as unknown))) return leaf as Node<never>;
        const has = (_: unknown, index: number): boolean => converted[index] !== undefined;
        return nodeOf({
          names: converted.includes(undefined) ? names.filter(has) : names,
          values: converted.filter(has) as W[],
        });
      },
      ofBranch: branchOf,
    });
    return SortedMap.of(root);
  }

  /** Leaves out the entries whose group is `undefined`. The groups come in the order of their first names. */
  groupedBy<G, A extends unknown[]>(
    groupOf: (value: V, ...args: A) => G | undefined,
    ...args: A
  ): ReadonlyMap<G, SortedMap<V>> {
    const groups = answer<V, Map<G, Node<V>>>(this.root, {
      key: keyFor(GROUPINGS, groupOf),
      args,
      ofLeaf(names, values, leaf) {
        const parts = new Map<G, { names: string[]; values: V[] }>();
        values.forEach((value, index) => {
          const group = groupOf(value, ...args);
          if (group === undefined) return;
          const part = parts.get(group) ?? { names: [], values: [] };
          parts.set(group, part);
          part.names.push(names[index] ?? '');
          part.values.push(value);
        });
        return new Map(
          [...parts].map(([group, part]) => [group, part.names.length === leaf.size ? leaf : nodeOf(part)]),
        );
      },
      ofBranch(answers, branch) {
        const parts = new Map<G, Node<V>[]>();
        for (const one of answers)
          for (const [group, node] of one) if (!parts.get(group)?.push(node)) parts.set(group, [node]);
        return new Map([...parts].map(([group, children]) => [group, branchOf(children, branch)]));
      },
    });
    return new Map([...groups].map(([group, root]) => [group, SortedMap.of(root)]));
  }

  some<A extends unknown[]>(test: (value: V, ...args: A) => boolean, ...args: A): boolean {
    return this.where(test, ...args).size > 0;
  }

  /** The greatest of the numbers, or `-Infinity` if there is none. */
  greatest<A extends unknown[]>(numberOf: (value: V, ...args: A) => number, ...args: A): number {
    return answer<V, number>(this.root, {
      key: keyFor(MAXIMA, numberOf),
      args,
      ofLeaf: (_, values) => Math.max(...values.map((value) => numberOf(value, ...args))),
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
    for (const [name, value] of this) visit(value, name, this);
  }
}

/** One function may serve queries of several kinds, whose answers must be kept apart. */
const [GROUPINGS, MAXIMA] = [new WeakMap<object, object>(), new WeakMap<object, object>()];

function keyFor(keys: WeakMap<object, object>, query: object): object {
  const key = keys.get(query) ?? {};
  keys.set(query, key);
  return key;
}

function branchOf<W>(answers: Node<W>[], branch: Node<unknown>): Node<W> {
  const isSame = answers.length === branch.children.length && answers.every((one, at) => one === branch.children[at]);
  return isSame ? (branch as Node<W>) : nodeOf({ children: answers.filter(({ size }) => size > 0) });
}

function answer<V, R>(node: Node<V>, query: Query<V, R>): R {
  return answerOf(node, query).result as R;
}

function answerOf<V, R>(node: Node<V>, query: Query<V, R>): Answer {
  const { key, args, validity } = query;
  const now = validity?.now ?? 0;
  const last = node.answers?.get(key) as Answer | undefined;
  const isSameQuery = last?.args.length === args.length && last.args.every((arg, index) => arg === args[index]);
  if (isSameQuery && last.from <= now && now < last.until) {
    validity?.reuse(last.until);
    return last;
  }
  const next: Answer = { args, result: undefined, from: now, until: Infinity };
  if (node.children.length > 0) {
    const answers = node.children.map((child) => answerOf(child, query));
    next.until = Math.min(...answers.map(({ until }) => until));
    next.result = query.ofBranch(
      answers.map(({ result }) => result as R),
      node,
    );
  } else {
    const work = (): void => void (next.result = query.ofLeaf(node.names, node.values, node));
    if (validity) next.until = validity.of(work);
    else work();
  }
  if (node.size > 0) (node.answers ??= new WeakMap()).set(key, next);
  return next;
}
