import type { WorkQueue } from '../kube/queue.ts';
import { keyOf, parseKey, type Wait } from '../reconcile/world/world.ts';

const CHECK_EVERY_MS = 50;
/** A reconcile that has waited this long for one answer gives up its worker. */
const SUSPEND_AFTER_MS = 100;
/** A wait is reported once its server has answered nobody for this long. */
const SILENCE_MS = 3_000;
/**
 * A server that answers others may only be busy, as after a restart with many sets, and then every set would write its
 * status. So such a wait is reported only after this long.
 */
const BUSY_MS = 30_000;

export interface WaitsParts {
  queue: Pick<WorkQueue, 'suspend' | 'resume'>;
  /** A monotonic clock. */
  now: () => number;
  /** Every slot for a request to the API server is in use. */
  apiIsFull: () => boolean;
  /** Called once for each stretch in which the set is waiting. */
  report: (key: string, wait: Wait) => void;
}

interface PendingWait {
  wait: Wait;
  since: number;
  /** Whose answers to other calls show that it is only busy. */
  server: string | undefined;
}

/** Watches what the reconciles are waiting for. It frees their workers, and reports the waits that last. */
export class Waits {
  private readonly sets = new Map<string, { pending: Set<PendingWait>; reported: boolean }>();
  private readonly servers = new Map<string | undefined, { calls: number; answeredAt: number }>();
  private timer?: NodeJS.Timeout;

  constructor(private readonly parts: WaitsParts) {}

  /** Settles like `answer`. The last of a reconcile's waits ends only when the reconcile has a worker again. */
  async track<T>(key: string, wait: Wait, answer: Promise<T>): Promise<T> {
    const { queue, now } = this.parts;
    const entry = { wait, since: now(), server: wait.server ?? queueOfLane(key) };
    const set = this.sets.get(key) ?? { pending: new Set(), reported: false };
    const server = this.servers.get(entry.server) ?? { calls: 0, answeredAt: -Infinity };
    this.sets.set(key, set);
    this.servers.set(entry.server, server);
    set.pending.add(entry);
    server.calls++;
    this.timer ??= setTimeout(() => this.check(), CHECK_EVERY_MS).unref();
    try {
      const value = await answer;
      server.answeredAt = now();
      return value;
    } finally {
      set.pending.delete(entry);
      if (--server.calls === 0) this.servers.delete(entry.server);
      if (set.pending.size === 0 && this.sets.delete(key)) await queue.resume(key);
    }
  }

  private check(): void {
    const { queue, now, apiIsFull, report } = this.parts;
    this.timer = this.sets.size > 0 ? this.timer?.refresh() : undefined;
    for (const [key, set] of this.sets) {
      const [oldest] = set.pending;
      if (!oldest || now() - oldest.since < SUSPEND_AFTER_MS) continue;
      // The write may only be waiting for a slot. More reconciles or a status would add to the API server's load.
      if (oldest.wait.server === undefined && apiIsFull()) continue;
      queue.suspend(key);
      if (set.reported || now() < this.reportAt(oldest)) continue;
      set.reported = true;
      report(key, oldest.wait);
    }
  }

  private reportAt({ server, since }: PendingWait): number {
    // An admission webhook may hold up the writes of one set while the API server answers all others.
    const answeredAt = server === undefined ? since : (this.servers.get(server)?.answeredAt ?? since);
    return Math.min(Math.max(since, answeredAt) + SILENCE_MS, since + BUSY_MS);
  }
}

/** A lane's requests to the API server queue behind those of its set's other lanes. */
function queueOfLane(key: string): string | undefined {
  const { lane, ...set } = parseKey(key);
  return lane === undefined ? undefined : `the requests of ${keyOf(set)}`;
}
