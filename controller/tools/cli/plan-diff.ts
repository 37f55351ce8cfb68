/** The output of `plan --diff`. */
import type { SetDiff, SetPlan } from '../plan/model.ts';
import { code, fitComment, stepsMarkdown } from './diff-markdown.ts';
import { stepDiffLines } from './diff-text.ts';
import { isUnchanged, type DiffStyle } from '../view/diff-words.ts';
import type { Plans } from './plan-files.ts';
import { styled, type Line } from './text.ts';

const MOST_FINDINGS = 20;
const NOT_IN_CLUSTER = 'Changes to a set itself are not shown, since it was not found in a cluster.';

export function setDiffLines({ diff }: SetPlan, style: DiffStyle): Line[] {
  if (!diff) return [];
  const basis = basisOf(diff, (text) => text).map((sentence): Line => [styled('dim', sentence)]);
  return [[], ...basis, ...diff.steps.flatMap((step) => [[], ...stepDiffLines(step, style)])];
}

/** Sets that don't change take one line together, so that the comment's room goes to the others. */
export function planMarkdown({ items, findings }: Plans, style: DiffStyle): string {
  const quiet = items.filter(({ diff }) => diff?.steps.every(isUnchanged));
  const others = items.filter((item) => !quiet.includes(item));
  const problems = findings
    .slice(0, MOST_FINDINGS)
    .map(({ severity, file, line, message }) => `- **${severity}** in ${code(`${file}:${line}`)}: ${code(message)}`);
  if (findings.length > MOST_FINDINGS) problems.push(`- and ${findings.length - MOST_FINDINGS} more`);
  const unchanged = (['cluster', 'file'] as const).map((base) => {
    const names = quiet
      .flatMap(({ name, lane, diff }) => (diff?.base === base ? code(name) + inLane(lane) : []))
      .join(', ');
    return names && `No manifests change in ${names}.${base === 'file' ? ` ${NOT_IN_CLUSTER}` : ''}`;
  });
  return fitComment(
    others.flatMap(({ diff }) => diff?.steps ?? []),
    (cut) => {
      const left = [...cut];
      const sections = others.flatMap(({ namespace, name, lane, diff }) => [
        `## ${code(`${namespace}/${name}`)}${inLane(lane)}`,
        ...(diff
          ? [basisOf(diff, code).join('\n'), stepsMarkdown(left.splice(0, diff.steps.length), style)]
          : ['There is no diff.']),
      ]);
      const blocks = [problems.join('\n'), ...sections, ...unchanged];
      return `${blocks.filter(Boolean).join('\n\n') || 'The files have no set.'}\n`;
    },
  );
}

function inLane(lane: string | undefined): string {
  return lane === undefined ? '' : ` (lane ${code(lane)})`;
}

function basisOf({ base, revisions }: SetDiff, quote: (text: string) => string): string[] {
  return [
    ...revisions.map(
      ({ repoURL, targetRevision, before, after }) =>
        `${quote(targetRevision)} of ${quote(repoURL)} moves from ${quote(before.slice(0, 7))} to ${quote(after.slice(0, 7))}.`,
    ),
    ...(revisions.length === 0 ? ['No branch that the set tracks moves.'] : []),
    ...(base === 'file' ? [NOT_IN_CLUSTER] : []),
  ];
}
