/** Decides whether a caller may send a control, and what they may be told of its outcome. No I/O. */
import { shortRevision } from '../../rollout/release/release.ts';
import type { Control } from '../controls/control.ts';
import { HttpError } from '../dashboard/access.ts';
import type { Screen } from '../dashboard/actions.ts';
import type { ControlRequest } from '../dashboard/protocol.ts';
import type { SetView, StepView } from '../view/model.ts';
import { newestFirst } from '../view/releases.ts';
import type { Extension } from './extensions.ts';
import { whyOutOfReach } from './reach.ts';
import type { ShownSet } from './shown-set.ts';

const unchanged = (status: number, why: string): HttpError => new HttpError(status, `Nothing was changed: ${why}`);

/**
 * Returns the request to apply, which is tied to the set and the step's Applications that were judged here. What the
 * project does not see is refused in the same words as what does not exist.
 */
export function admitted(
  { set, control, seen }: ControlRequest,
  shown: ShownSet,
  { group }: Extension,
): ControlRequest {
  const { audience } = shown;
  const [view, source] = [shown.view(set.lane), shown.source(set.lane)];
  if (!view || !source) throw unchanged(404, `the set has no lane ${JSON.stringify(set.lane)}`);
  const { action, application, cluster, step, revisions = [] } = control;
  if (application !== undefined && !view.applications.some(({ name }) => name === application)) {
    throw unchanged(409, `the set's steps have no Application ${JSON.stringify(application)}`);
  }
  if (!audience.seesSubjectOf({ cluster })) {
    throw unchanged(409, `the set's steps have no cluster ${JSON.stringify(cluster)}`);
  }
  if (group !== undefined && !needsGroup(control, view, group)) {
    throw unchanged(403, `this extension takes only the approvals and promotions that need the group ${group}`);
  }
  const why = whyOutOfReach(control, view.hidden, view.applications);
  if (why !== undefined) throw unchanged(403, `${why}. Ask someone with access to the cluster`);
  if (seen.uid !== view.uid) {
    throw unchanged(409, 'the set has been deleted and made again; look at it before you decide');
  }
  // A refusal would repeat the revision, and so tell whether the screen knows it as a hidden name.
  const known = newestFirst(view).flatMap(({ sources }) => sources.map(({ revision }) => revision));
  if (!audience.seesAll && !revisions.every((revision) => known.includes(revision))) {
    throw unchanged(409, 'the release is at other revisions; look at it before you decide');
  }
  if (step === undefined) {
    if (action === 'approve') throw new HttpError(400, 'body/control must have the step that it approves');
    return { set, control, seen: { ...seen, members: undefined } };
  }
  const judged = source.steps[step - 1];
  if (!judged) throw unchanged(409, `there is no step ${step}; the set has ${source.steps.length}`);
  if (judged.members === undefined) throw unchanged(503, "the step's Applications have yet to be read; try again");
  if (seen.members !== undefined && seen.members !== audience.membersOf(judged)) {
    throw unchanged(409, `the Applications of step ${step} have changed; look at it before you decide`);
  }
  return { set, control, seen: { ...seen, members: judged.members } };
}

/** A promotion goes round the earlier steps too, so it may need their approvers. */
function needsGroup({ action, step, application }: Control, { steps, applications }: SetView, group: string): boolean {
  const own = application === undefined ? step : applications.find(({ name }) => name === application)?.step;
  const isConcerned = (one: StepView): boolean =>
    action === 'approve' ? one.step === step : action === 'promote' && one.step <= (own ?? 0);
  return steps.some((one) => isConcerned(one) && one.approvers?.some(({ groups }) => groups?.includes(group)));
}

const INSTEAD = { refusal: 'the rollout does not allow this now', effect: 'done' };

/**
 * A refusal says why in its first sentence, and may go on with the rollout's message, which is not for every project. What is
 * left can name only parts of the set, and is withheld whole if it names a hidden one.
 */
export function screenFor(shown: ShownSet): Screen {
  return (words, about) => {
    if (about === 'delay') return '';
    const [own = ''] = about === 'refusal' ? words.split('. ', 1) : [words];
    return hiddenNames(shown).some((name) => own.includes(name)) ? INSTEAD[about] : own;
  };
}

function hiddenNames({ audience, whole: { view, lanes } }: ShownSet): string[] {
  const views = [view, ...lanes];
  const subjects = [
    ...view.applications.flatMap(({ name, cluster }) => [{ application: name, cluster: undefined }, { cluster }]),
    ...views.flatMap(({ holds }) => holds),
  ];
  const sources = views.flatMap(newestFirst).flatMap((release) => release.sources);
  const revisionsOf = (isSeen: boolean): string[] =>
    sources.flatMap((source) => (audience.seesSource(source) === isSeen ? shortRevision(source.revision) : []));
  const seenRevisions = new Set(revisionsOf(true));
  return [
    ...subjects.flatMap((one) => (audience.seesSubjectOf(one) ? [] : (one.application ?? one.cluster ?? []))),
    ...lanes.flatMap(({ lane = '' }) => (audience.seesLane(lane) ? [] : lane)),
    ...revisionsOf(false).filter((revision) => !audience.seesAll && !seenRevisions.has(revision)),
  ];
}
