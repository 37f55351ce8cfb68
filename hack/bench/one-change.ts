/** What one changed Application costs in a small set and in one at the limit. It needs no stack. */
import { readFileSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { APPLICATIONS, type Application } from '../../controller/api/application.ts';
import type { ApplicationSet } from '../../controller/api/applicationset.ts';
import { STEPS } from './fleet.ts';
import { InProcess } from './in-process.ts';
import { NAMESPACE } from './memory-cluster.ts';
import type { Options } from './options.ts';
import { STEP_LABEL } from './protocol.ts';
import { figure, type Row, type Table } from './table.ts';

const SMALL = 500;
const WIDTH = 100;
const CHANGES = 80;
const MOST_RATIO = 3;
const LONGEST_STALL_MS = 200;
const SET = 'fleet';
const SOURCE = { repoURL: 'https://git.example.com/fleet.git', targetRevision: 'main', path: 'service' };

type Figures = Record<string, { value: number; unit: Row['unit'] }>;

const nameOf = (index: number): string => `${SET}-${String(index).padStart(5, '0')}`;
const stepOf = (index: number, size: number): string => String(Math.floor((index * STEPS) / size) + 1);

function templateOf(name: string, step: string, path = SOURCE.path): Pick<Application, 'metadata' | 'spec'> {
  const destination = { server: 'https://kubernetes.default.svc', namespace: name };
  return {
    metadata: { name, labels: { [STEP_LABEL]: step } },
    spec: { project: 'default', source: { ...SOURCE, path }, destination },
  };
}

function setOf(size: number, path?: string): Pick<ApplicationSet, 'metadata' | 'spec'> {
  const range = (length: number): number[] => Array.from({ length }, (_, index) => index);
  const blocks = range(size / WIDTH).map((n) => ({
    block: nameOf(n * WIDTH).slice(0, -2),
    step: stepOf(n * WIDTH, size),
  }));
  const ids = range(WIDTH).map((n) => ({ id: nameOf(n).slice(-2) }));
  const steps = range(STEPS).map((n) => ({
    matchExpressions: [{ key: STEP_LABEL, operator: 'In', values: [String(n + 1)] }],
  }));
  return {
    metadata: { name: SET },
    spec: {
      goTemplate: true,
      generators: [{ matrix: { generators: [{ list: { elements: blocks } }, { list: { elements: ids } }] } }],
      strategy: { type: 'RollingSync', rollingSync: { steps } },
      syncPolicy: { preserveResourcesOnDeletion: true },
      template: templateOf('{{ .block }}{{ .id }}', '{{ .step }}', path),
    },
  };
}

/** The set's Applications exist and are in sync, as when rollingsync takes over from the stock controller. */
function seed(run: InProcess, size: number): void {
  const { apiVersion = '', kind = '', metadata } = run.apply(setOf(size));
  const ownerReferences = [
    { apiVersion, kind, name: SET, uid: metadata.uid ?? '', controller: true, blockOwnerDeletion: true },
  ];
  for (let index = 0; index < size; index++) {
    const made = templateOf(nameOf(index), stepOf(index, size));
    const syncing = { ...made, metadata: { ...made.metadata, ownerReferences }, operation: { sync: {} } };
    run.cluster.put(APPLICATIONS.plural, run.compared(syncing, true));
  }
}

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Unlike wall time, it leaves out the time for which other programs had the processor. */
function mainThreadMs(): number {
  return parseInt(readFileSync('/proc/thread-self/schedstat', 'latin1')) / 1e6;
}

/** The most CPU time that the main thread uses between two firings of a timer. */
async function stallDuring(work: () => Promise<unknown>): Promise<number> {
  let [longest, last] = [0, mainThreadMs()];
  const timer = setInterval(() => {
    const now = mainThreadMs();
    [longest, last] = [Math.max(longest, now - last), now];
  }, 10);
  await work().finally(() => clearInterval(timer));
  return longest;
}

/** The main thread's CPU time for each change, from the write until the set is reconciled. The scheduler's delay is skipped. */
async function costsOfChanges(run: InProcess, change: (index: number) => void): Promise<number[]> {
  const { reconciles, cluster, operator } = run;
  const costs: number[] = [];
  for (let index = 0; index < CHANGES; index++) {
    const before = mainThreadMs();
    change(index);
    while (cluster.undelivered > 0) await nextTurn();
    const count = reconciles.length;
    operator.queue.add(`${NAMESPACE}/${SET}`);
    await run.until(() => reconciles.length > count);
    costs.push(mainThreadMs() - before);
  }
  return costs.sort((a, b) => a - b);
}

function heapMiB(): number {
  setFlagsFromString('--expose-gc');
  (runInNewContext('gc') as () => void)();
  return process.memoryUsage().heapUsed / 2 ** 20;
}

async function measure(size: number): Promise<Figures> {
  const run = new InProcess();
  const figures: Figures = {};
  const whole = async (what: string, work: () => Promise<unknown>): Promise<void> => {
    console.error(`  ${size} Applications: ${what}`);
    const before = cpuMs();
    figures[`Longest stall: ${what}`] = {
      value: await stallDuring(() => work().then(() => run.rest(300))),
      unit: 'ms',
    };
    figures[`CPU: ${what}`] = { value: (cpuMs() - before) / 1000, unit: 's' };
  };
  const changes = async (when: string, change: (index: number) => void): Promise<void> => {
    const costs = await costsOfChanges(run, change);
    figures[`Median CPU: one change ${when}`] = { value: costs[CHANGES / 2] ?? NaN, unit: 'ms' };
    figures[`Mean CPU: one change ${when}`] = { value: costs.reduce((sum, ms) => sum + ms) / CHANGES, unit: 'ms' };
  };
  const reconciled = (count = run.reconciles.length): Promise<void> => run.until(() => run.reconciles.length > count);
  seed(run, size);
  try {
    await whole('first start', () => run.start().then(() => run.until(() => run.statusOf(SET)?.phase === 'Completed')));
    figures['Live heap of the process at rest'] = { value: heapMiB(), unit: 'MiB' };
    await changes('at rest', (index) => {
      const application = run.cluster.read(APPLICATIONS.plural, nameOf((index * 7919) % size)) as
        Application | undefined;
      const health = { status: 'Progressing' };
      if (application)
        run.cluster.put(APPLICATIONS.plural, { ...application, status: { ...application.status, health } });
    });
    for (let index = 0; index < CHANGES; index++) run.compare(nameOf((index * 7919) % size));
    await whole('a refresh that changes nothing', () => {
      const { spec } = setOf(size);
      run.apply({
        metadata: { name: SET, annotations: { 'argocd.argoproj.io/application-set-refresh': 'true' } },
        spec,
      });
      return reconciled();
    });
    await run.stop();
    await whole('restart', () => run.start().then(() => reconciled()));
    const running = (run.running = new Set<string>());
    await whole("a template edit, until the first step's syncs run", () => {
      run.revision = '2'.repeat(40);
      run.apply(setOf(size, 'other'));
      return run.until(() => running.size === size / STEPS);
    });
    await changes('in a rollout', (index) => run.compare(nameOf((index * 7919) % (size / STEPS)), true));
  } finally {
    await run.stop();
  }
  return figures;
}

export async function oneChange({ options: { limit } }: { options: Pick<Options, 'limit'> }): Promise<Table[]> {
  // The first run lets V8 compile the code.
  await measure(SMALL);
  const [small, large] = [await measure(SMALL), await measure(limit)];
  const rows = Object.entries(large).map(([label, { value: ours, unit }]): Row => {
    const other = small[label]?.value ?? NaN;
    const row = { label, unit, ours, other };
    if (label.startsWith('Median'))
      return { ...row, target: { text: `${MOST_RATIO}× or less`, holds: ours <= MOST_RATIO * other } };
    if (!label.startsWith('Longest')) return row;
    return { ...row, target: { text: `${LONGEST_STALL_MS} ms or less`, holds: ours <= LONGEST_STALL_MS } };
  });
  return [{ title: `A set of ${figure(limit, '')}, without a stack`, against: `A set of ${SMALL}`, rows }];
}
