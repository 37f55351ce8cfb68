/**
 * Finds the Applications that a release does not change, where Argo CD's comparison can't show that and it matters:
 * - At an approval gate, after a later commit. The Application may be OutOfSync because of that commit alone.
 * - Under `pinRevisions`. Argo CD compares with the old pins, and moving those takes an approval, a slot and a soak.
 * - In a rollback to a stored release, which concerns all Applications of its steps.
 */
import type { Version } from '../../api/stored/app-state.ts';
import { fingerprintIn } from '../../argocd/application/version.ts';
import { isLive, withEvent, type App, type Apps, type LiveApp } from '../application/app.ts';
import { isFresh } from '../application/comparison.ts';
import { renderRequest } from '../application/rendering.ts';
import type { Lane, LaneInput, Wait } from './context.ts';
import { closedGateOf } from './entry-gates.ts';
import type { OpenStage } from './open-stage.ts';

/** Whether the Application is given nothing, and nobody is asked to approve it, before its manifests have been compared. */
export function mayBeUnchanged(app: LiveApp, closedGate: Wait | undefined): boolean {
  const { progress, live, state, goal } = app;
  if ((goal.direction === 'back' && !goal.stored) || (closedGate && closedGate.on !== 'approval')) return false;
  const movesPins = progress === 'needsSpec' && goal.pinned === true && live.fingerprint === goal.fingerprint;
  const matters = movesPins || (progress === 'needsSync' && (closedGate !== undefined || goal.stored === true));
  if (!matters || state.manifests?.version === goal.version) return false;
  const sound = soundVersion(app);
  // One that has passed its goal may still lack the pins.
  return sound !== undefined && !(goal.stored && sound === goal.version);
}

/** Returns the open stage's Applications of which it has just become known whether the release changes them. */
export function settleUnchanged({ stage, pending }: OpenStage, lane: Lane): Apps {
  return pending.mapped(settledIfUnknown, closedGateOf(stage, lane), lane);
}

function settledIfUnknown(app: App, closedGate: Wait | undefined, lane: LaneInput): App | undefined {
  return isLive(app) && mayBeUnchanged(app, closedGate) ? settle(app, lane) : undefined;
}

/** Returns nothing until the rendering has come. */
export function settle(app: LiveApp, lane: LaneInput): App | undefined {
  const { version } = app.goal;
  const changed = isChanged(app, lane);
  if (changed === undefined) return undefined;
  return changed
    ? withEvent(app, { is: 'manifestsKnown', manifests: { is: 'change', version } })
    : { ...withEvent(app, { is: 'passProven', version }), progress: 'passed' };
}

/** What the Application has passed with the goal's spec, if it has had no other sync since. Pressing Sync at its pins is none. */
function soundVersion(app: LiveApp): Version | undefined {
  const { live, goal, state } = app;
  const { pass, inSync, lastSync } = state;
  const syncedAtPins = live.pinnedTo && live.operation?.byHand && lastSync?.is === 'succeeded' && !state.manualSync;
  const isWell = syncedAtPins && inSync?.version === lastSync.version && live.health === 'Healthy' && isFresh(app);
  const version = pass?.is === 'exact' ? pass.version : isWell ? lastSync.version : undefined;
  return version !== undefined && !state.resync && fingerprintIn(version) === goal.fingerprint ? version : undefined;
}

/** Returns nothing until the rendering has come. If it fails, the Application counts as changed. */
function isChanged(app: LiveApp, { builder }: LaneInput): boolean | undefined {
  const { member, live, goal } = app;
  const version = soundVersion(app);
  if (live.comparison.version === goal.version || version === undefined) return true;
  const result = builder.render(renderRequest(member, { spec: goal.spec, version }, goal));
  return result && result.is !== 'same';
}
