/** The policy's `lanes`: which lane an Application's labels put it in. */
import { UNLABELLED_LANE } from '../../api/lane.ts';
import type { Phase, Warning } from '../../api/rollout.ts';
import { ownValue } from '../../lib/merge-patch.ts';
import { isLabelValue } from '../../lib/names.ts';
import { formatList } from '../../lib/text.ts';
import { stepOf, UNSELECTED, type Labelled, type Labels, type Step } from './steps.ts';

/** Each lane is an object in the cluster, and has its own timers and requests. */
export const LANE_LIMIT = 2_000;

/** The order in which lanes need attention. A set has the first phase that any of its lanes has. */
export const WORST_PHASE_FIRST: Phase[] = ['Halted', 'Waiting', 'Progressing', 'Completed'];

/** A template gives an empty value where a parameter is missing, so that counts as no label. */
export function laneOf(labels: Labels, by: string[]): string {
  const values = by.map((key) => ownValue(labels, key) ?? '');
  return values.every((value) => value !== '' && isLabelValue(value)) ? values.join('/') : UNLABELLED_LANE;
}

export function unlabelledWarnings(applications: Labelled[], by: string[]): Warning[] {
  const names = applications.flatMap(({ name, labels }) => (laneOf(labels, by) === UNLABELLED_LANE ? name : []));
  if (names.length === 0) return [];
  const labels = by.map((key) => JSON.stringify(key)).join(' or ');
  const message = `The label ${labels}, which lanes.by names, is missing or empty on ${formatList(names.sort())}. Such Applications share the lane ${UNLABELLED_LANE}.`;
  return [{ reason: 'MissingLaneLabel', message }];
}

/** Lanes by cluster or by environment look harmless, but put dev and prod side by side. */
export function unorderedWarnings(applications: Labelled[], steps: Step[], by: string[]): Warning[] {
  const placed = applications.map(({ labels }) => ({ labels, step: stepOf(steps, labels) }));
  const selected = placed.filter(({ step }) => step !== UNSELECTED);
  const stepByLane = new Map(selected.map(({ labels, step }) => [laneOf(labels, by), step]));
  const spansSteps = selected.some(({ labels, step }) => stepByLane.get(laneOf(labels, by)) !== step);
  if (spansSteps || new Set(stepByLane.values()).size < 2) return [];
  const message = `No lane has Applications in more than one step, so all steps get a release at once, and a failure in the first stops no other. Name labels in lanes.by whose values occur in several steps.`;
  return [{ reason: 'StepsNotOrdered', message }];
}

export function tooManyLanes(count: number, by: string[]): string | undefined {
  if (count <= LANE_LIMIT) return undefined;
  return `spec.lanes.by: [${by.join(', ')}] gives ${count} lanes, and a set may have ${LANE_LIMIT}. Name labels with fewer values`;
}
