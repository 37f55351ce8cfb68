/** Works each result out once for each object, and keeps it as long as the object lives. The object must never change. */
export function memoize<Key extends object, Result>(resultOf: (key: Key) => Result): (key: Key) => Result {
  const results = new WeakMap<Key, Result>();
  return (key) => {
    if (!results.has(key)) results.set(key, resultOf(key));
    return results.get(key) as Result;
  };
}
