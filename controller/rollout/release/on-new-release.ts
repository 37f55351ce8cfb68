/** The policy's `onNewRelease`: when a stage moves to a newer release. */
import type { PolicySpec } from '../../api/policy.ts';
import type { PinnedSource, Release } from '../../api/rollout.ts';
import { stepsIn, type Members } from '../topology/member.ts';
import type { Stage } from '../topology/stages.ts';
import { releaseNeedsApproval } from './approval-needed.ts';
import { stageStateOf, storedRelease, type Releases } from './in-flight.ts';
import { returnOf, stopOf, type ActiveRelease } from './release.ts';
import type { Snapshot, Snapshots } from './snapshot.ts';
import { snapshotOfRelease } from './stored-releases.ts';

/** A stage, with the release that it is on. Its Applications are judged against that release and no other. */
export interface ActiveStage extends Stage {
  release: ActiveRelease;
  /** In a pipeline: its step has Applications, and the release has none of them. So the step can't try the release, and never passes it. */
  cannotTry?: boolean;
  /** The first step that holds the release up though it is not open: an earlier one that has left without a pass, or one that `cannotTry`. */
  waitsForStep?: number;
  /** If the stage gave up an unfinished release for this one: a rollback undoes what it was given since this time. */
  undoesFrom?: number;
  /** Under `rollback --to`: what the stage returns to, if that is still stored. */
  returnsTo?: { snapshot: Snapshot | undefined };
  /** In a pipeline: the Applications that are deleted when the stage takes the release. */
  dropped?: string[];
}

export interface NewReleaseRule {
  /** Whether the first stage may take a new commit. A change to the set itself never waits, since the old specs are gone. */
  firstStageIsFree(lane: { complete: boolean; halted: boolean }): boolean;
  /** Whether a release in flight may give way to a newer commit that an earlier stage is already in sync with. */
  mayMoveUp: boolean;
}

const RULES = {
  Supersede: { firstStageIsFree: () => true, mayMoveUp: true },
  Finish: { firstStageIsFree: ({ complete, halted }) => complete || halted, mayMoveUp: false },
  // For a set that can't be pipelined. Otherwise `transitions/pipeline.ts` decides.
  Pipeline: { firstStageIsFree: ({ complete, halted }) => complete || halted, mayMoveUp: false },
} satisfies Record<NonNullable<PolicySpec['onNewRelease']>, NewReleaseRule>;

export function newReleaseRuleOf(policy: PolicySpec | undefined): NewReleaseRule {
  return RULES[policy?.onNewRelease ?? 'Supersede'];
}

/** Whether new commits wait for the release, as it is stored. */
export function commitsWaitFor(release: Release, policy: PolicySpec | undefined): boolean {
  return !newReleaseRuleOf(policy).firstStageIsFree({
    complete: release.completedAt !== undefined,
    halted: release.halt !== undefined,
  });
}

/** While commits wait, the git generators stay at the release's commits too. A stopped release holds new specs back by itself. */
export function frozenGeneratorSources(
  release: Release | undefined,
  policy: PolicySpec | undefined,
): PinnedSource[] | undefined {
  if (!release || stopOf(release) || policy?.onNewRelease !== 'Finish' || !commitsWaitFor(release, policy))
    return undefined;
  return release.generatorSources;
}

/** Puts each stage on its release. `releases` are those in flight, newest first. `generated` are the Applications that the set has now. */
export function assignReleases(
  stages: Stage[],
  state: Releases,
  releases: [ActiveRelease, ...ActiveRelease[]],
  snapshots: Snapshots,
  generated: Members,
): ActiveStage[] {
  const releaseOf = (step: number): ActiveRelease =>
    releases.find(({ stored }) => stored.id === stageStateOf(state, step).release) ?? releases[0];
  const cannotTry = ({ step, members }: Stage): boolean =>
    members.length === 0 && !releaseOf(step).complete && stepsIn(generated).has(step);
  return stages.map((stage) => {
    const { step, gates } = stage;
    const release = releaseOf(step);
    const { id } = release.stored;
    const needsApproval = release.mode === 'forward' && releaseNeedsApproval(release.stored, step);
    const { passed = [] } = storedRelease(state, id) ?? {};
    const isUnpassed = (other: Stage): boolean =>
      releaseOf(other.step) === release ? cannotTry(other) : !passed.includes(other.step);
    const { continuesFrom } = stageStateOf(state, step);
    const back = returnOf(release.stored);
    return {
      ...{ ...stage, release },
      gates: needsApproval ? { ...gates, approval: true, diff: true } : gates,
      cannotTry: cannotTry(stage),
      waitsForStep: stages.slice(0, stage.index + 1).find(isUnpassed)?.step,
      undoesFrom: continuesFrom === undefined ? undefined : Date.parse(continuesFrom),
      returnsTo: back && step >= back.fromStep ? { snapshot: snapshotOfRelease(state, back.to, snapshots) } : undefined,
    };
  });
}
