/** The Applications of a set are mostly alike, and so are the versions of one. They keep one copy of what they have in common. */

type Parts = Record<string, unknown>;

/**
 * Returns `first` or `second` if it equals the JSON value, in the order of its keys too. Otherwise it returns the value,
 * after doing the same to each of its parts, in place. From then on, none of the three may be changed.
 */
export function share<T>(value: T, first: T | undefined, second?: T): T {
  // Equal strings are identical to a program, but may be two copies in memory.
  if (value === first) return first as T;
  if (value === second) return second as T;
  if (typeof value !== 'object' || value === null) return value;
  const [one, other] = [ofSameKind(value, first), ofSameKind(value, second)];
  if (!one && !other) return value;
  const parts = value as Parts;
  const keys = Object.keys(parts);
  let [isFirst, isSecond] = [one !== undefined, other !== undefined];
  for (const key of keys) {
    const [inOne, inOther] = [partOf(one, key), partOf(other, key)];
    const part = (parts[key] = share(parts[key], inOne, inOther));
    isFirst &&= part === inOne;
    isSecond &&= part === inOther;
  }
  if (isFirst && hasKeys(one, keys)) return first as T;
  return isSecond && hasKeys(other, keys) ? (second as T) : value;
}

function ofSameKind(value: object, other: unknown): Parts | undefined {
  const isSame = typeof other === 'object' && other !== null && Array.isArray(other) === Array.isArray(value);
  return isSame ? (other as Parts) : undefined;
}

function partOf(parts: Parts | undefined, key: string): unknown {
  return parts && Object.hasOwn(parts, key) ? parts[key] : undefined;
}

function hasKeys(parts: Parts | undefined, keys: string[]): boolean {
  const own = Object.keys(parts ?? {});
  return own.length === keys.length && own.every((key, index) => key === keys[index]);
}
