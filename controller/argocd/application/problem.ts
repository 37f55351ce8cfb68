/** What is wrong with an Application now, by its own status. Where it stands in a release plays no part. */
import type { Problem } from '../../api/reasons.ts';
import { degradedSentence, withCause } from './degraded.ts';
import type { Observed } from './observed.ts';
import { withoutWrappers } from './unreachable.ts';

/** The gravest one. `cause` is why it is Degraded, if the controller has read that from its workloads. */
export function problemOf(live: Observed | undefined, cause?: string): Problem | undefined {
  if (!live) return undefined;
  const { name, operation, comparison, health } = live;
  if (operation?.failing) return { reason: 'SyncFailed', message: `${name} failed to sync: ${operation.message}.` };
  if (comparison.error)
    return { reason: 'ComparisonFailed', message: `${name} can't be compared: ${withoutWrappers(comparison.error)}` };
  if (health !== 'Degraded') return undefined;
  return { reason: 'Degraded', message: withCause(degradedSentence(name, undefined), live, live.degradedBy ?? cause) };
}
