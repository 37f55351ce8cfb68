/**
 * Under `pinRevisions`, Argo CD reports no new commit, so the controller asks the repositories itself. Renderings then stand in
 * for Argo CD's comparisons: a commit starts a release if it changes an Application that the current release has reached.
 * The same goes for an Application that was skipped before it was created, with or without pins.
 */
import { pinsRevisions } from '../../api/policy.ts';
import type { AppState } from '../../api/stored/app-state.ts';
import { sameJson } from '../../lib/merge-patch.ts';
import { isLive, isPending, wasGiven, type App } from '../application/app.ts';
import type { IsHeld } from '../release/controls.ts';
import type { Member, Members } from '../topology/member.ts';
import { judgeCommits, namedRevisions, type Candidate, type JudgedCommits } from './candidate.ts';
import { acceptedCommits, commitsMustWait, haltThatACommitMayFix } from './commits.ts';
import { manifestsDecide } from './held-back.ts';
import { firstStageIsFree } from './leave.ts';
import type { Round, Transition } from './round.ts';
import { startRelease } from './start-release.ts';

export function followPinnedCommits(round: Round): Transition | undefined {
  if (!pollsForCommits(round)) return undefined;
  const { candidate, newest, pinnedPollIsDue } = round.input;
  const verdict = candidate && judge(candidate, round)?.effect;
  if (candidate && verdict === 'changes')
    return startRelease(round, { cause: 'Commit', revisions: candidate.revisions });
  // Newer commits wait for the renderings to end. Otherwise a busy repository would keep every comparison from its end.
  return pinnedPollIsDue && !newest && verdict !== 'rendering' ? 'needsRevisions' : undefined;
}

export interface PinnedCommits {
  /** The repositories are to be polled at Argo CD's interval. */
  pollsPinned: boolean;
  candidate?: Candidate;
  unchangedAt?: string[];
}

export function pinnedCommitsIn(round: Round): PinnedCommits {
  if (!pollsForCommits(round)) return { pollsPinned: false };
  const { input, release } = round;
  const { candidate } = input;
  const judged = candidate && judge(candidate, round);
  const verdict = judged?.effect;
  // The stored `unchangedAt` is still valid after a restart, but not once the release has reached more Applications.
  const storedIsValid = candidate === undefined || (verdict === 'rendering' && standsStill(round));
  const stored = storedIsValid ? release.stored.unchangedAt : undefined;
  const changesNothing = candidate && verdict === 'same' && round.lane.apps.where(isLive).size === round.lane.apps.size;
  const unchangedAt = changesNothing ? namedRevisions(release, candidate) : stored;
  return { pollsPinned: verdict !== 'rendering', candidate: judged?.candidate, unchangedAt };
}

/** The states are compared by value, since a plan may change one and change it back, as it does with the soak after a failed check. */
function standsStill({ ledger, input }: Round): boolean {
  const before = input.state.ledger;
  return ledger === before || (ledger.size === before.size && ledger.joined(before, ifChanged).size === 0);
}

const ifChanged = (state: AppState, before: AppState | undefined): true | undefined =>
  !sameJson(state, before) || undefined;

/** A halted release has a poll of its own, and takes any commit. */
function pollsForCommits(round: Round): boolean {
  if (round.pipeline) return round.release.mode === 'forward' && firstStageIsFree(round) && !manifestsDecide(round);
  if (!(isPinned(round) || round.lane.apps.some(isSkippedAndMissing)) || commitsMustWait(round)) return false;
  const accepts = acceptedCommits(round, haltThatACommitMayFix(round) !== undefined);
  return accepts === 'commitsThatChangeSomething' || accepts === 'commitsThatChangeTheLane';
}

/** During a pause, the pins outlast the setting. */
function isPinned({ input: { policy, state }, members }: Round): boolean {
  return pinsRevisions(policy) || (state.paused === true && members.some(hasPins));
}

const isSkippedAndMissing = ({ progress, exemption }: App): boolean =>
  progress === 'creating' && exemption === 'Skipped';

const hasPins = ({ live }: Member): boolean => live?.pinnedTo !== undefined;

function judge(candidate: Candidate, round: Round): JudgedCommits | undefined {
  return judgeCommits(candidate, round.release, judgedIn(round), round.lane.builder);
}

/** In a pipeline a new release takes nothing from any stage, so a change to any Application starts one. */
function judgedIn(round: Round): Members {
  const { pipeline, input, lane } = round;
  if (pipeline) return input.members.where(isNotHeld, lane.controls.holds);
  return (isPinned(round) ? lane.apps : lane.apps.where(isSkippedAndMissing)).mapped(memberIfReached);
}

const isNotHeld = (member: Member, isHeld: IsHeld): boolean => !isHeld(member);

function memberIfReached(app: App): Member | undefined {
  const isReached = !isPending(app) || wasGiven(app) || app.release.complete;
  return (isLive(app) || isSkippedAndMissing(app)) && app.exemption !== 'Held' && isReached ? app.member : undefined;
}
