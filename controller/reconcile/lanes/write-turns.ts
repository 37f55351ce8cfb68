/**
 * Lets a few of a set's lanes at a time write their batches. If 40 lanes wrote at once, each would get through a few writes
 * before its plan grew old, and would be planned again for the next few.
 *
 * A lane that must wait ends its reconcile, so it still follows its controls. It is woken for its turn, and plans afresh then.
 * A lane that is likely to wait takes its place in the line first, which spares it a plan whose writes would be thrown away.
 */
import type { WriteTurn } from '../world/world.ts';

const LANES_AT_ONCE = 4;
/** So few writes are made without a turn. */
const FEW_WRITES = 2;
/** While other lanes wait, a turn is for this many writes. */
const WRITES_PER_TURN = 25;
/** A lane that was woken for its turn may hang before it has a plan. It then loses its place. */
const TURN_IS_KEPT_MS = 2_000;

interface Waiting {
  wake: () => void;
  wokenAt?: number;
}

export class WriteTurns {
  private readonly writing = new Set<string>();
  /** In the order in which they came. */
  private readonly waiting = new Map<string, Waiting>();

  constructor(private readonly now: () => number) {}

  of(lane: string, wake: () => void): WriteTurn {
    let neededTurn = false;
    return {
      begin: (writes) => {
        neededTurn = writes > FEW_WRITES;
        return neededTurn ? this.begin(lane, wake, writes) : writes;
      },
      end: () => this.end(lane),
      isWaiting: () => this.waiting.has(lane),
      isContended: () => this.waiting.size > 0,
      isLikelyToWait: () => neededTurn && this.waiting.size > 0,
      ask: () => {
        if (!this.waiting.has(lane)) this.waiting.set(lane, { wake });
        this.wakeNext();
      },
    };
  }

  private begin(lane: string, wake: () => void, writes: number): number {
    this.waiting.set(lane, { wake });
    const next = this.nextLanes();
    if (next.some(([name]) => name === lane)) {
      this.waiting.delete(lane);
      this.writing.add(lane);
    }
    this.wakeNext();
    if (!this.writing.has(lane)) return 0;
    return this.waiting.size > 0 ? Math.min(writes, WRITES_PER_TURN) : writes;
  }

  private end(lane: string): void {
    this.writing.delete(lane);
    this.waiting.delete(lane);
    this.wakeNext();
  }

  private wakeNext(): void {
    for (const [, lane] of this.nextLanes()) {
      if (lane.wokenAt !== undefined) continue;
      lane.wokenAt = this.now();
      lane.wake();
    }
  }

  /** The waiting lanes for which a turn is free. */
  private nextLanes(): [string, Waiting][] {
    for (const [name, { wokenAt }] of this.waiting)
      if (wokenAt !== undefined && this.now() > wokenAt + TURN_IS_KEPT_MS) this.waiting.delete(name);
    return [...this.waiting].slice(0, LANES_AT_ONCE - this.writing.size);
  }
}
