/** When the controller ends a sync of its own. It never ends anyone else's. */
import type { ObservedOperation } from '../../argocd/application/observed-operation.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { fingerprintIn } from '../../argocd/application/version.ts';
import type { LiveApp } from './app.ts';
import { terminate } from './patches.ts';
import type { PlanBuilder } from './plan-builder.ts';
import { renderRequest } from './rendering.ts';

/**
 * An operation that waits this long on no hook may be stuck, as on a StatefulSet whose ConfigMap is missing. It gives way to a
 * commit that changes the sync waves which it has reached. Any other commit would only run its hooks again.
 */
const STUCK_MS = 600_000;

export function isStuck({ operation }: Observed, builder: PlanBuilder): boolean {
  if (!operation?.outdated || operation.hookRunning || operation.at === undefined) return false;
  return builder.isDue(operation.at + STUCK_MS);
}

function ourRunningSync({ operation }: Observed): ObservedOperation | undefined {
  return operation?.phase === 'Running' && operation.release !== undefined && operation.effect === 'full'
    ? operation
    : undefined;
}

/** Ends our sync if a newer release, or a retry, wants something else of the Application. A running hook may finish. */
export function terminateSuperseded(app: LiveApp, builder: PlanBuilder): void {
  const { live, goal, state, release } = app;
  const operation = ourRunningSync(live);
  if (!operation || operation.hookRunning || operation.blockedByWindow) return;
  if (operation.version === goal.version) {
    // Someone has asked for a retry, which need not wait for Argo CD's own retries to run out.
    if (state.resync && operation.release !== release.key) builder.add(app, terminate(live));
    return;
  }

  if (live.pinnedTo && fingerprintIn(operation.version) === goal.fingerprint && !operation.failing && operation.at) {
    // Argo CD compares a pinned Application with its pins, so only a rendering shows that the newer release changes it.
    const result = builder.render(renderRequest(app.member, { spec: goal.spec, version: operation.version }, goal));
    if (result && result.is !== 'same') builder.add(app, terminate(live));
    return;
  }

  const compared = live.comparison.version === goal.version || live.record.refresh?.release === release.key;
  const changed = fingerprintIn(operation.version) !== goal.fingerprint || (compared && operation.overtaken);
  const stuck = isStuck(live, builder);
  if (changed || stuck || operation.failing || !operation.at) builder.add(app, terminate(live));
  else if (!compared) builder.refresh(app);
}

/** An abort ends our sync at once. A rollback spares its own syncs, and lets a hook finish, which may be a migration. */
export function terminateStopped(app: LiveApp, mode: 'aborted' | 'rollingBack', builder: PlanBuilder): void {
  const operation = ourRunningSync(app.live);
  if (!operation) return;
  const spared = mode === 'rollingBack' && (operation.hookRunning || operation.release === app.release.key);
  if (!spared) builder.add(app, terminate(app.live));
}
