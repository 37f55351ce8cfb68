/** Where each release in flight stands, as the controller last wrote it to the status. */
import type { Action, Release, RolloutStatus } from '../../api/rollout.ts';
import { releaseNeedsApproval, stepNeedsApproval } from '../../rollout/release/approval-needed.ts';
import { queueOf, releaseOfStep, releasesInFlight, storedRelease } from '../../rollout/release/in-flight.ts';
import { stopOf } from '../../rollout/release/release.ts';
import { membersOfStep, standingsIn } from './standings.ts';
import { approvalsIn, areEnough } from '../../rollout/release/approvers.ts';

export type Verdict = Pick<RolloutStatus, 'phase' | 'reason' | 'message' | 'step'>;

export function hasSeveralReleases({ earlierReleases = [] }: RolloutStatus): boolean {
  return earlierReleases.length > 0;
}

/** A release has a verdict of its own only while others are in flight too. */
export function verdictOf(status: Verdict, release: Release | undefined): Verdict {
  const { phase, reason, message, step } = (release?.verdict as Verdict | undefined) ?? status;
  return { phase, reason, message, step };
}

/** The steps that work on the release, or are offered it. */
export function stepsOn(status: RolloutStatus, { id }: Pick<Release, 'id'>): number[] {
  return status.steps.flatMap(({ step }) => (releaseOfStep(status, step)?.id === id ? step : []));
}

export function passedSteps(status: RolloutStatus, id: number): number[] | undefined {
  return storedRelease(status, id)?.passed;
}

/** An approval is for the Applications that the step had when it was given. */
export function approvalsInForce(status: RolloutStatus, release: Release, step: number): Action[] {
  return approvalsIn(release, step).filter(
    ({ members }) => members === undefined || members === membersOfStep(status, step),
  );
}

export function isApproved(status: RolloutStatus, release: Release, step: number): boolean {
  return areEnough(approvalsInForce(status, release, step), status.steps[step - 1]?.approvers);
}

export function needsApproval(status: RolloutStatus, release: Release, step: number): boolean {
  const counts = status.steps[step - 1];
  return counts !== undefined && stepNeedsApproval(counts) && !isApproved(status, release, step);
}

const WAITS_FOR_A_PERSON = ['Approval', 'ManualSync'];

function waitsAt(status: RolloutStatus, release: Release, step: number): boolean {
  const verdict = verdictOf(status, release);
  if (verdict.step === step && WAITS_FOR_A_PERSON.includes(verdict.reason)) return true;
  return [...standingsIn(status).values()].some((one) => one.step === step && WAITS_FOR_A_PERSON.includes(one.reason));
}

/** The release that the step is on, until it has begun that. From then on, the newest in its queue. */
export function offeredTo(status: RolloutStatus, step: number): Release | undefined {
  const own = releaseOfStep(status, step);
  const queue = queueOf(status, step);
  return own && (queue.includes(own) || waitsAt(status, own, step)) ? own : queue[0];
}

export interface Offer {
  step: number;
  release: Release;
}

/** The steps that would begin a release if a person approved it, for a set with several releases in flight. */
export function awaitedApprovals(status: RolloutStatus): Offer[] {
  return status.steps.flatMap(({ step }) => {
    const [own, release] = [releaseOfStep(status, step), offeredTo(status, step)];
    if (!own || !release) return [];
    if (release === own) return waitsAt(status, own, step) || needsApproval(status, own, step) ? { step, release } : [];
    const verdict = verdictOf(status, own);
    const hasFailed = stopOf(own) ? verdict.reason !== 'RollingBack' : verdict.phase === 'Halted';
    const noneApproved = queueOf(status, step).every(
      (queued) => needsApproval(status, queued, step) || releaseNeedsApproval(queued, step),
    );
    return hasFailed && noneApproved ? { step, release } : [];
  });
}

/** The releases in flight and the past ones, newest first. One that no step took may have ended before an older one. */
export function knownReleases(status: RolloutStatus): (Release | RolloutStatus['history'][number])[] {
  return [...releasesInFlight(status), ...status.history].sort((a, b) => b.id - a.id);
}
