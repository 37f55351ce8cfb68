/** A command can't see the controller's `--default-policy`, but the status of a set shows its effect. */
import type { ApplicationSet } from '../../api/applicationset.ts';
import { POLICY_ANNOTATION } from '../../api/policy.ts';
import type { ApplicationSetRollout } from '../../api/rollout.ts';

/** The policy that is in force though the set, as the cluster holds it, names none. */
export function defaultPolicyInForce(
  set: ApplicationSet | undefined,
  rollout: ApplicationSetRollout | undefined,
): string | undefined {
  return set?.metadata.annotations?.[POLICY_ANNOTATION] === undefined ? rollout?.status?.policy : undefined;
}
