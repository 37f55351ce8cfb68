/** Where a release stands in the stages that are on it: classifies their Applications, and finds the stage whose turn it is. */
import type { AppState } from '../../api/stored/app-state.ts';
import { revisionsOfVersion, versionOf } from '../../argocd/application/version.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import { isLive, withEvent, type App, type Apps, type Goal } from '../application/app.ts';
import { classify, type ClassifyInput } from '../application/classify.ts';
import { changeOf, wasReached } from '../application/previous.ts';
import { withPruneGuard } from '../application/prune.ts';
import { classifyReturning, previousGoal, storedGoal, wasPromotedDuringRollback } from '../application/rollback.ts';
import { isLeftAlone } from '../application/state.ts';
import { withRestartResult } from '../application/tasks.ts';
import { returnOf, type ActiveRelease } from '../release/release.ts';
import type { Member, Members } from '../topology/member.ts';
import { stageOf } from '../topology/stages.ts';
import type { Lane, LaneInput } from './context.ts';
import { markIfOverdue, withDeadlines } from './deadlines.ts';
import { exemptByControls, exemptToleratedFailures } from './exemptions.ts';
import {
  firstUnfinishedStage,
  lastStageToRollBack,
  turnOf,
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
  /** The Applications of the stages that are on the release. */
  apps: Apps;
  /** Absent when the release has passed all of those stages, waits for a stage that is on another, is aborted, or is rolled back. */
  open?: OpenStage;
  /** What the open stage waits for, if all of its Applications have passed. */
  verification?: Verification;
  unknownStage?: UnknownStage;
}

type Position = Omit<ReleasePosition, 'release'>;

export function findPosition(release: ActiveRelease, lane: Lane): ReleasePosition {
  const { members: all, stages } = lane;
  const isOnlyRelease = stages.every((stage) => stage.release === release);
  const members = isOnlyRelease ? all : (all.groupedBy(releaseKeyOf, lane).get(release.key) ?? SortedMap.from());
  return {
    release,
    ...(release.mode === 'forward' ? positionGoingForward : positionWhenStopped)(members, lane, release),
  };
}

function releaseKeyOf(member: Member, { stages }: LaneInput): string {
  return stageOf(stages, member).release.key;
}

function classifyInputOf(member: Member, state: AppState | undefined, lane: LaneInput): ClassifyInput {
  const { release, undoesFrom } = stageOf(lane.stages, member);
  return {
    member,
    state,
    release: undoesFrom === undefined ? release : { ...release, undoesFrom },
    staleComparison: lane.staleComparisons.get(member.name),
  };
}

function classifyGoingForward(member: Member, state: AppState | undefined, lane: LaneInput): App {
  return classify(classifyInputOf(member, state, lane));
}

function positionGoingForward(members: Members, lane: Lane, release: ActiveRelease): Position {
  const classified = withWaves(members.joined(lane.ledger, classifyGoingForward, lane), lane);
  const { apps, open, verification } = findOpenStage(release, classified, lane);
  // After a failed check, the soak begins anew.
  const unsoaked = verification?.is === 'checkFailed' ? apps.mapped(withoutSoak) : apps;
  return {
    apps: withDeadlines(unsoaked, turnOf(open), lane),
    open,
    verification,
    unknownStage: unknownStageUpTo(release, open, lane),
  };
}

const withoutSoak = (app: App): App => withEvent(app, { is: 'soakSet', soak: undefined });

/**
 * A stage that turns out to be verified passes the turn to the next, and an unproven pass returns it to an earlier one. So this
 * looks again until nothing changes. It ends, since each repeat marks Applications as verified, or settles a doubt about them.
 */
function findOpenStage(release: ActiveRelease, initial: Apps, lane: Lane): Position {
  for (let classified = initial; ;) {
    const apps = applyPolicy(classified, lane);
    const open = firstUnfinishedStage(release, apps, lane);
    if (!open) return { apps };
    let changed = settleUnchanged(open, lane);
    if (changed.size === 0) changed = SortedMap.byName(settleDoubts(open, apps, lane));
    if (changed.size === 0) {
      if (open.pending.size > 0 || open.stoppedBy.size > 0) return { apps, open };
      const verification = verify(open, lane);
      if (verification) return { apps, open, verification };
      changed = open.soaking.mapped(asVerified);
    }
    classified = classified.joined(apps, withStateOf).overlaid(changed);
  }
}

const asVerified = (app: App): App => markVerified(app, app.live && changeOf(app.live));

function withStateOf(app: App, { state }: App = app): App {
  return state === app.state ? app : { ...app, state };
}

function withResultsAndControls(app: App, { builder, controls }: LaneInput): App {
  return exemptByControls(withPruneGuard(withRestartResult(app, builder), builder), controls);
}

function applyPolicy(classified: Apps, lane: Lane): Apps {
  return exemptToleratedFailures(classified.mapped(withFailures, lane), lane.stages).mapped(updateSoak, lane);
}

function withFailures(app: App, lane: LaneInput): App {
  return markIfPrerequisiteFailed(markIfOverdue(withResultsAndControls(app, lane), lane), lane);
}

/** Returns the Applications of earlier stages whose pass is proven now, or that must be waited for again. */
function settleDoubts(open: OpenStage, apps: Apps, lane: LaneInput): App[] {
  const lapsed = open.stage.release.complete ? lapsedBefore(open, apps) : [];
  if (lapsed.length > 0)
    return lapsed.map((app) => ({ ...withEvent(app, { is: 'passWithdrawn', catchUp: true }), soaking: false }));
  const unproven = unprovenBefore(open, apps);
  const proven = unproven.filter((app) => hasSameManifests(app, lane));
  if (proven.length > 0) return proven.map((app) => withEvent(app, { is: 'passProven', version: app.goal.version }));
  const behind = disproven(unproven, lane);
  return needsProofBySync(behind, open, lane) ? behind.map((app) => requireProof(app, lane)) : [];
}

/** After an abort nothing is given. In a rollback, each Application that the release reached gets its previous version as its goal. */
function positionWhenStopped(members: Members, lane: Lane): Position {
  const apps = members.joined(lane.ledger, classifyStopped, lane);
  return { apps, open: lastStageToRollBack(apps, lane) };
}

function classifyStopped(member: Member, state: AppState | undefined, lane: LaneInput): App {
  const input = classifyInputOf(member, state, lane);
  const forward = classify(input);
  const returns = mustReturn(forward, state, lane);
  const { returnsTo } = stageOf(lane.stages, member);
  const goal = !returns ? undefined : returnsTo ? storedGoal(member, returnsTo.snapshot) : previousGoal(member);
  const app = withResultsAndControls(goal ? returning(input, goal, lane) : forward, lane);
  // With nothing to return to, it keeps its forward state, in which it may just have passed.
  if (returns && !goal && mustReturn(forward, forward.state, lane)) return { ...app, stranded: true };
  const returned = goal && !app.exemption && (app.progress === 'passed' || app.progress === 'syncedByHand');
  return returned ? { ...app, exemption: 'RolledBack' } : app;
}

export function strandedIn(apps: Apps): Apps {
  return apps.where(isStranded);
}

const isStranded = ({ stranded }: App): boolean => stranded === true;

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
