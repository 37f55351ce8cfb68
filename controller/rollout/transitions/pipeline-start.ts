/** The rules that start a release in a pipeline. Older releases have their specs stored, so even a change to the set waits for the first stage. */
import { hasMoved } from '../release/release.ts';
import { sourceKeysIn } from '../topology/member.ts';
import { awaitsAFix, commitsMustWait, haltThatACommitMayFix, takesOnlyItsOwnCommits } from './commits.ts';
import { firstStageIsFree } from './leave.ts';
import { requestsForNewer } from './requests.ts';
import type { Round, Transition } from './round.ts';
import { startRelease } from './start-release.ts';

/** A person who asks for the newest commit does not wait for the first stage. */
export function followRequestsForNewer(round: Round): Transition | undefined {
  const requests = requestsForNewer(round);
  if (requests.length === 0) return undefined;
  const { newest } = round.input;
  if (!newest) return 'needsRevisions';
  const changed = setHasChanged(round);
  if (!changed && !hasMoved(round.release, newest)) return undefined;
  return startRelease(round, { cause: changed ? 'Spec' : 'Commit', revisions: newest, requests });
}

/** For a release that has not gone wrong, or that any commit may fix. `pinned-commits.ts` judges all other commits. */
export function followSetInPipeline(round: Round): Transition | undefined {
  const { input, release } = round;
  const { newest, pollIsDue, awaitedSince = 0 } = input;
  const takesNew = release.mode === 'forward' && firstStageIsFree(round);
  const changed = takesNew && setHasChanged(round);
  const awaited = takesNew && release.complete && awaitedSince > Date.parse(release.stored.startedAt);
  if (!newest)
    return changed || awaited || (pollIsDue && awaitsAFix(round) && !commitsMustWait(round))
      ? 'needsRevisions'
      : undefined;

  const mayFix = takesNew && isStuckAtTheStart(round) && hasMoved(release, newest);
  if (!changed && !mayFix && !awaited) return undefined;
  return startRelease(round, { cause: changed ? 'Spec' : mayFix ? 'Commit' : 'Dependant', revisions: newest });
}

function isStuckAtTheStart(round: Round): boolean {
  const inFirstStage = round.outcome.position.open?.stage.index === 0 && !takesOnlyItsOwnCommits(round);
  return haltThatACommitMayFix(round) !== undefined && (inFirstStage || round.input.dependency?.overtaken === true);
}

/** A source that could not be resolved when the release began counts too, once it can be. */
function setHasChanged({ specsHaveChanged, input, release }: Round): boolean {
  const isNew = (key: string): boolean => !release.revisions.has(key) && !input.unresolved?.has(key);
  if (input.generationError !== undefined) return false;
  return specsHaveChanged || sourceKeysIn(input.members).some(isNew);
}
