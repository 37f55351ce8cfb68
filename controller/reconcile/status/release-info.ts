/**
 * The subjects, authors and links of one set's releases. They are only shown, so the planner never sees them: they
 * are fetched in the background, and added where the status is written.
 */
import type { ApplicationSet } from '../../api/applicationset.ts';
import { describedSources, revisionKey } from '../../api/revision-info.ts';
import type { DescribedRevision, PinnedSource } from '../../api/rollout.ts';
import { sourceKey, trackedSources } from '../../argocd/application/sources.ts';
import type { RepositoryRef } from '../../argocd/repositories.ts';
import { releasesInFlight, storedRelease } from '../../rollout/release/in-flight.ts';
import type { RolloutState } from '../../rollout/release/rollout-state.ts';
import { withDistinctSources } from '../desired/revisions.ts';
import { keyOf, type World } from '../world/world.ts';
import type { StatusInput } from './input.ts';
import { Lookup } from './lookup.ts';

/** A rollout in progress soon writes its status anyway, and that write takes the answer along. */
const WAKE_WHILE_PROGRESSING_MS = 2_000;

type Releases = Pick<RolloutState, 'release' | 'earlierReleases' | 'history' | 'stages' | 'storedReleases'>;

export class ReleaseInfo {
  /** Both by `revisionKey`. */
  private readonly known = new Map<string, DescribedRevision>();
  private readonly lookups = new Map<string, Lookup>();
  private progressing = false;

  constructor(private readonly world: Pick<World, 'revisionInfo' | 'rollouts' | 'wake'>) {}

  /**
   * Asks about the current release's revisions, unless the stored status describes them. Past releases are not asked
   * about, since checking out an old commit would hold up the syncs from the same repository.
   */
  update(set: ApplicationSet, releases: Releases, { members, verdict }: StatusInput): void {
    const { known, lookups, world } = this;
    const { namespace = '', name } = set.metadata;
    this.progressing = verdict?.phase === 'Progressing';
    for (const stored of world.rollouts.get(namespace, name)?.status?.revisionInfo ?? [])
      known.set(revisionKey(stored), stored);
    const kept = keysOf(releases, known);
    for (const map of [known, lookups]) for (const key of map.keys()) if (!kept.has(key)) map.delete(key);

    for (const source of describedSources(releases.release?.sources ?? [])) {
      const key = revisionKey(source);
      const ref = known.has(key) || lookups.has(key) ? undefined : refOf(source, members);
      if (ref && world.revisionInfo) lookups.set(key, new Lookup(this.fetch(set, source, ref)));
    }
  }

  /** The value of `status.revisionInfo`. */
  statusOf(releases: Releases): DescribedRevision[] | undefined {
    const described = [...keysOf(releases, this.known)].flatMap((key) => this.known.get(key) ?? []);
    return described.length > 0 ? described : undefined;
  }

  /** Describes the revision that the release is about. It waits a moment for an answer that is on its way. */
  async forNotice(releases: Releases, id: number): Promise<DescribedRevision | undefined> {
    const all = [...releasesInFlight(releases), ...releases.history];
    const sourcesOf = (wanted: number): PinnedSource[] | undefined => all.find((one) => one.id === wanted)?.sources;
    const [source] = describedSources(sourcesOf(id) ?? [], sourcesOf(id - 1));
    if (!source) return undefined;
    await this.lookups.get(revisionKey(source))?.doneOrLate;
    return this.known.get(revisionKey(source));
  }

  private async fetch(set: ApplicationSet, source: PinnedSource, ref: RepositoryRef): Promise<void> {
    const info = await this.world.revisionInfo?.get(ref);
    if (!info) return;
    const { repoURL, chart, revision } = source;
    this.known.set(revisionKey(source), { repoURL, chart, revision, ...info });
    this.world.wake(keyOf(set.metadata), this.progressing ? WAKE_WHILE_PROGRESSING_MS : 0);
  }
}

/** In a busy repository, the release that a step runs may have left the history. */
function keysOf(releases: Releases, known: ReadonlyMap<string, DescribedRevision>): Set<string> {
  const listed = [...releasesInFlight(releases), ...releases.history].flatMap(({ sources }) =>
    describedSources(sources),
  );
  const running = releases.stages?.map(({ runs }) => storedRelease(releases, runs)?.revision) ?? [];
  return new Set(
    [...listed, ...[...known.values()].filter(({ revision }) => running.includes(revision))].map(revisionKey),
  );
}

/** A release stores neither a source's project nor the credentials in its URL, so an Application supplies them. */
function refOf(source: PinnedSource, members: StatusInput['members']): RepositoryRef | undefined {
  const key = sourceKey(source);
  for (const { target } of members ? withDistinctSources(members) : []) {
    if (!target?.sourceKeys.includes(key)) continue;
    const { repoURL = '', chart } = trackedSources(target.spec)[target.sourceKeys.indexOf(key)] ?? {};
    return { repoURL, chart, revision: source.revision, project: target.spec.project ?? '' };
  }
  return undefined;
}
