/** Mistakes in a valid RolloutPolicy. The messages start with a field of the policy. */
import type { PolicySpec, RolloutPolicy } from '../../api/policy.ts';
import { checkSet } from '../../api/set-schema.ts';
import { parseDuration } from '../../lib/duration.ts';
import { gatesOf } from '../../rollout/topology/gates.ts';
import { stepsOf } from '../../rollout/topology/steps.ts';
import type { Catalog } from './catalog.ts';
import { dependencyFindings } from './dependency-findings.ts';
import type { Rollout } from './fleet.ts';
import { error, warning, type Finding } from './model.ts';

export function settingFindings({ defaults = {}, steps = [], onFailure }: PolicySpec): Finding[] {
  if (onFailure === 'Rollback') return [];
  const places = [['spec.defaults', defaults] as const, ...steps.map((one, at) => [`spec.steps[${at}]`, one] as const)];
  return places
    .filter(([, { rollbackAfter = '0' }]) => parseDuration(rollbackAfter) > 0)
    .map(([field]) => warning(`${field}.rollbackAfter: has no effect without onFailure: Rollback`));
}

/** The sets that use a policy in the files and are only in the cluster, and what the policy would do to them. */
export async function beyondFiles(
  policy: RolloutPolicy,
  catalog: Catalog,
): Promise<{ rollouts: Rollout[]; findings: Finding[] }> {
  const { metadata, spec = {} } = policy;
  const { namespace = '' } = metadata;
  const { sets: filed, cluster } = catalog.contents;
  const users = [...filed, ...(await catalog.setsIn(namespace)).sets.values()].filter((set) => {
    const ref = catalog.policyRefOf(set);
    return ref !== undefined && catalog.filedPolicy(ref) === policy;
  });
  if (users.length === 0)
    return { rollouts: [], findings: await dependencyFindings(spec.dependsOn ?? [], { namespace }, catalog) };
  const rollouts: Rollout[] = [];
  const findings: Finding[] = [];
  for (const set of users.filter((user) => !filed.includes(user) && checkSet(user).length === 0)) {
    const steps = stepsOf((await catalog.withSteps(set)).spec);
    const where = `: for the set ${set.metadata.name} in the cluster: `;
    if (steps.length === 0 && cluster?.usesPolicySteps(set))
      findings.push(error(`spec.rollingSync.steps${where}it takes its steps from here, so its rollout would hold`));
    if (steps.length === 0) continue;
    const applications = cluster?.applicationsOf(set) ?? [];
    rollouts.push({ set, steps, policy: spec, applications });
    const { warnings } = gatesOf(spec, steps, applications);
    const typos = warnings.filter(({ reason }) => reason === 'MisspeltPolicyStep');
    const all = [
      ...typos.map(({ message }) => warning(`spec.steps: ${message}`)),
      ...(await dependencyFindings(spec.dependsOn ?? [], set.metadata, catalog)),
    ];
    findings.push(...all.map((finding) => ({ ...finding, message: finding.message.replace(': ', where) })));
  }
  return { rollouts, findings };
}
