import type { ApplicationSet } from '../../api/applicationset.ts';
import { revisionsOfVersion } from '../../argocd/application/version.ts';
import { RenderError, type Change } from '../../argocd/manifests/comparer.ts';
import { delayAfter } from '../../lib/backoff.ts';
import { messageOf } from '../../lib/errors.ts';
import { excerpt } from '../../lib/text.ts';
import type { Renderable, RenderRequest, RenderResult, RenderResults } from '../../rollout/application/rendering.ts';
import { keyOf, type World } from '../world/world.ts';

const RETRY = { firstMs: 5_000, maxMs: 300_000 };

/**
 * Renders the manifests that one set's plans ask about, between reconciles. It hands the renderer only a few requests at a
 * time, so that those which the next plan no longer has cost nothing.
 */
export class RenderRunner {
  private readonly answers = new Map<string, RenderResult>();
  private readonly retries = new Map<string, { failures: number; at: number }>();
  private readonly running = new Set<string>();
  private wanted = new Set<string>();
  /** The most urgent request is last. */
  private queue: RenderRequest[] = [];

  constructor(private readonly world: World) {}

  /** A failure stays the answer while it is tried again. */
  get results(): RenderResults {
    return this.answers;
  }

  /** When a rendering that has failed is to be tried again. */
  get dueAt(): number {
    const now = this.world.now();
    return [...this.retries.values()].reduce((first, { at }) => (at > now ? Math.min(first, at) : first), Infinity);
  }

  /** Starts on the requests that have no answer, and forgets the answers that are no longer asked for. */
  run(set: ApplicationSet, requests: RenderRequest[]): void {
    this.wanted = new Set(requests.map(({ key }) => key));
    for (const known of [this.answers, this.retries]) {
      for (const key of known.keys()) if (!this.wanted.has(key)) known.delete(key);
    }
    const now = this.world.now();
    const isDue = (key: string): boolean => !this.answers.has(key) || (this.retries.get(key)?.at ?? Infinity) <= now;
    this.queue = requests.filter(({ key }) => isDue(key) && !this.running.has(key)).reverse();
    this.startNext(set);
  }

  private startNext(set: ApplicationSet): void {
    const { namespace = '', name, uid } = set.metadata;
    if (this.queue.length > 0 && this.world.sets.get(namespace, name)?.metadata.uid !== uid) this.queue = [];
    while (this.running.size < this.world.settings.maxConcurrentRenderings) {
      const request = this.queue.pop();
      if (!request) return;
      void this.start(set, request);
    }
  }

  private async start(set: ApplicationSet, request: RenderRequest): Promise<void> {
    this.running.add(request.key);
    const result = await this.render(set, request);
    this.running.delete(request.key);
    // Each of the others would wait for the same timeout, and a rollback would wait for all of them.
    const others = result.is === 'failed' && !result.side ? this.queue.splice(0) : [];
    for (const { key } of [request, ...others]) if (this.wanted.has(key)) this.record(key, result);
    const isLast = this.running.size + this.queue.length === 0;
    this.world.wake(keyOf(set.metadata), isLast ? 0 : 'soon');
    this.startNext(set);
  }

  private record(key: string, result: RenderResult): void {
    this.answers.set(key, result);
    const failures = (this.retries.get(key)?.failures ?? 0) + 1;
    if (result.is === 'failed') this.retries.set(key, { failures, at: this.world.now() + delayAfter(failures, RETRY) });
    else this.retries.delete(key);
  }

  private async render({ metadata }: ApplicationSet, request: RenderRequest): Promise<RenderResult> {
    const { application: name, annotations, before, after } = request;
    const { namespace = '' } = metadata;
    const inputOf = ({ spec, version }: Renderable): Change['after'] => ({
      ...{ name, namespace, spec, annotations },
      revisions: revisionsOfVersion(version),
    });
    const applicationset = keyOf(metadata);
    try {
      const change = { before: before && inputOf(before), after: inputOf(after) };
      const { differs, counts, resources } = await this.world.renderer.compare(change, { caller: applicationset });
      if (!differs) return { is: 'same', resourcesAfter: counts.after };
      const onlyRemoves = resources.every(({ action }) => action === 'pruned');
      return { is: 'different', resourcesAfter: counts.after, onlyRemoves };
    } catch (error) {
      const cause = excerpt(messageOf(error));
      if (!this.retries.has(request.key))
        this.world.log.warn("Can't render an Application", { applicationset, application: name, error: cause });
      const unreachable = error instanceof RenderError && error.unreachable;
      return {
        is: 'failed',
        cause,
        side: unreachable ? undefined : error instanceof RenderError ? error.side : 'after',
      };
    }
  }
}
