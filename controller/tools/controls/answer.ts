/** Waits for the controller to act on an edit of an ApplicationSetRollout or a LaneRollout, and reports the outcome. */
import { setTimeout as delay } from 'node:timers/promises';
import { APPLICATION_SETS, type ApplicationSet } from '../../api/applicationset.ts';
import { rolloutRefOf } from '../../api/lane.ts';
import {
  ROLLOUTS,
  takenGenerationOf,
  takesNoControls,
  type Action,
  type ApplicationSetRollout,
  type Release,
  type Request,
  type RolloutStatus,
} from '../../api/rollout.ts';
import { reconcileErrorOf } from '../../api/set-report.ts';
import type { KubeApi } from '../../kube/api.ts';
import type { Connection } from '../../kube/connection.ts';
import { releaseInFlight, releasesInFlight } from '../../rollout/release/in-flight.ts';
import { shortRevision } from '../../rollout/release/release.ts';
import { refusalOf } from '../../rollout/release/request-rules.ts';
import { requestId } from '../../rollout/release/requests.ts';
import { stopsAllLanes } from '../lookup/lanes.ts';
import { ONLY_STANDINGS, withPieces } from '../lookup/pieces.ts';
import { hasSeveralReleases, knownReleases, verdictOf, type Verdict } from '../lookup/releases.ts';
import { lookUpUnattended } from '../lookup/unattended.ts';
import type { Applied } from './apply.ts';
import { revisionsOf, revisionsOutside } from './release-choice.ts';
import { contextOf, type RolloutSpecAndStatus } from './requests.ts';
import { approverRefusal, approversFor } from '../../rollout/release/approver-rules.ts';
import { recordedSignature } from '../../rollout/release/signature.ts';

/** A controller usually answers within a few round trips, so the pause between reads is a share of the wait so far. */
const POLL = { leastMs: 10, mostMs: 200, share: 0.2 };

export interface ControllerAnswer {
  /** Pending: the controller has not acted on the edit yet. Void: a request did not apply, and never will. */
  outcome: 'Taken' | 'Pending' | 'Void';
  /** Taken: what was done. Void: why it was not. Pending: what is blocking the controller, if that is known. */
  message: string;
  /** Taken: how the request's release stands now, or else the whole rollout. Absent for a set with lanes. */
  verdict?: Verdict;
}

export async function answerTo(api: Connection, applied: Applied, timeoutMs: number): Promise<ControllerAnswer> {
  const startedAt = Date.now();
  const deadline = startedAt + timeoutMs;
  for (;;) {
    const rollout = await api.get<ApplicationSetRollout>(rolloutRefOf(applied.set));
    let answer = answerIn(rollout, applied);
    // Only the explanation needs the standings.
    if (answer.outcome === 'Void') answer = answerIn(await withPieces(api, rollout, ONLY_STANDINGS), applied);
    if (answer.outcome !== 'Pending') return answer;
    if (Date.now() >= deadline) {
      const [unattended, failure, stop] = await Promise.all([
        lookUpUnattended(api, applied.set),
        failureOf(api, applied),
        stopOfAllLanes(api, applied),
      ]);
      return { ...answer, message: unattended?.message ?? failure ?? stop ?? answer.message };
    }
    await delay(Math.min(POLL.leastMs + (Date.now() - startedAt) * POLL.share, POLL.mostMs));
  }
}

/**
 * The set's reconcile error, if the set can be read. Someone who may edit the rollout is not always allowed to read the
 * set.
 */
async function failureOf(api: KubeApi, applied: Applied): Promise<string | undefined> {
  const set = await api.get<ApplicationSet>({ resource: APPLICATION_SETS, ...applied.set }).catch(() => undefined);
  return set && reconcileErrorOf(set);
}

/** A problem of the whole set does not show in the status of a lane. */
async function stopOfAllLanes(api: KubeApi, { set: { namespace, name, lane } }: Applied): Promise<string | undefined> {
  if (lane === undefined) return undefined;
  const { status } = (await api.get<ApplicationSetRollout>({ resource: ROLLOUTS, namespace, name })) ?? {};
  return status && stopsAllLanes(status) ? status.message : undefined;
}

export function answerIn(rollout: ApplicationSetRollout | undefined, applied: Applied): ControllerAnswer {
  const { summary, requests } = applied;
  const { spec = {}, status } = rollout ?? {};
  if (!rollout || !status || rollout.metadata.uid !== applied.rolloutUid) {
    // A deleted set's ApplicationSetRollout is removed after its last Application, which may be just what the control
    // asked for.
    if (applied.setDeleted) return { outcome: 'Taken', message: summary };
    return { outcome: 'Void', message: `the ${rolloutRefOf(applied.set).resource.kind} has been deleted` };
  }
  if (takenGenerationOf(rollout) < applied.generation) {
    return { outcome: 'Pending', message: takesNoControls(status) ? status.message : '' };
  }

  const pendingRequests = requests.filter((request) => !releaseWith(request, status));
  const voided = pendingRequests.filter((request) => isVoid(request, status));
  if (voided.length > 0) return { outcome: 'Void', message: whyVoid(voided, applied, { spec, status }) };
  // A deletion belongs to no release, so its confirmation may never appear in a release's actions.
  if (pendingRequests.some(({ action }) => action !== 'ApproveDeletions')) {
    return { outcome: 'Pending', message: status.message };
  }
  const promotion = requests.find(({ action }) => action === 'Promote');
  const release = promotion && releaseWith(promotion, status, 'Promote');
  const deployed = release ? ` (release ${release.id}, at ${revisionsOf(release)})` : '';
  // A set takes a pause or a hold before its lanes do, so their summary is still from before it.
  const verdict = status.lanes
    ? undefined
    : verdictOf(status, releaseInFlight(status, release?.id ?? requests[0]?.release));
  return { outcome: 'Taken', message: summary + deployed, verdict };
}

/**
 * The release whose actions include the request. All releases are searched, since a promotion may start a new release.
 */
function releaseWith(
  request: Request,
  status: RolloutStatus,
  as?: Action['action'],
): Pick<Release, 'id' | 'sources'> | undefined {
  const id = requestId(request);
  return knownReleases(status).find(({ actions }) =>
    actions?.some((one) => one.id === id && one.action === (as ?? one.action)),
  );
}

function isVoid(request: Request, status: RolloutStatus): boolean {
  const { heldDeletion, setDeleted } = status;
  const id = requestId(request);
  const listed = releasesInFlight(status).some(({ voidRequests }) => voidRequests?.includes(id));
  if (request.action === 'ApproveDeletions') {
    return heldDeletion !== undefined && (listed || heldDeletion.token !== request.token);
  }
  return listed || !releaseInFlight(status, request.release) || setDeleted === true;
}

function whyVoid(voided: Request[], { requests }: Applied, rollout: RolloutSpecAndStatus): string {
  const why = [...new Set(voided.map((request) => causeOf(request, rollout)))].join('; ');
  const taken = requests.filter((request) => releaseWith(request, rollout.status));
  const subjects = taken.map(({ application, step }) => application ?? `step ${step}`);
  return taken.length > 0 ? `${why}. It did take effect for ${subjects.join(', ')}` : why;
}

function causeOf(request: Request, rollout: RolloutSpecAndStatus): string {
  const { status } = rollout;
  const release = releaseInFlight(status, request.release) ?? status.release;
  const { message } = verdictOf(status, release);
  if (request.action === 'ApproveDeletions') return 'the held deletion has changed; look at it before you decide';
  if (!release) return message;
  if (request.release !== release.id) {
    const since = hasSeveralReleases(status)
      ? `release ${request.release} is no longer in flight`
      : `release ${release.id}, at ${revisionsOf(release)}, has begun since`;
    return `${since}; look at it before you decide`;
  }
  const context = contextOf(rollout, release);
  const unverified = status.warnings.find(({ reason }) => reason === 'NamesNotVerified');
  if (unverified && approversFor(request, context).length > 0) return unverified.message;
  const refusal = refusalOf(request, context) ?? approverRefusal(request, recordedSignature(request, true), context);
  if (refusal === undefined && request.action === 'Promote' && !request.revisions?.length) {
    return `the controller can't tell which commit was the newest when you asked; promote again, or name one with --revision. ${message}`;
  }
  const others = revisionsOutside(release, request.revisions).map(shortRevision).join(', ');
  if (refusal !== undefined || !others) return refusal ?? `it no longer applied when the controller saw it. ${message}`;
  return `release ${release.id} is at ${revisionsOf(release)}, and ${others} is neither that nor the newest revision`;
}
