import { RESOURCES_FINALIZER } from '../api/application.ts';
import { APPLICATION_SETS, SET_REFRESH_ANNOTATION, type ApplicationSet } from '../api/applicationset.ts';
import { ROLLOUTS, type ApplicationSetRollout } from '../api/rollout.ts';
import { reconcileErrorOf } from '../api/set-report.ts';
import { WriteRefusedError, type KubeApi } from '../kube/api.ts';
import { messageOf } from '../lib/errors.ts';
import { excerpt } from '../lib/text.ts';
import type { Plan } from '../rollout/plan.ts';
import { snapshotsNeeded } from '../rollout/release/stored-releases.ts';
import { reportOf, reportWithoutPlan, type Report } from '../rollout/status/report.ts';
import { setConfigOf, type Policy, type SetConfig } from '../rollout/topology/set-config.ts';
import { ApplicationWriter, shouldReport } from './applications/writer.ts';
import { Finalizer } from './deletion/finalizer.ts';
import { DeletionGuard } from './deletion/guard.ts';
import { DiffKeeper } from './diffs/keeper.ts';
import { EventPredicate } from './event-predicate.ts';
import { askForRelease } from './other-sets.ts';
import { PlanRunner } from './plan-runner.ts';
import { policyAnnotationWarnings, policyOf } from './policy.ts';
import { obstacleTo, requireCrds, type Obstacle } from './preconditions.ts';
import { SnapshotKeeper } from './releases/keeper.ts';
import { StateStore } from './state/state-store.ts';
import { unreadableRecords } from './state/stored-state.ts';
import { recordEvent } from './status/events.ts';
import type { StatusInput } from './status/input.ts';
import { StatusWriter } from './status/status-writer.ts';
import { RenderRunner } from './tasks/renderings.ts';
import { TaskRunner } from './tasks/runner.ts';
import { waitFor, writeWait } from './world/waits.ts';
import type { Wait, World } from './world/world.ts';

/**
 * A change of the ApplicationSetRollout's status triggers no reconcile, so unreadable state is polled at this interval.
 */
const UNREADABLE_POLL_MS = 5_000;

/**
 * Reconciles one set: reads its inputs, calls the planner, writes the Applications, and updates the status. Everything
 * that it keeps in memory can be rebuilt from the cluster.
 */
export class Reconciler {
  /** How many Applications the last reconcile went through. */
  size = 0;
  predicate?: EventPredicate;
  private readonly api: KubeApi;
  private readonly planner: PlanRunner;
  private readonly store: StateStore;
  private readonly writer: ApplicationWriter;
  private readonly statuses: StatusWriter;
  private readonly tasks: TaskRunner;
  private readonly renderings: RenderRunner;
  private readonly diffs: DiffKeeper;
  private readonly snapshots: SnapshotKeeper;
  private readonly guard: DeletionGuard;
  private readonly finalizer: Finalizer;
  private cached?: { config: SetConfig; generation: number | undefined; policy: Policy['spec'] | 'unreadable' };
  /** What the latest reconcile works on. */
  private current?: { set: ApplicationSet; config: SetConfig };
  private loggedObstacle?: string;
  /** How many reconciles in a row have ended with an error. */
  private failures = 0;
  /** The last reconcile took up people's requests, so any that is pending now has only just been made. */
  private followsRequests = false;

  constructor(
    private readonly world: World,
    private readonly key: string,
    readonly uid: string | undefined,
  ) {
    const api = (this.api = world.apiFor(key));
    this.planner = new PlanRunner(world);
    // A status must not queue behind the slow writes that it is to report.
    const statusApi = world.apiFor(`${key}/status`);
    this.store = new StateStore(world, statusApi);
    this.writer = new ApplicationWriter(world, api);
    this.statuses = new StatusWriter(world, statusApi, this.store);
    this.tasks = new TaskRunner(world);
    this.renderings = new RenderRunner(world);
    this.diffs = new DiffKeeper(world, key);
    this.snapshots = new SnapshotKeeper(world, key);
    this.guard = new DeletionGuard(world, api);
    this.finalizer = new Finalizer(world, api, {
      guard: this.guard,
      store: this.store,
      statuses: this.statuses,
      writer: this.writer,
    });
  }

  /** Someone has asked for the set to be generated again. */
  refresh(): void {
    this.planner.refresh();
    this.diffs.refresh();
    this.snapshots.refresh();
  }

  /** Has the sources resolved again, without running the generators. */
  lookForCommits(): void {
    this.planner.noteSetChange();
  }

  /** The reconcile that is under way has been waiting for a while. */
  reportWait(wait: Wait): void {
    if (this.current) this.statuses.publishWait(this.current.set, this.current.config, wait);
  }

  /** Resolves to the time at which the next reconcile is due, if nothing changes until then. */
  async reconcile(set: ApplicationSet): Promise<number> {
    const { statuses } = this;
    const earlierError = this.cached ? undefined : reconcileErrorOf(set);
    const policy = policyOf(set, this.world);
    const config = this.configOf(set, policy);
    this.current = { set, config };
    if (earlierError !== undefined) this.noteFailure(config, earlierError);
    try {
      const dueAt = await this.reconcileOrThrow(set, config, policy);
      const recovered = statuses.failure !== undefined;
      [this.failures, statuses.failure] = [0, undefined];
      return recovered ? this.world.now() : dueAt;
    } catch (error) {
      if (!(error instanceof WriteRefusedError) && shouldReport(error, ++this.failures))
        await this.reportFailure(set, config, error);
      throw error;
    }
  }

  private async reconcileOrThrow(set: ApplicationSet, config: SetConfig, policy: Policy | undefined): Promise<number> {
    this.store.load(set);
    requireCrds(config, policy, this.world);
    if (set.metadata.deletionTimestamp) {
      this.predicate = undefined;
      return this.finalizer.finalize(set, config);
    }
    const obstacle = obstacleTo(set, config, this.world);
    if (obstacle) return this.reportObstacle(set, config, obstacle);
    await this.prepareSet(set, config);
    if (config.wantsRollout)
      await waitFor(this.world, set, writeWait(ROLLOUTS, set.metadata.name), this.store.recreate(set, config.owner));
    await this.guard.update(set, config, policy);
    const unreadable = config.steps.length > 0 ? await this.unreadableState(set) : undefined;
    const dueAt = await (unreadable
      ? this.reportObstacle(set, config, unreadable)
      : this.planAndWrite(set, config, policy));
    return Math.min(dueAt, this.guard.dueAt);
  }

  private async planAndWrite(set: ApplicationSet, config: SetConfig, policy: Policy | undefined): Promise<number> {
    const { world, store, writer, statuses, tasks } = this;
    const { namespace = '', name } = set.metadata;
    this.loggedObstacle = undefined;
    const { plan, rollout } = await this.plan(set, config, policy);
    if (plan.snapshots.length > 0) {
      const owner = await waitFor(world, set, writeWait(ROLLOUTS, name), store.ensure(set, config.owner));
      await this.snapshots.save(set, owner, plan, config.policy?.onNewRelease === 'Pipeline');
    }
    const { model, findings } = plan;
    [this.size, this.predicate] = [model.members.size, new EventPredicate(findings.progress)];
    const warnings = [
      ...policyAnnotationWarnings(set),
      ...findings.warnings,
      ...this.diffs.warnings,
      ...this.snapshots.warnings,
    ];
    const status = (): StatusInput => ({
      ...this.statusInputOf(
        set,
        reportOf({ ...findings, warnings: [...warnings, ...this.guard.warnings] }, writer.failure),
      ),
      policy,
      members: model.members,
      observedGeneration: findings.progress && (rollout?.metadata.generation ?? 1),
    });

    if (plan.outOfRefreshes) world.refreshes.await(this.key);
    if (plan.releaseRequest) await askForRelease(plan.releaseRequest, namespace, this.api, world);
    if (plan.storeFirst) {
      await statuses.idle(set);
      // A request counts for the state that is stored when it is made. So one that came during the plan must be read first.
      if (store.isEditedSince(set, rollout)) return world.now();
      await statuses.writeRollout(set, config.owner, status(), model.stored);
    }
    store.state = model.stored;
    this.followsRequests = findings.progress !== undefined;
    tasks.run(set, policy?.namespace ?? '', plan.tasks);
    this.renderings.run(set, plan.renderings);
    this.diffs.follow(set, config, plan);
    const retryAt = await writer.write(
      set,
      plan.writes.map((write) => this.guard.withGuardOwner(write)),
      () => this.hasChanged(set, config, policy, rollout),
    );
    const publishAt = await statuses.publish(set, config.owner, status());
    const parts = [this.planner, this.renderings, this.diffs, this.snapshots];
    return Math.min(plan.wakeAt, retryAt, publishAt, ...parts.map(({ dueAt }) => dueAt));
  }

  /** Resolves to the plan, and to the ApplicationSetRollout whose controls it has read. */
  private async plan(
    set: ApplicationSet,
    config: SetConfig,
    policy: Policy | undefined,
  ): Promise<{ plan: Plan; rollout: ApplicationSetRollout | undefined }> {
    const { world, tasks } = this;
    const { namespace = '', name } = set.metadata;
    const stored = this.store.load(set);
    const rollout = config.steps.length > 0 ? world.rollouts.get(namespace, name) : undefined;
    const needed = rollout ? snapshotsNeeded(stored, rollout.spec ?? {}, config.policy) : [];
    const snapshots = await this.snapshots.load(set, rollout, needed);
    tasks.collect();
    const plan = await this.planner.run({
      ...{ set, config, policy, rollout, stored, snapshots },
      taskResults: tasks.results,
      renderResults: this.renderings.results,
      unconfirmed: this.writer.unconfirmed(namespace),
      requestsMayBeOld: !this.followsRequests,
    });
    return { plan, rollout };
  }

  /**
   * Whether a person has changed the set, its policy or its controls since they were read. A reconcile may wait for minutes,
   * and must not then write past a pause that was made meanwhile.
   */
  private hasChanged(
    set: ApplicationSet,
    config: SetConfig,
    policy: Policy | undefined,
    rollout: ApplicationSetRollout | undefined,
  ): boolean {
    const { world } = this;
    const { namespace = '', name, uid, generation } = set.metadata;
    const latest = world.sets.get(namespace, name);
    if (!latest || latest.metadata.uid !== uid || latest.metadata.generation !== generation) return true;
    if (policyOf(latest, world)?.spec !== policy?.spec) return true;
    if (config.steps.length === 0) return false;
    const controls = world.rollouts.get(namespace, name)?.metadata;
    // Without one, the plan assumed the empty spec that a new ApplicationSetRollout gets.
    if (!rollout) return (controls?.generation ?? 1) !== 1;
    return controls?.uid !== rollout.metadata.uid || controls?.generation !== rollout.metadata.generation;
  }

  private configOf(set: ApplicationSet, policy: Policy | undefined): SetConfig {
    const { namespace = '', name, generation } = set.metadata;
    const spec = policy && (policy.spec ?? 'unreadable');
    if (!this.cached || this.cached.generation !== generation || this.cached.policy !== spec) {
      const lastSteps = this.world.rollouts.get(namespace, name)?.status?.policySteps;
      this.cached = { config: setConfigOf(set, this.world.settings, policy, lastSteps), generation, policy: spec };
      this.planner.noteSetChange();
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

  private async unreadableState(set: ApplicationSet): Promise<Obstacle | undefined> {
    const message = (await this.store.checkReadable(set)) ?? unreadableRecords(this.world.applications.childrenOf(set));
    return message === undefined
      ? undefined
      : { reason: 'StateUnreadable', message, until: this.world.now() + UNREADABLE_POLL_MS };
  }

  private async reportObstacle(
    set: ApplicationSet,
    config: SetConfig,
    { reason, message, until }: Obstacle,
  ): Promise<number> {
    if (message !== this.loggedObstacle) this.world.log.warn(message, { applicationset: this.key, reason });
    this.loggedObstacle = message;
    this.followsRequests = false;
    await this.world.applications.load(set, new Set());
    const status = this.statusInputOf(set, reportWithoutPlan(config, reason, message));
    return Math.min(until, await this.statuses.publish(set, config.owner, status));
  }

  /**
   * Writes the error to the set's own status too, since the error is often that the ApplicationSetRollout can't be
   * written.
   */
  private async reportFailure(set: ApplicationSet, config: SetConfig, error: unknown): Promise<void> {
    this.followsRequests = false;
    const message = `The controller can't finish reconciling this set, and keeps trying: ${excerpt(messageOf(error))}`;
    if (!this.statuses.failure) recordEvent(this.world, set, 'Warning', 'ReconcileFailed', message);
    // Ignore an error here: the caller logs the original error, and this write most likely fails for the same reason.
    await this.statuses
      .publish(set, config.owner, this.statusInputOf(set, this.noteFailure(config, message)))
      .catch(() => undefined);
  }

  private noteFailure(config: SetConfig, message: string): Report {
    const report = reportWithoutPlan(config, 'ReconcileFailed', message);
    this.statuses.failure = { verdict: report.verdict, fault: report.fault };
    return report;
  }

  private statusInputOf(set: ApplicationSet, report: Report): StatusInput {
    const { policySteps } = this.cached?.config ?? {};
    return { ...report, policySteps, size: this.size, children: () => this.world.applications.childrenOf(set) };
  }
}
