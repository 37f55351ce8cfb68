/** `dependsOn`: the sets that must have passed a release's revisions before this set gives them to any more Applications. */
import type { Release, RolloutStatus } from '../../api/rollout.ts';
import { sourceKey } from '../../argocd/application/sources.ts';
import { activeReleaseOf } from './release.ts';

/** What is known of another set in the namespace. It comes from its ApplicationSetRollout, so another shard may run it. */
export interface OtherSet {
  status?: Pick<RolloutStatus, 'phase' | 'reason' | 'observedSetGeneration' | 'release' | 'history' | 'lanes'>;
  /** The statuses of its lanes, if it has lanes and they have been read. */
  lanes?: Pick<RolloutStatus, 'release' | 'history'>[];
  /** Known only for a set of this controller. */
  generation?: number;
  dependsOn: string[];
  /** The time after which it has already been asked to begin a release. */
  awaitedSince?: number;
}

/** By name: the sets in `dependsOn`, and the sets that those depend on. */
export type OtherSets = ReadonlyMap<string, OtherSet>;

/** A set that has yet to pass the release. */
export interface Dependency {
  why: string;
  /** It has gone on to other revisions without passing these, so only a new release can end the wait. */
  overtaken?: boolean;
  /** Its name and its release, if it is complete at other revisions. */
  other?: { name: string; release: Release };
}

export function firstUnfinished(names: string[], others: OtherSets, ours: Release | undefined): Dependency | undefined {
  for (const name of names) {
    const { status, generation, lanes = [] } = others.get(name) ?? {};
    if (!status)
      return {
        why: `${name} has no rollout. Create it as a RollingSync set, or take it out of the policy's dependsOn`,
      };
    const { phase, reason } = status;
    if (phase !== 'Completed') return { why: `${name} is ${phase} (${reason})` };
    if (generation !== undefined && generation !== status.observedSetGeneration)
      return { why: `${name} has just changed` };
    if (status.lanes && lanes.length !== status.lanes.completed) return { why: `${name} has just changed` };
    const unpassed = (status.lanes ? lanes : [status]).flatMap(({ release, history }) =>
      ours && release && !hasPassed(ours, release, history) ? release : [],
    );
    // A lane that is behind can be asked for a release, which is of no use once another has overtaken ours.
    const release = unpassed.sort((a, b) => Date.parse(a.startedAt) - Date.parse(b.startedAt)).at(-1);
    if (!ours || !release) continue;
    const other = { name, release };
    const behind = !release.unproven && Date.parse(release.startedAt) < Date.parse(ours.startedAt);
    return behind
      ? { why: `${name} has yet to roll out this commit`, other }
      : { why: `${name} has gone on to another commit without passing this one`, overtaken: true, other };
  }
  return undefined;
}

/** Whether the other set has completed a release with our revision of every source that the two sets share. */
function hasPassed(ours: Release, theirs: Release, history: RolloutStatus['history']): boolean {
  const { revisions } = activeReleaseOf(ours);
  const shared = theirs.sources.map(sourceKey).filter((key) => revisions.has(key));
  const completed = [theirs, ...history.filter(({ outcome }) => outcome === 'Completed')];
  return (
    shared.length === 0 ||
    completed.some(({ sources, unproven }) => {
      const passed = new Map(sources.map((source) => [sourceKey(source), source.revision]));
      return !unproven && shared.every((key) => passed.get(key) === revisions.get(key)?.revision);
    })
  );
}

/** Asks another set to begin a release after this time. */
export interface ReleaseRequest {
  set: string;
  since: number;
}

/** A commit that changes nothing in the other set starts no release there, so one is asked for, once. */
export function releaseRequestFor({ other }: Dependency, ours: Release, others: OtherSets): ReleaseRequest | undefined {
  if (!other) return undefined;
  const since = Math.max(Date.parse(ours.startedAt), Date.parse(other.release.startedAt) + 1);
  return (others.get(other.name)?.awaitedSince ?? 0) >= since ? undefined : { set: other.name, since };
}

/** The names along a cycle that leads back to the set. */
export function cycleThrough(start: string, dependsOn: string[], others: OtherSets): string[] | undefined {
  const paths = new Map([[start, [start]]]);
  for (const [name, path] of paths) {
    for (const next of name === start ? dependsOn : (others.get(name)?.dependsOn ?? [])) {
      if (next === start) return [...path, start];
      if (!paths.has(next)) paths.set(next, [...path, next]);
    }
  }
  return undefined;
}
