import { hash } from 'node:crypto';
import { canonical } from './json.ts';

/** A short hash of a JSON value. Digests are stored in the cluster, so the algorithm is part of the stored format. */
export function digest(value: unknown): string {
  return hash('sha256', canonical(value)).slice(0, 12);
}
