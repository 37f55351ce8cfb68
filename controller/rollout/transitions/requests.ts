/** The rules that take up what people ask for. A request applies to the state that the person saw, once, or is void for good. */
import type { Action, Release, Request } from '../../api/rollout.ts';
import type { Ledger } from '../../api/stored/app-state.ts';
import { isReturning, wasGiven, type App } from '../application/app.ts';
import { isDegraded, isRetriedBySync } from '../application/failure.ts';
import { reduce, type AppEvent } from '../application/reducer.ts';
import { concerns, holdsOf } from '../release/controls.ts';
import { pauseAndHoldActions, withPauseAndHolds } from '../release/pause-and-holds.ts';
import { specHasChanged, stopOf, timestamp } from '../release/release.ts';
import {
  effectOf,
  namesRevision,
  refusalOf,
  releaseStateOf,
  type ReleaseState,
  type RequestContext,
} from '../release/request-rules.ts';
import { actionOf, areAmong, asksForNewer, pendingRequests, withActions, withVoided } from '../release/requests.ts';
import { withoutAdvice } from '../status/explain.ts';
import { countSteps } from '../status/verdict.ts';
import type { Member } from '../topology/member.ts';
import type { Round, Transition } from './round.ts';

const CHANGING_STATE: Request['action'][] = ['Abort', 'Rollback', 'RetryRollback', 'Retry', 'Redeploy'];

/** The pending requests, up to the first that changes the release's state. The rest are judged in the next round. */
function requestsOf({ input, release }: Round): Request[] {
  const requests = pendingRequests(input.spec, release.stored);
  const last = requests.findIndex(({ action }) => CHANGING_STATE.includes(action));
  return last < 0 ? requests : requests.slice(0, last + 1);
}

/** The promotions that ask for something newer than the release, and a redeploy while the status shows something newer as held back. */
export function requestsForNewer(round: Round): Request[] {
  const { release } = round;
  const redeploys = (request: Request): boolean =>
    release.mode !== 'forward' &&
    release.stored.heldBack !== undefined &&
    ['Retry', 'Redeploy'].includes(effectOf(request, visibleStateOf(round)));
  return requestsOf(round).filter((request) => asksForNewer(request, release) || redeploys(request));
}

export function voidRequests(round: Round): Transition | undefined {
  const { state, spec } = round.input;
  const requests = requestsOf(round);
  if (requests.length === 0) return undefined;
  const context = contextOf(round);
  const voided = requests.filter(
    (request) => refusalOf(request, context) !== undefined || sendsSomethingUnseen(request, round),
  );
  return voided.length > 0
    ? { state: { ...state, release: withVoided(round.release.stored, voided, spec) } }
    : undefined;
}

export function takeControls(round: Round): Transition | undefined {
  const { state, shownLedger, spec, now } = round.input;
  const requests = requestsOf(round);
  const taken = requests.map((request) => ({
    ...actionOf(request, shownLedger, now),
    action: effectOf(request, visibleStateOf(round)),
  }));
  const actions = [...pauseAndHoldActions(state, spec, now), ...taken];
  return actions.length > 0 ? applyActions(actions, round) : undefined;
}

export function rollBackOnFailure(round: Round): Transition | undefined {
  const { rollbackTimer, verdict } = round.outcome;
  if (!rollbackTimer?.expired) return undefined;
  return applyActions(
    [
      {
        action: 'Rollback',
        at: timestamp(round.input.now),
        by: 'the policy',
        reason: withoutAdvice(verdict.message).slice(0, 500),
      },
    ],
    round,
  );
}

/** A retry that was made during a rollback must not redeploy the release because the rollback has only just finished. */
function visibleStateOf(round: Round): ReleaseState {
  const state = releaseStateOf(contextOf(round));
  return state === 'rolledBack' && !round.input.rollbackWasReported ? 'rollingBack' : state;
}

function contextOf({ input, release, members, outcome }: Round): RequestContext {
  const isHeld = holdsOf(input.spec, input.clusters);
  return {
    ...outcome.verdict,
    release: release.stored,
    releases: input.state,
    stepOf: (name) => members.find((member) => member.name === name)?.step,
    step: outcome.position.open?.stage.step,
    steps: countSteps(outcome.lane),
    // An Application that is in no step is not among the members, and can be held all the same.
    isHeld: (name) => isHeld(members.find((member) => member.name === name) ?? { name }),
  };
}

/** Whether an approval or a promotion would let through a revision or a spec that the person can't have seen. */
function sendsSomethingUnseen(request: Request, round: Round): boolean {
  if (request.action !== 'Approve' && request.action !== 'Promote') return false;
  const members = round.members.filter((member) => concerns(request, member));
  if (members.some(({ unresolved }) => unresolved)) return true;
  if (asksForNewer(request, round.release)) return !mayTakeNewest(request, members, round);
  const { ledger } = round.input.state;
  return request.action === 'Promote' && members.some(({ name, target }) => specHasChanged(ledger.get(name), target));
}

function mayTakeNewest(
  { revisions: named = [] }: Request,
  members: Member[],
  { input: { newest, unresolved, requestsMayBeOld, state, generatorSources = [] }, release }: Round,
): boolean {
  const keys = [...new Set(members.flatMap(({ target }) => target?.sourceKeys ?? []))];
  if (keys.some((key) => unresolved?.has(key))) return false;
  // A promotion that names no revision means the newest when it was made. If it has waited, nothing says which one that was.
  if (!newest || (named.length === 0 && !requestsMayBeOld)) return true;
  if (named.length === 0 && members.some(({ name, target }) => specHasChanged(state.ledger.get(name), target)))
    return false;
  const wasSeen = (key: string): boolean => {
    const revision = newest.get(key)?.revision ?? '';
    return revision === release.revisions.get(key)?.revision || named.some((name) => namesRevision(name, revision));
  };
  return areAmong(named, [...newest.values(), ...generatorSources]) && keys.every(wasSeen);
}

/** Adds the actions to the release. Most act through `Controls` from then on; a few also change the state, once. */
function applyActions(actions: Action[], round: Round): Transition {
  const { state, spec, now } = round.input;
  let [release, ledger] = [round.release.stored, round.ledger];
  for (const action of actions) {
    const rollingBack = stopOf(release)?.action === 'Rollback';
    ledger = withEvents(ledger, round.outcome.lane.apps, (app) => eventsOf(action, app, rollingBack));
    release = releaseAfter(action, withActions(release, [action]), rollingBack);
  }
  return { state: withPauseAndHolds({ ...state, release, ledger }, spec, now) };
}

function releaseAfter({ action }: Action, release: Release, rollingBack: boolean): Release {
  if (action === 'Abort') return { ...release, earlierApprovals: undefined };
  if (action === 'Rollback') return { ...release, completedAt: undefined, earlierApprovals: undefined };
  if (action !== 'Retry' && action !== 'Redeploy') return release;
  // After a rollback, the release begins again at the first step.
  const steps = rollingBack ? [] : release.steps.map((times) => ({ ...times, failedCheck: undefined }));
  return { ...release, steps, failingSince: undefined };
}

const NEW_DEADLINE: AppEvent = { is: 'deadlineSet', from: undefined };

function eventsOf(action: Action, app: App, rollingBack: boolean): AppEvent[] {
  switch (action.action) {
    case 'Retry':
    case 'Redeploy':
      return [
        { is: 'releaseEffectKnown', effect: undefined },
        ...(rollingBack || app.exemption === 'Held' || app.exemption === 'Skipped' ? [NEW_DEADLINE] : retrying(app)),
      ];
    case 'RetryRollback':
      return isReturning(app) && !app.exemption ? retrying(app) : [NEW_DEADLINE];
    case 'Abort':
      return stopping(app);
    case 'Rollback':
      return [NEW_DEADLINE, ...stopping(app)];
    case 'Promote':
      return concerns(action, app) ? [{ is: 'promoted' }] : [];
    default:
      return [];
  }
}

/** Argo CD's next comparison may be with a later commit, so only now does it show that the release can't be rendered. */
function stopping(app: App): AppEvent[] {
  const unrenderable = app.progress === 'uncomparable' && !isReturning(app) && !app.state.releaseEffect;
  return unrenderable ? [{ is: 'releaseEffectKnown', effect: { is: 'unrenderable' } }] : [];
}

/** An Application that is well, and has yet to get the release, is not marked as broken: it must not go before those that are. */
function retrying(app: App): AppEvent[] {
  if (!isRetriedBySync(app)) return [NEW_DEADLINE];
  return [NEW_DEADLINE, { is: 'retried', broken: wasGiven(app) || app.progress === 'syncFailed' || isDegraded(app) }];
}

function withEvents(ledger: Ledger, apps: App[], eventsFor: (app: App) => AppEvent[]): Ledger {
  return new Map(apps.map((app) => [app.name, eventsFor(app).reduce(reduce, ledger.get(app.name) ?? app.state)]));
}
