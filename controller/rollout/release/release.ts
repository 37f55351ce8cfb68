/** A release, from its start to its place in the history. */
import type { Action, PastRelease, PinnedSource, Release, ReleaseCause, StepTimes } from '../../api/rollout.ts';
import type { AppState } from '../../api/stored/app-state.ts';
import { sourceKey } from '../../argocd/application/sources.ts';
import type { Target } from '../../argocd/application/target.ts';
import { versionOf, type Version } from '../../argocd/application/version.ts';
import { digest } from '../../lib/digest.ts';
import { memoize } from '../../lib/memoize.ts';

/** One revision for each source, by the source's key. */
export type Revisions = ReadonlyMap<string, PinnedSource>;

/** All of a release that an Application's progress depends on. */
export interface TargetRelease {
  /**
   * An Application gets one sync for each key, so a retry, a rollback and a redeploy each change the key. Unlike the
   * release's id, a key is not used again if someone deletes the ApplicationSetRollout.
   */
  key: string;
  revisions: Revisions;
  /** It has passed every stage. From then on, only the Applications that are catching up are waited for. */
  complete: boolean;
  /** A rollback undoes what Applications were given since this time. */
  undoesFrom: number;
  mode: 'forward' | 'aborted' | 'rollingBack';
}

export interface ActiveRelease extends TargetRelease {
  stored: Release;
}

export const HISTORY_LIMIT = 10;
/** After so many takeovers in a row, a release stops moving up and the status names the step that starves. */
export const TAKEOVER_LIMIT = 3;

export const NO_EXTRA_APPROVAL = { approvalFrom: undefined, approvalCause: undefined };

export function timestamp(now: number): string {
  return new Date(now).toISOString();
}

export const revisionsIn = memoize(
  (sources: PinnedSource[]): Revisions => new Map(sources.map((source) => [sourceKey(source), source])),
);

/** Stands for the revisions in the identity of a query. */
export const digestOfRevisions = memoize((revisions: Revisions) =>
  digest([...revisions].map(([key, { revision }]) => `${key} ${revision}`).join()),
);

const SYNCING_AGAIN: Action['action'][] = ['Retry', 'Rollback', 'RetryRollback', 'Redeploy'];

export function activeReleaseOf(stored: Release): ActiveRelease {
  const repeats = stored.actions?.filter(({ action }) => SYNCING_AGAIN.includes(action)).length;
  const stop = stopOf(stored);
  return {
    stored,
    key: `${stored.id}-${Date.parse(stored.startedAt).toString(36)}${repeats ? `-${repeats}` : ''}`,
    revisions: revisionsIn(stored.sources),
    complete: stored.completedAt !== undefined,
    undoesFrom: Date.parse(stored.continuesFrom ?? stored.startedAt),
    mode: stop ? (stop.action === 'Abort' ? 'aborted' : 'rollingBack') : 'forward',
  };
}

/** When the release with this key began. Applications carry only the key, in their record. */
export function startOf(key: string): number {
  return Number.parseInt(key.split('-')[1] ?? '', 36);
}

/** When the release's revisions were the newest. */
export function resolvedAtOf({ resolvedAt, startedAt }: Pick<Release, 'resolvedAt' | 'startedAt'>): number {
  return Date.parse(resolvedAt ?? startedAt);
}

type Dated = Pick<Release, 'askedAt' | 'resolvedAt' | 'startedAt'>;

/** If two releases asked a repository at the same time, the one that got its answer later may still have the older commit. */
export function isKnownToBeNewer(release: Dated, other: Dated): boolean {
  return (release.askedAt ? Date.parse(release.askedAt) : resolvedAtOf(release)) > resolvedAtOf(other);
}

function isStop(action: Action | undefined): boolean {
  return action?.action === 'Abort' || action?.action === 'Rollback';
}

/** An attempt begins with each Abort and Rollback, and with each Retry or Redeploy that ends one of those. */
function attemptStarts({ actions = [] }: Actions): Action[] {
  const starts: Action[] = [];
  for (const action of actions) {
    const resumes = action.action === 'Retry' || action.action === 'Redeploy';
    if (isStop(action) || (resumes && isStop(starts.at(-1)))) starts.push(action);
  }
  return starts;
}

/** From 1. An approval, a promotion or a skip lasts for the attempt in which it was made. */
export function attemptOf(release: Release): number {
  return attemptStarts(release).length + 1;
}

export function actionsOfAttempt(release: Release): Action[] {
  const { actions = [] } = release;
  const start = attemptStarts(release).at(-1);
  return (start ? actions.slice(actions.indexOf(start)) : actions).filter(({ withdrawn }) => !withdrawn);
}

/** The Abort or Rollback that is in force. */
export function stopOf(release: Actions): Action | undefined {
  const start = attemptStarts(release).at(-1);
  return isStop(start) ? start : undefined;
}

/** The `rollback --to` that the release is stopped by. After an abort, a plain rollback goes on with it. */
export function returnOf(release: Actions): { to: number; fromStep: number } | undefined {
  const starts = attemptStarts(release);
  const stops = starts.slice(starts.findLastIndex((start) => !isStop(start)) + 1);
  const { to, step = 1 } = stops.findLast((stop) => stop.to !== undefined) ?? {};
  return to === undefined ? undefined : { to, fromStep: step };
}

/** When the release stopped going forward, if it is stopped. After an abort and then a rollback, that is the time of the abort. */
export function stoppedAt(release: Actions): string | undefined {
  const starts = attemptStarts(release);
  return starts[starts.findLastIndex((start) => !isStop(start)) + 1]?.at;
}

export function revisionsFor({ sourceKeys }: Pick<Target, 'sourceKeys'>, revisions: Revisions): string[] {
  return sourceKeys.map((key) => revisions.get(key)?.revision ?? '');
}

export function wantedVersion(target: Target, revisions: Revisions): Version {
  return versionOf(target.fingerprint, revisionsFor(target, revisions));
}

/** Whether the set's spec for the Application differs from the release's. It is false for an Application that is not in the release yet. */
export function specHasChanged(state: AppState | undefined, target: { fingerprint: string } | undefined): boolean {
  return Boolean(target && state?.wantedSpec && state.wantedSpec !== target.fingerprint);
}

/** The newer revision of each source of the release that has one. */
export function movedTo({ revisions }: TargetRelease, newest: Revisions): string[] {
  return [...newest].flatMap(([key, { revision }]) =>
    revisions.has(key) && revisions.get(key)?.revision !== revision ? revision : [],
  );
}

/** Whether a source of the release has a newer revision. */
export function hasMoved(release: TargetRelease, newest: Revisions): boolean {
  return movedTo(release, newest).length > 0;
}

interface NextRelease {
  id: number;
  cause: ReleaseCause;
  revisions: Revisions;
  /** The previous release was halted. */
  halted: boolean;
  now: number;
}

/** A release that moves up, or comes to fix a halted one, continues the previous release: a rollback undoes both. */
export function nextRelease(
  previous: Release | undefined,
  { id, cause, revisions, halted, now }: NextRelease,
): Release {
  const unfinished = previous && !previous.completedAt && stopOf(previous)?.action !== 'Rollback';
  // A failed check stays in the release while an earlier wave is open again, as after `unhold`, and the release is not halted.
  const hasFailed = halted || previous?.steps.some(({ failedCheck }) => failedCheck !== undefined);
  const continues = unfinished && (hasFailed || cause === 'MovedUp');
  return {
    id,
    cause,
    startedAt: timestamp(Math.max(now, previous ? Date.parse(previous.startedAt) + 1 : now)),
    sources: [...revisions.values()],
    takeovers: unfinished && !halted ? previous.takeovers + 1 : 0,
    steps: [],
    continuesFrom: continues ? (previous.continuesFrom ?? previous.startedAt) : undefined,
    // A change that was rolled back may be in this release too. A split into lanes concerned only the release that it found.
    approvalFrom: previous?.completedAt || previous?.approvalCause ? undefined : previous?.approvalFrom,
  };
}

type Actions = Pick<Release, 'actions' | 'omittedActions'>;

/** Leaves these actions out, and counts them, so that the history can say that it is not complete. */
export function withoutActions({ actions = [], omittedActions = 0 }: Actions, dropped: ReadonlySet<Action>): Actions {
  const kept = actions.filter((action) => !dropped.has(action));
  return { actions: kept.length > 0 ? kept : undefined, omittedActions: omittedActions + dropped.size || undefined };
}

/** These say who let a release through or stopped it. They have a limit of their own, so no number of holds pushes one out. */
const DECISIONS: Action['action'][] = ['Approve', 'ProposePromotion', 'Promote', 'Abort', 'Rollback', 'Redeploy'];
const KEPT_IN_HISTORY = { decisions: 40, others: 20 };
const KEPT_WHILE_QUEUED = 6;

function tooOldForHistory({ actions = [] }: Release): Set<Action> {
  const decisions = actions.filter(({ action }) => DECISIONS.includes(action));
  const others = actions.filter(({ action }) => !DECISIONS.includes(action));
  return new Set([...decisions.slice(0, -KEPT_IN_HISTORY.decisions), ...others.slice(0, -KEPT_IN_HISTORY.others)]);
}

/** For a release that is no longer the newest. Many may be queued, and their pauses and holds say nothing about the present. */
export function withoutOldActions(release: Release): Actions {
  const lasting = release.actions?.filter(({ action }) => ['Pause', 'Resume', 'Hold', 'Unhold'].includes(action));
  return withoutActions(release, new Set(lasting?.slice(0, -KEPT_WHILE_QUEUED)));
}

/** `halt` is the message that the release was halted with, if it was. */
export function pastRelease(release: Release, halt: string | undefined, now: number): PastRelease {
  const { id, cause, startedAt, askedAt, resolvedAt, completedAt, steps, unproven, tolerated } = release;
  const past = {
    ...{ id, cause, startedAt, askedAt, resolvedAt, steps, unproven, finishedAt: completedAt ?? timestamp(now) },
    ...withoutActions(release, tooOldForHistory(release)),
    ...(tolerated && { tolerated }),
    sources: release.sources.slice(0, 5),
  };
  const stop = stopOf(release);
  if (stop) {
    const outcome = stop.action === 'Abort' ? 'Aborted' : 'RolledBack';
    return { ...past, outcome, finishedAt: stop.at, message: stop.reason };
  }
  if (completedAt) return { ...past, outcome: 'Completed' };
  return halt === undefined ? { ...past, outcome: 'Superseded' } : { ...past, outcome: 'Halted', message: halt };
}

/** Records that the release has reached this step. With no step, it has passed the last one and is complete. */
export function withStepReached(release: Release, step: number | undefined, now: number): Release {
  const at = timestamp(now);
  if (release.completedAt || (step !== undefined && release.steps.some((times) => times.step >= step))) return release;
  const steps = release.steps.map((times) => ({ finishedAt: at, ...times }));
  return step === undefined
    ? { ...release, steps, completedAt: at }
    : { ...release, steps: [...steps, { step, startedAt: at }] };
}

/** For a release that waits between two steps. */
export function withStepsFinished(release: Release, passed: number[], now: number): Release {
  const finishes = ({ step, finishedAt }: StepTimes): boolean => !finishedAt && passed.includes(step);
  if (!release.steps.some(finishes)) return release;
  const steps = release.steps.map((times) => (finishes(times) ? { ...times, finishedAt: timestamp(now) } : times));
  return { ...release, steps };
}

const MOST_TOLERATED = 20;

export function withTolerated(release: Release, names: Iterable<string>): Release {
  const tolerated = [...new Set([...(release.tolerated ?? []), ...names])].slice(0, MOST_TOLERATED);
  return tolerated.length > 0 ? { ...release, tolerated } : release;
}

export function failedCheckOf(release: Release, step: number): string | undefined {
  return release.steps.find((times) => times.step === step)?.failedCheck;
}

/** A failed check is stored, so that the step stays halted until a retry or a new release. */
export function withFailedCheck(release: Release, step: number, failedCheck: string, now: number): Release {
  const times = release.steps.find((one) => one.step === step);
  const failed = { step, startedAt: timestamp(now), ...times, failedCheck };
  return {
    ...release,
    steps: [...release.steps.filter((one) => one !== times), failed].sort((a, b) => a.step - b.step),
  };
}

export function shortRevision(revision: string): string {
  return /^[0-9a-f]{40,64}$/.test(revision) ? revision.slice(0, 7) : revision.replace(/^(sha256:.{12}).*/, '$1');
}
