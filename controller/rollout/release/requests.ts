/** How what people ask for in the ApplicationSetRollout's spec gets into the release's list of actions. */
import type { Action, PinnedSource, Release, Request, RolloutSpec } from '../../api/rollout.ts';
import type { AppState, Ledger } from '../../api/stored/app-state.ts';
import { digest } from '../../lib/digest.ts';
import { memoize } from '../../lib/memoize.ts';
import type { SortedMap } from '../../lib/sorted-map.ts';
import { namesByStep } from '../topology/member.ts';
import { timestamp, withoutActions, type TargetRelease } from './release.ts';
import { withRecordedSignature, type Recording } from './signature.ts';
import { namesRevision } from './request-rules.ts';

/** How many pauses, holds and their withdrawals a release keeps among its actions. */
const PAUSE_AND_HOLD_LIMIT = 50;

export function requestId(request: Request): string {
  return digest(request);
}

/** The requests that are meant for this release, and that have been neither taken nor voided. */
export function pendingRequests({ requests = [] }: RolloutSpec, release: Release): Request[] {
  if (requests.length === 0) return [];
  const known = new Set([...(release.voidRequests ?? []), ...(release.actions ?? []).map(({ id }) => id)]);
  const pending = new Map<string, Request>();
  for (const request of requests) {
    const id = request.action === 'ApproveDeletions' || request.release === release.id ? requestId(request) : undefined;
    if (id !== undefined && !known.has(id)) pending.set(id, request);
  }
  return [...pending.values()];
}

/** Nobody has seen a release that is only beginning, so a request that already names its id is void. */
export function voidAtStart({ requests = [] }: RolloutSpec, id: number): string[] | undefined {
  const ids = requests.filter(({ action, release }) => release === id || action === 'ApproveDeletions').map(requestId);
  return ids.length > 0 ? ids : undefined;
}

/** A void request never takes effect. The ids of requests that have left the spec are dropped, which keeps the list short. */
export function withVoided(release: Release, voided: Request[], { requests = [] }: RolloutSpec): Release {
  if (voided.length === 0) return release;
  const listed = new Set(requests.map(requestId));
  const earlier = release.voidRequests?.filter((id) => listed.has(id)) ?? [];
  return { ...release, voidRequests: [...earlier, ...voided.map(requestId)] };
}

/** A promotion that names no revision asks for the newest. A promotion that names only the release's own stays within it. */
export function asksForNewer({ action, revisions = [] }: Request, release: TargetRelease): boolean {
  return action === 'Promote' && (revisions.length === 0 || !areAmong(revisions, [...release.revisions.values()]));
}

export function areAmong(named: string[], sources: PinnedSource[]): boolean {
  return named.every((name) => sources.some(({ revision }) => namesRevision(name, revision)));
}

/**
 * An approval or a promotion of a step is for the Applications that the status has `shown` in that step. In a pipeline nothing is
 * passed for that, since there a release never gains an Application.
 */
export function actionOf(request: Request, shown: Ledger | undefined, { now, namesAreChecked }: Recording): Action {
  const { release: _release, attempt: _attempt, ...rest } = withRecordedSignature(request, namesAreChecked);
  const { step } = request;
  const members =
    step === undefined || !shown || request.action === 'Rollback'
      ? undefined
      : digestOfStep(step, shown.mapped(placeOf));
  return { ...rest, at: timestamp(now), id: requestId(request), members };
}

const placeOf = ({ place }: AppState): { step: number } | undefined => place;

const digestOfNames = memoize<string[], string>(digest);

export function digestOfStep(step: number | undefined, members: SortedMap<{ step: number }>): string {
  return digestOfNames(namesByStep(members).get(step ?? NaN) ?? []);
}

export function withActions(release: Release, added: Action[]): Release {
  const all = [...(release.actions ?? []), ...added];
  const pausesAndHolds = all.filter(({ action }) => ['Pause', 'Resume', 'Hold', 'Unhold'].includes(action));
  const dropped = new Set(pausesAndHolds.slice(0, -PAUSE_AND_HOLD_LIMIT));
  return { ...release, ...withoutActions({ ...release, actions: all }, dropped) };
}
