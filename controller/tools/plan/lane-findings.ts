/** Mistakes in a policy's `lanes`. The messages start with a field of the policy. */
import { UNLABELLED_LANE } from '../../api/lane.ts';
import { laneOf, tooManyLanes, unlabelledWarnings, unorderedWarnings } from '../../rollout/topology/lanes.ts';
import { labelValues } from '../../rollout/topology/steps.ts';
import type { Rollout } from './fleet.ts';
import { error, warning, type LaneFinding } from './model.ts';
import { labelHint } from './spelling.ts';

export function laneFindings({ set, policy, steps, applications }: Rollout): LaneFinding[] {
  const by = policy.lanes?.by;
  if (!by || applications.length === 0) return [];
  const tooMany = tooManyLanes(new Set(applications.map(({ labels }) => laneOf(labels, by))).size, by);
  const keys = [...labelValues(applications).keys()];
  const unknown = by.flatMap((key, index) =>
    keys.includes(key)
      ? []
      : `spec.lanes.by[${index}]: no Application of ${set.metadata.name} has the label ${JSON.stringify(key)}, so all share one lane${labelHint(key, keys)}`,
  );
  const unlabelled = unlabelledWarnings(applications, by).map(({ message }) => `spec.lanes.by: ${message}`);
  const unordered = unorderedWarnings(applications, steps, by).map(({ message }) =>
    warning(`spec.lanes.by: ${message}`),
  );
  return [
    ...(tooMany ? [error(tooMany)] : unordered),
    ...(unknown.length > 0 ? unknown : unlabelled).map((message) => ({
      ...warning(message),
      about: { lanes: [UNLABELLED_LANE], summary: 'lacks the lane label' },
    })),
  ];
}
