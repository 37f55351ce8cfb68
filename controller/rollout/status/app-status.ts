/** The status of one Application, from its progress and its place in the lane. */
import { SKIP_RECONCILE_ANNOTATION } from '../../api/application.ts';
import type { ApplicationReason } from '../../api/rollout.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { isPending, isReturning, type App, type Progress } from '../application/app.ts';
import { failureOf } from '../application/failure.ts';
import { passedVersion } from '../application/state.ts';
import type { Wait } from '../stage/context.ts';
import { positionOf, type LanePlan } from '../stage/lane.ts';
import { comesAfter, hasTurn, turnOf } from '../stage/open-stage.ts';
import { stageOf } from '../topology/stages.ts';

const REASON_BY_WAIT: Record<Exclude<Wait['on'], 'comparison'>, ApplicationReason> = {
  pause: 'Paused',
  dependency: 'Dependency',
  approval: 'Approval',
  prerequisite: 'Prerequisite',
  person: 'ManualSync',
  maxUpdate: 'MaxUpdate',
  syncWindow: 'SyncWindow',
  rendering: 'Rendering',
};

const REASON_BY_PROGRESS: Record<Progress, ApplicationReason> = {
  invalid: 'InvalidApplication',
  creating: 'Creating',
  deleting: 'Deleting',
  needsSpec: 'Comparing',
  needsComparison: 'Comparing',
  settling: 'Comparing',
  uncomparable: 'ComparisonFailed',
  needsSync: 'Syncing',
  wouldPruneAll: 'WouldPruneAll',
  syncing: 'Syncing',
  recreating: 'Recreating',
  restarting: 'Restarting',
  syncFailed: 'SyncFailed',
  syncedByHand: 'SyncedByHand',
  outOfSync: 'OutOfSync',
  unhealthy: 'Progressing',
  passed: 'Passed',
};

const SHOWN_OUT_OF_TURN: Progress[] = ['syncing', 'invalid', 'syncedByHand'];
/** An abort leaves these Applications with the release, or with a failed sync to it. */
const HAS_THE_RELEASE: Progress[] = ['settling', 'recreating', 'restarting', 'syncFailed', 'outOfSync', 'unhealthy'];

export function reasonOf(app: App, lane: LanePlan): ApplicationReason {
  const { progress, exemption } = app;
  const { controls } = lane;
  // A rollback leaves a sync by hand alone, so that Application has not gone back to anything.
  if (exemption === 'RolledBack' && progress === 'syncedByHand') return 'SyncedByHand';
  if (exemption === 'Skipped' && progress === 'passed' && isReturning(app)) return 'RolledBack';
  if (exemption && (progress !== 'passed' || exemption !== 'Skipped')) return exemption;
  if (progress === 'passed') return reasonAfterPassing(app, lane);
  if (passedBeforeGenerationFailed(app)) return 'Passed';
  const followUpIsPaused = controls.paused && (progress === 'restarting' || progress === 'recreating');
  return reasonBeforeItsTurn(app, lane) ?? (followUpIsPaused ? 'Paused' : reasonInTurn(app, lane.waits.get(app.name)));
}

function reasonAfterPassing(app: App, lane: LanePlan): ApplicationReason {
  const { open } = positionOf(lane, app.release);
  const [stage, turn] = [stageOf(lane.stages, app), turnOf(open)];
  if (app.live?.health === 'Degraded' && open?.stoppedBy.has(app.name)) return 'Degraded';
  const outOfTurn = stage.release.mode !== 'forward' || (turn !== undefined && comesAfter(app, turn));
  return outOfTurn && lane.controls.promotes(app) ? 'Promoted' : app.soaking ? 'Soaking' : 'Passed';
}

/** A failing generator takes nothing from an Application that has passed a complete release. */
export function passedBeforeGenerationFailed(app: App): boolean {
  const { member, live, state, exemption } = app;
  return (
    member.notGenerated === true &&
    live !== undefined &&
    !exemption &&
    !isPending(app) &&
    passedVersion(state) !== undefined
  );
}

/** Returns nothing if the Application's own progress says more than its place in the queue. */
function reasonBeforeItsTurn(app: App, lane: LanePlan): ApplicationReason | undefined {
  const { progress } = app;
  if (!isPending(app) || lane.controls.promotes(app) || SHOWN_OUT_OF_TURN.includes(progress)) return undefined;
  const { open, unknownStage } = positionOf(lane, app.release);
  const stage = stageOf(lane.stages, app);
  if (stage.release.mode !== 'forward') {
    if (isReturning(app)) return stage === open?.stage ? undefined : 'RollbackQueued';
    return HAS_THE_RELEASE.includes(progress) ? undefined : 'Stopped';
  }
  if (stage !== open?.stage) return 'EarlierStep';
  if (!hasTurn(app, turnOf(open))) return 'EarlierWave';
  const blocked = open.stoppedBy.size > 0 || unknownStage !== undefined;
  return blocked && (progress === 'needsSpec' || progress === 'needsSync') ? 'Stopped' : undefined;
}

/** The reason of an Application whose turn has come, and that has yet to pass. */
export function reasonInTurn(app: App, wait: Wait | undefined): ApplicationReason {
  const { live, progress } = app;
  if (wait?.on === 'maxUpdate' && wait.brokenFirst) return 'BrokenFirst';
  if (wait?.on === 'prerequisite' && wait.failed) return 'PrerequisiteFailed';
  if (wait && wait.on !== 'comparison') return REASON_BY_WAIT[wait.on];
  const failure = failureOf(app);
  if (failure) return failure;
  if (wait && live && whyNotCompared(live)) return 'ComparisonFailed';
  const reason = REASON_BY_PROGRESS[progress];
  if (reason === 'InvalidApplication' && app.member.unresolved) return 'SourceUnresolved';
  if (app.member.notGenerated) return 'GenerationFailed';
  if (reason === 'Comparing' && live?.spec.sourceHydrator) return 'Hydrating';
  if (reason === 'Syncing' && live?.operation?.blockedByWindow) return 'SyncWindow';
  return reason === 'Progressing' && live?.health === 'Suspended' ? 'Suspended' : reason;
}

/** The cause that the Application itself shows. */
export function whyNotCompared({ metadata, comparison }: Observed): string | undefined {
  const skipped = /^(1|t|true)$/i.test(metadata.annotations[SKIP_RECONCILE_ANNOTATION] ?? '');
  return skipped ? `it has the annotation ${SKIP_RECONCILE_ANNOTATION}` : comparison.error;
}
