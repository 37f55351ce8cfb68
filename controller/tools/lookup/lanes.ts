/** Finds the LaneRollouts of a set. */
import { isRolloutReference } from '../../api/deletion-guard.ts';
import { hasItsLanesName, LANE_ROLLOUTS, type LaneRollout } from '../../api/lane.ts';
import type { ApplicationSetRollout, RolloutSpec, RolloutStatus } from '../../api/rollout.ts';
import { SET_DIGEST_LABEL } from '../../api/snapshot.ts';
import { hasStatus, type KubeApi, type ListQuery } from '../../kube/api.ts';
import { digest } from '../../lib/digest.ts';
import { ONLY_STANDINGS, withPieces } from './pieces.ts';
import { standingsIn, unselectedIn } from './standings.ts';

const COLLATOR = new Intl.Collator('en', { numeric: true });

/** Without a name, the lanes of all sets. */
export function lanesQuery({ namespace, name }: { namespace?: string; name?: string }): ListQuery {
  const labelSelector = name === undefined ? SET_DIGEST_LABEL : `${SET_DIGEST_LABEL}=${digest(name)}`;
  return { resource: LANE_ROLLOUTS, namespace, labelSelector };
}

/** A LaneRollout outlives its ApplicationSetRollout for a moment, and says nothing of a new set with the same name. */
export function isLaneOf({ metadata }: ApplicationSetRollout, lane: LaneRollout): boolean {
  const { uid = metadata.uid } = lane.metadata.ownerReferences?.find(isRolloutReference) ?? {};
  const isOfSet = lane.metadata.namespace === metadata.namespace && lane.spec.applicationSet === metadata.name;
  return isOfSet && uid === metadata.uid && hasItsLanesName(lane);
}

/** Sorted by name. It makes no request for a set without lanes, which needs neither the CRD nor rights on it. */
export async function listLanes(
  api: KubeApi,
  rollout: ApplicationSetRollout,
  lists = ONLY_STANDINGS,
): Promise<LaneRollout[]> {
  if (!rollout.status?.lanes) return [];
  const lanes = await api.list<LaneRollout>(lanesQuery(rollout.metadata));
  const own = lanes.filter((lane) => isLaneOf(rollout, lane)).map((lane) => withPieces(api, lane, lists));
  return (await Promise.all(own)).sort((a, b) => compareLaneNames(a.spec.lane, b.spec.lane));
}

/** For a `catch`: someone whose role is older than lanes can still resume the whole set, or hold a cluster. */
export function noneIfForbidden(error: unknown): LaneRollout[] {
  if (hasStatus(error, 403)) return [];
  throw error;
}

/** `eu-2` comes before `eu-10`. */
export function compareLaneNames(a: string, b: string): number {
  return COLLATOR.compare(a, b);
}

/** The lane of each Application, by the Application's name. After a label change, that may still be the old lane. */
export function lanesByApplication(lanes: LaneRollout[]): Map<string, string> {
  const found = new Map<string, string>();
  for (const { spec, status } of lanes) {
    for (const name of status ? [...standingsIn(status).keys(), ...unselectedIn(status)] : [])
      found.set(name, spec.lane);
  }
  return found;
}

/** The lane's own requests, with the pause and the holds of both the lane and its set. */
export function specInForce(lane: RolloutSpec, set: RolloutSpec | undefined): RolloutSpec {
  if (!set) return lane;
  const paused = lane.paused === true || set.paused === true;
  return { ...lane, paused, holds: [...(set.holds ?? []), ...(lane.holds ?? [])] };
}

/** Something is wrong with the whole set, such as its policy. Its lanes then stand still, with their last status. */
export function stopsAllLanes({ phase, reason, lanes }: Pick<RolloutStatus, 'phase' | 'reason' | 'lanes'>): boolean {
  const isOwnVerdict = lanes !== undefined && lanes.worst === undefined && phase !== 'Completed';
  return isOwnVerdict && reason !== 'DeletionHeld' && reason !== 'LaneStarting' && reason !== 'Paused';
}
