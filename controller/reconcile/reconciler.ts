import { RESOURCES_FINALIZER } from '../api/application.ts';
import { APPLICATION_SETS, SET_REFRESH_ANNOTATION, type ApplicationSet } from '../api/applicationset.ts';
import { reconcileErrorOf } from '../api/set-report.ts';
import type { KubeApi } from '../kube/api.ts';
import { specOf } from '../rollout/release/pause-and-holds.ts';
import { setConfigOf, type Policy, type SetConfig } from '../rollout/topology/set-config.ts';
import { Finalizer } from './deletion/finalizer.ts';
import { DeletionGuard } from './deletion/guard.ts';
import { GeneratorCache } from './desired/generator-cache.ts';
import type { EventPredicate } from './lane/event-predicate.ts';
import { LaneReconciler, type LaneRequest } from './lane/lane-reconciler.ts';
import { awaitedSinceOf } from './lane/other-sets.ts';
import { unreadableState } from './lane/problems.ts';
import { Lanes, splitWarnings, usesLanes } from './lanes/lanes.ts';
import { obstacleTo, requireCrds } from './preconditions.ts';
import { unreadableRecords } from './state/stored-state.ts';
import { isEditedSince, policyAnnotationWarnings, policyOf, unlessStepsAreLost } from './world/policy.ts';
import { UsedInstallation } from './world/used-installation.ts';
import { rolloutWriteWait, waitFor, writeWait } from './world/waits.ts';
import { laneKeyOf, type Wait, type World } from './world/world.ts';

/**
 * Reconciles one set: checks that it can be worked on, guards it against deletion, and then rolls it out as one lane or hands it
 * to its lanes. Everything that it keeps in memory can be rebuilt from the cluster.
 */
export class Reconciler {
  /** Present while the set has lanes. The scheduler runs each of them by itself. */
  lanes?: Lanes;
  private readonly world: World;
  private readonly api: KubeApi;
  private readonly generators: GeneratorCache;
  /** The set as one lane. If it has lanes, this only keeps the set's own status. */
  private readonly whole: LaneReconciler;
  private readonly guard: DeletionGuard;
  private readonly finalizer: Finalizer;
  private cached?: { config: SetConfig; generation: number | undefined; policy: Policy['spec'] | 'unreadable' };
  /** What the latest reconcile works on. */
  private current?: LaneRequest;

  constructor(
    shared: World,
    private readonly key: string,
    readonly uid: string | undefined,
  ) {
    const world = (this.world = new UsedInstallation(shared, () => this.wakeWithLanes()).world);
    const api = (this.api = world.apiFor(key));
    this.generators = new GeneratorCache(world);
    const { store, statuses, writer } = (this.whole = new LaneReconciler(world, key, this.generators));
    this.guard = new DeletionGuard(world, api);
    this.finalizer = new Finalizer(world, api, { guard: this.guard, store, statuses, writer });
  }

  get predicate(): EventPredicate | undefined {
    return this.whole.predicate;
  }

  /** Someone has asked for the set to be generated again. */
  refresh(): void {
    this.generators.invalidate();
    this.whole.refresh();
    this.lanes?.refresh();
  }

  /** Has the sources resolved again, without running the generators. */
  lookForCommits(): void {
    this.whole.lookForCommits();
  }

  /** Wakes the set if a Secret, a project or a setting that it uses has changed. */
  checkInstallation(): void {
    this.world.installation();
    if (this.generators.clustersHaveChanged()) this.wakeWithLanes();
  }

  /** The reconcile that is under way has been waiting for a while. */
  reportWait(wait: Wait): void {
    const { current } = this;
    if (current) this.whole.statuses.publishWait(current.set, current.owner, current.config, wait);
  }

  /** Resolves to the time at which the next reconcile is due, if nothing changes until then. */
  reconcile(set: ApplicationSet): Promise<number> {
    const { problems } = this.whole;
    const earlierError = this.cached ? undefined : reconcileErrorOf(set);
    const request = (this.current = this.requestFor(set));
    if (earlierError !== undefined) problems.noteFailure(request.config, earlierError);
    return problems.during(request, () => this.reconcileOrThrow(request));
  }

  private async reconcileOrThrow(request: LaneRequest): Promise<number> {
    const { world, whole, guard } = this;
    const { set, config, policy, owner } = request;
    await whole.store.read(set);
    requireCrds(config, policy, world);
    if (set.metadata.deletionTimestamp) {
      this.closeLanes();
      whole.predicate = undefined;
      return this.finalizer.finalize(set, config);
    }
    const obstacle = obstacleTo(set, config, world);
    if (obstacle) {
      this.lanes?.suspend();
      return whole.problems.reportObstacle(request, obstacle);
    }
    await this.prepareSet(set, config);
    if (config.wantsRollout) await waitFor(world, set, rolloutWriteWait(world, set), whole.store.recreate(set, owner));
    await guard.update(set, config, policy);
    const dueAt = await this.rollOut(request);
    return Math.min(dueAt, guard.dueAt);
  }

  private async rollOut(request: LaneRequest): Promise<number> {
    const { world, whole } = this;
    const { set, config } = request;
    if (config.steps.length > 0) {
      const cause = (await whole.store.checkReadable(set)) ?? unreadableRecords(world.applications.childrenOf(set));
      const unreadable = unreadableState(cause, world.now());
      if (unreadable) {
        this.lanes?.suspend();
        return whole.problems.reportObstacle(request, unreadable);
      }
    }
    if (usesLanes(request, whole.store.state, world)) {
      this.lanes ??= new Lanes(world, this.key, whole, this.generators);
      return this.lanes.reconcile(request);
    }
    this.closeLanes();
    const dueAt = await whole.planAndWrite(request);
    return usesLanes(request, whole.store.state, world) ? world.now() : dueAt;
  }

  private wakeWithLanes(): void {
    const { world, key } = this;
    world.wake(key, 0);
    for (const lane of this.lanes?.names ?? []) world.wake(laneKeyOf(key, lane), 0);
  }

  private closeLanes(): void {
    this.lanes?.suspend();
    this.lanes = undefined;
  }

  private requestFor(set: ApplicationSet): LaneRequest {
    const { world, guard } = this;
    const { namespace = '', name } = set.metadata;
    // The steps in memory come first, so that they outlast a deletion of the ApplicationSetRollout.
    const lastSteps = this.cached?.config.policySteps ?? world.rollouts.get(namespace, name)?.status?.policySteps;
    const named = policyOf(set, world);
    const policy = unlessStepsAreLost(named, set, lastSteps);
    const config = this.configOf(set, policy, lastSteps);
    return {
      ...{ set, config, policy, owner: config.owner, controlsOf: specOf },
      awaitedSince: () => awaitedSinceOf(world.rollouts.get(namespace, name)),
      isOutdated: () => isEditedSince(set, named, world),
      withGuardOwner: (write) => guard.withGuardOwner(write),
      warnings: () => [...policyAnnotationWarnings(set), ...guard.warnings, ...splitWarnings({ set, config }, world)],
    };
  }

  private configOf(set: ApplicationSet, policy: Policy | undefined, lastSteps: SetConfig['policySteps']): SetConfig {
    const { generation } = set.metadata;
    const spec = policy && (policy.spec ?? 'unreadable');
    if (!this.cached || this.cached.generation !== generation || this.cached.policy !== spec) {
      this.cached = { config: setConfigOf(set, this.world.settings, policy, lastSteps), generation, policy: spec };
      this.whole.lookForCommits();
    }
    return this.cached.config;
  }

  /** The refresh annotation is removed before the generators run, so that a refresh which is asked for meanwhile is not lost. */
  private async prepareSet(set: ApplicationSet, config: SetConfig): Promise<void> {
    const { namespace, name, annotations = {}, finalizers = [], resourceVersion } = set.metadata;
    const patch = async (metadata: object): Promise<void> => {
      const write = this.api.patch<ApplicationSet>({ resource: APPLICATION_SETS, namespace, name }, { metadata });
      this.world.sets.accept(await waitFor(this.world, set, writeWait(APPLICATION_SETS, name), write));
    };
    if (this.world.settings.onlyManaged) return;
    if (config.reverseDeletion && !finalizers.includes(RESOURCES_FINALIZER))
      await patch({ resourceVersion, finalizers: [...finalizers, RESOURCES_FINALIZER] });
    if (SET_REFRESH_ANNOTATION in annotations) {
      this.refresh();
      await patch({ annotations: { [SET_REFRESH_ANNOTATION]: null } });
    }
  }
}
