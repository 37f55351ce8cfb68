/** How `rollingsync plan` shows what an Application or a lane requires. */
import { formatList } from '../../lib/text.ts';
import type { PlannedPrerequisite, RequiredApplication, SetPlan } from '../plan/model.ts';
import { table } from './columns.ts';
import { counted, styled, type Line } from './text.ts';

const MOST_RULES = 20;
const MOST_REQUIRED = 5;

const labelsText = (labels: Record<string, string>): string =>
  Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(',');

/** A line for each Application that waits. */
export function requirementLines({ name: own, prerequisites = [] }: SetPlan): Line[] {
  const nameOf = ({ name, set }: RequiredApplication): string =>
    set === own ? name : `${name} (${set === undefined ? 'in no set' : `set ${set}`})`;
  const byApplication = new Map<string, string[][]>();
  for (const rule of prerequisites) {
    for (const { applications, requires } of rule.groups) {
      const names = requires.length > 0 ? requires.map(nameOf) : [`${labelsText(rule.requires)} (missing)`];
      for (const name of applications) byApplication.set(name, [...(byApplication.get(name) ?? []), names]);
    }
  }
  const rows = [...byApplication]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, lists]) => [
      name,
      [styled('dim', 'requires '), formatList([...new Set(lists.flat())], MOST_REQUIRED)],
    ]);
  return table(rows);
}

/** For each lane whose Applications wait: the other lanes, the other sets and the plain Applications that they wait for. */
export function requiredByLane({ name: own, lanes = [], prerequisites = [] }: SetPlan): Map<string, string[]> {
  const laneOf = new Map(lanes.flatMap(({ name, applications }) => applications.map((one) => [one, name])));
  const found = new Map<string, Set<string>>();
  for (const { rule, applications, requires } of prerequisites.flatMap((rule) =>
    rule.groups.map((group) => ({ rule, ...group })),
  )) {
    const wanted = labelsText(rule.requires);
    for (const waiting of new Set(applications.flatMap((name) => laneOf.get(name) ?? []))) {
      const placeOf = ({ set, lane = '' }: RequiredApplication): string => {
        if (set === own) return lane === waiting ? 'its own lane' : lane;
        return set === undefined ? `${wanted} (in no set)` : `set ${set}`;
      };
      const places = found.get(waiting) ?? new Set<string>();
      found.set(waiting, places);
      for (const place of requires.length > 0 ? requires.map(placeOf) : [`${wanted} (missing)`]) places.add(place);
    }
  }
  return new Map([...found].map(([lane, places]) => [lane, [...places]]));
}

/** A line for each rule that makes an Application of the set wait. */
export function ruleLines({ prerequisites = [] }: SetPlan): Line[] {
  const rules = prerequisites.filter(({ groups }) => groups.length > 0);
  if (rules.length === 0) return [];
  const more = rules.length > MOST_RULES ? [[styled('dim', `  and ${rules.length - MOST_RULES} more`)]] : [];
  return [[], [styled('bold', 'Prerequisites')], ...table(rules.slice(0, MOST_RULES).map(ruleRow)), ...more];
}

function ruleRow({ match = {}, requires, sameLabels, groups }: PlannedPrerequisite): Line[] {
  const same = sameLabels?.length ? `with the same ${sameLabels.join(' and ')}` : 'anywhere';
  const count = groups.reduce((sum, { applications }) => sum + applications.length, 0);
  return [
    [`  ${labelsText(match) || 'all others'}`],
    [styled('dim', 'wait for '), labelsText(requires)],
    [sameLabels ? same : 'on the same cluster'],
    [styled('dim', counted(count, 'Application'))],
  ];
}
