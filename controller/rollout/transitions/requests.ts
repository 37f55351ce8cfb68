/** The rules that take up what people ask for. A request applies to the state that the person saw, once, or is void for good. */
import type { Action, RecordedSignature, Request } from '../../api/rollout.ts';
import { concernedBy, holdsOf, withChangedSpec } from '../release/controls.ts';
import { storedRelease } from '../release/in-flight.ts';
import { pauseAndHoldActions } from '../release/pause-and-holds.ts';
import { timestamp, type ActiveRelease } from '../release/release.ts';
import {
  effectOf,
  namesRevision,
  refusalOf,
  releaseStateOf,
  type ReleaseState,
  type RequestContext,
} from '../release/request-rules.ts';
import { actionOf, areAmong, asksForNewer, digestOfStep, pendingRequests, withVoided } from '../release/requests.ts';
import { withRelease, type RolloutState } from '../release/rollout-state.ts';
import { withoutAdvice } from '../status/explain.ts';
import { countSteps } from '../status/verdict.ts';
import { sourceKeysIn, type Member, type Members } from '../topology/member.ts';
import { applyActions } from './actions.ts';
import type { Round, Transition } from './round.ts';
import { approverRefusal } from '../release/approver-rules.ts';
import { recordedSignature, THE_POLICY } from '../release/signature.ts';

const CHANGING_STATE: Request['action'][] = ['Abort', 'Rollback', 'RetryRollback', 'Retry', 'Redeploy'];

/** The release's pending requests, up to the first that changes its state. The rest are judged in the next round. */
export function requestsOf(release: ActiveRelease, round: Round): Request[] {
  // A confirmed deletion names no release, and is recorded in the newest.
  const requests = pendingRequests(round.input.spec, release.stored).filter(
    ({ action }) => release === round.release || action !== 'ApproveDeletions',
  );
  const last = requests.findIndex(({ action }) => CHANGING_STATE.includes(action));
  return last < 0 ? requests : requests.slice(0, last + 1);
}

/** The promotions that ask for something newer than the release, and a redeploy while the status shows something newer as held back. */
export function requestsForNewer(round: Round): Request[] {
  const { release } = round;
  const redeploys = (request: Request): boolean =>
    release.mode !== 'forward' &&
    release.stored.heldBack !== undefined &&
    ['Retry', 'Redeploy'].includes(effectOf(request, visibleStateOf(release, round)));
  return requestsOf(release, round).filter((request) => asksForNewer(request, release) || redeploys(request));
}

export function voidRequests(round: Round): Transition | undefined {
  const { state, snapshots } = round.input;
  for (const release of round.releases) {
    const requests = requestsOf(release, round);
    if (requests.length === 0) continue;
    // Someone has deleted its snapshot. Without its entry, the request is refused as for any release that is not stored.
    const lost = requests.map(({ to }) => storedRelease(state, to)).find((one) => one && !snapshots.has(one.snapshot));
    if (lost) return { state: { ...state, storedReleases: state.storedReleases?.filter((one) => one !== lost) } };
    const next = withVoidedAmong(requests, release, round);
    if (next) return { state: next };
  }
  return undefined;
}

/** Returns nothing unless a promotion that asks for something newer than the release is void. */
export function withVoidedPromotions(round: Round): RolloutState | undefined {
  const { release } = round;
  const promotions = requestsOf(release, round).filter((request) => asksForNewer(request, release));
  return withVoidedAmong(promotions, release, round);
}

function withVoidedAmong(requests: Request[], release: ActiveRelease, round: Round): RolloutState | undefined {
  const { state, spec } = round.input;
  const context = contextOf(release, round);
  const voided = requests.filter(
    (request) => isRefused(request, context, round) || sendsSomethingUnseen(request, release, round),
  );
  return voided.length > 0 ? withRelease(state, withVoided(release.stored, voided, spec)) : undefined;
}

function isRefused(request: Request, context: RequestContext, round: Round): boolean {
  return (refusalOf(request, context) ?? approverRefusal(request, signatureOf(request, round), context)) !== undefined;
}

/** Whether a promotion that is allowed asks for something newer than the release. */
export function promotesSomethingNewer(round: Round): boolean {
  const { input, release } = round;
  const context = contextOf(release, round);
  return pendingRequests(input.spec, release.stored).some(
    (request) => asksForNewer(request, release) && !isRefused(request, context, round),
  );
}

export function signatureOf(request: Request, { input }: Round): RecordedSignature {
  return recordedSignature(request, input.namesAreChecked);
}

export function actionIn({ input, pipeline }: Round, request: Request): Action {
  return actionOf(request, pipeline ? undefined : input.shown.ledger, input);
}

export function takeControls(round: Round): Transition | undefined {
  const { state, spec } = round.input;
  for (const release of round.releases) {
    const taken = requestsOf(release, round).map((request) => ({
      ...actionIn(round, request),
      action: effectOf(request, visibleStateOf(release, round)),
    }));
    const actions = release === round.release ? [...pauseAndHoldActions(state, spec, round.input), ...taken] : taken;
    if (actions.length > 0) return applyActions(actions, release, round);
  }
  return undefined;
}

export function rollBackOnFailure(round: Round): Transition | undefined {
  const failed = round.releases.find((release) => round.outcomeOf(release).rollbackTimer?.expired);
  if (!failed) return undefined;
  const reason = withoutAdvice(round.outcomeOf(failed).verdict.message).slice(0, 500);
  return applyActions([{ action: 'Rollback', at: timestamp(round.input.now), by: THE_POLICY, reason }], failed, round);
}

/** A retry that was made during a rollback must not redeploy the release because the rollback has only just finished. */
function visibleStateOf(release: ActiveRelease, round: Round): ReleaseState {
  const state = releaseStateOf(contextOf(release, round));
  const { verdict } = release.stored;
  const unreported = verdict ? verdict.reason !== 'RolledBack' : !round.input.rollbackWasReported;
  return state === 'rolledBack' && unreported ? 'rollingBack' : state;
}

export function contextOf(release: ActiveRelease, round: Round): RequestContext {
  const { input, members } = round;
  const { verdict, position, lane } = round.outcomeOf(release);
  const isHeld = holdsOf(input.spec, input.clusters);
  return {
    ...verdict,
    release: release.stored,
    releases: input.state,
    stepOf: (name) => (input.members.get(name) ?? input.dropped.find((member) => member.name === name))?.step,
    step: position.open?.stage.step,
    steps: countSteps(lane),
    membersOf: (step) => digestOfStep(step, members),
    // An Application that is in no step is not among the members, and can be held all the same.
    isHeld: (name) => isHeld(members.get(name) ?? { name }),
  };
}

/** Whether an approval or a promotion would let through a revision or a spec that the person can't have seen. */
function sendsSomethingUnseen(request: Request, release: ActiveRelease, round: Round): boolean {
  if (request.action !== 'Approve' && request.action !== 'Promote') return false;
  const members = concernedBy(request, round.members);
  // In a pipeline, a source that the release lacks never becomes part of it.
  if (!round.pipeline && members.some(isUnresolved)) return true;
  if (asksForNewer(request, release)) return release !== round.release || !mayTakeNewest(request, members, round);
  const { ledger } = round.input.state;
  return request.action === 'Promote' && withChangedSpec(members, ledger).size > 0;
}

const isUnresolved = ({ unresolved }: Member): boolean => unresolved === true;

function mayTakeNewest({ revisions: named = [] }: Request, members: Members, round: Round): boolean {
  const { input, release } = round;
  const { newest, unresolved, requestsMayBeOld, state, generatorSources = [] } = input;
  const keys = sourceKeysIn(members);
  if (keys.some((key) => unresolved?.has(key))) return false;
  // A promotion that names no revision means the newest when it was made. If it has waited, nothing says which one that was.
  if (!newest || (named.length === 0 && !requestsMayBeOld)) return true;
  const edited = round.pipeline ? round.specsHaveChanged : withChangedSpec(members, state.ledger).size > 0;
  if (named.length === 0 && edited) return false;
  const wasSeen = (key: string): boolean => {
    const revision = newest.get(key)?.revision ?? '';
    return revision === release.revisions.get(key)?.revision || named.some((name) => namesRevision(name, revision));
  };
  return areAmong(named, [...newest.values(), ...generatorSources]) && keys.every(wasSeen);
}
