/** How far Argo CD's last comparison of an Application can be trusted, and what it shows. */
import type { ResourceRef } from '../../api/application.ts';
import type { AppState } from '../../api/stored/app-state.ts';
import { SETTLING_MS, type Observed } from '../../argocd/application/observed.ts';
import { digest } from '../../lib/digest.ts';
import type { SortedMap } from '../../lib/sorted-map.ts';
import type { Goal } from './app.ts';
import { runs } from './state.ts';

/**
 * By Application: a comparison, as `comparisonId` names it, that reported a newer revision which the repository does not have.
 * It came from a stale cache, or from before a force-push.
 */
export type StaleComparisons = SortedMap<string>;

export function comparisonId({ comparison, record }: Observed): string {
  return `${comparison.status} ${comparison.pins.join()} ${record.refresh?.at ?? ''}`;
}

/** `start` may come from another clock. If it lies far in the future, it is not waited for. */
export function hasLasted(start: number | undefined, duration: number, now: number): boolean {
  return start === undefined || Math.abs(now - start) >= duration;
}

/**
 * Whether the comparison is known to be newer than the last operation. Argo CD writes `Succeeded` before it computes the
 * health again, so for a moment a broken Application still reads Healthy.
 */
export function isFresh({ live, state }: { live: Observed; state: AppState }): boolean {
  const { operation, comparison, record, refreshing } = live;
  if (!operation) return true;
  const { after, at = 0 } = record.refresh ?? {};
  if (after === operation.mark && hasLasted(operation.at, SETTLING_MS, at) && !refreshing) return true;
  if (operation.running) return false;
  // Synced at the operation's own version normally follows the operation. But a resource that was recreated unchanged looked
  // Synced before too, and so did an Application that a person synced away and straight back.
  const showsResult =
    comparison.status === 'Synced' &&
    comparison.version === operation.version &&
    !operation.forced &&
    !operation.byHand;
  return showsResult || state.inSync?.sinceLastOperation === true || comparison.afterOperation;
}

/** Resources that wait for pruning, and differences that the policy accepts, count only until a sync has had its chance. */
export function isInSync({ live, goal, state }: { live: Observed; goal: Goal; state: AppState }): boolean {
  const { status, version, differing, leftovers } = live.comparison;
  if (status !== 'OutOfSync' || differing.length + leftovers.length === 0) return status === 'Synced';
  if (!differing.every((resource) => isAccepted(resource, goal))) return false;
  const prunable = goal.automation.prune && !leftovers.every((resource) => isNeverPruned(resource, state));
  return (differing.length === 0 && !prunable) || (version !== undefined && runs(state, version));
}

/** It is OutOfSync only because of resources that are gone from the source. */
export function hasOnlyLeftovers({ comparison: { status, differing, leftovers } }: Observed): boolean {
  return status === 'OutOfSync' && differing.length === 0 && leftovers.length > 0;
}

/** Whether the policy's `drift.acceptOutOfSync` lists the resource. */
export function isAccepted(resource: ResourceRef, { treatment }: Goal): boolean {
  return (treatment?.drift?.acceptOutOfSync ?? []).some(
    ({ group = '', kind, name = resource.name, namespace = resource.namespace }) =>
      group === (resource.group ?? '') &&
      kind === resource.kind &&
      name === resource.name &&
      namespace === resource.namespace,
  );
}

export function resourceId({ group = '', kind, name }: ResourceRef): string {
  return digest([group, kind, name]).slice(0, 8);
}

export function isNeverPruned(resource: ResourceRef, { neverPruned }: AppState): boolean {
  return neverPruned?.includes(resourceId(resource)) ?? false;
}

/** Automated sync refuses to do this, but an operation does not. */
export function wouldPruneAll({ comparison }: Observed, { automation }: Goal): boolean {
  const { leftovers, resourceCount } = comparison;
  return automation.prune && !automation.allowEmpty && resourceCount > 0 && leftovers.length === resourceCount;
}

/** Whether a finished comparison was with something other than the goal. */
export function reportsAnotherVersion({ live, goal }: { live: Observed; goal: Goal }): boolean {
  return live.comparison.version !== goal.version && live.comparison.status !== '' && !live.refreshing;
}
