/** Once nothing moves any more: the status is true of every step and release, and no step stands still without a cause. */
import { isDeepStrictEqual } from 'node:util';
import { pinsOf } from '../design.ts';
import { holds } from '../git.ts';
import { actionsIn, type View } from '../knowledge.ts';
import { inFlight, releaseOn } from '../releases/catalog.ts';
import { attemptIn } from '../requests.ts';
import { BEFORE_CREATION, CAUSES, problemInCompletion, returnsToAnEmptySyncByHand } from '../rest.ts';
import type { Simulation } from '../simulation.ts';
import { idleStep } from './idleness.ts';

export function problemInPipeline(simulation: Simulation, polled: boolean): string | undefined {
  const { status, set, guarantees } = simulation;
  if (status?.observedSetGeneration !== set.metadata.generation) return 'the status is not of the current set';
  const view = guarantees.knowledge.view();
  if (!view.targets) return status.phase === 'Completed' ? 'the status hides that the generator fails' : undefined;
  if (status.reason === 'NothingSelected') {
    return view.targets.some(({ step }) => step !== Infinity) ? 'a step does select something' : undefined;
  }
  const problems = [
    ...status.steps.map((step) => problemInStep(simulation, step, view)),
    ...(status.storedReleases ?? []).map((stored) => problemInPasses(simulation, stored, view)),
    ...inFlight(status).map((release) => problemInVerdict(simulation, { ...view, ...actionsIn(release) })),
    ...status.blockers.map((blocker) => problemInBlocker(simulation, blocker, view)),
    status.phase === 'Completed' ? problemInCompletion(simulation, polled) : problemInMessage(status),
    view.pipelined && idleStep(simulation, view, polled),
  ];
  return problems.find(Boolean);
}

function problemInMessage({ reason, message, blockers }) {
  const needsNoName = ['CheckFailed', 'Aborted', 'RolledBack', 'Soaking', 'Approval'].includes(reason);
  return needsNoName || (blockers[0] && message.includes(blockers[0].name))
    ? undefined
    : `"${message}" names no Application`;
}

/** `release` is what the step runs, and every release in `queued` has passed the steps before. */
function problemInStep(simulation: Simulation, { step, release, queued = [] }, view: View) {
  const { guarantees, status, argo } = simulation;
  const { catalog, passes, manualSyncs } = guarantees;
  for (const id of queued) {
    const entry = catalog.get(id);
    const stopped = attemptIn(entry.stated.actions ?? []).stop && 'it is stopped';
    const why = stopped || (id <= release ? `the step runs ${release}` : passes.blockerBefore(entry, step, view));
    if (why) return `release ${id} is queued for step ${step}, though ${why}`;
  }
  const { stop } = catalog.viewFrom(view, step);
  const entry = catalog.get(release);
  const passed = status.storedReleases?.find(({ id }) => id === release)?.passed.includes(step);

  for (const { name } of entry && !stop ? passes.awaited(entry, step, view) : []) {
    const { deployment, object } = argo.applications.get(name) ?? {};
    const sync = guarantees.lastSync(name);
    if (!object || manualSyncs.has(name) || sync?.step !== step) continue;
    if (
      sync.release > release &&
      sync.purpose !== 'rollback' &&
      !holds(deployment.applied, catalog.manifestsOf(entry, name))
    ) {
      const wasStopped = catalog.get(sync.release).stated.actions?.some(({ action }) => action === 'Rollback');
      if (!wasStopped)
        return `step ${step} is said to run release ${release}, and ${name} was synced to ${sync.release}`;
    }
    const settled = passed && view.pipelined && entry.pipelined && sync.release === release && !view.controls.paused;
    // Pins are written between syncs, and a tolerated sync may never end.
    if (settled && !object.operation && !pinsOf(object.spec)) return `${name} is not pinned`;
  }
  return undefined;
}

function problemInPasses({ guarantees: { catalog, passes } }: Simulation, { id, passed }, view: View) {
  for (const step of passed) {
    // The status states the doubt, as after an adoption. The pass is withdrawn when the step leaves the release.
    if (catalog.get(id).stated.unproven && releaseOn(view.status, step).id === id) continue;
    const blocker = passes.blockerIn(catalog.get(id), step, view);
    if (blocker) return `step ${step} is said to have passed release ${id}, though ${blocker}`;
  }
  return undefined;
}

function problemInVerdict(simulation: Simulation, view: View) {
  const { status, guarantees, monitoring, argo } = simulation;
  const { release, stop } = view;
  const { phase, reason } = release.verdict ?? status;
  const members = guarantees.catalog
    .membersIn(view)
    .filter(({ step }) => step !== Infinity && releaseOn(status, step).id === release.id);
  const deployments = members.flatMap(({ name }) => argo.applications.get(name)?.deployment ?? []);
  if ((reason === 'Aborted' || reason === 'RolledBack') && !stop)
    return `nobody has stopped release ${release.id}, which is called ${reason}`;
  if (reason === 'RolledBack')
    return (stop.to ? guarantees.returns : guarantees.pipeline.rollbacks).problemAtRest(view);
  if (reason === 'CheckFailed' && !monitoring.hasFailed) return 'no check has failed';
  if (reason === 'Soaking' && deployments.every(({ health }) => health === 'Healthy'))
    return `the soak of release ${release.id} never ends`;
  // A stopped release gives way in the status to one that is under way.
  if (phase === 'Halted' && status.phase !== 'Halted' && (reason !== 'Aborted' || status.phase === 'Completed'))
    return `the status hides that release ${release.id} is halted`;
  const behind = status.phase === 'Completed' && status.steps.find(({ release: runs }) => runs !== status.release.id);
  return behind && view.pipelined
    ? `the rollout is complete, and step ${behind.step} runs release ${behind.release}`
    : undefined;
}

function problemInBlocker(simulation: Simulation, { name, step, reason }, newest: View) {
  const { guarantees, argo, setup, git } = simulation;
  const { catalog, suspicion } = guarantees;
  const view = catalog.viewFrom(newest, step);
  const entry = catalog.get(view.stop?.to ?? view.release.id);
  const target = newest.targets.find((one) => one.name === name) ?? entry.targets.get(name);
  const application = argo.applications.get(name);
  const manifests = catalog.manifestsOf(entry, name);
  const atTip = () =>
    git.render(
      name,
      target.values,
      target.branches.map((branch) => git.tip(branch)),
    );
  const unrenderable = () => !manifests || (!entry.pipelined && !atTip());
  const causes = {
    ...CAUSES,
    Approval: () =>
      (setup.steps[step - 1].approval || step >= suspicion.earliest) && !guarantees.pipeline.isApproved(entry, step),
    ComparisonFailed: unrenderable,
    Overdue: (...given) => unrenderable() || CAUSES.Overdue(...given),
    WouldPruneAll: () => isDeepStrictEqual(manifests, {}) || returnsToAnEmptySyncByHand(application, simulation),
  };
  const exists = application || BEFORE_CREATION.includes(reason);
  const isTrue = target && exists && causes[reason]?.(application, target, simulation);
  return isTrue ? undefined : `the rollout rests with ${name} as ${reason}, which is no true cause`;
}
