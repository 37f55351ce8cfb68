/** Leader election on a Lease, by the same rules as client-go's, so that the two can share one. */
import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { KubeObject, Resource } from '../api/kubernetes.ts';
import { jittered, pause } from '../lib/backoff.ts';
import { messageOf } from '../lib/errors.ts';
import { canonical } from '../lib/json.ts';
import type { Log } from '../lib/log.ts';
import { hasStatus, type KubeApi, type ObjectRef } from './api.ts';
import type { Connection } from './connection.ts';

export const LEASES: Resource = { group: 'coordination.k8s.io', version: 'v1', plural: 'leases', kind: 'Lease' };

export interface Lease extends KubeObject {
  spec?: {
    holderIdentity?: string;
    leaseDurationSeconds?: number;
    acquireTime?: string;
    renewTime?: string;
    leaseTransitions?: number;
  };
}

export interface LeaseTiming {
  /** How long others wait after the last renewal that they saw. */
  durationMs: number;
  /** How long we lead after sending a renewal that succeeded. What is left of the duration lets our writes land. */
  renewDeadlineMs: number;
  renewEveryMs: number;
  /** How often a standby looks. It doesn't watch, as the stock role allows only `get` and `update` on its Lease. */
  pollEveryMs: number;
}

const TIMING: LeaseTiming = { durationMs: 15_000, renewDeadlineMs: 10_000, renewEveryMs: 2000, pollEveryMs: 750 };

export interface ElectionOptions {
  connection: Connection;
  namespace: string;
  name: string;
  log: Log;
  /** Called once if leadership ends other than by `stop`. This election does not resume: exit, or start a new one. */
  onLost?: () => void;
  identity?: string;
  /** What the holder adds to the Lease's annotations. */
  annotations?: (identity: string) => Record<string, string>;
  timing?: Partial<LeaseTiming>;
}

export class LeaderElection {
  readonly identity: string;
  private readonly timing: LeaseTiming;
  private readonly api: KubeApi;
  private readonly ref: ObjectRef;
  private readonly stopping = new AbortController();
  private running?: Promise<void>;
  private leadsUntil = -Infinity;
  /** The Lease as we last wrote it, which saves a read before the next renewal. */
  private written?: Lease;
  /** Expiry counts from when we saw the Lease's spec change. Its own timestamps come from another machine's clock. */
  private seen = { record: '', at: 0 };
  private lastError?: string;

  constructor(private readonly options: ElectionOptions) {
    this.identity = options.identity ?? `${hostname()}_${randomUUID()}`;
    this.timing = { ...TIMING, ...options.timing };
    this.api = options.connection.unqueued(this.timing.renewDeadlineMs / 2);
    this.ref = { resource: LEASES, namespace: options.namespace, name: options.name };
  }

  /** Reads the monotonic clock, so the answer is right even just after the process was suspended. */
  isLeader(): boolean {
    return !this.stopped() && performance.now() < this.leadsUntil;
  }

  /** Resolves with true on becoming the leader, or with false if stopped first. */
  start(): Promise<boolean> {
    const elected = this.campaign();
    this.running = elected.then((won) => (won ? this.lead() : undefined));
    return elected;
  }

  /** Returns the Lease up, so that a standby need not wait for it to expire. Let writes in flight end first. */
  async stop(): Promise<void> {
    this.stopping.abort();
    if (!this.running) return;
    await this.running;
    try {
      const lease = await this.api.get<Lease>(this.ref);
      if (lease?.spec?.holderIdentity !== this.identity) return;
      const spec = { ...lease.spec, holderIdentity: '', leaseDurationSeconds: 1, renewTime: microTime() };
      await this.api.replace(this.ref, { ...lease, spec });
    } catch (error) {
      this.options.log.warn('Cannot release the Lease', { lease: this.ref.name, error: messageOf(error) });
    }
  }

  private stopped(): boolean {
    return this.stopping.signal.aborted;
  }

  private async campaign(): Promise<boolean> {
    const fields = { lease: this.ref.name, identity: this.identity };
    this.options.log.info('Waiting for the Lease', fields);
    while (!this.stopped()) {
      await this.claim(Infinity);
      if (this.isLeader()) {
        this.options.log.info('Became the leader', fields);
        return true;
      }
      await pause(jittered(this.timing.pollEveryMs), this.stopping.signal);
    }
    return false;
  }

  private async lead(): Promise<void> {
    while (this.isLeader()) {
      const period = this.written ? this.timing.renewEveryMs : this.timing.pollEveryMs;
      await pause(Math.min(period, this.leadsUntil - performance.now()), this.stopping.signal);
      if (this.isLeader()) await this.claim(this.leadsUntil);
    }
    if (this.stopped()) return;
    this.options.log.error('Lost the Lease', { lease: this.ref.name, identity: this.identity });
    this.options.onLost?.();
  }

  /**
   * Takes or renews the Lease. An answer after `deadline` is ignored, because leadership that has expired doesn't
   * resume.
   */
  private async claim(deadline: number): Promise<void> {
    const startedAt = performance.now();
    try {
      const lease = this.written ?? (await this.api.get<Lease>(this.ref));
      this.written = undefined;
      if (lease && this.heldByAnother(lease)) {
        this.leadsUntil = -Infinity;
        return;
      }
      const next = this.claimed(lease);
      this.written = await (lease ? this.api.replace(this.ref, next) : this.api.create(LEASES, next));
      if (performance.now() < deadline) this.leadsUntil = startedAt + this.timing.renewDeadlineMs;
      this.lastError = undefined;
    } catch (error) {
      const message = messageOf(error);
      if (hasStatus(error, 409) || message === this.lastError) return;
      this.lastError = message;
      this.options.log.warn('Cannot claim the Lease', { lease: this.ref.name, error: message });
    }
  }

  private heldByAnother({ spec = {} }: Lease): boolean {
    const record = canonical(spec);
    if (record !== this.seen.record) this.seen = { record, at: performance.now() };
    if (!spec.holderIdentity || spec.holderIdentity === this.identity) return false;
    const durationMs = spec.leaseDurationSeconds ? spec.leaseDurationSeconds * 1000 : this.timing.durationMs;
    return performance.now() < this.seen.at + durationMs;
  }

  private claimed(lease: Lease | undefined): Lease {
    const now = microTime();
    const ours = lease?.spec?.holderIdentity === this.identity;
    const term = { acquireTime: now, leaseTransitions: lease ? (lease.spec?.leaseTransitions ?? 0) + 1 : 0 };
    const metadata = lease?.metadata ?? { namespace: this.ref.namespace, name: this.ref.name };
    return {
      metadata: { ...metadata, annotations: { ...metadata.annotations, ...this.options.annotations?.(this.identity) } },
      spec: {
        ...lease?.spec,
        ...(!ours && term),
        holderIdentity: this.identity,
        leaseDurationSeconds: Math.ceil(this.timing.durationMs / 1000),
        renewTime: now,
      },
    };
  }
}

/** The API server takes exactly six decimals here. */
function microTime(): string {
  return new Date().toISOString().replace('Z', '000Z');
}
