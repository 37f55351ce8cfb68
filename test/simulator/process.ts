/** One life of the controller: the real scheduler, reconcilers and caches, with the model at the other end of every port. */
import { ROLLOUTS as ROLLOUT_RESOURCE } from '../../controller/api/rollout.ts';
import { APPS, NAMESPACE, ROLLOUTS } from './api-server.ts';
import type { Step } from './argocd.ts';
import {
  ApiError,
  Applications,
  clustersFrom,
  Informer,
  Reconciler,
  Refreshes,
  Scheduler,
  setToReconcile,
  sharingResolver,
  watchSets,
} from './controller.ts';
import { parametersOf, SET } from './design.ts';
import { Queue } from './queue.ts';
import type { Simulation } from './simulation.ts';

export const DELETION_THRESHOLD = 3;
const CLUSTERS = clustersFrom([], true);
/** The controller throws these on purpose when its cache is behind the API server, so that the queue tries again. */
const LOST_RACES = ['another writer', 'went away while it was read'];
const ignore = () => {};
const asIs = (value) => value;
const keyOf = (set: string) => `${NAMESPACE}/${set}`;
const NO_METRICS = new Proxy({}, { get: () => ignore });

export class Process {
  dead = false;
  /** The API server's version at its start. */
  startedAt = 0;
  /** Only the controller's scheduler adds to it, so a lost wake-up leaves a rollout stuck. */
  private readonly queue: Queue;
  private readonly scheduler: Scheduler;
  /** The newest version of each Application that this process has been told of. */
  readonly told = new Map<string, number>();
  private readonly watches = new Map<string, { next: number; onEvent?: (event) => void }>();
  /** The newest ApplicationSetRollouts that it has been told of. */
  readonly rollouts = new Map();
  private installation;
  private world;
  /** The set that is being reconciled. */
  private reconciling?: string;

  constructor(private readonly simulation: Simulation) {
    const now = () => simulation.clock.now;
    this.queue = new Queue(simulation.clock);
    this.scheduler = new Scheduler({
      queue: this.queue,
      clock: { now, monotonic: now },
      setOf: (namespace, name) => setToReconcile(this.world, namespace, name),
      newReconciler: (key, uid) => this.newReconciler(key, uid),
      // A periodic reconcile would hide a lost wake-up.
      resyncMs: Infinity,
      metrics: NO_METRICS,
    });
  }

  async start() {
    const { scheduler } = this;
    const { clock, guarantees } = this.simulation;
    const error = (message, fields) => guarantees.fail('G7', `the controller logs "${message}": ${fields?.error}`);
    const log = { debug: ignore, info: ignore, warn: ignore, error };
    const now = () => clock.now;
    const wake = (key: string, delayMs: number) => scheduler.wake(key, delayMs);
    const api = this.client();
    const onStockWrite = (key: string) => scheduler.onCompetingWrite(key);
    const watching = { connection: this.connection(api), namespace: NAMESPACE, log, onStockWrite };
    const refreshes = new Refreshes(2, now, wake);
    const sets = watchSets({
      ...watching,
      allows: () => true,
      onChange: (key) => scheduler.onSetChange(key),
      onRefreshAsked: (key) => scheduler.onRefreshAsked(key),
    });
    const applications = new Applications({
      ...watching,
      isOurs: (namespace, name) =>
        setToReconcile({ sets, rollouts, settings: this.world.settings }, namespace, name) !== undefined,
      onChange: (key, previous, next) => scheduler.onApplicationChange(key, previous, next),
      onNeighbourChange: (namespace, name, listings) => scheduler.onNeighbourChange(namespace, name, listings),
      onVacated: () => scheduler.wakeAll(),
      onRefreshed: (application) => refreshes.release(application),
    });
    const rollouts = new Informer({
      ...watching,
      query: { resource: ROLLOUT_RESOURCE, namespace: NAMESPACE },
      project: asIs,
      onChange: (previous, next) => scheduler.onRolloutChange(previous, next),
    });
    this.world = {
      ...{ sets, applications, log, now, wake },
      ...this.observePlans(rollouts, refreshes),
      settings: {
        progressiveSyncs: true,
        onlyManaged: !this.simulation.setup.alone,
        preservedLabels: [],
        preservedAnnotations: [],
        deletionThreshold: DELETION_THRESHOLD,
        maxResourcesStatusCount: 0,
        maxConcurrentRenderings: 2,
      },
      apiFor: () => api,
      installation: () => this.installation,
      follow: (key: string, interest) => scheduler.follow(key, interest),
      generatorSources: {
        settings: { namespace: NAMESPACE, scm: {} },
        project: async (name) => ({ metadata: { name } }),
        git: { files: async ({ revision }) => this.readElements(revision) },
      },
      resolve: sharingResolver({ resolve: async ({ revision }) => this.resolve(revision) }, now),
      competitorSeenAt: (key: string) => scheduler.lastCompetingWrite(key),
      namespace: NAMESPACE,
      policies: { get: () => this.simulation.policy },
      outbound: { measure: (_check, _namespace, { step }) => this.simulation.monitoring.measure(step), notify: ignore },
      renderer: this.simulation.renderer,
      events: { record: ignore },
      metrics: NO_METRICS,
    };
    this.startedAt = this.simulation.api.version;
    guarantees.knowledge.backAt = Infinity;
    this.readProjects();
    await sets.start();
    await Promise.all([rollouts.start(), applications.informer.start()]);
  }

  readProjects() {
    const known = [...this.simulation.windows];
    this.installation = {
      clusters: CLUSTERS,
      clustersVersion: 0,
      supportsAutomatedEnabled: true,
      pollMs: 120_000,
      prune: asIs,
      hasProject: () => true,
      windowsOf: () => known,
    };
    this.scheduler.wakeAll();
  }

  takeWebhook() {
    this.scheduler.onRefreshAsked(keyOf(SET));
    this.scheduler.onSetChange(keyOf(SET));
  }

  addWatchSteps(steps: Step[], random?: (bound: number) => number) {
    for (const [plural, watch] of this.watches) {
      const events = this.simulation.api.events(plural);
      if (watch.next === events.length) continue;
      const take = () => {
        const end = random?.(3) === 0 ? watch.next + 1 : events.length;
        const batch = events.slice(watch.next, end);
        watch.next = end;
        // No reconcile can run within a batch, so only the last event of each object is sent.
        const lastEvents = new Map(batch.map((event) => [event.object.metadata.uid, event]));
        for (const event of batch) {
          if (lastEvents.get(event.object.metadata.uid) !== event) continue;
          this.tell(plural, event.object);
          watch.onEvent(event);
        }
      };
      steps.push({ actor: `watch ${plural}`, take });
    }
  }

  dueAt(set: string) {
    return this.queue.dueAt(keyOf(set));
  }

  /** What a worker of the queue does with a set that is due. */
  async work(set: string) {
    this.reconciling = set;
    const error = await this.queue.process(keyOf(set), () => this.scheduler.process(keyOf(set)));
    const expected = !error || error instanceof ApiError || LOST_RACES.some((text) => error.message.includes(text));
    if (!expected) this.simulation.guarantees.fail('G7', `a reconcile throws ${error.stack}`);
  }

  /** Tells the judges which ApplicationSetRollout a plan is made with: the last one read before it asks for the refresh budget. */
  private observePlans(rollouts, refreshes) {
    let lastRead;
    return {
      rollouts: {
        get: (namespace: string, name: string) => {
          const rollout = rollouts.get(namespace, name);
          if (name === SET) lastRead = rollout;
          return rollout;
        },
        accept: (rollout) => rollouts.accept(rollout),
        forget: (namespace: string, name: string, uid: string) => rollouts.forget(namespace, name, uid),
      },
      refreshes: {
        available: (key: string) => {
          if (this.reconciling === SET) this.simulation.guarantees.knowledge.beginPlan(lastRead);
          return refreshes.available(key);
        },
        spend: (application, key: string) => refreshes.spend(application, key),
        await: (key: string) => refreshes.await(key),
      },
    };
  }

  /** The scheduler's delays grow with the size of a set, so `scale` makes it take a small set for a large one. */
  private newReconciler(key: string, uid: string) {
    const reconciler = new Reconciler(this.world, key, uid);
    const { scale = 1 } = this.simulation.setup;
    return {
      uid,
      get size() {
        return reconciler.size * scale;
      },
      get predicate() {
        return reconciler.predicate;
      },
      refresh: () => reconciler.refresh(),
      lookForCommits: () => reconciler.lookForCommits(),
      reconcile: (set) => (key === keyOf(SET) ? this.reconcileJudged(reconciler, set) : reconciler.reconcile(set)),
    };
  }

  /** Tells the judges what the reconcile can have known, and whether it has left anything to write. */
  private async reconcileJudged(reconciler: Reconciler, set) {
    const { clock, guarantees, network } = this.simulation;
    const { sent } = network;
    guarantees.knowledge.beginReconcile(set);
    const { knowledge } = guarantees;
    const wakeAt = await reconciler
      .reconcile(set)
      .catch((error) => {
        knowledge.backAt = Infinity;
        throw error;
      })
      .finally(() => knowledge.endReconcile());
    knowledge.backAt =
      this.simulation.status?.reason === 'NothingSelected'
        ? Infinity
        : Math.min(knowledge.backAt, this.simulation.api.version);
    const idle = network.sent === sent && network.failed.size === 0 && Math.min(wakeAt, this.dueAt(SET)) > clock.now;
    if (idle && !this.dead) guarantees.caughtUp();
    return wakeAt;
  }

  private tell(plural: string, object) {
    if (!object) return object;
    const { name, resourceVersion } = object.metadata;
    const version = Number(resourceVersion);
    if (plural === APPS) this.told.set(name, Math.max(this.told.get(name) ?? 0, version));
    if (plural === ROLLOUTS && version > (this.rollouts.get(name)?.metadata.resourceVersion ?? 0)) {
      this.rollouts.set(name, object);
    }
    return object;
  }

  private connection(api) {
    const { simulation, watches } = this;
    const tell = this.tell.bind(this);
    return {
      forCaller: () => api,
      async *pages({ resource: { plural } }) {
        watches.set(plural, { next: simulation.api.events(plural).length });
        const items = simulation.api.list(plural).map((object) => tell(plural, object));
        yield { items, resourceVersion: String(simulation.api.version) };
      },
      watch: ({ query, onEvent }) => new Promise(() => (watches.get(query.resource.plural).onEvent = onEvent)),
    };
  }

  private client() {
    const { api, network } = this.simulation;
    const write = async (verb: string, plural: string, name: string, body, perform) => {
      const sent = JSON.parse(JSON.stringify(body));
      return this.tell(
        plural,
        network.write(this, { verb, plural, name, body: sent }, () => perform(sent)),
      );
    };
    return {
      get: async ({ resource: { plural }, name }) => {
        network.read(this);
        return this.tell(plural, api.get(plural, name));
      },
      select: async ({ resource: { plural }, labelSelector }, keep) => {
        network.read(this);
        const [label, value] = labelSelector.split('=');
        return api
          .list(plural)
          .filter(({ metadata }) => metadata.labels?.[label] === value)
          .map(keep);
      },
      create: ({ plural }, object) =>
        write('create', plural, object.metadata.name, object, (sent) => api.create(plural, sent)),
      replace: ({ resource: { plural }, name }, object) =>
        write('replace', plural, name, object, (sent) => api.replaceStatus(plural, sent)),
      patch: ({ resource: { plural }, name }, patch) =>
        write('patch', plural, name, patch, (sent) => api.patch(plural, name, sent)),
      delete: ({ resource: { plural }, name }, preconditions) =>
        write('delete', plural, name, preconditions, (sent) => api.delete(plural, name, sent)),
    };
  }

  private resolve(branch: string) {
    const { git, guarantees } = this.reachGit();
    if (this.reconciling === SET) guarantees.knowledge.resolved(branch);
    return git.tip(branch);
  }

  private readElements(revision: string) {
    const { git, guarantees, setup } = this.reachGit();
    Object.assign(guarantees.knowledge, { generatedAt: revision, cutOff: false });
    const { elements } = git.tree(revision);
    const text = elements ? JSON.stringify(elements.map((element) => parametersOf(setup, element))) : '[';
    return new Map([['elements.json', Buffer.from(text)]]);
  }

  private reachGit() {
    this.simulation.network.call(this);
    const { git, guarantees } = this.simulation;
    if (git.reachable) return this.simulation;
    if (this.reconciling === SET) Object.assign(guarantees.knowledge, { cutOff: true, gitBackAt: Infinity });
    throw new Error('the repository does not answer');
  }
}
