import { expect } from 'chai';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { Metrics } from '../../controller/runtime/telemetry/metrics.ts';
import { Daemon } from '../../hack/stack/daemon.ts';
import { freePort, loopback } from '../../hack/stack/ports.ts';
import { provideExtra } from '../../hack/stack/programs.ts';
import { PROJECT_ROOT } from '../../hack/stack/run.ts';
import { scratchFolder } from '../../hack/stack/scratch.ts';
import { waitFor } from '../../hack/stack/wait.ts';

const read = (path: string) => readFileSync(join(PROJECT_ROOT, path), 'utf8');
const { spec: rules } = parse(read('config/components/monitoring/alerts.yaml'));
const alerts = rules.groups.flatMap((group) => group.rules.map(({ alert }) => alert));

/** The real metrics, of a controller with a set in each phase. In a troubled one, all that can be wrong is. */
function controller(namespace: string, troubled: boolean) {
  const faults = { Halted: 'ErrorOccurred', Waiting: 'DeletionHeld' };
  const sets = ['Halted', 'Waiting', 'Progressing', 'Completed'].map((phase) => {
    const reason = (troubled && faults[phase]) || 'ApplicationSetUpToDate';
    const steps = [{ step: 1, release: 2, queued: [3], total: 2, passed: 1, updating: 1, failed: 0 }];
    return {
      set: { metadata: { namespace, name: phase }, status: { conditions: [{ type: 'ResourcesUpToDate', reason }] } },
      rollout: { phase, reason: 'Degraded', step: 1, steps, warnings: [{ reason: 'Overlap' }] },
    };
  });
  const since = () => new Date(troubled ? 0 : Date.now()).toISOString();
  const metrics = new Metrics({
    sets: () => sets.map(({ set, rollout }) => ({ set, rollout: { ...rollout, since: since() } })),
    isLeader: () => !troubled,
    queue: () => ({ oldestWaitSeconds: troubled ? 100 : 0 }),
    watches: () => {
      // Each scrape finds more work done.
      const { metadata } = sets[0].set;
      metrics.observeRequest({ verb: 'get', resource: 'secrets', status: troubled ? 403 : 404, seconds: 1 });
      metrics.observeReconcile(metadata, 1);
      metrics.observeRelease(metadata, 'Completed', 60);
      metrics.observeStep(metadata, 20);
      metrics.countOperation(metadata, 'sync');
      metrics.countRefresh(metadata);
      return [{ resource: 'secrets', healthy: !troubled, objects: 1, lists: 1, failures: 0 }];
    },
  });
  return metrics;
}

describe('the alerts and the Grafana dashboard, in Prometheus', () => {
  const controllers = { well: controller('well', false), troubled: controller('troubled', true) };
  const endpoints = [];
  let prometheus, address;
  const ask = async (path: string) => (await fetch(`http://${address}/api/v1/${path}`)).json();

  before(async () => {
    const folder = scratchFolder('prometheus');
    const ports = { down: await freePort() };
    for (const [name, metrics] of Object.entries(controllers)) {
      endpoints.push(await metrics.serve('127.0.0.1:0'));
      ports[name] = endpoints.at(-1).port;
    }
    // The labels are those that the ServiceMonitor gives.
    const static_configs = Object.entries(ports).map(([namespace, port]) => ({
      targets: [loopback(port)],
      labels: { namespace, service: 'rollingsync' },
    }));
    const config = {
      global: { scrape_interval: '1s', evaluation_interval: '1s' },
      rule_files: ['rules.yaml'],
      scrape_configs: [{ job_name: 'rollingsync', honor_labels: true, static_configs }],
    };
    writeFileSync(join(folder, 'rules.yaml'), stringify(rules));
    writeFileSync(join(folder, 'prometheus.yml'), stringify(config));
    address = loopback(await freePort());
    prometheus = new Daemon({
      name: 'prometheus',
      command: [await provideExtra('prometheus'), `--web.listen-address=${address}`],
      cwd: folder,
      log: join(folder, 'log'),
      ready: async () => (await fetch(`http://${address}/-/ready`)).ok,
    });
    await prometheus.start();
  });
  after(() => Promise.all([prometheus?.stop(), ...endpoints.map((endpoint) => endpoint.close())]));

  it('raise every alert for a controller in trouble, and none for one that is well', async () => {
    const raised = await waitFor('every alert', async () => {
      const { data } = await ask('alerts');
      const names = data.alerts.filter(({ labels }) => labels.namespace).map(({ labels }) => labels.alertname);
      const sampled = await ask(`query?query=${encodeURIComponent('count_over_time(up{namespace="well"}[1h]) > 3')}`);
      return alerts.every((name) => names.includes(name)) && sampled.data.result.length > 0 && data.alerts;
    });
    const expected = alerts.map((name) => `${name} ${name === 'RollingSyncDown' ? 'down' : 'troubled'}`);
    expect(raised.map(({ labels }) => `${labels.alertname} ${labels.namespace}`)).to.have.members(expected);
    expect(JSON.stringify(raised.map(({ annotations }) => annotations))).not.to.match(/error expanding|\(\)| \//);
  });

  it('give data for every query of the dashboard', async () => {
    const { panels, templating } = JSON.parse(read('config/components/monitoring/dashboard.json'));
    const queries = [
      ...panels.flatMap(({ targets }) => targets.map(({ expr }) => expr)),
      ...templating.list.flatMap(({ query }) => /^label_values\((.*), \w+\)$/.exec(query)?.[1] ?? []),
    ];
    expect(queries).to.have.length.above(panels.length);
    for (const query of queries) {
      const filled = query.replaceAll('$__rate_interval', '1m').replace(/\$(namespace|set)/g, '.*');
      await waitFor(`data for ${filled}`, async () => {
        const { data } = await ask(`query?query=${encodeURIComponent(filled)}`);
        return data?.result.length > 0;
      });
    }
  });

  it('are in the manual, as is every metric', () => {
    const metrics = controllers.well.registry.getMetricsAsArray().map(({ name }) => name);
    const manual = read('docs/reference/metrics.md');
    expect([...alerts, ...metrics].filter((name) => !manual.includes(`\`${name}\``))).to.deep.equal([]);
  });
});
