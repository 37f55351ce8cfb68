/** The RolloutPolicy: gates and behaviour that a set's own strategy can't express. `policy-schema.ts` defines its fields. */
import type { Static } from 'typebox';
import type { KubeObject, Resource } from './kubernetes.ts';
import type * as schema from './policy-schema.ts';
import type { SHARED_STEP } from './step-schema.ts';
import type { APPROVERS } from './approvers-schema.ts';

export const POLICIES: Resource = {
  group: 'rollingsync.dev',
  version: 'v1alpha1',
  plural: 'rolloutpolicies',
  kind: 'RolloutPolicy',
};

/** On a set: the name of a RolloutPolicy in its namespace. */
export const POLICY_ANNOTATION = 'rollingsync.dev/policy';

/** For a receiver that lists no events. Add none here: such a receiver may be a program that knows only these. */
export const DEFAULT_NOTIFY_EVENTS = [
  'started',
  'stepOpened',
  'approvalNeeded',
  'halted',
  'rolledBack',
  'completed',
] as const;
export const NOTIFY_EVENTS = [...DEFAULT_NOTIFY_EVENTS, 'promoted', 'skipped', 'aborted', 'paused', 'resumed'] as const;
export type NotifyEvent = (typeof NOTIFY_EVENTS)[number];

export type SecretRef = Static<typeof schema.SECRET>;
export type Header = Static<typeof schema.HEADER>;
export type Check = Static<typeof schema.CHECK>;
export type Approvers = Static<typeof APPROVERS>;
export type StepSettings = Static<typeof schema.DEFAULTS>;
export type Notification = Static<typeof schema.NOTIFICATION>;
export type ResourcePattern = Static<typeof schema.RESOURCE>;
export type Prerequisite = Static<typeof schema.PREREQUISITE>;
export type SharedStep = Static<typeof SHARED_STEP>;
export type PolicySpec = Static<typeof schema.SPEC>;

export interface RolloutPolicy extends KubeObject {
  spec?: PolicySpec;
}

/** Changes whenever the policy's spec does, also if the policy is deleted and made again. */
export function policyVersionOf({ metadata: { uid, generation } }: RolloutPolicy): string {
  return `${uid}/${generation}`;
}

export function pinsRevisions(spec: PolicySpec | undefined): boolean {
  return spec?.pinRevisions === true || spec?.onNewRelease === 'Pipeline';
}

export function createsInOrder(spec: PolicySpec): boolean {
  return spec.createInOrder === true || spec.onNewRelease === 'Pipeline';
}
