/** Which stages have passed the release that they are on. */
import { isPending, type App } from '../application/app.ts';
import type { ActiveStage } from '../release/on-new-release.ts';
import { isBefore } from '../topology/stages.ts';
import type { LaneInput } from './context.ts';
import { closedGateOf } from './entry-gates.ts';
import { awaitsApprovalToDelete, hasBegun, hasRelapsed } from './open-stage.ts';
import type { ReleasePosition } from './position.ts';

export function stagesOn({ release }: ReleasePosition, { stages }: LaneInput): ActiveStage[] {
  return stages.filter((stage) => stage.release === release);
}

export function appsIn({ step }: ActiveStage, { apps }: ReleasePosition): App[] {
  return apps.filter((app) => app.step === step);
}

/** The steps on a release that goes forward whose own Applications have all passed, are verified, and are not Degraded now. */
export function passedSteps(position: ReleasePosition, lane: LaneInput): number[] {
  const unfinished = new Set<number>();
  for (const app of position.apps) if (app.soaking || isPending(app) || hasRelapsed(app)) unfinished.add(app.step);
  const isKnown = ({ problem, members }: ActiveStage): boolean =>
    problem === undefined && (members.length > 0 || lane.generationError === undefined);
  return stagesOn(position, lane)
    .filter((stage) => !unfinished.has(stage.step) && isKnown(stage) && !awaitsApprovalToDelete(stage, lane))
    .map(({ step }) => step);
}

/** For a release that goes forward, and has no open stage: whether it has reached its end, and does not wait between two stages. */
export function hasPassedLastStage(position: ReleasePosition, lane: LaneInput): boolean {
  const { release, apps } = position;
  const last = lane.stages.at(-1);
  if (release.complete) return true;
  if (last?.release !== release) return false;
  if (last.waitsForStep === undefined) return true;
  return hasBegun(release, appsIn(last, position), lane) && !apps.some((app) => app.soaking === true || isPending(app));
}

/** In a pipeline: the dropped Applications whose stage has taken the release that drops them. */
export function dueDeletions(position: ReleasePosition, lane: LaneInput): string[] {
  const { release, open, unknownStage } = position;
  if (release.mode !== 'forward' || unknownStage) return [];
  const isReached = (stage: ActiveStage): boolean =>
    stage === open?.stage
      ? open.stoppedBy.length === 0
      : (release.complete || stage.waitsForStep === undefined) && (!open || isBefore(stage, open.stage));
  return stagesOn(position, lane).flatMap((stage) =>
    stage.dropped && isReached(stage) && !closedGateOf(stage, lane) ? stage.dropped : [],
  );
}
