/**
 * After a restart, the lanes' ledgers say which lane each Application is in. Its labels can't, since its move to another lane may
 * still be waiting, and a move would escape its lane's gates, pause and holds. But an Application has no rollout state if it is
 * dropped, is in no step, or joins its step only with a newer release. So it gets an empty entry, which no rule sees.
 */
import type { AppState, Ledger } from '../../api/stored/app-state.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { initialState } from '../application/state.ts';
import type { RolloutState } from '../release/rollout-state.ts';
import type { Member, Members } from '../topology/member.ts';

const EMPTY = initialState('', false);

export function isEmptyEntry({ wantedSpec, place }: AppState): boolean {
  return wantedSpec === '' && place === undefined;
}

export function withoutEmptyEntries(state: RolloutState): RolloutState {
  const empty = state.ledger.where(isEmptyEntry);
  return empty.size > 0 ? { ...state, ledger: state.ledger.without(empty) } : state;
}

/** `stored` is the ledger from before the plan. It stays the same object if nothing in it has changed. */
export function withEmptyEntries(
  state: RolloutState,
  members: Members,
  dropped: Observed[],
  stored: Ledger,
): RolloutState {
  const names = [
    ...members.joined(state.ledger, ifWithoutEntry).keys(),
    ...dropped.flatMap(({ name }) => (state.ledger.has(name) ? [] : name)),
  ];
  if (names.length === 0) return state;
  const empty = stored.where(isEmptyEntry);
  const ledger = state.ledger.with(names.map((name) => [name, empty.get(name) ?? EMPTY]));
  return { ...state, ledger: ledger.changedSince(stored).length > 0 ? ledger : stored };
}

const ifWithoutEntry = (_member: Member, state: AppState | undefined): true | undefined => !state || undefined;
