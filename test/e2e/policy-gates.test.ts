import { expect } from 'chai';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Daemon } from '../../hack/stack/daemon.ts';
import { provideExtra } from '../../hack/stack/programs.ts';
import { scratchFolder } from '../../hack/stack/scratch.ts';
import { discardSet, waitForRollout } from '../../hack/stack/sets.ts';
import { cli } from './cli-process.ts';
import { DEV_AND_PROD, freePort, listOf, scenario, stack, steps, waitFor } from './harness/index.ts';
import { running, setPolicy, steer, UNDER_POLICY, withServer } from './policy/steering.ts';

/** The first release goes through without gates. */
async function settleUnder(s, policy, files = undefined, options = {}) {
  await setPolicy(s, {});
  await s.settle(files, { ...UNDER_POLICY(s), ...options });
  await setPolicy(s, policy);
}
const gated = (s, gate) =>
  waitFor(`the gate ${gate}`, async () => (await s.completed()).steps.some(({ gates }) => gates?.includes(gate)));

// The address is the whole stack's. The hooks keep other scenarios from running meanwhile.
describe('the gates of a RolloutPolicy, where Argo CD has an address', () => {
  const setUrl = (url: string | null) => stack.client.patch('ConfigMap', 'argocd', 'argocd-cm', { data: { url } });
  before(() => setUrl('https://argocd.example.com/cd/'));
  after(() => setUrl(null));

  scenario(
    'an approval opens one step for one release, is not needed where nothing changes, and is notified',
    (s) =>
      withServer(async (slack) => {
        const notify = [{ url: slack.url, events: ['approvalNeeded', 'completed'] }];
        await settleUnder(s, { steps: [{ match: { env: 'prod' }, approval: true }], notify });
        await gated(s, 'approval');
        await s.completed(await s.push(s.files.deployments({ dev: 'v2' })));

        const seen = await s.push(s.files.deployments('v3'));
        const { release } = await s.rollout({ phase: 'Waiting', reason: 'Approval', revision: seen });
        const unseen = await s.push(s.files.deployments('v4'));
        await s.rollout({ phase: 'Waiting', reason: 'Approval', revision: unseen });
        const requests = [{ action: 'Approve', release: release.id, step: 2 }];
        const { metadata } = await s.client.patch('ApplicationSetRollout', 'argocd', s.id, { spec: { requests } });
        await s.rollout({ observedGeneration: metadata.generation, reason: 'Approval' });
        expect(await running(s)).to.eql({ dev: 'v4', prod: 'v1' });

        await steer(s, 'approve', '--reason', 'looks fine');
        const done = await s.completed(unseen);
        expect((await s.history()).versions('prod')).to.eql(['v4']);
        expect(done.release.actions).to.have.length(1);
        expect(done.release.actions[0]).to.include({ action: 'Approve', step: 2, reason: 'looks fine' });
        await waitFor('the notifications', () => slack.requests.length === 4);
        const sent = slack.requests.map(({ body }) => JSON.parse(body));
        expect(sent.map(({ event }) => event)).to.eql(['completed', 'approvalNeeded', 'approvalNeeded', 'completed']);
        expect(sent[1].text).to.include(s.id).and.to.include('\nChange the manifests (Local stack)\n');
        expect(sent[1].revisionInfo).to.include({ revision: seen, author: 'Local stack' });
        expect(sent[2]).to.include({
          command: `rollingsync approve ${s.id} --step 2 --release ${done.release.id} -n argocd`,
          link: `https://argocd.example.com/cd/applications/argocd/${s.id}-prod?extension=rollingsync`,
        });
      }),
    DEV_AND_PROD,
  );

  scenario(
    'promote, skip and abort each send a notification with the reason and a link',
    (s) =>
      withServer(async (receiver) => {
        await setPolicy(s, { notify: [{ url: receiver.url, events: ['promoted', 'skipped', 'aborted'] }] });
        await s.settle(undefined, UNDER_POLICY(s));
        await s.halted('Degraded', await s.push(s.files.deployments({ dev: 'v2-broken', prod: 'v2' })));
        await steer(s, 'promote', '--app', s.nameOf('prod'), '--reason', 'outage');
        await steer(s, 'skip', s.nameOf('dev'), '--reason', 'known fault');
        await s.rollout({ phase: 'Completed', warning: 'LeftBehind' });
        await s.halted('Degraded', await s.push(s.files.deployments({ dev: 'v3-broken', prod: 'v3' })));
        await steer(s, 'abort', '--reason', 'wrong day');

        await waitFor('the notifications', () => receiver.requests.length === 3);
        const sent = receiver.requests.map(({ body }) => JSON.parse(body));
        const pageOf = (env) =>
          `https://argocd.example.com/cd/applications/argocd/${s.nameOf(env)}?extension=rollingsync`;
        expect(sent.map(({ event, reason, link }) => [event, reason, link])).to.eql([
          ['promoted', 'outage', pageOf('prod')],
          ['skipped', 'known fault', pageOf('dev')],
          ['aborted', 'wrong day', pageOf('dev')],
        ]);
      }),
    DEV_AND_PROD,
  );
});

describe('the gates of a RolloutPolicy', () => {
  scenario(
    'a soak keeps its timer over a restart, begins again after a break, and ends when the policy lets it',
    async (s) => {
      await settleUnder(s, { steps: [{ match: { env: 'dev' }, soak: '1h' }] });
      await gated(s, 'soak 1h');
      const revision = await s.push(s.files.deployments({ dev: 'v2-slow', prod: 'v2' }));
      await s.finish('dev', 'v2-slow');
      const { soakEndsAt } = await s.rollout({ reason: 'Soaking', revision });
      await s.controller.start();
      await steer(s, 'hold', s.nameOf('prod'));
      await steer(s, 'unhold', s.nameOf('prod'));
      expect(await s.rollout({ reason: 'Soaking' })).to.include({ soakEndsAt });

      await s.finish('dev', 'v2-slow', 'slow');
      await s.rollout({ reason: 'Soaking', soakEndsAt: undefined });
      await s.finish('dev', 'v2-slow');
      const again = await waitFor('a new soak', async () => (await s.rollout({ reason: 'Soaking' })).soakEndsAt);
      expect(Date.parse(again)).to.be.above(Date.parse(soakEndsAt));
      expect(await running(s)).to.include({ prod: 'v1' });

      await setPolicy(s, { steps: [{ match: { env: 'dev' }, soak: '2s' }] });
      const { release } = await s.completed(revision);
      expect(Date.parse(release.steps[1].startedAt)).to.be.at.least(Date.parse(again) - 3_600_000 + 2_000);
      expect(await running(s)).to.include({ prod: 'v2' });
    },
    DEV_AND_PROD,
  );

  scenario(
    'a Prometheus check waits without data, halts outside its bounds until a retry, and passes within them',
    (s) =>
      withServer(async (exporter) => {
        const folder = scratchFolder('prometheus');
        const targets = [new URL(exporter.url).host];
        const scrape = { job_name: 'shop', scrape_interval: '500ms' };
        writeFileSync(
          join(folder, 'prometheus.yml'),
          JSON.stringify({ scrape_configs: [{ ...scrape, static_configs: [{ targets }] }] }),
        );
        const listen = `127.0.0.1:${await freePort()}`;
        const address = `http://${listen}`;
        const command = [await provideExtra('prometheus'), `--web.listen-address=${listen}`];
        const ready = async () => (await fetch(`${address}/-/ready`)).ok;
        const prometheus = new Daemon({ name: 'prometheus', command, cwd: folder, log: join(folder, 'log'), ready });
        const expose = async (value) => {
          exporter.answer = `errors{app="${s.nameOf('dev')}"} ${value}\n`;
          const read = async () => (await (await fetch(`${address}/api/v1/query?query=errors`)).json()).data.result;
          await waitFor(`Prometheus to have ${value}`, async () => (await read())[0]?.value[1] === value);
        };
        await prometheus.start();
        try {
          const check = {
            name: 'errors',
            interval: '1s',
            prometheus: { address, query: 'errors{app="{{app.name}}"}', max: 0.01 },
          };
          await settleUnder(s, { steps: [{ match: { env: 'dev' }, checks: [check] }] });
          await gated(s, 'check errors');
          const revision = await s.push(s.files.deployments('v2'));
          await s.rollout({ phase: 'Waiting', reason: 'Checking', revision });
          await expose('0.5');
          expect(await s.halted('CheckFailed'))
            .to.include('errors')
            .and.to.include('0.5');

          await expose('0.001');
          await s.controller.start();
          await steer(s, 'pause');
          expect(await s.rollout({ paused: true })).to.include({ reason: 'CheckFailed' });
          await steer(s, 'resume');
          expect(await running(s)).to.include({ prod: 'v1' });
          await steer(s, 'retry');
          await s.completed(revision);
          expect((await s.history()).syncs).to.eql(['dev', 'prod']);
        } finally {
          await prometheus.stop();
        }
      }),
    DEV_AND_PROD,
  );

  scenario(
    'maxFailures tolerates so many failed or overdue Applications, and one more halts the step',
    async (s) => {
      const policy = (maxFailures, deadline) => ({ steps: [{ match: { env: 'east' }, maxFailures, deadline }] });
      await settleUnder(s, policy('50%', '1h'), undefined, { steps: steps(['east', 'west'], 'prod') });
      await gated(s, 'maxFailures 1');
      const revision = await s.push(s.files.deployments({ east: 'v2-broken', west: 'v2-slow', prod: 'v2' }), ['east']);
      await s.happened('Deployment west deployed v2-slow');
      await waitFor('east to be tolerated', async () => (await s.rollout({ revision })).steps[0].failed === 1);
      await setPolicy(s, policy('50%', '1s'));
      const { blockers } = await s.rollout({ phase: 'Halted' });
      expect(blockers.map(({ reason }) => reason)).to.eql(['Degraded', 'Overdue']);
      expect(await running(s)).to.include({ prod: 'v1' });

      await s.finish('west', 'v2-slow');
      const { warnings } = await s.rollout({ phase: 'Completed', revision, warning: 'LeftBehind' });
      expect(warnings[0].message).to.equal(
        `The rollout does not wait for: ${s.nameOf('east')} (Degraded, which maxFailures tolerates).`,
      );
      expect(await running(s)).to.include({ prod: 'v2' });

      await setPolicy(s, policy('50%', '1h'));
      const { history } = await s.completed(await s.push(s.files.deployments('v3'), ['east']));
      expect(history[0].tolerated).to.eql([s.nameOf('east')]);
      const { stdout, stderr } = await cli(`rollback ${s.id} --to ${history[0].id}`);
      expect(stdout + stderr).to.include(`went on without ${s.nameOf('east')}`);
    },
    { environments: ['east', 'west', 'prod'] },
  );

  scenario(
    'a failure rolls revision and spec back, last step first; self-heal leaves that, and a fix goes through',
    (s) =>
      withServer(async (smoke) => {
        const options = (replicas) => ({
          ...UNDER_POLICY(s),
          source: { kustomize: { replicas: [{ name: '{{env}}', count: replicas }] } },
          syncPolicy: { automated: { prune: true, selfHeal: true } },
        });
        const checks = [{ name: 'smoke', http: { url: `${smoke.url}/{{app.labels.env}}` } }];
        const files = { ...s.files.deployments('v1'), ...s.files.kustomizations() };
        await settleUnder(s, { onFailure: 'Rollback', steps: [{ match: { env: 'prod' }, checks }] }, files, options(1));
        await gated(s, 'check smoke');
        smoke.status = 500;
        await s.push(s.files.deployments('v2'), []);
        await s.apply(options(2));
        expect(await s.halted('RolledBack')).to.include('smoke');
        expect(smoke.requests.map(({ url }) => url)).to.eql(['/prod']);

        await s.controller.start();
        for (const env of s.files.environments) await s.refresh(env);
        await steer(s, 'hold', s.nameOf('dev'));
        await steer(s, 'unhold', s.nameOf('dev'));
        const history = await s.history();
        const deployed = history.of('Deployment', 'deployed');
        expect(deployed.map(({ name, version, object }) => `${name} ${version} x${object.spec.replicas}`)).to.eql([
          ...['dev v2 x2', 'prod v2 x2'],
          ...['prod v1 x1', 'dev v1 x1'],
        ]);
        history.expectSequence('Deployment prod healthy v1', 'Deployment dev deployed v1');
        expect(history.syncs).to.eql(['dev', 'prod', 'prod', 'dev']);

        smoke.status = 200;
        const { history: past } = await s.completed(await s.push(s.files.deployments('v3')));
        expect(past[0].outcome).to.equal('RolledBack');
        (await s.history()).expectRolledOut('v3', ['dev', 'prod']);
      }),
    DEV_AND_PROD,
  );

  scenario(
    "with Finish, a commit waits for the release in flight, even one to a generator's file",
    async (s) => {
      const values = (tag) => s.files.each('values.json', (env) => JSON.stringify({ env, tag }));
      const generators = [{ git: { repoURL: s.repository.url, revision: 'main', files: [{ path: '*/values.json' }] } }];
      const files = { ...s.files.deployments('unset'), ...s.files.kustomizations(), ...values('v1') };
      const options = { generators, source: { kustomize: { images: ['shop:{{tag}}'] } } };
      await settleUnder(s, { onNewRelease: 'Finish', defaults: { deadline: '1h' } }, files, options);
      await gated(s, 'deadline 1h');
      const regenerate = () => s.annotate({ 'argocd.argoproj.io/application-set-refresh': 'true' });
      await s.push(values('v2-slow'), []);
      await regenerate();
      await s.happened('Deployment dev deployed v2-slow');
      const queued = await s.push({ ...values('v3'), ...s.files.deployments('unset', { replicas: 2 }) }, [
        'dev',
        'prod',
      ]);
      await regenerate();
      await s.finish('dev', 'v2-slow');
      await s.finish('prod', 'v2-slow');
      await s.completed(queued);

      const changes = (await s.history()).of('Deployment', 'deployed', 'changed');
      expect(changes.map(({ name, version, object }) => `${name} ${version} x${object.spec.replicas}`)).to.eql([
        ...['dev v2-slow x1', 'prod v2-slow x1'],
        ...['dev v3 x2', 'prod v3 x2'],
      ]);
    },
    DEV_AND_PROD,
  );

  scenario(
    'a missing policy holds the rollout, and createInOrder creates an Application only when its step opens',
    async (s) => {
      const revision = await s.repository.commit(s.files.deployments({ dev: 'v1-slow', prod: 'v1' }));
      await s.apply();
      expect(await s.halted('InvalidPolicy')).to.include('--default-policy');
      expect(await s.applications()).to.eql([]);

      const spec = { createInOrder: true, steps: [{ match: { env: 'staging' }, approval: true }] };
      await s.client.apply({ kind: 'RolloutPolicy', metadata: { name: 'by-default', namespace: 'argocd' }, spec });
      try {
        await s.happened('Deployment dev deployed v1-slow');
        await s.rollout({ step: 1, reason: 'Progressing', warning: 'UnmatchedPolicyStep' });
        expect(await s.application('prod')).to.equal(undefined);
        await s.finish('dev', 'v1-slow');
        await s.completed(revision);
        expect(await running(s)).to.eql({ dev: 'v1-slow', prod: 'v1' });
      } finally {
        await s.client.delete('RolloutPolicy', 'argocd', 'by-default');
      }
    },
    { ...DEV_AND_PROD, flags: ['--default-policy=by-default'] },
  );

  scenario(
    'a set waits until the one that it depends on has rolled the same commit out, and a cycle is an error',
    async (s) => {
      const name = `${s.id}-platform`;
      const platform = (annotations) => {
        const set = s.buildSet({ generators: listOf('dev'), steps: steps('dev'), annotations });
        return s.client.apply({ ...set, metadata: { ...set.metadata, name } });
      };
      try {
        await setPolicy(s, { dependsOn: [name] });
        const first = await s.repository.commit(s.files.deployments('v1'));
        await s.apply({ ...UNDER_POLICY(s), generators: listOf('prod'), steps: steps('prod') });
        expect((await s.rollout({ reason: 'Dependency' })).message).to.include(`${name} has no rollout`);
        await platform();
        await s.completed(first);

        // Nothing tells the platform of these commits, and the second does not even change it.
        await s.completed(await s.push(s.files.deployments('v2'), ['prod']));
        await s.completed(await s.push(s.files.deployments({ prod: 'v3' }), ['prod']));
        const history = await s.history();
        history.expectRolledOut('v2', ['dev', 'prod']);
        expect(history.syncs).to.eql(['dev', 'prod', 'dev', 'prod', 'prod']);

        await s.client.apply({
          kind: 'RolloutPolicy',
          metadata: { name, namespace: 'argocd' },
          spec: { dependsOn: [s.id] },
        });
        await platform({ 'rollingsync.dev/policy': name });
        const { message } = await waitForRollout(s.client, name, { reason: 'InvalidPolicy' });
        expect(message).to.include(`${name} -> ${s.id} -> ${name}`);
      } finally {
        await s.controller.stop();
        await discardSet(s.client, name);
      }
    },
    DEV_AND_PROD,
  );
});

describe('the CRDs', () => {
  const refusal = (kind, spec) =>
    stack.client.apply({ kind, metadata: { name: 'refused', namespace: 'argocd' }, spec }).then(
      () => 'accepted',
      (error) => error.message,
    );
  const prometheus = { address: 'http://127.0.0.1:1', query: 'up' };

  for (const [spec, field] of [
    [{ defaults: { soak: '10 minutes' } }, 'spec.defaults.soak'],
    [{ defaults: { maxFailures: '150%' } }, 'spec.defaults.maxFailures'],
    [{ defaults: { maxFailures: -1 } }, 'spec.defaults.maxFailures'],
    [{ defaults: { aproval: true } }, 'aproval'],
    [{ steps: [{ approval: true }] }, 'spec.steps[0].match'],
    [{ defaults: { checks: [{ name: 'a' }] } }, 'set either prometheus or http'],
    [{ defaults: { checks: [{ name: 'a', prometheus }] } }, 'set min, max or both'],
    [{ onFailure: 'rollback' }, 'spec.onFailure'],
    [{ notify: [{ url: 'file:///etc/passwd' }] }, 'spec.notify[0].url'],
  ]) {
    it(`refuse the policy ${JSON.stringify(spec)}`, async () => {
      expect(await refusal('RolloutPolicy', spec)).to.include(field);
    });
  }

  it('refuse an approval that names no release', async () => {
    const spec = { requests: [{ action: 'Approve', step: 1 }] };
    expect(await refusal('ApplicationSetRollout', spec)).to.include('release is required');
  });
});
