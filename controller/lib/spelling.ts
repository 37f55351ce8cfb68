import { distance } from 'fastest-levenshtein';

/** The candidate that a word is probably a typo of: it differs in case, or by about one letter in three. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  const typed = word.toLowerCase();
  let best: string | undefined;
  let least = Math.min(3, Math.floor(word.length / 3)) + 1;
  for (const candidate of candidates) {
    const known = candidate.toLowerCase();
    if (candidate === word || Math.abs(known.length - typed.length) >= least) continue;
    const apart = Math.min(distance(typed, known), isShuffled(typed, known) ? 1 : Infinity);
    if (apart < least) [best, least] = [candidate, apart];
  }
  return best;
}

/** Two swapped letters count as one typo, although their edit distance is two. */
function isShuffled(a: string, b: string): boolean {
  return a.split('').sort().join('') === b.split('').sort().join('') && distance(a, b) === 2;
}
