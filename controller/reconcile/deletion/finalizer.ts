/** Reconciles a set that is being deleted, or that is gone and has left a guarded ApplicationSetRollout. */
import { RESOURCES_FINALIZER } from '../../api/application.ts';
import { APPLICATION_SETS, type ApplicationSet } from '../../api/applicationset.ts';
import {
  deletedSetOf,
  GUARDED_SET_ANNOTATION,
  guardedSetOf,
  isStandIn,
  type GuardedSet,
} from '../../api/deletion-guard.ts';
import type { ApplicationSetRollout } from '../../api/rollout.ts';
import { controllerOf, type Observed } from '../../argocd/application/observed.ts';
import type { KubeApi } from '../../kube/api.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import { disowning, planSetDeletion, stateOfDeletedSet, tokenOf } from '../../rollout/deletion/deleted-set.ts';
import { specOf } from '../../rollout/release/pause-and-holds.ts';
import { confirmationsIn } from '../../rollout/deletion/threshold.ts';
import { holdsOf } from '../../rollout/release/controls.ts';
import { NO_REMINDERS, planReminders } from '../../rollout/reminders.ts';
import { setConfigOf, type SetConfig } from '../../rollout/topology/set-config.ts';
import type { ApplicationWriter } from '../applications/writer.ts';
import { NeighbourLookup } from '../prerequisites/neighbours.ts';
import { RolloutObject } from '../state/rollout-object.ts';
import type { StateStore } from '../state/state-store.ts';
import type { StatusWriter } from '../status/status-writer.ts';
import { isOptedIn } from '../world/sharing.ts';
import type { World } from '../world/world.ts';
import type { DeletionGuard } from './guard.ts';
import { deleteMarker, readMarker } from './marker.ts';

/** DeletionMarkers and other controllers' sets are not watched, so they are polled at these intervals. */
const MARKER_POLL_MS = 250;
const FOREIGN_SET_POLL_MS = 30_000;

/**
 * The set with that name. If the set is no longer in the cache and this controller guarded it, returns a stand-in that
 * is rebuilt from the ApplicationSetRollout.
 */
export function setToReconcile(
  world: Pick<World, 'sets' | 'rollouts' | 'settings'>,
  namespace: string,
  name: string,
): ApplicationSet | undefined {
  const set = world.sets.get(namespace, name);
  const rollout = set ? undefined : world.rollouts.get(namespace, name);
  if (!rollout) return set;
  const guard = guardedSetOf(rollout);
  const ours = guard?.onlyManaged === world.settings.onlyManaged && guard.shard === world.settings.shardSelector;
  return ours ? deletedSetOf(rollout) : undefined;
}

interface FinalizerParts {
  guard: DeletionGuard;
  store: StateStore;
  statuses: StatusWriter;
  writer: ApplicationWriter;
}

export class Finalizer {
  private reminders = NO_REMINDERS;
  private readonly rollouts: RolloutObject;

  constructor(
    private readonly world: World,
    private readonly api: KubeApi,
    private readonly parts: FinalizerParts,
  ) {
    this.rollouts = new RolloutObject(world, api);
  }

  async finalize(set: ApplicationSet, config: SetConfig): Promise<number> {
    const { namespace, name, uid = '', finalizers = [] } = set.metadata;
    const live = isStandIn(set)
      ? await this.api.get<ApplicationSet>({ resource: APPLICATION_SETS, namespace, name })
      : undefined;
    if (live) return this.handOver(live, set);
    const rollout = this.rollouts.of(set);
    if (!rollout || guardedSetOf(rollout)?.uid !== uid) return this.finalizeUnguarded(set, config);

    const marker = finalizers.includes('orphan') ? 'orphaned' : await readMarker(this.api, { namespace, name: uid });
    // The set is gone but still owns its marker, so wait for the garbage collector to delete the marker. That also
    // happens if someone removed the set's orphan finalizer by hand.
    if (marker === 'owned' && isStandIn(set)) return this.world.now() + MARKER_POLL_MS;
    if (marker === 'orphaned' || !config.mayDelete) return this.keepApplications(set, config);
    const children = await this.childrenOf(set);
    if (children.length > 0) return this.deleteAll(set, config, children, await this.withConfirmation(set, rollout));
    await this.removeFinalizer(set);
    await deleteMarker(this.api, { namespace, name: uid });
    await this.rollouts.delete(rollout);
    return Infinity;
  }

  /**
   * The set exists, but this controller no longer manages it. If it moved to another shard, that shard takes over the
   * guard. If it went back to the stock controller, which knows nothing of guards, the guard is removed.
   */
  private async handOver(live: ApplicationSet, standIn: ApplicationSet): Promise<number> {
    const { settings } = this.world;
    if (!settings.onlyManaged || isOptedIn(live)) return this.world.now() + FOREIGN_SET_POLL_MS;
    return this.parts.guard.remove(
      standIn,
      live.metadata.deletionTimestamp ? undefined : setConfigOf(live, settings).owner,
    );
  }

  /**
   * Without a guard, the garbage collector deletes the Applications. The exception is a set whose finalizer still holds
   * the garbage collector back, so that we can delete them in reverse order.
   */
  private async finalizeUnguarded(set: ApplicationSet, config: SetConfig): Promise<number> {
    if (this.world.settings.onlyManaged || isStandIn(set)) return Infinity;
    if (!config.mayDelete) return this.keepApplications(set, config);
    const { finalizers = [] } = set.metadata;
    await this.world.applications.load(set, []);
    const ordered =
      config.reverseDeletion && finalizers.includes(RESOURCES_FINALIZER) && !finalizers.includes('orphan');
    const children = ordered
      ? this.world.applications
          .childrenOf(set)
          .list()
          .filter(({ metadata }) => controllerOf(metadata))
      : [];
    if (children.length > 0) return this.deleteAll(set, config, children, undefined);
    await this.removeFinalizer(set);
    return Infinity;
  }

  /**
   * Keeps the Applications. The ApplicationSetRollout is kept too, so that a new set with the same name continues the
   * rollout.
   */
  private async keepApplications(set: ApplicationSet, config: SetConfig): Promise<number> {
    await this.world.applications.load(set, []);
    const writes = this.world.applications
      .childrenOf(set)
      .list()
      .flatMap((live) => disowning(live, config, undefined) ?? []);
    const dueAt =
      writes.length > 0 ? await this.parts.writer.write(set, writes) : await this.parts.guard.remove(set, undefined);
    if (writes.length === 0 && dueAt === Infinity) await this.removeFinalizer(set);
    return dueAt;
  }

  private async deleteAll(
    set: ApplicationSet,
    config: SetConfig,
    children: Observed[],
    guard: GuardedSet | undefined,
  ): Promise<number> {
    const { store, statuses, writer } = this.parts;
    const rollout = this.rollouts.of(set);
    const spec = specOf(rollout);
    const neighbours = new NeighbourLookup(this.world, set);
    const input = { set, config, spec, neighbours, argocd: this.world.installation() };
    const { writes, verdict, heldDeletion } = planSetDeletion(input, children, guard);
    neighbours.follow();
    const reminders = planReminders(
      this.reminders,
      SortedMap.byName(children.filter(({ deleting }) => deleting)),
      holdsOf({}, input.argocd.clusters),
      [],
      this.world.now(),
    );
    this.reminders = reminders.state;
    const retryAt = await writer.write(set, [...writes, ...reminders.writes]);
    // Let the set itself go, so that a parent Application's prune need not wait for a person to confirm the deletion.
    if (heldDeletion && writes.length === 0) await this.removeFinalizer(set);

    store.state = stateOfDeletedSet(store.load(set), spec, this.world.now());
    const publishAt = await statuses.publish(set, config.owner, {
      // Keep the policy's last steps in the status, so that a new set of the same name is not synced all at once.
      policySteps: config.policySteps ?? rollout?.status?.policySteps,
      verdict: { ...verdict, message: writer.failure?.message ?? verdict.message },
      ...{ heldDeletion, warnings: [], unselected: [], size: children.length },
      observedGeneration: rollout?.metadata.generation,
      children: () => this.world.applications.childrenOf(set),
    });
    return Math.min(retryAt, publishAt, reminders.state.dueAt);
  }

  /**
   * With `--only-managed`, the stock controller removes every owner reference from a deleted set's Applications. Those
   * Applications are found by their uids in the ledger.
   */
  private async childrenOf(set: ApplicationSet): Promise<Observed[]> {
    const { applications, settings } = this.world;
    const { ledger } = this.parts.store.load(set);
    await applications.load(set, settings.onlyManaged ? ledger.keys() : []);
    const children = new Set(applications.childrenOf(set).values());
    for (const [
      name,
      {
        seen: { uid },
      },
    ] of settings.onlyManaged ? ledger : []) {
      const live = applications.get(set.metadata.namespace ?? '', name);
      if (uid && live?.uid.startsWith(uid) && live.metadata.ownerReferences.length === 0 && !live.deletedSet)
        children.add(live);
    }
    return [...children];
  }

  /**
   * Once a person has confirmed the deletion, turns `protect` off in the stored guard. The deletion then continues even
   * if the request is removed from the spec.
   */
  private async withConfirmation(set: ApplicationSet, rollout: ApplicationSetRollout): Promise<GuardedSet | undefined> {
    const guard = guardedSetOf(rollout);
    if (!guard?.protect || !confirmationsIn({ set, spec: rollout.spec ?? {} }).includes(tokenOf(guard))) return guard;
    const annotations = { [GUARDED_SET_ANNOTATION]: JSON.stringify({ ...guard, protect: false }) };
    return guardedSetOf(await this.rollouts.patch(rollout, { annotations }));
  }

  private async removeFinalizer(set: ApplicationSet): Promise<void> {
    const { namespace, name, finalizers = [], resourceVersion } = set.metadata;
    if (this.world.settings.onlyManaged || !finalizers.includes(RESOURCES_FINALIZER)) return;
    const metadata = {
      resourceVersion,
      finalizers: finalizers.filter((finalizer) => finalizer !== RESOURCES_FINALIZER),
    };
    this.world.sets.accept(await this.api.patch({ resource: APPLICATION_SETS, namespace, name }, { metadata }));
  }
}
