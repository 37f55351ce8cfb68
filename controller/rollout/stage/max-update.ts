/**
 * `maxUpdate`: a stage has so many slots, and an Application takes one from the moment that it is given the release until it has
 * passed. An Application that an earlier release left unwell keeps its slot, so a series of bad releases can't break more
 * Applications than one can.
 */
import { wasGiven, type App, type LiveApp } from '../application/app.ts';
import { isFresh } from '../application/comparison.ts';
import { hadItsSync } from '../application/progress.ts';
import { lastSyncFailed } from '../application/state.ts';
import type { LaneContext } from './context.ts';

/** An Application's claim to a slot. */
type Claim =
  /** It has been given the release. */
  | 'updating'
  /** It has been given the release's spec, and no sync yet. There can be more of these than slots, if `maxUpdate` is lowered. */
  | 'specOnly'
  /** It has not been given the release, and keeps the slot from an earlier one. */
  | 'unwell'
  /** The same, but a person has synced it since, so it is less urgent. */
  | 'unwellSyncedByHand'
  | 'none';

const PRIORITY: Record<Claim, number> = { updating: 0, specOnly: 0, unwell: 1, unwellSyncedByHand: 2, none: 3 };

export class Slots {
  private readonly claims = new Map<LiveApp, Claim>();
  private readonly counts: Record<Claim, number> = {
    updating: 0,
    specOnly: 0,
    unwell: 0,
    unwellSyncedByHand: 0,
    none: 0,
  };
  /** Slots that are kept for Applications which are ahead in the queue and still being compared. */
  private reserved = 0;
  /** More are broken than `maxFailures` allows. Until those have passed, nobody knows whether this release has the same fault. */
  private readonly onlyBroken: boolean;

  constructor(
    pending: LiveApp[],
    private readonly limit: number,
    maxFailures: number,
    private readonly lane: LaneContext,
  ) {
    const claims = pending.map((app) => [app, claimOf(app, lane)] as const);
    // A spec alone deploys nothing, so a healthy Application that has only its spec gives way to unwell ones that wait for a sync.
    const unwellWait = claims.some(([app, claim]) => claim !== 'updating' && mayBeUnwell(app));
    for (const [app, claim] of claims)
      this.set(app, claim === 'specOnly' && unwellWait && !mayBeUnwell(app) ? 'none' : claim);
    this.onlyBroken = this.countBrokenToWaitFor(pending) > maxFailures;
  }

  /**
   * Say there is one slot. A is Progressing from an earlier release, and so keeps the slot. B is broken, and a person has synced it
   * since, so it queues behind A. If A had to wait for B to be fixed, neither could start. So B does not count here.
   */
  private countBrokenToWaitFor(pending: LiveApp[]): number {
    const unwell = pending.filter((app) => this.claimOf(app) === 'unwell');
    const slotsAreFull = unwell.length >= this.limit && unwell.every(({ state }) => !state.broken);
    return pending.filter((app) => app.state.broken && !(slotsAreFull && this.claimOf(app) === 'unwellSyncedByHand'))
      .length;
  }

  /** Those with a claim go first, and the rest keep their order. */
  inOrder(queue: LiveApp[]): LiveApp[] {
    return queue.toSorted((a, b) => PRIORITY[this.claimOf(a)] - PRIORITY[this.claimOf(b)]);
  }

  /** Keeps the Application's place in the queue, so that the order doesn't depend on which one Argo CD compares first. */
  reserve(app: LiveApp): void {
    if (this.claimOf(app) === 'none') this.reserved++;
  }

  waitsForBroken({ state }: LiveApp): boolean {
    return this.onlyBroken && !state.broken;
  }

  hasOneFor(app: LiveApp): boolean {
    const { updating, specOnly } = this.counts;
    const claim = this.claimOf(app);
    const waitsForBroken = this.waitsForBroken(app);
    if (waitsForBroken && this.lane.unconfirmed.has(app.name)) return false;
    if (claim === 'updating') return true;
    if (claim === 'specOnly') return updating < this.limit;
    return !waitsForBroken && updating + specOnly + this.reserved + this.unwellAheadOf(app, claim) < this.limit;
  }

  take(app: LiveApp): void {
    this.set(app, 'updating');
  }

  private unwellAheadOf(app: LiveApp, claim: Claim): number {
    const { unwell, unwellSyncedByHand } = this.counts;
    if (claim === 'none') return unwell + unwellSyncedByHand;
    // Nothing is known to be wrong with it, so every unwell Application but itself goes first.
    if (hasOutdatedStatus(app)) return unwell + unwellSyncedByHand - 1;
    return claim === 'unwell' ? 0 : unwell;
  }

  private claimOf(app: LiveApp): Claim {
    return this.claims.get(app) ?? 'none';
  }

  private set(app: LiveApp, claim: Claim): void {
    const before = this.claims.get(app);
    if (before) this.counts[before]--;
    this.counts[claim]++;
    this.claims.set(app, claim);
  }
}

function claimOf(app: LiveApp, { unconfirmed, started }: LaneContext): Claim {
  if (unconfirmed.has(app.name) || started.has(app.name)) return 'updating';
  if (isUpdating(app)) return needsASlot(app) && !hadItsSync(app) ? 'specOnly' : 'updating';
  if (!mayBeUnwell(app)) return 'none';
  const { operation } = app.live;
  return operation?.byHand && operation.effect !== 'none' ? 'unwellSyncedByHand' : 'unwell';
}

/** It needs a slot now, or may once it has been compared. */
export function needsASlot({ progress }: App): boolean {
  return progress === 'needsSpec' || progress === 'needsSync' || progress === 'needsComparison';
}

export function isUpdating(app: App): boolean {
  return app.progress !== 'passed' && (app.live?.operation?.running === true || wasGiven(app));
}

/** The controller has changed the Application at some time, and it is not known to be Healthy. */
export function mayBeUnwell(app: LiveApp): boolean {
  const { live, state } = app;
  if (state.broken) return true;
  return live.record.given !== undefined && (lastSyncFailed(state) || live.health !== 'Healthy' || !isFresh(app));
}

/** Its status is older than its last operation, and it is not known to be broken. A refresh tells whether it needs a slot. */
export function hasOutdatedStatus(app: LiveApp): boolean {
  return !app.state.broken && !isFresh(app);
}
