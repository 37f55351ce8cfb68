/** Reads the sets that a set depends on, and asks them for a release. */
import { AWAITED_ANNOTATION, ROLLOUTS, type ApplicationSetRollout } from '../../api/rollout.ts';
import type { KubeApi } from '../../kube/api.ts';
import type { OtherSet, OtherSets, ReleaseRequest } from '../../rollout/release/dependencies.ts';
import { timestamp } from '../../rollout/release/release.ts';
import { policyOf } from '../world/policy.ts';
import type { World } from '../world/world.ts';

/** Fills the cache of LaneRollouts if one of the sets has lanes. */
export async function prepareOtherSets(dependsOn: string[], namespace: string, world: World): Promise<void> {
  if (dependsOn.some((name) => world.rollouts.get(namespace, name)?.status?.lanes)) await world.lanes.start();
}

export function readOtherSets(dependsOn: string[], namespace: string, world: World): OtherSets {
  const others = new Map<string, OtherSet>();
  const names = new Set(dependsOn);
  for (const name of names) {
    const other = readOtherSet(namespace, name, world);
    others.set(name, other);
    for (const next of other.dependsOn) names.add(next);
  }
  return others;
}

/** A set of another shard is not in the cache, but its status names its policy. */
function readOtherSet(namespace: string, name: string, world: World): OtherSet {
  const set = world.sets.get(namespace, name);
  const rollout = world.rollouts.get(namespace, name);
  const { status } = rollout ?? {};
  const policy = set ? policyOf(set, world) : world.policies.get(namespace, status?.policy ?? '');
  return {
    status,
    lanes: status?.lanes && world.lanes.of(namespace, name).flatMap((lane) => lane.status ?? []),
    generation: set?.metadata.generation,
    dependsOn: policy?.spec?.dependsOn ?? [],
    awaitedSince: awaitedSinceOf(rollout),
  };
}

export function awaitedSinceOf(rollout: ApplicationSetRollout | undefined): number | undefined {
  return Date.parse(rollout?.metadata.annotations?.[AWAITED_ANNOTATION] ?? '') || undefined;
}

export async function askForRelease(
  { set: name, since }: ReleaseRequest,
  namespace: string,
  api: KubeApi,
  world: World,
): Promise<void> {
  const patch = { metadata: { annotations: { [AWAITED_ANNOTATION]: timestamp(since) } } };
  world.rollouts.accept(await api.patch({ resource: ROLLOUTS, namespace, name }, patch));
}
