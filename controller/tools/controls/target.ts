/** Reads the object that controls are written to: a set's ApplicationSetRollout, or the LaneRollout of one of its lanes. */
import { APPLICATION_SETS, type ApplicationSet } from '../../api/applicationset.ts';
import { rolloutRefOf, type LaneRollout } from '../../api/lane.ts';
import { ROLLOUTS, type ApplicationSetRollout, type RolloutSpec, type RolloutStatus } from '../../api/rollout.ts';
import { reconcileErrorOf } from '../../api/set-report.ts';
import { changedStatus, type ListField } from '../../api/stored/lists.ts';
import type { KubeApi } from '../../kube/api.ts';
import { isLaneOf, listLanes, noneIfForbidden } from '../lookup/lanes.ts';
import { isOfEarlierSet, setUidOf } from '../lookup/ownership.ts';
import { ONLY_STANDINGS, withPieces } from '../lookup/pieces.ts';
import { standingsIn } from '../lookup/standings.ts';
import { Refusal, refuse, type Control, type SetRef } from './control.ts';
import { hasHold } from './edit.ts';
import { isRequest } from './requests.ts';
import { noSuchLane } from './unknown-lane.ts';

/** These concern no single Application, so they work at once in a large set, even if its pieces can't be read. */
const STOPS: Control['action'][] = ['pause', 'abort'];

export class NoSuchSet extends Refusal {}
/** The set exists, and no controller has made its ApplicationSetRollout. */
export class NoRollout extends Refusal {}
/** A request for a set with lanes names no lane. */
export class NeedsLane extends Refusal {
  constructor(readonly rollout: ApplicationSetRollout) {
    super('the set has lanes, and each has releases of its own. Name a lane');
  }
}

export interface Target extends Required<Pick<ApplicationSetRollout, 'metadata' | 'spec'>> {
  /** It has a lane if the object is a LaneRollout. */
  set: SetRef;
  status: RolloutStatus & { setDeleted: boolean };
  /** The uid of the ApplicationSet. */
  uid: string;
  /** For a LaneRollout: the spec of the set's ApplicationSetRollout. */
  setSpec?: RolloutSpec;
  /** For an ApplicationSetRollout: the lanes that the controls have a bearing on, as far as the caller may list them. */
  lanes: LaneRollout[];
}

/** The hold of an Application and the approval of a deletion go to the set, even if `ref` has a lane. */
export async function readTarget(api: KubeApi, ref: SetRef, controls: Control[]): Promise<Target> {
  const { namespace, name, lane } = ref;
  const lists = controls.every(({ action }) => STOPS.includes(action)) ? [] : ONLY_STANDINGS;
  const whole = await readSet(api, { namespace, name }, lists);
  const { setDeleted } = whole.status;
  if (lane === undefined) {
    if (whole.status.lanes && controls.some(isRequest)) {
      throw setDeleted ? new Refusal('the set has been deleted') : new NeedsLane(whole);
    }
    const bearsOnLanes = controls.some(({ action }) => action !== 'pause' && action !== 'approveDeletions');
    return { ...whole, lanes: bearsOnLanes && !setDeleted ? await listLanes(api, whole).catch(noneIfForbidden) : [] };
  }
  if (setDeleted)
    refuse('the set has been deleted, and only the controls of the whole set still count; leave --lane out');
  const rollout = await withPieces(api, await readLane(api, whole, lane), lists);
  const { metadata, spec, status = refuse('the controller has yet to report on this lane') } = rollout;
  for (const { action, application } of controls) {
    const isElsewhere =
      application && !standingsIn(status).has(application) && standingsIn(whole.status).has(application);
    if (isElsewhere) refuse(`${application} is in another lane; leave --lane out to ${action} it there`);
  }
  if (controls.every((control) => isForWholeSet(control, spec))) return { ...whole, lanes: [rollout] };
  return { ...whole, set: ref, metadata, spec, status: changedStatus(status, { setDeleted }), setSpec: whole.spec };
}

function isForWholeSet(control: Control, laneSpec: RolloutSpec): boolean {
  const { action, application } = control;
  if (action === 'hold' || action === 'unhold') return application !== undefined && !hasHold(laneSpec, control);
  return action === 'approveDeletions';
}

async function readLane(api: KubeApi, whole: Target, lane: string): Promise<LaneRollout> {
  if (!whole.status.lanes) throw noSuchLane(lane, undefined);
  const rollout = await api.get<LaneRollout>(rolloutRefOf({ ...whole.set, lane }));
  if (rollout && isLaneOf(whole, rollout)) return rollout;
  const others = await listLanes(api, whole, []).catch(noneIfForbidden);
  throw noSuchLane(
    lane,
    others.map(({ spec }) => spec.lane),
  );
}

/**
 * Reads the set too, because the rollout's status may be out of date. A user who may edit the rollout may lack the
 * right to read the set.
 */
async function readSet(api: KubeApi, ref: SetRef, lists: readonly ListField[]): Promise<Target> {
  const [rollout, set] = await Promise.all([
    api.get<ApplicationSetRollout>({ resource: ROLLOUTS, ...ref }).then((found) => withPieces(api, found, lists)),
    api.get<ApplicationSet>({ resource: APPLICATION_SETS, ...ref }).catch(() => 'unknown' as const),
  ]);
  const known = set === 'unknown' ? undefined : set;
  if (!rollout?.status) {
    throw set ? noRollout(known) : new NoSuchSet(`there is no such ApplicationSet in namespace ${ref.namespace}`);
  }
  if (known && isOfEarlierSet(rollout, known)) {
    refuse('the set has been deleted and made again, and the controller has yet to take up the new one');
  }
  const { metadata, spec = {}, status } = rollout;
  const setDeleted =
    set === 'unknown' ? status.setDeleted === true : !set || set.metadata.deletionTimestamp !== undefined;
  const uid = known?.metadata.uid ?? setUidOf(rollout) ?? '';
  return { set: ref, metadata, spec, status: changedStatus(status, { setDeleted }), uid, lanes: [] };
}

function noRollout(set: ApplicationSet | undefined): Refusal {
  const why = (set && reconcileErrorOf(set)) ?? 'controls need a RollingSync set that rollingsync manages';
  return new NoRollout(`there is no ApplicationSetRollout: ${why}`);
}
