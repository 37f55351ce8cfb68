/** Runs the user's own `git`. */
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Source } from '../../api/application.ts';
import { normalizeRepoURL, redactURL } from '../../argocd/repository-url.ts';

export interface Remote {
  name: string;
  url: string;
}

/** Resolves to the lines of the output, or to nothing if the command fails. */
export function git(
  folder: string,
  words: string[],
  options: { env?: NodeJS.ProcessEnv; timeout?: number } = {},
): Promise<string[] | undefined> {
  return promisify(execFile)('git', ['-C', folder, ...words], options).then(
    ({ stdout }) => stdout.split('\n').filter(Boolean),
    () => undefined,
  );
}

export function isGitSource({ repoURL, chart }: Source): boolean {
  return Boolean(repoURL) && !chart && !repoURL?.startsWith('oci://');
}

/** The remotes of the checkout in `folder` that are one of these repositories. */
export async function remotesOf(folder: string, repositories: string[]): Promise<Remote[]> {
  const places = new Set(repositories.map(placeOf));
  return ((await git(folder, ['remote', '--verbose'])) ?? []).flatMap((line) => {
    const [, name, url = ''] = /^(\S+)\t(.*) \(fetch\)/.exec(line) ?? [];
    return name && places.has(placeOf(url)) ? { name, url } : [];
  });
}

/** A repository's host and path, which are the same over SSH and HTTPS. */
function placeOf(url: string): string {
  return normalizeRepoURL(redactURL(url).replace(/\/+$/, ''))
    .replace(/^[a-z+]+:\/\//, '')
    .replace(/^[^/]*@/, '')
    .replace(/^([^/:]*):\d+\//, '$1/');
}
