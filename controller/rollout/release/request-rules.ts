/**
 * Which request applies in which state. The commands refuse by these rules, and the controller voids by them, so a request
 * applies to the state that the person saw, once, or never.
 */
import type { Action, Release, Request, RolloutStatus, StepStatus } from '../../api/rollout.ts';
import { attemptOf, stopOf } from './release.ts';

/** `catchingUp`: the release is complete, and an Application that joined or was held since has yet to pass it. */
export type ReleaseState =
  'inFlight' | 'catchingUp' | 'completed' | 'aborted' | 'rollingBack' | 'rolledBack' | 'setDeleted';

/** A release, as both the status and a plan describe it. */
export interface RequestContext extends Pick<RolloutStatus, 'phase' | 'reason' | 'step' | 'steps' | 'setDeleted'> {
  release: Release;
  isHeld: (application: string) => boolean;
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

export function releaseStateOf(context: Omit<RequestContext, 'isHeld' | 'steps'>): ReleaseState {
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
  if (!APPLIES_IN[action].includes(state)) {
    const words = action === 'Rollback' ? STATE_WORDS[state].replace(/^is /, 'is already ') : STATE_WORDS[state];
    return `release ${release.id} ${words}`;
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

function approvalRefusal(
  { step, gates = [], maxUpdate, total }: StepStatus,
  context: RequestContext,
): string | undefined {
  if (step < (context.step ?? 0)) return `release ${context.release.id} is already past step ${step}`;
  const gated = gates.includes('approval') || (maxUpdate === 0 && total > 0);
  return gated ? undefined : `step ${step} needs no approval`;
}

/** What a request comes to in this state. A retry during a rollback retries the rollback, and never ends it. */
export function effectOf({ action }: Request, state: ReleaseState): Action['action'] {
  return action === 'Retry' && state === 'rollingBack' ? 'RetryRollback' : action;
}

/** Whether a person who writes `named` means this revision. Seven characters are enough for a commit. */
export function namesRevision(named: string, revision: string): boolean {
  return named === revision || (/^[0-9a-f]{7,}$/i.test(named) && revision.startsWith(named.toLowerCase()));
}
