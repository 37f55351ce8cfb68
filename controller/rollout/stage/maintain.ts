/** What is done for an Application whether or not its turn has come: terminations, follow-ups to a sync, refreshes and self-heal. */
import { isLive, isPending, isReturning, type App, type LiveApp } from '../application/app.ts';
import { isFresh, reportsAnotherVersion } from '../application/comparison.ts';
import { finishRestart, recreate, restoreSpec, sync } from '../application/patches.ts';
import { keepPins } from '../application/pins.ts';
import type { PlanBuilder } from '../application/plan-builder.ts';
import { prunes } from '../application/prune.ts';
import { nextRecreation } from '../application/recreation.ts';
import { restartTask } from '../application/tasks.ts';
import { terminateStopped, terminateSuperseded } from '../application/terminate.ts';
import { stageOf } from '../topology/stages.ts';
import type { LaneInput } from './context.ts';
import { comesAfter, hasTurn, type Turn } from './open-stage.ts';
import type { SelfHeal } from './self-heal.ts';

/** A sync window whose end is not in sight is looked at again after this long. */
const WINDOW_MS = 300_000;

interface Maintenance {
  lane: LaneInput;
  turn: Turn | undefined;
  selfHeal: SelfHeal;
}

export function maintain(app: App, turn: Turn | undefined, lane: LaneInput, selfHeal: SelfHeal): void {
  const { stages, controls } = lane;
  const maintenance = { lane, turn, selfHeal };
  if (!isLive(app) || app.live.deleting || app.exemption === 'Held') return;
  const { mode } = stageOf(stages, app).release;
  if (mode === 'forward') maintainGoingForward(app, maintenance);
  else if (controls.promotes(app)) maintainGoingForward(app, { ...maintenance, turn: undefined });
  else maintainStopped(app, mode, maintenance);
}

function maintainGoingForward(app: LiveApp, { lane, turn, selfHeal }: Maintenance): void {
  const { builder, stages } = lane;
  const { paused } = lane.controls;
  const { deadlineFrom } = app.state;
  if (deadlineFrom !== undefined) builder.wakeUpAt(deadlineFrom + stageOf(stages, app).gates.deadlineMs);
  if (!paused) terminateSuperseded(app, builder);
  if (!paused && app.exemption !== 'Skipped') {
    followUp(app, lane);
    keepPins(app, true, builder);
  }
  keepCompared(app, turn, lane);
  if (!isPending(app) && !app.exemption) keepRelease(app, lane);
  if (!paused) selfHeal.run(app);
}

function maintainStopped(app: LiveApp, mode: 'aborted' | 'rollingBack', { lane, turn, selfHeal }: Maintenance): void {
  const returning = isReturning(app);
  terminateStopped(app, mode, lane.builder);
  if (returning && hasTurn(app, turn)) requestComparison(app, lane.builder);
  if (lane.controls.paused) return;
  if (app.exemption !== 'Skipped') keepPins(app, returning, lane.builder);
  const { record } = app.live;
  if (returning && (record.given === app.release.key || record.sync?.version === app.goal.version)) followUp(app, lane);
  if (!returning || app.exemption === 'RolledBack') selfHeal.run(app);
}

/** Asks for the comparison that the Application's progress waits for. A new Application gets its first without asking. */
function requestComparison(app: LiveApp, builder: PlanBuilder): void {
  const { progress, live } = app;
  const outdated = (progress === 'needsComparison' || progress === 'uncomparable') && live.comparison.status !== '';
  if (outdated && isFresh(app)) builder.refresh(app);
  else if (outdated || progress === 'settling') builder.refreshAfterOperation(app);
}

/** Applications whose turn is yet to come are not refreshed, which spreads the load on the repo-server. */
function keepCompared(app: LiveApp, turn: Turn | undefined, { stages, controls, builder }: LaneInput): void {
  const stage = stageOf(stages, app);
  const exemptAndLater = app.exemption !== undefined && turn !== undefined && comesAfter(app, turn);
  const notYet = (isPending(app) || exemptAndLater) && !hasTurn(app, turn) && !controls.promotes(app);
  // A release that has moved up must find every stage at its revision before the next commit comes.
  if (!notYet || stage.release.stored.cause === 'MovedUp') requestComparison(app, builder);

  // A newer commit seems to change what our running sync has applied. A refresh tells whether a new release should take over.
  const { operation, record } = app.live;
  const overtaken = operation?.overtaken && operation.version === app.goal.version && reportsAnotherVersion(app);
  if (overtaken && record.refresh?.after !== operation.mark) builder.refreshAfterOperation(app);
  if (mayHaveANewerCommit(app)) builder.refreshAfterOperation(app);
}

/**
 * The release does not wait for an exempt Application whose sync has failed, or for a passed one that was self-healed, so nothing
 * else refreshes them after that sync. Without a refresh, the commit that they report starts no release, and their dependants wait.
 */
function mayHaveANewerCommit(app: LiveApp): boolean {
  const { exemption, progress, live } = app;
  const hasFailed = exemption !== undefined && progress === 'syncFailed';
  const differs = progress === 'passed' && live.comparison.status === 'OutOfSync';
  return (hasFailed || differs) && !live.operation?.running && reportsAnotherVersion(app) && !isFresh(app);
}

/** For an Application that is done with the release: undoes edits to its spec, and replaces a stale comparison. */
function keepRelease(app: LiveApp, { controls, builder, staleComparisons }: LaneInput): void {
  const { live, goal } = app;
  const edited = live.fingerprint !== goal.fingerprint && app.progress !== 'syncedByHand' && !live.operation?.running;
  if (edited) {
    if (!controls.paused) builder.add(app, restoreSpec(app));
  } else if (staleComparisons.has(app.name) && live.comparison.status === 'OutOfSync' && reportsAnotherVersion(app)) {
    builder.refresh(app);
  }
}

/** Carries on with the recreation or the restart that our sync has called for. */
function followUp(app: LiveApp, { builder }: LaneInput): void {
  if (app.progress !== 'recreating' && app.progress !== 'restarting') return;
  const window = builder.syncWindowOf(app.live);
  if (!window.open) {
    builder.wakeUpAt(window.opensAt ?? builder.now + WINDOW_MS);
    return;
  }
  const next = nextRecreation(app);
  if (next?.move === 'resume') {
    const prune = prunes(app, builder);
    if (prune !== undefined) builder.add(app, sync(app, prune, builder.now));
  } else if (next && next.move !== 'wait') builder.add(app, recreate(app, next));
  const task = next ? undefined : restartTask(app, builder);
  if (!task) return;
  builder.run(task);
  const last = builder.resultOf(task.key);
  if (last?.result === 'Passed' && builder.takeRefresh(app))
    builder.add(app, finishRestart(app, last.jobs ?? [], builder.now));
}
