import type { ApplicationSet } from '../../api/applicationset.ts';
import type { Generation } from '../../api/generation.ts';
import type { ApplicationSetRollout } from '../../api/rollout.ts';
import { runInSlices } from '../../lib/time-slices.ts';
import type { SetWideDeletion } from '../../rollout/deletion/dropped.ts';
import { EMPTY_MODEL, type Change, type PlanInput } from '../../rollout/model.ts';
import type { NeedsRevisions } from '../../rollout/plan-rollout.ts';
import { plan, type Plan } from '../../rollout/plan.ts';
import { frozenGeneratorSources } from '../../rollout/release/on-new-release.ts';
import type { RolloutState } from '../../rollout/release/rollout-state.ts';
import { deletionThresholdOf } from '../../rollout/topology/set-config.ts';
import type { SetDiff } from '../../rollout/topology/set-diff.ts';
import { DesiredApplications } from '../desired/applications.ts';
import { GeneratorCache, type GeneratorOutput, type Generators } from '../desired/generator-cache.ts';
import { generatorSourcesOf, resolveSources, withHeads } from '../desired/revisions.ts';
import { loadNeighbours, NeighbourLookup, type OwnSet } from '../prerequisites/neighbours.ts';
import { impossibleOrdersIn, type Placement } from '../prerequisites/orders.ts';
import { ChangeTimes } from './change-times.ts';
import { prepareOtherSets, readOtherSets } from './other-sets.ts';
import { StepLog } from './step-log.ts';
import { repositoryWait, waitFor } from '../world/waits.ts';
import { keyOf, type Installation, type World } from '../world/world.ts';

export interface PlanRequest extends Pick<
  PlanInput,
  | 'config'
  | 'policy'
  | 'spec'
  | 'awaitedSince'
  | 'taskResults'
  | 'renderResults'
  | 'snapshots'
  | 'unconfirmed'
  | 'writeLimit'
  | 'requestsMayBeOld'
  | 'namesAreChecked'
> {
  set: ApplicationSet;
  rollout: ApplicationSetRollout | undefined;
  stored: RolloutState;
  /** For one of several lanes. */
  amongLanes?: () => AmongLanes | undefined;
}

/** What the plan of a lane needs to know of the whole set. */
export interface AmongLanes extends OwnSet {
  deletion?: SetWideDeletion;
  placement: Placement;
  isInOtherLane: (application: string) => boolean;
}

/** Gathers what the planner needs for one lane, calls it, and resolves the sources when it asks for that. */
export class PlanRunner {
  readonly changeTimes = new ChangeTimes();
  private readonly desired: DesiredApplications;
  /** Those of the last diff. */
  private generation?: Generation;
  private members?: SetDiff['members'];
  private model = EMPTY_MODEL;
  /** The changes since the last plan, other than the changes of the members. */
  private changes: Change[] = [];
  private installation?: Installation;
  /**
   * Under `Finish`, a newer commit may add a prerequisite that the release waits for. So while one is missing, the generators also run
   * at the newest commits. A set with lanes does that anyway.
   */
  private lookAhead?: { generators: GeneratorCache; generation?: Generation };
  private readonly stepLog: StepLog;

  constructor(
    private readonly world: World,
    private readonly generators: Generators,
  ) {
    this.desired = new DesiredApplications(world);
    this.stepLog = new StepLog(world.log);
  }

  /** When the generators are due again. */
  get dueAt(): number {
    return this.generators.dueAt;
  }

  wantedSpecOf(application: string): string | undefined {
    return this.members?.get(application)?.target?.fingerprint;
  }

  /** Also lets a halted or pinned rollout look for a new commit. */
  noteSetChange(): void {
    if (!this.changes.some(({ is }) => is === 'setRefreshed')) this.changes.push({ is: 'setRefreshed' });
  }

  async run(given: PlanRequest): Promise<Plan> {
    let request = given;
    const { set, config, stored } = request;
    const { generators, world } = this;
    const resolve: World['resolve'] = (ref, maxAgeMs) =>
      waitFor(world, set, repositoryWait(ref), world.resolve(ref, maxAgeMs));
    const frozen = frozenGeneratorSources(stored.release, config.policy);
    generators.freezeAt(frozen);
    if (generators.isFrozen) this.changeTimes.noteFrozen();
    await prepareOtherSets(config.policy?.dependsOn ?? [], set.metadata.namespace ?? '', world);
    let result = await this.plan(request, await this.diff(request, await generators.current(set)));
    while (result.is === 'needsRevisions') {
      if (result.generators) generators.freezeAt(result.generators === 'freeze' ? frozen : undefined);
      // The planner has marked a promotion as void. Go on from that state, or it would unfreeze the generators again.
      if (result.generators === 'freeze') request = { ...request, stored: result.model.stored };
      const askedAt = world.now();
      const generated = await generators.atNewest(set);
      const before = await this.diff(request, generated);
      let resolution = await resolveSources(before.members, generated.pins, resolve, result.skip);
      if (generators.isFrozen && config.policy?.prerequisites?.length) {
        resolution = await withHeads(resolution, generated.pins, resolve);
        if (this.lookAhead) this.lookAhead.generation = (await this.lookAhead.generators.atNewest(set)).generation;
      }
      // If no source resolved, the plan continues the old release. Resolving took time, so it needs a fresh diff.
      const diff = resolution.newest ? before : await this.diff(request, generated);
      result = await this.plan(request, diff, { is: 'sourcesResolved', resolution: { ...resolution, askedAt } });
    }
    return result;
  }

  private async plan(request: PlanRequest, diff: SetDiff, ...answers: Change[]): Promise<Plan | NeedsRevisions> {
    const { world } = this;
    const { set, config, policy, rollout, stored, taskResults, renderResults, snapshots, unconfirmed } = request;
    const [argocd, now] = [world.installation(), world.now()];
    if (argocd !== this.installation) this.changes.push({ is: 'argocdChanged' });
    const taken = this.changes.splice(0);
    const changes = [...answers, ...taken];
    const lane = request.amongLanes?.();
    const wantedSpecOf = (name: string): string | undefined => this.wantedSpecOf(name);
    const joinsLater = (name: string): boolean =>
      this.generators.isFrozen && !diff.members.has(name) && !lane?.isInOtherLane(name);
    const newest = this.generators.isFrozen ? this.lookAhead?.generation : undefined;
    const own = lane
      ? { ...lane, joinsLater }
      : this.generation && { generation: this.generation, wantedSpecOf, newest };
    const neighbours = new NeighbourLookup(world, set, own);
    const orders = own && impossibleOrdersIn(own.generation, config, argocd.clusters, lane?.placement);
    const planning = plan({ ...this.model, stored }, changes, {
      deletionThreshold: Number(deletionThresholdOf(set, world.settings)),
      ...{ set, config, policy, diff, argocd, taskResults, renderResults, snapshots, unconfirmed },
      spec: request.spec,
      writeLimit: request.writeLimit,
      ...{ lane, neighbours, impossibleOrder: orders?.get(world.lane?.name) },
      requestsMayBeOld: request.requestsMayBeOld,
      namesAreChecked: request.namesAreChecked,
      rollbackWasReported: rollout?.status?.reason === 'RolledBack',
      awaitedSince: request.awaitedSince,
      otherLanesAreBusy: world.writeTurn?.isContended(),
      generatorsAreFrozen: this.generators.isFrozen,
      children: world.applications.childrenOf(set),
      otherSets: readOtherSets(config.policy?.dependsOn ?? [], set.metadata.namespace ?? '', world),
      refreshes: world.refreshes.available(keyOf(set.metadata)),
      now,
    });
    const result = await runInSlices(planning).catch((error: unknown) => {
      this.changes.unshift(...taken);
      throw error;
    });
    neighbours.follow(result.is === 'plan' ? result.waitedFor : []);
    const looksAhead = !lane && this.generators.isFrozen && neighbours.hasFoundNone;
    if (result.is === 'plan')
      this.lookAhead = looksAhead ? (this.lookAhead ?? { generators: new GeneratorCache(world) }) : undefined;
    [this.model, this.installation] = [result.model, argocd];
    return result;
  }

  private async diff({ set, config }: PlanRequest, output: GeneratorOutput): Promise<SetDiff> {
    const { generation, pins, readAt } = output;
    const changedAfter = this.changeTimes.noteDiff(output, this.generators.isFrozen);
    this.generation = generation;
    await loadNeighbours(this.world, set, config.policy?.prerequisites ?? []);
    const diff = await this.desired.diff({ set, config, generation });
    this.members = diff.members;
    if (config.steps.length > 0 && generation.errors.length === 0)
      this.stepLog.update(keyOf(set.metadata), config.steps, diff.members);
    const times = { generatorsReadAt: readAt, changedAfter };
    return { ...diff, ...times, generatorSources: generatorSourcesOf(pins) };
  }
}
