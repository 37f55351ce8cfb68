import { APPLICATION_SETS, type ApplicationSet, type ApplicationsSyncPolicy } from '../../api/applicationset.ts';
import { apiVersionOf, type OwnerReference } from '../../api/kubernetes.ts';
import type { PolicySpec, SharedStep } from '../../api/policy.ts';
import { DELETION_THRESHOLD_ANNOTATION } from '../../api/rollout.ts';
import { checkSet } from '../../api/set-schema.ts';
import { stepsOf, takesPolicySteps, withPolicySteps, type Step } from './steps.ts';

/** The controller's options that bear on what is done with a set. */
export interface SetOptions {
  progressiveSyncs: boolean;
  onlyManaged: boolean;
  policy?: ApplicationsSyncPolicy;
  policyOverride: boolean;
  deletionThreshold: number;
}

/** The RolloutPolicy that a set names. */
export interface Policy {
  /** Absent if the set names none any more, and `problem` says why it needs one. */
  name?: string;
  /** Where it is, and so where its Secrets are. */
  namespace: string;
  /** Absent when `problem` says why it can't be followed. It is the same object as long as the policy is unchanged. */
  spec?: PolicySpec;
  problem?: string;
  /** Absent if there is no such policy. */
  version?: string;
}

/** What a set's spec and the controller's settings together allow and ask for. */
export interface SetConfig {
  /** What is wrong with the set's spec. With any problem, nothing else here may be acted on. */
  problems: string[];
  /** It asks for RollingSync, with steps. */
  wantsRollout: boolean;
  /** It has steps under a strategy type that Argo CD takes for AllAtOnce, and so do we. */
  misspelling?: string;
  /** Empty unless we roll it out. */
  steps: Step[];
  /** What `steps` were read from, if the set has none of its own. Empty until its policy has been read. */
  policySteps?: SharedStep[];
  /** Its RolloutPolicy, which counts only if we roll it out. */
  policy?: PolicySpec;
  reverseDeletion: boolean;
  mayUpdate: boolean;
  mayDelete: boolean;
  owner: OwnerReference;
}

/** `lastSteps` are those that the set last had from a policy, for as long as its policy can't be read. */
export function setConfigOf(
  set: ApplicationSet,
  settings: SetOptions,
  named?: Pick<Policy, 'spec'>,
  lastSteps?: SharedStep[],
): SetConfig {
  const rolloutPolicy = named?.spec;
  const { name, uid = '' } = set.metadata;
  const { strategy, syncPolicy } = set.spec;
  const problems = checkSet(set);
  const readable = !problems.some((problem) => problem.startsWith('spec.strategy'));
  const offered = named && !rolloutPolicy ? (lastSteps ?? []) : rolloutPolicy?.rollingSync?.steps;
  const policySteps = readable && takesPolicySteps(set.spec) ? offered : undefined;
  const asked = readable ? stepsOf(withPolicySteps(set, policySteps).spec) : [];
  const steps = settings.progressiveSyncs ? asked : [];
  // A shared set says create-only to keep the stock controller off, not us.
  const own = settings.policyOverride && !settings.onlyManaged ? syncPolicy?.applicationsSync : undefined;
  const policy = own ?? settings.policy ?? 'sync';
  return {
    problems,
    wantsRollout: asked.length > 0 || (!readable && strategy?.type === 'RollingSync'),
    misspelling: readable ? misspellingIn(set) : undefined,
    steps,
    policySteps,
    policy: steps.length > 0 ? rolloutPolicy : undefined,
    reverseDeletion: steps.length > 0 && strategy?.deletionOrder?.toLowerCase() === 'reverse',
    mayUpdate: policy === 'sync' || policy === 'create-update',
    mayDelete: policy === 'sync' || policy === 'create-delete',
    owner: {
      apiVersion: apiVersionOf(APPLICATION_SETS),
      kind: APPLICATION_SETS.kind,
      name,
      uid,
      controller: true,
      blockOwnerDeletion: true,
    },
  };
}

function misspellingIn({ spec: { strategy } }: ApplicationSet): string | undefined {
  const { type = '', rollingSync } = strategy ?? {};
  if (!rollingSync?.steps?.length || type === 'RollingSync' || type === 'AllAtOnce') return undefined;
  return `spec.strategy.type: ${JSON.stringify(type.slice(0, 40))} is not RollingSync, so the steps are ignored and the Applications are updated all at once.`;
}

/** The set's threshold, or what is wrong with it. */
export function deletionThresholdOf({ metadata }: ApplicationSet, settings: SetOptions): number | string {
  const text = metadata.annotations?.[DELETION_THRESHOLD_ANNOTATION];
  if (text === undefined) return settings.deletionThreshold;
  if (/^\d{1,9}$/.test(text)) return Number(text);
  return `metadata.annotations[${DELETION_THRESHOLD_ANNOTATION}]: ${JSON.stringify(text.slice(0, 40))} is not a whole number`;
}
