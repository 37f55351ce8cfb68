/** After this long, a change counts for about a third. */
const MEMORY_MS = 10_000;
/** The rest between two reconciles, as a share of the delay. It gathers the changes that are urgent. */
const REST_SHARE = 0.05;

export interface Batching {
  msPerChange: number;
  longestMs: number;
}

const BATCHING: Batching = { msPerChange: 5, longestMs: 1_000 };

/**
 * Gathers a set's changes, since each reconcile has a fixed cost. The delay follows how many have come lately, whatever the size of
 * the set: a single change is taken up almost at once, and twenty or more a second are taken up once a second.
 */
export class Pace {
  private changes = 0;
  private countedAt = 0;

  constructor(private readonly batching = BATCHING) {}

  noteChange(now: number): void {
    [this.changes, this.countedAt] = [this.recentChanges(now) + 1, now];
  }

  /** How long a change waits that no rollout is waiting for. */
  delayMs(now: number): number {
    const { msPerChange, longestMs } = this.batching;
    return Math.min(Math.round(this.recentChanges(now) * msPerChange), longestMs);
  }

  restMs(now: number): number {
    return Math.floor(this.delayMs(now) * REST_SHARE);
  }

  private recentChanges(now: number): number {
    return this.changes * Math.exp(Math.min(0, this.countedAt - now) / MEMORY_MS);
  }
}
