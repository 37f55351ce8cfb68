/** The transition to a new release. */
import type { ReleaseCause, Request } from '../../api/rollout.ts';
import type { AppState, Ledger } from '../../api/stored/app-state.ts';
import { versionOf } from '../../argocd/application/version.ts';
import { readOperations } from '../application/operations.ts';
import { reduce } from '../application/reducer.ts';
import { initialState, isLeftAlone } from '../application/state.ts';
import { concerns } from '../release/controls.ts';
import {
  activeReleaseOf,
  HISTORY_LIMIT,
  nextRelease,
  pastRelease,
  revisionsFor,
  wantedVersion,
  type Revisions,
} from '../release/release.ts';
import { actionOf, voidAtStart, withActions } from '../release/requests.ts';
import type { RolloutState } from '../release/rollout-state.ts';
import type { Member } from '../topology/member.ts';
import { unusedApprovals, type UnusedApprovals } from './earlier-approvals.ts';
import type { Round, Transition } from './round.ts';

interface ReleaseStart {
  cause: ReleaseCause;
  revisions: Revisions;
  /** The message that the release before it was halted with. */
  halt?: string;
  /** The promotions and redeploys that asked for something newer. No other request carries over to a new release. */
  requests?: Request[];
}

export function startRelease(
  { input, members }: Pick<Round, 'input' | 'members'>,
  { cause, revisions, halt, requests = [] }: ReleaseStart,
): Transition {
  const { state, spec, now } = input;
  const id = (state.release?.id ?? state.history[0]?.id ?? 0) + 1;
  const next = nextRelease(state.release, { id, cause, revisions, halted: halt !== undefined, now });
  const { approvals, versions } = unusedApprovals(state, members);
  const promotions = requests.filter(({ action }) => action === 'Promote');
  const release = withActions(
    { ...next, voidRequests: voidAtStart(spec, id), earlierApprovals: approvals.length > 0 ? approvals : undefined },
    requests.map((request) => actionOf(request, input.shownLedger, now)),
  );
  const past = state.release ? [pastRelease(state.release, halt, now)] : [];
  const history = [...past, ...state.history].slice(0, HISTORY_LIMIT);
  return {
    state: {
      ...state,
      release,
      history,
      ledger: ledgerForNewRelease(state, members, { revisions, promotions, approved: versions }),
    },
    // Whether the other set has overtaken this one was judged for the previous release. The next plan judges again.
    dependency: input.dependency && { why: input.dependency.why },
    staleComparisons: new Map(),
    candidate: undefined,
    pollIsDue: false,
    pinnedPollIsDue: false,
    awaitedSince: undefined,
  };
}

/** An operation that has ended by now belongs to the previous release, so it is read against that one first. */
function ledgerForNewRelease(
  { release, ledger }: RolloutState,
  members: Member[],
  {
    revisions,
    promotions,
    approved,
  }: { revisions: Revisions; promotions: Request[]; approved: UnusedApprovals['versions'] },
): Ledger {
  const previous = release && activeReleaseOf(release);
  const entries = members.map((member): [string, AppState] => {
    const { name, live, target } = member;
    let state = ledger.get(name);
    if (previous && state && target) {
      const wanted = versionOf(state.wantedSpec, revisionsFor(target, previous.revisions));
      state = readOperations(state, live, { key: previous.key, complete: false }, wanted);
    }
    const wantedSpec = target?.fingerprint ?? state?.wantedSpec ?? '';
    const wanted = target && wantedVersion(target, revisions);
    state = reduce(state ?? initialState(wantedSpec, false), {
      is: 'releaseStarted',
      wantedSpec,
      wanted,
      approved: approved.get(name),
    });
    // The new release may want the same version of a promoted Application, which by itself would not end a sync by hand.
    const overrules =
      wanted !== undefined && isLeftAlone(state, wanted) && promotions.some((one) => concerns(one, member));
    return [name, overrules ? reduce(state, { is: 'promoted' }) : state];
  });
  return new Map(entries);
}
