/** Records since when each Application lacks the spec that its set has for it. `changes.ts` reads that, maybe in another shard. */
import type { Release } from '../../api/rollout.ts';
import type { AppState, Ledger, SpecChange } from '../../api/stored/app-state.ts';
import type { Observed } from '../../argocd/application/observed.ts';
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
 * for any time. Returns the same ledger if nothing changes.
 */
export function withPendingSpecs(
  state: RolloutState,
  before: Ledger,
  generated: Members,
  apps: Apps,
  changedAfter: number,
): Ledger {
  const { ledger } = state;
  const outdatedAt = Object.fromEntries(
    releasesInFlight(state).flatMap((one) =>
      one.outdatedAt ? [[Date.parse(one.startedAt), Date.parse(one.outdatedAt)]] : [],
    ),
  );
  const inputs = [reading(ledger, before, apps), changedAfter, outdatedAt];
  const changed = generated.transformed(withPendingSpec, inputs, (member, name) => {
    const [own, app] = [ledger.get(name), apps.get(name)];
    const startedAt = app ? startOf(app.release.key) : -1;
    const times = {
      changedAfter: before.has(name) ? changedAfter : 0,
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

/**
 * Where an Application stands with the spec that its set has for it now.
 * - `runs`: it was synced with that spec, or has passed with it.
 * - `rolledBack`: a rollback takes that spec away, or leaves the Application without it.
 * - `replacedByOlderRelease`: in a pipeline, the template went from A to B and back to A. The Application had passed A, and its step has
 *   now taken the release with B.
 * - `newerThanItsRelease`: the Application has passed its release, so the spec that it lacks came after that release.
 * - `lacks`: it has yet to get that spec, or to be synced with it.
 */
type SpecState = 'runs' | 'rolledBack' | 'replacedByOlderRelease' | 'newerThanItsRelease' | 'lacks';

interface Times {
  /** The earliest time at which the set's last change can have been made. */
  changedAfter: number;
  /** The earliest time at which the set can have had a newer spec than the Application's release. */
  afterRelease: number;
}

function withPendingSpec(state: AppState, { live, target }: Member, app: App | undefined, times: Times): AppState {
  if (!live || !target) return state;
  if (live.fingerprint === target.fingerprint && !state.pendingSpec) return state;
  const spec = specStateOf(state, live, target.fingerprint, app);
  if (spec === 'runs') return reduce(state, { is: 'specTaken' });
  const change = pendingChange(spec, state, { live: live.fingerprint, goal: app?.goal?.fingerprint }, times);
  const hasTakenAnOlderOne = spec === 'newerThanItsRelease' && state.pendingSpec?.from !== change.from;
  return reduce(hasTakenAnOlderOne ? reduce(state, { is: 'specTaken' }) : state, { is: 'specPending', change });
}

function specStateOf(state: AppState, live: Observed, wanted: string, app: App | undefined): SpecState {
  const hasPassedIt = fingerprintIn(passedVersion(state) ?? '') === wanted;
  const goal = app?.goal;
  const hasIt = live.fingerprint === wanted;
  const goesBack = goal?.direction === 'back';
  if (!hasIt && goesBack && goal.fingerprint !== state.wantedSpec) return 'rolledBack';
  if (!hasIt && !goesBack && hasPassedIt && goal?.fingerprint === live.fingerprint) return 'replacedByOlderRelease';
  if (hasPassedIt || (hasIt && runsItsSpec(state, live))) return 'runs';
  return app?.progress === 'passed' && app.goal.direction === 'forward' ? 'newerThanItsRelease' : 'lacks';
}

/** A successful sync is enough, since a newer release may take over between the sync and the pass. */
function runsItsSpec({ lastSync, resync }: AppState, { comparison, fingerprint }: Observed): boolean {
  if (comparison.status === 'Synced' && comparison.version !== undefined) return true;
  return lastSync?.is === 'succeeded' && !resync && fingerprintIn(lastSync.version) === fingerprint;
}

/** A spec that the Application had and loses is as old as it was then, however new the set's last change is. */
function pendingChange(
  spec: Exclude<SpecState, 'runs'>,
  { pendingSpec, takenSpec }: AppState,
  fingerprints: { live: string; goal?: string },
  { changedAfter, afterRelease }: Times,
): SpecChange {
  const { live, goal } = fingerprints;
  switch (spec) {
    case 'rolledBack':
      // If it returns past more changes than the last two, nothing says how old the first of them is.
      return [pendingSpec, takenSpec].find((change) => change?.from === goal) ?? { from: goal, since: 0 };
    case 'replacedByOlderRelease':
      return pendingSpec ?? { from: live, since: Math.min(changedAfter, afterRelease) };
    case 'newerThanItsRelease':
      return { from: live, since: Math.max(pendingSpec?.since ?? changedAfter, afterRelease) };
    case 'lacks':
      return pendingSpec ?? { from: live, since: changedAfter };
  }
}
