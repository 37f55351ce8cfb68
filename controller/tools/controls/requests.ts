/**
 * The controls that become a request to the current release. `rollout/release/request-rules.ts` says when each applies.
 */
import type { Release, Request, RolloutSpec, RolloutStatus } from '../../api/rollout.ts';
import { formatList } from '../../lib/text.ts';
import { attemptOf, shortRevision } from '../../rollout/release/release.ts';
import {
  effectOf,
  namesRevision,
  refusalOf,
  releaseStateOf,
  type RequestContext,
} from '../../rollout/release/request-rules.ts';
import { standingsIn } from '../lookup/standings.ts';
import { refuse, refuseUnknown, type Control } from './control.ts';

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
  const own = release.verdict as Pick<RequestContext, 'phase' | 'reason' | 'step'> | undefined;
  const stepOf = (name: string): number | undefined => standingsIn(status).get(name)?.step;
  return { ...status, ...(own && { step: undefined, ...own }), release, releases: status, stepOf, isHeld };
}

/** Fails with a `Refusal` unless the request applies, and to the very release and attempt that the control names. */
export function requestFor(control: RequestControl, rollout: RolloutSpecAndStatus): Request {
  const { status } = rollout;
  const release = releaseSeen(control, status);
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
  // Check the state of the release first: it explains a refusal better than a problem with the step or the Application.
  refuseByRules({ ...asked, action, revisions: control.revisions });
  if (action === 'Retry' && !hasFailure(context)) refuse(`nothing has failed. ${status.message}`);
  return refuseByRules({ ...asked, action, ...subjectOf(control, status) });
}

/** The requests that the state of the release allows, whatever their step or Application. */
export function requestsThatApply(rollout: RolloutSpecAndStatus): RequestControl['action'][] {
  const { release } = rollout.status;
  if (!release) return [];
  const context = contextOf(rollout, release);
  return (Object.keys(ACTIONS) as RequestControl['action'][]).filter(
    (action) => !refusalOf({ action: ACTIONS[action] }, context) && (action !== 'retry' || hasFailure(context)),
  );
}

/** Those of `revisions` that the release does not pin. */
export function revisionsOutside({ sources }: Release, revisions: string[] = []): string[] {
  return revisions.filter((named) => !sources.some(({ revision }) => namesRevision(named, revision)));
}

export function revisionsOf({ sources }: Pick<Release, 'sources'>): string {
  return formatList([...new Set(sources.map(({ revision }) => shortRevision(revision)))], 5) || 'no revision';
}

/** What a redeploy rolls out: the release itself, or what its stop has held back. */
export function redeployed({ heldBack, sources }: Pick<Release, 'heldBack' | 'sources'>): string {
  if (!heldBack) return revisionsOf({ sources });
  return heldBack.revisions.length > 0 ? formatList(heldBack.revisions.map(shortRevision), 5) : 'the changed set';
}

function releaseSeen(control: Control, { release, message }: RolloutStatus): Release {
  if (!release) return refuse(`no release has begun. ${message}`);
  if ((control.release ?? release.id) !== release.id) {
    refuse(`the current release is ${release.id}, not ${control.release}; look at it before you decide`);
  }
  // A promotion may name a newer commit. Only the controller can tell whether that is the newest.
  const [other] = control.action === 'promote' ? [] : revisionsOutside(release, control.revisions);
  if (other !== undefined) refuse(`release ${release.id} is at ${revisionsOf(release)}, not ${shortRevision(other)}`);
  return release;
}

function hasFailure(context: RequestContext): boolean {
  const { phase, steps } = context;
  const stopped = ['aborted', 'rollingBack', 'rolledBack'].includes(releaseStateOf(context));
  return stopped || phase === 'Halted' || steps.some(({ failed }) => failed > 0);
}

function subjectOf(control: Control, status: RolloutStatus): Pick<Request, 'step' | 'application' | 'revisions'> {
  const { action, step, application, revisions, reason } = control;
  const standings = standingsIn(status);
  if (application !== undefined && standings.size > 0) refuseUnknown('Application', application, standings);
  switch (action) {
    case 'approve':
      return { step: step ?? status.step ?? refuse(`no step waits for approval. ${status.message}`) };
    case 'skip':
      return { application: application ?? refuse('name an Application') };
    case 'promote':
      if ((step === undefined) === (application === undefined)) refuse('name either a step or an Application');
      if (!reason?.trim()) refuse('a promotion breaks the order, so it needs a reason');
      return { step, application, revisions };
    default:
      return {};
  }
}
