import { DESCRIBED_SOURCES, revisionKey } from '../../api/revision-info.ts';
import type { PastRelease, PinnedSource, Release, RolloutStatus } from '../../api/rollout.ts';
import { attemptOf, returnOf, stopOf, stoppedAt } from '../../rollout/release/release.ts';
import { returnableReleases } from '../../rollout/release/request-rules.ts';
import { requestsThatApply, type RolloutSpecAndStatus } from '../controls/requests.ts';
import { isApproved, passedSteps, stepsOn, verdictOf } from '../lookup/releases.ts';
import type { ReleaseView, SourceView, StoredReleaseView } from './model.ts';
import type { Releases } from './releases.ts';

export function releaseViewsOf(rollout: RolloutSpecAndStatus): Releases {
  const { status } = rollout;
  const { release, earlierReleases = [], history } = status;
  return {
    release: release && inFlightView(release, rollout),
    earlierReleases: earlierReleases.length > 0 ? earlierReleases.map((one) => inFlightView(one, rollout)) : undefined,
    history: history.map((past) => pastReleaseView(past, status)),
    storedReleases: storedReleaseViews(status),
  };
}

function inFlightView(release: Release, rollout: RolloutSpecAndStatus): ReleaseView {
  const { status } = rollout;
  const { reason } = verdictOf(status, release);
  const stop = stopOf(release);
  const stopOutcome = stop?.action === 'Abort' ? 'Aborted' : reason === 'RolledBack' ? reason : undefined;
  const outcome = release.completedAt ? 'Completed' : stopOutcome;
  const { verdict, approvalFrom, approvalCause, generatorSources, heldBack, unchangedAt } = release;
  return {
    ...sharedFields(release, status),
    attempt: attemptOf(release),
    approvedSteps: status.steps.flatMap(({ step }) => (isApproved(status, release, step) ? step : [])),
    onSteps: stepsOn(status, release),
    allowedRequests: requestsThatApply(rollout, release),
    returnsTo: returnOf(release)?.to,
    outcome,
    finishedAt: outcome && (release.completedAt ?? stop?.at),
    ...{ verdict, approvalFrom, approvalCause, generatorSources, heldBack, unchangedAt },
  };
}

function storedReleaseViews(status: RolloutStatus): StoredReleaseView[] | undefined {
  const { steps, storedReleases, revisionInfo, setDeleted } = status;
  const returnable = steps.map(({ step }) => (setDeleted ? [] : returnableReleases(status, step, steps.length)));
  return storedReleases?.map((stored) => {
    const { id, startedAt, revision, passed, untried } = stored;
    const { subject, author } = revisionInfo?.find((info) => info.revision === revision) ?? {};
    const returnableFrom = returnable.flatMap((releases, index) => (releases.includes(stored) ? index + 1 : []));
    return { id, startedAt, revision, subject, author, passedSteps: passed, untriedSteps: untried, returnableFrom };
  });
}

function pastReleaseView(release: PastRelease, status: RolloutStatus): ReleaseView {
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
  const { id, cause, startedAt, steps, actions = [], omittedActions, tolerated } = release;
  const sources = release.sources.map((source, index) =>
    index < DESCRIBED_SOURCES ? sourceView(source, status) : source,
  );
  // A step is finished when the next one opens, so the last one to open is finished only if the release was complete.
  const completedAt =
    'outcome' in release && release.outcome === 'Completed' ? release.finishedAt : steps.at(-1)?.finishedAt;
  return {
    ...{ id, cause, startedAt, sources, steps, omittedActions },
    ...(tolerated && { tolerated }),
    passedSteps: passedSteps(status, id),
    completedAt: ('completedAt' in release && release.completedAt) || completedAt,
    stoppedAt: stoppedAt(release),
    actions: actions.map((one) => {
      const { action, at, step, to, application, cluster, by, verified, via, reason, givenFor, withdrawn } = one;
      return { action, at, step, to, application, cluster, by, verified, via, reason, givenFor, withdrawn };
    }),
  };
}
