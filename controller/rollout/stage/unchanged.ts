/**
 * A step needs no approval for a release that does not change it. Argo CD's comparison shows that while the release is the newest
 * commit. After a later commit, an Application may be OutOfSync because of that commit alone, and only a rendering tells.
 */
import { fingerprintIn } from '../../argocd/application/version.ts';
import { isLive, withEvent, type App, type LiveApp } from '../application/app.ts';
import { renderRequest } from '../application/rendering.ts';
import type { LaneInput } from './context.ts';
import { closedGateOf } from './entry-gates.ts';
import type { OpenStage } from './open-stage.ts';

/** It has passed an earlier release with the same spec, nothing has been synced since, and nothing shows yet that this release changes it. */
export function mayBeUnchanged({ progress, state, goal }: LiveApp): boolean {
  const { pass, resync, manifests } = state;
  if (progress !== 'needsSync' || resync || manifests?.version === goal.version) return false;
  return pass?.is === 'exact' && fingerprintIn(pass.version) === goal.fingerprint;
}

/** Returns the Applications at an approval gate of which it has just become known whether the release changes them. */
export function settleAtApproval({ stage, pending }: OpenStage, lane: LaneInput): App[] {
  if (closedGateOf(stage, lane)?.on !== 'approval') return [];
  return pending
    .filter(isLive)
    .filter(mayBeUnchanged)
    .flatMap((app): App | never[] => {
      const { version } = app.goal;
      const changed = isChanged(app, lane);
      if (changed === undefined) return [];
      return changed
        ? withEvent(app, { is: 'manifestsKnown', manifests: { is: 'change', version } })
        : { ...withEvent(app, { is: 'passProven', version }), progress: 'passed' };
    });
}

/** Returns nothing until the rendering has come. If it fails, a person is asked. */
function isChanged({ member, live, goal, state: { pass } }: LiveApp, { builder }: LaneInput): boolean | undefined {
  if (live.comparison.version === goal.version || pass?.is !== 'exact') return true;
  const result = builder.render(renderRequest(member, { spec: goal.spec, version: pass.version }, goal));
  return result && result.is !== 'same';
}
