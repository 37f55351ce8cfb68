import type { PastRelease, Pause, Release } from '../../api/rollout.ts';
import type { Ledger } from '../../api/stored/app-state.ts';
import type { PauseAndHolds } from './pause-and-holds.ts';

/** What outlasts the process, in the ApplicationSetRollout's status. The pause and the holds are the ones that are in force. */
export interface RolloutState extends PauseAndHolds {
  pause?: Pause;
  release?: Release;
  ledger: Ledger;
  history: PastRelease[];
}

export const NO_STATE: RolloutState = { ledger: new Map(), history: [] };
