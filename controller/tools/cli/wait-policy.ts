/**
 * `kubectl apply` may store a set a moment before its policy. The controller then halts the set with InvalidPolicy, and
 * goes on as soon as it sees the policy. `wait` must not take that moment for the outcome.
 */
import { APPLICATION_SETS, type ApplicationSet } from '../../api/applicationset.ts';
import { POLICIES, POLICY_ANNOTATION, policyVersionOf, type RolloutPolicy } from '../../api/policy.ts';
import { ROLLOUTS, type ApplicationSetRollout } from '../../api/rollout.ts';
import { hasStatus } from '../../kube/api.ts';
import type { Connection } from '../../kube/connection.ts';
import type { SetRef } from '../controls/control.ts';

const TIMEOUT_MS = 5000;

/** Whether the policy has been created, changed or swapped since the controller found it invalid. */
export async function policyHasChanged(connection: Connection, ref: SetRef): Promise<boolean> {
  const api = connection.unqueued(TIMEOUT_MS);
  try {
    const [set, rollout] = await Promise.all([
      api.get<ApplicationSet>({ resource: APPLICATION_SETS, ...ref }),
      api.get<ApplicationSetRollout>({ resource: ROLLOUTS, ...ref }),
    ]);
    const { reason, policy: name, invalidPolicy } = rollout?.status ?? {};
    if (reason !== 'InvalidPolicy') return true;
    if (!name || !invalidPolicy) return false;
    if ((set?.metadata.annotations?.[POLICY_ANNOTATION]?.slice(0, 253) ?? name) !== name) return true;
    const policy = await api.get<RolloutPolicy>({ resource: POLICIES, namespace: invalidPolicy.namespace, name });
    return (policy && policyVersionOf(policy)) !== invalidPolicy.version;
  } catch (error) {
    // If the name is invalid, or the caller may not read policies, the status is all that is known. Any other failure
    // is a reason to look again.
    return !hasStatus(error, 400, 403);
  }
}
