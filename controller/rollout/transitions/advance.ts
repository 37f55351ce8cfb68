/** Moves a rollout's state on: applies the rules below until none applies, and then takes the lane's plan. */
import type { Release } from '../../api/rollout.ts';
import { isUnproven, mustBeStoredFirst } from '../application/state.ts';
import { commitsWaitFor } from '../release/on-new-release.ts';
import { failedCheckOf, withFailedCheck, withStepReached } from '../release/release.ts';
import type { RolloutState } from '../release/rollout-state.ts';
import type { LanePlan } from '../stage/lane.ts';
import type { ReleasePosition } from '../stage/position.ts';
import { withHeldBackNotice } from '../status/held-back.ts';
import type { ReleaseStatus } from '../status/verdict.ts';
import type { Candidate } from './candidate.ts';
import { awaitsAFix, haltOf, isPromoting } from './commits.ts';
import { settleEarlierApprovals } from './earlier-approvals.ts';
import { followOrHoldBack, heldBackIn } from './held-back.ts';
import { followPinnedCommits, pinnedCommitsIn } from './pinned-commits.ts';
import { rollBackOnFailure, takeControls, voidRequests } from './requests.ts';
import { Round, type RoundInput, type Transition } from './round.ts';
import { followSetChanges } from './set-changes.ts';
import { startRelease } from './start-release.ts';

/** In each round, the first rule that applies makes the transition. */
const RULES: ((round: Round) => Transition | undefined)[] = [
  voidRequests,
  followSetChanges,
  takeControls,
  rollBackOnFailure,
  settleEarlierApprovals,
  followOrHoldBack,
  followPinnedCommits,
];

export interface Advanced extends ReleaseStatus {
  state: RolloutState & { release: Release };
  /** The state must be stored before any write that follows from it, or a crash could open a gate. */
  storeFirst: boolean;
  lane: LanePlan;
  position: ReleasePosition;
  /** Any new commit would take over, so the repositories are worth polling. */
  polls: boolean;
  /** The same under `pinRevisions`, at Argo CD's interval. */
  pollsPinned: boolean;
  /** What the next plan is to judge again, without asking the repositories. */
  candidate?: Candidate;
  wakeAt: number;
}

export function advance(given: RoundInput): Advanced | 'needsRevisions' {
  for (let input = given; ;) {
    const round = input.state.release && new Round(input, input.state.release);
    const transition = round ? firstTransition(round) : firstRelease(input);
    if (transition === 'needsRevisions') return transition;
    if (round && !transition) return conclude(round, input !== given);
    input = { ...input, ...transition };
  }
}

function firstRelease(input: RoundInput): Transition {
  return input.newest
    ? startRelease({ input, members: input.members }, { cause: 'Initial', revisions: input.newest })
    : 'needsRevisions';
}

function firstTransition(round: Round): Transition | undefined {
  for (const rule of RULES) {
    const transition = rule(round);
    if (transition) return transition;
  }
  return undefined;
}

function conclude(round: Round, transitioned: boolean): Advanced {
  const { input, outcome } = round;
  const { lane, rollbackTimer, ...status } = outcome;
  const progressed = withProgress(round);
  const { heldBack, candidate, ledger } = heldBackIn(round);
  const pinned = pinnedCommitsIn(round);
  const release = {
    ...progressed,
    // The generators may have been read at newer commits. Those changed no spec, or the release is stopped, or another would have begun.
    generatorSources: input.generatorSources,
    halt: haltOf(round),
    heldBack,
    unchangedAt: pinned.unchangedAt,
    failingSince: rollbackTimer?.failingSince,
    unproven:
      (progressed.completedAt !== undefined &&
        lane.apps.some(({ state, exemption }) => isUnproven(state) && !exemption)) ||
      undefined,
  };
  const completes = release.completedAt !== round.release.stored.completedAt;
  const polls = !isPromoting(round) && awaitsAFix(round);
  // A commit that has waited for this release may start one now, so the next plan is due at once.
  const commitsMayNowStart = completes || (polls && commitsWaitFor(round.release.stored, input.policy));
  const decisive = lane.apps.some(({ name, state }) => mustBeStoredFirst(input.state.ledger.get(name), state));
  return {
    ...status,
    verdict: withHeldBackNotice(status.verdict, release),
    state: { ...input.state, release, ledger },
    candidate: candidate ?? pinned.candidate,
    pollsPinned: pinned.pollsPinned,
    storeFirst: transitioned || input.newest !== undefined || decisive || completes,
    lane,
    polls,
    wakeAt: commitsMayNowStart ? input.now : lane.builder.wakeAt,
  };
}

/** Records in the release which step it has reached, a check that has failed there, or that it is complete. */
function withProgress({ input, release: { stored, mode }, outcome: { position, verdict } }: Round): Release {
  const { open, verification, unknownStage, apps } = position;
  if (mode !== 'forward') return stored;
  if (!open) {
    const nothingWasGenerated = apps.length === 0 && input.generationError !== undefined;
    return verdict.phase === 'Completed' && !nothingWasGenerated
      ? withStepReached(stored, undefined, input.now)
      : stored;
  }
  const { step } = open.stage;
  const newlyFailed = verification?.is === 'checkFailed' && !unknownStage && failedCheckOf(stored, step) === undefined;
  return newlyFailed
    ? withFailedCheck(stored, step, verification.failure, input.now)
    : withStepReached(stored, step, input.now);
}
