import type { LabelSelector, Secret } from '../../api/kubernetes.ts';
import { isEmptySelector, labelSelector } from '../../api/selector.ts';
import { IN_CLUSTER } from '../../argocd/clusters.ts';
import { SECRET_TYPE_LABEL, secretsOfType, secretText } from '../../argocd/secrets.ts';
import { compareText } from '../template/values/bytes.ts';
import { normalize } from '../template/values/names.ts';
import { dict, flatten, stringMap, TypedList, type Params } from '../template/values/values.ts';
import { allOrNothing, type Element, type Scope } from './scope.ts';
import { withRenderedValues } from './values.ts';

export interface ClustersSpec {
  selector?: LabelSelector;
  values?: Record<string, string>;
  flatList?: boolean;
}

export interface Cluster {
  name: string;
  server: string;
  project: string;
  /** Absent for a local cluster that has no Secret. */
  secret?: Secret;
}

const LOCAL: Cluster = { ...IN_CLUSTER, project: '' };

export async function clusterElements(spec: ClustersSpec, scope: Scope): Promise<Element[]> {
  const clusters = selectClusters(await scope.sources.clusterSecrets(), spec.selector, `${scope.field}.selector`);
  const bare = clusters.map((cluster) => ({ params: paramsOf(cluster, scope), origin: `cluster ${cluster.name}` }));
  if (!spec.flatList) return withRenderedValues(bare, spec.values, scope);
  // A list that lacks a cluster would change the one Application that is made from it.
  const elements = await withRenderedValues(bare, spec.values, allOrNothing(scope));
  const items = elements.map(({ params }) => params);
  const all = new TypedList('map[string]interface {}', items, items.length === 0);
  return [{ params: dict({ clusters: all }), origin: 'the list of clusters' }];
}

/**
 * Sorted by name, with the local cluster last. If several Secrets give one cluster name, the Secret that sorts first
 * wins.
 */
export function selectClusters(secrets: Secret[], selector: LabelSelector | undefined, field: string): Cluster[] {
  const selected = secretsOfType(secrets, 'cluster')
    .filter(selectsSecret(selector, field))
    .map(clusterOf)
    .sort((a, b) => compareText(a.name, b.name));
  const named = selected.filter((cluster, index) => cluster.name !== selected[index - 1]?.name);
  const hasLocal = selected.some(({ server }) => server === LOCAL.server);
  return isEmptySelector(selector) && !hasLocal ? [...named, LOCAL] : named;
}

export function selectsSecret(selector: LabelSelector | undefined, field: string): (secret: Secret) => boolean {
  // Argo CD overwrites whatever the selector asks of this label.
  const selects = labelSelector(
    { ...selector, matchLabels: { ...selector?.matchLabels, [SECRET_TYPE_LABEL]: 'cluster' } },
    field,
  );
  return (secret) => selects(new Map(Object.entries(secret.metadata.labels ?? {})));
}

function clusterOf(secret: Secret): Cluster {
  const read = (key: string): string => secretText(secret, key);
  return { name: read('name'), server: read('server'), project: read('project'), secret };
}

function paramsOf({ name, server, project, secret }: Cluster, scope: Scope): Params {
  const params = dict({ name, nameNormalized: normalize(name), server, project });
  if (!secret) return params;
  const metadata = dict({ labels: stringMap(secret.metadata.labels) });
  const annotations = stringMap(secret.metadata.annotations);
  if (annotations.size > 0) metadata.set('annotations', annotations);
  params.set('metadata', metadata);
  return scope.renderer.goTemplate ? params : flatten(params);
}
