/** Gives Applications their goal, as far as the gates, `maxUpdate` and the sync windows allow. */
import type { SortedMap } from '../../lib/sorted-map.ts';
import { isPending, isReturning, isTolerated, type App, type Apps } from '../application/app.ts';
import { sync } from '../application/patches.ts';
import { prunes } from '../application/prune.ts';
import type { ActiveStage } from '../release/on-new-release.ts';
import { inStep } from '../topology/member.ts';
import type { Lane, LaneInput, Wait } from './context.ts';
import { closedGateOf, pause } from './entry-gates.ts';
import { hasOutdatedStatus, Slots, type Claimant } from './max-update.ts';
import type { OpenStage } from './open-stage.ts';
import { StagePrerequisites } from './prerequisites.ts';
import { placeOf, slotQueueOf, type Place, type Terms } from './slot-queue.ts';

/** So many Applications that have no slot yet are prepared for theirs, by a rendering or a refresh. */
const LOOKAHEAD = 50;

const NO_SLOT: Wait = { on: 'maxUpdate', brokenFirst: false };
const BROKEN_FIRST: Wait = { on: 'maxUpdate', brokenFirst: true };

export interface Schedule {
  waits: SortedMap<Wait>;
  /** The missing Applications whose turn has come. */
  creations: Apps;
  /** The Applications that have been given a slot under `maxUpdate`. */
  started: string[];
}

const isPromoted = (app: App, { controls }: LaneInput): boolean => controls.promotes(app);
const isNotPromoted = (app: App, lane: LaneInput): boolean => !isPromoted(app, lane);
const isRolledBack = (app: App): boolean => isReturning(app);

/** `onRelease` are the Applications of all stages that are on the stage's release. `promoted` keep the slots that they have just taken. */
export function scheduleRelease(open: OpenStage, onRelease: Apps, promoted: string[], lane: Lane): Schedule {
  const { stage, apps, pending } = open;
  const terms = {
    ...{ admits: isNotPromoted, closedGate: closedGateOf(stage, lane), compares: true },
    // An approval stands in for the syncs by hand that `maxUpdate: 0` asks for.
    limit: stage.maxUpdate || (lane.controls.approves(stage.step) ? apps.size : 0),
    maxFailures: stage.gates.maxFailures - apps.where(isTolerated).size,
    prerequisites: lane.prerequisites && new StagePrerequisites(stage.release, onRelease, pending, lane),
  };
  return schedule(stage, pending, terms, promoted, lane);
}

export function scheduleRollback({ stage, apps, pending }: OpenStage, promoted: string[], lane: Lane): Schedule {
  const limit = stage.maxUpdate || apps.size;
  const terms = { admits: isRolledBack, closedGate: pause(stage, lane), limit, compares: true };
  return schedule(stage, pending, terms, promoted, lane);
}

/** A promotion goes ahead of its turn, and passes everything but a pause, `maxUpdate` and the sync windows. */
export function schedulePromotions(all: Apps, lane: Lane): Schedule[] {
  if (lane.controls.promotions.length === 0) return [];
  return lane.stages.map((stage) => {
    const terms = {
      admits: isPromoted,
      closedGate: pause(stage, lane),
      limit: stage.maxUpdate || stage.members.length,
    };
    const pending = inStep(all, stage.step).where(isPending);
    return schedule(stage, withoutThoseThatMakeWay(pending, stage, all, lane), terms, [], lane);
  });
}

/** An unwell Application must not keep its slot from a promoted one that it requires. */
function withoutThoseThatMakeWay(pending: Apps, { release }: ActiveStage, all: Apps, lane: Lane): Apps {
  if (!lane.prerequisites || !pending.some(isPromoted, lane)) return pending;
  const prerequisites = new StagePrerequisites(release, all, pending, lane);
  const makingWay = pending
    .list()
    .filter((app) => !lane.unconfirmed.has(app.name) && prerequisites.givesUpItsSlot(app));
  return pending.with(makingWay.map(({ name }) => [name, undefined]));
}

function schedule(stage: ActiveStage, pending: Apps, terms: Terms, promoted: string[], lane: Lane): Schedule {
  const { steps, startedAt } = stage.release.stored;
  const queue = slotQueueOf(
    terms,
    Date.parse(steps.find(({ step }) => step === stage.step)?.startedAt ?? startedAt),
    lane,
  );
  const ahead = promoted.flatMap((name) => pending.get(name) ?? []);
  const places = pending
    .transformed(terms.admits, [queue, lane], (app) => placeOf(app, queue, lane))
    .with(ahead.map((app) => [app.name, placeOf(app, queue, lane, true)]));
  const maxFailures = (terms.maxFailures ?? Infinity) - places.where(isBrokenWithoutSlot).size;
  const slots = new Slots(places.mapped(claimantOf), terms.limit, maxFailures, lane.unconfirmed);
  const head = giveSlots(slots, terms, lane);
  const lacksSlots = terms.limit > 0 && !slots.areEnoughForAll;
  return {
    waits: places.mapped(waitBehindHead, lacksSlots, slots.onlyBroken).with(head),
    creations: places.mapped(creationOf),
    started: head.flatMap(([name, wait]) => (wait ? [] : name)),
  };
}

const claimantOf = ({ claimant }: Place): Claimant | undefined => claimant;
const isBrokenWithoutSlot = ({ brokenWithoutSlot }: Place): boolean => brokenWithoutSlot === true;
const creationOf = ({ creation }: Place): App | undefined => creation;

function waitBehindHead({ claimant, wait }: Place, lacksSlots: boolean, onlyBroken: boolean): Wait | undefined {
  if (claimant?.queues !== 'ready' || !lacksSlots) return wait;
  return onlyBroken && !claimant.app.state.broken ? BROKEN_FIRST : NO_SLOT;
}

/** Works through the queue until the slots or the plan's writes have run out. Those that it returns without a wait have been started. */
function giveSlots(slots: Slots, terms: Terms, lane: LaneInput): [name: string, wait: Wait | undefined][] {
  const head: [string, Wait | undefined][] = [];
  let [room, lookahead] = [lane.builder.writeLimit, LOOKAHEAD];
  for (const claimant of slots.queue()) {
    const wait = start(claimant, slots, terms, lane);
    head.push([claimant.app.name, wait]);
    if ((!wait || wait.on === 'rendering') && --room <= 0) break;
    // Among those without a claim, no later one can have a slot either.
    if (wait?.on === 'maxUpdate' && claimant.claim === 'none' && --lookahead <= 0) break;
  }
  return head;
}

/** Returns what the Application waits for, if it can't be started. */
function start(claimant: Claimant, slots: Slots, { limit, prerequisites }: Terms, lane: LaneInput): Wait | undefined {
  const { app } = claimant;
  const { builder } = lane;
  // The rendering is asked for while the Application still waits for a slot, so that it costs no time.
  const prune = app.progress === 'needsSync' ? prunes(app, builder) : false;
  // Prerequisites may take renderings, so they come last.
  const wait = (limit > 0 ? waitOf(claimant, slots, lane) : undefined) ?? prerequisites?.waitOf(app);
  // A refresh shows whether it needs its slot. It renews the status, and changes the resourceVersion, so that an earlier patch
  // which got no answer can no longer apply.
  if (wait?.on === 'maxUpdate' && (hasOutdatedStatus(app) || lane.unconfirmed.has(app.name)))
    builder.refreshAfterOperation(app);
  if (wait) return wait;
  if (prune === undefined) {
    slots.reserve(claimant);
    return { on: 'rendering' };
  }
  slots.take(claimant);
  if (app.progress === 'needsSpec') builder.giveSpec(app);
  else builder.add(app, sync(app, prune, builder.now));
  return undefined;
}

function waitOf(claimant: Claimant, slots: Slots, { builder }: LaneInput): Wait | undefined {
  const { app } = claimant;
  if (!slots.hasOneFor(claimant)) return slots.waitsForBroken(app) ? BROKEN_FIRST : NO_SLOT;
  const window = builder.syncWindowOf(app.live);
  if (window.open) return undefined;
  if (window.opensAt !== undefined) builder.wakeUpAt(window.opensAt);
  return { on: 'syncWindow', why: window.why, opensAt: window.opensAt };
}
