/**
 * Which of the controller's messages a project may read. A message is free text, so it is shown only if its reason is
 * known to name nothing else. Any other gets fixed words.
 */
import type { ApplicationReason, RolloutReason, WarningReason } from '../../api/rollout.ts';
import type { ApplicationView, SetView } from '../view/model.ts';
import type { Audience } from './audience.ts';

export const ASK_FOR_MORE = 'Someone with access to the cluster can see more with "rollingsync status".';

/**
 * With these, an Application's message is about that Application alone. `Overdue` and `Tolerated` are not among them, since
 * they may tell of a prerequisite.
 */
const ABOUT_ONE_APPLICATION: ReadonlySet<string> = new Set<ApplicationReason>([
  ...(['Approval', 'ManualSync', 'Paused', 'MaxUpdate', 'BrokenFirst', 'SyncWindow', 'Soaking', 'Creating'] as const),
  ...(['Comparing', 'Hydrating', 'Rendering', 'Syncing', 'Progressing', 'Restarting', 'Recreating'] as const),
  ...(['Suspended', 'SyncedByHand', 'Degraded', 'SyncFailed', 'OutOfSync', 'ComparisonFailed'] as const),
  ...(['WouldPruneAll', 'RestartFailed'] as const),
]);

/** With these, the message of a set or a lane names only the set's own Applications and lanes. */
const ABOUT_THE_SET: ReadonlySet<string> = new Set([
  ...ABOUT_ONE_APPLICATION,
  ...(['Completed', 'EarlierStep', 'Checking', 'CheckFailed', 'Aborted'] satisfies RolloutReason[]),
  ...(['NothingSelected', 'LaneStarting', 'InvalidStep'] satisfies RolloutReason[]),
]);

const WARNINGS_ABOUT_THE_SET: ReadonlySet<string> = new Set<WarningReason>([
  ...(['EmptyStep', 'Overlap', 'Unselected', 'Leftovers', 'SyncedByHand', 'Drifted', 'Unhealthy'] as const),
  ...(['SelfHealWaiting', 'SelfHealOff', 'Starving', 'LeftBehind', 'AcceptedDrift', 'NothingRestarted'] as const),
  ...(['NotRolledBack', 'DeletionHeld', 'MissingWaveLabel', 'MissingLaneLabel'] as const),
  ...(['NamesNotVerified', 'ApprovalNotCounted', 'PromotionProposed'] as const),
]);

const FIXED_WORDS: Partial<Record<string, string>> = {
  Completed: 'Every step has passed.',
  Approval: 'The rollout waits for an approval.',
  Paused: 'The rollout is paused.',
  Soaking: 'The step has passed, and waits for its soak and checks.',
  Checking: "The step's checks are being measured.",
  CheckFailed: "One of the step's checks has failed.",
  Aborted: 'The release was aborted. A revert or a fix starts the next.',
  RollingBack: 'The release is being rolled back.',
  RolledBack: 'The release was rolled back. A revert or a fix starts the next.',
  Dependency: `The rollout waits for another set. ${ASK_FOR_MORE}`,
  Prerequisite: `An Application waits for one that it requires. ${ASK_FOR_MORE}`,
  PrerequisiteFailed: `An Application requires one that has failed. ${ASK_FOR_MORE}`,
  Overdue: `An Application has missed its deadline. ${ASK_FOR_MORE}`,
  GenerationFailed: `The set's generators or its template fail. ${ASK_FOR_MORE}`,
  InvalidApplication: `The set generates an invalid Application. ${ASK_FOR_MORE}`,
  InvalidPolicy: `The set's RolloutPolicy is missing or invalid. ${ASK_FOR_MORE}`,
  SourceUnresolved: `A source can't be pinned to a revision. ${ASK_FOR_MORE}`,
  DeletionHeld: 'A deletion waits for a person to confirm it.',
} satisfies Partial<Record<RolloutReason, string>>;

export function messageOfApplication({ reason, message, problem }: ApplicationView): string | undefined {
  if (message === undefined || ABOUT_ONE_APPLICATION.has(reason)) return message;
  return problem?.message ?? FIXED_WORDS[reason];
}

type Verdict = Pick<SetView, 'reason' | 'message' | 'step'>;

/** `applications` are those of the set or the lane that the audience sees. */
export function messageOfVerdict(
  { reason, message, step }: Verdict,
  applications: ApplicationView[],
  audience: Audience,
): string {
  if (audience.seesAll && ABOUT_THE_SET.has(reason)) return message;
  const where = step === undefined ? '' : `Step ${step}: `;
  if (!ABOUT_ONE_APPLICATION.has(reason)) return where + (FIXED_WORDS[reason] ?? `${reason}. ${ASK_FOR_MORE}`);
  const own = applications.find((one) => one.reason === reason && one.step === step);
  const blocker = own ? `The rollout waits for ${own.name}` : 'The rollout waits for an Application in another project';
  return where + (own?.message ?? FIXED_WORDS[reason] ?? `${blocker} (${reason}).`);
}

export function messageOfWarning({ reason, message }: SetView['warnings'][number], audience: Audience): string {
  if (audience.seesAll && WARNINGS_ABOUT_THE_SET.has(reason)) return message;
  return `The rollout has the warning ${reason}. ${ASK_FOR_MORE}`;
}
