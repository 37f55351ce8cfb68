/** What a control lets through that has failed, or that no earlier step has tried. The page uses this too. */
import { formatList } from '../../lib/text.ts';
import type { Control } from './control.ts';

/** An Application, as far as the caller knows it. */
export interface Standing {
  name: string;
  step?: number;
  reason: string;
  cluster?: string;
  clusterName?: string;
}

/** A release in flight or a past one, as far as the caller knows it. The lists of these have the newest first. */
export interface KnownRelease {
  id: number;
  cause?: string;
  outcome?: string;
  stoppedAt?: string;
  approvalFrom?: number;
  approvalCause?: string;
  onSteps?: number[];
  passedSteps?: number[];
  actions?: { action: string; application?: string }[];
  tolerated?: string[];
}

export interface KnownStep {
  step: number;
  gates?: string[];
}

const FAILED = ['SyncFailed', 'Degraded', 'Overdue', 'RestartFailed', 'Tolerated'];
const PASSED = ['Passed', 'Soaking', 'Promoted'];
const EXEMPT = ['Held', 'Skipped', 'Tolerated'];

/** A request is judged for its own release. A pause or a hold concerns every release that a step is on. */
export function cautionInFlight(
  control: Control,
  releases: KnownRelease[],
  applications: Standing[],
  steps: KnownStep[],
): string | undefined {
  const isMeant = ({ id, onSteps = [] }: KnownRelease): boolean =>
    ['promote', 'skip'].includes(control.action) ? id === (control.release ?? releases[0]?.id) : onSteps.length > 0;
  return releases
    .filter((release) => isMeant(release) && !release.stoppedAt)
    .map((release) => cautionFor(control, standingsAt(release, applications), steps))
    .find((caution) => caution !== undefined);
}

/** An Application's reason is about the release of its own step. For another release, it has passed or has yet to get it. */
function standingsAt({ onSteps = [], passedSteps = [] }: KnownRelease, applications: Standing[]): Standing[] {
  return applications.map((one) => {
    const { step = 0, reason } = one;
    if (onSteps.includes(step) || reason === 'Held') return one;
    return { ...one, reason: passedSteps.includes(step) ? 'Passed' : 'EarlierStep' };
  });
}

export function cautionForApproving(control: Control, releases: KnownRelease[]): string | undefined {
  const release = releases.find(({ id }) => id === (control.release ?? releases[0]?.id));
  if (control.action !== 'approve' || !release) return undefined;
  const earlier = releases
    .filter(({ id, outcome, stoppedAt }) => id < release.id && (outcome ?? stoppedAt))
    .map(({ id, outcome = 'RolledBack' }) => ({ id, outcome }));
  const followsRollback =
    'This release may have the change that was rolled back, unless a commit has reverted or fixed it.';
  const mayHaveIt = release.approvalFrom !== undefined && release.approvalCause === undefined;
  return cautionAfterStop(control, earlier) ?? (mayHaveIt ? followsRollback : undefined);
}

export function cautionForReturning(
  control: Control,
  releases: KnownRelease[],
  applications: Standing[],
): string | undefined {
  const { action, release, to, step: from = 1 } = control;
  const stopped = releases.find(({ id }) => id === (release ?? releases[0]?.id));
  if (action === 'rollback' && to === undefined && stopped?.cause === 'Regrouped')
    return `Release ${stopped.id} began with a change of lanes. This undoes only what it has synced itself. To undo an earlier change, revert it in Git.`;
  const target = releases.find(({ id }) => id === to);
  if (target?.stoppedAt)
    return `Release ${to} was itself ${target.outcome === 'Aborted' ? 'aborted' : 'rolled back'}. This deploys it again.`;
  const skipped = new Set(target?.actions?.flatMap((one) => (one.action === 'Skip' ? one.application : [])));
  const unproven = applications.filter(
    ({ name, step = 0, reason }) =>
      (skipped.has(name) || target?.tolerated?.includes(name)) && step >= from && reason !== 'Held',
  );
  return unproven.length > 0
    ? `Release ${to} went on without ${namesOf(unproven)}, so it may have failed or never run there. This deploys it there too. Only a hold from before the rollback prevents that.`
    : undefined;
}

/** For a release that is going forward. */
export function cautionFor(control: Control, applications: Standing[], steps: KnownStep[] = []): string | undefined {
  const { action, step, application, cluster } = control;
  const inSteps = applications.filter((one) => (one.step ?? 0) > 0);
  const isSubject = (one: Standing): boolean =>
    cluster === undefined
      ? application === undefined
        ? one.step === step
        : one.name === application
      : [one.cluster, one.clusterName].includes(cluster);
  const subjects = inSteps.filter(isSubject);
  const others = inSteps.filter((one) => !isSubject(one));
  if (action === 'resume') return cautionForResuming(inSteps);
  if (action === 'promote') {
    const cautions = [cautionForPromoting(subjects, others), cautionForPrerequisites(subjects, steps)];
    return cautions.filter((caution) => caution !== undefined).join(' ') || undefined;
  }
  return action === 'skip' || action === 'hold' ? cautionForLeavingOut(subjects, others) : undefined;
}

/** Nothing tells a fix from another change to the same Applications, so the approver must look. `history` has the newest release first. */
export function cautionAfterStop({ action }: Control, history: { id: number; outcome?: string }[]): string | undefined {
  const last = history.find(({ outcome }) => outcome !== 'Superseded' && outcome !== 'Halted');
  if (action !== 'approve' || !last || last.outcome === 'Completed') return undefined;
  const stopped = last.outcome === 'Aborted' ? 'aborted' : 'rolled back';
  return `Release ${last.id} was ${stopped}. This release has the same change, unless a commit has reverted or fixed it.`;
}

function cautionForResuming(applications: Standing[]): string | undefined {
  const failed = having(FAILED, applications).filter(({ reason }) => reason !== 'Tolerated');
  if (failed.length === 0) return undefined;
  return `The release has failed on ${namesOf(failed)}, and goes on if that recovers. To undo it, roll back before you resume.`;
}

function cautionForPromoting(subjects: Standing[], others: Standing[]): string | undefined {
  const earlier = others.filter(({ step = 0 }) => step < (subjects[0]?.step ?? 0));
  const failed = having(FAILED, earlier);
  if (failed.length > 0) return `This deploys a release that has failed on ${namesOf(failed)}.`;
  const behind = earlier.filter(({ reason }) => !PASSED.includes(reason));
  return behind.length > 0
    ? `This deploys a release that ${namesOf(behind)} in an earlier step has not passed.`
    : undefined;
}

/** Prerequisites are checked only when an Application's turn comes, so its reason does not say whether they are ready. */
function cautionForPrerequisites(subjects: Standing[], steps: KnownStep[]): string | undefined {
  const hasPrerequisites = steps.some(
    ({ step, gates }) => step === subjects[0]?.step && gates?.includes('prerequisites'),
  );
  const promoted = subjects.filter(({ reason }) => ![...PASSED, 'Held'].includes(reason));
  return hasPrerequisites && promoted.length > 0
    ? `This deploys ${namesOf(promoted)} without waiting for any prerequisite, even one that has failed.`
    : undefined;
}

function cautionForLeavingOut(subjects: Standing[], others: Standing[]): string | undefined {
  const waiting = others.filter(({ reason }) => ![...PASSED, ...EXEMPT, ...FAILED].includes(reason));
  const failed = having(FAILED, subjects);
  if (failed.length > 0 && waiting.length > 0) {
    const lets = having(FAILED, others).length > 0 ? 'may let' : 'lets';
    return `The release has failed on ${namesOf(failed)}, and this ${lets} it go on to ${namesOf(waiting)}.`;
  }
  // An Application with a failed prerequisite does not get the release, and `maxFailures` may let its step pass without it.
  const covered = new Set(
    others.flatMap(({ step, reason }) => ([...EXEMPT, 'PrerequisiteFailed'].includes(reason) ? [] : step)),
  );
  const untried = subjects.find(({ step, reason }) => !covered.has(step) && !PASSED.includes(reason))?.step;
  const later = others.filter(({ step = 0 }) => step > (untried ?? Infinity));
  if (later.length === 0) return undefined;
  return `No other Application is left to try the release in step ${untried}, so it goes on untried to ${namesOf(later)}.`;
}

function having(reasons: string[], applications: Standing[]): Standing[] {
  return applications.filter(({ reason }) => reasons.includes(reason));
}

function namesOf(applications: Standing[]): string {
  return formatList(applications.map(({ name }) => name));
}
