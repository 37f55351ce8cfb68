import { setImmediate } from 'node:timers/promises';
import type { SortedMap } from './sorted-map.ts';
import type { Sliced } from './sorted-queries.ts';
import type { Edit } from './sorted-tree.ts';

/** Tests that must not depend on the real time change this. */
export const TIME_SLICE = { ms: 10 };
const EDITS_AT_ONCE = 4_096;

/** Lets other work run, if the caller has had the event loop for a while. Otherwise there is nothing to await. */
export type Pause = () => Promise<void> | undefined;

/** For a long loop, which calls the result before each item. */
export function timeSlices(): Pause {
  let sliceStart = performance.now();
  const nextSlice = async (): Promise<void> => {
    await setImmediate();
    sliceStart = performance.now();
  };
  return () => (performance.now() - sliceStart < TIME_SLICE.ms ? undefined : nextSlice());
}

/** `items.map(make)`, during which other work can run. */
export async function mapInSlices<Item, Result>(
  items: Iterable<Item>,
  make: (item: Item, index: number) => Result,
  pause = timeSlices(),
): Promise<Result[]> {
  const results: Result[] = [];
  for (const item of items) {
    const pausing = pause();
    if (pausing) await pausing;
    results.push(make(item, results.length));
  }
  return results;
}

export async function runInSlices<T>(work: Sliced<T>, pause = timeSlices()): Promise<T> {
  for (let slice = work.next(); ; slice = work.next()) {
    if (slice.done) return slice.value;
    await pause();
  }
}

/** `map.with(edits)`, during which other work can run. */
export async function editInSlices<V>(
  map: SortedMap<V>,
  edits: Edit<V>[],
  pause = timeSlices(),
): Promise<SortedMap<V>> {
  let edited = map;
  for (let start = 0; start < edits.length; start += EDITS_AT_ONCE) {
    await pause();
    edited = edited.with(edits.slice(start, start + EDITS_AT_ONCE));
  }
  return edited;
}
