/** Once nothing moves any more, the rollout has finished, or its status truly says why not. */
import { isDeepStrictEqual } from 'node:util';
import { revisionsOf, type ArgoApplication } from './argocd.ts';
import { pinsOf, requirementsOf, specOf, stepOf, valuesOf, type Target } from './design.ts';
import { holds } from './git.ts';
import { inFlight } from './releases/catalog.ts';
import { attemptIn, isHeld } from './requests.ts';
import type { Simulation } from './simulation.ts';

type Cause = (application: ArgoApplication, target: Target, simulation: Simulation) => unknown;

const stuck: Cause = ({ deployment }) => deployment.starting && deployment.has('stuck');

const timely: Cause = (application, target, simulation) =>
  stuck(application, target, simulation) &&
  (!simulation.setup.steps[target.step - 1].deadline ||
    simulation.controls.paused ||
    simulation.status.message.includes('rolled back'));

/** The reasons that an Application may have before it exists. */
export const BEFORE_CREATION = ['Paused', 'Approval', 'Dependency', 'Prerequisite', 'PrerequisiteFailed'];

export const CAUSES: Record<string, Cause> = {
  SyncFailed: ({ deployment, object }) => deployment.lastSyncFailed || object.status.operationState?.retryCount,
  Degraded: ({ deployment }) => deployment.health === 'Degraded',
  // An Application whose release has no resources is Missing if a later commit has some.
  Progressing: (application, target, simulation) =>
    timely(application, target, simulation) ||
    (simulation.setup.finish && application.object.status.health.status === 'Missing'),
  Syncing: timely,
  Overdue: (application, target, simulation) =>
    stuck(application, target, simulation) || application.deployment.troubled || !atTip(target, simulation),
  Paused: (_application, _wish, { controls }) => controls.paused,
  Approval: (application, target, simulation) =>
    (simulation.setup.steps[target.step - 1].approval || target.step >= simulation.guarantees.suspicion.earliest) &&
    !isUnchanged(application, target, simulation),
  Dependency: (_application, _wish, { setup, platform }) => setup.dependsOn && platform.blocked,
  Prerequisite: (_application, target, { guarantees }) => guarantees.prerequisites.causeFor(target),
  PrerequisiteFailed: (_application, target, { guarantees }) =>
    ['unwell', 'behind'].includes(guarantees.prerequisites.causeFor(target)) &&
    guarantees.prerequisites.mayStillFailFor(target),
  Deleting: stuck,
  OutOfSync: ({ deployment }) => deployment.drifted.size > 0,
  SyncedByHand: ({ ended }) => ended?.byHand,
  ManualSync: (_application, { step }, { design }) => design.maxUpdates[step - 1] === 0,
  ComparisonFailed: (_application, target, simulation) => !atTip(target, simulation),
  WouldPruneAll: (application, target, simulation) =>
    isDeepStrictEqual(inRelease(target, simulation), {}) ||
    returnsToNothing(target, simulation) ||
    returnsToAnEmptySyncByHand(application, simulation),
};

/** It is rolled back, and its last sync before the release was to a commit that renders nothing. */
function returnsToNothing({ name }: Target, { guarantees: { knowledge, deliveries, catalog } }: Simulation) {
  const { stop, release } = knowledge.view();
  const before = deliveries.findLast((one) => one.name === name && one.synced && one.release < release.id);
  const manifests = before && catalog.manifestsOf(catalog.get(before.release), name);
  return stop?.action === 'Rollback' && isDeepStrictEqual(manifests, {});
}

/** The same, where that last sync was a person's. */
export function returnsToAnEmptySyncByHand({ name, object }: ArgoApplication, { git, status, guarantees }: Simulation) {
  const isRolledBack = inFlight(status).some(({ actions = [] }) => attemptIn(actions).stop?.action === 'Rollback');
  const isEmpty = (entry) => isDeepStrictEqual(git.render(name, valuesOf(entry), revisionsOf(entry)), {});
  return isRolledBack && guarantees.manualSyncs.has(name) && object.status.history?.some(isEmpty);
}

function inRelease({ name, values, branches }: Target, { git, status }: Simulation) {
  const pinOf = (branch) => status.release.sources.find(({ targetRevision }) => targetRevision === branch)?.revision;
  return git.render(name, values, branches.map(pinOf));
}

/** It has always been left to the controller, has passed with its present spec, and runs just what the release has for it. */
function isUnchanged(application: ArgoApplication | undefined, target: Target, simulation: Simulation) {
  const { guarantees, renderer } = simulation;
  const { snapshots, version = 0, exempt } = guarantees.order.completions.at(-1) ?? {};
  if (!application || !snapshots?.has(target.name) || exempt.includes(target.name) || renderer.hasFailed) return false;
  if (guarantees.catalog.wasLeftOutSince({ version }, target.name)) return false;
  const manifests = inRelease(target, simulation);
  // Argo CD does not compare a resource that is left to prune, so bringing it back is a change.
  const { resources = [] } = application.object.status;
  if (resources.some(({ name, requiresPruning }) => requiresPruning && name in (manifests ?? {}))) return false;
  const isAtEase = ({ spec, applied, sound, troubled }) =>
    spec === target.spec && sound && !troubled && isDeepStrictEqual(applied, manifests);
  const since = guarantees.knowledge.all(target.name).filter((snapshot) => snapshot.version > version);
  const retried = guarantees.requests.live.some(({ action }) => action !== 'Approve');
  return (
    !retried && !guarantees.manualSyncs.has(target.name) && [...snapshots.get(target.name), ...since].every(isAtEase)
  );
}

function atTip({ name, values, branches }: Target, { git }: Simulation) {
  return git.render(
    name,
    values,
    branches.map((branch) => git.tip(branch)),
  );
}

/** What is untrue or missing in the status. `polled` says that Argo CD has seen every commit. */
export function problemAtRest(simulation: Simulation, polled: boolean): string | undefined {
  const { status, set, argo, setup, guarantees } = simulation;
  // A git generator stays at the commit of a release that must finish first.
  const { targets } = setup.finish && status?.phase !== 'Completed' ? guarantees.knowledge.view() : simulation;
  if (status?.observedSetGeneration !== set.metadata.generation) return 'the status is not of the current set';
  const { phase, reason, message, blockers } = status;
  if (!targets) return phase === 'Completed' ? 'the status hides that the generator fails' : undefined;
  const selected = targets.filter(({ step }) => step !== Infinity);
  if (reason === 'NothingSelected') return selected.length > 0 ? 'a step does select something' : undefined;
  const wronglyPinned = selected.map((target) => problemInPins(target, simulation)).find(Boolean);
  if (wronglyPinned) return wronglyPinned;
  if (phase === 'Completed') return problemInCompletion(simulation, polled);

  if (reason === 'CheckFailed') return simulation.monitoring.hasFailed ? undefined : 'no check has failed';
  if (reason === 'Aborted' || reason === 'RolledBack') return problemInStop(simulation, polled);
  if (reason === 'Soaking') {
    const named = [...argo.applications.values()].filter(({ name }) => message.includes(name));
    return named.some(({ deployment }) => deployment.health !== 'Healthy') ? undefined : 'the soak never ends';
  }

  if (!blockers[0] || !message.includes(blockers[0].name)) return `"${message}" names no Application`;
  for (const { name, reason: cause } of blockers) {
    const target = selected.find((one) => one.name === name);
    const application = argo.applications.get(name);
    const createdInTurn = setup.createInOrder || guarantees.prerequisites.requiredBy(name).length > 0;
    const notCreated = createdInTurn && BEFORE_CREATION.includes(cause);
    if (!target || !(application || notCreated) || !CAUSES[cause]?.(application, target, simulation)) {
      return `the rollout rests with ${name} as ${cause}, which is no true cause`;
    }
  }
  return undefined;
}

/** An Application that has passed a release, and that nothing has disturbed since, is pinned to what it runs or to its release. */
function problemInPins(target: Target, simulation: Simulation) {
  const { policy, controls, argo, git, guarantees } = simulation;
  const { name } = target;
  const { object, deployment, edited } = argo.applications.get(name) ?? {};
  if (!object || object.metadata.deletionTimestamp || controls.paused) return undefined;
  if (guarantees.gates.isExempt(name, guarantees.knowledge.view())) return undefined;
  const pins = pinsOf(object.spec);
  if (!policy?.spec.pinRevisions) return pins && `${name} stays pinned`;
  const { snapshots, exempt } = guarantees.order.completions.at(-1) ?? {};
  const passed = snapshots?.get(name)?.at(-1)?.sound && !exempt.includes(name) && deployment.applied.workload;
  const disturbed =
    edited ||
    guarantees.manualSyncs.has(name) ||
    deployment.inDoubt ||
    guarantees.requests.live.some(({ action }) => action !== 'Approve');
  if (!passed || disturbed || !deployment.sound) return undefined;
  const last = guarantees.deliveries.findLast((one) => one.name === name);
  const wasGiven = last !== undefined && last.synced === undefined;
  // Nothing that it runs goes with a spec that an earlier release gave it and never synced.
  // Nor with one that it got while it was in no step, once it is OutOfSync.
  // After a change of lanes there may be no delivery to tell that.
  const hasOtherSpec = last
    ? last.synced?.startsWith(`${specOf(object)} `) === false
    : guarantees.catalog.wasLeftOutSince({ version: 0 }, name) &&
      guarantees.knowledge.all(name).some(({ spec }) => spec && spec !== specOf(object));
  const gotSpecOutsideSteps = hasOtherSpec && object.status.sync.status === 'OutOfSync';
  const hasUnsyncedSpec = (wasGiven && last.attempt !== guarantees.knowledge.view().attempt) || gotSpecOutsideSteps;
  // It was behind when it was adopted, and was left behind. Argo CD has no record of what it runs.
  const { catalog } = guarantees;
  const hasNoRelease = catalog.all.every((entry) => !holds(deployment.applied, catalog.manifestsOf(entry, name)));
  const isKnown =
    !(hasNoRelease && !object.status.history?.length) &&
    !hasUnsyncedSpec &&
    !guarantees.prerequisites.runsUnknownRevision(name);
  if (!pins) return specOf(object) === target.spec && isKnown ? `${name} is not pinned` : undefined;
  const manifests = git.render(name, valuesOf(object.spec), pins);
  return holds(deployment.applied, manifests) || wasGiven
    ? undefined
    : `${name} is pinned to something that it does not run`;
}

function problemInStop({ status, argo, guarantees }: Simulation, polled: boolean) {
  const view = guarantees.knowledge.view();
  if (!view.stop) return `nobody has stopped the release, which is called ${status.reason}`;
  const finished = status.reason === 'RolledBack';
  const notReturned = finished && view.stop.to && guarantees.returns.problemAtRest(view);
  if (notReturned) return notReturned;
  const left = finished && !view.stop.to && guarantees.gates.leftByRollback(view);
  if (left) return `the rollback has left ${left} as it was`;
  const running = [...argo.applications.values()].find(
    ({ name, object }) =>
      status.reason === 'Aborted' &&
      object.operation?.initiatedBy.automated &&
      !object.metadata.deletionTimestamp &&
      view.targets.some((target) => target.name === name && target.step !== Infinity) &&
      guarantees.gates.purposeOf(name, view) === 'turn' &&
      !guarantees.gates.isExempt(name, view),
  );
  if (running) return `the abort has left the operation on ${running.name} running`;
  return polled ? guarantees.stops.problemAtRest() : undefined;
}

/** An Application of an earlier step, with the same source, is unwell or has failed its last sync. Self-heal waits for that. */
function followsAFailure({ step, branches }: Target, { targets, argo }: Simulation) {
  return targets.some((other) => {
    const { deployment, object } = argo.applications.get(other.name) ?? {};
    const failing = deployment?.health === 'Degraded' || object?.status?.operationState?.phase === 'Failed';
    return failing && other.step < step && other.branches.some((branch) => branches.includes(branch));
  });
}

/** A person or an unfinished lane keeps the dropped Application, or one that must go before it. */
function isKept(application, whole: Simulation, waiting: string[] = []) {
  const { setup, targets, applications } = whole;
  const { name } = application.metadata;
  const subject = whole.subjectOf(application);
  if (subject.controls.paused || isHeld(name, subject) || subject.status.phase !== 'Completed') return true;
  return applications.some((other) => {
    const isDropped = !targets.some((target) => target.name === other.metadata.name);
    const needsIt = requirementsOf(setup).some(([one, required]) => one === other.metadata.name && required === name);
    if (needsIt && !isDropped) return true;
    const goesFirst = needsIt || (isDropped && setup.reverse && stepOf(setup, other) > stepOf(setup, application));
    return goesFirst && !waiting.includes(name) && isKept(other, whole, [...waiting, name]);
  });
}

export function problemInCompletion(simulation: Simulation, polled: boolean) {
  const { status, targets, argo, applications, setup, controls, guarantees } = simulation;
  const view = guarantees.knowledge.view();
  const warns = (...reasons: string[]) => status.warnings.some(({ reason }) => reasons.includes(reason));
  for (const target of targets) {
    const { name } = target;
    const application = argo.applications.get(name);
    if (guarantees.gates.isExempt(name, view)) continue;
    const mayBeLeft = setup.steps[target.step - 1]?.maxFailures && warns('LeftBehind');
    if (mayBeLeft && guarantees.prerequisites.causeFor(target)) continue;
    if (!application) return `the rollout is complete, and ${name} does not exist`;
    const { deployment, object, ended } = application;
    if (object.operation) continue;
    // One that was left behind only for a prerequisite catches up once that is well.
    const hasFailed =
      !setup.requires || guarantees.knowledge.all(name).some(({ troubled }) => troubled) || !deployment.sound;
    const byHand =
      (ended?.byHand && warns('SyncedByHand', 'Unhealthy')) ||
      (mayBeLeft && (hasFailed || ended?.byHand || !atTip(target, simulation)?.workload || simulation.controls.paused));
    if (specOf(object) !== target.spec && !byHand && !controls.paused)
      return `the rollout is complete, and ${name} lacks its spec`;
    if (target.step === Infinity || byHand) continue;
    if (!deployment.sound && !ended?.byHand) return `the rollout is complete, and ${name} has not passed`;
    if (!polled || specOf(object) !== target.spec) continue;
    if (!holds(deployment.applied, atTip(target, simulation)))
      return `the rollout is complete, and ${name} is behind Git`;
    if (warns('SelfHealWaiting') && followsAFailure(target, simulation)) continue;
    if (deployment.drifted.size > 0 && !controls.paused && !warns('Drifted', 'Leftovers', 'Unhealthy')) {
      return `${name} stays drifted ${setup.selfHeal ? 'despite selfHeal' : 'without a warning'}`;
    }
  }
  const dropped = applications.find(
    ({ metadata }) => !metadata.deletionTimestamp && !targets.some(({ name }) => name === metadata.name),
  );
  if (!dropped || warns('DeletionHeld')) return undefined;
  const { name } = dropped.metadata;
  const putOff = guarantees.gates.isExempt(name, view) || isKept(dropped, simulation.whole);
  if (!putOff) return `${name} stays though it is not generated`;
  return warns('Deleting') ? undefined : `nothing says why ${name} is not deleted`;
}
