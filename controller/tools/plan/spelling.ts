import { nearest } from '../../lib/spelling.ts';

/** A hint to append to a message, or the empty string. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const meant = nearest(word, candidates);
  return meant === undefined ? '' : `; did you mean ${JSON.stringify(meant)}?`;
}
