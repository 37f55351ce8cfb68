/**
 * Creates and deletes the RolloutPieces of one set or lane.
 *
 * A status names only pieces that the status before it named, or that were created for it, under ids that are never used again. So
 * once a status is stored, every other piece that existed before is garbage for good, however late a write or a deletion lands.
 */
import { apiVersionOf } from '../../api/kubernetes.ts';
import { PIECES, type PieceObject } from '../../api/piece.ts';
import type { ApplicationSetRollout } from '../../api/rollout.ts';
import { SET_DIGEST_LABEL } from '../../api/snapshot.ts';
import { isIntactPiece, pieceIdsIn } from '../../api/stored/list.ts';
import { LIST_FIELDS, type ListTexts } from '../../api/stored/lists.ts';
import type { PieceSink } from '../../api/stored/split.ts';
import { hasStatus, LATE_WRITE_MS, type KubeApi } from '../../kube/api.ts';
import { digest } from '../../lib/digest.ts';
import { messageOf } from '../../lib/errors.ts';
import { pieceRefOf } from '../world/list-cache.ts';
import { keyOf, rolloutRefIn, type World } from '../world/world.ts';

const CREATES_AT_ONCE = 6;
/** A piece that someone has deleted or edited is noticed by the next list, and written again. */
const RELIST_MS = 600_000;

interface Existing {
  uid: string;
  /** The uid of its owner. A piece of an earlier object with the same name is about to be collected as garbage. */
  owner: string | undefined;
  /** Its data no longer has the digest in its id. */
  isDamaged: boolean;
  /** Until then, a status write that is still on its way may name it. */
  inDoubtUntil: number;
}

/** The pieces of one status write. */
export interface Batch extends PieceSink {
  /** Resolves to their size, once all of them exist. The status may then be sent. */
  finish(): Promise<number>;
  /** The status was not sent, or was refused. */
  abandon(): Promise<void>;
}

export class PieceStore {
  /** By id. */
  private existing = new Map<string, Existing>();
  private listed?: { at: number; owner: string | undefined };
  private batches = 0;
  private deleting: Promise<void> = Promise.resolve();

  constructor(
    private readonly world: World,
    private readonly api: KubeApi,
  ) {}

  async begin(rollout: ApplicationSetRollout): Promise<Batch> {
    await this.list(rollout);
    const { uid, resourceVersion } = rollout.metadata;
    const named = idsIn(rollout.status);
    const tag = digest([uid, resourceVersion, this.world.now(), this.batches++]).slice(0, 8);
    const [created, running, errors]: [Existing[], Set<Promise<void>>, unknown[]] = [[], new Set(), []];
    let bytes = 0;
    const waitForRoom = async (most: number): Promise<void> => {
      while (running.size > most) await Promise.race(running);
      if (errors.length > 0) throw errors[0];
    };
    return {
      mayKeep: (id) => {
        const piece = this.existing.get(id);
        return named.has(id) && piece !== undefined && piece.owner === uid && !piece.isDamaged;
      },
      add: async (data, content) => {
        const id = `${tag}-${content}`;
        const write: Promise<void> = this.create(rollout, id, data)
          .then(
            (piece) => created.push(piece),
            (error: unknown) => errors.push(error),
          )
          .then(() => void running.delete(write));
        running.add(write);
        bytes += data.length;
        await waitForRoom(CREATES_AT_ONCE - 1);
        return id;
      },
      finish: async () => {
        await waitForRoom(0);
        for (const piece of created) piece.inDoubtUntil = this.world.now() + LATE_WRITE_MS;
        return bytes;
      },
      abandon: async () => {
        await Promise.all(running);
        for (const piece of created) piece.inDoubtUntil = -Infinity;
      },
    };
  }

  /** Finds out which pieces exist, unless that is known. It must come before the status write that decides which of them are garbage. */
  async list(rollout: ApplicationSetRollout): Promise<void> {
    const { namespace, name, uid: owner } = rollout.metadata;
    const at = this.world.now();
    if (this.listed && this.listed.owner === owner && at < this.listed.at + RELIST_MS) return;
    const query = { resource: PIECES, namespace, labelSelector: `${SET_DIGEST_LABEL}=${digest(name)}` };
    const found = await this.api.select(query, (piece: PieceObject) => {
      const inDoubtUntil = this.existing.get(piece.spec.id)?.inDoubtUntil ?? at + LATE_WRITE_MS;
      return [piece.spec.id, existingOf(piece, inDoubtUntil)] as const;
    });
    [this.existing, this.listed] = [new Map(found), { at, owner }];
  }

  /** The next write looks again at what exists. */
  forget(): void {
    this.listed = undefined;
  }

  /**
   * Deletes, in the background, the pieces that `rollout` does not name. It must be the API server's answer to our status write, or
   * else to a read. After a read, a piece is spared while a late write may yet name it.
   */
  sweep(rollout: ApplicationSetRollout, after: 'write' | 'read'): void {
    const named = idsIn(rollout.status);
    const garbage = [...this.existing].filter(
      ([id, { inDoubtUntil }]) => !named.has(id) && (after === 'write' || inDoubtUntil < this.world.now()),
    );
    if (garbage.length === 0) return;
    for (const [id] of garbage) this.existing.delete(id);
    this.deleting = this.deleting.then(() => this.delete(rollout, garbage));
  }

  private async delete(rollout: ApplicationSetRollout, garbage: [string, Existing][]): Promise<void> {
    try {
      for (const [id, { uid }] of garbage) {
        await this.api.delete(pieceRefOf(rollout, id), { uid }).catch((error: unknown) => {
          if (!hasStatus(error, 404)) throw error;
        });
      }
    } catch (error) {
      this.forget();
      const fields = { rollout: keyOf(rollout.metadata), error: messageOf(error) };
      this.world.log.warn("Can't delete an unused RolloutPiece; the next write tries again", fields);
    }
  }

  private async create(rollout: ApplicationSetRollout, id: string, data: string): Promise<Existing> {
    const { namespace, name, uid = '' } = rollout.metadata;
    const { resource } = rolloutRefIn(this.world, rollout.metadata);
    const metadata = {
      ...{ namespace, name: pieceRefOf(rollout, id).name, labels: { [SET_DIGEST_LABEL]: digest(name) } },
      ownerReferences: [{ apiVersion: apiVersionOf(resource), kind: resource.kind, name, uid, controller: true }],
    };
    const spec = { applicationSet: this.world.lane?.set ?? name, id, data };
    try {
      const piece = existingOf(await this.api.create<PieceObject>(PIECES, { metadata, spec }), Infinity);
      this.existing.set(id, piece);
      return piece;
    } catch (error) {
      // It may exist all the same.
      this.forget();
      throw error;
    }
  }
}

function idsIn(status: ListTexts | undefined): Set<string> {
  return new Set(LIST_FIELDS.flatMap((field) => pieceIdsIn(status?.[field])));
}

function existingOf({ metadata: { uid = '', ownerReferences }, spec }: PieceObject, inDoubtUntil: number): Existing {
  return {
    uid,
    owner: ownerReferences?.[0]?.uid,
    isDamaged: !isIntactPiece(spec.id, spec.data),
    inDoubtUntil,
  };
}
