import { expect } from 'chai';
import { scenario, waitFor } from './harness/index.ts';
import { config, using, workload } from './workloads/manifests.ts';
import { remote } from './workloads/remote-cluster.ts';
import { differing, filesOf, remoteScenario, setPolicy, UNDER_POLICY } from './workloads/scenario.ts';
import { Controllers, reload } from './workloads/stand-ins.ts';
import { startRefusingWebhook } from './workloads/webhook.ts';

const valueOf = async (s, name, client = remote.client) => (await client.get('ConfigMap', s.id, name)).data.value;

/** Waits until the rollout gives this reason, with these words, for holding its first step. */
const holds = (s, reason, words) =>
  waitFor(`"${words}"`, async () => {
    const { blockers } = await s.rollout({ reason, step: 1 });
    return blockers.some(({ message }) => message.includes(words));
  });

describe('a change of configuration', () => {
  remoteScenario(
    'restarts its users once, step by step and across a crash, and again when a bad one is rolled back',
    async (s, controllers, options) => {
      const elsewhere = { namespace: `${s.id}-other` };
      await remote.client.apply({ kind: 'Namespace', metadata: { name: elsewhere.namespace } });
      const others = await new Controllers(remote.client, elsewhere.namespace).start();
      const files = (value, tag) =>
        filesOf(s, (env) => [
          config('ConfigMap', env, value),
          workload('Deployment', `${env}-web`, using(env)),
          workload('Deployment', `${env}-rolled`, using(env, { tag })),
          workload('Job', `${env}-migrate`, using(env)),
          config('Secret', env, value, elsewhere),
          workload('Rollout', `${env}-api`, { ...elsewhere, container: { envFrom: [{ secretRef: { name: env } }] } }),
          workload('Deployment', `${env}-namesake`, using(env, elsewhere)),
        ]);
      const drain = async () => [...(await controllers.drain()), ...(await others.drain())];
      const users = (env) => ['migrate', 'rolled', 'web', 'api'].map((name) => `${env}-${name}`);
      try {
        await setPolicy(s, { restartOnConfigChange: true, recreate: { kinds: ['Job'] }, onFailure: 'Rollback' });
        await s.settle(files('one', 'v1'), options);
        expect(await drain()).to.have.length(10);

        controllers.fates.set('dev-web', 'slow').set('dev-migrate', 'slow');
        const revision = await s.push(files('two', 'v2'));
        await holds(s, 'Restarting', 'Deployment dev-web');
        await s.controller.start();
        expect(await valueOf(s, 'prod')).to.equal('one');
        await controllers.end('dev-web');
        await holds(s, 'Progressing', 'dev');
        expect(await valueOf(s, 'prod')).to.equal('one');
        await controllers.end('dev-migrate');
        await s.completed(revision);
        expect(await drain()).to.have.members([...users('dev'), ...users('prod')]);

        controllers.fates.set('dev-web', 'slow');
        await s.push(files('bad', 'v2'));
        await holds(s, 'Restarting', 'Deployment dev-web');
        await controllers.end('dev-web', 'broken');
        await s.rollout({ reason: 'RolledBack' });
        expect([await valueOf(s, 'dev'), await valueOf(s, 'prod')]).to.eql(['two', 'two']);
        expect((await drain()).filter((name) => name.endsWith('web'))).to.eql(['dev-web', 'dev-web']);
      } finally {
        others.stop();
      }
    },
  );

  remoteScenario(
    'holds its step until Reloader has acted, and adds no restart of its own',
    async (s, controllers, options) => {
      const annotations = { 'reloader.stakater.com/auto': 'true' };
      const files = (value) =>
        filesOf(s, (env) => [
          config('ConfigMap', env, value),
          workload('Deployment', env, using(env, { annotations })),
        ]);
      await setPolicy(s, { restartOnConfigChange: true });
      await s.settle(files('one'), options);
      await controllers.drain();

      const revision = await s.push(files('two'));
      await holds(s, 'Restarting', 'waiting for Reloader to restart Deployment dev');
      expect(await valueOf(s, 'prod')).to.equal('one');
      await reload(remote.client, s.id, ['Deployment', 'dev'], 'dev', 'env-vars');
      await waitFor("prod's sync", async () => (await valueOf(s, 'prod')) === 'two');
      await reload(remote.client, s.id, ['Deployment', 'prod'], 'prod', 'annotations');
      await s.completed(revision);
      expect(await controllers.drain()).to.eql(['dev', 'prod']);
    },
  );

  remoteScenario(
    "halts if a Job can't be run again, and a Job that was still shows a field that its source loses",
    async (s, _controllers, options) => {
      const files = (value, annotations) =>
        filesOf(s, () => [
          config('ConfigMap', 'settings', value),
          workload('Job', 'migrate', using('settings', { annotations })),
        ]);
      const refusing = (refusal) =>
        remote.client.patch('Job', s.id, 'migrate', { metadata: { annotations: { refusal } } });
      await setPolicy(s, { restartOnConfigChange: true, recreate: { kinds: ['Job'] } });
      await s.settle(files('one', { a: '1', b: '2' }), options);
      const stopWebhook = await startRefusingWebhook(s.id);
      try {
        await refusing('Jobs stay');
        expect(await s.halted('SyncFailed', await s.push(files('two', { a: '1', b: '2' })))).to.contain('Jobs stay');

        await refusing(null);
        await s.completed(await s.push(files('three', { a: '1', b: '2' })));
        await s.controller.stop();
        await s.repository.commit(files('three', { a: '1' }));
        expect(await differing(s, 'dev')).to.eql(['migrate']);
      } finally {
        stopWebhook();
      }
    },
    { environments: ['dev'] },
  );

  scenario(
    'warns without a policy, and in our own cluster halts until the permissions are installed',
    async (s) => {
      const files = (value) =>
        filesOf(s, (env) => [
          config('ConfigMap', env, value),
          workload('Deployment', env, using(env, { podAnnotations: {} })),
        ]);
      const generations = async () =>
        (await s.client.list('Deployment', s.id)).map(({ metadata }) => metadata.generation);
      await s.settle(files('one'));
      const { warnings } = await s.completed(await s.push(files('two')));
      expect(warnings.map(({ message }) => message).join()).to.contain('restartOnConfigChange');

      await setPolicy(s, { restartOnConfigChange: true });
      await s.apply(UNDER_POLICY(s));
      await waitFor('the policy to reach prod', async () => (await s.application('prod')).spec.ignoreDifferences);
      const revision = await s.push(files('three'));
      expect(await s.halted('RestartFailed', revision)).to.contain('restart-on-config-change');
      expect(await valueOf(s, 'prod', s.client)).to.equal('two');
      expect(await generations()).to.eql([1, 1]);

      await s.controller.start({ components: ['restart-on-config-change'] });
      await s.completed(revision);
      expect(await generations()).to.eql([2, 2]);
    },
    { environments: ['dev', 'prod'], expectRefusals: true },
  );
});

describe("an Argo Rollout's canary", () => {
  remoteScenario(
    'holds its step while it is paused, and fails it when it is aborted',
    async (s, controllers, options) => {
      const files = (tag) => filesOf(s, (env) => [workload('Rollout', env, { tag })]);
      await s.settle(files('v1'), { application: options.application });
      await controllers.drain();

      controllers.fates.set('dev', 'paused');
      const promoted = await s.push(files('v2'));
      await holds(s, 'Suspended', 'paused canary');
      expect(await controllers.drain()).to.eql(['dev']);
      await controllers.end('dev');
      await s.completed(promoted);
      expect(await controllers.drain()).to.eql(['prod']);

      controllers.fates.set('dev', 'paused');
      const aborted = await s.push(files('v3'));
      await s.rollout({ reason: 'Suspended', revision: aborted });
      await controllers.end('dev', 'broken');
      await s.halted('Degraded', aborted);
      const cause = `${s.nameOf('dev')} is Degraded: Rollout ${s.id}/dev: RolloutAborted: Rollout aborted update.`;
      await waitFor('the cause', async () => (await s.halted('Degraded')).includes(cause));
      expect(await controllers.drain()).to.eql(['dev']);
    },
  );
});
