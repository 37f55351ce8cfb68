/**
 * The controls that become a request to a release. `rollout/release/request-rules.ts` says when each applies.
 */
import type { Release, Request, RolloutSpec, RolloutStatus } from '../../api/rollout.ts';
import { formatList } from '../../lib/text.ts';
import { attemptOf, shortRevision } from '../../rollout/release/release.ts';
import { effectOf, refusalOf, releaseStateOf, type RequestContext } from '../../rollout/release/request-rules.ts';
import { verdictOf } from '../lookup/releases.ts';
import { membersOfStep, standingsIn } from '../lookup/standings.ts';
import { refuse, refuseUnknown, type Control } from './control.ts';
import { hasFailedPrerequisite, hasFailure, revisionsOf, revisionsOutside, stepToApprove } from './release-choice.ts';

const ACTIONS = {
  approve: 'Approve',
  promote: 'Promote',
  skip: 'Skip',
  retry: 'Retry',
  retryRollback: 'RetryRollback',
  redeploy: 'Redeploy',
  abort: 'Abort',
  rollback: 'Rollback',
} as const satisfies Partial<Record<Control['action'], Request['action']>>;

export type RequestControl = Control & { action: keyof typeof ACTIONS };

export interface RolloutSpecAndStatus {
  spec: RolloutSpec;
  status: RolloutStatus;
}

export function isRequest(control: Control): control is RequestControl {
  return Object.hasOwn(ACTIONS, control.action);
}

export function contextOf({ spec: { holds = [] }, status }: RolloutSpecAndStatus, release: Release): RequestContext {
  // A hold may name a cluster by its name or its server, and only the controller knows both. So for holds on clusters,
  // rely on the status.
  const clusterHeld = holds.some(({ cluster }) => cluster !== undefined);
  const isHeld = (name: string): boolean =>
    holds.some(({ application }) => application === name) ||
    (clusterHeld && standingsIn(status).get(name)?.reason === 'Held');
  const stepOf = (name: string): number | undefined => standingsIn(status).get(name)?.step;
  const membersOf = (step = 0): string => membersOfStep(status, step);
  return { ...status, ...verdictOf(status, release), release, releases: status, stepOf, isHeld, membersOf };
}

/** Fails with a `Refusal` unless the request applies, and to the very release and attempt that the control names. */
export function requestFor(control: RequestControl, rollout: RolloutSpecAndStatus, release: Release): Request {
  const { status } = rollout;
  refuseOtherRevisions(control, release);
  const context = contextOf(rollout, release);
  const asked = {
    action: ACTIONS[control.action],
    release: release.id,
    attempt: control.attempt ?? attemptOf(release),
  };
  const action = effectOf(asked, releaseStateOf(context)) as Request['action'];
  const refuseByRules = (request: Request): Request => {
    const refusal = refusalOf(request, context);
    return refusal === undefined ? request : refuse(refusal);
  };
  if (control.to !== undefined) {
    if (action !== 'Rollback') refuse('only a rollback returns to a release');
    return refuseByRules({ ...asked, to: control.to, step: control.step ?? 1 });
  }
  // Check the state of the release first: it explains a refusal better than a problem with the step or the Application.
  refuseByRules({ ...asked, action, revisions: control.revisions });
  if (action === 'Retry' && !hasFailure(status, release)) {
    const { message } = verdictOf(status, release);
    const why = hasFailedPrerequisite(status, release)
      ? 'only a prerequisite has failed, so mend that'
      : 'nothing has failed';
    const tolerated = status.warnings.find(({ reason }) => reason === 'ToleratedPrerequisite');
    refuse(`${why}. ${tolerated?.message ?? message}`);
  }
  return refuseByRules({ ...asked, action, ...subjectOf(control, status, release) });
}

/** The requests that the state of the release allows, whatever their step or Application. */
export function requestsThatApply(rollout: RolloutSpecAndStatus, release: Release): RequestControl['action'][] {
  const context = contextOf(rollout, release);
  const revisions = release === rollout.status.release ? undefined : release.sources.map(({ revision }) => revision);
  return (Object.keys(ACTIONS) as RequestControl['action'][]).filter(
    (action) =>
      !refusalOf({ action: ACTIONS[action], revisions }, context) &&
      (action !== 'retry' || hasFailure(rollout.status, release)),
  );
}

/** What a redeploy rolls out: the release itself, or what its stop has held back. */
export function redeployed({ heldBack, sources }: Pick<Release, 'heldBack' | 'sources'>): string {
  if (!heldBack) return revisionsOf({ sources });
  return heldBack.revisions.length > 0 ? formatList(heldBack.revisions.map(shortRevision), 5) : 'the changed set';
}

function refuseOtherRevisions(control: Control, release: Release): void {
  // A promotion may name a newer commit. Only the controller can tell whether that is the newest.
  const [other] = control.action === 'promote' ? [] : revisionsOutside(release, control.revisions);
  if (other !== undefined) refuse(`release ${release.id} is at ${revisionsOf(release)}, not ${shortRevision(other)}`);
}

function subjectOf(
  control: Control,
  status: RolloutStatus,
  release: Release,
): Pick<Request, 'step' | 'application' | 'revisions'> {
  const { action, step, application, revisions, reason } = control;
  const standings = standingsIn(status);
  if (application !== undefined && standings.size > 0) refuseUnknown('Application', application, standings);
  switch (action) {
    case 'approve':
      return {
        step:
          step ??
          stepToApprove(status, release) ??
          refuse(`no step waits for approval. ${verdictOf(status, release).message}`),
      };
    case 'skip':
      return { application: application ?? refuse('name an Application') };
    case 'promote':
      if ((step === undefined) === (application === undefined)) refuse('name either a step or an Application');
      if (!reason?.trim()) refuse('a promotion breaks the order, so it needs a reason');
      return { step, application, revisions };
    case 'rollback':
      return step === undefined ? {} : refuse('a rollback takes a step only with a release to return to');
    default:
      return {};
  }
}
