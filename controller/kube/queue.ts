/**
 * A queue of keys to reconcile. A key that is added twice is queued once, and is never reconciled by two workers at
 * once.
 */
import { delayAfter, type Backoff } from '../lib/backoff.ts';
import { messageOf } from '../lib/errors.ts';
import type { Log } from '../lib/log.ts';

const RETRY: Backoff = { firstMs: 50, maxMs: 60_000 };
/** Beyond this, setTimeout fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface QueueOptions {
  workers: number;
  /** One reconcile. If it fails, the key is queued again after a delay, which doubles until a reconcile succeeds. */
  process: (key: string) => Promise<void>;
  log: Log;
  backoff?: Backoff;
}

export interface QueueStats {
  depth: number;
  active: number;
  /** Reconciles that have ended. This field and `longestPassSeconds` are named after their metrics. */
  passes: number;
  retries: number;
  oldestWaitSeconds: number;
  longestPassSeconds: number;
}

export class WorkQueue {
  /** The keys that wait for a worker, oldest first, each with the time at which it was queued. */
  private readonly ready = new Map<string, number>();
  private readonly active = new Map<string, { since: number; done: Promise<void> }>();
  /** Keys that were added during their reconcile, which may have read the object before it changed. */
  private readonly dirty = new Set<string>();
  /** The active keys that have given up their worker. */
  private readonly suspended = new Set<string>();
  /** The suspended keys that want a worker again. They go before the keys in `ready`. */
  private readonly resuming = new Map<string, () => void>();
  private readonly delayed = new Map<string, { dueAt: number; timer: NodeJS.Timeout }>();
  private readonly failures = new Map<string, number>();
  private state: 'new' | 'running' | 'stopped' = 'new';
  private dispatching?: NodeJS.Immediate;
  private reconciles = 0;
  private retries = 0;

  constructor(private readonly options: QueueOptions) {}

  /** Until this is called, keys are queued but not reconciled. */
  start(): void {
    if (this.state === 'new') this.state = 'running';
    this.wake();
  }

  /** Resolves when the running reconciles have ended. No new reconcile starts. */
  async stop(): Promise<void> {
    this.state = 'stopped';
    for (const { timer } of this.delayed.values()) clearTimeout(timer);
    this.delayed.clear();
    this.ready.clear();
    for (const key of this.suspended) this.unsuspend(key);
    await Promise.all([...this.active.values()].map(({ done }) => done));
  }

  add(key: string): void {
    if (this.state === 'stopped' || this.ready.has(key)) return;
    if (this.active.has(key)) this.dirty.add(key);
    else this.ready.set(key, performance.now());
    this.wake();
  }

  /** A key has one timer: the earliest that was asked for. A reconcile that begins before it is due takes its place. */
  addAfter(key: string, delayMs: number): void {
    if (delayMs <= 0) {
      this.add(key);
      return;
    }
    const dueAt = performance.now() + delayMs;
    const pending = this.delayed.get(key);
    if (this.state === 'stopped' || !(dueAt < (pending?.dueAt ?? Infinity))) return;
    clearTimeout(pending?.timer);
    const timer = setTimeout(
      () => {
        this.delayed.delete(key);
        this.addAfter(key, dueAt - performance.now());
      },
      Math.min(Math.ceil(delayMs), LONGEST_TIMER_MS),
    );
    this.delayed.set(key, { dueAt, timer });
  }

  /** Drops the timer and the backoff of a key whose object is gone. */
  forget(key: string): void {
    this.dropTimer(key);
    this.failures.delete(key);
  }

  /** Frees the worker of a reconcile that is only waiting. The key stays active, so it gets no second reconcile. */
  suspend(key: string): void {
    if (this.state !== 'running' || !this.active.has(key) || this.suspended.has(key)) return;
    this.suspended.add(key);
    this.wake();
  }

  /** Resolves when the key's reconcile has a worker again. */
  async resume(key: string): Promise<void> {
    if (!this.suspended.has(key) || this.resuming.has(key)) return;
    await new Promise<void>((resolve) => {
      this.resuming.set(key, resolve);
      this.wake();
    });
  }

  stats(): QueueStats {
    const now = performance.now();
    return {
      depth: this.ready.size,
      active: this.active.size,
      passes: this.reconciles,
      retries: this.retries,
      oldestWaitSeconds: (now - (this.ready.values().next().value ?? now)) / 1000,
      longestPassSeconds: (now - (this.active.values().next().value?.since ?? now)) / 1000,
    };
  }

  /**
   * Reconciles start after the pending I/O, so a burst of events causes one reconcile and can't delay the Lease's
   * renewal.
   */
  private wake(): void {
    if (this.state !== 'running' || this.ready.size + this.resuming.size === 0) return;
    this.dispatching ??= setImmediate(() => {
      this.dispatching = undefined;
      for (const key of this.resuming.keys()) {
        if (!this.hasFreeWorker()) return;
        this.unsuspend(key);
      }
      for (const key of this.ready.keys()) {
        if (!this.hasFreeWorker()) return;
        this.ready.delete(key);
        this.dropTimer(key);
        // The key is marked active first, because its own reconcile may add it again.
        this.active.set(key, { since: performance.now(), done: Promise.resolve().then(() => this.reconcile(key)) });
      }
    });
  }

  private dropTimer(key: string): void {
    clearTimeout(this.delayed.get(key)?.timer);
    this.delayed.delete(key);
  }

  private hasFreeWorker(): boolean {
    return this.active.size - this.suspended.size < this.options.workers;
  }

  private unsuspend(key: string): void {
    this.suspended.delete(key);
    this.resuming.get(key)?.();
    this.resuming.delete(key);
  }

  private async reconcile(key: string): Promise<void> {
    try {
      await this.options.process(key);
      this.failures.delete(key);
    } catch (error) {
      this.retry(key, error);
    }
    this.reconciles++;
    this.active.delete(key);
    this.unsuspend(key);
    if (this.dirty.delete(key)) this.add(key);
    this.wake();
  }

  private retry(key: string, error: unknown): void {
    const failures = (this.failures.get(key) ?? 0) + 1;
    const retryInMs = delayAfter(failures, this.options.backoff ?? RETRY);
    this.failures.set(key, failures);
    this.retries++;
    this.options.log.error('A reconcile failed', { key, error: messageOf(error), retryInMs });
    this.addAfter(key, retryInMs);
  }
}
