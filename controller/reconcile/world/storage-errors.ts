import type { Resource } from '../../api/kubernetes.ts';
import { hasStatus } from '../../kube/api.ts';
import { messageOf } from '../../lib/errors.ts';
import { excerpt } from '../../lib/text.ts';

/** Why an object of one of our kinds could not be stored, and what to do about it. */
export function whyNotStored({ plural, group }: Resource, error: unknown): string {
  if (hasStatus(error, 404)) return `The CRD ${plural}.${group} is missing. Apply this version's CRDs.`;
  const cause = excerpt(messageOf(error));
  return hasStatus(error, 403) ? `Apply this version's roles (${cause}).` : `The controller keeps trying (${cause}).`;
}
