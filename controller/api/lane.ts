/** The LaneRollout: what an ApplicationSetRollout is to a set, it is to one lane. `lane-schema.ts` defines its fields. */
import type { Resource } from './kubernetes.ts';
import { ROLLOUTS, type ApplicationSetRollout, type RolloutSpec } from './rollout.ts';
import { laneRolloutNameOf } from './names.ts';

export const LANE_ROLLOUTS: Resource = { ...ROLLOUTS, plural: 'lanerollouts', kind: 'LaneRollout' };

/** The lane of the Applications that lack a label of `lanes.by`. No label value begins with an underscore. */
export const UNLABELLED_LANE = '_unlabelled';

/** It has the label `SET_DIGEST_LABEL`, and its set's ApplicationSetRollout owns it. */
export interface LaneRollout extends ApplicationSetRollout {
  spec: RolloutSpec & { applicationSet: string; lane: string };
}

/** Where the releases and the controls of a set are, or those of one of its lanes. */
export function rolloutRefOf({ namespace, name, lane }: { namespace?: string; name: string; lane?: string }): {
  resource: Resource;
  namespace: string;
  name: string;
} {
  return lane === undefined
    ? { resource: ROLLOUTS, namespace: namespace ?? '', name }
    : { resource: LANE_ROLLOUTS, namespace: namespace ?? '', name: laneRolloutNameOf(name, lane) };
}

/** A copy under another name is not the lane's, and is ignored. */
export function hasItsLanesName({ metadata, spec }: LaneRollout): boolean {
  return metadata.name === laneRolloutNameOf(spec.applicationSet, spec.lane);
}
