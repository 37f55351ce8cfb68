/** An Application would wait forever for one in a later wave of its step, so the controller moves that one into the same wave. */
import type { Prerequisite } from '../../api/policy.ts';
import { clustersFrom } from '../../argocd/clusters.ts';
import { clusterOf, requiredByScope, rulesFor, scopeOf, type Located } from '../../rollout/topology/prerequisites.ts';
import type { Described } from './fleet.ts';

/** Takes the names in each wave of a step, and gives them as they go. */
export type Reorder = (waves: string[][]) => string[][];

/** It follows only the set's own Applications. They have one template, so their destinations need not be resolved. */
export function requiredAhead(rules: Prerequisite[], applications: Described[]): Reorder {
  if (rules.length === 0) return (waves) => waves;
  const clusters = clustersFrom([], true);
  const located = new Map(
    applications.map((one): [string, Located] => [one.name, { ...one, cluster: clusterOf(one.destination, clusters) }]),
  );
  const scopes = new Map(rules.map((rule) => [rule, requiredByScope(rule, located.values())]));
  const groupsRequiredBy = (name: string): Located[][] => {
    const one = located.get(name);
    return one ? rulesFor(one.labels, rules).map((rule) => scopes.get(rule)?.get(scopeOf(rule, one) ?? '') ?? []) : [];
  };
  return (waves) => {
    const left = new Set(waves.flat());
    const followed = new Set<Located[]>();
    const reach = (wave: string[]): Set<string> => {
      const reached = new Set(wave);
      for (const name of reached) {
        const groups = groupsRequiredBy(name).filter((group) => !followed.has(group));
        for (const group of groups) followed.add(group);
        for (const required of groups.flat()) reached.add(required.name);
      }
      return reached;
    };
    return waves
      .map((wave) => [...reach(wave)].filter((name) => left.delete(name)).sort())
      .filter(({ length }) => length > 0);
  };
}
