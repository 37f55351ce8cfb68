import type { ApplicationSet } from '../../api/applicationset.ts';
import type { Generation } from '../../api/generation.ts';
import type { ApplicationSetRollout } from '../../api/rollout.ts';
import { areSame } from '../../lib/json.ts';
import { LANE_STARTING } from '../../rollout/lanes/summary.ts';
import { frozenGeneratorSources } from '../../rollout/release/on-new-release.ts';
import type { RolloutState } from '../../rollout/release/rollout-state.ts';
import type { EventPredicate } from '../lane/event-predicate.ts';
import { LaneReconciler, type LaneRequest } from '../lane/lane-reconciler.ts';
import { unreadableState, type Subject } from '../lane/problems.ts';
import { rolloutWriteWait, waitFor } from '../world/waits.ts';
import { laneKeyOf, parseKey, type Wait, type World } from '../world/world.ts';
import { laneWorld } from './lane-world.ts';
import type { Layout } from './layout.ts';
import { LaneGenerators, type SharedGenerators } from './shared-generators.ts';
import type { WriteTurns } from './write-turns.ts';

/** What a lane needs of its set. */
export interface LaneOwner {
  world: World;
  key: string;
  generators: SharedGenerators;
  layout: () => Layout;
  turns: WriteTurns;
  /** Returns nothing while the lanes must stand still. The set wakes them when that ends. */
  requestFor: (lane: Lane) => LaneRequest | undefined;
}

/** One lane of a set, as the scheduler runs it. */
export class Lane {
  readonly reconciler: LaneReconciler;
  readonly generators: LaneGenerators;
  /** Its state is being replaced, or it has been closed. */
  isLocked = false;
  /** The set is to be woken when the running reconcile ends. */
  private isAwaited = false;
  private running?: LaneRequest;
  /** Its share of the generated Applications, as of its last stored plan. */
  private planned?: Generation;
  /** The lanes that are to be woken when it has stored its next plan. */
  private readonly followers = new Set<Lane>();
  private readonly world: World;
  /** In the queue. */
  readonly key: string;

  constructor(
    readonly name: string,
    private readonly owner: LaneOwner,
  ) {
    const { world, key, layout, turns } = owner;
    this.key = laneKeyOf(key, name);
    this.world = laneWorld(
      world,
      key,
      name,
      (set) => layout().childrenIn(name, world.applications.childrenOf(set)),
      turns,
    );
    this.generators = new LaneGenerators(this.world, owner.generators, (all) =>
      all === owner.generators.newest?.generation ? layout().shareOf(name, all) : layout().frozenShareOf(name, all),
    );
    this.reconciler = new LaneReconciler(this.world, key, this.generators);
  }

  get predicate(): EventPredicate | undefined {
    return this.reconciler.predicate;
  }

  /**
   * An Application has made progress. Returns whether the reconcile for that can wait for the lane's next turn to write. If the
   * rollout was waiting for this progress, the lane also joins the queue for a turn.
   */
  leavesToTurn(wasAwaited: boolean): boolean {
    const { writeTurn } = this.world;
    // A reconcile that is running would give up the lane's place when it has made its writes.
    if (!writeTurn?.isLikelyToWait() || (wasAwaited && this.running)) return false;
    if (wasAwaited) writeTurn.ask();
    return true;
  }

  /** Its LaneRollout, with the lists that are at hand. */
  get rollout(): ApplicationSetRollout | undefined {
    const { namespace, name } = parseKey(this.owner.key);
    const rollout = this.world.rollouts.get(namespace, name);
    this.world.lists.attach(rollout);
    return rollout;
  }

  /** If not, the set is woken when the lane's reconcile has ended. */
  isIdle(): boolean {
    this.isAwaited ||= this.running !== undefined;
    return this.running === undefined;
  }

  /** If not, `asking` is woken once it is. Under `Finish`, the lane's status says at which commits its generators stay. */
  isPlannedFor(generation: Generation, asking: Lane): boolean {
    if (this.planned && (this.generators.isFrozen || this.planned === this.generators.shareOf(generation))) return true;
    this.followers.add(asking);
    return false;
  }

  /** Under `Finish`: its git generators stay at the commits of its release. */
  isFrozen({ config }: Subject): boolean {
    return Boolean(frozenGeneratorSources(this.rollout?.status?.release, config.policy)?.length);
  }

  /** The set's generators may run several times between two plans of a lane, as when the lane waits for its turn. */
  noteGenerated(): void {
    const { newest } = this.owner.generators;
    const generation = newest && this.generators.unchangedShareOf(newest.generation);
    if (generation) this.reconciler.planner.changeTimes.noteRunAtNewest({ ...newest, generation });
  }

  wake(): void {
    this.owner.world.wake(this.key, 0);
  }

  lookForCommits(): void {
    this.reconciler.lookForCommits();
  }

  reportWait(wait: Wait): void {
    const { running } = this;
    if (running) this.reconciler.statuses.publishWait(running.set, running.owner, running.config, wait);
  }

  async reconcile(): Promise<number> {
    const request = this.isLocked ? undefined : this.owner.requestFor(this);
    if (!request) return Infinity;
    const { problems, statuses } = this.reconciler;
    const { failure } = statuses;
    const { last: before } = this.reconciler;
    this.running = request;
    try {
      return await problems.during(request, () => this.reconcileOrThrow(request));
    } finally {
      const { last } = this.reconciler;
      const isNews = this.isAwaited || failure !== statuses.failure || (!before && last !== undefined);
      [this.running, this.isAwaited] = [undefined, false];
      if (isNews) this.owner.world.wake(this.owner.key, 0);
      // The set's own status has each Application's message.
      else if (!areSame(last?.prerequisiteCauses ?? [], before?.prerequisiteCauses ?? []))
        this.owner.world.wake(this.owner.key, 'soon');
    }
  }

  stateIn(set: ApplicationSet): RolloutState {
    return this.reconciler.store.load(set);
  }

  /** The lane must be locked and idle. */
  replaceState({ set, owner }: Subject, state: RolloutState): Promise<void> {
    this.stateIn(set);
    return this.reconciler.statuses.replaceState(set, owner, LANE_STARTING, state);
  }

  /** Deletes its LaneRollout, and so its diffs and stored releases. The lane must be locked and idle. */
  async delete(set: ApplicationSet): Promise<void> {
    await this.reconciler.statuses.idle(set);
    await this.reconciler.store.remove(set);
  }

  private async reconcileOrThrow(request: LaneRequest): Promise<number> {
    const { world, reconciler } = this;
    const { set, owner } = request;
    await reconciler.store.read(set);
    await waitFor(world, set, rolloutWriteWait(world, set), reconciler.store.recreate(set, owner));
    const unreadable = unreadableState(await reconciler.store.checkReadable(set), world.now());
    if (unreadable) return reconciler.problems.reportObstacle(request, unreadable);
    return reconciler.planAndWrite({ ...request, onStored: () => this.noteStored() });
  }

  private noteStored(): void {
    this.planned = this.generators.given;
    for (const lane of this.followers) lane.wake();
    this.followers.clear();
  }
}
