/** Whether a newer version changes what a release that has gone wrong did to one Application, or would have done. */
import type { Version } from '../../api/stored/app-state.ts';
import { sourceKey, trackedSources } from '../../argocd/application/sources.ts';
import { fingerprintIn, versionOf } from '../../argocd/application/version.ts';
import { revisionsFor, wantedVersion, type Revisions } from '../release/release.ts';
import type { StoredSpec } from '../release/snapshot.ts';
import type { App } from './app.ts';
import type { PlanBuilder } from './plan-builder.ts';
import { previousOf, specWith, wasReached } from './previous.ts';
import { renderRequest, type Renderable } from './rendering.ts';

export type NewerVersion =
  /** The release does not change the Application, so it does not matter what the newer version does. */
  | { is: 'irrelevant' }
  /** It has the release's manifests, and would bring the change back. */
  | { is: 'same'; version: Version }
  | { is: 'different' }
  | { is: 'rendering' }
  | { is: 'failed'; cause: string };

/** An Application with the set's newest spec as its target, and with the release that has gone wrong. */
export interface Affected extends Pick<App, 'name' | 'step' | 'member' | 'live' | 'state' | 'release' | 'goal'> {
  /** What the release has for it, if that is stored. */
  storedSpec?: StoredSpec;
}

export function compareNewerVersion(app: Affected, newest: Revisions, builder: PlanBuilder): NewerVersion {
  const { member, state } = app;
  const { target } = member;
  if (state.releaseEffect?.is === 'none') return { is: 'irrelevant' };
  if (!target) return { is: 'failed', cause: member.problem ?? 'it is not generated' };
  if (!target.sourceKeys.every((key) => newest.has(key))) return { is: 'failed', cause: "a source can't be resolved" };

  const stopped = stoppedVersionOf(app);
  // The release's spec was never written or has been rolled back, and the set has another one now.
  if (!stopped) return { is: 'different' };
  const settled = state.releaseEffect ? undefined : ifNotChanged(app, stopped, builder);
  if (settled) return settled;

  const newer = { spec: target.spec, version: wantedVersion(target, newest) };
  if (newer.version === stopped.version) return { is: 'same', version: newer.version };
  const result = builder.render(renderRequest(member, stopped, newer));
  if (!result) return { is: 'rendering' };
  if (result.is !== 'failed')
    return result.is === 'same' ? { is: 'same', version: newer.version } : { is: 'different' };
  // Neither Argo CD nor we could render the release, and the newer version renders. So that is the fix.
  const mended = result.side === 'before' && state.releaseEffect?.is === 'unrenderable';
  return mended ? { is: 'different' } : result;
}

/**
 * For a release that changes no manifests at all, but only specs, as by a new sync option. Then any other spec counts as a fix, since
 * not even a revert would show in the manifests.
 */
export function compareAfterSpecChange(app: Affected, newest: Revisions, builder: PlanBuilder): NewerVersion {
  const { live, member, state } = app;
  const stoppedSpec = app.storedSpec?.fingerprint ?? state.wantedSpec;
  if (!live || live.fingerprint === stoppedSpec) return { is: 'irrelevant' };
  if (member.target && member.target.fingerprint !== stoppedSpec) return { is: 'different' };
  const sameAs = stoppedVersionOf(app)?.version ?? '';
  return compareNewerVersion({ ...app, state: { ...state, releaseEffect: { is: 'change', sameAs } } }, newest, builder);
}

/**
 * A version that renders to the stopped release's manifests. It is the newest one that was found to do so, if its spec is still
 * known, and otherwise the release's own.
 */
function stoppedVersionOf({ member: { live, target }, state, release, storedSpec }: Affected): Renderable | undefined {
  const specOf = (fingerprint: string): Renderable['spec'] | undefined =>
    fingerprint === storedSpec?.fingerprint ? storedSpec.spec : specWith(fingerprint, live, target);
  const sameAs = state.releaseEffect?.is === 'change' ? state.releaseEffect.sameAs : undefined;
  const sameSpec = sameAs && specOf(fingerprintIn(sameAs));
  if (sameAs && sameSpec) return { spec: sameSpec, version: sameAs };
  const fingerprint = storedSpec?.fingerprint ?? state.wantedSpec;
  const spec = specOf(fingerprint);
  if (!spec) return undefined;
  const sourceKeys = trackedSources(spec).map(sourceKey);
  return { spec, version: versionOf(fingerprint, revisionsFor({ sourceKeys }, release.revisions)) };
}

/** Whether the newer version returns the Application to what it ran before the release. Returns nothing until the rendering has come. */
export function isRevertedBy(app: Affected, newest: Revisions, builder: PlanBuilder): boolean | undefined {
  const { target } = app.member;
  const previous = ranBefore(app);
  if (!previous || !target) return false;
  const result = builder.render(
    renderRequest(app.member, previous, { spec: target.spec, version: wantedVersion(target, newest) }),
  );
  return result && result.is === 'same';
}

function ranBefore({ member: { live, target }, state, release, goal }: Affected): Renderable | undefined {
  if (goal?.stored) return goal;
  const version = live && previousOf({ live, state, release })?.version;
  const spec = version ? specWith(fingerprintIn(version), live, target) : undefined;
  return version && spec ? { spec, version } : undefined;
}

/** Returns nothing if the release changes the Application, or if it is not known what the Application ran before. */
function ifNotChanged(app: Affected, stopped: Renderable, builder: PlanBuilder): NewerVersion | undefined {
  const { member, live, state, release } = app;
  const previous = ranBefore(app);
  if (!live || !previous) return undefined;
  if (previous.version === stopped.version) return { is: 'irrelevant' };
  const result = builder.render(renderRequest(member, previous, stopped));
  if (!result) return { is: 'rendering' };
  if (result.is !== 'failed') return result.is === 'same' ? { is: 'irrelevant' } : undefined;
  // An old revision may be gone. That the release was given to the Application is then evidence enough.
  return result.side === 'before' && wasReached(live, state, release) ? undefined : result;
}
