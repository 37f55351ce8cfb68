/**
 * Delivers notices in the background. Each receiver gets its notices in order, and a receiver that is down delays no
 * other receiver.
 */
import { setMaxListeners } from 'node:events';
import { DEFAULT_NOTIFY_EVENTS, type Notification } from '../../api/policy.ts';
import { delayAfter, jittered, pause, type Backoff } from '../../lib/backoff.ts';
import { messageOf } from '../../lib/errors.ts';
import { canonical } from '../../lib/json.ts';
import type { Log, LogFields } from '../../lib/log.ts';
import { Semaphore } from '../../lib/semaphore.ts';
import { RefusedCall, type Call, type Caller } from './caller.ts';
import { statusText } from './measurements.ts';
import { payloadOf, type Notice } from './notice.ts';

const CONCURRENT_DELIVERIES = 8;
const MAX_WAITING_PER_RECEIVER = 1000;
const MAX_WAITING = 10_000;
const RETRY_FOR_MS = 15 * 60_000;
const BACKOFF: Backoff = { firstMs: 1000, maxMs: 60_000 };

interface Delivery {
  call: Omit<Call, 'body'>;
  body: Promise<string>;
  expires: number;
  /** The log fields name the receiver by its index in the policy, never by its URL. */
  fields: LogFields;
}

interface DeliveryFailure {
  reason: string;
  final: boolean;
  retryAfterMs?: number;
}

export class Notifier {
  private readonly slots = new Semaphore(CONCURRENT_DELIVERIES);
  private readonly queues = new Map<string, { length: number; end: Promise<void> }>();
  private readonly closing = new AbortController();
  private waiting = 0;

  constructor(
    private readonly caller: Caller,
    private readonly log: Log,
  ) {
    setMaxListeners(0, this.closing.signal);
  }

  send(targets: Notification[], namespace: string, notice: Notice, details?: Promise<Partial<Notice>>): void {
    const body = Promise.resolve(details).then(
      (more) => payloadOf({ ...notice, ...more }),
      () => payloadOf(notice),
    );
    const { event, set, release } = notice;
    for (const [index, { url = '', urlSecretRef, headers, events = DEFAULT_NOTIFY_EVENTS }] of targets.entries()) {
      if (!events.some((wanted) => wanted === event)) continue;
      this.enqueue({
        call: { namespace, url: urlSecretRef ?? url, headers },
        body,
        expires: Date.now() + RETRY_FOR_MS,
        fields: { set: `${notice.namespace}/${set}`, release, event, receiver: `notify[${index}]` },
      });
    }
  }

  /** Gives each waiting notice one last attempt. */
  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all([...this.queues.values()].map(({ end }) => end));
  }

  private enqueue(delivery: Delivery): void {
    const key = canonical([delivery.call.namespace, delivery.call.url]);
    const queue = this.queues.get(key) ?? { length: 0, end: Promise.resolve() };
    if (queue.length >= MAX_WAITING_PER_RECEIVER || this.waiting >= MAX_WAITING) {
      this.log.warn('A notification was dropped', { ...delivery.fields, reason: 'too many wait to be sent' });
      return;
    }
    this.queues.set(key, queue);
    queue.length++;
    this.waiting++;
    queue.end = queue.end.then(async () => {
      await this.deliver(delivery);
      this.waiting--;
      if (--queue.length === 0) this.queues.delete(key);
    });
  }

  private async deliver({ expires, fields, ...delivery }: Delivery): Promise<void> {
    const call = { ...delivery.call, body: await delivery.body };
    for (let attempts = 1; ; attempts++) {
      const failure = await this.slots.run(call.namespace, () => this.attempt(call));
      if (!failure) return;
      const { reason, final, retryAfterMs = 0 } = failure;
      const delay = Math.max(jittered(delayAfter(attempts, BACKOFF)), retryAfterMs);
      if (final || this.closing.signal.aborted || Date.now() + delay > expires) {
        this.log.warn('A notification was dropped', { ...fields, reason, attempts });
        return;
      }
      if (attempts === 1) this.log.warn('A notification failed and will be tried again', { ...fields, reason });
      await pause(delay, this.closing.signal);
    }
  }

  private async attempt(call: Call): Promise<DeliveryFailure | undefined> {
    try {
      const { status, headers } = await this.caller.call(call);
      if (status < 300) return undefined;
      const final = status < 500 && status !== 408 && status !== 429;
      return { reason: statusText(status), final, retryAfterMs: Number(headers['retry-after']) * 1000 || 0 };
    } catch (error) {
      return { reason: messageOf(error), final: error instanceof RefusedCall };
    }
  }
}
