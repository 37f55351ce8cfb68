/** The conditions that must be met before any Application of a set is written. */
import type { ApplicationSet } from '../api/applicationset.ts';
import type { Resource } from '../api/kubernetes.ts';
import { POLICIES } from '../api/policy.ts';
import { ROLLOUTS } from '../api/rollout.ts';
import { firstOf } from '../rollout/status/report.ts';
import { deletionThresholdOf, type Policy, type SetConfig } from '../rollout/topology/set-config.ts';
import type { Obstacle } from './lane/problems.ts';
import { missingPreconditions } from './world/sharing.ts';
import { keyOf, type World } from './world/world.ts';

/** After the stock controller has written to a set, we leave the set alone for this long. */
export const COMPETITOR_QUIET_MS = 300_000;

/** Throws if a CRD that the set needs is missing. Such a set has no place for an obstacle but its own conditions. */
export function requireCrds({ wantsRollout }: SetConfig, policy: Policy | undefined, world: World): void {
  const missing: Resource[] = [];
  if (wantsRollout && world.rollouts.missing) missing.push(ROLLOUTS);
  if (wantsRollout && policy && world.policies.missing) missing.push(POLICIES);
  if (missing.length === 0) return;
  const names = missing.map(({ plural, group }) => `the CRD ${plural}.${group}`).join(' and ');
  throw new Error(`the cluster lacks ${names}, so the rollout holds. Apply this version's CRDs.`);
}

export function obstacleTo(set: ApplicationSet, config: SetConfig, world: World): Obstacle | undefined {
  const threshold = deletionThresholdOf(set, world.settings);
  const problems = typeof threshold === 'string' ? [...config.problems, threshold] : config.problems;
  if (problems.length > 0) return { reason: 'InvalidSet', message: firstOf(problems), until: Infinity };
  const { onlyManaged } = world.settings;
  const missing = onlyManaged ? missingPreconditions(set, config, world.installation().stockParameters) : [];
  if (missing.length > 0) return { reason: 'SharingPrecondition', message: missing.join(' '), until: Infinity };
  const until = (world.competitorSeenAt(keyOf(set.metadata)) ?? -Infinity) + COMPETITOR_QUIET_MS;
  if (until <= world.now()) return undefined;
  const remedy = onlyManaged
    ? 'Run it with --enable-policy-override, so that it honours create-only.'
    : 'Scale it to zero, or run this controller with --only-managed.';
  const message = `The stock ApplicationSet controller is writing this set too, so we have stopped. ${remedy} We go on after five quiet minutes.`;
  return { reason: 'CompetingController', message, until };
}
