/** Everything that the two statuses say. This is the one place that decides a set's final phase and reason. */
import type { RolloutReason, RolloutStatus, Warning } from '../../api/rollout.ts';
import type { Write } from '../../argocd/application/writes.ts';
import type { SetConfig } from '../topology/set-config.ts';
import type { SetDiff } from '../topology/set-diff.ts';
import type { RolloutProgress } from './rollout-progress.ts';
import type { Verdict } from './verdict.ts';

export interface Report {
  /** Absent for a set that does not ask for RollingSync. */
  verdict?: Verdict;
  /** Absent while the rollout is halted before any release is planned. */
  progress?: RolloutProgress;
  warnings: Warning[];
  heldDeletion?: RolloutStatus['heldDeletion'];
  /** Why the Applications are not as the set describes them, with the reason that the stock controller would give. */
  fault?: { reason: string; message: string; generated: boolean };
  invalidSteps?: { reason: string; message: string };
  /** The Applications that no step selects. */
  unselected: string[];
}

/** What a plan has found. */
export interface Findings extends Pick<Report, 'progress' | 'warnings' | 'heldDeletion' | 'unselected'> {
  config: SetConfig;
  diff: Pick<SetDiff, 'errors' | 'invalid' | 'dropped' | 'gates'>;
  /** Why there is no progress. */
  halted?: Verdict;
  /** Why a source could not be resolved when that was last tried. */
  unresolved?: string;
}

/** A write to an Application that keeps failing. */
export interface WriteFailure {
  kind: Write['kind'];
  message: string;
}

const FLAG_IS_OFF: Verdict = {
  phase: 'Halted',
  reason: 'ProgressiveSyncsDisabled',
  message:
    'The steps are ignored, and the Applications are updated all at once. Start the controller with ' +
    '--enable-progressive-syncs, or set ARGOCD_APPLICATIONSET_CONTROLLER_ENABLE_PROGRESSIVE_SYNCS=true.',
};

export const NOTHING_SELECTED = halted(
  'NothingSelected',
  "No step selects any Application, so nothing syncs. Match the steps to the template's labels.",
);

/** It is separate from the plan, since a plan's own writes may fail. */
export function reportOf(findings: Findings, writeFailure: WriteFailure | undefined): Report {
  const { config, progress, warnings, heldDeletion, unselected } = findings;
  const fault = faultOf(findings.diff, writeFailure);
  const verdict = config.wantsRollout ? verdictOf(findings, fault, writeFailure) : undefined;
  const problem = config.misspelling ?? config.steps.find((step) => step.problem !== undefined)?.problem;
  const invalidSteps =
    problem === undefined
      ? warnings.find(({ reason }) => reason === 'EmptyStep')
      : { reason: 'InvalidStep', message: problem };
  return {
    verdict,
    progress,
    heldDeletion,
    fault,
    invalidSteps,
    unselected,
    warnings: [...warnings, ...unresolvedWarning(findings, verdict)],
  };
}

/** A rollout is not called complete while part of what the set asks for can't be done. */
function verdictOf(
  { progress, halted: early, diff, unresolved }: Findings,
  fault: Report['fault'],
  writeFailure: WriteFailure | undefined,
): Verdict {
  const verdict = early ?? progress?.verdict;
  if (!verdict) return FLAG_IS_OFF;
  const complete = verdict.phase === 'Completed';
  if (!fault) return complete && unresolved !== undefined ? sourceUnresolved(unresolved) : verdict;
  const namesOneApplication = ['InvalidApplication', 'GenerationFailed'].includes(progress?.blockers[0]?.reason ?? '');
  if (diff.errors.length > 0 && (complete || namesOneApplication || verdict.reason === 'EarlierStep'))
    return halted('GenerationFailed', fault.message);
  if (writeFailure && verdict.phase !== 'Halted') return halted('WriteFailed', writeFailure.message);
  return complete ? halted('InvalidApplication', fault.message) : verdict;
}

function faultOf({ errors, invalid }: Findings['diff'], writeFailure: WriteFailure | undefined): Report['fault'] {
  if (errors[0])
    return { reason: errors[0].reason, message: firstOf(errors.map(({ message }) => message)), generated: false };
  if (invalid.size > 0) {
    const message = firstOf(
      invalid.list(1).map(({ name, problem = '' }) => `Application ${name}: ${problem}`),
      invalid.size,
    );
    return { reason: 'ApplicationValidationError', message, generated: true };
  }
  if (!writeFailure) return undefined;
  const verb = writeFailure.kind === 'create' ? 'Create' : writeFailure.kind === 'delete' ? 'Delete' : 'Update';
  return { reason: `${verb}ApplicationError`, message: writeFailure.message, generated: true };
}

export function halted(reason: RolloutReason, message: string): Verdict {
  return { phase: 'Halted', reason, message };
}

export function sourceUnresolved(cause: string): Verdict {
  return halted(
    'SourceUnresolved',
    `A source can't be pinned, so the rollout holds: ${cause}. Mend the source or its repository; it is tried again.`,
  );
}

function unresolvedWarning({ unresolved }: Findings, verdict: Verdict | undefined): Warning[] {
  if (unresolved === undefined || verdict?.reason === 'SourceUnresolved') return [];
  const message = `A source can't be pinned, so a new release stops at the first step that uses it: ${unresolved}. It is tried again.`;
  return [{ reason: 'SourceUnresolved', message }];
}

/** For a reconcile that makes no plan, since a precondition is missing, or that has ended early with an error. */
export function reportWithoutPlan(config: SetConfig, reason: RolloutReason, message: string): Report {
  const inStrategy = config.problems.find((problem) => problem.startsWith('spec.strategy'));
  return {
    verdict: config.wantsRollout ? halted(reason, message) : undefined,
    fault: { reason, message, generated: reason === 'ReconcileFailed' },
    invalidSteps: inStrategy === undefined ? undefined : { reason: 'InvalidStep', message: inStrategy },
    warnings: [],
    unselected: [],
  };
}

export function firstOf(messages: string[], count = messages.length): string {
  const [first = ''] = messages;
  return count > 1 ? `${first} (and ${count - 1} more)` : first;
}
