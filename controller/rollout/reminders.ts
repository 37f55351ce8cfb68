/**
 * Argo CD copies the answer to each of its own writes into its cache, even over a newer version. If we start a sync, a refresh or
 * a deletion just after such a write, Argo CD overlooks it until the Application changes again. So we change the Application, once.
 */
import { RECORD_ANNOTATION, type ApplicationReason } from '../api/rollout.ts';
import { formatRecord } from '../api/stored/record.ts';
import type { Observed } from '../argocd/application/observed.ts';
import { annotating, type Write } from '../argocd/application/writes.ts';
import { SortedMap } from '../lib/sorted-map.ts';
import type { QueryContext } from '../lib/sorted-queries.ts';
import type { Apps } from './application/app.ts';
import { Clock } from './application/clock.ts';
import type { IsHeld } from './release/controls.ts';
import type { ReleaseStatus } from './status/verdict.ts';

/** How long Argo CD may act on none of a set's requests before it is reminded. While it acts on some, it is only busy. */
const SILENCE_MS = 3_000;
/** A lane sees only its own requests. While other lanes keep Argo CD busy, a longer silence is usual. */
const SILENCE_AMONG_BUSY_LANES_MS = 15_000;
/** An older refresh is taken to be someone else's, which matters only if the rollout waits for it. */
const OUR_REFRESH_MS = 600_000;
/** The most reminders in one plan. The rest are sent if Argo CD stays silent. */
const MOST_REMINDERS = 250;
const AWAITING_REFRESH: ApplicationReason[] = ['Comparing', 'Hydrating', 'Overdue'];

export interface ReminderState {
  dueAt: number;
  /** For each Application on which Argo CD has yet to act: the time of its last reminder when that wait began, or 0. */
  waiting: SortedMap<number>;
  /** The time of each refresh of ours that has been seen to end. A refresh that is under way after that is not ours. */
  answered: SortedMap<number>;
}

export const NO_REMINDERS: ReminderState = { dueAt: Infinity, waiting: SortedMap.from(), answered: SortedMap.from() };

export function planReminders(
  before: ReminderState,
  children: SortedMap<Observed>,
  isHeld: IsHeld & QueryContext,
  awaited: ReleaseStatus['awaited'],
  now: number,
  otherLanesAreBusy = false,
): { state: ReminderState; writes: Write[] } {
  const answered = children.joined(before.answered, answeredRefreshOf);
  const reads = awaited.flatMap(({ reason, apps }) => (AWAITING_REFRESH.includes(reason) ? apps : []));
  const unanswered = children.joined(answered, ifUnanswered, isHeld, { identity: [], reads }, new Clock(now));
  const waiting = unanswered.joined(before.waiting, firstReminderOf);
  const unreminded = unanswered.joined(waiting, ifUnreminded);
  if (unreminded.size === 0) return { state: { dueAt: Infinity, waiting, answered }, writes: [] };

  const silenceMs = otherLanesAreBusy ? SILENCE_AMONG_BUSY_LANES_MS : SILENCE_MS;
  const silent = before.waiting.size === waiting.size && waiting.without(before.waiting).size === 0;
  const dueAt = silent && before.dueAt < Infinity ? before.dueAt : now + silenceMs;
  if (now < dueAt) return { state: { dueAt, waiting, answered }, writes: [] };
  const writes = unreminded.list(MOST_REMINDERS).map((live): Write => ({
    kind: 'mark',
    live,
    patch: annotating({ [RECORD_ANNOTATION]: formatRecord({ ...live.record, reminded: now }) }),
  }));
  return { state: { dueAt: now + silenceMs, waiting, answered }, writes };
}

function answeredRefreshOf({ record, refreshing }: Observed, answered: number | undefined): number | undefined {
  return !refreshing || answered === record.refresh?.at ? record.refresh?.at : undefined;
}

/** `awaitingRefresh` reads the Applications whose refresh the rollout waits for. */
function ifUnanswered(
  live: Observed,
  answered: number | undefined,
  isHeld: IsHeld,
  awaitingRefresh: { identity: never[]; reads: Apps[] },
  clock: Clock,
): Observed | undefined {
  const { name, record, refreshing } = live;
  const isOurs = refreshing && record.refresh !== undefined && !clock.hasCome(record.refresh.at + OUR_REFRESH_MS);
  const awaitsRefresh = isOurs
    ? answered === undefined
    : refreshing && awaitingRefresh.reads.some((apps) => apps.has(name));
  return (awaitsRefresh || awaitsOperationOrDeletion(live)) && !isHeld({ name, live }) ? live : undefined;
}

function firstReminderOf({ record }: Observed, before: number | undefined): number {
  return before ?? record.reminded ?? 0;
}

function ifUnreminded(live: Observed, first: number | undefined): Observed | undefined {
  return first === (live.record.reminded ?? 0) ? live : undefined;
}

function awaitsOperationOrDeletion({ operation, deleting, hasRecord }: Observed): boolean {
  const notTakenUp = operation?.phase === 'Queued' || operation?.phase === 'Terminating';
  return (notTakenUp && operation.release !== undefined) || (deleting && hasRecord && !operation?.running);
}
