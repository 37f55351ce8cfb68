/** Every reason that an Application can have, grouped by what it means for the rollout. */
import type { ApplicationReason, Phase, RolloutReason } from '../../api/rollout.ts';

/** The first three groups, and the reasons within each, are in the order in which the status names them: gravest first. */
const REASONS = {
  /** It needs a fix. */
  blocked: [
    'SyncFailed',
    'Degraded',
    'RestartFailed',
    'Overdue',
    'WouldPruneAll',
    'ComparisonFailed',
    'InvalidApplication',
    'GenerationFailed',
    'SourceUnresolved',
    'OutOfSync',
    'PrerequisiteFailed',
    'SyncedByHand',
  ],
  /** Its turn has come, and it needs time or a person. */
  waiting: ['Paused', 'Dependency', 'Approval', 'Suspended', 'SyncWindow', 'ManualSync', 'Prerequisite'],
  /** It moves by itself. */
  updating: [
    'Syncing',
    'Recreating',
    'Restarting',
    'Progressing',
    'Hydrating',
    'Comparing',
    'Rendering',
    'Creating',
    'Deleting',
  ],
  /** It waits for other Applications. */
  queued: ['MaxUpdate', 'BrokenFirst', 'EarlierStep', 'EarlierWave', 'Stopped', 'RollbackQueued'],
  soaking: ['Soaking'],
  passed: ['Passed', 'Promoted'],
  /** Nothing waits for it. */
  exempt: ['Held', 'Skipped', 'Tolerated', 'RolledBack', 'Unselected'],
} as const satisfies Record<string, ApplicationReason[]>;

type Group = keyof typeof REASONS;

/** Where an Application stands in the rollout, and why. */
export type AppStatus = { [G in Group]: { is: G; reason: (typeof REASONS)[G][number] } }[Group];

const STATUSES = Object.fromEntries(
  Object.entries(REASONS).flatMap(([is, reasons]) => reasons.map((reason) => [reason, { is, reason }])),
) as Record<AppStatus['reason'], AppStatus>;

export function statusWith(reason: ApplicationReason): AppStatus {
  return STATUSES[reason];
}

/** The reasons that a rollout waits for, gravest first, each with the phase that it gives the rollout when nothing else moves. */
export const PHASE_BY_REASON = new Map<ApplicationReason, Phase>([
  ...REASONS.blocked.map((reason) => [reason, 'Halted'] as const),
  ...REASONS.waiting.map((reason) => [reason, 'Waiting'] as const),
  ...REASONS.updating.map((reason) => [reason, 'Progressing'] as const),
]);

/** With these reasons the controller may still create Applications, and does not bring the standings up to date. */
export const WITHOUT_NEW_STANDINGS: RolloutReason[] = ['InvalidPolicy', 'SourceUnresolved', 'ReconcileFailed'];
