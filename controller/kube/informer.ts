/** Keeps a projection of every object that a query matches: list, watch, and list again when the watch can't resume. */
import type { KubeObject } from '../api/kubernetes.ts';
import { delayAfter, jittered, pause, type Backoff } from '../lib/backoff.ts';
import { messageOf } from '../lib/errors.ts';
import type { Log } from '../lib/log.ts';
import { ApiError, hasStatus, type ListQuery } from './api.ts';
import type { Connection, WatchEvent } from './connection.ts';
import { Store, type Snapshot } from './store.ts';

const RETRY: Backoff = { firstMs: 100, maxMs: 5000 };
/** We never ask for a watch shorter than a second, so a watch that ends sooner without an event was cut off. */
const SHORTEST_WATCH_MS = 900;
const CLOCK_TOLERANCE_MS = 100;

export interface InformerOptions<Raw, View> {
  connection: Connection;
  query: ListQuery;
  /** The part of an object to keep, or `undefined` to leave the object out. Returning `previous` means no change. */
  project: (raw: Raw, previous: View | undefined) => View | undefined;
  /** Called once the store holds `next`, also for the first list and for our own writes. */
  onChange?: (previous: View | undefined, next: View | undefined) => void;
  /** Given for a resource that the caller can do without: `start` then resolves even if its CRD is missing. */
  onMissingChange?: () => void;
  /** The caller reads nothing until `start` has resolved, so the first list may enter the store bit by bit. */
  awaitsStart?: boolean;
  /** How long each watch lasts. Given by a caller that reads `freshness`, which advances as each watch ends. */
  watchSeconds?: number;
  log: Log;
}

export interface WatchStats {
  resource: string;
  started: boolean;
  healthy: boolean;
  /** The informer has started, but for too long has received nothing, not even a page of its first list. */
  dead: boolean;
  objects: number;
  lists: number;
  failures: number;
}

export interface Freshness {
  /** The store has every change up to this time. It is wall-clock time, since the monotonic clock stops while a laptop sleeps. */
  currentAt: number;
  /** Why a list or a watch has failed since then. */
  failure?: string;
}

export class Informer<Raw extends KubeObject, View> {
  /** The API server has said that it doesn't know the resource, and has not listed it since. */
  missing = false;
  freshness: Freshness = { currentAt: -Infinity };
  private readonly store: Store<Raw, View>;
  private readonly stopping = new AbortController();
  private firstList?: Promise<void>;
  private mustList = true;
  private lastContactAt = -Infinity;
  /** When it was started, or last got a page of its first list, or last heard that the resource is missing. */
  private startingAt = Infinity;
  private lists = 0;
  private failures = 0;
  private failuresInARow = 0;

  constructor(private readonly options: InformerOptions<Raw, View>) {
    this.store = new Store({
      project: (raw, previous) => this.project(raw, previous),
      onChange: (previous, next) => this.notify(previous, next),
    });
  }

  /** Resolves once the store holds a whole list. It keeps trying until then, and fails only if it is stopped first. */
  start(): Promise<void> {
    return (this.firstList ??= new Promise((resolve, reject) => {
      this.startingAt = performance.now();
      const stopped = (): void => reject(new Error(`stopped before ${this.resource} were listed`));
      this.run(resolve).then(stopped, reject);
    }));
  }

  stop(): void {
    this.stopping.abort();
  }

  get(namespace: string | undefined, name: string): View | undefined {
    return this.store.get(namespace, name);
  }

  values(): IterableIterator<View> {
    return this.store.values();
  }

  /** Stores the object that one of our writes returned, so that the next read doesn't have to wait for the watch. */
  accept(raw: Raw): void {
    const { query } = this.options;
    const inScope = query.namespace === undefined || query.namespace === raw.metadata.namespace;
    if (inScope) this.store.accept(raw);
  }

  /** Removes an object that we have deleted. An object with finalizers stays until the watch reports its deletion. */
  forget(namespace: string | undefined, name: string, uid: string): void {
    this.store.forget(namespace, name, uid);
  }

  /**
   * True if the informer has listed, and has had contact with the server within twice the idle timeout. That leaves
   * time to replace one dead watch.
   */
  healthy(): boolean {
    return !this.stopped() && this.isRecent(this.lastContactAt);
  }

  stats(): WatchStats {
    const { resource, lists, failures } = this;
    const healthy = this.healthy();
    const dead = !healthy && !this.stopped() && !this.isRecent(this.startingAt);
    return {
      resource,
      started: this.firstList !== undefined,
      healthy,
      dead,
      objects: this.store.size,
      lists,
      failures,
    };
  }

  private isRecent(time: number): boolean {
    return performance.now() - time < 2 * this.options.connection.watchIdleTimeoutMs;
  }

  private get resource(): string {
    return this.options.query.resource.plural;
  }

  private stopped(): boolean {
    return this.stopping.signal.aborted;
  }

  private async run(onListed: () => void): Promise<void> {
    while (!this.stopped()) {
      try {
        if (this.mustList) await this.list();
        onListed();
        await this.watch();
      } catch (error) {
        if (hasStatus(error, 404) && this.options.onMissingChange) {
          this.setMissing(true);
          // A restart would not bring the CRD back, so the informer does not count as dead.
          this.startingAt = performance.now();
          onListed();
        }
        if (!this.stopped()) await this.recover(error);
      }
    }
  }

  private async list(): Promise<void> {
    const { connection, query } = this.options;
    const snapshot: Snapshot<View> = new Map();
    const startedAt = Date.now();
    let version = '';
    for await (const page of connection.pages<Raw>(query, this.stopping.signal)) {
      for (const raw of page.items) this.store.collect(snapshot, raw);
      version = page.resourceVersion;
      if (this.lists === 0) this.startingAt = performance.now();
    }
    const fills = this.options.awaitsStart && this.lists === 0 && !this.missing && this.store.size === 0;
    if (fills) await this.store.fill(snapshot, version);
    this.mustList = false;
    // A list shows the moment at which it began. The first counts from its end, or a long one would be of no use.
    this.freshness = { currentAt: this.lists === 0 ? Date.now() : startedAt };
    this.lists++;
    this.lastContactAt = performance.now();
    if (!fills) this.store.replace(snapshot, version);
    this.setMissing(false);
  }

  private setMissing(missing: boolean): void {
    if (this.missing === missing) return;
    this.missing = missing;
    this.options.onMissingChange?.();
  }

  private async watch(): Promise<void> {
    const { connection, query, watchSeconds: seconds } = this.options;
    const startedAt = performance.now();
    const dueAt = Date.now() + (seconds ?? Infinity) * 1000;
    await connection.watch<Raw>({
      query,
      resourceVersion: this.store.resourceVersion,
      seconds,
      signal: this.stopping.signal,
      onEvent: (event) => this.apply(event),
    });
    const cut = this.lastContactAt < startedAt && performance.now() - startedAt < SHORTEST_WATCH_MS;
    if (cut) throw new ApiError(0, 'the watch ended as soon as it began');
    // A watch that ends early may have left changes unsent. One that ends late says nothing about the time after it was due. If this
    // process was suspended, the end may even be read before the watch's overdue timeout fires, and must then not count either.
    const lateMs = Date.now() - dueAt;
    if (lateMs >= -CLOCK_TOLERANCE_MS && lateMs < (seconds ?? 0) * 1000) this.freshness = { currentAt: dueAt };
    this.recordContact();
  }

  private apply({ type, object }: WatchEvent<Raw>): void {
    if (this.stopped()) return;
    if (type === 'BOOKMARK') this.store.bookmark(object.metadata.resourceVersion ?? '');
    else if (type === 'DELETED') this.store.remove(object);
    else this.store.update(object);
    this.recordContact();
  }

  private recordContact(): void {
    this.lastContactAt = performance.now();
    this.failuresInARow = 0;
  }

  private async recover(error: unknown): Promise<void> {
    const fields = { resource: this.resource, error: messageOf(error) };
    if (hasStatus(error, 410)) this.options.log.debug('The watch expired; listing again', fields);
    else {
      const failed = `Cannot ${this.mustList ? 'list' : 'watch'} ${this.resource}`;
      this.freshness = { ...this.freshness, failure: `${failed}: ${fields.error}` };
      this.options.log.warn(`${failed}; trying again`, fields);
    }
    // 410: our version is too old for the server. 504: it is too new. 500: the server can't send what follows it.
    // 404: its CRD is gone, and a new one starts afresh.
    if (hasStatus(error, 404, 410, 500, 504)) this.mustList = true;
    this.failures++;
    const retryAfterMs = error instanceof ApiError ? (error.retryAfterMs ?? 0) : 0;
    await pause(jittered(Math.max(retryAfterMs, delayAfter(++this.failuresInARow, RETRY))), this.stopping.signal);
  }

  /** An object that can't be read keeps its last view: dropping it would look like a deletion. */
  private project(raw: Raw, previous: View | undefined): View | undefined {
    try {
      return this.options.project(raw, previous);
    } catch (error) {
      const { namespace, name } = raw.metadata;
      this.options.log.error('Cannot read an object', {
        resource: this.resource,
        namespace,
        name,
        error: messageOf(error),
      });
      return previous;
    }
  }

  private notify(previous: View | undefined, next: View | undefined): void {
    try {
      this.options.onChange?.(previous, next);
    } catch (error) {
      this.options.log.error('Cannot handle a change', { resource: this.resource, error: messageOf(error) });
    }
  }
}
