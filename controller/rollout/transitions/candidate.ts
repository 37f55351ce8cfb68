/** Compares the newest revisions and specs with a release that has gone wrong. `held-back.ts` says when. */
import type { HeldBack } from '../../api/rollout.ts';
import type { AppState } from '../../api/stored/app-state.ts';
import { isClusterUnreachable } from '../../argocd/application/unreachable.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import { excerpt } from '../../lib/text.ts';
import {
  compareAfterSpecChange,
  compareNewerVersion,
  isRevertedBy,
  type Affected,
  type NewerVersion,
} from '../application/newer-version.ts';
import type { PlanBuilder } from '../application/plan-builder.ts';
import { renderRequest, type RenderRequest } from '../application/rendering.ts';
import { hasMoved, movedTo, wantedVersion, type TargetRelease, type Revisions } from '../release/release.ts';
import type { LanePlan } from '../stage/lane.ts';
import { inStep, stepsIn, type Member, type Members } from '../topology/member.ts';

const MOST_NAMED = 5;
/** A plan asks for so many renderings of a commit. The next are asked for as these are answered. */
const MOST_RENDERINGS = 500;

/** What the repositories last answered, and the Applications that were generated at those revisions. */
export interface Candidate {
  revisions: Revisions;
  members: Members;
  askedAt?: number;
  resolvedAt: number;
  /** It was resolved after the release had gone wrong. */
  heldBack?: true;
  /** By Application: the key of a rendering which has shown that these revisions don't change it. */
  unchanged?: SortedMap<string>;
}

type ReleaseEffect = NonNullable<AppState['releaseEffect']>;

export type CandidateVerdict =
  | { is: 'startsRelease' }
  /** `effects` are to be stored, so that the next commit costs fewer renderings, and a restart none. */
  | {
      is: 'heldBack';
      heldBack: HeldBack;
      isRendering: boolean;
      effects: SortedMap<ReleaseEffect>;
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

export interface JudgedCommits {
  effect: CommitEffect;
  /** With what was learned. */
  candidate: Candidate;
}

/**
 * Whether the candidate's revisions give any of these Applications other manifests than the release's. Returns nothing if the
 * candidate is the release. A rendering that fails counts as a change, so that its error shows in a release, unless the
 * Application's cluster is offline.
 */
export function judgeCommits(
  candidate: Candidate,
  release: TargetRelease,
  members: Members,
  builder: PlanBuilder,
): JudgedCommits | undefined {
  const { revisions, unchanged = SortedMap.from() } = candidate;
  if (!hasMoved(release, revisions)) return undefined;
  const learned: [name: string, key: string][] = [];
  let [changes, rendering] = [false, 0];
  for (const { member, request } of members.joined(unchanged, unlessUnchanged, release.revisions, revisions).values()) {
    const result = builder.render(request)?.is;
    if (result === 'same') learned.push([member.name, request.key]);
    changes ||= result === 'different' || (result === 'failed' && !isClusterUnreachable(member.live?.comparison.error));
    if (!result && ++rendering === MOST_RENDERINGS) break;
  }
  const effect = changes ? 'changes' : rendering > 0 ? 'rendering' : 'same';
  return { effect, candidate: { ...candidate, unchanged: unchanged.with(learned) } };
}

function unlessUnchanged(
  member: Member,
  known: string | undefined,
  released: Revisions,
  newest: Revisions,
): { member: Member; request: RenderRequest } | undefined {
  const { target } = member;
  if (!target?.sourceKeys.every((key) => newest.has(key))) return undefined;
  const [before, after] = [wantedVersion(target, released), wantedVersion(target, newest)];
  const { spec } = target;
  const request = renderRequest(member, { spec, version: before }, { spec, version: after });
  return before === after || request.key === known ? undefined : { member, request };
}

/** The first few of the candidate's revisions that are not the release's. */
export function namedRevisions(release: TargetRelease, { revisions }: Candidate): string[] {
  return [...new Set(movedTo(release, revisions))].slice(0, MOST_NAMED);
}

export function judgeCandidate(
  candidate: Candidate,
  release: TargetRelease,
  apps: SortedMap<Affected>,
  { stages, builder }: LanePlan,
): CandidateVerdict {
  const newest = candidate.revisions;
  askInOrderOfInterest(apps, stages.length, newest, builder);
  const ofManifests = apps.mapped(resultOf, newest, builder);
  const results = ofManifests.some(isRelevant) ? ofManifests : apps.mapped(resultAfterSpecChange, newest, builder);
  const byKind = results.groupedBy(kindOf);
  const having = (kind: NewerVersion['is']): SortedMap<Result> => byKind.get(kind) ?? SortedMap.from();
  // If the release changes no Application that the set still has, there is nothing that could come back.
  if (apps.size > 0 && having('irrelevant').size === apps.size) return { is: 'startsRelease' };

  // Say dev alone is reverted. Then dev would pass without a sync, and prod would get the stopped change, which no step tries any more.
  const stillTried = stepsIn(having('same'));
  const lastUnmended = Math.max(
    0,
    ...stillTried.keys(),
    ...stepsIn(having('rendering')).keys(),
    ...stepsIn(having('failed')).keys(),
  );
  const ends = having('different')
    .list()
    .map(({ app }) => {
      if (app.step >= lastUnmended || stillTried.has(app.step)) return true;
      const reverted = isRevertedBy(app, newest, builder);
      return reverted === undefined ? undefined : !reverted;
    });
  if (ends.includes(true)) return { is: 'startsRelease' };

  const failed = having('failed').first();
  const cause = failed?.is === 'failed' ? excerpt(`${failed.app.name}: ${failed.cause}`) : undefined;
  const isRendering = having('rendering').size > 0 || ends.includes(undefined);
  const reason = cause
    ? 'RenderingFailed'
    : isRendering
      ? 'Rendering'
      : ends.length > 0
        ? 'PartialRevert'
        : 'SameManifests';
  const applications = isRendering || cause ? undefined : having('same').names(MOST_NAMED);
  const heldBack: HeldBack = { reason, revisions: namedRevisions(release, candidate), applications, cause };
  return {
    is: 'heldBack',
    heldBack,
    isRendering,
    effects: isRendering ? SortedMap.from() : ofManifests.mapped(effectIn),
  };
}

type Result = NewerVersion & { app: Affected; step: number };

function resultOf(app: Affected, newest: Revisions, builder: PlanBuilder): Result {
  return { app, step: app.step, ...compareNewerVersion(app, newest, builder) };
}

function resultAfterSpecChange(app: Affected, newest: Revisions, builder: PlanBuilder): Result {
  return { app, step: app.step, ...compareAfterSpecChange(app, newest, builder) };
}

const isRelevant = ({ is }: Result): boolean => is !== 'irrelevant';
const kindOf = ({ is }: Result): Result['is'] => is;

/** A fix is most likely to be found in an Application that the release broke. A revert is known to be whole once it is found in the last step. */
function askInOrderOfInterest(
  apps: SortedMap<Affected>,
  lastStep: number,
  newest: Revisions,
  builder: PlanBuilder,
): void {
  const broken = apps.where(isBroken).first() ?? apps.where(hasPrevious).first();
  if (broken) compareNewerVersion(broken, newest, builder);
  inStep(apps, lastStep).visit(compareNewerVersion, newest, builder);
}

const isBroken = ({ state }: Affected): boolean => state.broken === true;
const hasPrevious = ({ live }: Affected): boolean => live?.record.previous !== undefined;

function effectIn(result: NewerVersion): ReleaseEffect | undefined {
  if (result.is === 'irrelevant') return { is: 'none' };
  return result.is === 'same' ? { is: 'change', sameAs: result.version } : undefined;
}
