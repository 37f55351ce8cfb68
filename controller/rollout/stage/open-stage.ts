/** Which stage's turn it is. This is where the order of a rollout is decided. */
import { SortedMap } from '../../lib/sorted-map.ts';
import { isPending, isReturning, wasGiven, type App, type Apps } from '../application/app.ts';
import { isDegraded, stopsItsStage } from '../application/failure.ts';
import type { Controls } from '../release/controls.ts';
import type { ActiveStage } from '../release/on-new-release.ts';
import type { ActiveRelease } from '../release/release.ts';
import { inStep, stepsIn } from '../topology/member.ts';
import { isBefore } from '../topology/stages.ts';
import type { LaneInput } from './context.ts';
import { approval } from './entry-gates.ts';

export interface OpenStage {
  stage: ActiveStage;
  apps: Apps;
  /** The wave whose turn it is, if the step has waves. The later waves are not among `pending` and `soaking`. */
  wave?: number;
  /** The Applications that it waits for. */
  pending: Apps;
  /** The Applications that have passed, and wait for its soak and checks. */
  soaking: Apps;
  /** The failures, here or in an earlier stage, that keep it from giving the release to any more Applications. */
  stoppedBy: Apps;
}

/** The open stage, as far as a rule about one Application needs it. */
export interface Turn {
  step: number;
  wave?: number;
}

export function turnOf(open: OpenStage | undefined): Turn | undefined {
  return open && { step: open.stage.step, wave: open.wave };
}

type StagesAndControls = Pick<LaneInput, 'stages' | 'controls'>;

const NONE: Apps = SortedMap.from();

/** Going forward, a stage's turn comes when every stage before it has passed and is verified. `all` are the Applications of the stages that are on the release. */
export function firstUnfinishedStage(release: ActiveRelease, all: Apps, lane: LaneInput): OpenStage | undefined {
  const { stages, controls } = lane;
  const unfinished = unfinishedSteps(all);
  const stage = stages.find(
    (one) => unfinished.has(one.step) || (one.release === release && awaitsApprovalToDelete(one, lane)),
  );
  const apps = inStep(all, stage?.step);
  if (!stage || (stage.waitsForStep !== undefined && !hasBegun(release, apps, lane)))
    return relapsedStage(release, all, lane);

  const waves = stage.gates.waves ? [...apps.counted(unfinishedWavesOf).keys()] : [];
  const turn = { step: stage.step, wave: waves.length > 0 ? Math.min(...waves) : undefined };
  const inWave = stage.gates.waves ? apps.where(isInWave, turn) : apps;
  // An Application that turns Degraded after it has passed stops the stages and the waves that have not begun.
  const relapsed = hasBegun(release, inWave, lane) ? NONE : all.where(hasRelapsed).where(comesBefore, turn);
  const active = stage.gates.waves ? apps.where(isActive, turn, controls) : apps;
  return {
    ...{ stage, apps, wave: turn.wave },
    pending: active.where(isPending),
    soaking: inWave.where(isSoaking),
    stoppedBy: all.unionOf(firstUnfinishedStage, [relapsed, active.where(stopsItsStage)]),
  };
}

export function unfinishedSteps(all: Apps): ReadonlyMap<number, number> {
  return all.counted(unfinishedStepsOf);
}

const isSoaking = ({ soaking }: App): boolean => soaking === true;
const isUnfinished = (app: App): boolean => isSoaking(app) || isPending(app);
const unfinishedStepsOf = (app: App): number[] => (isUnfinished(app) ? [app.step] : []);
const unfinishedWavesOf = (app: App): number[] => (isUnfinished(app) && app.wave ? [app.wave] : []);
const isInWave = (app: App, { wave }: Turn): boolean => app.wave === wave;

/** One that has the release ahead of its wave, as after a promotion, takes a slot too, and can fail. */
function isActive(app: App, turn: Turn, controls: Controls): boolean {
  return isInWave(app, turn) || wasGiven(app) || controls.promotes(app);
}

export function comesBefore(app: App, { step, wave = 0 }: Turn): boolean {
  return app.step < step || (app.step === step && (app.wave ?? 0) < wave);
}

export function comesAfter(app: App, { step, wave = Infinity }: Turn): boolean {
  return app.step > step || (app.step === step && (app.wave ?? 0) > wave);
}

export function hasTurn(app: App, turn: Turn | undefined): boolean {
  return app.step === turn?.step && (app.wave === turn.wave || wasGiven(app));
}

/** Whether one of a stage's Applications got the release in the stage's turn. */
export function hasBegun(release: ActiveRelease, apps: Apps, { controls }: StagesAndControls): boolean {
  return release.complete || apps.some(gotItInTurn, controls);
}

function gotItInTurn(app: App, controls: Controls): boolean {
  return wasGiven(app) && app.state.place?.releaseOnArrival !== app.release.key && !controls.promotes(app);
}

export function hasRelapsed(app: App): boolean {
  return isDegraded(app) && !app.exemption;
}

/** A deletion is a change like any other, but no Application stands for it. */
export function awaitsApprovalToDelete(stage: ActiveStage, lane: LaneInput): boolean {
  return Boolean(stage.dropped?.length) && approval(stage, lane) !== undefined;
}

/** In a pipeline, the stages that a relapse stops may still be on other releases. The Degraded stage itself is then the open one. */
function relapsedStage(release: ActiveRelease, all: Apps, lane: StagesAndControls): OpenStage | undefined {
  if (release.complete || hasReachedLastStage(release, all, lane)) return undefined;
  const stoppedBy = all.where(hasRelapsed).where(hasPassed);
  const stage = lane.stages.find(({ step }) => stepsIn(stoppedBy).has(step));
  return stage && { stage, apps: inStep(all, stage.step), pending: NONE, soaking: NONE, stoppedBy };
}

/** Whether the release has come to the last stage in order. A promotion that puts that stage on the release early does not count. */
export function hasReachedLastStage(release: ActiveRelease, all: Apps, lane: StagesAndControls): boolean {
  const last = lane.stages.at(-1);
  if (last?.release !== release) return false;
  return last.waitsForStep === undefined || hasBegun(release, inStep(all, last.step), lane);
}

const hasPassed = ({ progress }: App): boolean => progress === 'passed';

/** In a pipeline, a promotion can put a stage on a release whose turn never comes. The stage is not free before that has ended. */
export function stageAheadOfItsTurn(
  { apps: all }: { apps: Apps },
  { stages, controls }: StagesAndControls,
): OpenStage | undefined {
  const promoted = all.where(isPromotedAndPending, controls);
  const stage = stages.find(({ step }) => stepsIn(promoted).has(step));
  if (!stage) return undefined;
  const pending = inStep(promoted, stage.step);
  return { stage, apps: inStep(all, stage.step), pending, soaking: NONE, stoppedBy: pending.where(stopsItsStage) };
}

function isPromotedAndPending(app: App, controls: Controls): boolean {
  return controls.promotes(app) && isPending(app);
}

/** A rollback goes last stage first. Promoted Applications go forward meanwhile, and share their stage's slots. */
export function lastStageToRollBack(all: Apps, { stages, controls }: StagesAndControls): OpenStage | undefined {
  const unfinished = stepsIn(all.where(hasYetToReturn));
  const stage = stages.findLast(({ step }) => unfinished.has(step));
  if (!stage) return undefined;
  const apps = inStep(all, stage.step);
  return { stage, apps, pending: apps.where(isAwaitedInRollback, controls), soaking: NONE, stoppedBy: NONE };
}

export function hasYetToReturn(app: App): boolean {
  return isReturning(app) && !app.exemption;
}

function isAwaitedInRollback(app: App, controls: Controls): boolean {
  return hasYetToReturn(app) || isPromotedAndPending(app, controls);
}

/** A stage that can't be judged, so that the rollout holds before it. */
export type UnknownStage = { stage: ActiveStage } & (
  { is: 'invalid'; problem: string } | { is: 'notGenerated'; error: string }
);

export function unknownStageUpTo(
  release: ActiveRelease,
  open: OpenStage | undefined,
  { stages, generationError }: LaneInput,
): UnknownStage | undefined {
  const reached = stages.filter((stage) => stage.release === release && (!open || !isBefore(open.stage, stage)));
  // An invalid step counts even if all the Applications that it is known to have, have passed.
  for (const stage of reached) if (stage.problem !== undefined) return { is: 'invalid', stage, problem: stage.problem };
  if (!open || generationError === undefined) return undefined;
  // The Applications that could not be generated may belong in an empty stage.
  const empty = reached.find(({ members }) => members.length === 0);
  return empty && { is: 'notGenerated', stage: empty, error: generationError };
}
