/** The metrics that are read from the controller's state at each scrape, so that they can't go stale or leak. */
import { Counter, Gauge, type Registry } from 'prom-client';
import type { ApplicationSet } from '../../api/applicationset.ts';
import { PHASES, type RolloutStatus, type StepStatus } from '../../api/rollout.ts';
import type { WatchStats } from '../../kube/informer.ts';
import type { QueueStats } from '../../kube/queue.ts';

export interface ObservedSet {
  set: Pick<ApplicationSet, 'metadata' | 'status'>;
  rollout?: RolloutStatus;
  /** How many Applications the set owns. If absent, the count comes from the set's status. */
  applications?: number;
}

export interface MetricSources {
  sets: () => Iterable<ObservedSet>;
  /** The keys of the sets' labels that `argocd_appset_labels` shows. */
  setLabels?: string[];
  queue?: () => QueueStats;
  watches?: () => Iterable<WatchStats>;
  waitingRequests?: () => number;
  isLeader?: () => boolean;
}

/** Only so many of a set's steps have series of their own. */
const MOST_STEPS = 20;

type Sample = [value: number, labels?: Record<string, string>];
type Define = (name: string, help: string, labelNames: string[], samples: () => Iterable<Sample>) => void;
type DefinePerSet = (name: string, help: string, labelNames: string[], samples: (set: ObservedSet) => Sample[]) => void;

export function registerGauges(registry: Registry, sources: MetricSources): void {
  const define: Define = (name, help, labelNames, samples) => {
    const Kind = name.endsWith('_total') ? Counter : Gauge;
    const collect = (): void => {
      metric.reset();
      for (const [value, labels = {}] of samples()) metric.inc(labels, value);
    };
    const metric = new Kind({ name, help, labelNames, registers: [registry], collect });
  };
  stockGauges(define, sources);
  rolloutGauges(define, sources);
  queueGauges(define, sources);
  watchGauges(define, sources);
  processGauges(define, sources);
}

function perSet(define: Define, sources: MetricSources): DefinePerSet {
  return (name, help, labelNames, samples) =>
    define(name, help, ['namespace', 'name', ...labelNames], function* (): Iterable<Sample> {
      for (const observed of sources.sets()) {
        const { namespace = '', name } = observed.set.metadata;
        for (const [value, labels] of samples(observed)) yield [value, { namespace, name, ...labels }];
      }
    });
}

function stockGauges(define: Define, sources: MetricSources): void {
  const gauge = perSet(define, sources);
  gauge('argocd_appset_info', 'One series for each ApplicationSet.', ['resource_update_status'], ({ set }) => {
    const condition = set.status?.conditions?.find(({ type }) => type === 'ResourcesUpToDate');
    return [[1, { resource_update_status: condition?.reason ?? 'Unknown' }]];
  });
  gauge('argocd_appset_owned_applications', 'Applications that the set owns.', [], ({ set, applications }) => [
    [applications ?? set.status?.resourcesCount ?? set.status?.resources?.length ?? 0],
  ]);
  const keys = new Map(sources.setLabels?.map((key) => [`label_${key.replace(/\W/g, '_')}`, key]));
  if (keys.size === 0) return;
  gauge('argocd_appset_labels', 'The chosen labels of the set.', [...keys.keys()], ({ set }) => {
    const labels = new Map(Object.entries(set.metadata.labels ?? {}));
    return [[1, Object.fromEntries([...keys].map(([label, key]) => [label, labels.get(key) ?? '']))]];
  });
}

function rolloutGauges(define: Define, sources: MetricSources): void {
  const gauge = (name: string, help: string, labels: string[], samples: (status: RolloutStatus) => Sample[]): void =>
    perSet(define, sources)(`rollingsync_rollout_${name}`, help, labels, ({ rollout }) =>
      rollout ? samples(rollout) : [],
    );
  gauge('phase', '1 for the phase that the rollout is in, 0 for the others.', ['phase'], (status) =>
    PHASES.map((phase) => [Number(phase === status.phase), { phase }]),
  );
  gauge('lanes', 'For a set with lanes, how many are in each phase.', ['phase'], ({ lanes }) => {
    const { halted: Halted, waiting: Waiting, progressing: Progressing, completed: Completed } = lanes ?? {};
    const counts = { Halted, Waiting, Progressing, Completed };
    return lanes ? PHASES.map((phase) => [counts[phase] ?? 0, { phase }]) : [];
  });
  gauge('step', 'The open step, from 1, or 0 when none is open.', [], ({ step }) => [[step ?? 0]]);
  gauge('steps', 'How many steps the rollout has.', [], ({ steps }) => [[steps.length]]);
  gauge('release', 'The id of the latest release.', [], ({ release }) => (release ? [[release.id]] : []));
  gauge('step_release', 'The id of the release that the step runs.', ['step'], ({ steps }) =>
    perStep(steps, ({ release }) => release),
  );
  gauge(
    'step_queued_releases',
    'Under onNewRelease: Pipeline, how many releases the step may take next.',
    ['step'],
    ({ steps }) => perStep(steps, ({ queued }) => queued?.length),
  );
  gauge('applications', 'Applications in the steps, by state.', ['state'], ({ steps }) => countByState(steps));
  gauge(
    'blocked_seconds',
    'How long an unfinished rollout has been in this phase and step, and what it waits for now.',
    ['phase', 'reason'],
    ({ phase, reason, since }) =>
      phase === 'Completed' ? [] : [[Math.max(0, Date.now() - Date.parse(since)) / 1000 || 0, { phase, reason }]],
  );
  gauge('warnings', 'Warnings in the status of the rollout.', ['reason'], ({ warnings }) =>
    warnings.map(({ reason }) => [1, { reason }]),
  );
}

function perStep(steps: StepStatus[], valueOf: (step: StepStatus) => number | undefined): Sample[] {
  return steps.slice(0, MOST_STEPS).flatMap((step): Sample[] => {
    const value = valueOf(step);
    return value === undefined ? [] : [[value, { step: String(step.step) }]];
  });
}

function countByState(steps: StepStatus[]): Sample[] {
  const sum = (field: 'total' | 'passed' | 'updating' | 'failed'): number =>
    steps.reduce((total, step) => total + step[field], 0);
  const counts = { passed: sum('passed'), updating: sum('updating'), failed: sum('failed') };
  const waiting = Math.max(0, sum('total') - counts.passed - counts.updating - counts.failed);
  return Object.entries({ ...counts, waiting }).map(([state, count]) => [count, { state }]);
}

function queueGauges(define: Define, { queue }: MetricSources): void {
  const gauge = (name: string, help: string, field: keyof QueueStats): void =>
    define(`rollingsync_queue_${name}`, help, [], () => [[queue?.()[field] ?? 0]]);
  gauge('depth', 'Sets that wait for a worker.', 'depth');
  gauge('active', 'Sets that are being reconciled.', 'active');
  gauge('passes_total', 'Reconciles that have ended.', 'passes');
  gauge('retries_total', 'Reconciles that failed.', 'retries');
  gauge('oldest_wait_seconds', 'How long the first set in the queue has waited.', 'oldestWaitSeconds');
  gauge('longest_pass_seconds', 'How long the oldest reconcile under way has run.', 'longestPassSeconds');
}

function watchGauges(define: Define, { watches }: MetricSources): void {
  const all = (): WatchStats[] => [...(watches?.() ?? [])];
  const gauge = (name: string, help: string, field: 'objects' | 'lists' | 'failures'): void =>
    define(`rollingsync_watch_${name}`, help, ['resource'], () =>
      all().map((watch) => [watch[field], { resource: watch.resource }]),
    );
  gauge('objects', 'Objects in the cache.', 'objects');
  gauge('lists_total', 'Full lists: the first, and one for each watch that could not resume.', 'lists');
  gauge('failures_total', 'Lists and watches that failed, expired or went silent.', 'failures');
  define(
    'rollingsync_watch_healthy',
    '1 while every watch on the resource hears from the server.',
    ['resource'],
    () => {
      const healthy = new Map<string, boolean>();
      for (const watch of all()) healthy.set(watch.resource, watch.healthy && healthy.get(watch.resource) !== false);
      return [...healthy].map(([resource, value]) => [Number(value), { resource }]);
    },
  );
}

/**
 * prom-client's default metrics are not used: they sample the event loop a hundred times a second, which costs an idle
 * process noticeable CPU.
 */
function processGauges(define: Define, { isLeader, waitingRequests }: MetricSources): void {
  const gauge = (name: string, help: string, value: () => number): void => define(name, help, [], () => [[value()]]);
  gauge('rollingsync_leader', '1 on the replica that does the work.', () => Number(isLeader?.() ?? true));
  gauge('rollingsync_api_requests_waiting', 'Requests that wait for their turn.', () => waitingRequests?.() ?? 0);
  gauge('process_cpu_seconds_total', 'User and system CPU time.', () => {
    const { user, system } = process.cpuUsage();
    return (user + system) / 1e6;
  });
  gauge('process_resident_memory_bytes', 'Resident memory.', () => process.memoryUsage.rss());
  gauge('process_start_time_seconds', 'When the process started, in Unix time.', () => performance.timeOrigin / 1000);
  gauge('nodejs_heap_size_used_bytes', 'JavaScript heap in use.', () => process.memoryUsage().heapUsed);
}
