/** Finds releases in a view. The terminal and the page share it. */
import type { ReleaseView, SetView, SourceView, StepView, StoredReleaseView } from './model.ts';

export type Releases = Pick<SetView, 'release' | 'earlierReleases' | 'history' | 'storedReleases'>;

/** Newest first. */
export function inFlight({ release, earlierReleases = [] }: Releases): ReleaseView[] {
  return release ? [release, ...earlierReleases] : [];
}

/** Those in flight and the past ones. A release that no step took may have ended before an older one. */
export function newestFirst(releases: Releases): ReleaseView[] {
  return [...inFlight(releases), ...releases.history].sort((a, b) => b.id - a.id);
}

export function releaseBefore(releases: Releases, { id }: ReleaseView): ReleaseView | undefined {
  return newestFirst(releases).find((other) => other.id < id);
}

/** The stored releases of which the history has nothing left. */
export function onlyStored(releases: Releases): StoredReleaseView[] {
  const known = new Set(newestFirst(releases).map(({ id }) => id));
  return releases.storedReleases?.filter(({ id }) => !known.has(id)) ?? [];
}

export function isPipelined({ earlierReleases, steps }: Pick<SetView, 'earlierReleases' | 'steps'>): boolean {
  return earlierReleases !== undefined || steps.some(({ queued }) => queued !== undefined);
}

export function releaseOn(releases: Releases, step: Pick<StepView, 'onRelease'> | undefined): ReleaseView | undefined {
  return inFlight(releases).find(({ id }) => id === step?.onRelease) ?? releases.release;
}

type Verdict = Pick<SetView, 'phase' | 'reason' | 'message' | 'step'>;

/** Where the release stands. If it is the only one in flight, that is where the set stands. */
export function verdictIn(set: Verdict, release: ReleaseView | undefined): Verdict {
  return release?.verdict ?? set;
}

/** No step is on the release, and one may still take it. */
export function isQueued(set: Verdict, release: ReleaseView): boolean {
  const { phase } = verdictIn(set, release);
  return !release.onSteps?.length && phase !== 'Halted' && phase !== 'Completed';
}

export type Headline = Partial<Pick<SourceView, 'revision' | 'subject' | 'author'>>;

/** The one revision that says most about a release: the first that differs from the release before. */
export function headlineOf(releases: Releases, id: number): Headline {
  const release = newestFirst(releases).find((one) => one.id === id);
  if (!release) return releases.storedReleases?.find((one) => one.id === id) ?? {};
  const old = new Set(releaseBefore(releases, release)?.sources.map(({ revision }) => revision));
  return release.sources.find(({ revision }) => !old.has(revision)) ?? release.sources[0] ?? {};
}
