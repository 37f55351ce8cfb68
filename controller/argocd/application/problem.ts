/** What is wrong with an Application now, by its own status. Where it stands in a release plays no part. */
import type { Problem } from '../../api/reasons.ts';
import { degradedSentence, withCause } from './degraded.ts';
import type { Observed } from './observed.ts';

/** The gravest one. `cause` is why it is Degraded, if the controller has read that from its workloads. */
export function problemOf(live: Observed | undefined, cause?: string): Problem | undefined {
  if (!live) return undefined;
  const { name, operation, comparison, health } = live;
  if (operation?.failing) return { reason: 'SyncFailed', message: `${name} failed to sync: ${operation.message}.` };
  if (comparison.error)
    return { reason: 'ComparisonFailed', message: `${name} can't be compared: ${comparison.error}` };
  if (health !== 'Degraded') return undefined;
  return { reason: 'Degraded', message: withCause(degradedSentence(name, undefined), live, live.degradedBy ?? cause) };
}

/** Whether this error from Argo CD says that it can't talk to the destination cluster. Argo CD has no code for that. */
export function isClusterUnreachable(message: string | undefined): boolean {
  return /failed to get (cluster info|cluster version|server version)|error synchronizing cache state/i.test(
    message ?? '',
  );
}
