/** Notifications come from the difference between two stored statuses, so a restart repeats none. */
import type { ApplicationSet } from '../../api/applicationset.ts';
import type { NotifyEvent } from '../../api/policy.ts';
import type { Release, RolloutStatus } from '../../api/rollout.ts';
import { releaseInFlight, releasesInFlight } from '../../rollout/release/in-flight.ts';
import { shortRevision } from '../../rollout/release/release.ts';
import type { Policy } from '../../rollout/topology/set-config.ts';
import type { Notice } from '../outbound/notice.ts';
import type { World } from '../world/world.ts';
import { changedReleases, endedReleases, hasOwnVerdict } from './changes.ts';

/** `detailsOf` is given each event's message. It must resolve soon, and never reject. */
export function notify(
  { outbound, lane }: World,
  { metadata: { name: set, namespace = '' } }: ApplicationSet,
  policy: Policy | undefined,
  before: RolloutStatus | undefined,
  after: RolloutStatus,
  detailsOf: (message: string, release: number) => Promise<Partial<Notice>>,
): void {
  const targets = policy?.spec?.notify;
  if (!targets?.length) return;
  const send = (
    release: Pick<Release, 'id' | 'sources'> | undefined,
    step: number | undefined,
    [event, message]: Notable,
  ): void => {
    const revision = release?.sources[0] && shortRevision(release.sources[0].revision);
    const notice = { event, set, namespace, lane: lane?.name, release: release?.id ?? 0, step, revision, message };
    outbound.notify(targets, policy?.namespace ?? '', notice, detailsOf(message, notice.release));
  };
  const isOwn = hasOwnVerdict(after, lane !== undefined);
  if (!after.release && isOwn && !(before?.phase === after.phase && before.reason === after.reason))
    for (const event of verdictEvents(after)) send(undefined, after.step, event);
  // A step that has been rolled back may be offered a newer release before any status says so.
  for (const past of endedReleases(before, after)) {
    const known = before && releaseInFlight(before, past.id);
    if (past.outcome === 'RolledBack' && known?.verdict && known.verdict.reason !== 'RolledBack')
      send(past, undefined, ['rolledBack', `Release ${past.id} was rolled back.`]);
  }
  for (const [known, release] of changedReleases(before, after)) {
    const [was, is] = [before && known && verdictOf(known, before), verdictOf(release, after)];
    const isSame = was?.phase === is.phase && was.reason === is.reason && was.step === is.step;
    const events = [
      ...releaseEvents(known, release, was, is, after.steps.length),
      ...(isSame || !isOwn ? [] : verdictEvents(is)),
    ];
    for (const event of events) send(release, is.step, event);
  }
}

type Notable = [NotifyEvent, string];
type Shown = NonNullable<Release['verdict']>;

/** A problem of the whole set is told as the newest release's. */
function verdictOf(release: Release, status: RolloutStatus): Shown {
  const isOfSet =
    status.phase === 'Halted' && !releasesInFlight(status).some(({ verdict }) => verdict?.reason === status.reason);
  return !release.verdict || (isOfSet && release === status.release) ? status : release.verdict;
}

function* releaseEvents(
  known: Release | undefined,
  release: Release,
  was: Shown | undefined,
  is: Shown,
  steps: number,
): Iterable<Notable> {
  if (!known) yield ['started', `Release ${release.id} (${release.cause}) has started.`];
  for (const { step } of release.steps) {
    if (!known?.steps.some((earlier) => earlier.step === step))
      yield ['stepOpened', `Step ${step} of ${steps} has opened.`];
  }
  // An automatic rollback begins in the same plan that finds the failure, so no status ever shows the phase Halted.
  // Send `halted` when the rollback first appears.
  const last = release.actions?.at(-1);
  const fresh = last?.at !== known?.actions?.at(-1)?.at;
  if (fresh && last?.action === 'Rollback' && last.id === undefined && was?.phase !== 'Halted') {
    yield ['halted', last.reason ?? is.message];
  }
  if (release.completedAt && !known?.completedAt) yield ['completed', is.message];
}

function* verdictEvents({ phase, reason, message }: Shown): Iterable<Notable> {
  if (phase === 'Waiting' && (reason === 'Approval' || reason === 'ManualSync')) yield ['approvalNeeded', message];
  if (phase === 'Halted') yield [reason === 'RolledBack' ? 'rolledBack' : 'halted', message];
}
