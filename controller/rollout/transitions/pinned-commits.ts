/**
 * Under `pinRevisions`, Argo CD reports no new commit, so the controller asks the repositories itself. Renderings then stand in
 * for Argo CD's comparisons: a commit starts a release if it changes an Application that the current release has reached.
 */
import { pinsRevisions } from '../../api/policy.ts';
import { isLive, isPending, wasGiven, type App } from '../application/app.ts';
import type { Member } from '../topology/member.ts';
import { effectOfCommits, namedRevisions, type Candidate, type CommitEffect } from './candidate.ts';
import { acceptedCommits, commitsMustWait, haltThatACommitMayFix } from './commits.ts';
import { manifestsDecide } from './held-back.ts';
import { firstStageIsFree } from './leave.ts';
import type { Round, Transition } from './round.ts';
import { startRelease } from './start-release.ts';

export function followPinnedCommits(round: Round): Transition | undefined {
  if (!pollsForCommits(round)) return undefined;
  const { candidate, newest, pinnedPollIsDue } = round.input;
  const verdict = candidate && judge(candidate, round);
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
  const verdict = candidate && judge(candidate, round);
  // The stored `unchangedAt` is still valid after a restart, but not once the release has reached more Applications.
  const storedIsValid = candidate === undefined || (verdict === 'rendering' && round.ledger === input.state.ledger);
  const stored = storedIsValid ? release.stored.unchangedAt : undefined;
  const changesNothing = candidate && verdict === 'same' && round.lane.apps.where(isLive).size === round.lane.apps.size;
  const unchangedAt = changesNothing ? namedRevisions(release, candidate) : stored;
  return { pollsPinned: verdict !== 'rendering', candidate: verdict && candidate, unchangedAt };
}

/** A halted release has a poll of its own, and takes any commit. */
function pollsForCommits(round: Round): boolean {
  // During a pause, the pins outlast the setting.
  const { policy, state } = round.input;
  if (round.pipeline) return round.release.mode === 'forward' && firstStageIsFree(round) && !manifestsDecide(round);
  const isPinned = pinsRevisions(policy) || (state.paused && round.members.some(hasPins));
  if (!isPinned || commitsMustWait(round)) return false;
  const accepts = acceptedCommits(round, haltThatACommitMayFix(round) !== undefined);
  return accepts === 'commitsThatChangeSomething' || accepts === 'commitsThatChangeTheLane';
}

const hasPins = ({ live }: Member): boolean => live?.pinnedTo !== undefined;

function judge(candidate: Candidate, round: Round): CommitEffect | undefined {
  return effectOfCommits(candidate, round.release, () => judgedIn(round), round.lane.builder);
}

/** In a pipeline a new release takes nothing from any stage, so a change to any Application starts one. */
function judgedIn({ pipeline, input, release, lane }: Round): Member[] {
  if (pipeline) return input.members.list().filter((member) => !lane.controls.holds(member));
  const isReached = (app: App): boolean => !isPending(app) || wasGiven(app) || release.complete;
  return lane.apps
    .list()
    .flatMap((app) => (isLive(app) && app.exemption !== 'Held' && isReached(app) ? app.member : []));
}
