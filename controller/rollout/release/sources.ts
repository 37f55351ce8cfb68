/** When a set's sources are resolved, and what is remembered of the last time. None of it is stored. */
import type { Release } from '../../api/rollout.ts';
import { delayAfter } from '../../lib/backoff.ts';
import { digestOfRevisions, type Revisions } from './release.ts';

const RETRY = { firstMs: 500, maxMs: 30_000 };
/** A halted rollout looks for a fix by itself, more slowly for each source that it must ask. */
const POLL = { firstMs: 30_000, perSourceMs: 1_000 };

/** By source: why it can't be resolved. */
export type Unresolved = ReadonlyMap<string, string>;

/** The answer to a plan that needs revisions. */
export interface Resolution {
  /** No answer is older than this. */
  askedAt?: number;
  /** Absent if there are sources, and none can be resolved. */
  newest?: Revisions;
  /** What the repositories have, if `newest` has the older commits at which the git generators stay under `Finish`. */
  heads?: Revisions;
  unresolved: Unresolved;
  /** The sources that had failed before were not asked again. */
  skippedFailed: boolean;
}

export interface SourceState {
  /** When the repositories last answered. */
  resolvedAt: number;
  /** That answer. */
  heads?: Revisions;
  /** Their answer has had no effect yet, and was not kept. */
  unused?: true;
  failure?: {
    unresolved: Unresolved;
    /** No source at all could be resolved. */
    total: boolean;
    tries: number;
    retryAt: number;
  };
}

export const NEVER_RESOLVED: SourceState = { resolvedAt: -Infinity };

export function afterResolution(
  before: SourceState,
  { newest, heads = newest, unresolved, skippedFailed }: Resolution,
  now: number,
): SourceState {
  const resolvedAt = newest ? now : before.resolvedAt;
  if (unresolved.size === 0) return { resolvedAt, heads };
  const waiting = skippedFailed ? before.failure : undefined;
  const tries = waiting?.tries ?? (before.failure?.tries ?? 0) + 1;
  return {
    resolvedAt,
    heads: heads ?? before.heads,
    failure: { unresolved, total: !newest, tries, retryAt: waiting?.retryAt ?? now + delayAfter(tries, RETRY) },
  };
}

export function hasOtherHeads({ heads }: SourceState, before: SourceState): boolean {
  if (heads === before.heads || !heads) return false;
  return !before.heads || digestOfRevisions(heads) !== digestOfRevisions(before.heads);
}

/** Makes the sources that failed due again. */
export function withRetryDue({ failure, ...state }: SourceState): SourceState {
  return { ...state, failure: failure && { ...failure, retryAt: -Infinity } };
}

/** Makes both a poll and a retry due, and starts the backoff again. */
export function withEverythingDue({ failure }: SourceState): SourceState {
  return { resolvedAt: -Infinity, failure: failure && { ...failure, tries: 0, retryAt: -Infinity } };
}

/** While no source answers, the retries do the polling. */
export function nextPollAt({ resolvedAt, failure }: SourceState, release: Release | undefined): number {
  return failure?.total ? Infinity : resolvedAt + POLL.firstMs + POLL.perSourceMs * (release?.sources.length ?? 0);
}

/** Under `pinRevisions`. `intervalMs` is infinite if Argo CD is set not to poll. */
export function nextPinnedPollAt({ resolvedAt, unused, failure }: SourceState, intervalMs: number): number {
  if (failure?.total) return Infinity;
  return unused || resolvedAt === -Infinity ? -Infinity : resolvedAt + intervalMs;
}
