/** What the users of the renderer depend on. */
import type { Side } from '../../api/diff.ts';
import type { Comparison, Detail } from '../../diff/comparison.ts';
import type { RenderInput } from './requests.ts';

/** One Application. Without `before` it is created, and without `after` it is deleted. */
export type Change = Partial<Record<Side, RenderInput>>;

export interface Comparer {
  /**
   * Rejects with a `RenderError` if a side can't be rendered. Callers that wait for a slot take turns. Without `detail`,
   * the result has no diff text, which is much cheaper.
   */
  compare(change: Change, options?: { caller?: string; detail?: Detail }): Promise<Comparison>;
}

export class RenderError extends Error {
  constructor(
    message: string,
    readonly side: Side,
    /** The repo-server gave no answer, so the same input may render later. */
    readonly unreachable = false,
  ) {
    super(message);
  }
}
