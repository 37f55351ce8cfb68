import type { Release, RolloutStatus, StepStatus } from '../../api/rollout.ts';
import { stepNeedsApproval } from '../../rollout/release/approval-needed.ts';
import { releaseOfStep, releaseToStop, storedRelease, type Releases } from '../../rollout/release/in-flight.ts';
import { returnOf, stopOf, stoppedAt } from '../../rollout/release/release.ts';
import { describeSelector, type Step } from '../../rollout/topology/steps.ts';
import type { ApplicationView, StepView } from './model.ts';
import { approvalsIn, areEnough } from '../../rollout/release/approvers.ts';

export interface StepsInput extends Releases, Pick<RolloutStatus, 'steps' | 'step'> {
  applications: ApplicationView[];
  /** The live Applications were listed, so their health is newer than the counts in `steps`. */
  live: boolean;
  membersOf?: (step: number) => string;
}

const NO_COUNTS: StepStatus = { step: 0, total: 0, passed: 0, updating: 0, failed: 0, maxUpdate: 0 };

export function stepViews(definitions: Step[], input: StepsInput): StepView[] {
  const { live } = input;
  return definitions.map((definition) => {
    const step = definition.number;
    const release = releaseOfStep(input, step);
    const counts = { ...(input.steps[step - 1] ?? NO_COUNTS), step };
    const { total, passed, updating, failed, maxUpdate, gates = [] } = counts;
    const applications = input.applications.filter((application) => application.step === step);
    // A step loses its turn if an earlier step's pass is withdrawn.
    const hasNoTurn = release?.verdict?.reason === 'EarlierStep';
    const { startedAt, finishedAt } =
      release?.steps.find((times) => times.step === step && (times.finishedAt ?? !hasNoTurn)) ?? {};
    const members = input.membersOf?.(step);
    return {
      step,
      selector: describeSelector(definition),
      ...{ release: counts.release, onRelease: release?.id, queued: counts.queued },
      rollbackStops: releaseToStop(input, step)?.id,
      state: stateOf(counts, applications, release, input),
      ...{ total, passed, updating, failed },
      unhealthy: live ? applications.filter(({ problem }) => problem).length : (counts.unhealthy ?? 0),
      ...{ maxUpdate, gates, members, startedAt, finishedAt },
      ...(counts.waves && { waves: counts.waves, wave: counts.wave }),
      approval: release && approvalOf(counts, release, members),
      ...(counts.approvers && { approvers: counts.approvers }),
      stoppedAt: release && startedAt && !finishedAt ? stoppedAt(release) : undefined,
    };
  });
}

function stateOf(
  { step, total, passed }: StepStatus,
  applications: ApplicationView[],
  release: Release | undefined,
  input: StepsInput,
): StepView['state'] {
  const { step: open } = release?.verdict ?? input;
  if (step === open) return 'Open';
  if (total === 0) return 'Empty';
  const stop = release && stopOf(release)?.action;
  const has = (reason: ApplicationView['reason']): boolean => applications.some((one) => one.reason === reason);
  const returns = stop === 'Rollback' && step >= ((release && returnOf(release)?.fromStep) ?? 1);
  if (returns) return has('RollbackQueued') ? 'Waiting' : has('RolledBack') ? 'RolledBack' : 'Stopped';
  const finished = release?.steps.some((times) => times.step === step && times.finishedAt) ?? false;
  if (stop) return finished && passed > 0 ? 'Passed' : 'Stopped';
  const isOver = passed === total || release?.completedAt !== undefined;
  const hasPassed = release?.verdict && storedRelease(input, release.id)?.passed.includes(step);
  const behind = hasPassed === true || (open === undefined ? isOver : step < open);
  return !behind ? 'Waiting' : passed > 0 ? 'Passed' : 'Excused';
}

/** An approval is for the Applications that the step had when it was given. */
function approvalOf(
  { step, gates, approvers, maxUpdate, total }: StepStatus,
  release: Release,
  members: string | undefined,
): StepView['approval'] {
  const approvals = approvalsIn(release, step);
  const inForce = approvals.filter((approval) => (approval.members ?? members) === members);
  if (areEnough(inForce, approvers)) return 'Given';
  if (!stepNeedsApproval({ gates, maxUpdate, total })) return undefined;
  return approvals.length > 0 && inForce.length === 0 ? 'Void' : 'Needed';
}
