/** Which sets a hold on a cluster concerns. */
import { APPLICATIONS, type Application } from '../../api/application.ts';
import { rolloutRefOf, type LaneRollout } from '../../api/lane.ts';
import { ROLLOUTS, type ApplicationSetRollout, type RolloutStatus } from '../../api/rollout.ts';
import { hasStatus, type KubeApi } from '../../kube/api.ts';
import { formatList } from '../../lib/text.ts';
import { argocdNamespaceOf, clusterNameOf, readClusters } from '../lookup/cluster-names.ts';
import { listLanes, noneIfForbidden } from '../lookup/lanes.ts';
import { setNameOf } from '../lookup/ownership.ts';
import { ONLY_STANDINGS, withPieces } from '../lookup/pieces.ts';
import { standingsIn } from '../lookup/standings.ts';
import { refuse, type Control, type SetRef } from './control.ts';
import type { Destinations } from './edit.ts';

export interface SetControls {
  set: SetRef;
  controls: Control[];
  destinations?: Destinations;
}

/**
 * For `hold` and `unhold` of clusters in many sets: the controls that each set or lane needs. One that has no Application on a cluster,
 * or no hold on it, is left out. A cluster that concerns no set is refused, since its name is probably mistyped.
 */
export async function holdsFor(api: KubeApi, sets: SetRef[], controls: Control[]): Promise<SetControls[]> {
  const lifts = controls.some(({ action }) => action === 'unhold');
  const work: SetControls[] = [];
  for (const namespace of new Set(sets.map((set) => set.namespace))) {
    const held = lifts ? await heldClustersIn(api, namespace) : undefined;
    const destinationsOf = lifts ? undefined : await destinationsIn(api, namespace);
    for (const set of sets.filter((one) => one.namespace === namespace)) {
      const found = set.lane === undefined ? undefined : await api.get<LaneRollout>(rolloutRefOf(set));
      const lane = await withPieces(api, found, ONLY_STANDINGS);
      const all = destinationsOf?.(set.name);
      const destinations = all && lane?.status ? destinationsInLane(all, lane.status) : all;
      const clusters = held
        ? new Set(lane ? heldClustersOf(lane) : held.get(set.name))
        : destinations && clustersAmong(destinations);
      const own = controls.filter(({ cluster = '' }) => clusters?.has(cluster) ?? true);
      if (own.length > 0) work.push({ set, controls: own, destinations });
    }
  }
  const needed = new Set(work.flatMap((one) => one.controls));
  const unknown = controls.flatMap((control) => (needed.has(control) ? [] : JSON.stringify(control.cluster)));
  const inLanes = sets.some(({ lane }) => lane !== undefined);
  const what = !lifts ? 'an Application' : inLanes ? 'a hold of its own' : 'a hold';
  if (unknown.length > 0)
    refuse(`none of these ${inLanes ? 'lanes' : 'sets'} has ${what} on the cluster ${formatList(unknown)}`);
  return work;
}

/** With the holds of a set's lanes, so that an `unhold` of the set tells of those that it leaves. */
async function heldClustersIn(api: KubeApi, namespace: string): Promise<Map<string, string[]>> {
  const sets = await api.select({ resource: ROLLOUTS, namespace }, (rollout: ApplicationSetRollout) => {
    return { name: rollout.metadata.name, own: heldClustersOf(rollout), split: rollout.status?.lanes && rollout };
  });
  const held = sets.map(async ({ name, own, split }) => {
    const lanes = split ? await listLanes(api, split, []).catch(noneIfForbidden) : [];
    return [name, [...own, ...lanes.flatMap(heldClustersOf)]] satisfies [string, string[]];
  });
  return new Map(await Promise.all(held));
}

function heldClustersOf({ spec }: ApplicationSetRollout): string[] {
  return spec?.holds?.flatMap(({ cluster }) => cluster ?? []) ?? [];
}

export function destinationsInLane(destinations: Destinations, lane: RolloutStatus): Destinations {
  return new Map([...destinations].filter(([name]) => standingsIn(lane).has(name)));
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
