/**
 * Lanes or sets may require each other though no Application requires itself. Say ours waits for c, whose lane has gone on to a newer
 * commit, and there waits for our b to take that commit. If our release must finish first, neither would ever move.
 */
import type { Release } from '../../api/rollout.ts';
import { resolvedAtOf } from '../release/release.ts';
import type { Lack } from './changes.ts';
import type { Neighbour } from './neighbours.ts';

export interface Circle {
  release: Release;
  /** All that the Application requires, directly or not. */
  requiredBy(application: Neighbour): Neighbour[];
  isOurs(application: Neighbour): boolean;
  /** For one of ours: the change of that release which it lacks, and can't get before our release ends. */
  staysBehind(application: Neighbour, theirs: Release): Lack | undefined;
}

interface Awaited {
  name: string;
  lack: Lack;
}

/** Our Application for which the rollout of `required` waits in a newer release, maybe through further rollouts. */
export function awaitedByNewerRelease(required: Neighbour, circle: Circle): Awaited | undefined {
  const seen = new Set<string>();
  const queue = circle.isOurs(required) ? [] : [required];
  for (const { rollout } of queue) {
    for (const { application, release } of rollout?.waiting?.() ?? []) {
      if (seen.has(application.name) || resolvedAtOf(release) <= resolvedAtOf(circle.release)) continue;
      seen.add(application.name);
      const chain = circle.requiredBy(application);
      const awaited = firstThatStaysBehind(chain, release, circle);
      if (awaited) return awaited;
      for (const other of chain.filter((one) => !circle.isOurs(one))) queue.push(other);
    }
  }
  return undefined;
}

function firstThatStaysBehind(chain: Neighbour[], theirs: Release, circle: Circle): Awaited | undefined {
  for (const ours of chain.filter((one) => circle.isOurs(one))) {
    const lack = circle.staysBehind(ours, theirs);
    if (lack) return { name: ours.name, lack };
  }
  return undefined;
}
