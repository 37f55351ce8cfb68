/** The address names what is on show: a set as `#/NAMESPACE/NAME`, and a lane as `#/NAMESPACE/NAME/lanes/LANE`. */
import type { SetRef } from '../../controls/control.ts';
import { keyOf } from '../protocol.ts';

/** Only a lane's name can hold a character that needs escaping. */
export function linkTo(ref: SetRef): string {
  return `#/${keyOf(ref)}${ref.lane === undefined ? '' : `/lanes/${encodeURIComponent(ref.lane)}`}`;
}

/** Someone who types an address may leave the slashes of a lane's name as they are. */
export function refIn(hash: string): SetRef | undefined {
  const [, namespace, name, lane] = /^#\/([^/]+)\/([^/]+)(?:\/lanes\/(.+))?$/.exec(hash) ?? [];
  if (!namespace || !name) return undefined;
  return lane === undefined ? { namespace, name } : { namespace, name, lane: decoded(lane) };
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
