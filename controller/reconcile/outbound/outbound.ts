/** The calls that a RolloutPolicy asks for: checks and notifications. */
import { fillQuery, fillUrl, placeholderProblems, type CheckValues } from '../../api/placeholders.ts';
import type { Check, Notification } from '../../api/policy.ts';
import type { KubeApi } from '../../kube/api.ts';
import { messageOf } from '../../lib/errors.ts';
import type { Log } from '../../lib/log.ts';
import { Semaphore } from '../../lib/semaphore.ts';
import { Caller } from './caller.ts';
import { httpMeasurement, inconclusive, prometheusMeasurement, type Measurement } from './measurements.ts';
import type { Notice } from './notice.ts';
import { Notifier } from './notifier.ts';

export type { CheckValues, Measurement, Notice };

const CONCURRENT_CHECKS = { inAll: 64, ofOneSet: 16, keptForIdleSets: 32 };
const STOP_GRACE_MS = 2000;

export class Outbound {
  private readonly stopped = new AbortController();
  private readonly slots = new Semaphore(
    CONCURRENT_CHECKS.inAll,
    CONCURRENT_CHECKS.ofOneSet,
    CONCURRENT_CHECKS.keptForIdleSets,
  );
  private readonly caller: Caller;
  private readonly notifier: Notifier;

  constructor({ api, allowedHosts, log }: { api: KubeApi; allowedHosts: string[]; log: Log }) {
    this.caller = new Caller(api, allowedHosts, this.stopped.signal);
    this.notifier = new Notifier(this.caller, log);
  }

  /**
   * Never rejects. Sets take turns, so a set with many Applications or an unresponsive server can't starve the other
   * sets.
   */
  measure(check: Check, policyNamespace: string, values: CheckValues): Promise<Measurement> {
    return this.slots
      .run(`${values.namespace}/${values.set}`, () => this.runCheck(check, policyNamespace, values))
      .catch((error: unknown) => inconclusive(messageOf(error)));
  }

  /** Returns at once. The notice keeps its place in line while it waits for `details`. What can't be delivered is logged. */
  notify(targets: Notification[], policyNamespace: string, notice: Notice, details?: Promise<Partial<Notice>>): void {
    this.notifier.send(targets, policyNamespace, notice, details);
  }

  /** Gives waiting notifications a moment to be sent, then aborts every request. */
  async stop(): Promise<void> {
    const grace = setTimeout(() => this.stopped.abort(), STOP_GRACE_MS);
    await this.notifier.close();
    clearTimeout(grace);
    this.stopped.abort();
  }

  private async runCheck(check: Check, namespace: string, values: CheckValues): Promise<Measurement> {
    const { prometheus, http } = check;
    const [problem] = placeholderProblems(check);
    if (problem) return inconclusive(problem);
    if (http && !prometheus) {
      return httpMeasurement(
        await this.caller.call({ namespace, url: fillUrl(http.url, values), headers: http.headers }),
      );
    }
    if (http || !prometheus) return inconclusive('a check needs exactly one of prometheus and http');
    if (prometheus.min === undefined && prometheus.max === undefined)
      return inconclusive('prometheus needs min or max');
    const url = queryUrl(fillUrl(prometheus.address, values), fillQuery(prometheus.query, values));
    return prometheusMeasurement(await this.caller.call({ namespace, url, headers: prometheus.headers }), prometheus);
  }
}

/** Keeps the address's own path and parameters, which gateways use to choose a tenant. */
function queryUrl(address: string, query: string): string {
  const url = URL.parse(address);
  if (!url) throw new Error('prometheus.address is not a URL');
  url.pathname = `${url.pathname.replace(/\/$/, '')}/api/v1/query`;
  url.searchParams.set('query', query);
  return url.href;
}
