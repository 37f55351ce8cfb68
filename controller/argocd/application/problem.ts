/** What is wrong with an Application now, by its own status. Where it stands in a release plays no part. */
import type { Problem } from '../../api/reasons.ts';
import type { Observed } from './observed.ts';

/** The gravest one. */
export function problemOf(live: Observed | undefined): Problem | undefined {
  if (!live) return undefined;
  const { name, operation, comparison, health } = live;
  if (operation?.failing) return { reason: 'SyncFailed', message: `${name} failed to sync: ${operation.message}.` };
  if (comparison.error)
    return { reason: 'ComparisonFailed', message: `${name} can't be compared: ${withoutWrappers(comparison.error)}` };
  return health === 'Degraded' ? { reason: 'Degraded', message: `${name} is Degraded.` } : undefined;
}

const UNREACHABLE = /failed to get (cluster info|cluster version|server version)|error synchronizing cache state/gi;

/** Whether this error from Argo CD says that it can't talk to the destination cluster. Argo CD has no code for that. */
export function isClusterUnreachable(message = ''): boolean {
  return message.search(UNREACHABLE) >= 0;
}

/** Argo CD wraps the error of an unreachable cluster four times over. Any other message is returned whole. */
export function withoutWrappers(message: string): string {
  return message.slice([...message.matchAll(UNREACHABLE)].at(-1)?.index);
}
