/** After this long, a change counts for about a third. */
const MEMORY_MS = 10_000;
/** The rest between two reconciles, as a share of the delay. It gathers the changes that are urgent. */
const REST_SHARE = 0.05;

export interface Batching {
  msPerChange: number;
  longestMs: number;
}

const BATCHING: Batching = { msPerChange: 5, longestMs: 1_000 };

/** Each lane has reconciles of its own, so the longest delay grows by `longestMs` for so many lanes, up to so many times. */
const AMONG_LANES = { lanes: 8, mostTimes: 5 };

/**
 * Gathers a set's changes, since each reconcile has a fixed cost. The delay follows how many have come lately, whatever the size of
 * the set: a single change is taken up almost at once, and twenty or more a second are taken up once a second.
 */
export class Pace {
  /** How many lanes share it. */
  lanes = 0;
  private changes = 0;
  private countedAt = 0;

  constructor(private readonly batching = BATCHING) {}

  noteChange(now: number): void {
    [this.changes, this.countedAt] = [this.recentChanges(now) + 1, now];
  }

  /** How long a change waits that no rollout is waiting for. */
  delayMs(now: number): number {
    const { msPerChange, longestMs } = this.batching;
    const times = Math.min(Math.max(this.lanes / AMONG_LANES.lanes, 1), AMONG_LANES.mostTimes);
    return Math.round(Math.min(this.recentChanges(now) * msPerChange, longestMs * times));
  }

  restMs(now: number): number {
    return Math.floor(Math.min(this.delayMs(now), this.batching.longestMs) * REST_SHARE);
  }

  private recentChanges(now: number): number {
    return this.changes * Math.exp(Math.min(0, this.countedAt - now) / MEMORY_MS);
  }
}
