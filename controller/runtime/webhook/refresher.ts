import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import type { ApplicationSet } from '../../api/applicationset.ts';
import type { PinnedSource } from '../../api/rollout.ts';
import { usesGenerator } from '../../generate/generators/generate.ts';
import type { GeneratorSources } from '../../generate/sources/sources.ts';
import { messageOf } from '../../lib/errors.ts';
import type { Log } from '../../lib/log.ts';
import { keyOf } from '../../reconcile/world/world.ts';
import type { GitEvent } from './events.ts';
import { concernsSet, concernsSources } from './matching.ts';

/** Matching a matrix generator may call a host. After this long, the other sets no longer wait for that. */
const MATCH_MS = 100;

export interface RefresherOptions {
  log: Log;
  /** The sets that are ours, at the time of each event. */
  sets(): Iterable<ApplicationSet> | Promise<Iterable<ApplicationSet>>;
  /**
   * `secret` is also used to read `argocd-secret` for each delivery. The other sources are used to run the first child
   * of a matrix generator.
   */
  sources: GeneratorSources;
  /** The sources of the set's release, if its Applications are pinned. Argo CD's own webhook then refreshes none of them. */
  pinnedSources?(set: ApplicationSet): Promise<PinnedSource[]>;
  /** Called at most once for a set and an event. A failure is logged, and not tried again. */
  refresh(set: ApplicationSet): void | Promise<void>;
}

/** Refreshes the sets that an event concerns. */
export class Refresher {
  /** By set: a match that goes on in the background. */
  private readonly slowMatches = new Map<string, Promise<void>>();

  constructor(
    private readonly options: RefresherOptions,
    private readonly closed: AbortSignal,
  ) {}

  async handle(event: GitEvent): Promise<void> {
    const quick: ApplicationSet[] = [];
    const slow: ApplicationSet[] = [];
    for (const set of await this.options.sets()) (usesGenerator(set, 'matrix') ? slow : quick).push(set);
    for (const set of [...quick, ...slow]) {
      await setImmediate();
      if (this.closed.aborted) return;
      const key = keyOf(set.metadata);
      // More matches would pile up behind a host that hangs, and a needless refresh does no harm.
      const concerned = this.slowMatches.has(key) ? Promise.resolve(true) : this.concerns(event, set);
      const done = this.refreshIf(concerned, set, event);
      if (!usesGenerator(set, 'matrix') || (await endsWithin(concerned, MATCH_MS))) await done;
      else
        this.slowMatches.set(
          key,
          done.finally(() => this.slowMatches.delete(key)),
        );
    }
  }

  /** Resolves when the matches in the background have ended. */
  async drained(): Promise<void> {
    await Promise.all(this.slowMatches.values());
  }

  private async concerns(event: GitEvent, set: ApplicationSet): Promise<boolean> {
    const pinned = (await this.options.pinnedSources?.(set)) ?? [];
    return concernsSources(event, pinned) || concernsSet(event, set, this.options.sources);
  }

  private async refreshIf(concerned: Promise<boolean>, set: ApplicationSet, event: GitEvent): Promise<void> {
    const { log } = this.options;
    const fields = { applicationset: keyOf(set.metadata), event: event.kind };
    try {
      if (!(await concerned)) return;
      await this.options.refresh(set);
      log.info('Refreshed the set for a webhook event', fields);
    } catch (error) {
      log.warn('Could not refresh the set for a webhook event', { ...fields, error: messageOf(error) });
    }
  }
}

function endsWithin(work: Promise<unknown>, ms: number): Promise<boolean> {
  return Promise.race([Promise.allSettled([work]).then(() => true), sleep(ms, false)]);
}
