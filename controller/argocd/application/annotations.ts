/** The annotations of an Application that don't come from its set's template. */
import { HYDRATE_ANNOTATION, REFRESH_ANNOTATION } from '../../api/application.ts';
import { DELETED_SET_ANNOTATION } from '../../api/deletion-guard.ts';
import {
  DELETION_ANNOTATION,
  PINNED_ANNOTATION,
  PREVIEW_ANNOTATION,
  PREVIOUS_SPEC_ANNOTATION,
  RECORD_ANNOTATION,
  RESTORED_ANNOTATION,
} from '../../api/rollout.ts';

/**
 * Our own annotations, and those with which Argo CD tracks a refresh. They are left out when an Application is compared
 * with its template.
 */
const BOOKKEEPING = new Set([
  REFRESH_ANNOTATION,
  `${REFRESH_ANNOTATION}-timestamp`,
  HYDRATE_ANNOTATION,
  `${HYDRATE_ANNOTATION}-timestamp`,
  RECORD_ANNOTATION,
  PREVIOUS_SPEC_ANNOTATION,
  PINNED_ANNOTATION,
  DELETION_ANNOTATION,
  RESTORED_ANNOTATION,
  PREVIEW_ANNOTATION,
  DELETED_SET_ANNOTATION,
]);

/**
 * The other annotations that Argo CD writes for its own use: the notifications that it has sent, and a person's
 * confirmation of a prune or a deletion. An update preserves them. Subscriptions to notifications are not listed,
 * because they are configuration, which the template must be able to remove.
 */
export const ARGOCD_ANNOTATIONS = ['notified.notifications.argoproj.io', 'argocd.argoproj.io/deletion-approved'];

/**
 * The API server's limit on all of an object's annotations, less room for the record and for Argo CD's own annotations.
 */
const TOTAL_BYTES = (256 - 16) * 1024;
const PREVIOUS_SPEC_BYTES = 100_000;

export function withoutBookkeeping(annotations: Record<string, string> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(annotations).filter(([key]) => !BOOKKEEPING.has(key)));
}

export function hasRoomForPreviousSpec(text: string, lasting: Record<string, string>): boolean {
  const taken = Buffer.byteLength(Object.entries(lasting).flat().join(''));
  return Buffer.byteLength(text) <= Math.min(PREVIOUS_SPEC_BYTES, TOTAL_BYTES - taken);
}
