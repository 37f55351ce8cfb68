/**
 * Tells a slip in a label or a name from a different one. Labels come in families, such as `prod-eu` and `prod-us`,
 * `prod1` and `prod2`, or `prod` and `preprod`, whose members are a few edits apart and are no slips for each other.
 */
import { distance } from 'fastest-levenshtein';
import type { Labels } from './steps.ts';

/** The most misspelt entries that one warning names. */
export const MOST_MISSPELT = 3;

/** Values that unrelated labels have in common. */
const COMMON_VALUE = /^(true|false|yes|no|on|off|enabled|disabled|default|\d*)$/i;

function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/\p{L}+|\d+/gu) ?? [];
}

/** Another case or punctuation, one typo, an abbreviation either way, a list such as `qa, prod`, or `prod` for `prod-eu`. */
export function isNearValue(written: string, meant: string): boolean {
  return written.split(/[,|]/).some((item) => {
    const words = wordsOf(item);
    const start = wordsOf(meant).slice(0, words.length).join('-');
    return isSpellingOf(item, meant) || (!COMMON_VALUE.test(item) && start !== '' && start === words.join('-'));
  });
}

/** A slip or an abbreviation, with or without a prefix such as `example.com/`. */
export function isNearKey(written: string, meant: string): boolean {
  return isSpellingOf(written.replace(/^.*\//, ''), meant.replace(/^.*\//, ''));
}

/** True if the words are the same, or if just one is misspelt or abbreviated. */
function isSpellingOf(written: string, meant: string): boolean {
  const [ours, theirs] = [wordsOf(written), wordsOf(meant)];
  if (ours.join('') === theirs.join('')) return ours.length > 0;
  if (ours.length !== theirs.length) return false;
  const [pair, ...others] = ours.map((word, at) => [word, theirs[at] ?? ''] as const).filter(([a, b]) => a !== b);
  return pair !== undefined && others.length === 0 && !/\d/.test(pair.join('')) && isVariant(...pair);
}

/** In a word of three letters, one that differs makes another word: `aws` and `aks`. */
function isTypo(a: string, b: string): boolean {
  const longest = Math.max(a.length, b.length);
  if (distance(a, b) === 1) return longest > 3;
  const at = a.split('').findIndex((letter, index) => letter !== b[index]);
  return longest > 2 && a.slice(0, at) + a.charAt(at + 1) + a.charAt(at) + a.slice(at + 2) === b;
}

function isVariant(a: string, b: string): boolean {
  return isTypo(a, b) || abbreviates(a, b) || abbreviates(b, a);
}

/** `prod` and `prd` for `production`, and `stage` for `staging`. */
function abbreviates(short: string, long: string): boolean {
  const starts = (word: string, start: string): boolean => start.length >= 3 && word.startsWith(start);
  return starts(long, short) || starts(long, short.replace(/e$/, '')) || starts(long.replace(/\B[aeiou]/g, ''), short);
}

/** What `match` would have to say to match one of these Applications, if each of its labels nearly does. */
export function correctedMatch(match: Labels, applications: Labels[]): Labels | undefined {
  const keys = new Set(applications.flatMap((labels) => Object.keys(labels)));
  const written = Object.entries(match);
  const resemblances = written.map(([key, value]) => resemblanceTo(key, value, keys));
  let best: Labels | undefined;
  let least = Infinity;
  for (const labels of applications) {
    const meant = resemblances.map((resembles) => Object.entries(labels).find(resembles));
    if (!meant.every((label) => label !== undefined)) continue;
    const apart = distance(written.join().toLowerCase(), meant.join().toLowerCase());
    if (apart < least) [best, least] = [Object.fromEntries(meant), apart];
  }
  return best;
}

/** Whether a label is the written one, or nearly so. `keys` are those of all the Applications' labels. */
function resemblanceTo(key: string, value: string, keys: Set<string>): (label: [string, string]) => boolean {
  const nearKeys = new Set(keys.has(key) ? [key] : [...keys].filter((other) => isNearKey(key, other)));
  // The right value may be under a key that no Application has, such as the name of a generator's parameter.
  const valueDecides = !keys.has(key) && !COMMON_VALUE.test(value);
  return ([ownKey, ownValue]) =>
    nearKeys.has(ownKey) ? value === ownValue || isNearValue(value, ownValue) : valueDecides && value === ownValue;
}
