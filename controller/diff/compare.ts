/** Compares two renderings of an Application. */
import { isDeepStrictEqual } from 'node:util';
import type { ResourceChange } from '../api/diff.ts';
import type { ComparedResource, Comparison, Detail } from './comparison.ts';
import { hashHider, withoutSecrets } from './hidden.ts';
import { OwnWords } from './own-words.ts';
import { pruneNote, recreationNote } from './recreation.ts';
import { factsOf, resourceText } from './resource-text.ts';
import { resourcesOf, type Resource } from './resources.ts';
import { yamlOf } from './yaml-lines.ts';

export interface Rendered {
  /** Each as JSON. */
  manifests: string[];
  /** A second rendering of the same input, which shows the values that are random. */
  again?: string[];
  /** The destination's. */
  namespace: string;
  /** See `OwnWords`. */
  names: string[];
  labelValues: string[];
}

export interface ComparisonRequest {
  before: Rendered;
  after: Rendered;
  /** The two sides go to different clusters. */
  moved?: boolean;
  sensitiveAnnotations: string[];
  detail?: Detail;
}

/** At least one side is present. */
interface Pair {
  resource: Resource;
  old?: Resource;
  next?: Resource;
}

export function compare(request: ComparisonRequest): Comparison {
  const { before, after, moved = false, detail } = request;
  const [olds, nexts] = [resourcesOf(before), resourcesOf(after)];
  const pairs: Pair[] = [
    ...[...nexts].map(([id, next]) => ({ resource: next, next, old: moved ? undefined : olds.get(id) })),
    ...[...olds].filter(([id]) => moved || !nexts.has(id)).map(([, old]) => ({ resource: old, old })),
  ];
  const changed = pairs.filter((pair) => !isUnchanged(pair));
  const count = (resources: Map<string, Resource>): number =>
    [...resources.values()].filter(({ hook }) => !hook).length;
  const summary = { differs: changed.length > 0, counts: { before: count(olds), after: count(nexts) } };
  if (!detail) return { ...summary, resources: changed.map((pair) => changeOf(pair, moved)), facts: [] };

  const words = new OwnWords([...before.names, ...after.names], [...before.labelValues, ...after.labelValues]);
  const hideHashes = hashHider([...olds.values()], [...nexts.values()]);
  const shown = (own: Resource | undefined, other: Resource | undefined, age: 'old' | 'new'): string =>
    own ? hideHashes(yamlOf(withoutSecrets(own.object, other?.object, age, request.sensitiveAnnotations))) : '';
  const subjectOf = ({ ref }: Resource): string => `${ref.group ?? ''}/${ref.kind} ${words.stem(ref.name)}`;
  const resources = changed.map((pair): ComparedResource => {
    const { resource, old, next } = pair;
    const text = resourceText(subjectOf(resource), shown(old, next, 'old'), shown(next, old, 'new'), words);
    return { ...changeOf(pair, moved), text };
  });
  const asked = new Set(detail.subjects);
  const facts = pairs.flatMap(({ old, next }) =>
    next && asked.has(subjectOf(next)) ? factsOf(subjectOf(next), shown(next, old, 'new'), words) : [],
  );
  return { ...summary, resources, facts };
}

/** A value that comes from the clock may be the same in two renderings of one side. It then matches one of the other side. */
function isUnchanged({ old, next }: Pair): boolean {
  if (!old || !next) return false;
  if (isDeepStrictEqual(old.object, next.object)) return true;
  return old.samples.some((one) => next.samples.some((other) => isDeepStrictEqual(one, other)));
}

function changeOf({ resource: { ref, hook }, old, next }: Pair, moved: boolean): ResourceChange {
  // Argo CD creates a hook anew at each sync, and never prunes it.
  if (hook) return { ...ref, hook, action: !old ? 'added' : next ? 'changed' : 'pruned' };
  if (!old) return { ...ref, action: 'added' };
  const note = next ? recreationNote(old, next) : pruneNote(old, moved);
  return { ...ref, action: !next ? 'pruned' : note ? 'recreated' : 'changed', ...(note && { note }) };
}
