/** Where each Application stands in a rollout, as the controller last wrote it to the status. For a large rollout, see `pieces.ts`. */
import type { ApplicationProgress, RolloutStatus } from '../../api/rollout.ts';
import type { Ledger } from '../../api/stored/app-state.ts';
import { isInPieces, ledgerOf, standingsOf } from '../../api/stored/lists.ts';
import { digest } from '../../lib/digest.ts';
import { SortedMap } from '../../lib/sorted-map.ts';

interface Standings {
  selected: ReadonlyMap<string, ApplicationProgress>;
  unselected: ReadonlySet<string>;
}

const decoded = new WeakMap<RolloutStatus, Standings>();

function decode(status: RolloutStatus): Standings {
  const known = decoded.get(status);
  if (known) return known;
  const byStep = (standingsOf(status)?.list() ?? []).sort((a, b) => a.step - b.step);
  const all = [...byStep, ...status.blockers];
  const standings = {
    selected: new Map(all.filter(({ step }) => step > 0).map((one) => [one.name, one])),
    unselected: new Set(all.flatMap(({ name, step }) => (step > 0 ? [] : name))),
  };
  if (!lacksStandings(status)) decoded.set(status, standings);
  return standings;
}

/** They are in pieces that have not been read, so only the blockers are known. */
export function lacksStandings(status: RolloutStatus): boolean {
  return isInPieces(status, ['standings']) && !standingsOf(status);
}

/** Every Application that a step selects, by name, also those that are not created yet. Only blockers have a message. */
export function standingsIn(status: RolloutStatus): Standings['selected'] {
  return decode(status).selected;
}

/** The Applications that the set generates and no step selects. Version 0.1.0 does not list them. */
export function unselectedIn(status: RolloutStatus): Standings['unselected'] {
  return decode(status).unselected;
}

/** A digest of the names in a step, which changes when an Application joins or leaves it. */
export function membersOfStep(status: RolloutStatus, step: number): string {
  return digest([...standingsIn(status).values()].flatMap((one) => (one.step === step ? one.name : [])).sort());
}

/** Empty if it can't be read. */
export function ledgerIn(status: RolloutStatus): Ledger {
  return ledgerOf(status) ?? SortedMap.from();
}
