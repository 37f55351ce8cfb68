/** The sets that must have finished before this one gives its release to any more Applications. */
import type { ApplicationSet } from '../api/applicationset.ts';
import { AWAITED_ANNOTATION, ROLLOUTS, type ApplicationSetRollout, type Release } from '../api/rollout.ts';
import { sourceKey } from '../applications/sources.ts';
import type { KubeApi } from '../kube/api.ts';
import type { Plan } from '../rollout/planner.ts';
import { currentOf } from '../rollout/release.ts';
import { policyOf } from './policy.ts';
import type { World } from './world.ts';

export interface Unfinished {
  why: string;
  /** It has yet to hear of the commit. */
  behind?: ApplicationSetRollout;
}

/** The first that has not finished. They are read from their ApplicationSetRollouts, so another shard may run them. */
export function unfinishedAmong(
  names: string[],
  namespace: string,
  release: Release | undefined,
  world: World,
): Unfinished | undefined {
  const pinned = release && names.length > 0 ? currentOf(release).pinned : undefined;
  for (const name of names) {
    const rollout = world.rollouts.get(namespace, name);
    const { phase, reason, observedSetGeneration, release: theirs } = rollout?.status ?? {};
    if (!phase)
      return {
        why: `${name} has no rollout. Create it as a RollingSync set, or take it out of the policy's dependsOn`,
      };
    if (phase !== 'Completed') return { why: `${name} is ${phase} (${reason ?? ''})` };
    const generation = world.sets.get(namespace, name)?.metadata.generation;
    if (generation !== undefined && generation !== observedSetGeneration) return { why: `${name} has just changed` };
    const older = release && theirs && Date.parse(theirs.startedAt) < Date.parse(release.startedAt);
    const differs = theirs?.sources.some(
      (source) => (pinned?.get(sourceKey(source)) ?? source).revision !== source.revision,
    );
    if (older && differs) return { why: `${name} has yet to roll out this commit`, behind: rollout };
  }
  return undefined;
}

export function waitsForAnotherSet(plan: Plan | undefined): boolean {
  return plan?.blockers.some(({ reason }) => reason === 'Dependency') === true;
}

/** A commit that changes nothing in a set starts no release there, so one is asked for. */
export async function askForRelease(
  { metadata }: ApplicationSetRollout,
  { startedAt }: Release,
  api: KubeApi,
  world: World,
): Promise<void> {
  const { namespace, name, annotations } = metadata;
  if (Date.parse(annotations?.[AWAITED_ANNOTATION] ?? '') >= Date.parse(startedAt)) return;
  const patch = { metadata: { annotations: { [AWAITED_ANNOTATION]: startedAt } } };
  world.rollouts.accept(await api.patch({ resource: ROLLOUTS, namespace, name }, patch));
}

/** The names along a cycle that leads back to the set. */
export function cycleThrough({ metadata }: ApplicationSet, world: World): string[] | undefined {
  const { namespace = '', name: start } = metadata;
  const paths = new Map([[start, [start]]]);
  for (const [name, path] of paths) {
    for (const next of dependenciesOf(namespace, name, world)) {
      if (next === start) return [...path, start];
      if (!paths.has(next)) paths.set(next, [...path, next]);
    }
  }
  return undefined;
}

function dependenciesOf(namespace: string, name: string, world: World): string[] {
  const set = world.sets.get(namespace, name);
  if (set) return policyOf(set, world)?.spec?.dependsOn ?? [];
  const policy = world.rollouts.get(namespace, name)?.status?.policy;
  return (policy === undefined ? undefined : world.policies.get(namespace, policy))?.spec?.dependsOn ?? [];
}
