import { expect } from 'chai';
import { mkdtempSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { cli, json, start } from './cli-process.ts';
import { FaultProxy } from './harness/fault-proxy.ts';
import { command, scenario, stack, steps, waitFor } from './harness/index.ts';
import { setPolicy, steer, UNDER_POLICY } from './policy/steering.ts';
import { withStock } from './stock-controller.ts';

const standings = ({ applications }) =>
  applications.map(({ name, step, reason, revisions }) => [name.split('-').at(-1), step, reason, ...revisions]);

/** Waits for `status` to show these, since it reads three kinds that are not written at one moment. */
const shows = (s, expected) =>
  waitFor('status to agree', async () => {
    const view = await json(`status ${s.id}`);
    expect(standings(view)).to.deep.equal(expected);
    return view;
  });

describe('status, wait and history', () => {
  scenario('follow a release from its commit to its end, and then a bad one to its halt', async (s) => {
    s.files.environments = ['dev', 'eu', 'us', 'lab'];
    const order = [...steps('dev'), { ...steps(['eu', 'us'])[0], maxUpdate: 1 }];
    const first = await s.settle(undefined, { steps: order });
    const watching = await start(`status ${s.id} --watch`);
    try {
      await watching.says(/Release 1 has passed every step/);

      const good = await s.repository.commit(
        s.files.deployments({ dev: 'v2', eu: 'v2-slow', us: 'v2' }),
        'Raise \x1b[2Jlimits\n\nBecause.',
      );
      const waiting = await start(`wait ${s.id} --revision ${good.slice(0, 7)} --timeout 2m`);
      await waiting.says(/No release has \w{7} yet\. Release 1 is Completed/);
      await s.refresh('dev');
      await s.rollout({ step: 2, reason: 'Progressing', revision: good });
      const view = await shows(s, [
        ['dev', 1, 'Passed', good],
        ['eu', 2, 'Progressing', good],
        ['us', 2, 'MaxUpdate', first],
        ['lab', -1, 'Unselected'],
      ]);
      expect(view).to.deep.include({ phase: 'Progressing', step: 2, passed: 1, total: 3, blockers: [s.nameOf('eu')] });
      await watching.says(/◐ Step 2 +▒{6}░{6} +0\/2 .* maxUpdate 1\n.*◐ \S+-eu +Progressing/);
      expect((await cli(`wait ${s.id} --timeout 0`)).code).to.equal(3);
      await s.finish('eu', 'v2-slow');
      expect(await waiting.ended).to.include({ code: 0, stderr: '' });
      expect((await s.history()).versions('us')).to.deep.equal(['v2']);

      const bad = await s.push(s.files.deployments('v3-broken'));
      const halted = await cli(`wait ${s.id} --revision ${bad} --timeout 2m`);
      expect(halted.code).to.equal(2);
      expect(halted.stdout).to.match(/Halted .*-dev is Degraded/);
      await watching.says(new RegExp(`Halted \\(Degraded\\)[^]*rollingsync rollback ${s.id} --release 3 -n argocd`));
      await watching.says(/Release 3 .*\n {2}Change the manifests \(Local stack\)\n/);
      const [earlier, table, history] = await Promise.all([
        cli(`wait ${s.id} --revision ${good}`),
        cli(`status -l rollingsync.dev/shard=${s.id}`),
        cli(`history ${s.id}`),
      ]);
      expect(earlier.code).to.equal(0);
      expect(table.stdout).to.match(
        new RegExp(`^NAME .*\n${s.id} +Halted +1/2 +0/3 +3 +${bad.slice(0, 7)} +\\w+ +Degraded\n$`),
      );
      expect(history.stdout).to.match(
        /^3 .* Halted .*\n +Change the manifests \(Local stack\)\n +Runs in step 1\.\n +Step 1: .*Degraded[^]*argocd app get .*\n2 .* Completed .* 1: \w+ {2}2: \w+\n +Raise \[2Jlimits \(Local stack\)\n +Runs in step 2\.\n1 .*Completed/m,
      );
      const { items } = await json(`history ${s.id}`);
      expect(items[1].sources[0]).to.include({ revision: good, subject: 'Raise [2Jlimits', author: 'Local stack' });
    } finally {
      await watching.interrupt();
    }
    const { code, stdout } = await watching.ended;
    expect(code).to.equal(0);
    expect(stdout).not.to.include('\x1b');
  });

  scenario('wait knows a commit that changes nothing, a change not yet taken up, and a lost connection', async (s) => {
    s.files.environments = ['dev', 'qa'];
    await s.settle();
    const idle = await s.push({ 'README.md': 'Nothing to deploy' }, ['dev']);
    await waitFor('dev to see it', async () => (await s.application('dev')).status.sync.revision === idle);
    const waiting = await start(`wait ${s.id} --revision ${idle} --timeout 2m`);
    await waiting.says(/No release has/);
    await s.refresh('qa');
    expect((await waiting.ended).stdout).to.match(/Completed +Every Application is in sync with/);

    await s.controller.stop();
    await s.apply({ source: { directory: { recurse: true } } });
    const proxy = await FaultProxy.start(stack);
    try {
      const next = await start(`wait ${s.id} --timeout 2m --kubeconfig ${proxy.kubeconfig}`);
      await next.says(/has yet to take up the last change/);
      proxy.fail(503);
      proxy.dropConnections();
      await next.says(/Cannot watch \w+: .*injected 503/);
      proxy.heal();
      await s.controller.start();
      const { code, stdout } = await next.ended;
      expect(code).to.equal(0);
      expect(stdout).to.include('Release 2 has passed every step').and.not.include('Release 1 has passed');
    } finally {
      await proxy.stop();
    }
  });

  scenario('a deleted set is shown until its Applications are gone, and its suggestions delete them', async (s) => {
    s.files.environments = ['dev', 'prod'];
    await setPolicy(s, { protectFromDeletion: true });
    await s.settle(undefined, UNDER_POLICY(s));
    await steer(s, 'hold', s.nameOf('prod'));
    await s.client.delete('ApplicationSet', 'argocd', s.id);
    await s.rollout({ reason: 'DeletionHeld' });
    await waitFor('the set to go', async () => !(await s.set()));

    const view = await json(`status ${s.id}`);
    expect(view).to.include({ setDeleted: true, phase: 'Waiting' });
    expect(view.applications.map(({ reason }) => reason)).to.deep.equal(['DeletionHeld', 'Held']);
    const [tree, table, waited, history, abort] = await Promise.all(
      [`status ${s.id}`, 'status', `wait ${s.id}`, `history ${s.id}`, `abort ${s.id}`].map((line) => cli(line)),
    );
    expect(tree.stdout).to.match(/set deleted[^]*2 Applications left[^]*-prod +Held/);
    expect(table.stdout).to.match(new RegExp(`^${s.id} +Waiting .* SetDeleted,DeletionHeld,Held$`, 'm'));
    expect(waited.code).to.equal(1);
    expect(waited.stderr).to.include(`${s.id} was deleted`);
    expect(history.stdout).to.match(/^1 .*Completed/m);
    // Completion gives up on a slow cluster, so it runs alone.
    expect((await cli(`__complete status ${s.id.slice(0, -1)}`)).stdout).to.include(`${s.id}\n`);
    expect(abort.stderr).to.include('a set that has been deleted');

    for (const action of ['unhold', 'approveDeletions']) {
      const { command } = (await json(`status ${s.id}`)).suggestions.find(({ control }) => control.action === action);
      expect(await cli(`${command.replace('rollingsync ', '')} --timeout 1m`)).to.include({ code: 0, stderr: '' });
    }
    await waitFor('the Applications to go', async () => (await s.applications()).length === 0);
  });

  scenario("status and wait read the stock controller's status where there is no rollout", async (s) => {
    s.files.environments = ['dev', 'qa'];
    await s.controller.stop();
    const revision = await s.repository.commit(s.files.deployments({ dev: 'v1-slow', qa: 'v1' }));
    await s.apply();
    expect(await json(`status ${s.id}`)).to.include({ phase: 'Unknown', reportedBy: 'ApplicationSet' });

    await withStock({ labels: s.controller.labels, flags: ['--enable-progressive-syncs'] }, async () => {
      const view = await shows(s, [
        ['dev', 1, 'Progressing', revision],
        ['qa', 2, 'EarlierStep'],
      ]);
      expect(view).to.include({ phase: 'Progressing', step: 1, passed: 0, total: 2 });
      expect((await cli(`pause ${s.id}`)).stderr).to.include('there is no ApplicationSetRollout');
      const waiting = await start(`wait ${s.id} --revision ${revision} --timeout 2m`);
      await waiting.says(/Step 1: Updating/);
      await s.finish('dev', 'v1-slow');
      expect((await waiting.ended).code).to.equal(0);
      expect((await s.history()).versions('qa')).to.deep.equal(['v1']);
    });
  });

  scenario('it is a kubectl plugin, completes names, and says where a set is', async (s) => {
    await s.controller.stop();
    await s.apply();
    const bin = mkdtempSync(join(stack.description.folder, 'bin-'));
    for (const name of ['rollingsync', 'kubectl-rollingsync', 'kubectl_complete-rollingsync']) {
      symlinkSync(await command(), join(bin, name));
    }
    const env = { PATH: `${bin}:${stack.description.path}` };
    const typed = `rollingsync skip --namespace=argocd ${s.id.slice(0, -1)}`;
    const bash = `source <(rollingsync completion bash); COMP_LINE='${typed}' COMP_POINT=${typed.length} _rollingsync rollingsync; echo "$COMPREPLY"`;
    const [plugin, viaKubectl, viaBash, elsewhere, misspelt] = await Promise.all([
      cli(`rollingsync status ${s.id} -o yaml`, { program: 'kubectl', env }),
      cli(`__complete rollingsync status -n argocd ${s.id.slice(0, -1)}`, { program: 'kubectl', env }),
      cli(['-c', bash], { program: 'bash', env }),
      cli(`status ${s.id} -n default`),
      cli(`history ${s.id}x`),
    ]);
    expect(plugin.stdout).to.include(`name: ${s.id}\nnamespace: argocd\n`);
    expect(viaKubectl.stdout).to.equal(`${s.id}\n:4\n`);
    expect(viaBash.stdout).to.equal(`${s.id}\n`);
    expect(elsewhere).to.include({
      code: 1,
      stderr: `error: there is no ApplicationSet "${s.id}" in namespace default; try -n argocd\n`,
    });
    expect(misspelt.stderr).to.include(`did you mean "${s.id}"?`);
  });
});
