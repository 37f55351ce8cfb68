/**
 * Reads the lists that rollouts store in RolloutPieces, and keeps the latest of each, so that the next read fetches only the pieces
 * that have changed. The controller's own writes put their lists here, and so are never read back.
 */
import { LANE_ROLLOUTS } from '../../api/lane.ts';
import { storedObjectNameOf } from '../../api/names.ts';
import { PIECES, type PieceObject } from '../../api/piece.ts';
import { ROLLOUTS, type ApplicationSetRollout } from '../../api/rollout.ts';
import { LEDGER } from '../../api/stored/ledger.ts';
import { decodePieces, pieceIdsIn, type ListCodec, type StoredList } from '../../api/stored/list.ts';
import { attachList, isInPieces, LIST_FIELDS, type ListField } from '../../api/stored/lists.ts';
import { STANDINGS } from '../../api/stored/standings.ts';
import { hasStatus, type KubeApi, type ObjectRef } from '../../kube/api.ts';
import { messageOf } from '../../lib/errors.ts';
import { Semaphore } from '../../lib/semaphore.ts';
import { excerpt } from '../../lib/text.ts';

const CODECS: Record<ListField, ListCodec<unknown>> = { ledger: LEDGER, standings: STANDINGS };
const READS_AT_ONCE = 4;
/** How often a reader starts over because the controller has replaced a piece. Each time it has fewer to fetch. */
const MOST_TRIES = 20;

type Rollout = ApplicationSetRollout;
type Listener<R> = (previous: R | undefined, next: R | undefined) => void;

export interface Loaded<R> {
  /** A newer version of the object, if a piece had been replaced. */
  rollout: R;
  /** Why a list can't be read, such as "the RolloutPiece x is missing". */
  problem?: string;
  /** The problem is a piece that is missing or damaged, and not one of access. */
  isLost?: boolean;
}

interface Failure {
  problem: string;
  /** The piece that is missing or damaged. */
  id?: string;
}

interface Entry {
  /** The newest first. A write puts its list here before it is answered, when the status may have either of two. */
  lists: Record<ListField, StoredList<unknown>[]>;
  /** One load at a time, so that those who wait find it done. */
  turns: Semaphore;
  /** The piece on which the last load has failed. The next one tries it first. */
  suspect?: string;
}

export class ListCache {
  private readonly entries = new Map<string, Entry>();

  /** Makes `ledgerOf` and `standingsOf` answer for the status of the rollout that it resolves to. */
  async load<R extends Rollout>(api: KubeApi, first: R, fields = LIST_FIELDS): Promise<Loaded<R>> {
    if (this.attach(first, fields)) return { rollout: first };
    return this.entryOf(first).turns.run('', async () => {
      const data = new Map<string, string>();
      for (let [rollout, tries] = [first, 1]; ; tries++) {
        const failure = await this.fetch(api, rollout, fields, data);
        if (!failure) return { rollout };
        const { id, problem } = failure;
        const live = id === undefined ? undefined : await api.get<R>(refOf(rollout));
        if (!live || fields.some((field) => pieceIdsIn(live.status?.[field]).includes(id ?? '')))
          return { rollout, problem, isLost: id !== undefined };
        if (tries === MOST_TRIES) throw new Error(`the state of ${first.metadata.name} changes faster than it is read`);
        rollout = live;
      }
    });
  }

  /** Like `load`, but with only what is at hand. Returns whether that was enough. */
  attach(rollout: Rollout | undefined, fields = LIST_FIELDS): boolean {
    const { status } = rollout ?? {};
    if (!rollout || !status) return true;
    const lacking = fields.filter((field) => {
      if (!isInPieces(status, [field])) return false;
      const list = this.entries.get(keyOf(rollout))?.lists[field].find(({ text }) => text === status[field]);
      if (list) attachList(status, field, list);
      return !list;
    });
    return lacking.length === 0;
  }

  /** The last list of the rollout that was in pieces, whichever status had it. */
  latest<V>(rollout: Rollout, { field }: ListCodec<V>): StoredList<V> | undefined {
    return this.entries.get(keyOf(rollout))?.lists[field][0] as StoredList<V> | undefined;
  }

  /** Keeps this list, and the one that the rollout's status has now. */
  add(rollout: Rollout, field: ListField, list: StoredList<unknown>): void {
    if (list.pieces.length === 0 && !this.entries.has(keyOf(rollout))) return;
    const { lists } = this.entryOf(rollout);
    const current = lists[field].filter(({ text }) => text === rollout.status?.[field] && text !== list.text);
    lists[field] = list.pieces.length > 0 ? [list, ...current] : current;
  }

  /** The rollout has been deleted. */
  forget(rollout: Rollout): void {
    this.entries.delete(keyOf(rollout));
  }

  /** Wraps the listener of a watch, so that a deleted rollout is forgotten. */
  following<R extends Rollout>(onChange: Listener<R>): Listener<R> {
    return (previous, next) => {
      if (previous && !next) this.forget(previous);
      onChange(previous, next);
    };
  }

  private async fetch(
    api: KubeApi,
    rollout: Rollout,
    fields: readonly ListField[],
    data: Map<string, string>,
  ): Promise<Failure | undefined> {
    const entry = this.entryOf(rollout);
    for (const field of fields) {
      if (this.attach(rollout, [field])) continue;
      const [text = '', before] = [rollout.status?.[field], this.latest(rollout, CODECS[field])];
      const known = new Set(before?.pieces.map(({ id }) => id));
      const wanted = pieceIdsIn(text).filter((id) => !known.has(id));
      const suspects = wanted.filter((id) => id === entry.suspect);
      const result =
        (await readPieces(api, rollout, suspects, data)) ??
        (await readPieces(api, rollout, wanted, data)) ??
        (await decodePieces(CODECS[field], text, data, before));
      if (!('text' in result)) {
        const failure = 'damaged' in result ? failureOf(rollout, result.damaged, 'damaged') : result;
        entry.suspect = failure.id;
        return failure;
      }
      // The controller may have added a newer list meanwhile, which must stay the latest.
      const newer = entry.lists[field].slice(0, 1).filter((list) => list !== before);
      entry.lists[field] = [...newer, result];
      if (rollout.status) attachList(rollout.status, field, result);
    }
    return undefined;
  }

  private entryOf(rollout: Rollout): Entry {
    const entry = this.entries.get(keyOf(rollout)) ?? { lists: { ledger: [], standings: [] }, turns: new Semaphore(1) };
    this.entries.set(keyOf(rollout), entry);
    return entry;
  }
}

export function pieceRefOf({ metadata: { namespace, name } }: Rollout, id: string): ObjectRef {
  return { resource: PIECES, namespace, name: storedObjectNameOf(name, id) };
}

/** Adds to `data`. It stops at the first piece that is missing. */
async function readPieces(
  api: KubeApi,
  rollout: Rollout,
  ids: string[],
  data: Map<string, string>,
): Promise<Failure | undefined> {
  const reads = new Semaphore(READS_AT_ONCE);
  let [failure, hasEnded]: [Failure | undefined, boolean] = [undefined, false];
  const read = async (id: string): Promise<void> => {
    if (hasEnded || failure || data.has(id)) return;
    const piece = await api.get<PieceObject>(pieceRefOf(rollout, id));
    if (piece) data.set(id, piece.spec.data);
    else failure ??= failureOf(rollout, id, 'missing');
  };
  try {
    await Promise.all(ids.map((id) => reads.run('', () => read(id))));
    return failure;
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    return { problem: `reading ${PIECES.plural} needs this version's roles (${excerpt(messageOf(error))})` };
  } finally {
    hasEnded = true;
  }
}

function failureOf(rollout: Rollout, id: string, what: 'missing' | 'damaged'): Failure {
  return { id, problem: `the ${PIECES.kind} ${pieceRefOf(rollout, id).name} is ${what}` };
}

function refOf({ metadata: { namespace, name }, spec }: Rollout): ObjectRef {
  return { resource: spec && 'lane' in spec ? LANE_ROLLOUTS : ROLLOUTS, namespace, name };
}

function keyOf(rollout: Rollout): string {
  const { resource, namespace, name } = refOf(rollout);
  return `${resource.plural}/${namespace}/${name}`;
}
