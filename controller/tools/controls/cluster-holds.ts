/** Which sets a hold on a cluster concerns. */
import { APPLICATIONS, type Application } from '../../api/application.ts';
import { ROLLOUTS, type ApplicationSetRollout } from '../../api/rollout.ts';
import { hasStatus, type KubeApi } from '../../kube/api.ts';
import { formatList } from '../../lib/text.ts';
import { argocdNamespaceOf, clusterNameOf, readClusters } from '../lookup/cluster-names.ts';
import { setNameOf } from '../lookup/ownership.ts';
import { refuse, type Control, type SetRef } from './control.ts';
import type { Destinations } from './edit.ts';

export interface SetControls {
  set: SetRef;
  controls: Control[];
  destinations?: Destinations;
}

/**
 * For `hold` and `unhold` of clusters in many sets: the controls that each set needs. A set that has no Application on a cluster,
 * or no hold on it, is left out. A cluster that concerns no set is refused, since its name is probably mistyped.
 */
export async function holdsFor(api: KubeApi, sets: SetRef[], controls: Control[]): Promise<SetControls[]> {
  const lifts = controls.some(({ action }) => action === 'unhold');
  const work: SetControls[] = [];
  for (const namespace of new Set(sets.map((set) => set.namespace))) {
    const held = lifts ? await heldClustersIn(api, namespace) : undefined;
    const destinationsOf = lifts ? undefined : await destinationsIn(api, namespace);
    for (const set of sets.filter((one) => one.namespace === namespace)) {
      const destinations = destinationsOf?.(set.name);
      const clusters = held ? new Set(held.get(set.name)) : destinations && clustersAmong(destinations);
      const own = controls.filter(({ cluster = '' }) => clusters?.has(cluster) ?? true);
      if (own.length > 0) work.push({ set, controls: own, destinations });
    }
  }
  const needed = new Set(work.flatMap((one) => one.controls));
  const unknown = controls.flatMap((control) => (needed.has(control) ? [] : JSON.stringify(control.cluster)));
  if (unknown.length > 0)
    refuse(`none of these sets has ${lifts ? 'a hold' : 'an Application'} on the cluster ${formatList(unknown)}`);
  return work;
}

async function heldClustersIn(api: KubeApi, namespace: string): Promise<Map<string, string[]>> {
  const held = await api.select({ resource: ROLLOUTS, namespace }, ({ metadata, spec }: ApplicationSetRollout) => {
    return [metadata.name, spec?.holds?.flatMap(({ cluster }) => cluster ?? []) ?? []] as const;
  });
  return new Map(held);
}

/** By the name of the set. Someone who may edit the rollouts need not be allowed to list Applications, and then gets nothing. */
export async function destinationsIn(
  api: KubeApi,
  namespace: string,
  only?: string,
): Promise<((set: string) => Destinations) | undefined> {
  try {
    const places = await api.select({ resource: APPLICATIONS, namespace }, (application: Application) => {
      const { metadata, spec } = application;
      const set = setNameOf(metadata);
      if (set === undefined || set !== (only ?? set)) return undefined;
      return { set, name: metadata.name, destination: spec.destination, argocd: argocdNamespaceOf(application) };
    });
    const known = await readClusters(
      api,
      places.flatMap(({ destination, argocd }) => (destination?.server ? argocd : [])),
    );
    return (wanted) =>
      new Map(
        places
          .filter(({ set }) => set === wanted)
          .map(({ name, destination, argocd }) => [
            name,
            {
              cluster: destination?.name || destination?.server,
              clusterName: clusterNameOf(known.get(argocd), destination),
            },
          ]),
      );
  } catch (error) {
    if (hasStatus(error, 403)) return undefined;
    throw error;
  }
}

/** Each under its name and its server, as far as those are known. */
export function clustersAmong(destinations: Destinations): Set<string> {
  return new Set(
    [...destinations.values()].flatMap(({ cluster, clusterName }) => [cluster ?? [], clusterName ?? []].flat()),
  );
}
