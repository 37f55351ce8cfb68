/** Compares the newest revisions and specs with a release that has gone wrong. `held-back.ts` says when. */
import type { HeldBack } from '../../api/rollout.ts';
import type { AppState } from '../../api/stored/app-state.ts';
import { isClusterUnreachable } from '../../argocd/application/unreachable.ts';
import { excerpt } from '../../lib/text.ts';
import { compareNewerVersion, isRevertedBy, type Affected, type NewerVersion } from '../application/newer-version.ts';
import type { PlanBuilder } from '../application/plan-builder.ts';
import { renderRequest } from '../application/rendering.ts';
import { hasMoved, movedTo, wantedVersion, type TargetRelease, type Revisions } from '../release/release.ts';
import type { LanePlan } from '../stage/lane.ts';
import type { Member, Members } from '../topology/member.ts';

const MOST_NAMED = 5;

/** What the repositories last answered, and the Applications that were generated at those revisions. */
export interface Candidate {
  revisions: Revisions;
  members: Members;
  resolvedAt: number;
  /** It was resolved after the release had gone wrong. */
  heldBack?: true;
}

export type CandidateVerdict =
  | { is: 'startsRelease' }
  /** `effects` are to be stored, so that the next commit costs fewer renderings, and a restart none. */
  | {
      is: 'heldBack';
      heldBack: HeldBack;
      isRendering: boolean;
      effects: ReadonlyMap<string, AppState['releaseEffect']>;
    };

/** A candidate is of no use once the set has other specs, since those may belong to a later commit. */
export function isCurrent(candidate: Candidate, members: Members): boolean {
  return candidate.members.size === members.size && members.joined(candidate.members, ifSpecDiffers).size === 0;
}

function ifSpecDiffers({ target }: Member, before: Member | undefined): true | undefined {
  return !before || before.target?.fingerprint !== target?.fingerprint || undefined;
}

/** Whether Argo CD reports a revision that was not known when the candidate was resolved. */
export function reportsNewerThan({ revisions, members: before }: Candidate, members: Members): boolean {
  const known = new Set([...[...revisions.values()].map(({ revision }) => revision), ...before.counted(pinsOf).keys()]);
  return [...members.counted(pinsOf).keys()].some((pin) => !known.has(pin));
}

const pinsOf = ({ live }: Member): string[] => live?.comparison.pins ?? [];

export type CommitEffect = 'changes' | 'rendering' | 'same';

/**
 * Whether the candidate's revisions give any of these Applications other manifests than the release's. Returns nothing if the
 * candidate is the release. A rendering that fails counts as a change, so that its error shows in a release, unless the
 * Application's cluster is offline.
 */
export function effectOfCommits(
  { revisions }: Candidate,
  release: TargetRelease,
  members: () => Member[],
  builder: PlanBuilder,
): CommitEffect | undefined {
  if (!hasMoved(release, revisions)) return undefined;
  const results = members().flatMap((member) => {
    const { target } = member;
    if (!target?.sourceKeys.every((key) => revisions.has(key))) return [];
    const [before, after] = [wantedVersion(target, release.revisions), wantedVersion(target, revisions)];
    if (before === after) return [];
    const { spec } = target;
    const request = renderRequest(member, { spec, version: before }, { spec, version: after });
    const result = builder.render(request)?.is ?? 'rendering';
    return result === 'failed' && isClusterUnreachable(member.live?.comparison.error) ? [] : result;
  });
  if (results.includes('different') || results.includes('failed')) return 'changes';
  return results.includes('rendering') ? 'rendering' : 'same';
}

/** The first few of the candidate's revisions that are not the release's. */
export function namedRevisions(release: TargetRelease, { revisions }: Candidate): string[] {
  return [...new Set(movedTo(release, revisions))].slice(0, MOST_NAMED);
}

export function judgeCandidate(
  candidate: Candidate,
  release: TargetRelease,
  apps: Affected[],
  { stages, builder }: LanePlan,
): CandidateVerdict {
  const newest = candidate.revisions;
  const results = inOrderOfInterest(apps, stages.length).map((app) => ({
    app,
    ...compareNewerVersion(app, newest, builder),
  }));
  const having = (...kinds: NewerVersion['is'][]): Affected[] =>
    results.flatMap(({ app, is }) => (kinds.includes(is) ? app : []));
  // If the release changes no Application that the set still has, there is nothing that could come back.
  if (apps.length > 0 && having('irrelevant').length === apps.length) return { is: 'startsRelease' };

  // Say dev alone is reverted. Then dev would pass without a sync, and prod would get the stopped change, which no step tries any more.
  const same = having('same');
  const stillTried = new Set(same.map(({ step }) => step));
  const lastUnmended = having('same', 'rendering', 'failed').reduce((last, { step }) => Math.max(last, step), 0);
  const ends = having('different').map((app) => {
    if (app.step >= lastUnmended || stillTried.has(app.step)) return true;
    const reverted = isRevertedBy(app, newest, builder);
    return reverted === undefined ? undefined : !reverted;
  });
  if (ends.includes(true)) return { is: 'startsRelease' };

  const [cause] = results.flatMap((result) =>
    result.is === 'failed' ? excerpt(`${result.app.name}: ${result.cause}`) : [],
  );
  const isRendering = having('rendering').length > 0 || ends.includes(undefined);
  const reason = cause
    ? 'RenderingFailed'
    : isRendering
      ? 'Rendering'
      : ends.length > 0
        ? 'PartialRevert'
        : 'SameManifests';
  const applications =
    isRendering || cause
      ? undefined
      : same
          .map(({ name }) => name)
          .sort()
          .slice(0, MOST_NAMED);
  const effects = isRendering
    ? []
    : results.flatMap((result) => effectIn(result).map((effect) => [result.app.name, effect] as const));
  const heldBack: HeldBack = { reason, revisions: namedRevisions(release, candidate), applications, cause };
  return { is: 'heldBack', heldBack, isRendering, effects: new Map(effects) };
}

/** A fix is most likely to be found in an Application that the release broke. A revert is known to be whole once it is found in the last step. */
function inOrderOfInterest(apps: Affected[], lastStep: number): Affected[] {
  const broken = apps.find(({ state }) => state.broken) ?? apps.find(({ live }) => live?.record.previous);
  const rank = (app: Affected): number => (app === broken ? 0 : app.step === lastStep ? 1 : 2);
  return apps.toSorted((a, b) => rank(a) - rank(b));
}

function effectIn(result: NewerVersion): NonNullable<AppState['releaseEffect']>[] {
  if (result.is === 'irrelevant') return [{ is: 'none' }];
  return result.is === 'same' ? [{ is: 'change', sameAs: result.version }] : [];
}
