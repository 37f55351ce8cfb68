/** The plain Applications and the clusters among the files of `rollingsync plan`. */
import { APPLICATIONS } from '../../api/application.ts';
import { APPLICATION_SETS } from '../../api/applicationset.ts';
import { apiVersionOf } from '../../api/kubernetes.ts';
import { clustersFrom } from '../../argocd/clusters.ts';
import { isObject, type JsonObject } from '../../lib/json.ts';
import type { FiledObjects } from '../plan/fleet-order.ts';
import type { Described } from '../plan/fleet.ts';
import { objectsFromFiles } from './local-objects.ts';
import { located, type Manifest } from './manifests.ts';
import type { PlanOptions } from './plan-command.ts';

const mapOf = (value: unknown): JsonObject => (isObject(value) ? value : {});
const textOf = (value: unknown): string | undefined => (typeof value === 'string' && value ? value : undefined);

export function filedObjects(manifests: Manifest[], options: PlanOptions): FiledObjects {
  const { argocdNamespace, namespace: fallback = argocdNamespace } = options;
  const applications = manifests.filter(
    ({ object }) => object.kind === APPLICATIONS.kind && object.apiVersion === apiVersionOf(APPLICATIONS),
  );
  return {
    applicationsIn: (namespace) =>
      applications
        .filter(({ object }) => (textOf(mapOf(object.metadata).namespace) ?? fallback) === namespace)
        .flatMap(applicationIn),
    clusters: async () => clustersFrom(await objectsFromFiles(manifests, argocdNamespace).clusterSecrets(), true),
  };
}

/** An Application that was exported from a cluster may name its set. */
function applicationIn(manifest: Manifest): Described[] {
  const metadata = mapOf(manifest.object.metadata);
  const destination = mapOf(mapOf(manifest.object.spec).destination);
  const labels = Object.entries(mapOf(metadata.labels)).map(([key, value]): [string, string] => {
    if (typeof value === 'string' || value === null) return [key, value ?? ''];
    throw new Error(located(manifest, `metadata.labels[${JSON.stringify(key)}]: must be a string`));
  });
  const owners = Array.isArray(metadata.ownerReferences) ? metadata.ownerReferences.map(mapOf) : [];
  const name = textOf(metadata.name);
  if (name === undefined) return [];
  return [
    {
      name,
      labels: Object.fromEntries(labels),
      destination: { name: textOf(destination.name), server: textOf(destination.server) },
      set: textOf(owners.find(({ kind }) => kind === APPLICATION_SETS.kind)?.name),
    },
  ];
}
