/** Whether an Application that the generator has dropped may be deleted: G6, and the reverse order. */
import { stepOf } from './design.ts';
import type { View } from './knowledge.ts';
import { DELETION_THRESHOLD } from './process.ts';
import type { Simulation } from './simulation.ts';

export class Deletions {
  /** By uid, the Applications whose deletion a person has confirmed, and those that were generated again after that. */
  private readonly confirmations = new Map<string, 'stands' | 'ended'>();

  constructor(private readonly simulation: Simulation) {}

  /** A person confirms the deletion that this status reports as held. */
  confirmed({ setDeleted }) {
    const { applications, guarantees } = this.simulation;
    const kept = setDeleted ? [] : (guarantees.gates.shownTargets ?? []);
    for (const { metadata } of applications) {
      if (!kept.some(({ name }) => name === metadata.name)) this.confirmations.set(metadata.uid, 'stands');
    }
  }

  /** The controller has seen what is generated, and has had time to write down all that follows from it. */
  caughtUp({ targets = [] }: View) {
    for (const { metadata } of this.confirmations.size > 0 ? this.simulation.applications : []) {
      const restored = this.confirmations.has(metadata.uid) && targets.some(({ name }) => name === metadata.name);
      if (restored) this.confirmations.set(metadata.uid, 'ended');
    }
  }

  isConfirmed(uid: string) {
    return this.confirmations.get(uid) === 'stands';
  }

  /** `others` are to be deleted too. */
  judgeOrder(application, others) {
    const { guarantees, setup } = this.simulation;
    const step = stepOf(setup, application);
    // One that is required from this step or an earlier one, as it can be across lanes, must outlast that dependant.
    const required = [application, ...others]
      .filter((one) => stepOf(setup, one) <= step)
      .flatMap(({ metadata }) => guarantees.prerequisites.requiredBy(metadata.name));
    const later =
      setup.reverse && others.find((other) => stepOf(setup, other) > step && !required.includes(other.metadata.name));
    if (later)
      guarantees.fail('Reverse', `${application.metadata.name} is deleted before ${later.metadata.name} is gone`);
  }

  judge(application, view: View) {
    const { name, uid } = application.metadata;
    const { applications, guarantees } = this.simulation;
    const { targets } = view;
    if (!targets) return guarantees.fail('G6', `${name} is deleted while the generator fails`);
    const isGenerated = (other: string) => targets.some((target) => target.name === other);
    if (isGenerated(name)) return guarantees.fail('G6', `${name} is deleted though it is generated`);
    // What an earlier set of the same name left, and this set never adopted, is not this set's to delete.
    const adopted = applications.filter(({ metadata }) => metadata.ownerReferences?.some((owner) => owner.controller));
    const others = adopted.filter(({ metadata }) => metadata.name !== name && !isGenerated(metadata.name));
    this.judgeOrder(application, others);
    guarantees.prerequisites.judgeDeletion(name, adopted, view);

    if (this.isConfirmed(uid)) return;
    const unconfirmed = others.filter(({ metadata: one }) => !one.deletionTimestamp && !this.isConfirmed(one.uid));
    const someStay = targets.some((target) => guarantees.knowledge.since(view, target.name).some(({ spec }) => spec));
    const count = unconfirmed.length + 1;
    if (count < (someStay ? DELETION_THRESHOLD : 2)) return;
    const how = this.confirmations.has(uid) ? 'on the confirmation of an earlier deletion' : 'unasked';
    guarantees.fail('G6', `${name} is one of ${count} deleted ${how}`);
  }
}
