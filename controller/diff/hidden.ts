/** Hides confidential values, and the hashes that tools make of them. What is left says only whether a value changes. */
import { isDeepStrictEqual } from 'node:util';
import { isObject, type Json, type JsonObject } from '../lib/json.ts';
import { valueAt, type Resource } from './resources.ts';

/** Stands for a hash that has changed. What it was made from has changed too, and is shown in its own place. */
export const NEW_HASH = '(new hash)';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
/** Charts put the digest of a Secret into an annotation such as `checksum/secret`, so that a change restarts the pods. */
const CHECKSUM = /checksum|hash|secret/i;
const DIGEST = /^[0-9a-f]{8,}$/;

/**
 * `counterpart` is the same resource on the other side. A Secret is found at any depth, such as in a List or in an
 * operator's resource that wraps it.
 */
export function withoutSecrets(
  object: JsonObject,
  counterpart: JsonObject | undefined,
  age: 'old' | 'new',
  sensitiveAnnotations: string[],
): Json {
  const hide = (value: Json | undefined, other: Json | undefined): string =>
    other === undefined || isDeepStrictEqual(value, other) ? '(hidden)' : `(hidden, ${age} value)`;
  const annotation = (key: string, value: Json, other: Json | undefined): Json => {
    if (key === LAST_APPLIED || sensitiveAnnotations.includes(key)) return hide(value, other);
    if (!CHECKSUM.test(key) || typeof value !== 'string' || !DIGEST.test(value)) return value;
    return value === other ? '(hash)' : `(${age} hash)`;
  };

  function walk(value: Json, other: Json | undefined, name: string, inSecretList: boolean): Json {
    if (Array.isArray(value)) {
      return value.map((item, index) => walk(item, Array.isArray(other) ? other[index] : undefined, '', inSecretList));
    }
    if (!isObject(value)) return value;
    const isSecret = inSecretList || value.kind === 'Secret';
    return mapValues(value, (item, key) => {
      const otherItem = valueAt(other, key);
      if (isSecret && (key === 'data' || key === 'stringData')) {
        return isObject(item) ? mapValues(item, (one, at) => hide(one, valueAt(otherItem, at))) : hide(item, otherItem);
      }
      const shown = name === 'annotations' ? annotation(key, item, otherItem) : item;
      return walk(shown, otherItem, key, value.kind === 'SecretList' && key === 'items');
    });
  }
  return walk(object, counterpart, '', false);
}

function mapValues(object: JsonObject, map: (value: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value ?? null, key)]));
}

/** Replaces the hashes in the names of generated ConfigMaps and Secrets, wherever a text mentions them. */
export function hashHider(olds: Resource[], nexts: Resource[]): (text: string) => string {
  const labels = new Map<string | undefined, string>(olds.map(({ hash }) => [hash, '(old hash)']));
  for (const { hash } of nexts) labels.set(hash, olds.some((old) => old.hash === hash) ? '(hash)' : NEW_HASH);
  return (text) => text.replace(/(?<=-)\w{10}\b/g, (word) => labels.get(word) ?? word);
}
