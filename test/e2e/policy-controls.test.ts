import { expect } from 'chai';
import { DEV_AND_PROD, listOf, scenario, steps, waitFor } from './harness/index.ts';
import { running, steer } from './policy/steering.ts';

const actionsOf = ({ release }) => release.actions.map(({ action }) => action);

describe('the controls', () => {
  scenario(
    'pause lets a running sync finish and starts nothing, self-heal included, until resume',
    async (s) => {
      await s.settle(undefined, { syncPolicy: { automated: { selfHeal: true } } });
      const revision = await s.push(s.files.deployments({ dev: 'v2-slow', prod: 'v2' }));
      await s.happened('Deployment dev deployed v2-slow');
      await steer(s, 'pause');
      await s.finish('dev', 'v2-slow');
      await s.rollout({ phase: 'Waiting', reason: 'Paused', step: 2 });
      await s.client.patch('Deployment', s.id, 'dev', { spec: { replicas: 3 } });
      await waitFor('the drift to show', async () => (await s.application('dev')).status.sync.status === 'OutOfSync');
      await steer(s, 'hold', s.nameOf('prod'));
      await steer(s, 'unhold', s.nameOf('prod'));
      expect((await s.history()).syncs).to.eql(['dev']);

      await steer(s, 'resume');
      expect(actionsOf(await s.completed(revision))).to.eql(['Pause', 'Hold', 'Unhold', 'Resume']);
      await waitFor('self-heal', async () => (await s.client.get('Deployment', s.id, 'dev')).spec.replicas === 1);
      expect(await running(s)).to.include({ prod: 'v2' });
    },
    DEV_AND_PROD,
  );

  scenario('promote takes a hotfix to prod past a halt, and skip lets the rest go on', async (s) => {
    await s.settle();
    await s.halted('Degraded', await s.push(s.files.deployments({ dev: 'v2-broken', qa: 'v2', prod: 'v2' })));
    const hotfix = await s.push(s.files.deployments({ prod: 'hotfix' }), []);
    await steer(s, 'promote', '--app', s.nameOf('prod'), '--reason', 'outage');
    const { release } = await s.rollout({ phase: 'Halted', revision: hotfix, progress: '1/3' });
    expect(release.actions[0]).to.include({ action: 'Promote', reason: 'outage' });
    expect(await running(s)).to.eql({ dev: 'v2-broken', qa: 'v1', prod: 'hotfix' });

    await steer(s, 'skip', s.nameOf('dev'));
    await s.rollout({ phase: 'Completed', revision: hotfix, warning: 'LeftBehind' });
    expect((await s.history()).syncs).to.eql(['dev', 'prod', 'qa']);
  });

  scenario(
    'promote brings an Application back to a release that it was synced away from by hand',
    async (s) => {
      await s.settle();
      const hotfix = await s.repository.commitOn('hotfix', s.files.deployments({ prod: 'hotfix' }));
      await s.syncByHand('prod', { revision: hotfix });
      await s.rollout({ phase: 'Completed', warning: 'SyncedByHand' });
      await steer(s, 'promote', '--app', s.nameOf('prod'), '--reason', 'the hotfix is no longer needed');
      await s.happened('Deployment prod deployed v1');
      await s.rollout({ phase: 'Completed', progress: '2/2' });
      expect((await s.history()).syncs).to.eql(['prod', 'prod']);
    },
    DEV_AND_PROD,
  );

  scenario(
    'a held cluster is neither touched nor waited for and catches up later; approve opens maxUpdate 0 and confirms a deletion',
    async (s) => {
      const [dev, prod] = steps('dev', 'prod');
      const options = (tag) => ({ source: { kustomize: { images: [`shop:${tag}`] } } });
      await s.settle({ ...s.files.deployments('unset'), ...s.files.kustomizations() }, options('v1'));
      await steer(s, 'hold', '--cluster', 'https://kubernetes.default.svc');
      const manual = { ...options('v2'), steps: [dev, { ...prod, maxUpdate: 0 }] };
      await s.apply({ ...manual, labels: { team: 'shop' } });
      await s.rollout({ phase: 'Completed', warning: 'LeftBehind' });
      const { metadata, spec } = await s.application('dev');
      expect([metadata.labels.team, spec.source.kustomize.images]).to.eql([undefined, ['shop:v1']]);

      await steer(s, 'unhold', '--cluster', 'https://kubernetes.default.svc');
      await s.rollout({ reason: 'ManualSync' });
      expect(await running(s)).to.eql({ dev: 'v2', prod: 'v1' });
      await steer(s, 'approve');
      await s.rollout({ phase: 'Completed', progress: '2/2' });
      expect(await running(s)).to.eql({ dev: 'v2', prod: 'v2' });

      await s.apply({ ...manual, generators: listOf() });
      expect((await s.rollout({ warning: 'DeletionHeld' })).heldDeletion.count).to.equal(2);
      await steer(s, 'approve', '--deletions');
      await waitFor('the Applications to go', async () => (await s.applications()).length === 0);
    },
    DEV_AND_PROD,
  );

  scenario(
    'a held Application among a mass deletion stays until unhold, and holds up neither the rest nor a newcomer',
    async (s) => {
      await s.settle({ ...s.files.deployments('v1'), ...s.files.deployments({ qa: 'v1' }) });
      await steer(s, 'hold', s.nameOf('prod'));
      await s.apply({ generators: listOf('qa'), steps: steps('dev', 'qa', 'prod') });
      await s.happened('Deployment qa deployed v1');
      expect((await s.rollout({ warning: 'DeletionHeld' })).heldDeletion.count).to.equal(2);

      await steer(s, 'approve', '--deletions');
      await s.happened('Application dev deleted');
      const { warnings } = await s.rollout({ warning: 'Deleting' });
      expect(warnings.find(({ reason }) => reason === 'Deleting').message)
        .to.include(s.nameOf('prod'))
        .and.include('unhold');
      expect((await s.application('prod')).metadata.deletionTimestamp).to.equal(undefined);
      await steer(s, 'unhold', s.nameOf('prod'));
      await s.happened('Application prod deleted');
    },
    DEV_AND_PROD,
  );

  scenario(
    'abort ends our running operation and sends nothing on, and retry runs the failed sync again',
    async (s) => {
      // No hook runs in the first release. Argo CD's cache could take that finished Pod for the new one, and end the sync early.
      await s.settle(s.files.deployments('v1'));
      const revision = await s.push({ ...s.files.deployments('v2'), ...s.files.smokeTests({ dev: 'v2-slow' }) });
      await s.happened('Pod dev-smoke deployed v2-slow');
      await steer(s, 'abort', '--reason', 'wrong day');
      expect(await s.halted('Aborted')).to.include('wrong day');
      await waitFor(
        'the end of the operation',
        async () => (await s.application('dev')).status.operationState.phase === 'Failed',
      );
      expect((await s.history()).syncs).to.eql(['dev']);

      await steer(s, 'retry');
      await waitFor('the hook to run again', async () => (await s.history()).hookRuns.length === 2);
      await s.finish('dev-smoke', 'v2-slow', 'healthy', 'Pod');
      expect(actionsOf(await s.completed(revision))).to.eql(['Abort', 'Retry']);
      expect((await s.history()).syncs).to.eql(['dev', 'dev', 'prod']);
    },
    DEV_AND_PROD,
  );

  scenario(
    'rollback undoes a completed release, last step first, and retry rolls it out again',
    async (s) => {
      await s.settle(undefined, { syncPolicy: { automated: { selfHeal: true } } });
      const revision = await s.push(s.files.deployments('v2'));
      await s.completed(revision);
      await s.forget();
      await steer(s, 'rollback');
      await s.halted('RolledBack', revision);
      (await s.history()).expectRolledOut('v1', ['prod', 'dev']);

      await steer(s, 'retry');
      await s.completed(revision);
      const history = await s.history();
      history.expectRolledOut('v2', ['dev', 'prod']);
      expect(history.syncs).to.eql(['prod', 'dev', 'dev', 'prod']);
    },
    DEV_AND_PROD,
  );
});
