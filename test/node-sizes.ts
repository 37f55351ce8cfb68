import { SLICE } from '../controller/lib/sorted-queries.ts';
import { NODE_SIZES } from '../controller/lib/sorted-tree.ts';

/** With these, a few Applications take the paths of a large set: remembered answers, and plans in slices. */
export const SMALL = { leaf: 1, branch: 2, slice: 20 };
/** With these, nothing is remembered. */
export const ONE_LEAF = { leaf: 1_000_000, branch: 2, slice: Infinity };

/** Returns the sizes that were in force. */
export function setSizes({ leaf, branch, slice }) {
  const before = { ...NODE_SIZES, slice: SLICE.leaves };
  Object.assign(NODE_SIZES, { leaf, branch });
  SLICE.leaves = slice;
  return before;
}

export function withSizes(sizes, work) {
  const before = setSizes(sizes);
  try {
    return work();
  } finally {
    setSizes(before);
  }
}

/** Runs all slices of the work at once. */
export function toEnd(work) {
  for (let slice = work.next(); ; slice = work.next()) if (slice.done) return slice.value;
}
