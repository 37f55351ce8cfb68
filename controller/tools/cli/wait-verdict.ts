/** Decides whether `rollingsync wait` can stop waiting. When in doubt, it keeps waiting. */
import type { PinnedSource } from '../../api/rollout.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { sourceKey, trackedSources } from '../../argocd/application/sources.ts';
import { revisionsOfVersion } from '../../argocd/application/version.ts';
import { formatList } from '../../lib/text.ts';
import { shortRevision } from '../../rollout/release/release.ts';
import type { ReleaseView, SetView } from '../view/model.ts';
import { isPipelined, newestFirst, verdictIn } from '../view/releases.ts';
import { awaitedText, offlineAmong, toleratedText } from './wait-offline.ts';
import { matchesRevision, pinsRevision, type Awaited, type WaitOutcome } from './wait-outcome.ts';
import { isHaltedAsAWhole, pipelineSourcesToLookUp, pipelineVerdict } from './wait-pipeline.ts';

export const NOT_TAKEN_UP = 'The controller has yet to take up the last change.';
/** With these reasons the controller can't act on any change, so there is nothing to wait for. */
const TAKES_UP_NOTHING = ['ReconcileFailed', 'StateUnreadable'];

export function isAboutToChange({ upToDate, controlsBlocked }: SetView): boolean {
  return !upToDate && !controlsBlocked;
}

export function verdictOn(view: SetView, children: Observed[], awaited: Awaited): WaitOutcome {
  const { revision, step, containing } = awaited;
  if (isPipelined(view)) return onPipeline(view, awaited);
  if (TAKES_UP_NOTHING.includes(view.reason) && !hasEnded(view, revision)) return onPhase(view);
  if (isAboutToChange(view)) return { message: NOT_TAKEN_UP };
  const passed = new Set(view.applications.flatMap(({ name, reason }) => (reason === 'Passed' ? name : [])));
  const ordered = new Set(view.applications.flatMap(({ name, state }) => (EXEMPT.includes(state) ? [] : name)));
  const members = children.filter(({ name }) => ordered.has(name));
  if (revision === undefined) return onCurrent(view, members, step);

  const own = newestFirst(view).find((candidate) => pinsRevision(candidate, revision));
  const ownVerdict = own && onRelease(own, view, step);
  if (ownVerdict && !wasOvertaken(own, ownVerdict)) return ownVerdict;
  const later = onLaterReleases(view, awaited);
  if (later?.end === 'done') return later;
  const verdict = ownVerdict ?? later;
  if (verdict) return verdict;

  const hasIt = (newer: string): boolean => matchesRevision(revision, newer) || containing?.has(newer) === true;
  if (heldBackIn(view)?.some(hasIt)) return { end: 'halted', message: view.message };
  const short = shortRevision(revision);
  const changesNothing = view.release?.unchangedAt?.some(hasIt) ?? false;
  const upToStep = new Set(
    view.applications.flatMap((one) => (Number(one.step) <= (step ?? Infinity) ? one.name : [])),
  );
  const concerned = members.filter(({ name }) => step === undefined || upToStep.has(name));
  const offline = offlineAmong(changesNothing ? [] : concerned, view);
  const comparable = concerned.filter(({ name }) => !offline.tolerated.includes(name));
  if (onPhase(view, step).end === 'done' && (changesNothing || isInPlace(view, comparable, revision, passed))) {
    const all = `Every Application${step === undefined ? '' : ` up to step ${step}`}`;
    return { end: 'done', message: `${all} is in sync with ${short}.${toleratedText(offline.tolerated)}` };
  }
  if (view.reportedBy === 'ApplicationSet') return onStock(view, revision);
  const current = view.release ? ` Release ${view.release.id} is ${view.phase}.` : '';
  const why = view.phase === 'Halted' || view.phase === 'Waiting' ? ` ${view.message}` : awaitedText(offline.awaited);
  const held = view.applications.flatMap(({ name, reason }) => (reason === 'Held' && upToStep.has(name) ? name : []));
  const holds = held.length > 0 ? ` A hold keeps new commits from ${formatList(held)}.` : '';
  return { message: `No release has ${short} yet.${current}${why}${holds}` };
}

function onPipeline(view: SetView, awaited: Awaited): WaitOutcome {
  const { revision, containing } = awaited;
  const verdict = pipelineVerdict(view, awaited);
  const hasEnded = revision !== undefined && verdict?.end === 'done';
  if (TAKES_UP_NOTHING.includes(view.reason) && !hasEnded) return { end: 'halted', message: view.message };
  if (isAboutToChange(view)) return { message: NOT_TAKEN_UP };
  if (verdict) return verdict;
  const { message } = verdictIn(view, view.release);
  if (revision === undefined)
    return isHaltedAsAWhole(view) ? { end: 'halted', message: view.message } : { message, release: view.release };
  const isHeldBack = heldBackIn(view)?.some((newer) => matchesRevision(revision, newer) || containing?.has(newer));
  if (isHeldBack) return { end: 'halted', message, release: view.release };
  return {
    message: `No release has ${shortRevision(revision)} yet.${isHaltedAsAWhole(view) ? ` ${view.message}` : ''}`,
  };
}

/** The sources whose history could change the verdict on a revision. The newest come first. */
export function sourcesThatMayContain(view: SetView, awaited: Awaited): PinnedSource[] {
  const { revision = '', step } = awaited;
  const releases = newestFirst(view);
  const own = releases.find((candidate) => pinsRevision(candidate, revision));
  if (isPipelined(view)) return [...pipelineSourcesToLookUp(view, awaited), ...(own ? [] : sourcesAhead(view))];
  if (own && !wasOvertaken(own, onRelease(own, view, step))) return [];
  const later = own ? releases.slice(0, releases.indexOf(own)) : releases;
  const passed = later.find((release) => onRelease(release, view, step).end === 'done');
  return [...(passed?.sources ?? []), ...(own ? [] : [...sourcesAhead(view), ...(view.release?.sources ?? [])])];
}

/** The newer revisions that the controller has seen, and that have started no release. */
function sourcesAhead(view: SetView): PinnedSource[] {
  const { sources = [], unchangedAt = [] } = view.release ?? {};
  // The status does not say which source a newer revision is of.
  const repositories = new Set(sources.map(({ repoURL }) => repoURL));
  const newer = repositories.size === 1 ? [...unchangedAt, ...(heldBackIn(view) ?? [])] : [];
  return sources.slice(0, 1).flatMap((source) => newer.map((one) => ({ ...source, revision: one })));
}

/** A later release may have finished what this one began. One that was rolled back or aborted has failed, whatever came after. */
function wasOvertaken({ outcome }: ReleaseView, { end }: WaitOutcome): boolean {
  return end !== 'done' && (outcome === 'Superseded' || outcome === 'Halted');
}

function onRelease(release: ReleaseView, view: SetView, step: number | undefined): WaitOutcome {
  return release === view.release ? onPhase(view, step) : onPast(release, view, step);
}

/** A commit that a later release contains has been rolled out once that release has. */
function onLaterReleases(view: SetView, { revision = '', step, containing }: Awaited): WaitOutcome | undefined {
  const having = newestFirst(view).filter(({ sources }) => sources.some((source) => containing?.has(source.revision)));
  const passed = having.findLast((release) => onRelease(release, view, step).end === 'done');
  if (!passed) return having[0] && having[0] === view.release ? onPhase(view) : undefined;
  const steps = step === undefined ? 'every step' : `step ${step}`;
  return { end: 'done', message: `Release ${passed.id} contains ${shortRevision(revision)}, and has passed ${steps}.` };
}

/** The states of the Applications that a release does not wait for. */
export const EXEMPT = ['Unselected', 'Dropped', 'Excused'];

/** The newer revisions that the release has been found to hold back. */
function heldBackIn({ release }: SetView): string[] | undefined {
  return release?.heldBack?.reason === 'Rendering' ? undefined : release?.heldBack?.revisions;
}

function hasEnded({ release, history }: SetView, revision: string | undefined): boolean {
  if (revision === undefined || (release && pinsRevision(release, revision))) return false;
  return history.some((past) => pinsRevision(past, revision));
}

function onPhase({ phase, message, steps, release, step: open = Infinity }: SetView, step?: number): WaitOutcome {
  const { state } = steps.find((one) => one.step === step) ?? {};
  const isBehind =
    state === 'Passed' || state === 'Excused' || (state === 'Empty' && !release?.stoppedAt && Number(step) < open);
  if (isBehind && phase !== 'Completed') return { end: 'done', message: `Step ${step} has passed.` };
  return { end: phase === 'Completed' ? 'done' : phase === 'Halted' ? 'halted' : undefined, message };
}

function onPast({ id, outcome, message = '', steps }: ReleaseView, { release }: SetView, step?: number): WaitOutcome {
  if (outcome === 'Completed') return { end: 'done', message: `Release ${id} has passed every step.` };
  if (step !== undefined && outcome !== 'RolledBack' && steps.some((times) => times.step > step)) {
    return { end: 'done', message: `Release ${id} has passed step ${step}.` };
  }
  if (outcome !== 'Superseded')
    return { end: 'halted', message: `Release ${id} ended as ${outcome}. ${message}`.trim() };
  return {
    end: 'superseded',
    message: `Release ${id} was superseded. The current one is ${release?.id ?? 'unknown'}.`,
  };
}

function onCurrent(view: SetView, members: Observed[], step: number | undefined): WaitOutcome {
  if (view.reportedBy === 'ApplicationSet') {
    return { message: 'The set has no ApplicationSetRollout yet. If another controller runs it, pass --revision.' };
  }
  if (view.release?.heldBack?.reason === 'Rendering') return { message: view.message };
  if (heldBackIn(view)) return onPhase(view, step);
  // Argo CD may know of a commit a moment before the release that it starts appears in the status.
  const { sources = [], unchangedAt = [] } = view.release ?? {};
  const known = new Set([...sources.map(({ revision }) => revision), ...unchangedAt]);
  const ahead = members.find(({ comparison: { status, differing, version = '' } }) => {
    return (
      status === 'OutOfSync' && differing.length > 0 && revisionsOfVersion(version).some((seen) => !known.has(seen))
    );
  });
  const verdict = onPhase(view, step);
  const over = view.phase === 'Completed' || view.phase === 'Halted';
  return over && ahead ? { message: `${ahead.name} has a newer revision, which no release has yet.` } : verdict;
}

function onStock(view: SetView, revision: string): WaitOutcome {
  const failed = view.applications.find(
    ({ state, revisions }) => state === 'Failed' && revisions.some((run) => matchesRevision(revision, run)),
  );
  if (failed && view.phase === 'Halted') return { end: 'halted', message: failed.message ?? view.message };
  const behind = `Not every Application is in sync with ${shortRevision(revision)} yet.`;
  return { message: view.phase === 'Completed' ? behind : view.message };
}

/**
 * Whether a commit is deployed although no release has it, since a commit that changes no Application starts no
 * release. It counts as deployed once every Application with that source is Synced at it. If a git generator reads the
 * source, the generator must have read this commit too, since the commit may change what is generated.
 */
function isInPlace(view: SetView, members: Observed[], revision: string, passed: Set<string>): boolean {
  const reports = members.flatMap((live) => {
    const compared = revisionsOfVersion(live.comparison.version ?? '');
    return trackedSources(live.spec).map((source, index) => ({
      live,
      key: sourceKey(source),
      at: matchesRevision(revision, compared[index] ?? ''),
    }));
  });
  const keys = new Set(reports.filter(({ at }) => at).map(({ key }) => key));
  const unread = view.release?.generatorSources?.some(
    (read) => keys.has(sourceKey(read)) && !matchesRevision(revision, read.revision),
  );
  const settled = ({ name, comparison, operation }: Observed): boolean =>
    passed.has(name) && comparison.status === 'Synced' && !operation?.running;
  return keys.size > 0 && !unread && reports.every(({ live, key, at }) => !keys.has(key) || (at && settled(live)));
}
