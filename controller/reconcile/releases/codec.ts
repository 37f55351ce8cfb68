/**
 * How a snapshot is spread over ReleaseSnapshots. One holds the revisions, and names the parts that hold the specs. Each is named
 * by a digest of its content, so releases share every part in which they do not differ.
 */
import type { ApplicationSpec } from '../../api/application.ts';
import type { PinnedSource } from '../../api/rollout.ts';
import { pack, unpack } from '../../api/stored/packed.ts';
import { withAutomated } from '../../argocd/application/automated.ts';
import { fingerprintOf } from '../../argocd/application/version.ts';
import { digest } from '../../lib/digest.ts';
import { isObject } from '../../lib/json.ts';
import { timeSlices } from '../../lib/time-slices.ts';
import { specsIdOf, type Snapshot, type Specs, type StoredSpec } from '../../rollout/release/snapshot.ts';

/** Of the specs as JSON, in a part and in all. Compressed, no part comes near the limit of an object unless one spec alone does. */
const PART_BYTES = 512 * 2 ** 10;
export const SNAPSHOT_BYTES = 64 * 2 ** 20;
const OBJECT_BYTES = 2 ** 20 - 16 * 2 ** 10;

export interface Piece {
  id: string;
  parts?: string[];
  /** Compressing takes time, and most parts are stored already. */
  data: () => string;
}

/** No other try would succeed. */
export class TooLargeError extends Error {}

/** Releases that differ only in their revisions have the same map of specs. */
const PARTS = new WeakMap<Specs, Piece[]>();

/** The parts come first, so that a stored snapshot never lacks one. */
export async function piecesOf({ id, sources, specs }: Snapshot): Promise<Piece[]> {
  const parts =
    PARTS.get(specs) ?? (await split(specs)).map((part) => ({ id: specsIdOf(part), data: () => encode(part) }));
  PARTS.set(specs, parts);
  return [...parts, { id, parts: parts.map((part) => part.id), data: () => pack(sources) }];
}

/** A part ends after about one name in 256, chosen by the name alone. So a new or changed Application leaves the other parts as they are. */
async function split(specs: Specs): Promise<Specs[]> {
  const parts: Map<string, StoredSpec | undefined>[] = [];
  let [room, total] = [0, 0];
  const pause = timeSlices();
  for (const [name, stored] of specs) {
    await pause();
    const bytes = Buffer.byteLength(JSON.stringify(stored?.spec ?? null)) + name.length;
    if ((total += bytes) > SNAPSHOT_BYTES)
      throw new TooLargeError(`its specs are over ${SNAPSHOT_BYTES / 2 ** 20} MiB in all`);
    if (bytes > room) {
      parts.push(new Map());
      room = PART_BYTES;
    }
    parts.at(-1)?.set(name, stored);
    room = digest(name).startsWith('00') ? 0 : room - bytes;
  }
  return parts;
}

function encode(part: Specs): string {
  const data = pack([...part].map(([name, stored]) => [name, stored ? withAutomated(stored.spec, undefined) : null]));
  if (data.length <= OBJECT_BYTES) return data;
  throw new TooLargeError(`the spec of ${[...part.keys()][0]} is over 1 MiB even when it is compressed`);
}

/** Both return nothing if the text is damaged. The caller compares the digest of the whole. */
export function decodeSpecs(data: string): Specs | undefined {
  const entries = unpack(data);
  if (!entries?.every((entry): entry is [string, unknown] => Array.isArray(entry) && typeof entry[0] === 'string'))
    return undefined;
  const storedOf = (spec: ApplicationSpec): StoredSpec => ({ spec, fingerprint: fingerprintOf(spec) });
  return new Map(entries.map(([name, spec]) => [name, isObject(spec) ? storedOf(spec) : undefined]));
}

export function decodeSources(data: string): PinnedSource[] | undefined {
  const entries = unpack(data);
  return entries?.every(isObject) ? (entries as unknown as PinnedSource[]) : undefined;
}
