/** Reads the RolloutPieces of a large rollout, so that `standingsIn` and `ledgerIn` can answer for its status. */
import type { ApplicationSetRollout } from '../../api/rollout.ts';
import type { ListField } from '../../api/stored/lists.ts';
import type { KubeApi } from '../../kube/api.ts';
import { ListCache } from '../../reconcile/world/list-cache.ts';

export const ONLY_STANDINGS: readonly ListField[] = ['standings'];

const CACHES = new WeakMap<KubeApi, ListCache>();

export function listCacheOf(api: KubeApi): ListCache {
  const cache = CACHES.get(api) ?? new ListCache();
  CACHES.set(api, cache);
  return cache;
}

/** Resolves to the rollout, or to a newer version of it if the controller has replaced a piece meanwhile. */
export async function withPieces<R extends ApplicationSetRollout | undefined>(
  api: KubeApi,
  first: R,
  fields: readonly ListField[],
): Promise<R> {
  if (!first) return first;
  const { rollout, problem } = await listCacheOf(api).load(api, first, fields);
  if (problem !== undefined) throw new Error(`the state of ${first.metadata.name} can't be read: ${problem}`);
  return rollout;
}
