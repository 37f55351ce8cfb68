/** Reads what another set or lane has stored about one of its Applications. It may be another shard's. */
import { guardedSetOf } from '../../api/deletion-guard.ts';
import type { Prerequisite } from '../../api/policy.ts';
import type { ApplicationReason, ApplicationSetRollout, RolloutStatus } from '../../api/rollout.ts';
import type { Ledger } from '../../api/stored/app-state.ts';
import { decodeLedger } from '../../api/stored/ledger.ts';
import { laneRolloutNameOf } from '../../api/names.ts';
import { decodeStandings } from '../../api/stored/standings.ts';
import type { NeighboursRollout } from '../../rollout/prerequisites/neighbours.ts';
import { laneOf } from '../../rollout/topology/lanes.ts';
import type { Labelled } from '../../rollout/topology/steps.ts';
import { policyOf } from '../world/policy.ts';
import type { World } from '../world/world.ts';

const DECODED = new WeakMap<RolloutStatus, { ledger?: Ledger; reasons: Map<string, ApplicationReason> }>();

export function rolloutOfSet(
  { lane, rollouts }: World,
  namespace: string,
  set: string,
): ApplicationSetRollout | undefined {
  return (lane?.setRollouts ?? rollouts).get(namespace, set);
}

/** A set that is deleted, or whose policy is missing, keeps the rules that its guard has. */
export function rulesOfSet(world: World, namespace: string, name: string): Prerequisite[] {
  const rollout = rolloutOfSet(world, namespace, name);
  if (!rollout) return [];
  const set = world.sets.get(namespace, name);
  const stored = guardedSetOf(rollout);
  const named = rollout.status?.policy ?? stored?.policy ?? '';
  const policy = set
    ? policyOf(set, world)
    : (world.policies.get(namespace, named) ?? world.policies.get(world.namespace, named));
  return (policy?.spec ? policy.spec.prerequisites : stored?.prerequisites) ?? [];
}

/** `read` is given the name of each object that the answer rests on. Returns nothing unless the Application is in a rollout's step. */
export function rolloutOf(
  world: World,
  { namespace, set }: { namespace: string; set: string },
  application: Labelled,
  read: Set<string>,
): Omit<NeighboursRollout, 'isInOtherSet'> | undefined {
  const parent = rolloutOfSet(world, namespace, set);
  read.add(set);
  if (!parent || parent.status?.reason === 'ProgressiveSyncsDisabled') return undefined;
  const { lanes, release, observedSetGeneration } = parent.status ?? {};
  const own = lanes && !release ? laneWith(application, world, { namespace, set }, lanes.by, read) : parent;
  const { status } = own ?? {};
  const { ledger, reasons } = status ? decoded(status) : {};
  const reason = reasons?.get(application.name);
  if (reason === 'Unselected') return undefined;
  const { metadata, spec } = world.sets.get(namespace, set) ?? {};
  const generation = metadata?.generation ?? observedSetGeneration;
  const isOutdated = !status || status.observedSetGeneration !== generation;
  return { status, state: ledger?.get(application.name), reason, isOutdated, template: spec?.template.spec };
}

/** An Application whose move waits is still in another lane than its labels say. */
function laneWith(
  { name, labels }: Labelled,
  { lanes }: World,
  { namespace, set }: { namespace: string; set: string },
  by: string[],
  read: Set<string>,
): ApplicationSetRollout | undefined {
  const has = (lane: ApplicationSetRollout | undefined): boolean =>
    Boolean(lane?.status && decoded(lane.status).reasons.has(name));
  const labelled = laneRolloutNameOf(set, laneOf(labels, by));
  const likely = lanes.get(namespace, labelled);
  const lane = has(likely) ? likely : (lanes.of(namespace, set).find(has) ?? likely);
  read.add(labelled).add(lane?.metadata.name ?? labelled);
  return lane;
}

function decoded(status: RolloutStatus): NonNullable<ReturnType<typeof DECODED.get>> {
  const known = DECODED.get(status) ?? {
    ledger: decodeLedger(status.ledger),
    reasons: new Map(decodeStandings(status.standings)?.map(({ name, reason }) => [name, reason])),
  };
  DECODED.set(status, known);
  return known;
}
