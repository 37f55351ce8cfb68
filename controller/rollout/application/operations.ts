/** Turns the operations that have ended on an Application into events for the reducer. */
import type { AppState, Version } from '../../api/stored/app-state.ts';
import type { ObservedOperation } from '../../argocd/application/observed-operation.ts';
import { pinnedVersion, type Observed } from '../../argocd/application/observed.ts';
import { fingerprintIn, sameRevisions } from '../../argocd/application/version.ts';
import { resourceId } from './comparison.ts';
import { reduce, type EndedOperation } from './reducer.ts';
import { passedVersion, wasSyncedByHand } from './state.ts';

type Ended = Pick<ObservedOperation, 'effect' | 'version' | 'release' | 'byHand' | 'failing'>;

/** Stands for the key of a release that is not known. It is stored, so it must not change. */
const EARLIER_RELEASE = 'earlier';

export function readOperations(
  before: AppState,
  live: Observed | undefined,
  release: { key: string; complete: boolean },
  wanted: Version,
): AppState {
  const { key, complete } = release;
  const uid = live?.uid.slice(0, 8);
  let state = before.seen.uid === uid ? before : reduce(before, { is: 'uidChanged', uid, wanted, complete });
  if (!live) return withSeen(state, state.seen.operation, state.seen.history);

  // An operation from before we first saw the Application is no verdict on this release, unless our sync to the release came first.
  const { sync } = live.record;
  const counts = before.seen.uid === uid || sync?.release === key || sync?.version === wanted;
  const read = ({ effect, version, byHand, failing, release: startedBy }: Ended, applied: boolean): void => {
    const failedIn = failing ? (startedBy ?? (counts ? key : EARLIER_RELEASE)) : undefined;
    const operation: EndedOperation = {
      effect,
      version,
      byHand: byHand && counts,
      ours: startedBy !== undefined,
      atPins: version === pinnedVersion(live) && !hasEditedSpec(live, state),
      applied,
      failedIn,
    };
    state = reduce(state, { is: 'operationEnded', operation, wanted, complete });
  };

  const { operation, history } = live;
  const overwritten = operation?.effect === 'full' ? undefined : overwrittenSync(state, live);
  if (overwritten) read(overwritten, true);
  const ended = operation && !operation.running ? operation : undefined;
  if (ended && ended.mark !== state.seen.operation) read(ended, mayHaveApplied(ended, live));
  if (operation?.neverPruned && !state.neverPruned) {
    state = reduce(state, { is: 'pruneSkipped', resources: operation.neverPruned.map(resourceId) });
  }
  const syncing = operation?.running && operation.effect === 'full';
  return withSeen(state, ended?.mark ?? state.seen.operation, syncing ? state.seen.history : history?.id);
}

/** Its spec is neither the release's, nor one that it has run or was given. */
function hasEditedSpec({ fingerprint, record }: Observed, state: AppState): boolean {
  const versions = [passedVersion(state), state.inSync?.version, state.lastSync?.version, record.sync?.version];
  const known = versions.flatMap((version) => (version === undefined ? [] : fingerprintIn(version)));
  return known.length > 0 && ![...known, state.wantedSpec, record.spec].includes(fingerprint);
}

/**
 * An earlier try may have applied what the last one did not. A comparison with the operation's own version would show that, unless a
 * resource has drifted since. That doubt counts if the last try was terminated, and so may not have come as far as the others.
 */
export function mayHaveApplied(
  { applied, retried, terminated, version }: ObservedOperation,
  { comparison }: Observed,
): boolean {
  return applied || (retried && (terminated || comparison.version !== version));
}

function withSeen(state: AppState, operation: string | undefined, history: number | undefined): AppState {
  const { seen } = state;
  const same = seen.operation === operation && seen.history === history && !seen.skipped;
  return same ? state : reduce(state, { is: 'operationsRead', seen: { uid: seen.uid, operation, history } });
}

/** Nothing says what an invalid Application should run, so its operations can't be judged yet. */
export function skipOperations(state: AppState, live: Observed | undefined): AppState {
  const unread = live?.operation !== undefined && live.operation.mark !== state.seen.operation;
  return unread && !state.seen.skipped
    ? reduce(state, { is: 'operationsRead', seen: { ...state.seen, skipped: true } })
    : state;
}

/**
 * A full sync whose result a later operation overwrote before we saw it. Argo CD's history lists only successful syncs, so
 * our sync has failed if the history has not grown since we started it.
 */
function overwrittenSync(state: AppState, { record: { sync }, history }: Observed): Ended | undefined {
  const ours = sync && { effect: 'full' as const, version: sync.version, release: sync.release, byHand: false };
  if (sync && ours && (history?.id ?? -1) <= sync.history) {
    const known = state.lastSync?.version === sync.version || wasSyncedByHand(state);
    return known ? undefined : { ...ours, failing: true };
  }
  if (!history || history.id === state.seen.history) return undefined;
  if (ours && history.id === sync.history + 1 && sameRevisions(history.version, ours.version))
    return { ...ours, failing: false };
  return { effect: 'full', version: history.version, byHand: true, failing: false };
}
