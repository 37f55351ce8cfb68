import { DESCRIBED_SOURCES, revisionKey } from '../../api/revision-info.ts';
import type { PastRelease, PinnedSource, Release, RolloutStatus } from '../../api/rollout.ts';
import { attemptOf, stopOf, stoppedAt } from '../../rollout/release/release.ts';
import type { ReleaseView, SourceView, StepView } from './model.ts';

export function currentReleaseView(release: Release, status: RolloutStatus, steps: StepView[]): ReleaseView {
  const { reason } = status;
  const stop = stopOf(release);
  const stopOutcome = stop?.action === 'Abort' ? 'Aborted' : reason === 'RolledBack' ? reason : undefined;
  const outcome = release.completedAt ? 'Completed' : stopOutcome;
  return {
    ...sharedFields(release, status),
    attempt: attemptOf(release),
    approvedSteps: steps.flatMap(({ step, approval }) => (approval === 'Given' ? step : [])),
    outcome,
    finishedAt: outcome && (release.completedAt ?? stop?.at),
    generatorSources: release.generatorSources,
    heldBack: release.heldBack,
    unchangedAt: release.unchangedAt,
  };
}

export function pastReleaseView(release: PastRelease, status: RolloutStatus): ReleaseView {
  const { outcome, message, finishedAt } = release;
  return { ...sharedFields(release, status), outcome, message, finishedAt };
}

function sourceView(source: PinnedSource, { revisionInfo = [] }: RolloutStatus): SourceView {
  const info = revisionInfo.find((one) => revisionKey(one) === revisionKey(source));
  if (!info) return source;
  const { subject, author, date, link } = info;
  // The controller stores no other link, but the page must not depend on who has written the status.
  return { ...source, subject, author, date, link: /^https?:\/\/\S+$/.test(link ?? '') ? link : undefined };
}

function sharedFields(release: Release | PastRelease, status: RolloutStatus): ReleaseView {
  const { id, cause, startedAt, steps, actions = [], omittedActions } = release;
  const sources = release.sources.map((source, index) =>
    index < DESCRIBED_SOURCES ? sourceView(source, status) : source,
  );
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
