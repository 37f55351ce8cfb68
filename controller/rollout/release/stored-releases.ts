/** The list of stored releases in the status: what goes into it, what leaves it, and which snapshots a plan needs. */
import type { PolicySpec } from '../../api/policy.ts';
import type { Release, RolloutSpec, StoredRelease } from '../../api/rollout.ts';
import { sameJson } from '../../lib/merge-patch.ts';
import { hasRunIn, releasesInFlight, storedRelease, type Releases } from './in-flight.ts';
import { returnOf } from './release.ts';
import { pendingRequests } from './requests.ts';
import type { Snapshot, Snapshots } from './snapshot.ts';

/** In a busy repository the newest releases may all be stuck before prod, so each step keeps some of its own. */
export const STORED_RELEASES = { newest: 30, passedByEachStep: 10 };

export function snapshotOfRelease(state: Releases, id: number | undefined, snapshots: Snapshots): Snapshot | undefined {
  return snapshots.get(storedRelease(state, id)?.snapshot ?? '');
}

export function withSnapshot<State extends Releases>(state: State, release: Release, snapshot: Snapshot): State {
  const { id, startedAt, sources } = release;
  const before = storedRelease(state, id);
  if (before?.snapshot === snapshot.id) return state;
  const { passed = [], untried } = before ?? {};
  const entry = {
    id,
    startedAt,
    revision: sources[0]?.revision,
    snapshot: snapshot.id,
    passed,
    ...(untried && { untried }),
  };
  return { ...state, storedReleases: [entry, ...(state.storedReleases ?? []).filter((other) => other.id < id)] };
}

export function withPassed<State extends Releases>(
  state: State,
  id: number,
  passed: number[],
  untriedSteps: number[],
): State {
  const before = storedRelease(state, id);
  const untried = passed.filter((step) => untriedSteps.includes(step));
  if (!before || sameJson([before.passed, before.untried ?? []], [passed, untried])) return state;
  const after = { ...before, passed, untried: untried.length > 0 ? untried : undefined };
  return { ...state, storedReleases: state.storedReleases?.map((one) => (one === before ? after : one)) };
}

export function withoutPass<State extends Releases>(state: State, id: number, step: number): State {
  const { passed = [], untried = [] } = storedRelease(state, id) ?? {};
  const others = passed.filter((other) => other !== step);
  return withPassed(state, id, others, untried);
}

export function withoutOldReleases<State extends Releases>(state: State): State {
  const { storedReleases: all = [], stages = [] } = state;
  if (all.length <= STORED_RELEASES.newest) return state;
  const inUse = new Set([
    ...releasesInFlight(state).flatMap((release) => [release.id, returnOf(release)?.to]),
    ...stages.flatMap(({ runs, ranBefore }) => [runs, ranBefore]),
  ]);
  const lastPassed = (step: number): StoredRelease[] =>
    all.filter((one) => hasRunIn(one, step)).slice(0, STORED_RELEASES.passedByEachStep);
  const recent = new Set([...all.slice(0, STORED_RELEASES.newest), ...stages.flatMap(({ step }) => lastPassed(step))]);
  return { ...state, storedReleases: all.filter((one) => recent.has(one) || inUse.has(one.id)) };
}

/** Without `Pipeline` and without a rollback to a stored release, a plan needs none. */
export function snapshotsNeeded(state: Releases, spec: RolloutSpec, policy: PolicySpec | undefined): string[] {
  const several = policy?.onNewRelease === 'Pipeline' || Boolean(state.earlierReleases?.length);
  const ids = releasesInFlight(state).flatMap((release) => [
    several ? release.id : undefined,
    returnOf(release)?.to,
    ...pendingRequests(spec, release).map(({ to }) => to),
  ]);
  return ids.flatMap((id) => storedRelease(state, id)?.snapshot ?? []);
}
