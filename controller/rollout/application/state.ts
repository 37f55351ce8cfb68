/** Questions about an Application's stored state. */
import type { AppState, Version } from '../../api/stored/app-state.ts';

export function initialState(wantedSpec: string, releaseIsComplete: boolean): AppState {
  return { wantedSpec, seen: {}, catchingUp: releaseIsComplete || undefined };
}

export function passedVersion({ pass }: AppState): Version | undefined {
  return pass?.is === 'lapsed' ? undefined : pass?.version;
}

/** Whether the release's own revision may never have run in the Application. */
export function isUnproven({ pass }: AppState): boolean {
  return pass !== undefined && pass.is !== 'exact';
}

/** Whether the Application was given this version by a successful sync, or was seen to have it. */
export function runs({ pass, inSync, lastSync }: AppState, version: Version): boolean {
  return (
    (pass?.is === 'exact' && pass.version === version) ||
    inSync?.version === version ||
    (lastSync?.is === 'succeeded' && lastSync.version === version)
  );
}

export function lastSyncFailed({ lastSync }: AppState): boolean {
  return lastSync?.is === 'failed';
}

/** Whether a person has synced it to something else, under this release or an earlier one. */
export function wasSyncedByHand({ manualSync }: AppState): boolean {
  return manualSync?.is === 'respected';
}

/** A sync by hand is left alone for as long as the release wants the version that it wanted then. */
export function isLeftAlone({ manualSync }: AppState, wanted: Version): boolean {
  return manualSync?.is === 'respected' && manualSync.wanted === wanted;
}

/** Whether a crash that lost this change could open a gate. */
export function mustBeStoredFirst(before: AppState | undefined, after: AppState): boolean {
  const isPlaced = before?.place?.step !== after.place?.step || before?.rank?.before !== after.rank?.before;
  const hasNewSpec = (after.pendingSpec?.since ?? Infinity) < (before?.pendingSpec?.since ?? Infinity);
  return isPlaced || hasNewSpec || (after.broken === true && !before?.broken);
}
