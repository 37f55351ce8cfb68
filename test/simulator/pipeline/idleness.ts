/** G5 in a pipeline: a step that is free takes what has passed the steps before it, whatever has failed since. */
import { isDeepStrictEqual } from 'node:util';
import { holds } from '../git.ts';
import type { View } from '../knowledge.ts';
import { inFlight, releaseOn, type Entry } from '../releases/catalog.ts';
import { attemptIn } from '../requests.ts';
import type { Simulation } from '../simulation.ts';

/** Says which step rests though it should have taken a release. */
export function idleStep(simulation: Simulation, view: View, polled: boolean) {
  const { status, guarantees, setup } = simulation;
  const { catalog, pipeline, suspicion } = guarantees;
  if (view.controls.paused) return undefined;
  for (const { step, release: runs = 0, queued = [] } of status.steps.slice(1)) {
    const due = catalog.all.filter((entry) => entry.id > runs && hasSurelyReached(simulation, entry, step, view));
    const missing = due.find(({ id }) => !queued.includes(id));
    if (missing) return `release ${missing.id} has passed the steps before ${step}, and is not queued for it`;
    const gated = setup.steps[step - 1].approval || step >= suspicion.earliest;
    const waiting = due.find((entry) => canTry(entry, step, view) && (!gated || pipeline.isApproved(entry, step)));
    if (waiting && isSurelyFree(simulation, step, view) && !awaitsPrerequisites(simulation, waiting, step, view))
      return `step ${step} is free, and does not take release ${waiting.id}`;
  }
  return polled ? unreleasedChange(simulation, view) : undefined;
}

/** A release that has none of a step's Applications must not get past it, since nothing there would have tried it. */
function canTry({ targets }: Entry, step: number, view: View) {
  const isInStep = (target) => target.step === step;
  return [...targets.values()].some(isInStep) || !view.targets.some(isInStep);
}

/** Every earlier step has synced the release, and has run it without trouble. */
function hasSurelyReached({ guarantees, argo }: Simulation, entry: Entry, step: number, view: View) {
  const { passes, pipeline, catalog, prerequisites } = guarantees;
  // A rollback to an earlier release may have taken it out of flight.
  const returned = catalog.all.some(({ stated }) =>
    stated.actions?.some(({ action }) => action === 'Rollback' || action === 'Promote'),
  );
  if (returned && !inFlight(view.status).some(({ id }) => id === entry.id)) return false;
  for (let earlier = 1; earlier < step; earlier++) {
    if (!pipeline.steps.hasSynced(entry, earlier) || !pipeline.steps.wentSmoothly(entry, earlier, view)) return false;
    const isOnIt = releaseOn(view.status, earlier).id === entry.id;
    const starting = passes
      .awaited(entry, earlier, view)
      .some((target) => argo.applications.get(target.name)?.deployment.starting || prerequisites.causeFor(target));
    if (isOnIt ? starting || view.design.maxUpdates[earlier - 1] === 0 : returned) return false;
  }
  return passes.blockerBefore(entry, step, view) === undefined;
}

/** The step is offered the release or a newer one, and each Application that could begin it truly waits for a prerequisite. */
function awaitsPrerequisites({ argo, guarantees, status, setup }: Simulation, due: Entry, step: number, view: View) {
  const { catalog, passes, prerequisites } = guarantees;
  const offered = catalog.get(releaseOn(status, step).id);
  const targets = passes.awaited(offered, step, view);
  const free = targets.filter((target) => !prerequisites.causeFor(target));
  const isUnchanged = ({ name }) => {
    const applied = argo.applications.get(name)?.deployment.applied;
    return applied && holds(applied, catalog.manifestsOf(offered, name));
  };
  // With waves, the others can't begin before the first has passed.
  const [first] = targets.map(({ name }) => name).sort();
  const firstWaveWaits = setup.steps[step - 1].waves && !free.some(({ name }) => name === first);
  return offered.id >= due.id && free.length < targets.length && (firstWaveWaits || free.every(isUnchanged));
}

/** Nothing in the step is under way, and nothing there is left for people to sync. */
function isSurelyFree({ argo, applications, guarantees }: Simulation, step: number, view: View) {
  const { catalog } = guarantees;
  if (view.design.maxUpdates[step - 1] === 0) return false;
  const { stop, release } = catalog.viewFrom(view, step);
  const verdict = release.verdict ?? view.status;
  // The cause of a rollback that does not finish, or of a wait for an approval, is judged with the blockers.
  if (stop?.action === 'Rollback' && verdict.reason !== 'RolledBack') return false;
  // A step finishes what it has begun, as `steps.ts` demands, also if the rest of it must wait for a prerequisite.
  const hasBegun = guarantees.deliveries.some((one) => one.release === release.id && one.step === step);
  if (hasBegun && verdict.reason === 'Prerequisite' && verdict.step === step) return false;
  return applications.every((application) => {
    const { deployment, object } = argo.applications.get(application.metadata.name);
    return catalog.stepOf(application, view) !== step || !(deployment.starting || object.operation);
  });
}

/** The first step is free, the newest release is not stopped, and Git or the set has something that it lacks. */
function unreleasedChange(simulation: Simulation, view: View) {
  const { git, targets, guarantees, status } = simulation;
  const entry = guarantees.catalog.get(status.release.id);
  if (!targets || attemptIn(entry.stated.actions ?? []).stop || !isSurelyFree(simulation, 1, view)) return undefined;
  // While the first step waits to begin, a new release would void an approval that has been given.
  const { reason, step: waiting } = entry.stated.verdict ?? status;
  if (
    ['Approval', 'Dependency', 'Prerequisite'].includes(reason) &&
    waiting === 1 &&
    entry.stated.actions?.some(({ action }) => action === 'Approve')
  )
    return undefined;
  const changed = targets.find(({ name, step, values, branches }) => {
    const newest = git.render(
      name,
      values,
      branches.map((branch) => git.tip(branch)),
    );
    return (
      step !== Infinity &&
      !guarantees.gates.isExempt(name, view) &&
      !isDeepStrictEqual(newest, guarantees.catalog.manifestsOf(entry, name))
    );
  });
  return changed && `step 1 is free, and no release has the newest change to ${changed.name}`;
}
