import { nearest } from '../../lib/spelling.ts';
import { formatList } from '../../lib/text.ts';
import { isNearKey } from '../../rollout/topology/near-miss.ts';

/** A hint to append to a message, or the empty string. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const meant = nearest(word, candidates);
  return meant === undefined ? '' : `; did you mean ${JSON.stringify(meant)}?`;
}

/** A hint to append to the message that no Application has the label `key`. */
export function labelHint(key: string, keys: string[]): string {
  const meant = nearest(key, keys) ?? keys.find((one) => isNearKey(key, one));
  if (meant !== undefined) return `; did you mean ${JSON.stringify(meant)}?`;
  return keys.length > 0 ? `; they have ${formatList(keys.toSorted(), 8)}` : '; they have no labels';
}
