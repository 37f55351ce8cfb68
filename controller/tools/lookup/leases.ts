/** What the Leases of a cluster say about its rollingsync controllers. */
import { decodeStatement, SERVES_ANNOTATION, type ServedSets } from '../../api/served-sets.ts';
import type { Connection } from '../../kube/connection.ts';
import { LEASES, type Lease } from '../../kube/lease.ts';

const USUAL_NAMESPACE = 'argocd';
/** Allows for a change of leader, and for a controller whose clock is a little behind the API server's. */
const SLACK_MS = 3000;
const TIMEOUT_MS = 5000;

export interface ControllerLease {
  /** `namespace/name`. */
  key: string;
  namespace: string;
  expired: boolean;
  renewedAt?: string;
  /** Absent if its last holder is another program, or a version that does not say what it serves. */
  serves?: ServedSets;
}

export interface Leases {
  /** The namespaces whose Leases could be listed. Nothing is known about the others. */
  namespaces: string[];
  leases: ControllerLease[];
  /** The Leases that a status named before they were looked for, and that don't exist. */
  missing: string[];
  /** By the API server's clock. */
  readAt: number;
}

/**
 * `named` has, for each set, the Lease that its status names. For a set without one, it looks in the connection's
 * namespace and in Argo CD's usual one. It never fails: a person who may see rollouts need not be allowed to list Leases.
 */
export async function readLeases(connection: Connection, named: (string | undefined)[]): Promise<Leases> {
  const wanted = named.flatMap((key) => (key ? key.split('/', 1) : [connection.namespace, USUAL_NAMESPACE]));
  const api = connection.unqueued(TIMEOUT_MS);
  // Taken before the request, so that a slow answer can't make a Lease look expired.
  const startedAt = Date.now();
  const lists = await Promise.all(
    [...new Set(wanted)].map((namespace) =>
      api.list<Lease>({ resource: LEASES, namespace }).then(
        (items) => [{ namespace, items }],
        () => [],
      ),
    ),
  );
  const readAt = startedAt + connection.transport.serverClockAheadMs;
  const listed = lists.flat();
  const namespaces = listed.map(({ namespace }) => namespace);
  const leases = listed.flatMap(({ items }) => items.map((lease) => controllerLeaseOf(lease, readAt)));
  const isMissing = (key = ''): boolean =>
    namespaces.some((namespace) => key.startsWith(`${namespace}/`)) && !leases.some((lease) => lease.key === key);
  return { namespaces, leases, missing: [...new Set(named)].filter((key): key is string => isMissing(key)), readAt };
}

export function controllerLeaseOf({ metadata, spec = {} }: Lease, now: number): ControllerLease {
  const { namespace = '', name, annotations, managedFields = [] } = metadata;
  const { holderIdentity, renewTime, leaseDurationSeconds = 0 } = spec;
  const statement = decodeStatement(annotations?.[SERVES_ANNOTATION]);
  // The holder's clock gives `renewTime`, and the API server's gives the other times.
  const times = [renewTime, ...managedFields.map(({ time }) => time)].map((time) => Date.parse(time ?? '') || 0);
  return {
    key: `${namespace}/${name}`,
    namespace,
    expired: now > Math.max(...times) + leaseDurationSeconds * 1000 + SLACK_MS,
    renewedAt: renewTime?.replace(/\.\d+/, ''),
    serves: !holderIdentity || holderIdentity === statement?.holder ? statement : undefined,
  };
}
