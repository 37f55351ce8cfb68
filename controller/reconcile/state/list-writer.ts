/** Encodes the ledger and the standings for one status write. Those that are too long for the status are stored before it. */
import { PIECES } from '../../api/piece.ts';
import type { ApplicationProgress, ApplicationSetRollout, RolloutStatus, Warning } from '../../api/rollout.ts';
import type { Ledger } from '../../api/stored/app-state.ts';
import { LEDGER } from '../../api/stored/ledger.ts';
import type { ListCodec, StoredList } from '../../api/stored/list.ts';
import { isInPieces, listOf, type ListField } from '../../api/stored/lists.ts';
import { inlineIfShort, inlineList, LIST_SIZES, splitList, type ListChange } from '../../api/stored/split.ts';
import { STANDINGS } from '../../api/stored/standings.ts';
import { hasStatus, wasRefused, type KubeApi } from '../../kube/api.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import { whyNotStored } from '../world/storage-errors.ts';
import type { World } from '../world/world.ts';
import { PieceStore, type Batch } from './piece-store.ts';

/** What a status may take, which leaves the rest of 1 MiB to the spec and the metadata. */
const STATUS_BYTES = 900_000;
/** Lists as short as this are no larger than the names of their pieces. */
const LEAST_ROOM = 2_000;
const RETRY_MS = 60_000;

/** A status whose lists are not encoded yet. A string is a list of the stored status, which stays as it is. */
export interface StatusDraft extends Omit<RolloutStatus, ListField> {
  ledger?: Ledger | string;
  standings?: ReadonlyMap<string, ApplicationProgress> | string;
}

type Lists = Partial<Record<ListField, StoredList<unknown>>>;

export class ListWriter {
  readonly pieces: PieceStore;
  /** The lists in the last status, and the pieces that were created for it. */
  lastBytes = 0;
  /** Those of the last write. Their entries are the very objects that the next write has, where nothing has changed. */
  private last: Lists = {};
  private batch?: Batch;
  /** The cluster lacks the CRD of the pieces, or we lack the rights. */
  private refusal?: { why: string; retryAt: number };

  constructor(
    private readonly world: World,
    api: KubeApi,
  ) {
    this.pieces = new PieceStore(world, api);
  }

  get lastStandings(): StoredList<ApplicationProgress> | undefined {
    return this.last.standings as StoredList<ApplicationProgress> | undefined;
  }

  /** Resolves to the status that is to replace that of `rollout`, once every piece that it names exists. */
  async encode(rollout: ApplicationSetRollout, draft: StatusDraft): Promise<RolloutStatus> {
    const { ledger, standings } = draft;
    const changes = [this.changeOf(LEDGER, rollout, ledger), this.changeOf(STANDINGS, rollout, standings)].flat();
    this.batch = undefined;
    const { lists, warning, bytes = 0 } = await this.store(rollout, changes, roomBeside(draft));
    this.last = lists;
    this.lastBytes = Object.values(lists).reduce((sum, { text }) => sum + text.length, bytes);
    for (const { codec } of changes) {
      const list = lists[codec.field];
      if (list && (list.pieces.length > 0 || isInPieces(rollout.status)))
        this.world.lists.add(rollout, codec.field, list);
    }
    return {
      ...draft,
      warnings: warning ? [...draft.warnings, warning] : draft.warnings,
      standings: typeof standings === 'string' ? standings : lists.standings?.text,
      ledger: typeof ledger === 'string' ? ledger : lists.ledger?.text,
    };
  }

  /** The status write has succeeded. If it has changed nothing, an earlier one that got no answer may still land. */
  stored(before: ApplicationSetRollout, after: ApplicationSetRollout): void {
    this.batch = undefined;
    if (isInPieces(after.status)) this.world.lists.attach(after);
    this.pieces.sweep(after, after.metadata.resourceVersion === before.metadata.resourceVersion ? 'read' : 'write');
  }

  /** The status write has failed. `live` is the object as it was read afterwards. */
  async failed(error: unknown, live: ApplicationSetRollout | undefined): Promise<void> {
    const { batch } = this;
    this.batch = undefined;
    if (wasRefused(error)) await batch?.abandon();
    if (live) this.pieces.sweep(live, 'read');
  }

  /** The state has been read from the status, with this ledger. */
  startFrom(ledger: StoredList<unknown> | undefined): void {
    this.last = { ledger };
  }

  private changeOf<V>(
    codec: ListCodec<V>,
    rollout: ApplicationSetRollout,
    wanted: ReadonlyMap<string, V> | string | undefined,
  ): ListChange<unknown>[] {
    if (wanted === undefined || typeof wanted === 'string') return [];
    const { status } = rollout;
    const last = this.last[codec.field];
    if (isInPieces(status, [codec.field])) this.world.lists.attach(rollout);
    const before = last && last.text === status?.[codec.field] ? last : listOf(codec, status);
    return [{ codec, entries: SortedMap.from(wanted), before }];
  }

  private async store(
    rollout: ApplicationSetRollout,
    changes: ListChange<unknown>[],
    room: number,
  ): Promise<{ lists: Lists; warning?: Warning; bytes?: number }> {
    const usual = this.world.listSizes ?? LIST_SIZES;
    const sizes = { ...usual, inline: { ...usual.inline, characters: Math.min(usual.inline.characters, room / 2) } };
    const lists: Lists = Object.fromEntries(changes.map((one) => [one.codec.field, inlineIfShort(one, sizes)]));
    const long = changes.filter(({ codec }) => !lists[codec.field]);
    if (long.length === 0) {
      // Only so that the pieces which the status no longer needs are deleted.
      if (isInPieces(rollout.status)) await this.pieces.list(rollout).catch(() => undefined);
      return { lists };
    }
    if (!this.refusal || this.world.now() >= this.refusal.retryAt) {
      try {
        const batch = (this.batch = await this.pieces.begin(rollout));
        for (const change of long) lists[change.codec.field] = await splitList(change, sizes, batch);
        const bytes = await batch.finish();
        this.refusal = undefined;
        return { lists, bytes };
      } catch (error) {
        await this.batch?.abandon();
        if (!hasStatus(error, 403, 404)) throw error;
        this.refusal = { why: whyNotStored(PIECES, error), retryAt: this.world.now() + RETRY_MS };
      }
    }
    for (const change of long) lists[change.codec.field] = inlineList(change);
    const { why } = this.refusal;
    if (Object.values(lists).reduce((sum, { text }) => sum + text.length, 0) > room) {
      this.refusal = undefined;
      throw new Error(`the rollout's state is too large for its status, and can't be stored in RolloutPieces. ${why}`);
    }
    const message = `The rollout's state can't be stored in RolloutPieces, so all of it is in the status. If it outgrows that, the rollout holds. ${why}`;
    return { lists, warning: { reason: 'StateNotSplit', message } };
  }
}

/** What is left for both lists. A release with thousands of sources takes much of the status. */
function roomBeside(draft: StatusDraft): number {
  const rest = Buffer.byteLength(JSON.stringify({ ...draft, ledger: undefined, standings: undefined }));
  return Math.max(STATUS_BYTES - rest, LEAST_ROOM);
}
