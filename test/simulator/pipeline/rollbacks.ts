/** A plain rollback or an abort, while other releases may be in flight. `releases/returns.ts` judges `rollback --to`. */
import { isDeepStrictEqual } from 'node:util';
import { specOf, valuesOf } from '../design.ts';
import { holds } from '../git.ts';
import type { View } from '../knowledge.ts';
import { releaseOn, type Entry } from '../releases/catalog.ts';
import { attemptIn } from '../requests.ts';
import type { Simulation } from '../simulation.ts';

const ASKING = ['Promote', 'Retry', 'Redeploy'];

export class PipelineRollbacks {
  constructor(private readonly simulation: Simulation) {}

  private get guarantees() {
    return this.simulation.guarantees;
  }

  judgeWrite(application, step: number, view: View, pins?: string[]) {
    const { knowledge, deliveries, catalog } = this.guarantees;
    const { name } = application.metadata;
    const first = deliveries.find(
      (one) => one.name === name && one.release === view.release.id && one.purpose !== 'rollback',
    );
    const before = knowledge
      .all(name)
      .filter(({ version }) => version <= (first?.version ?? this.simulation.api.version - 1));
    const manifests = pins && this.simulation.git.render(name, valuesOf(application.spec), pins);
    if (!before.some(({ spec, applied }) => (pins ? holds(applied, manifests) : spec === specOf(application)))) {
      this.guarantees.fail('rollback', `${name} returns to something that it did not have before the release`);
    }
    const entry = catalog.get(view.release.id);
    const later = this.changedBy(view).find(
      (other) =>
        other.step > step &&
        knowledge
          .since(view, other.name)
          .every(({ applied }) => holds(applied, catalog.manifestsOf(entry, other.name))),
    );
    if (later) this.guarantees.fail('rollback', `${name} returns before ${later.name}, of a later step, has`);
  }

  /** What is untrue of a rollback that is called finished. */
  problemAtRest(view: View) {
    const { catalog } = this.guarantees;
    const entry = catalog.get(view.release.id);
    const left = this.changedBy(view).find(({ name }) =>
      holds(this.simulation.argo.applications.get(name).deployment.applied, catalog.manifestsOf(entry, name)),
    );
    return left && `the rollback has left ${left.name} as it was`;
  }

  /** G8: a release follows a stopped one only if a person asks, or it differs where the stopped one changed something. */
  judgeSuccessor(stopped: Entry, next: Entry) {
    const { catalog } = this.guarantees;
    const { stop } = attemptIn(stopped.stated.actions ?? []);
    if (!stop || next.stated.actions?.some(({ action }) => ASKING.includes(action))) return;
    const names = [...new Set([...stopped.targets.keys(), ...next.targets.keys()])];
    const differs = (name: string) =>
      stopped.targets.get(name)?.spec !== next.targets.get(name)?.spec ||
      !isDeepStrictEqual(catalog.manifestsOf(stopped, name), catalog.manifestsOf(next, name));
    if (names.some((name) => differs(name) && this.mayHaveChanged(stopped, name, stop.to))) return;
    const returning = names.find((name) => next.targets.get(name)?.step < Infinity && this.isNewIn(stopped, name));
    if (returning)
      this.guarantees.fail('G8', `release ${next.id} ends the stop, and brings its change back to ${returning}`);
  }

  /** The Applications that the release has surely changed, that have something to return to, and that were left to the controller. */
  private changedBy(view: View) {
    const { catalog, gates } = this.guarantees;
    const entry = catalog.get(view.release.id);
    if (view.currentActions.some(({ action }) => action === 'Promote')) return [];
    return catalog
      .membersIn(view)
      .filter(
        ({ name, step }) =>
          step !== Infinity &&
          releaseOn(view.status, step).id === entry.id &&
          this.guarantees.lastSync(name)?.release === entry.id &&
          !gates.isExempt(name, view) &&
          this.isNewIn(entry, name),
      );
  }

  /** It passed the last complete release undisturbed, and had never run this release's manifests when this one began. */
  private isNewIn(entry: Entry, name: string) {
    const { catalog, knowledge, manualSyncs } = this.guarantees;
    const { edited, object } = this.simulation.argo.applications.get(name) ?? {};
    const base = this.lastCompleteBefore(entry);
    const manifests = catalog.manifestsOf(entry, name);
    if (!object || object.metadata.deletionTimestamp || edited || manualSyncs.has(name)) return false;
    if (!base || !manifests?.workload || catalog.wasLeftOutSince(base, name)) return false;
    // It returns to the last release that it passed, and one that renders nothing has no workload to put back.
    const passable = catalog.all.filter(({ id }) => id >= base.id && id < entry.id);
    if (passable.some((one) => !catalog.manifestsOf(one, name)?.workload)) return false;
    const all = knowledge.all(name);
    const since = all.slice(all.findLastIndex(({ version }) => version <= base.completed));
    const isOld = ({ version, applied }) => version < entry.version && holds(applied, manifests);
    const inEarlier = catalog.all.some(
      (one) => one.id < entry.id && holds(catalog.manifestsOf(one, name) ?? {}, manifests),
    );
    return since[0]?.sound && since.every(({ spec }) => spec) && !all.some(isOld) && !inEarlier;
  }

  private mayHaveChanged(entry: Entry, name: string, returnedTo = Infinity) {
    const { catalog, knowledge } = this.guarantees;
    const base = this.lastCompleteBefore(entry);
    const manifests = catalog.manifestsOf(entry, name);
    if (!base || !manifests) return true;
    const between = catalog.all.filter(({ id }) => id >= Math.min(base.id, returnedTo) && id < entry.id);
    const all = knowledge.all(name);
    const since = all.slice(
      Math.max(
        0,
        all.findLastIndex(({ version }) => version <= base.completed),
      ),
    );
    return (
      between.some((one) => !isDeepStrictEqual(catalog.manifestsOf(one, name), manifests)) ||
      since.some(
        ({ applied, sound, spec }) =>
          !sound || spec !== entry.targets.get(name).spec || !isDeepStrictEqual(applied, manifests),
      )
    );
  }

  private lastCompleteBefore({ version }: Entry) {
    return this.guarantees.catalog.all.findLast(({ completed }) => completed <= version);
  }
}
