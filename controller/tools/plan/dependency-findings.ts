/** The entries of a policy's `dependsOn` that would block a rollout forever. */
import type { ApplicationSet } from '../../api/applicationset.ts';
import { checkPolicy } from '../../api/policy-schema.ts';
import { checkSet } from '../../api/set-schema.ts';
import { isSubdomain } from '../../lib/names.ts';
import { nearest } from '../../lib/spelling.ts';
import { isNearValue } from '../../rollout/topology/near-miss.ts';
import { stepsOf } from '../../rollout/topology/steps.ts';
import type { Catalog } from './catalog.ts';
import { error, type Finding } from './model.ts';

interface DependencyContext {
  catalog: Catalog;
  namespace: string;
  /** The set that waits. Absent for a policy that no known set uses. */
  dependant: string | undefined;
  sets: Map<string, ApplicationSet>;
  complete: boolean;
}

/** The messages start with a field of the policy. */
export async function dependencyFindings(
  dependsOn: string[],
  { namespace = '', name: dependant }: { namespace?: string; name?: string },
  catalog: Catalog,
): Promise<Finding[]> {
  if (dependsOn.length === 0) return [];
  const context = { catalog, namespace, dependant, ...(await catalog.setsIn(namespace)) };
  const findings: Finding[] = [];
  for (const [index, name] of dependsOn.entries()) {
    const finding = await judge(name, context);
    if (finding) findings.push({ ...finding, message: `spec.dependsOn[${index}]: ${finding.message}` });
  }
  return findings;
}

async function judge(name: string, context: DependencyContext): Promise<Finding | undefined> {
  if (context.catalog.contents.unreadable.includes(name)) return undefined;
  const set = context.sets.get(name);
  if (!set) return absent(name, context);
  if (checkSet(set).length === 0 && stepsOf((await context.catalog.withSteps(set)).spec).length === 0) {
    return error(`${name} has no RollingSync steps, so the rollout would wait for it forever; give it a step`);
  }
  const cycle = await cycleThrough(name, context);
  return cycle && error(`makes a cycle, so the rollout would hold: ${cycle.join(' -> ')}; take one of these out`);
}

function absent(name: string, { catalog, namespace, dependant, sets, complete }: DependencyContext): Finding {
  if (!isSubdomain(name)) {
    return error(`${JSON.stringify(name)} cannot be a set's name; list each set of this namespace by its name alone`);
  }
  const others = [...sets.keys()].filter((other) => other !== dependant);
  const meant = nearest(name, others) ?? others.find((other) => isNearValue(name, other));
  const namesake = catalog.contents.sets.find(({ metadata }) => metadata.name === name)?.metadata.namespace;
  const subject = `the set ${namespace}/${name}${namesake ? ` (the files have one in the namespace ${namesake})` : ''}`;
  const hint = meant === undefined ? '.' : `; did you mean "${meant}"?`;
  if (complete) {
    const remedy = 'Apply that set first, or give its file too with -f';
    return error(
      `${subject} is neither in the files nor in the cluster, so the rollout would wait for it${hint} ${remedy}`,
    );
  }
  const remedy = 'If it exists, give its file too with -f, or plan against a cluster where it can be listed';
  return error(`${subject} is not in the files${hint} ${remedy}`);
}

/** The shortest way from the dependant through `first` back to the dependant. */
async function cycleThrough(
  first: string,
  { catalog, dependant, sets }: DependencyContext,
): Promise<string[] | undefined> {
  if (dependant === undefined) return undefined;
  const paths = new Map([[first, [dependant, first]]]);
  for (const [name, path] of paths) {
    if (name === dependant) return path;
    for (const next of await dependenciesOf(sets.get(name), catalog)) {
      if (!paths.has(next)) paths.set(next, [...path, next]);
    }
  }
  return undefined;
}

async function dependenciesOf(set: ApplicationSet | undefined, catalog: Catalog): Promise<string[]> {
  const ref = set && catalog.policyRefOf(set);
  const policy = ref && (await catalog.policy(ref));
  return policy && checkPolicy(policy).length === 0 ? (policy.spec?.dependsOn ?? []) : [];
}
