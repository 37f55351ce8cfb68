/** The whole controller on a `MemoryCluster`, with a stand-in for Argo CD and for Git. */
import { Command } from 'commander';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { APPLICATIONS, REFRESH_ANNOTATION, type Application } from '../../controller/api/application.ts';
import type { ApplicationSet } from '../../controller/api/applicationset.ts';
import type { RolloutStatus } from '../../controller/api/rollout.ts';
import type { Log } from '../../controller/lib/log.ts';
import { Operator } from '../../controller/runtime/operator.ts';
import { declareControllerOptions, readControllerOptions } from '../../controller/runtime/options/options.ts';
import { Metrics } from '../../controller/runtime/telemetry/metrics.ts';
import { MemoryCluster, NAMESPACE } from './memory-cluster.ts';
import { comparison, completion } from './statuses.ts';

const POLL_MS = 10;
const ANSWERS_PER_TURN = 20;

export class InProcess {
  readonly cluster = new MemoryCluster();
  /** Where every branch is. */
  revision = '1'.repeat(40);
  /** The syncs that have begun. While this is absent, each ends at once. */
  running?: Set<string>;
  /** The name of the set, and the time in milliseconds, of each reconcile. */
  readonly reconciles: { set: string; ms: number }[] = [];
  /** The repositories that a revision has been resolved in, once for each time. */
  readonly resolved: string[] = [];
  private readonly errors: string[] = [];
  private readonly unanswered = new Set<string>();
  private started?: Operator;

  constructor() {
    this.cluster.put('appprojects', { metadata: { name: 'default' }, spec: {} });
    this.cluster.onWrite = (plural, object) => {
      const { metadata, status, operation } = object as Application;
      if (plural !== APPLICATIONS.plural) return;
      if (operation) this.running?.add(metadata.name);
      const isAsked = !status || REFRESH_ANNOTATION in (metadata.annotations ?? {}) || (operation && !this.running);
      if (isAsked && this.unanswered.size === 0) setImmediate(() => void this.answer());
      if (isAsked) this.unanswered.add(metadata.name);
    };
  }

  get operator(): Operator {
    if (!this.started) throw new Error('The controller has not been started');
    return this.started;
  }

  async start(): Promise<void> {
    const command = declareControllerOptions(new Command()).parse(['--enable-progressive-syncs'], { from: 'user' });
    const options = readControllerOptions(command, {});
    const ignore = (): void => undefined;
    const error: Log['error'] = (message, fields) => void this.errors.push(`${message} ${JSON.stringify(fields)}`);
    const log = { debug: ignore, info: ignore, warn: ignore, error };
    const metrics = new Metrics({ sets: () => [] });
    metrics.observeReconcile = ({ name }, seconds) => void this.reconciles.push({ set: name, ms: seconds * 1000 });
    const { connection } = this.cluster;
    const operator = (this.started = new Operator({ options, env: {}, connection, log, metrics, requestsPerSet: 8 }));
    // Without these, nothing calls the repo-server or another cluster.
    Object.assign(operator.world, { revisionInfo: undefined, diagnoser: undefined, diffs: undefined });
    operator.world.events = { record: ignore };
    operator.world.renderer = new Proxy(operator.world.renderer, { get: () => refuse });
    operator.world.resolve = ({ repoURL }) => {
      this.resolved.push(repoURL);
      return Promise.resolve(this.revision);
    };
    await operator.listen();
    await operator.lead();
  }

  async stop(): Promise<void> {
    await this.started?.stop();
    this.started = undefined;
  }

  apply(set: Pick<ApplicationSet, 'metadata' | 'spec'>): ApplicationSet {
    const { status } = (this.cluster.read('applicationsets', set.metadata.name) as ApplicationSet | undefined) ?? {};
    return this.cluster.put('applicationsets', {
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'ApplicationSet',
      ...set,
      status,
    });
  }

  statusOf(set: string): RolloutStatus | undefined {
    return this.operator.world.rollouts.get(NAMESPACE, set)?.status;
  }

  /** What Argo CD does at a refresh, and at the end of a sync. */
  compare(name: string, endsSync = false): void {
    const application = this.cluster.read(APPLICATIONS.plural, name) as Application | undefined;
    if (application) this.cluster.put(APPLICATIONS.plural, this.compared(application, endsSync), application);
  }

  compared(application: Application, endsSync: boolean): Application {
    const { metadata, spec, operation, status } = application;
    const [subject, now] = [{ name: metadata.name, spec, history: status?.history ?? [] }, Date.now()];
    const revision = operation?.sync?.revision ?? this.revision;
    const ending = endsSync && operation && { operation, revision, askedAt: now, fillsHistory: false };
    const fields = ending ? completion(subject, ending, this.revision, now) : comparison(subject, this.revision, now);
    const { [REFRESH_ANNOTATION]: _answered, ...annotations } = metadata.annotations ?? {};
    return {
      ...{ ...application, metadata: { ...metadata, annotations }, operation: ending ? undefined : operation },
      status: { ...status, ...fields },
    };
  }

  async until(isDone: () => boolean): Promise<void> {
    while (!isDone()) {
      if (this.errors.length > 0) throw new Error(this.errors.join('\n'));
      await sleep(POLL_MS);
    }
  }

  /** Resolves once nothing has been written or reconciled for so long. */
  async rest(ms: number): Promise<void> {
    let [seen, since] = [-1, 0];
    await this.until(() => {
      const { active, depth, passes } = this.operator.queue.stats();
      const count = passes + this.cluster.version;
      if (count !== seen || active + depth + this.cluster.undelivered > 0) [seen, since] = [count, performance.now()];
      return performance.now() - since >= ms;
    });
  }

  private async answer(): Promise<void> {
    let count = 0;
    for (const name of this.unanswered) {
      if (++count % ANSWERS_PER_TURN === 0) await nextTurn();
      this.compare(name, !this.running);
      this.unanswered.delete(name);
    }
  }
}

function refuse(): Promise<never> {
  return Promise.reject(new Error('there is no repo-server'));
}
