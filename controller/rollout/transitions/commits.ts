/** The rule that lets a new commit take over from the release. */
import type { App, Progress } from '../application/app.ts';
import { comparisonId } from '../application/comparison.ts';
import { concernedBy } from '../release/controls.ts';
import { commitsWaitFor, newReleaseRuleOf } from '../release/on-new-release.ts';
import { hasMoved } from '../release/release.ts';
import { judgeCommits, namedRevisions, reportsNewerThan, type CommitEffect, type JudgedCommits } from './candidate.ts';
import { canBeSettled, hintsIn, isConfirmed, type Accepts } from './commit-hints.ts';
import type { Round, Transition } from './round.ts';
import { startRelease } from './start-release.ts';

/** A promotion of named revisions has this long to sync before a later commit may take over. */
const PROMOTION_MS = 120_000;
const BEFORE_SYNC_ENDS: Progress[] = ['needsComparison', 'settling', 'needsSpec', 'needsSync', 'syncing'];

export function followCommits(round: Round): Transition | undefined {
  if (commitsMustWait(round)) return undefined;
  const { input, release } = round;
  const { lane } = round.outcome;
  const needsFix = awaitsAFix(round);
  const halt = haltThatACommitMayFix(round);
  const judged = commitsInHaltedLane(round);
  if (judged) return followInHaltedLane(judged, round);
  const hints = hintsIn(lane, acceptedCommits(round, halt !== undefined)).filter((hint) =>
    canBeSettled(hint, input.unresolved),
  );
  if (hints.length === 0 && !(needsFix && input.pollIsDue)) return undefined;

  const { newest } = input;
  if (!newest) return 'needsRevisions';
  if (halt !== undefined && hasMoved(release, newest))
    return startRelease(round, { cause: 'Commit', revisions: newest, halt });
  const confirmed = hints.find((hint) => isConfirmed(hint, newest));
  if (confirmed) return startRelease(round, { cause: confirmed.cause, revisions: newest });
  const contradicted = hints.map(({ app }) => [app.name, comparisonId(app.live)] as const);
  return { staleComparisons: input.staleComparisons.with(contradicted), pollIsDue: false };
}

/**
 * A halted set takes any commit, since it may be the fix. Among lanes most commits are for other lanes, and would only repeat
 * the failure. So a halted lane takes a commit only if that changes its manifests.
 */
export function takesOnlyItsOwnCommits({ input }: Round): boolean {
  return input.hasOtherLanes === true && input.dependency?.overtaken !== true;
}

/** Returns nothing unless this is a halted lane, and a newer commit is known. */
export function commitsInHaltedLane(round: Round): JudgedCommits | undefined {
  const { input, release, members } = round;
  if (!isHaltedLane(round) || !input.candidate) return undefined;
  return judgeCommits(input.candidate, release, members, round.lane.builder);
}

/** The newer revisions that change nothing in a halted lane. Those that are stored stay true while no others are known. */
export function unchangedAtInHaltedLane(round: Round, effect: CommitEffect | undefined): string[] | undefined {
  const { input, release } = round;
  if (!isHaltedLane(round)) return undefined;
  if (!input.candidate || effect === 'rendering') return release.stored.unchangedAt;
  return effect === 'same' ? namedRevisions(release, input.candidate) : undefined;
}

function isHaltedLane(round: Round): boolean {
  return takesOnlyItsOwnCommits(round) && !round.pipeline && haltThatACommitMayFix(round) !== undefined;
}

function followInHaltedLane({ effect, candidate }: JudgedCommits, round: Round): Transition | undefined {
  const { newest, pollIsDue, members } = round.input;
  if (effect === 'changes')
    return startRelease(round, { cause: 'Commit', revisions: candidate.revisions, halt: haltThatACommitMayFix(round) });
  const mayBeOutdated = effect === 'same' && !newest && (pollIsDue || reportsNewerThan(candidate, members));
  return mayBeOutdated ? 'needsRevisions' : undefined;
}

/** A release that was halted a moment ago counts too: the fix may lift the halt by itself, as when it makes the manifests render. */
export function haltThatACommitMayFix(round: Round): string | undefined {
  const { verdict, position } = round.outcome;
  if (awaitsAFix(round)) return verdict.message;
  return position.open ? round.release.stored.halt : undefined;
}

export function commitsMustWait(round: Round): boolean {
  // Git generators stay at this release's commits until its halt is stored, so resolving the sources would tell nothing yet.
  return isPromoting(round) || (awaitsAFix(round) && commitsWaitFor(round.release.stored, round.input.policy));
}

export function acceptedCommits({ input, release }: Round, halted: boolean): Accepts {
  if (halted) return 'anyCommit';
  const free =
    release.mode === 'forward' &&
    newReleaseRuleOf(input.policy).firstStageIsFree({ complete: release.complete, halted });
  if (!free) return 'noCommit';
  return input.hasOtherLanes ? 'commitsThatChangeTheLane' : 'commitsThatChangeSomething';
}

/** A newer release would end the promotion, and in a halted rollout any commit starts one. */
export function isPromoting({ outcome: { lane } }: Round): boolean {
  return lane.controls.promotions.some(
    (promotion) =>
      promotion.revisions !== undefined &&
      concernedBy(promotion, lane.apps).some(isUnderWay) &&
      !lane.builder.isDue(Date.parse(promotion.at) + PROMOTION_MS),
  );
}

const isUnderWay = ({ progress, exemption }: App): boolean => !exemption && BEFORE_SYNC_ENDS.includes(progress);

/** Why the release can't go on. If the set that it depends on has passed over its commit, it is as stuck as if it had failed. */
export function haltOf({ outcome: { verdict, awaited }, input }: Pick<Round, 'outcome' | 'input'>): string | undefined {
  const overtaken = input.dependency?.overtaken === true && awaited.some(({ reason }) => reason === 'Dependency');
  return verdict.phase === 'Halted' || overtaken ? verdict.message : undefined;
}

/** Whether the release is halted by something that a commit could fix. */
export function awaitsAFix(round: Round): boolean {
  return haltOf(round) !== undefined && (round.outcome.position.open !== undefined || round.release.mode !== 'forward');
}
