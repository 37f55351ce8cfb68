import type { RepoServer } from '../argocd/repo-server.ts';
import { RevisionInfoCache } from '../argocd/revision-info-cache.ts';
import type { Log } from '../lib/log.ts';
import type { ArgoInstallation } from './installation.ts';

/** A commit's message is content of the repository, so it is read only for a project that may deploy from there. */
export function revisionInfoOf(
  repoServer: Pick<RepoServer, 'revisionInfo'>,
  installation: Pick<ArgoInstallation, 'objects'>,
  log: Log,
): RevisionInfoCache {
  return new RevisionInfoCache(async (ref) => {
    const { permitter, repositoryPatterns } = await import('../argocd/manifests/permitted.ts');
    if (!permitter(repositoryPatterns(ref.project, installation.objects()))(ref.repoURL))
      throw new Error("the AppProject's sourceRepos don't permit the repository");
    return repoServer.revisionInfo(ref);
  }, log);
}
