/** The phase, the reason and the message of a release, and the counts of the steps. */
import type {
  Action,
  ApplicationProgress,
  ApplicationReason,
  Phase,
  RolloutReason,
  StepStatus,
} from '../../api/rollout.ts';
import { problemOf } from '../../argocd/application/problem.ts';
import { formatList, formatNames } from '../../lib/text.ts';
import { isLeftOutOfRollback, isPending, isReturning, type App, type Apps } from '../application/app.ts';
import { failureOf } from '../application/failure.ts';
import { releaseNeedsApproval } from '../release/approval-needed.ts';
import { returnOf, stopOf, timestamp } from '../release/release.ts';
import type { LanePlan } from '../stage/lane.ts';
import { isUpdating } from '../stage/max-update.ts';
import { stageAheadOfItsTurn, type OpenStage, type UnknownStage } from '../stage/open-stage.ts';
import { hasPassedLastStage, stagesOn } from '../stage/passes.ts';
import { strandedIn, type ReleasePosition } from '../stage/position.ts';
import type { Verification } from '../stage/verification.ts';
import { unverifiedInLaterWaves } from '../stage/waves.ts';
import { describeGates } from '../topology/gates.ts';
import { inStep } from '../topology/member.ts';
import { passedBeforeGenerationFailed, reasonInTurn, reasonOf } from './app-status.ts';
import { explain } from './explain.ts';
import { PHASE_BY_REASON, statusWith } from './reasons.ts';
import { countApprovers, describeCounts } from '../release/approvers.ts';

export const BLOCKER_LIMIT = 20;

/** Where a rollout stands, and why. */
export interface Verdict {
  phase: Phase;
  reason: RolloutReason;
  message: string;
}

export interface ReleaseStatus {
  verdict: Verdict;
  /** Every Application that the release waits for, by reason. Decisions go by these. */
  awaited: { reason: ApplicationReason; apps: Apps }[];
  /** The gravest of them, explained for people. */
  blockers: ApplicationProgress[];
}

export function releaseStatusOf(position: ReleasePosition, lane: LanePlan): ReleaseStatus {
  const status = statusOf(position, lane);
  const { stage } = position.open ?? {};
  if (status.verdict.reason !== 'Approval' || !stage?.gates.approvers.length) return status;
  const counts = describeCounts(countApprovers(stage.gates.approvers, lane.controls.approvalsOf(stage.step)));
  return { ...status, verdict: { ...status.verdict, message: `${status.verdict.message} ${counts}` } };
}

function statusOf(position: ReleasePosition, lane: LanePlan): ReleaseStatus {
  const { open, unknownStage, verification } = position;
  const release = position.release.stored;
  const only = (verdict: Verdict): ReleaseStatus => ({ verdict, awaited: [], blockers: [] });
  if (unknownStage) return only(heldBefore(unknownStage));
  if (!open) {
    const verdict = withoutOpenStage(position, lane);
    const ahead = verdict.reason === 'EarlierStep' ? stageAheadOfItsTurn(position, lane) : undefined;
    return ahead ? waitingFor(ahead, lane) : only(verdict);
  }
  if (verification) return only(verifying(open, verification));
  const status = waitingFor(open, lane);
  if (open.stage.release.mode === 'forward') {
    const followsStop = status.verdict.reason === 'Approval' && releaseNeedsApproval(release, open.stage.step);
    const why = release.approvalCause
      ? 'The set was split into lanes while its release was held up, and that alone deploys nothing.'
      : `Release ${release.id} may still hold a change that was rolled back or aborted.`;
    const message = `${status.verdict.message} ${why}`;
    return followsStop ? { ...status, verdict: { ...status.verdict, message } } : status;
  }
  const { phase, reason, message } = status.verdict;
  const back = returnOf(release);
  const verdict: Verdict = {
    phase,
    reason: phase === 'Progressing' ? 'RollingBack' : reason,
    message: `Release ${release.id} is being rolled back${back ? ` to release ${back.to}` : ''}. ${message}`,
  };
  return { ...status, verdict };
}

export function explained(app: App, lane: LanePlan): ApplicationProgress & { message: string } {
  const { name, step } = app;
  const reason = reasonOf(app, lane);
  const failedPrerequisite = reason === 'PrerequisiteFailed' ? app.failedPrerequisite?.cause : undefined;
  const message = explain(app, reason, lane.waits.get(name));
  return { name, step, reason, message, ...(failedPrerequisite && { failedPrerequisite }) };
}

function heldBefore(unknown: UnknownStage): Verdict {
  const [reason, why] =
    unknown.is === 'invalid'
      ? (['InvalidStep', unknown.problem] as const)
      : ([
          'GenerationFailed',
          `its Applications may be among those that can't be generated: ${unknown.error}`,
        ] as const);
  return { phase: 'Halted', reason, message: `The rollout holds before step ${unknown.stage.step}: ${why}.` };
}

function withoutOpenStage(position: ReleasePosition, lane: LanePlan): Verdict {
  const { id } = position.release.stored;
  const stop = stopOf(position.release.stored);
  if (stop) return stopped(stop, position, lane);
  if (hasPassedLastStage(position, lane))
    return { phase: 'Completed', reason: 'Completed', message: `Release ${id} has passed every step.` };
  return { phase: 'Waiting', reason: 'EarlierStep', message: `Release ${id} ${betweenSteps(position, lane)}.` };
}

function betweenSteps(position: ReleasePosition, lane: LanePlan): string {
  const held = stagesOn(position, lane).find(({ waitsForStep }) => waitsForStep !== undefined);
  if (!held) return 'is queued for the next step';
  return held.cannotTry
    ? `goes no further, since it has none of the Applications of step ${held.step}. A newer release takes its place`
    : `goes no further unless step ${held.waitsForStep} passes it`;
}

function stopped(stop: Action, { release, apps }: ReleasePosition, { stages }: LanePlan): Verdict {
  const back = returnOf(release.stored);
  const target = back ? ` to release ${back.to}${back.fromStep > 1 ? ` from step ${back.fromStep} on` : ''}` : '';
  const [reason, done] =
    stop.action === 'Abort' ? (['Aborted', 'aborted'] as const) : (['RolledBack', `rolled back${target}`] as const);
  const signature = `${stop.by ? ` by ${stop.by}` : ''}${stop.reason ? ` (${stop.reason})` : ''}`;
  const left = apps.unionOf(stopped, [apps.where(isLeftOutOfRollback), strandedIn(apps)]);
  const except = left.size > 0 ? `, except for ${formatNames(left)}, which may still run it` : '';
  const next =
    stages[0]?.release === release
      ? `The next commit that changes the same Applications starts a new release${back ? ', which needs an approval' : ''}.`
      : 'A newer release takes its place.';
  const specs =
    release.stored.cause === 'Spec'
      ? ' The release changed specs: revert that change before you edit them again, or the edit deploys it too.'
      : '';
  const message = `Release ${release.stored.id} was ${done}${signature}${except}. Push a revert or a fix. ${next}${specs}`;
  return { phase: 'Halted', reason, message };
}

/** As in `Step 3` or `Step 3 (wave 2 of 4)`. */
function nameOf({ stage, apps, wave }: OpenStage): string {
  const waves = wave && countWaves(apps);
  return `Step ${stage.step}${wave && waves ? ` (wave ${wave} of ${waves})` : ''}`;
}

const waveOf = ({ wave = 1 }: App): number => wave;

function countWaves(apps: Apps): number | undefined {
  const last = apps.greatest(waveOf);
  return last > 1 ? last : undefined;
}

function verifying(open: OpenStage, verification: Verification): Verdict {
  const { stage } = open;
  const head = nameOf(open);
  const advised = (inconclusive: string): string =>
    `${inconclusive}. It never passes so: mend what it reads, or the policy.`;
  switch (verification.is) {
    case 'approvalToDelete': {
      const message = `${head} waits for "rollingsync approve", since the release deletes ${formatList(verification.names)}.`;
      return { phase: 'Waiting', reason: 'Approval', message };
    }
    case 'checkFailed':
      return {
        phase: 'Halted',
        reason: 'CheckFailed',
        message: `${head}: ${verification.failure}. Push a fix or a revert, or measure again with "rollingsync retry".${otherSuspects(open)}`,
      };
    case 'unhealthy': {
      const { apps } = verification;
      const names = apps.list(3).map(({ name, live }) => `${name} (${live.health})`);
      return {
        phase: 'Waiting',
        reason: 'Soaking',
        message: `${head} begins its soak when ${formatList(names, 3, apps.size)} is Healthy again.`,
      };
    }
    case 'soaking': {
      const { endsAt, inconclusive } = verification;
      const message = `${head} soaks for ${stage.gates.soak ?? ''}, until ${timestamp(endsAt)}.${inconclusive ? ` Its ${advised(inconclusive)}` : ''}`;
      return { phase: 'Waiting', reason: 'Soaking', message };
    }
    case 'inconclusive':
      return { phase: 'Waiting', reason: 'Checking', message: `${head}: ${advised(verification.inconclusive)}` };
    case 'measuring':
      return {
        phase: 'Progressing',
        reason: 'Checking',
        message: `${head} is measured once more: ${formatList(verification.checks)}.`,
      };
  }
}

/** A check that measures the whole step also sees what the later waves run, which the release has yet to replace. */
function otherSuspects(open: OpenStage): string {
  const apps = unverifiedInLaterWaves(open);
  if (apps.size === 0) return '';
  return ` The cause may be in a later wave: the last sync of ${formatNames(apps)} was by hand, or has passed no check. If so, use "rollingsync promote" on that before you measure again.`;
}

/** The gravest reason among the Applications names the verdict. The phase is Progressing for as long as any of them moves. */
function waitingFor(open: OpenStage, lane: LanePlan): ReleaseStatus {
  const byReason = (open.stoppedBy.size > 0 ? open.stoppedBy : open.pending).groupedBy(reasonOf, lane);
  const awaited = [...PHASE_BY_REASON.keys()].flatMap((reason) => {
    const apps = byReason.get(reason);
    return apps ? { reason, apps } : [];
  });
  const blockers = awaited
    .flatMap(({ apps }) => apps.list(BLOCKER_LIMIT))
    .slice(0, BLOCKER_LIMIT)
    .map((app) => explained(app, lane));

  const { reason, apps } = awaited[0] ?? ({ reason: 'MaxUpdate', apps: open.pending } as const);
  const moving = awaited.some((group) => statusWith(group.reason).is === 'updating');
  const likewise = apps.size > 1 ? ` (Likewise ${formatList(apps.names(4).slice(1), 3, apps.size - 1)}.)` : '';
  const verdict: Verdict = {
    phase: moving ? 'Progressing' : (PHASE_BY_REASON.get(reason) ?? 'Waiting'),
    reason,
    message: `${nameOf(open)}: ${blockers[0]?.message ?? 'no slot is free under maxUpdate.'}${likewise}`,
  };
  return { verdict, blockers, awaited };
}

export function countSteps({ stages, apps, positions, controls }: LanePlan): StepStatus[] {
  const counts = apps.counted(cellsOf);
  return stages.map(({ step, members, maxUpdate, gates }): StepStatus => {
    const described = describeGates(gates);
    const waves = gates.waves && countWaves(inStep(apps, step));
    const count = (column: Column): number | undefined => counts.get(cellOf(step, column));
    return {
      step,
      total: members.length,
      passed: count('passed') ?? 0,
      updating: count('updating') ?? 0,
      failed: count('failed') ?? 0,
      maxUpdate,
      waves,
      wave: waves && positions.find(({ open }) => open?.stage.step === step)?.open?.wave,
      gates: described.length > 0 ? described : undefined,
      ...(gates.approvers.length > 0 && { approvers: countApprovers(gates.approvers, controls.approvalsOf(step)) }),
      ...(count('blocked') && { blocked: count('blocked') }),
      ...(count('unhealthy') && { unhealthy: count('unhealthy') }),
    };
  });
}

const COLUMNS = ['passed', 'failed', 'blocked', 'updating', 'unhealthy'] as const;
type Column = (typeof COLUMNS)[number];

function cellOf(step: number, column: Column): number {
  return step * COLUMNS.length + COLUMNS.indexOf(column);
}

function cellsOf(app: App): number[] {
  const column = columnOf(app);
  return [
    ...(column ? [cellOf(app.step, column)] : []),
    ...(column === 'failed' && failureOf(app) === 'PrerequisiteFailed' ? [cellOf(app.step, 'blocked')] : []),
    ...(problemOf(app.live) ? [cellOf(app.step, 'unhealthy')] : []),
  ];
}

function columnOf(app: App): Column | undefined {
  if (app.exemption === 'Tolerated') return 'failed';
  if (app.member.notGenerated) return passedBeforeGenerationFailed(app) ? 'passed' : undefined;
  if (app.progress === 'passed') return isReturning(app) ? undefined : 'passed';
  if (isPending(app) && statusWith(reasonInTurn(app, undefined)).is === 'blocked') return 'failed';
  return isUpdating(app) ? 'updating' : undefined;
}
