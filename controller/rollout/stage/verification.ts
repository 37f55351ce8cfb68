/** The gates after a stage: its soak and its checks, which stand between its last pass and the next stage. */
import { isPerApplication } from '../../api/placeholders.ts';
import type { Check } from '../../api/policy.ts';
import { parseDuration } from '../../lib/duration.ts';
import type { SortedMap } from '../../lib/sorted-map.ts';
import { isAwaited, isLive, wasGiven, withEvent, type App, type LiveApp } from '../application/app.ts';
import type { Clock } from '../application/clock.ts';
import { changeOf, NOTHING_VERIFIED } from '../application/previous.ts';
import type { Task } from '../application/tasks.ts';
import type { ActiveStage } from '../release/on-new-release.ts';
import { failedCheckOf } from '../release/release.ts';
import { stageOf } from '../topology/stages.ts';
import type { LaneInput } from './context.ts';
import { awaitsApprovalToDelete, type OpenStage } from './open-stage.ts';

const INTERVAL = { defaultMs: 30_000, leastMs: 1_000, inconclusiveMs: 5_000 };

/** Why a stage in which every Application has passed is not yet verified. The texts name a check and quote its answer. */
export type Verification =
  | { is: 'approvalToDelete'; names: string[] }
  | { is: 'checkFailed'; failure: string }
  | { is: 'unhealthy'; apps: SortedMap<LiveApp> }
  | { is: 'soaking'; endsAt: number; inconclusive?: string }
  | { is: 'inconclusive'; inconclusive: string }
  | { is: 'measuring'; checks: string[] };

/** Keeps the Application's soak timer. Only a change has to soak. */
export function updateSoak(app: App, { stages, builder }: LaneInput): App {
  const { soakMs, checks } = stageOf(stages, app).gates;
  const { state } = app;
  if (soakMs === 0 && checks.length === 0) return state.verified === undefined ? app : markVerified(app, undefined);
  if (!isLive(app) || app.exemption) return app;
  const { live } = app;
  const change = changeOf(live);
  if (state.verified === change) return app;
  const neverChanged = state.verified === undefined && live.record.given === undefined;
  if (neverChanged || !isAwaited(app)) return markVerified(app, change);

  // Without `verified`, as after it was dropped for a while, it would look as if its step had no soak and no checks.
  const known = state.verified === undefined && wasGiven(app) ? markVerified(app, NOTHING_VERIFIED) : app;
  const soaking = app.progress === 'passed';
  const since = soaking && live.health === 'Healthy' ? soakStartOf(app, change, builder) : undefined;
  return { ...withEvent(known, { is: 'soakSet', soak: since === undefined ? undefined : { change, since } }), soaking };
}

function soakStartOf({ live: { healthSince = 0 }, state: { soak } }: LiveApp, change: string, clock: Clock): number {
  const startedAt = soak?.change === change ? soak.since : clock.now;
  // Argo CD's own time of the last change in health shows a break that came while the controller was not looking.
  return clock.hasCome(healthSince) ? Math.max(startedAt, healthSince) : startedAt;
}

export function markVerified(app: App, change: string | undefined): App {
  return { ...withEvent(app, { is: 'verified', change }), soaking: false };
}

/** Returns nothing once the stage is verified. */
export function verify({ stage, soaking: apps }: OpenStage, lane: LaneInput): Verification | undefined {
  if (awaitsApprovalToDelete(stage, lane)) return { is: 'approvalToDelete', names: stage.dropped ?? [] };
  const stored = failedCheckOf(stage.release.stored, stage.step);
  if (stored !== undefined) return { is: 'checkFailed', failure: stored };

  const soaking = apps.where(isLive);
  const endsAt = Math.max(0, soaking.greatest(soaksSince)) + stage.gates.soakMs;
  const tasks = stage.gates.checks.flatMap((check, index) => tasksOf(check, index, stage, soaking));
  const unfinished = tasks.filter((task) => !runUntilPassed(task, endsAt, lane));
  const describe = (result: 'Failed' | 'Inconclusive', verb: string): string | undefined => {
    const task = tasks.find(({ key }) => lane.builder.resultOf(key)?.result === result);
    return task && `${nameOf(task)} ${verb}: ${lane.builder.resultOf(task.key)?.message ?? ''}`;
  };

  const failure = describe('Failed', 'failed');
  if (failure !== undefined) return { is: 'checkFailed', failure };
  const unhealthy = soaking.where(hasNoSoak);
  if (unhealthy.size > 0) return { is: 'unhealthy', apps: unhealthy };
  const inconclusive = describe('Inconclusive', 'has no result');
  if (!lane.builder.isDue(endsAt)) return { is: 'soaking', endsAt, inconclusive };
  if (inconclusive !== undefined) return { is: 'inconclusive', inconclusive };
  return unfinished.length > 0 ? { is: 'measuring', checks: unfinished.map(nameOf) } : undefined;
}

const soaksSince = ({ state }: App): number => state.soak?.since ?? Infinity;
const hasNoSoak = ({ state }: App): boolean => !state.soak;

type CheckTask = Task & { kind: 'check' };

function tasksOf(
  check: Check,
  index: number,
  { release, step }: ActiveStage,
  soaking: SortedMap<LiveApp>,
): CheckTask[] {
  const revision = release.revisions.get(soaking.first()?.goal.sourceKeys[0] ?? '')?.revision ?? '';
  const key = `check ${release.key} ${step} ${index} ${JSON.stringify(check)}`;
  return (isPerApplication(check) ? soaking.list() : [undefined]).map((application) => ({
    ...{ kind: 'check', key: `${key} ${application?.name ?? ''}`, dueAt: 0 },
    ...{ check, release: release.stored.id, step, revision, application },
  }));
}

/** Whether the check has passed in a measurement that began after the soak's end. Until then it is run again and again. */
function runUntilPassed(task: CheckTask, endsAt: number, { builder }: LaneInput): boolean {
  const { result, startedAt = -Infinity } = builder.resultOf(task.key) ?? {};
  const passed = result === 'Passed' && startedAt >= endsAt;
  const { interval } = task.check;
  const usual = Math.max(interval === undefined ? INTERVAL.defaultMs : parseDuration(interval), INTERVAL.leastMs);
  const next = startedAt + (result === 'Inconclusive' ? Math.min(usual, INTERVAL.inconclusiveMs) : usual);
  builder.run({ ...task, dueAt: passed ? Infinity : startedAt < endsAt ? Math.min(next, endsAt) : next });
  return passed;
}

function nameOf({ check, application }: CheckTask): string {
  return `check ${check.name}${application ? ` of ${application.name}` : ''}`;
}
