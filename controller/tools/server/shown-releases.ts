/** The releases of a view, as one project sees them. */
import type { ApplicationView, ReleaseView, SetView, StoredReleaseView } from '../view/model.ts';
import { newestFirst, type Releases } from '../view/releases.ts';
import { pick, type EveryField } from './allow-list.ts';
import type { Audience } from './audience.ts';
import { ASK_FOR_MORE, messageOfVerdict } from './messages.ts';
import { THE_POLICY } from '../../rollout/release/signature.ts';

type Action = ReleaseView['actions'][number];

/** Whether the server takes a request of this kind, for some step or Application. */
type Offers = (action: SetView['allowedRequests'][number]) => boolean;

export interface Showing {
  audience: Audience;
  /** Those that the audience sees. */
  applications: ApplicationView[];
  offers: Offers;
}

export function shownReleases(releases: Releases, showing: Showing): EveryField<Releases> {
  const { audience } = showing;
  const shown = (release: ReleaseView): ReleaseView => shownRelease(release, showing);
  const sources = newestFirst(releases).flatMap((release) => release.sources);
  const revisions = new Set(sources.flatMap((source) => (audience.seesSource(source) ? source.revision : [])));
  return {
    release: releases.release && shown(releases.release),
    earlierReleases: releases.earlierReleases?.map(shown),
    history: releases.history.map(shown),
    storedReleases: releases.storedReleases?.map((stored) =>
      shownStored(stored, audience.seesAll || revisions.has(stored.revision ?? '')),
    ),
  };
}

function shownRelease(release: ReleaseView, { audience, applications, offers }: Showing): EveryField<ReleaseView> {
  const { verdict, heldBack } = release;
  const { seesAll } = audience;
  return {
    ...pick(release, 'id', 'attempt', 'cause', 'outcome', 'returnsTo', 'approvalFrom', 'approvalCause'),
    ...pick(release, 'approvedSteps', 'passedSteps', 'onSteps', 'omittedActions'),
    ...pick(release, 'startedAt', 'finishedAt', 'completedAt', 'stoppedAt'),
    allowedRequests: release.allowedRequests?.filter(offers),
    verdict: verdict && {
      ...pick(verdict, 'phase', 'reason', 'step'),
      message: messageOfVerdict(verdict, applications, audience),
    },
    // Nothing says what a past release's message is about.
    message: release.message && ASK_FOR_MORE,
    sources: release.sources.filter((source) => audience.seesSource(source)),
    generatorSources: seesAll ? release.generatorSources : undefined,
    unchangedAt: seesAll ? release.unchangedAt : undefined,
    steps: release.steps.map((times) => ({
      ...pick(times, 'step', 'startedAt', 'finishedAt'),
      failedCheck: seesAll ? times.failedCheck : times.failedCheck && 'A check has failed.',
    })),
    tolerated: release.tolerated?.filter((name) => audience.sees(name)),
    actions: release.actions.filter((one) => audience.seesSubjectOf(one)).map((one) => shownAction(one, audience)),
    heldBack: seesAll ? heldBack : heldBack && { reason: heldBack.reason, revisions: [] },
  };
}

function shownAction(action: Action, { seesAll }: Audience): EveryField<Action> {
  // The reason of an automatic rollback is the message of the failure, which may name a prerequisite.
  const isAutomatic = action.action === 'Rollback' && action.by === THE_POLICY;
  return {
    ...pick(action, 'action', 'at', 'step', 'to', 'application', 'cluster', 'by', 'verified', 'via', 'givenFor'),
    ...pick(action, 'withdrawn'),
    reason: seesAll && !isAutomatic ? action.reason : undefined,
  };
}

function shownStored(stored: StoredReleaseView, seesSource: boolean): EveryField<StoredReleaseView> {
  const source: Partial<StoredReleaseView> = seesSource ? stored : {};
  return {
    ...pick(stored, 'id', 'startedAt', 'passedSteps', 'untriedSteps', 'returnableFrom'),
    ...pick(source, 'revision', 'subject', 'author', 'date', 'link'),
  };
}
