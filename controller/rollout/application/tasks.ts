/** Work outside Argo CD that a plan asks for. It runs between reconciles, and a later plan is given its result. */
import type { ResourceRef } from '../../api/application.ts';
import type { Check } from '../../api/policy.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import type { App, LiveApp } from './app.ts';

export interface RestartRequest {
  application: Observed;
  changed: ResourceRef[];
  token: string;
  /** When the sync was started. */
  since: number;
  /** How the destination's workloads looked just before the sync. */
  before?: string;
  rerunJobs: boolean;
}

export type Task = { key: string; dueAt: number } & (
  | { kind: 'check'; check: Check; release: number; step: number; revision: string; application?: LiveApp }
  | { kind: 'restart'; request: RestartRequest }
);

export interface TaskResult {
  /** Inconclusive is a check without an answer, or a restart that is under way. */
  result: 'Passed' | 'Failed' | 'Inconclusive';
  message: string;
  startedAt: number;
  /** How many runs in a row have had this result. */
  repeats: number;
  /** The Jobs that a restart leaves to be recreated. */
  jobs?: ResourceRef[];
}

/** By the task's key. A restart of the controller loses the results, and the tasks run again. */
export type TaskResults = ReadonlyMap<string, TaskResult>;

const RESTART_POLL_MS = 1_000;
const RESTART_RETRY_MS = 30_000;

interface Results {
  resultOf(key: string): TaskResult | undefined;
}

export function restartTask({ live, goal }: LiveApp, results: Results): Task | undefined {
  if (!live.record.restart) return undefined;
  const { changed, token, since, before } = live.record.restart;
  const key = `restart ${live.name} ${token}`;
  const { result, startedAt = -Infinity, repeats = 1 } = results.resultOf(key) ?? {};
  const delay = Math.min(RESTART_POLL_MS * (result === 'Failed' ? 2 ** repeats : 1 + repeats / 20), RESTART_RETRY_MS);
  const rerunJobs = goal.treatment?.recreate?.kinds.includes('Job') ?? false;
  const request = { application: live, changed, token, since, before, rerunJobs };
  return { kind: 'restart', key, request, dueAt: result === 'Passed' ? Infinity : startedAt + delay };
}

export function withRestartResult(app: App, results: Results): App {
  const task = app.progress === 'restarting' ? restartTask(app, results) : undefined;
  const last = task && results.resultOf(task.key);
  return last ? { ...app, restart: { failed: last.result === 'Failed', message: last.message } } : app;
}
