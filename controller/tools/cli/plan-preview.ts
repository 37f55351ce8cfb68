/** Connects `plan --diff` to the repo-server and the cluster. */
import type { AppProject } from '../../api/application.ts';
import type { ApplicationSet } from '../../api/applicationset.ts';
import { ownClusterOnly } from '../../argocd/manifests/capabilities.ts';
import { Renderer } from '../../argocd/manifests/renderer.ts';
import { Merge } from '../plan/merge.ts';
import { Preview } from '../plan/preview.ts';
import { complain } from './output.ts';
import type { PlanOptions } from './plan-command.ts';
import { repoServerOptions, type CommandSources } from './render-sources.ts';

export async function openPreview(
  sets: ApplicationSet[],
  sources: CommandSources,
  options: PlanOptions,
): Promise<Preview> {
  const { fromCluster, ...argo } = await sources.argo();
  const renderer = new Renderer({
    repoServer: repoServerOptions(options, options.argocdRepoServer ?? ''),
    // Of two projects with one name, the later counts.
    argo: (names) => (fromCluster ? argo : { ...argo, projects: [...names.map(unrestricted), ...argo.projects] }),
    readDestination: ownClusterOnly(argo.secrets, sources.readCluster),
  });
  const preview = new Preview(sources, new Merge(sources.resolve), renderer);
  const unread = await preview.aim({ revisions: options.revision ?? [], base: options.base }, sets);
  for (const url of unread) complain('warning', `--revision: no set reads ${url}`);
  return preview;
}

/** Without a cluster, a project that is not among the files is taken to exist, and to permit every repository. */
function unrestricted(name: string): AppProject {
  return { metadata: { name }, spec: { sourceRepos: ['*'] } as AppProject['spec'] };
}
