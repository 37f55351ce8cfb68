import type { ApplicationSet } from '../api/applicationset.ts';
import { guardedSetOf } from '../api/deletion-guard.ts';
import type { LaneRollout } from '../api/lane.ts';
import type { ApplicationSetRollout } from '../api/rollout.ts';
import type { Observed } from '../argocd/application/observed.ts';
import type { WorkQueue } from '../kube/queue.ts';
import { canonical } from '../lib/json.ts';
import { needsAttention } from '../reconcile/lane/event-predicate.ts';
import type { Reconciler } from '../reconcile/reconciler.ts';
import {
  keyOf,
  laneKeyOf,
  LONGEST_WAIT_FOR_TURN_MS,
  parseKey,
  type Interest,
  type Listing,
  type Wait,
} from '../reconcile/world/world.ts';
import { Followers } from './followers.ts';
import { setKeyOf } from './lane-cache.ts';
import { Pace, type Batching } from './pace.ts';
import type { Metrics } from './telemetry/metrics.ts';

/** After work that can't be paused, a set rests for this share of its time, so that other sets get their turn. */
const REST_PER_BLOCKING_MS = 0.5;
/** The time of day may have jumped during that work. */
const LONGEST_REST_MS = 1_000;

/** The reconciler of a set, or of one of its lanes. */
type Reconcilable = Pick<Reconciler, 'reconcile'> &
  Partial<Pick<Reconciler, 'predicate' | 'reportWait' | 'lookForCommits'>> & {
    /** How long the last reconcile held the event loop. Only a dry run has such work. */
    blockingMs?: number;
  };

export type SetReconciler = Reconcilable &
  Pick<Reconciler, 'uid' | 'refresh' | 'lanes'> &
  Partial<Pick<Reconciler, 'checkInstallation'>>;

interface Scheduled<One> {
  reconciler: One;
  restUntil: number;
  /** Lanes share that of their set, so that many together are reconciled no more eagerly than one would be. */
  pace: Pace;
}

export interface SchedulerParts {
  /** It calls `Scheduler.process` for each key that is due. */
  queue: Pick<WorkQueue, 'add' | 'addAfter' | 'forget'>;
  /** `now` is the time of day, in which a reconciler names its next reconcile. `monotonic` measures durations. */
  clock: { now(): number; monotonic(): number };
  /** Returns nothing if there is no such set, or if it is not this controller's. */
  setOf: (namespace: string, name: string) => ApplicationSet | undefined;
  newReconciler: (key: string, uid: string | undefined) => SetReconciler;
  /** Every set is reconciled at least this often. */
  resyncMs: number;
  batching?: Batching;
  metrics: Pick<Metrics, 'observeReconcile' | 'forgetSet'>;
}

/** Keeps a reconciler for each set, and decides which change wakes which set or lane, and how soon. */
export class Scheduler {
  private readonly sets = new Map<string, Scheduled<SetReconciler>>();
  private readonly lanes = new WeakMap<Reconcilable, Scheduled<Reconcilable>>();
  private readonly followers = new Followers();
  private readonly competingWrites = new Map<string, number>();

  constructor(private readonly parts: SchedulerParts) {}

  onSetChange(key: string): void {
    this.parts.queue.add(key);
  }

  onRefreshAsked(key: string): void {
    this.sets.get(key)?.reconciler.refresh();
  }

  /** The reconcile of a set or a lane has been waiting for a while. The reconcile after it takes that out of the status again. */
  onLongWait(key: string, wait: Wait): void {
    this.scheduled(key)?.reconciler.reportWait?.(wait);
    this.wake(key, 0);
  }

  onApplicationChange(setKey: string, previous: Observed | undefined, next: Observed | undefined): void {
    // The first list reports every Application before any set has a reconciler.
    const known = this.sets.get(setKey);
    if (!known) return;
    const delayMs = this.delayAfterChange(known);
    const lane = known.reconciler.lanes?.laneOf((next ?? previous)?.name ?? '');
    // The set lists each Application's health, and keeps track of its owners and of those that are gone.
    if (lane) this.queueAfter(setKey, known, next ? delayMs : 0);
    const [key, scheduled] = lane ? [lane.key, this.scheduledLane(lane, known)] : [setKey, known];
    const { reconciler } = scheduled;
    const asked = asksForCommits(previous, next);
    if (asked) reconciler.lookForCommits?.();
    const urgent = asked || (reconciler.predicate?.isUrgent(previous, next) ?? true);
    const isProgress = !asked && next !== undefined && !needsAttention(previous, next);
    if (isProgress && lane?.leavesToTurn(urgent)) this.queueAfter(key, scheduled, LONGEST_WAIT_FOR_TURN_MS);
    else this.queueAfter(key, scheduled, urgent ? 0 : delayMs);
  }

  /** One of Argo CD's Secrets, projects or settings has changed. A reconciler that can tell wakes itself, if it uses that. */
  onInstallationChange(): void {
    for (const [key, { reconciler }] of this.sets) {
      if (reconciler.checkInstallation) reconciler.checkInstallation();
      else this.wake(key, 0);
    }
  }

  follow(key: string, interest: Interest | undefined): void {
    this.followers.set(key, interest);
  }

  onNeighbourChange(namespace: string, name: string, listings: Listing[], next?: Observed): void {
    const isBusy = next !== undefined && isOnItsWay(next);
    const { followers } = this;
    this.wakeFollowers(
      followers.ofApplication(namespace, name, listings),
      (key) => !isBusy && followers.endsWait(key, name),
    );
  }

  /** The set's status is summed up from those of its lanes. */
  onLaneChange(previous: LaneRollout | undefined, next: LaneRollout | undefined): void {
    const lane = next ?? previous;
    if (!lane) return;
    const key = setKeyOf(lane);
    this.wakeFollowersOf(lane);
    if (previous && inputsOf(previous) !== inputsOf(next)) this.wake(laneKeyOf(key, lane.spec.lane), 0);
    const isUrgent = headlineOf(previous) !== headlineOf(next);
    this.wake(key, isUrgent ? 0 : 'soon');
  }

  onRolloutChange(previous: ApplicationSetRollout | undefined, next: ApplicationSetRollout | undefined): void {
    if (previous && inputsOf(previous) !== inputsOf(next)) this.wake(keyOf(previous.metadata), 0);
    const rollout = next ?? previous;
    if (rollout) this.wakeFollowersOf(rollout);
    // Its set may have been deleted while no controller was running.
    if (!previous && next && guardedSetOf(next)) this.parts.queue.add(keyOf(next.metadata));
  }

  /** The stock controller has written something of this set that is ours to write. */
  onCompetingWrite(key: string): void {
    this.competingWrites.set(key, this.parts.clock.now());
    this.wake(key, 0);
  }

  lastCompetingWrite(key: string): number | undefined {
    return this.competingWrites.get(key);
  }

  forgetCompetingWrites(): void {
    this.competingWrites.clear();
  }

  /** A set that has no reconciler yet is either in the queue already, or not ours. */
  wake(key: string, delay: number | 'soon'): void {
    const known = this.scheduled(key);
    if (known) this.queueAfter(key, known, delay === 'soon' ? this.delayAfterChange(known) : delay);
  }

  /** For a change that any set may depend on, such as that of a policy. */
  wakeAll(): void {
    for (const [key, { reconciler }] of this.sets) {
      this.wake(key, 0);
      for (const lane of reconciler.lanes?.names ?? []) this.wake(laneKeyOf(key, lane), 0);
    }
  }

  /** Reconciles a set or a lane, and queues its next reconcile. After an error, that is left to the queue's backoff. */
  async process(key: string): Promise<void> {
    const { queue, clock, setOf, newReconciler, resyncMs, batching, metrics } = this.parts;
    const { namespace, name, lane } = parseKey(key);
    const set = setOf(namespace, name);
    if (lane === undefined) {
      if (!set) this.forget(key, { namespace, name });
      // A set that was deleted and made again under the same name inherits nothing.
      else if (!this.sets.has(key) || this.sets.get(key)?.reconciler.uid !== set.metadata.uid)
        this.sets.set(key, {
          reconciler: newReconciler(key, set.metadata.uid),
          restUntil: 0,
          pace: new Pace(batching),
        });
    }
    const known = this.scheduled(key);
    if (!set || !known) {
      queue.forget(key);
      return;
    }
    const startedAt = clock.monotonic();
    if (startedAt < restsUntil(known)) {
      this.wake(key, 0);
      return;
    }
    const wakeAt = await known.reconciler.reconcile(set);
    const endedAt = clock.monotonic();
    if (lane === undefined) known.pace.lanes = this.sets.get(key)?.reconciler.lanes?.count ?? 0;
    const forOthersMs = Math.min(
      Math.floor((known.reconciler.blockingMs ?? 0) * REST_PER_BLOCKING_MS),
      LONGEST_REST_MS,
    );
    known.restUntil = endedAt + Math.max(known.pace.restMs(endedAt), forOthersMs);
    metrics.observeReconcile(set.metadata, (endedAt - startedAt) / 1000);
    this.wake(key, Math.min(wakeAt - clock.now(), resyncMs));
  }

  private queueAfter(key: string, known: Scheduled<Reconcilable>, delayMs: number): void {
    const { queue, clock } = this.parts;
    queue.addAfter(key, Math.max(delayMs, restsUntil(known) - clock.monotonic()));
  }

  /** Counts a change for the set or lane, and returns how long the change may wait if it is not urgent. */
  private delayAfterChange({ pace }: Scheduled<Reconcilable>): number {
    const now = this.parts.clock.monotonic();
    pace.noteChange(now);
    return pace.delayMs(now);
  }

  private wakeFollowersOf({ metadata: { namespace = '', name } }: ApplicationSetRollout | LaneRollout): void {
    const { followers } = this;
    this.wakeFollowers(followers.ofRollout(namespace, name), (key) => followers.waitsFor(key, name));
  }

  private wakeFollowers(keys: string[], isUrgent: (key: string) => boolean): void {
    // The change counts once for a set, however many of its lanes follow it.
    const delays = new Map<Pace, number>();
    for (const key of keys) {
      const known = this.scheduled(key);
      if (!known) this.followers.set(key, undefined);
      else if (isUrgent(key)) this.wake(key, 0);
      else {
        const delayMs = delays.get(known.pace) ?? this.delayAfterChange(known);
        delays.set(known.pace, delayMs);
        this.wake(key, delayMs);
      }
    }
  }

  private scheduled(key: string): Scheduled<Reconcilable> | undefined {
    const known = this.sets.get(key);
    if (known) return known;
    const { lane: laneName, ...set } = parseKey(key);
    if (laneName === undefined) return undefined;
    const ofSet = this.sets.get(keyOf(set));
    const lane = ofSet?.reconciler.lanes?.get(laneName);
    return ofSet && lane && this.scheduledLane(lane, ofSet);
  }

  private scheduledLane(lane: Reconcilable, ofSet: Scheduled<SetReconciler>): Scheduled<Reconcilable> {
    const scheduled = this.lanes.get(lane) ?? { reconciler: lane, restUntil: 0, pace: ofSet.pace };
    this.lanes.set(lane, scheduled);
    return scheduled;
  }

  private forget(key: string, set: { namespace: string; name: string }): void {
    this.sets.delete(key);
    this.competingWrites.delete(key);
    this.parts.metrics.forgetSet(set);
  }
}

function restsUntil({ reconciler, restUntil }: Scheduled<Reconcilable>): number {
  return reconciler.predicate?.allHaveFinished ? 0 : restUntil;
}

function isOnItsWay({ refreshing, operation, comparison, health }: Observed): boolean {
  return refreshing || operation?.running === true || comparison.status !== 'Synced' || health === 'Progressing';
}

function headlineOf(lane: LaneRollout | undefined): string {
  const { phase, reason, observedSetGeneration } = lane?.status ?? {};
  return [phase, phase === 'Progressing' ? '' : reason, observedSetGeneration, lane?.metadata.generation].join();
}

/** What others write in an ApplicationSetRollout. The status is the controller's own, so a change of it wakes no set. */
function inputsOf(rollout: ApplicationSetRollout | undefined): string {
  const { generation, annotations, ownerReferences } = rollout?.metadata ?? {};
  return canonical({ generation, annotations, ownerReferences });
}

/** Someone has refreshed a pinned Application, and so expects a new commit to be noticed. Our own refreshes change its record. */
function asksForCommits(previous: Observed | undefined, next: Observed | undefined): boolean {
  return Boolean(
    next?.pinnedTo &&
    next.refreshing &&
    !previous?.refreshing &&
    previous?.record.refresh?.at === next.record.refresh?.at,
  );
}
