/** Which stage's turn it is. This is where the order of a rollout is decided. */
import { isPending, isReturning, wasGiven, type App } from '../application/app.ts';
import { isDegraded, stopsItsStage } from '../application/failure.ts';
import type { ActiveStage } from '../release/on-new-release.ts';
import type { ActiveRelease } from '../release/release.ts';
import { isBefore, stageOf } from '../topology/stages.ts';
import type { LaneInput } from './context.ts';
import { approval } from './entry-gates.ts';

export interface OpenStage {
  stage: ActiveStage;
  apps: App[];
  /** The wave whose turn it is, if the step has waves. The later waves are not among `pending` and `soaking`. */
  wave?: number;
  /** The Applications that it waits for. */
  pending: App[];
  /** The Applications that have passed, and wait for its soak and checks. */
  soaking: App[];
  /** The failures, here or in an earlier stage, that keep it from giving the release to any more Applications. */
  stoppedBy: App[];
}

type Lane = Pick<LaneInput, 'stages' | 'controls'>;

/** Going forward, a stage's turn comes when every stage before it has passed and is verified. `all` are the Applications of the stages that are on the release. */
export function firstUnfinishedStage(release: ActiveRelease, all: App[], lane: LaneInput): OpenStage | undefined {
  const { stages } = lane;
  const unfinished = new Set(stages.filter((one) => one.release === release && awaitsApprovalToDelete(one, lane)));
  for (const app of all) if (app.soaking || isPending(app)) unfinished.add(stageOf(stages, app));
  const stage = stages.find((one) => unfinished.has(one));
  const apps = all.filter((app) => stageOf(stages, app) === stage);
  if (!stage || (stage.waitsForStep !== undefined && !hasBegun(release, apps, lane)))
    return relapsedStage(release, all, lane);

  const wave = apps.reduce<number | undefined>(
    (first, app) => ((app.soaking || isPending(app)) && app.wave ? Math.min(first ?? Infinity, app.wave) : first),
    undefined,
  );
  const inWave = apps.filter((app) => app.wave === wave);
  // An Application that turns Degraded after it has passed stops the stages and the waves that have not begun.
  const relapsed = hasBegun(release, inWave, lane)
    ? []
    : all.filter((app) => hasRelapsed(app) && comesBefore(app, { stage, wave }, stages));
  // One that has the release ahead of its wave, as after a promotion, takes a slot too, and can fail.
  const active = apps.filter((app) => app.wave === wave || wasGiven(app) || lane.controls.promotes(app));
  return {
    ...{ stage, apps, wave },
    pending: active.filter(isPending),
    soaking: inWave.filter(({ soaking }) => soaking),
    stoppedBy: [...relapsed, ...active.filter(stopsItsStage)],
  };
}

type Turn = Pick<OpenStage, 'stage' | 'wave'>;

export function comesBefore(app: App, { stage, wave = 0 }: Turn, stages: ActiveStage[]): boolean {
  return isBefore(stageOf(stages, app), stage) || (app.step === stage.step && (app.wave ?? 0) < wave);
}

export function comesAfter(app: App, { stage, wave = Infinity }: Turn, stages: ActiveStage[]): boolean {
  return isBefore(stage, stageOf(stages, app)) || (app.step === stage.step && (app.wave ?? 0) > wave);
}

export function hasTurn(app: App, open: Turn | undefined): boolean {
  return app.step === open?.stage.step && (app.wave === open.wave || wasGiven(app));
}

/** Whether one of a stage's Applications got the release in the stage's turn. */
export function hasBegun(release: ActiveRelease, apps: App[], { controls }: Lane): boolean {
  const gotItInTurn = (app: App): boolean =>
    wasGiven(app) && app.state.place?.releaseOnArrival !== release.key && !controls.promotes(app);
  return release.complete || apps.some(gotItInTurn);
}

export function hasRelapsed(app: App): boolean {
  return isDegraded(app) && !app.exemption;
}

/** A deletion is a change like any other, but no Application stands for it. */
export function awaitsApprovalToDelete(stage: ActiveStage, lane: LaneInput): boolean {
  return Boolean(stage.dropped?.length) && approval(stage, lane) !== undefined;
}

/** In a pipeline, the stages that a relapse stops may still be on other releases. The Degraded stage itself is then the open one. */
function relapsedStage(release: ActiveRelease, all: App[], { stages }: Lane): OpenStage | undefined {
  if (release.complete || stages.at(-1)?.release === release) return undefined;
  const stoppedBy = all.filter((app) => hasRelapsed(app) && app.progress === 'passed');
  const stage = stages.find((one) => stoppedBy.some(({ step }) => step === one.step));
  return stage && { stage, apps: all.filter(({ step }) => step === stage.step), pending: [], soaking: [], stoppedBy };
}

/** In a pipeline, a promotion can put a stage on a release whose turn never comes. The stage is not free before that has ended. */
export function stageAheadOfItsTurn({ apps: all }: { apps: App[] }, { stages, controls }: Lane): OpenStage | undefined {
  const promoted = all.filter((app) => isPending(app) && controls.promotes(app));
  const stage = stages.find(({ step }) => promoted.some((app) => app.step === step));
  if (!stage) return undefined;
  const pending = promoted.filter(({ step }) => step === stage.step);
  const apps = all.filter(({ step }) => step === stage.step);
  return { stage, apps, pending, soaking: [], stoppedBy: pending.filter(stopsItsStage) };
}

/** A rollback goes last stage first. Promoted Applications go forward meanwhile, and share their stage's slots. */
export function lastStageToRollBack(all: App[], { stages, controls }: Lane): OpenStage | undefined {
  const mustReturn = (app: App): boolean => isReturning(app) && !app.exemption;
  const unfinished = new Set(all.filter(mustReturn).map((app) => stageOf(stages, app)));
  const stage = stages.findLast((one) => unfinished.has(one));
  if (!stage) return undefined;
  const apps = all.filter((app) => stageOf(stages, app) === stage);
  const pending = apps.filter((app) => mustReturn(app) || (controls.promotes(app) && isPending(app)));
  return { stage, apps, pending, soaking: [], stoppedBy: [] };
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
