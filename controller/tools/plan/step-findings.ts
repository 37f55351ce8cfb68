/** Mistakes in a set's strategy, judged against the Applications that it generates. */
import type { Strategy } from '../../api/applicationset.ts';
import type { LabelExpression } from '../../api/kubernetes.ts';
import { nearest } from '../../lib/spelling.ts';
import { formatList } from '../../lib/text.ts';
import { isNearKey, isNearValue } from '../../rollout/topology/near-miss.ts';
import {
  describeCatchAll,
  describeSelector,
  labelValues,
  maxUpdateOf,
  selectsEverything,
  stepOf,
  UNSELECTED,
  type Labelled,
  type Step,
} from '../../rollout/topology/steps.ts';
import { error, STEPS, warning, type Finding } from './model.ts';
import { didYouMean } from './spelling.ts';

const TYPES = ['RollingSync', 'AllAtOnce'];
const DELETION_ORDERS = ['Reverse', 'AllAtOnce'];

const quote = (text: string): string => JSON.stringify(text);

/** What can be told without generating anything. A policy that is unknown may have the steps. */
export function strategyFindings(strategy: Strategy | undefined, steps: Step[], isPolicyUnknown: boolean): Finding[] {
  const { type, deletionOrder, rollingSync } = strategy ?? {};
  const hasSteps = (rollingSync?.steps?.length ?? 0) > 0;
  const findings = steps.flatMap((step) => (step.problem ? error(step.problem + operatorHint(step)) : []));
  findings.push(...steps.flatMap((step) => wideningFindings(step, steps)));
  if (type && !TYPES.includes(type)) {
    findings.push(
      error(
        `spec.strategy.type: ${quote(type)} is not RollingSync, so everything syncs at once${didYouMean(type, TYPES)}`,
      ),
    );
  } else if (hasSteps && type !== 'RollingSync') {
    findings.push(warning(`${STEPS}: these are ignored, since spec.strategy.type is not RollingSync`));
  } else if (!hasSteps && type === 'RollingSync' && !isPolicyUnknown) {
    findings.push(warning(`${STEPS}: there are none, here or in a policy, so everything syncs at once`));
  }
  if (deletionOrder && !DELETION_ORDERS.some((order) => order.toLowerCase() === deletionOrder.toLowerCase())) {
    const hint = didYouMean(deletionOrder, DELETION_ORDERS);
    findings.push(
      warning(`spec.strategy.deletionOrder: ${quote(deletionOrder)} is neither Reverse nor AllAtOnce${hint}`),
    );
  }
  return findings;
}

function wideningFindings(step: Step, steps: Step[]): Finding[] {
  const field = `${STEPS}[${step.number - 1}]`;
  if (step.expressions.length === 0 && step.number < steps.length) {
    return [error(`${field}: step ${step.number} ${describeCatchAll(step, steps)}`)];
  }
  return step.expressions.flatMap(({ key, operator, values }, index) => {
    if (operator !== 'NotIn' || (key && values?.length)) return [];
    return error(`${field}.matchExpressions[${index}]: NotIn without ${key ? 'values' : 'a key'} excludes nothing`);
  });
}

function operatorHint({ expressions }: Step): string {
  const bad = expressions.find(({ operator }) => operator !== 'In' && operator !== 'NotIn');
  return didYouMean(bad?.operator ?? '', ['In', 'NotIn']);
}

interface SelectionFacts {
  steps: Step[];
  applications: Labelled[];
  labels: Map<string, Set<string>>;
  /** The names of the generators' parameters. */
  parameters: ReadonlySet<string>;
}

export function selectionFindings(steps: Step[], applications: Labelled[], parameters: ReadonlySet<string>): Finding[] {
  if (applications.length === 0) return [warning('spec.generators: they generate no Application')];
  if (steps.length === 0 || steps.some(({ selectsUnknown }) => selectsUnknown)) return [];
  // strategyFindings has reported the cause of all that would follow.
  if (steps.slice(0, -1).some(selectsEverything)) return [];
  const facts = { steps, applications, labels: labelValues(applications), parameters };
  const placed = new Map(applications.map((app) => [app, stepOf(steps, app.labels)]));
  const findings = steps.flatMap((step) => {
    const field = `${STEPS}[${step.number - 1}]`;
    const members = applications.filter((app) => placed.get(app) === step.number);
    const typos = step.expressions.flatMap((one, index) => {
      const path = `${field}.matchExpressions[${index}]`;
      const missed = missedExclusions(one, path, members, facts);
      return missed.length > 0 ? missed : typosIn(one, path, facts);
    });
    const selected = applications.filter(({ labels }) => stepOf([step], labels) !== UNSELECTED);
    const taken = selected.filter((app) => placed.get(app) !== step.number);
    const empty = selected.length === taken.length;
    if (typos.length > 0) return typos;
    if (empty && hasStrayLimit(step, steps, [...placed.values()])) {
      const before = `step ${step.number - 1}`;
      return error(
        `${field}: this maxUpdate is a step of its own, which is empty, and ${before} has no limit; remove the dash before it, or give ${before} maxUpdate: 100%`,
      );
    }
    if (selected.length === 0)
      return warning(`${field}: step ${step.number} is empty: no Application has ${describeSelector(step)}`);
    // A step without expressions can only mean "the rest".
    if (!empty && (taken.length === 0 || step.expressions.length === 0)) return [];
    const names = formatList(taken.map((app) => `${app.name} (step ${placed.get(app)})`));
    return warning(`${field}: step ${step.number} ${empty ? 'is empty' : 'overlaps'}: an earlier step takes ${names}`);
  });
  const left = applications.filter((app) => placed.get(app) === UNSELECTED).map(({ name }) => name);
  if (left.length === applications.length)
    findings.push(error(`${STEPS}: no step selects any Application, so nothing syncs`));
  else if (left.length > 0)
    findings.push(warning(`${STEPS}: no step selects ${formatList(left)}, so nothing syncs there`));
  return findings;
}

/** A dash before a step's maxUpdate makes a new step of it. A last step with maxUpdate: 0 is a common safety net. */
function hasStrayLimit(step: Step, steps: Step[], placements: number[]): boolean {
  const before = steps[step.number - 2];
  if (!before || before.maxUpdate || step.expressions.length > 0) return false;
  const size = placements.filter((number) => number === before.number).length;
  const limit = maxUpdateOf(step, size);
  return limit > 0 && limit < size;
}

/**
 * Finds typos under NotIn, which are errors. A typo under In only leaves an Application for a later step, but a typo
 * under NotIn admits the Application that was meant to be kept out.
 */
function missedExclusions(
  { key, operator, values = [] }: LabelExpression,
  field: string,
  members: Labelled[],
  facts: SelectionFacts,
): Finding[] {
  if (operator !== 'NotIn' || !key || members.length === 0) return [];
  const present = facts.labels.get(key);
  if (!present) {
    const isTypo = facts.parameters.has(key) || [...facts.labels.keys()].some((label) => isNearKey(key, label));
    return isTypo ? [error(`${field}.key: NotIn excludes nothing: ${missingLabel(key, values, facts)}`)] : [];
  }
  const admitted = [...(labelValues(members).get(key) ?? [])];
  return values.flatMap((value, index) => {
    const meant = present.has(value) ? undefined : admitted.find((one) => isNearValue(value, one));
    if (meant === undefined) return [];
    return error(
      `${field}.values[${index}]: no Application has the label ${key}=${value}, so the step takes those with ${key}=${meant}; did you mean ${quote(meant)}?`,
    );
  });
}

function typosIn({ key = '', values = [] }: LabelExpression, field: string, facts: SelectionFacts): Finding[] {
  const present = facts.labels.get(key);
  if (!present) return [warning(`${field}.key: ${missingLabel(key, values, facts)}`)];
  // Don't suggest a value that a step already names, since that is not what this expression meant.
  const named = new Set(
    facts.steps.flatMap(({ expressions }) => expressions.flatMap((one) => (one.key === key && one.values) || [])),
  );
  const free = [...present].filter((value) => !named.has(value));
  return values.flatMap((value, index) => {
    const hint = present.has(value) ? '' : didYouMean(value, free) || abbreviated(value, free);
    return hint ? warning(`${field}.values[${index}]: no Application has the label ${key}=${value}${hint}`) : [];
  });
}

/** `prod` for `production`, or the other way round. */
function abbreviated(value: string, present: string[]): string {
  const meant = present.find(
    (one) => Math.min(one.length, value.length) >= 3 && (one.startsWith(value) || value.startsWith(one)),
  );
  return meant === undefined ? '' : `; did you mean ${quote(meant)}?`;
}

function missingLabel(key: string, values: string[], { labels, parameters }: SelectionFacts): string {
  const holder = [...labels].find(([, present]) => values.some((value) => present.has(value)))?.[0];
  const meant = nearest(key, labels.keys()) ?? [...labels.keys()].find((label) => isNearKey(key, label)) ?? holder;
  const hint = meant === undefined ? '' : `; did you mean the label ${quote(meant)}?`;
  if (parameters.has(key)) {
    return `${quote(key)} is a generator parameter, but steps select by label${hint || '; add it to spec.template.metadata.labels'}`;
  }
  const have =
    labels.size > 0 ? `; they have ${formatList([...labels.keys()].sort(), 8)}` : '; the template gives them none';
  return `no Application has the label ${quote(key)}${hint || have}`;
}
