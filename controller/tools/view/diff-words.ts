/** The wording that a diff has in a terminal, in Markdown and on the dashboard. `quote` marks a user's text. */
import type {
  Applications,
  DiffGroup,
  Highlight,
  RenderFailure,
  ResourceChange,
  StepCounts,
  StepDiff,
} from '../../api/diff.ts';
import { counted } from '../../lib/text.ts';

export interface DiffStyle {
  /** Lists the resources without their lines. */
  stat?: boolean;
}

type Quote = (text: string) => string;

export const TITLES = {
  prunedOrRecreated: 'Pruned or recreated',
  untried: 'No earlier step has had this',
  failures: 'Could not be rendered',
};
export const CUT = 'This diff is cut to keep within its size limit. Its counts are complete.';
export const NO_CHANGE = 'The release changes no manifests in this step.';
export const EARLIER_MEMBERS = 'The step had other Applications when it took the release. This diff is of those.';

export function isUnchanged({ counts: { applications } }: StepDiff): boolean {
  return applications.changed + applications.failed === 0;
}

export function stepTitle({ step }: StepDiff): string {
  return step === undefined ? 'In no step' : `Step ${step}`;
}

/** `2 of 3 Applications changed (1 created), 1 could not be rendered`. */
export function applicationCounts({ applications: { total, changed, created, deleted, failed } }: StepCounts): string {
  if (total === 0) return 'no Applications';
  const fates = nonZero({ created, deleted });
  const changes = `${changed} of ${counted(total, 'Application')} changed`;
  return `${changes}${fates && ` (${fates})`}${failed > 0 ? `, ${failed} could not be rendered` : ''}`;
}

/** `1 added, 2 changed`, or empty. */
export function resourceCounts({ resources: { added, changed, pruned, recreated } }: StepCounts): string {
  return nonZero({ added, changed, pruned, recreated });
}

function nonZero(counts: Record<string, number>): string {
  return Object.entries(counts)
    .flatMap(([word, count]) => (count > 0 ? `${count} ${word}` : []))
    .join(', ');
}

export function applicationList({ count, applications }: Applications, quote: Quote, most = 10): string {
  const shown = applications.slice(0, most).map(quote);
  return `${shown.join(', ')}${count > shown.length ? ` and ${count - shown.length} more` : ''}`;
}

/** `changed hook Job shop/migrate`. */
export function changeText({ action, hook, kind, namespace, name, note }: ResourceChange, quote: Quote): string {
  const verb = hook ? `${action === 'pruned' ? 'removed' : action} hook` : action;
  return `${verb} ${quote(`${kind} ${namespace ? `${namespace}/` : ''}${name}`)}${note ? ` (${note})` : ''}`;
}

export function highlightText(highlight: Highlight, quote: Quote): string {
  const fields = highlight.fields?.map(quote).join(', ');
  return `${changeText(highlight, quote)} in ${applicationList(highlight, quote, 3)}${fields ? `: ${fields}` : ''}`;
}

export function failureText(failure: RenderFailure, quote: Quote): string {
  return `${applicationList(failure, quote, 3)}, ${failure.side} the change: ${quote(failure.cause)}`;
}

export function groupTitle(group: DiffGroup, quote: Quote): string {
  const remarks = [group.fate, group.count > 1 && 'the same diff, shown for the first'].filter(Boolean).join('; ');
  return `${applicationList(group, quote)}${remarks && ` (${remarks})`}`;
}

export function omitted(count: number, noun: string): string {
  return `… ${counted(count, `more ${noun}`)}`;
}
