import type { PinnedSource } from './rollout.ts';

/** What a commit, a chart's version or an OCI artifact says about itself. Its author wrote all of it, so show it as text. */
export interface RevisionInfo {
  /** One line, of at most 200 characters. */
  subject?: string;
  /** A name without an email address, of at most 100 characters. */
  author?: string;
  /** RFC 3339. */
  date?: string;
  /** An http or https URL without credentials, of at most 500 characters. */
  link?: string;
}

type Revision = Pick<PinnedSource, 'repoURL' | 'chart' | 'revision'>;

/** How many of a release's sources are described. The history keeps no more than these. */
export const DESCRIBED_SOURCES = 5;

export function revisionKey({ repoURL, chart = '', revision }: Revision): string {
  return `${repoURL} ${chart} ${revision}`;
}

/**
 * The sources of a release that are described, each revision once. Those that are new since the previous release come
 * first, since they are what the release is about.
 */
export function describedSources<Source extends Revision>(sources: Source[], previous: Revision[] = []): Source[] {
  const old = new Set(previous.map(revisionKey));
  const distinct = new Map(sources.slice(0, DESCRIBED_SOURCES).map((source) => [revisionKey(source), source]));
  return [...distinct].sort(([a], [b]) => Number(old.has(a)) - Number(old.has(b))).map(([, source]) => source);
}

/** `Raise the limit (Author)`. Empty if neither is known. */
export function subjectAndAuthor({ subject, author }: RevisionInfo): string {
  return [subject, author && `(${author})`].filter(Boolean).join(' ');
}
