/** Turning lanes on or off, and moving an Application between them, must sync nothing and open no gate. */
import { isDeepStrictEqual } from 'node:util';
import { revisionsOf } from '../argocd.ts';
import { branchesOf, laneByLabels, SET, valuesOf } from '../design.ts';
import { short } from '../git.ts';
import { Guarantees } from '../guarantees.ts';
import { RETRIES, type View } from '../knowledge.ts';
import { attemptIn, isHeld } from '../requests.ts';
import type { Simulation } from '../simulation.ts';

export class Regrouping {
  /** By lane: its status before the set's reconciler gave it Applications, until the lane's judges have seen the new one. */
  private readonly received = new Map<Simulation, object | undefined>();
  /** The revisions of the controller's last sync of each Application, in whichever lane. */
  private readonly synced = new Map<string, string[]>();

  constructor(private readonly simulation: Simulation) {}

  /** The set's reconciler has written or deleted a LaneRollout. */
  noteWrite(before, after) {
    const { lanes, status, clock } = this.simulation;
    const lane = lanes.named((after ?? before).spec.lane);
    if (!after) {
      clock.note(`  controller deletes lane ${lane.lane}`);
      return lanes.forget(lane.lane);
    }
    if (!after.status?.release || isDeepStrictEqual(before?.status, after.status)) return;
    clock.note(
      `  controller gives lane ${lane.lane} release ${after.status.release.id} (${after.status.release.cause})`,
    );
    if (status.release) return this.split(lane, status);
    if (!this.received.has(lane)) this.received.set(lane, before?.status);
    lane.guarantees.gates.shownTargets = undefined;
  }

  /** The set's status has lost its release to the lanes. A request that it has heard of must not get lost with it. */
  judgeSplit(view: View) {
    this.simulation.guarantees.requests.judgeRequestsSettled('each lane', view, view.status);
  }

  /** The set's status has a release again, or has no lanes any more. */
  judgeMerge(after) {
    const { simulation } = this;
    for (const lane of simulation.lanes.stored) this.judgeLeaving('every Application', lane);
    simulation.guarantees.continueFrom(new Guarantees(simulation));
    if (after.release) this.noteRevisions(simulation, after.release);
  }

  /** Called when the lane's next reconcile begins, by which time it is known which Applications have come. */
  noteArrivals(lane: Simulation) {
    if (!this.received.has(lane)) return;
    const { guarantees, process, stored } = lane;
    const [before, { status }] = [this.received.get(lane), process.rollouts.get(stored.name)];
    if (status?.release?.id === before?.release?.id) return;
    this.received.delete(lane);
    this.noteRevisions(lane, status.release);
    guarantees.judgeStatus(guarantees.knowledge.view(), before, status);
  }

  judgeMove(name: string, left: Simulation) {
    const { guarantees } = left;
    this.simulation.clock.note(`  controller takes ${name} out of lane ${left.lane}`);
    if (guarantees.gates.shownTargets?.some((target) => target.name === name)) this.judgeLeaving(name, left);
    guarantees.deliveries = guarantees.deliveries.filter((delivery) => delivery.name !== name);
  }

  lastSynced(name: string) {
    return this.synced.get(name);
  }

  judgeSync({ metadata: { name }, operation: { sync } }, { release, actions }: View) {
    const { git, setup, argo } = this.simulation;
    const [last, pins] = [this.synced.get(name), revisionsOf(sync)];
    this.synced.set(name, pins);
    const asked = actions.some(({ action }) => [...RETRIES, 'Rollback', 'Promote'].includes(action));
    if (release?.cause !== 'Regrouped' || asked) return;
    const branches = branchesOf(setup, name);
    const isOlder = (branch: string, at: number) =>
      git.reflog.get(branch).lastIndexOf(pins[at]) < git.reflog.get(branch).indexOf(last?.[at]);
    if (branches.some(isOlder)) this.fail(`${name} goes back from ${short(last)} to ${short(pins)}`);
    const { deployment } = argo.applications.get(name);
    const isNewest = branches.every((branch, at) => git.tip(branch) === pins[at]);
    const unchanged = isDeepStrictEqual(deployment.applied, git.render(name, valuesOf(sync), pins));
    const unsure =
      deployment.inDoubt || deployment.lastSyncFailed || deployment.hooksSkipped || deployment.drifted.size > 0;
    if (isNewest && unchanged && !unsure) this.fail(`${name} is synced, though only its lane has changed`);
  }

  /** The lanes are those that the policy and the labels ask for, or a lane that has to finish first is named. */
  problemAtRest() {
    const { policy, status, lanes, targets } = this.simulation;
    const by = policy.spec.lanes?.by;
    const misplaced = (targets ?? []).find(
      ({ name, labels }) => lanes.laneOf(name, labels) !== laneByLabels(labels, by),
    );
    const isDone = lanes.areOn ? isDeepStrictEqual(by, status.lanes.by) && !misplaced : !by && !status.lanes;
    const warning = status.warnings.find(({ reason }) => reason === 'LaneChangeWaits');
    if (isDone) return warning && `nothing is left to regroup, and the status says: ${warning.message}`;
    if (!warning) return 'the lanes are not those of the policy and the labels, and nothing says why';
    if (!lanes.areOn) return status.phase === 'Completed' ? 'the set is complete, and gets no lanes' : undefined;
    const named = lanes.stored.find(({ lane }) => warning.message.includes(`Lane ${lane} `));
    const { spec, status: own } = named?.rollout ?? {};
    const isBusy = named && (own.phase !== 'Completed' || spec.paused || spec.holds?.length || this.hasLeftOut(named));
    return isBusy ? undefined : `no lane is busy, and the status says: ${warning.message}`;
  }

  private hasLeftOut({ status, guarantees }: Simulation) {
    const skips = attemptIn(status.release.actions ?? []).currentActions.some(({ action }) => action === 'Skip');
    return skips || guarantees.manualSyncs.size > 0 || status.warnings.some(({ reason }) => reason === 'LeftBehind');
  }

  /** The lane goes on with the set's release. What held that release up may now be in another lane, so a person must decide. */
  private split(lane: Simulation, { phase, step = 1, release }) {
    const { guarantees } = lane;
    guarantees.continueFrom(this.simulation.guarantees);
    lane.monitoring.continueFrom(this.simulation.monitoring);
    guarantees.deliveries = guarantees.deliveries.filter(({ name }) => lane.has(name));
    guarantees.gates.shownTargets = undefined;
    // They were made in the set's spec, and the lane's has generations of its own.
    for (const asked of guarantees.requests.asked) asked.void ||= !asked.takenIn;
    if (phase !== 'Completed' && !attemptIn(release.actions ?? []).stop)
      guarantees.suspicion.noteSplit(release.id, step);
  }

  /** Whatever keeps a change from an Application in its lane would not do so in another. */
  private judgeLeaving(name: string, { lane }: Simulation) {
    const obstacles = this.simulation.lanes.heard
      .filter(({ spec }) => spec?.lane === lane)
      .map(({ spec, status: { release } = {} }) => {
        if (spec.paused || isHeld(name, { controls: spec })) return ' despite its pause or hold';
        const finished = release?.completedAt && !attemptIn(release.actions ?? []).stop;
        return release && !finished && `, whose release ${release.id} has not completed`;
      });
    if (obstacles.length > 0 && obstacles.every(Boolean)) this.fail(`${name} leaves lane ${lane}${obstacles[0]}`);
  }

  /** A release that follows a regrouping has revisions that other lanes have read from Git. */
  private noteRevisions({ guarantees: { knowledge } }: Simulation, { id, sources }) {
    const reading = new Map<string, number>();
    for (const { targetRevision: branch, revision } of sources) {
      if (!knowledge.everRead.has(revision)) this.fail(`release ${id} of ${SET} is at a commit that Git never gave`);
      reading.set(branch, this.simulation.git.reflog.get(branch).indexOf(revision));
    }
    knowledge.readings.push(reading);
  }

  private fail(message: string) {
    this.simulation.guarantees.fail('regrouping', message);
  }
}
