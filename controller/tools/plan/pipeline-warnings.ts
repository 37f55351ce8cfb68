/** Why a set with `onNewRelease: Pipeline` would not be pipelined. */
import type { Application } from '../../api/application.ts';
import type { PolicySpec } from '../../api/policy.ts';
import type { Release } from '../../api/rollout.ts';
import { sourceKey, trackedSources } from '../../argocd/application/sources.ts';
import { groupBy } from '../../lib/group-by.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import { formatList } from '../../lib/text.ts';
import { whyNotPipelined } from '../../rollout/release/pipeline.ts';
import { laneOf } from '../../rollout/topology/lanes.ts';
import type { Step } from '../../rollout/topology/steps.ts';

interface Generated {
  steps: Step[];
  pinned: Application[];
  allPinned: boolean;
}

export function pipelineWarnings(
  { onNewRelease, lanes }: PolicySpec,
  { steps, pinned, allPinned }: Generated,
): string[] {
  if (onNewRelease !== 'Pipeline') return [];
  const describe = (subject: string, cause: string): string =>
    `${subject} would not be pipelined, since ${cause}. It would have one release at a time, as under Finish.`;
  const causeIn = (applications: Application[]): string | undefined =>
    whyNotPipelined({ members: SortedMap.from(), steps, state: { release: firstReleaseOf(applications) } });
  if (!allPinned) return [describe(lanes ? 'a lane' : 'the set', 'not every Application can be pinned')];
  if (!lanes) return [causeIn(pinned) ?? []].flat().map((cause) => describe('the set', cause));
  const byLane = groupBy(pinned, ({ metadata }) => laneOf(metadata.labels ?? {}, lanes.by));
  return [...groupBy(byLane, ([, applications]) => causeIn(applications))].flatMap(([cause, alike]) =>
    cause ? describe(`the lane ${formatList(alike.map(([lane]) => lane))}`, cause) : [],
  );
}

/** Only the number of its sources matters. */
function firstReleaseOf(applications: Application[]): Release {
  const keys = new Set(applications.flatMap(({ spec }) => trackedSources(spec).map(sourceKey)));
  const sources = [...keys].map((repoURL) => ({ repoURL, targetRevision: '', revision: '' }));
  return { id: 1, cause: 'Initial', startedAt: '', takeovers: 0, steps: [], sources };
}
