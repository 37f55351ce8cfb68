/** What may happen to the Applications once their set has been deleted, whether or not it is made again. */
import { DELETED_SET_ANNOTATION } from '../../controller/api/deletion-guard.ts';
import { MARKERS, ROLLOUTS } from './api-server.ts';
import { SET } from './design.ts';
import type { Cascade } from './garbage-collector.ts';
import type { View } from './knowledge.ts';
import { isHeld } from './requests.ts';
import type { Simulation } from './simulation.ts';

export class SetDeletion {
  /** How the set was deleted, and the uids of the Applications that nobody had given up before. */
  deleted?: { cascade: Cascade; applications: string[] };
  /** What the controller has had the time to guard: these Applications, under this ApplicationSetRollout. */
  private guarded?: { rollout; applications: string[] };

  constructor(private readonly simulation: Simulation) {}

  begin(cascade: Cascade) {
    // Whoever deletes one owner with its dependents, and orphans them from the other, has asked for their deletion.
    const owners = [this.simulation.set, this.rollout].map((owner) => owner?.metadata.uid);
    const kept = this.simulation.applications.filter(({ metadata: { ownerReferences = [] } }) =>
      ownerReferences.every(({ uid }) => owners.includes(uid)),
    );
    this.deleted = { cascade, applications: kept.map(({ metadata }) => metadata.uid) };
    if (this.guarded?.rollout.metadata.uid !== this.rollout?.metadata.uid) this.guarded = undefined;
  }

  caughtUp({ told }: View) {
    const { process, applications } = this.simulation;
    const known = applications.filter(({ metadata }) => told.get(metadata.name) >= Number(metadata.resourceVersion));
    const rollout = process.rollouts.get(SET);
    if (!this.deleted && rollout) this.guarded = { rollout, applications: known.map(({ metadata }) => metadata.uid) };
  }

  /** The garbage collector knows no order and no pause, so it must never get an Application that is guarded for one of those. */
  judgeCollection(application) {
    const { name, uid } = application.metadata;
    this.judgeOrphan(application);
    if (!this.deleted) return this.fail(`${name} is collected though its set exists`);
    if (!this.guarded?.applications.includes(uid)) return;
    const { spec: controls = {}, metadata } = this.guarded.rollout;
    const lifted = this.simulation.liftedAt > Number(metadata.resourceVersion);
    if (!lifted && controls.paused) this.fail(`${name} is collected during a pause`);
    if (!lifted && isHeld(name, { controls })) this.fail(`${name} is collected while it is held`);
    this.judgeGuards(application);
  }

  /** The controller knows of the deletion, and deletes an Application. */
  judgeDeletion(application) {
    this.judgeOrphan(application);
    if (this.guarded?.applications.includes(application.metadata.uid)) this.judgeGuards(application);
  }

  /** What is left over, or untrue in the status, once nothing moves any more. */
  problemAtRest(): string | undefined {
    const { set, applications, status, controls, setup, api } = this.simulation;
    if (set && !set.metadata.deletionTimestamp) return this.problemInAdoption();
    const ending = applications.some(({ metadata }) => metadata.deletionTimestamp);
    const left = applications.filter(({ metadata }) => !metadata.deletionTimestamp);
    if (this.deleted.cascade === 'orphan') {
      const owned = left.find(({ metadata }) => metadata.ownerReferences?.length > 0);
      if (owned) return `${owned.metadata.name} was orphaned, and still has an owner`;
      return set && 'the set never goes';
    }
    if (applications.length === 0) {
      if (set || this.rollout || api.list(MARKERS).length > 0) return 'something of the set outlasts its Applications';
    }
    if (left.length === 0) return undefined;
    const causes = {
      Paused: controls.paused,
      Held: left.some(({ metadata }) => isHeld(metadata.name, { controls })),
      DeletionHeld: setup.protect && status?.heldDeletion,
      Deleting: ending,
    };
    if (status?.setDeleted && causes[status.reason]) return undefined;
    return `${left[0].metadata.name} outlives its set, and the status gives no true cause: ${status?.message}`;
  }

  private problemInAdoption() {
    const { set, status, applications, targets = [] } = this.simulation;
    if (!status || status.setDeleted) return 'the set has been made again, and the status does not know';
    const stray = applications.find(
      ({ metadata: { name, deletionTimestamp, ownerReferences = [], annotations = {} } }) =>
        targets.some((target) => target.name === name) &&
        !deletionTimestamp &&
        (DELETED_SET_ANNOTATION in annotations || !ownerReferences.some(({ uid }) => uid === set.metadata.uid)),
    );
    const exempt = stray && isHeld(stray.metadata.name, this.simulation);
    return stray && !exempt ? `the set that was made again has not adopted ${stray.metadata.name}` : undefined;
  }

  private judgeOrphan({ metadata: { name, uid } }) {
    const { cascade, applications } = this.deleted ?? {};
    if (cascade === 'orphan' && applications.includes(uid)) this.fail(`${name} is deleted despite --cascade=orphan`);
  }

  private judgeGuards(application) {
    const { name, uid } = application.metadata;
    const { setup, guarantees } = this.simulation;
    if (setup.protect && !guarantees.deletions.isConfirmed(uid)) this.fail(`${name} is deleted though it is protected`);
    const others = this.simulation.applications.filter((one) => this.guarded.applications.includes(one.metadata.uid));
    guarantees.deletions.judgeOrder(application, others);
    guarantees.prerequisites.judgeDeletion(name, others);
  }

  private get rollout() {
    return this.simulation.api.get(ROLLOUTS, SET);
  }

  private fail(message: string) {
    this.simulation.guarantees.fail('set deletion', message);
  }
}
