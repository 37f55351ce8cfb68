/** Mistakes in a policy's `lanes`. The messages start with a field of the policy. */
import { UNLABELLED_LANE } from '../../api/lane.ts';
import { sameJson } from '../../lib/merge-patch.ts';
import { formatList } from '../../lib/text.ts';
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

/** `before` are the labels by which the set has lanes in the cluster. */
export function laneChangeFindings(
  { set, policy, isPolicyUnknown, steps }: Rollout,
  before: string[] | undefined,
): LaneFinding[] {
  const after = policy.lanes?.by ?? [];
  if (!before || isPolicyUnknown || steps.length === 0 || sameJson(before, after)) return [];
  const { name } = set.metadata;
  const noWayBack = 'so "rollback --to" can\'t reach a release from before the change';
  if (before.length === 0)
    return [warning(`spec.lanes: turning lanes on deletes the stored releases of ${name}, ${noWayBack}`)];
  const lost = after.length === 0 ? 'Every lane' : 'Every lane whose name changes';
  return [
    warning(
      `spec.lanes: ${name} has lanes by ${formatList(before)} now. ${lost} loses its history and stored releases, ${noWayBack}. The change waits until all lanes have completed`,
    ),
  ];
}
