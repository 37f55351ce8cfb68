/** Encodes and decodes `status.standings`: each Application's step and reason, for the commands and the dashboard. */
import type { ApplicationProgress } from '../rollout.ts';
import type { ListCodec } from './list.ts';

export const STANDINGS: ListCodec<ApplicationProgress> = {
  field: 'standings',
  toEntry: ({ name, step, reason }) => [name, step, reason],
  fromEntry: (entry) =>
    isStanding(entry) ? [entry[0], { name: entry[0], step: entry[1], reason: entry[2] }] : undefined,
  isSame: (a, b) => a.step === b.step && a.reason === b.reason,
};

function isStanding(entry: unknown): entry is [string, number, ApplicationProgress['reason']] {
  return Array.isArray(entry) && entry.map((field) => typeof field).join() === 'string,number,string';
}
