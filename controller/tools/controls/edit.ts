/** Each control as an edit of the spec of an ApplicationSetRollout or a LaneRollout, or a refusal. No I/O. */
import type { Hold, Note, Request, RolloutSpec, RolloutStatus } from '../../api/rollout.ts';
import { formatList } from '../../lib/text.ts';
import { releaseInFlight } from '../../rollout/release/in-flight.ts';
import { attemptOf, stoppedAt } from '../../rollout/release/release.ts';
import { specInForce } from '../lookup/lanes.ts';
import { knownReleases, passedSteps, stepsOn } from '../lookup/releases.ts';
import { standingsIn } from '../lookup/standings.ts';
import { cautionForReturning, cautionInFlight, type Standing } from './caution.ts';
import { refuse, refuseUnknown, type Control, type Signer } from './control.ts';
import { releaseFor } from './release-choice.ts';
import { contextOf, isRequest, requestFor, type RolloutSpecAndStatus } from './requests.ts';
import { summaryOf } from './summary.ts';
import { mayRemove, signatureOf, signedRequest } from './signing.ts';

const MAX_NOTES = 500;

export interface EditContext extends RolloutSpecAndStatus {
  /** The names and servers of the clusters of the set's Applications. Absent where they are not known. */
  clusters?: ReadonlySet<string>;
  /** For an edit of a LaneRollout: the spec of its set's ApplicationSetRollout. */
  setSpec?: RolloutSpec;
  /** Absent if the edit is only tried, to see whether anybody could make it. A step's approvers then refuse nothing. */
  signer?: Signer;
  /** The ApplicationSetRollout's generation before the edit. */
  generation?: number;
  now: number;
}

export interface Edit {
  /** The fields to replace. Absent if the spec already says what is asked. */
  change?: RolloutSpec;
  /** What the edit does, as a phrase: `step 2 of release 7 approved`. */
  summary: string;
}

/** The cluster of each Application, by the Application's name. */
export type Destinations = ReadonlyMap<string, Pick<Standing, 'cluster' | 'clusterName'>>;

/** What the controls let through that has failed or was never tried. A hold on a cluster can be judged only with `destinations`. */
export function cautionsFor(controls: Control[], status: RolloutStatus, destinations?: Destinations): string[] {
  if (status.setDeleted) return [];
  const standings = [...standingsIn(status).values()].map((one) => ({ ...one, ...destinations?.get(one.name) }));
  const releases = knownReleases(status).map((release) => ({
    ...release,
    stoppedAt: stoppedAt(release),
    onSteps: stepsOn(status, release),
    passedSteps: passedSteps(status, release.id),
  }));
  const cautions = controls.flatMap(
    (control) =>
      cautionForReturning(control, releases, standings) ??
      cautionInFlight(control, releases, standings, status.steps) ??
      [],
  );
  return [...new Set(cautions)];
}

/**
 * Combines the controls into one edit, with their requests at the end of `spec.requests`. If any control is refused,
 * all are.
 */
export function editForAll(controls: Control[], context: EditContext): Edit {
  let change: RolloutSpec | undefined;
  const summaries = controls.map((control) => {
    const edit = editFor(control, { ...context, spec: { ...context.spec, ...change } });
    if (edit.change) change = { ...change, ...edit.change };
    return edit.summary;
  });
  return { change, summary: summaries.join('; ') };
}

export function editFor(control: Control, context: EditContext): Edit {
  if (isRequest(control)) {
    const release = releaseFor(control, context.status);
    const inForce = { spec: specInForce(context.spec, context.setSpec), status: context.status };
    const unsigned = requestFor(control, inForce, release);
    const request = context.signer ? signedRequest(unsigned, context.signer, contextOf(inForce, release)) : unsigned;
    const summary = summaryOf(request, inForce, release);
    return { change: withRequest(request, control, context), summary };
  }
  switch (control.action) {
    case 'hold':
      return hold(control, context);
    case 'unhold':
      return unhold(control, context);
    case 'approveDeletions':
      return approveDeletions(control, context);
    default:
      return control.action === 'pause' ? pause(control, context) : resume(control, context);
  }
}

/**
 * Appends the request to `spec.requests`. To keep the list short, it removes the requests that no longer apply, and an
 * earlier request for the same action, release, step and Application, unless that is another person's.
 */
function withRequest(request: Request, { reason }: Control, context: EditContext): RolloutSpec {
  const { spec, status, signer, now } = context;
  const applies = ({ action, release: id, attempt, token }: Request): boolean => {
    if (action === 'ApproveDeletions') return token === status.heldDeletion?.token;
    const release = releaseInFlight(status, id);
    return release !== undefined && (attempt === undefined || attempt === attemptOf(release));
  };
  const repeats = (other: Request): boolean =>
    (['action', 'release', 'step', 'application'] as const).every((field) => other[field] === request[field]) &&
    (other.user ?? request.user) === request.user;
  const kept = (spec.requests ?? []).filter(
    (other) => (applies(other) && !repeats(other)) || !mayRemove(other, signer, context),
  );
  return { requests: [...kept, { ...request, at: new Date(now).toISOString(), reason }] };
}

function approveDeletions(control: Control, context: EditContext): Edit {
  const { token, count } = context.status.heldDeletion ?? refuse('no deletion is held');
  if ((control.token ?? token) !== token) refuse('the held deletion has changed; look at it before you decide');
  const later = context.spec.paused ? '; it begins once the rollout is resumed' : '';
  return {
    change: withRequest({ action: 'ApproveDeletions', token, ...signatureOf(context.signer) }, control, context),
    summary: `deletion of ${count} Applications approved${later}`,
  };
}

/** Adds the note that gives a pause, a resume or an unhold its author, and drops the notes that the controller has taken. */
function withNote(
  note: Omit<Note, 'generation' | 'by'>,
  { spec, status, signer, generation = 1 }: EditContext,
): RolloutSpec {
  const pending = spec.notes?.filter((other) => other.generation > (status.observedGeneration ?? 0)) ?? [];
  return { notes: [...pending, { ...note, ...signatureOf(signer), generation: generation + 1 }].slice(-MAX_NOTES) };
}

function pause({ reason }: Control, context: EditContext): Edit {
  if (context.spec.paused) return { summary: 'paused' };
  return { change: { paused: true, ...withNote({ action: 'Pause', reason }, context) }, summary: 'paused' };
}

function resume({ reason }: Control, context: EditContext): Edit {
  const stays = context.setSpec?.paused
    ? ', but the whole set is paused until "rollingsync resume" without --lane'
    : '';
  if (!context.spec.paused) return { summary: stays ? `not paused by itself${stays}` : 'not paused' };
  return {
    change: { paused: false, ...withNote({ action: 'Resume', reason }, context) },
    summary: `resumed${context.status.setDeleted ? DELETION_GOES_ON : stays}`,
  };
}

const DELETION_GOES_ON = ", so it no longer puts off the deletion of the deleted set's Applications";

function hold(control: Control, { spec: { holds = [] }, status, clusters, signer }: EditContext): Edit {
  const { application, cluster, reason } = control;
  const summary = `${subjectOf(control)} held`;
  if (holds.some((other) => isSame(other, control))) return { summary };
  const standings = standingsIn(status);
  if (application !== undefined && standings.size > 0) refuseUnknown('Application', application, standings);
  if (cluster !== undefined && clusters) refuseUnknown('cluster', cluster, clusters);
  return { change: { holds: [...holds, { application, cluster, ...signatureOf(signer), reason }] }, summary };
}

function unhold(control: Control, context: EditContext): Edit {
  const { application, cluster, reason } = control;
  const { holds = [] } = context.spec;
  const subject = subjectOf(control);
  const kept = holds.filter((other) => !isSame(other, control));
  const others = holds.length > 0 ? `; there are holds on ${formatList(holds.map(subjectOf), 10)}` : '';
  const bySet = hasHold(context.setSpec, control);
  const stays = bySet ? ', but the whole set has that hold until "rollingsync unhold" without --lane' : '';
  if (kept.length === holds.length && bySet) refuse(`the lane itself has no hold on ${subject}${stays}`);
  if (kept.length === holds.length) refuse(`there is no hold on ${subject}${others}`);
  return {
    change: { holds: kept, ...withNote({ action: 'Unhold', application, cluster, reason }, context) },
    summary: `hold on ${subject} lifted${context.status.setDeleted ? DELETION_GOES_ON : stays}`,
  };
}

export function hasHold(spec: RolloutSpec | undefined, hold: Hold): boolean {
  return spec?.holds?.some((other) => isSame(other, hold)) ?? false;
}

function subjectOf({ application, cluster }: Hold): string {
  if (!application === !cluster) refuse('name either an Application or a cluster');
  return application || `cluster ${cluster}`;
}

function isSame(a: Hold, b: Hold): boolean {
  return a.application === b.application && a.cluster === b.cluster;
}
