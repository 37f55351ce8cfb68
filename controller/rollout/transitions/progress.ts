/** Records how far each release has come, and which release each step runs. */
import type { Release, StageState } from '../../api/rollout.ts';
import type { AppState } from '../../api/stored/app-state.ts';
import { sameJson } from '../../lib/merge-patch.ts';
import { isTolerated, type App } from '../application/app.ts';
import { reduce } from '../application/reducer.ts';
import { isPromoted } from '../release/controls.ts';
import { firstStepToPass, stageStateOf, storedRelease } from '../release/in-flight.ts';
import type { ActiveStage } from '../release/on-new-release.ts';
import {
  failedCheckOf,
  returnOf,
  startOf,
  withFailedCheck,
  withStepReached,
  withStepsFinished,
  withTolerated,
} from '../release/release.ts';
import { withRelease, type RolloutState } from '../release/rollout-state.ts';
import { withPassed } from '../release/stored-releases.ts';
import { hasYetToReturn } from '../stage/open-stage.ts';
import { appsIn, passedSteps, stagesOn, untriedSteps } from '../stage/passes.ts';
import type { ReleasePosition } from '../stage/position.ts';
import { Round, type Outcome, type RoundInput } from './round.ts';

/** Returns the round's own state if there is nothing to record. */
export function withProgress(round: Round, before: RolloutState = round.input.state): RolloutState {
  const { input, lane } = round;
  let state = before;
  for (const { release } of lane.positions) {
    if (release.mode !== 'forward') continue;
    const outcome = round.outcomeOf(release);
    const passed = passedSteps(outcome.position, lane);
    const reached = releaseAfter(outcome, passed, input);
    // Tolerated failures are recorded only when the release moves on, so a failure that comes and goes causes no status writes.
    const progressed =
      reached === release.stored ? reached : withTolerated(reached, outcome.position.apps.where(isTolerated).keys());
    const present = stagesOn(outcome.position, lane).map(({ step }) => step);
    const recorded = storedRelease(state, progressed.id);
    const hasLeft = (step: number): boolean => !present.includes(step);
    const left = recorded?.passed.filter(hasLeft) ?? [];
    const untried = [...(recorded?.untried?.filter(hasLeft) ?? []), ...untriedSteps(outcome.position, lane)];
    // Every step counts as passed at the moment that the release completes. Later plans must not repeat that, since
    // `afterLeaving` withdraws the pass of a step that may never have run the release.
    const completes = progressed.completedAt !== undefined && !release.complete;
    const all = completes ? lane.stages.map(({ step }) => step) : [...left, ...(release.complete ? present : passed)];
    state = withPassed(withRelease(state, progressed), progressed.id, all.toSorted(ascending), untried);
  }
  const stages = lane.stages.map((stage) => stageAfter(stage, round.outcomeOf(stage.release), state));
  return sameJson(stages, state.stages) ? state : { ...state, stages };
}

/**
 * For a plan that ends without a result. It runs no tasks, so their results would be forgotten. A failed check might then pass the next
 * time, and one that has passed would be measured again and again.
 */
export function withCheckResults(input: RoundInput): RolloutState {
  const { state, taskResults, now } = input;
  if (!state.release || taskResults.size === 0) return state;
  const { lane, ledger } = new Round(input, state.release);
  const failed = lane.positions.flatMap((position) => releaseAfterFailedCheck(position, now) ?? []);
  const verified = state.ledger.joined(ledger, ifNewlyVerified);
  const kept = verified.size > 0 ? { ...state, ledger: state.ledger.with(verified) } : state;
  return failed.reduce((before, release) => withRelease(before, release), kept);
}

function ifNewlyVerified(before: AppState, after: AppState | undefined): AppState | undefined {
  const change = after?.verified;
  return change === undefined || change === before.verified ? undefined : reduce(before, { is: 'verified', change });
}

/** Returns nothing unless a check has failed, and the release has yet to record that. */
function releaseAfterFailedCheck(position: ReleasePosition, now: number): Release | undefined {
  const { open, verification, unknownStage, release } = position;
  if (!open || release.mode !== 'forward' || verification?.is !== 'checkFailed' || unknownStage) return undefined;
  const { step } = open.stage;
  const isRecorded = failedCheckOf(release.stored, step) !== undefined;
  return isRecorded ? undefined : withFailedCheck(release.stored, step, verification.failure, now);
}

function ascending(a: number, b: number): number {
  return a - b;
}

/** Records in the release which step it has reached, a check that has failed there, or that it is complete. */
function releaseAfter({ position, verdict }: Outcome, passed: number[], { generationError, now }: RoundInput): Release {
  const { open, apps } = position;
  const { stored } = position.release;
  if (verdict.reason === 'EarlierStep') return withStepsFinished(stored, passed, now);
  if (!open) {
    const nothingWasGenerated = apps.size === 0 && generationError !== undefined;
    return verdict.phase === 'Completed' && !nothingWasGenerated ? withStepReached(stored, undefined, now) : stored;
  }
  return releaseAfterFailedCheck(position, now) ?? withStepReached(stored, open.stage.step, now);
}

function stageAfter(stage: ActiveStage, { position, lane }: Outcome, state: RolloutState): StageState {
  const { step, release, returnsTo } = stage;
  const { id, startedAt } = release.stored;
  const before = stageStateOf(state, step);
  const apps = appsIn(stage, position);
  const given = (): string[] => [...apps.counted(givenReleasesOf).keys()];
  const wasGiven = (): boolean => given().some((key) => startOf(key) === Date.parse(startedAt));
  const hasPromotion = lane.controls.promotions.length > 0 && apps.some(isPromoted, lane.controls);
  const back = returnOf(release.stored);

  if (release.mode === 'rollingBack' && !hasPromotion && (!back || returnsTo)) {
    if (apps.some(hasYetToReturn)) return before;
    const returned = { step, release: before.release, returnedFrom: id };
    if (back) return { ...returned, runs: back.to };
    if (before.returnedFrom === id) return before;
    if (before.runs === id) return { ...returned, runs: before.ranBefore };
    return wasGiven() ? { ...returned, runs: lastPassed(before, state) } : before;
  }
  if (before.runs === id || (before.returnedFrom === id && release.mode !== 'forward' && !hasPromotion)) return before;
  const hasPassed = release.mode === 'forward' && firstStepToPass(state, id) > step;
  const isGiven = before.returnedFrom === id ? given().includes(release.key) : wasGiven();
  if (!hasPassed && !hasPromotion && !isGiven) return before;
  return { ...before, runs: id, ranBefore: lastPassed(before, state), returnedFrom: undefined };
}

const givenReleasesOf = ({ live }: App): string[] => (live?.record.given === undefined ? [] : [live.record.given]);

function lastPassed({ step, runs, ranBefore }: StageState, state: RolloutState): number | undefined {
  return storedRelease(state, runs)?.passed.includes(step) ? runs : ranBefore;
}
