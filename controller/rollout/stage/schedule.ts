/** Gives Applications their goal, as far as the gates, `maxUpdate` and the sync windows allow. */
import {
  isHydratedPast,
  isLive,
  isPending,
  isReturning,
  type App,
  type LiveApp,
  type Progress,
} from '../application/app.ts';
import { sync } from '../application/patches.ts';
import { hadItsSync } from '../application/progress.ts';
import { prunes } from '../application/prune.ts';
import type { ActiveStage } from '../release/on-new-release.ts';
import { stageOf } from '../topology/stages.ts';
import type { LaneContext, Wait } from './context.ts';
import { closedGateOf, pause } from './entry-gates.ts';
import { hasOutdatedStatus, mayBeUnwell, needsASlot, Slots } from './max-update.ts';
import type { OpenStage } from './open-stage.ts';
import { StagePrerequisites } from './prerequisites.ts';
import { mayBeUnchanged } from './unchanged.ts';

/** Argo CD may take this long to compare an Application before its siblings go ahead of it. */
const COMPARISON_TIMEOUT_MS = 20_000;
const AWAITING_COMPARISON: Progress[] = ['needsSpec', 'needsComparison', 'settling'];

/** The Applications of one stage whose turn has come. */
interface Turn {
  stage: ActiveStage;
  pending: App[];
  /** Those among `pending` that may be started. The others only count against the limit. */
  admits: (app: App) => boolean;
  closedGate: Wait | undefined;
  /** How many may be updating at once. With 0, people sync them. */
  limit: number;
  /** An Application that its goal may not change waits until a rendering has shown that. */
  compares?: boolean;
  /** While more than so many are broken, only broken ones are started. */
  maxFailures?: number;
  prerequisites?: StagePrerequisites;
}

/** `onRelease` are the Applications of all stages that are on the stage's release. */
export function scheduleRelease({ stage, apps, pending }: OpenStage, onRelease: App[], lane: LaneContext): void {
  const { controls } = lane;
  const tolerated = apps.filter(({ exemption }) => exemption === 'Tolerated').length;
  const turn = {
    ...{ stage, pending, closedGate: closedGateOf(stage, lane) },
    // Promoted Applications have just been scheduled, and keep the slots that they took.
    admits: (app: App) => !controls.promotes(app),
    // An approval stands in for the syncs by hand that `maxUpdate: 0` asks for.
    limit: stage.maxUpdate || (controls.approves(stage.step) ? apps.length : 0),
    maxFailures: stage.gates.maxFailures - tolerated,
    compares: true,
    prerequisites: lane.prerequisites && new StagePrerequisites(stage.release, onRelease, pending, lane),
  };
  schedule(turn, lane);
}

export function scheduleRollback({ stage, apps, pending }: OpenStage, lane: LaneContext): void {
  const limit = stage.maxUpdate || apps.length;
  schedule({ stage, pending, admits: isReturning, closedGate: pause(stage, lane), limit, compares: true }, lane);
}

/** A promotion goes ahead of its turn, and passes everything but a pause, `maxUpdate` and the sync windows. */
export function schedulePromotions(all: App[], lane: LaneContext): void {
  const { controls, stages } = lane;
  if (controls.promotions.length === 0) return;
  for (const stage of stages) {
    const pending = all.filter((app) => stageOf(stages, app) === stage && isPending(app));
    const limit = stage.maxUpdate || stage.members.length;
    schedule({ stage, pending, admits: (app) => controls.promotes(app), closedGate: pause(stage, lane), limit }, lane);
  }
}

function schedule(turn: Turn, lane: LaneContext): void {
  const { closedGate, admits, limit, maxFailures = Infinity, prerequisites } = turn;
  const { builder, waits } = lane;
  for (const app of turn.pending.filter((one) => one.progress === 'creating' && admits(one))) {
    const wait = closedGate ?? prerequisites?.waitOf(app);
    if (wait) waits.set(app.name, wait);
    else lane.creations.add(app.name);
  }
  const existing = turn.pending.filter(isLive).filter((app) => {
    const wait = prerequisites?.givesUpItsSlot(app) && !lane.unconfirmed.has(app.name) && prerequisites.waitOf(app);
    if (wait) waits.set(app.name, closedGate ?? wait);
    return !wait;
  });
  const timedOut = new Set(existing.filter((app) => comparisonTimedOut(app, turn, lane)));
  for (const { name } of timedOut) waits.set(name, { on: 'comparison' });
  const pending = existing.filter((app) => !timedOut.has(app) || mayBeChanging(app, lane));
  const slots = new Slots(pending, limit, maxFailures, lane);

  for (const app of slots.inOrder(pending.filter((one) => needsASlot(one) && !isHydratedPast(one) && admits(one)))) {
    if (app.progress === 'needsComparison' || timedOut.has(app)) {
      // A webhook refreshes it at each commit. If the release is known to change it, it stays at the gate meanwhile.
      const { manifests } = app.state;
      if (closedGate && !timedOut.has(app) && manifests?.version === app.goal.version) waits.set(app.name, closedGate);
      slots.reserve(app);
      continue;
    }
    // The rendering is asked for while the Application still waits for a slot, so that it costs no time.
    const prune = app.progress === 'needsSync' && !closedGate && limit > 0 ? prunes(app, builder) : false;
    if (turn.compares && mayBeUnchanged(app, closedGate)) {
      waits.set(app.name, { on: 'rendering' });
      slots.reserve(app);
      continue;
    }
    const inQueue = closedGate ?? waitOf(app, limit, slots, lane);
    // Prerequisites may take renderings, so they come last. But nobody is asked to sync by hand before they are met.
    const wait = inQueue && inQueue.on !== 'person' ? inQueue : (prerequisites?.waitOf(app, inQueue) ?? inQueue);
    if (wait) {
      waits.set(app.name, wait);
      // A refresh shows whether it needs its slot. It renews the status, and changes the resourceVersion, so that an earlier patch
      // which got no answer can no longer apply.
      if (wait.on === 'maxUpdate' && (hasOutdatedStatus(app) || lane.unconfirmed.has(app.name)))
        builder.refreshAfterOperation(app);
      continue;
    }
    if (prune === undefined) {
      waits.set(app.name, { on: 'rendering' });
      slots.reserve(app);
      continue;
    }
    lane.started.add(app.name);
    slots.take(app);
    if (app.progress === 'needsSpec') builder.giveSpec(app);
    else builder.add(app, sync(app, prune, builder.now));
  }
}

function waitOf(app: LiveApp, limit: number, slots: Slots, { builder, syncWindowOf }: LaneContext): Wait | undefined {
  if (limit === 0) return app.progress === 'needsSpec' ? undefined : { on: 'person' };
  if (!slots.hasOneFor(app)) return { on: 'maxUpdate', brokenFirst: slots.waitsForBroken(app) };
  const window = syncWindowOf(app.live);
  if (window.open) return undefined;
  if (window.opensAt !== undefined) builder.wakeUpAt(window.opensAt);
  return { on: 'syncWindow', why: window.why, opensAt: window.opensAt };
}

/** Nothing tells the age of someone else's refresh, so the time counts from the stage's start at the earliest. */
function comparisonTimedOut(
  { live, progress }: LiveApp,
  { stage, closedGate }: Turn,
  { builder }: LaneContext,
): boolean {
  if (!AWAITING_COMPARISON.includes(progress) || (closedGate && progress === 'needsSpec')) return false;
  const neverCompared = live.comparison.status === '' && progress === 'needsComparison';
  if (!live.refreshing && !neverCompared) return false;
  const { steps, startedAt } = stage.release.stored;
  const openedAt = Date.parse(steps.find(({ step }) => step === stage.step)?.startedAt ?? startedAt);
  return builder.hasWaited(
    Math.max(openedAt, live.record.refresh?.at ?? 0, live.createdAt ?? 0),
    COMPARISON_TIMEOUT_MS,
  );
}

/** A spec alone deploys nothing. But after a sync nobody knows how the workloads are, so the slot stays taken. */
function mayBeChanging(app: LiveApp, { unconfirmed }: LaneContext): boolean {
  return hadItsSync(app) || app.live.operation?.running === true || unconfirmed.has(app.name) || mayBeUnwell(app);
}
