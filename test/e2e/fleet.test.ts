import { expect } from 'chai';
import { cli } from './cli-process.ts';
import { scenario, steps, waitFor } from './harness/index.ts';
import { running, setPolicy, UNDER_POLICY } from './policy/steering.ts';

describe('a fleet', () => {
  scenario(
    'takes its steps and waves from a policy, holds while that is missing, and has a cluster held in all sets',
    async (s) => {
      const policy = { rollingSync: { steps: steps('dev', ['east', 'north', 'west']) }, defaults: { waves: [1] } };
      const selected = `-l rollingsync.dev/shard=${s.id}`;
      await setPolicy(s, policy);
      await s.settle(s.files.deployments('v1'), { ...UNDER_POLICY(s), strategy: { rollingSync: undefined } });

      await s.push(s.files.deployments({ dev: 'v2', east: 'v2-slow', north: 'v2', west: 'v2' }));
      await s.heldAt('east', 'v2-slow');
      const view = JSON.parse((await cli(`status ${s.id} -o json`)).stdout);
      expect(view.steps[1]).to.include({ selector: 'env In [east, north, west]', wave: 1, waves: 2 });
      expect((await cli(`check --handback ${s.id}`)).stdout).to.include("The set's steps are in its RolloutPolicy");

      await s.client.delete('RolloutPolicy', 'argocd', s.id);
      await s.controller.start();
      await s.rollout({ reason: 'InvalidPolicy' });
      await s.finish('east', 'v2-slow');
      expect((await cli(`hold --cluster elsewhere ${selected}`)).stderr).to.include(
        'none of these sets has an Application',
      );
      expect((await cli('hold --cluster in-cluster -l team=none')).stderr).to.include('and the labels team=none');
      await cli(`hold --cluster in-cluster ${selected} --timeout 0`);
      await setPolicy(s, policy);
      await s.rollout({ warning: 'LeftBehind' });
      expect(await running(s)).to.eql({ dev: 'v2', east: 'v2-slow', north: 'v1', west: 'v1' });

      expect((await cli(`unhold --cluster in-cluster ${selected} --timeout 90s`)).stdout).to.include('lifted');
      await s.happened('Deployment west healthy v2');
      const history = await s.history();
      history.expectSequence(
        'Deployment dev healthy v2',
        'Deployment east healthy v2-slow',
        'Deployment west deployed v2',
      );
      expect(history.of('Application', 'automated')).to.eql([]);
    },
    { environments: ['dev', 'east', 'north', 'west'] },
  );

  scenario('holds, and syncs nothing all at once, when it loses the steps of its policy', async (s) => {
    const policy = { rollingSync: { steps: steps('dev', ['qa', 'prod']) }, protectFromDeletion: true };
    const options = { strategy: { rollingSync: undefined } };
    const restartWith = async (...flags) => {
      await s.controller.stop();
      await s.controller.start({ flags });
    };
    await setPolicy(s, policy);
    await restartWith(`--default-policy=${s.id}`);
    await s.settle(s.files.deployments('v1'), options);

    await restartWith();
    expect(await s.halted('InvalidPolicy'))
      .to.include('it has no policy now')
      .and.include('--default-policy');
    await restartWith(`--default-policy=${s.id}`);
    await s.completed();

    const stepless = { apiVersion: 'rollingsync.dev/v1alpha1', kind: 'RolloutPolicy', spec: {} };
    const input = JSON.stringify({ ...stepless, metadata: { name: s.id, namespace: 'argocd' } });
    const planned = await cli('plan -f -', { input });
    expect(planned).to.include({ code: 1 });
    expect(planned.stderr).to.include('it takes its steps from here, so its rollout would hold');
    await setPolicy(s, { protectFromDeletion: true });
    expect(await s.halted('InvalidPolicy')).to.include('has no spec.rollingSync.steps');
    const held = await cli('plan -f -', {
      input: JSON.stringify({ apiVersion: 'argoproj.io/v1alpha1', ...s.buildSet(options) }),
    });
    expect(held.stderr).to.include('and would have none, so the rollout would hold');
    expect(held.stdout).not.to.include('all at once');

    await s.client.delete('ApplicationSet', 'argocd', s.id);
    await s.rollout({ reason: 'DeletionHeld' });
    await waitFor('the set to go', async () => !(await s.set()));
    await restartWith(`--default-policy=${s.id}`);
    await s.apply(options);
    await s.halted('InvalidPolicy');
    await s.client.delete('ApplicationSetRollout', 'argocd', s.id);
    await s.rollout({ reason: 'InvalidPolicy' });
    expect((await s.history()).of('Application', 'automated')).to.eql([]);

    await s.apply({ strategy: { type: 'AllAtOnce', rollingSync: undefined } });
    await s.happened('Application prod automated');
  });

  scenario("is not handed back without a word on the steps in the controller's default policy", async (s) => {
    await setPolicy(s, { rollingSync: { steps: steps('dev', ['qa', 'prod']) } });
    await s.controller.stop();
    await s.controller.start({ flags: [`--default-policy=${s.id}`] });
    await s.settle(s.files.deployments('v1'), { strategy: { rollingSync: undefined } });
    expect((await cli(`check --handback ${s.id}`)).stdout).to.include("The set's steps are in its RolloutPolicy");
  });
});
