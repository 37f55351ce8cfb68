/** The ledger and the standings as a status of a small set has them. */
import type { ApplicationProgress } from '../../../controller/api/rollout.ts';
import type { Ledger } from '../../../controller/api/stored/app-state.ts';
import { LEDGER } from '../../../controller/api/stored/ledger.ts';
import { encodeInline } from '../../../controller/api/stored/list.ts';
import { ledgerOf, standingsOf } from '../../../controller/api/stored/lists.ts';
import { STANDINGS } from '../../../controller/api/stored/standings.ts';

export const encodeLedger = (ledger: Ledger) => encodeInline(LEDGER, ledger);
export const decodeLedger = (ledger: string | undefined) => ledgerOf({ ledger });

export const encodeStandings = (standings: ApplicationProgress[]) =>
  encodeInline(STANDINGS, new Map(standings.map((one) => [one.name, one])));
export const decodeStandings = (standings: string | undefined) => standingsOf({ standings })?.list();
