/** Creates a set's ApplicationSetRollout or a lane's LaneRollout, and edits its metadata. */
import type { ApplicationSet } from '../../api/applicationset.ts';
import { guardedSetOf } from '../../api/deletion-guard.ts';
import { apiVersionOf, type OwnerReference } from '../../api/kubernetes.ts';
import type { ApplicationSetRollout, RolloutSpec, RolloutStatus } from '../../api/rollout.ts';
import { SET_DIGEST_LABEL } from '../../api/snapshot.ts';
import { controllerOf } from '../../argocd/application/observed.ts';
import { hasStatus, type KubeApi } from '../../kube/api.ts';
import { digest } from '../../lib/digest.ts';
import { isCurrent, stillExists } from '../world/current-set.ts';
import { rolloutRefIn, type World } from '../world/world.ts';

export class RolloutObject {
  constructor(
    private readonly world: World,
    private readonly api: KubeApi,
  ) {}

  of({ metadata: { namespace = '', name } }: ApplicationSet): ApplicationSetRollout | undefined {
    return this.world.rollouts.get(namespace, name);
  }

  /**
   * Creates the ApplicationSetRollout with `spec` if it is missing, and makes the set its owner, unless it must outlive the set.
   */
  async ensure(set: ApplicationSet, owner: OwnerReference, spec: RolloutSpec = {}): Promise<ApplicationSetRollout> {
    const { deletionTimestamp } = set.metadata;
    const cached = this.of(set);
    if (cached) {
      const fine =
        controllerOf(cached.metadata)?.uid === owner.uid || deletionTimestamp !== undefined || guardedSetOf(cached);
      if (fine || !(await isCurrent(set, this.api, this.world))) return cached;
      return this.patch(cached, { ownerReferences: [owner] });
    }
    // The cache may still show a deleted set. The garbage collector would delete that set's ApplicationSetRollout each time we create it.
    if (!(await stillExists(set, this.api, this.world))) throw new Error('the set went away while it was read');
    const { lane } = this.world;
    const { resource, namespace, name } = rolloutRefIn(this.world, set.metadata);
    const labels = lane && { [SET_DIGEST_LABEL]: digest(lane.set) };
    const rollout = await this.api.create<ApplicationSetRollout>(resource, {
      apiVersion: apiVersionOf(resource),
      kind: resource.kind,
      metadata: { namespace, name, labels, ownerReferences: [owner] },
      spec: { ...spec, ...(lane && { applicationSet: lane.set, lane: lane.name }) },
    });
    this.world.rollouts.accept(rollout);
    return rollout;
  }

  /** Patches the metadata. Fails if the object has changed since it was read. */
  async patch(rollout: ApplicationSetRollout, metadata: object): Promise<ApplicationSetRollout> {
    const { resourceVersion } = rollout.metadata;
    try {
      const patched = await this.api.patch<ApplicationSetRollout>(rolloutRefIn(this.world, rollout.metadata), {
        metadata: { ...metadata, resourceVersion },
      });
      this.world.rollouts.accept(patched);
      return patched;
    } catch (error) {
      await this.reread(rollout);
      throw error;
    }
  }

  /** Resolves to the object as it was stored. Fails if the object has changed since it was read. */
  async replaceStatus(rollout: ApplicationSetRollout, status: RolloutStatus): Promise<ApplicationSetRollout> {
    const { uid } = rollout.metadata;
    const ref = rolloutRefIn(this.world, rollout.metadata);
    try {
      const stored = await this.api.replace<ApplicationSetRollout>(
        { ...ref, subresource: 'status' },
        { ...rollout, status },
      );
      this.world.rollouts.accept(stored);
      return stored;
    } catch (error) {
      // The API server gives the same answer for a missing subresource as for a missing object.
      const live = hasStatus(error, 404) ? await this.api.get(ref) : undefined;
      if (!live || live.metadata.uid !== uid) throw error;
      throw new Error(
        `the CRD ${ref.resource.plural}.${ref.resource.group} lacks the status subresource, so the rollout holds. Apply this version's CRDs.`,
      );
    }
  }

  /** Refreshes the cache after a failed write. If this read fails too, the watch will update the cache. */
  async reread({ metadata }: ApplicationSet | ApplicationSetRollout): Promise<ApplicationSetRollout | undefined> {
    const live = await this.api.get<ApplicationSetRollout>(rolloutRefIn(this.world, metadata)).catch(() => undefined);
    if (live) this.world.rollouts.accept(live);
    return live;
  }

  /** Asks the API server, since the cache may be behind. If the object is gone, the cache drops it too. */
  async stillExists({ namespace = '', name, uid = '' }: ApplicationSetRollout['metadata']): Promise<boolean> {
    const live = await this.api.get<ApplicationSetRollout>(rolloutRefIn(this.world, { namespace, name }));
    if (live?.metadata.uid === uid) return true;
    this.world.rollouts.forget(namespace, name, uid);
    return false;
  }

  async delete({ metadata: { namespace = '', name, uid = '' } }: ApplicationSetRollout): Promise<void> {
    await this.api.delete(rolloutRefIn(this.world, { namespace, name }), { uid });
    this.world.rollouts.forget(namespace, name, uid);
  }
}
