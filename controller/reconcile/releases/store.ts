/** The ReleaseSnapshots of one set or lane. Its ApplicationSetRollout or LaneRollout owns them, and they are named after that. */
import { apiVersionOf, type OwnerReference } from '../../api/kubernetes.ts';
import { rolloutRefOf } from '../../api/lane.ts';
import { SET_DIGEST_LABEL, SNAPSHOTS, type SnapshotObject } from '../../api/snapshot.ts';
import { storedObjectNameOf } from '../../api/names.ts';
import { hasStatus, type KubeApi, type ObjectRef } from '../../kube/api.ts';
import { digest } from '../../lib/digest.ts';
import { snapshotIdOf, type Snapshot, type Specs } from '../../rollout/release/snapshot.ts';
import { decodeSources, decodeSpecs, piecesOf, type Piece } from './codec.ts';

interface Listed {
  id: string;
  uid: string;
  parts: string[];
  /** The uid of its owner. An earlier ApplicationSetRollout's are about to be collected as garbage. */
  owner: string | undefined;
}

export class SnapshotStore {
  /** By id. Absent until the first write. */
  private listed?: Map<string, Listed>;

  private readonly rollout: ReturnType<typeof rolloutRefOf>;

  constructor(
    private readonly api: KubeApi,
    private readonly set: { namespace: string; name: string; lane?: string },
  ) {
    this.rollout = rolloutRefOf(set);
  }

  /** Leaves out a snapshot that is gone or damaged. Those that have the same specs share them in memory too. */
  async read(ids: string[]): Promise<Snapshot[]> {
    const shared = new Map<string, Specs | undefined>();
    const snapshots: Snapshot[] = [];
    for (const id of ids) {
      const { data = '', parts = [] } = (await this.api.get<SnapshotObject>(this.refOf(id)))?.spec ?? {};
      const sources = decodeSources(data);
      const specs = shared.get(parts.join()) ?? (await this.readSpecs(parts));
      shared.set(parts.join(), specs);
      if (sources && specs && snapshotIdOf(sources, specs) === id) snapshots.push({ id, sources, specs });
    }
    return snapshots;
  }

  private async readSpecs(parts: string[]): Promise<Specs | undefined> {
    const specs = [];
    for (const id of parts) {
      const part = decodeSpecs((await this.api.get<SnapshotObject>(this.refOf(id)))?.spec.data ?? '');
      if (!part) return undefined;
      specs.push(...part);
    }
    return new Map(specs);
  }

  /** Stores these snapshots, and deletes all that neither they nor the snapshots in `kept` need. */
  async write(snapshots: Snapshot[], kept: ReadonlySet<string>, rolloutUid: string): Promise<void> {
    const pieces = (await Promise.all(snapshots.map(piecesOf))).flat();
    const listed = this.listed ?? (await this.list());
    // A write that gets no answer may land all the same, so only a whole success keeps the list.
    this.listed = undefined;
    for (const piece of pieces)
      if (listed.get(piece.id)?.owner !== rolloutUid) listed.set(piece.id, await this.create(piece, rolloutUid));
    const needed = new Set(
      [...kept, ...pieces.map(({ id }) => id)].flatMap((id) => [id, ...(listed.get(id)?.parts ?? [])]),
    );
    const unneeded = [...listed.values()].filter(({ id }) => !needed.has(id));
    for (const { id, uid } of unneeded.sort((a, b) => b.parts.length - a.parts.length)) {
      await this.api.delete(this.refOf(id), { uid }).catch((error: unknown) => {
        if (!hasStatus(error, 404)) throw error;
      });
      listed.delete(id);
    }
    this.listed = listed;
  }

  /** The ids of the existing ReleaseSnapshots. Parts are written first, so a snapshot that is listed was written in full. */
  async ids(): Promise<Set<string>> {
    this.listed = await this.list();
    return new Set(this.listed.keys());
  }

  /** The next write looks again at what exists. */
  forget(): void {
    this.listed = undefined;
  }

  private async list(): Promise<Map<string, Listed>> {
    const { namespace, name } = this.rollout;
    const query = { resource: SNAPSHOTS, namespace, labelSelector: `${SET_DIGEST_LABEL}=${digest(name)}` };
    const found = await this.api.select(query, listedOf);
    return new Map(found.map((one) => [one.id, one]));
  }

  private async create({ id, parts, data }: Piece, uid: string): Promise<Listed> {
    const { resource, namespace, name } = this.rollout;
    const ref = this.refOf(id);
    const ownerReferences: OwnerReference[] = [
      { apiVersion: apiVersionOf(resource), kind: resource.kind, name, uid, controller: true },
    ];
    const labels = { [SET_DIGEST_LABEL]: digest(name) };
    const spec = { applicationSet: this.set.name, id, parts, data: data() };
    try {
      const object = { metadata: { namespace, name: ref.name, labels, ownerReferences }, spec };
      return listedOf(await this.api.create<SnapshotObject>(SNAPSHOTS, object));
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      return listedOf(await this.api.patch<SnapshotObject>(ref, { metadata: { labels, ownerReferences }, spec }));
    }
  }

  private refOf(id: string): ObjectRef {
    return { resource: SNAPSHOTS, namespace: this.rollout.namespace, name: storedObjectNameOf(this.rollout.name, id) };
  }
}

function listedOf({ metadata: { uid = '', ownerReferences }, spec: { id, parts = [] } }: SnapshotObject): Listed {
  return { id, uid, parts, owner: ownerReferences?.[0]?.uid };
}
