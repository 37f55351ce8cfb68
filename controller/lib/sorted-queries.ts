/** Answers a query over a `SortedMap`'s tree from the answers that its nodes remember. */
import { areSame } from './json.ts';
import { overlapping, type Node } from './sorted-tree.ts';

/** An argument of a query that is made anew each time, and so says itself what an answer depends on. */
export interface QueryContext {
  /** Two contexts with the same values here give the same answers. */
  readonly identity: readonly unknown[];
  /** Sorted maps in which the query may look up the name of the entry at hand, and no other. */
  readonly reads?: readonly { readonly root: Node<unknown> }[];
  readonly validity?: Validity;
}

/** Lets a query read more than its arguments, such as the time, by putting conditions on its answers. */
export interface Validity<Conditions = unknown> {
  /** Runs `work`, and returns the conditions under which it would do the same again. */
  watch(work: () => void): Conditions;
  /** Whether these still hold. If so, they also apply to the work that is being watched. */
  reuse(conditions: Conditions): boolean;
}

export interface Query<V, R> {
  /** With `args`, it identifies the query. */
  key: object;
  args: readonly unknown[];
  /** `before` is the last answer for the node, or for the node that it has replaced. */
  ofLeaf(leaf: Node<V>, before: R | undefined): R;
  /** Without it, the root is asked as a whole. */
  ofBranch?(answers: R[], branch: Node<V>, before: R | undefined): R;
}

interface Dependencies {
  identity: unknown[];
  reads: Node<unknown>[];
  validity?: Validity;
}

interface Answer<R> {
  identity: readonly unknown[];
  read: readonly number[];
  conditions: unknown;
  result: R;
}

const NOTHING_READ: readonly never[] = [];

/** Long work that pauses at each `yield`, so that its caller can let other work run. */
export type Sliced<T> = Generator<undefined, T>;

/** Tests lower this. */
export const SLICE = { leaves: 150 };
/** About as many queries follow from a leaf that has come out differently. */
const QUERIES_PER_LEAF = 30;

class SliceIsOver extends Error {}

let leavesLeft = Infinity;

/**
 * Stops `work` when its queries have gone through a slice's worth of leaves, and starts it again after a pause. It then gets
 * further, since the answers so far are remembered. So `work` must be safe to repeat.
 */
export function* inSlices<T>(work: () => T): Sliced<T> {
  // The slices grow a little, so that work which repeats itself ends too.
  for (let leaves = SLICE.leaves; ; leaves = Math.ceil(leaves * 1.01)) {
    try {
      leavesLeft = leaves;
      return work();
    } catch (error) {
      if (!(error instanceof SliceIsOver)) throw error;
    } finally {
      leavesLeft = Infinity;
    }
    yield;
  }
}

/** The next slice would make these leaves anew, and only repeat all queries on them. So those don't count against this slice. */
export function extendSliceFor(leaves: number): void {
  leavesLeft += leaves * QUERIES_PER_LEAF;
}

/** A map of one leaf remembers nothing, since that would cost more than it saves. */
export function answer<V, R>(root: Node<V>, query: Query<V, R>): R {
  if (root.height === 0) return query.ofLeaf(root, undefined);
  const dependencies: Dependencies = { identity: [], reads: [] };
  for (const arg of query.args) addDependencies(arg, dependencies);
  return answerOf(root, query, dependencies);
}

/** A plain object counts by its fields, and anything else by being the same. */
function addDependencies(arg: unknown, to: Dependencies): void {
  if (Object(arg) !== arg) to.identity.push(arg);
  else if ('identity' in (arg as object)) {
    const { identity, reads = [], validity = to.validity } = arg as QueryContext;
    to.identity.push(...identity);
    to.reads.push(...reads.map(({ root }) => root));
    to.validity = validity;
  } else if (Object.getPrototypeOf(arg) !== Object.prototype) to.identity.push(arg);
  else to.identity.push(...Object.entries(arg as Record<string, unknown>).flat());
}

function answerOf<V, R>(node: Node<V>, query: Query<V, R>, dependencies: Dependencies): R {
  const { key } = query;
  const { identity, reads, validity } = dependencies;
  const read = reads.length > 0 ? overlapping(reads, node) : NOTHING_READ;
  const last = node.answers?.get(key) as Answer<R> | undefined;
  const isSameQuery = last && areSame(last.identity, identity) && areSame(last.read, read);
  if (isSameQuery && (validity?.reuse(last.conditions) ?? true)) return last.result;

  const before = (last ?? (node.earlierAnswers?.get(key) as Answer<R> | undefined))?.result;
  const isLeaf = node.height === 0 || !query.ofBranch;
  if (isLeaf && leavesLeft-- <= 0) throw new SliceIsOver();
  let result = before;
  const work = (): void => {
    if (isLeaf) result = query.ofLeaf(node, before);
    else
      result = query.ofBranch?.(
        node.children.map((child) => answerOf(child, query, dependencies)),
        node,
        before,
      );
  };
  const conditions = validity?.watch(work);
  if (!validity) work();
  if (isLeaf && validity && !validity.reuse(conditions)) {
    leavesLeft++;
    if (result !== before) extendSliceFor(1);
  }
  node.earlierAnswers?.delete(key);
  (node.answers ??= new Map()).set(key, { identity, read, conditions, result });
  return result as R;
}
