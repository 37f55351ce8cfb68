/** Once nothing moves any more, every word that `status` and the dashboard would show must be true in the model. */
import { LANES } from './api-server.ts';
import type { ArgoApplication } from './argocd.ts';
import { viewOfObjects } from './controller.ts';
import { sourcesOf, specOf, type Target } from './design.ts';
import { holds, short } from './git.ts';
import { releaseOn } from './releases/catalog.ts';
import type { Simulation } from './simulation.ts';

interface Subject {
  /** What the view says of the Application. */
  shown;
  application: ArgoApplication;
  /** What the release would deploy there, if the set says so. */
  wanted?: Record<string, string>;
  wantedSpec?: string;
  target?: Target;
  /** The release that its step is on. */
  stated;
}

type Claim = (subject: Subject, simulation: Simulation) => string | false | undefined;

const CLAIMS: Claim[] = [
  ({ shown, application: { deployment } }) =>
    deployment.health === 'Degraded' && !shown.problem && 'is Degraded, and is shown without a problem',
  ({ shown, application: { deployment } }) =>
    shown.problem?.reason === 'Degraded' && deployment.health !== 'Degraded' && 'is called Degraded, and is not',

  ({ shown, application: { name, deployment, object } }, { git, guarantees }) => {
    const images = (revisions) => revisions.map((revision) => git.tree(revision)?.folders[name].image).join(' ');
    // The workload begins with an image for each source, and goes on with the set's values.
    const real = deployment.applied.workload?.split(' ').slice(0, sourcesOf(object.spec).length).join(' ');
    // With nothing to show, the view claims nothing.
    const named = [shown.revisions, shown.partlyApplied ?? [], ...(shown.partlyAppliedEarlier ?? [])]
      .filter((revisions) => revisions.length > 0)
      .map(images);
    // A version without resources is in place although the last workload has not been pruned.
    const snapshots = guarantees.knowledge.all(name);
    const sinceSync = snapshots.slice(snapshots.findLastIndex(({ applied }) => applied !== deployment.applied) + 1);
    const leftOver = [...named, ...sinceSync.map(({ spec }) => spec ?? '')].some((text) => text.includes('empty'));
    // Nothing says what it ran before it was adopted, and a failed sync only may have changed that.
    const workloads = new Set(snapshots.flatMap(({ applied }) => applied?.workload ?? []));
    const isAsAdopted = shown.revisions.length === 0 && workloads.size === 1 && !object.status.history?.length;
    if (named.length === 0 || isAsAdopted || real === undefined || leftOver || named.includes(real)) return undefined;
    return `runs ${real}, and is said to run ${short(shown.revisions)}${shown.partlyApplied ? ` and parts of ${short(shown.partlyApplied)}` : ''}`;
  },
  ({ shown, application: { deployment }, wanted }) =>
    shown.runsRelease && wanted && !holds(deployment.applied, wanted) && 'is said to run the release, and does not',
  ({ shown, application: { deployment, object }, wanted, wantedSpec, stated }) => {
    const { phase, operation, syncResult } = object.status.operationState ?? {};
    const release = operation?.info?.find(({ name }) => name === 'rollingsync.dev/release')?.value.split('-')[0];
    const wasGiven =
      phase === 'Succeeded' &&
      !operation.sync.resources &&
      operation.initiatedBy.automated &&
      release === `${stated.id}`;
    const pinned = (syncResult?.revisions ?? [syncResult?.revision]).every((one) =>
      stated.sources.some(({ revision }) => revision === one),
    );
    const forward = !stated.actions?.some(({ action }) => action === 'Rollback');
    return (
      wanted &&
      wasGiven &&
      specOf(object) === wantedSpec &&
      pinned &&
      forward &&
      holds(deployment.applied, wanted) &&
      !shown.runsRelease &&
      'runs the release, and the view does not say so'
    );
  },

  ({ shown, target }, { targets }) =>
    targets && !target && shown.step > 0 && `is not generated, and is shown in step ${shown.step}`,
  ({ shown, target, stated }, { guarantees, status }) => {
    // A lane stores the release that it inherits anew, from what is generated then. While nothing is selected, no step has members.
    const isGenerated = guarantees.knowledge.view().targets?.some(({ name }) => name === shown.name);
    const staysInStep = stated.id !== guarantees.inheritedRelease && status.reason !== 'NothingSelected';
    const belongs = target && (isGenerated !== false || staysInStep);
    return (
      belongs && shown.state === 'Dropped' && shown.reason !== 'Deleting' && 'is generated, and is shown as dropped'
    );
  },
  ({ shown }, { targets }) => !targets && shown.reason === 'InvalidApplication' && 'is blamed for a failing generator',
];

/** Returns the first false word. */
export function falseWordInView(simulation: Simulation): string | undefined {
  const { api, set, status, argo, git, guarantees, setup, whole, lane } = simulation;
  const view = viewOfObjects?.(set, whole.rollout, whole.applications, lane && { lane, all: api.list(LANES) });
  if (!view || !status.release) return undefined;
  // A git generator stays at the commit of a release that must finish first, and is read again only when Argo CD polls.
  const known = guarantees.knowledge.view();
  const generated = (setup.gitGenerator ? known : simulation).targets;
  const targets = generated && guarantees.catalog.membersIn({ ...known, targets: generated });
  const context = Object.create(simulation, { targets: { value: targets } });
  for (const shown of view.applications) {
    const application = argo.applications.get(shown.name);
    if (!application) continue;
    const target = targets?.find(({ name }) => name === shown.name);
    const stated = releaseOn(status, target?.step);
    const inRelease = guarantees.pipeline
      ? guarantees.catalog.get(stated.id).targets.get(shown.name)
      : target && guarantees.stops.inRelease(target);
    const revisions = target?.branches.map(
      (branch) => stated.sources.find(({ targetRevision }) => targetRevision === branch)?.revision,
    );
    const subject = {
      shown,
      application,
      target,
      stated,
      wantedSpec: inRelease?.spec,
      wanted: target?.step < Infinity && inRelease && git.render(shown.name, inRelease.values, revisions),
    };
    const untruth = CLAIMS.map((claim) => claim(subject, context)).find(Boolean);
    if (untruth) return `${shown.name} ${untruth}`;
  }
  return view.steps.map((step) => falseWordInStep(step, view)).find(Boolean);
}

function falseWordInStep({ step, state, passed, approval, startedAt, finishedAt, stoppedAt }, view) {
  const applications = view.applications.filter((application) => application.step === step);
  const having = (...reasons: string[]) => applications.filter(({ reason }) => reasons.includes(reason)).length;
  if (state === 'Passed' && passed === 0)
    return `step ${step} is called Passed, and none of its Applications has passed`;
  if (passed < having('Passed', 'Soaking', 'Promoted')) return `step ${step} counts fewer passes than it shows`;
  if (approval === 'Given' && having('Approval') > 0) return `step ${step} is called approved, and waits for approval`;
  const stopped = ['Aborted', 'RolledBack'].includes(view.reason);
  return stopped && startedAt && !finishedAt && !stoppedAt
    ? `the clock of step ${step} runs in a stopped release`
    : undefined;
}
