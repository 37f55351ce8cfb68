/** Starts, runs and stops the controller's process. */
import { APPLICATION_SETS, SET_REFRESH_ANNOTATION } from '../api/applicationset.ts';
import { encodeStatement, SERVES_ANNOTATION } from '../api/served-sets.ts';
import { compileSetSchema } from '../api/set-schema.ts';
import { connect, type Connection } from '../kube/connection.ts';
import type { WatchStats } from '../kube/informer.ts';
import { LeaderElection } from '../kube/lease.ts';
import { delayAfter, pause } from '../lib/backoff.ts';
import { messageOf } from '../lib/errors.ts';
import type { Log } from '../lib/log.ts';
import { Operator } from './operator.ts';
import type { ControllerOptions } from './options/options.ts';
import { createLog } from './telemetry/logger.ts';
import { Metrics } from './telemetry/metrics.ts';
import { serveProbes } from './telemetry/probes.ts';
import { startWebhook, type Webhook } from './webhook/server.ts';

const SCHEMA_PERIOD_MS = 600_000;
const SCHEMA_RETRY = { firstMs: 200, maxMs: 10_000 };
/** How long running reconciles may take to finish at shutdown. This keeps a change of leader under two seconds. */
const DRAIN_MS = 800;
/**
 * The share of concurrent API requests that one set may use. If a busy set could use them all, it would keep a queue in
 * the API server, and the requests of other sets would wait behind it.
 */
const SHARE_OF_ONE_SET = 1 / 4;

/** Resolves to the exit code, once a signal has come or the Lease is lost. */
export async function runController(options: ControllerOptions, env: NodeJS.ProcessEnv): Promise<number> {
  const log = createLog({ level: options.logLevel, format: options.logFormat });
  for (const note of options.notes) log.warn(note);
  try {
    return await new ControllerProcess(options, env, log).run();
  } catch (error) {
    log.error('Cannot run', { error: messageOf(error) });
    return 1;
  }
}

class ControllerProcess {
  private readonly ending = new AbortController();
  private election?: LeaderElection;
  private webhook?: Webhook;
  private working = false;
  private ready = false;
  private code = 0;

  constructor(
    private readonly options: ControllerOptions,
    private readonly env: NodeJS.ProcessEnv,
    private readonly log: Log,
  ) {}

  async run(): Promise<number> {
    const { options, env, log } = this;
    for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => this.ending.abort());
    const ended = new Promise((resolve) => this.ending.signal.addEventListener('abort', resolve));
    const isLeader = (): boolean => this.working && (this.election?.isLeader() ?? true);
    const requestsPerSet = Math.ceil(options.kube.maxConcurrentRequests * SHARE_OF_ONE_SET);
    const connection = await connect({
      ...options.kube,
      attended: process.stderr.isTTY,
      maxRequestsPerCaller: requestsPerSet,
      mayWrite: () => !options.dryRun && isLeader(),
      onRequest: (record) => metrics.observeRequest(record),
    });
    const metrics: Metrics = new Metrics({
      sets: () => operator.observedSets(),
      setLabels: options.metricsSetLabels,
      queue: () => operator.queue.stats(),
      watches: () => this.started(operator),
      waitingRequests: () => connection.waitingRequests,
      isLeader,
    });
    const operator: Operator = new Operator({
      options,
      env,
      connection,
      log,
      metrics,
      requestsPerSet,
      mayWrite: isLeader,
    });
    await metrics.serve(options.metricsAddr);
    await serveProbes(options.probeAddr, {
      unhealthy: () => this.deadWatch(operator),
      unready: () => this.whyUnready(operator),
    });
    const { onlyManaged, progressiveSyncs, shardSelector } = options;
    log.info('Starting', { namespace: connection.namespace, onlyManaged, progressiveSyncs, shardSelector });

    await Promise.race([this.start(operator, connection).then(() => ended), ended]);
    log.info('Stopping');
    // Handling the accepted webhooks needs no Lease, so the Lease is released without waiting for them.
    const delivered = this.webhook?.close();
    await Promise.race([operator.stop(), pause(DRAIN_MS, new AbortController().signal)]);
    this.working = false;
    await Promise.all([this.election?.stop(), delivered]);
    return this.code;
  }

  private async start(operator: Operator, connection: Connection): Promise<void> {
    const { options, log } = this;
    await Promise.all([operator.listen(), this.readSchema(operator)]);
    // Compiling blocks the event loop for about 0.1 s, so do it before any set is reconciled.
    compileSetSchema();
    setInterval(() => void this.readSchema(operator), SCHEMA_PERIOD_MS).unref();
    await this.takeWebhooks(operator, connection);
    if (this.ending.signal.aborted) return;
    if (options.leaderElection) {
      this.ready = true;
      const onLost = (): void => {
        this.code = 1;
        this.ending.abort();
      };
      const lease = { namespace: connection.namespace, name: options.leaderElectionId };
      const annotations = (holder: string): Record<string, string> => ({
        [SERVES_ANNOTATION]: encodeStatement({ ...options, holder }),
      });
      this.election = new LeaderElection({ connection, log, onLost, annotations, ...lease });
      if (!(await this.election.start())) return;
    }
    this.working = true;
    await operator.lead();
    this.ready = true;
    log.info('Ready');
  }

  private async readSchema({ installation }: Operator): Promise<void> {
    for (let failures = 1; !this.ending.signal.aborted; failures++) {
      try {
        await installation.readSchema();
        return;
      } catch (error) {
        this.log.warn("Cannot read the Application's schema; trying again", { error: messageOf(error) });
        await pause(delayAfter(failures, SCHEMA_RETRY), this.ending.signal);
      }
    }
  }

  /**
   * Every replica accepts webhooks, and passes them on by setting the set's refresh annotation, which needs no Lease.
   */
  private async takeWebhooks(operator: Operator, connection: Connection): Promise<void> {
    const { sets, world } = operator;
    const { webhookAddr: address, webhookParallelismLimit: parallelism, dryRun } = this.options;
    if (address === '0' || dryRun) return;
    const patch = { metadata: { annotations: { [SET_REFRESH_ANNOTATION]: 'true' } } };
    this.webhook = await startWebhook({
      address,
      parallelism,
      log: this.log,
      sources: world.generatorSources,
      sets: () => sets.values(),
      pinnedSources: (set) => operator.pinnedSources(set),
      refresh: async ({ metadata: { namespace, name } }) => {
        await connection.unqueued(30_000).patch({ resource: APPLICATION_SETS, namespace, name }, patch);
      },
    });
  }

  private started(operator: Operator): WatchStats[] {
    return operator.watches.map((watch) => watch.stats()).filter(({ started }) => started);
  }

  private whyUnready(operator: Operator): string | undefined {
    if (this.ending.signal.aborted) return 'it is stopping';
    if (this.ready) return undefined;
    const unlisted = this.started(operator).filter(({ lists }) => lists === 0);
    return `it waits for ${unlisted.map(({ resource }) => resource).join(', ') || "the Application's schema"}`;
  }

  private deadWatch(operator: Operator): string | undefined {
    const dead = this.started(operator).find((watch) => watch.dead);
    return dead && !this.ending.signal.aborted ? `the watch on ${dead.resource} is dead` : undefined;
  }
}
