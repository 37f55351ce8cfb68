/** Which stages have passed the release that they are on. */
import { wasGiven, type App, type Apps } from '../application/app.ts';
import type { ActiveStage } from '../release/on-new-release.ts';
import { inStep, stepsIn } from '../topology/member.ts';
import { isBefore } from '../topology/stages.ts';
import type { LaneInput } from './context.ts';
import { closedGateOf } from './entry-gates.ts';
import { awaitsApprovalToDelete, hasReachedLastStage, hasRelapsed, unfinishedSteps } from './open-stage.ts';
import type { ReleasePosition } from './position.ts';

export function stagesOn({ release }: ReleasePosition, { stages }: LaneInput): ActiveStage[] {
  return stages.filter((stage) => stage.release === release);
}

export function appsIn({ step }: ActiveStage, { apps }: ReleasePosition): Apps {
  return inStep(apps, step);
}

/** The steps on a release that goes forward whose own Applications have all passed, are verified, and are not Degraded now. */
export function passedSteps(position: ReleasePosition, lane: LaneInput): number[] {
  const unfinished = new Set([
    ...unfinishedSteps(position.apps).keys(),
    ...stepsIn(position.apps.where(hasRelapsed)).keys(),
  ]);
  const isKnown = ({ problem, members, cannotTry }: ActiveStage): boolean =>
    problem === undefined && !cannotTry && (members.length > 0 || lane.generationError === undefined);
  return stagesOn(position, lane)
    .filter((stage) => !unfinished.has(stage.step) && isKnown(stage) && !awaitsApprovalToDelete(stage, lane))
    .filter((stage) => !isExcusedBeforeItsTurn(stage, position))
    .map(({ step }) => step);
}

/** Say prod is skipped or held while dev has yet to pass. Nothing has tried the release, so prod must not be able to return to it. */
function isExcusedBeforeItsTurn(stage: ActiveStage, position: ReleasePosition): boolean {
  return position.open !== undefined && isBefore(position.open.stage, stage) && isLeftOut(appsIn(stage, position));
}

/** The steps in which no Application got the release, because they were skipped, held or tolerated. The release must be going forward. */
export function untriedSteps(position: ReleasePosition, lane: LaneInput): number[] {
  return stagesOn(position, lane).flatMap((stage) => {
    const apps = appsIn(stage, position);
    if (!isLeftOut(apps)) return [];
    // One held Application among unchanged ones does not make the step untried, since it catches up after `unhold`. A skipped one never does.
    return apps.some(isSkipped) || apps.where(isExcused).size === apps.size ? stage.step : [];
  });
}

const isLeftOut = (apps: Apps): boolean => apps.some(isExcused) && !apps.some(wasGiven);
const isSkipped = (app: App): boolean => app.exemption === 'Skipped' && isExcused(app);
const isExcused = ({ exemption, progress }: App): boolean => exemption !== undefined && progress !== 'passed';

/** For a release that goes forward, and has no open stage: whether it has reached its end, and does not wait between two stages. */
export function hasPassedLastStage(position: ReleasePosition, lane: LaneInput): boolean {
  const { release, apps } = position;
  if (release.complete) return true;
  const isInOrder = lane.stages.at(-1)?.waitsForStep === undefined;
  return hasReachedLastStage(release, apps, lane) && (isInOrder || unfinishedSteps(apps).size === 0);
}

/** In a pipeline: the dropped Applications whose stage has taken the release that drops them. */
export function dueDeletions(position: ReleasePosition, lane: LaneInput): string[] {
  const { release, open, unknownStage } = position;
  if (release.mode !== 'forward' || unknownStage) return [];
  const isReached = (stage: ActiveStage): boolean =>
    stage === open?.stage
      ? open.stoppedBy.size === 0
      : (release.complete || stage.waitsForStep === undefined) && (!open || isBefore(stage, open.stage));
  return stagesOn(position, lane).flatMap((stage) =>
    stage.dropped && isReached(stage) && !closedGateOf(stage, lane) ? stage.dropped : [],
  );
}
