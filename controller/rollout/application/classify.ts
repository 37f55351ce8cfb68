/** Brings an Application's state up to date with what Argo CD reports, and classifies it against its goal. */
import type { AppState } from '../../api/stored/app-state.ts';
import { startOf, wantedVersion, type TargetRelease } from '../release/release.ts';
import type { Member } from '../topology/member.ts';
import type { App, Goal, LiveProgress } from './app.ts';
import { comparisonId, isFresh, isInSync } from './comparison.ts';
import { showsBreakage } from './failure.ts';
import { readOperations, skipOperations } from './operations.ts';
import { progressOf, type Facts } from './progress.ts';
import { reduce } from './reducer.ts';
import { initialState, lastSyncFailed, passedVersion } from './state.ts';

/** All that a classification depends on. */
export interface ClassifyInput {
  member: Member;
  state: AppState | undefined;
  release: TargetRelease;
  /** The id of its comparison that the repository has contradicted. */
  staleComparison?: string;
}

export function releaseGoal({ member: { target }, release }: ClassifyInput): Goal | undefined {
  if (!target) return undefined;
  const { spec, fingerprint, sourceKeys, automation, treatment, pinned } = target;
  return {
    spec,
    fingerprint,
    sourceKeys,
    automation,
    treatment,
    pinned,
    direction: 'forward',
    version: wantedVersion(target, release.revisions),
  };
}

export function classify(input: ClassifyInput, goal = releaseGoal(input)): App {
  const { member, release, staleComparison } = input;
  const { name, step, live } = member;
  let state = input.state ?? initialState(goal?.fingerprint ?? '', release.complete);
  if (state.place?.step !== step) state = reduce(state, { is: 'placed', step, given: live?.record.given });
  if (!goal) return { name, step, member, release, live, progress: 'invalid', state: skipOperations(state, live) };

  const isNewToLedger = state.seen.uid === undefined;
  state = readOperations(state, live, release, goal.version);
  if (!live) return { name, step, member, release, goal, progress: 'creating', state };
  if (live.deleting) return { name, step, member, release, live, goal, progress: 'deleting', state };

  if (isNewToLedger) state = withEarlierPass({ live, goal, release, state });
  const stale = staleComparison !== undefined && staleComparison === comparisonId(live);
  state = readComparison({ live, goal, release, state }, stale);
  const progress = progressOf({ live, goal, release, state }, stale);
  state = readHealth({ live, goal, release, state }, progress);
  if (progress === 'passed' && passedVersion(state) !== goal.version)
    state = reduce(state, { is: 'passed', version: goal.version });
  return { name, step, member, release, live, goal, progress, state };
}

/**
 * An Application that was dropped for a while has lost its state. If the sync that it had from a finished release has gone well, it
 * has passed that. Otherwise it would count as half updated, and the rollback of a later release would undo that sync too.
 */
function withEarlierPass(facts: Facts): AppState {
  const { live, release, state } = facts;
  const { record, operation, comparison, health } = live;
  if (!record.sync || !(release.complete || startOf(record.sync.release) < release.undoesFrom)) return state;
  const { version } = record.sync;
  const hasSucceeded = state.lastSync?.is === 'succeeded' && state.lastSync.version === version && !state.resync;
  const stillDiffers = comparison.version === version && !isInSync(facts);
  const isWell = !operation?.running && health === 'Healthy' && isFresh(facts) && !stillDiffers;
  return hasSucceeded && isWell ? reduce(state, { is: 'passProven', version }) : state;
}

function readComparison(facts: Facts, stale: boolean): AppState {
  const { live, goal, release } = facts;
  const { version } = live.comparison;
  if (version === undefined || live.refreshing || live.operation?.running || !isFresh(facts)) return facts.state;
  const inSync = isInSync(facts);
  const state = inSync ? reduce(facts.state, { is: 'reportedInSync', version }) : facts.state;
  // A comparison with the release's own revision settles a pass at a later revision. So does the news that there is no later revision.
  const inDoubt = state.pass?.is === 'laterRevision' && state.pass.version === goal.version;
  if (!inDoubt || (version !== goal.version && !stale)) return state;
  return reduce(
    state,
    inSync && !stale ? { is: 'passProven', version } : { is: 'passWithdrawn', catchUp: release.complete },
  );
}

function readHealth(facts: Facts, progress: LiveProgress): AppState {
  const { state, live } = facts;
  if (progress === 'passed' || hasRecovered(facts)) return state.broken ? reduce(state, { is: 'recovered' }) : state;
  return live.record.given !== undefined && showsBreakage(facts) ? reduce(state, { is: 'broke' }) : state;
}

/** What an earlier release gave the Application has turned out well after all, before this release has synced it. */
function hasRecovered(facts: Facts): boolean {
  const { state, release } = facts;
  const { record, health, operation } = facts.live;
  if (!state.broken || record.sync?.release === release.key || lastSyncFailed(state) || state.resync) return false;
  const unsettled = operation && (operation.running || operation.failing || operation.byHand);
  return !unsettled && health === 'Healthy' && isFresh(facts);
}
