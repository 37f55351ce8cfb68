/** What the manifests alone tell about the fate of a resource that is changed or removed. */
import { isDeepStrictEqual } from 'node:util';
import { textAt, valueAt, type Resource } from './resources.ts';

const SELECTOR = 'spec.selector';

/** By `GROUP/KIND`, the fields that the API server refuses to update. */
const IMMUTABLE: Record<string, string[] | undefined> = {
  'apps/Deployment': [SELECTOR],
  'apps/DaemonSet': [SELECTOR],
  'apps/ReplicaSet': [SELECTOR],
  'apps/StatefulSet': [SELECTOR, 'spec.serviceName', 'spec.volumeClaimTemplates', 'spec.podManagementPolicy'],
  'batch/Job': [SELECTOR, 'spec.template', 'spec.completionMode'],
  '/Service': ['spec.clusterIP'],
  '/Secret': ['type'],
  '/PersistentVolumeClaim': ['spec.storageClassName', 'spec.accessModes', 'spec.volumeMode', SELECTOR],
  'rbac.authorization.k8s.io/RoleBinding': ['roleRef'],
  'rbac.authorization.k8s.io/ClusterRoleBinding': ['roleRef'],
  'storage.k8s.io/StorageClass': ['provisioner', 'parameters', 'reclaimPolicy', 'volumeBindingMode'],
  'scheduling.k8s.io/PriorityClass': ['value'],
};

/** Writing one of these defaults out changes nothing. */
const DEFAULTS: Record<string, string | undefined> = {
  type: 'Opaque',
  reclaimPolicy: 'Delete',
  volumeBindingMode: 'Immediate',
  'spec.clusterIP': '',
  'spec.completionMode': 'NonIndexed',
  'spec.podManagementPolicy': 'OrderedReady',
  'spec.volumeMode': 'Filesystem',
};

/** Undefined if the resource can be updated in place. `Replace=true` alone replaces it without deleting it. */
export function recreationNote(old: Resource, next: Resource): string | undefined {
  if (hasOption(next, 'Force=true') && hasOption(next, 'Replace=true')) return 'it has Force=true and Replace=true';
  // With another hash, it is another object.
  if (old.hash !== next.hash) return undefined;
  const { group = '', kind } = next.ref;
  const frozen = !group && old.object.immutable === true ? ['data', 'stringData', 'binaryData', 'immutable'] : [];
  const field = [...(IMMUTABLE[`${group}/${kind}`] ?? []), ...frozen].find((path) => {
    const [from, to] = [old, next].map(({ object }) => valueAt(object, ...path.split('.')) ?? DEFAULTS[path]);
    return !isDeepStrictEqual(from, to);
  });
  return field && `${field} is immutable`;
}

export function pruneNote(old: Resource, moved: boolean): string | undefined {
  if (moved) return 'Argo CD leaves it behind in the old cluster';
  return hasOption(old, 'Prune=false') ? 'Argo CD keeps it, since it has Prune=false' : undefined;
}

function hasOption({ object }: Resource, option: string): boolean {
  const options = textAt(object, 'metadata', 'annotations', 'argocd.argoproj.io/sync-options');
  return options.split(',').some((one) => one.trim() === option);
}
