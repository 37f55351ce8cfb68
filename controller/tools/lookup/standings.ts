/** Where each Application stands in a rollout, as the controller last wrote it to the status. */
import type { ApplicationProgress, RolloutStatus } from '../../api/rollout.ts';
import type { Ledger } from '../../api/stored/app-state.ts';
import { decodeLedger } from '../../api/stored/ledger.ts';
import { decodeStandings } from '../../api/stored/standings.ts';
import { digest } from '../../lib/digest.ts';

interface Standings {
  selected: ReadonlyMap<string, ApplicationProgress>;
  unselected: ReadonlySet<string>;
}

const decoded = new WeakMap<RolloutStatus, Standings>();

function decode(status: RolloutStatus): Standings {
  const known = decoded.get(status);
  if (known) return known;
  const all = [...(decodeStandings(status.standings) ?? []), ...status.blockers];
  const standings = {
    selected: new Map(all.filter(({ step }) => step > 0).map((one) => [one.name, one])),
    unselected: new Set(all.flatMap(({ name, step }) => (step > 0 ? [] : name))),
  };
  decoded.set(status, standings);
  return standings;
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

const ledgers = new WeakMap<RolloutStatus, Ledger>();

/** Empty if it can't be read. */
export function ledgerIn(status: RolloutStatus): Ledger {
  const ledger = ledgers.get(status) ?? decodeLedger(status.ledger) ?? new Map();
  ledgers.set(status, ledger);
  return ledger;
}
