/** One set in front of the planner. It gathers the planner's input, and applies its writes, as the Reconciler does. */
import { expect } from 'chai';
import { pinsRevisions } from '../../../../controller/api/policy.ts';
import { observe } from '../../../../controller/argocd/application/observed.ts';
import { sourceKey } from '../../../../controller/argocd/application/sources.ts';
import { targetOf, updateOf } from '../../../../controller/argocd/application/target.ts';
import { nameOf } from '../../../../controller/argocd/application/writes.ts';
import { clustersFrom } from '../../../../controller/argocd/clusters.ts';
import { SortedMap } from '../../../../controller/lib/sorted-map.ts';
import { EMPTY_MODEL } from '../../../../controller/rollout/model.ts';
import { plan } from '../../../../controller/rollout/plan.ts';
import { reportOf } from '../../../../controller/rollout/status/report.ts';
import { gatesOf } from '../../../../controller/rollout/topology/gates.ts';
import { setConfigOf } from '../../../../controller/rollout/topology/set-config.ts';
import { stepOf } from '../../../../controller/rollout/topology/steps.ts';
import { ONE_LEAF, SMALL, toEnd, withSizes } from '../../../node-sizes.ts';
import { ArgoCd } from './argocd.ts';
import { neighboursOf } from './neighbours.ts';

export const SOURCE = { repoURL: 'file:///shop', targetRevision: 'main' };
const STABLE = { ...SOURCE, targetRevision: 'stable' };
const GENERATOR_ERROR = { reason: 'ApplicationGenerationFromParamsError', message: 'the plugin does not answer' };
const CLUSTERS = clustersFrom([], true);

export interface SetDescription {
  /** An Application's step is the start of its name: dev, qa or prod. */
  applications?: string[];
  maxUpdate?: number | string;
  policy?: object;
  selfHeal?: boolean;
  deletionOrder?: 'Reverse';
  /** These Applications track a branch of their own, which stays at v1. */
  onStableBranch?: string[];
  unpinnable?: string[];
  /** Applications that are not the set's. They are in no set, until `platform` is given. */
  others?: string[];
  /** The set is one of several lanes. */
  isLane?: boolean;
}

const envOf = (name: string) => name.split('-')[0];
/** As in `dev-ingress`. */
const labelsOf = (name: string) => ({ env: envOf(name), addon: name.split('-')[1] ?? '' });

export class Rollout {
  readonly argocd = new ArgoCd();
  /** The names that the set generates, and the path in its template. */
  generated: string[];
  path = 'base';
  /** A part of the template that changes no manifest. */
  note = 'first';
  spec: { paused?: boolean; holds?: object[]; requests?: object[] } = {};
  windows: object[] = [];
  gitIsDown = false;
  /** These Applications come from a generator that fails. */
  notGenerated: string[] = [];
  justStarted = false;
  namesAreChecked = true;
  refreshes = 100;
  writeLimit = 250;
  /** For the next plan. */
  readonly changes: object[] = [];
  readonly otherSets = new Map();
  /** The stored status of the set `platform`, which then owns the other Applications. */
  platform?: object;
  readonly taskResults = new Map();
  repoServer: 'answers' | 'fails' | 'hangs' = 'answers';
  readonly renderResults = new Map();
  /** The Application of each rendering so far. */
  rendered: string[] = [];
  model = EMPTY_MODEL;
  /** All that were ever stored. */
  readonly snapshots = new Map();
  /** The last plan. */
  plan;
  private readonly set;
  private config;
  private readonly members = new Map();
  private readonly maps = new Map();
  private readonly observed = new WeakMap();

  /** It begins with release 1, at commit v1, complete. */
  constructor(private readonly description: SetDescription) {
    const { applications = ['dev', 'prod'], maxUpdate, deletionOrder, policy } = description;
    const steps = [...new Set(applications.map(envOf))].map((env) => ({
      matchExpressions: [{ key: 'env', operator: 'In', values: [env] }],
      maxUpdate,
    }));
    this.generated = applications;
    this.set = {
      metadata: { name: 'shop', namespace: 'argocd', uid: 'set-uid' },
      spec: { strategy: { type: 'RollingSync', rollingSync: { steps }, deletionOrder } },
    };
    this.config = setConfigOf(this.set, { progressiveSyncs: true }, policy && { spec: policy });
    for (const name of [...applications, ...(description.others ?? [])]) this.argocd.create(this.desired(name), true);
    this.reconcile();
  }

  editPolicy(change: object) {
    this.description.policy = { ...this.description.policy, ...change };
    this.config = setConfigOf(this.set, { progressiveSyncs: true }, { spec: this.description.policy });
  }

  get report() {
    return reportOf(this.plan.findings, undefined);
  }

  /** Reconciles after each event, and gives the writes in words. */
  play(...events: ((rollout: Rollout) => void)[]): string[] {
    return events.flatMap((event) => {
      event(this);
      return this.reconcile();
    });
  }

  /** Plans until nothing is due. */
  private reconcile(): string[] {
    const made = [];
    for (let round = 0; round < 20; round++) {
      this.plan = this.planWith(this.changes.splice(0));
      while (this.plan.is === 'needsRevisions') this.plan = this.planWith([this.resolveSources()]);
      this.justStarted = false;
      for (const snapshot of this.plan.snapshots) this.snapshots.set(snapshot.id, snapshot);
      const writes = new Map(this.plan.writes.toReversed().map((write) => [nameOf(write), write]));
      for (const write of this.plan.writes) if (writes.get(nameOf(write)) === write) made.push(this.apply(write));
      const answered = this.render();
      if (writes.size === 0 && !answered && this.plan.wakeAt > this.argocd.now) return made;
    }
    throw new Error(`the planner does not come to rest: ${made.join(', ')}`);
  }

  /** Every plan is made twice: from what has changed, and from scratch. The two must agree. */
  private planWith(answers) {
    const [input, incremental] = withSizes(SMALL, () => {
      const given = this.input();
      return [given, toEnd(plan(this.model, answers, given))];
    });
    const full = withSizes(ONE_LEAF, () => toEnd(plan(anew(this.model), answers, anew(input))));
    expect(outcomeOf(incremental), 'the incremental plan').to.eql(outcomeOf(full));
    this.model = incremental.model;
    return incremental;
  }

  /** Answers the renderings that the plan asks for, and says whether any answer is new. */
  private render() {
    const { renderResults, plan, argocd } = this;
    for (const key of renderResults.keys())
      if (!plan.renderings.some((one) => one.key === key)) renderResults.delete(key);
    const open = this.repoServer === 'hangs' ? [] : plan.renderings.filter(({ key }) => !renderResults.has(key));
    for (const { key, application, before, after } of open) {
      const [old, next] = [before, after].map(
        (side) => side && argocd.render(application, side.version.split(' ')[1], side.spec),
      );
      const side = next.startsWith('broken') ? 'after' : old?.startsWith('broken') && 'before';
      const failure = (side || this.repoServer === 'fails') && {
        is: 'failed',
        cause: 'it fails',
        side: side || undefined,
      };
      renderResults.set(
        key,
        failure || { is: old === next ? 'same' : 'different', resourcesAfter: next.startsWith('empty') ? 0 : 1 },
      );
      this.rendered.push(application);
    }
    return open.length > 0;
  }

  private resolveSources() {
    const sources = this.generated.map((name) => this.desired(name).spec.source);
    const pinned = sources.map(({ repoURL, targetRevision }) => ({
      repoURL,
      targetRevision,
      revision: this.argocd.headOf(targetRevision),
    }));
    const resolution = this.gitIsDown
      ? { unresolved: new Map(pinned.map((source) => [sourceKey(source), 'the repository does not answer'])) }
      : { newest: new Map(pinned.map((source) => [sourceKey(source), source])), unresolved: new Map() };
    return { is: 'sourcesResolved', resolution };
  }

  input() {
    const { set, config, spec, otherSets, taskResults, renderResults, argocd } = this;
    const { policy, others = [], isLane } = this.description;
    const errors = this.notGenerated.length > 0 ? [GENERATOR_ERROR] : [];
    const members = this.generated.toSorted().map((name) => this.member(name));
    const children = [...argocd.applications.values()]
      .map((application) => this.observe(application))
      .filter(({ name }) => !others.includes(name));
    const labelled = members.map(({ name }) => ({ name, labels: labelsOf(name) }));
    const diff = {
      ...{
        members: this.shared('members', members),
        invalid: SortedMap.from(),
        errors,
        warnings: [],
        onlyPreviews: false,
      },
      dropped: children.filter(({ name }) => !this.generated.includes(name)),
      writes: this.maps.get('members').mapped(writeOf),
      gates: policy && gatesOf(policy, config.steps, labelled).gates,
      destinationOf: (name) => this.desired(name).spec.destination,
    };
    return {
      ...{ set, config, spec, diff, otherSets, taskResults, renderResults, now: argocd.now },
      children: this.shared('children', children),
      snapshots: this.snapshots,
      lane: isLane ? { isInOtherLane: () => false } : undefined,
      neighbours: neighboursOf(this, set, policy, others),
      policy: policy && { name: 'policy', namespace: 'argocd', spec: policy },
      argocd: { clusters: CLUSTERS, windowsOf: () => this.windows, supportsAutomatedEnabled: true, pollMs: 120_000 },
      requestsMayBeOld: this.justStarted,
      namesAreChecked: this.namesAreChecked,
      ...{
        deletionThreshold: 3,
        refreshes: this.refreshes,
        writeLimit: this.writeLimit,
        unconfirmed: new Set(),
        generatorsAreFrozen: false,
      },
    };
  }

  /** A map of these values that shares what is unchanged with the last one of that kind. */
  private shared(kind: string, values) {
    const before = this.maps.get(kind) ?? SortedMap.from();
    const gone = before.names().map((name) => [name, undefined]);
    return this.maps.set(kind, before.with([...gone, ...values.map((one) => [one.name, one])])).get(kind);
  }

  private observe(application) {
    return this.observed.set(application, this.observed.get(application) ?? observe(application)).get(application);
  }

  /** The same object, until the Application or the template changes. */
  private member(name: string) {
    const application = this.argocd.applications.get(name);
    const step = stepOf(this.config.steps, { env: envOf(name) });
    if (this.notGenerated.includes(name))
      return { name, step, live: observe(application), problem: GENERATOR_ERROR.message, notGenerated: true };
    const known = this.members.get(name);
    const template = `${this.path} ${this.note} ${pinsRevisions(this.config.policy)}`;
    if (known && known.application === application && known.template === template) return known.member;
    const live = application && observe(application);
    const desired = this.desired(name);
    const rules = {
      ...{ owner: this.config.owner, mayUpdate: true, rolling: true, supportsAutomatedEnabled: true },
      preserved: { labels: [], annotations: [] },
      pins: () => pinsRevisions(this.config.policy) && !this.description.unpinnable?.includes(name),
    };
    const target = targetOf(desired, live, rules, live && updateOf(desired, live, rules).desired);
    const member = { name, step, live, target };
    this.members.set(name, { application, template, member });
    return member;
  }

  desired(name: string) {
    return {
      metadata: { name, namespace: 'argocd', labels: labelsOf(name) },
      spec: {
        project: 'default',
        info: [{ name: 'note', value: this.note }],
        source: { ...(this.description.onStableBranch?.includes(name) ? STABLE : SOURCE), path: this.path },
        destination: { server: 'https://kubernetes.default.svc', namespace: name.replace('-renamed', '') },
        syncPolicy: { automated: { prune: true, ...(this.description.selfHeal && { selfHeal: true }) } },
      },
    };
  }

  private apply(write): string {
    const name = nameOf(write);
    const { kind, patch } = write;
    if (kind === 'create') this.argocd.create(write.application, false);
    else if (kind === 'delete') this.argocd.patch(name, { metadata: { deletionTimestamp: 'now' } });
    else this.argocd.patch(name, patch);
    const { revision, prune } = patch?.operation?.sync ?? {};
    if (revision) return `${kind} ${name} to ${revision}${kind === 'sync' && !prune ? ' without pruning' : ''}`;
    if (patch?.metadata?.annotations?.['argocd.argoproj.io/refresh'] === 'hard') return `hard-refresh ${name}`;
    const pin = patch?.spec?.source?.targetRevision;
    if (pin) return `${kind === 'spec' ? 'give' : 'pin'} ${name} ${kind === 'spec' ? 'its spec at' : 'to'} ${pin}`;
    return kind === 'spec' ? `give ${name} its spec` : `${kind} ${name}`;
  }
}

function writeOf({ name, live, target }) {
  if (!target) return undefined;
  const { metadata, spec, patch } = target;
  if (!live) return { kind: 'create', application: { metadata: { name, ...metadata }, spec } };
  return patch ? { kind: 'update', live, patch } : undefined;
}

/** A copy in which every sorted map is replaced. */
function withMaps(value, replace) {
  if (value instanceof SortedMap) return replace(value);
  if (!value || Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, withMaps(field, replace)]));
}

const anew = (value) => withMaps(value, (map) => SortedMap.from([...map]));

function outcomeOf({ model, findings, ...decisions }) {
  const { progress, ...report } = findings ? reportOf(findings, undefined) : {};
  const { standings, explain, ...shown } = progress ?? {};
  const applications = standings?.()
    .list()
    .map((one) => [one, explain(one.name)]);
  // A check's task has the Application, whose release may be the record from an earlier plan.
  const tasks = decisions.tasks?.map(({ application, ...task }) => [task, application?.member]);
  const { stored, reminders, staleComparisons } = model;
  const outcome = { ...decisions, ...report, tasks, shown, applications, stored, reminders, staleComparisons };
  return withMaps(outcome, (map) => [...map]);
}
