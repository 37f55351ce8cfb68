import type { Source } from '../../api/application.ts';
import type { PinnedSource } from '../../api/rollout.ts';
import { targetRevisionOf, trackedSources } from '../../argocd/application/sources.ts';
import { redactURL } from '../../argocd/repository-url.ts';
import { messageOf } from '../../lib/errors.ts';
import type { SortedMap } from '../../lib/sorted-map.ts';
import { excerpt } from '../../lib/text.ts';
import type { Resolution, Unresolved } from '../../rollout/release/sources.ts';
import type { Member } from '../../rollout/topology/member.ts';
import { UNSELECTED } from '../../rollout/topology/steps.ts';
import type { World } from '../world/world.ts';
import type { GeneratorOutput } from './generator-cache.ts';

/** A release is stored in one object, which must stay well under etcd's limit. */
export const SOURCE_LIMIT = 3_000;

/**
 * Resolves the sources of the members that are in a step, each source once. A source that a git generator has just read
 * gets the same commit. A source in `failed` keeps its error, and is not tried again.
 */
export async function resolveSources(
  members: SortedMap<Member>,
  pins: GeneratorOutput['pins'],
  resolve: World['resolve'],
  failed?: Unresolved,
): Promise<Resolution> {
  const sources = new Map<string, { source: Source; project: string }>();
  for (const { target } of withDistinctSources(members)) {
    target?.sourceKeys.forEach((key, index) => {
      if (sources.has(key)) return;
      sources.set(key, { source: trackedSources(target.spec)[index] ?? {}, project: target.spec.project ?? '' });
    });
  }
  if (sources.size > SOURCE_LIMIT) {
    const why = `the set has ${sources.size} different sources, and a release holds ${SOURCE_LIMIT}: split the set`;
    return { skippedFailed: false, unresolved: new Map([...sources.keys()].map((key) => [key, why])) };
  }
  const asked = [...sources].map(async ([key, { source, project }]): Promise<[string, PinnedSource | string]> => {
    const { repoURL = '', chart, tagPrefix } = source;
    const ref = { repoURL, chart, tagPrefix, project, revision: source.targetRevision ?? '' };
    const earlier = failed?.get(key);
    if (earlier !== undefined) return [key, earlier];
    try {
      const revision = pins.get(key)?.revision ?? (await resolve(ref, 0));
      return [key, { repoURL: redactURL(repoURL), chart, targetRevision: targetRevisionOf(source), revision }];
    } catch (error) {
      return [key, excerpt(messageOf(error))];
    }
  });
  const newest = new Map<string, PinnedSource>();
  const unresolved = new Map<string, string>();
  for (const [key, answer] of await Promise.all(asked)) {
    if (typeof answer === 'string') unresolved.set(key, answer);
    else newest.set(key, answer);
  }
  return {
    skippedFailed: failed !== undefined,
    newest: newest.size > 0 || sources.size === 0 ? newest : undefined,
    unresolved,
  };
}

/** Of the members in a step that track the same sources, the first. */
export function withDistinctSources(members: SortedMap<Member>): Member[] {
  return [...members.groupedBy(sourcesOf).values()].flatMap((group) => group.first() ?? []);
}

function sourcesOf({ target, step }: Member): string | undefined {
  return step === UNSELECTED ? undefined : target?.sourceKeys.join('\n');
}

/** Asks where the refs are now that frozen git generators have read at older commits. A ref that gives no answer keeps its commit. */
export async function withHeads(
  resolution: Resolution,
  pins: GeneratorOutput['pins'],
  resolve: World['resolve'],
): Promise<Resolution> {
  if (!resolution.newest) return resolution;
  const heads = [...resolution.newest].map(async ([key, source]): Promise<[string, PinnedSource]> => {
    const { ref } = pins.get(key) ?? {};
    const revision = ref && (await resolve(ref, 0).catch(() => undefined));
    return [key, revision === undefined ? source : { ...source, revision }];
  });
  return { ...resolution, heads: new Map(await Promise.all(heads)) };
}

export function generatorSourcesOf(pins: GeneratorOutput['pins']): PinnedSource[] | undefined {
  const sources = [...pins.values()].map(({ ref, revision }) => ({
    repoURL: redactURL(ref.repoURL),
    targetRevision: targetRevisionOf({ targetRevision: ref.revision }),
    revision,
  }));
  return sources.length > 0 ? sources.slice(0, SOURCE_LIMIT) : undefined;
}
