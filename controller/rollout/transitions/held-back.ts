/**
 * Rollbacks stay. In a monorepo, the commit after a rollback mostly has nothing to do with it, and still holds the bad change. So
 * a release that is stopped, or that the policy is about to roll back, gives way only to commits and specs that change the
 * manifests of an Application which it changed or would have changed. All others are held back.
 */
import type { HeldBack } from '../../api/rollout.ts';
import type { AppState, Ledger } from '../../api/stored/app-state.ts';
import { sameJson } from '../../lib/merge-patch.ts';
import type { SortedMap } from '../../lib/sorted-map.ts';
import type { App } from '../application/app.ts';
import type { Affected } from '../application/newer-version.ts';
import { reduce } from '../application/reducer.ts';
import { initialState } from '../application/state.ts';
import { hasMoved, type TargetRelease } from '../release/release.ts';
import { specsIdIn, type Specs } from '../release/snapshot.ts';
import type { Member } from '../topology/member.ts';
import { mayBeRolledBack } from './auto-rollback.ts';
import { judgeCandidate, reportsNewerThan, type Candidate, type CandidateVerdict } from './candidate.ts';
import { commitsMustWait, followCommits, haltThatACommitMayFix } from './commits.ts';
import { followSetInPipeline } from './pipeline-start.ts';
import type { Round, Transition } from './round.ts';
import { startRelease } from './start-release.ts';

/** The rule for commits. It is `followCommits` or its like for a pipeline, unless the manifests must decide. */
export function followOrHoldBack(round: Round): Transition | undefined {
  const follow = round.pipeline ? followSetInPipeline : followCommits;
  if (!manifestsDecide(round)) return follow(round);
  const { candidate, newest, pollIsDue } = round.input;
  const isNeeded = round.specsHaveChanged || round.release.stored.heldBack !== undefined;
  // A candidate from before the release went wrong may be minutes old.
  if (!newest && (candidate ? !candidate.heldBack : isNeeded)) return 'needsRevisions';
  const verdict = verdictOnCandidate(round);
  if (!candidate || !verdict) return follow(round);
  if (verdict.is === 'startsRelease') {
    const cause = round.specsHaveChanged ? 'Spec' : 'Commit';
    return startRelease(round, { cause, revisions: candidate.revisions, halt: haltThatACommitMayFix(round) });
  }
  // Newer commits wait for the renderings to end. Otherwise a busy repository would keep every comparison from its end.
  if (newest || verdict.heldBack.reason === 'Rendering') return undefined;
  return pollIsDue || reportsNewerThan(candidate, round.input.members) ? 'needsRevisions' : undefined;
}

interface HeldBackNow {
  heldBack?: HeldBack;
  candidate?: Candidate;
  /** With what was learned in judging the candidate. */
  ledger: Ledger;
  /** No newer commit is looked for until the renderings have ended. */
  isRendering?: boolean;
}

/** What is newer than the release and does not replace it. */
export function heldBackIn(round: Round): HeldBackNow {
  const { input, ledger } = round;
  const verdict = manifestsDecide(round) ? verdictOnCandidate(round) : undefined;
  if (verdict?.is !== 'heldBack') return { ledger };
  const heldBack = { ...verdict.heldBack, specs: round.specsHaveChanged ? specsIdIn(input.members) : undefined };
  return {
    heldBack: verdict.isRendering ? withoutRepeat(heldBack, round) : heldBack,
    isRendering: verdict.heldBack.reason === 'Rendering',
    candidate: input.candidate && { ...input.candidate, heldBack: true },
    ledger: ledger.overlaid(verdict.effects.joined(ledger, ifLearned)),
  };
}

function ifLearned(effect: AppState['releaseEffect'], state: AppState | undefined): AppState | undefined {
  const next = state && reduce(state, { is: 'releaseEffectKnown', effect });
  return next === state ? undefined : next;
}

/**
 * After a restart, some renderings are made again. Meanwhile the status keeps the reason that they gave last time. But a new spec
 * may be the fix, and must not be called the same before it is rendered.
 */
function withoutRepeat(now: HeldBack, { release }: Round): HeldBack {
  const before = release.stored.heldBack;
  const repeats = before && before.reason !== 'Rendering' && before.specs === now.specs;
  return repeats && sameJson(before.revisions, now.revisions) ? before : now;
}

/** Whether the release has gone wrong, and something newer may replace it now. A commit never interrupts a rollback that is going well. */
export function manifestsDecide(round: Round): boolean {
  const { input, release, outcome } = round;
  const stopped = release.mode !== 'forward';
  if (stopped && round.specsHaveChanged) return true;
  const wentWrong =
    stopped || (input.policy?.onFailure === 'Rollback' && mayBeRolledBack(outcome.position, outcome.lane));
  return wentWrong && haltThatACommitMayFix(round) !== undefined && !commitsMustWait(round);
}

/** Returns nothing unless something newer than the release is known. */
function verdictOnCandidate(round: Round): CandidateVerdict | undefined {
  const { candidate } = round.input;
  const isNewer = candidate && (round.specsHaveChanged || hasMoved(round.release, candidate.revisions));
  return isNewer ? judgeCandidate(candidate, round.release, affectedIn(round), round.lane) : undefined;
}

/** In a pipeline, the release would also have changed Applications whose stage is still on an older one. */
function affectedIn({ pipeline, lane, input, release }: Round): SortedMap<Affected> {
  if (!pipeline) return lane.apps;
  const { key, revisions, complete, undoesFrom, mode } = release;
  return input.members.joined(lane.apps, affectedInPipeline, pipeline.specs, {
    key,
    revisions,
    complete,
    undoesFrom,
    mode,
  });
}

function affectedInPipeline(
  member: Member,
  app: App | undefined,
  specs: Specs,
  release: TargetRelease,
): Affected | undefined {
  const { name, step, live } = member;
  if (!specs.has(name)) return undefined;
  const storedSpec = specs.get(name);
  const own = app?.release.key === release.key ? app : undefined;
  const state = app?.state ?? initialState(storedSpec?.fingerprint ?? '', false);
  return { name, step, member, live, state, storedSpec, release: own?.release ?? release, goal: own?.goal };
}
