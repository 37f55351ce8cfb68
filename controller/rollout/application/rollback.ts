/** In a rollback, an Application's goal is what it ran before the release, or what a stored release has for it. It is classified and scheduled like any other. */
import type { ApplicationSpec } from '../../api/application.ts';
import type { AppRecord } from '../../api/stored/record.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { sourceKey, trackedSources } from '../../argocd/application/sources.ts';
import { fingerprintIn, revisionsOfVersion, versionOf } from '../../argocd/application/version.ts';
import { revisionsFor, revisionsIn, type TargetRelease } from '../release/release.ts';
import { specFrom, type Snapshot } from '../release/snapshot.ts';
import type { Member } from '../topology/member.ts';
import { hasSpecOf, isLive, withEvent, type App, type Goal, type Progress } from './app.ts';
import { classify, type ClassifyInput } from './classify.ts';
import { previousSpecOf } from './previous.ts';
import { isLeftAlone, isUnproven, runs } from './state.ts';

const NO_AUTOMATION = { prune: false, selfHeal: false, allowEmpty: false };
/** These rest on a comparison, or wait for one. */
const FROM_COMPARISON: Progress[] = ['needsComparison', 'settling', 'uncomparable', 'unhealthy', 'passed'];

/**
 * Whether our last sync came after the rollback began, and deployed something other than the previous version. Only a
 * promotion does that, and what it deployed stays when it ends because its step has other Applications.
 */
export function wasPromotedDuringRollback({ record: { sync, previous } }: Observed, { key }: TargetRelease): boolean {
  return sync?.release === key && sync.version !== previous?.version;
}

/** Returns nothing if what the Application ran before is not known. */
export function previousGoal(member: Member): Goal | undefined {
  const { live, target } = member;
  const spec = live && previousSpecOf(live, target);
  return live?.record.previous && spec ? goalBack(member, spec, live.record.previous) : undefined;
}

/** For `rollback --to`. Returns nothing if the release lacks the Application, or the hydrator would have to go back. */
export function storedGoal(member: Member, snapshot: Snapshot | undefined): Goal | undefined {
  const { name, live } = member;
  const stored = snapshot?.specs.get(name);
  if (!live || !snapshot || !stored) return undefined;
  const spec = specFrom(stored, live.spec);
  const revisions = revisionsFor({ sourceKeys: trackedSources(spec).map(sourceKey) }, revisionsIn(snapshot.sources));
  const version = versionOf(stored.fingerprint, revisions);
  const pin = live.record.previous?.version === version ? live.record.previous.pin : undefined;
  if (revisions.includes('') || (spec.sourceHydrator && !pin)) return undefined;
  return { ...goalBack(member, spec, { version, pin }), stored: true };
}

function goalBack(
  { live, target }: Member,
  spec: ApplicationSpec,
  { version, pin }: NonNullable<AppRecord['previous']>,
): Goal {
  return {
    direction: 'back',
    version,
    pins: pin ? [pin] : undefined,
    spec,
    fingerprint: fingerprintIn(version),
    sourceKeys: trackedSources(spec).map(sourceKey),
    automation: target?.automation ?? NO_AUTOMATION,
    treatment: target?.treatment,
    pinned: !spec.sourceHydrator && (target ? target.pinned : live?.pinnedTo !== undefined),
  };
}

/** Argo CD compares only with the newest revision, so no comparison shows that an older one is in place. It takes a sync. */
export function classifyReturning(input: ClassifyInput, goal: Goal): App {
  const app = classify({ ...input, staleComparison: undefined }, goal);
  if (!isLive(app)) return app;
  const { live, state, progress, release } = app;
  if (progress === 'passed' && !hasSpecOf(live, goal)) return { ...app, progress: 'needsSpec' };
  if (runs(state, goal.version) || live.record.sync?.release === release.key || !FROM_COMPARISON.includes(progress))
    return app;
  // If only the spec differs, or it is pinned, the coming comparison is with the goal itself.
  const sameRevisions = revisionsFor(goal, release.revisions).join() === revisionsOfVersion(goal.version).join();
  if ((sameRevisions || live.pinnedTo) && (progress === 'needsComparison' || progress === 'settling')) return app;
  const unpassed = isUnproven(state) ? withEvent(app, { is: 'passWithdrawn', catchUp: false }) : app;
  return { ...unpassed, progress: isLeftAlone(state, goal.version) ? 'syncedByHand' : 'needsSync' };
}
