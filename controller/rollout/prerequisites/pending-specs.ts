/** Records since when each Application lacks the spec that its set has for it. `changes.ts` reads that, maybe in another shard. */
import type { AppState, Ledger } from '../../api/stored/app-state.ts';
import { fingerprintIn } from '../../argocd/application/version.ts';
import { reading } from '../../lib/sorted-map.ts';
import type { App, Apps } from '../application/app.ts';
import { reduce } from '../application/reducer.ts';
import { passedVersion } from '../application/state.ts';
import { startOf } from '../release/release.ts';
import type { Member, Members } from '../topology/member.ts';

/**
 * `generated` are the members as the set has them now, and `apps` as the releases of their stages do. Any new spec was made after
 * `changedAfter`, if the Application was in the ledger `before`. One that comes back after it was dropped may have lacked its spec
 * for any time, and so may one that is rolled back past more than one release. Returns the same ledger if nothing changes.
 */
export function withPendingSpecs(
  ledger: Ledger,
  before: Ledger,
  generated: Members,
  { apps, followsUnfinished }: { apps: Apps; followsUnfinished: boolean },
  changedAfter: number,
): Ledger {
  const inputs = [reading(ledger, before, apps), changedAfter, followsUnfinished];
  const changed = generated.transformed(withPendingSpec, inputs, (member, name) => {
    const state = ledger.get(name);
    const isOfAnyAge = !before.has(name) || mayLoseSeveralReleases(apps.get(name), followsUnfinished);
    const next = state && withPendingSpec(state, member, apps, isOfAnyAge ? 0 : changedAfter);
    return next === state ? undefined : next;
  });
  return ledger.overlaid(changed);
}

/** `followsUnfinished`: the last release that has ended did not complete, so the Application may return to before that one too. */
function mayLoseSeveralReleases(app: App | undefined, followsUnfinished: boolean): boolean {
  return app?.goal?.direction === 'back' && (followsUnfinished || app.release.undoesFrom < startOf(app.release.key));
}

function withPendingSpec(state: AppState, { name, live, target }: Member, apps: Apps, changedAfter: number): AppState {
  if (!live || !target) return state;
  const hasIt = live.fingerprint === target.fingerprint;
  if (hasIt && state.specPendingSince === undefined) return state;
  const isInSync = hasIt && live.comparison.status === 'Synced' && live.comparison.version !== undefined;
  const app = apps.get(name);
  const hasPassedIt = fingerprintIn(passedVersion(state) ?? '') === target.fingerprint;
  // What it lacks is then as old as its release, however new the set's last change is.
  if (!hasIt && app && goesToAnOlderSpec(app, state, hasPassedIt)) {
    const since = state.specPendingSince ?? Math.min(changedAfter, startOf(app.release.key));
    return reduce(state, { is: 'specPending', since });
  }
  // A newer release may take over between its sync and its pass.
  const synced = state.lastSync?.is === 'succeeded' && !state.resync ? state.lastSync.version : '';
  const wasSynced = hasIt && fingerprintIn(synced) === target.fingerprint;
  const runsIt = isInSync || wasSynced || hasPassedIt;
  // If it has passed a release with an older spec, then what it still lacks came after that release.
  const passedAt = app?.progress === 'passed' && app.goal.direction === 'forward' ? startOf(app.release.key) : -1;
  const since = runsIt ? undefined : Math.max(state.specPendingSince ?? changedAfter, passedAt + 1);
  return reduce(state, { is: 'specPending', since });
}

/**
 * A rollback takes the release's spec away again. So can a pipeline: if the template goes from A to B and back to A, a step that has
 * passed A may still take the release with B.
 */
function goesToAnOlderSpec({ goal, live }: App, { wantedSpec }: AppState, hasPassedTheSetsSpec: boolean): boolean {
  if (goal?.direction === 'back') return goal.fingerprint !== wantedSpec;
  return hasPassedTheSetsSpec && goal?.fingerprint === live?.fingerprint;
}
