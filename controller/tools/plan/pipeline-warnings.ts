/** Why a set with `onNewRelease: Pipeline` would not be pipelined. */
import type { Application } from '../../api/application.ts';
import type { PolicySpec } from '../../api/policy.ts';
import type { Release } from '../../api/rollout.ts';
import { sourceKey, trackedSources } from '../../argocd/application/sources.ts';
import { whyNotPipelined } from '../../rollout/release/pipeline.ts';
import type { Step } from '../../rollout/topology/steps.ts';

interface Generated {
  steps: Step[];
  pinned: Application[];
  allPinned: boolean;
}

export function pipelineWarnings({ onNewRelease }: PolicySpec, { steps, pinned, allPinned }: Generated): string[] {
  if (onNewRelease !== 'Pipeline') return [];
  const state = { release: firstReleaseOf(pinned) };
  const cause = allPinned ? whyNotPipelined({ members: [], steps, state }) : 'not every Application can be pinned';
  return cause
    ? [`the set would not be pipelined, since ${cause}. It would have one release at a time, as under Finish.`]
    : [];
}

/** Only the number of its sources matters. */
function firstReleaseOf(applications: Application[]): Release {
  const keys = new Set(applications.flatMap(({ spec }) => trackedSources(spec).map(sourceKey)));
  const sources = [...keys].map((repoURL) => ({ repoURL, targetRevision: '', revision: '' }));
  return { id: 1, cause: 'Initial', startedAt: '', takeovers: 0, steps: [], sources };
}
