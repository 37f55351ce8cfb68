/** What the API server says about itself and about us. */
import type { KubeObject, Resource } from '../api/kubernetes.ts';
import type { KubeApi } from './api.ts';
import type { Connection } from './connection.ts';
import { parseAnswer } from './transport.ts';

const TIMEOUT_MS = 30_000;
const SELF_SUBJECT_REVIEWS: Resource = {
  group: 'authentication.k8s.io',
  version: 'v1',
  kind: 'SelfSubjectReview',
  plural: 'selfsubjectreviews',
};

const ACCESS_REVIEWS: Resource = {
  group: 'authorization.k8s.io',
  version: 'v1',
  kind: 'SelfSubjectAccessReview',
  plural: 'selfsubjectaccessreviews',
};

interface AccessReview extends KubeObject {
  spec: object;
  status?: { allowed?: boolean };
}

interface SelfSubjectReview extends KubeObject {
  status?: { userInfo?: { username?: string; groups?: string[] } };
}

/** Reads a path that is not an object, such as `/version`. It tries once, and fails with an `ApiError`. */
export async function readDocument({ transport }: Connection, path: string): Promise<unknown> {
  return parseAnswer((await transport.send({ method: 'GET', path, timeoutMs: TIMEOUT_MS })).text);
}

/** Whether we may use `verb` on every object of a resource in a namespace, or on the one with this name. */
export async function mayI(
  api: KubeApi,
  verb: string,
  { group, plural }: Resource,
  namespace: string,
  name?: string,
): Promise<boolean> {
  const spec = { resourceAttributes: { verb, group, resource: plural, namespace, name } };
  const review = await api.create<AccessReview>(ACCESS_REVIEWS, { metadata: { name: '' }, spec });
  return review.status?.allowed === true;
}

/** Our user name and groups, as the API server sees them. Any user may ask, from Kubernetes 1.28 on. */
export async function whoAmI(api: KubeApi): Promise<{ user?: string; groups?: string[] }> {
  const review = await api.create<SelfSubjectReview>(SELF_SUBJECT_REVIEWS, { metadata: { name: '' } });
  const { username: user, groups } = review.status?.userInfo ?? {};
  return { user, groups };
}
