/**
 * Whether a required Application has yet to take a change that is no newer than our release.
 *
 * Say one commit changes cert-manager and ingress. The lane of ingress may start its release first, even before Argo CD has
 * noticed the commit for cert-manager. So no status can be asked: cert-manager is rendered at our commit, and that is compared with
 * what it runs. If they differ, it may be behind or ahead, since commits have no order. It is ahead if it runs a later release than
 * ours, or has the manifests of the newest commit.
 */
import type { PinnedSource, Release } from '../../api/rollout.ts';
import type { Version } from '../../api/stored/app-state.ts';
import { automationOf } from '../../argocd/application/automated.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { sourceKey, trackedSources } from '../../argocd/application/sources.ts';
import { fingerprintIn, revisionsOfVersion, versionOf } from '../../argocd/application/version.ts';
import { digest } from '../../lib/digest.ts';
import { hasOnlyLeftovers } from '../application/comparison.ts';
import { deployedIn, hasUnreadChange, stateOf } from '../application/deployed.ts';
import type { PlanBuilder } from '../application/plan-builder.ts';
import type { RenderResult } from '../application/rendering.ts';
import { releasesInFlight } from '../release/in-flight.ts';
import { isKnownToBeNewer, resolvedAtOf, revisionsIn, shortRevision, type Revisions } from '../release/release.ts';
import type { NeighboursRollout } from './neighbours.ts';

/** A parent Application edits its sets one after another. Edits that are so close together count as one. */
const SAME_EDIT_MS = 10_000;

export interface Viewpoint {
  release: Release;
  /** The newest revisions, if they were resolved no earlier than the release's. */
  heads?: Revisions;
  /** Asks for the repository to be polled, because a newer commit may change the answer. */
  relyOnHeads: () => void;
  /** The changes that an earlier rendering has shown to be lacking. */
  awaited: ReadonlyMap<string, unknown>;
  builder: PlanBuilder;
}

/** Completes "X requires Y, which ...". */
export interface Lack {
  why: string;
  /** A newer commit may undo the change, so the repository is worth polling. */
  dependsOnHeads?: true;
  /** Identifies the change, if it takes a rendering to tell. */
  change?: string;
  /**
   * It may lack nothing. A brief doubt ends with that rendering, or with the next plan of its lane. A lasting one ends with the next plan
   * of another set, whose controller may be down.
   */
  doubt?: 'brief' | 'lasting';
}

export function lackedChange(
  live: Observed,
  rollout: NeighboursRollout | undefined,
  from: Viewpoint,
): Lack | undefined {
  const lack = lackedSpec(live, rollout, from) ?? lackedRevision(live, rollout, from);
  if (lack && !lack.doubt) return lack;
  // What is certain goes before a doubt, so the status stays the same while a restarted controller renders again.
  return unreadCommit(rollout, from) ?? lack ?? unreadEdit(rollout);
}

function lackedSpec(live: Observed, rollout: NeighboursRollout | undefined, { release }: Viewpoint): Lack | undefined {
  const startedAt = Date.parse(release.startedAt);
  const since = rollout && newSpecSince(live, rollout, startedAt);
  const isOlder = since !== undefined && since <= startedAt + (rollout?.isInOtherSet ? SAME_EDIT_MS : 0);
  return isOlder ? { why: 'has yet to get its new spec' } : undefined;
}

/** Since when the Application lacks a spec, if it lacks one. It is 0 where its lane has not recorded that, so the spec may be of any age. */
function newSpecSince(live: Observed, rollout: NeighboursRollout, ourStart: number): number | undefined {
  const { state, status, reason } = rollout;
  // Under `Finish`, its lane may still be rolling out a spec that the newest commit has reverted. The Application already has the
  // newest spec then, so there is nothing to wait for.
  const isReverted = state?.pendingSpec?.from === live.fingerprint && state.wantedSpec !== live.fingerprint;
  if (isReverted && rollout.hasNewestSpec?.()) return undefined;
  // In a pipeline, an Application that was dropped and is generated again has no state yet.
  if (!state && reason === 'EarlierStep' && !rollout.hasNewestSpec?.()) return 0;
  // If the generators broke right after the set was edited, the Application's lane never recorded the new spec. A lane that has read
  // the generators since our release began has recorded it.
  if (Date.parse(status?.release?.generatorsReadAt ?? '') <= ourStart && rollout.lacksFrozenSpec?.()) return 0;
  return state?.pendingSpec?.since;
}

/** Its set may have a new spec for it, and not know that yet. */
function unreadEdit(rollout: NeighboursRollout | undefined): Lack | undefined {
  if (!rollout?.isOutdated) return undefined;
  return { why: 'is in a set that has just changed', doubt: rollout.isInOtherSet ? 'lasting' : 'brief' };
}

function unreadCommit(rollout: NeighboursRollout | undefined, { release, heads }: Viewpoint): Lack | undefined {
  const { generatorSources = [], generatorsReadAt = '' } = rollout?.status?.release ?? {};
  if (Date.parse(generatorsReadAt) >= resolvedAtOf(release)) return undefined;
  const place = rollout?.isInOtherSet ? 'set' : 'lane';
  for (const source of generatorSources) {
    const known = [revisionsIn(release.sources), revisionsIn(release.generatorSources ?? []), heads];
    const ours = known.flatMap((revisions) => revisions?.get(sourceKey(source))?.revision ?? []);
    if (ours[0] !== undefined && !ours.includes(source.revision) && !rollout?.hasNewestSpec?.())
      return {
        why: `is in a ${place} whose git generator has yet to read ${shortRevision(ours[0])}`,
        dependsOnHeads: true,
      };
  }
  return undefined;
}

function lackedRevision(live: Observed, rollout: NeighboursRollout | undefined, from: Viewpoint): Lack | undefined {
  const whole = lackedRevisionWith(versionsInPlace(live, rollout), live, rollout, from);
  if (whole && !whole.doubt) return whole;
  // Partial or failed syncs have left a mix of versions, and all must have the change.
  const { partly, earlier = [] } = deployedIn(live, stateOf(live, rollout?.state));
  const parts = [partly, ...earlier]
    .flatMap((one) => one?.version ?? [])
    .flatMap(
      (version) =>
        lackedRevisionWith(fingerprintIn(version) === live.fingerprint ? [version] : [], live, rollout, from) ?? [],
    );
  return parts.find(({ doubt }) => !doubt) ?? whole ?? parts[0];
}

function lackedRevisionWith(
  inPlace: Version[],
  live: Observed,
  rollout: NeighboursRollout | undefined,
  from: Viewpoint,
): Lack | undefined {
  const [runs] = inPlace;
  if (runs === undefined) return { why: 'is OutOfSync, and has yet to be synced with its spec' };
  const { wanted, newest } = versionsToCompare(live, runs, rollout, from);
  if (isInSyncPast(wanted, inPlace, live, rollout)) return undefined;
  const { has, answers } = firstInPlace([wanted, newest ?? wanted], inPlace, live, rollout, from.builder);
  // It is ahead only for as long as the newest commit stays the newest.
  if (has !== undefined && has !== wanted && from.heads) from.relyOnHeads();
  if (has !== undefined) return undefined;

  const [result, last] = [answers[0], answers.at(-1)];
  // The stored id also says whether the rendering failed. So the status stays the same while a restarted controller renders again.
  const idIfRendered = digest([live.name, runs, wanted]);
  const idIfFailed = digest([live.name, runs, wanted, 'failed']);
  const hasFailed = result ? result.is === 'failed' : from.awaited.has(idIfFailed);
  const change = hasFailed ? idIfFailed : idIfRendered;
  const wasAwaited = from.awaited.has(idIfRendered) || from.awaited.has(idIfFailed);
  const doubt = !last && !wasAwaited ? 'brief' : undefined;
  const revisions = revisionsOfVersion(wanted).filter((revision) => !revisionsOfVersion(runs).includes(revision));
  const why = `has yet to take its change up to ${[...new Set(revisions)].map(shortRevision).join(', ')}`;
  return {
    why: hasFailed ? `${why}, and can't be rendered there (the controller's log says why)` : why,
    dependsOnHeads: doubt ? undefined : true,
    change,
    doubt,
  };
}

/** Its own rollout has let it pass that version at a later commit, as after a revert, and so will never sync it there. */
function isInSyncPast(
  wanted: Version,
  inPlace: Version[],
  live: Observed,
  rollout: NeighboursRollout | undefined,
): boolean {
  const state = stateOf(live, rollout?.state);
  const { pass, inSync } = state;
  const hasPassed = pass?.is === 'laterRevision' && pass.version === wanted && !hasUnreadChange(live, state);
  return (
    hasPassed &&
    inSync !== undefined &&
    inPlace.includes(inSync.version) &&
    rollout?.status?.release?.completedAt !== undefined
  );
}

/** Which of the versions the Application has the manifests of. `answers` are those of the renderings, up to the first that is not ready. */
function firstInPlace(
  versions: Version[],
  inPlace: Version[],
  live: Observed,
  rollout: NeighboursRollout | undefined,
  builder: PlanBuilder,
): { has?: Version; answers: (RenderResult | undefined)[] } {
  const answers: (RenderResult | undefined)[] = [];
  const has = versions.find((version) => inPlace.includes(version));
  if (has !== undefined) return { has, answers };
  // A commit may have brought it into sync without a sync, as by restoring a resource that was never pruned.
  const known = inPlace.filter((version) => version === inPlace[0] || version === live.comparison.version);
  for (const { before, after } of known.flatMap((before) => versions.map((after) => ({ before, after })))) {
    const answer = builder.render({
      key: `${live.name}: ${before} to ${after}`,
      ...{ application: live.name, annotations: live.metadata.annotations },
      ...{ before: { spec: live.spec, version: before }, after: { spec: live.spec, version: after } },
    });
    const onlyLeavesBehind = answer?.is === 'different' && answer.onlyRemoves === true && !prunes(live, rollout);
    if (answer?.is === 'same' || onlyLeavesBehind) return { has: after, answers };
    answers.push(answer);
    if (!answer) break;
  }
  return { answers };
}

/** If not, no sync removes a resource from it, so a commit that does nothing else is no change to wait for. */
function prunes({ spec }: Observed, rollout: NeighboursRollout | undefined): boolean {
  return automationOf(rollout ? (rollout.template ?? {}) : spec, spec, false).prune;
}

/** The versions whose manifests it is known to have. The first changes least often, so a busy repository repeats no rendering. */
function versionsInPlace(live: Observed, rollout: NeighboursRollout | undefined): Version[] {
  const { comparison, history, fingerprint } = live;
  const state = stateOf(live, rollout?.state);
  const passed = state.pass?.is === 'exact' && !hasUnreadChange(live, state) ? state.pass.version : undefined;
  const isInSync = comparison.status === 'Synced' || (hasOnlyLeftovers(live) && !prunes(live, rollout));
  const wasInSync =
    state.inSync?.sinceLastOperation && !hasUnreadChange(live, state) ? state.inSync.version : undefined;
  const versions = new Set([passed, history?.version, isInSync ? comparison.version : wasInSync]);
  return [...versions]
    .filter((version) => version !== undefined)
    .filter((version) => fingerprintIn(version) === fingerprint);
}

/** `wanted` is what it should have by the time of our release. `newest` is absent while the heads are not known. */
function versionsToCompare(
  live: Observed,
  runs: Version,
  rollout: NeighboursRollout | undefined,
  { release, heads }: Viewpoint,
): { wanted: Version; newest?: Version } {
  const { status } = rollout ?? {};
  const theirs = status ? [...releasesInFlight(status), ...status.history] : [];
  const later = theirs.filter((one) => isKnownToBeNewer(one, release));
  const earlier = theirs.filter((one) => !isKnownToBeNewer(one, release));
  const ours = revisionsIn(release.sources);
  const sources = trackedSources(live.spec).map((source, index) => {
    const key = sourceKey(source);
    const revisionIn = ({ sources: pinned }: { sources: PinnedSource[] }): string[] | string =>
      revisionsIn(pinned).get(key)?.revision ?? [];
    const own = revisionsOfVersion(runs)[index] ?? '';
    // Nothing tells the age of a revision that only Argo CD has seen, so it counts as older than our release.
    const compared = (rollout ? undefined : revisionsOfVersion(live.comparison.version ?? '')[index]) ?? own;
    const due = ours.get(key)?.revision ?? earlier.flatMap(revisionIn)[0] ?? compared;
    return {
      wanted: later.some((one) => revisionIn(one) === own) ? own : due,
      newest: ours.has(key) ? heads?.get(key)?.revision : (theirs.flatMap(revisionIn)[0] ?? compared),
    };
  });
  const newest = sources.flatMap((source) => source.newest ?? []);
  return {
    wanted: versionOf(
      live.fingerprint,
      sources.map(({ wanted }) => wanted),
    ),
    newest: newest.length === sources.length ? versionOf(live.fingerprint, newest) : undefined,
  };
}
