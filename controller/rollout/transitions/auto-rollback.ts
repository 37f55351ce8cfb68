/** `onFailure: Rollback` and `rollbackAfter`: when the policy rolls a release back by itself. */
import type { App } from '../application/app.ts';
import { isFinal } from '../application/failure.ts';
import { wasReached } from '../application/previous.ts';
import { timestamp } from '../release/release.ts';
import type { LanePlan } from '../stage/lane.ts';
import type { ReleasePosition } from '../stage/position.ts';
import type { Verdict } from '../status/verdict.ts';
import { stepsIn } from '../topology/member.ts';
import type { Stage } from '../topology/stages.ts';

export interface RollbackTimer {
  failingSince: string;
  dueAt: number;
  expired: boolean;
}

/** Returns nothing while there is no failure that calls for a rollback. */
export function rollbackTimerOf(position: ReleasePosition, { stages, builder }: LanePlan): RollbackTimer | undefined {
  const failing = failingStages(position, stages, { onlyFinal: true });
  const timed = failing.length > 0 ? failing : stagesBeingCompared(position);
  if (timed.length === 0) return undefined;
  const failingSince = position.release.stored.failingSince ?? timestamp(builder.now);
  const dueAt = Date.parse(failingSince) + Math.min(...timed.map(({ gates }) => gates.rollbackAfterMs));
  return { failingSince, dueAt, expired: builder.isDue(dueAt) && failing.length > 0 };
}

/** There is a failure that calls for a rollback, or will once Argo CD has run out of retries. */
export function mayBeRolledBack(position: ReleasePosition, { stages }: LanePlan): boolean {
  return failingStages(position, stages, { onlyFinal: false }).length > 0 || stagesBeingCompared(position).length > 0;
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
  { onlyFinal }: { onlyFinal: boolean },
): Stage[] {
  if (open?.stage.release.mode !== 'forward' || open.stage.release.complete) return [];
  if (verification?.is === 'checkFailed' && !unknownStage) return [open.stage];
  const failed = open.stoppedBy.where(wasReachedByRelease);
  const steps = stepsIn(onlyFinal ? failed.where(isFinal) : failed);
  return stages.filter(({ step }) => steps.has(step));
}

function wasReachedByRelease({ live, state, release }: App): boolean {
  return live !== undefined && wasReached(live, state, release);
}

/** After a new commit, a Degraded Application is compared again before it counts as failed. That does not restart the clock. */
function stagesBeingCompared({ open, release }: ReleasePosition): Stage[] {
  if (!open || release.mode !== 'forward' || !release.stored.failingSince) return [];
  return open.pending.some(isDegradedAndComparing) ? [open.stage] : [];
}

function isDegradedAndComparing({ progress, live }: App): boolean {
  return progress === 'needsComparison' && live.health === 'Degraded';
}
