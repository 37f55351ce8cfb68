/** Reads what another set or lane has stored about one of its Applications. It may be another shard's. */
import { guardedSetOf } from '../../api/deletion-guard.ts';
import type { Prerequisite } from '../../api/policy.ts';
import type { ApplicationProgress, ApplicationSetRollout, RolloutStatus } from '../../api/rollout.ts';
import type { Ledger } from '../../api/stored/app-state.ts';
import { LEDGER } from '../../api/stored/ledger.ts';
import { laneRolloutNameOf } from '../../api/names.ts';
import type { ListCodec } from '../../api/stored/list.ts';
import { isInPieces, listOf } from '../../api/stored/lists.ts';
import { STANDINGS } from '../../api/stored/standings.ts';
import { areSame } from '../../lib/json.ts';
import type { SortedMap } from '../../lib/sorted-map.ts';
import type { NeighboursRollout } from '../../rollout/prerequisites/neighbours.ts';
import { laneOf } from '../../rollout/topology/lanes.ts';
import type { Labelled, Labels } from '../../rollout/topology/steps.ts';
import { policyOf } from '../world/policy.ts';
import { rolloutOfSet, type World } from '../world/world.ts';

const LANE_NAMES = new WeakMap<Labels, { set: string; by: string[]; name: string }>();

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

/** What one ApplicationSetRollout or LaneRollout has stored. */
export interface StoredRollout extends Pick<NeighboursRollout, 'isOutdated' | 'template'> {
  /** Absent for a lane that has no LaneRollout yet. */
  name?: string;
  status?: RolloutStatus;
  /** Its pieces could not be read, or it has been written since. The lists are then those of an earlier status. */
  isUnread: boolean;
  standings?: ReadonlyMap<string, ApplicationProgress>;
  ledger?: Ledger;
}

/** It lasts for one plan, in which it reads each object once. */
export class RolloutReader {
  private readonly parents = new Map<string, ApplicationSetRollout | undefined>();
  private readonly lanes = new Map<string, StoredRollout>();
  private readonly sets = new Map<string, StoredRollout>();

  /** `read` is given the name of each object that an answer rests on. */
  constructor(
    private readonly world: World,
    private readonly namespace: string,
    private readonly read: Set<string>,
  ) {}

  /** Returns nothing unless the Application is in a rollout's step. */
  rolloutWith(application: Labelled, set: string): StoredRollout | undefined {
    const { parents, sets } = this;
    if (!parents.has(set)) parents.set(set, rolloutOfSet(this.world, this.namespace, set));
    const parent = parents.get(set);
    this.read.add(set);
    if (!parent || parent.status?.reason === 'ProgressiveSyncsDisabled') return undefined;
    const { lanes, release } = parent.status ?? {};
    const isInLane = lanes !== undefined && !release;
    if (!isInLane && !sets.has(set)) sets.set(set, this.stored(parent, set));
    const own = isInLane ? this.laneWith(application, set, lanes.by) : sets.get(set);
    return own?.standings?.get(application.name)?.reason === 'Unselected' ? undefined : own;
  }

  /** An Application whose move waits is still in another lane than its labels say. */
  private laneWith({ name, labels }: Labelled, set: string, by: string[]): StoredRollout {
    const labelled = labelledLane(labels, set, by);
    const likely = this.lane(labelled, set);
    this.read.add(labelled);
    if (likely.standings?.has(name)) return likely;
    const all = this.world.lanes.of(this.namespace, set).map(({ metadata }) => this.lane(metadata.name, set));
    const lane = all.find(({ standings }) => standings?.has(name)) ?? likely;
    this.read.add(lane.name ?? labelled);
    return lane;
  }

  private lane(name: string, set: string): StoredRollout {
    const lane = this.lanes.get(name) ?? this.stored(this.world.lanes.get(this.namespace, name), set);
    this.lanes.set(name, lane);
    return lane;
  }

  private stored(rollout: ApplicationSetRollout | undefined, set: string): StoredRollout {
    const { world } = this;
    const { status } = rollout ?? {};
    const isUnread = isInPieces(status) && !world.lists.attach(rollout);
    const { metadata, spec } = world.sets.get(this.namespace, set) ?? {};
    const generation = metadata?.generation ?? this.parents.get(set)?.status?.observedSetGeneration;
    return {
      name: rollout?.metadata.name,
      status,
      isUnread,
      isOutdated:
        !status || isUnread || status.reason === 'LaneStarting' || status.observedSetGeneration !== generation,
      template: spec?.template.spec,
      standings: entriesOf(world, rollout, STANDINGS),
      ledger: entriesOf(world, rollout, LEDGER),
    };
  }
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

function entriesOf<V>(
  world: World,
  rollout: ApplicationSetRollout | undefined,
  codec: ListCodec<V>,
): SortedMap<V> | undefined {
  const known = listOf(codec, rollout?.status);
  if (known ?? !rollout) return known?.entries;
  return isInPieces(rollout.status, [codec.field]) ? world.lists.latest(rollout, codec)?.entries : undefined;
}
