/** The policy's `waves`: how a step's Applications are split into groups that take a release one after another. */
import type { Warning } from '../../api/rollout.ts';
import type { AppState } from '../../api/stored/app-state.ts';
import { ownValue } from '../../lib/merge-patch.ts';
import { formatList } from '../../lib/text.ts';
import type { Labelled, Labels } from './steps.ts';

export interface Waves {
  /** How many have the release after each wave but the last, as in `10%`. */
  sizes: string[];
  /** The label whose values are counted instead of Applications. */
  by?: string;
}

export type Rank = NonNullable<AppState['rank']>;

/** Applications of one group are in one wave. Without the label, an Application is a group by itself, after the others. */
export function groupOf({ name, labels }: Labelled, { by }: Waves): string {
  const value = by === undefined ? undefined : ownValue(labels, by);
  return value === undefined ? `name ${name}` : `label ${value}`;
}

/** By group, in the order of the names or the label's values. */
export function ranksOf(applications: Labelled[], waves: Waves): Map<string, Rank> {
  const groups = [...new Set(applications.map((application) => groupOf(application, waves)))].sort();
  return new Map(groups.map((group, before) => [group, { before, of: groups.length }]));
}

/** From 1. A wave that would be empty is left out. */
export function waveOf({ before, of }: Rank, { sizes }: Waves): number {
  let [wave, end] = [1, 0];
  for (const size of sizes) {
    const count = size.endsWith('%') ? Math.max(1, Math.floor((of * Number.parseInt(size)) / 100)) : Number(size);
    if (count <= end || count >= of || count > before) continue;
    [wave, end] = [wave + 1, count];
  }
  return wave;
}

/** The names in each wave, for a release that finds all of them well. */
export function wavesOf(applications: Labelled[], waves: Waves): string[][] {
  const ranks = ranksOf(applications, waves);
  const names: string[][] = [];
  for (const application of applications) {
    const rank = ranks.get(groupOf(application, waves));
    if (rank) (names[waveOf(rank, waves) - 1] ??= []).push(application.name);
  }
  return names;
}

export function missingLabelWarnings(
  applications: Labelled[],
  wavesFor: (labels: Labels) => Waves | undefined,
): Warning[] {
  const missing = applications.flatMap(({ name, labels }) => {
    const { by } = wavesFor(labels) ?? {};
    return by === undefined || Object.hasOwn(labels, by) ? [] : { name, by };
  });
  if (!missing[0]) return [];
  const names = formatList(missing.map(({ name }) => name).sort());
  const message = `The label ${JSON.stringify(missing[0].by)}, which waveBy names, is missing on ${names}. Each of them counts by itself, after those that have it.`;
  return [{ reason: 'MissingWaveLabel', message }];
}
