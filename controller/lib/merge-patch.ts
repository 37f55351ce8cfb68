/** JSON merge patches (RFC 7386). Every key is data here, `__proto__` included. */
import { isObject, type Json, type JsonObject } from './json.ts';

/**
 * The patch that turns `from` into `to`, or undefined if no patch would change anything. The API server never stores a
 * null from a patch, even in an object inside a list, so a null in `to` counts as equal to an absent key in `from`.
 */
export function mergePatch(from: object, to: object): JsonObject | undefined {
  const [before, after] = [from as JsonObject, to as JsonObject];
  let patch: JsonObject | undefined;
  for (const key of Object.keys(before)) {
    if (before[key] !== undefined && ownValue(after, key) === undefined) setOwn((patch ??= {}), key, null);
  }
  for (const key of Object.keys(after)) {
    const change = changeOf(ownValue(before, key), after[key]);
    if (change !== undefined) setOwn((patch ??= {}), key, change);
  }
  return patch;
}

/** Mutates neither argument. The result shares its unchanged values with the arguments. */
export function applyMergePatch<T extends object>(target: T, patch: object | undefined): T {
  const result = { ...target } as JsonObject;
  for (const [key, change] of Object.entries((patch ?? {}) as JsonObject)) {
    const value = ownValue(result, key);
    if (change === null) Reflect.deleteProperty(result, key);
    else if (isObject(change)) setOwn(result, key, applyMergePatch(isObject(value) ? value : {}, change));
    else if (change !== undefined) setOwn(result, key, change);
  }
  return result as T;
}

/** Equality as JSON: the order of keys, and keys that hold `undefined`, don't count. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => sameJson(item, b[i]));
  if (!isObject(a) || !isObject(b)) return false;
  for (const key of Object.keys(a)) if (!sameJson(a[key], ownValue(b, key))) return false;
  for (const key of Object.keys(b)) if (b[key] !== undefined && !Object.hasOwn(a, key)) return false;
  return true;
}

export function ownValue<T>(object: Record<string, T>, key: string): T | undefined {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

export function setOwn(object: JsonObject, key: string, value: Json): void {
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

function changeOf(before: Json | undefined, after: Json | undefined): Json | undefined {
  if (before === after || (before === undefined && after === null)) return undefined;
  if (isObject(before) && isObject(after)) return mergePatch(before, after);
  if (after === undefined || sameJson(before, after)) return undefined;
  const stored = withoutNullKeys(after);
  return sameJson(before, stored) ? undefined : stored;
}

function withoutNullKeys(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutNullKeys);
  if (!isObject(value)) return value;
  const result: JsonObject = {};
  for (const [key, item] of Object.entries(value)) {
    if (item !== null && item !== undefined) setOwn(result, key, withoutNullKeys(item));
  }
  return result;
}
