/** `onNewRelease: Pipeline`: whether a set can be pipelined, and which Applications and specs each of its stages then has. */
import type { PolicySpec } from '../../api/policy.ts';
import type { Release } from '../../api/rollout.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import type { QueryContext } from '../../lib/sorted-queries.ts';
import { inStep, type Member, type Members } from '../topology/member.ts';
import type { Step } from '../topology/steps.ts';
import { releaseOfStep, releasesInFlight, type Releases } from './in-flight.ts';
import type { ActiveStage } from './on-new-release.ts';
import { digestOfRevisions, returnOf, revisionsIn } from './release.ts';
import { targetFrom, withStoredSpec, type Snapshot, type Snapshots, type Specs } from './snapshot.ts';
import type { Unresolved } from './sources.ts';
import { snapshotOfRelease } from './stored-releases.ts';

/** The status holds the sources of every release in flight, and must stay well under etcd's limit. */
const SOURCES_IN_FLIGHT = 3_000;
const LONGEST_QUEUE = 30;

export interface PipelineInput {
  policy?: PolicySpec;
  steps: Step[];
  /** As the set generates them now. */
  members: Members;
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
  const unpinned = input.members.where(isUnpinned).first();
  if (unpinned) return `${unpinned.name} can't be pinned`;
  const shared = input.members.where(keepsIgnoredField).first();
  if (shared) return `a stored spec would undo what another writer has set in an ignored field of ${shared.name}`;
  if (queueLimitOf(input) > 0) return undefined;
  return `its sources, counted twice for each step and once more, are over ${SOURCES_IN_FLIGHT}`;
}

const isUnpinned = ({ target }: Member): boolean => target !== undefined && !target.pinned;
const keepsIgnoredField = ({ target }: Member): boolean => target?.keepsIgnoredField === true;

/** The set is pipelined, or will be once its releases have snapshots. A change of lanes leaves them without. */
export function isMeantAsPipeline(input: Pick<PipelineInput, 'policy' | 'members' | 'state' | 'steps'>): boolean {
  return input.policy?.onNewRelease === 'Pipeline' && whyNotPipelined(input) === undefined;
}

/** Returns nothing unless the set is pipelined now. That also takes the snapshot of every release in flight. */
export function newestSnapshotInPipeline(input: PipelineInput): Snapshot | undefined {
  const { state, snapshots } = input;
  if (!isMeantAsPipeline(input)) return undefined;
  const all = releasesInFlight(state).map(({ id }) => snapshotOfRelease(state, id, snapshots));
  return all.includes(undefined) ? undefined : all[0];
}

/** What a step's release has for its Applications. */
interface StepRelease {
  release: Release;
  specs?: Specs;
}

/** `onSteps` has an entry for each step, or none for one that is left out. */
interface OnReleases extends QueryContext {
  onSteps: (StepRelease | undefined)[];
  unresolved?: Unresolved;
}

export function membersOnTheirReleases(input: PipelineInput): Members {
  return membersOn((step) => releaseOfStep(input.state, step), input.members, input);
}

/** The step's Applications that the release has, with its specs. */
export function membersOfStepIn(release: Release, step: number, input: PipelineInput): Members {
  return membersOn((other) => (other === step ? release : undefined), inStep(input.members, step), input);
}

function membersOn(releaseOf: (step: number) => Release | undefined, members: Members, input: PipelineInput): Members {
  const { steps, state, snapshots, unresolved } = input;
  const onSteps = steps.map(({ number }): StepRelease | undefined => {
    const release = releaseOf(number);
    if (!release) return undefined;
    const { specs } = snapshotOfRelease(state, release.id, snapshots) ?? {};
    return { release, specs };
  });
  const identity = onSteps.flatMap((one) => [
    ...[one?.release.id, one?.specs],
    one && digestOfRevisions(revisionsIn(one.release.sources)),
  ]);
  const dropped = onSteps.flatMap((one, index) => (one ? droppedButStillIn(one.release, index + 1, input) : []));
  return members
    .mapped(onItsRelease, { identity: [...identity, unresolved], onSteps, unresolved })
    .with(dropped.map((member) => [member.name, member]));
}

function onItsRelease(member: Member, { onSteps, unresolved }: OnReleases): Member | undefined {
  const { release, specs } = onSteps[member.step - 1] ?? {};
  if (!release || (specs && !specs.has(member.name))) return undefined;
  if (!specs || !member.target) return member;
  const stored = specs.get(member.name);
  if (!stored) return { ...member, target: undefined, problem: `release ${release.id} has no spec for it` };
  const inRelease = withStoredSpec(member, stored);
  const revisions = revisionsIn(release.sources);
  const key = inRelease.target?.sourceKeys.find((one) => !revisions.has(one));
  if (key === undefined) return inRelease;
  const problem = unresolved?.get(key) ?? `release ${release.id} has no revision for it`;
  return { ...member, target: undefined, problem, unresolved: true };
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
