/**
 * Signs of a new commit. Commit ids have no order, so an Application that reports another revision may be ahead of the release
 * or behind it. Its report is only a hint, which the repository confirms or contradicts.
 */
import type { ReleaseCause } from '../../api/rollout.ts';
import { isClusterUnreachable } from '../../argocd/application/unreachable.ts';
import { revisionsOfVersion } from '../../argocd/application/version.ts';
import { isHydratedPast, isLive, isPending, type App, type Apps, type LiveApp } from '../application/app.ts';
import { comparisonId, isFresh, isInSync, reportsAnotherVersion } from '../application/comparison.ts';
import type { PlanBuilder } from '../application/plan-builder.ts';
import { renderRequest } from '../application/rendering.ts';
import { isLeftAlone, runs, wasSyncedByHand } from '../application/state.ts';
import { isStuck } from '../application/terminate.ts';
import { revisionsFor, type Revisions } from '../release/release.ts';
import type { LanePlan } from '../stage/lane.ts';
import type { ReleasePosition } from '../stage/position.ts';
import { disproven, needsProofBySync, unprovenBefore } from '../stage/proof.ts';

export interface Hint {
  cause: ReleaseCause;
  app: LiveApp;
}

/** Which commits start a release now. A halted rollout takes any, since it may be the fix. */
export type Accepts = 'anyCommit' | 'commitsThatChangeSomething' | 'commitsThatChangeTheLane' | 'noCommit';

export function hintsIn(lane: LanePlan, accepts: Accepts): Hint[] {
  return [
    ...commitsIn(lane, accepts).map((app): Hint => ({ cause: 'Commit', app })),
    ...lane.positions
      .flatMap((position) => aheadOfRelease(position, lane))
      .map((app): Hint => ({ cause: 'MovedUp', app })),
  ].filter(({ app }) => lane.staleComparisons.get(app.name) !== comparisonId(app.live));
}

/** A source that was not resolved, as when its generator fails, confirms nothing. */
export function isConfirmed({ app: { goal, release } }: Hint, newest: Revisions): boolean {
  return goal.sourceKeys.some(
    (key) => newest.has(key) && newest.get(key)?.revision !== release.revisions.get(key)?.revision,
  );
}

/** A hint about a source that can't be resolved waits until it can. If none can be resolved, the whole set waits. */
export function canBeSettled(
  { app: { goal, release } }: Hint,
  unresolved: ReadonlyMap<string, string> | undefined,
): boolean {
  if (!unresolved?.size || [...release.revisions.keys()].every((key) => unresolved.has(key))) return true;
  return !goal.sourceKeys.some((key) => unresolved.has(key));
}

function commitsIn({ apps, builder }: LanePlan, accepts: Accepts): LiveApp[] {
  if (accepts === 'noCommit') return [];
  const reporting = apps.where(reportsAnotherCommit);
  if (accepts === 'anyCommit') return reporting.list();
  const changed = reporting.where(isChangedByCommit, builder).list();
  return changed.filter(
    (app) =>
      !differsOnlyByHand(app, apps) && !(accepts === 'commitsThatChangeTheLane' && mayOnlyLackTheRelease(app, builder)),
  );
}

/**
 * An Application that is skipped, tolerated or stuck in its sync may lack the release, and is then OutOfSync at every later commit. Among lanes
 * most of those are for other lanes, and must not end the skip or repeat the failure. A rendering tells.
 */
function mayOnlyLackTheRelease({ exemption, member, live, goal }: LiveApp, builder: PlanBuilder): boolean {
  const { version } = live.comparison;
  const mayLackIt = exemption !== undefined || isStuck(live, builder);
  if (!mayLackIt || version === undefined || live.comparison.status === 'Unknown') return false;
  const { spec } = live;
  const result = builder.render(renderRequest(member, { spec, version: goal.version }, { spec, version }));
  return !result || result.is === 'same';
}

function reportsAnotherCommit(app: App): app is LiveApp {
  if (!isLive(app) || app.exemption === 'Held' || app.live.pinnedTo) return false;
  return app.release.mode === 'forward' ? reportsAnotherVersion(app) : reportsOtherRevisions(app);
}

/** In a rollback the goal is the previous version, but it is the release's revisions that a new commit differs from. */
function reportsOtherRevisions({ live, goal, release }: LiveApp): boolean {
  const { version } = live.comparison;
  return (
    !live.refreshing &&
    version !== undefined &&
    revisionsOfVersion(version).join() !== revisionsFor(goal, release.revisions).join()
  );
}

/** Whether the other commit seems to change an Application that the release has reached. */
function isChangedByCommit(app: LiveApp, builder: PlanBuilder): boolean {
  const { live, goal, state, release } = app;
  const { status, version, error } = live.comparison;
  const atRest = release.complete && !isPending(app);
  // The commit may have broken its manifests. But on a cluster that is offline, every commit would look like that.
  if (status === 'Unknown') return atRest && !isClusterUnreachable(error);
  if (version === undefined) return false;
  // A spec that a person has edited and synced stays until the next release, so no comparison of the release's own spec will come.
  if (live.fingerprint !== goal.fingerprint)
    return (
      atRest && app.progress === 'syncedByHand' && status === 'OutOfSync' && isFresh(app) && reportsOtherRevisions(app)
    );
  if (runs(state, version) && !wasSyncedByHand(state)) return false;
  if (live.operation?.running) {
    return (
      live.operation.version === goal.version && (isStuck(live, builder) || (live.operation.overtaken && isFresh(app)))
    );
  }
  const refreshed = live.record.refresh?.release === release.key;
  const reached = atRest || app.progress === 'passed' || (refreshed && runs(state, goal.version));
  return reached && isFresh(app) && !isInSync(app);
}

function sourcesUnlessSyncedByHand({ state, goal }: App): string[] {
  return wasSyncedByHand(state) ? [] : (goal?.sourceKeys ?? []);
}

/** An Application that was synced by hand is OutOfSync at every commit. That is no sign of a change, and is ignored if untouched Applications track the same sources. */
function differsOnlyByHand({ state, goal }: LiveApp, all: Apps): boolean {
  if (!isLeftAlone(state, goal.version) || state.inSync) return false;
  const trackedByOthers = all.counted(sourcesUnlessSyncedByHand);
  return goal.sourceKeys.every((key) => trackedByOthers.has(key));
}

/** The Applications for whose sake the release must move up: see `stage/proof.ts`. */
function aheadOfRelease({ open, apps }: ReleasePosition, lane: LanePlan): LiveApp[] {
  if (open?.stage.release.mode !== 'forward' || open.stoppedBy.size > 0) return [];
  const unproven = disproven(unprovenBefore(open, apps), lane);
  const hydrated = open.pending.where(isHydratedPast).list();
  return needsProofBySync(unproven, open, lane) ? hydrated : [...unproven, ...hydrated];
}
