/**
 * How the status stores a list with an entry for each Application. Format 1 is `1:` followed by base64 of deflated
 * JSON.
 */
import { deflateRawSync, inflateRawSync } from 'node:zlib';

const FORMAT = '1:';
const MAX_BYTES = 64 * 2 ** 20;

export function pack(entries: unknown[]): string {
  return packJson(JSON.stringify(entries));
}

export function packJson(json: string): string {
  return FORMAT + deflateRawSync(json, { level: 4 }).toString('base64');
}

/** Returns undefined if the text is damaged, or in another format. */
export function unpack(text: string | undefined): unknown[] | undefined {
  if (!text?.startsWith(FORMAT)) return undefined;
  try {
    const json = inflateRawSync(Buffer.from(text.slice(FORMAT.length), 'base64'), { maxOutputLength: MAX_BYTES });
    const entries: unknown = JSON.parse(json.toString());
    return Array.isArray(entries) ? entries : undefined;
  } catch {
    return undefined;
  }
}
