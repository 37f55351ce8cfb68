import type { Application, ApplicationSpec, Revisioned, Source } from '../../api/application.ts';
import { PINNED_ANNOTATION } from '../../api/rollout.ts';
import type { Version } from '../../api/stored/app-state.ts';
import { digest } from '../../lib/digest.ts';
import { canonical } from '../../lib/json.ts';
import { sameJson } from '../../lib/merge-patch.ts';
import { withAutomated } from './automated.ts';
import { normalizeSpec } from './normalize.ts';
import { withTargetRevisions } from './pins.ts';
import { revisionsIn, sourcesIn, syncedSources } from './sources.ts';

export type { Version };

/** The version after a sync from sources other than those in the spec. No release ever wants this version. */
export const FOREIGN_VERSION: Version = 'foreign';

/**
 * A hash of a normalised spec. `automated` is left out, since a change to it never waits for the Application's step.
 */
export function fingerprintOf(spec: ApplicationSpec): string {
  return digest(withAutomated(spec, undefined));
}

export function versionOf(fingerprint: string, revisions: string[]): Version {
  return `${fingerprint} ${revisions.join(' ')}`;
}

export function fingerprintIn(version: Version): string {
  return version.split(' ', 1)[0] ?? '';
}

export function revisionsOfVersion(version: Version): string[] {
  return version.split(' ').slice(1).filter(Boolean);
}

export function sameRevisions(a: Version, b: Version): boolean {
  return revisionsOfVersion(a).join() === revisionsOfVersion(b).join();
}

export function sameSources(reported: Source[], spec: ApplicationSpec): boolean {
  const expected = syncedSources(spec);
  if (sameJson(reported, expected)) return true;
  const normal = (sources: Source[]): string => canonical(sources.map((source) => normalizeSpec({ source })));
  return normal(reported) === normal(expected);
}

/**
 * Converts the revisions that Argo CD reports to the form that a release uses. If `targetRevision` is an abbreviated
 * commit, the revision is abbreviated too, and a hydrated commit is replaced by its dry commit.
 */
export function releaseRevisions(application: Application, reported: string[]): string[] {
  const hydrated = application.status?.sourceHydrator?.lastSuccessfulOperation;
  if (application.spec.sourceHydrator && hydrated?.drySHA && reported[0] === hydrated.hydratedSHA) {
    return [hydrated.drySHA];
  }
  const sources = sourcesIn(application.spec);
  return reported.map((revision, index) => {
    const target = sources[index]?.targetRevision ?? '';
    return /^[0-9a-f]{7,39}$/.test(target) && revision.startsWith(target) ? target : revision;
  });
}

/** The version that a past sync deployed, as far as its sources and revisions tell. */
export function versionSynced(application: Application, fingerprint: string, sync: Revisioned): Version {
  // The pins of the spec have moved since that sync, or it had none. Its revisions say what it deployed.
  const pinned = application.metadata.annotations?.[PINNED_ANNOTATION] !== undefined;
  const comparable = pinned
    ? withTargetRevisions(
        sync,
        sourcesIn(application.spec).map((source) => source.targetRevision),
      )
    : sync;
  const sources = sourcesIn(comparable).filter((source) => source.repoURL);
  if (sources.length > 0 && !sameSources(sources, application.spec)) return FOREIGN_VERSION;
  return versionOf(fingerprint, releaseRevisions(application, revisionsIn(sync)));
}
