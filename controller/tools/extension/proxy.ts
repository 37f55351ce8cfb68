/** Calls to `rollingsync server`, through Argo CD's proxy and with the user's Argo CD session. */
import type { Reply } from '../dashboard/protocol.ts';
import { APPLICATION_HEADER, PROJECT_HEADER, READING_EXTENSION, STEERING_EXTENSION } from '../server/protocol.ts';
import { argocdUrl, type Application } from './argocd.ts';

/** Every call names an Application. Argo CD checks that the user may read it, and the server answers about its set. */
export interface Subject {
  namespace: string;
  name: string;
  project: string;
}

export function subjectOf({ metadata: { namespace, name }, spec: { project } }: Application): Subject {
  return { namespace, name, project };
}

export const keyOfSubject = ({ namespace, name, project }: Subject): string => `${project}/${namespace}/${name}`;

/** As config/argocd-extension defines them. */
const ROLES = new Map([
  [READING_EXTENSION, 'rollingsync-viewer'],
  [STEERING_EXTENSION, 'rollingsync-approver'],
]);

export class CallFailed extends Error {
  constructor(
    /** `Refused` is the server's own answer. The others are Argo CD's, or there was none. */
    readonly reason: 'NotPermitted' | 'NotConfigured' | 'NoAnswer' | 'Refused',
    message: string,
  ) {
    super(message);
  }
}

export async function callProxy(
  extension: string,
  { namespace, name, project }: Subject,
  path: string,
  init: Pick<RequestInit, 'method' | 'body' | 'signal'>,
): Promise<Response> {
  const headers = {
    [APPLICATION_HEADER]: `${namespace}:${name}`,
    [PROJECT_HEADER]: project,
    ...(init.body !== undefined && { 'Content-Type': 'application/json' }),
  };
  const url = `${argocdUrl()}/extensions/${encodeURIComponent(extension)}/${path}`;
  const doubt = init.method === 'POST' ? ', so this may have happened or not.' : '.';
  const response = await fetch(url, { ...init, headers, cache: 'no-store' }).catch(() => {
    throw new CallFailed('NoAnswer', `Argo CD does not answer${doubt}`);
  });
  const isOurs = response.headers.get('Content-Type')?.includes('json') ?? false;
  if (isOurs && response.ok) return response;
  const { message } = isOurs ? ((await response.json()) as Partial<Reply>) : {};
  if (message !== undefined) throw new CallFailed('Refused', message);
  if (response.status === 401 || response.status === 403) {
    const role = ROLES.get(extension);
    const grant = role ? `the role ${role}` : 'the permission to invoke it';
    throw new CallFailed(
      'NotPermitted',
      `Argo CD does not let you use the extension ${extension}. If you are still logged in, ask an administrator for ${grant}.`,
    );
  }
  // Without its proxy, Argo CD may answer an unknown path with its own page.
  if (response.status === 404 || response.ok) {
    throw new CallFailed(
      'NotConfigured',
      `Argo CD has no proxy extension ${extension}. An administrator must set server.enable.proxy.extension in argocd-cmd-params-cm, and extension.config.${extension} in argocd-cm.`,
    );
  }
  throw new CallFailed('NoAnswer', `Argo CD gets no answer from rollingsync server (HTTP ${response.status})${doubt}`);
}
