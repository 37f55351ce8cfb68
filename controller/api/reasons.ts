/** Every reason that a status can give. docs/troubleshooting.md has an entry for each. */

/** Where an Application stands in the release. */
export const APPLICATION_REASONS = [
  'Passed',
  'Unselected',
  'EarlierStep',
  'Stopped',
  'MaxUpdate',
  'BrokenFirst',
  'RollbackQueued',
  'Creating',
  'Comparing',
  'Hydrating',
  'Rendering',
  'Syncing',
  'Progressing',
  'Deleting',
  'SyncWindow',
  'ManualSync',
  'Suspended',
  'SyncedByHand',
  'Degraded',
  'SyncFailed',
  'OutOfSync',
  'ComparisonFailed',
  'WouldPruneAll',
  'InvalidApplication',
  'GenerationFailed',
  'SourceUnresolved',
  'Approval',
  'Dependency',
  'Paused',
  'Overdue',
  'Soaking',
  'Restarting',
  'RestartFailed',
  'Recreating',
  'Skipped',
  'Held',
  'Tolerated',
  'Promoted',
  'RolledBack',
] as const;

/** The reasons that concern a release or a whole set. */
export const SET_REASONS = [
  'Completed',
  'InvalidSet',
  'InvalidStep',
  'InvalidPolicy',
  'Checking',
  'CheckFailed',
  'Aborted',
  'RollingBack',
  'NothingSelected',
  'WaitingForAnswer',
  'WriteFailed',
  'ReconcileFailed',
  'StateUnreadable',
  'DeletionHeld',
  'ProgressiveSyncsDisabled',
  'SharingPrecondition',
  'CompetingController',
] as const;

/** The reasons that the commands and the dashboard give by themselves, where no controller's status says enough. */
export const VIEW_REASONS = [
  'NoStatus',
  'NotSynced',
  'NoLongerGenerated',
  'SetDeleted',
  'Forbidden',
  'NotOptedIn',
  'NoShard',
  'NamespaceNotServed',
  'NoLeader',
  'NoController',
] as const;

export const WARNING_REASONS = [
  'EmptyStep',
  'Overlap',
  'Unselected',
  'Leftovers',
  'SyncedByHand',
  'Drifted',
  'Unhealthy',
  'SelfHealWaiting',
  'SelfHealOff',
  'SourceUnresolved',
  'Starving',
  'UnmatchedPolicyStep',
  'MisspeltPolicyStep',
  'MisspeltPolicyAnnotation',
  'LeftBehind',
  'AcceptedDrift',
  'NothingRestarted',
  'NotRolledBack',
  'NotPinned',
  'Deleting',
  'DeletionHeld',
  'DeletionUnguarded',
  'DiffNotStored',
  'ReleaseNotStored',
  'NotPipelined',
  'WaitingForAnswer',
] as const;

/** What is wrong with an Application now, wherever it stands in the release. */
export interface Problem {
  reason: 'SyncFailed' | 'ComparisonFailed' | 'Degraded';
  message: string;
}
