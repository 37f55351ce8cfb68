/**
 * Keeps the garbage collector from deleting a set's Applications along with the set.
 *
 * A foreground deletion, which is how Argo CD prunes, deletes all dependents at once, whatever finalizers the set has.
 * But the garbage collector spares a dependent that has another owner. So while the order of deletion matters, or a
 * person must be able to stop the deletion, the ApplicationSetRollout has no owner and is a second owner of the
 * Applications. `finalizer.ts` then deletes the Applications.
 *
 * Once a set is gone, nothing shows whether it was deleted with `--cascade=orphan`, so the guard includes a
 * DeletionMarker. The guard is added to the marker first, then to the ApplicationSetRollout, then to the Applications.
 * It is removed in the reverse order, so that a crash at any point leaves a safe state.
 */
import type { ApplicationSet } from '../../api/applicationset.ts';
import {
  DELETED_SET_ANNOTATION,
  GUARDED_SET_ANNOTATION,
  guardedSetOf,
  isRolloutReference,
  type GuardedSet,
} from '../../api/deletion-guard.ts';
import { apiVersionOf, type OwnerReference } from '../../api/kubernetes.ts';
import { POLICY_ANNOTATION } from '../../api/policy.ts';
import { ROLLOUTS, type ApplicationSetRollout, type Warning } from '../../api/rollout.ts';
import { controllerOf, type Observed } from '../../argocd/application/observed.ts';
import type { Write } from '../../argocd/application/writes.ts';
import type { KubeApi } from '../../kube/api.ts';
import { delayAfter } from '../../lib/backoff.ts';
import { messageOf } from '../../lib/errors.ts';
import { areSame, canonical } from '../../lib/json.ts';
import type { SortedMap } from '../../lib/sorted-map.ts';
import { excerpt } from '../../lib/text.ts';
import { wantedGuard, type WantedGuard } from '../../rollout/deletion/guard.ts';
import type { Policy, SetConfig } from '../../rollout/topology/set-config.ts';
import { withPolicySteps } from '../../rollout/topology/steps.ts';
import { MAX_WRITES_PER_RECONCILE, shouldReport, ApplicationWriter } from '../applications/writer.ts';
import { RolloutObject } from '../state/rollout-object.ts';
import { waitFor, writeWait } from '../world/waits.ts';
import type { World } from '../world/world.ts';
import { createMarker, deleteMarker } from './marker.ts';

/** The second owner that an Application needs. */
type OwnerOf = (live: Observed) => OwnerReference | undefined;

const NO_OWNER: OwnerOf = () => undefined;
const RETRY = { firstMs: 100, maxMs: 60_000 };
/**
 * How many times one reconcile tries to patch the remaining Applications. A patch can conflict with a write by Argo CD,
 * and the guard should be complete by the time that the status shows a pause.
 */
const MAX_ROUNDS = 3;

export class DeletionGuard {
  dueAt = Infinity;
  private readonly writer: ApplicationWriter;
  private readonly rollouts: RolloutObject;
  /**
   * The uid of the ApplicationSetRollout beside which the marker was made. If that object is replaced, as when the CRDs are
   * installed again, the marker may be gone too.
   */
  private markedWith?: string;
  /** The second owner, if every Application of the set needs it. New Applications are then created with this owner. */
  private ownerOfAll?: OwnerReference;
  /** The rule stays the same function while its inputs do, so that it is applied only to the Applications that change. */
  private rule?: { inputs: unknown[]; ownerOf: OwnerOf };
  private failure?: { message?: string; tries: number };

  constructor(
    private readonly world: World,
    private readonly api: KubeApi,
  ) {
    this.writer = new ApplicationWriter(world, api);
    this.rollouts = new RolloutObject(world, api);
  }

  get warnings(): Warning[] {
    const cause = this.failure?.message ?? this.writer.failure?.message;
    if (cause === undefined) return [];
    const message = `The guard against the set's deletion can't be updated, so deleting the set may delete all of its Applications at once: ${cause}. Check that this version's CRDs and roles are applied.`;
    return [{ reason: 'DeletionUnguarded', message }];
  }

  /** Adds or removes the guard, as the set needs. A failure here does not stop the rollout. */
  async update(set: ApplicationSet, config: SetConfig, policy: Policy | undefined): Promise<void> {
    if (this.failure && this.world.now() < this.dueAt) return;
    try {
      this.dueAt = await this.converge(set, config, policy);
      this.failure = undefined;
    } catch (error) {
      const tries = (this.failure?.tries ?? 0) + 1;
      this.failure = { tries, message: shouldReport(error, tries) ? excerpt(messageOf(error)) : undefined };
      this.dueAt = this.world.now() + delayAfter(tries, RETRY);
    }
  }

  withGuardOwner(write: Write): Write {
    if (write.kind !== 'create' || !this.ownerOfAll) return write;
    const { metadata } = write.application;
    const ownerReferences = [...(metadata.ownerReferences ?? []), this.ownerOfAll];
    return { ...write, application: { ...write.application, metadata: { ...metadata, ownerReferences } } };
  }

  /**
   * Removes the guard, and makes `owner` the owner of the ApplicationSetRollout again. Resolves to the time at which to
   * continue, or to Infinity once the guard is removed.
   */
  async remove(set: ApplicationSet, owner: OwnerReference | undefined): Promise<number> {
    const dueAt = await this.setOwners(set, NO_OWNER);
    const rollout = this.rollouts.of(set);
    const guarded = rollout && guardedSetOf(rollout);
    if (!guarded || dueAt < Infinity) return dueAt;
    await this.rollouts.patch(rollout, {
      annotations: { [GUARDED_SET_ANNOTATION]: null },
      ownerReferences: owner && [owner],
    });
    this.markedWith = undefined;
    await deleteMarker(this.api, { namespace: set.metadata.namespace, name: guarded.uid });
    return Infinity;
  }

  private async converge(set: ApplicationSet, config: SetConfig, policy: Policy | undefined): Promise<number> {
    const cached = this.rollouts.of(set);
    const [spec, argocd] = [cached?.spec ?? {}, this.world.installation()];
    const wanted = wantedGuard({ set, config, spec, argocd }, policy, cached && guardedSetOf(cached));
    this.ownerOfAll = undefined;
    if (!wanted) return this.remove(set, config.owner);

    const guarding = this.guardRollout(set, config, wanted);
    const { metadata } = await waitFor(this.world, set, writeWait(ROLLOUTS, set.metadata.name), guarding);
    if (metadata.deletionTimestamp) return this.world.now() + RETRY.firstMs;
    const owner = {
      apiVersion: apiVersionOf(ROLLOUTS),
      kind: ROLLOUTS.kind,
      name: metadata.name,
      uid: metadata.uid ?? '',
    };
    if (wanted.coversAll) this.ownerOfAll = owner;
    const inputs = wanted.coversAll ? [owner.uid] : [owner.uid, canonical(spec.holds), argocd.clusters];
    if (!this.rule || !areSame(inputs, this.rule.inputs))
      this.rule = {
        inputs,
        ownerOf: (live) => (controllerOf(live.metadata) && wanted.covers(live) ? owner : undefined),
      };
    const { ownerOf } = this.rule;
    // The garbage collector takes a deleted owner off again, so adding one would start an endless exchange of patches.
    const addsOwner = this.missingWrites(set, ownerOf).some(givesOwner, ownerOf);
    if (addsOwner && !(await this.rollouts.stillExists(metadata))) {
      this.ownerOfAll = undefined;
      return this.world.now() + RETRY.firstMs;
    }
    return this.setOwners(set, ownerOf);
  }

  private async guardRollout(
    set: ApplicationSet,
    { owner, policySteps }: SetConfig,
    { protect, prerequisites }: WantedGuard,
  ): Promise<ApplicationSetRollout> {
    const rollout = await this.rollouts.ensure(set, owner);
    if (this.markedWith !== rollout.metadata.uid) await createMarker(this.api, set, owner);
    this.markedWith = rollout.metadata.uid;
    const { shardSelector: shard, onlyManaged } = this.world.settings;
    // The policy may be deleted along with the set, and the order of the deletion depends on its steps.
    const { strategy, syncPolicy } = withPolicySteps(set, policySteps).spec;
    const { namespace, annotations } = set.metadata;
    const wanted: GuardedSet = {
      ...{ format: 1, uid: owner.uid, rolloutUid: rollout.metadata.uid ?? '' },
      ...{ shard, onlyManaged, policy: annotations?.[POLICY_ANNOTATION], protect, prerequisites, strategy, syncPolicy },
    };
    const stored = guardedSetOf(rollout);
    if (canonical(stored) === canonical(wanted) && !rollout.metadata.ownerReferences?.length) return rollout;
    const patched = await this.rollouts.patch(rollout, {
      annotations: { [GUARDED_SET_ANNOTATION]: JSON.stringify(wanted) },
      ownerReferences: null,
    });
    if (stored && stored.uid !== owner.uid) await deleteMarker(this.api, { namespace, name: stored.uid });
    return patched;
  }

  private missingWrites(set: ApplicationSet, ownerOf: OwnerOf): SortedMap<Write> {
    return this.world.applications.childrenOf(set).mapped(ownerWrite, ownerOf);
  }

  private async setOwners(set: ApplicationSet, ownerOf: OwnerOf): Promise<number> {
    await this.world.applications.load(set, []);
    // A write may meet a conflict, so this tries a few times. A long list is left to later reconciles.
    for (let writes = this.missingWrites(set, ownerOf), round = 1; writes.size > 0; round++) {
      const dueAt = await this.writer.write(set, writes.values());
      writes = this.missingWrites(set, ownerOf);
      if (writes.size > 0 && (round === MAX_ROUNDS || writes.size > MAX_WRITES_PER_RECONCILE)) return dueAt;
    }
    // This makes the writer forget its earlier failures.
    await this.writer.write(set, []);
    return Infinity;
  }
}

function givesOwner(write: Write, ownerOf: OwnerOf): boolean {
  return write.kind !== 'create' && ownerOf(write.live) !== undefined;
}

/**
 * The write that makes the rule's owner the only ApplicationSetRollout among the Application's owners, and removes the
 * annotation that names a deleted set.
 */
function ownerWrite(live: Observed, ownerOf: OwnerOf): Write | undefined {
  const owner = ownerOf(live);
  const { ownerReferences: present } = live.metadata;
  const rollouts = present.filter(isRolloutReference);
  const fits = rollouts.length === (owner ? 1 : 0) && rollouts[0]?.uid === owner?.uid;
  if (live.deleting || (fits && live.deletedSet === undefined)) return undefined;
  const ownerReferences = [...present.filter((reference) => !isRolloutReference(reference)), ...(owner ? [owner] : [])];
  return {
    kind: 'mark',
    live,
    patch: { metadata: { ownerReferences, annotations: { [DELETED_SET_ANNOTATION]: null } } },
  };
}
