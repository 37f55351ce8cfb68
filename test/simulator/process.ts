/** One life of the controller: the real scheduler, reconcilers and caches, with the model at the other end of every port. */
import { AsyncLocalStorage } from 'node:async_hooks';
import { ROLLOUTS as ROLLOUT_RESOURCE } from '../../controller/api/rollout.ts';
import { ListCache } from '../../controller/reconcile/world/list-cache.ts';
import { LaneRollouts } from '../../controller/runtime/lane-cache.ts';
import { APPS, LANES, NAMESPACE, ROLLOUTS } from './api-server.ts';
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
import { parametersOf, PLATFORM, SET } from './design.ts';
import { NAMES } from './git.ts';
import { Queue } from './queue.ts';
import type { Simulation } from './simulation.ts';

export const DELETION_THRESHOLD = 3;
const CLUSTERS = clustersFrom([], true);
/** The controller throws these on purpose when its cache is behind the API server, so that the queue tries again. */
const LOST_RACES = ['another writer', 'went away while it was read'];
const LONGEST_DELAY_MS = 10_000;
/** With these, a set that is taken for a large one also stores its state as one does. */
const TINY_PIECES = {
  inline: { entries: { ledger: 2, standings: 2 }, characters: Infinity },
  entries: { ledger: 2, standings: 4 },
  pieceBytes: 600,
};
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
  /** The newest ApplicationSetRollouts and LaneRollouts that it has been told of. */
  readonly rollouts = new Map();
  private installation;
  private world;
  /** The set or the lane that is being reconciled, as in `set` or `set/x`. */
  first?: string;
  /** The reconciles that run while the first waits for an answer. */
  private overlap?: Promise<unknown>;
  /** Whose write that is, and how to answer it before those reconciles have ended. */
  private unanswered?: { writer: string; answerNow: () => void };
  /** Says which reconcile makes a call. It slows every promise, so only a set with lanes uses it. */
  private readonly context = new AsyncLocalStorage<string>();
  /** That of the judged set. */
  private reconciler?: Reconciler;
  /** The LaneRollout or ApplicationSetRollout of that name that the controller last took from its cache. */
  private readonly lastRead = new Map();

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
      // With `scale`, a few changes are delayed like a flood of them, and for longer than the controller would.
      batching: { msPerChange: simulation.setup.scale ?? 0, longestMs: LONGEST_DELAY_MS },
      metrics: NO_METRICS,
    });
  }

  async start() {
    const { scheduler } = this;
    const { clock, guarantees } = this.simulation;
    const error = (message, fields) => guarantees.fail('G7', `the controller logs "${message}": ${fields?.error}`);
    const log = { debug: ignore, info: ignore, warn: ignore, error };
    const now = () => clock.now;
    const wake = (key: string, delay: number | 'soon') => scheduler.wake(key, delay);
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
      onNeighbourChange: (...change) => scheduler.onNeighbourChange(...change),
      onVacated: () => scheduler.wakeAll(),
      onRefreshed: (application) => refreshes.release(application),
    });
    const rollouts = new Informer({
      ...watching,
      query: { resource: ROLLOUT_RESOURCE, namespace: NAMESPACE },
      project: asIs,
      onChange: (previous, next) => scheduler.onRolloutChange(previous, next),
    });
    const lanes = new LaneRollouts(watching, (previous, next) => scheduler.onLaneChange(previous, next));
    this.world = {
      ...{ sets, applications, log, now, wake },
      rollouts: this.noteReads(rollouts),
      lanes: this.noteReads(lanes),
      lists: new ListCache(),
      listSizes: this.simulation.setup.scale ? TINY_PIECES : undefined,
      refreshes: this.notePlans(refreshes),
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
      outbound: { measure: (_check, _namespace, { step }) => this.subject.monitoring.measure(step), notify: ignore },
      renderer: this.simulation.renderer,
      events: { record: ignore },
      metrics: NO_METRICS,
    };
    this.startedAt = this.simulation.api.version;
    for (const subject of [this.simulation, ...this.simulation.lanes.all])
      subject.guarantees.knowledge.backAt = Infinity;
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

  /** The sets and the lanes that the queue may have. */
  get names() {
    const lanes = [...(this.reconciler?.lanes?.names ?? [])].sort().map((lane) => `${SET}/${lane}`);
    return [SET, ...lanes, PLATFORM];
  }

  private get reconciling() {
    return this.context.getStore() ?? this.first;
  }

  /** The lane that is being reconciled, or else the whole set. */
  get subject(): Simulation {
    const [, lane] = this.reconciling?.split('/') ?? [];
    return lane ? this.simulation.lanes.named(lane) : this.simulation;
  }

  /** The lane that the scheduler wakes for the Application. */
  laneOf(application: string): string | undefined {
    return this.reconciler?.lanes?.laneOf(application)?.name;
  }

  dueAt(set: string) {
    return this.queue.dueAt(keyOf(set));
  }

  /** What a worker of the queue does with a set or a lane that is due. */
  async work(set: string) {
    const work = () => this.queue.process(keyOf(set), () => this.scheduler.process(keyOf(set)));
    if (!this.overlap) this.first = set;
    const error = await (this.simulation.setup.lanes ? this.amongLanes(set, work) : work());
    const expected = !error || error instanceof ApiError || LOST_RACES.some((text) => error.message.includes(text));
    if (!expected) this.simulation.guarantees.fail('G7', `a reconcile throws ${error.stack}`);
  }

  /** A status may be written after its reconcile has returned, and others may run meanwhile. */
  private async amongLanes(set: string, work: () => Promise<Error | undefined>) {
    const error = await this.context.run(set, work);
    await new Promise(process.nextTick);
    if (set !== this.first) return error;
    while (this.overlap) await this.overlap.then(() => new Promise(process.nextTick));
    this.context.disable();
    return error;
  }

  private noteReads(cache) {
    const get = (namespace: string, name: string) => this.lastRead.set(name, cache.get(namespace, name)).get(name);
    return new Proxy(cache, {
      get: (_cache, key) => (key === 'get' ? get : (cache[key]?.bind?.(cache) ?? cache[key])),
    });
  }

  /** Tells the judges which controls a plan is made with: the last ones read before it asks for the refresh budget. */
  private notePlans(refreshes) {
    return {
      available: (key: string) => {
        const { guarantees, stored } = this.subject;
        if (this.reconciling !== PLATFORM) guarantees.knowledge.beginPlan(this.lastRead.get(stored.name));
        return refreshes.available(key);
      },
      spend: (application, key: string) => refreshes.spend(application, key),
      await: (key: string) => refreshes.await(key),
    };
  }

  /** The released scheduler's delays grow with the size of a set, so `scale` makes it take a small set for a large one. */
  private newReconciler(key: string, uid: string) {
    const reconciler = new Reconciler(this.world, key, uid);
    const { scale = 1 } = this.simulation.setup;
    if (key === keyOf(SET)) this.reconciler = reconciler;
    const scheduled = new WeakMap();
    const laneNamed = (name: string) => {
      const lane = reconciler.lanes.get(name);
      if (lane && !scheduled.has(lane)) scheduled.set(lane, this.asScheduled(lane));
      return lane && scheduled.get(lane);
    };
    return {
      uid,
      get lanes() {
        const { lanes } = reconciler;
        return (
          lanes && { names: lanes.names, laneOf: (name: string) => laneNamed(lanes.laneOf(name)?.name), get: laneNamed }
        );
      },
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

  private asScheduled(lane) {
    const { generators } = lane;
    for (const method of ['current', 'atNewest']) {
      const run = generators[method].bind(generators);
      generators[method] = async (set) => this.noteGenerated(await run(set), generators.isFrozen);
    }
    // The set waits for a lane's last status write before it deletes the LaneRollout, so that answer can't wait for the set.
    const { statuses } = lane.reconciler;
    const idle = statuses.idle.bind(statuses);
    statuses.idle = (set) => {
      if (this.reconciling === SET && this.unanswered?.writer === `${SET}/${lane.name}`) this.unanswered.answerNow();
      return idle(set);
    };
    return {
      key: lane.key,
      leavesToTurn: (wasAwaited: boolean) => lane.leavesToTurn(wasAwaited),
      get predicate() {
        return lane.predicate;
      },
      lookForCommits: () => lane.lookForCommits(),
      reconcile: (set) => this.reconcileJudged(lane, set),
    };
  }

  /** The git generator is read once for all lanes, so a lane's judges go by the commit that the lane is handed. */
  private noteGenerated(output, isFrozen: boolean) {
    const { git, lanes, whole } = this.subject;
    const [{ revision } = {}] = output.pins.values();
    const cutOff = output.generation.errors.length > 0 && (!revision || git.tree(revision).elements !== undefined);
    for (const { guarantees } of isFrozen ? [this.subject] : [this.subject, whole])
      Object.assign(guarantees.knowledge, cutOff ? { cutOff } : { cutOff, generatedAt: revision });
    lanes.regrouping.noteArrivals(this.subject);
    return output;
  }

  /** Tells the judges what the reconcile can have known, and whether it has left anything to write. */
  private async reconcileJudged(reconciler: Reconciler, set) {
    const { subject } = this;
    const { clock, guarantees, network, lanes } = subject;
    const { sent } = network;
    const { knowledge } = guarantees;
    knowledge.beginReconcile(set);
    if (!subject.lane) lanes.heard = [...this.rollouts.values()].filter(({ spec }) => spec?.lane);
    const wakeAt = await reconciler
      .reconcile(set)
      .catch((error) => {
        knowledge.backAt = Infinity;
        throw error;
      })
      .finally(() => {
        knowledge.endReconcile();
        const places = NAMES.flatMap((name) => (this.laneOf(name) ? [[name, this.laneOf(name)] as const] : []));
        if (places.length > 0 || !lanes.areOn) lanes.notePlaces(new Map(places));
      });
    if (subject.status?.reason === 'NothingSelected' || subject.status?.reason === 'InvalidPolicy')
      knowledge.backAt = Infinity;
    else if (knowledge.planned) knowledge.backAt = Math.min(knowledge.backAt, subject.api.version);
    const idle = network.sent === sent && network.failed.size === 0 && Math.min(wakeAt, this.dueAt(SET)) > clock.now;
    const lanesRest = this.names.slice(1, -1).every((name) => this.dueAt(name) > clock.now + LONGEST_DELAY_MS);
    if (idle && lanesRest && !subject.lane && !this.dead) guarantees.caughtUp();
    return wakeAt;
  }

  private tell(plural: string, object) {
    if (!object) return object;
    const { name, resourceVersion } = object.metadata;
    const version = Number(resourceVersion);
    if (plural === APPS) this.told.set(name, Math.max(this.told.get(name) ?? 0, version));
    if (
      (plural === ROLLOUTS || plural === LANES) &&
      version > (this.rollouts.get(name)?.metadata.resourceVersion ?? 0)
    ) {
      this.rollouts.set(name, object);
      if (plural === LANES) this.simulation.lanes.heard.push(object);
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
      const answer = network.write(this, { verb, plural, name, body: sent }, () => perform(sent));
      if (this.reconciler?.lanes && !this.overlap) {
        this.overlap = Promise.resolve().then(() => this.simulation.overlap());
        const ended = this.overlap.finally(() => (this.overlap = this.unanswered = undefined));
        await new Promise<void>((answerNow, reject) => {
          this.unanswered = { writer: this.reconciling, answerNow };
          ended.then(() => answerNow(), reject);
        });
      }
      return this.tell(plural, answer);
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
        write('delete', plural, name, preconditions, (sent) => {
          api.delete(plural, name, sent);
          // The controller drops a LaneRollout from its cache as soon as it has deleted it.
          return plural === LANES ? api.events(plural).at(-1).object : undefined;
        }),
    };
  }

  private resolve(branch: string) {
    const { git, guarantees } = this.reachGit();
    if (branch === git.lost) {
      guarantees.knowledge.gitBackAt = Infinity;
      throw new Error(`the repository has no branch ${branch}`);
    }
    if (this.reconciling !== PLATFORM) guarantees.knowledge.resolved(branch);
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
    const { git, guarantees } = this.subject;
    if (git.reachable) return this.subject;
    if (this.reconciling !== PLATFORM) Object.assign(guarantees.knowledge, { cutOff: true, gitBackAt: Infinity });
    throw new Error('the repository does not answer');
  }
}
