/** Diffs as Markdown for a pull request's comment. A user's text is always within code, where nothing has a meaning. */
import type { DiffGroup, ResourceDiff, StepDiff } from '../../api/diff.ts';
import { cutToFit } from '../../diff/cut.ts';
import * as words from '../view/diff-words.ts';
import { printable } from './text.ts';

/** GitHub takes 65,536 characters. The rest is for a heading or a marker that a pipeline adds. */
export const COMMENT_LIMIT = 65_000;
const MAX_CODE = 700;
const ENDS_EARLY = '\n\n**The rest does not fit in a comment.**\n';

/** Calls `write` with as much of the diffs as lets its result fit in a comment. */
export function fitComment(diffs: StepDiff[], write: (diffs: StepDiff[]) => string): string {
  const text = write(cutToFit(diffs, (cut) => write(cut).length <= COMMENT_LIMIT));
  if (text.length <= COMMENT_LIMIT) return text;
  // Even the counts are too long. There are no fences then, so the text can end after any line.
  return text.slice(0, Math.max(0, text.lastIndexOf('\n', COMMENT_LIMIT - ENDS_EARLY.length))) + ENDS_EARLY;
}

/** Inline code. It must not be put in a table, where a `|` would end it. */
export function code(text: string): string {
  const whole = printable(text);
  const shown = whole.length > MAX_CODE ? `${whole.slice(0, MAX_CODE)}…` : whole;
  const ticks = backticksAround(shown, 1);
  return /^$|^[` ]|[` ]$/.test(shown) ? `${ticks} ${shown} ${ticks}` : ticks + shown + ticks;
}

function backticksAround(text: string, least: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

/** The counts of all steps, and then each step that has something to show. */
export function stepsMarkdown(diffs: StepDiff[], { stat = false }: words.DiffStyle = {}): string {
  const rows = diffs.map((diff) => {
    const { counts } = diff;
    const cells = [
      words.stepTitle(diff),
      words.applicationCounts(counts),
      words.resourceCounts(counts),
      counts.resources.untried || '',
    ];
    return `| ${cells.join(' | ')} |`;
  });
  const table = [
    '| | Applications | Resources | With changes that no earlier step has had |',
    '|---|---|---|---|',
    ...rows,
  ];
  return [table.join('\n'), ...diffs.flatMap((diff) => stepBlocks(diff, stat))].join('\n\n');
}

function stepBlocks(diff: StepDiff, stat: boolean): string[] {
  const section = (title: string, items: string[]): string[] =>
    items.length > 0 ? [`**${title}**`, items.map((item) => `- ${item}`).join('\n')] : [];
  const highlights = (key: 'prunedOrRecreated' | 'untried'): string[] =>
    section(
      words.TITLES[key],
      diff[key].map((one) => words.highlightText(one, code)),
    );
  const blocks = [
    ...highlights('prunedOrRecreated'),
    ...highlights('untried'),
    ...section(
      words.TITLES.failures,
      diff.failures.map((one) => words.failureText(one, code)),
    ),
    ...diff.groups.flatMap((group) => groupBlocks(group, stat)),
    ...(diff.cut ? [`_${words.CUT}_`] : []),
  ];
  return blocks.length > 0 ? [`### ${words.stepTitle(diff)}`, ...blocks] : [];
}

/** Markdown is not read within `<summary>`, so the names stand before it. */
function groupBlocks(group: DiffGroup, stat: boolean): string[] {
  const title = `In ${words.groupTitle(group, code)}:`;
  const rest = group.omittedResources ? [words.omitted(group.omittedResources, 'resource')] : [];
  if (stat || group.resources.every(({ lines }) => lines.length === 0)) {
    const items = [...group.resources.map((resource) => words.changeText(resource, code)), ...rest];
    return [title, ...(items.length > 0 ? [items.map((item) => `- ${item}`).join('\n')] : [])];
  }
  return [title, '<details><summary>Diff</summary>', ...group.resources.flatMap(resourceBlocks), ...rest, '</details>'];
}

/** The column after `+` or `-` has a `!` in a line that no earlier step has had. */
function resourceBlocks(resource: ResourceDiff): string[] {
  const untried = new Set(resource.untried);
  const lines = resource.lines.map((line, index) =>
    printable(line.startsWith('@') ? line : `${line.charAt(0)}${untried.has(index) ? '!' : ' '} ${line.slice(1)}`),
  );
  const body = [...lines, ...(resource.omittedLines ? [words.omitted(resource.omittedLines, 'line')] : [])].join('\n');
  const fence = backticksAround(body, 3);
  return [words.changeText(resource, code), `${fence}diff\n${body}\n${fence}`];
}
