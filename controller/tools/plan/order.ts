import type { PolicySpec } from '../../api/policy.ts';
import { describeGates, gatesOf } from '../../rollout/topology/gates.ts';
import { batchesOf, stagesOf, type Stage } from '../../rollout/topology/stages.ts';
import { describeSelector, stepOf, UNSELECTED, type Labelled, type Step } from '../../rollout/topology/steps.ts';
import { wavesOf } from '../../rollout/topology/waves.ts';
import type { PlannedStep, SetPlan } from './model.ts';

/** Builds the steps with the controller's own code, so that the plan shows exactly what would be rolled out. */
export function orderOf(
  steps: Step[],
  labelled: Labelled[],
  policy: PolicySpec,
): Pick<SetPlan, 'applications' | 'steps' | 'unselected'> {
  const members = labelled
    .map(({ name, labels }) => ({ name, step: stepOf(steps, labels) }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  const selectors = steps.map(describeSelector);
  return {
    applications: members.map(({ name }) => name),
    steps: stagesOf(steps, members, gatesOf(policy, steps, labelled).gates).map((stage) => ({
      ...groupsOf(stage, labelled),
      step: stage.step,
      selector: selectors[stage.step - 1] ?? '',
      maxUpdate: stage.maxUpdate,
      gates: describeGates(stage.gates),
      applications: stage.members,
    })),
    unselected: steps.length > 0 ? members.flatMap(({ name, step }) => (step === UNSELECTED ? name : [])) : [],
  };
}

function groupsOf(stage: Stage, labelled: Labelled[]): Pick<PlannedStep, 'waves' | 'batches'> {
  const { gates, members, maxUpdate } = stage;
  if (!gates.waves) return { batches: batchesOf(stage) };
  const labels = new Map(labelled.map((application) => [application.name, application]));
  const waves = wavesOf(
    members.flatMap((name) => labels.get(name) ?? []),
    gates.waves,
  );
  return { waves, batches: waves.flatMap((wave) => batchesOf({ members: wave, maxUpdate })) };
}
