/**
 * Under `pinRevisions`, Argo CD reports no new commit, so the controller asks the repositories itself. Renderings then stand in
 * for Argo CD's comparisons: a commit starts a release if it changes an Application that the current release has reached.
 */
import { isLive, isPending, wasGiven, type LiveApp } from '../application/app.ts';
import { renderRequest } from '../application/rendering.ts';
import { versionOf } from '../../argocd/application/version.ts';
import { hasMoved, revisionsFor } from '../release/release.ts';
import { namedRevisions, type Candidate } from './candidate.ts';
import { acceptedCommits, commitsMustWait, haltThatACommitMayFix } from './commits.ts';
import type { Round, Transition } from './round.ts';
import { startRelease } from './start-release.ts';

type Verdict = 'changes' | 'rendering' | 'same';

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
  const changesNothing = candidate && verdict === 'same' && round.outcome.lane.apps.every(isLive);
  const unchangedAt = changesNothing ? namedRevisions(release, candidate) : stored;
  return { pollsPinned: verdict !== 'rendering', candidate: verdict && candidate, unchangedAt };
}

/** A halted release has a poll of its own, and takes any commit. */
function pollsForCommits(round: Round): boolean {
  // During a pause, the pins outlast the setting.
  const { policy, state } = round.input;
  const isPinned = policy?.pinRevisions === true || (state.paused && round.members.some(({ live }) => live?.pinnedTo));
  if (!isPinned || commitsMustWait(round)) return false;
  return acceptedCommits(round, haltThatACommitMayFix(round) !== undefined) === 'commitsThatChangeSomething';
}

/** Returns nothing if the candidate is the release. A rendering that fails counts as a change, so that its error shows in a release. */
function judge({ revisions }: Candidate, { release, outcome: { lane } }: Round): Verdict | undefined {
  if (!hasMoved(release, revisions)) return undefined;
  const reached = lane.apps.filter(
    (app): app is LiveApp =>
      isLive(app) && app.exemption !== 'Held' && (!isPending(app) || wasGiven(app) || release.complete),
  );
  const results = reached.flatMap(({ member, goal }) => {
    const version = versionOf(goal.fingerprint, revisionsFor(goal, revisions));
    if (version === goal.version || !goal.sourceKeys.every((key) => revisions.has(key))) return [];
    return lane.builder.render(renderRequest(member, goal, { spec: goal.spec, version }))?.is ?? 'rendering';
  });
  if (results.includes('different') || results.includes('failed')) return 'changes';
  return results.includes('rendering') ? 'rendering' : 'same';
}
