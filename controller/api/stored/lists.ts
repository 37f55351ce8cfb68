/**
 * The two lists of a status, decoded. A list in pieces takes requests to read, so it is known here only once a `ListCache` has
 * attached it to that very status object.
 */
import { SortedMap } from '../../lib/sorted-map.ts';
import type { ApplicationProgress, RolloutStatus } from '../rollout.ts';
import type { AppState } from './app-state.ts';
import { LEDGER } from './ledger.ts';
import { decodeInline, pieceIdsIn, type ListCodec, type StoredList } from './list.ts';
import { STANDINGS } from './standings.ts';

export type ListField = ListCodec<unknown>['field'];
export type ListTexts = Pick<RolloutStatus, ListField>;
export const LIST_FIELDS: readonly ListField[] = ['ledger', 'standings'];

const KNOWN = new WeakMap<ListTexts, Partial<Record<ListField, StoredList<unknown>>>>();

/** Both return undefined if the list is absent or can't be read. */
export function ledgerOf(status: ListTexts | undefined): SortedMap<AppState> | undefined {
  return listOf(LEDGER, status)?.entries;
}

export function standingsOf(status: ListTexts | undefined): SortedMap<ApplicationProgress> | undefined {
  return listOf(STANDINGS, status)?.entries;
}

export function listOf<V>(codec: ListCodec<V>, status: ListTexts | undefined): StoredList<V> | undefined {
  const text = status?.[codec.field];
  if (!status || text === undefined) return undefined;
  const known = KNOWN.get(status)?.[codec.field] as StoredList<V> | undefined;
  if (known?.text === text) return known;
  const entries = decodeInline(codec, text);
  const list = entries && { text, entries: SortedMap.from(entries), pieces: [] };
  if (list) attachList(status, codec.field, list);
  return list;
}

export function attachList(status: ListTexts, field: ListField, list: StoredList<unknown>): void {
  KNOWN.set(status, { ...KNOWN.get(status), [field]: list });
}

/** A copy of the status with other fields, which has the lists that are attached to the original. */
export function changedStatus<S extends ListTexts, C extends object>(status: S, changes: C): S & C {
  const copy = { ...status, ...changes };
  KNOWN.set(copy, KNOWN.get(status) ?? {});
  return copy;
}

export function isInPieces(status: ListTexts | undefined, fields = LIST_FIELDS): boolean {
  return fields.some((field) => pieceIdsIn(status?.[field]).length > 0);
}
