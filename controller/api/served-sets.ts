/** What a controller says on its Lease about the sets that it takes. The commands read it to tell why a set is not served. */
import { isObject, parseJson } from '../lib/json.ts';

export const SERVES_ANNOTATION = 'rollingsync.dev/serves';

export interface ServedSets {
  onlyManaged?: boolean;
  shardSelector?: string;
  /** The patterns of `--applicationset-namespaces`. The Lease's own namespace is always served. */
  namespaces?: string[];
}

/** It names the holder, since the stock controller leaves the annotation in place when it takes the Lease over. */
export interface Statement extends ServedSets {
  holder: string;
}

export function encodeStatement({ holder, onlyManaged, shardSelector, namespaces }: Statement): string {
  return JSON.stringify({ holder, onlyManaged, shardSelector, namespaces });
}

/** Returns undefined for any text that `encodeStatement` would not write. */
export function decodeStatement(text: string | undefined): Statement | undefined {
  const value = parseJson(text);
  if (!isObject(value)) return undefined;
  const { holder, onlyManaged, shardSelector = '', namespaces = [] } = value;
  if (typeof holder !== 'string' || typeof shardSelector !== 'string' || !Array.isArray(namespaces)) return undefined;
  return { holder, onlyManaged: onlyManaged === true, shardSelector, namespaces: namespaces.map(String) };
}
