/** The sets that the files leave as they are, and whose prerequisites may still concern a set in the files. */
import { checkPolicy } from '../../api/policy-schema.ts';
import type { PolicySpec } from '../../api/policy.ts';
import { checkSet } from '../../api/set-schema.ts';
import { groupBy } from '../../lib/group-by.ts';
import { keyOf } from '../../reconcile/world/world.ts';
import { stepsOf, withPolicySteps } from '../../rollout/topology/steps.ts';
import { unlessForbidden } from '../check/snapshot.ts';
import type { Catalog, PolicyRef } from './catalog.ts';
import type { Rollout } from './fleet.ts';

type SetInCluster = Omit<Rollout, 'applications'>;

/** Those with prerequisites, other than `given`. A set or a policy that can't be read is left out. */
export async function setsInCluster(namespace: string, given: Rollout[], catalog: Catalog): Promise<SetInCluster[]> {
  const { cluster, sets: filed } = catalog.contents;
  const known = new Set([...filed, ...given.map(({ set }) => set)].map(({ metadata }) => keyOf(metadata)));
  const sets = ((await cluster?.setsIn(namespace)) ?? []).filter(({ metadata }) => !known.has(keyOf(metadata)));
  const found: SetInCluster[] = [];
  for (const users of groupBy(sets, (set) => JSON.stringify(catalog.policyRefOf(set))).values()) {
    const policy = await validPolicy(users[0] && catalog.policyRefOf(users[0]), catalog);
    if (!policy?.prerequisites?.length) continue;
    for (const set of users.filter((user) => checkSet(user).length === 0)) {
      const steps = stepsOf(withPolicySteps(set, policy.rollingSync?.steps).spec);
      if (steps.length > 0) found.push({ set, steps, policy });
    }
  }
  return found;
}

async function validPolicy(ref: PolicyRef | undefined, catalog: Catalog): Promise<PolicySpec | undefined> {
  const policy = ref && (await catalog.policy(ref).catch(unlessForbidden));
  return policy && checkPolicy(policy).length === 0 ? policy.spec : undefined;
}
