/** Notifications come from the difference between two stored statuses, so a restart repeats none. */
import type { ApplicationSet } from '../../api/applicationset.ts';
import { commandFor } from '../../api/command.ts';
import type { NotifyEvent } from '../../api/policy.ts';
import type { Release, RolloutStatus } from '../../api/rollout.ts';
import { rolloutLink } from '../../argocd/web-address.ts';
import { releaseInFlight, releasesInFlight } from '../../rollout/release/in-flight.ts';
import { shortRevision } from '../../rollout/release/release.ts';
import { UNSELECTED } from '../../rollout/topology/steps.ts';
import type { Notice } from '../outbound/notice.ts';
import type { World } from '../world/world.ts';
import { changedReleases, endedReleases, hasOwnVerdict, newActions, shownIn } from './changes.ts';
import { newsOfActions, newsOfPause, textsIn, type News } from './control-notices.ts';
import type { StatusInput } from './input.ts';
import { applicationToLink } from './notice-link.ts';

type Subject = Pick<Release, 'id' | 'sources' | 'actions'>;

/** `detailsOf` is given each event's message. It must resolve soon, and never reject. */
export function notify(
  world: World,
  { metadata: { name: set, namespace = '' } }: ApplicationSet,
  input: StatusInput,
  before: RolloutStatus | undefined,
  after: RolloutStatus,
  detailsOf: (message: string, release: number) => Promise<Partial<Notice>>,
): void {
  const { policy } = input;
  const targets = policy?.spec?.notify;
  if (!targets?.length) return;
  const lane = world.lane?.name;
  const send = (release: Subject | undefined, news: News): void => {
    const { event, step, message } = news;
    const { webAddress } = world.installation();
    const application = webAddress && applicationToLink(news, after, input);
    const notice: Notice = {
      ...{ set, namespace, lane, release: release?.id ?? 0, ...news },
      revision: release?.sources[0] && shortRevision(release.sources[0].revision),
      // The reason of an automatic rollback, which no request has caused, is our own message.
      quoted: [news, ...(release?.actions?.filter(({ id }) => id !== undefined) ?? [])].flatMap(textsIn),
      command:
        event === 'approvalNeeded' && release
          ? commandFor({ namespace, name: set, lane }, { action: 'approve', step, release: release.id })
          : undefined,
      link: webAddress && application && rolloutLink(webAddress, namespace, application),
    };
    world.outbound.notify(targets, policy?.namespace ?? '', notice, detailsOf(message, notice.release));
  };
  // A status that is the first of its object has only old controls, as when someone has deleted the ApplicationSetRollout.
  if (before) for (const [release, news] of newsOfControls(world, input, before, after)) send(release, news);
  for (const [release, step, [event, message]] of newsOfReleases(before, after, lane !== undefined))
    send(release, { event, step, message });
}

function* newsOfControls(
  world: World,
  { observedSpec, namesAreChecked, members }: StatusInput,
  before: RolloutStatus,
  after: RolloutStatus,
): Iterable<[Subject | undefined, News]> {
  const context = { isLane: world.lane !== undefined, notes: observedSpec?.notes, now: world.now(), namesAreChecked };
  const shown = releaseInFlight(after, shownIn(after));
  for (const news of newsOfPause(before, after, context)) yield [shown, { ...news, step: shown && after.step }];
  for (const [release, actions] of newActions(before, after)) {
    const known = releaseInFlight(before, release.id);
    for (const news of newsOfActions(release.id, actions)) {
      const { event, step, applications = [] } = news;
      const steps = new Set(applications.map((name) => members?.get(name)?.step));
      const [only] = steps.size === 1 ? steps : [];
      const stoppedAt = event === 'aborted' && known ? verdictOf(known, before).step : undefined;
      yield [release, { ...news, step: step ?? stoppedAt ?? (only === UNSELECTED ? undefined : only) }];
    }
  }
}

function* newsOfReleases(
  before: RolloutStatus | undefined,
  after: RolloutStatus,
  isLane: boolean,
): Iterable<[Subject | undefined, step: number | undefined, Notable]> {
  const isOwn = hasOwnVerdict(after, isLane);
  if (!after.release && isOwn && !(before?.phase === after.phase && before.reason === after.reason))
    for (const event of verdictEvents(after)) yield [undefined, after.step, event];
  // A step that has been rolled back may be offered a newer release before any status says so.
  for (const past of endedReleases(before, after)) {
    const known = before && releaseInFlight(before, past.id);
    if (past.outcome === 'RolledBack' && known?.verdict && known.verdict.reason !== 'RolledBack')
      yield [past, undefined, ['rolledBack', `Release ${past.id} was rolled back.`]];
  }
  for (const [known, release] of changedReleases(before, after)) {
    const [was, is] = [before && known && verdictOf(known, before), verdictOf(release, after)];
    const isSame = was?.phase === is.phase && was.reason === is.reason && was.step === is.step;
    const events = [
      ...releaseEvents(known, release, was, is, after.steps.length),
      ...(isSame || !isOwn ? [] : verdictEvents(is)),
    ];
    for (const event of events) yield [release, is.step, event];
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
