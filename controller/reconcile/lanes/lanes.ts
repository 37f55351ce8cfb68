import type { Generation } from '../../api/generation.ts';
import type { ApplicationSetRollout, Warning } from '../../api/rollout.ts';
import { areSame } from '../../lib/json.ts';
import { sameJson } from '../../lib/merge-patch.ts';
import { timeSlices } from '../../lib/time-slices.ts';
import { whySplitWaits } from '../../rollout/lanes/regroup.ts';
import { LANE_STARTING } from '../../rollout/lanes/summary.ts';
import { specOf } from '../../rollout/release/pause-and-holds.ts';
import type { RolloutState } from '../../rollout/release/rollout-state.ts';
import { laneOf, tooManyLanes } from '../../rollout/topology/lanes.ts';
import type { SetConfig } from '../../rollout/topology/set-config.ts';
import type { GeneratorCache } from '../desired/generator-cache.ts';
import type { LaneReconciler, LaneRequest } from '../lane/lane-reconciler.ts';
import type { Subject } from '../lane/problems.ts';
import { rolloutWriteWait, waitFor } from '../world/waits.ts';
import { parseKey, type World } from '../world/world.ts';
import { Handover, referenceTo } from './handover.ts';
import { JoinedStandings } from './joined-standings.ts';
import { withSharedCalls } from './lane-world.ts';
import { Lane, type LaneOwner } from './lane.ts';
import { labelledIn, Layout, type Misplaced } from './layout.ts';
import { merge, move, noLanesYet, split, whyOtherLabelsWait, type Regrouping } from './regrouper.ts';
import { reportOfLanes } from './set-status.ts';
import { judgeStepsOfSet, type SetWideFindings } from './set-wide.ts';
import { SharedGenerators } from './shared-generators.ts';
import { WriteTurns } from './write-turns.ts';

const LISTING = { what: 'the API server to list LaneRollouts' };
/** The set's status has all lanes' standings, and changes with any lane's. With more lanes than this, its counts are written less often. */
const LANES_AT_FULL_RATE = 8;

type SetAndConfig = Pick<Subject, 'set' | 'config'>;

/** Whether the set has lanes, or can be given them now. */
export function usesLanes({ set, config }: SetAndConfig, state: RolloutState, world: World): boolean {
  if (config.steps.length === 0) return false;
  return (
    state.lanes !== undefined ||
    (config.policy?.lanes !== undefined && splitWarnings({ set, config }, world).length === 0)
  );
}

export function splitWarnings({ set, config }: SetAndConfig, { rollouts }: World): Warning[] {
  const rollout = config.policy?.lanes && rollouts.get(set.metadata.namespace ?? '', set.metadata.name);
  const why = rollout && whySplitWaits(rollout);
  return why === undefined ? [] : [{ reason: 'LaneChangeWaits', message: `Lanes are turned on once ${why}.` }];
}

/**
 * The lanes of one set. It runs the generators, keeps each Application in a lane, and sums up the lanes' statuses. It writes no
 * Application and waits for no lane.
 */
export class Lanes {
  private readonly lanes = new Map<string, Lane>();
  private readonly generators: SharedGenerators;
  private readonly owner: LaneOwner;
  private layout = new Layout([]);
  private readonly handover: Handover;
  private readonly standings = new JoinedStandings();
  /** These go through all Applications, and so are kept until their inputs change. */
  private judged?: { inputs: unknown[]; steps: SetWideFindings };
  private placed?: { inputs: unknown[]; misplaced: Misplaced[] };
  private counted?: { inputs: unknown[]; problem: string | undefined };

  constructor(
    private readonly world: World,
    private readonly key: string,
    private readonly whole: LaneReconciler,
    cache: GeneratorCache,
  ) {
    const generators = (this.generators = new SharedGenerators(world, cache));
    const layout = (): Layout => this.layout;
    const handover = (this.handover = new Handover({
      world,
      generators,
      layout,
      lanes: this.lanes,
      store: whole.store,
    }));
    this.owner = {
      world: withSharedCalls(world),
      key,
      generators,
      layout,
      turns: new WriteTurns(() => world.now()),
      requestFor: (lane) => handover.requestFor(lane),
    };
  }

  get count(): number {
    return this.lanes.size;
  }

  get names(): Iterable<string> {
    return this.lanes.keys();
  }

  get(name: string): Lane | undefined {
    return this.lanes.get(name);
  }

  laneOf(application: string): Lane | undefined {
    const name = this.layout.laneOf(application);
    return name === undefined ? undefined : this.lanes.get(name);
  }

  refresh(): void {
    this.generators.invalidate();
    for (const lane of this.lanes.values()) lane.reconciler.refresh();
    this.handover.wakeAllNextTime();
  }

  /** No lane begins a reconcile or a write until the set has been reconciled again. */
  suspend(): void {
    this.handover.suspend();
  }

  /** Resolves to the time at which the next reconcile is due, if nothing changes until then. */
  async reconcile(request: LaneRequest): Promise<number> {
    const { world, whole, generators } = this;
    const { set, config, policy } = request;
    const halt = (message: string, until: number): Promise<number> => {
      this.suspend();
      return whole.problems.reportObstacle(request, { reason: 'InvalidPolicy', message, until }, policy);
    };
    whole.predicate = undefined;
    if (policy?.problem !== undefined) return halt(policy.problem, Infinity);
    await waitFor(world, set, LISTING, world.lanes.start());
    const { generation } = await generators.poll(set);
    const pause = timeSlices();
    const tooMany = this.tooManyLanes(generation, config);
    if (tooMany !== undefined)
      return halt(
        `RolloutPolicy ${policy?.name} can't be followed, so the rollout holds: ${tooMany}.`,
        generators.dueAt,
      );

    const rollout = await waitFor(world, set, rolloutWriteWait(world, set), whole.store.ensure(set, config.owner));
    await world.applications.load(set, []);
    await this.readLanes(request);
    await pause();
    const waiting = await this.regroup(request, rollout, generation);
    if (!whole.store.state.lanes) return world.now();
    if (whole.store.state.release) return generators.dueAt;
    await this.closeEmptyLanes(request, generation);
    await pause();
    const namesAreChecked = await whole.names.run(rollout, specOf(rollout), whole.store.state);
    this.handover.letLanesRun(request, rollout, generation, namesAreChecked);
    const publishAt = await this.publish(request, rollout, generation, waiting ? [waiting] : [], namesAreChecked);
    return Math.min(publishAt, generators.dueAt);
  }

  /** A lane's state is needed before the lane has run, and a large one's takes requests. */
  private async readLanes({ set }: LaneRequest): Promise<void> {
    const { namespace, name } = parseKey(this.key);
    for (const rollout of this.world.lanes.of(namespace, name))
      if (!this.world.lists.attach(rollout)) await this.laneNamed(rollout.spec.lane).reconciler.store.read(set);
  }

  /** Brings the lanes in line with the policy and the labels. Resolves to a warning about what must wait. */
  private async regroup(
    request: LaneRequest,
    rollout: ApplicationSetRollout,
    generation: Generation,
  ): Promise<Warning | undefined> {
    const { set, config } = request;
    const { store, statuses } = this.whole;
    const by = config.policy?.lanes?.by;
    const partsFor = (labels: string[]): Regrouping => this.arrange(request, rollout, generation, labels);
    if (by && (store.state.release || !store.state.lanes)) {
      // A request may have come while the generators ran.
      if (splitWarnings(request, this.world).length > 0) return undefined;
      this.suspend();
      this.layout = new Layout([]);
      const hadRelease = store.state.release !== undefined;
      await split(partsFor(by));
      if (hadRelease) await this.whole.deleteStored(rollout);
    }
    let parts = partsFor(store.state.lanes?.by ?? []);
    if (!by) return merge(parts);
    const waiting = whyOtherLabelsWait(parts, by);
    if (waiting) return waiting;
    if (!sameJson(by, this.layout.by)) {
      this.suspend();
      await statuses.replaceState(set, config.owner, LANE_STARTING, { ...store.state, lanes: noLanesYet(by) });
      parts = partsFor(by);
    }
    return move(parts, this.misplaced(generation));
  }

  /** Gives every Application a lane, and every lane a reconciler. */
  private arrange(
    request: LaneRequest,
    rollout: ApplicationSetRollout,
    generation: Generation,
    by: string[],
  ): Regrouping {
    const { world, whole } = this;
    const { set } = request;
    const { namespace, name } = parseKey(this.key);
    for (const { spec } of world.lanes.of(namespace, name)) this.laneNamed(spec.lane);
    if (!sameJson(by, this.layout.by)) {
      this.layout = new Layout(by);
      const stored = whole.store.state.release ? [] : [...this.lanes.values()];
      this.layout.restore(
        stored.map((lane) => [lane.name, lane.stateIn(set).ledger]),
        generation,
        world.applications.childrenOf(set),
      );
    }
    const { layout, generators } = this;
    generators.keepOnly([...this.lanes.values()].map((lane) => lane.generators.frozen));
    layout.update(
      generators.newest?.generation ?? generation,
      world.applications.childrenOf(set),
      [...this.lanes.values()].flatMap((lane) => (lane.isFrozen(request) ? lane.name : [])),
    );
    for (const lane of layout.lanes) this.laneNamed(lane);
    return {
      ...{ whole, layout, generation, ofSet: request, ofLanes: { ...request, owner: referenceTo(rollout) } },
      status: rollout.status,
      lanes: this.sorted(),
      laneNamed: (lane) => this.laneNamed(lane),
      now: world.now(),
    };
  }

  private laneNamed(name: string): Lane {
    const lane = this.lanes.get(name) ?? new Lane(name, this.owner);
    if (!this.lanes.has(name)) this.handover.wakeAllNextTime();
    this.lanes.set(name, lane);
    return lane;
  }

  private sorted(): Lane[] {
    return [...this.lanes.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  /** After a generation error, it is not known that a lane is empty. */
  private async closeEmptyLanes({ set }: LaneRequest, { errors }: Generation): Promise<void> {
    for (const lane of errors.length > 0 ? [] : this.sorted()) {
      if (this.layout.namesIn(lane.name).size > 0 || !lane.isIdle()) continue;
      lane.isLocked = true;
      try {
        await lane.delete(set);
        this.lanes.delete(lane.name);
      } catch (error) {
        lane.isLocked = false;
        throw error;
      }
    }
  }

  private async publish(
    request: LaneRequest,
    rollout: ApplicationSetRollout,
    generation: Generation,
    warnings: Warning[],
    namesAreChecked: boolean,
  ): Promise<number> {
    const { layout, whole } = this;
    const { set, config, policy } = request;
    const steps = await this.stepFindings(generation, config);
    const all = { lanes: this.sorted(), layout, generation, standings: this.standings };
    const { lanes, ...report } = reportOfLanes(request, all, steps, [...warnings, ...request.warnings()]);
    whole.store.state = { ...whole.store.state, lanes };
    whole.problems.size = layout.size;
    whole.statuses.slowdown = Math.ceil(this.count / LANES_AT_FULL_RATE) || 1;
    whole.problems.notePlan(false);
    const input = { ...whole.problems.statusInputOf(request, report), policy };
    return whole.statuses.publish(set, config.owner, {
      ...input,
      observedGeneration: rollout.metadata.generation,
      observedSpec: specOf(rollout),
      namesAreChecked,
    });
  }

  private async stepFindings(generation: Generation, config: SetConfig): Promise<SetWideFindings> {
    const { by } = this.layout;
    const inputs = [generation, config, by];
    if (!this.judged || !areSame(inputs, this.judged.inputs))
      this.judged = { inputs, steps: await judgeStepsOfSet(generation, config, by) };
    return this.judged.steps;
  }

  private misplaced(generation: Generation): Misplaced[] {
    const { layout } = this;
    const inputs = [generation, layout, layout.version];
    if (!this.placed || !areSame(inputs, this.placed.inputs))
      this.placed = { inputs, misplaced: layout.misplaced(generation) };
    return this.placed.misplaced;
  }

  private tooManyLanes(generation: Generation, { policy }: SetConfig): string | undefined {
    const by = policy?.lanes?.by;
    if (!by) return undefined;
    if (!areSame([generation, by], this.counted?.inputs)) {
      const names = new Set([...labelledIn(generation).values()].map(({ labels }) => laneOf(labels, by)));
      this.counted = { inputs: [generation, by], problem: tooManyLanes(names.size, by) };
    }
    return this.counted?.problem;
  }
}
