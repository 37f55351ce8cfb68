/** What an Application runs. Argo CD has no field for that: `status.sync.revision` is only what it last compared with. */
import type { Release } from '../../api/rollout.ts';
import type { AppState, Version } from '../../api/stored/app-state.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { sourceKey, trackedSources } from '../../argocd/application/sources.ts';
import { revisionsOfVersion, versionOf } from '../../argocd/application/version.ts';
import { isFresh } from '../../rollout/application/comparison.ts';
import { mayHaveApplied } from '../../rollout/application/operations.ts';
import { initialState, runs } from '../../rollout/application/state.ts';
import { activeReleaseOf, revisionsFor } from '../../rollout/release/release.ts';
import type { ApplicationView } from './model.ts';

/** What the controller adds to the Application's own status. It knows of syncs that Argo CD has forgotten. */
export interface Recorded {
  state?: AppState;
  release?: Release;
}

interface Deployed {
  version?: Version;
  revisions: string[];
}

type Running = Pick<ApplicationView, 'revisions' | 'partlyApplied' | 'runsRelease'>;

const NOTHING_RECORDED = initialState('', false);

export function runningIn(live: Observed | undefined, { state: stored, release }: Recorded): Running {
  if (!live) return { revisions: [], runsRelease: release && false };
  const state = stored?.seen.uid === live.uid.slice(0, 8) ? stored : NOTHING_RECORDED;
  const synced = syncedAt(live, state) ?? succeededAt(live);
  const whole = synced ?? lastWhole(live, state);
  const partly = synced ? undefined : partlyApplied(live, state);
  const mixed = partly !== undefined && partly.version !== whole.version;
  if (!release || mixed)
    return {
      revisions: whole.revisions,
      partlyApplied: mixed ? partly.revisions : undefined,
      runsRelease: release && false,
    };

  const sourceKeys = trackedSources(live.spec).map(sourceKey);
  const wanted = versionOf(state.wantedSpec, revisionsFor({ sourceKeys }, activeReleaseOf(release).revisions));
  // The Application may be Synced at a later commit that changes nothing in it. It then still runs the release.
  const runsRelease = whole.version === wanted || (!hasUnreadChange(live, state) && runs(state, wanted));
  return { revisions: whole.revisions, runsRelease };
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
  if (operation && (hasUnreadChange(live, state) || operation.version === recorded)) {
    return deployed(operation.version, operation.foreignRevisions);
  }
  return recorded === undefined ? undefined : deployed(recorded);
}

/** An operation may have changed the Application, and the controller has yet to record that. Self-heal changes no revision. */
function hasUnreadChange(live: Observed, { seen }: AppState): boolean {
  const { operation } = live;
  if (!operation || operation.mark === seen.operation) return false;
  const selfHeal = operation.effect === 'partial' && !operation.byHand;
  return !selfHeal && mayHaveApplied(operation, live);
}
