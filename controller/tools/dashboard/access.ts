/**
 * Who may use the dashboard. It acts with the Kubernetes permissions of the person who started it, and every user and
 * web page on the machine can reach its port.
 */
import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { SetRef } from '../controls/control.ts';

export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function notShown({ lane }: Partial<SetRef>): HttpError {
  return new HttpError(404, `This dashboard shows no such ${lane === undefined ? 'set' : 'lane'}.`);
}

/**
 * Any port is allowed, so that the dashboard works through a port forward. Other host names are refused, to prevent DNS
 * rebinding.
 */
const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i;

export function requireOwnOrigin({ host = '', origin }: IncomingHttpHeaders): void {
  if (!LOOPBACK.test(host)) throw new HttpError(403, 'The dashboard answers only as 127.0.0.1 or localhost.');
  if (origin !== undefined && origin !== `http://${host}`) throw new HttpError(403, 'Other pages may not call it.');
}

/** The key is in a header and not a cookie, since browsers send a cookie to every port of its host. */
export function requireKey({ authorization = '' }: IncomingHttpHeaders, key: string): void {
  if (!isSameSecret(authorization, `Bearer ${key}`)) {
    throw new HttpError(401, 'Open the link that `rollingsync dashboard` printed.');
  }
}

/** Its time tells nothing of how much of a guess is right, nor of the secret's length. */
export function isSameSecret(given: string, secret: string): boolean {
  const hash = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(hash(given), hash(secret));
}
