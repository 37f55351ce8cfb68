import { keyOf, parseKey, type RefreshBudget } from '../reconcile/world/world.ts';

/**
 * After this long, a refresh no longer counts against the budget, so that one dead Argo CD shard can't block every set.
 */
const EXPIRY_MS = 30_000;
/**
 * While more than half of the budget is in use, a waiting set is woken only after this delay. More room frees up
 * meanwhile, so that one reconcile can ask for many refreshes.
 */
const GATHER_MS = 500;
/**
 * A set gets another refresh only while it has fewer than so many for each that is free. One set then takes at most four
 * fifths of the budget, and leaves the rest to the others even if Argo CD never answers it.
 */
const HELD_PER_FREE = 4;

function shareOf(free: number, held: number): number {
  return Math.max(0, Math.ceil((HELD_PER_FREE * free - held) / (HELD_PER_FREE + 1)));
}

export class Refreshes implements RefreshBudget {
  /** When each Application's refresh was asked for, and by which set, oldest first. */
  private readonly asked = new Map<string, { at: number; set: string }>();
  private readonly waiting = new Set<string>();

  constructor(
    private readonly limit: number,
    private readonly now: () => number,
    private readonly wake: (set: string, delayMs: number) => void,
  ) {}

  /** A lane gets its share of what its set may have, by the same rule. */
  available(key: string): number {
    const free = this.free();
    const { lane, ...set } = parseKey(key);
    const [setKey, holders] = [keyOf(set), [...this.asked.values()].map((refresh) => refresh.set)];
    const ofSet = shareOf(free, holders.filter((one) => one === setKey || one.startsWith(`${setKey}/`)).length);
    return lane === undefined ? ofSet : shareOf(ofSet, holders.filter((one) => one === key).length);
  }

  /** Sets plan at the same time, each with what was available then, so the limit is enforced here. */
  spend(application: { namespace: string; name: string }, set: string): (() => void) | undefined {
    if (!this.asked.delete(keyOf(application)) && this.available(set) === 0) return undefined;
    this.asked.set(keyOf(application), { at: this.now(), set });
    return () => this.release(application);
  }

  await(set: string): void {
    this.waiting.add(set);
    this.wake(set, EXPIRY_MS);
  }

  /** Called when an Application's refresh has ended. The sets that have waited longest are woken first. */
  release(application: { namespace: string; name: string }): void {
    if (!this.asked.delete(keyOf(application))) return;
    let room = this.free();
    const ample = 2 * room >= this.limit;
    for (const set of this.waiting) {
      if (this.available(set) === 0) continue;
      if (room-- === 0) return;
      if (ample) this.waiting.delete(set);
      this.wake(set, ample ? 0 : GATHER_MS);
    }
  }

  private free(): number {
    for (const [key, { at }] of this.asked) {
      if (this.now() - at < EXPIRY_MS) break;
      this.asked.delete(key);
    }
    return this.limit - this.asked.size;
  }
}
