/** The policy's `deadline`: how long an Application may take to pass. */
import { isPending, wasGiven, withEvent, type App, type Apps, type Progress } from '../application/app.ts';
import { stageOf } from '../topology/stages.ts';
import type { Lane, LaneInput } from './context.ts';
import { hasTurn, type Turn } from './open-stage.ts';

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
  if (!builder.hasCome(deadlineFrom + deadlineMs)) return app;
  return { ...(wasGiven(app) ? withEvent(app, { is: 'broke' }) : app), overdue: deadline };
}

/** Starts and stops each Application's deadline. */
export function withDeadlines(apps: Apps, turn: Turn | undefined, lane: Lane): Apps {
  // Another turn makes the query go through every Application again, so it is passed only if it matters.
  const hasDeadlines = lane.stages.some(({ gates }) => gates.deadline !== undefined);
  return apps.mapped(startOrStopDeadline, hasDeadlines ? turn : undefined, lane);
}

/** The clock runs from the moment that the Application's turn comes, or that it is promoted. */
function startOrStopDeadline(app: App, turn: Turn | undefined, { stages, controls, builder }: LaneInput): App {
  const stage = stageOf(stages, app);
  const timed = stage.gates.deadline !== undefined && !controls.paused && !UNTIMED.includes(app.progress);
  const runs = timed && (app.overdue !== undefined || (isPending(app) && (hasTurn(app, turn) || wasGiven(app))));
  if (runs === (app.state.deadlineFrom !== undefined)) return app;
  return withEvent(app, { is: 'deadlineSet', from: runs ? builder.now : undefined });
}
