/** One run: the model, the controller, and the choice of who goes next. */
import { setImmediate } from 'node:timers/promises';
import { ApiServer, APPS, SETS, ROLLOUTS } from './api-server.ts';
import { ArgoCD, FRESH, type Step } from './argocd.ts';
import { Clock, seededRandom, MINUTE } from './clock.ts';
import {
  applicationSpec,
  branchesOf,
  hasPlatform,
  labelsOf,
  parametersOf,
  POLICY,
  policySpec,
  SET,
  setObject,
  setSpec,
  targetsOf,
  type Design,
  type Labels,
  type Setup,
} from './design.ts';
import { GarbageCollector } from './garbage-collector.ts';
import { Git, NAMES, PLATFORM_APP, type Element } from './git.ts';
import { Guarantees } from './guarantees.ts';
import { controlsInForce } from './lanes/lane.ts';
import { Lanes } from './lanes/lanes.ts';
import { problemInSummary } from './lanes/summary.ts';
import { Monitoring } from './monitoring.ts';
import { Network } from './network.ts';
import { problemInPipeline } from './pipeline/rest.ts';
import { Platform } from './platform.ts';
import { Process } from './process.ts';
import { missingSnapshot } from './releases/snapshots.ts';
import { Renderer } from './renderer.ts';
import { problemAtRest } from './rest.ts';
import { falseWordInView } from './view.ts';

const STEP_MS = 130;
/** Longer than any of the controller's timers. */
const QUIET_MS = 15 * MINUTE;
const STEP_LIMIT = 5_000;

export class Simulation {
  /** These three tell the whole set from the run as one lane sees it: see `lanes/lane.ts`. */
  readonly whole: Simulation = this;
  readonly lane?: string;
  readonly stored = { plural: ROLLOUTS, name: SET };
  readonly lanes = new Lanes(this);
  readonly clock = new Clock();
  readonly api = new ApiServer();
  readonly network = new Network(this);
  readonly guarantees: Guarantees;
  readonly monitoring = new Monitoring(this);
  readonly renderer = new Renderer(this);
  readonly collector = new GarbageCollector(this);
  readonly platform: Platform;
  policy;
  rolloutDeletions = 0;
  /** How many requests people have made, in all lanes. */
  requestCount = 0;
  /** The API server's version when everything last came to rest. */
  restedAt = 0;
  /** The API server's version when a person last ended a pause or a hold. */
  liftedAt = 0;
  readonly git: Git;
  readonly argo: ArgoCD;
  /** By the uid and the generation of the set. */
  readonly designs = new Map<string, Design>();
  readonly windows = [];
  /** The actors that take no step for so many more `run` moves. */
  readonly stalled = new Map<string, number>();
  /** What happens in the middle of a reconcile, after so many more of the controller's requests. */
  interruptions: { calls: number; happen: () => void }[] = [];
  process: Process;
  design: Design;
  readonly firstElements: Element[];
  /** What the generator gave before it broke. */
  intactElements: Element[] = [];
  /** What a person has read, and has yet to act on. */
  shownEarlier?: { status; newest: Map<string, string> };
  private random?: (bound: number) => number;
  private serial = 0;

  constructor(readonly setup: Setup) {
    const { api, clock } = this;
    this.guarantees = new Guarantees(this);
    const elements = setup.steps
      .flatMap(({ size }, index) => Array(size).fill(index + 1))
      .slice(0, NAMES.length)
      .map((step, index) => ({ name: NAMES[index], step, value: 'e0' }));
    this.firstElements = elements;
    this.git = new Git(branchesOf(setup), elements);
    this.argo = new ArgoCD(setup, api, this.git, clock);
    this.argo.onChange = (name) => this.guarantees.knowledge.record(name, false);
    this.platform = new Platform(this);
    api.onWrite = (plural, { metadata: { name } }) => {
      if (plural !== APPS) return;
      if (name === PLATFORM_APP) return this.platform.notice();
      this.argo.notice(name);
      this.guarantees.knowledge.record(name, true);
    };
    const spec = policySpec(setup);
    this.policy = spec && { metadata: { name: POLICY }, spec };
    if (hasPlatform(setup)) this.platform.create();
    this.design = { value: 't0', note: 'n0', maxUpdates: setup.steps.map(({ maxUpdate }) => maxUpdate), elements };
    this.createSet();
    if (setup.adopted) elements.forEach((element) => this.inherit(element));
    this.process = new Process(this);
    this.process.dead = true;
  }

  get set() {
    return this.api.get(SETS, SET);
  }

  /** The Applications of the set that is judged, as they are stored. */
  get applications() {
    return this.api
      .list(APPS)
      .filter(({ metadata: { name, labels } }) => name !== PLATFORM_APP && this.has(name, labels));
  }

  /** What has releases: each lane, or else the set. */
  get subjects(): Simulation[] {
    return this.lanes.areOn ? this.lanes.stored : [this];
  }

  /** Whether the Application is in this lane. The whole set has them all. */
  has(name: string, labels: Labels = {}) {
    return this.lane === undefined || this.lanes.laneOf(name, labels) === this.lane;
  }

  subjectOf({ metadata: { name, labels } }) {
    return this.subjects.find((subject) => subject.has(name, labels)) ?? this;
  }

  /** All that Argo CD looks after, in both sets. */
  get managed() {
    return [...this.argo.applications.values(), ...this.platform.argo.applications.values()];
  }

  /** The ApplicationSetRollout, or the LaneRollout. */
  get rollout() {
    return this.api.get(this.stored.plural, this.stored.name);
  }

  get status() {
    return this.rollout?.status;
  }

  get pipelined() {
    return this.policy?.spec.onNewRelease === 'Pipeline';
  }

  get controls() {
    const own = this.rollout?.spec ?? {};
    return this.lane ? controlsInForce(own, this.whole.controls) : own;
  }

  get elements() {
    return (this.setup.gitGenerator ? this.git.tree(this.git.tip('main')) : this.design).elements;
  }

  get targets() {
    const all = this.elements && targetsOf(this.setup, this.design, this.elements);
    return all?.filter(({ name, labels }) => this.has(name, labels));
  }

  /** A tag that has not been used before. */
  fresh(prefix: string, flaw?: string) {
    return `${prefix}${++this.serial}${flaw ? `-${flaw}` : ''}`;
  }

  createSet() {
    this.api.create(SETS, { ...setObject(SET, this.policy && POLICY), spec: setSpec(this.setup, this.design) });
    this.redesign({});
  }

  redesign(change: Partial<Design>) {
    this.design = { ...this.design, ...change };
    if (!this.set || this.set.metadata.deletionTimestamp) return;
    const set = this.api.edit(SETS, SET, (object) => ({ ...object, spec: setSpec(this.setup, this.design) }));
    this.designs.set(`${set.metadata.uid} ${set.metadata.generation}`, this.design);
  }

  /**
   * Takes steps until `done`, or until the next is over `patienceMs` away. In order 0 the controller acts only when
   * nobody else can, and in order 1 at once. Any other order seeds a shuffle.
   */
  async run(order: number, done: () => boolean, patienceMs = 45_000) {
    const { clock, guarantees } = this;
    this.random = order > 1 ? seededRandom(order) : undefined;
    const deadline = clock.now + patienceMs;
    for (let taken = 0; !done() && !guarantees.violation; taken++) {
      if (taken === STEP_LIMIT) return guarantees.fail('G3', 'the controller never comes to rest');
      // Pieces are written and deleted in the background, which must end before time passes.
      if (this.setup.scale) await setImmediate();
      const steps = this.steps(true, order === 0);
      if (steps.length > 0) {
        clock.now += STEP_MS;
        await steps[this.random?.(steps.length) ?? 0].take();
      } else if (this.wakeAt() <= deadline) clock.now = this.wakeAt();
      else return;
    }
  }

  /** Called at each of the controller's requests. */
  interrupt() {
    const [next] = this.interruptions;
    if (next && next.calls-- <= 0) this.interruptions.shift().happen();
    while (this.random?.(3) === 0) {
      const steps = this.steps(false, false);
      steps[this.random(steps.length || 1)]?.take();
    }
  }

  /** While a reconcile waits for the answer to a write, other lanes or their set may be reconciled. */
  async overlap() {
    const { process, clock } = this;
    while (!process.dead && this.random?.(2) === 0) {
      const due = process.names.filter((name) => name !== process.first && this.dueAt(name) <= clock.now);
      this.interrupt();
      if (due.length > 0 && !process.dead) await process.work(due[this.random(due.length)]);
    }
  }

  /** Ends all faults, and runs until nothing is written any more. With `poll`, Argo CD also looks at Git. */
  async rest(order: number, poll: boolean) {
    const { clock, guarantees } = this;
    this.stalled.clear();
    this.network.endFaults();
    this.interruptions = [];
    this.git.reachable = true;
    this.monitoring.down = false;
    this.renderer.failures = 0;
    if (poll) this.poll();
    const startedAt = clock.now;
    for (let quietMs = 0; quietMs < QUIET_MS && !guarantees.violation;) {
      const { writes } = guarantees;
      await this.run(order, () => false, 5_000);
      quietMs = guarantees.writes > writes ? 0 : quietMs;
      if (clock.now - startedAt > 20 * QUIET_MS) return guarantees.fail('G3', 'the controller never stops writing');
      if (this.wakeAt() === Infinity) break;
      // Letting timers fire late skips most of a halted rollout's polls, which saves time.
      const leapMs = Math.max(this.wakeAt() - clock.now, 3 * quietMs);
      const operating = this.managed.some(({ wakeAt }) => wakeAt < Infinity);
      if (quietMs + leapMs >= QUIET_MS) await this.leap(leapMs, order);
      else clock.now += leapMs;
      quietMs = operating || guarantees.writes > writes ? 0 : quietMs + leapMs;
    }
    this.restedAt = this.api.version;
    if (guarantees.violation) return;
    this.network.failed.clear();
    guarantees.caughtUp();
    const judge = (subject: Simulation, problem) => problem && subject.guarantees.fail('G5', problem);
    if (guarantees.setDeletion.deleted) return judge(this, guarantees.setDeletion.problemAtRest());
    if (this.lanes.areOn) judge(this, problemInSummary(this));
    if (poll && this.setup.requires) judge(this, guarantees.prerequisites.deadlock());
    if (this.setup.lanes) judge(this, this.lanes.regrouping.problemAtRest());
    for (const subject of this.subjects) if (!guarantees.violation) judge(subject, subject.problemAtRest(poll));
  }

  /** A lane rests only for a cause among its own Applications and controls, which is G9. */
  private problemAtRest(polled: boolean) {
    if (this.status?.reason === 'InvalidPolicy') return this.guarantees.prerequisites.problemInInvalidPolicy();
    if (this.targets?.some(({ branches }) => branches.includes(this.git.lost))) return undefined;
    return (
      (this.guarantees.pipeline ? problemInPipeline : problemAtRest)(this, polled) ??
      missingSnapshot(this, true) ??
      falseWordInView(this)
    );
  }

  poll() {
    for (const application of this.managed) application.want(FRESH);
    if ((this.policy?.spec.pinRevisions || this.pipelined) && !this.process.dead) this.process.takeWebhook();
  }

  private leap(ms: number, order: number) {
    this.clock.now += ms;
    return this.run(order, () => false, 5_000);
  }

  private steps(withController: boolean, controllerLast: boolean) {
    const { process, network, clock, stalled } = this;
    const steps: Step[] = [];
    const addOthers = () => this.managed.forEach((application) => application.addSteps(steps));
    if (controllerLast) addOthers();
    if (!process.dead) process.addWatchSteps(steps, this.random);
    if (withController && process.dead) steps.push({ actor: 'controller', take: () => this.restart() });
    else if (withController) {
      for (const name of process.names) {
        if (this.dueAt(name) <= clock.now) steps.push({ actor: 'controller', take: () => process.work(name) });
      }
    }
    if (!controllerLast) addOthers();
    this.platform.addSteps(steps);
    this.monitoring.addSteps(steps);
    this.renderer.addSteps(steps, this.random);
    this.collector.addSteps(steps);
    if (network.late.length > 0) steps.push({ actor: 'network', take: () => network.late.shift()() });
    return stalled.size > 0 ? steps.filter(({ actor }) => !stalled.has(actor)) : steps;
  }

  private wakeAt() {
    return Math.min(...this.process.names.map((name) => this.dueAt(name)), ...this.managed.map(({ wakeAt }) => wakeAt));
  }

  private dueAt(name: string) {
    const stalled = this.stalled.has('controller') || this.stalled.has(name.replace(`${SET}/`, 'lane '));
    return stalled ? Infinity : this.process.dueAt(name);
  }

  /** A new leader waits for the Lease, and by then every late write of the old one has landed. */
  private restart() {
    for (const land of this.network.late.splice(0)) land();
    this.clock.note('  controller starts');
    this.process = new Process(this);
    return this.process.start();
  }

  /** An Application as the stock controller would have left it. */
  private inherit(element: Element) {
    const { name } = element;
    const { apiVersion, kind, metadata } = this.set;
    const parameters = parametersOf(this.setup, element);
    const spec = applicationSpec(this.setup, this.design, parameters);
    spec.syncPolicy.automated.enabled = false;
    this.api.create(APPS, {
      metadata: {
        name,
        labels: labelsOf(this.setup, element),
        finalizers: ['resources-finalizer.argocd.argoproj.io'],
        ownerReferences: [
          { apiVersion, kind, name: SET, uid: metadata.uid, controller: true, blockOwnerDeletion: true },
        ],
      },
      spec,
    });
    const revisions = branchesOf(this.setup, name).map((branch) => this.git.tip(branch));
    const manifests = this.git.render(name, `t0 ${element.value}`, revisions);
    this.argo.applications.get(name).disturb((deployment) => (deployment.applied = manifests));
  }
}
