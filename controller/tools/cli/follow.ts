/** Follows sets as they change, for `status --watch` and `wait`. */
import { setTimeout as delay } from 'node:timers/promises';
import type { Connection } from '../../kube/connection.ts';
import { SetReader, type Scope } from '../view/reader.ts';

/** Changes that come within this time are shown together. */
const FRAME_MS = 150;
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
      if (changed || Date.now() - shownAt >= TICK_MS) {
        [changed, shownAt] = [false, Date.now()];
        yield update();
      }
      await delay(FRAME_MS);
    }
    yield update();
  } finally {
    reader.stop();
  }
}
