import { expect } from 'chai';
import { join } from 'node:path';
import { cli, json, start } from './cli-process.ts';
import { failureOf } from './harness/kube-fixture.ts';
import { scenario, waitFor } from './harness/index.ts';
import { setPolicy, UNDER_POLICY } from './policy/steering.ts';

describe('the commands name the cause', () => {
  scenario(
    'of a set that no controller serves',
    async (s) => {
      s.files.environments = ['dev'];
      s.defer(() => s.client.delete('Lease', 'argocd', s.controller.lease));
      const cause = async () => (await json(`status ${s.id}`)).unattended;
      const relabel = (shard: string) =>
        s.client.patch('ApplicationSet', 'argocd', s.id, { metadata: { labels: { 'rollingsync.dev/shard': shard } } });
      const revision = await s.repository.commit(s.files.deployments('v1'));
      const spec = { syncPolicy: { applicationsSync: 'create-only' } };
      await s.apply({ spec, annotations: { 'rollingsync.dev/manged': 'true' } });
      expect(await cause()).to.include({ reason: 'NotOptedIn' });
      expect((await cli(`pause ${s.id}`)).stderr).to.include('"rollingsync.dev/manged"; did you mean');

      await s.annotate({ 'rollingsync.dev/managed': 'true' });
      await s.completed(revision);
      expect(await cause()).to.equal(undefined);
      await relabel('nobody');
      expect(await cause()).to.include({ reason: 'NoShard' });
      await relabel(s.id);

      await s.controller.stop('SIGTERM');
      await waitFor('the Lease to expire', async () => (await cause())?.reason === 'NoLeader');
      const [waited, deployed, paused] = await Promise.all(
        [`wait ${s.id}`, `wait ${s.id} --revision ${revision}`].map((line) => cli(`${line} --timeout 0`)),
      ).then(async (both) => [...both, await cli(`pause ${s.id} --timeout 1ms`)]);
      const expired = `the Lease argocd/${s.controller.lease} has expired`;
      expect([waited.code, deployed.code, paused.code]).to.deep.equal([3, 0, 3]);
      expect(waited.stderr).to.include(expired);
      expect(paused.stderr).to.include(expired);
    },
    { flags: ['--only-managed', '--enable-leader-election'] },
  );

  scenario('of a policy that is late, misnamed or malformed, and wait takes HEAD', async (s) => {
    s.files.environments = ['dev'];
    const revision = await s.repository.commit(s.files.deployments('v1'));
    const cwd = join(s.repository.folder, '.git', 'checkout');
    await s.repository.git('clone', s.repository.url, cwd);
    await s.apply(UNDER_POLICY(s));
    await s.halted('InvalidPolicy');
    expect(await cli(`wait ${s.id} --timeout 1m`)).to.include({ code: 2 });

    // The policy arrives, and the controller has yet to see it.
    await s.controller.stop();
    const refusal = await failureOf(setPolicy(s, { defaults: { soak: '1d' } }));
    expect(refusal.message).to.include('spec.defaults.soak').and.include('a day is 24h').and.not.include('[0-9]');
    await setPolicy(s, { defaults: { soak: '0', deadline: '1.5h30m' } });
    const waiting = await start(`wait ${s.id} --timeout 2m`);
    await waiting.says(/has yet to take up the RolloutPolicy/);
    await s.controller.start();
    expect((await waiting.ended).code).to.equal(0);

    const [head, elsewhere] = await Promise.all(
      [cwd, '/'].map((folder) => cli(`-n argocd wait ${s.id} --revision HEAD --timeout 1m`, { cwd: folder })),
    );
    expect(head).to.include({ code: 0, stderr: '' });
    expect(head.stdout).to.include(`HEAD is ${revision.slice(0, 7)}`);
    expect(elsewhere.code).to.equal(1);
    expect(elsewhere.stderr).to.include('not a Git checkout of').and.include('Give a commit');

    await s.annotate({ 'rollingsync.dev/policy': null, 'rollingsync.dev/polcy': s.id });
    await waitFor('the warning', async () =>
      (await s.rollout({})).warnings.some(({ reason }) => reason === 'MisspeltPolicyAnnotation'),
    );
  });
});
