/** `onNewRelease: Pipeline`: whether a set can be pipelined, and which Applications and specs each of its stages then has. */
import type { PolicySpec } from '../../api/policy.ts';
import type { Release } from '../../api/rollout.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import type { Member } from '../topology/member.ts';
import type { Step } from '../topology/steps.ts';
import { releaseOfStep, releasesInFlight, type Releases } from './in-flight.ts';
import type { ActiveStage } from './on-new-release.ts';
import { returnOf, revisionsIn } from './release.ts';
import { targetFrom, withStoredSpec, type Snapshot, type Snapshots } from './snapshot.ts';
import type { Unresolved } from './sources.ts';
import { snapshotOfRelease } from './stored-releases.ts';

/** The status holds the sources of every release in flight, and must stay well under etcd's limit. */
const SOURCES_IN_FLIGHT = 3_000;
const LONGEST_QUEUE = 30;

export interface PipelineInput {
  policy?: PolicySpec;
  steps: Step[];
  /** As the set generates them now. */
  members: Member[];
  /** The Applications that the set no longer generates, and that are yet to be deleted. */
  dropped: (Member & { live: Observed })[];
  state: Releases;
  snapshots: Snapshots;
  unresolved?: Unresolved;
}

/** How many releases may be queued, beside the one that each step runs and the one that it is offered. */
export function queueLimitOf({ state, steps }: Pick<PipelineInput, 'state' | 'steps'>): number {
  const sources = Math.max(1, ...releasesInFlight(state).map((release) => release.sources.length));
  return Math.min(LONGEST_QUEUE, Math.floor(SOURCES_IN_FLIGHT / sources) - 2 * steps.length);
}

/** Completes "The set is not pipelined, since ...". */
export function whyNotPipelined(input: Pick<PipelineInput, 'members' | 'state' | 'steps'>): string | undefined {
  const unpinned = input.members.find(({ target }) => target && !target.pinned);
  if (unpinned) return `${unpinned.name} can't be pinned`;
  const shared = input.members.find(({ target }) => target?.keepsIgnoredField);
  if (shared) return `a stored spec would undo what another writer has set in an ignored field of ${shared.name}`;
  if (queueLimitOf(input) > 0) return undefined;
  return `its sources, counted twice for each step and once more, are over ${SOURCES_IN_FLIGHT}`;
}

/** Returns nothing unless the set is pipelined now. That also takes the snapshot of every release in flight. */
export function newestSnapshotInPipeline(input: PipelineInput): Snapshot | undefined {
  const { policy, state, snapshots } = input;
  if (policy?.onNewRelease !== 'Pipeline' || whyNotPipelined(input) !== undefined) return undefined;
  const all = releasesInFlight(state).map(({ id }) => snapshotOfRelease(state, id, snapshots));
  return all.includes(undefined) ? undefined : all[0];
}

/** Sorted by name. */
export function membersOnTheirReleases(input: PipelineInput): Member[] {
  const members = input.steps.flatMap(({ number }) => {
    const release = releaseOfStep(input.state, number);
    return release ? membersOfStepIn(release, number, input) : [];
  });
  return members.sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** The step's Applications that the release has, with its specs. */
export function membersOfStepIn(release: Release, step: number, input: PipelineInput): Member[] {
  const { specs } = snapshotOfRelease(input.state, release.id, input.snapshots) ?? {};
  const all = input.members.filter((member) => member.step === step);
  if (!specs) return all;
  const known = all.filter(({ name }) => specs.has(name));
  // A step that was empty for the release has not tried it. Now that it has Applications, it must not let the release through.
  const members = known.length === 0 && !release.completedAt ? all : known;
  const revisions = revisionsIn(release.sources);
  const generated = members.map((member) => {
    const stored = specs.get(member.name);
    if (!member.target) return member;
    if (!stored) return { ...member, target: undefined, problem: `release ${release.id} has no spec for it` };
    const inRelease = withStoredSpec(member, stored);
    const key = inRelease.target?.sourceKeys.find((one) => !revisions.has(one));
    if (key === undefined) return inRelease;
    const problem = input.unresolved?.get(key) ?? `release ${release.id} has no revision for it`;
    return { ...member, target: undefined, problem, unresolved: true };
  });
  return [...generated, ...droppedButStillIn(release, step, input)];
}

/** A dropped Application belongs to its step for as long as the step's release has it, or the release that the step returns to. */
function droppedButStillIn(
  release: Release,
  step: number,
  { dropped, state, snapshots, policy }: PipelineInput,
): Member[] {
  const back = returnOf(release);
  const ids = [release.id, back && step >= back.fromStep ? back.to : undefined];
  return dropped.flatMap((member) => {
    const [stored] = ids.flatMap((id) => snapshotOfRelease(state, id, snapshots)?.specs.get(member.name) ?? []);
    return stored && member.step === step ? { ...member, target: targetFrom(stored, member.live, policy) } : [];
  });
}

/** Those of the set's dropped Applications that are in the stage, and that its release no longer has. */
export function droppedBy({ step, release }: ActiveStage, { dropped, state, snapshots }: PipelineInput): string[] {
  const { specs } = snapshotOfRelease(state, release.stored.id, snapshots) ?? {};
  return dropped.flatMap((one) => (one.step === step && !specs?.has(one.name) ? one.name : []));
}
