/** In a pipeline: when a stage may leave its release for another, and what it leaves behind. */
import { isPending, wasGiven, type App, type Apps } from '../application/app.ts';
import { failureOf } from '../application/failure.ts';
import { isPromoted, type Controls } from '../release/controls.ts';
import { isApprovedFrom, stageStateOf } from '../release/in-flight.ts';
import type { ActiveStage } from '../release/on-new-release.ts';
import { withRelease, type RolloutState } from '../release/rollout-state.ts';
import { withoutPass } from '../release/stored-releases.ts';
import { hasBegun } from '../stage/open-stage.ts';
import { appsIn, stagesOn } from '../stage/passes.ts';
import { unprovenIn } from '../stage/proof.ts';
import { stepsIn } from '../topology/member.ts';
import { stageOf } from '../topology/stages.ts';
import { mayBeRolledBack } from './auto-rollback.ts';
import { haltOf } from './commits.ts';
import type { Outcome, Round, RoundInput } from './round.ts';

/**
 * - `busy`: it finishes what it has begun.
 * - `failed`: it has begun the release, which has failed there, is aborted, or can't be rolled back.
 * - `catchingUp`: the release is complete, and an Application that was left out has yet to pass it. Nobody can abort that, so it must
 *   not keep a fix from the stage.
 * - `idle`: it has passed, has been rolled back, or has yet to begin.
 */
export type Activity = 'busy' | 'failed' | 'catchingUp' | 'idle';

export function activityOf(stage: ActiveStage, round: Round): Activity {
  const { input } = round;
  const { release, step } = stage;
  const outcome = round.outcomeOf(release);
  const { position, verdict, lane } = outcome;
  const { runs, returnedFrom } = stageStateOf(input.state, step);
  const halted = verdict.phase === 'Halted';
  const apps = appsIn(stage, position);
  if ([...input.unconfirmed].some((name) => apps.has(name))) return 'busy';
  if (release.mode !== 'forward') {
    if (position.open && !halted) return 'busy';
    if (activityOutOfTurn(apps.where(isPromoted, lane.controls), lane.controls) === 'busy') return 'busy';
    const hasReturned = release.mode === 'rollingBack' && !position.open;
    const wasReached = stage.returnsTo !== undefined || [runs, returnedFrom].includes(release.stored.id);
    return wasReached && !hasReturned ? 'failed' : 'idle';
  }
  if (input.policy?.onFailure === 'Rollback' && mayBeRolledBack(position, lane)) return 'busy';
  const activity =
    position.open?.stage === stage
      ? activityOfOpenStage(runs === release.stored.id, outcome, input)
      : activityOutOfTurn(apps, lane.controls);
  return activity === 'busy' && release.complete ? 'catchingUp' : activity;
}

/** An earlier stage on the same release is open again, or this one has been promoted. */
function activityOutOfTurn(apps: Apps, controls: Controls): Activity {
  const started = apps.where(isStarted, controls);
  if (started.where(isUnderWay).size < started.size) return 'failed';
  return started.size > 0 ? 'busy' : 'idle';
}

const isStarted = (app: App, controls: Controls): boolean =>
  isPending(app) && (wasGiven(app) || controls.promotes(app));
const isSyncing = (app: App): boolean => wasGiven(app) && app.live?.operation?.running === true;

function activityOfOpenStage(begun: boolean, outcome: Outcome, input: RoundInput): Activity {
  const {
    position: { open, verification },
    verdict,
  } = outcome;
  if (haltOf({ outcome, input }) !== undefined) return begun ? 'failed' : 'idle';
  // A stage may pass by tolerating failed prerequisites, and open again to catch up. If none of its Applications was given the
  // release, it has nothing to finish, and may take the next one.
  const mustFinish = verdict.reason === 'Prerequisite' ? begun && open?.apps.some(wasGiven) : begun;
  const isAtAGate = verdict.reason === 'Approval' || verdict.reason === 'Dependency';
  const waitsToEnter = isAtAGate || (verdict.phase === 'Waiting' && !mustFinish && !verification);
  if (open?.pending.some(isSyncing)) return 'busy';
  if (waitsToEnter) return 'idle';
  // A skip lasts as long as the release, so a stage that waits for one of its own skipped Applications can't finish.
  const isSkipped = (name: string): boolean => open?.apps.get(name)?.exemption === 'Skipped';
  const waitedFor = verdict.reason === 'Prerequisite' ? [...(outcome.lane.prerequisites?.waitedFor ?? [])] : [];
  return waitedFor.some(isSkipped) ? 'failed' : 'busy';
}

function isUnderWay(app: App): boolean {
  return isPending(app) && !failureOf(app) && !['invalid', 'syncedByHand', 'wouldPruneAll'].includes(app.progress);
}

/** The first stage is offered only the newest release, so a new one would void an approval that it has yet to use. */
export function firstStageIsFree(round: Round): boolean {
  const { lane, release, input, outcome } = round;
  const [first] = lane.stages;
  if (!first || input.generationError !== undefined || activityOf(first, round) === 'busy') return false;
  const isAboutToBegin = outcome.position.open?.stage === first && outcome.verdict.phase === 'Waiting';
  return !(isAboutToBegin && isApprovedFrom(release.stored, 1) && !input.dependency?.overtaken);
}

/** Once the step is on another release, nothing can settle a doubt about its pass. So a doubtful pass is withdrawn. */
export function afterLeaving(step: number, round: Round): RolloutState {
  const { input, lane } = round;
  // That an Application has passed the release says how old its next spec can be, and no later round sees that pass.
  const ledger = round.withPendingSpecs({ ...input.state, ledger: round.ledger });
  const stage = stageOf(lane.stages, { name: '', step });
  const { position, verdict } = round.outcomeOf(stage.release);
  const { stored, complete } = stage.release;
  const halt = verdict.phase === 'Halted' ? verdict.message : stored.halt;
  // The step was only offered the release, so it has no times in it.
  const wasOffered = stageStateOf(input.state, step).runs !== stored.id && stage.release.mode === 'forward';
  const steps = wasOffered ? stored.steps.filter((times) => times.step !== step) : stored.steps;
  const state = withRelease({ ...input.state, ledger }, { ...stored, halt, steps });
  const unproven = stepsIn(unprovenIn(position.apps)).has(step);
  // A stage that has begun had the pass of every set in `dependsOn`. A release that changes nothing so far may not have had it.
  const begun = stagesOn(position, lane).some((one) => hasBegun(stage.release, appsIn(one, position), lane));
  const unanswered = step === 1 && input.dependency !== undefined && !begun;
  if (!unproven && (complete || !unanswered)) return state;
  return withoutPass(state, stored.id, step);
}
