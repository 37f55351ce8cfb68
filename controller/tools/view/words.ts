/** The words that the terminal and the page both use. */
import { isClusterUnreachable } from '../../argocd/application/unreachable.ts';
import { formatList } from '../../lib/text.ts';
import type { ApplicationView } from './model.ts';

export const APPROVAL_WORDS = {
  Needed: 'approval',
  Given: 'approved',
  Void: 'approval needed again, since its Applications have changed',
};

const PROBLEM_WORDS = { SyncFailed: 'last sync failed', ComparisonFailed: 'comparison failed', Degraded: undefined };

/** `Healthy, last sync failed`. */
export function healthOf({ health, problem }: ApplicationView): string {
  // Argo CD calls an Application Healthy when it can see none of its resources.
  if (problem?.reason === 'ComparisonFailed' && isClusterUnreachable(problem.message)) return 'cluster unreachable';
  return [health, problem && PROBLEM_WORDS[problem.reason]].filter(Boolean).join(', ');
}

/** `d9eddda and parts of cda7c74`, or `cda7c74 (this release)`. Empty if nothing is known to run. */
export function runningOf(
  { revisions, partlyApplied, partlyAppliedEarlier = [], runsRelease, atOtherRevision, release: id }: ApplicationView,
  shorten: (revision: string) => string,
): string {
  const list = (all: string[]): string => formatList([...new Set(all.map(shorten))]);
  const parts = [
    list(revisions),
    partlyApplied && `parts of ${list([...partlyAppliedEarlier.flat(), ...partlyApplied]) || 'another sync'}`,
  ].filter(Boolean);
  const release = ` (${atOtherRevision ? 'same as ' : ''}${id === undefined ? 'this release' : `release ${id}`})`;
  return parts.length > 0 ? `${parts.join(' and ')}${runsRelease ? release : ''}` : '';
}
