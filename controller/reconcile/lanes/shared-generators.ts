/** A set's generators run once for all of its lanes, and each lane gets its share. */
import type { ApplicationSet } from '../../api/applicationset.ts';
import type { Generation } from '../../api/generation.ts';
import type { PinnedSource } from '../../api/rollout.ts';
import { Coalescer } from '../../lib/coalesce.ts';
import { canonical } from '../../lib/json.ts';
import { memoize } from '../../lib/memoize.ts';
import { sameJson } from '../../lib/merge-patch.ts';
import { Semaphore } from '../../lib/semaphore.ts';
import { GeneratorCache, type GeneratorOutput, type Generators } from '../desired/generator-cache.ts';
import { generatorSourcesOf } from '../desired/revisions.ts';
import { waitFor } from '../world/waits.ts';
import { keyOf, type World } from '../world/world.ts';

const NEWEST = '';
const WAIT = { what: "the set's generators", server: 'generators' };

/** Each reconcile of the set asks this for every frozen lane. */
const isSameShare = memoize((one: Generation) => memoize((other: Generation) => sameJson(one, other)));

export class SharedGenerators {
  /** What the generators last gave at the newest commits. */
  newest?: GeneratorOutput;
  /** Under `Finish`, a lane's git generators stay at the commits of its release. Lanes at the same commits share a cache. */
  private readonly caches = new Map<string, GeneratorCache>();
  private readonly calls = new Coalescer<GeneratorOutput>();
  private readonly oneAtATime = new Semaphore(Infinity, 1);

  constructor(
    private readonly world: World,
    private readonly cache: GeneratorCache,
  ) {
    cache.freezeAt(undefined);
    this.caches.set(NEWEST, cache);
  }

  get dueAt(): number {
    return this.cache.dueAt;
  }

  /** For the set's own reconcile, which does the polling. */
  poll(set: ApplicationSet): Promise<GeneratorOutput> {
    return this.run(set, undefined, 'current');
  }

  invalidate(): void {
    for (const cache of this.caches.values()) cache.invalidate();
  }

  keepOnly(frozen: (PinnedSource[] | undefined)[]): void {
    const used = new Set([NEWEST, ...frozen.map((sources) => canonical(sources))]);
    for (const key of this.caches.keys()) if (!used.has(key)) this.caches.delete(key);
  }

  run(set: ApplicationSet, frozen: PinnedSource[] | undefined, how: 'current' | 'atNewest'): Promise<GeneratorOutput> {
    const key = frozen ? canonical(frozen) : NEWEST;
    const cache = this.caches.get(key) ?? new GeneratorCache(this.world);
    this.caches.set(key, cache);
    const call = async (): Promise<GeneratorOutput> => {
      // A lane that has waited for its turn may know an older set than the last caller did.
      const latest = this.world.sets.get(set.metadata.namespace ?? '', set.metadata.name);
      cache.freezeAt(frozen);
      const output = await cache[how](latest?.metadata.uid === set.metadata.uid ? (latest ?? set) : set);
      if (key === NEWEST && output !== this.newest) {
        this.newest = output;
        this.world.wake(keyOf(set.metadata), 0);
      }
      return output;
    };
    return this.calls.run(`${how} ${key}`, () => this.oneAtATime.run(key, call));
  }
}

/** One lane's use of the shared generators. */
export class LaneGenerators implements Generators {
  /** The set's own reconcile polls, and wakes the lanes. */
  readonly dueAt = Infinity;
  frozen?: PinnedSource[];
  /** The share that the lane's plan was last given. */
  given?: Generation;
  /** What that share was taken from. */
  whole?: Generation;
  /** The newest share, and the first that was equal to it. */
  private last?: { share: Generation; generation: Generation };

  constructor(
    private readonly world: World,
    private readonly shared: SharedGenerators,
    private readonly shareInLayout: (generation: Generation) => Generation,
  ) {}

  get isFrozen(): boolean {
    return Boolean(this.frozen?.length);
  }

  freezeAt(sources: PinnedSource[] | undefined): void {
    this.frozen = sources;
  }

  async current(set: ApplicationSet): Promise<GeneratorOutput> {
    const { newest } = this.shared;
    const fits = newest && (!this.isFrozen || sameJson(generatorSourcesOf(newest.pins), this.frozen));
    return this.narrowed(fits ? newest : await this.ask(set, 'current'));
  }

  /** Only git generators have a ref to check. Without any, a slow poll of the set's holds up no lane. */
  async atNewest(set: ApplicationSet): Promise<GeneratorOutput> {
    if (this.isFrozen || this.shared.newest?.pins.size === 0) return this.current(set);
    return this.narrowed(await this.ask(set, 'atNewest'));
  }

  private ask(set: ApplicationSet, how: 'current' | 'atNewest'): Promise<GeneratorOutput> {
    return waitFor(this.world, set, WAIT, this.shared.run(set, this.isFrozen ? this.frozen : undefined, how));
  }

  /** Most runs of the generators change nothing for most lanes. Those keep their share, and all that was worked out from it. */
  shareOf(whole: Generation): Generation {
    const { last } = this;
    const share = this.shareInLayout(whole);
    const generation = last && (last.share === share || sameJson(last.share, share)) ? last.generation : share;
    this.last = { share, generation };
    return generation;
  }

  /** The lane's share, if that is what it was last given. Unlike `shareOf`, this leaves a frozen lane with the share that it has. */
  unchangedShareOf(whole: Generation): Generation | undefined {
    if (!this.isFrozen) return this.shareOf(whole);
    const { last } = this;
    return last && isSameShare(last.share)(this.shareInLayout(whole)) ? last.generation : undefined;
  }

  private narrowed(output: GeneratorOutput): GeneratorOutput {
    this.whole = output.generation;
    return { ...output, generation: (this.given = this.shareOf(output.generation)) };
  }
}
