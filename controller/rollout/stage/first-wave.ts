/** The Applications that go in their step's first wave whatever their names, since that wave might never finish without them. */
import { isLive, type App, type LiveApp } from '../application/app.ts';
import { hasUnverifiedSync, hasUnverifiedSyncByHand, NOTHING_VERIFIED } from '../application/previous.ts';
import { passedVersion, wasSyncedByHand } from '../application/state.ts';
import { startOf } from '../release/release.ts';
import { claimOf, mayBeUnwell } from './max-update.ts';

/** The step, and how the release before this one ended. */
export interface Circumstances {
  hasSlotsForAll: boolean;
  /** A redeploy counts too. */
  followsRollback: boolean;
  /** The release before was replaced while it was going well. */
  tookOver: boolean;
  isRedeploy: boolean;
}

export function mustGoFirst(app: App, step: Circumstances): boolean {
  if (!isLive(app)) return false;
  return mayFailTheChecks(app, step) || isBrokenByUs(app) || (!step.hasSlotsForAll && keepsASlot(app));
}

/** A check measures the whole step. So it would fail the first wave for a bad version that a later wave still runs. */
export function mayFailTheChecks({ live, state, release }: App, { followsRollback, tookOver }: Circumstances): boolean {
  if (!live) return false;
  // The release comes to mend a halted one, or what a rollback could not undo.
  const mends = followsRollback || release.undoesFrom < startOf(release.key);
  if (mends && hasUnverifiedSyncByHand(live, state)) return true;
  // If an Application has never passed the checks, then neither has the version that a rollback has returned it to.
  const { sync, previous } = live.record;
  const hasReturned = followsRollback && sync !== undefined && sync.version === previous?.version;
  if (hasReturned && state.verified === NOTHING_VERIFIED) return true;
  const isFromMendedRelease = mends && (followsRollback || startOf(sync?.release ?? '') >= release.undoesFrom);
  // A release may also have completed while this Application was held or skipped, and so never have passed its checks.
  const mayHaveMissedChecks = (mends || !tookOver) && state.verified !== undefined;
  return (isFromMendedRelease || mayHaveMissedChecks) && hasUnverifiedSync(live, state);
}

/** The healthy Applications of its step wait until it is fixed. */
function isBrokenByUs({ live, state }: LiveApp): boolean {
  return live.record.given !== undefined && state.broken === true;
}

/** An earlier release has left it half updated, so it counts against `maxUpdate` until it has passed this one. */
function keepsASlot(app: LiveApp): boolean {
  const { live, state } = app;
  if (live.record.given === undefined) return false;
  if (live.operation?.running) return true;
  // The lack of a pass says nothing by itself: an Application that was dropped for a while has lost its state.
  const isAtRest = claimOf(app) !== 'specOnly' && !mayBeUnwell(app);
  return !passedVersion(state) && !wasSyncedByHand(state) && !isAtRest;
}
