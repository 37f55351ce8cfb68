/** Decides whether a list is stored in pieces, and cuts it so that a write costs what has changed. */
import type { SortedMap } from '../../lib/sorted-map.ts';
import { timeSlices } from '../../lib/time-slices.ts';
import { digestOfPiece, encodeInline, textOfPieces, type ListCodec, type Piece, type StoredList } from './list.ts';
import { packJson } from './packed.ts';

type ByField = Record<ListCodec<unknown>['field'], number>;

/** Names that are longer than this many times the room are not compressed just to see whether they fit. */
const BEST_COMPRESSION = 6;

export interface ListSizes {
  /** A list goes into pieces above either of these, and comes back at half of both. */
  inline: { entries: ByField; characters: number };
  /** How many entries a piece has on average. Each is a power of two. */
  entries: ByField;
  /** The most JSON that a piece holds. If that can't be compressed at all, the piece is a third larger. */
  pieceBytes: number;
}

export const LIST_SIZES: ListSizes = {
  // The released commands read the standings only in format 1, so those stay in it for the sizes that the released controller could store.
  inline: { entries: { ledger: 2000, standings: 30_000 }, characters: 200_000 },
  entries: { ledger: 512, standings: 2048 },
  pieceBytes: 512 * 2 ** 10,
};

export interface PieceSink {
  /** Whether the new list may name this piece of the old one. */
  mayKeep(id: string): boolean;
  /** Resolves to the id of a new piece, as soon as there is room for the next. */
  add(data: string, digest: string): Promise<string>;
}

export interface ListChange<V> {
  codec: ListCodec<V>;
  entries: SortedMap<V>;
  before: StoredList<V> | undefined;
}

/** The list in format 1. Returns undefined if it belongs in pieces. */
export function inlineIfShort<V>(change: ListChange<V>, { inline }: ListSizes): StoredList<V> | undefined {
  const share = change.before?.pieces.length ? 0.5 : 1;
  if (change.entries.size > inline.entries[change.codec.field] * share) return undefined;
  let length = 0;
  change.entries.forEach((_, name) => (length += name.length));
  if (length > inline.characters * share * BEST_COMPRESSION) return undefined;
  const list = inlineList(change);
  return list.text.length <= inline.characters * share ? list : undefined;
}

export function inlineList<V>(change: ListChange<V>): StoredList<V> {
  const { codec, entries, before } = change;
  const isUnchanged = before?.pieces.length === 0 && changedNames(change).length === 0;
  return { text: isUnchanged ? before.text : encodeInline(codec, entries), entries, pieces: [] };
}

/** The list in format 2. Only the pieces with a changed entry are encoded, and other work can run between them. */
export async function splitList<V>(change: ListChange<V>, sizes: ListSizes, sink: PieceSink): Promise<StoredList<V>> {
  const { codec, entries, before } = change;
  const every = sizes.entries[codec.field];
  const kept = (before?.pieces ?? []).filter(({ id }) => sink.mayKeep(id));
  const pause = timeSlices();
  const pieces: Piece[] = [];
  let [names, json, bytes]: [string[], string[], number] = [[], [], 0];
  const endPiece = async (): Promise<void> => {
    if (names.length === 0) return;
    const data = packJson(`[${json.join()}]`);
    const digest = digestOfPiece(data);
    pieces.push({ names, id: kept.find(({ id }) => id.endsWith(digest))?.id ?? (await sink.add(data, digest)) });
    [names, json, bytes] = [[], [], 0];
    await pause();
  };
  for (const range of rangesOf(change, every, sink)) {
    if ('id' in range) {
      await endPiece();
      pieces.push(range);
      continue;
    }
    for (const name of range) {
      const value = entries.get(name);
      if (value === undefined) continue;
      const entry = JSON.stringify(codec.toEntry(value, name));
      const size = Buffer.byteLength(entry) + 1;
      if (beginsPiece(name, every) || bytes + size > sizes.pieceBytes) await endPiece();
      names.push(name);
      json.push(entry);
      bytes += size;
    }
  }
  await endPiece();
  return { text: textOfPieces(pieces), entries, pieces };
}

/** In order: the pieces that stay as they are, and between them the names to encode, of which some may have been removed. */
function* rangesOf<V>(change: ListChange<V>, every: number, sink: PieceSink): Iterable<Piece | Iterable<string>> {
  const { entries, before } = change;
  if (!before?.pieces.length) {
    yield entries.keys();
    return;
  }
  const changed = changedNames(change);
  let [at, isChanged] = [0, false];
  for (const [index, piece] of before.pieces.entries()) {
    const next = before.pieces[index + 1]?.names[0];
    const from = at;
    while (at < changed.length && (next === undefined || (changed[at] ?? '') < next)) at++;
    // A piece that began only because the last one was full is cut anew along with that, or slivers would pile up.
    const continues: boolean = isChanged && !beginsPiece(piece.names[0] ?? '', every);
    const takesInNext = next !== undefined && !entries.has(next);
    isChanged = at > from || continues || takesInNext || !sink.mayKeep(piece.id);
    if (!isChanged) yield piece;
    else {
      const added = changed.slice(from, at).filter((name) => !before.entries.has(name));
      yield added.length > 0 ? [...piece.names, ...added].sort() : piece.names;
    }
  }
}

function changedNames<V>({ codec, entries, before }: ListChange<V>): string[] {
  if (!before) return [...entries.keys()];
  return entries.changedSince(before.entries).filter((name) => {
    const [old, now] = [before.entries.get(name), entries.get(name)];
    return old === undefined || now === undefined || !codec.isSame(old, now);
  });
}

/** True of about one name in `every`, by the name alone. So a new Application leaves the other pieces as they are. */
function beginsPiece(name: string, every: number): boolean {
  let hash = 0x811c9dc5;
  for (let index = 0; index < name.length; index++) hash = Math.imul(hash ^ name.charCodeAt(index), 0x01000193);
  // FNV-1a mixes its last characters poorly, and names often differ only there.
  return (Math.imul(hash ^ (hash >>> 15), 0x85ebca6b) >>> 16) % every === 0;
}
