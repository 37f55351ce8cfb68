/** Writes controls to the cluster. */
import { rolloutRefOf } from '../../api/lane.ts';
import type { ApplicationSetRollout, Request, RolloutStatus } from '../../api/rollout.ts';
import { hasStatus, type KubeApi } from '../../kube/api.ts';
import type { Connection } from '../../kube/connection.ts';
import { whoAmI as reviewSelf } from '../../kube/discovery.ts';
import { releaseInFlight } from '../../rollout/release/in-flight.ts';
import { attemptOf } from '../../rollout/release/release.ts';
import { membersOfStep } from '../lookup/standings.ts';
import { refuse, type Control, type Seen, type SetRef, type Signer } from './control.ts';
import { clustersAmong, destinationsIn, destinationsInLane } from './cluster-holds.ts';
import { cautionsFor, editForAll, type Edit, type Destinations } from './edit.ts';
import { cautionsInLanes, keptByLanes, refuseHoldOfLanes } from './lane-effects.ts';
import { releaseFor, stateOf, stepToApprove } from './release-choice.ts';
import { isRequest } from './requests.ts';
import { readTarget } from './target.ts';

const CONFLICT_ATTEMPTS = 10;

export interface Applied extends Pick<Edit, 'summary'> {
  /** The requests that were added, as they are stored. A pause or a hold adds none. */
  requests: Request[];
  cautions: string[];
  /** What was written. It has no lane if the control went to the whole set. */
  set: SetRef;
  setDeleted: boolean;
  /** False if the spec already said so. */
  changed: boolean;
  rolloutUid: string | undefined;
  generation: number;
}

export function whoAmI(connection: Connection): Promise<Signer> {
  return reviewSelf(connection).catch(() => ({}));
}

/**
 * Writes all the controls in one edit, or fails with a `Refusal` or an `ApiError`. The edit applies only to the version
 * of the rollout that it was checked against. After a conflict it is checked again, and each control still refers to
 * the release and step that were read first. `readTarget` says which object a control with a lane goes to.
 */
export async function applyControls(
  api: KubeApi,
  ref: SetRef,
  asked: Control[],
  { signer = {}, seen, destinations: known }: { signer?: Signer; seen?: Seen; destinations?: Destinations },
): Promise<Applied> {
  const holdsCluster = asked.some(({ action, cluster }) => action === 'hold' && cluster);
  const destinations =
    known ?? (holdsCluster ? (await destinationsIn(api, ref.namespace, ref.name))?.(ref.name) : undefined);
  let controls: Control[] | undefined;
  for (let attempt = 1; ; attempt++) {
    const { set, metadata, spec, status, uid, setSpec, lanes } = await readTarget(api, ref, asked);
    const { setDeleted } = status;
    const clusters =
      destinations && clustersAmong(set.lane === undefined ? destinations : destinationsInLane(destinations, status));
    if (seen) refuseOtherSet(seen, { uid, setDeleted });
    controls ??= asked.map((control) => withDefaultsFrom(status, control));
    const found = seenIn(status, uid, controls);
    seen ??= { ...found, members: undefined };
    refuseHoldOfLanes(controls, spec, lanes);
    const { change, summary } = editForAll(controls, {
      spec,
      setSpec,
      status,
      clusters,
      signer,
      generation: metadata.generation,
      now: Date.now(),
    });
    refuseOtherSubject(seen, found, controls);
    try {
      const patch = { metadata: { resourceVersion: metadata.resourceVersion }, spec: change };
      const stored = change && (await api.patch<ApplicationSetRollout>(rolloutRefOf(set), patch));
      const requests = (change?.requests && stored?.spec?.requests?.slice(-controls.length)) ?? [];
      const { generation = 1, uid: rolloutUid } = stored?.metadata ?? metadata;
      return {
        set,
        setDeleted,
        summary: summary + keptByLanes(controls, lanes),
        requests,
        cautions: status.lanes
          ? cautionsInLanes(controls, lanes, destinations)
          : cautionsFor(controls, status, destinations),
        changed: change !== undefined,
        rolloutUid,
        generation,
      };
    } catch (error) {
      if (!hasStatus(error, 409) || attempt === CONFLICT_ATTEMPTS) throw error;
    }
  }
}

export interface Preview {
  /** Each names its release, attempt and step. */
  controls: Control[];
  status: RolloutStatus;
  seen: Seen;
}

/** What `applyControls` would do now, for a person to confirm. Fails with the same `Refusal`, and writes nothing. */
export async function previewControls(api: KubeApi, set: SetRef, asked: Control[], signer?: Signer): Promise<Preview> {
  const { spec, status, uid, setSpec } = await readTarget(api, set, asked);
  const controls = asked.map((control) => withDefaultsFrom(status, control));
  editForAll(controls, { spec, status, setSpec, signer, now: Date.now() });
  return { controls, status, seen: seenIn(status, uid, controls) };
}

function seenIn(status: RolloutStatus, uid: string, controls: Control[]): Seen {
  const starts = controls.filter(isRequest).map(({ release }) => releaseInFlight(status, release)?.startedAt);
  const members = controls.flatMap(({ step }) => (step === undefined ? [] : membersOfStep(status, step)));
  return {
    uid,
    setDeleted: status.setDeleted,
    startedAt: starts.join() || undefined,
    members: members.join() || undefined,
  };
}

function refuseOtherSet(seen: Seen, found: Seen): void {
  if (seen.uid !== found.uid) refuse('the set has been deleted and made again; look at it before you decide');
  if (found.setDeleted && !seen.setDeleted) refuse('the set has been deleted since; look at it before you decide');
}

function refuseOtherSubject(seen: Seen, found: Seen, controls: Control[]): void {
  if ((seen.startedAt ?? found.startedAt) !== found.startedAt) {
    refuse(`release ${controls[0]?.release} is another with the same number; look at it before you decide`);
  }
  if (found.members !== undefined && (seen.members ?? found.members) !== found.members) {
    const steps = controls.flatMap(({ step }) => step ?? []).join(' or ');
    refuse(`the Applications of step ${steps} have changed; look at it before you decide`);
  }
}

/** Fills in the release, attempt, step and token from the rollout's status, where the control doesn't name them. */
function withDefaultsFrom(status: RolloutStatus, control: Control): Control {
  if (!isRequest(control)) return { ...control, token: control.token ?? status.heldDeletion?.token };
  const release = releaseFor(control, status);
  return {
    ...control,
    action: control.action === 'retry' && stateOf(status, release) === 'rollingBack' ? 'retryRollback' : control.action,
    release: release.id,
    attempt: control.attempt ?? attemptOf(release),
    step: control.step ?? (control.action === 'approve' ? stepToApprove(status, release) : undefined),
  };
}
