import type { Release, RolloutStatus } from '../../api/rollout.ts';
import { isClusterUnreachable } from '../../argocd/application/unreachable.ts';
import { attemptOf, stopOf } from '../../rollout/release/release.ts';
import { releaseStateOf } from '../../rollout/release/request-rules.ts';
import { storesDiff } from '../../rollout/topology/gates.ts';
import { cautionAfterStop, cautionFor } from '../controls/caution.ts';
import { commandFor, diffCommandFor, Refusal, type Control, type SetRef } from '../controls/control.ts';
import { editFor } from '../controls/edit.ts';
import { isRequest, redeployed, type RolloutSpecAndStatus } from '../controls/requests.ts';
import type { ApplicationView, Suggestion } from './model.ts';

type Way = [description: string, control: Control];

const MOST_HOLDS = 5;

/** The controls that lead out of the rollout's state, those without a caution first. Each is tied to what this status shows. */
export function suggestionsFor(
  set: SetRef,
  rollout: RolloutSpecAndStatus,
  applications: ApplicationView[],
): Suggestion[] {
  const { status } = rollout;
  const { paused, heldDeletion: held, release, setDeleted } = status;
  const ways: Way[] = [];
  if (paused) ways.push([setDeleted ? 'Resume the deletion' : 'Resume the rollout', { action: 'resume' }]);
  if (setDeleted) ways.push(...liftingHolds(status));
  else if (release) {
    for (const [description, control] of waysOut(status, release, applications))
      ways.push([description, isRequest(control) ? { ...control, release: release.id } : control]);
  }
  if (held) ways.push([`Delete ${held.count} Applications`, { action: 'approveDeletions', token: held.token }]);
  const forward = release && !setDeleted && !stopOf(release) ? applications : [];
  return ways
    .filter(([, control]) => !isRefused(control, rollout))
    .map(([description, control]) => ({
      description,
      command: commandFor(set, control),
      caution: cautionOf(control, status, forward),
      review: reviewFor(set, control, status),
      control,
    }))
    .sort((a, b) => Number(a.caution !== undefined) - Number(b.caution !== undefined));
}

function cautionOf(
  control: Control,
  { release, history }: RolloutStatus,
  forward: ApplicationView[],
): string | undefined {
  if (control.action === 'redeploy')
    return `This rolls out the very ${release?.heldBack ? 'change' : 'release'} that was stopped.`;
  return cautionAfterStop(control, history) ?? cautionFor(control, forward);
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

function isRefused(control: Control, rollout: RolloutSpecAndStatus): boolean {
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
  const { reason, step, blockers, history } = status;
  const rollingBack = releaseStateOf({ ...status, release }) === 'rollingBack';
  // Name the attempt. Otherwise a retry or a redeploy command that is pasted late would end a rollback that has begun
  // since.
  const attempt = attemptOf(release);
  const retry: Control = { action: rollingBack ? 'retryRollback' : 'retry', attempt };
  const application = blockers[0]?.name;
  const without = `${rollingBack ? 'Roll back' : 'Go on'} without ${application}`;
  const skip: Way[] = application ? [[without, { action: 'skip', application }]] : [];
  const back: Way[] = history.length > 0 ? [['Undo this release', { action: 'rollback' }]] : [];
  const { problem, cluster } = applications.find(({ name }) => name === application) ?? {};
  if (cluster && isClusterUnreachable(problem?.message) && status.phase === 'Halted') {
    return [
      [`${rollingBack ? 'Roll back' : 'Go on'} without the cluster until it is back`, { action: 'hold', cluster }],
    ];
  }
  switch (reason) {
    case 'Completed':
      return applications.some((one) => one.problem && one.runsRelease && one.state === 'Passed') ? back : [];
    case 'Approval':
    case 'ManualSync':
      return [[`Approve step ${step ?? ''}`, { action: 'approve', step }]];
    case 'SyncFailed':
    case 'Overdue':
      return [['Sync again', retry], ...back, ...skip];
    case 'CheckFailed':
      return [['Measure again', retry], ...back];
    case 'Degraded':
      return back.length > 0 ? [...back, ...skip] : [['Sync again', retry], ...skip];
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
