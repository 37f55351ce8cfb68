/** Where a release stands in the stages that are on it: classifies their Applications, and finds the stage whose turn it is. */
import { revisionsOfVersion, versionOf } from '../../argocd/application/version.ts';
import { isLive, withEvent, type App, type Goal } from '../application/app.ts';
import type { ClassifyInput } from '../application/classify.ts';
import { changeOf, wasReached } from '../application/previous.ts';
import { withPruneGuard } from '../application/prune.ts';
import { classifyReturning, previousGoal, storedGoal, wasPromotedDuringRollback } from '../application/rollback.ts';
import { isLeftAlone } from '../application/state.ts';
import { withRestartResult } from '../application/tasks.ts';
import { returnOf, type ActiveRelease } from '../release/release.ts';
import type { Member } from '../topology/member.ts';
import { stageOf } from '../topology/stages.ts';
import type { LaneInput } from './context.ts';
import { markIfOverdue, startOrStopDeadline } from './deadlines.ts';
import { exemptByControls, exemptToleratedFailures } from './exemptions.ts';
import {
  firstUnfinishedStage,
  lastStageToRollBack,
  unknownStageUpTo,
  type OpenStage,
  type UnknownStage,
} from './open-stage.ts';
import { markIfPrerequisiteFailed } from './prerequisites.ts';
import { disproven, hasSameManifests, lapsedBefore, needsProofBySync, requireProof, unprovenBefore } from './proof.ts';
import { mayBeUnchanged, settle, settleUnchanged } from './unchanged.ts';
import { markVerified, updateSoak, verify, type Verification } from './verification.ts';
import { withWaves } from './waves.ts';

export interface ReleasePosition {
  release: ActiveRelease;
  /** The Applications of the stages that are on the release, sorted by name. */
  apps: App[];
  /** Absent when the release has passed all of those stages, waits for a stage that is on another, is aborted, or is rolled back. */
  open?: OpenStage;
  /** What the open stage waits for, if all of its Applications have passed. */
  verification?: Verification;
  unknownStage?: UnknownStage;
  /** The Applications that a rollback has nothing to return to. */
  stranded?: string[];
}

type Position = Omit<ReleasePosition, 'release'>;

export function findPosition(release: ActiveRelease, lane: LaneInput): ReleasePosition {
  const members = lane.members.filter((member) => stageOf(lane.stages, member).release === release);
  return {
    release,
    ...(release.mode === 'forward' ? positionGoingForward : positionWhenStopped)(members, lane, release),
  };
}

function classifyInputOf(member: Member, { stages, ledger, staleComparisons }: LaneInput): ClassifyInput {
  const { release, undoesFrom } = stageOf(stages, member);
  return {
    member,
    state: ledger.get(member.name),
    release: undoesFrom === undefined ? release : { ...release, undoesFrom },
    staleComparison: staleComparisons.get(member.name),
  };
}

function positionGoingForward(members: Member[], lane: LaneInput, release: ActiveRelease): Position {
  const { apps, open, verification } = findOpenStage(
    release,
    withWaves(
      members.map((member) => lane.classifier.classify(classifyInputOf(member, lane))),
      lane,
    ),
    lane,
  );
  // After a failed check, the soak begins anew.
  const unsoaked =
    verification?.is === 'checkFailed' ? apps.map((app) => withEvent(app, { is: 'soakSet', soak: undefined })) : apps;
  return {
    apps: unsoaked.map((app) => startOrStopDeadline(app, open, lane)),
    open,
    verification,
    unknownStage: unknownStageUpTo(release, open, lane),
  };
}

/**
 * A stage that turns out to be verified passes the turn to the next, and an unproven pass returns it to an earlier one. So this
 * looks again until nothing changes. It ends, since each repeat marks Applications as verified, or settles a doubt about them.
 */
function findOpenStage(release: ActiveRelease, initial: App[], lane: LaneInput): Position {
  for (let classified = initial; ;) {
    const apps = applyPolicy(classified, release, lane);
    const open = firstUnfinishedStage(release, apps, lane);
    if (!open) return { apps };
    let changed = settleUnchanged(open, lane);
    if (changed.length === 0) changed = settleDoubts(open, apps, lane);
    if (changed.length === 0) {
      if (open.pending.length > 0 || open.stoppedBy.length > 0) return { apps, open };
      const verification = verify(open, lane);
      if (verification) return { apps, open, verification };
      changed = open.soaking.map((app) => markVerified(app, app.live && changeOf(app.live)));
    }
    const byName = new Map(changed.map((app) => [app.name, app]));
    classified = classified.map(
      (app, index) => byName.get(app.name) ?? { ...app, state: apps[index]?.state ?? app.state },
    );
  }
}

function withResultsAndControls(app: App, { taskResults, builder, controls }: LaneInput): App {
  return exemptByControls(withPruneGuard(withRestartResult(app, taskResults), builder), controls);
}

function applyPolicy(classified: App[], release: ActiveRelease, lane: LaneInput): App[] {
  const timed = classified.map((app) =>
    markIfPrerequisiteFailed(markIfOverdue(withResultsAndControls(app, lane), lane), release, lane),
  );
  return exemptToleratedFailures(timed, lane.stages).map((app) => updateSoak(app, lane));
}

/** Returns the Applications of earlier stages whose pass is proven now, or that must be waited for again. */
function settleDoubts(open: OpenStage, apps: App[], lane: LaneInput): App[] {
  const lapsed = open.stage.release.complete ? lapsedBefore(open, apps, lane) : [];
  if (lapsed.length > 0)
    return lapsed.map((app) => ({ ...withEvent(app, { is: 'passWithdrawn', catchUp: true }), soaking: false }));
  const unproven = unprovenBefore(open, apps, lane);
  const proven = unproven.filter((app) => hasSameManifests(app, lane));
  if (proven.length > 0) return proven.map((app) => withEvent(app, { is: 'passProven', version: app.goal.version }));
  const behind = disproven(unproven, lane);
  return needsProofBySync(behind, open, lane) ? behind.map((app) => requireProof(app, lane)) : [];
}

/** After an abort nothing is given. In a rollback, each Application that the release reached gets its previous version as its goal. */
function positionWhenStopped(members: Member[], lane: LaneInput): Position {
  const stranded: string[] = [];
  const apps = members.map((member): App => {
    const input = classifyInputOf(member, lane);
    const forward = lane.classifier.classify(input);
    const returns = mustReturn(forward, input.state, lane);
    const { returnsTo } = stageOf(lane.stages, member);
    const goal = !returns ? undefined : returnsTo ? storedGoal(member, returnsTo.snapshot) : previousGoal(member);
    // With nothing to return to, it keeps its forward state, in which it may just have passed.
    if (returns && !goal && mustReturn(forward, forward.state, lane)) stranded.push(member.name);
    const app = withResultsAndControls(goal ? returning(input, goal, lane) : forward, lane);
    const returned = goal && !app.exemption && (app.progress === 'passed' || app.progress === 'syncedByHand');
    return returned ? { ...app, exemption: 'RolledBack' } : app;
  });
  return { apps, stranded, open: lastStageToRollBack(apps, lane) };
}

/** An Application that has the goal's manifests already needs no sync. */
function returning(input: ClassifyInput, goal: Goal, lane: LaneInput): App {
  const app = classifyReturning(input, goal);
  const settled = isLive(app) && mayBeUnchanged(app, undefined) && settle(app, lane);
  return settled ? classifyReturning({ ...input, state: settled.state }, goal) : app;
}

function mustReturn(app: App, state: ClassifyInput['state'], { stages, controls }: LaneInput): boolean {
  const { release, returnsTo } = stageOf(stages, app);
  if (release.mode !== 'rollingBack' || !app.live) return false;
  if (controls.promotes(app) || wasPromotedDuringRollback(app.live, release)) return false;
  // The goal may have a spec that the stop holds back, and a sync by hand is judged against the release's own.
  const wanted = app.goal && versionOf(app.state.wantedSpec, revisionsOfVersion(app.goal.version));
  const isConcerned = returnOf(release.stored) ? returnsTo !== undefined : wasReached(app.live, state, app.release);
  return isConcerned && !isLeftAlone(app.state, wanted ?? '');
}
