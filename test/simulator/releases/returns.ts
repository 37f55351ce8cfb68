/** `rollback --to N`, in every mode: the steps return, last first, to exactly what release N had. */
import { isDeepStrictEqual } from 'node:util';
import { specOf, valuesOf } from '../design.ts';
import { holds, short } from '../git.ts';
import type { View } from '../knowledge.ts';
import { attemptIn, type SentRequest } from '../requests.ts';
import type { Simulation } from '../simulation.ts';
import { lastBegunBy, releaseOn, type Entry } from './catalog.ts';

export class Returns {
  constructor(private readonly simulation: Simulation) {}

  private get guarantees() {
    return this.simulation.guarantees;
  }

  /** Whether the status offers this return, so that the request must be taken. */
  isOffered({ to, step = 1, release }: SentRequest, status) {
    const { passed = [], untried = [] } = status.storedReleases?.find(({ id }) => id === to) ?? {};
    const returning = this.stepsFrom(step);
    const own = releaseOn(status, step);
    // A later step that is only offered a release leaves the one that it runs.
    const isOffer = step > 1 && status.earlierReleases && !own.actions?.some((action) => action.to);
    const named = (isOffer ? lastBegunBy(status, step) : own?.id) === release && to < release;
    return named && returning.length > 0 && returning.every((one) => passed.includes(one) && !untried.includes(one));
  }

  judgeTaken({ to, step = 1, release }: SentRequest, view: View) {
    const { catalog, passes } = this.guarantees;
    const entry = catalog.get(to);
    if (!entry || to >= release)
      return this.fail(`release ${release} is to return to ${to}, which is no earlier release`);
    const blocker = this.stepsFrom(step)
      .map((one) => passes.blockerIn(entry, one, view) ?? this.skippedAsAWhole(entry, one))
      .find(Boolean);
    if (blocker) this.fail(`step ${step} is to return to release ${to}, though ${blocker}`);
  }

  /** A step that was skipped has never tried the release, so a "return" to it would deploy something new there. */
  private skippedAsAWhole(entry: Entry, step: number) {
    const { catalog, knowledge, deliveries } = this.guarantees;
    const names = [...entry.targets.values()].flatMap((target) => (target.step === step ? target.name : []));
    const { currentActions } = attemptIn(entry.stated.actions ?? []);
    const neverRan = (name: string) =>
      currentActions.some(({ action, application }) => action === 'Skip' && application === name) &&
      !deliveries.some((one) => one.name === name && one.release === entry.id) &&
      !knowledge.all(name).some(({ applied }) => holds(applied, catalog.manifestsOf(entry, name)));
    return names.length > 0 && names.every(neverRan) ? `all of step ${step} was skipped in it` : undefined;
  }

  /** Judges a write of the rollback: a spec, and the revisions that it pins or syncs to. */
  judgeWrite(application, view: View, pins?: string[]) {
    const { catalog } = this.guarantees;
    const { name } = application.metadata;
    const { to, step: from = 1 } = view.stop;
    const step = catalog.stepOf(application, view);
    const entry = catalog.get(to);
    const target = entry.targets.get(name);
    if (step < from) return this.fail(`${name} is changed by a rollback that begins at step ${from}`);
    if (!target) return this.fail(`${name} is changed, though release ${to} lacks it`);
    if (specOf(application) !== target.spec) return this.fail(`${name} gets a spec that release ${to} did not have`);
    if (pins && pins.join() !== catalog.revisionsOf(entry, target).join()) {
      return this.fail(`${name} returns to ${short(pins)}, which release ${to} did not have`);
    }
    const manifests = pins && this.simulation.git.render(name, valuesOf(application.spec), pins);
    if (!application.operation && this.hasBeenSeenWith(name, manifests, view)) return;
    const later = this.returning(view).find(
      (other) => other.step > step && !this.hasBeenSeenWith(other.name, catalog.manifestsOf(entry, other.name), view),
    );
    if (later) this.fail(`${name} returns before ${later.name}, of a later step, has`);
  }

  /** What is untrue of a rollback that is called finished. */
  problemAtRest(view: View) {
    const { argo, setup, renderer, status } = this.simulation;
    const { catalog } = this.guarantees;
    const { to, step: from = 1 } = view.stop;
    const entry = catalog.get(to);
    for (const { name } of this.returning(view)) {
      const { deployment, object } = argo.applications.get(name);
      const manifests = catalog.manifestsOf(entry, name);
      if (!holds(deployment.applied, manifests)) return `${name} has not returned to release ${to}`;
      if (specOf(object) !== entry.targets.get(name).spec && !view.controls.paused)
        return `${name} lacks the spec of release ${to}`;
      const mustPrune =
        setup.prune &&
        !setup.gitGenerator &&
        !renderer.hasFailed &&
        this.guarantees.lastSync(name)?.attempt === view.attempt;
      if (mustPrune && !isDeepStrictEqual(deployment.applied, manifests))
        return `${name} has more than release ${to} had`;
    }
    const lacking = this.concerned(view, from).find(
      ({ name }) => !entry.targets.has(name) && this.guarantees.lastSync(name),
    );
    const warned = status.warnings.some(({ reason }) => reason === 'NotRolledBack');
    return lacking && !warned ? `nothing says that ${lacking.name} is not rolled back` : undefined;
  }

  /** The Applications that surely must return. */
  private returning(view: View) {
    const { catalog } = this.guarantees;
    const entry = catalog.get(view.stop.to);
    return this.concerned(view, view.stop.step ?? 1).filter(
      ({ name }) =>
        catalog.manifestsOf(entry, name)?.workload && !entry.joined.has(name) && !catalog.wasLeftOutSince(entry, name),
    );
  }

  /** The Applications of the steps that are still on the rollback, less those that a person has taken out of its hands. */
  private concerned(view: View, from: number) {
    const { catalog, gates, manualSyncs } = this.guarantees;
    const promoted = ({ name, step }) =>
      view.currentActions.some((one) => one.action === 'Promote' && (one.application === name || one.step === step));
    return catalog.membersIn(view).filter((target) => {
      const { name, step } = target;
      const { object } = this.simulation.argo.applications.get(name) ?? {};
      if (step < from || step === Infinity || !object || object.metadata.deletionTimestamp) return false;
      if (releaseOn(view.status, step).id !== view.release.id) return false;
      const byHand = manualSyncs.get(name)?.version > (this.guarantees.lastSync(name)?.version ?? 0);
      return !byHand && !gates.isExempt(name, view) && !promoted(target);
    });
  }

  private hasBeenSeenWith(name: string, manifests, view: View) {
    const synced = this.guarantees.lastSync(name)?.attempt === view.attempt;
    return this.guarantees.knowledge
      .since(view, name)
      .some(({ applied, sound }) => holds(applied, manifests) && (sound || !synced));
  }

  private stepsFrom(first: number) {
    return this.simulation.setup.steps.map((_step, index) => index + 1).slice(first - 1);
  }

  private fail(message: string) {
    this.guarantees.fail('rollback', message);
  }
}
