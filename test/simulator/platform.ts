/**
 * The set that the judged set depends on, or whose Application it requires. The same controller runs it, and it has one Application on
 * the branch `main`. With `plainPlatform` there is only that Application.
 */
import { APPS, ROLLOUTS, SETS } from './api-server.ts';
import { ArgoCD, type Step } from './argocd.ts';
import { applicationSpec, parametersOf, PLATFORM, setObject, setSpec } from './design.ts';
import { holds, PLATFORM_APP, type Manifests } from './git.ts';
import type { Simulation } from './simulation.ts';

const ELEMENT = { name: PLATFORM_APP, step: 1, value: 'e0' };
const DESIGN = { value: 't0', note: 'n0', maxUpdates: [undefined], elements: [ELEMENT] };

export class Platform {
  /** A separate model, so that no move or judge takes this Application for one of the judged set's. */
  readonly argo: ArgoCD;
  /** Everything that the Application has really run soundly. */
  private readonly passed = new Set<Manifests>();

  /** The revision at which Argo CD last synced the plain Application. It tries each one once. */
  private attempted?: string;

  constructor(private readonly simulation: Simulation) {
    const { setup, api, git, clock } = simulation;
    this.argo = new ArgoCD(setup, api, git, clock);
    this.argo.onChange = () => this.update(false);
  }

  get application() {
    return this.argo.applications.get(PLATFORM_APP);
  }

  create() {
    const { setup, api } = this.simulation;
    const own = { ...setup, gitGenerator: false, layout: undefined, reverse: false, lanes: undefined };
    if (!setup.plainPlatform) return api.create(SETS, { ...setObject(PLATFORM), spec: setSpec(own, DESIGN) });
    const metadata = { name: PLATFORM_APP, labels: { app: PLATFORM_APP } };
    return api.create(APPS, { metadata, spec: applicationSpec(own, DESIGN, parametersOf(own, ELEMENT)) });
  }

  /** Argo CD's automated sync. */
  addSteps(steps: Step[]) {
    const { setup, api, clock } = this.simulation;
    const { operation, status: { sync } = {} } = (setup.plainPlatform && this.application?.object) || {};
    if (operation || sync?.status !== 'OutOfSync' || sync.revision === this.attempted) return;
    const take = () => {
      const { revision } = sync;
      this.attempted = revision;
      clock.note(`      Argo CD syncs ${PLATFORM_APP} by itself`);
      const automated = { initiatedBy: { automated: true }, sync: { revision, prune: setup.prune } };
      api.patch(APPS, PLATFORM_APP, { operation: automated, status: { operationState: null } });
    };
    steps.push({ actor: 'platform', take });
  }

  /** A sync that waits for a stuck workload never ends by itself, and the controller ends none on a plain Application. */
  fix() {
    const { setup, api } = this.simulation;
    if (!this.application) return;
    this.application.syncFailures.apply = 0;
    if (setup.plainPlatform && this.application.object.operation)
      api.patch(APPS, PLATFORM_APP, { status: { operationState: { phase: 'Terminating' } } });
  }

  notice() {
    this.argo.notice(PLATFORM_APP);
    this.update(true);
  }

  hasPassed(revision: string) {
    const manifests = this.render(revision);
    return [...this.passed].some((applied) => holds(applied, manifests));
  }

  /** The platform has begun a later release without completing one at this release's commit, which so can never finish. */
  hasSkipped({ sources, startedAt }) {
    const { release, history = [] } = this.simulation.api.get(ROLLOUTS, PLATFORM)?.status ?? {};
    const revision = sources.find(({ targetRevision }) => targetRevision === 'main')?.revision;
    if (!release || !revision) return false;
    const isAtIt = (one) => one.sources[0].revision === revision && !one.unproven;
    if (isAtIt(release) || history.some((one) => one.outcome === 'Completed' && isAtIt(one))) return false;
    return release.unproven || Date.parse(release.startedAt) >= Date.parse(startedAt);
  }

  /** Something is really wrong with it, or with what the newest commit would give it. */
  get blocked() {
    const { deployment, object } = this.application;
    const newest = this.render(this.simulation.git.tip('main'));
    const failing = deployment.troubled || deployment.starting || object.status?.operationState?.retryCount;
    return Boolean(failing || !newest?.workload);
  }

  private render(revision: string) {
    return this.simulation.git.render(PLATFORM_APP, `${DESIGN.value} ${ELEMENT.value}`, [revision]);
  }

  private update(written: boolean) {
    this.simulation.guarantees.knowledge.record(PLATFORM_APP, written, this.argo);
    const { deployment } = this.application;
    if (deployment.sound) this.passed.add(deployment.applied);
  }
}
