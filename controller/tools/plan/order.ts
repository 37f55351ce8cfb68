import type { PolicySpec } from '../../api/policy.ts';
import { groupBy } from '../../lib/group-by.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import { describeGates, gatesOf } from '../../rollout/topology/gates.ts';
import { laneOf } from '../../rollout/topology/lanes.ts';
import { batchesOf, stagesOf, type Stage } from '../../rollout/topology/stages.ts';
import { describeSelector, stepOf, UNSELECTED, type Labelled, type Step } from '../../rollout/topology/steps.ts';
import { wavesOf } from '../../rollout/topology/waves.ts';
import type { Described } from './fleet.ts';
import type { Order, PlannedStep, SetPlan } from './model.ts';
import { requiredAhead, type Reorder } from './required-ahead.ts';
import { describeApprovers } from '../../rollout/release/approvers.ts';

/** Builds the steps with the controller's own code, so that the plan shows exactly what would be rolled out. */
export function orderOf(
  steps: Step[],
  labelled: Described[],
  policy: PolicySpec,
): Order & Pick<SetPlan, 'lanesBy' | 'lanes'> {
  const reorder = requiredAhead(policy.prerequisites ?? [], labelled);
  const whole = orderInLane(steps, labelled, policy, reorder);
  const lanesBy = policy.lanes?.by;
  if (!lanesBy) return whole;
  const lanes = [...groupBy(labelled, ({ labels }) => laneOf(labels, lanesBy))]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, members]) => ({ name, ...orderInLane(steps, members, policy, reorder), problems: [] }));
  const inLanes = (index: number): PlannedStep[] => lanes.flatMap((lane) => lane.steps[index] ?? []);
  return { ...whole, steps: whole.steps.map((step, index) => sideBySide(step, inLanes(index))), lanesBy, lanes };
}

/** A step of the whole set, if all lanes went through it at the same time. */
function sideBySide(step: PlannedStep, inLanes: PlannedStep[]): PlannedStep {
  const used = inLanes.filter(({ applications }) => applications.length > 0);
  const merged = (groups: string[][][]): string[][] =>
    Array.from({ length: Math.max(0, ...groups.map(({ length }) => length)) }, (_, index) =>
      groups.flatMap((group) => group[index] ?? []).sort(),
    );
  return {
    ...step,
    maxUpdate: used.reduce((sum, { maxUpdate, applications }) => sum + Math.min(maxUpdate, applications.length), 0),
    gates: [...new Set(used.flatMap(({ gates }) => gates))],
    batches: merged(used.map(({ batches }) => batches)),
    waves: step.waves && merged(used.map(({ waves, applications }) => waves ?? [applications])),
  };
}

function orderInLane(steps: Step[], labelled: Labelled[], policy: PolicySpec, reorder: Reorder): Order {
  const members = labelled
    .map(({ name, labels }) => ({ name, step: stepOf(steps, labels) }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  const selectors = steps.map(describeSelector);
  return {
    applications: members.map(({ name }) => name),
    steps: stagesOf(steps, SortedMap.byName(members), gatesOf(policy, steps, labelled).gates).map((stage) => ({
      ...groupsOf(stage, labelled, reorder),
      step: stage.step,
      selector: selectors[stage.step - 1] ?? '',
      maxUpdate: stage.maxUpdate,
      gates: [
        // A plan shows prerequisites in a section of their own.
        ...describeGates({ ...stage.gates, prerequisites: undefined }),
        ...stage.gates.approvers.map((one) => `approvers: ${one.minimum ?? 1} from ${describeApprovers(one)}`),
      ],
      applications: stage.members,
    })),
    unselected: steps.length > 0 ? members.flatMap(({ name, step }) => (step === UNSELECTED ? name : [])) : [],
  };
}

function groupsOf(stage: Stage, labelled: Labelled[], reorder: Reorder): Pick<PlannedStep, 'waves' | 'batches'> {
  const { gates, members, maxUpdate } = stage;
  if (!gates.waves) return { batches: batchesOf(stage) };
  const labels = new Map(labelled.map((application) => [application.name, application]));
  const waves = reorder(
    wavesOf(
      members.flatMap((name) => labels.get(name) ?? []),
      gates.waves,
    ),
  );
  return { waves, batches: waves.flatMap((wave) => batchesOf({ members: wave, maxUpdate })) };
}
