/** The policy's `deadline`: how long an Application may take to pass. */
import { isPending, wasGiven, withEvent, type App, type Progress } from '../application/app.ts';
import { stageOf } from '../topology/stages.ts';
import type { LaneInput } from './context.ts';
import { hasTurn, type OpenStage } from './open-stage.ts';

/** In these, the Application waits for the controller or for a person, so its clock stands still. */
const UNTIMED: Progress[] = [
  'passed',
  'needsSpec',
  'needsSync',
  'creating',
  'syncedByHand',
  'wouldPruneAll',
  'invalid',
];

export function markIfOverdue(app: App, { stages, controls, builder }: LaneInput): App {
  const { deadlineFrom } = app.state;
  if (deadlineFrom === undefined || controls.paused || UNTIMED.includes(app.progress)) return app;
  const { deadline, deadlineMs } = stageOf(stages, app).gates;
  if (builder.now < deadlineFrom + deadlineMs) return app;
  return { ...(wasGiven(app) ? withEvent(app, { is: 'broke' }) : app), overdue: deadline };
}

/** The clock runs from the moment that the Application's turn comes, or that it is promoted. */
export function startOrStopDeadline(
  app: App,
  open: OpenStage | undefined,
  { stages, controls, builder }: LaneInput,
): App {
  const stage = stageOf(stages, app);
  const timed = stage.gates.deadline !== undefined && !controls.paused && !UNTIMED.includes(app.progress);
  const runs = timed && (app.overdue !== undefined || (isPending(app) && (hasTurn(app, open) || wasGiven(app))));
  if (runs === (app.state.deadlineFrom !== undefined)) return app;
  return withEvent(app, { is: 'deadlineSet', from: runs ? builder.now : undefined });
}
