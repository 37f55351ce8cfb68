/** Where each pending Application of a stage stands before any slot is given out. `schedule.ts` then works through the head of the queue. */
import type { QueryContext } from '../../lib/sorted-queries.ts';
import { isHydratedPast, isLive, type App, type LiveApp, type Progress } from '../application/app.ts';
import { hadItsSync } from '../application/progress.ts';
import type { LaneInput, Wait } from './context.ts';
import { claimOf, mayBeUnwell, needsASlot, type Claimant } from './max-update.ts';
import type { StagePrerequisites } from './prerequisites.ts';
import { mayBeUnchanged } from './unchanged.ts';

/** Argo CD may take this long to compare an Application before its siblings go ahead of it. */
const COMPARISON_TIMEOUT_MS = 20_000;
const AWAITING_COMPARISON: Progress[] = ['needsSpec', 'needsComparison', 'settling'];

/** On what terms a stage's Applications are started. */
export interface Terms {
  /** Those that may be started. The others only count against the limit. */
  admits: (app: App, lane: LaneInput) => boolean;
  closedGate: Wait | undefined;
  /** How many may be updating at once. With 0, people sync them. */
  limit: number;
  /** An Application that its goal may not change waits until a rendering has shown that. */
  compares?: boolean;
  /** While more than so many are broken, only broken ones are started. */
  maxFailures?: number;
  prerequisites?: StagePrerequisites;
}

export interface SlotQueue extends Terms, QueryContext {
  /** When the stage's turn came. */
  openedAt: number;
}

export interface Place {
  /** Absent if it does not exist, or has given up its slot. */
  claimant?: Claimant;
  /** What it waits for, whether or not a slot is free. */
  wait?: Wait;
  /** It has given up its slot, and still counts as broken. */
  brokenWithoutSlot?: boolean;
  /** It is missing, and may be created. */
  creation?: App;
}

export function slotQueueOf(terms: Terms, openedAt: number, { unconfirmed }: LaneInput): SlotQueue {
  const identity = [JSON.stringify([terms.closedGate, terms.limit === 0, openedAt, [...unconfirmed]])];
  return { ...terms, openedAt, identity };
}

/** `wasStarted` says that this plan has already given it a slot, for a promotion. */
export function placeOf(app: App, queue: SlotQueue, lane: LaneInput, wasStarted = false): Place | undefined {
  const { closedGate, prerequisites } = queue;
  const isAdmitted = queue.admits(app, lane);
  if (app.progress === 'creating' && isAdmitted) {
    const wait = closedGate ?? prerequisites?.waitOf(app);
    return wait ? { wait } : { creation: app };
  }
  if (!isLive(app)) return undefined;
  const isUnconfirmed = lane.unconfirmed.has(app.name);
  const blocked = prerequisites?.givesUpItsSlot(app) && !isUnconfirmed && prerequisites.waitOf(app);
  if (blocked) return { wait: closedGate ?? blocked, brokenWithoutSlot: prerequisites?.mustBeFixedFirst(app) };

  const claim = isUnconfirmed || wasStarted ? 'updating' : claimOf(app);
  const queues = isAdmitted && canBeStarted(app);
  const reserving = (wait: Wait | undefined): Place => ({
    wait,
    claimant: { app, claim, queues: queues ? 'reserved' : undefined },
  });
  if (comparisonTimedOut(app, queue, lane))
    return isUnconfirmed || mayBeChanging(app) ? reserving({ on: 'comparison' }) : { wait: { on: 'comparison' } };
  if (!queues) return reserving(undefined);
  // A webhook refreshes it at each commit. If the release is known to change it, it stays at the gate meanwhile.
  if (app.progress === 'needsComparison')
    return reserving(app.state.manifests?.version === app.goal.version ? closedGate : undefined);
  if (queue.compares && mayBeUnchanged(app, closedGate)) return reserving({ on: 'rendering' });
  if (closedGate) return { wait: closedGate, claimant: { app, claim } };
  if (queue.limit > 0 || app.progress === 'needsSpec') return { claimant: { app, claim, queues: 'ready' } };
  // Nobody is asked to sync by hand before the prerequisites are met.
  return { wait: prerequisites?.waitOf(app, { on: 'person' }) ?? { on: 'person' }, claimant: { app, claim } };
}

function canBeStarted(app: App): boolean {
  return needsASlot(app) && !isHydratedPast(app);
}

/** Nothing tells the age of someone else's refresh, so the time counts from the stage's start at the earliest. */
function comparisonTimedOut(
  { live, progress }: LiveApp,
  { closedGate, openedAt }: SlotQueue,
  { builder }: LaneInput,
): boolean {
  if (!AWAITING_COMPARISON.includes(progress) || (closedGate && progress === 'needsSpec')) return false;
  const neverCompared = live.comparison.status === '' && progress === 'needsComparison';
  if (!live.refreshing && !neverCompared) return false;
  return builder.hasWaited(
    Math.max(openedAt, live.record.refresh?.at ?? 0, live.createdAt ?? 0),
    COMPARISON_TIMEOUT_MS,
  );
}

/** A spec alone deploys nothing. But after a sync nobody knows how the workloads are, so the slot stays taken. */
function mayBeChanging(app: LiveApp): boolean {
  return hadItsSync(app) || app.live.operation?.running === true || mayBeUnwell(app);
}
