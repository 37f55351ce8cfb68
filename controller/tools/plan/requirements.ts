/** Which Applications each of a policy's `prerequisites` makes wait for which. */
import type { Prerequisite } from '../../api/policy.ts';
import { groupBy } from '../../lib/group-by.ts';
import { requiredByScope, rulesFor, scopeOf } from '../../rollout/topology/prerequisites.ts';
import { UNSELECTED } from '../../rollout/topology/steps.ts';
import type { Fleet, FleetApplication, Rollout } from './fleet.ts';
import type { PlannedPrerequisite } from './model.ts';

/** Under one rule, all Applications of a scope wait for the same ones. */
export interface Requirement {
  /** Absent for the Applications that lack one of the rule's `sameLabels`. */
  scope?: string;
  waiting: FleetApplication[];
  required: FleetApplication[];
}

export interface ResolvedRule {
  rule: Prerequisite;
  requirements: Requirement[];
}

export function resolveRules(rollout: Rollout, fleet: Fleet): ResolvedRule[] {
  const members = fleet.members.get(rollout)?.filter(({ step }) => step !== UNSELECTED) ?? [];
  return (rollout.policy.prerequisites ?? []).map((rule) => {
    const waiting = members.filter(({ labels }) => rulesFor(labels, [rule]).length > 0);
    const required = requiredByScope(rule, waiting.length > 0 ? fleet.all : []);
    const requirements = [...groupBy(waiting, (one) => scopeOf(rule, one))].map(([scope, inScope]) => ({
      scope,
      waiting: inScope,
      required: required.get(scope ?? '') ?? [],
    }));
    return { rule, requirements };
  });
}

export function plannedPrerequisite({ rule, requirements }: ResolvedRule): PlannedPrerequisite {
  const groups = requirements.map(({ scope, waiting, required }) => ({
    scope,
    applications: waiting.map(({ name }) => name),
    requires: required.map(({ name, set, lane }) => ({ name, set, lane })),
  }));
  return { ...rule, groups };
}
