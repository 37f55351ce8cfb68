/** Takes out what differs between two renderings of the same input, such as a chart's passwords and certificates. */
import { isDeepStrictEqual } from 'node:util';
import { isObject, type Json, type JsonObject } from '../lib/json.ts';

export const RANDOM = '(differs at each rendering)';

/** A line, or a whole PEM block, whose lines may be equal by chance and differ in number. */
const PIECE = /-----BEGIN [A-Z ]+-----[^-]*-----END [A-Z ]+-----\n?|[^\n]*\n|[^\n]+/g;

export function withoutRandomValues(first: JsonObject, second: JsonObject): JsonObject {
  const object = steadyObject(first, second);
  if (first.kind !== 'Secret' || !isObject(object.data) || !isObject(first.data) || !isObject(second.data))
    return object;
  // A file in a Secret may have one random line, and a change to its other lines still counts.
  for (const [key, value] of Object.entries(first.data)) {
    const other = second.data[key];
    if (value === other || typeof value !== 'string' || typeof other !== 'string') continue;
    object.data = { ...object.data, [key]: steadyText(decoded(value), decoded(other)) };
  }
  return object;
}

const decoded = (base64: string): string => Buffer.from(base64, 'base64').toString('latin1');

/** A key that only one rendering has is itself random, and is left out. */
function steadyObject(first: JsonObject, second: JsonObject): JsonObject {
  const shared = Object.keys(first).filter((key) => Object.hasOwn(second, key));
  return Object.fromEntries(shared.map((key) => [key, steady(first[key], second[key])]));
}

function steady(first: Json = null, second: Json = null): Json {
  if (isDeepStrictEqual(first, second)) return first;
  if (isObject(first) && isObject(second)) return steadyObject(first, second);
  if (Array.isArray(first) && Array.isArray(second) && first.length === second.length) {
    return first.map((item, index) => steady(item, second[index]));
  }
  return typeof first === 'string' && typeof second === 'string' ? steadyText(first, second) : RANDOM;
}

function steadyText(first: string, second: string): string {
  const others = new Set(second.match(PIECE));
  const pieces = (first.match(PIECE) ?? []).map((piece) => (others.has(piece) ? piece : `${RANDOM}\n`));
  const kept = pieces.filter((piece, index) => piece !== `${RANDOM}\n` || piece !== pieces[index - 1]);
  return kept.length > 1 ? kept.join('') : RANDOM;
}
