/** The lanes of a set's plan: what is wrong in each, and the plan of one alone. */
import { groupBy } from '../../lib/group-by.ts';
import { formatList } from '../../lib/text.ts';
import { laneOf } from '../../rollout/topology/lanes.ts';
import type { Labelled } from '../../rollout/topology/steps.ts';
import { warning, type LaneFinding, type SetPlan } from './model.ts';
import { didYouMean } from './spelling.ts';

export function withLaneProblems(plan: SetPlan, findings: LaneFinding[]): SetPlan {
  const byLane = groupBy(
    findings.flatMap(({ severity, about }) => about?.lanes.map((lane) => ({ lane, severity, ...about })) ?? []),
    ({ lane }) => lane,
  );
  const lanes = plan.lanes?.map((lane) => {
    const found = (byLane.get(lane.name) ?? []).map(({ severity, summary }) => ({ severity, message: summary }));
    const unselected = lane.unselected.length > 0 ? [warning(`${lane.unselected.length} in no step`)] : [];
    return { ...lane, problems: [...new Map([...found, ...unselected].map((one) => [one.message, one])).values()] };
  });
  return { ...plan, lanes };
}

/** Undefined if the set has no such lane. `live` tells the lane of an Application that would be deleted. */
export function planOfLane(plan: SetPlan, name: string, live: Labelled[]): SetPlan | undefined {
  const lane = plan.lanes?.find((one) => one.name === name);
  if (!lane) return undefined;
  const { applications, steps, unselected } = lane;
  const members = new Set(applications);
  const former = new Set(live.flatMap((one) => (laneOf(one.labels, plan.lanesBy ?? []) === name ? one.name : [])));
  return {
    ...plan,
    lane: name,
    lanes: [lane],
    applications,
    steps,
    unselected,
    changes: plan.changes?.filter(({ application }) => members.has(application) || former.has(application)),
    prerequisites: plan.prerequisites?.map((rule) => ({
      ...rule,
      groups: rule.groups
        .map((group) => ({ ...group, applications: group.applications.filter((one) => members.has(one)) }))
        .filter((group) => group.applications.length > 0),
    })),
  };
}

export function noSuchLane(name: string, plans: SetPlan[]): Error {
  const names = [...new Set(plans.flatMap(({ lanes = [] }) => lanes.map((lane) => lane.name)))];
  if (names.length === 0) return new Error('--lane: no set in the files has lanes');
  const hint = didYouMean(name, names) || `; the lanes are ${formatList(names, 10)}`;
  return new Error(`--lane: no set in the files has the lane ${JSON.stringify(name)}${hint}`);
}
