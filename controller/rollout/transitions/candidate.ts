/** Compares the newest revisions and specs with a release that has gone wrong. `held-back.ts` says when. */
import type { HeldBack } from '../../api/rollout.ts';
import type { AppState } from '../../api/stored/app-state.ts';
import { excerpt } from '../../lib/text.ts';
import type { App } from '../application/app.ts';
import { compareNewerVersion, type NewerVersion } from '../application/newer-version.ts';
import { movedTo, type ReleaseSnapshot, type Revisions } from '../release/release.ts';
import type { LanePlan } from '../stage/lane.ts';
import type { Member } from '../topology/member.ts';

const NAMED_REVISIONS = 5;

/** What the repositories last answered, and the Applications that were generated at those revisions. */
export interface Candidate {
  revisions: Revisions;
  members: Member[];
  /** It was resolved after the release had gone wrong. */
  heldBack?: true;
}

export type CandidateVerdict =
  | { is: 'startsRelease' }
  /** `effects` are to be stored, so that the next commit costs fewer renderings, and a restart none. */
  | { is: 'heldBack'; heldBack: HeldBack; effects: ReadonlyMap<string, AppState['releaseEffect']> };

/** A candidate is of no use once the set has other specs, since those may belong to a later commit. */
export function isCurrent(candidate: Candidate, members: Member[]): boolean {
  return (
    candidate.members.length === members.length &&
    candidate.members.every(({ name, target }, index) => {
      const member = members[index];
      return name === member?.name && target?.fingerprint === member.target?.fingerprint;
    })
  );
}

/** Whether Argo CD reports a revision that was not known when the candidate was resolved. */
export function reportsNewerThan({ revisions, members: before }: Candidate, members: Member[]): boolean {
  const pinsOf = ({ live }: Member): string[] => live?.comparison.pins ?? [];
  const known = new Set([...[...revisions.values()].map(({ revision }) => revision), ...before.flatMap(pinsOf)]);
  return members.some((member) => pinsOf(member).some((pin) => !known.has(pin)));
}

/** The first few of the candidate's revisions that are not the release's. */
export function namedRevisions(release: ReleaseSnapshot, { revisions }: Candidate): string[] {
  return [...new Set(movedTo(release, revisions))].slice(0, NAMED_REVISIONS);
}

export function judgeCandidate(
  candidate: Candidate,
  release: ReleaseSnapshot,
  { apps, builder }: LanePlan,
): CandidateVerdict {
  const newest = candidate.revisions;
  const results = inOrderOfInterest(apps).map((app) => [app.name, compareNewerVersion(app, newest, builder)] as const);
  const having = (kind: NewerVersion['is']): boolean => results.some(([, { is }]) => is === kind);
  // If the release changes no Application that the set still has, there is nothing that could come back.
  if (having('different') || (apps.length > 0 && results.every(([, { is }]) => is === 'irrelevant')))
    return { is: 'startsRelease' };

  const revisions = namedRevisions(release, candidate);
  const [cause] = results.flatMap(([name, result]) =>
    result.is === 'failed' ? excerpt(`${name}: ${result.cause}`) : [],
  );
  const reason = cause ? 'RenderingFailed' : having('rendering') ? 'Rendering' : 'SameManifests';
  const effects = having('rendering')
    ? []
    : results.flatMap(([name, result]) => effectIn(result).map((effect) => [name, effect] as const));
  return { is: 'heldBack', heldBack: { reason, revisions, cause }, effects: new Map(effects) };
}

/** A fix is most likely to be found in an Application that the release broke, and then in one that it reached. */
function inOrderOfInterest(apps: App[]): App[] {
  const rank = ({ state, live }: App): number => (state.broken ? 0 : live?.record.previous ? 1 : 2);
  return apps.toSorted((a, b) => rank(a) - rank(b));
}

function effectIn(result: NewerVersion): NonNullable<AppState['releaseEffect']>[] {
  if (result.is === 'irrelevant') return [{ is: 'none' }];
  return result.is === 'same' ? [{ is: 'change', sameAs: result.version }] : [];
}
