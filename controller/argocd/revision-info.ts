/** Turns the repo-server's metadata of a revision into short texts and a link that are safe to store and show. */
import type { RevisionInfo } from '../api/revision-info.ts';
import type { Responses } from './repo-server-messages.ts';
import type { RepositoryRef } from './repositories.ts';
import { hostOfRepository, redactURL } from './repository-url.ts';

const MAX_SUBJECT = 200;
const MAX_AUTHOR = 100;
const MAX_LINK = 500;

/** From a repository's `HOST/PATH` to the page of its commits. The first pattern that matches applies. */
const COMMIT_PAGES: [RegExp, string][] = [
  [/^ssh\.dev\.azure\.com\/v3\/([^/]+\/[^/]+)\/([^/]+)$/, 'dev.azure.com/$1/_git/$2/commit'],
  [/^.+\/_git\/[^/]+$/, '$&/commit'],
  [/^(?:alt)?ssh\.(github\.com|gitlab\.com)(\/.+)$/, '$1$2/commit'],
  [/^[^/]*gitlab[^/]*\/.+$/, '$&/-/commit'],
  [/^[^/]*(?:github|\.ghe\.com|gitea|forgejo|codeberg)[^/]*\/.+$/, '$&/commit'],
  [/^bitbucket\.org\/.+$/, '$&/commits'],
  // Bitbucket Data Center, over HTTP and over SSH.
  [/^(.+)\/scm\/([^/]+)\/([^/]+)$/, '$1/projects/$2/repos/$3/commits'],
  [/^([^/]*bitbucket[^/]*)\/([^/]+)\/([^/]+)$/, '$1/projects/$2/repos/$3/commits'],
];

export function commitInfo(
  ref: RepositoryRef,
  { message, author, date }: Responses['GetRevisionMetadata'],
): RevisionInfo {
  return {
    subject: firstLine(message, MAX_SUBJECT),
    author: nameIn(author),
    date: date ? timeOf(date.seconds * 1000) : undefined,
    link: commitLink(ref.repoURL, ref.revision),
  };
}

export function chartInfo({ description, maintainers, home }: Responses['GetRevisionChartDetails']): RevisionInfo {
  return { subject: firstLine(description, MAX_SUBJECT), author: nameIn(maintainers[0] ?? ''), link: webLink(home) };
}

export function artifactInfo(metadata: Responses['GetOCIMetadata']): RevisionInfo {
  return {
    subject: firstLine(metadata.description || metadata.version, MAX_SUBJECT),
    author: nameIn(metadata.authors),
    date: timeOf(metadata.createdAt),
    link: webLink(metadata.sourceUrl),
  };
}

/** Undefined if the URL does not show what kind of host it is. */
export function commitLink(repoURL: string, commit: string): string | undefined {
  if (!/^[0-9a-f]{7,64}$/.test(commit) || repoURL.length > MAX_LINK) return undefined;
  const url = redactURL(repoURL.trim());
  const scheme = /^https?:\/\//i.exec(url)?.[0];
  const host = hostOfRepository(url);
  const address = url.replace(/^\w+:\/\//, '').replace(/^[^/]*@/, '');
  const path = address.slice(host.length + 1).replace(/(\.git)?\/*([?#].*)?$/, '');
  // The port of SSH is not that of the web pages.
  const repository = `${scheme ? host : host.replace(/:\d+$/, '')}/${path}`;
  const page = host ? COMMIT_PAGES.find(([pattern]) => pattern.test(repository)) : undefined;
  return page && webLink(`${scheme ?? 'https://'}${repository.replace(...page)}/${commit}`);
}

function webLink(text: string): string | undefined {
  const url = URL.parse(text);
  if (!url || !['http:', 'https:'].includes(url.protocol)) return undefined;
  const link = url.origin + url.pathname;
  return link.length <= MAX_LINK ? link : undefined;
}

function nameIn(author: string): string | undefined {
  return firstLine(author.slice(0, 10 * MAX_AUTHOR).replace(/<[^>]*>?|\S+@\S+/g, ''), MAX_AUTHOR);
}

function firstLine(text: string, most: number): string | undefined {
  const [line = ''] = text
    .trimStart()
    .slice(0, 10 * most)
    .split('\n');
  const characters = Array.from(line.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' ').trim());
  return (characters.length > most ? [...characters.slice(0, most - 1), '…'] : characters).join('') || undefined;
}

function timeOf(time: string | number): string | undefined {
  const date = new Date(time);
  const year = date.getUTCFullYear();
  return year > 0 && year < 10_000 ? date.toISOString().replace(/\.\d+Z$/, 'Z') : undefined;
}
