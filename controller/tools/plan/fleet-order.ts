/** Judges lanes and prerequisites, which takes all sets of a namespace at once. */
import type { Clusters } from '../../argocd/clusters.ts';
import { groupBy } from '../../lib/group-by.ts';
import type { Catalog } from './catalog.ts';
import { setsInCluster } from './cluster-sets.ts';
import { cycleFindings } from './cycle-findings.ts';
import { fleetOf, type Described, type Rollout } from './fleet.ts';
import { keptFindings } from './kept-findings.ts';
import { laneChangeFindings, laneFindings } from './lane-findings.ts';
import type { Finding, LaneFinding, PlannedPrerequisite } from './model.ts';
import { prerequisiteFindings } from './prerequisite-findings.ts';
import { plannedPrerequisite, resolveRules } from './requirements.ts';

export interface Judged {
  prerequisites?: PlannedPrerequisite[];
  /** The messages start with a field of the policy. */
  findings: LaneFinding[];
  /** These start with a field of the set. */
  ofSet?: Finding[];
}

/** What the files have besides sets and policies. */
export interface FiledObjects {
  applicationsIn(namespace: string): Described[];
  clusters(): Promise<Clusters>;
}

export async function judgeFleet(
  rollouts: Rollout[],
  catalog: Catalog,
  files: FiledObjects,
): Promise<Map<Rollout, Judged>> {
  const { cluster } = catalog.contents;
  const ofLanes = (one: Rollout): LaneFinding[] => [
    ...laneFindings(one),
    ...laneChangeFindings(one, cluster?.lanesOf(one.set)),
  ];
  const judged = new Map(rollouts.map((one): [Rollout, Judged] => [one, { findings: ofLanes(one) }]));
  const policyOf = ({ set }: Rollout): string => JSON.stringify(catalog.policyRefOf(set));
  for (const [namespace, given] of groupBy(rollouts, ({ set }) => set.metadata.namespace ?? '')) {
    const mayMatter = given.some(({ policy, dropped }) => policy.prerequisites?.length || dropped?.length);
    const unchanged = mayMatter ? await setsInCluster(namespace, given, catalog) : [];
    if (![...unchanged, ...given].some(({ policy }) => policy.prerequisites?.length)) continue;
    const live = (await cluster?.applicationsIn(namespace)) ?? [];
    const bySet = groupBy(live, ({ set }) => set);
    const all = [
      ...unchanged.map((one) => ({ ...one, applications: bySet.get(one.set.metadata.name) ?? [] })),
      ...given,
    ];
    const together = [...new Map(all.map((one) => [one.set.metadata.name, one])).values()];
    const others = [...live, ...files.applicationsIn(namespace)];
    const fleet = fleetOf(together, others, cluster?.clusters() ?? (await files.clusters()));
    const cycles = cycleFindings(fleet);
    const resolved = new Map(together.map((one) => [one, resolveRules(one, fleet)]));
    const rolledOut = new Set(together.flatMap(({ set, steps }) => (steps.length > 0 ? set.metadata.name : [])));
    for (const users of groupBy(together, policyOf).values()) {
      const underPolicy = users.flatMap((user) => fleet.members.get(user) ?? []);
      const around = { underPolicy, all: fleet.all, withCluster: cluster !== undefined, rolledOut };
      for (const rollout of users.filter((one) => judged.has(one) && one.policy.prerequisites?.length)) {
        const rules = resolved.get(rollout) ?? [];
        const dependants = new Set(
          together.flatMap(({ set, policy }) =>
            policy.dependsOn?.includes(rollout.set.metadata.name) ? set.metadata.name : [],
          ),
        );
        judged.set(rollout, {
          prerequisites: rules.map(plannedPrerequisite),
          findings: [
            ...(judged.get(rollout)?.findings ?? []),
            ...(cycles.get(rollout) ?? []),
            ...prerequisiteFindings(rules, { ...around, dependants }),
          ],
        });
      }
    }
    const everyRule = [...resolved.values()].flat();
    for (const [rollout, dropped] of fleet.dropped) {
      const own = judged.get(rollout);
      if (own && dropped.length > 0) own.ofSet = keptFindings(dropped, everyRule);
    }
  }
  return judged;
}
