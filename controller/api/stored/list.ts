/**
 * A list with an entry for each Application, as a field of the status stores it. A short list is in the field itself, in format 1
 * (see `packed.ts`). Format 2 is `2:` followed by the ids of RolloutPieces, with commas between them. Each piece has a range of
 * names in format 1.
 */
import { createHash } from 'node:crypto';
import { SortedMap } from '../../lib/sorted-map.ts';
import { timeSlices } from '../../lib/time-slices.ts';
import { pack, unpack } from './packed.ts';

const IN_PIECES = '2:';
/** Says which write created the piece, and what it holds. */
const PIECE_ID = /^[0-9a-f]{8}-[0-9a-f]{12}$/;

export interface ListCodec<V> {
  field: 'ledger' | 'standings';
  toEntry(value: V, name: string): unknown;
  /** Returns undefined if the entry is damaged. */
  fromEntry(entry: unknown): [name: string, value: V] | undefined;
  /** If so, they need not be encoded to tell that they are stored alike. */
  isSame(a: V, b: V): boolean;
}

export interface Piece {
  id: string;
  /** In order, and never empty. */
  names: readonly string[];
}

export interface StoredList<V> {
  /** The value of the status's field. */
  text: string;
  entries: SortedMap<V>;
  /** In the order of their names. A list in format 1 has none. */
  pieces: readonly Piece[];
}

export function encodeInline<V>(codec: ListCodec<V>, entries: ReadonlyMap<string, V>): string {
  const list: unknown[] = [];
  entries.forEach((value, name) => list.push(codec.toEntry(value, name)));
  return pack(list);
}

/** Returns undefined if the text is damaged, or in another format. */
export function decodeInline<V>(codec: ListCodec<V>, text: string | undefined): [string, V][] | undefined {
  const entries = unpack(text)?.map((entry) => codec.fromEntry(entry));
  return entries?.every((entry) => entry !== undefined) ? entries : undefined;
}

/** Empty unless the text is in format 2, and sound. */
export function pieceIdsIn(text: string | undefined): string[] {
  const ids = text?.startsWith(IN_PIECES) ? text.slice(IN_PIECES.length).split(',') : [];
  return ids.every((id) => PIECE_ID.test(id)) ? ids : [];
}

export function textOfPieces(pieces: readonly Piece[]): string {
  return IN_PIECES + pieces.map(({ id }) => id).join();
}

export function digestOfPiece(data: string): string {
  return createHash('sha256').update(data).digest('hex').slice(0, 12);
}

/** Whether the data still has the digest that the piece's id ends with. */
export function isIntactPiece(id: string, data: string): boolean {
  return id.endsWith(digestOfPiece(data));
}

/**
 * Puts a list in format 2 together. `data` has the pieces that `before` lacks, and each is taken out once it is decoded.
 * Resolves to the id of a piece instead, if that is damaged.
 */
export async function decodePieces<V>(
  codec: ListCodec<V>,
  text: string,
  data: Map<string, string>,
  before: StoredList<V> | undefined,
): Promise<StoredList<V> | { damaged: string }> {
  const ids = new Set(pieceIdsIn(text));
  const known = new Map(before?.pieces.map((piece) => [piece.id, piece]));
  const pause = timeSlices();
  let entries = before && known.size > 0 ? before.entries : SortedMap.from<V>();
  for (const { id, names } of known.values()) {
    if (!ids.has(id)) entries = entries.with(names.map((name) => [name, undefined]));
    await pause();
  }
  const pieces: Piece[] = [];
  for (const id of ids) {
    let piece = known.get(id);
    if (!piece) {
      const packed = data.get(id) ?? '';
      const own = isIntactPiece(id, packed) ? decodeInline(codec, packed) : undefined;
      data.delete(id);
      entries = entries.with(own ?? []);
      piece = { id, names: own?.map(([name]) => name) ?? [] };
      await pause();
    }
    if ((piece.names[0] ?? '') <= (pieces.at(-1)?.names.at(-1) ?? '')) return { damaged: id };
    pieces.push(piece);
  }
  return { text, entries, pieces };
}
