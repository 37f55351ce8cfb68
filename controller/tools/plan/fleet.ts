/** The Applications that a namespace would have once the files are applied, which is where prerequisites are looked for. */
import type { Application, Destination } from '../../api/application.ts';
import type { ApplicationSet } from '../../api/applicationset.ts';
import type { PolicySpec } from '../../api/policy.ts';
import type { Clusters } from '../../argocd/clusters.ts';
import { laneOf } from '../../rollout/topology/lanes.ts';
import { clusterOf, type InLane } from '../../rollout/topology/prerequisites.ts';
import { stepOf, UNSELECTED, type Labelled, type Step } from '../../rollout/topology/steps.ts';

/** An Application as a generator, a file or the cluster describes it. */
export interface Described extends Labelled {
  destination?: Destination;
  /** Absent for a plain Application. */
  set?: string;
  /** The name of the deleted set that left this Application behind. */
  deletedSet?: string;
}

export type FleetApplication = InLane & Pick<Described, 'set' | 'deletedSet'>;

/** A set whose order is judged: one in the files, or one in the cluster whose policy is in the files. */
export interface Rollout {
  set: ApplicationSet;
  steps: Step[];
  /** Empty if the set has no policy in force. */
  policy: PolicySpec;
  /** The set names a policy that is missing or invalid. */
  isPolicyUnknown?: boolean;
  applications: Described[];
  /** The live Applications that applying the set would delete. */
  dropped?: Described[];
}

export interface Fleet {
  /** The Applications of each rollout, in the order of their names. */
  members: Map<Rollout, FleetApplication[]>;
  all: FleetApplication[];
  dropped: Map<Rollout, FleetApplication[]>;
}

export function describe({ metadata, spec }: Application, set?: string): Described {
  return { name: metadata.name, labels: metadata.labels ?? {}, destination: spec.destination, set };
}

/** The rollouts are those of one namespace. They replace `others` of the same set or name, as later `others` do earlier ones. */
export function fleetOf(rollouts: Rollout[], others: Described[], clusters: Clusters): Fleet {
  const locate = ({ destination, ...application }: Described, rollout?: Rollout): FleetApplication => ({
    ...application,
    cluster: clusterOf(destination, clusters),
    step: rollout ? stepOf(rollout.steps, application.labels) : UNSELECTED,
    lane: rollout?.policy.lanes && laneOf(application.labels, rollout.policy.lanes.by),
  });
  const members = new Map(
    rollouts.map((rollout) => [
      rollout,
      rollout.applications.map((one) => locate(one, rollout)).sort((a, b) => (a.name < b.name ? -1 : 1)),
    ]),
  );
  const replaced = new Set<string | undefined>(rollouts.map(({ set }) => set.metadata.name));
  const all = [
    ...others.filter(({ set }) => !replaced.has(set)).map((one) => locate(one)),
    ...[...members.values()].flat(),
  ];
  const dropped = new Map(rollouts.map((rollout) => [rollout, rollout.dropped?.map((one) => locate(one)) ?? []]));
  return { members, dropped, all: [...new Map(all.map((one) => [one.name, one])).values()] };
}
