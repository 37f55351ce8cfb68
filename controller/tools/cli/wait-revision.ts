/** Turns `--revision HEAD`, a branch or a tag into the commit that a release would have, by asking the local Git. */
import type { Source } from '../../api/application.ts';
import { redactURL } from '../../argocd/repository-url.ts';
import { formatList } from '../../lib/text.ts';
import { shortRevision } from '../../rollout/release/release.ts';
import { git, isGitSource, remotesOf } from './local-git.ts';

const COMMIT_OR_DIGEST = /^(sha256:)?[0-9a-f]{7,64}$/i;
const CHART_VERSION = /^v?\d+(\.\d+){0,2}([-+_][\w.+-]*)?$/;

export interface ResolvedRevision {
  revision: string;
  /** Why the commit may never arrive. */
  warning?: string;
}

export function isCommitOrDigest(revision: string): boolean {
  return COMMIT_OR_DIGEST.test(revision);
}

/** Throws where no release of a set with these sources could ever have `name`, and Git can't tell what it means. */
export async function resolveRevision(name: string, sources: Source[], folder: string): Promise<ResolvedRevision> {
  if (CHART_VERSION.test(name) && sources.some(({ chart }) => chart)) return { revision: name };
  const refuse = (why: string): never => {
    throw new Error(
      `--revision ${JSON.stringify(name)}: ${why}. Give a commit of at least 7 digits, as "git rev-parse" prints it, an exact chart version, or a digest.`,
    );
  };
  const ask = async (...words: string[]): Promise<string[]> => (await git(folder, words)) ?? [];

  const repositories = sources.filter(isGitSource).map(({ repoURL = '' }) => repoURL);
  if (repositories.length === 0) refuse('the set has no Git source');
  const remotes = (await remotesOf(folder, repositories)).map((remote) => remote.name);
  if (remotes.length === 0) {
    refuse(`the current folder is not a Git checkout of ${formatList([...new Set(repositories.map(redactURL))])}`);
  }

  // A local branch may be behind or ahead of the one that Argo CD reads, and a tag may have the name of a branch.
  const namesakes = [`refs/heads/${name}`, ...remotes.map((remote) => `refs/remotes/${remote}/${name}`)];
  const meanings = new Map<string, string>();
  for (const ref of name === 'HEAD' ? [name] : [name, ...namesakes]) {
    const [commit = ''] = await ask('rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`);
    if (isCommitOrDigest(commit) && !meanings.has(commit)) meanings.set(commit, ref);
  }
  const [revision = refuse('this checkout has no such branch, tag or commit')] = meanings.keys();
  if (meanings.size > 1) {
    refuse([...meanings].map(([commit, ref]) => `${ref} is ${shortRevision(commit)}`).join(', but '));
  }
  const shared = ['refs/tags', ...remotes.map((remote) => `refs/remotes/${remote}`)];
  const pushed = (await ask('for-each-ref', '--count=1', `--contains=${revision}`, ...shared)).length > 0;
  const warning = `${shortRevision(revision)} is on no branch of ${formatList(remotes)} that this checkout knows. Has it been pushed?`;
  return pushed ? { revision } : { revision, warning };
}
