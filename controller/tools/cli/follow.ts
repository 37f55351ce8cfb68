/** Follows sets as they change, for `status --watch` and `wait`. */
import { performance } from 'node:perf_hooks';
import type { Connection } from '../../kube/connection.ts';
import { pause } from '../../lib/backoff.ts';
import { SetReader, type Scope } from '../view/reader.ts';

/** Changes that come within this time are shown together. */
const FRAME_MS = 150;
/** After an update, there is a pause of this many times as long as it took, so that a large set can't keep the command busy. */
const PAUSE_FACTOR = 4;
const LONGEST_PAUSE_MS = 2000;
const TICK_MS = 1000;

export interface ReaderUpdate {
  reader: SetReader;
  /** Why the reader's data may be out of date. */
  trouble?: string;
}

/** Yields after each change and at least every second. After `stop` is aborted, it yields one last time. */
export async function* follow(connection: Connection, scope: Scope, stop: AbortSignal): AsyncGenerator<ReaderUpdate> {
  let changed = false as boolean;
  const reader = new SetReader({
    connection,
    ...scope,
    onChange: () => (changed = true),
  });
  const update = (): ReaderUpdate => ({ reader, trouble: reader.outOfDate() });
  try {
    await reader.start();
    for (let shownAt = -Infinity; !stop.aborted;) {
      const before = performance.eventLoopUtilization();
      if (changed || Date.now() - shownAt >= TICK_MS) {
        [changed, shownAt] = [false, Date.now()];
        yield update();
      }
      const pauseMs = PAUSE_FACTOR * performance.eventLoopUtilization(before).active;
      await pause(Math.min(Math.max(FRAME_MS, pauseMs), LONGEST_PAUSE_MS), stop);
    }
    yield update();
  } finally {
    reader.stop();
  }
}
