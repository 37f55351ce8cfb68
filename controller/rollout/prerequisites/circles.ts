/**
 * Lanes or sets may require each other though no Application requires itself. Say ours waits for c, whose lane has gone on to a newer
 * commit, and there waits for our b to take that commit. If our release must finish first, neither would ever move.
 */
import type { Release } from '../../api/rollout.ts';
import { resolvedAtOf } from '../release/release.ts';
import type { Neighbour } from './neighbours.ts';

export interface Circle {
  release: Release;
  /** All that the Application requires, directly or not. */
  requiredBy(application: Neighbour): Neighbour[];
  isOurs(application: Neighbour): boolean;
  /** For one of ours: it lacks a change of that release, and can't get it before our release ends. */
  staysBehind(application: Neighbour, theirs: Release): boolean;
}

/** The name of our Application for which the rollout of `required` waits in a newer release, maybe through further rollouts. */
export function awaitedByNewerRelease(required: Neighbour, circle: Circle): string | undefined {
  const seen = new Set<string>();
  const queue = circle.isOurs(required) ? [] : [required];
  for (const { rollout } of queue) {
    for (const { application, release } of rollout?.waiting?.() ?? []) {
      if (seen.has(application.name) || resolvedAtOf(release) <= resolvedAtOf(circle.release)) continue;
      seen.add(application.name);
      const chain = circle.requiredBy(application);
      const ours = chain.find((one) => circle.isOurs(one) && circle.staysBehind(one, release));
      if (ours) return ours.name;
      for (const other of chain.filter((one) => !circle.isOurs(one))) queue.push(other);
    }
  }
  return undefined;
}
