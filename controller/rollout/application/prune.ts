/**
 * Whether a sync prunes. Automated sync refuses to prune every resource of an Application, but an operation does not, so we must
 * know that the pinned revision has some. Argo CD's comparison shows that if it was with that very revision, and otherwise a rendering does.
 */
import { isLive, withEvent, type App, type LiveApp } from './app.ts';
import type { PlanBuilder } from './plan-builder.ts';
import { renderRequest, type RenderRequest } from './rendering.ts';

/** Returns nothing until the rendering has come. If it fails, the sync goes ahead and does not prune. */
export function prunes(app: LiveApp, builder: PlanBuilder): boolean | undefined {
  if (!needsRendering(app)) return app.goal.automation.prune;
  const result = builder.render(renderingFor(app));
  return result && result.is !== 'failed' && result.resourcesAfter > 0;
}

/** Stops a sync to a version that is known to have no resources. */
export function withPruneGuard(app: App, builder: PlanBuilder): App {
  if (app.progress === 'wouldPruneAll' && isLive(app)) return knownToBeEmpty(app);
  if (app.progress !== 'needsSync' || !isLive(app) || !needsRendering(app)) return app;
  const known = app.state.manifests?.is === 'empty' && app.state.manifests.version === app.goal.version;
  const rendersEmpty = builder.rendersEmpty(() => renderingFor(app));
  return known || (rendersEmpty && hasResourcesToLose(app)) ? knownToBeEmpty(app) : app;
}

/** Even an Application that was never synced may have resources, which Argo CD then lists for pruning. */
function hasResourcesToLose({ live }: LiveApp): boolean {
  return Boolean(live.history ?? live.operation) || live.comparison.leftovers.length > 0;
}

/** This is stored, since Argo CD's next comparison may be with a newer commit. */
function knownToBeEmpty(app: LiveApp): App {
  return {
    ...withEvent(app, { is: 'manifestsKnown', manifests: { is: 'empty', version: app.goal.version } }),
    progress: 'wouldPruneAll',
  };
}

function needsRendering({ live, goal }: LiveApp): boolean {
  return goal.automation.prune && !goal.automation.allowEmpty && live.comparison.version !== goal.version;
}

function renderingFor({ member, goal }: LiveApp): RenderRequest {
  return renderRequest(member, undefined, goal);
}
