import { expect } from 'chai';
import { randomBytes } from 'node:crypto';
import { stringify } from 'yaml';
import { Controller, type ControllerOptions } from '../../../hack/stack/controller.ts';
import { PART_OF, Recorder } from '../../../hack/stack/recorder.ts';
import { Repository, type Files } from '../../../hack/stack/repository.ts';
import {
  discardSet,
  lanesOf,
  refreshAndWait,
  rolloutOf,
  waitForLane,
  waitForRollout,
  type Expected,
} from '../../../hack/stack/sets.ts';
import { waitFor } from '../../../hack/stack/wait.ts';
import { awaitsStatus, tagOf, writeStatus, type Outcome } from '../../../hack/stack/workloads.ts';
import { FaultProxy } from './fault-proxy.ts';
import { History } from './history.ts';
import { listOf, Manifests, steps } from './manifests.ts';
import { command, stack } from './stack.ts';

export interface ScenarioOptions extends ControllerOptions {
  /** The name of the set and of its workloads' namespace. Random unless given. */
  id?: string;
  /** dev, qa and prod unless given. */
  environments?: string[];
  /** Puts `proxy` between the controller and the API server. */
  proxied?: boolean;
  /** Without it, a request that the controller's roles don't allow fails the scenario. */
  expectRefusals?: boolean;
}

/** Changes to the usual set. `source`, `labels` and `strategy` are merged into it; the others replace their part. */
export interface SetOptions {
  generators?: object[];
  /** What names the environment in the template: `{{env}}` unless given. */
  env?: string;
  labels?: Record<string, string>;
  /** The template's annotations. */
  applicationAnnotations?: Record<string, string>;
  source?: object;
  syncPolicy?: object;
  /** More of the template's spec. */
  application?: object;
  steps?: object[];
  strategy?: object;
  /** More of the set's spec. */
  spec?: object;
  annotations?: Record<string, string>;
}

/** One set with a controller, a repository and a namespace of its own. Its Applications are named `ID-ENV`. */
export class Scenario {
  readonly client = stack.client;
  readonly files: Manifests;
  readonly #recorder: Recorder;
  readonly #deferred: (() => Promise<void>)[] = [];

  private constructor(
    readonly id: string,
    readonly controller: Controller,
    readonly repository: Repository,
    readonly proxy: FaultProxy | undefined,
    environments: string[] | undefined,
  ) {
    this.files = new Manifests(id, environments);
    this.#recorder = new Recorder(this.client, id);
  }

  /** Runs `body` and cleans up. A failure carries the state of everything involved. */
  static async play(body: (scenario: Scenario) => Promise<void>, options: ScenarioOptions = {}) {
    const unique = `e2e-${randomBytes(3).toString('hex')}`;
    const controller = await Controller.create(stack, await command(), unique);
    const proxy = options.proxied ? await FaultProxy.start(stack, controller.user) : undefined;
    const flags = [...(proxy ? [`--kubeconfig=${proxy.kubeconfig}`] : []), ...(options.flags ?? [])];
    const repository = await Repository.create(stack);
    const scenario = new Scenario(options.id ?? unique, controller, repository, proxy, options.environments);
    try {
      await stack.client.apply({ kind: 'Namespace', metadata: { name: scenario.id } });
      await Promise.all([controller.start({ ...options, flags }), scenario.#recorder.start()]);
      await body(scenario);
      const refusals = controller.logs().filter((line) => line.includes(' is forbidden: User '));
      if (!options.expectRefusals) expect(refusals, 'requests that were refused').to.deep.equal([]);
    } catch (error) {
      error.stack += `\n\n${await scenario.#describe().catch(String)}`;
      throw error;
    } finally {
      scenario.#recorder.stop();
      await controller.stop();
      await proxy?.stop();
      for (const cleanUp of scenario.#deferred) await cleanUp();
      await discardSet(stack.client, scenario.id);
      await stack.client.delete('AppProject', 'argocd', scenario.id);
      await stack.client.delete('Namespace', '', scenario.id);
    }
  }

  /** Runs `cleanUp` when the scenario has ended and its controller has stopped. */
  defer(cleanUp: () => Promise<void>) {
    this.#deferred.push(cleanUp);
  }

  nameOf(env: string) {
    return `${this.id}-${env}`;
  }

  /** By default: a list generator, a step for each environment, and automated sync with pruning. */
  buildSet(options: SetOptions = {}) {
    const { env = '{{env}}', syncPolicy = { automated: { prune: true } } } = options;
    const { environments } = this.files;
    return {
      kind: 'ApplicationSet' as const,
      metadata: {
        name: this.id,
        namespace: 'argocd',
        labels: this.controller.labels,
        annotations: options.annotations,
      },
      spec: {
        generators: options.generators ?? listOf(...environments),
        strategy: {
          type: 'RollingSync',
          rollingSync: { steps: options.steps ?? steps(...environments) },
          ...options.strategy,
        },
        template: {
          metadata: {
            name: this.nameOf(env),
            labels: { [PART_OF]: this.id, env, ...options.labels },
            annotations: options.applicationAnnotations,
          },
          spec: {
            project: 'default',
            source: { repoURL: this.repository.url, targetRevision: 'main', path: env, ...options.source },
            destination: { server: 'https://kubernetes.default.svc', namespace: this.id },
            syncPolicy,
            ...options.application,
          },
        },
        ...options.spec,
      },
    };
  }

  apply(options?: SetOptions) {
    return this.client.apply(this.buildSet(options));
  }

  /** Rolls `files` out to the end and clears the history. Resolves to the commit. */
  async settle(files: Files = this.files.deployments('v1'), options?: SetOptions) {
    const revision = await this.repository.commit(files);
    await this.apply(options);
    await this.completed(revision);
    await this.forget();
    return revision;
  }

  /** Commits `files`, and lets Argo CD notice that in the given environments only. Resolves to the commit. */
  async push(files: Files, noticedBy = ['dev']) {
    const revision = await this.repository.commit(files);
    for (const env of noticedBy) await this.refresh(env);
    return revision;
  }

  /** Resolves once Argo CD has looked at Git again. */
  refresh(env: string) {
    return refreshAndWait(this.client, this.nameOf(env));
  }

  annotate(annotations: Record<string, string | null>) {
    return this.client.patch('ApplicationSet', 'argocd', this.id, { metadata: { annotations } });
  }

  /** Syncs through Argo CD's API, as its UI and CLI do, and waits for the end. `request` is that API's. */
  async syncByHand(env: string, request = {}) {
    await waitFor(`${env} to be idle`, async () => !(await this.application(env)).operation);
    const response = await fetch(`${stack.description.argocdServer}/api/v1/applications/${this.nameOf(env)}/sync`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ ...request, infos: [{ name: 'by', value: 'hand' }] }),
    });
    if (!response.ok) throw new Error(`Argo CD refused to sync ${env}: ${await response.text()}`);
    await waitFor(`the sync of ${env} to end`, async () => {
      const { operation } = await this.application(env);
      return !operation?.info?.some(({ value }) => value === 'hand');
    });
  }

  /** Waits until a Deployment has `version`, a tag that contains `slow`, and the rollout waits only for its health. */
  async heldAt(env: string, version: string) {
    await this.happened(`Deployment ${env} deployed ${version}`);
    await waitFor(`the rollout to wait for the health of ${env}`, async () => {
      const { blockers } = await rolloutOf(this.client, this.id);
      return blockers.some(({ name, reason }) => name === this.nameOf(env) && reason === 'Progressing');
    });
  }

  reportedHealthy(env: string) {
    return waitFor(
      `${env} to be Healthy`,
      async () => (await this.application(env)).status.health.status === 'Healthy',
    );
  }

  /** Waits until a workload is in progress with `version`, a tag that contains `slow`, and lets it end. */
  finish(name: string, version: string, outcome: Outcome = 'healthy', kind = 'Deployment') {
    return waitFor(`${kind} ${name} to take ${version}`, async () => {
      const workload = await this.client.get(kind, this.id, name);
      if (!workload || tagOf(workload) !== version || awaitsStatus(workload)) return false;
      await writeStatus(this.client, workload, outcome);
      return true;
    });
  }

  set() {
    return this.client.get('ApplicationSet', 'argocd', this.id);
  }

  application(env: string) {
    return this.client.get('Application', 'argocd', this.nameOf(env));
  }

  applications() {
    return this.client.list('Application', 'argocd', { labelSelector: `${PART_OF}=${this.id}` });
  }

  /** The controller's requests that change something, by the API server's own account. */
  writes() {
    return this.controller.requests().filter(({ verb }) => !['get', 'list', 'watch'].includes(verb));
  }

  events() {
    return this.client.list('Event', 'argocd', { fieldSelector: `involvedObject.name=${this.id}` });
  }

  /** Waits for the rollout's status to match any of `expected`, and gives it. */
  rollout(...expected: Expected[]) {
    return waitForRollout(this.client, this.id, ...expected);
  }

  lane(name: string, expected: Expected) {
    return waitForLane(this.client, this.id, name, expected);
  }

  /** The status of each lane, by its name. */
  lanes() {
    return lanesOf(this.client, this.id);
  }

  completed(revision?: string) {
    return this.rollout({ phase: 'Completed', revision });
  }

  /** Waits until the set's ApplicationSetRollout no longer exists. */
  rolloutGone() {
    return waitFor(
      'the rollout to go',
      async () => !(await this.client.get('ApplicationSetRollout', 'argocd', this.id)),
    );
  }

  /** Waits for a condition of the set with these fields, and gives it. */
  condition(expected: { type: string; status?: string; reason?: string }) {
    const fits = (condition) => Object.entries(expected).every(([field, value]) => condition[field] === value);
    return waitFor(`the condition ${JSON.stringify(expected)}`, async () =>
      (await this.set()).status?.conditions?.find(fits),
    );
  }

  /** Waits for the rollout to halt, and gives the message of the set's condition. */
  async halted(reason: Expected['reason'], revision?: string) {
    await this.rollout({ phase: 'Halted', reason, revision });
    return (await this.condition({ type: 'RolloutProgressing', status: 'False', reason })).message;
  }

  /** All that has happened since `settle` or `forget`. */
  async history() {
    return new History(await this.#recorder.entries(), this.id);
  }

  forget() {
    return this.#recorder.forget();
  }

  /** Waits for a line of the history, such as `Deployment dev deployed v2`. */
  happened(line: string) {
    return waitFor(`"${line}"`, () => new History(this.#recorder.seen, this.id).lines.includes(line));
  }

  async #describe() {
    const applications = (await this.applications()).map(({ metadata, operation, status }) => ({
      name: metadata.name,
      annotations: metadata.annotations,
      state: `${status?.sync?.status} and ${status?.health?.status} at ${status?.sync?.revision ?? status?.sync?.revisions}`,
      conditions: status?.conditions,
      operation: operation && JSON.stringify(operation),
      lastOperation: `${status?.operationState?.phase}: ${status?.operationState?.message?.slice(0, 300)}`,
    }));
    const { phase, reason, message, release, blockers, warnings } = (await rolloutOf(this.client, this.id)) ?? {};
    const conditions = (await this.set())?.status?.conditions ?? [];
    const state = {
      conditions: conditions.map(({ type, status, reason, message }) => `${type}=${status} ${reason}: ${message}`),
      rollout: { phase, reason, message, release: JSON.stringify(release), blockers, warnings },
      lanes: Object.entries(await this.lanes()).map(([name, lane]) => `${name}: ${lane?.phase}: ${lane?.message}`),
      applications,
      history: new History(this.#recorder.seen, this.id).lines,
    };
    return `${stringify(state, { lineWidth: 0 })}log:\n${this.controller.logs().slice(-25).join('\n')}`;
  }
}
