/** The informers for ApplicationSetRollouts and RolloutPolicies. */
import { POLICIES, type RolloutPolicy } from '../api/policy.ts';
import { ROLLOUTS, type ApplicationSetRollout } from '../api/rollout.ts';
import type { Connection } from '../kube/connection.ts';
import { Informer } from '../kube/informer.ts';
import type { Log } from '../lib/log.ts';

export interface Watching {
  connection: Connection;
  /** Absent for all namespaces. */
  namespace: string | undefined;
  log: Log;
  /** The CRD has been installed or removed. */
  onMissingChange: () => void;
}

export function watchRollouts(
  { namespace, ...watching }: Watching,
  onChange: (previous: ApplicationSetRollout | undefined, next: ApplicationSetRollout | undefined) => void,
): Informer<ApplicationSetRollout, ApplicationSetRollout> {
  return new Informer<ApplicationSetRollout, ApplicationSetRollout>({
    ...watching,
    query: { resource: ROLLOUTS, namespace },
    project: (raw) => ({ ...raw, metadata: { ...raw.metadata, managedFields: undefined } }),
    onChange,
  });
}

export function watchPolicies(
  { namespace, ...watching }: Watching,
  onChange: () => void,
): Informer<RolloutPolicy, RolloutPolicy> {
  return new Informer<RolloutPolicy, RolloutPolicy>({
    ...watching,
    query: { resource: POLICIES, namespace },
    project: ({ metadata: { namespace, name, uid, generation }, ...raw }, previous) =>
      previous && previous.metadata.uid === uid && previous.metadata.generation === generation
        ? previous
        : { ...raw, metadata: { namespace, name, uid, generation } },
    onChange,
  });
}
