/** Answers a query over a `SortedMap`'s tree from the answers that its nodes remember. */
import { isSame, overlapping, type Node } from './sorted-tree.ts';

/** An argument that is made anew each time. Two with the same `identity` give a query the same answer. */
export interface Identified {
  readonly identity: readonly unknown[];
}

/** Lets a query read more than its arguments, such as the time. It says how long each answer may be reused. */
export interface Validity {
  readonly time: number;
  /** Runs `work`, and returns the time until which it would do the same again. */
  validUntil(work: () => void): number;
  /** An answer that is valid until then has been reused. */
  reuse(until: number): void;
}

export interface Query<V, R> {
  /** With `args`, it identifies the query. */
  key: object;
  args: readonly unknown[];
  /** Other trees, in which the query looks up the names of this one. */
  reads?: readonly Node<unknown>[];
  validity?: Validity;
  /** `before` is the last answer for the node, or for the node that it has replaced. */
  ofLeaf(leaf: Node<V>, before: R | undefined): R;
  ofBranch(answers: R[], branch: Node<V>, before: R | undefined): R;
}

interface Answer<R> {
  args: readonly unknown[];
  read: readonly unknown[];
  result: R;
  from: number;
  until: number;
}

const NOTHING_READ: readonly never[] = [];

class BudgetSpent extends Error {}

let leavesLeft = Infinity;

/**
 * Returns nothing if the queries in `work` have to go through more than so many leaves. Their answers so far are remembered, so the
 * caller can let other work run, and then call again to get further. `work` must change nothing.
 */
export function withinLeaves<T>(leaves: number, work: () => T): T | undefined {
  leavesLeft = leaves;
  try {
    return work();
  } catch (error) {
    if (error instanceof BudgetSpent) return undefined;
    throw error;
  } finally {
    leavesLeft = Infinity;
  }
}

export function answer<V, R>(root: Node<V>, query: Query<V, R>): R {
  if (root.size === 0) return query.ofLeaf(root, undefined);
  const args: unknown[] = [];
  for (const arg of query.args) addIdentity(arg, args);
  return answerOf(root, query, args).result;
}

/** A plain object counts by its fields, and anything else by being the same. */
function addIdentity(arg: unknown, to: unknown[]): void {
  if (Object(arg) !== arg) to.push(arg);
  else if ('identity' in (arg as object)) to.push(...(arg as Identified).identity);
  else if (Object.getPrototypeOf(arg) === Object.prototype) to.push(...Object.entries(arg as Record<string, unknown>).flat());
  else to.push(arg);
}

function answerOf<V, R>(node: Node<V>, query: Query<V, R>, args: readonly unknown[]): Answer<R> {
  const { key, reads, validity } = query;
  const now = validity?.time ?? 0;
  const read = reads ? overlapping(reads, node) : NOTHING_READ;
  const last = node.answers?.get(key) as Answer<R> | undefined;
  if (last && last.from <= now && now < last.until && isSame(last.args, args) && isSame(last.read, read)) {
    validity?.reuse(last.until);
    return last;
  }
  const before = (last ?? (node.earlierAnswers?.get(key) as Answer<R> | undefined))?.result;
  let [result, until] = [before as R, Infinity];
  if (node.height > 0) {
    const answers = node.children.map((child) => answerOf(child, query, args));
    for (const one of answers) until = Math.min(until, one.until);
    const results = answers.map((one) => one.result);
    result = query.ofBranch(results, node, before);
  } else {
    if (leavesLeft-- <= 0) throw new BudgetSpent();
    if (validity) until = validity.validUntil(() => void (result = query.ofLeaf(node, before)));
    else result = query.ofLeaf(node, before);
  }
  const next = { args, read, result, from: now, until };
  node.earlierAnswers?.delete(key);
  (node.answers ??= new WeakMap()).set(key, next);
  return next;
}
