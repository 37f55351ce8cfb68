/**
 * Under `pinRevisions`, keeps each Application's `targetRevision` at the revision that it runs or has already been given.
 * These writes deploy nothing new, so they wait for no step and no approval.
 */
import type { Version } from '../../api/stored/app-state.ts';
import { pinnedVersion } from '../../argocd/application/observed.ts';
import { fingerprintIn, revisionsOfVersion } from '../../argocd/application/version.ts';
import { wasGiven, type LiveApp } from './app.ts';
import { repin } from './patches.ts';
import type { PlanBuilder } from './plan-builder.ts';
import { isUnproven, wasSyncedByHand } from './state.ts';

/** `mayGetGoal` is false if the release is stopped and the Application is to stay as it is. */
export function keepPins(app: LiveApp, mayGetGoal: boolean, builder: PlanBuilder): void {
  const { live, goal } = app;
  if (!goal.pinned) {
    if (live.pinnedTo) builder.add(app, repin(app, undefined));
    return;
  }
  if (live.operation?.running || wasSyncedByHand(app.state)) return;
  const pinned = pinnedVersion(live);
  const hasGoal =
    mayGetGoal &&
    (pinned === goal.version || (wasGiven(app) && live.fingerprint === goal.fingerprint && !isUnproven(app.state)));
  const wanted = hasGoal ? goal.version : runningVersion(app);
  if (wanted !== undefined && wanted !== pinned) builder.add(app, repin(app, revisionsOfVersion(wanted)));
}

/** Returns nothing unless the Application is known to run one version as a whole, with the spec that it has now. */
function runningVersion({ live, state }: LiveApp): Version | undefined {
  const { pass, inSync, lastSync } = state;
  if (lastSync?.is === 'failed' || state.resync) return undefined;
  const version = pass?.is === 'exact' ? pass.version : (inSync?.version ?? lastSync?.version);
  return version !== undefined && fingerprintIn(version) === live.fingerprint ? version : undefined;
}
