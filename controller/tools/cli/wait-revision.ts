/** Turns `--revision HEAD`, a branch or a tag into the commit that a release would have, by asking the local Git. */
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Source } from '../../api/application.ts';
import { normalizeRepoURL, redactURL } from '../../argocd/repository-url.ts';
import { formatList } from '../../lib/text.ts';
import { shortRevision } from '../../rollout/release/release.ts';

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
  const git = (...words: string[]): Promise<string[]> =>
    promisify(execFile)('git', ['-C', folder, ...words]).then(
      ({ stdout }) => stdout.split('\n').filter(Boolean),
      () => [],
    );

  const repositories = sources.flatMap(({ repoURL, chart }) =>
    !repoURL || chart || repoURL.startsWith('oci://') ? [] : repoURL,
  );
  if (repositories.length === 0) refuse('the set has no Git source');
  const places = new Set(repositories.map(placeOf));
  const remotes = (await git('remote', '--verbose')).flatMap((line) => {
    const [, remote, url = ''] = /^(\S+)\t(.*) \(fetch\)/.exec(line) ?? [];
    return remote && places.has(placeOf(url)) ? remote : [];
  });
  if (remotes.length === 0) {
    refuse(`the current folder is not a Git checkout of ${formatList([...new Set(repositories.map(redactURL))])}`);
  }

  // A local branch may be behind or ahead of the one that Argo CD reads, and a tag may have the name of a branch.
  const namesakes = [`refs/heads/${name}`, ...remotes.map((remote) => `refs/remotes/${remote}/${name}`)];
  const meanings = new Map<string, string>();
  for (const ref of name === 'HEAD' ? [name] : [name, ...namesakes]) {
    const [commit = ''] = await git('rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`);
    if (isCommitOrDigest(commit) && !meanings.has(commit)) meanings.set(commit, ref);
  }
  const [revision = refuse('this checkout has no such branch, tag or commit')] = meanings.keys();
  if (meanings.size > 1) {
    refuse([...meanings].map(([commit, ref]) => `${ref} is ${shortRevision(commit)}`).join(', but '));
  }
  const shared = ['refs/tags', ...remotes.map((remote) => `refs/remotes/${remote}`)];
  const pushed = (await git('for-each-ref', '--count=1', `--contains=${revision}`, ...shared)).length > 0;
  const warning = `${shortRevision(revision)} is on no branch of ${formatList(remotes)} that this checkout knows. Has it been pushed?`;
  return pushed ? { revision } : { revision, warning };
}

/** A repository's host and path, which are the same over SSH and HTTPS. */
function placeOf(url: string): string {
  return normalizeRepoURL(redactURL(url).replace(/\/+$/, ''))
    .replace(/^[a-z+]+:\/\//, '')
    .replace(/^[^/]*@/, '')
    .replace(/^([^/:]*):\d+\//, '$1/');
}
