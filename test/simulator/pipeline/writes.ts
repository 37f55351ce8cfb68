/** Judges a write to an Application by the release that its step is on: G1 to G4, G6 and G8. */
import { isDeepStrictEqual } from 'node:util';
import { revisionsOf } from '../argocd.ts';
import { pinsOf, specOf, valuesOf } from '../design.ts';
import { holds, short } from '../git.ts';
import type { Delivery } from '../guarantees.ts';
import { actionsIn, type View } from '../knowledge.ts';
import { releaseOn, type Entry } from '../releases/catalog.ts';
import type { Simulation } from '../simulation.ts';

/** The view is that of the step's release. */
interface Write {
  application;
  name: string;
  step: number;
  view: View;
  entry: Entry;
  purpose: Delivery['purpose'];
  pins?: string[];
}

export class PipelineWrites {
  constructor(private readonly simulation: Simulation) {}

  private get guarantees() {
    return this.simulation.guarantees;
  }

  judgeCreation(application, newest: View) {
    const write = this.writeOf(application, newest, pinsOf(application.spec));
    if (!write || !(newest.pipelined || this.simulation.setup.createInOrder) || this.deploysNothingNew(write)) return;
    if (write.purpose === 'rollback') return this.fail('G6', `${write.name} is created in a rollback`);
    if (newest.pipelined && !write.pins) return this.fail('G2', `${write.name} is created without pins`);
    this.judgeForward(write, 'created');
  }

  /** Its step must have taken a release that lacks it. */
  judgeDeletion(application, newest: View) {
    const { catalog } = this.guarantees;
    const write = this.writeOf(application, newest);
    if (!write || !newest.pipelined) return;
    const { name, step } = write;
    const taken = catalog.all.filter((entry) => entry.stays.has(step) && !entry.targets.has(name));
    const lastWith = catalog.all.findLast((entry) => entry.targets.has(name) && entry.completed);
    const obstacles = taken
      .filter(({ id }) => id > (lastWith?.id ?? 0))
      .map((entry) => this.obstacleTo({ ...write, entry, view: { ...newest, ...actionsIn(entry.stated) } }));
    const dueBefore = catalog.all.some((entry) => !entry.pipelined && catalog.wasLeftOutSince(entry, name));
    if (dueBefore || obstacles.includes(undefined)) return;
    this.fail('G6', `${name} is deleted, though ${obstacles.at(-1) ?? 'its step has taken no release that drops it'}`);
  }

  /** A new spec, or new pins. Whoever presses Sync deploys them. */
  judgeSpec(application, newest: View) {
    const write = this.writeOf(application, newest, pinsOf(application.spec));
    if (!write) return;
    if (!this.deploysNothingNew(write) && !this.followsItsSync(write)) {
      if (write.purpose === 'rollback') this.judgeReturn(write);
      else this.judgeForward(write, write.pins ? `pinned to ${short(write.pins)}` : 'given a spec');
    }
    this.note(write);
  }

  judgeSync(application, newest: View, wasSound: boolean) {
    const { order, catalog } = this.guarantees;
    const { sync } = application.operation;
    const write = this.writeOf(application, newest, revisionsOf(sync));
    if (!write) return this.fail('G1', `${application.metadata.name} is synced though no step selects it`);
    const { name, view, purpose, pins } = write;
    const synced = `${specOf(application)} ${pins.join()}`;
    if (valuesOf(sync) !== valuesOf(application.spec))
      this.fail('G2', `${name} is synced with another spec than its own`);
    if (purpose === 'rollback') this.judgeReturn(write);
    else {
      this.judgeForward(write, `synced to ${short(pins)}`);
      this.judgeOnce(write, synced, wasSound);
    }
    const targets = catalog.membersIn(view);
    const target = targets.find((one) => one.name === name);
    if (target) order.judgeSlots(target, { ...view, targets }, purpose);
    this.note(write, synced);
    this.simulation.argo.applications.get(name).deployment.updating = true;
  }

  /** Nothing for an Application that no step selects. */
  private writeOf(application, newest: View, pins?: string[]): Write | undefined {
    const { catalog } = this.guarantees;
    const { name } = application.metadata;
    const step = catalog.stepOf(application, newest);
    if (step === Infinity || !newest.release) return undefined;
    const view = catalog.viewFrom(newest, step);
    const promoted = view.currentActions.some(
      (one) => one.action === 'Promote' && (one.application === name || one.step === step),
    );
    const purpose = promoted ? 'promotion' : view.stop?.action === 'Rollback' ? 'rollback' : 'turn';
    return { application, name, step, view, entry: catalog.get(view.release.id), purpose, pins };
  }

  /** The Application has had this spec, and the pins name what it runs. */
  private deploysNothingNew({ application, name, view, pins }: Write) {
    const { knowledge } = this.guarantees;
    const earlier = knowledge.all(name).slice(0, -1);
    if (!earlier.some(({ spec }) => spec === specOf(application))) return false;
    if (!pins)
      return (
        earlier.at(-1).spec === specOf(application) || this.guarantees.restores({ name, spec: specOf(application) })
      );
    const manifests = this.simulation.git.render(name, valuesOf(application.spec), pins);
    return knowledge.since(view, name).some(({ applied }) => holds(applied, manifests));
  }

  private followsItsSync({ application, view, pins, purpose }: Write) {
    return purpose === 'turn' && !view.stop && this.guarantees.wasSyncedTo(application, pins, view);
  }

  private judgeForward(write: Write, what: string) {
    const { catalog, gates, deliveries, suspicion } = this.guarantees;
    const { application, name, step, view, entry, purpose, pins } = write;
    const target = entry.targets.get(name);
    const exact =
      target?.spec === specOf(application) && (!pins || pins.join() === catalog.revisionsOf(entry, target).join());
    if (!exact)
      return this.fail(
        'G2',
        `${name} is ${what} with "${specOf(application)}", which release ${entry.id} does not have`,
      );
    const last = deliveries.findLast((one) => one.name === name && one.synced);
    if (last?.release > entry.id && last.purpose !== 'rollback' && !this.wasRolledBack(last.release)) {
      this.fail('G2', `${name} goes back from release ${last.release} to ${entry.id}`);
    }
    if (gates.isExempt(name, view)) this.fail('skip', `${name} is given a release that skips it`);
    if (purpose === 'promotion') return;
    const obstacle = this.obstacleTo(write) ?? (what === 'created' ? undefined : this.failureBefore(write));
    if (obstacle) this.fail('G1', `${name} is ${what}, though ${obstacle}`);
    suspicion.judgeDelivery(name, step, view);
    this.guarantees.prerequisites.judgeTurn(name, what, view);
    if (pins) gates.judgeOnPlatform(target, pins);
  }

  private wasRolledBack(id: number) {
    const { catalog } = this.guarantees;
    return catalog.all.some((entry) =>
      entry.stated.actions?.some(({ action, to }) => action === 'Rollback' && (entry.id === id || to < id)),
    );
  }

  private obstacleTo(write: Write) {
    const { name, step, view, entry, pins } = write;
    const promoted = view.currentActions.some((one) => one.action === 'Promote' && one.step === step);
    if (promoted) return undefined;
    if (view.stop) return `release ${entry.id} is stopped`;
    const exact = pins && entry.targets.get(name).branches;
    const blocker = this.guarantees.passes.blockerBefore(entry, step, view, exact);
    const unapproved = this.simulation.setup.steps[step - 1].approval && !this.isApproved(write);
    return blocker ?? (unapproved ? `nobody has approved release ${entry.id} for step ${step}` : undefined);
  }

  /** Outside a pipeline, an approval also counts for a later release with the same manifests. */
  private isApproved({ name, step, view, entry }: Write) {
    const { catalog, requests } = this.guarantees;
    return view.currentActions.some((action) => {
      const asked = action.action === 'Approve' && requests.requestOf(action);
      if (asked?.step !== step) return false;
      if (asked.release === entry.id) return true;
      const seen = catalog.get(asked.release);
      return !entry.pipelined && isDeepStrictEqual(catalog.manifestsOf(seen, name), catalog.manifestsOf(entry, name));
    });
  }

  /** A release that has failed in an earlier step begins no further step. */
  private failureBefore({ step, view, entry }: Write) {
    const { passes, deliveries, pipeline } = this.guarantees;
    if (entry.completed || deliveries.some((one) => one.attempt === view.attempt && one.step === step))
      return undefined;
    for (let earlier = 1; earlier < step; earlier++) {
      const isOnIt = releaseOn(view.status, earlier).id === entry.id;
      const failed = isOnIt ? passes.degradedIn(entry, earlier, view) : pipeline.steps.leftDegraded(entry, earlier);
      if (failed) return `${failed} turned Degraded on release ${entry.id}`;
    }
    return undefined;
  }

  private judgeOnce({ application, name, view, entry, purpose }: Write, synced: string, wasSound: boolean) {
    const { deliveries } = this.guarantees;
    const { uid } = application.metadata;
    const earlier = deliveries.filter(
      (one) => one.uid === uid && one.synced === synced && one.attempt === view.attempt,
    );
    const promotions = view.currentActions.filter(({ action }) => action === 'Promote').length;
    if (earlier.length > (purpose === 'promotion' ? promotions : 0))
      this.fail('G3', `${name} is synced again in one release`);
    const target = entry.targets.get(name);
    if (target && wasSound && !this.guarantees.mayBeRetried(name, view)) this.guarantees.judgeNeed(application, target);
  }

  private judgeReturn({ application, step, view, pins }: Write) {
    const { returns, pipeline } = this.guarantees;
    if (view.stop.to === undefined) pipeline.rollbacks.judgeWrite(application, step, view, pins);
    else returns.judgeWrite(application, view, pins);
  }

  private note({ application, step, view, purpose }: Write, synced?: string) {
    this.guarantees.noteDelivery(application, { step }, view, purpose, synced);
  }

  private fail(guarantee: string, message: string) {
    this.guarantees.fail(guarantee, message);
  }
}
