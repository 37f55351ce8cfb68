/** The tree behind a `SortedMap`: a B-tree that is copied on write. Nodes split as they grow, and go when they are empty. */

const LEAF_SIZE = 32;
const BRANCH_SIZE = 16;

export interface Node<V> {
  readonly size: number;
  /** A leaf has 0. All children of a node have the same. */
  readonly height: number;
  /** A leaf has the name of each value, and a branch the first name of each child. */
  readonly names: readonly string[];
  readonly values: readonly V[];
  readonly children: readonly Node<V>[];
  /** By query: its last answer for this node. */
  answers?: WeakMap<object, unknown>;
}

export type Edit<V> = readonly [name: string, value: V | undefined];

const NONE: readonly never[] = [];
export const EMPTY: Node<never> = { size: 0, height: 0, names: NONE, values: NONE, children: NONE };

export function nodeOf<V>(content: Pick<Node<V>, 'names' | 'values'> | Pick<Node<V>, 'children'>): Node<V> {
  if ('values' in content) {
    const { names, values } = content;
    return names.length > 0
      ? { size: names.length, height: 0, names, values, children: NONE, answers: undefined }
      : EMPTY;
  }
  const { children } = content;
  if (!children[0]) return EMPTY;
  const size = children.reduce((sum, child) => sum + child.size, 0);
  const names = children.map((child) => child.names[0] ?? '');
  return { size, height: children[0].height + 1, names, values: NONE, children, answers: undefined };
}

export function find<V>(root: Node<V>, name: string): V | undefined {
  for (let node: Node<V> | undefined = root; node;) {
    const index = lastUpTo(node.names, name);
    if (node.height === 0) return node.names[index] === name ? node.values[index] : undefined;
    node = node.children[index];
  }
  return undefined;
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
export function edit<V>(root: Node<V>, edits: Iterable<Edit<V>>): Node<V> {
  const sorted = [...edits].sort((a, b) => (a[0] < b[0] ? -1 : a[0] > b[0] ? 1 : 0));
  const last = sorted.filter(([name], index) => name !== sorted[index + 1]?.[0]);
  let nodes = edited(root, last);
  while (nodes.length > 1) nodes = branchesOf(nodes);
  return nodes[0] ?? EMPTY;
}

/** The nodes, of the same height, that take this one's place. */
function edited<V>(node: Node<V>, edits: Edit<V>[]): Node<V>[] {
  if (edits.length === 0) return [node];
  if (node.height === 0) return editedLeaf(node, edits);
  const shares = node.children.map((): Edit<V>[] => []);
  for (const one of edits) shares[lastUpTo(node.names, one[0])]?.push(one);
  const children = node.children.flatMap((child, index) => edited(child, shares[index] ?? []));
  return isSame(children, node.children) ? [node] : branchesOf(children);
}

function editedLeaf<V>(leaf: Node<V>, edits: Edit<V>[]): Node<V>[] {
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
  if (isSame(names, leaf.names)) return isSame(values, leaf.values) ? [leaf] : [nodeOf({ names: leaf.names, values })];
  return evenRanges(names.length, LEAF_SIZE).map((range) =>
    nodeOf({ names: names.slice(...range), values: values.slice(...range) }),
  );
}

function branchesOf<V>(children: Node<V>[]): Node<V>[] {
  return evenRanges(children.length, BRANCH_SIZE).map((range) => nodeOf({ children: children.slice(...range) }));
}

function evenRanges(length: number, most: number): [start: number, end: number][] {
  const count = Math.ceil(length / most);
  const startOf = (index: number): number => Math.floor((index * length) / count);
  return Array.from({ length: count }, (_, index) => [startOf(index), startOf(index + 1)]);
}

function isSame<T>(a: readonly T[], b: readonly T[]): boolean {
  return a.length === b.length && a.every((item, index) => item === b[index]);
}

/** Goes down both trees a level at a time, and leaves out the nodes that they share. */
export function changedNames<V>(before: Node<V>, after: Node<V>): string[] {
  let [old, now] = [[before], [after]];
  for (let height = Math.max(before.height, after.height); ; height--) {
    const [inOld, inNow] = [new Set(old), new Set(now)];
    const open = (nodes: Node<V>[], shared: Set<Node<V>>): Node<V>[] =>
      nodes.flatMap((node) => (shared.has(node) ? [] : height > 0 && node.height === height ? node.children : node));
    [old, now] = [open(old, inNow), open(now, inOld)];
    if (height === 0) break;
  }
  const [oldNames, nowNames] = [old, now].map((leaves) => leaves.flatMap(({ names }) => names)) as [string[], string[]];
  const [oldValues, nowValues] = [old.flatMap(({ values }) => values), now.flatMap(({ values }) => values)];
  const changed: string[] = [];
  let at = 0;
  nowNames.forEach((name, index) => {
    for (let own = oldNames[at]; own !== undefined && own < name; own = oldNames[++at]) changed.push(own);
    if (oldNames[at] !== name || oldValues[at++] !== nowValues[index]) changed.push(name);
  });
  return [...changed, ...oldNames.slice(at)];
}
