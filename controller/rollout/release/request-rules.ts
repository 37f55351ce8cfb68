/**
 * Which request applies in which state. The commands refuse by these rules, and the controller voids by them, so a request
 * applies to the state that the person saw, once, or never.
 */
import type { Action, Release, Request, RolloutStatus, StepStatus, StoredRelease } from '../../api/rollout.ts';
import { formatList } from '../../lib/text.ts';
import { isApprovalNeeded } from './approval-needed.ts';
import {
  firstStepToPass,
  hasGonePast,
  hasRunIn,
  releaseToStop,
  stageStateOf,
  storedRelease,
  type Releases,
} from './in-flight.ts';
import { attemptOf, stopOf } from './release.ts';

/** `catchingUp`: the release is complete, and an Application that joined or was held since has yet to pass it. */
export type ReleaseState =
  'inFlight' | 'catchingUp' | 'completed' | 'aborted' | 'rollingBack' | 'rolledBack' | 'setDeleted';

/** A release in flight, as both the status and a plan describe it. The phase, the reason and the step are that release's own. */
export interface RequestContext extends Pick<RolloutStatus, 'phase' | 'reason' | 'step' | 'steps' | 'setDeleted'> {
  release: Release;
  /** All releases, this one included. */
  releases: Releases;
  /** The step of an Application, if one selects it. */
  stepOf: (application: string) => number | undefined;
  isHeld: (application: string) => boolean;
  /** What an action on the step has in `members`, if the step still has the same Applications. */
  membersOf: (step: number | undefined) => string | undefined;
}

const STOPPED: ReleaseState[] = ['aborted', 'rollingBack', 'rolledBack'];
const GOING: ReleaseState[] = ['inFlight', 'catchingUp'];

const APPLIES_IN: Record<Exclude<Request['action'], 'ApproveDeletions'>, ReleaseState[]> = {
  Approve: GOING,
  Promote: [...GOING, 'completed', ...STOPPED],
  Skip: [...GOING, 'rollingBack'],
  Retry: [...GOING, 'completed', ...STOPPED],
  RetryRollback: ['rollingBack'],
  Redeploy: STOPPED,
  Abort: ['inFlight', 'rollingBack'],
  Rollback: [...GOING, 'completed', 'aborted'],
};

const STATE_WORDS: Record<ReleaseState, string> = {
  inFlight: 'is in flight, neither aborted nor rolled back',
  catchingUp: 'is complete, and only catches up on Applications that joined or were held; "hold" or "pause" stops that',
  completed: 'is complete',
  aborted: 'is aborted',
  rollingBack: 'is being rolled back',
  rolledBack: 'is rolled back',
  setDeleted: 'belongs to a set that has been deleted',
};

export function releaseStateOf(
  context: Pick<RequestContext, 'release' | 'phase' | 'reason' | 'setDeleted'>,
): ReleaseState {
  const { release, phase, reason } = context;
  const stop = stopOf(release)?.action;
  if (context.setDeleted) return 'setDeleted';
  if (stop === 'Abort') return 'aborted';
  if (stop) return reason === 'RolledBack' ? 'rolledBack' : 'rollingBack';
  if (!release.completedAt) return 'inFlight';
  return phase === 'Completed' ? 'completed' : 'catchingUp';
}

/** Why the request would have no effect now. */
export function refusalOf(request: Request, context: RequestContext): string | undefined {
  const { action, attempt, step, application } = request;
  if (action === 'ApproveDeletions') return undefined;
  const { release } = context;
  const state = releaseStateOf(context);
  if (attempt !== undefined && attempt !== attemptOf(release)) {
    return `release ${release.id} has been aborted, rolled back or redeployed since; look at it before you decide`;
  }
  if (!Object.hasOwn(APPLIES_IN, action)) return `this version does not know the action ${action}`;
  if (request.to !== undefined && state !== 'setDeleted') return returnRefusal(request.to, step ?? 1, context);
  if (!APPLIES_IN[action].includes(state)) {
    const repeats = action === 'Rollback' && state !== 'setDeleted';
    if (!repeats) return `release ${release.id} ${STATE_WORDS[state]}`;
    const words = STATE_WORDS[state].replace(/^is /, 'is already ');
    return `release ${release.id} ${words}. To go further back, name a release from "rollingsync history" with --to`;
  }
  const isReplaced = context.steps.every((one) => hasGonePast(context.releases, one.step, release.id));
  if ((action === 'Rollback' || action === 'Abort') && isReplaced && context.steps.length > 0) {
    return `every step has gone on to a newer release than ${release.id}. To go back, use "rollback --to"`;
  }
  const concerned = application === undefined ? step : context.stepOf(application);
  if (action !== 'Rollback' && concerned !== undefined && hasGonePast(context.releases, concerned, release.id)) {
    return `step ${concerned} has gone on to release ${stageStateOf(context.releases, concerned).runs}`;
  }
  if (action === 'Promote' && release.id !== context.releases.release?.id && !request.revisions?.length) {
    return `release ${release.id} is not the newest. To promote it all the same, name its revision with --revision`;
  }
  if (action === 'Promote' && application !== undefined && context.isHeld(application)) {
    return `${application} is held; "unhold" it first`;
  }
  if (action === 'Promote' && release.heldBack && STOPPED.includes(state) && !request.revisions?.length) {
    return (
      `something newer than release ${release.id} is held back. Promoting the newest would start a new release, and so bring the stopped ` +
      'change back in every step. Name the revision that you mean with --revision'
    );
  }
  if (step === undefined || (action !== 'Approve' && action !== 'Promote')) return undefined;
  const counts = context.steps[step - 1];
  if (!counts) return `there is no step ${step}; the set has ${context.steps.length}`;
  if (action === 'Approve') return approvalRefusal(counts, context);
  return counts.total === 0 ? `step ${step} has no Application` : undefined;
}

/** The release has passed every step before this one. */
export function stepReached({ step, release, releases }: RequestContext): number {
  return step ?? (release.verdict ? firstStepToPass(releases, release.id) : 0);
}

function approvalRefusal(counts: StepStatus, context: RequestContext): string | undefined {
  const [{ release }, { step }] = [context, counts];
  if (step < stepReached(context)) return `release ${release.id} is already past step ${step}`;
  return isApprovalNeeded(release, counts) ? undefined : `step ${step} needs no approval`;
}

/** For `rollback --to`. The request is made of the release that the first of the returning steps leaves. */
function returnRefusal(to: number, from: number, { release, releases, steps }: RequestContext): string | undefined {
  if (from > steps.length) return `there is no step ${from}; the set has ${steps.length}`;
  const current = releaseToStop(releases, from)?.id;
  if (current !== release.id) return `step ${from} would leave release ${current}, not ${release.id}`;
  const possible = returnableReleases(releases, from, steps.length).map(({ id }) => String(id));
  if (possible.includes(String(to))) return undefined;
  const others = possible.length > 0 ? `Possible: ${formatList(possible, 10)}` : 'There is no release to return to';
  const stored = storedRelease(releases, to);
  if (to > (releases.release?.id ?? 0)) return `there is no release ${to}. ${others}`;
  if (to >= release.id) return `release ${to} is not before release ${release.id}, which step ${from} has. ${others}`;
  if (!stored) return `release ${to} is not stored. ${others}`;
  const missing = steps.slice(from - 1).find(({ step }) => !hasRunIn(stored, step))?.step ?? from;
  if (stored.passed.includes(missing))
    return `release ${to} went past step ${missing} without running there. ${others}`;
  return `step ${missing} has never passed release ${to}. ${others}`;
}

/** The releases that the step `from` and all after it can return to, newest first. */
export function returnableReleases(releases: Releases, from: number, stepCount: number): StoredRelease[] {
  const current = releaseToStop(releases, from)?.id ?? 0;
  const steps = Array.from({ length: stepCount - from + 1 }, (_, index) => from + index);
  const stored = releases.storedReleases ?? [];
  return stored.filter((one) => one.id < current && steps.every((step) => hasRunIn(one, step)));
}

/** What a request comes to in this state. A retry during a rollback retries the rollback, and never ends it. */
export function effectOf({ action }: Request, state: ReleaseState): Action['action'] {
  return action === 'Retry' && state === 'rollingBack' ? 'RetryRollback' : action;
}

/** Whether a person who writes `named` means this revision. Seven characters are enough for a commit. */
export function namesRevision(named: string, revision: string): boolean {
  return named === revision || (/^[0-9a-f]{7,}$/i.test(named) && revision.startsWith(named.toLowerCase()));
}
