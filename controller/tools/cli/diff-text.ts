/** A step's diff for a terminal. */
import type { DiffGroup, ResourceDiff, StepDiff } from '../../api/diff.ts';
import * as words from '../view/diff-words.ts';
import { styled, type Line, type Style } from './text.ts';

const STYLES: Record<string, Style | undefined> = { '+': 'green', '-': 'red', '@': 'cyan' };
const plain = (text: string): string => text;

/** A line that no earlier step has had is marked with `!` in the margin. */
export function stepDiffLines(diff: StepDiff, { stat = false }: words.DiffStyle = {}): Line[] {
  const resources = words.resourceCounts(diff.counts);
  const section = (title: string, style: Style, items: string[]): Line[] =>
    items.length > 0 ? [['  ', styled(style, `${title}:`)], ...items.map((item) => [`    ${item}`])] : [];
  const highlights = (key: 'prunedOrRecreated' | 'untried'): string[] =>
    diff[key].map((one) => words.highlightText(one, plain));
  return [
    [
      styled('bold', words.stepTitle(diff)),
      `  ${words.applicationCounts(diff.counts)}${resources && `. Resources: ${resources}`}`,
    ],
    ...section(words.TITLES.prunedOrRecreated, 'red', highlights('prunedOrRecreated')),
    ...section(`${words.TITLES.untried} (!)`, 'yellow', highlights('untried')),
    ...section(
      words.TITLES.failures,
      'red',
      diff.failures.map((one) => words.failureText(one, plain)),
    ),
    ...diff.groups.flatMap((group) => groupLines(group, stat)),
    ...(diff.cut ? [[], ['  ', styled('yellow', words.CUT)]] : []),
  ];
}

function groupLines(group: DiffGroup, stat: boolean): Line[] {
  return [
    [],
    ['  ', styled('bold', words.groupTitle(group, plain))],
    ...group.resources.flatMap((resource) => (stat ? [statLine(resource)] : resourceLines(resource))),
    ...(group.omittedResources ? [[styled('dim', `    ${words.omitted(group.omittedResources, 'resource')}`)]] : []),
  ];
}

const margin = (untried: boolean): Line => ['  ', styled('yellow', untried ? '!' : ' '), ' '];

function statLine(resource: ResourceDiff): Line {
  const count = (mark: string): string => `${mark}${resource.lines.filter((line) => line.startsWith(mark)).length}`;
  const size = resource.omittedLines
    ? [`${resource.lines.length + resource.omittedLines} lines of diff`]
    : [styled('green', count('+')), ' ', styled('red', count('-'))];
  return [...margin(resource.untried !== undefined), words.changeText(resource, plain), '  ', ...size];
}

function resourceLines(resource: ResourceDiff): Line[] {
  const untried = new Set(resource.untried);
  return [
    [...margin(false), styled('bold', words.changeText(resource, plain))],
    ...resource.lines.map((line, index) => [...margin(untried.has(index)), styled(STYLES[line.charAt(0)], line)]),
    ...(resource.omittedLines ? [[...margin(false), styled('dim', words.omitted(resource.omittedLines, 'line'))]] : []),
  ];
}
