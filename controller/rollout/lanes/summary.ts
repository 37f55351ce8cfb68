/** The status of a set with lanes, from those of its lanes. */
import type { Condition } from '../../api/kubernetes.ts';
import type { ApplicationProgress, RolloutStatus, StepStatus, Warning } from '../../api/rollout.ts';
import type { Report } from '../status/report.ts';
import { BLOCKER_LIMIT, type Verdict } from '../status/verdict.ts';
import { WORST_PHASE_FIRST } from '../topology/lanes.ts';

export interface LaneStatus {
  name: string;
  /** As it is stored. */
  status?: RolloutStatus;
  /** Why its reconciles fail, which the stored status may be unable to say. */
  failure?: Verdict;
}

export interface Summary extends Pick<Report, 'warnings' | 'heldDeletion' | 'fault'> {
  lanes: NonNullable<RolloutStatus['lanes']>;
  verdict: Verdict;
  step?: number;
  steps: StepStatus[];
  blockers: ApplicationProgress[];
  degraded?: RolloutStatus['degraded'];
  /** That of the worst lane, or else of the newest release. */
  revision?: string;
}

export const LANE_STARTING: Verdict = {
  phase: 'Progressing',
  reason: 'LaneStarting',
  message: 'The controller has yet to plan the lane for the set as it is now.',
};

const MOST_DEGRADED = 5;

/** `lanes` must be sorted by name. */
export function summaryOf(lanes: LaneStatus[], by: string[], steps: number, setGeneration?: number): Summary {
  const judged = lanes.map((lane) => ({ ...lane, verdict: verdictOf(lane, setGeneration) }));
  const unfinished = judged.filter(({ verdict }) => verdict.phase !== 'Completed');
  unfinished.sort((a, b) => urgencyOf(a.verdict) - urgencyOf(b.verdict));
  const [worst] = unfinished;
  const count = (phase: Verdict['phase']): number => judged.filter(({ verdict }) => verdict.phase === phase).length;
  const statuses = lanes.flatMap(({ status }) => status ?? []);
  const degraded = statuses.flatMap((status) => status.degraded ?? []).slice(0, MOST_DEGRADED);
  // Every lane has this failure, so it is the set's.
  const isOfSet = worst?.verdict.reason === 'GenerationFailed';
  return {
    lanes: {
      ...{ by, halted: count('Halted'), waiting: count('Waiting'), progressing: count('Progressing') },
      ...{ completed: count('Completed'), worst: isOfSet ? undefined : worst?.name },
    },
    verdict: !worst ? allCompleted(lanes) : isOfSet ? worst.verdict : inLane(worst),
    step: worst?.status?.step,
    steps: Array.from({ length: steps }, (_, index) => sumOfStep(index + 1, statuses)),
    blockers: unfinished.flatMap(({ status }) => status?.blockers ?? []).slice(0, BLOCKER_LIMIT),
    degraded: degraded.length > 0 ? degraded : undefined,
    revision: (worst?.status ?? withNewestRelease(statuses))?.revision,
    warnings: warningsOf(lanes),
    heldDeletion: statuses.find((status) => status.heldDeletion)?.heldDeletion,
    fault: statuses.map(faultIn).find(Boolean),
  };
}

function verdictOf({ status, failure }: LaneStatus, setGeneration: number | undefined): Verdict {
  if (failure) return failure;
  if (!status || status.observedSetGeneration !== setGeneration) return LANE_STARTING;
  return { phase: status.phase, reason: status.reason, message: status.message };
}

/** Within a phase, a lane that only waits for another one comes after the cause. */
function urgencyOf({ phase, reason }: Verdict): number {
  const isSecondary = ['Prerequisite', 'PrerequisiteFailed', 'LaneStarting'].includes(reason);
  return 2 * WORST_PHASE_FIRST.indexOf(phase) + Number(isSecondary);
}

function allCompleted(lanes: LaneStatus[]): Verdict {
  const message = lanes.length > 0 ? 'Every lane has passed its release.' : 'The set has no Application.';
  return { phase: 'Completed', reason: 'Completed', message };
}

function inLane({ name, verdict }: { name: string; verdict: Verdict }): Verdict {
  return { ...verdict, message: `Lane ${name}: ${verdict.message}` };
}

function sumOfStep(step: number, statuses: RolloutStatus[]): StepStatus {
  const parts = statuses.flatMap(({ steps }) => steps[step - 1] ?? []).filter(({ total }) => total > 0);
  const sum = (field: 'total' | 'passed' | 'updating' | 'failed' | 'blocked' | 'unhealthy' | 'maxUpdate'): number =>
    parts.reduce((total, part) => total + (part[field] ?? 0), 0);
  const gates = [...new Set(parts.flatMap((part) => part.gates ?? []))];
  return {
    ...{ step, total: sum('total'), passed: sum('passed'), updating: sum('updating'), failed: sum('failed') },
    blocked: sum('blocked') || undefined,
    unhealthy: sum('unhealthy') || undefined,
    maxUpdate: sum('maxUpdate'),
    gates: gates.length > 0 ? gates : undefined,
  };
}

function withNewestRelease(statuses: RolloutStatus[]): RolloutStatus | undefined {
  const startOf = (status: RolloutStatus | undefined): string => status?.release?.startedAt ?? '';
  return statuses.reduce((newest, one) => (startOf(one) > startOf(newest) ? one : newest), statuses[0]);
}

/** One for each reason. */
function warningsOf(lanes: LaneStatus[]): Warning[] {
  const found = new Map<string, { first: Warning; lanes: Set<string> }>();
  for (const { name, status } of lanes) {
    for (const warning of status?.warnings ?? []) {
      const entry = found.get(warning.reason) ?? { first: { ...warning, lane: name }, lanes: new Set() };
      found.set(warning.reason, entry);
      entry.lanes.add(name);
    }
  }
  return [...found.values()].map(({ first, lanes: { size } }) => {
    const where = size > 1 ? `Lane ${first.lane} (and ${size - 1} more)` : `Lane ${first.lane}`;
    return first.reason === 'DeletionHeld' ? first : { ...first, message: `${where}: ${first.message}` };
  });
}

function faultIn({ conditions }: RolloutStatus): Report['fault'] {
  const isTrue = (wanted: string): Condition | undefined =>
    conditions.find(({ type, status }) => type === wanted && status === 'True');
  const error = isTrue('ErrorOccurred');
  return error && { reason: error.reason, message: error.message, generated: Boolean(isTrue('ParametersGenerated')) };
}
