import { expect } from 'chai';
import { OUTCOMES } from '../../../controller/api/rollout.ts';
import { Metrics } from '../../../controller/runtime/telemetry/metrics.ts';

describe('the metrics', () => {
  const metadata = { namespace: 'argocd', name: 'shop', labels: { 'example.com/team': 'a"b' } };
  const SET = 'namespace="argocd",name="shop"';
  let sets, metrics, endpoint;

  beforeEach(async () => {
    const step = { total: 5, passed: 1, updating: 1, failed: 1 };
    const rollout = {
      phase: 'Halted',
      reason: 'Degraded',
      since: '2001-01-01T00:00:00Z',
      step: 2,
      steps: [step, step],
      warnings: [],
    };
    const status = {
      resourcesCount: 10,
      conditions: [{ type: 'ResourcesUpToDate', reason: 'ApplicationSetUpToDate' }],
    };
    sets = [{ set: { metadata, status }, rollout }, { set: { metadata: { namespace: 'argocd', name: 'plain' } } }];
    const watch = { resource: 'secrets', objects: 2, lists: 1, failures: 0 };
    metrics = new Metrics({
      sets: () => sets,
      setLabels: ['example.com/team', 'constructor'],
      watches: () => [
        { ...watch, healthy: false },
        { ...watch, healthy: true },
      ],
      queue: () => ({ depth: 3, passes: 7 }),
      isLeader: () => false,
    });
    endpoint = await metrics.serve('127.0.0.1:0');
  });
  afterEach(() => endpoint.close());

  const scrape = async () => (await (await fetch(`http://127.0.0.1:${endpoint.port}/metrics`)).text()).split('\n');

  it("include the stock controller's", async () => {
    metrics.observeReconcile(metadata, 0.2);
    expect(await scrape()).to.include.members([
      `argocd_appset_info{${SET},resource_update_status="ApplicationSetUpToDate"} 1`,
      'argocd_appset_info{namespace="argocd",name="plain",resource_update_status="Unknown"} 1',
      `argocd_appset_owned_applications{${SET}} 10`,
      `argocd_appset_labels{${SET},label_example_com_team="a\\"b",label_constructor=""} 1`,
      `argocd_appset_reconcile_bucket{le="0.25",${SET}} 1`,
    ]);
  });

  it('say where a rollout is, and why it is blocked until it completes', async () => {
    const blocked = (lines) => lines.filter((line) => line.startsWith('rollingsync_rollout_blocked_seconds{'));
    const lines = await scrape();
    expect(lines).to.include.members([
      `rollingsync_rollout_phase{${SET},phase="Halted"} 1`,
      `rollingsync_rollout_phase{${SET},phase="Completed"} 0`,
      `rollingsync_rollout_step{${SET}} 2`,
      `rollingsync_rollout_applications{${SET},state="waiting"} 4`,
    ]);
    expect(blocked(lines).join()).to.match(/phase="Halted",reason="Degraded"} \d{9}/);
    sets[0].rollout.phase = 'Completed';
    expect(blocked(await scrape())).to.deep.equal([]);
  });

  it("give each step's release and the length of its queue, for a bounded number of steps", async () => {
    const ofSteps = async () => (await scrape()).filter((line) => line.startsWith('rollingsync_rollout_step_'));
    sets[0].rollout.steps = [
      { step: 1, release: 9, queued: [] },
      { step: 2, release: 4, queued: [9, 8] },
      { step: 3 },
    ].map((step) => ({ ...sets[0].rollout.steps[0], ...step }));
    expect(await ofSteps()).to.eql([
      `rollingsync_rollout_step_release{${SET},step="1"} 9`,
      `rollingsync_rollout_step_release{${SET},step="2"} 4`,
      `rollingsync_rollout_step_queued_releases{${SET},step="1"} 0`,
      `rollingsync_rollout_step_queued_releases{${SET},step="2"} 2`,
    ]);
    sets[0].rollout.steps = Array.from({ length: 100 }, (_, at) => ({ ...sets[0].rollout.steps[0], step: at + 1 }));
    expect(await ofSteps()).to.have.length(40);
  });

  it('show the queue, the watches and requests, the same at each scrape', async () => {
    metrics.observeRequest({ verb: 'patch', resource: 'applications', status: 409, seconds: 0.01 });
    await scrape();
    expect(await scrape()).to.include.members([
      'rollingsync_leader 0',
      'rollingsync_queue_depth 3',
      'rollingsync_queue_passes_total 7',
      'rollingsync_watch_healthy{resource="secrets"} 0',
      'rollingsync_watch_objects{resource="secrets"} 4',
      'rollingsync_api_requests_total{verb="patch",resource="applications",code="409"} 1',
    ]);
  });

  it('keep no series of a set that is gone', async () => {
    metrics.observeReconcile(metadata, 1);
    for (const outcome of OUTCOMES) metrics.observeRelease(metadata, outcome, 60);
    metrics.observeStep(metadata, 20);
    metrics.countOperation(metadata, 'sync');
    metrics.countRefresh(metadata);
    expect(await scrape()).to.include(`rollingsync_release_duration_seconds_sum{${SET}} 60`);
    sets.shift();
    metrics.forgetSet(metadata);
    expect((await scrape()).filter((line) => line.includes('"shop"'))).to.deep.equal([]);
  });

  it("count requests to GitHub under Argo CD's names", async () => {
    const rateLimit = { resource: 'core', limit: 60, remaining: 59, used: 1, resetSeconds: 30 };
    metrics.observeGitHubRequest({ set: metadata, method: 'GET', endpoint: '/e', status: 200, seconds: 1, rateLimit });
    const labels = 'endpoint="/e",appset_namespace="argocd",appset_name="shop"';
    expect(await scrape()).to.include.members([
      `argocd_github_api_requests_total{${labels},method="GET",status="200"} 1`,
      `argocd_github_api_rate_limit_remaining{${labels},resource="core"} 59`,
    ]);
  });
});
