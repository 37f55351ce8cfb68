/** `onFailure: Rollback` and `rollbackAfter`: when the policy rolls a release back by itself. */
import type { App } from '../application/app.ts';
import { isFinal } from '../application/failure.ts';
import { wasReached } from '../application/previous.ts';
import { timestamp } from '../release/release.ts';
import type { LanePlan } from '../stage/lane.ts';
import type { ReleasePosition } from '../stage/position.ts';
import type { Verdict } from '../status/verdict.ts';
import { stageOf, type Stage } from '../topology/stages.ts';

export interface RollbackTimer {
  failingSince: string;
  dueAt: number;
  expired: boolean;
}

/** Returns nothing while there is no failure that calls for a rollback. */
export function rollbackTimerOf(position: ReleasePosition, { stages, builder }: LanePlan): RollbackTimer | undefined {
  const failing = failingStages(position, stages, isFinal);
  const timed = failing.length > 0 ? failing : stagesBeingCompared(position);
  if (timed.length === 0) return undefined;
  const failingSince = position.release.stored.failingSince ?? timestamp(builder.now);
  const dueAt = Date.parse(failingSince) + Math.min(...timed.map(({ gates }) => gates.rollbackAfterMs));
  return { failingSince, dueAt, expired: builder.isDue(dueAt) && failing.length > 0 };
}

/** There is a failure that calls for a rollback, or will once Argo CD has run out of retries. */
export function mayBeRolledBack(position: ReleasePosition, { stages }: LanePlan): boolean {
  return failingStages(position, stages, () => true).length > 0 || stagesBeingCompared(position).length > 0;
}

export function withRollbackNotice(verdict: Verdict, timer: RollbackTimer | undefined): Verdict {
  if (!timer || timer.expired) return verdict;
  return {
    ...verdict,
    message: `${verdict.message} If the failure lasts, the release is rolled back at ${timestamp(timer.dueAt)}.`,
  };
}

/** A failure in an Application that the release never reached is not the release's doing. */
function failingStages(
  { open, verification, unknownStage }: ReleasePosition,
  stages: Stage[],
  counts: (app: App) => boolean,
): Stage[] {
  if (open?.stage.release.mode !== 'forward' || open.stage.release.complete) return [];
  if (verification?.is === 'checkFailed' && !unknownStage) return [open.stage];
  const failed = open.stoppedBy.filter(
    (app) => app.live && counts(app) && wasReached(app.live, app.state, app.release),
  );
  return [...new Set(failed.map((app) => stageOf(stages, app)))];
}

/** After a new commit, a Degraded Application is compared again before it counts as failed. That does not restart the clock. */
function stagesBeingCompared({ open, release }: ReleasePosition): Stage[] {
  if (!open || release.mode !== 'forward' || !release.stored.failingSince) return [];
  const compared = open.pending.some(({ progress, live }) => progress === 'needsComparison' && live.health === 'Degraded');
  return compared ? [open.stage] : [];
}
