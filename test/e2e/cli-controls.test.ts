import { expect } from 'chai';
import { cli, json } from './cli-process.ts';
import { scenario, steps } from './harness/index.ts';
import { DEV_AND_PROD } from './harness/manifests.ts';
import { personWith } from './policy/people.ts';
import { running, steer } from './policy/steering.ts';

const specOf = async (s) => (await s.client.get('ApplicationSetRollout', 'argocd', s.id)).spec ?? {};

describe('the controls', () => {
  scenario('the command that status suggests opens the step, under the name of whoever may run it', async (s) => {
    s.files.environments = ['dev'];
    await s.repository.commit(s.files.deployments('v1'));
    await s.apply({ steps: [{ ...steps('dev')[0], maxUpdate: 0 }] });
    await s.rollout({ reason: 'ManualSync' });
    const [viewer, approver] = await Promise.all([personWith(s, 'viewer'), personWith(s, 'approver')]);
    const [{ command }] = (await json(`status ${s.id}`, viewer)).suggestions;
    expect(command).to.equal(`rollingsync approve ${s.id} --step 1 --release 1 -n argocd`);
    const words = [...command.split(' ').slice(1), '--reason', 'fine\x1b[2J'];

    const denied = await cli(words, viewer);
    expect(denied.code).to.equal(1);
    expect(denied.stderr).to.include('cannot patch');
    const approved = await cli([...words, '--timeout', '1m'], approver);
    expect(approved).to.include({ code: 0, stderr: '' });
    expect(approved.stdout).to.match(/^argocd\/\S+: step 1 of release 1 approved\n/);

    await s.completed();
    expect((await cli(`history ${s.id}`)).stdout).to.include(
      `Approve step 1 by ${approver.username} (verified): fine\\x1b[2J`,
    );
    expect((await cli(`pause -l rollingsync.dev/shard=${s.id} --timeout 1m`)).stdout).to.equal(
      `argocd/${s.id}: paused\n`,
    );
    expect(await json(`status ${s.id}`)).to.include({ paused: true, upToDate: true });
  });

  scenario('promote deploys to every Application that it names, and only the commit that it is told', async (s) => {
    s.files.environments = ['dev', 'eu', 'us'];
    await s.settle(undefined, { steps: steps('dev', ['eu', 'us']) });
    const seen = await s.push(s.files.deployments({ dev: 'v2-slow', eu: 'v2', us: 'v2' }));
    await s.heldAt('dev', 'v2-slow');
    const passedOver = await s.repository.commit(s.files.deployments('v3-broken'));
    await s.repository.commit(s.files.deployments('v4-broken'));
    const promote = (revision: string) =>
      cli(
        `promote ${s.id} --app ${s.nameOf('eu')} --app ${s.nameOf('us')} --revision ${revision} --reason fix --timeout 1m`,
      );

    const refused = await promote(passedOver);
    expect(refused.code).to.equal(1);
    expect(refused.stderr).to.include(`${passedOver.slice(0, 7)} is neither that nor the newest revision`);
    const promoted = await promote(seen.slice(0, 7));
    expect(promoted).to.include({ code: 0, stderr: '' });
    expect(promoted.stdout).to.include(`-eu promoted; ${s.nameOf('us')} promoted (release 2, at ${seen.slice(0, 7)})`);

    await Promise.all([s.happened('Deployment eu deployed v2'), s.happened('Deployment us deployed v2')]);
    const history = await s.history();
    expect([history.versions('eu'), history.versions('us')]).to.deep.equal([['v2'], ['v2']]);
    const late = await cli(`abort ${s.id} --revision ${passedOver}`);
    expect(late.code).to.equal(1);
    expect(late.stderr).to.match(/release \d is at \w{7}, not /);
  });

  scenario(
    'a suggestion that is run late ends no rollback, and redeploy does',
    async (s) => {
      await s.settle();
      const bad = await s.push({ ...s.files.deployments('v2'), ...s.files.smokeTests({ dev: 'v2-broken' }) });
      await s.halted('SyncFailed', bad);
      const suggested = async () => (await json(`status ${s.id}`)).suggestions[0].command.replace('rollingsync ', '');
      const retry = await suggested();
      await steer(s, 'rollback');
      await s.rollout({ reason: 'RolledBack' });

      const [late, again] = await Promise.all([cli(retry), cli(`retry ${s.id} --rollback`)]);
      expect([late.code, again.code]).to.deep.equal([1, 1]);
      expect(late.stderr).to.include('has been aborted, rolled back or redeployed since');
      expect(await running(s)).to.deep.equal({ dev: 'v1', prod: 'v1' });

      await s.forget();
      const redeployed = await cli(`${await suggested()} --timeout 1m`);
      expect(redeployed.stdout).to.include(`rollback of release 2 ended, and ${bad.slice(0, 7)} rolls out again`);
      await s.happened('Deployment dev deployed v2');
    },
    DEV_AND_PROD,
  );

  it('refuses a flag that is given twice with different values, in every command but the controller', async () => {
    const lines = {
      'wait shop --revision a --revision b': [1, '--revision'],
      'rollback shop --release 1 --release 2': [1, '--release'],
      'pause -l a=b -l c=d': [1, '--selector'],
      'plan -f a -f b -n a --namespace b': [1, '--namespace'],
      'check --policy sync --policy create-only': [2, '--policy'],
    };
    for (const [line, [code, flag]] of Object.entries(lines)) {
      const stderr = `error: ${flag} is given more than once, with different values; it takes only one\n`;
      expect(await cli(line), line).to.include({ code, stderr });
    }
    const twice = await cli('render -f config/samples/addons.yaml --local --checkout docs --checkout config');
    expect(twice.code).to.equal(1);
    expect(twice.stderr).to.include('--checkout names two folders without a URL');
    expect((await cli('status nothing -n argocd -n argocd')).stderr).to.include('there is no ApplicationSet');
  });

  scenario('edits made at once all land, and one that nobody takes up says so', async (s) => {
    s.files.environments = ['dev', 'qa'];
    await s.repository.commit(s.files.deployments('v1-broken'));
    await s.apply();
    await s.halted('Degraded');
    await s.controller.stop();

    const refusals = await Promise.all([
      cli(`skip ${s.id} nobody`),
      cli(`hold ${s.id} --cluster nowhere`),
      cli(`abort ${s.id} --release 2`),
    ]);
    expect(refusals.map(({ code }) => code)).to.deep.equal([1, 1, 1]);
    expect(refusals[1].stderr).to.include('no cluster "nowhere"; they have https://kubernetes.default.svc');
    expect(await specOf(s)).to.deep.equal({});

    const edits = await Promise.all([
      cli(`skip ${s.id} ${s.nameOf('dev')} --timeout 0`),
      cli(`promote ${s.id} --step 2 --reason hotfix --timeout 0`),
      cli(`retry ${s.id} --timeout 0`),
      cli(`hold ${s.id} ${s.nameOf('qa')} --timeout 0`),
      cli(`pause ${s.id} --timeout 1ms`),
    ]);
    expect(edits.map(({ code }) => code)).to.deep.equal([0, 0, 0, 0, 3]);
    expect(edits[4].stderr).to.include('no controller has taken it up yet');
    const { paused, holds, requests } = await specOf(s);
    expect(paused).to.equal(true);
    expect(holds.map(({ application }) => application)).to.deep.equal([s.nameOf('qa')]);
    expect(requests.map(({ action, release }) => `${action} ${release}`)).to.have.members([
      'Skip 1',
      'Promote 1',
      'Retry 1',
    ]);
  });
});
