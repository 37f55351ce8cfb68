/** Judges a step's move from one release to another: it finishes what it has begun. */
import type { View } from '../knowledge.ts';
import { inFlight, releaseOn, type Entry } from '../releases/catalog.ts';
import type { Simulation } from '../simulation.ts';

export class PipelineSteps {
  /** By release and step: an Application that was Degraded when its step left the release. */
  private readonly degraded = new Map<string, string>();
  /** The last version at which an Application had changed step, which puts every step on the newest release. */
  regroupedAt = 0;

  constructor(private readonly simulation: Simulation) {}

  private get guarantees() {
    return this.simulation.guarantees;
  }

  leftDegraded({ id }: Entry, step: number) {
    return this.degraded.get(`${id} ${step}`);
  }

  judgeStatus(view: View, before, after) {
    const { catalog } = this.guarantees;
    const hasMoved = ({ id }) =>
      view.targets?.some(({ name, step }) => (catalog.get(id).targets.get(name)?.step ?? step) !== step);
    if (inFlight(before).some(hasMoved)) this.regroupedAt = this.simulation.api.version;
    for (let step = 1; step <= this.simulation.setup.steps.length; step++) {
      const [left, taken] = [before, after].map((status) => catalog.get(releaseOn(status, step).id));
      if (left === taken) continue;
      const failed = this.guarantees.passes.degradedIn(left, step, view);
      this.degraded.set(`${left.id} ${step}`, failed).delete(`${taken.id} ${step}`);
      if (view.pipelined && left.pipelined) this.judgeMove(step, left, taken, view);
    }
  }

  /** Nothing has gone wrong while the step was on the release, and nobody has done more than approve it. */
  wentSmoothly(entry: Entry, step: number, view: View) {
    const { knowledge, catalog, manualSyncs, prerequisites } = this.guarantees;
    const { setup, monitoring } = this.simulation;
    const { from, to } = entry.stays.get(step);
    const steered = entry.stated.actions?.some(({ action }) => !['Approve', 'Pause', 'Resume'].includes(action));
    if (steered || !entry.pipelined || this.regroupedAt >= entry.version) return false;
    if (monitoring.failedOn.has(entry.id) || setup.steps.some(({ deadline }) => deadline)) return false;
    return [...entry.targets.values()].every(({ name, step: own }) => {
      const stay = entry.stays.get(own);
      if (!stay || stay.from > to || stay.to < from) return true;
      const all = knowledge.since(entry, name).filter(({ version }) => version <= Math.min(to, stay.to));
      const during = all.slice(
        Math.max(
          0,
          all.findLastIndex(({ written, version }) => written && version < stay.from),
        ),
      );
      const disturbed = manualSyncs.has(name) || catalog.wasLeftOutSince(entry, name) || !view.targets;
      const recreated = during.some(({ spec }) => !spec);
      return (
        catalog.manifestsOf(entry, name)?.workload &&
        !disturbed &&
        !recreated &&
        !prerequisites.mayHaveFailedFor({ name, step: own }, entry) &&
        !during.some(({ troubled }) => troubled)
      );
    });
  }

  hasSynced({ id }: Entry, step: number) {
    return this.guarantees.deliveries.some((one) => one.release === id && one.step === step && one.synced);
  }

  private judgeMove(step: number, left: Entry, taken: Entry, view: View) {
    const ordered = taken.stated.actions?.some(({ action, to }) => action === 'Promote' || to !== undefined);
    if (ordered || !this.hasSynced(left, step) || !this.wentSmoothly(left, step, view)) return;
    const blocker = this.guarantees.passes.blockerIn(left, step, view);
    if (blocker)
      this.guarantees.fail('Pipeline', `step ${step} gives up release ${left.id} for ${taken.id}, though ${blocker}`);
  }
}
