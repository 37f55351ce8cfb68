import type { ApplicationSet } from '../api/applicationset.ts';
import { LANE_ROLLOUTS, type LaneRollout } from '../api/lane.ts';
import { pinsRevisions, type RolloutPolicy } from '../api/policy.ts';
import { ROLLOUTS, type ApplicationSetRollout, type PinnedSource } from '../api/rollout.ts';
import { SET_DIGEST_LABEL } from '../api/snapshot.ts';
import type { RepoServer } from '../argocd/repo-server.ts';
import type { RevisionInfoCache } from '../argocd/revision-info-cache.ts';
import type { Connection } from '../kube/connection.ts';
import { readDocument } from '../kube/discovery.ts';
import type { Informer } from '../kube/informer.ts';
import { WorkQueue } from '../kube/queue.ts';
import { digest } from '../lib/digest.ts';
import type { Log } from '../lib/log.ts';
import { setToReconcile } from '../reconcile/deletion/finalizer.ts';
import { Outbound } from '../reconcile/outbound/outbound.ts';
import { ListCache } from '../reconcile/world/list-cache.ts';
import { policyOf } from '../reconcile/world/policy.ts';
import { Reconciler } from '../reconcile/reconciler.ts';
import { Destinations } from '../reconcile/workloads/destinations.ts';
import { Diagnoser } from '../reconcile/workloads/diagnoser.ts';
import { Restarter } from '../reconcile/workloads/restarter.ts';
import { keyOf, type World } from '../reconcile/world/world.ts';
import { Applications } from './application-cache.ts';
import { DryRun } from './dry-run.ts';
import { generatorSourcesOf, repoServerOf, repoServerOptionsOf } from './generator-sources.ts';
import { ArgoInstallation } from './installation.ts';
import { LaneRollouts } from './lane-cache.ts';
import { LazyRenderer } from './lazy-renderer.ts';
import { namespaceFilter } from './namespaces.ts';
import type { ControllerOptions } from './options/options.ts';
import { watchPolicies, watchRollouts } from './own-kinds.ts';
import { Refreshes } from './refresh-budget.ts';
import { sharingResolver } from './resolver.ts';
import { revisionInfoOf } from './revision-info.ts';
import { Scheduler } from './scheduler.ts';
import { watchSets, type CachedSet } from './set-cache.ts';
import { EventRecorder } from './telemetry/events.ts';
import type { Metrics, ObservedSet } from './telemetry/metrics.ts';
import { Waits } from './waits.ts';
import { whyNamesAreNotChecked } from './admission.ts';

export interface OperatorParts {
  options: ControllerOptions;
  env: NodeJS.ProcessEnv;
  connection: Connection;
  log: Log;
  metrics: Metrics;
  requestsPerSet?: number;
  /** Whether this replica may write now. The connection has its own guard, but other clusters need it too. */
  mayWrite?: () => boolean;
}

type Watch = Pick<Informer<never, never>, 'start' | 'stop' | 'stats'>;

/** Builds the caches, the queue and the scheduler, and connects them. */
export class Operator {
  readonly world: World;
  readonly queue: WorkQueue;
  readonly sets: Informer<ApplicationSet, CachedSet>;
  readonly installation: ArgoInstallation;
  private readonly applications: Applications;
  private readonly rollouts: Informer<ApplicationSetRollout, ApplicationSetRollout>;
  private readonly lanes: LaneRollouts;
  private readonly lists = new ListCache();
  readonly policies: Informer<RolloutPolicy, RolloutPolicy>;
  private readonly outbound: Outbound;
  private readonly restarter: Restarter;
  private readonly destinations: Destinations;
  private readonly renderer: LazyRenderer;
  private readonly repoServer: RepoServer;
  private readonly revisionInfo: RevisionInfoCache;
  private readonly events: EventRecorder;
  private readonly refreshes: Refreshes;
  private readonly scheduler: Scheduler;
  private readonly dryRun: DryRun | undefined;
  private readonly stopping = new AbortController();
  private pendingNotice?: NodeJS.Immediate;
  private readonly allows: (namespace: string) => boolean;

  constructor(private readonly parts: OperatorParts) {
    const { options, env, connection, log } = parts;
    const { concurrentReconciliations: workers, maxConcurrentRefreshes } = options;
    this.queue = new WorkQueue({ workers, log, process: (key) => this.scheduler.process(key) });
    const scheduler = (this.scheduler = new Scheduler({
      queue: this.queue,
      clock: { now: Date.now, monotonic: () => performance.now() },
      setOf: (where, name) => this.setOf(where, name),
      newReconciler: (key, uid) => this.dryRun?.reconcilerFor(key, uid) ?? new Reconciler(this.world, key, uid),
      resyncMs: options.cacheSyncPeriodMs || Infinity,
      metrics: parts.metrics,
    }));
    this.events = new EventRecorder({ api: connection, log });
    this.refreshes = new Refreshes(maxConcurrentRefreshes, Date.now, (key, delayMs) => scheduler.wake(key, delayMs));
    this.installation = new ArgoInstallation(connection, log, () => this.noteInstallationChange());
    this.repoServer = repoServerOf(options, env, this.installation);
    this.revisionInfo = revisionInfoOf(this.repoServer, this.installation, log);

    this.allows = namespaceFilter(connection.namespace, options.namespaces);
    const namespace = options.namespaces.length > 0 ? undefined : connection.namespace;
    const watching = { connection, namespace, log, onStockWrite: (key: string) => scheduler.onCompetingWrite(key) };
    this.sets = watchSets({
      ...watching,
      shardSelector: options.shardSelector,
      onlyManaged: options.onlyManaged,
      allows: this.allows,
      onChange: (key) => scheduler.onSetChange(key),
      onRefreshAsked: (key) => scheduler.onRefreshAsked(key),
    });
    this.applications = new Applications({
      ...watching,
      isOurs: (where, name) => this.setOf(where, name) !== undefined,
      onChange: (key, previous, next) => scheduler.onApplicationChange(key, previous, next),
      onNeighbourChange: (...change) => scheduler.onNeighbourChange(...change),
      onVacated: () => scheduler.wakeAll(),
      onRefreshed: (application) => this.refreshes.release(application),
    });
    const ourKind = { ...watching, onMissingChange: () => scheduler.wakeAll() };
    this.rollouts = watchRollouts(ourKind, this.lists.following(scheduler.onRolloutChange.bind(scheduler)));
    this.lanes = new LaneRollouts(ourKind, this.lists.following(scheduler.onLaneChange.bind(scheduler)));
    this.policies = watchPolicies(ourKind, () => scheduler.wakeAll());
    this.outbound = new Outbound({ api: connection, allowedHosts: options.allowedPolicyHosts, log });
    this.restarter = new Restarter({
      api: connection,
      clusterSecrets: () => this.installation.clusterSecrets(),
      mayWrite: parts.mayWrite ?? (() => false),
    });
    this.destinations = new Destinations({
      api: connection,
      clusterSecrets: () => this.installation.clusterSecrets(),
      mayWrite: () => false,
    });
    this.renderer = new LazyRenderer({
      repoServer: repoServerOptionsOf(options, env),
      argo: () => this.installation.objects(),
      readDestination: async (destination, path) => readDocument(this.destinations.connect(destination).api, path),
      concurrency: options.maxConcurrentRenderings,
    });
    this.world = this.makeWorld();
    this.dryRun = options.dryRun ? new DryRun(this.world, parts.metrics.registry) : undefined;
  }

  get watches(): Watch[] {
    const { projects, secrets, config, parameters } = this.installation;
    const ours = [this.rollouts, this.lanes.informer, this.policies];
    return [this.sets, projects, secrets, config, parameters, ...ours, this.applications.informer];
  }

  /** Fills the caches that a standby needs to take webhooks. */
  async listen(): Promise<void> {
    const { projects, secrets, config, parameters } = this.installation;
    await Promise.all([this.sets, this.policies, projects, secrets, config, parameters].map((watch) => watch.start()));
  }

  /** Rollouts and Applications are listed only now, so that a new leader sees every write of the old one. */
  async lead(): Promise<void> {
    await Promise.all([this.rollouts.start(), this.applications.informer.start()]);
    // What the stock controller wrote while it held the Lease was its to write.
    this.scheduler.forgetCompetingWrites();
    this.queue.start();
  }

  async stop(): Promise<void> {
    const drained = this.queue.stop();
    this.stopping.abort();
    this.revisionInfo.close();
    this.repoServer.close();
    await drained;
    this.restarter.close();
    this.destinations.close();
    await Promise.all([this.events.stop(), this.outbound.stop(), this.renderer.close()]);
    for (const watch of this.watches) watch.stop();
  }

  /** A standby does not watch ApplicationSetRollouts, so it reads the set's. */
  async pinnedSources(set: ApplicationSet): Promise<PinnedSource[]> {
    if (!pinsRevisions(policyOf(set, this.world)?.spec)) return [];
    const { namespace = '', name } = set.metadata;
    const rollout =
      this.rollouts.get(namespace, name) ??
      (await this.parts.connection.get<ApplicationSetRollout>({ resource: ROLLOUTS, namespace, name }));
    if (!rollout?.status?.lanes) return rollout?.status?.release?.sources ?? [];
    const sourcesOf = (lane: LaneRollout): PinnedSource[] => lane.status?.release?.sources ?? [];
    const cached = this.lanes.of(namespace, name);
    if (cached.length > 0) return cached.flatMap(sourcesOf);
    const query = { resource: LANE_ROLLOUTS, namespace, labelSelector: `${SET_DIGEST_LABEL}=${digest(name)}` };
    return (await this.parts.connection.select(query, sourcesOf)).flat();
  }

  *observedSets(): Iterable<ObservedSet> {
    for (const set of this.sets.values()) {
      const { namespace, name } = set.metadata;
      const applications = this.applications.countOf(keyOf(set.metadata)) || undefined;
      yield { set, rollout: this.rollouts.get(namespace, name)?.status, applications };
    }
  }

  /** The sets look at a burst of changes together. */
  private noteInstallationChange(): void {
    this.pendingNotice ??= setImmediate(() => {
      this.pendingNotice = undefined;
      this.scheduler.onInstallationChange();
    });
  }

  private makeWorld(): World {
    const { options, env, connection, log, metrics } = this.parts;
    const { sets, rollouts, applications, refreshes, events, installation, scheduler, repoServer: git } = this;
    const onGitHubRequest = metrics.observeGitHubRequest.bind(metrics);
    return {
      ...{ sets, rollouts, applications, refreshes, events, log, metrics },
      settings: options,
      namespace: connection.namespace,
      controller: {
        lease: options.leaderElection ? `${connection.namespace}/${options.leaderElectionId}` : undefined,
        onlyManaged: options.onlyManaged,
        shardSelector: options.shardSelector,
      },
      lanes: this.lanes,
      lists: this.lists,
      policies: this.policies,
      outbound: this.outbound,
      restarter: this.restarter,
      renderer: this.renderer,
      diffs: { stopped: this.stopping.signal },
      revisionInfo: this.revisionInfo,
      diagnoser: new Diagnoser({
        api: connection.forCaller('diagnoser'),
        destinations: this.destinations,
        now: Date.now,
      }),
      now: Date.now,
      apiFor: (key) => connection.forCaller(key),
      requestsPerSet: this.parts.requestsPerSet,
      waits: new Waits({
        queue: this.queue,
        now: () => performance.now(),
        apiIsFull: () => connection.isFull,
        report: (key, wait) => scheduler.onLongWait(key, wait),
      }),
      installation: () => installation.current(),
      clusterSecrets: () => installation.generatorSecrets,
      generatorSources: generatorSourcesOf(options, env, { connection, installation, git, onGitHubRequest }),
      resolve: sharingResolver(git, Date.now),
      competitorSeenAt: (key) => scheduler.lastCompetingWrite(key),
      whyNamesAreNotChecked: (rollout) => whyNamesAreNotChecked(connection.forCaller('admission'), rollout),
      wake: (key, delayMs) => scheduler.wake(key, delayMs),
      follow: (key, interest) => scheduler.follow(key, interest),
    };
  }

  private setOf(namespace: string, name: string): ApplicationSet | undefined {
    if (this.dryRun || !this.allows(namespace)) return this.sets.get(namespace, name);
    return setToReconcile(this.world, namespace, name);
  }
}
