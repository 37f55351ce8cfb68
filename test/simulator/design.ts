/** The set as its author means it, the ApplicationSet that says so, and the Applications that should follow. */
import { NAMES, PLATFORM_APP, REPOSITORY, type Element } from './git.ts';

export const [SET, PLATFORM, POLICY] = ['set', 'platform', 'policy'];
export const [SOAK_MS, DEADLINE_MS, ROLLBACK_AFTER_MS] = [40_000, 300_000, 30_000];

/** The values of the label `lane`. The last is as good as no label. */
export const LANE_LABELS = ['x', 'y', 'z', ''];

export type Labels = Record<string, string>;

export interface StepSetup {
  size: number;
  maxUpdate?: number | string;
  approval?: boolean;
  soak?: boolean;
  check?: boolean;
  deadline?: boolean;
  maxFailures?: number;
  /** Its first Application goes alone. */
  waves?: boolean;
}

/** What stays the same throughout a run. */
export interface Setup {
  steps: StepSetup[];
  /** The Applications exist and run the first commit before the controller starts. */
  adopted?: boolean;
  hooks?: boolean;
  prune?: boolean;
  selfHeal?: boolean;
  /** The template's `retry.limit`, with the `refresh` that would unpin a retry. */
  retries?: number;
  /**
   * `stable`: the third Application and all after it follow another branch. `byLane`: those that begin in the second lane do.
   * `values`: each has a second source.
   */
  layout?: 'stable' | 'byLane' | 'values';
  gitGenerator?: boolean;
  /** The controller has the set to itself, and so writes its status too. Otherwise it runs with `--only-managed`. */
  alone?: boolean;
  /** How far Argo CD's clock is ahead of the controller's. */
  skewSeconds?: number;
  /** The scheduler takes each Application for so many, and so delays reconciles as it does for a large set. */
  scale?: number;
  /** `deletionOrder: Reverse`. */
  reverse?: boolean;
  rollback?: boolean;
  rollbackAfter?: boolean;
  /** `protectFromDeletion`. */
  protect?: boolean;
  finish?: boolean;
  createInOrder?: boolean;
  /** `pinRevisions`, at the start. */
  pinned?: boolean;
  dependsOn?: boolean;
  /** `onNewRelease: Pipeline`, at the start. If this is set at all, the judges in `pipeline/` are used. */
  pipeline?: boolean;
  /** The Applications are dealt out to so many values of the label `lane`. */
  lanes?: number;
  /** The policy has no `lanes` at the start. */
  lanesOff?: boolean;
  /** Pairs of an Application's index, and that of one which it requires. `platform` is the platform's Application. */
  requires?: [number, number | 'platform'][];
  /** The platform's Application is in no set, and Argo CD syncs it by itself. */
  plainPlatform?: boolean;
}

/** What people edit. */
export interface Design {
  /** The template's part of the Helm values, which changes the manifests. */
  value: string;
  /** A part of the spec that changes no manifest. */
  note: string;
  maxUpdates: (number | string | undefined)[];
  /** Absent while the generator is broken. */
  elements?: Element[];
}

/** An Application as the set generates it. */
export interface Target {
  name: string;
  /** Infinity where no step selects it. */
  step: number;
  values: string;
  branches: string[];
  spec: string;
  labels: Labels;
}

export function branchesOf({ layout, lanes }: Setup, name?: string) {
  if (layout === 'byLane') return name ? [NAMES.indexOf(name) % lanes === 1 ? 'stable' : 'main'] : ['main', 'stable'];
  if (layout === 'stable' && name) return [name >= 'app-c' ? 'stable' : 'main'];
  return layout ? ['main', layout] : ['main'];
}

export function targetsOf(setup: Setup, design: Design, elements: Element[]): Target[] {
  return elements.map((element) => {
    const { name, step, value } = element;
    const values = `${design.value} ${value}`;
    const selected = step <= design.maxUpdates.length;
    const branches = branchesOf(setup, name);
    const labels = labelsOf(setup, element);
    return { name, step: selected ? step : Infinity, values, branches, spec: `${values} ${design.note}`, labels };
  });
}

/** `zone` groups the Applications in another way than `lane` does. */
export function labelsOf({ lanes, requires }: Setup, { name, step, lane }: Element): Labels {
  const index = NAMES.indexOf(name);
  return {
    step: `s${step}`,
    ...(lanes && { lane: lane ?? LANE_LABELS[index % lanes], zone: index % 4 < 2 ? 'x' : 'w' }),
    ...(requires && { app: name }),
  };
}

/** Pairs of the name of an Application, and that of one which it requires. */
export function requirementsOf({ requires = [] }: Pick<Setup, 'requires'>) {
  return requires.map((pair) => pair.map((index) => (index === 'platform' ? PLATFORM_APP : NAMES[index])));
}

export function hasPlatform({ dependsOn, requires }: Setup) {
  return dependsOn || requires?.some(([, required]) => required === 'platform');
}

export function laneByLabels(labels: Labels, [key] = ['lane']) {
  return labels[key] || '_unlabelled';
}

/** The step of a live Application, by its label. */
export function stepOf({ steps }: Setup, { metadata }) {
  const step = Number(metadata.labels.step.slice(1));
  return step <= steps.length ? step : Infinity;
}

export function slotsOf(maxUpdate: number | string | undefined, size: number) {
  if (typeof maxUpdate === 'string') return Math.max(1, Math.floor((size * parseInt(maxUpdate)) / 100));
  return maxUpdate ?? Infinity;
}

export function sourcesOf({ source, sources }) {
  return sources ?? (source ? [source] : []);
}

/** The commits that a spec names in place of branches, if it does. */
export function pinsOf(spec): string[] | undefined {
  const named = sourcesOf(spec).map(({ targetRevision }) => targetRevision);
  return named.every((revision) => revision.length === 40) ? named : undefined;
}

export function valuesOf(holder): string {
  return sourcesOf(holder)[0].helm.values;
}

/** The part of a live spec that people vary, in the form of `Target.spec`. */
export function specOf({ spec }): string {
  return `${valuesOf(spec)} ${spec.info[0].value}`;
}

export function parametersOf(setup: Setup, element: Element) {
  const { name, value } = element;
  return { name, ...labelsOf(setup, element), value, branch: branchesOf(setup, name)[0] };
}

export function applicationSpec(setup: Setup, design: Design, { name, value, branch }) {
  const { prune = false, selfHeal = false, retries } = setup;
  const source = {
    repoURL: REPOSITORY,
    path: name,
    targetRevision: branch,
    helm: { values: `${design.value} ${value}` },
  };
  const second = { repoURL: REPOSITORY, targetRevision: 'values', ref: 'values' };
  return {
    project: 'default',
    destination: { server: 'https://kubernetes.default.svc', namespace: name },
    ...(setup.layout === 'values' ? { sources: [source, second] } : { source }),
    info: [{ name: 'note', value: design.note }],
    syncPolicy: {
      automated: { prune, selfHeal },
      ...(retries !== undefined && { retry: { limit: retries, refresh: true } }),
    },
  };
}

export function setObject(name: string, policy?: string) {
  const annotations = { 'rollingsync.dev/managed': 'true', ...(policy && { 'rollingsync.dev/policy': policy }) };
  return { apiVersion: 'argoproj.io/v1alpha1', kind: 'ApplicationSet', metadata: { name, annotations } };
}

export function setSpec(setup: Setup, design: Design) {
  const steps = design.maxUpdates.map((maxUpdate, index) => ({
    matchExpressions: [{ key: 'step', operator: 'In', values: [`s${index + 1}`] }],
    ...(maxUpdate !== undefined && { maxUpdate }),
  }));
  const list = design.elements
    ? { elements: design.elements.map((element) => parametersOf(setup, element)) }
    : { elements: [], elementsYaml: '[' };
  const git = { repoURL: REPOSITORY, revision: 'main', files: [{ path: 'elements.json' }] };
  const labels = Object.keys(labelsOf(setup, { name: '', step: 1, value: '' })).map((key) => [key, `{{${key}}}`]);
  return {
    generators: [setup.gitGenerator ? { git } : { list }],
    syncPolicy: { applicationsSync: setup.alone ? 'sync' : 'create-only' },
    strategy: { type: 'RollingSync', rollingSync: { steps }, ...(setup.reverse && { deletionOrder: 'Reverse' }) },
    template: {
      metadata: { name: '{{name}}', labels: Object.fromEntries(labels) },
      spec: applicationSpec(setup, design, { name: '{{name}}', value: '{{value}}', branch: '{{branch}}' }),
    },
  };
}

export function modeOf({ pipeline, finish }: Pick<Setup, 'pipeline' | 'finish'>) {
  return pipeline ? 'Pipeline' : finish ? 'Finish' : 'Supersede';
}

/** Nothing if the setup asks for no gate. */
export function policySpec({
  steps,
  rollback,
  rollbackAfter,
  protect,
  finish,
  createInOrder,
  dependsOn,
  pinned,
  pipeline,
  lanes,
  lanesOff,
  requires,
}: Setup) {
  const entries = steps.map(({ approval, soak, check, deadline, maxFailures, waves }, index) => ({
    match: { step: `s${index + 1}` },
    ...(approval && { approval }),
    ...(soak && { soak: `${SOAK_MS / 1000}s` }),
    ...(check && { checks: [{ name: 'errors', http: { url: 'http://monitoring.example.com/' } }] }),
    ...(deadline && { deadline: `${DEADLINE_MS / 1000}s` }),
    ...(maxFailures && { maxFailures }),
    ...(waves && { waves: [1] }),
  }));
  const gated = entries.filter((entry) => Object.keys(entry).length > 1);
  const spec = {
    ...(gated.length > 0 && { steps: gated }),
    ...(rollback && { onFailure: 'Rollback' }),
    ...(rollback && rollbackAfter && { defaults: { rollbackAfter: `${ROLLBACK_AFTER_MS / 1000}s` } }),
    ...(protect && { protectFromDeletion: true }),
    ...((finish || pipeline !== undefined) && { onNewRelease: modeOf({ finish, pipeline }) }),
    ...(pinned !== undefined && { pinRevisions: pinned }),
    ...(createInOrder && { createInOrder }),
    ...(dependsOn && { dependsOn: [PLATFORM] }),
    ...(lanes && !lanesOff && { lanes: { by: ['lane'] } }),
    ...(requires && {
      prerequisites: requirementsOf({ requires }).map(([app, required]) => ({
        match: { app },
        requires: { app: required },
      })),
    }),
  };
  return Object.keys(spec).length > 0 || lanes ? spec : undefined;
}
