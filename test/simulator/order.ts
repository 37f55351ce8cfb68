/** Whether it was an Application's turn: G1, G2 and G4, with the soak, the checks and the failure budget. */
import { SECOND } from './clock.ts';
import { slotsOf, SOAK_MS, type Target } from './design.ts';
import { holds, short } from './git.ts';
import type { Delivery } from './guarantees.ts';
import { actionsIn, type Snapshot, type Reading, type View } from './knowledge.ts';
import type { Simulation } from './simulation.ts';

type Pins = Map<string, string>;

export class Order {
  /** How each Application stood whenever a release was called complete. */
  readonly completions: { version: number; startedAt: string; exempt: string[]; snapshots: Map<string, Snapshot[]> }[] =
    [];

  constructor(private readonly simulation: Simulation) {}

  private get guarantees() {
    return this.simulation.guarantees;
  }

  noteCompletion(view: View, release) {
    const { knowledge, gates } = this.guarantees;
    const snapshots = new Map((view.targets ?? []).map(({ name }) => [name, knowledge.since(view, name)]));
    // A status that could not be written at first may come after an Application has joined.
    const late = Date.parse(release.completedAt) < this.simulation.clock.now;
    const known = ({ name }: Target) => !late || knowledge.all(name).length > 0;
    const targets = (view.targets ?? []).filter((target) => target.step !== Infinity && known(target));
    // The view was taken before this status added the newest actions.
    const withActions = { ...view, ...actionsIn(release) };
    const blocker = targets.length > 0 && this.blockerAmong(targets, withActions, new Map());
    if (blocker) this.guarantees.fail('G5', `the release is called complete, though ${blocker}`);
    const exempt = [...snapshots.keys()].filter((name) => gates.isExempt(name, withActions));
    this.completions.push({ version: this.simulation.api.version, startedAt: release.startedAt, exempt, snapshots });
  }

  /** A new Application deploys nothing, so a failure beside it need not hold it back. */
  judgeCreation({ name, step }: Target, view: View) {
    const earlier = view.targets.filter((other) => other.step < step);
    const blocker = this.blockerAmong(earlier, view, new Map());
    if (blocker) this.guarantees.fail('createInOrder', `${name} is created, though ${blocker}`);
  }

  /** Judges a sync, or a new spec. Both may name `revisions`. */
  judgeTurn(target: Target, view: View, revisions: string[] | undefined, deploys: boolean) {
    const { name, step, branches } = target;
    const pins = new Map(revisions?.map((revision, index) => [branches[index], revision]));
    const earlier = [...view.targets.filter((other) => other.step < step), ...this.firstWaveBefore(target, view)];
    // Where people sync by hand, a spec deploys nothing.
    const idle = !deploys && view.design.maxUpdates[step - 1] === 0;
    const blocker = this.blockerAmong(earlier, view, pins) ?? (idle ? undefined : this.haltOf(target, view));
    if (!blocker) return;
    const why = blocker + this.guarantees.gates.expiredRequestOf(target, view);
    if (revisions)
      this.guarantees.fail('G1', `${name} is ${deploys ? 'synced' : 'pinned'} to ${short(revisions)}, though ${why}`);
    else this.guarantees.fail('G2', `${name} gets its spec, though ${why}`);
  }

  /**
   * The first Application of a step with waves, if this one must wait for it. That is certain only while the step has had the same
   * Applications throughout, and the last complete release left this one well and nothing has reached it since.
   */
  private firstWaveBefore({ name, step }: Target, { targets }: View) {
    const { setup } = this.simulation;
    const firstElements = this.simulation.firstElements.filter((element) => this.simulation.has(element.name));
    const { knowledge, deliveries, manualSyncs, prerequisites } = this.guarantees;
    const namesIn = (all) =>
      all
        .flatMap((one) => (one.step === step ? one.name : []))
        .sort()
        .join();
    const seen = [targets, ...knowledge.changes.map((change) => change.targets)];
    if (!setup.steps[step - 1].waves || seen.some((all) => namesIn(all) !== namesIn(firstElements))) return [];
    const { version = 0, exempt = [] } = this.completions.at(-1) ?? {};
    const mayGoFirst = (one: string) =>
      exempt.includes(one) ||
      deliveries.some((delivery) => delivery.name === one && delivery.version >= version) ||
      manualSyncs.has(one) ||
      knowledge.all(one).some(({ troubled }) => troubled) ||
      prerequisites.wasDroppedSince(one, version);
    // A required Application goes no later than one of its step that requires it.
    const dependants = targets.filter((one) => one.step === step && prerequisites.requiredBy(one.name).includes(name));
    const [first] = namesIn(targets).split(',');
    const isFree = first === name || [name, ...dependants.map((one) => one.name)].some(mayGoFirst);
    return isFree ? [] : targets.filter((one) => one.name === first);
  }

  judgeSlots({ name, step }: Target, view: View, purpose: Delivery['purpose']) {
    const { argo } = this.simulation;
    const { gates, knowledge, prerequisites } = this.guarantees;
    const members = view.targets.filter((one) => one.step === step).map((one) => one.name);
    const opened =
      purpose !== 'turn' || view.currentActions.some((one) => one.action === 'Approve' && one.step === step);
    const slots = slotsOf(view.design.maxUpdates[step - 1], members.length) || (opened ? Infinity : 0);
    const updating = members.filter((member) => argo.applications.get(member)?.deployment.updating);
    // One that is unwell from an earlier release can't get this one before those that it requires, so it makes way for them.
    const makesWay = (member: string) =>
      this.guarantees.lastSync(member)?.attempt !== view.attempt &&
      (prerequisites.requiredBy(member).some((one) => members.includes(one)) ||
        prerequisites.mayHaveFailedFor({ name: member, step }));
    const taken = updating.filter((member) => !gates.isExempt(member, view) && !makesWay(member));
    const failed = taken.filter((member) => this.mayHaveFailed(member, knowledge.since(view, member), step));
    const tolerated = purpose === 'rollback' ? 0 : Math.min(failed.length, this.budgetOf(step));
    // Among Applications that are all unwell already, only the syncs of this attempt count against each other.
    const madeWay = updating.includes(name) && makesWay(name);
    const unwell = purpose === 'rollback' || madeWay || knowledge.all(name).at(-1).reportedHealth === 'Degraded';
    const counted = unwell ? taken.filter((one) => this.guarantees.lastSync(one)?.attempt === view.attempt) : taken;
    if (slots === 0 || (!counted.includes(name) && counted.length - tolerated >= slots)) {
      this.guarantees.fail('G4', `${name} is synced while [${counted}] take the ${slots} slots of step ${step}`);
    }
  }

  /** Why these Applications have not passed, under any release that the pins can belong to. */
  blockerAmong(targets: Target[], view: View, pins: Pins) {
    const { knowledge, gates } = this.guarantees;
    const awaited = targets.filter(({ name }) => !gates.isExempt(name, view));
    const { completion } = this;
    const snapshotsOf = (name: string) => [...(completion?.snapshots.get(name) ?? []), ...knowledge.since(view, name)];
    let blocker = 'the controller never read that revision from Git';
    for (const reading of knowledge.readings.toReversed()) {
      if ([...pins].some(([branch, pin]) => knowledge.revisionIn(reading, branch) !== pin)) continue;
      const behind = awaited.filter((target) => !this.hasPassed(target, snapshotsOf(target.name), reading, pins));
      const intolerable = behind.find(({ name, step }) => {
        const sameStep = behind.filter((other) => other.step === step);
        return sameStep.length > this.budgetOf(step) || !this.mayHaveFailed(name, snapshotsOf(name), step);
      });
      if (intolerable) blocker = `${intolerable.name} has not passed`;
      else return completion ? undefined : awaited.map((target) => this.unverified(target, view)).find(Boolean);
    }
    return blocker;
  }

  /** Applications that join a complete release, or catch up with it, are ordered only among themselves. */
  private get completion() {
    const last = this.completions.at(-1);
    return last?.version >= this.guarantees.gates.began.version ? last : undefined;
  }

  /** A source that is not pinned here may have passed at the release's revision or at any later one. */
  private hasPassed(target: Target, snapshots: Snapshot[], reading: Reading, pins: Pins) {
    const { git } = this.simulation;
    const sound = snapshots.filter((snapshot) => snapshot.sound);
    let candidates: string[][] = [[]];
    for (const branch of target.branches) {
      const revisions = pins.has(branch) ? [pins.get(branch)] : git.reflog.get(branch).slice(reading.get(branch));
      candidates = candidates.flatMap((prefix) => revisions.map((revision) => [...prefix, revision]));
    }
    return candidates.some((revisions) => {
      const manifests = git.render(target.name, target.values, revisions);
      return sound.some(({ applied }) => holds(applied, manifests));
    });
  }

  /** The soak or the check that the controller's last sync of the Application has yet to pass. */
  private unverified({ name, step }: Target, view: View) {
    const { setup, clock, monitoring } = this.simulation;
    const { knowledge, manualSyncs } = this.guarantees;
    const { soak, check } = setup.steps[step - 1];
    const sync = this.guarantees.lastSync(name);
    const heard = knowledge.since(view, name);
    if (!(soak || check) || sync?.step !== step || sync.purpose === 'rollback') return undefined;
    if (manualSyncs.get(name)?.version > sync.version || heard[0].version <= sync.version) return undefined;
    if (this.budgetOf(step) > 0 && this.mayHaveFailed(name, heard, step)) return undefined;

    // Argo CD tells the time of a change of health in whole seconds.
    const soakMs = soak ? SOAK_MS - SECOND : 0;
    const healthyPeriods: { from: number; to: number }[] = [];
    let from: number | undefined;
    for (const snapshot of knowledge.all(name).filter(({ version }) => version > sync.version)) {
      if (snapshot.sound && snapshot.reportedHealth === 'Healthy') from ??= snapshot.at;
      else if (from !== undefined) {
        healthyPeriods.push({ from, to: heard.includes(snapshot, 1) ? clock.now : snapshot.at });
        from = undefined;
      }
    }
    if (from !== undefined) healthyPeriods.push({ from, to: clock.now });
    const soaked = healthyPeriods.find((period) => period.to - period.from >= soakMs);
    if (!soaked) return `${name} has not soaked`;
    const measured = monitoring.passedChecks.some((one) => one.step === step && one.startedAt >= soaked.from + soakMs);
    return check && !measured ? `no check has passed since ${name} soaked` : undefined;
  }

  /** A failure that the controller must have seen, and that should keep the release where it is. */
  private haltOf({ name, step }: Target, view: View) {
    const { argo } = this.simulation;
    const { knowledge, gates, deliveries } = this.guarantees;
    const watched = view.targets.filter((other) => other.name !== name && !gates.isExempt(other.name, view));
    const degraded = watched.filter(
      (other) =>
        this.budgetOf(other.step) === 0 &&
        knowledge
          .since(view, other.name)
          .every(({ reportedHealth, troubled }) => reportedHealth === 'Degraded' && troubled),
    );
    const begun = deliveries.some(
      (delivery) => delivery.attempt === view.attempt && delivery.step === step && delivery.purpose === 'turn',
    );
    const relapsed = degraded.find((other) => other.step < step);
    if (relapsed && !begun && !this.completion) return `${relapsed.name} is Degraded`;

    if (this.completion || deliveries.some((delivery) => delivery.attempt === view.attempt && delivery.name === name))
      return undefined;
    // A broken Application is mended first, unless its fix must wait for one of its step that it requires.
    const isInStep = (one: string) => view.targets.some((other) => other.name === one && other.step === step);
    const mustWait = (one: string) =>
      this.guarantees.lastSync(one).attempt !== view.attempt &&
      this.guarantees.prerequisites.requiredBy(one).some(isInStep);
    const broken = watched.filter(
      (other) => other.step === step && this.isBroken(other.name, view) && !mustWait(other.name),
    );
    const { deployment } = argo.applications.get(name) ?? {};
    const disturbed =
      this.guarantees.manualSyncs.has(name) || knowledge.all(name).some((snapshot) => snapshot.troubled);
    const touched = !deployment || deployment.updating || disturbed;
    return broken.length > this.budgetOf(step) && !touched
      ? `${broken[0].name} has failed, and is not fixed yet`
      : undefined;
  }

  private isBroken(name: string, view: View) {
    const { deployment, object } = this.simulation.argo.applications.get(name) ?? {};
    const snapshots = this.guarantees.knowledge.since(view, name);
    const sync = this.guarantees.lastSync(name);
    const failed = sync?.followsFailure || (snapshots[0]?.version > sync?.version && snapshots[0].failed);
    return failed && deployment.updating && !object.metadata.deletionTimestamp && !snapshots.some(({ sound }) => sound);
  }

  private budgetOf(step: number) {
    return this.simulation.setup.steps[step - 1]?.maxFailures ?? 0;
  }

  private mayHaveFailed(name: string, snapshots: Snapshot[], step: number) {
    const troubled = snapshots.some((snapshot) => snapshot.troubled);
    return (
      this.simulation.setup.steps[step - 1]?.deadline ||
      troubled ||
      this.guarantees.prerequisites.mayHaveFailedFor({ name, step })
    );
  }
}
