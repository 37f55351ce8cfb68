/** Finds the RolloutPolicy that applies to a set, and validates it. */
import type { ApplicationSet } from '../../api/applicationset.ts';
import { placeholderProblems } from '../../api/placeholders.ts';
import { checkPolicy } from '../../api/policy-schema.ts';
import { POLICY_ANNOTATION, policyVersionOf, type RolloutPolicy, type SharedStep } from '../../api/policy.ts';
import type { Warning } from '../../api/rollout.ts';
import { mistakeIn } from '../../api/set-annotations.ts';
import type { Policy } from '../../rollout/topology/set-config.ts';
import { usesPolicySteps } from '../../rollout/topology/steps.ts';
import type { World } from './world.ts';

type PolicyWorld = Pick<World, 'settings' | 'policies' | 'namespace'>;

const checked = new WeakMap<RolloutPolicy, Policy>();

export function policyOf({ metadata }: ApplicationSet, world: PolicyWorld): Policy | undefined {
  const named = metadata.annotations?.[POLICY_ANNOTATION];
  const name = named ?? world.settings.defaultPolicy;
  if (name === undefined) return undefined;
  const namespace = named === undefined ? world.namespace : (metadata.namespace ?? '');
  const found = world.policies.get(namespace, name);
  if (!found) {
    const origin = named === undefined ? '--default-policy' : `the annotation ${POLICY_ANNOTATION}`;
    const problem = `There is no RolloutPolicy ${JSON.stringify(name.slice(0, 253))} in namespace ${namespace}, so the rollout holds. Create it, or correct ${origin}.`;
    return { name: name.slice(0, 253), namespace, problem };
  }
  const policy = checked.get(found) ?? { name, namespace, version: policyVersionOf(found), ...validated(found) };
  checked.set(found, policy);
  return policy;
}

/** A set that loses the steps which it last had from a policy would be synced all at once. So for that set, the policy counts as invalid. */
export function unlessStepsAreLost(
  policy: Policy | undefined,
  { metadata, spec }: ApplicationSet,
  lastSteps: SharedStep[] | undefined,
): Policy | undefined {
  if (policy?.problem !== undefined || policy?.spec?.rollingSync || !usesPolicySteps(spec, lastSteps)) return policy;
  const [cause, remedy] = policy
    ? [`RolloutPolicy ${policy.name} has no spec.rollingSync.steps`, 'Put the steps back']
    : ['it has no policy now', `Restore the annotation ${POLICY_ANNOTATION} or the controller's --default-policy`];
  const problem = `The set took its steps from a RolloutPolicy, and ${cause}, so the rollout holds. ${remedy}, give the set its own steps, or set its spec.strategy.type to AllAtOnce.`;
  return { namespace: metadata.namespace ?? '', ...policy, spec: undefined, problem };
}

/** Whether a person has changed the set or its policy since they were read. */
export function isEditedSince(set: ApplicationSet, policy: Policy | undefined, world: World): boolean {
  const { namespace = '', name, uid, generation } = set.metadata;
  const latest = world.sets.get(namespace, name);
  if (!latest || latest.metadata.uid !== uid || latest.metadata.generation !== generation) return true;
  return policyOf(latest, world)?.spec !== policy?.spec;
}

/** A set whose annotation is misspelt or misplaced names no policy, so it would lose its gates without a sign. */
export function policyAnnotationWarnings(set: ApplicationSet): Warning[] {
  const mistake = mistakeIn(set, POLICY_ANNOTATION);
  if (mistake === undefined) return [];
  const message = `${mistake} Until that is corrected, the approvals, soaks and checks of that policy are not in force.`;
  return [{ reason: 'MisspeltPolicyAnnotation', message }];
}

function validated(policy: RolloutPolicy): Pick<Policy, 'spec' | 'problem'> {
  const [problem] = checkPolicy(policy, placeholderProblems);
  if (problem === undefined) return { spec: policy.spec ?? {} };
  return { problem: `RolloutPolicy ${policy.metadata.name} is invalid, so the rollout holds: ${problem}.` };
}
