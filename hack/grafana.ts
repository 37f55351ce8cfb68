/** The Grafana dashboard. `npm run generate` writes it to config/components/monitoring. */
interface Panel {
  title: string;
  type: 'stat' | 'table' | 'timeseries';
  unit?: string;
  /** By their legends. */
  queries: Record<string, string>;
}

const SET = 'namespace=~"$namespace", name=~"$set"';
const BY_SET = '{{namespace}}/{{name}}';
const RATE = '[$__rate_interval]';
const GRID_WIDTH = 24;

/** Replicas repeat each other during a handover, so gauges of sets are taken by `max`. */
const ofSets = (metric: string, ...labels: string[]): string =>
  `max by (${['namespace', 'name', ...labels].join(', ')}) (${metric}{${SET}})`;

const slowest = (histogram: string, by: string, filter: string, range = RATE): string =>
  `histogram_quantile(0.95, sum by (le, ${by}) (rate(${histogram}_bucket{${filter}}${range})))`;

const stat = (title: string, query: string): Panel => ({ title, type: 'stat', queries: { [title]: query } });
const table = (title: string, unit: string, query: string): Panel => ({
  title,
  type: 'table',
  unit,
  queries: { [title]: query },
});
const graph = (title: string, unit: string, queries: Panel['queries']): Panel => ({
  title,
  type: 'timeseries',
  unit,
  queries,
});

const inPhase = (phase: string): Panel =>
  stat(phase, `sum(max by (namespace, name) (rollingsync_rollout_phase{${SET}, phase="${phase}"}))`);

const ROWS: Panel[][] = [
  [...['Halted', 'Waiting', 'Progressing', 'Completed'].map(inPhase), stat('Leaders', 'sum(rollingsync_leader)')],
  [
    table('Unfinished rollouts', 's', ofSets('rollingsync_rollout_blocked_seconds', 'phase', 'reason')),
    table('Warnings', 'none', ofSets('rollingsync_rollout_warnings', 'reason')),
  ],
  [
    graph('Open step', 'none', { [BY_SET]: `${ofSets('rollingsync_rollout_step')} > 0` }),
    graph('Applications', 'none', {
      '{{state}}': `sum by (state) (${ofSets('rollingsync_rollout_applications', 'state')})`,
    }),
    graph('Releases ended in the last hour', 'none', {
      '{{outcome}}': `sum by (outcome) (increase(rollingsync_releases_total{${SET}}[1h]))`,
    }),
  ],
  [
    graph('Release of each step', 'none', {
      [`${BY_SET} step {{step}}`]: ofSets('rollingsync_rollout_step_release', 'step'),
    }),
    graph('Releases queued for each step', 'none', {
      [`${BY_SET} step {{step}}`]: ofSets('rollingsync_rollout_step_queued_releases', 'step'),
    }),
  ],
  [
    graph('Release duration, 95th percentile of a day', 's', {
      [BY_SET]: slowest('rollingsync_release_duration_seconds', 'namespace, name', SET, '[1d]'),
    }),
    graph('Step duration, 95th percentile of a day', 's', {
      [BY_SET]: slowest('rollingsync_step_duration_seconds', 'namespace, name', SET, '[1d]'),
    }),
    graph('Asked of Argo CD', 'ops', {
      '{{kind}}': `sum by (kind) (rate(rollingsync_operations_total{${SET}}${RATE}))`,
      refresh: `sum(rate(rollingsync_refreshes_total{${SET}}${RATE}))`,
    }),
  ],
  [
    graph('Pass duration, 95th percentile', 's', {
      '{{service}}': slowest('argocd_appset_reconcile', 'service', `job="rollingsync", ${SET}`),
    }),
    graph('Queue', 'none', { waiting: 'sum(rollingsync_queue_depth)', reconciling: 'sum(rollingsync_queue_active)' }),
    graph('Healthy watches', 'none', { '{{resource}}': 'min by (resource) (rollingsync_watch_healthy)' }),
  ],
  [
    graph('Requests to the API server', 'reqps', {
      '{{verb}} {{code}}': `sum by (verb, code) (rate(rollingsync_api_requests_total${RATE}))`,
    }),
    graph('CPU cores', 'none', { '{{instance}}': `rate(process_cpu_seconds_total{job="rollingsync"}${RATE})` }),
    graph('Memory', 'bytes', { '{{instance}}': 'process_resident_memory_bytes{job="rollingsync"}' }),
  ],
];

const datasource = { type: 'prometheus', uid: '${datasource}' };

function panelOf({ title, type, unit, queries }: Panel, gridPos: object): object {
  const shape = { stat: { instant: true }, table: { instant: true, format: 'table' }, timeseries: {} }[type];
  const alarming = title === 'Halted' ? [{ color: 'red', value: 1 }] : [];
  const thresholds = { mode: 'absolute', steps: [{ color: 'text', value: null }, ...alarming] };
  return {
    title,
    type,
    gridPos,
    datasource,
    fieldConfig: { defaults: { unit, min: 0, thresholds }, overrides: [] },
    transformations: type === 'table' ? [{ id: 'organize', options: { excludeByName: { Time: true } } }] : undefined,
    targets: Object.entries(queries).map(([legendFormat, expr], index) => ({
      refId: String.fromCharCode(65 + index),
      expr,
      legendFormat,
      ...shape,
    })),
  };
}

function variable(name: string, label: string, filter: string): object {
  const query = `label_values(rollingsync_rollout_steps${filter}, ${label})`;
  return { name, type: 'query', datasource, query, refresh: 2, multi: true, includeAll: true, allValue: '.*' };
}

export function grafanaDashboard(): object {
  let y = 0;
  const panels = ROWS.flatMap((row) => {
    const w = Math.floor(GRID_WIDTH / row.length);
    const h = row[0]?.type === 'stat' ? 4 : 8;
    y += h;
    const width = (index: number): number => (index === row.length - 1 ? GRID_WIDTH - index * w : w);
    return row.map((panel, index) => panelOf(panel, { x: index * w, y: y - h, w: width(index), h }));
  });
  const list = [
    { name: 'datasource', type: 'datasource', query: 'prometheus' },
    variable('namespace', 'namespace', ''),
    variable('set', 'name', '{namespace=~"$namespace"}'),
  ];
  return {
    uid: 'rollingsync',
    title: 'rollingsync',
    schemaVersion: 39,
    refresh: '30s',
    time: { from: 'now-6h', to: 'now' },
    templating: { list },
    panels: panels.map((panel, index) => ({ id: index + 1, ...panel })),
  };
}
