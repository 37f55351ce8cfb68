/** Deletion goes the other way than `prerequisites`: an Application stays until those that require it are gone. */
import { formatList } from '../../lib/text.ts';
import type { Neighbours } from '../prerequisites/neighbours.ts';
import type { Dropped } from './order.ts';

/** Nothing is left to delete on a cluster that is gone, so there no order is kept. */
export function withDependants(dropped: Dropped[], neighbours: Neighbours | undefined): Dropped[] {
  const found = neighbours?.dependantsOf(dropped.map(({ live }) => live));
  if (!found?.size) return dropped;
  const leaving = new Set(dropped.map(({ live }) => live.name));
  const waits = new Map<string, string[]>();
  for (const { live, clusterGone } of dropped) {
    const all = live.deleting || clusterGone ? [] : (found.get(live.name) ?? []);
    const awaited = all.filter(({ name, isStranded, isDeleting }) => isStranded || isDeleting || leaving.has(name));
    if (awaited.length > 0)
      waits.set(
        live.name,
        awaited.map(({ name }) => name),
      );
  }
  const stuck = inCycles(waits);
  return rankedAfterDependants(
    dropped.map((one) => {
      const { name } = one.live;
      const dependants = waits.get(name)?.filter((other) => !stuck.has(name) || !stuck.has(other));
      return dependants?.length ? { ...one, dependants } : one;
    }),
  );
}

/**
 * In reverse order, the earlier steps wait for an Application that waits for its dependants. But a dependant in another lane may be
 * in an earlier step itself, and the two would wait for each other. So both go just before the rest of that earlier step.
 */
function rankedAfterDependants(dropped: Dropped[]): Dropped[] {
  const ranks = new Map(dropped.map(({ live, rank }) => [live.name, rank]));
  for (let lowered = true; lowered;) {
    lowered = false;
    for (const { live, dependants = [] } of dropped) {
      const own = ranks.get(live.name) ?? Infinity;
      const lowest = dependants.reduce((rank, name) => Math.min(rank, ranks.get(name) ?? Infinity), own);
      lowered ||= lowest < own;
      ranks.set(live.name, lowest);
    }
  }
  const byName = new Map(dropped.map((one) => [one.live.name, one]));
  const ahead = new Set(dropped.flatMap(({ live, rank }) => (ranks.get(live.name) === rank ? [] : live.name)));
  for (const name of ahead)
    for (const other of byName.get(name)?.dependants ?? []) if (ranks.get(other) === ranks.get(name)) ahead.add(other);
  return dropped.map((one) => {
    const { name } = one.live;
    return { ...one, rank: (ranks.get(name) ?? one.rank) + (ahead.has(name) ? 0.5 : 0) };
  });
}

/** Those that would wait for good: what is left when all that wait for none of the others are taken away, again and again. */
function inCycles(waits: ReadonlyMap<string, string[]>): Set<string> {
  const left = new Set(waits.keys());
  for (let size = Infinity; left.size < size;) {
    size = left.size;
    for (const name of left) if (!waits.get(name)?.some((other) => left.has(other))) left.delete(name);
  }
  return left;
}

/** It names the ends of the chains, since the others follow from those. */
export function waitsForDependants(dropped: Dropped[]): string | undefined {
  const waiting = new Set(dropped.flatMap(({ live, dependants }) => (dependants ? live.name : [])));
  const pairs = dropped.flatMap(({ live, dependants = [] }) => {
    const last = dependants.filter((name) => !waiting.has(name));
    return last.length > 0 ? `${live.name} waits for ${formatList(last.sort(), 1)}` : [];
  });
  if (pairs.length === 0) return undefined;
  return `Not deleted before the Applications that require them are gone: ${formatList(pairs.sort())}. If those are to stay, take the rule out of their policy's prerequisites.`;
}
