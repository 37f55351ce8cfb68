/** What a diff was made for, and whether it still says what the release changes. */
import { KEPT_RELEASES, type DiffSubject } from '../../api/diff.ts';
import type { Release } from '../../api/rollout.ts';
import { pack, unpack } from '../../api/stored/packed.ts';
import { digest } from '../../lib/digest.ts';
import { memoize } from '../../lib/memoize.ts';
import type { SortedMap } from '../../lib/sorted-map.ts';
import { mapInSlices } from '../../lib/time-slices.ts';
import { digestOfStep } from '../../rollout/release/requests.ts';
import { stepsByName } from '../../rollout/topology/member.ts';
import { changesIn, deletionsIn, inputsToCome, type ReleaseFacts } from './release-changes.ts';

/** The part of a RolloutDiff's `spec` that is known before anything is rendered. */
export type Subject = Omit<DiffSubject, 'applicationSet' | 'failedRenderings'>;

type ReleaseName = Pick<Release, 'id' | 'startedAt'>;

export async function subjectOf(facts: ReleaseFacts, step: number): Promise<Subject> {
  const inputs = await mapInSlices(await changesIn(facts, step), ({ identity }) => digest(identity));
  return {
    release: facts.release.id,
    releaseStartedAt: facts.release.startedAt,
    step,
    members: digestOfStep(step, facts.members),
    inputs: pack([digestOfEarlierMembers(facts, step), ...inputs]),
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
  const toCome = inputsToCome(facts, step);
  const sameMembers = subject.members === digestOfStep(step, facts.members);
  const finished = hasFinished(facts.release, step);
  // An Application that joins a finished step may need an approval. One that leaves it changes nothing in the record.
  if (toCome.size === 0) return sameMembers || finished ? 'final' : 'outdated';
  if (!sameMembers) return 'outdated';
  if (finished) return 'current';
  const known = knownInputsOf(subject);
  const others = [
    digestOfEarlierMembers(facts, step),
    ...deletionsIn(facts, step).map(({ identity }) => digest(identity)),
  ];
  return toCome.some(isUnknown, known) || others.some((input) => isUnknown(input, known)) ? 'outdated' : 'current';
}

const knownInputsOf = memoize(({ inputs }: Subject) => new Set(unpack(inputs)));
const isUnknown = (input: string, known: Set<unknown>): boolean => !known.has(input);

/** A step that the release changes nothing in is never opened, and has no times. */
export function hasFinished(
  { completedAt, steps }: { completedAt?: string; steps: { step: number }[] },
  step: number,
): boolean {
  return completedAt !== undefined || steps.some((times) => times.step > step);
}

/** They decide what no earlier step has had. */
function digestOfEarlierMembers({ members }: ReleaseFacts, step: number): string {
  return stepsByName(members).cached(digestsBeforeEachStep)(step);
}

function digestsBeforeEachStep(steps: SortedMap<number>): (step: number) => string {
  const digests = new Map<number, string>();
  return (step) => {
    const known = digests.get(step) ?? digest([...steps].flatMap(([name, own]) => (own > 0 && own < step ? name : [])));
    digests.set(step, known);
    return known;
  };
}
