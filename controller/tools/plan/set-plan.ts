/** The plan of one set, and what is wrong with it. */
import type { ApplicationSet } from '../../api/applicationset.ts';
import type { Generation } from '../../api/generation.ts';
import { placeholderProblems } from '../../api/placeholders.ts';
import { checkPolicy } from '../../api/policy-schema.ts';
import { pinsRevisions, POLICY_ANNOTATION, type PolicySpec } from '../../api/policy.ts';
import { validateApplications } from '../../argocd/application/validate.ts';
import { IN_CLUSTER } from '../../argocd/clusters.ts';
import { generateApplications } from '../../generate/generators/generate.ts';
import type { GeneratorSources } from '../../generate/sources/sources.ts';
import { AUTOMATED_WITH_POLICY_STEPS, hasAutomatedSync, isOptedIn } from '../../reconcile/world/sharing.ts';
import { gatesOf } from '../../rollout/topology/gates.ts';
import { laneOf } from '../../rollout/topology/lanes.ts';
import { notPinnedWarnings } from '../../rollout/topology/not-pinned.ts';
import { labelValues, stepsOf, takesPolicySteps, type Labelled, type Step } from '../../rollout/topology/steps.ts';
import type { Catalog } from './catalog.ts';
import { dependencyFindings } from './dependency-findings.ts';
import { describe, type Rollout } from './fleet.ts';
import { error, STEPS, warning, type Finding, type LaneFinding, type SetPlan } from './model.ts';
import { orderOf } from './order.ts';
import { parameterNames } from './parameters.ts';
import { pipelineWarnings } from './pipeline-warnings.ts';
import { settingFindings } from './policy-findings.ts';
import { selectionFindings, strategyFindings } from './step-findings.ts';

const MOST_INVALID = 10;
export const POLICY_FIELD = `metadata.annotations[${JSON.stringify(POLICY_ANNOTATION)}]`;
const UNSHAREABLE = `spec.template: with --only-managed, the set would halt with SharingPrecondition. ${AUTOMATED_WITH_POLICY_STEPS}`;

interface PolicyInForce {
  name?: string;
  spec?: PolicySpec;
  findings: Finding[];
}

export interface Planned {
  /** Absent if the set's generators fail, or if it would be held for lack of steps. */
  plan?: SetPlan;
  generation?: Generation;
  rollout?: Rollout;
  findings: LaneFinding[];
}

/** `set` is as the cluster would hold it. */
export async function planSet(given: ApplicationSet, sources: GeneratorSources, catalog: Catalog): Promise<Planned> {
  const set = await catalog.withSteps(given);
  const held = set === given ? await heldWithoutSteps(set, catalog) : [];
  if (held.length > 0) return { findings: held };
  const planned = await planWithSteps(set, sources, catalog);
  if (set === given) return planned;
  const unshareable = isOptedIn(set) && hasAutomatedSync(set) ? [warning(UNSHAREABLE)] : [];
  const inPolicy = `${POLICY_FIELD}: the policy's spec.rollingSync.steps`;
  return {
    ...planned,
    findings: [
      ...planned.findings.map((one) => ({ ...one, message: one.message.replace(STEPS, inPolicy) })),
      ...unshareable,
    ],
  };
}

async function planWithSteps(set: ApplicationSet, sources: GeneratorSources, catalog: Catalog): Promise<Planned> {
  const { cluster } = catalog.contents;
  const { name, namespace = '' } = set.metadata;
  const steps = stepsOf(set.spec);
  const policy: PolicyInForce = steps.length > 0 ? await policyOf(set, catalog) : await withoutSteps(set, catalog);
  const isPolicyUnknown = policy.name !== undefined && !policy.spec;
  const findings = strategyFindings(set.spec.strategy, steps, isPolicyUnknown);
  const generation = await generateApplications(set, sources);
  if (generation.errors.length > 0)
    return { findings: [...findings, ...generation.errors.map(({ message }) => error(message))] };

  const labelled = generation.applications.map(({ application }) => describe(application, name));
  const parameters = lacksLabel(steps, labelled) ? await parameterNames(set, sources) : new Set<string>();
  const { spec = {} } = policy;
  const pinned = pinsRevisions(spec) ? generation.applications.map(({ application }) => application) : [];
  // Whether the set may be updated depends on the controller's flags, which only the status can tell.
  const notPinned = notPinnedWarnings(pinned, {
    ignoreRules: set.spec.ignoreApplicationDifferences ?? [],
    mayUpdate: true,
  });
  const effect = await cluster?.effectOf(set, generation);
  findings.push(
    ...selectionFindings(steps, labelled, parameters),
    ...invalid(effect?.faults ?? faultsWithoutCluster(name, generation), labelled, spec),
    ...policy.findings,
    ...[...gatesOf(spec, steps, labelled).warnings, ...notPinned].map(({ message }) =>
      warning(`${POLICY_FIELD}: ${message}`),
    ),
    ...pipelineWarnings(spec, { steps, pinned, allPinned: notPinned.length === 0 }).map((message) =>
      warning(`${POLICY_FIELD}: ${message}`),
    ),
    ...(effect?.findings ?? []),
  );
  const deleted = new Set(
    effect?.changes.flatMap(({ action, application }) => (action === 'Delete' ? application : [])),
  );
  const dropped = cluster?.applicationsOf(set).filter((one) => deleted.has(one.name));
  const strategy = steps.length > 0 ? 'RollingSync' : 'AllAtOnce';
  const order = orderOf(steps, labelled, spec);
  const { onNewRelease, onFailure, protectFromDeletion, dependsOn } = spec;
  const behaviour = { policy: policy.name, onNewRelease, onFailure, protectFromDeletion, dependsOn };
  return {
    plan: { name, namespace, strategy, ...behaviour, ...order, changes: effect?.changes },
    generation,
    rollout: { set, steps, policy: spec, isPolicyUnknown, applications: labelled, dropped },
    findings,
  };
}

/**
 * Whether a step selects by a label that no Application has. Only then is it worth running the generators again for a
 * hint.
 */
function lacksLabel(steps: Step[], labelled: Labelled[]): boolean {
  const labels = labelValues(labelled);
  return steps.some(({ expressions }) => expressions.some(({ key = '' }) => !labels.has(key)));
}

function faultsWithoutCluster(set: string, { applications }: Generation): Map<string, string> {
  const generated = applications.map(({ application }) => application);
  return validateApplications(set, generated, { hasProject: () => true, clusters: { resolve: () => IN_CLUSTER } });
}

function invalid(faults: Map<string, string>, applications: Labelled[], { lanes }: PolicySpec): LaneFinding[] {
  const faulty = applications.filter(({ name }) => faults.has(name));
  const about = lanes && {
    lanes: faulty.map(({ labels }) => laneOf(labels, lanes.by)),
    summary: 'invalid Application',
  };
  const shown = [...faults].slice(0, MOST_INVALID).map(([name, fault]) => {
    const field = /^(metadata\.\w+|spec\.project)/.exec(fault)?.[0];
    return { ...error(`spec.template${field ? `.${field}` : ''}: Application ${name} is invalid: ${fault}`), about };
  });
  return faults.size > MOST_INVALID
    ? [...shown, error(`spec.template: ${faults.size - MOST_INVALID} more are invalid`)]
    : shown;
}

/** A RollingSync set without steps holds while its policy is missing or invalid, since that may have the steps. */
async function withoutSteps(set: ApplicationSet, catalog: Catalog): Promise<PolicyInForce> {
  const policy = takesPolicySteps(set.spec) ? await policyOf(set, catalog) : undefined;
  if (policy?.name !== undefined && !policy.spec) return policy;
  const named = set.metadata.annotations?.[POLICY_ANNOTATION];
  const ignored = warning(`${POLICY_FIELD}: the policy is ignored, since the set has no RollingSync steps`);
  return { findings: named ? [ignored] : [] };
}

/** Why the cluster's controller would hold a set that gets no steps from its policy. There is then no order to show. */
async function heldWithoutSteps(set: ApplicationSet, catalog: Catalog): Promise<Finding[]> {
  const { cluster } = catalog.contents;
  if (!cluster || !takesPolicySteps(set.spec)) return [];
  const { name, spec, findings } = await policyOf(set, catalog);
  if (name !== undefined && !spec) return findings;
  if (!cluster.usesPolicySteps(set)) return [];
  const lost = `${STEPS}: the set has taken its steps from a policy, and would have none, so the rollout would hold`;
  return [spec ? error(lost) : warning(`${lost}, unless the controller has a --default-policy with steps`)];
}

async function policyOf(set: ApplicationSet, catalog: Catalog): Promise<PolicyInForce> {
  const ref = catalog.policyRefOf(set);
  if (!ref) return { findings: [] };
  const { namespace, name } = ref;
  const filed = catalog.filedPolicy(ref);
  const policy = await catalog.policy(ref);
  const subject = `${POLICY_FIELD}: the RolloutPolicy ${namespace}/${name}`;
  if (!policy && !catalog.contents.cluster)
    return { name, findings: [warning(`${subject} is not in the files, so its gates are not shown`)] };
  if (!policy)
    return {
      name,
      findings: [error(`${subject} is neither in the files nor in the cluster, so the rollout would hold`)],
    };
  const [problem] = checkPolicy(policy, placeholderProblems);
  if (problem)
    return {
      name,
      findings: [error(`${subject} is invalid, so the rollout would hold${filed ? '' : `: ${problem}`}`)],
    };
  const { spec = {} } = policy;
  const findings = [
    // For a policy in the files, these findings are reported at the policy's own lines instead.
    ...(filed ? [] : settingFindings(spec)),
    ...(await dependencyFindings(spec.dependsOn ?? [], set.metadata, catalog)),
  ];
  return { name, spec, findings: findings.map((one) => ({ ...one, message: `${subject}, ${one.message}` })) };
}
