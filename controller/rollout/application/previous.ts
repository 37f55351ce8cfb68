/** What an Application ran before a release reached it. It keeps that in its annotations, for a rollback. */
import type { ApplicationSpec } from '../../api/application.ts';
import type { AppState } from '../../api/stored/app-state.ts';
import type { AppRecord } from '../../api/stored/record.ts';
import { hasRoomForPreviousSpec } from '../../argocd/application/annotations.ts';
import { withAutomated } from '../../argocd/application/automated.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import type { Target } from '../../argocd/application/target.ts';
import { fingerprintIn, fingerprintOf } from '../../argocd/application/version.ts';
import { isObject, parseJson } from '../../lib/json.ts';
import { startOf, type TargetRelease } from '../release/release.ts';
import type { Goal, LiveApp } from './app.ts';
import { isUnproven, lastSyncFailed, passedVersion, wasSyncedByHand } from './state.ts';

/** Names the Application's last change. It differs after every spec that we give and every full sync, and no crash hides either. */
export function changeOf({ record, history }: Observed): string {
  return `${record.given ?? ''} ${history?.id ?? -1}`;
}

/** As a state's `verified`: no change is known to have passed. It is what `changeOf` gives for an Application that has only been created. */
export const NOTHING_VERIFIED = ' -1';

/**
 * Whether a rollback of the release concerns the Application: the release gave it something, or an earlier release gave it
 * something that has yet to pass and be verified.
 */
export function wasReached(live: Observed, state: AppState | undefined, { undoesFrom }: TargetRelease): boolean {
  const { given, spec } = live.record;
  if (given === undefined) return false;
  if (startOf(given) >= undoesFrom) return true;
  if (live.operation?.running && live.operation.effect === 'full' && live.operation.release !== undefined) return true;
  if (!state || wasSyncedByHand(state)) return false;
  const hasUnpassedSpec = spec === live.fingerprint && fingerprintIn(passedVersion(state) ?? '') !== spec;
  return hasUnpassedSpec || hasUnverifiedSync(live, state);
}

/** Our last sync is what the Application runs, was no successful rollback, and has yet to pass and be verified. */
export function hasUnverifiedSync(live: Observed, state: AppState): boolean {
  const { sync, previous } = live.record;
  if (!sync || state.lastSync?.version !== sync.version) return false;
  if (sync.version === previous?.version && !lastSyncFailed(state)) return false;
  const verified = state.verified === undefined || state.verified === changeOf(live);
  return passedVersion(state) === undefined || !verified;
}

/** A person has synced it, and its step's soak and checks have yet to pass since. */
export function hasUnverifiedSyncByHand(live: Observed, { verified }: AppState): boolean {
  return live.operation?.byHand === true && verified !== undefined && verified !== changeOf(live);
}

/** What to record as the previous version when the Application is given a spec or a sync. */
export function previousOf({
  live,
  state,
  release,
  goal,
}: Pick<LiveApp, 'live' | 'state' | 'release'> & { goal?: Goal }): AppRecord['previous'] {
  // Otherwise a later rollback would return to something that `rollback --to` has undone.
  if (goal?.stored) return { version: goal.version, pin: goal.pins?.[0] };
  const { given = '', previous } = live.record;
  const keepsPrevious =
    previous !== undefined || isBrokenSinceItsFirstSync(live, state) || startOf(given) >= release.undoesFrom;
  if (keepsPrevious && wasReached(live, state, release)) return previous;
  // An Application that was recreated in mid-release may be in sync with the very change that a rollback is to undo.
  const inSync = state.resync === 'recreated' ? undefined : state.inSync?.version;
  const version = (isUnproven(state) ? state.inSync?.version : passedVersion(state)) ?? live.history?.version ?? inSync;
  const known = version !== undefined && fingerprintIn(version) === live.fingerprint;
  return known ? { version, pin: live.history?.pin } : undefined;
}

/** Then there is nothing to return to. A retry also marks an Application as broken, though that may have run well for long. */
function isBrokenSinceItsFirstSync({ record }: Observed, { broken, resync }: AppState): boolean {
  return broken === true && record.sync?.history === -1 && resync === undefined;
}

/** The annotation that goes with `previous` when the live spec is about to be replaced. */
export function previousSpecText(live: Observed, previous: AppRecord['previous']): string | undefined {
  if (!previous) return undefined;
  if (fingerprintIn(previous.version) !== live.fingerprint) return live.previousSpec;
  const text = JSON.stringify(withAutomated(live.spec, undefined));
  return hasRoomForPreviousSpec(text, live.metadata.annotations) ? text : undefined;
}

/** Returns nothing if the spec was not kept, or someone has edited the annotation. */
export function previousSpecOf(live: Observed, target: Target | undefined): ApplicationSpec | undefined {
  return specWith(fingerprintIn(live.record.previous?.version ?? ''), live, target);
}

/** The spec with this fingerprint, if it is the live one, the set's, or the one that is kept for a rollback. */
export function specWith(
  fingerprint: string,
  live: Observed | undefined,
  target: Target | undefined,
): ApplicationSpec | undefined {
  if (fingerprint === live?.fingerprint) return live.spec;
  if (fingerprint === target?.fingerprint) return target.spec;
  if (!live) return undefined;
  const kept = parseJson(live.previousSpec);
  if (!isObject(kept) || fingerprintOf(kept) !== fingerprint) return undefined;
  return withAutomated(kept, live.spec.syncPolicy?.automated);
}
