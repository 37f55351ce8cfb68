/** The Applications that a set would drop, but that are not deleted while others require them. */
import { formatList } from '../../lib/text.ts';
import { requiredByScope } from '../../rollout/topology/prerequisites.ts';
import type { FleetApplication } from './fleet.ts';
import { warning, type Finding } from './model.ts';
import type { ResolvedRule } from './requirements.ts';

/** `rules` are those of all sets in the namespace. The message starts with a field of the set. */
export function keptFindings(dropped: FleetApplication[], rules: ResolvedRule[]): Finding[] {
  const pairs = rules.flatMap(({ rule, requirements }) => {
    const byScope = requiredByScope(rule, dropped);
    const stranded = requirements.filter(({ required }) => required.length === 0);
    return stranded.flatMap(({ scope = '', waiting }) => (byScope.get(scope) ?? []).map((kept) => ({ kept, waiting })));
  });
  if (pairs.length === 0) return [];
  const names = (applications: FleetApplication[]): string =>
    formatList([...new Set(applications.map(({ name }) => name))].sort());
  const [kept, waiting] = [names(pairs.map((one) => one.kept)), names(pairs.flatMap((one) => one.waiting))];
  return [
    warning(
      `spec.generators: ${kept} would stay as a prerequisite of ${waiting}, and none of these would take another change. Drop the dependants too, or remove the rule`,
    ),
  ];
}
