/** Judges lanes and prerequisites, which takes all sets of a namespace at once. */
import type { Clusters } from '../../argocd/clusters.ts';
import { groupBy } from '../../lib/group-by.ts';
import type { Catalog } from './catalog.ts';
import { setsInCluster } from './cluster-sets.ts';
import { cycleFindings } from './cycle-findings.ts';
import { fleetOf, type Described, type Fleet, type Rollout } from './fleet.ts';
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
  const judged = new Map<Rollout, Judged>();
  for (const [namespace, given] of groupBy(rollouts, ({ set }) => set.metadata.namespace ?? '')) {
    const fleet = await fleetWithPrerequisites(namespace, given, catalog, files);
    const judgePrerequisites = fleet && prerequisiteJudge(fleet, catalog);
    for (const rollout of given) {
      const { findings = [], ...rest } = judgePrerequisites?.(rollout) ?? {};
      const ofChange = laneChangeFindings(rollout, catalog.contents.cluster?.lanesOf(rollout.set));
      judged.set(rollout, { ...rest, findings: [...laneFindings(rollout), ...ofChange, ...findings] });
    }
  }
  return judged;
}

/** The namespace as it would be with the given rollouts. Undefined if no prerequisite concerns them. */
async function fleetWithPrerequisites(
  namespace: string,
  given: Rollout[],
  catalog: Catalog,
  files: FiledObjects,
): Promise<Fleet | undefined> {
  if (!given.some(({ policy, dropped }) => policy.prerequisites?.length || dropped?.length)) return undefined;
  const unchanged = await setsInCluster(namespace, given, catalog);
  if (![...unchanged, ...given].some(({ policy }) => policy.prerequisites?.length)) return undefined;
  const { cluster } = catalog.contents;
  const live = (await cluster?.applicationsIn(namespace)) ?? [];
  const bySet = groupBy(live, ({ set }) => set);
  const all = [...unchanged.map((one) => ({ ...one, applications: bySet.get(one.set.metadata.name) ?? [] })), ...given];
  return fleetOf(
    [...new Map(all.map((one) => [one.set.metadata.name, one])).values()],
    [...live, ...files.applicationsIn(namespace)],
    cluster?.clusters() ?? (await files.clusters()),
  );
}

/** Resolves every rule of the fleet once, and returns what judges one of its rollouts. */
function prerequisiteJudge(fleet: Fleet, catalog: Catalog): (rollout: Rollout) => Judged {
  const rollouts = [...fleet.members.keys()];
  const nameOf = ({ set }: Rollout): string => set.metadata.name;
  const policyOf = ({ set }: Rollout): string => JSON.stringify(catalog.policyRefOf(set));
  const cycles = cycleFindings(fleet);
  const resolved = new Map(rollouts.map((one) => [one, resolveRules(one, fleet)]));
  const everyRule = [...resolved.values()].flat();
  const membersByPolicy = new Map(
    [...groupBy(rollouts, policyOf)].map(([policy, users]) => [
      policy,
      users.flatMap((user) => fleet.members.get(user) ?? []),
    ]),
  );
  const rolledOut = new Set(rollouts.filter(({ steps }) => steps.length > 0).map(nameOf));
  const withCluster = catalog.contents.cluster !== undefined;
  return (rollout) => {
    const dropped = fleet.dropped.get(rollout) ?? [];
    const ofSet = dropped.length > 0 ? keptFindings(dropped, everyRule) : undefined;
    const rules = resolved.get(rollout);
    if (!rules?.length) return { ofSet, findings: [] };
    const underPolicy = membersByPolicy.get(policyOf(rollout)) ?? [];
    const dependants = new Set(
      rollouts.filter(({ policy }) => policy.dependsOn?.includes(nameOf(rollout))).map(nameOf),
    );
    const around = { underPolicy, all: fleet.all, withCluster, rolledOut, dependants };
    return {
      ofSet,
      prerequisites: rules.map(plannedPrerequisite),
      findings: [...(cycles.get(rollout) ?? []), ...prerequisiteFindings(rules, around)],
    };
  };
}
