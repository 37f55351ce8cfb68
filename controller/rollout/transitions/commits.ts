/** The rule that lets a new commit take over from the release. */
import type { App, Progress } from '../application/app.ts';
import { comparisonId } from '../application/comparison.ts';
import { concerns } from '../release/controls.ts';
import { commitsWaitFor, newReleaseRuleOf } from '../release/on-new-release.ts';
import { hasMoved } from '../release/release.ts';
import { mayBeRolledBack } from './auto-rollback.ts';
import { canBeSettled, hintsIn, isConfirmed, type Accepts } from './commit-hints.ts';
import { judgeCandidate, reportsNewerThan, type CandidateVerdict } from './held-back.ts';
import type { Round, Transition } from './round.ts';
import { startRelease } from './start-release.ts';

/** A promotion of named revisions has this long to sync before a later commit may take over. */
const PROMOTION_MS = 120_000;
const BEFORE_SYNC_ENDS: Progress[] = ['needsComparison', 'settling', 'needsSpec', 'needsSync', 'syncing'];

export function followCommits(round: Round): Transition | undefined {
  const { input, release } = round;
  const { lane } = round.outcome;
  const needsFix = awaitsAFix(round);
  const halt = haltThatACommitMayFix(round);
  if (comparesManifests(round)) {
    const verdict = verdictOnCandidate(round);
    if (verdict) return followCandidate(round, verdict, halt);
    if (!input.candidate && (round.specsHaveChanged || release.stored.heldBack)) return 'needsRevisions';
  }
  if (isPromoting(round) || commitsStillWait(round)) return undefined;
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
  return { staleComparisons: new Map([...input.staleComparisons, ...contradicted]), pollIsDue: false };
}

/** While renderings are under way, newer commits wait. Otherwise a busy repository would keep every comparison from its end. */
function followCandidate(round: Round, verdict: CandidateVerdict, halt: string | undefined): Transition | undefined {
  const { candidate, newest, pollIsDue } = round.input;
  if (!candidate) return undefined;
  if (verdict.is === 'startsRelease') {
    const cause = round.specsHaveChanged ? 'Spec' : 'Commit';
    return startRelease(round, { cause, revisions: candidate.revisions, halt });
  }
  if (newest || verdict.heldBack.reason === 'Rendering') return undefined;
  return pollIsDue || reportsNewerThan(candidate, round.members) ? 'needsRevisions' : undefined;
}

/** Whether the release has gone wrong, and something newer may replace it now if that changes the manifests: see `held-back.ts`. */
export function comparesManifests(round: Round): boolean {
  const { input, release, outcome } = round;
  const stopped = release.mode !== 'forward';
  if (stopped && round.specsHaveChanged) return true;
  if (!stopped && !(input.policy?.onFailure === 'Rollback' && mayBeRolledBack(outcome.position, outcome.lane)))
    return false;
  return haltThatACommitMayFix(round) !== undefined && !isPromoting(round) && !commitsStillWait(round);
}

/** Returns nothing unless something newer than the release is known. */
export function verdictOnCandidate(round: Round): CandidateVerdict | undefined {
  const { input, release } = round;
  const { candidate } = input;
  if (!candidate || !(round.specsHaveChanged || hasMoved(release, candidate.revisions))) return undefined;
  return judgeCandidate(candidate, round.outcome.lane);
}

/** A release that was halted a moment ago counts too: the fix may lift the halt by itself, as when it makes the manifests render. */
function haltThatACommitMayFix(round: Round): string | undefined {
  const { verdict, position } = round.outcome;
  if (awaitsAFix(round)) return verdict.message;
  return position.open ? round.release.stored.halt : undefined;
}

/** Git generators stay at this release's commits until its halt is stored, so resolving the sources would tell nothing yet. */
function commitsStillWait(round: Round): boolean {
  return awaitsAFix(round) && commitsWaitFor(round.release.stored, round.input.policy);
}

function acceptedCommits({ input, release }: Round, halted: boolean): Accepts {
  if (halted) return 'anyCommit';
  const free =
    release.mode === 'forward' &&
    newReleaseRuleOf(input.policy).firstStageIsFree({ complete: release.complete, halted });
  return free ? 'commitsThatChangeSomething' : 'noCommit';
}

/** A newer release would end the promotion, and in a halted rollout any commit starts one. */
export function isPromoting({ outcome: { lane } }: Round): boolean {
  const isUnderWay = ({ progress, exemption }: App): boolean => !exemption && BEFORE_SYNC_ENDS.includes(progress);
  return lane.controls.promotions.some(
    (promotion) =>
      promotion.revisions !== undefined &&
      lane.apps.some((app) => concerns(promotion, app) && isUnderWay(app)) &&
      !lane.builder.isDue(Date.parse(promotion.at) + PROMOTION_MS),
  );
}

/** Why the release can't go on. If the set that it depends on has passed over its commit, it is as stuck as if it had failed. */
export function haltOf({ outcome: { verdict, awaited }, input }: Round): string | undefined {
  const overtaken = input.dependency?.overtaken === true && awaited.some(({ reason }) => reason === 'Dependency');
  return verdict.phase === 'Halted' || overtaken ? verdict.message : undefined;
}

/** Whether the release is halted by something that a commit could fix. */
export function awaitsAFix(round: Round): boolean {
  return haltOf(round) !== undefined && (round.outcome.position.open !== undefined || round.release.mode !== 'forward');
}
