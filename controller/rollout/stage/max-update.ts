/**
 * `maxUpdate`: a stage has so many slots, and an Application takes one from the moment that it is given the release until it has
 * passed. An Application that an earlier release left unwell keeps its slot, so a series of bad releases can't break more
 * Applications than one can.
 */
import type { SortedMap } from '../../lib/sorted-map.ts';
import { wasGiven, type App, type LiveApp } from '../application/app.ts';
import { isFresh } from '../application/comparison.ts';
import { hadItsSync } from '../application/progress.ts';
import { lastSyncFailed } from '../application/state.ts';

/** An Application's claim to a slot. */
export type Claim =
  /** It has been given the release. */
  | 'updating'
  /** It has been given the release's spec, and no sync yet. There can be more of these than slots, if `maxUpdate` is lowered. */
  | 'specOnly'
  /** It has not been given the release, and keeps the slot from an earlier one. */
  | 'unwell'
  /** The same, but a person has synced it since, so it is less urgent. */
  | 'unwellSyncedByHand'
  | 'none';

/** An Application that takes a slot, or queues for one. */
export interface Claimant {
  app: LiveApp;
  claim: Claim;
  /** `ready` may be started. `reserved` keeps its place in the queue, so that the order doesn't depend on which one Argo CD compares first. */
  queues?: 'ready' | 'reserved';
}

type Claimants = SortedMap<Claimant>;

/** Those with a claim go first. */
const PRIORITY: Record<Claim, number> = { updating: 0, specOnly: 0, unwell: 1, unwellSyncedByHand: 2, none: 3 };

export class Slots {
  private readonly claimants: Claimants;
  private readonly counts: Record<Claim, number>;
  /** Those without a claim for which a slot is kept while they are being compared. */
  private readonly reserving: Claimants;
  /** The slots that are kept for Applications which have had their turn in this plan. */
  private reserved = 0;
  /** More are broken than `maxFailures` allows. Until those have passed, nobody knows whether this release has the same fault. */
  readonly onlyBroken: boolean;

  constructor(
    all: Claimants,
    private readonly limit: number,
    maxFailures: number,
    private readonly unconfirmed: ReadonlySet<string>,
  ) {
    this.claimants = all.some(isUnwellAndWaits) ? all.mapped(givingWayToUnwell) : all;
    const counts = Object.fromEntries(this.claimants.counted(claimsOf));
    this.counts = { updating: 0, specOnly: 0, unwell: 0, unwellSyncedByHand: 0, none: 0, ...counts };
    this.reserving = this.claimants.where(reserves);
    this.onlyBroken = this.countBrokenToWaitFor() > maxFailures;
  }

  /**
   * Say there is one slot. A is Progressing from an earlier release, and so keeps the slot. B is broken, and a person has synced it
   * since, so it queues behind A. If A had to wait for B to be fixed, neither could start. So B does not count here.
   */
  private countBrokenToWaitFor(): number {
    const broken = this.claimants.where(isBroken);
    const counts = broken.counted(claimsOf);
    const slotsAreFull = this.counts.unwell >= this.limit && !counts.has('unwell');
    return broken.size - (slotsAreFull ? (counts.get('unwellSyncedByHand') ?? 0) : 0);
  }

  /** Those that are ready: by their claims, and then by name. */
  *queue(): Iterable<Claimant> {
    for (const [, claimants] of [...this.claimants.groupedBy(priorityIfReady)].sort(([a], [b]) => a - b))
      yield* claimants.values();
  }

  /** No Application has to wait for another. */
  get areEnoughForAll(): boolean {
    return this.claimants.size <= this.limit && !this.onlyBroken;
  }

  reserve({ claim }: Claimant): void {
    if (claim === 'none') this.reserved++;
  }

  waitsForBroken({ state }: LiveApp): boolean {
    return this.onlyBroken && !state.broken;
  }

  hasOneFor({ app, claim }: Claimant): boolean {
    const { updating, specOnly } = this.counts;
    const waitsForBroken = this.waitsForBroken(app);
    if (waitsForBroken && this.unconfirmed.has(app.name)) return false;
    if (claim === 'updating') return true;
    if (claim === 'specOnly') return updating < this.limit;
    const reserved = claim === 'none' ? this.reserved + this.reserving.countBefore(app.name) : 0;
    return !waitsForBroken && updating + specOnly + reserved + this.unwellAheadOf(app, claim) < this.limit;
  }

  take({ claim }: Claimant): void {
    this.counts[claim]--;
    this.counts.updating++;
  }

  private unwellAheadOf(app: LiveApp, claim: Claim): number {
    const { unwell, unwellSyncedByHand } = this.counts;
    if (claim === 'none') return unwell + unwellSyncedByHand;
    // Nothing is known to be wrong with it, so every unwell Application but itself goes first.
    if (hasOutdatedStatus(app)) return unwell + unwellSyncedByHand - 1;
    return claim === 'unwell' ? 0 : unwell;
  }
}

const claimsOf = ({ claim }: Claimant): Claim[] => [claim];
const isBroken = ({ app }: Claimant): boolean => app.state.broken === true;
const reserves = ({ claim, queues }: Claimant): boolean => queues === 'reserved' && claim === 'none';
const isUnwellAndWaits = ({ app, claim }: Claimant): boolean => claim !== 'updating' && mayBeUnwell(app);

function priorityIfReady({ claim, queues }: Claimant): number | undefined {
  return queues === 'ready' ? PRIORITY[claim] : undefined;
}

/** A spec alone deploys nothing, so a healthy Application that has only its spec gives way to unwell ones that wait for a sync. */
function givingWayToUnwell(claimant: Claimant): Claimant {
  return claimant.claim === 'specOnly' && !mayBeUnwell(claimant.app) ? { ...claimant, claim: 'none' } : claimant;
}

export function claimOf(app: LiveApp): Claim {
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
