/** Which lanes the controls of a command go to. */
import type { LaneRollout } from '../../api/lane.ts';
import type { ApplicationSetRollout } from '../../api/rollout.ts';
import type { KubeApi } from '../../kube/api.ts';
import { nearest } from '../../lib/spelling.ts';
import { isLaneOf, lanesQuery, listLanes } from '../lookup/lanes.ts';
import type { SetControls } from './cluster-holds.ts';
import { refuse, type Control, type SetRef } from './control.ts';
import { chooseLanes } from './lane-choice.ts';

/** For requests that name no lane, in a set that has lanes. */
export async function inferLanes(
  api: KubeApi,
  { set, controls }: SetControls,
  rollout: ApplicationSetRollout,
): Promise<SetControls[]> {
  const chosen = chooseLanes(controls, await listLanes(api, rollout), rollout.spec);
  return chosen.map(({ lane, controls: own }) => ({ set: { ...set, lane }, controls: own }));
}

export function inNamedLanes(set: SetRef, controls: Control[], lanes: string[]): SetControls[] {
  if (lanes.length > 1 && controls.some(({ application }) => application !== undefined))
    refuse('an Application is in only one lane, so leave --lane out');
  return lanes.length > 0 ? lanes.map((lane) => ({ set: { ...set, lane }, controls })) : [{ set, controls }];
}

/**
 * For `--lane` with many sets: the lanes with these names, in each set that has them. A name that no set has is refused, since it
 * is probably mistyped.
 */
export async function lanesAmong(api: KubeApi, rollouts: ApplicationSetRollout[], names: string[]): Promise<SetRef[]> {
  const split = rollouts.filter(({ status }) => status?.lanes);
  if (split.length === 0) refuse('none of these sets has lanes, so leave --lane out');
  const namespaces = [...new Set(split.map(({ metadata }) => metadata.namespace ?? ''))];
  const lanesIn = (namespace: string): Promise<Required<SetRef>[]> =>
    api.select(lanesQuery({ namespace }), (lane: LaneRollout) =>
      split.some((rollout) => isLaneOf(rollout, lane))
        ? { namespace, name: lane.spec.applicationSet, lane: lane.spec.lane }
        : undefined,
    );
  const all = (await Promise.all(namespaces.map(lanesIn))).flat();
  const known = new Set(all.map(({ lane }) => lane));
  for (const name of names.filter((one) => !known.has(one))) {
    const meant = nearest(name, known);
    refuse(`none of these sets has a lane ${JSON.stringify(name)}${meant ? `; did you mean "${meant}"?` : ''}`);
  }
  return all.filter(({ lane }) => names.includes(lane));
}
