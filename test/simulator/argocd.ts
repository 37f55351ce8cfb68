/** Argo CD's application controller, in steps so small that anything can happen between two of them. */
import { isDeepStrictEqual } from 'node:util';
import { APPS, merged, type ApiServer } from './api-server.ts';
import { MINUTE, SECOND, type Clock } from './clock.ts';
import { Deployment } from './deployment.ts';
import { sourcesOf, valuesOf, type Setup } from './design.ts';
import { short, type Git, type Manifests } from './git.ts';

export const REFRESH = 'argocd.argoproj.io/refresh';
const KINDS = { workload: 'Deployment', extra: 'ConfigMap' };
const POLL_MS = 3 * MINUTE;
const LAG_MS = 1_900;

/** Where a comparison takes its revisions from: the last status, the repo-server's cache, or the Git host. */
export const [RECENT, CACHED, FRESH] = [1, 2, 3];

export interface Step {
  actor: string;
  take: () => unknown;
}

/** What the Applications of one installation share. */
export class ArgoCD {
  readonly applications = new Map<string, ArgoApplication>();
  private readonly cachedRevisions = new Map<string, string>();
  /** When the deny window on each Application ends. */
  readonly closedUntil = new Map<string, number>();
  /** The workloads that have outlived their Application. */
  readonly orphans = new Map<string, Deployment>();
  /** Every name that an Application has had. */
  readonly known = new Set<string>();
  onChange = (_name: string) => {};

  constructor(
    readonly setup: Setup,
    readonly api: ApiServer,
    readonly git: Git,
    readonly clock: Clock,
  ) {}

  notice(name: string) {
    if (!this.api.get(APPS, name)) this.applications.delete(name);
    else if (!this.applications.has(name)) this.applications.set(name, new ArgoApplication(this, name));
    this.applications.get(name)?.update();
  }

  resolve(branch: string, fresh: boolean) {
    if (this.git.tree(branch)) return branch;
    if (fresh || !this.cachedRevisions.has(branch)) {
      if (!this.git.reachable || this.git.lost === branch) return undefined;
      this.cachedRevisions.set(branch, this.git.tip(branch));
    }
    return this.cachedRevisions.get(branch);
  }

  isClosed(name: string) {
    return this.clock.now < (this.closedUntil.get(name) ?? 0);
  }

  timestamp() {
    return `${new Date(this.clock.now + (this.setup.skewSeconds ?? 0) * SECOND).toISOString().slice(0, 19)}Z`;
  }
}

export function revisionsOf({ revision, revisions }): string[] {
  return revisions ?? (revision ? [revision] : []);
}

export function naming(spec, revisions: string[]) {
  return spec.sources ? { revisions } : { revision: revisions[0] };
}

export function resourceRef(name: string, namespace: string) {
  return { kind: KINDS[name], name, namespace };
}

/** What Argo CD does with one Application. */
export class ArgoApplication {
  readonly deployment: Deployment;
  /** A person has edited its spec. */
  edited = false;
  /** So many of the next attempts to sync fail for no fault of the manifests, in applying them or in the hook. */
  readonly syncFailures = { apply: 0, hook: 0 };
  /** Argo CD's cache of the cluster will be late to hear of the next sync. */
  lags = false;
  /** The operation that ended last. */
  ended?: { byHand: boolean };
  private wanted = 0;
  /** A comparison that has begun, and has yet to be written. */
  private comparison?: { status: object; refreshed: boolean };
  private stage: 'apply' | 'health' | 'hook' | 'finish' = 'apply';
  private manifests: Manifests = {};
  private sleepsUntil = 0;
  /** What Argo CD's cache of the cluster still shows, and until when. */
  private outdated?: { deployment: Deployment; until: number };
  /** The version that never reached Argo CD's cache. */
  private overlooked?: string;

  constructor(
    private readonly argo: ArgoCD,
    readonly name: string,
  ) {
    this.deployment = argo.orphans.get(name) ?? new Deployment();
    argo.orphans.delete(name);
    this.deployment.inDoubt = argo.known.has(name);
    argo.known.add(name);
  }

  get object() {
    return this.argo.api.get(APPS, this.name);
  }

  get wakeAt() {
    const times = [this.object.operation ? this.sleepsUntil : 0, this.outdated?.until ?? 0];
    return Math.min(...times.filter((time) => time > this.argo.clock.now));
  }

  want(level: number) {
    this.wanted = Math.max(this.wanted, level);
  }

  overlook() {
    this.overlooked = this.object.metadata.resourceVersion;
    this.say('is overlooked by Argo CD until it changes again');
  }

  update() {
    const { operation } = this.object;
    this.deployment.syncing = operation !== undefined && !operation.sync.resources && !operation.sync.dryRun;
    this.deployment.update();
  }

  /** Something has happened to its resources. */
  disturb(change: (deployment: Deployment) => unknown) {
    change(this.deployment);
    this.want(RECENT);
    this.update();
    this.argo.onChange(this.name);
  }

  addSteps(steps: Step[]) {
    const { name, deployment, object } = this;
    const noticed = object.metadata.resourceVersion !== this.overlooked;
    if (noticed && object.operation && this.canOperate())
      steps.push({ actor: `sync ${name}`, take: () => this.operate() });
    if (this.comparison) steps.push({ actor: `compare ${name}`, take: () => this.report() });
    else if (noticed && this.level() > 0) steps.push({ actor: `compare ${name}`, take: () => this.compare() });
    if (this.outdated?.until <= this.argo.clock.now) {
      steps.push({ actor: `cache ${name}`, take: () => this.disturb(() => (this.outdated = undefined)) });
    }
    if (deployment.starting && !deployment.has('stuck')) {
      steps.push({ actor: `start ${name}`, take: () => this.start() });
    }
    if (object.metadata.deletionTimestamp && !object.operation) {
      steps.push({ actor: `sync ${name}`, take: () => this.finalize() });
    }
  }

  private start() {
    this.disturb((deployment) => (deployment.starting = false));
    this.say(`is really ${this.deployment.health}`);
  }

  private finalize() {
    this.say('is gone');
    this.argo.api.patch(APPS, this.name, { metadata: { finalizers: null } });
  }

  private level() {
    const { metadata, spec, status } = this.object;
    const compared = status?.sync?.comparedTo;
    const outdated = !compared || !isDeepStrictEqual(sourcesOf(compared), sourcesOf(spec));
    return outdated || metadata.annotations?.[REFRESH] ? FRESH : this.wanted;
  }

  private compare() {
    const { argo, name } = this;
    const { deployment } = this.outdated?.until > argo.clock.now ? this.outdated : this;
    const { metadata, spec, status } = this.object;
    const level = this.level();
    const branches = sourcesOf(spec).map(({ targetRevision }) => targetRevision);
    const recent = level === RECENT && status.sync.status !== 'Unknown';
    const revisions = recent ? revisionsOf(status.sync) : branches.map((one) => argo.resolve(one, level === FRESH));
    const manifests = argo.git.render(name, valuesOf(spec), revisions);
    const resources = Object.keys({ ...manifests, ...deployment.applied }).map((resource) => ({
      ...resourceRef(resource, name),
      status: !manifests ? 'Unknown' : deployment.differs(resource, manifests) ? 'OutOfSync' : 'Synced',
      ...(manifests && !(resource in manifests) && { requiresPruning: true }),
    }));
    const verdict = resources.some((resource) => resource.status === 'OutOfSync') ? 'OutOfSync' : 'Synced';
    const missing = resources.length > 0 && Object.keys(deployment.applied).length === 0;
    const { source, sources, destination } = spec;
    this.wanted = 0;
    this.comparison = {
      refreshed: metadata.annotations?.[REFRESH] !== undefined,
      status: {
        sync: {
          status: manifests ? verdict : 'Unknown',
          ...naming(spec, manifests ? revisions : branches),
          comparedTo: sources ? { sources, destination } : { source, destination },
        },
        health: { status: missing ? 'Missing' : deployment.health },
        resources,
        conditions: manifests ? [] : [{ type: 'ComparisonError', message: 'failed to generate manifests' }],
        reconciledAt: level === RECENT ? status.reconciledAt : argo.timestamp(),
      },
    };
  }

  private report() {
    const { status, refreshed } = this.comparison;
    this.comparison = undefined;
    const { sync, health } = status;
    const last = this.object.status?.health;
    const lastTransitionTime = last?.status === health.status ? last.lastTransitionTime : this.argo.timestamp();
    this.say(
      `reports ${sync.status} at ${short(revisionsOf(sync))}, ${health.status}${refreshed ? ' (refreshed)' : ''}`,
    );
    this.argo.api.edit(APPS, this.name, (object) => ({
      ...(refreshed ? merged(object, { metadata: { annotations: { [REFRESH]: null } } }) : object),
      status: { ...object.status, ...status, health: { lastTransitionTime, ...health } },
    }));
    if (refreshed && this.state?.message?.includes('sync window')) this.sleepsUntil = 0;
  }

  private get state() {
    return this.object.status?.operationState;
  }

  private canOperate() {
    const { state } = this;
    const awake = this.sleepsUntil <= this.argo.clock.now;
    if (state?.phase === 'Terminating') return awake || !state.message?.includes('sync window');
    return state?.phase !== 'Running' || (awake && !(this.stage === 'health' && this.deployment.starting));
  }

  private operate() {
    const { state, argo, name } = this;
    if (state?.phase !== 'Running' && state?.phase !== 'Terminating') return this.startOperation();
    if (this.stage === 'finish') return this.end('Succeeded', 'successfully synced');
    if (argo.isClosed(name) && state.operation.initiatedBy.automated) {
      this.sleepsUntil = argo.closedUntil.get(name) + POLL_MS;
      this.say('waits for a sync window');
      return this.setState({ message: 'Sync operation blocked by sync window' });
    }
    if (state.phase === 'Terminating') return this.end('Failed', 'Operation terminated');
    if (this.stage === 'apply') return this.apply(state.operation.sync, state.syncResult);
    if (this.stage === 'health') return this.startHook();
    const fails = this.manifests.workload?.includes('badHook') || this.syncFailures.hook-- > 0;
    return fails ? this.fail('the hook failed', this.withHook('Failed')) : this.succeed(this.withHook('Succeeded'));
  }

  /** The state is patched, so what the last operation left there, and this one doesn't set, is inherited. */
  private startOperation() {
    [this.stage, this.sleepsUntil] = ['apply', 0];
    const { operation } = this.object;
    this.setState({ operation, phase: 'Running', startedAt: this.argo.timestamp(), finishedAt: null, message: null });
  }

  private apply(sync, inherited) {
    const { argo, name, deployment } = this;
    const { spec } = this.object;
    const from = sourcesOf(sync).length > 0 ? sync : spec;
    const pins = revisionsOf(sync);
    const revisions = sourcesOf(from).map(
      ({ targetRevision }, index) => pins[index] ?? argo.resolve(targetRevision, true),
    );
    const manifests = argo.git.render(name, valuesOf(from), revisions);
    if (!manifests) return this.fail('ComparisonError: failed to generate manifests', {}, 'Error');

    const selected = sync.resources?.map((resource) => resource.name);
    const resources = Object.keys({ ...manifests, ...(sync.prune && deployment.applied) }).filter(
      (resource) =>
        (selected?.includes(resource) ?? true) && !inherited?.resources?.some((done) => done.name === resource),
    );
    const refused = manifests.workload?.includes('rejected') || this.syncFailures.apply-- > 0;
    const results = resources.map((one) => ({ ...resourceRef(one, name), status: refused ? 'SyncFailed' : 'Synced' }));
    const sources = from.sources ? { sources: from.sources } : { source: from.source };
    const syncResult = { ...naming(spec, revisions), ...sources, resources: results };
    if (refused) return this.fail('one or more objects failed to apply', { syncResult });
    if (sync.dryRun) return this.succeed({ syncResult });

    this.manifests = manifests;
    // Between clocks that disagree, the controller can't tell how long ago a sync ended.
    const lags = this.lags && !argo.setup.skewSeconds;
    this.outdated = lags ? { deployment: deployment.copy(), until: argo.clock.now + LAG_MS } : undefined;
    this.lags = false;
    this.disturb(() => {
      if (deployment.apply(manifests, resources) && selected) deployment.hooksSkipped = true;
    });
    this.say(`applies ${short(revisions)}, and runs ${JSON.stringify(deployment.applied)}`);
    if (selected || !argo.setup.hooks) return this.succeed({ syncResult });
    this.stage = 'health';
    this.setState({ syncResult, message: 'waiting for healthy state', finishedAt: null });
  }

  private startHook() {
    if (this.deployment.health === 'Degraded') return this.fail('the workload is Degraded', {});
    this.stage = 'hook';
    this.say('starts its PostSync hook');
    this.setState({ ...this.withHook('Running'), message: 'waiting for completion of hook' });
  }

  private withHook(hookPhase: string) {
    const others = this.state.syncResult.resources.filter(({ hookType }) => !hookType);
    return { syncResult: { resources: [...others, { kind: 'Job', name: 'hook', hookType: 'PostSync', hookPhase }] } };
  }

  /** The history is written before the state is. */
  private succeed(patch) {
    const { operation, syncResult } = merged(this.state, patch);
    if (operation.sync.resources || operation.sync.dryRun) return this.end('Succeeded', 'successfully synced', patch);
    const { history = [] } = this.object.status;
    const { resources: _results, ...synced } = syncResult;
    const entry = { id: (history.at(-1)?.id ?? -1) + 1, ...synced };
    this.stage = 'finish';
    this.argo.api.patch(APPS, this.name, { status: { history: [...history.slice(-9), entry], operationState: patch } });
  }

  private fail(message: string, patch, phase = 'Failed') {
    const { operation, retryCount = 0 } = this.state;
    if (retryCount >= (operation.retry?.limit ?? 0)) return this.end(phase, message, patch);
    this.stage = 'apply';
    this.sleepsUntil = this.argo.clock.now + 5 * SECOND * 2 ** retryCount;
    this.say(`will retry its sync: ${message}`);
    const unpinned = operation.retry.refresh ? { operation: { sync: { revision: null, revisions: null } } } : {};
    const retrying = { retryCount: retryCount + 1, finishedAt: this.argo.timestamp(), syncResult: null };
    this.setState({ ...retrying, ...unpinned, message: `${message}. Retrying` });
  }

  /** Health is computed again only afterwards, and against whatever revision is cached. */
  private end(phase: string, message: string, patch = {}) {
    const { deployment } = this;
    if (deployment.syncing) {
      deployment.lastSyncFailed = phase !== 'Succeeded';
      deployment.hooksSkipped &&= deployment.lastSyncFailed;
    }
    const { initiatedBy, sync } = this.object.operation;
    // A dry run overwrites the operation state. If the spec was edited too, nothing then shows who made the sync before it.
    this.ended = sync.dryRun && !this.edited ? this.ended : { byHand: !initiatedBy.automated };
    deployment.inDoubt = !deployment.syncing && (deployment.inDoubt || (!initiatedBy.automated && !sync.dryRun));
    this.want(CACHED);
    this.say(`ends its sync: ${phase}${phase === 'Succeeded' ? '' : `, ${message}`}`);
    const operationState = { ...patch, phase, message, finishedAt: this.argo.timestamp() };
    this.argo.api.patch(APPS, this.name, { operation: null, status: { operationState } });
  }

  private setState(operationState) {
    this.argo.api.patch(APPS, this.name, { status: { operationState } });
  }

  private say(text: string) {
    this.argo.clock.note(`      ${this.name} ${text}`);
  }
}
