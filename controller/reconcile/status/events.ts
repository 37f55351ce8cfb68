/** Logs, Events and metrics come from the difference between two stored statuses, so a restart repeats none. */
import type { ApplicationSet } from '../../api/applicationset.ts';
import type { Action, Release, RolloutStatus } from '../../api/rollout.ts';
import { formatList } from '../../lib/text.ts';
import { shortRevision } from '../../rollout/release/release.ts';
import type { EventType } from '../world/telemetry.ts';
import { keyOf, type World } from '../world/world.ts';
import { changedReleases, endedReleases, hasOwnVerdict, newActions, shownIn } from './changes.ts';

export function recordEvent(world: World, set: ApplicationSet, type: EventType, reason: string, message: string): void {
  world.log[type === 'Normal' ? 'info' : 'warn'](message, { applicationset: keyOf(set.metadata), reason });
  world.events.record(set, type, reason, message);
}

export function reportStatusChange(
  world: World,
  set: ApplicationSet,
  before: RolloutStatus | undefined,
  after: RolloutStatus,
): void {
  for (const [known, release] of changedReleases(before, after)) reportReleaseChange(world, set, known, release, after);
  for (const [{ id }, actions] of newActions(before, after))
    for (const action of actions) recordEvent(world, set, 'Normal', action.action, describeAction(id, action));
  for (const past of endedReleases(before, after)) {
    if (past.outcome !== 'Completed')
      world.metrics.observeRelease(set.metadata, past.outcome, seconds(past.startedAt, past.finishedAt));
  }
  const isUnchanged =
    before?.phase === after.phase && before.reason === after.reason && shownIn(before) === shownIn(after);
  const isNews = !isUnchanged && hasOwnVerdict(after, world.lane !== undefined);
  // A failed reconcile has an Event of its own, since this status can't always be written.
  if (after.phase === 'Halted' && isNews && after.reason !== 'ReconcileFailed') {
    const reason = after.reason === 'ProgressiveSyncsDisabled' ? after.reason : 'RolloutHalted';
    recordEvent(world, set, 'Warning', reason, after.message);
  }
  if (after.phase === 'Waiting' && isNews) recordEvent(world, set, 'Normal', 'RolloutWaiting', after.message);
  for (const { reason, message } of after.warnings.filter(({ lane }) => lane === undefined)) {
    const known = before?.warnings.some((warning) => warning.reason === reason && warning.message === message);
    if (!known) recordEvent(world, set, 'Warning', reason, message);
  }
}

function reportReleaseChange(
  world: World,
  set: ApplicationSet,
  known: Release | undefined,
  release: Release,
  { steps }: RolloutStatus,
): void {
  const { id, cause, sources, startedAt, completedAt } = release;
  if (!known) {
    const revisions = formatList(sources.map(({ revision }) => shortRevision(revision))) || 'no source';
    recordEvent(world, set, 'Normal', 'ReleaseStarted', `Release ${id} (${cause}) has started, at ${revisions}.`);
  }
  for (const { step, startedAt: opened, finishedAt } of release.steps) {
    const seen = known?.steps.find((times) => times.step === step);
    if (!seen)
      recordEvent(world, set, 'Normal', 'StepOpened', `Release ${id} has reached step ${step} of ${steps.length}.`);
    if (finishedAt && !seen?.finishedAt) world.metrics.observeStep(set.metadata, seconds(opened, finishedAt));
  }
  if (completedAt && !known?.completedAt) {
    recordEvent(world, set, 'Normal', 'ReleaseCompleted', `Release ${id} has passed every step.`);
    world.metrics.observeRelease(set.metadata, 'Completed', seconds(startedAt, completedAt));
  }
}

function describeAction(
  release: number,
  { action, step, to, application, cluster, by, reason, givenFor }: Action,
): string {
  const subject = application ?? cluster ?? (step === undefined ? undefined : `step ${step}`);
  return `Release ${release}: ${[action, subject, to && `to release ${to}`, by && `by ${by}`, reason && `(${reason})`, givenFor && `given for release ${givenFor}`].filter(Boolean).join(' ')}`;
}

function seconds(from: string, to: string): number {
  return (Date.parse(to) - Date.parse(from)) / 1000;
}
