/** Reads what another set or lane has stored about one of its Applications. It may be another shard's. */
import { guardedSetOf } from '../../api/deletion-guard.ts';
import type { Prerequisite } from '../../api/policy.ts';
import type { ApplicationSetRollout } from '../../api/rollout.ts';
import { LEDGER } from '../../api/stored/ledger.ts';
import { laneRolloutNameOf } from '../../api/names.ts';
import type { ListCodec } from '../../api/stored/list.ts';
import { isInPieces, listOf } from '../../api/stored/lists.ts';
import { STANDINGS } from '../../api/stored/standings.ts';
import { areSame } from '../../lib/json.ts';
import { isEmptyEntry } from '../../rollout/lanes/dropped.ts';
import type { NeighboursRollout } from '../../rollout/prerequisites/neighbours.ts';
import { laneOf } from '../../rollout/topology/lanes.ts';
import type { Labelled, Labels } from '../../rollout/topology/steps.ts';
import { policyOf } from '../world/policy.ts';
import type { World } from '../world/world.ts';

const LANE_NAMES = new WeakMap<Labels, { set: string; by: string[]; name: string }>();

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
): (Omit<NeighboursRollout, 'isInOtherSet'> & { isUnread: boolean; storedIn?: string }) | undefined {
  const parent = rolloutOfSet(world, namespace, set);
  read.add(set);
  if (!parent || parent.status?.reason === 'ProgressiveSyncsDisabled') return undefined;
  const { lanes, release, observedSetGeneration } = parent.status ?? {};
  const own = lanes && !release ? laneWith(application, world, { namespace, set }, lanes.by, read) : parent;
  const { status } = own ?? {};
  const isUnread = isInPieces(status) && !world.lists.attach(own);
  const reason = entryOf(world, own, STANDINGS, application.name)?.reason;
  if (reason === 'Unselected') return undefined;
  const { metadata, spec } = world.sets.get(namespace, set) ?? {};
  const generation = metadata?.generation ?? observedSetGeneration;
  const isOutdated = !status || isUnread || status.observedSetGeneration !== generation;
  const entry = entryOf(world, own, LEDGER, application.name);
  const state = entry && !isEmptyEntry(entry) ? entry : undefined;
  return { status, state, reason, isOutdated, isUnread, storedIn: own?.metadata.name, template: spec?.template.spec };
}

/** An Application whose move waits is still in another lane than its labels say. */
function laneWith(
  { name, labels }: Labelled,
  world: World,
  { namespace, set }: { namespace: string; set: string },
  by: string[],
  read: Set<string>,
): ApplicationSetRollout | undefined {
  const { lanes } = world;
  const has = (lane: ApplicationSetRollout | undefined): boolean => entryOf(world, lane, STANDINGS, name) !== undefined;
  const labelled = labelledLane(labels, set, by);
  const likely = lanes.get(namespace, labelled);
  const lane = has(likely) ? likely : (lanes.of(namespace, set).find(has) ?? likely);
  read.add(labelled).add(lane?.metadata.name ?? labelled);
  return lane;
}

/** The name of the LaneRollout that the labels point to. It holds a digest, and many plans ask for it. */
function labelledLane(labels: Labels, set: string, by: string[]): string {
  const known = LANE_NAMES.get(labels);
  if (known?.set === set && areSame(by, known.by)) return known.name;
  const name = laneRolloutNameOf(set, laneOf(labels, by));
  LANE_NAMES.set(labels, { set, by, name });
  return name;
}

/** Reads the pieces of the set's lists, or of its lanes', that have changed. What can't be read leaves `isUnread` true. */
export async function loadLists(world: World, namespace: string, set: string, reader: string): Promise<void> {
  const parent = rolloutOfSet(world, namespace, set);
  const { lanes, release } = parent?.status ?? {};
  for (const rollout of lanes && !release ? world.lanes.of(namespace, set) : [parent])
    if (rollout && isInPieces(rollout.status)) await world.lists.load(world.apiFor(reader), rollout);
}

/** Until the pieces of this status have been read, the entry is that of an earlier one. */
function entryOf<V>(
  world: World,
  rollout: ApplicationSetRollout | undefined,
  codec: ListCodec<V>,
  name: string,
): V | undefined {
  const known = listOf(codec, rollout?.status);
  if (known ?? !rollout) return known?.entries.get(name);
  if (!isInPieces(rollout.status, [codec.field])) return undefined;
  world.lists.attach(rollout);
  return (listOf(codec, rollout.status) ?? world.lists.latest(rollout, codec))?.entries.get(name);
}
