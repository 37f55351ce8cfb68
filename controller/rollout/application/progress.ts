/** Decides how far an existing Application is from its goal. The first rule that applies gives the answer. */
import { fingerprintIn } from '../../argocd/application/version.ts';
import { hasSpecOf, type LiveApp, type LiveProgress } from './app.ts';
import { isFresh, isInSync, wouldPruneAll } from './comparison.ts';
import { nextRecreation } from './recreation.ts';
import { isLeftAlone, lastSyncFailed, passedVersion, runs } from './state.ts';

export type Facts = Pick<LiveApp, 'live' | 'goal' | 'state' | 'release'>;

/** After so many refreshes in a row, a comparison that still doesn't fit the goal counts as failed. */
const MAX_REFRESHES = 4;
/** During a refresh these count as `needsComparison`, since they would move the rollout on. A failure stays as it is. */
const AWAITING_REFRESH: LiveProgress[] = ['passed', 'needsSync', 'restarting'];

/** `stale` means that the repository has contradicted the last comparison. */
export function progressOf(facts: Facts, stale: boolean): LiveProgress {
  const { live, goal, state } = facts;
  if (nextRecreation(facts)) return 'recreating';
  const running = fromRunningOperation(facts);
  if (running) return running;
  if (passedVersion(state) === goal.version) return 'passed';
  if (recreationFailed(facts)) return 'syncFailed';
  if (!hasSpecOf(live, goal)) return isLeftAlone(state, goal.version) ? 'syncedByHand' : 'needsSpec';
  if (failedInThisRelease(facts)) return 'syncFailed';
  const progress = withoutUsableComparison(facts, stale) ?? fromComparison(facts);
  // Without its pins it is compared with the newest commit, and that may be what can't be rendered.
  if (progress === 'uncomparable' && goal.pinned && !live.pinnedTo) return 'needsSpec';
  if (progress === 'needsComparison' && isDegradedByItsSync(facts)) return 'unhealthy';
  return live.refreshing && AWAITING_REFRESH.includes(progress) ? 'needsComparison' : progress;
}

/** Health is that of what runs, whichever commit Argo CD compares it with. So a commit for others does not lift the halt. */
function isDegradedByItsSync(facts: Facts): boolean {
  const { live, goal, state } = facts;
  const isSynced = state.lastSync?.is === 'succeeded' && state.lastSync.version === goal.version && !state.resync;
  return live.health === 'Degraded' && isSynced && hadItsSync(facts) && isFresh(facts);
}

/** A release syncs an Application once. */
export function hadItsSync({ live: { record }, goal, state, release }: Facts): boolean {
  return (
    state.manualSync?.is !== 'overruled' && record.sync?.release === release.key && record.sync.version === goal.version
  );
}

function fromRunningOperation({ live: { operation }, goal, state }: Facts): LiveProgress | undefined {
  if (!operation?.running) return undefined;
  const selfHeal = operation.release !== undefined && operation.effect === 'partial';
  if (selfHeal && passedVersion(state) === goal.version) return undefined;
  // Argo CD is retrying. A failing sync of ours to an older version is about to be terminated, and does not count.
  return operation.failing && (operation.version === goal.version || !operation.release) ? 'syncFailed' : 'syncing';
}

/** If recreating a resource that was already Synced fails, only the operation shows it. An example is a Job that had to run again. */
function recreationFailed({ live: { operation }, release }: Facts): boolean {
  return operation?.forced === true && operation.failing && operation.release === release.key;
}

function failedInThisRelease(facts: Facts): boolean {
  const { lastSync } = facts.state;
  return lastSync?.is === 'failed' && (lastSync.release === facts.release.key || hadItsSync(facts));
}

/**
 * Commits have no order, so a comparison with another revision may be older or newer than the release. It counts only if it
 * follows a refresh that we asked for during the release, which makes it newer.
 */
function withoutUsableComparison(facts: Facts, stale: boolean): LiveProgress | undefined {
  const { comparison, record, refreshing } = facts.live;
  const refreshes = record.refresh?.release === facts.release.key ? record.refresh.tries : 0;
  const failed = comparison.status !== 'Synced' && comparison.status !== 'OutOfSync';
  const oneOfOursHasEnded = refreshes > (refreshing ? 1 : 0);
  if (failed && oneOfOursHasEnded) return 'uncomparable';
  const fits = comparison.version === facts.goal.version || (refreshes > 0 && !stale && !refreshing);
  if (failed || comparison.version === undefined || !fits)
    return refreshes >= MAX_REFRESHES ? 'uncomparable' : 'needsComparison';
  return isFresh(facts) ? undefined : 'settling';
}

function fromComparison(facts: Facts): LiveProgress {
  const { live, goal, state } = facts;
  const exact = live.comparison.version === goal.version;
  const inSync = isInSync(facts);
  const syncIsDue = lastSyncFailed(state) || state.resync !== undefined || !(inSync || runs(state, goal.version));
  if (syncIsDue && isLeftAlone(state, goal.version)) return 'syncedByHand';
  if (syncIsDue && !hadItsSync(facts)) return exact && wouldPruneAll(live, goal) ? 'wouldPruneAll' : 'needsSync';
  if (syncIsDue || (exact && !inSync)) return live.health === 'Degraded' ? 'unhealthy' : 'outOfSync';
  if (goal.treatment?.restartOnConfigChange && live.record.restart && !live.record.restart.done) return 'restarting';
  // An Application that the release does not change keeps its pass, whatever its health is now.
  const unchanged = inSync && fingerprintIn(passedVersion(state) ?? '') === goal.fingerprint;
  return unchanged || live.health === 'Healthy' ? 'passed' : 'unhealthy';
}
