/** The ApplicationSetRollout, whose fields `rollout-schema.ts` defines, and the annotations that we read and write. */
import type { Static } from 'typebox';
import type * as controls from './control-schema.ts';
import type { Condition, KubeObject, Resource } from './kubernetes.ts';
import type { APPLICATION_REASONS, SET_REASONS, WARNING_REASONS } from './reasons.ts';
import type * as releases from './release-schema.ts';
import type * as schema from './rollout-schema.ts';

export const ROLLOUTS: Resource = {
  group: 'rollingsync.dev',
  version: 'v1alpha1',
  plural: 'applicationsetrollouts',
  kind: 'ApplicationSetRollout',
};

/** On a set: `"true"` hands the set to a controller that runs with `--only-managed`. */
export const MANAGED_ANNOTATION = 'rollingsync.dev/managed';
/** On a set: deleting this many Applications at once needs a person's confirmation. `"0"` turns that off. */
export const DELETION_THRESHOLD_ANNOTATION = 'rollingsync.dev/deletion-threshold';
/** On a set: a person confirms a held deletion by setting this to `status.heldDeletion.token`. */
export const CONFIRM_DELETION_ANNOTATION = 'rollingsync.dev/confirm-deletion';
/** On an Application: what the controller last did to the Application, as JSON. */
export const RECORD_ANNOTATION = 'rollingsync.dev/record';
/** On an Application: the spec that a rollback returns to, as JSON. */
export const PREVIOUS_SPEC_ANNOTATION = 'rollingsync.dev/previous-spec';
/** On an Application whose spec names exact revisions: each source's own `targetRevision`, and its revision, as JSON. */
export const PINNED_ANNOTATION = 'rollingsync.dev/pinned';
/**
 * On an ApplicationSetRollout: a dependent set is waiting for this set to run a release that starts after this time.
 */
export const AWAITED_ANNOTATION = 'rollingsync.dev/awaited-since';
/** On an Application that is no longer generated: `held`, or the token that confirmed its deletion. */
export const DELETION_ANNOTATION = 'rollingsync.dev/deletion';
/** On an Application: how often it was generated again after its deletion had been held or confirmed. */
export const RESTORED_ANNOTATION = 'rollingsync.dev/restored';
/** On an Application: it comes from a pull request generator. Written only if the set has other generators too. */
export const PREVIEW_ANNOTATION = 'rollingsync.dev/preview';
/**
 * On an ApplicationSetRollout: a person sets this to the token from the status to discard an unreadable
 * `status.ledger`.
 */
export const DISCARD_LEDGER_ANNOTATION = 'rollingsync.dev/discard-ledger';

/** The values of `status.phase`, whose description in `rollout-schema.ts` explains them. */
export const PHASES = ['Progressing', 'Waiting', 'Halted', 'Completed'] as const;
export type Phase = (typeof PHASES)[number];

export type ApplicationReason = (typeof APPLICATION_REASONS)[number];

/**
 * Why the rollout is in its phase: the reason of the first Application in `status.blockers`, or a reason that concerns
 * the whole set.
 */
export type RolloutReason = ApplicationReason | (typeof SET_REASONS)[number];

export type WarningReason = (typeof WARNING_REASONS)[number];

export const RELEASE_CAUSES = ['Initial', 'Spec', 'Commit', 'MovedUp', 'Dependant', 'Regrouped'] as const;
export type ReleaseCause = (typeof RELEASE_CAUSES)[number];

export const REQUEST_ACTIONS = [
  'Approve',
  'ApproveDeletions',
  'Promote',
  'Skip',
  'Retry',
  'Abort',
  'Rollback',
  'RetryRollback',
  'Redeploy',
] as const;

export const ACTIONS = [...REQUEST_ACTIONS, 'ProposePromotion', 'Pause', 'Resume', 'Hold', 'Unhold'] as const;

export const OUTCOMES = ['Completed', 'Halted', 'Superseded', 'Aborted', 'RolledBack'] as const;

export type RolloutSpec = Static<typeof schema.SPEC>;
export type Request = Static<typeof controls.REQUEST>;
export type Hold = Static<typeof controls.HOLD>;
export type HeldBack = Static<typeof releases.HELD_BACK>;
export type Note = Static<typeof controls.NOTE>;
export type Pause = Static<typeof controls.PAUSE>;
/** Who asks for a control, as the spec says. */
export type Signature = Pick<Request, 'by' | 'user' | 'groups' | 'via' | 'reason'>;
/** The same, as the controller has recorded it. */
export type RecordedSignature = Pick<Action, 'by' | 'verified' | 'groups' | 'via' | 'reason'>;

export type Release = Static<typeof releases.RELEASE>;
export type PastRelease = Static<typeof releases.PAST_RELEASE>;
export type StoredRelease = Static<typeof releases.STORED_RELEASE>;
export type StageState = Static<typeof releases.STAGE>;
export type PinnedSource = Static<typeof releases.SOURCE>;
export type DescribedRevision = Static<typeof releases.DESCRIBED_REVISION>;
export type StepTimes = Static<typeof releases.STEP_TIMES>;
export type Action = Static<typeof controls.ACTION>;

// The types below are stricter than the CRD. The CRD accepts any reason, so that a new reason needs no new CRD, and it
// leaves some fields optional that the controller always writes.

export type StepStatus = Always<
  Static<typeof schema.STEP>,
  'step' | 'total' | 'passed' | 'updating' | 'failed' | 'maxUpdate'
>;

export type ApproverCount = Static<typeof schema.APPROVER_COUNT>;

export interface ApplicationProgress extends Always<Static<typeof schema.BLOCKER>, 'name' | 'step'> {
  reason: ApplicationReason;
}

export interface Warning extends Always<Static<typeof schema.WARNING>, 'message'> {
  reason: WarningReason;
}

export interface RolloutStatus extends Static<typeof schema.STATUS> {
  reason: RolloutReason;
  steps: StepStatus[];
  blockers: ApplicationProgress[];
  warnings: Warning[];
  heldDeletion?: Required<Static<typeof schema.HELD_DELETION>>;
  conditions: Condition[];
}

type Always<T, Field extends keyof T> = Omit<T, Field> & Required<Pick<T, Field>>;

export interface ApplicationSetRollout extends KubeObject {
  spec?: RolloutSpec;
  status?: RolloutStatus;
}

/**
 * The generation of the spec that the controller has acted on. A status that was restored from a backup can name a later
 * generation than the new object has had, and that says nothing about this spec.
 */
export function takenGenerationOf({ metadata, status }: Pick<ApplicationSetRollout, 'metadata' | 'status'>): number {
  const taken = status?.observedGeneration ?? 1;
  return taken > (metadata.generation ?? Infinity) ? 0 : taken;
}

/** With these reasons a controller is running, and leaves every control pending. */
export function takesNoControls({ reason }: Pick<RolloutStatus, 'reason'>): boolean {
  return ['StateUnreadable', 'InvalidPolicy', 'CompetingController', 'SharingPrecondition'].includes(reason);
}
