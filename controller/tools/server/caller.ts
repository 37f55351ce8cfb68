/** Who calls, and about which Application, by the headers that Argo CD's proxy sets or checks. */
import type { IncomingMessage } from 'node:http';
import { HttpError } from '../dashboard/access.ts';
import { SECRET_HEADER, type Extension, type Extensions } from './extensions.ts';
import { APPLICATION_HEADER, PROJECT_HEADER } from './protocol.ts';

const USER_HEADER = 'Argocd-Username';
/** That of `user` in a request. */
const LONGEST_USER = 253;

/**
 * It has no groups: for a user who has none, the proxy passes on whatever `Argocd-User-Groups` the browser sent. Only the
 * extension can prove a group.
 */
export interface Caller {
  extension: Extension;
  user?: string;
  /** Argo CD has checked that the Application is in this project, and that the user may see it. */
  application: { namespace: string; name: string; project: string };
}

type Headers = IncomingMessage['headersDistinct'];

export function callerOf(headers: Headers, extensions: Pick<Extensions, 'withSecret'>): Caller {
  // The answer is not 401, which Argo CD's UI takes for the end of the user's session.
  const extension = extensions.withSecret(only(headers, SECRET_HEADER) ?? '');
  if (!extension) throw new UnknownSecret();
  const [, namespace, name] = /^([a-z\d-]+):([a-z\d.-]+)$/.exec(only(headers, APPLICATION_HEADER) ?? '') ?? [];
  if (!namespace || !name) throw new HttpError(400, `${APPLICATION_HEADER} must be given once, as NAMESPACE:NAME.`);
  const project = only(headers, PROJECT_HEADER);
  if (!project) throw new HttpError(400, `${PROJECT_HEADER} must be given once.`);
  // Go sends the bytes of UTF-8, and Node reads a header as Latin-1.
  const user = Buffer.from(only(headers, USER_HEADER) ?? '', 'latin1').toString() || undefined;
  return { extension, user, application: { namespace, name, project } };
}

export class UnknownSecret extends HttpError {
  constructor() {
    super(403, `The call lacks the secret of a proxy extension. Argo CD must send it in the header ${SECRET_HEADER}.`);
  }
}

export function requireUser({ user }: Caller): string {
  if (user === undefined) throw new HttpError(403, 'Argo CD has not said who you are. Log in to steer a rollout.');
  if (user.length > LONGEST_USER) throw new HttpError(403, `Your name has more than ${LONGEST_USER} characters.`);
  return user;
}

/** Argo CD checks only the first value of a repeated header, and passes on all of them. */
function only(headers: Headers, name: string): string | undefined {
  const values = headers[name.toLowerCase()];
  return values?.length === 1 ? values[0] : undefined;
}
