/** Label selectors, as generators apply them to objects and to parameters. */
import { FieldError } from '../lib/errors.ts';
import { isLabelKey, isLabelValue } from '../lib/names.ts';
import type { LabelExpression, LabelSelector } from './kubernetes.ts';

export type Selects = (labels: ReadonlyMap<string, string>) => boolean;

export function hasLabels(labels: Record<string, string>, wanted: Record<string, string>): boolean {
  return Object.entries(wanted).every(([key, value]) => Object.hasOwn(labels, key) && labels[key] === value);
}

export function isEmptySelector(selector: LabelSelector | undefined): boolean {
  return expressionsOf(selector).length === 0;
}

/** A selector for the labels of Kubernetes objects. Its values must be valid label values. */
export function labelSelector(selector: LabelSelector | undefined, field: string): Selects {
  const values = expressionsOf(selector).flatMap((expression) => expression.values ?? []);
  const invalid = values.find((value) => !isLabelValue(value));
  if (invalid !== undefined) throw new FieldError(`${field}: ${JSON.stringify(invalid)} is not a valid label value`);
  return parameterSelector(selector, field);
}

/** A selector for a generator's flattened parameters. Its values can be any text. */
export function parameterSelector(selector: LabelSelector | undefined, field: string): Selects {
  const tests = expressionsOf(selector).map((expression) => {
    const problem = problemOf(expression);
    if (problem) throw new FieldError(`${field}: ${problem}`);
    return testOf(expression);
  });
  return (labels) => tests.every((test) => test(labels));
}

/** Takes a selector in the normalised form of `--shard-selector`, such as `a=b,c notin (d,e),!f`. */
export function matchesSelectorText(selector: string, labels: Record<string, string>): boolean {
  const map = new Map(Object.entries(labels));
  const requirements = selector === '' ? [] : selector.split(/,(?![^(]*\))/);
  return requirements.every((requirement) => {
    const [, not, key, operator, values = ''] = /^(!?)([^!= ]*)(!=|=| in | notin )?\(?([^)]*)/.exec(requirement) ?? [];
    if (operator === undefined) return testOf({ key, operator: not ? 'DoesNotExist' : 'Exists' })(map);
    return testOf({ key, operator: ['=', ' in '].includes(operator) ? 'In' : 'NotIn', values: values.split(',') })(map);
  });
}

function expressionsOf(selector: LabelSelector | undefined): LabelExpression[] {
  const labels = Object.entries(selector?.matchLabels ?? {});
  return [
    ...labels.map(([key, value]) => ({ key, operator: 'In', values: [value] })),
    ...(selector?.matchExpressions ?? []),
  ];
}

function problemOf({ key = '', operator = '', values = [] }: LabelExpression): string | undefined {
  if (!isLabelKey(key)) return `${JSON.stringify(key)} is not a valid label key`;
  if (operator === 'In' || operator === 'NotIn') {
    return values.length === 0 ? `${operator} needs values, and ${key} has none` : undefined;
  }
  if (operator === 'Exists' || operator === 'DoesNotExist') {
    return values.length > 0 ? `${operator} takes no values, and ${key} has some` : undefined;
  }
  return `${JSON.stringify(operator)} is not an operator; use In, NotIn, Exists or DoesNotExist`;
}

function testOf({ key = '', operator, values }: LabelExpression): Selects {
  const listed = new Set<string | undefined>(values);
  if (operator === 'In') return (labels) => listed.has(labels.get(key));
  if (operator === 'NotIn') return (labels) => !listed.has(labels.get(key));
  return (labels) => labels.has(key) === (operator === 'Exists');
}
