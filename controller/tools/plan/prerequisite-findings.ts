/** The entries of a policy's `prerequisites` that select nothing, or whose Applications would wait forever. */
import type { Prerequisite } from '../../api/policy.ts';
import { hasLabels } from '../../api/selector.ts';
import { isLabelKey, isLabelValue } from '../../lib/names.ts';
import { nearest } from '../../lib/spelling.ts';
import { formatList } from '../../lib/text.ts';
import { correctedMatch } from '../../rollout/topology/near-miss.ts';
import { describeMissing } from '../../rollout/topology/prerequisites.ts';
import { labelValues, UNSELECTED, type Labelled, type Labels } from '../../rollout/topology/steps.ts';
import type { FleetApplication } from './fleet.ts';
import { error, pathTo, warning, type LaneFinding } from './model.ts';
import type { ResolvedRule } from './requirements.ts';
import { labelHint } from './spelling.ts';

export interface Surroundings {
  /** The Applications of all sets that share the policy, since a rule may be meant for another of them. */
  underPolicy: FleetApplication[];
  /** The Applications of the namespace. */
  all: FleetApplication[];
  /** Whether `all` includes the cluster's. */
  withCluster: boolean;
  /** The sets whose steps are known. */
  rolledOut: ReadonlySet<string | undefined>;
  /** The sets that wait for this one by `dependsOn`. */
  dependants: ReadonlySet<string | undefined>;
}

/** The messages start with a field of the policy. Each rule has one finding at most: its likeliest cause. */
export function prerequisiteFindings(rules: ResolvedRule[], around: Surroundings): LaneFinding[] {
  return rules.flatMap((resolved, index) => {
    const finding =
      impossibleLabel(resolved.rule) ??
      unmatched(resolved, around) ??
      missing(resolved, around) ??
      leftByDeletedSet(resolved) ??
      neverSynced(resolved, around) ??
      inDependantSet(resolved, around);
    return finding ? { ...finding, message: `spec.prerequisites[${index}]${finding.message}` } : [];
  });
}

/** No Application can ever have such a label, so the rule can't be meant for one that is yet to come. */
function impossibleLabel(rule: Prerequisite): LaneFinding | undefined {
  return (['match', 'requires'] as const).flatMap((field) =>
    Object.entries(rule[field] ?? {}).flatMap(([key, value]) => {
      const path = pathTo(`.${field}`, key);
      if (!isLabelKey(key)) return error(`${path}: ${JSON.stringify(key)} is not a valid label name`);
      const hint = /[,|*]/.test(value) ? '; write one rule for each value' : '';
      return isLabelValue(value) ? [] : error(`${path}: ${JSON.stringify(value)} is not a valid label value${hint}`);
    }),
  )[0];
}

function unmatched({ rule, requirements }: ResolvedRule, { underPolicy }: Surroundings): LaneFinding | undefined {
  const { match = {}, requires } = rule;
  if (requirements.length > 0 || underPolicy.length === 0) return undefined;
  const matched = underPolicy.filter(({ labels }) => hasLabels(labels, match));
  if (matched.length === 0) {
    return warning(
      `.match: no Application has the labels ${JSON.stringify(match)}, so nothing waits${matchHint(match, underPolicy)}`,
    );
  }
  return matched.every(({ labels }) => hasLabels(labels, requires))
    ? warning('.requires: selects every Application that would wait, so nothing waits')
    : undefined;
}

function missing({ rule, requirements }: ResolvedRule, around: Surroundings): LaneFinding | undefined {
  const waiting = requirements.flatMap((one) => (one.required.length > 0 ? [] : one.waiting));
  const [first, ...others] = waiting;
  if (!first) return undefined;
  const likewise = others.length > 0 ? `. So it is for ${formatList(others.map(({ name }) => name))}` : '';
  const message =
    unknownLabel(rule, waiting, around) ??
    `: ${first.name} requires ${describeMissing(rule, first)}${likewise}${remedy(around)}`;
  return { ...warning(message), about: { lanes: lanesOf(waiting), summary: 'a prerequisite is missing' } };
}

/** Explains a rule that can find nothing for any Application. */
function unknownLabel(rule: Prerequisite, waiting: FleetApplication[], around: Surroundings): string | undefined {
  const { requires, sameLabels = [] } = rule;
  const effect = `so ${formatList(waiting.map(({ name }) => name))} would wait`;
  const keysOf = (applications: Labelled[]): string[] => [...labelValues(applications).keys()];
  const lacking = (keys: string[], who: string): string | undefined => {
    const key = sameLabels.find((one) => !keys.includes(one));
    return (
      key &&
      `.sameLabels[${sameLabels.indexOf(key)}]: no Application ${who} has the label ${JSON.stringify(key)}, ${effect}${labelHint(key, keys)}`
    );
  };
  const required = around.all.filter(({ labels }) => hasLabels(labels, requires));
  if (required.length > 0) {
    const matched = around.underPolicy.filter(({ labels }) => hasLabels(labels, rule.match ?? {}));
    return lacking(keysOf(matched), 'that waits') ?? lacking(keysOf(required), 'that is required');
  }
  const where = around.withCluster ? 'in the files or in the cluster' : 'in the files';
  const hint = matchHint(requires, around.all) || remedy(around);
  return `.requires: no Application ${where} has the labels ${JSON.stringify(requires)}, ${effect}${hint}`;
}

function remedy({ withCluster }: Surroundings): string {
  return withCluster
    ? ''
    : ". If it exists, give its own file or its set's too with -f, or plan against the cluster that has it";
}

function leftByDeletedSet({ requirements }: ResolvedRule): LaneFinding | undefined {
  const stuck = requirements.filter(({ required }) => required.every(({ deletedSet }) => deletedSet !== undefined));
  const [first] = stuck.flatMap(({ required }) => required);
  if (!first) return undefined;
  const waiting = stuck.flatMap((one) => one.waiting);
  const names = formatList(waiting.map(({ name }) => name));
  return {
    ...warning(
      `.requires: ${first.name} belongs to the deleted set ${first.deletedSet}, so ${names} would take no change`,
    ),
    about: { lanes: lanesOf(waiting), summary: "a prerequisite's set is deleted" },
  };
}

function neverSynced({ requirements }: ResolvedRule, { rolledOut }: Surroundings): LaneFinding | undefined {
  const isLeftOut = ({ set, step }: FleetApplication): boolean => step === UNSELECTED && rolledOut.has(set);
  const stuck = requirements.filter(({ required }) => required.some(isLeftOut));
  if (stuck.length === 0) return undefined;
  const waiting = stuck.flatMap((one) => one.waiting);
  const names = (applications: Labelled[]): string => formatList(applications.map(({ name }) => name));
  const required = stuck.flatMap((one) => one.required.filter(isLeftOut));
  return {
    ...warning(`.requires: no step selects ${names(required)}, so ${names(waiting)} would wait for a sync by hand`),
    about: { lanes: lanesOf(waiting), summary: 'a prerequisite is in no step' },
  };
}

function inDependantSet({ requirements }: ResolvedRule, { dependants }: Surroundings): LaneFinding | undefined {
  for (const { waiting, required } of requirements) {
    const other = required.find(({ set }) => dependants.has(set));
    if (!other) continue;
    return warning(
      `: ${waiting[0]?.name} requires ${other.name}, whose set ${other.set} waits for ${waiting[0]?.set} by dependsOn, so each could wait for the other forever`,
    );
  }
  return undefined;
}

function matchHint(written: Labels, applications: Labelled[]): string {
  const labelled = applications.map(({ labels }) => labels);
  const values = labelValues(applications);
  const respelt = Object.entries(written).map(([key, value]): [string, string] => {
    const known = values.get(key) ?? new Set<string>();
    return [key, known.has(value) ? value : (nearest(value, known) ?? value)];
  });
  const meant = correctedMatch(written, labelled) ?? Object.fromEntries(respelt);
  return labelled.some((labels) => hasLabels(labels, meant)) ? `; did you mean ${JSON.stringify(meant)}?` : '';
}

function lanesOf(applications: FleetApplication[]): string[] {
  return [...new Set(applications.flatMap(({ lane }) => lane ?? []))];
}
