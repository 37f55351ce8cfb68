/** Moves a rollout's state on: applies the rules below until none applies, and then takes the lane's plan. */
import type { Release, Warning } from '../../api/rollout.ts';
import type { AppState, Ledger } from '../../api/stored/app-state.ts';
import { inSlices, type Sliced } from '../../lib/sorted-queries.ts';
import { mustBeStoredFirst } from '../application/state.ts';
import { withChangedSpec } from '../release/controls.ts';
import { releaseInFlight } from '../release/in-flight.ts';
import { commitsWaitFor } from '../release/on-new-release.ts';
import type { ActiveRelease } from '../release/release.ts';
import { withRelease, type RolloutState } from '../release/rollout-state.ts';
import { snapshotOf, type Snapshots } from '../release/snapshot.ts';
import { snapshotOfRelease, withoutOldReleases, withSnapshot } from '../release/stored-releases.ts';
import type { LanePlan } from '../stage/lane.ts';
import { unprovenIn } from '../stage/proof.ts';
import { amongOthers, headlineOf } from '../status/headline.ts';
import { withHeldBackNotice } from '../status/held-back.ts';
import type { ShownRelease } from '../status/rollout-progress.ts';
import type { Verdict } from '../status/verdict.ts';
import { lacksTarget } from '../topology/member.ts';
import type { Candidate } from './candidate.ts';
import { awaitsAFix, commitsInHaltedLane, haltOf, isPromoting, unchangedAtInHaltedLane } from './commits.ts';
import { settleEarlierApprovals } from './earlier-approvals.ts';
import { followOrHoldBack, heldBackIn, manifestsDecide } from './held-back.ts';
import { followPinnedCommits, pinnedCommitsIn } from './pinned-commits.ts';
import { followRequestsForNewer } from './pipeline-start.ts';
import { endPipeline, endReleases, followStepChanges, moveStages, recordOutdated, recordProgress } from './pipeline.ts';
import { withProgress } from './progress.ts';
import { rollBackOnFailure, takeControls, voidRequests } from './requests.ts';
import { Round, type RoundInput, type Transition } from './round.ts';
import { followSetChanges } from './set-changes.ts';
import { generatorsIn, startOnAllSteps, withLoaded } from './start-release.ts';
import { approverWarnings, recordProposals } from './approvers.ts';

type Rule = (round: Round) => Transition | undefined;

/** In each round, the first rule that applies makes the transition. */
const RULES: Rule[] = [
  endPipeline,
  voidRequests,
  recordProposals,
  followSetChanges,
  takeControls,
  rollBackOnFailure,
  settleEarlierApprovals,
  followOrHoldBack,
  followPinnedCommits,
];

const PIPELINE_RULES: Rule[] = [
  recordOutdated,
  followStepChanges,
  recordProgress,
  voidRequests,
  recordProposals,
  followRequestsForNewer,
  takeControls,
  rollBackOnFailure,
  settleEarlierApprovals,
  endReleases,
  moveStages,
  followOrHoldBack,
  followPinnedCommits,
];

/** The status is that of the release which most needs attention, but `awaited` has the Applications of all releases. */
export interface Advanced extends ShownRelease {
  state: RolloutState & { release: Release };
  snapshots: Snapshots;
  /** The state must be stored before any write that follows from it, or a crash could open a gate. */
  storeFirst: boolean;
  lane: LanePlan;
  approverWarnings: Warning[];
  /** Any new commit would take over, so the repositories are worth polling. */
  polls: boolean;
  /** The same under `pinRevisions`, at Argo CD's interval. */
  pollsPinned: boolean;
  /** What the next plan is to judge again, without asking the repositories. */
  candidate?: Candidate;
  wakeAt: number;
}

export function* advance(given: RoundInput): Sliced<Advanced | 'needsRevisions'> {
  for (let input = given; ;) {
    const { release } = input.state;
    const round = release && (yield* inSlices(() => new Round(input, release)));
    const transition = round ? yield* firstTransition(round) : yield* inSlices(() => firstRelease(input));
    if (transition === 'needsRevisions') return transition;
    if (round && !transition) return yield* inSlices(() => conclude(round, input !== given));
    input = { ...input, ...transition };
  }
}

function firstRelease(input: RoundInput): Transition {
  return input.newest
    ? startOnAllSteps({ input, members: input.members }, { cause: 'Initial', revisions: input.newest })
    : 'needsRevisions';
}

function* firstTransition(round: Round): Sliced<Transition | undefined> {
  for (const rule of round.pipeline ? PIPELINE_RULES : RULES) {
    const transition = yield* inSlices(() => rule(round));
    if (transition) return transition;
  }
  return undefined;
}

function conclude(round: Round, transitioned: boolean): Advanced {
  const { input, lane } = round;
  const { heldBack, candidate, isRendering, ledger: judged } = heldBackIn(round);
  const ledger = round.withPendingSpecs({ ...input.state, ledger: judged });
  const pinned = pinnedCommitsIn(round);
  const { state: stored, snapshots } = withCurrentSnapshot(round);
  const progressed = withProgress(round, stored);
  const settled = round.releases.reduce((state, one) => withRelease(state, withStatus(one, state, round)), progressed);
  const newest = settled.release ?? round.release.stored;
  const inHaltedLane = manifestsDecide(round) ? undefined : commitsInHaltedLane(round);
  const effect = inHaltedLane?.effect;
  const release = {
    ...newest,
    // The generators may have been read at newer commits. Those changed no spec, or the release is stopped, or another would have begun.
    ...(round.pipeline && round.specsHaveChanged ? {} : generatorsIn(input, newest)),
    heldBack,
    unchangedAt: (manifestsDecide(round) ? undefined : unchangedAtInHaltedLane(round, effect)) ?? pinned.unchangedAt,
  };
  const outcomes = lane.positions.slice(1).map((position) => round.outcomeOf(position.release));
  const shown = headlineOf([round.outcome, ...outcomes]);
  const verdict = outcomes.length > 0 ? amongOthers(shown, settled, lane) : shown.verdict;
  const completes = release.completedAt !== round.release.stored.completedAt;
  const polls = !isPromoting(round) && awaitsAFix(round);
  // A commit that has waited for this release may start one now, so the next plan is due at once.
  const commitsMayNowStart = completes || (polls && commitsWaitFor(round.release.stored, input.policy));
  const mayNowPipeline = input.policy?.onNewRelease === 'Pipeline' && stored !== input.state;
  // This plan still treated the release as halted: see `haltThatACommitMayFix`.
  const haltHasEnded = round.release.stored.halt !== undefined && release.halt === undefined;
  return {
    ...{ lane, snapshots, position: shown.position, blockers: shown.blockers },
    approverWarnings: approverWarnings(round),
    polls: polls && effect !== 'rendering' && !isRendering,
    awaited: [round.outcome, ...outcomes].flatMap(({ awaited }) => awaited),
    verdict: withHeldBackNotice(verdict, release),
    state: withoutOldReleases({ ...settled, release, ledger }),
    candidate: candidate ?? pinned.candidate ?? inHaltedLane?.candidate,
    pollsPinned: pinned.pollsPinned,
    storeFirst: transitioned || input.newest !== undefined || isDecisive(input.state.ledger, ledger) || completes,
    wakeAt: commitsMayNowStart || mayNowPipeline || haltHasEnded ? input.now : lane.builder.wakeAt,
  };
}

/** A request for a step is for the Applications that the stored ledger has in it, so one that leaves counts like one that joins. */
function isDecisive(before: Ledger, after: Ledger): boolean {
  return after !== before && (after.joined(before, ifDecisive).size > 0 || before.without(after).size > 0);
}

function ifDecisive(after: AppState, before: AppState | undefined): true | undefined {
  return mustBeStoredFirst(before, after) || undefined;
}

/** Outside a pipeline, Applications join and leave the release, so its snapshot follows the set while their specs are the release's. */
function withCurrentSnapshot({ input, release, members, pipeline }: Round): Pick<RoundInput, 'state' | 'snapshots'> {
  const { state, snapshots, generationError } = input;
  const { stored } = release;
  if (pipeline || generationError !== undefined) return input;
  const isAsReleased = !members.some(lacksTarget) && withChangedSpec(members, state.ledger).size === 0;
  if (!isAsReleased) return input;
  const snapshot = snapshotOf(stored.sources, members, snapshotOfRelease(state, stored.id, snapshots));
  return { state: withSnapshot(state, stored, snapshot), snapshots: withLoaded(snapshots, snapshot) };
}

/** What the status says about one release, and no rule has had to record. */
function withStatus(active: ActiveRelease, state: RolloutState, round: Round): Release {
  const release = releaseInFlight(state, active.stored.id) ?? active.stored;
  const outcome = round.outcomeOf(active);
  const { verdict, position, rollbackTimer } = outcome;
  const isUnprovenHere = unprovenIn(position.apps).size > 0;
  const own: (Verdict & { step?: number }) | false = round.releases.length > 1 && {
    ...verdict,
    step: position.open?.stage.step,
  };
  return {
    ...release,
    // A step that failed may have gone on to a newer release.
    halt:
      verdict.reason === 'EarlierStep' && active !== round.release
        ? release.halt
        : haltOf({ outcome, input: round.input }),
    failingSince: rollbackTimer?.failingSince,
    unproven: (release.completedAt !== undefined && isUnprovenHere) || undefined,
    verdict: own || undefined,
  };
}
