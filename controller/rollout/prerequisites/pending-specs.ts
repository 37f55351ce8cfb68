/** Records since when each Application lacks the spec that its set has for it. `changes.ts` reads that, maybe in another shard. */
import type { AppState, Ledger } from '../../api/stored/app-state.ts';
import { fingerprintIn } from '../../argocd/application/version.ts';
import type { App } from '../application/app.ts';
import { reduce } from '../application/reducer.ts';
import { passedVersion } from '../application/state.ts';
import { startOf } from '../release/release.ts';
import type { Member } from '../topology/member.ts';

/**
 * `generated` are the members as the set has them now, and `apps` as the releases of their stages do. Any new spec was made after
 * `changedAfter`. Returns the same ledger if nothing changes.
 */
export function withPendingSpecs(ledger: Ledger, generated: Member[], apps: App[], changedAfter: number): Ledger {
  let changed: Map<string, AppState> | undefined;
  let byName: Map<string, App> | undefined;
  for (const { name, live, target } of generated) {
    const state = ledger.get(name);
    if (!state || !live || !target) continue;
    const hasIt = live.fingerprint === target.fingerprint;
    if (hasIt && state.specPendingSince === undefined) continue;
    const isInSync = hasIt && live.comparison.status === 'Synced' && live.comparison.version !== undefined;
    const runsIt = isInSync || fingerprintIn(passedVersion(state) ?? '') === target.fingerprint;
    const app = runsIt ? undefined : (byName ??= new Map(apps.map((one) => [one.name, one]))).get(name);
    // If it has passed a release with an older spec, then what it still lacks came after that release.
    const passedAt = app?.progress === 'passed' && app.goal.direction === 'forward' ? startOf(app.release.key) : -1;
    const since = runsIt ? undefined : Math.max(state.specPendingSince ?? changedAfter, passedAt + 1);
    const next = reduce(state, { is: 'specPending', since });
    if (next !== state) (changed ??= new Map(ledger)).set(name, next);
  }
  return changed ?? ledger;
}
