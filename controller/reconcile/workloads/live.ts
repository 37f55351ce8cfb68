/** Reads an Application's own workloads and configuration at its destination. */
import type { Application, ResourceRef } from '../../api/application.ts';
import type { KubeObject, Resource } from '../../api/kubernetes.ts';
import type { KubeApi, ObjectRef } from '../../kube/api.ts';
import type { LiveResources, LiveWorkload } from './baseline.ts';
import { CONFIGS, resourceAmong, WORKLOADS, type Config, type Workload } from './workload.ts';

const TRACKING_ID = 'argocd.argoproj.io/tracking-id';

/** Hooks are left out: a sync runs them anew. */
export function resourcesOf({ status }: Application, kinds: Resource[]): ResourceRef[] {
  const compared = status?.resources?.filter(({ hook }) => !hook) ?? [];
  // Also take the resources of the last sync, since the comparison may be with a different revision.
  const synced = status?.operationState?.syncResult?.resources?.filter(({ hookType }) => !hookType) ?? [];
  const refs = [...compared, ...synced]
    .filter((ref) => ref.namespace && resourceAmong(kinds, ref))
    .map(({ group = '', kind, namespace, name }) => ({ group, kind, namespace, name }));
  return [...new Map(refs.map((ref) => [JSON.stringify(ref), ref])).values()];
}

export function locate(ref: ResourceRef): ObjectRef {
  const resource = resourceAmong([...WORKLOADS, ...CONFIGS], ref);
  if (!resource) throw new Error(`a ${ref.kind} is neither a workload nor configuration`);
  return { resource, namespace: ref.namespace, name: ref.name };
}

export async function readLive(
  api: KubeApi,
  application: Application,
  refs: { configs: ResourceRef[]; workloads: ResourceRef[] },
): Promise<LiveResources & { absent: ResourceRef[] }> {
  const [configs, found] = await Promise.all([
    Promise.all(refs.configs.map(async (ref) => ({ ref, object: await api.get<Config>(locate(ref)) }))),
    Promise.all(refs.workloads.map(async (ref) => ({ ref, object: await api.get<Workload>(locate(ref)) }))),
  ]);
  const own = found.flatMap(({ ref, object }) =>
    object && !object.metadata.deletionTimestamp && !belongsToAnotherApplication(object, application)
      ? [{ ref, object }]
      : [],
  );
  const workloads = await Promise.all(own.map((workload) => withTemplate(api, workload)));
  return {
    configs,
    workloads: workloads.filter((workload) => !isOnlyATemplate(workload, workloads)),
    absent: found.filter(({ object }) => !object).map(({ ref }) => ref),
  };
}

/** Argo CD writes `NAME:…`, or `NAMESPACE_NAME:…` for an Application outside its own namespace. */
export function belongsToAnotherApplication(
  object: KubeObject,
  { metadata: { name, namespace = '' } }: Application,
): boolean {
  const owner = object.metadata.annotations?.[TRACKING_ID]?.split(':')[0];
  return owner !== undefined && owner !== name && owner !== `${namespace}_${name}`;
}

async function withTemplate(api: KubeApi, { ref, object }: Omit<LiveWorkload, 'template'>): Promise<LiveWorkload> {
  const name = referredDeployment(object);
  const source = name ? await api.get<Workload>(locate({ ...ref, group: 'apps', kind: 'Deployment', name })) : object;
  return { ref, object, template: source?.spec.template ?? {} };
}

/** Changing the template of a Deployment that a Rollout refers to would start a canary, not a restart. */
function isOnlyATemplate({ ref, object }: LiveWorkload, all: LiveWorkload[]): boolean {
  if (ref.kind !== 'Deployment' || object.spec.replicas !== 0) return false;
  return all.some((other) => other.ref.namespace === ref.namespace && referredDeployment(other.object) === ref.name);
}

function referredDeployment({ spec: { workloadRef } }: Workload): string | undefined {
  return workloadRef?.kind === 'Deployment' ? workloadRef.name : undefined;
}
