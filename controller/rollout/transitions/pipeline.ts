/** The rules that move a pipeline's stages from release to release. `pipeline-start.ts` starts the releases. */
import type { Action, Release } from '../../api/rollout.ts';
import type { AppState, Ledger } from '../../api/stored/app-state.ts';
import { reduce } from '../application/reducer.ts';
import { withOutdatedReleases } from '../prerequisites/pending-specs.ts';
import { concerns, stepConcerned } from '../release/controls.ts';
import {
  firstStepToPass,
  isApprovedFrom,
  queueOf,
  releasesInFlight,
  releaseToStop,
  stageStateOf,
} from '../release/in-flight.ts';
import type { ActiveStage } from '../release/on-new-release.ts';
import { membersOfStepIn, queueLimitOf } from '../release/pipeline.ts';
import { pastRelease } from '../release/release.ts';
import { withHistory, type RolloutState } from '../release/rollout-state.ts';
import { withPassed } from '../release/stored-releases.ts';
import { lacksApproval } from '../stage/entry-gates.ts';
import { stepsIn, type Member } from '../topology/member.ts';
import { promotionsOf, withStepOn } from './change-release.ts';
import { activityOf, afterLeaving } from './leave.ts';
import { withProgress } from './progress.ts';
import type { Round, RoundInput, Transition } from './round.ts';
import { startOnAllSteps } from './start-release.ts';

/** A set that is no longer pipelined has one release: every step takes the newest, in order. */
export function endPipeline({ input, release, pipeline }: Round): Transition | undefined {
  if (pipeline || !input.state.earlierReleases?.length) return undefined;
  return { state: withOnlyRelease(release.stored, input) };
}

/** What a step has passed says nothing once the step has other Applications. So the pipeline begins again, with one release. */
export function followStepChanges(round: Round): Transition | undefined {
  const { input, release } = round;
  const { state, members, steps, newest } = input;
  const moved = members.joined(state.ledger, placedIfMoved);
  if (moved.size === 0 && (state.stages ?? steps).length === steps.length) return undefined;
  // Approvals end with the release. A stop has ended them already, and must stay.
  const restarts = release.mode === 'forward';
  if (restarts && !newest) return 'needsRevisions';

  const joined = withOnlyRelease(release.stored, input);
  const ledger = joined.ledger.with(members.joined(joined.ledger, placedIfMoved));
  const next = {
    ...withoutPassesOfJoinedSteps(joined, moved),
    ledger,
    stages: steps.map(({ number }) => stageStateOf(joined, number)),
  };
  if (!restarts || !newest) return { state: next };
  const start = { cause: 'Spec', revisions: newest, halt: release.stored.halt } as const;
  return startOnAllSteps({ input: { ...input, state: next }, members, pipeline: round.pipeline }, start);
}

/** A step keeps its pass of a release only if the Applications that join it have passed that release too. */
function withoutPassesOfJoinedSteps(state: RolloutState, moved: Ledger): RolloutState {
  const moves = [...moved].map(([name, { place }]) => ({
    from: state.ledger.get(name)?.place?.step ?? 0,
    to: place?.step,
  }));
  return (state.storedReleases ?? []).reduce((before, { id, passed, untried = [] }) => {
    const stands = (step: number): boolean => moves.every(({ from, to }) => to !== step || passed.includes(from));
    return withPassed(before, id, passed.filter(stands), untried.filter(stands));
  }, state);
}

function placedIfMoved({ step, live }: Member, state: AppState | undefined): AppState | undefined {
  const hasMoved = state?.place !== undefined && state.place.step !== step;
  return hasMoved ? reduce(state, { is: 'placed', step, given: live?.record.given }) : undefined;
}

function withOnlyRelease(newest: Release, input: RoundInput): RolloutState {
  const moved = (input.state.stages ?? []).reduce(
    (state, { step }) => withStepOn(newest, step, state, input),
    input.state,
  );
  return withoutReleases(moved.earlierReleases ?? [], moved, input.now);
}

/** While a generator fails, it is not known whether the specs have changed. */
export function recordOutdated({ input, specsHaveChanged }: Round): Transition | undefined {
  if (!specsHaveChanged && input.generationError === undefined) return undefined;
  const state = withOutdatedReleases(input.state, input.specsChangedAfter);
  return state === input.state ? undefined : { state };
}

/** The other rules go by what is recorded, and a pass is stored before any stage acts on it. */
export function recordProgress(round: Round): Transition | undefined {
  const state = withProgress(round);
  return state === round.input.state ? undefined : { state: { ...state, ledger: round.ledger } };
}

export function moveStages(round: Round): Transition | undefined {
  const { input, lane } = round;
  for (const stage of lane.stages.slice(1)) {
    const next = promotedTo(stage, input) ?? nextInQueue(stage, round);
    if (next && next.id !== stage.release.stored.id)
      return { state: withStepOn(next, stage.step, afterLeaving(stage.step, round), input) };
  }
  return undefined;
}

/** A promotion puts its whole stage on the release at once. The stage's other Applications still wait for their turn. */
function promotedTo({ step }: ActiveStage, input: RoundInput): Release | undefined {
  const { state, members } = input;
  const { runs = 0, returnedFrom = 0 } = stageStateOf(state, step);
  return releasesInFlight(state).find(
    (release) =>
      release.id > Math.max(runs, returnedFrom) &&
      promotionsOf(release).some(
        (promotion) => stepConcerned(promotion, members) === step && canTry(release, step, input, promotion),
      ),
  );
}

/**
 * A step's Applications may have joined it only after the release, and the step would then stay on that release for good. With a
 * promotion, only the Applications that it concerns count.
 */
function canTry(release: Release, step: number, input: RoundInput, promotion?: Action): boolean {
  if (!stepsIn(input.members).has(step)) return true;
  const members = membersOfStepIn(release, step, input);
  return promotion ? members.list().some((member) => concerns(promotion, member)) : members.size > 0;
}

function nextInQueue(stage: ActiveStage, round: Round): Release | undefined {
  const { state, generationError } = round.input;
  const queue = queueOf(state, stage.step);
  // A release that only some of the approvers have approved stays on offer, or the others could never catch up with a busy repository.
  const approved = queue.filter(
    (release) => isApprovedFrom(release, stage.step) && canTry(release, stage.step, round.input),
  );
  const next = approved.find((release) => !lacksApproval(release, stage)) ?? approved[0] ?? queue[0];
  if (!next || generationError !== undefined) return undefined;
  const activity = activityOf(stage, round);
  // A failure stays in the status, where it can be retried or rolled back, until the stage can really begin something else.
  const mayBegin = !state.paused && !lacksApproval(next, stage);
  return activity === 'idle' || (activity !== 'busy' && mayBegin) ? next : undefined;
}

/** Ends the releases that no stage runs, is offered or may still take, and the oldest of a queue that is too long. */
export function endReleases({ input, lane }: Round): Transition | undefined {
  const { state, now } = input;
  const inUse = new Set(lane.stages.flatMap(({ release, step }) => [release.stored, releaseToStop(state, step)]));
  const others = state.earlierReleases?.filter((release) => !inUse.has(release)) ?? [];
  const queued = others.filter((release) => mayStillBeTaken(release, input));
  const isApproved = (release: Release): number => Number(isApprovedFrom(release, firstStepToPass(state, release.id)));
  const kept = queued.toSorted((a, b) => isApproved(b) - isApproved(a)).slice(0, queueLimitOf(input));
  const ended = others.filter((release) => !kept.includes(release));
  return ended.length > 0 ? { state: withoutReleases(ended, state, now) } : undefined;
}

/** A pass no longer counts once its step has been rolled back to before the release. */
function mayStillBeTaken(release: Release, { state, steps }: RoundInput): boolean {
  const step = firstStepToPass(state, release.id);
  const earlier = state.stages?.slice(0, step - 1) ?? [];
  const isUndone = earlier.some(({ runs = 0, returnedFrom }) => returnedFrom !== undefined && runs < release.id);
  return step <= steps.length && !isUndone && queueOf(state, step).includes(release);
}

function withoutReleases(ended: Release[], state: RolloutState, now: number): RolloutState {
  const past = ended.map((release) => pastRelease(release, release.halt, now));
  const rest = state.earlierReleases?.filter((release) => !ended.includes(release)) ?? [];
  return { ...withHistory(state, past), earlierReleases: rest.length > 0 ? rest : undefined };
}
