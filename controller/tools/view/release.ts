import type { PastRelease, Release, RolloutStatus } from '../../api/rollout.ts';
import { attemptOf, stopOf, stoppedAt } from '../../rollout/release/release.ts';
import type { ReleaseView, StepView } from './model.ts';

export function currentReleaseView(release: Release, { reason }: RolloutStatus, steps: StepView[]): ReleaseView {
  const stop = stopOf(release);
  const stopOutcome = stop?.action === 'Abort' ? 'Aborted' : reason === 'RolledBack' ? reason : undefined;
  const outcome = release.completedAt ? 'Completed' : stopOutcome;
  return {
    ...sharedFields(release),
    attempt: attemptOf(release),
    approvedSteps: steps.flatMap(({ step, approval }) => (approval === 'Given' ? step : [])),
    outcome,
    finishedAt: outcome && (release.completedAt ?? stop?.at),
    generatorSources: release.generatorSources,
    heldBack: release.heldBack,
  };
}

export function pastReleaseView(release: PastRelease): ReleaseView {
  const { outcome, message, finishedAt } = release;
  return { ...sharedFields(release), outcome, message, finishedAt };
}

function sharedFields(release: Release | PastRelease): ReleaseView {
  const { id, cause, startedAt, sources, steps, actions = [], omittedActions } = release;
  // A step is finished when the next one opens, so the last one to open is finished only if the release was complete.
  const completedAt =
    'outcome' in release && release.outcome === 'Completed' ? release.finishedAt : steps.at(-1)?.finishedAt;
  return {
    ...{ id, cause, startedAt, sources, steps, omittedActions },
    completedAt: ('completedAt' in release && release.completedAt) || completedAt,
    stoppedAt: stoppedAt(release),
    actions: actions.map(({ action, at, step, application, cluster, by, reason, givenFor }) => {
      return { action, at, step, application, cluster, by, reason, givenFor };
    }),
  };
}
