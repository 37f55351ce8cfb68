/** When a set's Applications must outlast the set. `reconcile/deletion/guard.ts` explains how that is done. */
import type { GuardedSet } from '../../api/deletion-guard.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { holdsOf } from '../release/controls.ts';
import type { Policy } from '../topology/set-config.ts';
import type { DeletionInput } from './order.ts';

export interface WantedGuard extends Pick<GuardedSet, 'prerequisites'> {
  /** The set's deletion is to wait for a person's confirmation. */
  protect: boolean;
  /** Otherwise it covers only the held Applications. */
  coversAll: boolean;
  covers: (live: Observed) => boolean;
}

/** Returns nothing if the garbage collector may delete the Applications along with the set. */
export function wantedGuard(
  { config, spec, argocd }: DeletionInput,
  policy: Policy | undefined,
  stored: GuardedSet | undefined,
): WantedGuard | undefined {
  // A policy that is missing may have been pruned just ahead of the set.
  const protect = policy?.spec
    ? policy.spec.protectFromDeletion === true
    : policy !== undefined && stored?.protect === true;
  const rules = policy?.spec ? policy.spec.prerequisites : policy && stored?.prerequisites;
  const prerequisites = rules?.length ? rules : undefined;
  const coversAll = protect || prerequisites !== undefined || config.reverseDeletion || spec.paused === true;
  if (config.steps.length === 0 || !config.mayDelete || !(coversAll || spec.holds?.length)) return undefined;
  const isHeld = holdsOf(spec, argocd.clusters);
  return { protect, prerequisites, coversAll, covers: (live) => coversAll || isHeld({ name: live.name, live }) };
}
