/** A reconcile's waits for other systems. A long wait costs no worker, and shows in the set's status. */
import type { ApplicationSet } from '../../api/applicationset.ts';
import type { Resource } from '../../api/kubernetes.ts';
import type { RepositoryRef } from '../../argocd/repositories.ts';
import { hostOfRepository, redactURL } from '../../argocd/repository-url.ts';
import { keyOf, rolloutRefIn, type Wait, type World } from './world.ts';

export function waitFor<T>(world: World, { metadata }: ApplicationSet, wait: Wait, answer: Promise<T>): Promise<T> {
  return world.waits?.track(keyOf(metadata), wait, answer) ?? answer;
}

export function repositoryWait({ repoURL }: RepositoryRef): Wait {
  return { what: `the repo-server to read ${redactURL(repoURL)}`, server: hostOfRepository(repoURL) };
}

export function writeWait(resource: Resource, name: string): Wait {
  const what = `the API server to write ${resource.kind} ${name}, which an admission webhook may be holding up`;
  return { what, writes: resource };
}

export function rolloutWriteWait(world: World, { metadata }: ApplicationSet): Wait {
  const { resource, name } = rolloutRefIn(world, metadata);
  return writeWait(resource, name);
}
