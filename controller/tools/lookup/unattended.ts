/**
 * Why no controller serves a set. There are two sources: what the last controller wrote about itself in the rollout's
 * status, and the Leases. A controller without leader election has no Lease, so a lack of Leases alone proves nothing.
 */
import { APPLICATION_SETS, type ApplicationSet } from '../../api/applicationset.ts';
import { POLICY_ANNOTATION } from '../../api/policy.ts';
import type { VIEW_REASONS } from '../../api/reasons.ts';
import { MANAGED_ANNOTATION, ROLLOUTS, type ApplicationSetRollout, type RolloutStatus } from '../../api/rollout.ts';
import { matchesSelectorText } from '../../api/selector.ts';
import type { ServedSets } from '../../api/served-sets.ts';
import { mistakeIn } from '../../api/set-annotations.ts';
import { reconcileErrorOf } from '../../api/set-report.ts';
import type { Connection } from '../../kube/connection.ts';
import { formatList } from '../../lib/text.ts';
import { isOptedIn } from '../../reconcile/world/sharing.ts';
import { stepsOf } from '../../rollout/topology/steps.ts';
import { namespaceFilter } from '../../runtime/namespaces.ts';
import { readLeases, type ControllerLease, type Leases } from './leases.ts';
import { isOfEarlierSet } from './ownership.ts';

/** A running controller reports on a new set well within this time. */
const FIRST_REPORT_MS = 5000;

export interface Unattended {
  reason: (typeof VIEW_REASONS)[number];
  message: string;
}

/** The sets that a controller takes. Without `home`, its namespaces are not known. */
type Reach = ServedSets & { home?: string };

/** For a command that watches nothing. It says nothing of a set that it can't read. */
export async function lookUpUnattended(
  connection: Connection,
  ref: { namespace: string; name: string },
): Promise<Unattended | undefined> {
  const [set, rollout] = await Promise.all([
    connection.get<ApplicationSet>({ resource: APPLICATION_SETS, ...ref }),
    connection.get<ApplicationSetRollout>({ resource: ROLLOUTS, ...ref }),
  ]).catch(() => []);
  if (!set) return undefined;
  return unattendedOf(set, rollout, await readLeases(connection, [rollout?.status?.controller?.lease]));
}

export function unattendedOf(
  set: ApplicationSet,
  rollout: ApplicationSetRollout | undefined,
  known: Leases,
): Unattended | undefined {
  const status = rollout && !isOfEarlierSet(rollout, set) ? rollout.status : undefined;
  if (status) return status.controller && sinceLastReport(set, status.controller, known);
  return reconcileErrorOf(set) === undefined ? withoutRollout(set, known) : undefined;
}

/** A controller that takes a set writes itself into the status, so only the one that is named there matters. */
function sinceLastReport(
  set: ApplicationSet,
  last: NonNullable<RolloutStatus['controller']>,
  { leases, missing }: Leases,
): Unattended | undefined {
  const lease = leases.find(({ key }) => key === last.lease);
  // What is left of a deleted set has neither labels nor annotations.
  const deleted = set.metadata.deletionTimestamp !== undefined;
  const leftOut = deleted ? undefined : whyLeftOut(set, [reachOf(lease) ?? last]);
  if (leftOut) {
    const takers = leases.filter((other) => takes(other, set));
    if (takers.some(({ expired }) => !expired)) return undefined;
    return takers[0] && leftOut.reason !== 'NotOptedIn' ? leaderless(takers[0]) : leftOut;
  }
  if (lease?.expired) return leaderless(lease);
  if (lease) return lease.serves ? undefined : noLeader(`another program holds the Lease ${lease.key}`);
  return last.lease && missing.includes(last.lease) ? noLeader(`the Lease ${last.lease} is missing`) : undefined;
}

function withoutRollout(set: ApplicationSet, known: Leases): Unattended | undefined {
  const { annotations = {} } = set.metadata;
  const unreported = !set.status?.conditions?.length;
  const mistake = mistakeIn(set, MANAGED_ANNOTATION);
  // A set that shows no sign of being meant for us, and that has a status, is the stock controller's.
  const meantForUs = isOptedIn(set) || mistake !== undefined || POLICY_ANNOTATION in annotations;
  if (!unreported && !meantForUs) return undefined;

  const running = known.leases.filter(({ expired }) => !expired);
  const mayTake = (lease: ControllerLease): boolean =>
    lease.serves ? takes(lease, set) : lease.key.endsWith('.rollingsync.dev');
  if (running.some(mayTake)) return undefined;
  const leftOut = whyLeftOut(
    set,
    running.flatMap((lease) => reachOf(lease) ?? []),
  );
  if (leftOut?.reason === 'NotOptedIn') return leftOut;
  const down = known.leases.find((lease) => takes(lease, set));
  if (down) return leaderless(down);
  if (leftOut) return leftOut;
  const overdue = known.readAt - Date.parse(set.metadata.creationTimestamp ?? '') > FIRST_REPORT_MS;
  return overdue && (unreported || stepsOf(set.spec).length > 0) ? likelyCauses(set, known) : undefined;
}

function reachOf(lease: ControllerLease | undefined): Reach | undefined {
  return lease?.serves && { ...lease.serves, home: lease.namespace };
}

function takes(lease: ControllerLease, set: ApplicationSet): boolean {
  const reach = reachOf(lease);
  return reach !== undefined && !whyLeftOut(set, [reach]);
}

/** Why none of these controllers takes the set, judged by those that come closest to taking it. */
function whyLeftOut(set: ApplicationSet, controllers: Reach[]): Unattended | undefined {
  const { namespace = '', labels = {} } = set.metadata;
  if (controllers.length === 0) return undefined;
  const inNamespace = controllers.filter((reach) => servesNamespace(reach, namespace));
  if (inNamespace.length === 0) {
    const served = new Set(controllers.flatMap(({ home = '', namespaces = [] }) => [home, ...namespaces]));
    return {
      reason: 'NamespaceNotServed',
      message: `No controller serves namespace ${namespace}, only ${formatList([...served], 5)}. Move the set, or add its namespace to --applicationset-namespaces.`,
    };
  }
  const inShard = inNamespace.filter(({ shardSelector = '' }) => matchesSelectorText(shardSelector, labels));
  if (inShard.length === 0) {
    const selectors = new Set(inNamespace.map(({ shardSelector }) => JSON.stringify(shardSelector)));
    return {
      reason: 'NoShard',
      message: `The set's labels match no controller's --shard-selector: ${formatList([...selectors], 5)}. Correct the set's shard label, or run a controller for its shard.`,
    };
  }
  if (isOptedIn(set) || inShard.some(({ onlyManaged }) => !onlyManaged)) return undefined;
  return {
    reason: 'NotOptedIn',
    message: `The controller takes only sets with the annotation ${MANAGED_ANNOTATION}: "true". ${optInFault(set)}`,
  };
}

function servesNamespace({ home, namespaces = [] }: Reach, namespace: string): boolean {
  try {
    return home === undefined || namespaceFilter(home, namespaces)(namespace);
  } catch {
    // No controller starts with such a pattern, so the Lease was edited and proves nothing.
    return true;
  }
}

function optInFault(set: ApplicationSet): string {
  const value = set.metadata.annotations?.[MANAGED_ANNOTATION];
  if (value !== undefined) return `On this set its value is ${JSON.stringify(value.slice(0, 63))}.`;
  return mistakeIn(set, MANAGED_ANNOTATION) ?? 'This set lacks it.';
}

function leaderless({ key, renewedAt }: ControllerLease): Unattended {
  return noLeader(`the Lease ${key} has expired${renewedAt ? ` (last renewed at ${renewedAt})` : ''}`);
}

function noLeader(evidence: string): Unattended {
  return {
    reason: 'NoLeader',
    message: `The set's controller has no leader: ${evidence}. Check the controller's pods and their logs.`,
  };
}

function likelyCauses(set: ApplicationSet, { namespaces }: Leases): Unattended {
  const leases =
    namespaces.length > 0
      ? `no Lease in ${namespaces.join(' or ')} shows one that would`
      : 'the Leases that would tell why could not be listed';
  const optIn = isOptedIn(set)
    ? ''
    : ` A default install takes only sets with the annotation ${MANAGED_ANNOTATION}: "true". ${optInFault(set)}`;
  return {
    reason: 'NoController',
    message: `No rollingsync controller has taken this set, and ${leases}.${optIn} Check that a controller runs, and that it serves the set's namespace and shard.`,
  };
}
