/** Renders what a release changes in one step. */
import type { StepDiff } from '../../api/diff.ts';
import { sourceKey, trackedSources } from '../../argocd/application/sources.ts';
import { RenderError, type Change, type Comparer } from '../../argocd/manifests/comparer.ts';
import { diffSteps, type StepInput } from '../../argocd/manifests/step-diffs.ts';
import { Semaphore } from '../../lib/semaphore.ts';
import { changesIn, type ApplicationChange, type ReleaseFacts } from './release-changes.ts';

/** The rest wait here and not in the renderer's queue, where they could not be called off. */
const AT_ONCE = 4;

export interface RenderedStep {
  diff: StepDiff;
  /** In this step and in earlier ones. */
  failedRenderings: number;
}

/** Once `signal` is aborted, no more is rendered, and the result is of no use. */
export async function renderStep(
  renderer: Comparer,
  facts: ReleaseFacts,
  step: number,
  { caller, signal }: { caller?: string; signal?: AbortSignal } = {},
): Promise<RenderedStep> {
  const own = await changesIn(facts, step);
  const since = revisionsBefore(own);
  const earlier: StepInput[] = [];
  for (let before = 1; before < step; before++) earlier.push(await earlierInput(facts, before, since));
  const isEarlier = new Set(earlier.flatMap(({ applications }) => applications));
  const failed = new Set<string | undefined>();
  const slots = new Semaphore(AT_ONCE);
  const compare: Comparer['compare'] = (change, options) =>
    slots.run('', async () => {
      signal?.throwIfAborted();
      try {
        return await renderer.compare(change, options);
      } catch (error) {
        // What an earlier step has now counts even if its past can't be rendered, as after a force push.
        const pastIsLost = error instanceof RenderError && error.side === 'before' && !error.unreachable;
        if (!pastIsLost || !isEarlier.has(change) || !change.after) throw error;
        return renderer.compare({ after: change.after }, options);
      }
    });
  const counting: Comparer['compare'] = (change, options) =>
    compare(change, options).catch((error: unknown) => {
      failed.add((change.after ?? change.before)?.name);
      throw error;
    });
  const input: StepInput = {
    step,
    applications: own.filter(({ unknown }) => !unknown),
    failures: own.flatMap(({ name, unknown }) => (unknown ? { name, ...unknown } : [])),
  };
  const [diff] = await diffSteps({ compare: counting }, [...earlier, input], { caller, only: step });
  return { diff: diff as StepDiff, failedRenderings: failed.size };
}

/**
 * An earlier step is compared from what it ran before this release. That is not enough if several releases have waited
 * for one approval: dev may have lost a resource in release 7 that prod loses in release 9. So the earlier step is also
 * compared from `since`, the revisions that the later step runs.
 */
async function earlierInput(facts: ReleaseFacts, step: number, since: Map<string, string>): Promise<StepInput> {
  const applications = (await changesIn(facts, step)).flatMap(({ before, after, unknown }): Change[] => {
    if (unknown?.side === 'after' || !(before ?? after)) return [];
    if (!before || !after) return [{ before, after }];
    const revisions = trackedSources(before.spec).map(
      (source, index) => since.get(sourceKey(source)) ?? before.revisions[index] ?? '',
    );
    const isKnown = [before, after].some((side) => side.revisions.join() === revisions.join());
    return [{ before, after }, ...(isKnown ? [] : [{ before: { ...before, revisions }, after }])];
  });
  return { step, applications };
}

/** By source. Where the Applications differ, the first one that is not at the release's revision counts. */
function revisionsBefore(changes: ApplicationChange[]): Map<string, string> {
  const revisions = new Map<string, string>();
  for (const { before, after } of changes) {
    for (const [index, source] of (before ? trackedSources(before.spec) : []).entries()) {
      const [key, revision] = [sourceKey(source), before?.revisions[index]];
      if (revision && !after?.revisions.includes(revision) && !revisions.has(key)) revisions.set(key, revision);
    }
  }
  return revisions;
}
