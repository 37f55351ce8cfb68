/** Whether people's controls and the policy are obeyed. */
import { isDeepStrictEqual } from 'node:util';
import { valuesOf, DEADLINE_MS, ROLLBACK_AFTER_MS, specOf, type Target } from './design.ts';
import { holds, short } from './git.ts';
import type { Delivery } from './guarantees.ts';
import type { View } from './knowledge.ts';
import { isHeld, type SentRequest } from './requests.ts';
import type { Simulation } from './simulation.ts';

export class Gates {
  /** When the current release was stored. `midway` says that the release before it had not finished. */
  began = { version: 0, at: 0, generation: 0, startedAt: '', midway: false };
  /** The Applications that the last stored status was made from. */
  shownTargets?: Target[];
  /** The `startedAt` of each release that a later one names in `continuesFrom`. */
  private readonly carriedOn = new Set<string>();

  constructor(private readonly simulation: Simulation) {}

  private get guarantees() {
    return this.simulation.guarantees;
  }

  isExempt(name: string, view: View) {
    return isHeld(name, view) || this.isSkipped(name, view);
  }

  purposeOf(name: string, view: View): Delivery['purpose'] {
    if (this.promotionsOf(name, view).length > 0) return 'promotion';
    return view.stop?.action === 'Rollback' ? 'rollback' : 'turn';
  }

  judgePauseAndHold(name: string, view: View, pausable: boolean) {
    if (isHeld(name, view)) this.guarantees.fail('hold', `${name} is written while it is held`);
    if (pausable && view.controls.paused) this.guarantees.fail('pause', `${name} is changed during a pause`);
  }

  judgeCreation(target: Target, view: View) {
    if (!this.simulation.setup.createInOrder || target.step === Infinity) return;
    const purpose = this.purposeOf(target.name, view);
    if (purpose === 'rollback') return this.guarantees.fail('createInOrder', `${target.name} is created in a rollback`);
    this.judgeDelivery(target, view, purpose);
    if (purpose === 'turn') this.guarantees.order.judgeCreation(target, view);
  }

  judgeDelivery(target: Target, view: View, purpose: Delivery['purpose'], pins?: string[]) {
    const { guarantees, simulation } = this;
    const { name, step } = target;
    this.judgeRequestsSettled(name, view);
    if (purpose === 'promotion') return this.judgePromoted(target, view, pins);
    if (view.stop) guarantees.fail('abort', `${name} is given a release that has been aborted`);
    guarantees.suspicion.judgeDelivery(name, step, view);
    if (simulation.setup.steps[step - 1].approval && !this.isApproved(target, view, pins)) {
      guarantees.fail(
        'approval',
        `${name} is given something that no approver has seen${this.expiredRequestOf(target, view)}`,
      );
    }
    if (!simulation.setup.dependsOn) return;

    if (view.platform !== 'Completed') {
      guarantees.fail('dependsOn', `${name} is given the release before the platform has finished`);
    } else if (pins) this.judgeOnPlatform(target, pins);
  }

  judgeOnPlatform({ name, branches }: Target, [revision]: string[]) {
    const { setup, platform } = this.simulation;
    if (!setup.dependsOn || branches[0] !== 'main' || platform.hasPassed(revision)) return;
    this.guarantees.fail(
      'dependsOn',
      `${name} is synced to ${short(revision)}, which never ran soundly on the platform`,
    );
  }

  /** For a failure's message: a request that would let this Application through, had it not expired. */
  expiredRequestOf({ name, step }: Target, { actions, currentActions }: View) {
    const expired = actions.findLast(
      (one) => !currentActions.includes(one) && (one.application === name || one.step === step),
    );
    return expired ? `; its ${expired.action} ended with an earlier attempt` : '';
  }

  /** Judges a write of a rollback: a sync to `pins`, or without them a spec. */
  judgeReturn(application, view: View, pins?: string[]) {
    const { git, argo } = this.simulation;
    const { knowledge } = this.guarantees;
    const { name } = application.metadata;
    this.judgeRequestsSettled(name, view);
    if (this.wasPromotedSinceStop(name, view))
      this.guarantees.fail('rollback', `${name} loses what it was promoted to after the rollback`);
    if (view.stop.to) return this.guarantees.returns.judgeWrite(application, view, pins);
    if (this.isAsLastCompleted(name))
      this.guarantees.fail('rollback', `${name} returns, though nothing has reached it since a complete release`);
    const manifests = pins && git.render(name, valuesOf(application.spec), pins);
    const before = knowledge.all(name).filter(({ version }) => version <= this.firstDeliveryOf(name, view));
    if (!before.some(({ spec, applied }) => (pins ? holds(applied, manifests) : spec === specOf(application)))) {
      this.guarantees.fail('rollback', `${name} returns to something that it did not have before the release`);
    }
    const step = view.targets?.find((target) => target.name === name)?.step;
    const later = view.targets?.find((target) => {
      if (target.step <= step || target.step === Infinity || !argo.applications.has(target.name)) return false;
      const returning = this.guarantees.lastSync(target.name)?.purpose === 'rollback';
      const unsound = !knowledge.since(view, target.name).some(({ sound }) => sound);
      return this.awaitsRollback(target.name, view) && (returning ? unsound : this.needsASyncBack(target.name, view));
    });
    if (later) this.guarantees.fail('rollback', `${name} returns before ${later.name}, of a later step, has`);
  }

  /** An earlier release was completed with the Application, which has been well and left alone ever since. */
  private isAsLastCompleted(name: string) {
    const { order, deliveries, manualSyncs, knowledge } = this.guarantees;
    const completion = order.completions.findLast(({ snapshots }) => snapshots.has(name));
    if (!completion || completion.version >= this.began.version || completion.exempt.includes(name)) return false;
    // Under `maxFailures`, a release completes without an Application that has missed its deadline.
    if (completion.snapshots.get(name).at(-1)?.sound === false) return false;
    // Or without one whose prerequisite failed between its new spec and its sync.
    const last = deliveries.findLast((one) => one.name === name);
    if (last && !last.synced && this.guarantees.prerequisites.hasHadTrouble(name)) return false;
    // If its rollback was aborted halfway, the next release continues it, and a rollback undoes both.
    const { stated } = this.guarantees.catalog.all.find((one) => one.stated.startedAt === completion.startedAt) ?? {};
    if (
      stated?.actions
        ?.slice(-2)
        .map(({ action }) => action)
        .join() === 'Rollback,Abort'
    )
      return false;
    const wasReached = deliveries.some((one) => one.name === name && one.version >= completion.version);
    return !wasReached && !manualSyncs.has(name) && !knowledge.all(name).some(({ troubled }) => troubled);
  }

  /** What a finished rollback has left in place, though it could have been undone. */
  leftByRollback(view: View) {
    return view.targets?.find(
      ({ name, step }) =>
        step !== Infinity &&
        this.awaitsRollback(name, view) &&
        this.guarantees.lastSync(name).purpose !== 'rollback' &&
        this.needsASyncBack(name, view),
    )?.name;
  }

  private needsASyncBack(name: string, view: View) {
    const returned = this.rendersNothing(name) || (this.mayNeedNoSync(name, view) && this.isWhereItWas(name));
    return this.ranSomethingBefore(name) && !returned && !this.wasNeverChanged(name);
  }

  /** A retry also syncs an Application in which the release changes nothing. */
  private wasNeverChanged(name: string) {
    const snapshots = this.guarantees.knowledge.all(name);
    const start = snapshots.findLastIndex(({ version }) => version < this.began.version);
    const before = snapshots[start];
    const isSame = ({ spec, applied }) => spec === before.spec && isDeepStrictEqual(applied, before.applied);
    return before !== undefined && snapshots.slice(start).every(isSame);
  }

  private rendersNothing(name: string) {
    return this.simulation.argo.applications.get(name).object.status.resources.every((one) => one.requiresPruning);
  }

  /**
   * A rollback also undoes the release that this one took over from, and one that completed without waiting for the Application.
   * If this one reverted that, nothing is left to sync.
   */
  private mayNeedNoSync(name: string, { release }: View) {
    const specReturned =
      this.guarantees.deliveries.findLast((delivery) => delivery.name === name).purpose === 'rollback';
    const wasLeftOut = this.guarantees.order.completions.some(({ exempt }) => exempt?.includes(name));
    return specReturned || wasLeftOut || release.continuesFrom || release.takeovers > 0 || this.began.midway;
  }

  private isWhereItWas(name: string) {
    const snapshots = this.guarantees.knowledge.all(name);
    const now = snapshots.at(-1);
    return snapshots.some(
      ({ version, spec, applied }) => version < this.began.version && spec === now.spec && holds(now.applied, applied),
    );
  }

  judgeRelease(view: View, before, after) {
    const { api, clock } = this.simulation;
    const { release } = after;
    const renewed = before?.release?.id !== release?.id;
    if (renewed && before?.release) this.judgeTakeover(view, before, release);
    // An ApplicationSetRollout that is recreated may go on with its predecessor's release.
    if (renewed && release?.startedAt !== this.began.startedAt) {
      const { generation } = view.set.metadata;
      const midway = before?.release !== undefined && !before.release.completedAt;
      this.began = {
        version: api.version,
        at: this.guarantees.knowledge.beganAt,
        generation,
        startedAt: release?.startedAt,
        midway,
      };
    }
    if (release?.continuesFrom) this.carriedOn.add(release.continuesFrom);
    // Under an invalid policy, the status keeps listing the Applications in their earlier steps.
    if (after.reason !== 'InvalidPolicy') this.shownTargets = view.targets;
    if (after.reason === 'Overdue' && clock.now - this.began.at < DEADLINE_MS - 5_000) {
      this.guarantees.fail('deadline', 'an Application is overdue before its deadline');
    }
    const known = renewed ? 0 : (before?.release?.actions?.length ?? 0);
    if (release?.actions?.slice(known).some(({ by }) => by === 'the policy')) this.judgeAutomaticRollback(view);
  }

  private judgeAutomaticRollback(view: View) {
    const { setup, monitoring, clock } = this.simulation;
    const timed = setup.steps.some(({ deadline }) => deadline) || monitoring.hasFailed;
    if (!setup.rollback || !(timed || this.hasHadTrouble(view))) {
      this.guarantees.fail('rollback', 'the policy rolls back though nothing has failed');
    }
    const since = clock.now - ROLLBACK_AFTER_MS;
    const lasted = this.began.at <= since + 5_000 && (timed || this.hasHadTrouble(view, since));
    if (setup.rollbackAfter && !lasted) this.guarantees.fail('rollback', 'the policy rolls back before rollbackAfter');
  }

  private judgeTakeover(view: View, before, release) {
    const { setup, monitoring } = this.simulation;
    const last = before.release;
    if (!setup.finish || last.completedAt || before.phase === 'Halted' || !release || !view.targets) return;
    const requested = this.guarantees.requests.live.some((one) => one.release === last.id && one.action !== 'Approve');
    // A regrouping begins a release with the specs that the lanes had, so an edit from before it is still to be taken up.
    const lacksSpec = ({ name, spec }: Target) => this.guarantees.knowledge.all(name).at(-1)?.spec !== spec;
    const edited =
      view.set.metadata.generation !== this.began.generation ||
      (last.cause === 'Regrouped' && release.cause === 'Spec' && view.targets.some(lacksSpec));
    const failed = monitoring.hasFailed || setup.steps.some(({ deadline }) => deadline) || this.hasHadTrouble(view);
    if (requested || edited || failed || this.simulation.platform.hasSkipped(last)) return;
    const selected = view.targets.filter(({ step }) => step !== Infinity);
    const blocker = this.guarantees.order.blockerAmong(
      this.shownTargets?.filter((one) => selected.some(({ name }) => name === one.name)) ?? [],
      view,
      new Map(),
    );
    if (blocker) this.guarantees.fail('Finish', `a commit takes over, though ${blocker}`);
  }

  private hasHadTrouble({ targets = [] }: View, until = Infinity) {
    const { knowledge, manualSyncs } = this.guarantees;
    return (
      manualSyncs.size > 0 ||
      targets.some(({ name }) => knowledge.all(name).some(({ troubled, at }) => troubled && at <= until))
    );
  }

  private judgeRequestsSettled(name: string, view: View) {
    this.guarantees.requests.judgeRequestsSettled(name, view);
    if (this.isSkipped(name, view)) this.guarantees.fail('skip', `${name} is given a release that skips it`);
  }

  private judgePromoted({ name, branches }: Target, view: View, pins: string[] = []) {
    const fits = ({ named }: SentRequest) => pins.every((pin, index) => (named?.get(branches[index]) ?? pin) === pin);
    if (this.promotionsOf(name, view).some(fits)) return;
    this.guarantees.fail('request', `${name} is promoted to ${short(pins)}, which nobody named`);
  }

  /** A promotion of a step counts only while the step has the Applications that the person saw. */
  private promotionsOf(name: string, view: View) {
    const step = view.targets?.find((target) => target.name === name)?.step;
    const membersIn = (targets: Target[]) =>
      targets
        .flatMap((target) => (target.step === step ? [target.name] : []))
        .sort()
        .join();
    return this.inForce('Promote', view).filter(
      ({ application, shown, ...asked }) =>
        application === name ||
        (step && asked.step === step && membersIn(shown.targets ?? view.targets) === membersIn(view.targets)),
    );
  }

  private inForce(action: string, { currentActions }: View): SentRequest[] {
    return currentActions.flatMap(
      (entry) => (entry.action === action && this.guarantees.requests.requestOf(entry)) || [],
    );
  }

  /** What is synced must have the very manifests that the approver saw, whatever its commit is. */
  private isApproved({ name, step, spec, values, branches }: Target, view: View, pins?: string[]) {
    const { git } = this.simulation;
    return this.inForce('Approve', view).some(({ shown, ...asked }) => {
      const wasShown = shown.targets?.some((one) => one.name === name && one.step === step && one.spec === spec);
      if (asked.step !== step || wasShown === false) return false;
      const seen = branches.map((branch) => shown.sources.find((one) => one.targetRevision === branch)?.revision);
      const manifests = git.render(name, values, seen);
      return (
        !pins ||
        pins.join() === seen.join() ||
        (manifests && isDeepStrictEqual(manifests, git.render(name, values, pins)))
      );
    });
  }

  /** This release has synced the Application, and nobody has synced it by hand, deleted, held, skipped or promoted it. */
  private awaitsRollback(name: string, view: View) {
    const sync = this.guarantees.lastSync(name);
    const touched =
      this.guarantees.manualSyncs.has(name) ||
      this.simulation.argo.applications.get(name)?.object.metadata.deletionTimestamp;
    return (
      sync?.version >= this.began.version &&
      !touched &&
      !this.isExempt(name, view) &&
      !this.wasPromotedSinceStop(name, view) &&
      this.purposeOf(name, view) === 'rollback'
    );
  }

  /** What a promotion has deployed stays, even when the promotion ends because its step has changed. */
  private wasPromotedSinceStop(name: string, view: View) {
    const sync = this.guarantees.lastSync(name);
    return sync?.purpose === 'promotion' && sync.attempt === view.attempt;
  }

  /** Whether the Application surely has something to return to: it passed the first release, and nobody has edited or recreated it. */
  private ranSomethingBefore(name: string) {
    const { knowledge, order } = this.guarantees;
    const { argo, rolloutDeletions } = this.simulation;
    const { version, snapshots, startedAt, exempt } = order.completions[0] ?? {};
    if (this.carriedOn.has(startedAt) || exempt?.includes(name)) return false;
    const since = knowledge.all(name).filter((snapshot) => snapshot.version >= version);
    const then = snapshots?.get(name)?.at(-1);
    const passed =
      version < this.began.version && then?.sound && then.applied.workload && since.every(({ spec }) => spec);
    return passed && rolloutDeletions === 0 && !argo.applications.get(name).edited;
  }

  private firstDeliveryOf(name: string, { release }: View) {
    const first = this.guarantees.deliveries.find(
      (delivery) => delivery.name === name && delivery.attempt.endsWith(release.startedAt),
    );
    return first?.version ?? this.simulation.api.version - 1;
  }

  private isSkipped(name: string, { currentActions }: View) {
    const last = currentActions.findLast((one) => one.application === name && ['Skip', 'Promote'].includes(one.action));
    return last?.action === 'Skip';
  }
}
