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
import { formatList } from '../../lib/text.ts';
import { isLeftOutOfRollback, isPending, isReturning, type App } from '../application/app.ts';
import { returnOf, stopOf, timestamp } from '../release/release.ts';
import type { LanePlan } from '../stage/lane.ts';
import { isUpdating } from '../stage/max-update.ts';
import { stageAheadOfItsTurn, type OpenStage, type UnknownStage } from '../stage/open-stage.ts';
import { hasPassedLastStage, stagesOn } from '../stage/passes.ts';
import type { ReleasePosition } from '../stage/position.ts';
import type { Verification } from '../stage/verification.ts';
import { describeGates } from '../topology/gates.ts';
import { passedBeforeGenerationFailed, reasonInTurn, statusOf } from './app-status.ts';
import { explain } from './explain.ts';
import { PHASE_BY_REASON, statusWith } from './reasons.ts';

export const BLOCKER_LIMIT = 20;

/** Where a rollout stands, and why. */
export interface Verdict {
  phase: Phase;
  reason: RolloutReason;
  message: string;
}

export interface ReleaseStatus {
  verdict: Verdict;
  /** Every Application that the release waits for, without a message. Decisions go by these. */
  awaited: ApplicationProgress[];
  /** The gravest of them, explained for people. */
  blockers: ApplicationProgress[];
}

export function releaseStatusOf(position: ReleasePosition, lane: LanePlan): ReleaseStatus {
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
    const followsStop = status.verdict.reason === 'Approval' && open.stage.step >= (release.approvalFrom ?? Infinity);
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

export function explained(app: App, lane: LanePlan): Required<ApplicationProgress> {
  const { name, step } = app;
  const { reason } = statusOf(app, lane);
  return { name, step, reason, message: explain(app, reason, lane.waits.get(name)) };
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
  const unpassed = stagesOn(position, lane).find(({ waitsForStep }) => waitsForStep !== undefined)?.waitsForStep;
  const message =
    unpassed === undefined
      ? `Release ${id} is queued for the next step.`
      : `Release ${id} goes no further unless step ${unpassed} passes it.`;
  return { phase: 'Waiting', reason: 'EarlierStep', message };
}

function stopped(stop: Action, { release, apps, stranded = [] }: ReleasePosition, { stages }: LanePlan): Verdict {
  const back = returnOf(release.stored);
  const target = back ? ` to release ${back.to}${back.fromStep > 1 ? ` from step ${back.fromStep} on` : ''}` : '';
  const [reason, done] =
    stop.action === 'Abort' ? (['Aborted', 'aborted'] as const) : (['RolledBack', `rolled back${target}`] as const);
  const signature = `${stop.by ? ` by ${stop.by}` : ''}${stop.reason ? ` (${stop.reason})` : ''}`;
  const left = [...apps.filter(isLeftOutOfRollback).map(({ name }) => name), ...stranded];
  const except = left.length > 0 ? `, except for ${formatList(left)}, which may still run it` : '';
  const next =
    stages[0]?.release === release
      ? `The next commit that changes the same Applications starts a new release${back ? ', which needs an approval' : ''}.`
      : 'A newer release takes its place.';
  const message = `Release ${release.stored.id} was ${done}${signature}${except}. Push a revert or a fix. ${next}`;
  return { phase: 'Halted', reason, message };
}

/** As in `Step 3` or `Step 3 (wave 2 of 4)`. */
function nameOf({ stage, apps, wave }: OpenStage): string {
  const waves = countWaves(apps);
  return `Step ${stage.step}${wave && waves ? ` (wave ${wave} of ${waves})` : ''}`;
}

function countWaves(apps: App[]): number | undefined {
  const last = apps.reduce((highest, { wave = 1 }) => Math.max(highest, wave), 1);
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
        message: `${head}: ${verification.failure}. Push a fix or a revert, or measure again with "rollingsync retry".`,
      };
    case 'unhealthy': {
      const names = verification.apps.map(({ name, live }) => `${name} (${live.health})`);
      return {
        phase: 'Waiting',
        reason: 'Soaking',
        message: `${head} begins its soak when ${formatList(names)} is Healthy again.`,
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

/** The gravest reason among the Applications names the verdict. The phase is Progressing for as long as any of them moves. */
function waitingFor(open: OpenStage, lane: LanePlan): ReleaseStatus {
  const byReason = new Map([...PHASE_BY_REASON.keys()].map((reason): [ApplicationReason, App[]] => [reason, []]));
  for (const app of open.stoppedBy.length > 0 ? open.stoppedBy : open.pending)
    byReason.get(statusOf(app, lane).reason)?.push(app);
  const groups = [...byReason].filter(([, apps]) => apps.length > 0);
  const blockers = groups
    .flatMap(([, apps]) => apps.slice(0, BLOCKER_LIMIT))
    .slice(0, BLOCKER_LIMIT)
    .map((app) => explained(app, lane));

  const [reason, apps] = groups[0] ?? (['MaxUpdate', open.pending] as const);
  const moving = groups.some(([one]) => statusWith(one).is === 'updating');
  const others = apps.slice(1).map(({ name }) => name);
  const likewise = others.length > 0 ? ` (Likewise ${formatList(others)}.)` : '';
  const verdict: Verdict = {
    phase: moving ? 'Progressing' : (PHASE_BY_REASON.get(reason) ?? 'Waiting'),
    reason,
    message: `${nameOf(open)}: ${blockers[0]?.message ?? 'no slot is free under maxUpdate.'}${likewise}`,
  };
  return {
    verdict,
    blockers,
    awaited: groups.flatMap(([why, group]) => group.map(({ name, step }) => ({ name, step, reason: why }))),
  };
}

export function countSteps({ stages, apps, positions }: LanePlan): StepStatus[] {
  const counts = stages.map(({ step, members, maxUpdate, gates }): StepStatus => {
    const described = describeGates(gates);
    const waves = gates.waves && countWaves(apps.filter((app) => app.step === step));
    return {
      step,
      total: members.length,
      passed: 0,
      updating: 0,
      failed: 0,
      maxUpdate,
      waves,
      wave: waves && positions.find(({ open }) => open?.stage.step === step)?.open?.wave,
      gates: described.length > 0 ? described : undefined,
    };
  });
  for (const app of apps) {
    const [count, column] = [counts[app.step - 1], columnOf(app)];
    if (count && column) count[column]++;
    if (count && problemOf(app.live)) count.unhealthy = (count.unhealthy ?? 0) + 1;
  }
  return counts;
}

function columnOf(app: App): 'passed' | 'failed' | 'updating' | undefined {
  if (app.exemption === 'Tolerated') return 'failed';
  if (app.member.notGenerated) return passedBeforeGenerationFailed(app) ? 'passed' : undefined;
  if (app.progress === 'passed') return isReturning(app) ? undefined : 'passed';
  if (isPending(app) && statusWith(reasonInTurn(app, undefined)).is === 'blocked') return 'failed';
  return isUpdating(app) ? 'updating' : undefined;
}
