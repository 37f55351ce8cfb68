/** The connection to the API server. It limits concurrent requests, retries where that is safe, and watches. */
import { setMaxListeners } from 'node:events';
import type { KubeObject } from '../api/kubernetes.ts';
import { delayAfter, jittered, pause, type Backoff } from '../lib/backoff.ts';
import { Semaphore } from '../lib/semaphore.ts';
import { ApiError, hasStatus, WriteRefusedError, type KubeApi, type ListQuery } from './api.ts';
import { Client, type Call, type Verb } from './client.ts';
import { loadTarget, type KubeFlags, type HostEnvironment } from './kubeconfig.ts';
import { collectionPath, queryString } from './paths.ts';
import { parseAnswer, Transport, type Exchange } from './transport.ts';

const DEFAULTS = { maxConcurrentRequests: 16, requestTimeoutMs: 70_000, watchIdleTimeoutMs: 90_000 };
const RETRY: Backoff = { firstMs: 100, maxMs: 2000 };
const READ_ATTEMPTS = 4;
const THROTTLED_ATTEMPTS = 10;

export interface RequestRecord {
  verb: Verb;
  resource: string;
  /** 0 when no answer came. */
  status: number;
  seconds: number;
}

export interface ConnectOptions extends KubeFlags, HostEnvironment {
  maxConcurrentRequests?: number;
  /** The limit on the concurrent requests of one caller. As many are kept for idle callers. See `forCaller`. */
  maxRequestsPerCaller?: number;
  /** The default is just over the API server's own limit, so that a write we give up on can't land later. */
  requestTimeoutMs?: number;
  watchIdleTimeoutMs?: number;
  /** Asked just before each write goes out. If it says no, the write fails with a `WriteRefusedError`. */
  mayWrite?: () => boolean;
  /** Called after every attempt, retries included. */
  onRequest?: (record: RequestRecord) => void;
}

export interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: T;
}

export interface WatchRequest<T> {
  query: ListQuery;
  resourceVersion: string;
  /** When the server is to end the watch. The default is about half of the idle timeout. */
  seconds?: number;
  signal: AbortSignal;
  onEvent: (event: WatchEvent<T>) => void;
}

interface WatchFailure {
  type: 'ERROR';
  object: { code?: number; message?: string };
}

/** Reads the configuration. Nothing is sent until the first request. */
export async function connect(options: ConnectOptions = {}): Promise<Connection> {
  const target = await loadTarget(options);
  return new Connection(new Transport(target), target.namespace, options);
}

/** Requests wait in one queue for each resource, and the queues take turns. `forCaller` adds a queue for a caller. */
export class Connection extends Client {
  readonly watchIdleTimeoutMs: number;
  private readonly slots: Semaphore;
  private readonly closing = new AbortController();

  constructor(
    readonly transport: Transport,
    /** From the flag, the context or the service account. */
    readonly namespace: string,
    private readonly options: ConnectOptions,
  ) {
    super((call) => this.queue(call.resource.plural, call));
    this.slots = new Semaphore(
      options.maxConcurrentRequests ?? DEFAULTS.maxConcurrentRequests,
      options.maxRequestsPerCaller,
      options.maxRequestsPerCaller,
    );
    this.watchIdleTimeoutMs = options.watchIdleTimeoutMs ?? DEFAULTS.watchIdleTimeoutMs;
    setMaxListeners(0, this.closing.signal);
  }

  get waitingRequests(): number {
    return this.slots.waiting;
  }

  /** Whether every slot for a request is in use. */
  get isFull(): boolean {
    return this.slots.isFull;
  }

  /** Requests that wait only behind those of the same caller, such as one set. Cheap to make and to drop. */
  forCaller(caller: string): Client {
    return new Client((call) => this.queue(caller, call));
  }

  /** For the Lease: requests that are sent at once and only once, whatever `mayWrite` says. */
  unqueued(timeoutMs: number): KubeApi {
    return new Client((call) => this.attempt(call, { timeoutMs }));
  }

  /**
   * Resolves when the server ends the watch. We ask the server to end it well within the idle timeout, so a watch that
   * is silent for that long is dead, even if no object has changed.
   */
  async watch<T extends KubeObject>({
    query,
    resourceVersion,
    seconds,
    signal,
    onEvent,
  }: WatchRequest<T>): Promise<void> {
    const { resource, namespace, labelSelector, fieldSelector } = query;
    const timeoutSeconds = String(seconds ?? Math.max(1, Math.floor(jittered(this.watchIdleTimeoutMs / 2) / 1000)));
    const parameters = { watch: 'true', allowWatchBookmarks: 'true', resourceVersion, timeoutSeconds };
    const path = collectionPath(resource, namespace) + queryString({ ...parameters, labelSelector, fieldSelector });
    const onText = splitLines((line) => {
      const event = parseAnswer(line) as WatchEvent<T> | WatchFailure;
      if (event.type === 'ERROR') throw new ApiError(event.object.code ?? 500, event.object.message ?? 'watch failed');
      onEvent(event);
    });
    const call: Call = { verb: 'watch', method: 'GET', resource, path, signal };
    await this.attempt(call, { timeoutMs: seconds ? 2 * seconds * 1000 : this.watchIdleTimeoutMs, onText });
  }

  /** Fails the requests in flight and all later requests. */
  close(): void {
    this.closing.abort();
    this.transport.close();
  }

  /** A request keeps its slot while it waits to retry, so a struggling server gets fewer requests, not more. */
  protected queue(caller: string, call: Call): Promise<string> {
    const timeoutMs = this.options.requestTimeoutMs ?? DEFAULTS.requestTimeoutMs;
    const permitted = call.method === 'GET' ? undefined : this.options.mayWrite;
    return this.slots.run(caller, async () => {
      for (let attempts = 1; ; attempts++) {
        try {
          return await this.attempt(call, { timeoutMs, permitted });
        } catch (error) {
          if (!(error instanceof ApiError) || !mayRetry(call, error, attempts)) throw error;
          await pause(jittered(error.retryAfterMs ?? delayAfter(attempts, RETRY)), call.signal ?? this.closing.signal);
        }
      }
    });
  }

  private async attempt(call: Call, limits: Pick<Exchange, 'timeoutMs' | 'permitted' | 'onText'>): Promise<string> {
    const { verb, resource, method, path, contentType, signal, maxLength } = call;
    // The transport asks again at the last moment. Asking here too saves a connection for each refused write.
    if (limits.permitted?.() === false) throw new WriteRefusedError();
    const startedAt = performance.now();
    let status = 0;
    try {
      const answer = await this.transport.send({
        method,
        path,
        contentType,
        signal,
        maxLength,
        body: call.body && JSON.stringify(call.body),
        ...limits,
      });
      status = answer.status;
      return answer.text;
    } catch (error) {
      if (error instanceof ApiError) status = error.status;
      throw error;
    } finally {
      this.options.onRequest?.({
        verb,
        resource: resource.plural,
        status,
        seconds: (performance.now() - startedAt) / 1000,
      });
    }
  }
}

/** A 429 says that nothing was done. After any other failure a write may have happened, so its caller decides. */
function mayRetry(call: Call, error: ApiError, attempts: number): boolean {
  if (error.status === 429) return attempts < THROTTLED_ATTEMPTS;
  return call.method === 'GET' && attempts < READ_ATTEMPTS && hasStatus(error, 0, 500, 502, 503, 504);
}

function splitLines(onLine: (line: string) => void): (text: string) => void {
  let unfinished = '';
  return (text) => {
    let start = 0;
    for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', start)) {
      const line = unfinished + text.slice(start, end);
      unfinished = '';
      start = end + 1;
      if (line) onLine(line);
    }
    unfinished += text.slice(start);
  };
}
