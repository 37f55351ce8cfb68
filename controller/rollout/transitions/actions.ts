/** Adds actions to a release. Most act through `Controls` from then on; a few also change the state, once. */
import type { Action, PastRelease, Release } from '../../api/rollout.ts';
import type { AppState } from '../../api/stored/app-state.ts';
import { isReturning, wasGiven, type App } from '../application/app.ts';
import { isDegraded, isRetriedBySync } from '../application/failure.ts';
import { reduce, type AppEvent } from '../application/reducer.ts';
import { releaseNeedsApproval } from '../release/approval-needed.ts';
import { concerns, stepConcerned } from '../release/controls.ts';
import { firstStepToPass, releasesInFlight, releaseToStop } from '../release/in-flight.ts';
import { withPauseAndHolds } from '../release/pause-and-holds.ts';
import { NO_EXTRA_APPROVAL, returnOf, stopOf, type ActiveRelease } from '../release/release.ts';
import { withActions } from '../release/requests.ts';
import { withRelease, type RolloutState } from '../release/rollout-state.ts';
import type { Members } from '../topology/member.ts';
import type { Stage } from '../topology/stages.ts';
import { withStepOn } from './change-release.ts';
import type { Round, Transition } from './round.ts';

export function applyActions(actions: Action[], active: ActiveRelease, round: Round): Transition {
  const { input, lane } = round;
  const { apps } = round.outcomeOf(active).position;
  let state: RolloutState = { ...input.state, ledger: round.ledger };
  for (const action of actions) {
    const before = releasesInFlight(state).find(({ id }) => id === active.stored.id) ?? active.stored;
    const rollingBack = stopOf(before)?.action === 'Rollback';
    const ledger = state.ledger.overlaid(apps.joined(state.ledger, stateAfter, action, rollingBack));
    const release = releaseAfter(action, withActions(before, [action]), rollingBack);
    const joining = stepsThatJoin(action, release, state, lane.stages);
    // A step that has only just taken a newer release was still shown on this one. After a promotion, an earlier step may be on an older one.
    const [firstStep = firstStepToPass(state, release.id)] = lane.stages.flatMap(({ step, release: own }) =>
      own.stored.id <= release.id || joining.includes(step) || releaseToStop(input.shown, step)?.id === release.id
        ? step
        : [],
    );
    state = withApprovalsAfter(action, release, firstStep, withRelease({ ...state, ledger }, release), input.members);
    for (const step of joining) state = withStepOn(release, step, state, input);
  }
  return { state: withPauseAndHolds(state, input.spec, input) };
}

function stateAfter(app: App, before = app.state, action: Action, rollingBack: boolean): AppState | undefined {
  const after = eventsOf(action, app, rollingBack).reduce(reduce, before);
  return after === before ? undefined : after;
}

/** The steps that the action puts on its release, though they may be on another, or be offered one. */
function stepsThatJoin(
  { action, to, step: from = 1 }: Action,
  release: Release,
  state: RolloutState,
  stages: Stage[],
): number[] {
  const steps = stages.map(({ step }) => step);
  if (to !== undefined) return steps.slice(from - 1);
  const actsOnWhatRuns = ['Rollback', 'RetryRollback', 'Retry', 'Redeploy'].includes(action);
  return actsOnWhatRuns ? steps.filter((step) => releaseToStop(state, step)?.id === release.id) : [];
}

function releaseAfter({ action }: Action, release: Release, rollingBack: boolean): Release {
  if (action === 'Abort') return { ...release, earlierApprovals: undefined };
  if (action === 'Rollback') return { ...release, completedAt: undefined, earlierApprovals: undefined };
  if (action !== 'Retry' && action !== 'Redeploy') return release;
  // After a rollback, the release begins again at the first step.
  const steps = rollingBack ? [] : release.steps.map((times) => ({ ...times, failedCheck: undefined }));
  return { ...release, steps, failingSince: undefined, ...(rollingBack && NO_EXTRA_APPROVAL) };
}

/**
 * Releases that are newer than a stopped one may still hold its change. Manifests can't tell, for those that are in flight already or
 * after `rollback --to`, so a person must let the first of them in. `firstStep` is the first that the stop concerns.
 */
function withApprovalsAfter(
  action: Action,
  { id }: Release,
  firstStep: number,
  state: RolloutState,
  members: Members,
): RolloutState {
  const { to, step = 1 } = action;
  const change = (release: Release): Release => {
    if (action.action === 'Approve') {
      const isAnswered = releaseNeedsApproval(release, step) && answersFor(id, release.id, state);
      return isAnswered ? { ...release, ...NO_EXTRA_APPROVAL } : release;
    }
    if ((action.action !== 'Abort' && action.action !== 'Rollback') || release.id <= (to ?? id)) return release;
    const from = to === undefined ? firstStep : step;
    // An approval from before the stop was given without knowing of the trouble. A promotion would undo `rollback --to` at once.
    const isOutdated = (other: Action): boolean =>
      (['Approve', 'ProposePromotion'].includes(other.action) || (other.action === 'Promote' && to !== undefined)) &&
      (stepConcerned(other, members) ?? 0) >= from;
    const actions =
      release.id === id
        ? release.actions
        : release.actions?.map((other) => (isOutdated(other) ? { ...other, withdrawn: true } : other));
    return {
      ...release,
      actions,
      approvalFrom: Math.min(release.approvalFrom ?? from, from),
      approvalCause: undefined,
    };
  };
  return releasesInFlight(state).map(change).reduce(withRelease, state);
}

/**
 * Whether approving one release also lets a newer one in. A release from before a stop does not have the change that was stopped. One
 * that has left the history may have been stopped.
 */
function answersFor(approved: number, id: number, state: RolloutState): boolean {
  const known = [...releasesInFlight(state), ...state.history].filter((one) => one.id >= approved && one.id <= id);
  const isStopBetween = (other: Release | PastRelease): boolean =>
    stopOf(other) !== undefined && (returnOf(other)?.to ?? other.id) >= approved;
  const areAllKnown = new Set(known.map((one) => one.id)).size === id - approved + 1;
  return approved === id || (approved < id && areAllKnown && !known.some(isStopBetween));
}

const NEW_DEADLINE: AppEvent = { is: 'deadlineSet', from: undefined };
const UNKNOWN_EFFECT: AppEvent = { is: 'releaseEffectKnown', effect: undefined };

function eventsOf(action: Action, app: App, rollingBack: boolean): AppEvent[] {
  switch (action.action) {
    case 'Retry':
    case 'Redeploy':
      return [
        UNKNOWN_EFFECT,
        ...(rollingBack || app.exemption === 'Held' || app.exemption === 'Skipped' ? [NEW_DEADLINE] : retrying(app)),
      ];
    case 'RetryRollback':
      return isReturning(app) && !app.exemption ? retrying(app) : [NEW_DEADLINE];
    case 'Abort':
      return stopping(app);
    case 'Rollback':
      // What the release does to the Application is now judged against the release that it returns to.
      return [NEW_DEADLINE, ...(action.to === undefined ? stopping(app) : [UNKNOWN_EFFECT])];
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
