/** One look at a rollout in one state. Each transition begins a new round. */
import type { PolicySpec } from '../../api/policy.ts';
import type { PinnedSource, Release, RolloutSpec } from '../../api/rollout.ts';
import type { AppState, Ledger } from '../../api/stored/app-state.ts';
import type { Clusters } from '../../argocd/clusters.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import type { App } from '../application/app.ts';
import { PlanBuilder, type BuilderInput } from '../application/plan-builder.ts';
import { PrerequisiteCheck, type PrerequisiteInput } from '../prerequisites/check.ts';
import { withPendingSpecs } from '../prerequisites/pending-specs.ts';
import { Controls, withChangedSpec } from '../release/controls.ts';
import { assignReleases, commitsWaitFor, newReleaseRuleOf } from '../release/on-new-release.ts';
import {
  droppedBy,
  membersOnTheirReleases,
  newestSnapshotInPipeline,
  type PipelineInput,
} from '../release/pipeline.ts';
import { activeReleaseOf, type ActiveRelease, type Revisions } from '../release/release.ts';
import type { RolloutState } from '../release/rollout-state.ts';
import { differsFrom, type Snapshot, type Snapshots } from '../release/snapshot.ts';
import type { LaneInput } from '../stage/context.ts';
import { planLane, type LanePlan } from '../stage/lane.ts';
import type { ShownRelease } from '../status/rollout-progress.ts';
import { releaseStatusOf } from '../status/verdict.ts';
import type { GatesByStep } from '../topology/gates.ts';
import type { Members } from '../topology/member.ts';
import { stagesOf } from '../topology/stages.ts';
import type { Step } from '../topology/steps.ts';
import { rollbackTimerOf, withRollbackNotice, type RollbackTimer } from './auto-rollback.ts';
import type { Candidate } from './candidate.ts';
import type { Recording } from '../release/signature.ts';

type ForTheLane = 'members' | 'dependency' | 'generationError' | 'staleComparisons' | 'unconfirmed';

export interface RoundInput extends BuilderInput, Pick<LaneInput, ForTheLane>, Pick<PipelineInput, 'dropped'> {
  state: RolloutState;
  hasOtherLanes?: boolean;
  prerequisites?: PrerequisiteInput;
  /** The state from before this plan's transitions, which people can have seen: each Application's step, and each step's release. */
  shown: RolloutState;
  /** What people ask for in the ApplicationSetRollout. */
  spec: RolloutSpec;
  /** The controller has just started, or could not plan the rollout for a while. So the pending requests may be of any age. */
  requestsMayBeOld?: boolean;
  /** The stored status says that the rollback has finished, so a person can have seen that. */
  rollbackWasReported?: boolean;
  namesAreChecked?: Recording['namesAreChecked'];
  policy?: PolicySpec;
  steps: Step[];
  gates?: GatesByStep;
  clusters: Clusters;
  /** The newest revision of every source that could be resolved, if they were resolved for this very plan. */
  newest?: Revisions;
  /** The last answer of the repositories, for as long as it is being compared with the release. */
  candidate?: Candidate;
  snapshots: Snapshots;
  /** By source: why it could not be resolved when that was last tried. */
  unresolved?: ReadonlyMap<string, string>;
  /** It is time for a halted rollout to look for a new commit, though no Application reports one. */
  pollIsDue: boolean;
  /** The same for a rollout under `pinRevisions` that is not halted. */
  pinnedPollIsDue: boolean;
  /** A set that depends on this one wants a release that began after this time. */
  awaitedSince?: number;
  /** The commits at which the git generators were last read without an error. */
  generatorSources?: PinnedSource[];
  generatorsReadAt?: number;
  /** No spec that is new in this plan was made before this time. */
  specsChangedAfter: number;
}

/** What a rule changes for the next round. `needsRevisions` means that it can't decide before the sources are resolved. */
export type Transition = Partial<RoundInput> | 'needsRevisions';

/** Where one release stands. */
export interface Outcome extends ShownRelease {
  lane: LanePlan;
  rollbackTimer?: RollbackTimer;
}

export class Round {
  /** The newest release. */
  readonly release: ActiveRelease;
  /** All that are in flight, newest first. */
  readonly releases: [ActiveRelease, ...ActiveRelease[]];
  /** Under `Pipeline`: the newest release's snapshot, unless the set can't be pipelined. */
  readonly pipeline?: Snapshot;
  /** Each Application as the release of its stage has it. */
  readonly members: Members;
  private planned?: LanePlan;
  private readonly outcomes = new Map<ActiveRelease, Outcome>();

  constructor(
    readonly input: RoundInput,
    release: Release,
  ) {
    this.release = activeReleaseOf(release);
    this.releases = [this.release, ...(input.state.earlierReleases ?? []).map(activeReleaseOf)];
    this.pipeline = newestSnapshotInPipeline(input);
    this.members = this.pipeline ? membersOnTheirReleases(input) : withoutUnresolvedTargets(input, this.release);
  }

  /** What happens if no rule applies. It is worked out on demand, since a rule may start another release first. */
  get lane(): LanePlan {
    return (this.planned ??= this.plan());
  }

  /** That of the newest release. */
  get outcome(): Outcome {
    return this.outcomeOf(this.release);
  }

  outcomeOf(release: ActiveRelease): Outcome {
    const outcome = this.outcomes.get(release) ?? this.judge(release);
    this.outcomes.set(release, outcome);
    return outcome;
  }

  /** Whether the set has another spec than the newest release for any Application. In a pipeline, a new or dropped one counts too. */
  get specsHaveChanged(): boolean {
    const { members, state, generationError } = this.input;
    if (this.pipeline) return generationError === undefined && differsFrom(this.pipeline, members);
    return withChangedSpec(this.members, state.ledger).size > 0;
  }

  /** The ledger after that outcome. It is the same object if nothing in it has changed. */
  get ledger(): Ledger {
    const { ledger } = this.input.state;
    const { apps } = this.lane;
    const same = apps.size === ledger.size && apps.joined(ledger, ifStateDiffers).size === 0;
    return same ? ledger : apps.mapped(stateOf);
  }

  /** The state's ledger, with how long each Application has lacked the set's spec, as far as this round's progress tells. */
  withPendingSpecs(state: RolloutState): Ledger {
    const { shown, members, specsChangedAfter } = this.input;
    return withPendingSpecs(state, shown.ledger, members, this.lane.apps, specsChangedAfter);
  }

  private plan(): LanePlan {
    const { input, members, release } = this;
    const { state, snapshots } = input;
    const controls = new Controls({ ...state, release: release.stored }, members, input.clusters, input.gates);
    const stages = assignReleases(
      stagesOf(input.steps, members, input.gates),
      state,
      this.releases,
      snapshots,
      input.members,
    );
    const builder = new PlanBuilder(input);
    return planLane({
      ...input,
      ...{ members, controls, ledger: state.ledger, isPipeline: this.pipeline !== undefined },
      stages: this.pipeline ? stages.map((stage) => ({ ...stage, dropped: droppedBy(stage, input) })) : stages,
      mayMoveUp: newReleaseRuleOf(input.policy).mayMoveUp && !controls.anyApproval,
      followsRollback: state.history[0]?.outcome === 'RolledBack',
      builder,
      prerequisites:
        input.prerequisites &&
        new PrerequisiteCheck(input.prerequisites, input.clusters, builder, state.ledger, {
          generated: input.members,
          inReleases: members,
          heldUp: this.pipeline
            ? 'fromThatStage'
            : commitsWaitFor({ ...release.stored, halt: undefined }, input.policy)
              ? 'all'
              : 'none',
        }),
    });
  }

  private judge(release: ActiveRelease): Outcome {
    const { lane, input } = this;
    // No stage is on a release that is only queued.
    const position = lane.positions.find((one) => one.release === release) ?? { release, apps: SortedMap.from<App>() };
    const status = releaseStatusOf(position, lane);
    const rollbackTimer = input.policy?.onFailure === 'Rollback' ? rollbackTimerOf(position, lane) : undefined;
    return { ...status, lane, position, rollbackTimer, verdict: withRollbackNotice(status.verdict, rollbackTimer) };
  }
}

const stateOf = ({ state }: App): AppState => state;
const ifStateDiffers = ({ state }: App, stored: AppState | undefined): true | undefined =>
  state !== stored || undefined;

/** Nothing says what an Application should run while the release lacks one of its sources. The other Applications go on. */
function withoutUnresolvedTargets({ members, unresolved }: RoundInput, { revisions }: ActiveRelease): Members {
  const lacking = new Map([...(unresolved ?? [])].filter(([key]) => !revisions.has(key)));
  if (lacking.size === 0) return members;
  return members.transformed(withoutUnresolvedTargets, [JSON.stringify([...lacking])], (member) => {
    const key = member.target?.sourceKeys.find((one) => lacking.has(one));
    return key === undefined ? member : { ...member, target: undefined, problem: lacking.get(key), unresolved: true };
  });
}
