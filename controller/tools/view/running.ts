/** What an Application runs, and whether that is the release. */
import type { Release } from '../../api/rollout.ts';
import type { AppState } from '../../api/stored/app-state.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { sourceKey, trackedSources } from '../../argocd/application/sources.ts';
import { sameRevisions, versionOf } from '../../argocd/application/version.ts';
import { sameJson } from '../../lib/merge-patch.ts';
import { deployedIn, hasUnreadChange, stateOf } from '../../rollout/application/deployed.ts';
import { runs } from '../../rollout/application/state.ts';
import { activeReleaseOf, revisionsFor } from '../../rollout/release/release.ts';
import type { ApplicationView } from './model.ts';

/** What the controller adds to the Application's own status. It knows of syncs that Argo CD has forgotten. */
export interface Recorded {
  state?: AppState;
  release?: Release;
}

type Running = Pick<
  ApplicationView,
  'revisions' | 'partlyApplied' | 'partlyAppliedEarlier' | 'runsRelease' | 'atOtherRevision'
>;

export function runningIn(live: Observed | undefined, { state: stored, release }: Recorded): Running {
  if (!live) return { revisions: [], runsRelease: release && false };
  const state = stateOf(live, stored);
  const { whole, partly, earlier = [] } = deployedIn(live, state);
  const mixed = partly !== undefined && (!sameJson(partly, whole) || earlier.length > 0);
  if (!release || mixed)
    return {
      revisions: whole.revisions,
      partlyApplied: mixed ? partly.revisions : undefined,
      ...(earlier.length > 0 && { partlyAppliedEarlier: earlier.map(({ revisions }) => revisions) }),
      runsRelease: release && false,
    };

  const sourceKeys = trackedSources(live.spec).map(sourceKey);
  const wanted = versionOf(state.wantedSpec, revisionsFor({ sourceKeys }, activeReleaseOf(release).revisions));
  // The Application may be Synced at a later commit that changes nothing in it. It then still runs the release.
  const runsRelease = whole.version === wanted || (!hasUnreadChange(live, state) && runs(state, wanted));
  return {
    revisions: whole.revisions,
    runsRelease,
    atOtherRevision: (runsRelease && !sameRevisions(whole.version ?? wanted, wanted)) || undefined,
  };
}
