/** What is wrong with an Application now, by its own status. Where it stands in a release plays no part. */
import type { Problem } from '../../api/reasons.ts';
import type { Observed } from './observed.ts';
import { withoutWrappers } from './unreachable.ts';

/** The gravest one. */
export function problemOf(live: Observed | undefined): Problem | undefined {
  if (!live) return undefined;
  const { name, operation, comparison, health } = live;
  if (operation?.failing) return { reason: 'SyncFailed', message: `${name} failed to sync: ${operation.message}.` };
  if (comparison.error)
    return { reason: 'ComparisonFailed', message: `${name} can't be compared: ${withoutWrappers(comparison.error)}` };
  return health === 'Degraded' ? { reason: 'Degraded', message: `${name} is Degraded.` } : undefined;
}
