/** Records since when each Application lacks the spec that its set has for it. `changes.ts` reads that, maybe in another shard. */
import type { Release } from '../../api/rollout.ts';
import type { AppState, Ledger } from '../../api/stored/app-state.ts';
import { fingerprintIn } from '../../argocd/application/version.ts';
import { reading } from '../../lib/sorted-map.ts';
import type { App, Apps } from '../application/app.ts';
import { reduce } from '../application/reducer.ts';
import { passedVersion } from '../application/state.ts';
import { releasesInFlight } from '../release/in-flight.ts';
import { startOf, timestamp } from '../release/release.ts';
import { withRelease, type RolloutState } from '../release/rollout-state.ts';
import type { Member, Members } from '../topology/member.ts';

/**
 * `generated` are the members as the set has them now, and `apps` as the releases of their stages do. Any new spec was made after
 * `changedAfter`, if the Application was in the ledger `before`. One that comes back after it was dropped may have lacked its spec
 * for any time, and so may one that is rolled back past more than one release. Returns the same ledger if nothing changes.
 */
export function withPendingSpecs(
  state: RolloutState,
  before: Ledger,
  generated: Members,
  apps: Apps,
  changedAfter: number,
): Ledger {
  const { ledger, history } = state;
  const followsUnfinished = (history[0]?.outcome ?? 'Completed') !== 'Completed';
  const outdatedAt = Object.fromEntries(
    releasesInFlight(state).flatMap((one) =>
      one.outdatedAt ? [[Date.parse(one.startedAt), Date.parse(one.outdatedAt)]] : [],
    ),
  );
  const inputs = [reading(ledger, before, apps), changedAfter, followsUnfinished, outdatedAt];
  const changed = generated.transformed(withPendingSpec, inputs, (member, name) => {
    const [own, app] = [ledger.get(name), apps.get(name)];
    const isOfAnyAge = !before.has(name) || mayLoseSeveralReleases(app, followsUnfinished);
    const startedAt = app ? startOf(app.release.key) : -1;
    const times = {
      changedAfter: isOfAnyAge ? 0 : changedAfter,
      afterRelease: outdatedAt[startedAt] ?? startedAt + 1,
    };
    const next = own && withPendingSpec(own, member, app, times);
    return next === own ? undefined : next;
  });
  return ledger.overlaid(changed);
}

/**
 * In a pipeline a step may take a release long after the set has had newer specs, so each release notes when that began. Call this
 * whenever the set's specs may differ from those of the newest release. Returns the same state if that is already noted.
 */
export function withOutdatedReleases(state: RolloutState, changedAfter: number): RolloutState {
  // `changedAfter` may be before the release's start, if the set was edited while its sources were resolved. After a restart it is 0.
  const since = ({ startedAt }: Release): number => changedAfter || Date.parse(startedAt) + 1;
  return releasesInFlight(state)
    .filter(({ outdatedAt }) => outdatedAt === undefined)
    .map((release) => ({ ...release, outdatedAt: timestamp(since(release)) }))
    .reduce(withRelease, state);
}

/** `followsUnfinished`: the last release that has ended did not complete, so the Application may return to before that one too. */
function mayLoseSeveralReleases(app: App | undefined, followsUnfinished: boolean): boolean {
  return app?.goal?.direction === 'back' && (followsUnfinished || app.release.undoesFrom < startOf(app.release.key));
}

interface Times {
  changedAfter: number;
  /** The earliest time at which the set can have had a newer spec than the Application's release. */
  afterRelease: number;
}

function withPendingSpec(
  state: AppState,
  { live, target }: Member,
  app: App | undefined,
  { changedAfter, afterRelease }: Times,
): AppState {
  if (!live || !target) return state;
  const hasIt = live.fingerprint === target.fingerprint;
  if (hasIt && state.specPendingSince === undefined) return state;
  const isInSync = hasIt && live.comparison.status === 'Synced' && live.comparison.version !== undefined;
  const hasPassedIt = fingerprintIn(passedVersion(state) ?? '') === target.fingerprint;
  const pending = (since: number): AppState => reduce(state, { is: 'specPending', since });
  // What it lacks is then as old as the spec that it loses, however new the set's last change is.
  if (!hasIt && app && goesToAnOlderSpec(app, state, hasPassedIt)) {
    const lost = app.goal?.direction === 'back' ? [state.lastSpecSince ?? 0, startOf(app.release.key)] : [afterRelease];
    return pending(state.specPendingSince ?? Math.min(changedAfter, ...lost));
  }
  // A newer release may take over between its sync and its pass.
  const synced = state.lastSync?.is === 'succeeded' && !state.resync ? state.lastSync.version : '';
  const wasSynced = hasIt && fingerprintIn(synced) === target.fingerprint;
  if (isInSync || wasSynced || hasPassedIt) return reduce(state, { is: 'specTaken' });
  // If it has passed a release with an older spec, then what it still lacks came after that release.
  const earliest = app?.progress === 'passed' && app.goal.direction === 'forward' ? afterRelease : 0;
  return pending(Math.max(state.specPendingSince ?? changedAfter, earliest));
}

/**
 * A rollback takes the release's spec away again. So can a pipeline: if the template goes from A to B and back to A, a step that has
 * passed A may still take the release with B.
 */
function goesToAnOlderSpec({ goal, live }: App, { wantedSpec }: AppState, hasPassedTheSetsSpec: boolean): boolean {
  if (goal?.direction === 'back') return goal.fingerprint !== wantedSpec;
  return hasPassedTheSetsSpec && goal?.fingerprint === live?.fingerprint;
}
