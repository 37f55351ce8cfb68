/** Plans the release of a RollingSync set, or says why it is halted, or asks for its sources to be resolved first. */
import type { AppState } from '../api/stored/app-state.ts';
import { syncWindowOf } from '../argocd/sync-windows.ts';
import { SortedMap } from '../lib/sorted-map.ts';
import { inSlices, type Sliced } from '../lib/sorted-queries.ts';
import type { Model, PlanInput } from './model.ts';
import { withOutdatedReleases, withPendingSpecs } from './prerequisites/pending-specs.ts';
import {
  cycleThrough,
  firstUnfinished,
  releaseRequestFor,
  type Dependency,
  type ReleaseRequest,
} from './release/dependencies.ts';
import { frozenGeneratorSources } from './release/on-new-release.ts';
import { activeReleaseOf, hasMoved } from './release/release.ts';
import { pendingRequests } from './release/requests.ts';
import {
  nextPinnedPollAt,
  nextPollAt,
  withEverythingDue,
  type Resolution,
  type Unresolved,
} from './release/sources.ts';
import { withGatesOfDropped } from './pipeline-writes.ts';
import { halted, NOTHING_SELECTED, sourceUnresolved } from './status/report.ts';
import type { Verdict } from './status/verdict.ts';
import { isSelected, type Member, type Members } from './topology/member.ts';
import { stepOf } from './topology/steps.ts';
import { advance, type Advanced } from './transitions/advance.ts';
import { isCurrent } from './transitions/candidate.ts';
import { withCheckResults } from './transitions/progress.ts';
import { promotesSomethingNewer, withVoidedPromotions } from './transitions/requests.ts';
import { Round, type RoundInput } from './transitions/round.ts';

/** A comparison that the repository has contradicted is put to the repository again after this long. */
const STALE_COMPARISON_MS = 180_000;
/** Nothing wakes a set for these, so it looks again after so long: another set's rollout, a cycle's end, a sync window with no end in sight. */
const RECHECK_MS = { dependency: 1_000, otherSets: 10_000, cycle: 10_000, syncWindow: 60_000 };

/** The planner's question. The answer is the change `sourcesResolved`, with members that were generated at those revisions. */
export interface NeedsRevisions {
  is: 'needsRevisions';
  model: Model;
  /** These sources have just failed, and are not to be asked again yet. */
  skip?: Unresolved;
  /** First, the git generators must leave the release's commits, or return to them. */
  generators?: 'unfreeze' | 'freeze';
}

export type RolloutPlan =
  | { is: 'halted'; model: Model; storeFirst: boolean; verdict: Verdict; wakeAt: number }
  | { is: 'advanced'; model: Model; advanced: Advanced; releaseRequest?: ReleaseRequest; wakeAt: number };

/** `resolution` is the answer to the last plan's question, if this plan follows one. */
export function* planRollout(
  given: Model,
  input: PlanInput,
  resolution: Resolution | undefined,
): Sliced<RolloutPlan | NeedsRevisions> {
  const { now } = input;
  const halt = haltByPolicy(input);
  if (halt) return { is: 'halted', ...whileHalted(given, input), ...halt };
  const byLabels = haltByLabels(given, input);
  if (byLabels) return haltedUntilRelabelled(byLabels, given, input);

  const { release } = given.stored;
  const dependency = firstUnfinished(input.config.policy?.dependsOn ?? [], input.otherSets, release);
  const model = withOvertaking(given, dependency, now);
  const { failure } = model.sources;
  if (failure && !resolution && now >= failure.retryAt) return { is: 'needsRevisions', model };

  const roundInput = yield* inSlices(() => roundInputOf(model, input, resolution));
  const forPromotion = yield* inSlices(() => generatorsForPromotion(model, input, { ...roundInput, dependency }));
  if (forPromotion) return { is: 'needsRevisions', skip: failure?.unresolved, ...forPromotion };
  const advanced = yield* advance({ ...roundInput, dependency });
  if (advanced === 'needsRevisions') {
    if (!failure?.total) return { is: 'needsRevisions', model, skip: failure?.unresolved };
    const [cause = ''] = failure.unresolved.values();
    const kept = whileHalted(model, input, withCheckResults({ ...roundInput, dependency }));
    return { is: 'halted', ...kept, verdict: sourceUnresolved(cause), wakeAt: failure.retryAt };
  }
  if (!resolution && needsHeads(advanced, model, now))
    return { is: 'needsRevisions', model, skip: failure?.unresolved };
  const sameRelease = advanced.state.release.id === release?.id;
  if (input.generatorsAreFrozen && !sameRelease) return { is: 'needsRevisions', model, generators: 'unfreeze' };

  const { revisions } = roundInput.candidate ?? model.candidate ?? {};
  const isUnused =
    sameRelease && revisions && !advanced.candidate && hasMoved(activeReleaseOf(advanced.state.release), revisions);
  const next = {
    ...model,
    stored: advanced.state,
    staleComparisons: advanced.lane.staleComparisons,
    candidate: advanced.candidate,
    sources: isUnused ? { ...model.sources, unused: true as const } : model.sources,
  };
  // The other set is asked for a release only once it is certain that our own revisions are the newest.
  const oursAreNewest = sameRelease && model.sources.resolvedAt >= (model.overtakenBy?.seenAt ?? -Infinity);
  const asks = dependency && oursAreNewest && waitsFor(advanced, 'Dependency');
  const releaseRequest = asks ? releaseRequestFor(dependency, advanced.state.release, input.otherSets) : undefined;
  return { is: 'advanced', model: next, advanced, releaseRequest, wakeAt: wakeAtOf(next, advanced, input) };
}

/**
 * Under `Finish`, a promotion may take the git generators to the newest commits, and can be judged in full only there. If it is void,
 * they go back, or their new specs would start a release that nobody has asked for.
 */
function generatorsForPromotion(
  model: Model,
  { generatorsAreFrozen, config }: PlanInput,
  input: RoundInput,
): Pick<NeedsRevisions, 'model' | 'generators'> | undefined {
  const { release } = input.state;
  if (!release || !frozenGeneratorSources(release, config.policy)?.length) return undefined;
  if (pendingRequests(input.spec, release).length === 0) return undefined;
  const round = new Round(input, release);
  if (generatorsAreFrozen) return promotesSomethingNewer(round) ? { model, generators: 'unfreeze' } : undefined;
  const stored = withVoidedPromotions(round);
  return stored && { model: { ...model, stored }, generators: 'freeze' };
}

function needsHeads({ lane: { prerequisites } }: Advanced, { sources, stored }: Model, now: number): boolean {
  return prerequisites?.wantsHeads === true && now >= nextPollAt(sources, stored.release);
}

function haltByPolicy({
  set,
  config,
  policy,
  otherSets,
  now,
}: PlanInput): { verdict: Verdict; wakeAt: number } | undefined {
  const cycle = cycleThrough(set.metadata.name, config.policy?.dependsOn ?? [], otherSets);
  if (cycle) {
    const message = `spec.dependsOn makes a cycle, so the rollout holds: ${cycle.join(' -> ')}. Take one of these out of its RolloutPolicy.`;
    return { verdict: halted('InvalidPolicy', message), wakeAt: now + RECHECK_MS.cycle };
  }
  if (policy?.problem === undefined) return undefined;
  return { verdict: halted('InvalidPolicy', policy.problem), wakeAt: Infinity };
}

function haltByLabels({ members }: Model, { policy, lane, impossibleOrder }: PlanInput): Verdict | undefined {
  if (impossibleOrder !== undefined) {
    const message = `RolloutPolicy ${policy?.name} can't be followed, so the rollout holds: ${impossibleOrder}.`;
    return halted('InvalidPolicy', message);
  }
  return lane || members.size === 0 || members.some(isSelected) ? undefined : NOTHING_SELECTED;
}

/**
 * A commit may fix the labels. But under `Finish`, git generators stay at the release's commits until it completes or halts. So the
 * halt is stored in the release, and the next plan reads the newest commit.
 */
function haltedUntilRelabelled(verdict: Verdict, model: Model, input: PlanInput): RolloutPlan {
  const { stored } = model;
  if (!input.generatorsAreFrozen || !stored.release)
    return { is: 'halted', ...whileHalted(model, input), verdict, wakeAt: Infinity };
  const release = { ...stored.release, halt: verdict.message };
  return { is: 'halted', ...whileHalted(model, input, { ...stored, release }), verdict, wakeAt: input.now };
}

/** No release can start, but those that require these Applications must still learn that the set has new specs for them. */
function whileHalted(model: Model, input: PlanInput, given = model.stored): { model: Model; storeFirst: boolean } {
  const { changedAfter = 0 } = input.diff;
  const stored =
    given.earlierReleases?.length || input.config.policy?.onNewRelease === 'Pipeline'
      ? withOutdatedReleases(given, changedAfter)
      : given;
  const ledger = withPendingSpecs(stored, stored.ledger, membersInSteps(model, input), SortedMap.from(), changedAfter);
  const storeFirst = stored !== model.stored || ledger !== stored.ledger;
  return { model: storeFirst ? { ...model, stored: { ...stored, ledger } } : model, storeFirst };
}

/** A later release in the other set suggests a later commit, so a poll is due. Not so if a dependant asked for that release. */
function withOvertaking(model: Model, dependency: Dependency | undefined, now: number): Model {
  const theirs = dependency?.overtaken ? dependency.other?.release : undefined;
  if (theirs?.startedAt === model.overtakenBy?.startedAt) return model;
  const sources = theirs && theirs.cause !== 'Dependant' ? withEverythingDue(model.sources) : model.sources;
  return { ...model, sources, overtakenBy: theirs && { startedAt: theirs.startedAt, seenAt: now } };
}

function roundInputOf(model: Model, input: PlanInput, resolution: Resolution | undefined): RoundInput {
  const { stored, sources } = model;
  const { config, diff, argocd, spec, taskResults, renderResults, unconfirmed, refreshes, writeLimit, now } = input;
  const members = membersInSteps(model, input);
  const earlier = model.candidate && isCurrent(model.candidate, members) ? model.candidate : undefined;
  const generationError = diff.errors[0]?.message;
  return {
    state: stored,
    ...{ spec, members, taskResults, renderResults, unconfirmed, refreshes, writeLimit, now, generationError },
    hasOtherLanes: input.lane !== undefined,
    snapshots: input.snapshots,
    dropped: (config.mayDelete ? diff.dropped : []).flatMap((live) =>
      live.deleting ? [] : { name: live.name, step: stepOf(config.steps, live.metadata.labels), live },
    ),
    shown: stored,
    requestsMayBeOld: input.requestsMayBeOld,
    rollbackWasReported: input.rollbackWasReported,
    namesAreChecked: input.namesAreChecked,
    policy: config.policy,
    steps: config.steps,
    gates: withGatesOfDropped(diff.gates, input),
    generatorSources: generationError === undefined ? diff.generatorSources : stored.release?.generatorSources,
    generatorsReadAt: diff.generatorsReadAt,
    specsChangedAfter: diff.changedAfter ?? 0,
    prerequisites: prerequisiteInputOf(model, input),
    newest: resolution?.newest,
    candidate: resolution?.newest
      ? {
          revisions: resolution.newest,
          members,
          askedAt: resolution.askedAt,
          resolvedAt: now,
          unchanged: model.candidate?.unchanged,
        }
      : earlier,
    unresolved: sources.failure?.unresolved,
    pollIsDue: resolution ? resolution.newest !== undefined : now >= nextPollAt(sources, stored.release),
    pinnedPollIsDue:
      !resolution &&
      (earlier !== model.candidate || now >= nextPinnedPollAt(sources, argocd.pollMs)) &&
      !sources.failure?.total,
    staleComparisons: now < sources.resolvedAt + STALE_COMPARISON_MS ? model.staleComparisons : SortedMap.from(),
    // A time in the future would start one release after another.
    awaitedSince: (input.awaitedSince ?? Infinity) <= now ? input.awaitedSince : undefined,
    clusters: argocd.clusters,
    syncWindowOf: ({ name, spec: { project = '', destination = {} } }) =>
      syncWindowOf(argocd.windowsOf(project), { name, destination }, now),
  };
}

function prerequisiteInputOf({ sources }: Model, { config, neighbours }: PlanInput): RoundInput['prerequisites'] {
  const rules = config.policy?.prerequisites;
  const heads = sources.heads && { revisions: sources.heads, at: sources.resolvedAt };
  return rules?.length && neighbours ? { rules, neighbours, heads } : undefined;
}

/** After a generation error, an Application that is neither generated nor live may still belong to the set, so it keeps its place. */
function membersInSteps({ members, stored }: Model, { diff, config }: PlanInput): Members {
  const selected = members.where(isSelected);
  const problem = diff.errors[0]?.message;
  if (problem === undefined) return selected;
  const last = config.steps.length;
  const missing = stored.ledger.without(members).transformed(membersInSteps, [problem, last], ({ place }, name) => ({
    ...{ name, problem, notGenerated: true },
    step: Math.min(place?.step ?? 1, last),
  }));
  const isPipeline = config.policy?.onNewRelease === 'Pipeline' && stored.stages?.length === last;
  return (isPipeline ? selected.joined(stored.ledger, inStoredStep) : selected).with(missing);
}

/**
 * While a generator fails, an Application's step comes from its live labels, which may be out of date. In a pipeline that would look
 * like a move to another step, and end every release. So the Application keeps the step that the ledger has.
 */
function inStoredStep(member: Member, state: AppState | undefined): Member {
  const { step = member.step } = state?.place ?? {};
  return member.notGenerated && step !== member.step ? { ...member, step } : member;
}

function waitsFor({ awaited }: Advanced, reason: 'Dependency' | 'SyncWindow'): boolean {
  return awaited.some((group) => group.reason === reason);
}

function wakeAtOf(
  { sources, staleComparisons, stored }: Model,
  advanced: Advanced,
  { config, argocd, now }: PlanInput,
): number {
  // Another set's status wakes no reconcile here, and it can change what any unfinished Application waits for.
  const followsOtherSets = Boolean(config.policy?.dependsOn?.length) && advanced.awaited.length > 0;
  return Math.min(
    advanced.wakeAt,
    sources.failure?.retryAt ?? Infinity,
    advanced.polls ? nextPollAt(sources, stored.release) : Infinity,
    advanced.lane.prerequisites?.wantsHeads ? nextPollAt(sources, stored.release) : Infinity,
    advanced.pollsPinned ? nextPinnedPollAt(sources, argocd.pollMs) : Infinity,
    staleComparisons.size > 0 ? sources.resolvedAt + STALE_COMPARISON_MS : Infinity,
    waitsFor(advanced, 'SyncWindow') ? now + RECHECK_MS.syncWindow : Infinity,
    waitsFor(advanced, 'Dependency') ? now + RECHECK_MS.dependency : Infinity,
    followsOtherSets ? now + RECHECK_MS.otherSets : Infinity,
  );
}
