/** The plans of the sets among some manifests, and each mistake with its file and line. */
import { APPLICATION_SETS, type ApplicationSet } from '../../api/applicationset.ts';
import { DELETION_MARKERS } from '../../api/deletion-guard.ts';
import { DIFFS } from '../../api/diff.ts';
import { apiVersionOf, type Resource } from '../../api/kubernetes.ts';
import { placeholderProblems } from '../../api/placeholders.ts';
import { checkPolicy } from '../../api/policy-schema.ts';
import { POLICIES, type RolloutPolicy } from '../../api/policy.ts';
import { ROLLOUTS } from '../../api/rollout.ts';
import { checkSet } from '../../api/set-schema.ts';
import type { Connection } from '../../kube/connection.ts';
import { connectFluent } from '../../kube/fluent.ts';
import { messageOf } from '../../lib/errors.ts';
import { isObject } from '../../lib/json.ts';
import { objectName } from '../../runtime/options/values.ts';
import { Catalog } from '../plan/catalog.ts';
import { policyFieldFindings, repeatedFieldFindings, setFieldFindings } from '../plan/field-findings.ts';
import { judgeFleet, type Judged } from '../plan/fleet-order.ts';
import type { Rollout } from '../plan/fleet.ts';
import { noSuchLane, planOfLane, withLaneProblems } from '../plan/lane-plans.ts';
import type { LiveCluster } from '../plan/live-cluster.ts';
import { error, warning, type Finding, type LocatedFinding, type SetPlan } from '../plan/model.ts';
import { beyondFiles, settingFindings } from '../plan/policy-findings.ts';
import type { Preview } from '../plan/preview.ts';
import { planSet, POLICY_FIELD, type Planned } from '../plan/set-plan.ts';
import { setsIn, type SetManifest } from './manifests-sets.ts';
import type { Manifest } from './manifests.ts';
import { complain } from './output.ts';
import type { PlanOptions } from './plan-command.ts';
import { filedObjects } from './plan-objects.ts';
import { commandSources } from './render-sources.ts';

const REQUEST_TIMEOUT_MS = 15_000;

export interface Plans {
  items: SetPlan[];
  findings: LocatedFinding[];
}

export async function planManifests(manifests: Manifest[], options: PlanOptions): Promise<Plans> {
  const shapes = manifests.flatMap((manifest) => locate(manifest, shapeFindings(manifest)));
  const { sets } = setsIn(manifests, options.namespace ?? options.argocdNamespace);
  if (sets.length + shapes.length === 0 && !manifests.some(isPolicy)) {
    throw new Error(`${options.filename.join(', ')}: found no object of kind ApplicationSet`);
  }
  const { items, findings } = await planAll(sets, manifests, options);
  const files = [...new Set(manifests.map(({ file }) => file))];
  const all = [...shapes, ...repeated(sets), ...findings];
  return { items, findings: all.sort((a, b) => files.indexOf(a.file) - files.indexOf(b.file) || a.line - b.line) };
}

function locate({ file, lineOf }: Manifest, findings: Finding[]): LocatedFinding[] {
  return findings.map(({ severity, message }) => ({ file, line: lineOf(message), severity, message }));
}

function isPolicy({ object }: Manifest): boolean {
  return object.kind === POLICIES.kind && isObject(object.metadata) && typeof object.metadata.name === 'string';
}

/** If a policy's field has two findings, only the first is kept, since that finding has a hint. */
function shapeFindings(manifest: Manifest): Finding[] {
  const { object } = manifest;
  if (object.kind === APPLICATION_SETS.kind) {
    return [
      ...identityFindings(manifest, APPLICATION_SETS),
      ...setFieldFindings(object),
      ...repeatedFieldFindings(manifest.repeatedFields(), false),
      ...checkSet(object).map(error),
    ];
  }
  if (object.kind === POLICIES.kind) {
    const unknown = policyFieldFindings(object);
    const fields = new Set(unknown.map(({ message }) => message.split(': ')[0]));
    const others = checkPolicy(object, placeholderProblems).filter((problem) => !fields.has(problem.split(': ')[0]));
    const nameless = isPolicy(manifest) ? [] : ['metadata.name: is required'];
    const twice = repeatedFieldFindings(manifest.repeatedFields(), true);
    return [...identityFindings(manifest, POLICIES), ...unknown, ...twice, ...[...nameless, ...others].map(error)];
  }
  if (setsIn([manifest], '').problems.length > 0) return [error(`kind: must be ${APPLICATION_SETS.kind}`)];
  if (!object.kind && [POLICIES, APPLICATION_SETS].some((resource) => object.apiVersion === apiVersionOf(resource))) {
    return [error('kind: is required, at the indentation of apiVersion')];
  }
  const ours = object.apiVersion === apiVersionOf(POLICIES);
  const known = [ROLLOUTS, DELETION_MARKERS, DIFFS].some(({ kind }) => kind === object.kind);
  return ours && !known ? [error(`kind: must be ${POLICIES.kind}`)] : [];
}

function identityFindings({ object }: Manifest, resource: Resource): Finding[] {
  const wanted = apiVersionOf(resource);
  const findings = (object.apiVersion ?? wanted) === wanted ? [] : [error(`apiVersion: must be ${wanted}`)];
  const name = isObject(object.metadata) ? object.metadata.name : undefined;
  try {
    if (typeof name === 'string') objectName.parse(name);
    return findings;
  } catch (failure) {
    return [...findings, error(`metadata.name: ${messageOf(failure)}`)];
  }
}

function repeated(sets: SetManifest[]): LocatedFinding[] {
  const firsts = new Map<string, SetManifest>();
  return sets.flatMap((manifest) => {
    const key = `${manifest.set.metadata.namespace}/${manifest.set.metadata.name}`;
    const first = firsts.get(key) ?? manifest;
    firsts.set(key, first);
    const place = `${first.file}:${first.lineOf('metadata.name')}`;
    return first === manifest
      ? []
      : locate(manifest, [warning(`metadata.name: this replaces the set ${key} at ${place}`)]);
  });
}

function policyIn({ object }: Manifest, options: PlanOptions): RolloutPolicy {
  const { metadata, spec } = object as unknown as RolloutPolicy;
  return {
    spec,
    metadata: { ...metadata, namespace: metadata.namespace || options.namespace || options.argocdNamespace },
  };
}

function unreadableSets(manifests: Manifest[]): string[] {
  return manifests
    .filter((manifest) => setsIn([manifest], '').problems.length > 0)
    .flatMap(({ object: { metadata } }) =>
      isObject(metadata) && typeof metadata.name === 'string' ? metadata.name : [],
    );
}

async function planAll(setManifests: SetManifest[], manifests: Manifest[], options: PlanOptions): Promise<Plans> {
  const filed = manifests.filter(isPolicy).map((manifest) => ({ manifest, policy: policyIn(manifest, options) }));
  const valid = filed.filter(({ policy }) => checkPolicy(policy).length === 0);
  const policies = filed.map(({ policy }) => policy);
  const written = setManifests.map(({ set }) => set);
  const connection = written.length + valid.length > 0 ? await connectionFor(options) : undefined;
  const sources = commandSources(options, manifests, process.env);
  const planned = new Map<SetManifest, Planned>();
  const findings: LocatedFinding[] = [];
  let cluster: LiveCluster | undefined;
  let preview: Preview | undefined;
  try {
    const validPolicies = valid.map(({ policy }) => policy);
    cluster = connection && (await read(connection, written, validPolicies, options));
    const applied: SetManifest[] = [];
    for (const manifest of setManifests)
      applied.push({ ...manifest, set: (await cluster?.applied(manifest.set)) ?? manifest.set });
    const { argocdNamespace, defaultPolicy } = options;
    const sets = applied.map(({ set }) => set);
    const catalog = new Catalog({
      sets,
      unreadable: unreadableSets(manifests),
      policies,
      argocdNamespace,
      defaultPolicy,
      cluster,
    });
    preview = options.diff ? await (await import('./plan-preview.ts')).openPreview(sets, sources, options) : undefined;
    for (const manifest of applied) {
      const one = await (preview?.plan(manifest.set, catalog, options.lane) ?? planSet(manifest.set, sources, catalog));
      planned.set(manifest, one);
      findings.push(...locate(manifest, one.findings));
    }
    const rollouts = [...planned.values()].flatMap(({ rollout }) => rollout ?? []);
    for (const { manifest, policy } of valid) {
      const beyond = await beyondFiles(policy, catalog);
      rollouts.push(...beyond.rollouts);
      findings.push(...locate(manifest, [...settingFindings(policy.spec ?? {}), ...beyond.findings]));
    }
    const judged = await judgeFleet(rollouts, catalog, filedObjects(manifests, options));
    for (const [manifest, { rollout }] of planned)
      findings.push(...locate(manifest, (rollout && judged.get(rollout)?.ofSet) ?? []));
    findings.push(...locateInPolicies(judged, catalog, filed, applied));
    return { items: itemsOf([...planned.values()], judged, options.lane, cluster), findings };
  } finally {
    await preview?.close();
    await cluster?.close();
    sources.close();
    connection?.close();
  }
}

/**
 * At the policy's own lines, and once for all sets that share the policy. If the policy is only in the cluster, at the
 * set's annotation.
 */
function locateInPolicies(
  judged: Map<Rollout, Judged>,
  catalog: Catalog,
  policies: { manifest: Manifest; policy: RolloutPolicy }[],
  sets: SetManifest[],
): LocatedFinding[] {
  const all = [...judged].flatMap(([{ set }, { findings }]) => {
    const ref = catalog.policyRefOf(set);
    if (!ref || findings.length === 0) return [];
    const inFiles = catalog.filedPolicy(ref);
    const own = policies.find(({ policy }) => policy === inFiles);
    if (own) return locate(own.manifest, findings);
    const subject = `${POLICY_FIELD}: the RolloutPolicy ${ref.namespace}/${ref.name}`;
    const indirect = findings.map((one) => ({ ...one, message: `${subject}, ${one.message}` }));
    return sets.filter((one) => one.set.metadata === set.metadata).flatMap((one) => locate(one, indirect));
  });
  return [...new Map(all.map((finding) => [JSON.stringify(finding), finding])).values()];
}

function itemsOf(
  planned: Planned[],
  judged: Map<Rollout, Judged>,
  lane: string | undefined,
  cluster: LiveCluster | undefined,
): SetPlan[] {
  const plans = planned.flatMap(({ plan, rollout, findings }) => {
    if (!plan || !rollout) return [];
    const { prerequisites, findings: inPolicy = [] } = judged.get(rollout) ?? {};
    return { set: rollout.set, plan: withLaneProblems({ ...plan, prerequisites }, [...findings, ...inPolicy]) };
  });
  const whole = plans.map(({ plan }) => plan);
  if (lane === undefined) return whole;
  const items = plans.flatMap(({ set, plan }) => planOfLane(plan, lane, cluster?.applicationsOf(set) ?? []) ?? []);
  // The lane may be that of a set whose generators fail, and then the findings say more.
  if (items.length === 0 && plans.length === planned.length) throw noSuchLane(lane, whole);
  return items;
}

async function connectionFor({
  local,
  kubeconfig,
  context,
  argocdNamespace,
}: PlanOptions): Promise<Connection | undefined> {
  if (local) return undefined;
  try {
    const limits = { requestTimeoutMs: REQUEST_TIMEOUT_MS, mayWrite: () => false };
    return await connectFluent({ kubeconfig, context, namespace: argocdNamespace, attended: true, ...limits });
  } catch (failure) {
    if (kubeconfig || context) throw failure;
    if (!messageOf(failure).startsWith('no cluster is configured')) complain('warning', withoutCluster(failure));
    return undefined;
  }
}

/**
 * An error from the cluster is only a warning, so that the steps are still shown, unless --kubeconfig or --context
 * asked for that cluster.
 */
async function read(
  connection: Connection,
  sets: ApplicationSet[],
  policies: RolloutPolicy[],
  options: PlanOptions,
): Promise<LiveCluster | undefined> {
  try {
    return await (await import('../plan/live-cluster.ts')).LiveCluster.read(connection, sets, policies);
  } catch (failure) {
    if (options.kubeconfig || options.context) throw failure;
    complain('warning', withoutCluster(failure));
    return undefined;
  }
}

function withoutCluster(failure: unknown): string {
  return `this plan is not compared with the cluster (--local does not try): ${messageOf(failure)}`;
}
