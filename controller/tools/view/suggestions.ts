import { storesDiff } from '../../api/diff.ts';
import { takesNoControls, type Release, type RolloutStatus } from '../../api/rollout.ts';
import { isClusterUnreachable } from '../../argocd/application/unreachable.ts';
import { releasesInFlight } from '../../rollout/release/in-flight.ts';
import { attemptOf } from '../../rollout/release/release.ts';
import { cautionForApproving, cautionForReturning, cautionInFlight } from '../controls/caution.ts';
import { commandFor, diffCommandFor, Refusal, type Control, type SetRef } from '../controls/control.ts';
import { editFor, type EditContext } from '../controls/edit.ts';
import { stateOf } from '../controls/release-choice.ts';
import { isRequest, redeployed } from '../controls/requests.ts';
import { awaitedApprovals, hasSeveralReleases, knownReleases, stepsOn, verdictOf } from '../lookup/releases.ts';
import type { ApplicationView, SetView, Suggestion } from './model.ts';
import { inFlight, isPipelined, newestFirst, releaseOn, type Releases } from './releases.ts';
import { stepsText } from '../controls/step-words.ts';

type Shown = Releases & Pick<SetView, 'steps' | 'applications'>;

type Rollout = Pick<EditContext, 'spec' | 'status' | 'setSpec'>;

type Way = [description: string, control: Control];

const MOST_HOLDS = 5;

/** The controls that lead out of the rollout's state, those without a caution first. Each is tied to what this status shows. */
export function suggestionsFor(set: SetRef, rollout: Rollout, shown: Shown): Suggestion[] {
  const { status } = rollout;
  const { heldDeletion: held, setDeleted } = status;
  const paused = status.paused && !takesNoControls(status);
  const ways: Way[] = [];
  const whole = { ...set, lane: undefined };
  const resumed = setDeleted ? 'deletion' : set.lane === undefined ? 'rollout' : 'lane';
  const resumeSet: Control = { action: 'resume' };
  if (paused && rollout.setSpec?.paused) ways.push(['Resume the set', resumeSet]);
  if (paused && (!rollout.setSpec || rollout.spec.paused)) ways.push([`Resume the ${resumed}`, { action: 'resume' }]);
  if (setDeleted) ways.push(...liftingHolds(status));
  else ways.push(...waysOfReleases(status, shown.applications), ...returning(shown));
  if (held) ways.push([`Delete ${held.count} Applications`, { action: 'approveDeletions', token: held.token }]);
  // A cluster that can't be reached stops every lane that gets to it, so its hold is for the whole set.
  const targetOf = (control: Control): SetRef =>
    control === resumeSet || control.action === 'hold' || control.action === 'approveDeletions' ? whole : set;
  const suggestions = ways
    .filter(([, control]) => !isRefused(control, rollout))
    .map(([description, control]) => ({
      description,
      command: commandFor(targetOf(control), control),
      caution: setDeleted ? undefined : cautionOf(control, shown),
      review: reviewFor(set, control, status),
      ...(targetOf(control).lane !== undefined && { lane: set.lane }),
      control,
    }));
  // Two releases may have halted at the same cluster.
  const distinct = new Map(suggestions.map((suggestion) => [suggestion.command, suggestion]));
  return [...distinct.values()].sort((a, b) => Number(a.caution !== undefined) - Number(b.caution !== undefined));
}

function waysOfReleases(status: RolloutStatus, applications: ApplicationView[]): Way[] {
  const several = hasSeveralReleases(status);
  const ways = releasesInFlight(status).flatMap((release) => {
    const steps = stepsOn(status, release);
    if (several && steps.length === 0) return [];
    const own = several ? applications.filter(({ step = 0 }) => steps.includes(step)) : applications;
    return waysOut(status, release, own).map(([description, control]): Way => [
      description,
      isRequest(control) ? { ...control, release: release.id } : control,
    ]);
  });
  const approvals = (several ? awaitedApprovals(status) : []).map(({ step, release: { id } }): Way => [
    `Approve release ${id} for step ${step}`,
    { action: 'approve', step, release: id },
  ]);
  const redeploys = ([, { action }]: Way): number => Number(action === 'redeploy');
  return [...ways, ...approvals].sort((a, b) => redeploys(a) - redeploys(b));
}

/** For a step that is Degraded on a release that a plain rollback can't undo, since the step is no longer on it. */
function returning(shown: Shown): Way[] {
  const { steps, applications, storedReleases = [] } = shown;
  const broken = steps.find(
    (step) =>
      step.release !== step.onRelease &&
      (isPipelined(shown) || releaseOn(shown, step)?.outcome === 'RolledBack') &&
      applications.some((one) => one.step === step.step && one.problem?.reason === 'Degraded'),
  );
  const { step = 0, release: runs = 0, rollbackStops: release } = broken ?? {};
  const stopped = new Set(newestFirst(shown).flatMap(({ id, stoppedAt }) => (stoppedAt ? id : [])));
  const to = storedReleases.find(
    ({ id, returnableFrom }) => id < runs && returnableFrom.includes(step) && !stopped.has(id),
  );
  if (!to) return [];
  const returned = stepsText(steps.slice(step - 1).map((one) => one.step));
  return [[`Return ${returned} to release ${to.id}`, { action: 'rollback', to: to.id, step, release }]];
}

function cautionOf(control: Control, shown: Shown): string | undefined {
  if (control.action === 'redeploy') {
    const { heldBack } = inFlight(shown).find(({ id }) => id === control.release) ?? {};
    return `This rolls out the very ${heldBack ? 'change' : 'release'} that was stopped.`;
  }
  return (
    cautionForApproving(control, newestFirst(shown)) ??
    cautionForReturning(control, newestFirst(shown), shown.applications) ??
    cautionInFlight(control, newestFirst(shown), shown.applications, shown.steps)
  );
}

function reviewFor(set: SetRef, { action, step, release }: Control, status: RolloutStatus): Suggestion['review'] {
  if (action !== 'approve' || step === undefined) return undefined;
  if (status.reason !== 'Approval' && !storesDiff(status.steps[step - 1]?.gates)) return undefined;
  return { description: 'See what changes', command: diffCommandFor(set, { step, release }) };
}

/** The commands to show, in the order in which to run them. */
export function commandsOf(suggestions: Suggestion[]): Pick<Suggestion, 'description' | 'command' | 'caution'>[] {
  return suggestions.flatMap((suggestion) => [...(suggestion.review ? [suggestion.review] : []), suggestion]);
}

function isRefused(control: Control, rollout: Rollout): boolean {
  try {
    editFor(control, { ...rollout, now: 0 });
    return false;
  } catch (error) {
    if (error instanceof Refusal) return true;
    throw error;
  }
}

function liftingHolds({ holds = [] }: RolloutStatus): Way[] {
  return holds
    .slice(0, MOST_HOLDS)
    .map(({ application, cluster }) => [
      `Let ${application ?? `the Applications on ${cluster}`} be deleted`,
      { action: 'unhold', application, cluster },
    ]);
}

function waysOut(status: RolloutStatus, release: Release, applications: ApplicationView[]): Way[] {
  const { phase, reason, step } = verdictOf(status, release);
  const several = hasSeveralReleases(status);
  // The status lists only the blockers of the release that most needs attention.
  const blockers = several ? applications.filter((one) => one.step === step && one.reason === reason) : status.blockers;
  const rollingBack = stateOf(status, release) === 'rollingBack';
  // Name the attempt. Otherwise a retry or a redeploy command that is pasted late would end a rollback that has begun
  // since.
  const attempt = attemptOf(release);
  const retry: Control = { action: rollingBack ? 'retryRollback' : 'retry', attempt };
  const application = blockers[0]?.name;
  const without = `${rollingBack ? 'Roll back' : 'Go on'} without ${application}`;
  const skip: Way[] = application ? [[without, { action: 'skip', application }]] : [];
  const named = several ? `release ${release.id}` : 'this release';
  const again = (verb: string): Way => [`${verb} again${several ? ` for ${named}` : ''}`, retry];
  const isFirst = knownReleases(status).at(-1) === release && !status.storedReleases?.some(({ id }) => id < release.id);
  const back: Way[] = isFirst ? [] : [[`Undo ${named}`, { action: 'rollback' }]];
  const { problem, cluster } = applications.find(({ name }) => name === application) ?? {};
  if (cluster && isClusterUnreachable(problem?.message) && phase === 'Halted') {
    return [
      [`${rollingBack ? 'Roll back' : 'Go on'} without the cluster until it is back`, { action: 'hold', cluster }],
    ];
  }
  switch (reason) {
    case 'Completed':
      return applications.some((one) => one.problem && one.runsRelease && one.state === 'Passed') ? back : [];
    case 'Approval':
    case 'ManualSync':
      return several ? [] : [[`Approve step ${step ?? ''}`, { action: 'approve', step }]];
    case 'SyncFailed':
    case 'Overdue':
      return [again('Sync'), ...back, ...skip];
    case 'CheckFailed':
      return [again('Measure'), ...back];
    case 'Degraded':
      return back.length > 0 ? [...back, ...skip] : [again('Sync'), ...skip];
    case 'OutOfSync':
    case 'ComparisonFailed':
    case 'WouldPruneAll':
    case 'SyncedByHand':
      return skip;
    case 'SourceUnresolved':
      // If no source at all resolves, the whole set is held, and a skip would change nothing.
      return blockers[0]?.reason === reason ? skip : [];
    case 'Aborted':
    case 'RolledBack':
      return [
        ...back,
        [`Deploy ${redeployed(release)} ${release.heldBack ? 'anyway' : 'again'}`, { action: 'redeploy', attempt }],
      ];
    default:
      return [];
  }
}
