/** The names of the clusters that destinations give by their server. Argo CD keeps them in its cluster Secrets. */
import type { Application, Destination } from '../../api/application.ts';
import { SECRETS, type Secret } from '../../api/kubernetes.ts';
import { clustersFrom, type Clusters } from '../../argocd/clusters.ts';
import { SECRET_TYPE_LABEL } from '../../argocd/secrets.ts';
import type { KubeApi } from '../../kube/api.ts';
import { mayI } from '../../kube/discovery.ts';

/** By the namespace of their Argo CD. A namespace whose Secrets can't be listed is absent. */
export type KnownClusters = ReadonlyMap<string, Clusters>;

/** The namespace of the Argo CD that an Application belongs to. */
export function argocdNamespaceOf({ metadata, status }: Application): string {
  return status?.controllerNamespace ?? metadata.namespace ?? '';
}

/** Never fails, since most people who look at rollouts may not read Secrets. */
export async function readClusters(api: KubeApi, namespaces: Iterable<string>): Promise<KnownClusters> {
  const known = new Map<string, Clusters>();
  const read = async (namespace: string): Promise<void> => {
    // Ask first: a refused request for Secrets looks like an attack in an audit log.
    if (!(await mayI(api, 'list', SECRETS, namespace))) return;
    const query = { resource: SECRETS, namespace, labelSelector: `${SECRET_TYPE_LABEL}=cluster` };
    known.set(namespace, clustersFrom(await api.select(query, nameAndServer), true));
  };
  await Promise.allSettled([...new Set(namespaces)].map(read));
  return known;
}

/** Undefined for a destination that names its cluster itself. */
export function clusterNameOf(clusters: Clusters | undefined, destination: Destination = {}): string | undefined {
  const cluster = destination.server ? clusters?.resolve(destination) : undefined;
  return cluster && 'name' in cluster && cluster.name !== '' ? cluster.name : undefined;
}

/** The API server can't send a part of a Secret, so the credentials are dropped as each page arrives. */
function nameAndServer({ metadata, data }: Secret): Secret {
  return {
    metadata: { name: metadata.name, labels: { [SECRET_TYPE_LABEL]: 'cluster' } },
    data: { name: data?.name ?? '', server: data?.server ?? '' },
  };
}
