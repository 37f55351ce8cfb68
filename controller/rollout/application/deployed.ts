/** What an Application runs. Argo CD has no field for that: `status.sync.revision` is only what it last compared with. */
import type { AppState, Version } from '../../api/stored/app-state.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { FOREIGN_VERSION, revisionsOfVersion } from '../../argocd/application/version.ts';
import { isFresh } from './comparison.ts';
import { mayHaveApplied } from './operations.ts';
import { initialState } from './state.ts';

export interface Deployed {
  version?: Version;
  /** Empty if none is known. */
  revisions: string[];
}

const NOTHING_RECORDED = initialState('', false);

/** The stored state may be that of an earlier Application with the same name. */
export function stateOf(live: Observed, stored: AppState | undefined): AppState {
  return stored?.seen.uid === live.uid.slice(0, 8) ? stored : NOTHING_RECORDED;
}

/** `whole` is what was last in place as a whole. A later sync, running or failed, may have applied some of `partly`, and the syncs between them some of `earlier`. */
export function deployedIn(
  live: Observed,
  state: AppState,
): { whole: Deployed; partly?: Deployed; earlier?: Deployed[] } {
  const synced = syncedAt(live, state) ?? succeededAt(live);
  if (synced) return { whole: synced };
  const [whole, partly] = [lastWhole(live, state), partlyApplied(live, state)];
  const remains = state.seen.history === live.history?.id ? state.remains : undefined;
  const earlier = [...(remains?.earlier ?? []), remains?.partly ?? []]
    .flat()
    .filter((one) => one !== partly?.version && one !== whole.version);
  return { whole, partly, earlier: earlier.map((version) => deployed(version)) };
}

function deployed(version: Version | undefined, foreignRevisions?: string[]): Deployed {
  return { version, revisions: foreignRevisions ?? revisionsOfVersion(version ?? '') };
}

/** A Synced Application runs what it was compared with, unless a sync to something else has come since. */
function syncedAt(live: Observed, state: AppState): Deployed | undefined {
  const { comparison, operation } = live;
  const overtaken =
    operation?.applied && operation.version !== comparison.version && (operation.running || !isFresh({ live, state }));
  if (comparison.status !== 'Synced' || overtaken) return undefined;
  return deployed(comparison.version, comparison.version === undefined ? comparison.pins : undefined);
}

function succeededAt({ operation }: Observed): Deployed | undefined {
  const succeeded = operation?.effect === 'full' && operation.phase === 'Succeeded';
  return succeeded ? deployed(operation.version, operation.foreignRevisions) : undefined;
}

/** Argo CD's history has only the successful syncs, and so lacks an Application that was in sync without one. */
function lastWhole({ history }: Observed, { inSync, remains, seen }: AppState): Deployed {
  const recorded = seen.history === history?.id ? (inSync?.version ?? remains?.whole) : undefined;
  return recorded === undefined ? deployed(history?.version, history?.foreignRevisions) : deployed(recorded);
}

function partlyApplied(live: Observed, state: AppState): Deployed | undefined {
  const { operation, history } = live;
  const recorded = state.seen.history === history?.id ? state.remains?.partly : undefined;
  // A foreign version names no revision, and the operation may have the Application's spec again by now.
  const isRecorded = operation?.version === recorded || (recorded === FOREIGN_VERSION && operation?.applied);
  if (operation && (hasUnreadChange(live, state) || isRecorded)) {
    return deployed(operation.version, operation.foreignRevisions);
  }
  return recorded === undefined ? undefined : deployed(recorded);
}

/** An operation may have changed the Application, and the controller has yet to record that. Self-heal changes no revision. */
export function hasUnreadChange(live: Observed, { seen }: AppState): boolean {
  const { operation } = live;
  if (!operation || operation.mark === seen.operation) return false;
  const selfHeal = operation.effect === 'partial' && !operation.byHand;
  return !selfHeal && mayHaveApplied(operation, live);
}
