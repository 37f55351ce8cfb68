/** What a new order changes in the release and the ledger, once, and when the policy gives one itself. */
import type { Action, Release } from '../api/rollout.ts';
import type { Assessed } from './assess.ts';
import type { Ledger, Memory } from './memory.ts';
import type { Moves } from './moves.ts';
import { isDegraded, isStopping, wasGiven } from './open-step.ts';
import { concerns, withActions } from './orders.ts';
import { wasReached } from './previous.ts';
import { stopOf, type Current } from './release.ts';

/** `all` is how the Applications stood before it. */
export function carryOut(
  action: Action,
  state: { release: Release; ledger: Ledger },
  { all, current }: { all: Assessed[]; current: Current },
): { release: Release; ledger: Ledger } {
  const release = withActions(state.release, [action]);
  const edited = (edit: (app: Assessed) => Partial<Memory>): Ledger =>
    new Map(all.map((app) => [app.member.name, { ...app.memory, ...state.ledger.get(app.member.name), ...edit(app) }]));
  switch (action.action) {
    case 'Retry': {
      const undone = stopOf(state.release)?.action === 'Rollback';
      const steps = undone ? [] : release.steps.map((times) => ({ ...times, failedCheck: undefined }));
      const ledger = edited((app) => ({
        awaited: undefined,
        ...(!undone && hasFailed(app, current) && owing(app, current)),
      }));
      return { release: { ...release, steps }, ledger };
    }
    case 'Rollback':
      return { release: { ...release, completedAt: undefined }, ledger: edited(() => ({ awaited: undefined })) };
    case 'Promote':
      return { release, ledger: edited((app) => (concerns(action, app.member) ? promoted(app) : {})) };
    default:
      return { release, ledger: state.ledger };
  }
}

/** One that is well and has yet to get the release takes no slot from those that are broken. */
function owing(app: Assessed, current: Current): Partial<Memory> {
  const broken = wasGiven(app, current) || app.state === 'failed' || isDegraded(app) || app.memory.broken;
  return { owed: true, proving: undefined, broken, joined: true, passed: undefined, unproven: undefined };
}

function promoted({ memory }: Assessed): Partial<Memory> {
  return { byHand: undefined, joined: true, ...(memory.byHand !== undefined && { overruled: true }) };
}

function hasFailed(app: Assessed, current: Current): boolean {
  if (app.excuse === 'Held' || app.excuse === 'Skipped' || app.restart?.failed) return false;
  const failed = app.state === 'failed' || app.state === 'outOfSync' || app.overdue !== undefined;
  return failed || isDegraded(app) || isStopping(app, current);
}

/** A failure is final once Argo CD has given up retrying. One in what the release never touched is not its doing. */
export function callsForRollback({ current, open, failedCheck, agenda }: Moves): boolean {
  if (!open || current.release.completedAt || stopOf(current.release)) return false;
  const final = ({ member: { live }, memory, overdue }: Assessed): boolean =>
    live !== undefined &&
    (overdue !== undefined || !live.operation?.running || live.health === 'Degraded') &&
    wasReached(live, memory, agenda.occasion.undoesFrom);
  return failedCheck !== undefined || open.stoppedBy.some(final);
}
