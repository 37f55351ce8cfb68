/** Asks the repo-server about each revision once, for all sets, and with as little load on it as that allows. */
import { setMaxListeners } from 'node:events';
import type { RevisionInfo } from '../api/revision-info.ts';
import { delayAfter, jittered, pause, type Backoff } from '../lib/backoff.ts';
import { messageOf } from '../lib/errors.ts';
import type { Log } from '../lib/log.ts';
import { Semaphore } from '../lib/semaphore.ts';
import { excerpt } from '../lib/text.ts';
import type { RepositoryRef } from './repositories.ts';
import { hostOfRepository } from './repository-url.ts';

/** A call costs the repo-server a checkout. A host that never answers takes only its own slots. */
const CALLS = { inAll: 6, perHost: 2 };

export interface RevisionInfoLimits {
  /** The first step's syncs go first. They check out the same commit, so the repo-server then has it at hand. */
  delayMs: number;
  backoff: Backoff;
  attempts: number;
  cached: number;
}

/** The attempts span about an hour. */
const LIMITS: RevisionInfoLimits = {
  delayMs: 500,
  backoff: { firstMs: 5_000, maxMs: 600_000 },
  attempts: 13,
  cached: 2_000,
};

export class RevisionInfoCache {
  /** The least recently used comes first. */
  private readonly answers = new Map<string, Promise<RevisionInfo | undefined>>();
  private readonly slots = new Semaphore(CALLS.inAll, CALLS.perHost);
  private readonly closing = new AbortController();

  constructor(
    private readonly fetch: (ref: RepositoryRef) => Promise<RevisionInfo>,
    private readonly log: Log,
    private readonly limits = LIMITS,
  ) {
    setMaxListeners(0, this.closing.signal);
  }

  /**
   * Never rejects: resolves to undefined when the last attempt has failed. The project is part of the key, so that no
   * project learns what only another's credentials can read.
   */
  get(ref: RepositoryRef): Promise<RevisionInfo | undefined> {
    const { answers } = this;
    const key = JSON.stringify([ref.project, ref.repoURL, ref.chart, ref.revision]);
    const answer = answers.get(key) ?? this.fetchWithRetries(key, ref);
    answers.delete(key);
    answers.set(key, answer);
    if (answers.size > this.limits.cached) answers.delete(answers.keys().next().value ?? '');
    return answer;
  }

  close(): void {
    this.closing.abort();
  }

  private async fetchWithRetries(key: string, ref: RepositoryRef): Promise<RevisionInfo | undefined> {
    const { delayMs, backoff, attempts } = this.limits;
    const { signal } = this.closing;
    for (let failures = 0; failures < attempts; failures++) {
      await pause(failures === 0 ? delayMs : jittered(delayAfter(failures, backoff)), signal);
      // The cache's size also bounds how many revisions are being retried.
      if (signal.aborted || (failures > 0 && !this.answers.has(key))) break;
      try {
        return await this.slots.run(hostOfRepository(ref.repoURL), () => this.fetch(ref));
      } catch (error) {
        if (this.closing.signal.aborted) break;
        const fields = { project: ref.project, revision: ref.revision, error: excerpt(messageOf(error)) };
        this.log[failures === 0 ? 'info' : 'debug']("Cannot read a revision's subject and author", fields);
      }
    }
    this.answers.delete(key);
    return undefined;
  }
}
