/** Between the stock controller and ours, in both directions, with Argo CD's application controller at work. */
import { expect } from 'chai';
import { checker } from './check-runner.ts';
import { scenario, waitFor, type Scenario } from './harness/index.ts';
import { withStock } from './stock-controller.ts';

const PROGRESSIVE = '--enable-progressive-syncs';
const SHARED = {
  annotations: { 'rollingsync.dev/managed': 'true' },
  spec: { syncPolicy: { applicationsSync: 'create-only' } },
};

const beside = <T>(s: Scenario, flags: string[], body: () => Promise<T>) =>
  withStock({ labels: s.controller.labels, flags }, body);
const image = (tag: string) => ({ source: { kustomize: { images: [`shop:${tag}`] } } });
const kustomized = (s: Scenario) => ({ ...s.files.deployments('v1'), ...s.files.kustomizations() });
const specs = async (s: Scenario) => (await s.applications()).map(({ spec }) => spec);
const images = async (s: Scenario) =>
  Object.fromEntries(
    (await s.applications()).map(({ metadata, spec }) => [metadata.labels.env, spec.source.kustomize?.images[0]]),
  );

/** The stock controller waits for comparisons that only Argo CD's poll brings, and the stack has no poll. */
function rolledOutByStock(s: Scenario, what: string, done: () => Promise<boolean>) {
  let polledAt = 0;
  return waitFor(what, async () => {
    if (await done()) return true;
    if (Date.now() - polledAt < 1500) return false;
    polledAt = Date.now();
    await Promise.all(s.files.environments.map((env) => s.refresh(env)));
    return false;
  });
}

function settledByStock(s: Scenario) {
  return rolledOutByStock(s, 'the stock controller to finish', async () => {
    const steps = (await s.set()).status?.applicationStatus ?? [];
    const idle = (await s.applications()).every(
      ({ operation, status }) => !operation && status.sync.status === 'Synced',
    );
    return idle && steps.length === 3 && steps.every(({ status }) => status === 'Healthy');
  });
}

function dryVerdicts(s: Scenario) {
  const entries = s.controller.logs().map((line) => JSON.parse(line));
  return entries.filter(({ msg }) => msg === 'Dry run verdict');
}

describe('switching', () => {
  scenario(
    'a dry run writes nothing, a takeover changes nothing, and a stock controller that comes back stops us',
    async (s) => {
      const revision = await s.repository.commit(s.files.deployments('v1'));
      const check = await checker('argocd');
      const verdict = async (expected: string) => {
        const series = `rollingsync_dry_run_verdict{namespace="argocd",name="${s.id}",verdict="${expected}"} 1`;
        const scrape = async () => (await fetch(`http://${s.controller.addresses.metrics}/metrics`)).text();
        await waitFor(`the verdict ${expected}`, async () => (await scrape()).includes(series));
        return waitFor('its log line', () => dryVerdicts(s).findLast((entry) => entry.verdict === expected));
      };
      await beside(s, [PROGRESSIVE], async () => {
        await s.apply();
        await settledByStock(s);
      });
      await verdict('Same');
      const { code, sets } = await check.json(s.id);
      expect({ code, ...sets[s.id] }).to.deep.include({ code: 0, verdict: 'Same', applications: 3, changes: [] });

      await s.apply({ application: { revisionHistoryLimit: 3 } });
      const names = ['dev', 'prod', 'qa'].map((env) => s.nameOf(env)).join(', ');
      expect((await verdict('Differs')).changes).to.deep.equal([`would update ${names}: spec.revisionHistoryLimit`]);
      await s.apply();
      await verdict('Same');
      expect(await s.controller.stop('SIGTERM')).to.equal(0);
      expect(new Set(s.controller.requests().map(({ verb }) => verb))).to.deep.equal(new Set(['get', 'list', 'watch']));

      const before = await specs(s);
      await s.forget();
      await s.controller.start({});
      await s.completed(revision);
      expect(await specs(s)).to.deep.equal(before);
      expect((await s.history()).lines).to.deep.equal([]);

      await s.condition({ type: 'RolloutProgressing', reason: 'Completed' });
      await beside(s, [PROGRESSIVE], async () => {
        const { message } = await s.rollout({ phase: 'Halted', reason: 'CompetingController' });
        expect(message).to.include('--only-managed');
      });
      await s.apply({ application: { revisionHistoryLimit: 3 } });
      await s.rollout({ phase: 'Halted', reason: 'CompetingController' });
      expect(await specs(s)).to.deep.equal(before);
    },
    { flags: ['--dry-run', '--enable-leader-election'] },
  );

  scenario('a takeover in mid-rollout keeps the order, and repeats no sync', async (s) => {
    await s.settle();
    await s.controller.stop();
    // It stands by from the start, as it does while the stock controller holds their common Lease.
    const lease = { kind: 'Lease', metadata: { name: s.controller.lease, namespace: 'argocd' } } as const;
    await s.client.apply({ ...lease, spec: { holderIdentity: 'stock', leaseDurationSeconds: 3600 } });
    await s.controller.start({ flags: ['--enable-leader-election'] });
    const tags = { dev: 'v2', qa: 'v2-slow', prod: 'v2' };
    const revision = await beside(s, [PROGRESSIVE], async () => {
      await settledByStock(s);
      const pushed = await s.push(s.files.deployments(tags), ['dev', 'qa', 'prod']);
      await rolledOutByStock(s, 'the stock controller to reach qa', async () => {
        const { operation, status } = await s.application('qa');
        return !operation && status.health.status === 'Progressing';
      });
      return pushed;
    });
    const byStock = (await s.history()).syncs;
    expect(byStock).to.not.include('prod');

    await s.client.delete('Lease', 'argocd', s.controller.lease);
    const { reason } = await s.rollout({ revision, step: 2, reason: 'Progressing' }, { reason: 'CompetingController' });
    expect(reason).to.equal('Progressing');
    expect((await s.history()).syncs).to.deep.equal(byStock);
    await s.finish('qa', 'v2-slow');
    await s.completed(revision);
    const history = await s.history();
    expect(history.syncs).to.deep.equal([...byStock, 'prod']);
    history.expectSequence('Deployment qa healthy v2-slow', 'Deployment prod deployed v2');
  });

  scenario('a first takeover finishes a template change that the stock controller began, in order', async (s) => {
    await s.settle(kustomized(s));
    await s.controller.stop();
    await s.client.delete('ApplicationSetRollout', 'argocd', s.id);
    await beside(s, [PROGRESSIVE], async () => {
      await settledByStock(s);
      await s.apply(image('v2-slow'));
      await rolledOutByStock(s, 'dev', async () => (await s.application('dev')).status.health.status === 'Progressing');
    });
    await waitFor('the sync of dev to end', async () => !(await s.application('dev')).operation);
    const byStock = (await s.history()).syncs;
    expect(new Set(byStock)).to.deep.equal(new Set(['dev']));

    await s.controller.start();
    await s.rollout({ step: 1, reason: 'Progressing' });
    for (const env of s.files.environments) await s.finish(env, 'v2-slow');
    await s.completed();
    const history = await s.history();
    history.expectRolledOut('v2-slow');
    expect(history.syncs).to.deep.equal([...byStock, 'qa', 'prod']);
  });

  scenario(
    'with --only-managed it rolls one set out beside the stock controller, and names what that takes',
    async (s) => {
      const first = await s.repository.commit(kustomized(s));
      const unmanaged = { ...s.buildSet({ generators: [] }) };
      unmanaged.metadata = { ...unmanaged.metadata, name: `${s.id}-stock` };
      await s.client.apply(unmanaged);
      try {
        await beside(s, [PROGRESSIVE], async () => {
          await s.apply(SHARED);
          await s.completed(first);
          (await s.history()).expectRolledOut('v1');
          expect((await s.history()).syncs).to.deep.equal(['dev', 'qa', 'prod']);

          await s.forget();
          await s.apply({ ...SHARED, ...image('v2') });
          await s.completed();
          const history = await s.history();
          history.expectRolledOut('v2');
          expect(history.syncs).to.deep.equal(['dev', 'qa', 'prod']);
          expect(history.of('Application', 'automated')).to.deep.equal([]);
        });
        const writes = s.controller.requests().filter(({ verb }) => !['get', 'list', 'watch'].includes(verb));
        expect(writes.filter(({ objectRef }) => objectRef.resource === 'applicationsets')).to.deep.equal([]);
        expect(await s.client.get('ApplicationSetRollout', 'argocd', `${s.id}-stock`)).to.equal(undefined);
      } finally {
        await s.client.delete('ApplicationSet', 'argocd', `${s.id}-stock`);
      }

      await beside(s, [], async () => {
        const { message } = await s.rollout({ phase: 'Halted', reason: 'SharingPrecondition' });
        expect(message).to.include('--enable-progressive-syncs');
      });
      await s.apply({ annotations: SHARED.annotations, ...image('v2') });
      const { message } = await s.rollout({ phase: 'Halted', reason: 'SharingPrecondition' });
      expect(message).to.include('must be create-only').and.include('--enable-progressive-syncs');

      await s.apply({ ...SHARED, ...image('v2') });
      await beside(s, [PROGRESSIVE, '--enable-policy-override=false'], async () => {
        // While dev is not Healthy, only the stock controller can give the other Applications this spec.
        await s.apply({ ...SHARED, ...image('v3-slow') });
        const stopped = await s.rollout({ phase: 'Halted', reason: 'CompetingController' });
        expect(stopped.message).to.include('--enable-policy-override');
      });
    },
    { flags: ['--only-managed'] },
  );

  scenario('check --handback lists what the stock controller then sets free on a halted rollout', async (s) => {
    const check = await checker('argocd');
    const annotations = { 'rollingsync.dev/deletion-threshold': '1' };
    const extra = [{ list: { elements: ['dev', 'qa', 'prod', 'old'].map((env) => ({ env })) } }];
    await s.settle({ ...kustomized(s), 'old/README.md': '' }, { generators: extra, annotations });
    const settled = await check.json(s.id, '--handback');
    expect({ code: settled.code, ...settled.sets[s.id] }).to.deep.include({ code: 0, verdict: 'Safe', held: [] });

    await s.apply({ ...image('v2-broken'), annotations });
    await s.rollout({ phase: 'Halted', reason: 'Degraded', warning: 'DeletionHeld' });
    await s.controller.stop();
    const { code, sets } = await check.json(s.id, '--handback');
    expect({ code, verdict: sets[s.id].verdict }).to.deep.equal({ code: 1, verdict: 'Unsafe' });
    const named = (...environments: string[]) => environments.map((env) => s.nameOf(env));
    expect(sets[s.id].held.map(({ kind, applications }) => [kind, applications])).to.deep.equal([
      ['Spec', named('prod', 'qa')],
      ['Revision', named('dev', 'prod', 'qa')],
      ['Deletion', named('old')],
    ]);

    const release = (await s.rollout({ phase: 'Halted' })).release.id;
    const holds = [{ application: s.nameOf('prod'), by: 'operator', reason: 'migration' }];
    await s.annotate({ 'rollingsync.dev/policy': 'careful' });
    for (const action of ['Abort', 'Rollback']) {
      const requests = [
        { action, release },
        { action: 'Retry', release: release - 1 },
      ];
      await s.client.patch('ApplicationSetRollout', 'argocd', s.id, { spec: { paused: true, holds, requests } });
      const { stdout } = await check.text(s.id, '--handback');
      const kinds = [...stdout.matchAll(/^ +(\w+):/gm)].map(([, kind]) => kind);
      expect(kinds).to.deep.equal(['Spec', 'Revision', 'Deletion', 'Pause', 'Hold', action, 'Policy']);
      expect(stdout).to.include(`${s.nameOf('prod')} (operator: migration)`);
    }
    expect(await images(s)).to.deep.equal({ dev: 'shop:v2-broken', qa: undefined, prod: undefined, old: undefined });

    await beside(s, [PROGRESSIVE], () => waitFor('old to go', async () => !(await s.application('old'))));
    expect(await images(s)).to.deep.equal({ dev: 'shop:v2-broken', qa: 'shop:v2-broken', prod: 'shop:v2-broken' });
    const left = (await s.applications()).flatMap(({ metadata }) => Object.keys(metadata.annotations ?? {}));
    expect(left.filter((key) => key.startsWith('rollingsync.dev/'))).to.deep.equal([]);
  });
});
