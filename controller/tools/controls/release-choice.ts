/** Which release a request is for, where the person has not named one. With one release in flight, it is that one. */
import type { Release, RolloutStatus, StepStatus } from '../../api/rollout.ts';
import { formatList } from '../../lib/text.ts';
import {
  firstStepToPass,
  releaseInFlight,
  releaseOfStep,
  releasesInFlight,
  releaseToStop,
  stageStateOf,
} from '../../rollout/release/in-flight.ts';
import { shortRevision, stopOf } from '../../rollout/release/release.ts';
import { namesRevision, releaseStateOf, type ReleaseState } from '../../rollout/release/request-rules.ts';
import { awaitedApprovals, hasSeveralReleases, offeredTo, stepsOn, verdictOf, type Offer } from '../lookup/releases.ts';
import { standingsIn } from '../lookup/standings.ts';
import { stepsText } from './step-words.ts';
import { Refusal, refuse, type Control } from './control.ts';

const MOST_CHOICES = 6;

/** The control is possible, once the person has said which release or step it is for. */
export class AmbiguousRelease extends Refusal {}

/** Fails with a `Refusal` if the control names a release that is not in flight, or could mean several. */
export function releaseFor(control: Control, status: RolloutStatus): Release {
  const { release: newest = refuse(`no release has begun. ${status.message}`) } = status;
  if (control.release !== undefined) return releaseInFlight(status, control.release) ?? refuseEnded(control, status);
  if (!hasSeveralReleases(status) || status.setDeleted) return newest;
  if (control.to !== undefined) return releaseToStop(status, control.step ?? 1) ?? newest;
  const { action, revisions = [] } = control;
  const named = releasesInFlight(status).filter((release) => revisionsOutside(release, revisions).length === 0);
  // A promotion may name a commit that no release has yet.
  if (action === 'promote') return named[0] ?? newest;
  const [first = refuse(`no release in flight is at ${formatList(revisions.map(shortRevision))}`)] = named;
  if (named.length === 1) return first;
  const meant = candidatesFor(control, status).filter((release) => named.includes(release));
  return meant.length > 1 ? refuseAmbiguous(control, meant, status) : (meant[0] ?? first);
}

/** The step that an approval of the release is for, where the person has not named one. */
export function stepToApprove(status: RolloutStatus, release: Release): number | undefined {
  if (!hasSeveralReleases(status)) return status.step;
  const awaited = awaitedApprovals(status).filter((offer) => offer.release === release);
  if (awaited.length > 1) refuseSeveralSteps(awaited);
  const next = firstStepToPass(status, release.id);
  return awaited[0]?.step ?? verdictOf(status, release).step ?? (next <= status.steps.length ? next : undefined);
}

export function stateOf(status: RolloutStatus, release: Release): ReleaseState {
  return releaseStateOf({ ...verdictOf(status, release), setDeleted: status.setDeleted, release });
}

/** A failed prerequisite does not count: the Applications that wait for it have tried nothing that could be tried again. */
export function hasFailure(status: RolloutStatus, release: Release): boolean {
  const { phase, reason } = verdictOf(status, release);
  if (stopOf(release) || (phase === 'Halted' && reason !== 'PrerequisiteFailed')) return true;
  return countsOf(status, release).some(({ failed, blocked = 0 }) => failed > blocked);
}

/** Some of its Applications are held back by a failed prerequisite, whether or not `maxFailures` tolerates that. */
export function hasFailedPrerequisite(status: RolloutStatus, release: Release): boolean {
  return countsOf(status, release).some(({ blocked }) => blocked);
}

function countsOf(status: RolloutStatus, release: Release): StepStatus[] {
  return stepsOn(status, release).flatMap((step) => status.steps[step - 1] ?? []);
}

/** Those of `revisions` that the release does not pin. */
export function revisionsOutside({ sources }: Release, revisions: string[] = []): string[] {
  return revisions.filter((named) => !sources.some(({ revision }) => namesRevision(named, revision)));
}

export function revisionsOf({ sources }: Pick<Release, 'sources'>): string {
  return formatList([...new Set(sources.map(({ revision }) => shortRevision(revision)))], 5) || 'no revision';
}

function candidatesFor({ action, step, application = '' }: Control, status: RolloutStatus): Release[] {
  const releases = releasesInFlight(status);
  switch (action) {
    case 'approve':
      return step === undefined ? [awaitedRelease(status)] : approvableFor(status, step);
    case 'skip':
      return [releaseOfStep(status, standingsIn(status).get(application)?.step ?? 1) ?? []].flat();
    case 'retry':
      return releases.filter((release) => hasFailure(status, release));
    case 'retryRollback':
      return releases.filter((release) => stateOf(status, release) === 'rollingBack');
    case 'redeploy':
      return releases.filter((release) => stopOf(release));
    default:
      return releases;
  }
}

function awaitedRelease(status: RolloutStatus): Release {
  const awaited = awaitedApprovals(status);
  if (awaited.length > 1) refuseSeveralSteps(awaited);
  const ahead = 'To approve ahead of time, name a step with --step';
  return awaited[0]?.release ?? refuse(`no step waits for approval. ${ahead}. ${status.message}`);
}

/** A step that is offered nothing can be approved ahead of time, for a release that has yet to reach it. */
function approvableFor(status: RolloutStatus, step: number): Release[] {
  if (step > status.steps.length) return [];
  const offered = offeredTo(status, step);
  const { runs = 0 } = stageStateOf(status, step);
  return offered ? [offered] : releasesInFlight(status).filter((release) => release.id > runs && !stopOf(release));
}

function refuseSeveralSteps(awaited: Offer[]): never {
  const choices = awaited.map(({ step, release }) => `step ${step} for release ${release.id}`);
  throw new AmbiguousRelease(`several steps wait for approval: ${choices.join(', ')}. Name one with --step`);
}

function refuseEnded({ release: id }: Control, status: RolloutStatus): never {
  const ids = releasesInFlight(status).map((release) => String(release.id));
  const now =
    ids.length > 1
      ? `the releases in flight are ${formatList(ids, 10)}, and ${id} is not among them`
      : `the current release is ${ids[0]}, not ${id}`;
  return refuse(`${now}; look at it before you decide`);
}

function refuseAmbiguous({ action }: Control, releases: Release[], status: RolloutStatus): never {
  const running = ({ id }: Release): number[] =>
    status.steps.flatMap(({ step, release }) => (release === id ? step : []));
  const choices = releases
    .toSorted((a, b) => Math.sign(running(b).length) - Math.sign(running(a).length))
    .map((release) => {
      const steps = running(release);
      const where = steps.length > 0 ? `${stepsText(steps)}, ${verdictOf(status, release).reason}` : 'no step runs it';
      return `${release.id} (${revisionsOf(release)}, ${where})`;
    });
  const back = ['abort', 'rollback'].includes(action)
    ? '. To go further back, use "rollback --to" with a release from "rollingsync history"'
    : '';
  throw new AmbiguousRelease(
    `several releases are in flight. Name one with --release: ${formatList(choices, MOST_CHOICES)}${back}`,
  );
}
