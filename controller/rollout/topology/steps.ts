import type { ApplicationSet, ApplicationSetSpec, StepSpec } from '../../api/applicationset.ts';
import type { LabelExpression } from '../../api/kubernetes.ts';
import type { Warning } from '../../api/rollout.ts';
import { formatList } from '../../lib/text.ts';

export const UNSELECTED = -1;

export type Labels = Record<string, string>;

export interface Step {
  /** From 1. */
  number: number;
  expressions: LabelExpression[];
  maxUpdate?: { count: number } | { percent: number };
  /** Why the rollout holds before this step. */
  problem?: string;
  /** Its selector can't be read, so it may mean any Application that no earlier step takes. */
  selectsUnknown: boolean;
}

/** No steps for a set that is not RollingSync. */
export function stepsOf({ strategy }: ApplicationSetSpec): Step[] {
  return strategy?.type === 'RollingSync' ? (strategy.rollingSync?.steps ?? []).map(readStep) : [];
}

/** Whether the set asks for RollingSync, and leaves the steps to its policy. */
export function takesPolicySteps({ strategy }: ApplicationSetSpec): boolean {
  return strategy?.type === 'RollingSync' && !strategy.rollingSync?.steps?.length;
}

/** Whether the set last ran with steps from a policy, and still asks for RollingSync without steps of its own. */
export function usesPolicySteps(spec: ApplicationSetSpec, lastSteps: StepSpec[] = []): boolean {
  return takesPolicySteps(spec) && lastSteps.length > 0;
}

/**
 * The set as if it had its policy's steps, if it has none of its own. An empty list says that the steps are not known yet. One step then
 * takes every Application, which keeps the set from syncing all at once.
 */
export function withPolicySteps(set: ApplicationSet, policySteps: StepSpec[] | undefined): ApplicationSet {
  if (!policySteps || !takesPolicySteps(set.spec)) return set;
  const steps = policySteps.length > 0 ? policySteps : [{}];
  return { ...set, spec: { ...set.spec, strategy: { ...set.spec.strategy, rollingSync: { steps } } } };
}

/** In a file, a field can be null, which stands for an absent one. */
function readExpression({ key, operator, values }: LabelExpression): LabelExpression {
  return { key: key ?? '', operator: operator ?? '', values: (values ?? []).map((value) => value || '') };
}

function readStep({ matchExpressions, maxUpdate: limit }: StepSpec, index: number): Step {
  const expressions = (matchExpressions ?? []).map(readExpression);
  const field = `spec.strategy.rollingSync.steps[${index}]`;
  const step = { number: index + 1, expressions, selectsUnknown: false };
  const bad = expressions.findIndex(({ operator }) => operator !== 'In' && operator !== 'NotIn');
  if (bad >= 0) {
    const operator = JSON.stringify(expressions[bad]?.operator ?? '');
    const problem = `${field}.matchExpressions[${bad}].operator: ${operator} is neither In nor NotIn`;
    return { ...step, problem, selectsUnknown: true };
  }
  if (limit === undefined) return step;
  const [, digits, percent] = /^\+?(\d+)(%?)$/.exec(String(limit)) ?? [];
  if (digits) return { ...step, maxUpdate: percent ? { percent: Number(digits) } : { count: Number(digits) } };
  return {
    ...step,
    problem: `${field}.maxUpdate: ${JSON.stringify(limit)} is neither a whole number nor a percentage`,
  };
}

export function maxUpdateOf({ maxUpdate }: Step, total: number): number {
  if (!maxUpdate) return total;
  if ('count' in maxUpdate) return maxUpdate.count;
  return maxUpdate.percent > 0 ? Math.max(1, Math.floor((total * maxUpdate.percent) / 100)) : 0;
}

function selects({ expressions }: Step, labels: Labels): boolean {
  return expressions.every(({ key = '', operator, values = [] }) => {
    const listed = Object.hasOwn(labels, key) && values.includes(labels[key] ?? '');
    return operator === 'In' ? listed : !listed;
  });
}

export function stepOf(steps: Step[], labels: Labels): number {
  return steps.find((step) => step.selectsUnknown || selects(step, labels))?.number ?? UNSELECTED;
}

export interface Labelled {
  name: string;
  labels: Labels;
}

/** What is probably a mistake in the steps, though it holds nothing. */
export function stepWarnings(steps: Step[], applications: Labelled[]): Warning[] {
  if (applications.length === 0 || steps.some((step) => step.selectsUnknown)) return [];
  const used = new Set<number>();
  const overlapping: string[] = [];
  const unselected: string[] = [];
  for (const { name, labels } of applications) {
    const [first, ...others] = steps.filter((step) => selects(step, labels)).map((step) => step.number);
    if (first === undefined) unselected.push(name);
    else used.add(first);
    if (others.length > 0) overlapping.push(`${name} (steps ${[first, ...others].join(', ')})`);
  }
  const warnings: Warning[] = [];
  const empty = steps.filter((step) => !used.has(step.number));
  if (empty.length > 0) warnings.push({ reason: 'EmptyStep', message: explainEmpty(steps, empty, applications) });
  if (overlapping.length > 0) {
    warnings.push({
      reason: 'Overlap',
      message: `Several steps select ${formatList(overlapping)}; the first one counts.`,
    });
  }
  if (unselected.length > 0) {
    const message = `No step selects ${formatList(unselected)}, so nothing syncs there. Add a step or a label.`;
    warnings.push({ reason: 'Unselected', message });
  }
  return warnings;
}

export function describeSelector({ expressions }: Step): string {
  const parts = expressions.map(
    ({ key = '', operator = '', values = [] }) => `${key} ${operator} [${formatList(values, 5)}]`,
  );
  return parts.join(' and ') || 'everything';
}

export function labelValues(applications: Labelled[]): Map<string, Set<string>> {
  const found = new Map<string, Set<string>>();
  for (const [key, value] of applications.flatMap(({ labels }) => Object.entries(labels))) {
    found.set(key, (found.get(key) ?? new Set<string>()).add(value));
  }
  return found;
}

/** True of a step without expressions too. */
export function selectsEverything({ expressions }: Step): boolean {
  return expressions.every(({ key, operator, values }) => operator === 'NotIn' && (!key || !values?.length));
}

/** What a step that selects everything does to the steps after it. It follows the words "step 1". */
export function describeCatchAll(step: Step, steps: Step[]): string {
  const later = steps.slice(step.number).map(({ number }) => String(number));
  const cause = step.expressions.length > 0 ? 'has NotIn without a key or values' : 'has no matchExpressions';
  const starved = `${later.length > 1 ? 'steps' : 'step'} ${formatList(later, 10)}`;
  return `${cause}, so it takes every Application that is left and leaves none for ${starved}`;
}

/** The API server drops a step's unknown fields, so the controller can only guess that there was one. */
function explainEmpty(steps: Step[], empty: Step[], applications: Labelled[]): string {
  const catchAll = steps.slice(0, -1).find(selectsEverything);
  if (!catchAll) return describeEmpty(empty, applications);
  const earlier = empty.filter(({ number }) => number < catchAll.number);
  return (
    `Step ${catchAll.number} ${describeCatchAll(catchAll, steps)}. The API server drops fields that a step does ` +
    `not have, such as matchLabels: "rollingsync plan -f FILE" finds them in the set's file.` +
    (earlier.length > 0 ? ` ${describeEmpty(earlier, applications)}` : '')
  );
}

function describeEmpty(empty: Step[], applications: Labelled[]): string {
  const steps = formatList(
    empty.map((step) => `step ${step.number} (${describeSelector(step)})`),
    10,
  );
  const labels = [...labelValues(applications)].map(([key, values]) => `${key}=[${formatList([...values].sort(), 8)}]`);
  const have = labels.length > 0 ? `the labels ${formatList(labels.sort(), 10)}` : 'no labels';
  return (
    `No Application is in ${steps}. Steps select by spec.template.metadata.labels, not by generator parameters, ` +
    `and the Applications have ${have}.`
  );
}
