/** The tree behind a `SortedMap`: a B-tree that is copied on write. Nodes split as they grow, and go when they are empty. */
import { areSame } from './json.ts';

/** Tests lower these, so that a few entries make a deep tree. */
export const NODE_SIZES = { leaf: 32, branch: 16 };

export interface Node<V> {
  readonly id: number;
  readonly size: number;
  /** A leaf has 0. All children of a node have the same. */
  readonly height: number;
  /** A leaf has the name of each value, and a branch the first name of each child. */
  readonly names: readonly string[];
  readonly values: readonly V[];
  readonly children: readonly Node<V>[];
  /** The last name below it. */
  readonly last: string;
  /** The `SortedMap` whose root it is. */
  map?: unknown;
  /** By query: its last answer for this node. */
  answers?: Map<object, unknown>;
  /** Those of the node that this one has replaced. If a query comes to the same answer again, it returns the same object. */
  earlierAnswers?: Map<object, unknown>;
}

export type Edit<V> = readonly [name: string, value: V | undefined];

const NONE: readonly never[] = [];
export const EMPTY: Node<never> = { id: 0, size: 0, height: 0, names: NONE, values: NONE, children: NONE, last: '' };

let lastId = 0;

/** Returns `before` itself if it has that content. */
export function leafOf<V>(names: readonly string[], values: readonly V[], before?: Node<V>): Node<V> {
  const [size, last] = [names.length, names.at(-1)];
  if (last === undefined) return EMPTY;
  const hasSameNames = before?.height === 0 && areSame(names, before.names);
  if (hasSameNames && areSame(values, before.values)) return before;
  return nodeOf(size, 0, hasSameNames ? before.names : names, values, NONE, last, before);
}

/** Returns `before` itself if it has those children. */
export function branchOf<V>(children: readonly Node<V>[], before?: Node<V>): Node<V> {
  const last = children.at(-1);
  if (!last) return EMPTY;
  if (before && areSame(children, before.children)) return before;
  const size = children.reduce((sum, child) => sum + child.size, 0);
  const names = children.map((child) => child.names[0] ?? '');
  return nodeOf(size, last.height + 1, names, NONE, children, last.last, before);
}

function nodeOf<V>(
  size: number,
  height: number,
  names: readonly string[],
  values: readonly V[],
  children: readonly Node<V>[],
  last: string,
  before: Node<V> | undefined,
): Node<V> {
  const earlierAnswers = before?.answers ?? before?.earlierAnswers;
  // Otherwise each node would keep all of its predecessors alive.
  if (before) before.earlierAnswers = undefined;
  return {
    id: ++lastId,
    size,
    height,
    names,
    values,
    children,
    last,
    map: undefined,
    answers: undefined,
    earlierAnswers,
  };
}

/**
 * A query over this node may look its names up in other trees. This lists the nodes of those trees in which such a lookup can end:
 * those that overlap its range of names and are no higher than it. While their ids stay the same, so does the query's answer.
 */
export function overlapping(roots: readonly Node<unknown>[], { names, last, height }: Node<unknown>): number[] {
  const found: number[] = [];
  const first = names[0] ?? '';
  const add = (node: Node<unknown>): void => {
    if (node.last < first || (node.names[0] ?? '') > last) return;
    if (node.height <= height) found.push(node.id);
    else node.children.slice(lastUpTo(node.names, first), lastUpTo(node.names, last) + 1).forEach(add);
  };
  for (const root of roots) {
    add(root);
    // It separates one tree's ids from the next tree's.
    found.push(EMPTY.id);
  }
  return found;
}

export function find<V>(root: Node<V>, name: string): V | undefined {
  for (let node: Node<V> | undefined = root; node;) {
    const index = lastUpTo(node.names, name);
    if (node.height === 0) return node.names[index] === name ? node.values[index] : undefined;
    node = node.children[index];
  }
  return undefined;
}

export function countBefore({ height, names, children }: Node<unknown>, name: string): number {
  const index = lastUpTo(names, name);
  const child = children[index];
  if (height === 0 || !child) return (names[index] ?? name) < name ? index + 1 : index;
  return children.slice(0, index).reduce((sum, { size }) => sum + size, countBefore(child, name));
}

/** The index of the last name that is not after `name`, or 0. */
function lastUpTo(names: readonly string[], name: string): number {
  let [low, high] = [0, names.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if ((names[middle] ?? '') <= name) low = middle;
    else high = middle - 1;
  }
  return low;
}

export function* leavesOf<V>(node: Node<V>): Iterable<Node<V>> {
  if (node.height === 0) yield node;
  else for (const child of node.children) yield* leavesOf(child);
}

/** Returns the same root if the edits change nothing. */
export function edit<V>(root: Node<V>, edits: Iterable<Edit<V>>): { root: Node<V>; newLeaves: number } {
  const newestOld = lastId;
  const sorted = [...edits].sort((a, b) => (a[0] < b[0] ? -1 : a[0] > b[0] ? 1 : 0));
  const last = sorted.filter(([name], index) => name !== sorted[index + 1]?.[0]);
  let nodes = last.length > 0 ? edited(root, last) : [root];
  while (nodes.length > 1) nodes = branchesOf(nodes);
  const [after = EMPTY] = nodes;
  return { root: after, newLeaves: countLeavesAfter(newestOld, after) };
}

function countLeavesAfter(id: number, node: Node<unknown>): number {
  if (node.id <= id) return 0;
  return node.height === 0 ? 1 : node.children.reduce((sum, child) => sum + countLeavesAfter(id, child), 0);
}

/** The nodes, of the same height, that take this one's place. */
function edited<V>(node: Node<V>, edits: Edit<V>[]): Node<V>[] {
  if (node.height === 0) return editedLeaf(node, edits);
  const shares: Edit<V>[][] = [];
  for (const one of edits) (shares[lastUpTo(node.names, one[0])] ??= []).push(one);
  const children: Node<V>[] = [];
  node.children.forEach((child, index) => {
    const share = shares[index];
    if (!share) children.push(child);
    else for (const one of edited(child, share)) children.push(one);
  });
  return branchesOf(children, node);
}

/** The usual edit, which needs no new names. Returns nothing if a name is added or removed. */
function withValuesReplaced<V>(leaf: Node<V>, edits: Edit<V>[]): Node<V> | undefined {
  const values = leaf.values.slice();
  for (const [name, value] of edits) {
    const index = lastUpTo(leaf.names, name);
    if (value === undefined || leaf.names[index] !== name) return undefined;
    values[index] = value;
  }
  return leafOf(leaf.names, values, leaf);
}

function editedLeaf<V>(leaf: Node<V>, edits: Edit<V>[]): Node<V>[] {
  const replaced = withValuesReplaced(leaf, edits);
  if (replaced) return [replaced];
  const [names, values]: [string[], V[]] = [[], []];
  const add = (name: string, value: V | undefined): void => {
    if (value === undefined) return;
    names.push(name);
    values.push(value);
  };
  let at = 0;
  for (const [name, value] of edits) {
    for (let own = leaf.names[at]; own !== undefined && own <= name; own = leaf.names[++at])
      if (own !== name) add(own, leaf.values[at]);
    add(name, value);
  }
  for (; at < leaf.size; at++) add(leaf.names[at] ?? '', leaf.values[at]);
  return evenRanges(names.length, NODE_SIZES.leaf).map((range) =>
    leafOf(names.slice(...range), values.slice(...range), leaf),
  );
}

function branchesOf<V>(children: Node<V>[], before?: Node<V>): Node<V>[] {
  if (children.length > 0 && children.length <= NODE_SIZES.branch) return [branchOf(children, before)];
  return evenRanges(children.length, NODE_SIZES.branch).map((range) => branchOf(children.slice(...range), before));
}

function evenRanges(length: number, most: number): [start: number, end: number][] {
  const count = Math.ceil(length / most);
  const startOf = (index: number): number => Math.floor((index * length) / count);
  return Array.from({ length: count }, (_, index) => [startOf(index), startOf(index + 1)]);
}

/** The nodes that are not shared, with each branch of this height replaced by its children. */
function opened<V>(nodes: Node<V>[], shared: Set<Node<V>>, height: number): Node<V>[] {
  const found: Node<V>[] = [];
  for (const node of nodes) {
    if (shared.has(node)) continue;
    if (height > 0 && node.height === height) found.push(...node.children);
    else found.push(node);
  }
  return found;
}

function entriesOf<V>(leaves: Node<V>[]): [names: string[], values: V[]] {
  const [names, values]: [string[], V[]] = [[], []];
  for (const leaf of leaves) {
    names.push(...leaf.names);
    values.push(...leaf.values);
  }
  return [names, values];
}

/** Adds to `changed`. Nodes that divide the names in the same way are compared side by side. */
export function changedNames<V>(before: Node<V>, after: Node<V>, changed: string[] = []): string[] {
  if (before === after) return changed;
  if (before.height !== after.height || !areSame(before.names, after.names))
    for (const name of changedInOtherShape(before, after)) changed.push(name);
  else
    after.names.forEach((name, index) => {
      if (after.height > 0) changedNames(before.children[index] ?? EMPTY, after.children[index] ?? EMPTY, changed);
      else if (before.values[index] !== after.values[index]) changed.push(name);
    });
  return changed;
}

/** Goes down both trees a level at a time, and leaves out the nodes that they share. */
function changedInOtherShape<V>(before: Node<V>, after: Node<V>): string[] {
  let [old, now] = [[before], [after]];
  for (let height = Math.max(before.height, after.height); ; height--) {
    [old, now] = [opened(old, new Set(now), height), opened(now, new Set(old), height)];
    if (height === 0) break;
  }
  const [[oldNames, oldValues], [nowNames, nowValues]] = [entriesOf(old), entriesOf(now)];
  const changed: string[] = [];
  let at = 0;
  nowNames.forEach((name, index) => {
    for (let own = oldNames[at]; own !== undefined && own < name; own = oldNames[++at]) changed.push(own);
    if (oldNames[at] !== name || oldValues[at++] !== nowValues[index]) changed.push(name);
  });
  return [...changed, ...oldNames.slice(at)];
}
