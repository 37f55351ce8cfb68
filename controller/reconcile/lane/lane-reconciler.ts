import type { ApplicationSet } from '../../api/applicationset.ts';
import type { OwnerReference } from '../../api/kubernetes.ts';
import type { ApplicationSetRollout, RolloutSpec, Warning } from '../../api/rollout.ts';
import type { Write } from '../../argocd/application/writes.ts';
import type { KubeApi } from '../../kube/api.ts';
import type { Plan } from '../../rollout/plan.ts';
import { specOf } from '../../rollout/release/pause-and-holds.ts';
import { snapshotsNeeded } from '../../rollout/release/stored-releases.ts';
import { reportOf } from '../../rollout/status/report.ts';
import type { Policy, SetConfig } from '../../rollout/topology/set-config.ts';
import { ApplicationWriter } from '../applications/writer.ts';
import type { Generators } from '../desired/generator-cache.ts';
import { DiffKeeper } from '../diffs/keeper.ts';
import { SnapshotKeeper } from '../releases/keeper.ts';
import { StateStore } from '../state/state-store.ts';
import type { StatusInput } from '../status/input.ts';
import { StatusWriter } from '../status/status-writer.ts';
import { RenderRunner } from '../tasks/renderings.ts';
import { TaskRunner } from '../tasks/runner.ts';
import { rolloutWriteWait, waitFor } from '../world/waits.ts';
import type { World } from '../world/world.ts';
import { EventPredicate } from './event-predicate.ts';
import { askForRelease } from './other-sets.ts';
import { PlanRunner, type PlanRequest } from './plan-runner.ts';
import { ProblemReporter, type Subject } from './problems.ts';
import { NameCheck } from './name-check.ts';

/** What a set's reconciler has found out, and has made sure of, before a lane is planned. */
export interface LaneRequest extends Subject, Pick<PlanRequest, 'amongLanes'> {
  set: ApplicationSet;
  config: SetConfig;
  policy: Policy | undefined;
  /** Of the object that holds the lane's state. */
  owner: OwnerReference;
  /** The controls that are in force, given that object. */
  controlsOf: (rollout: ApplicationSetRollout | undefined) => RolloutSpec;
  awaitedSince: () => number | undefined;
  /** Whether a person has changed the set or its policy since. */
  isOutdated: () => boolean;
  withGuardOwner: (write: Write) => Write;
  /** For the status, beside the lane's own. */
  warnings: () => Warning[];
  /** How many lanes the set has, if this is one of them. */
  laneCount?: number;
  /** Called once the plan's state is stored, as far as it must be before any write. */
  onStored?: () => void;
}

/**
 * Rolls one lane out: calls the planner, writes the Applications, and updates the status. A set without `lanes` is one lane.
 * Everything that it keeps in memory can be rebuilt from the cluster.
 */
export class LaneReconciler {
  predicate?: EventPredicate;
  /** What the last plan has found. */
  last?: Pick<Plan, 'followsOtherLanes' | 'prerequisiteCauses' | 'findings'>;
  readonly store: StateStore;
  readonly writer: ApplicationWriter;
  readonly statuses: StatusWriter;
  readonly problems: ProblemReporter;
  readonly names: NameCheck;
  private readonly api: KubeApi;
  readonly planner: PlanRunner;
  private readonly tasks: TaskRunner;
  private readonly renderings: RenderRunner;
  private readonly diffs: DiffKeeper;
  private readonly snapshots: SnapshotKeeper;

  constructor(
    private readonly world: World,
    private readonly key: string,
    generators: Generators,
  ) {
    const api = (this.api = world.apiFor(key));
    this.planner = new PlanRunner(world, generators);
    // A status must not queue behind the slow writes that it is to report.
    const statusApi = world.apiFor(`${key}/status`);
    this.store = new StateStore(world, statusApi);
    this.writer = new ApplicationWriter(world, api);
    this.statuses = new StatusWriter(world, statusApi, this.store);
    this.problems = new ProblemReporter(world, this.statuses);
    this.names = new NameCheck(world);
    this.tasks = new TaskRunner(world);
    this.renderings = new RenderRunner(world);
    this.diffs = new DiffKeeper(world, key);
    this.snapshots = new SnapshotKeeper(world, key);
  }

  /** Someone has asked for the set to be refreshed. */
  refresh(): void {
    this.planner.noteSetChange();
    this.diffs.refresh();
    this.snapshots.refresh();
    this.store.refresh();
  }

  /** The set has been split into lanes, so nothing names its own diffs and stored releases any more. */
  async deleteStored(rollout: ApplicationSetRollout): Promise<void> {
    this.diffs.deleteAll(rollout);
    await this.snapshots.deleteAll();
  }

  /** Has the sources resolved again. */
  lookForCommits(): void {
    this.planner.noteSetChange();
  }

  /** Resolves to the time at which the next reconcile is due, if nothing changes until then. */
  async planAndWrite(request: LaneRequest): Promise<number> {
    const { world, store, writer, statuses, problems, tasks } = this;
    const { set, config, policy, owner } = request;
    const children = world.applications.childrenOf(set);
    const { plan, rollout, namesAreChecked } = await this.plan(request);
    if (this.snapshots.mustSave(plan)) {
      const holder = await waitFor(world, set, rolloutWriteWait(world, set), store.ensure(set, owner));
      await this.snapshots.save(set, holder, plan, config.policy?.onNewRelease === 'Pipeline');
    }
    const { model, followsOtherLanes, prerequisiteCauses } = plan;
    const { findings, dueAt: checkNamesAt } = this.names.explain(plan.findings);
    [problems.size, statuses.slowdown] = [model.members.size, request.laneCount ?? 1];
    [this.predicate, this.last] = [
      new EventPredicate(findings.progress),
      { followsOtherLanes, prerequisiteCauses, findings },
    ];
    if (this.predicate.catchUp(children, world.applications.childrenOf(set))) world.wake(this.key, 0);
    const warnings = [...findings.warnings, ...this.diffs.warnings, ...this.snapshots.warnings];
    const status = (): StatusInput => ({
      ...problems.statusInputOf(
        request,
        reportOf({ ...findings, warnings: [...warnings, ...request.warnings()] }, writer.failure),
      ),
      policy,
      members: model.members,
      observedGeneration: findings.progress && (rollout?.metadata.generation ?? 1),
      observedSpec: findings.progress && specOf(rollout),
      namesAreChecked,
    });

    if (plan.releaseRequest) await askForRelease(plan.releaseRequest, set.metadata.namespace ?? '', this.api, world);
    if (plan.storeFirst) {
      await statuses.idle(set);
      // A request counts for the state that is stored when it is made. So one that came during the plan must be read first.
      if (store.isEditedSince(set, rollout)) return world.now();
      // Another lane may have begun a release with the set's new specs, and one with the old specs must not count as later.
      if (request.amongLanes && request.isOutdated()) return world.now();
      await statuses.writeRollout(set, owner, status(), model.stored);
    }
    store.state = model.stored;
    this.planner.changeTimes.noteStored();
    request.onStored?.();
    problems.notePlan(findings.progress !== undefined);
    tasks.run(set, policy?.namespace ?? '', plan.tasks);
    // A plan that halts early asks for no renderings, but their results may be why it halted. Dropping them would make the status flap.
    if (!findings.halted) this.renderings.run(set, plan.renderings);
    this.diffs.follow(set, config, plan);
    // A reconcile may wait for minutes, and must not then write past a pause that was made meanwhile.
    const isOutdated = (): boolean => request.isOutdated() || this.controlsHaveChanged(request, rollout);
    const retryAt = await writer.write(set, plan.writes.map(request.withGuardOwner), isOutdated);
    const publishAt = await statuses.publish(set, owner, status());
    // If the lane waits for its turn, the plan that it makes then asks for its refreshes and updates its counts.
    const waitsForTurn = world.writeTurn?.isWaiting() === true;
    if (plan.outOfRefreshes && !waitsForTurn) world.refreshes.await(this.key);
    const statusDueAt = waitsForTurn ? retryAt : publishAt;
    const parts = [this.planner, this.renderings, this.diffs, this.snapshots];
    return Math.min(plan.wakeAt, retryAt, statusDueAt, checkNamesAt, ...parts.map(({ dueAt }) => dueAt));
  }

  /** Resolves to the plan, and to the object whose controls it has read. */
  private async plan(
    request: LaneRequest,
  ): Promise<{ plan: Plan; rollout: ApplicationSetRollout | undefined; namesAreChecked?: boolean }> {
    const { world, tasks } = this;
    const { set, config, policy, amongLanes } = request;
    const { namespace = '', name } = set.metadata;
    const loaded = this.store.load(set);
    const rollout = config.steps.length > 0 ? world.rollouts.get(namespace, name) : undefined;
    const stored = await this.snapshots.withoutNeverStored(set, rollout, loaded);
    const spec = request.controlsOf(rollout);
    const needed = rollout ? snapshotsNeeded(stored, spec, config.policy) : [];
    const snapshots = await this.snapshots.load(set, rollout, needed);
    const namesAreChecked = rollout && (await this.names.run(rollout, spec, stored, config.policy));
    tasks.collect();
    const plan = await this.planner.run({
      awaitedSince: request.awaitedSince(),
      ...{ set, config, policy, rollout, spec, stored, snapshots, amongLanes, namesAreChecked },
      taskResults: tasks.results,
      renderResults: this.renderings.results,
      unconfirmed: this.writer.unconfirmed(namespace),
      writeLimit: this.writer.writeLimit,
      requestsMayBeOld: !this.problems.followsRequests,
    });
    return { plan, rollout, namesAreChecked };
  }

  private controlsHaveChanged({ set, config }: LaneRequest, read: ApplicationSetRollout | undefined): boolean {
    if (config.steps.length === 0) return false;
    const controls = this.world.rollouts.get(set.metadata.namespace ?? '', set.metadata.name)?.metadata;
    // Without one, the plan assumed the empty spec that a new object gets.
    if (!read) return (controls?.generation ?? 1) !== 1;
    return controls?.uid !== read.metadata.uid || controls?.generation !== read.metadata.generation;
  }
}
