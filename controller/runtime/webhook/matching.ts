/**
 * Whether an event may change the output of one of the set's generators. A wrong yes costs a needless refresh, and a
 * wrong no delays the change until the next poll.
 */
import { unescape } from 'node:querystring';
import type { ApplicationSet } from '../../api/applicationset.ts';
import type { PinnedSource } from '../../api/rollout.ts';
import { resolvedGenerators, usesGenerator } from '../../generate/generators/generate.ts';
import type { GeneratorSources } from '../../generate/sources/sources.ts';
import { isObject, type Json, type JsonObject } from '../../lib/json.ts';
import { shortRef, type GitEvent, type Push } from './events.ts';

export async function concernsSet(event: GitEvent, set: ApplicationSet, sources: GeneratorSources): Promise<boolean> {
  // Nothing tells which repositories a plugin reads.
  if (usesGenerator(set, 'plugin')) return true;
  const { specs } = await resolvedGenerators(set, event.kind === 'push' ? 'git' : 'pullRequest', sources);
  return specs.some((spec) => (event.kind === 'push' ? concernsGit(event, spec) : concernsPullRequests(event, spec)));
}

/** Whether a push may move one of the sources that a release has pinned. A new tag may be in any range of versions. */
export function concernsSources(event: GitEvent, sources: PinnedSource[]): boolean {
  if (event.kind !== 'push') return false;
  return sources.some(({ repoURL, targetRevision: revision }) => {
    const isRange = /[*^~<>=|]|\.x\b/i.test(revision);
    return (
      concernsGit(event, { repoURL, revision }) ||
      (isRange && event.ref.startsWith('refs/tags/') && sameRepository(repoURL, event.url))
    );
  });
}

function concernsPullRequests(event: Exclude<GitEvent, Push>, { github, gitlab, azuredevops }: JsonObject): boolean {
  switch (event.kind) {
    case 'githubPullRequest':
      return (
        isObject(github) &&
        sameName(github.owner, event.owner) &&
        sameName(github.repo, event.repo) &&
        sameHost(text(github.api) || 'https://api.github.com', event.apiUrl)
      );
    case 'gitlabMergeRequest':
      return (
        isObject(gitlab) &&
        (gitlab.project === event.projectId || sameName(gitlab.project, event.projectPath)) &&
        sameHost(text(gitlab.api) || 'https://gitlab.com', event.webUrl)
      );
    case 'azurePullRequest':
      return isObject(azuredevops) && azuredevops.project === event.project && azuredevops.repo === event.repo;
  }
}

function concernsGit(push: Push, git: JsonObject): boolean {
  const revision = text(git.revision);
  const followsHead = revision === '' || revision === 'HEAD';
  const pushed = followsHead ? push.toDefaultBranch : [revision, shortRef(revision)].includes(shortRef(push.ref));
  return pushed && sameRepository(text(git.repoURL), push.url);
}

/** Whether a clone URL, over HTTP or SSH, names the repository at a web address. */
function sameRepository(cloneUrl: string, webUrl: string): boolean {
  const web = URL.parse(webUrl);
  if (!web) return false;
  const path = bare(web.pathname).slice(1);
  const clone = bare(cloneUrl);
  if (!path || ![`/${path}`, `:${path}`].some((ending) => clone.endsWith(ending))) return false;
  const host = clone.slice(0, -path.length - 1).replace(/^((https?|ssh):\/\/)?([^/@]*@)?|:\d+$/g, '');
  return ['', 'ssh.', 'altssh.'].some((prefix) => host === prefix + web.hostname);
}

function bare(url: string): string {
  return unescape(url)
    .toLowerCase()
    .replace(/(\.git)?\/?$/, '');
}

function sameHost(one: string, other: string): boolean {
  const host = URL.parse(one)?.hostname;
  return host !== undefined && host === URL.parse(other)?.hostname;
}

function sameName(value: Json | undefined, name: string): boolean {
  return name !== '' && text(value).toLowerCase() === name.toLowerCase();
}

function text(value: Json | undefined): string {
  return typeof value === 'string' ? value : '';
}
