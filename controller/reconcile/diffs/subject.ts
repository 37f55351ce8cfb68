/** What a diff was made for, and whether it still says what the release changes. */
import { KEPT_RELEASES, type DiffSubject } from '../../api/diff.ts';
import type { Release } from '../../api/rollout.ts';
import { pack, unpack } from '../../api/stored/packed.ts';
import { digest } from '../../lib/digest.ts';
import { digestOfStep } from '../../rollout/release/requests.ts';
import { changesIn, type ReleaseFacts } from './release-changes.ts';

/** The part of a RolloutDiff's `spec` that is known before anything is rendered. */
export type Subject = Omit<DiffSubject, 'applicationSet' | 'failedRenderings'>;

type ReleaseName = Pick<Release, 'id' | 'startedAt'>;

export function subjectOf(facts: ReleaseFacts, step: number): Subject {
  const inputs = [earlierMembers(facts, step), ...changesIn(facts, step).map(({ identity }) => identity)];
  return {
    release: facts.release.id,
    releaseStartedAt: facts.release.startedAt,
    step,
    members: digestOfStep(step, facts.members),
    inputs: pack(inputs.map(digest)),
  };
}

/** The API server may write a time in another form. */
export function isOfRelease({ release, releaseStartedAt }: Subject, { id, startedAt }: ReleaseName): boolean {
  return release === id && Date.parse(releaseStartedAt) === Date.parse(startedAt);
}

/** `history` has the newest release first. */
export function isOfKeptRelease(subject: Subject, history: ReleaseName[]): boolean {
  return history.slice(0, KEPT_RELEASES - 1).some((release) => isOfRelease(subject, release));
}

/**
 * - `current`: some Applications have yet to take the release, and the diff says what that will change.
 * - `final`: it is the record of what the release has changed in the step, whatever the Applications run by now.
 * - `outdated`: it must not be shown.
 *
 * An Application is compared with the diff's inputs only until it takes the release, so a sync outdates no diff. Nor does
 * the deletion of a dropped Application.
 */
export function standingOf(subject: Subject, facts: ReleaseFacts): 'current' | 'final' | 'outdated' {
  const { step } = subject;
  if (!isOfRelease(subject, facts.release)) return 'outdated';
  const toCome = changesIn(facts, step).filter(({ taken }) => !taken);
  const waits = toCome.some(({ dropped }) => !dropped);
  const sameMembers = subject.members === digestOfStep(step, facts.members);
  const finished = hasFinished(facts.release, step);
  // An Application that joins a finished step may need an approval. One that leaves it changes nothing in the record.
  if (!waits) return sameMembers || finished ? 'final' : 'outdated';
  if (!sameMembers) return 'outdated';
  if (finished) return 'current';
  const known = new Set(unpack(subject.inputs));
  const inputs = [earlierMembers(facts, step), ...toCome.map(({ identity }) => identity)];
  return inputs.every((input) => known.has(digest(input))) ? 'current' : 'outdated';
}

/** A step that the release changes nothing in is never opened, and has no times. */
export function hasFinished(
  { completedAt, steps }: { completedAt?: string; steps: { step: number }[] },
  step: number,
): boolean {
  return completedAt !== undefined || steps.some((times) => times.step > step);
}

/** They decide what no earlier step has had. */
function earlierMembers({ members }: ReleaseFacts, step: number): string[] {
  return [...members.values()].flatMap((member) => (member.step > 0 && member.step < step ? member.name : []));
}
