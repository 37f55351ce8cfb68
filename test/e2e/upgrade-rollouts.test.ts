import { expect } from 'chai';
import { cli } from './cli-process.ts';
import { listOf, stack, waitFor, type Scenario } from './harness/index.ts';
import { running, setPolicy, UNDER_POLICY } from './policy/steering.ts';
import { describeWithRelease } from './upgrade/release.ts';
import {
  expectKept,
  fieldsOf,
  reconciled,
  releasedCli,
  releasedJson,
  samples,
  steerAsReleased as steer,
  upgrade,
  upgradeScenario,
} from './upgrade/scenario.ts';

/** With self-heal, a controller that has forgotten why an Application is OutOfSync syncs it. */
const SELF_HEAL = { syncPolicy: { automated: { prune: true, selfHeal: true } } };
const APPROVAL = { match: { env: 'prod' }, approval: true };

/** Settles on v1, puts a gate on a step, and pushes v2. Resolves to the commit once the rollout waits for `reason`. */
async function stopAtGate(s: Scenario, gate: object, reason: 'Soaking' | 'Approval') {
  await setPolicy(s, {});
  await s.settle(undefined, { ...SELF_HEAL, ...UNDER_POLICY(s) });
  await setPolicy(s, { steps: [gate] });
  await waitFor('the gate', async () => (await s.completed()).steps.some(({ gates }) => gates?.length));
  const revision = await s.push(s.files.deployments('v2'));
  await s.rollout({ phase: 'Waiting', reason, revision });
  return revision;
}

/** Waits for the release to complete, and asserts what runs and all that was synced since the upgrade. */
async function expectCompleted(s: Scenario, revision: string, syncs: string[], version = 'v2') {
  await s.completed(revision);
  expect(await running(s)).to.deep.equal({ dev: version, prod: version });
  expect((await s.history()).syncs).to.deep.equal(syncs);
}

/** Drops both Applications, and resolves to the token of the held deletion. */
async function dropAll(s: Scenario, options: object) {
  await s.apply({ ...options, generators: listOf() });
  return (await s.rollout({ warning: 'DeletionHeld' })).heldDeletion.token;
}

const allGone = (s: Scenario) => waitFor('the Applications to go', async () => (await s.applications()).length === 0);

/** The names and labels of the series that describe the set. */
async function seriesOf(s: Scenario) {
  await reconciled(s);
  return (await samples(s)).filter((line) => line.includes(`name="${s.id}"`)).map((line) => line.replace(/ \S+$/, ''));
}

describeWithRelease('an upgrade from the released version', () => {
  upgradeScenario('lets a soak run on from when it began', async (s) => {
    const soak = (duration: string) => ({ match: { env: 'dev' }, soak: duration });
    const revision = await stopAtGate(s, soak('1h'), 'Soaking');
    const soakEndsAt = await waitFor('the soak to begin', async () => (await s.rollout({ revision })).soakEndsAt);

    expect(await upgrade(s)).to.include({ reason: 'Soaking', soakEndsAt });
    await releasedCli(`wait ${s.id} --timeout 0`, 3);
    await setPolicy(s, { steps: [soak('1s')] });
    await expectCompleted(s, revision, ['prod']);
  });

  upgradeScenario('keeps a step waiting for its approval, and the series of its metrics', async (s) => {
    const revision = await stopAtGate(s, APPROVAL, 'Approval');
    const series = await seriesOf(s);

    const { suggestions } = await upgrade(s);
    await releasedCli(`${suggestions[0].command.replace('rollingsync ', '')} --reason fine --timeout 90s`);
    await releasedCli(`wait ${s.id} --revision ${revision} --timeout 90s`);
    await expectCompleted(s, revision, ['prod']);
    const { items } = await releasedJson(`history ${s.id}`);
    expect(items.map(({ id, outcome }) => `${id} ${outcome}`)).to.deep.equal(['2 Completed', '1 Completed']);
    expect(items[0].actions[0]).to.include({ action: 'Approve', step: 2, reason: 'fine' });

    await s.rollout({ reason: 'Approval', revision: await s.push(s.files.deployments('v3')) });
    expect(await running(s)).to.deep.equal({ dev: 'v3', prod: 'v2' });
    expectKept(series, await seriesOf(s), 'the metrics');
  });

  upgradeScenario('keeps a pause, and an approval that was given during it', async (s) => {
    const revision = await stopAtGate(s, APPROVAL, 'Approval');
    await steer(s, 'pause');
    await steer(s, 'approve', '--step', '2');
    await s.rollout({ reason: 'Paused' });

    expect(await upgrade(s)).to.include({ reason: 'Paused', paused: true });
    await steer(s, 'resume');
    await expectCompleted(s, revision, ['prod']);
  });

  upgradeScenario('keeps the halt by a failed hook, though dev is Synced and Healthy, until a retry', async (s) => {
    const retry = { limit: 1, backoff: { duration: '1s' } };
    await s.settle(undefined, { syncPolicy: { ...SELF_HEAL.syncPolicy, retry } });
    const revision = await s.push({ ...s.files.deployments('v2'), ...s.files.smokeTests({ dev: 'v2-slow' }) });
    const hookRuns = (count: number) =>
      waitFor(`run ${count} of the hook`, async () => (await s.history()).hookRuns.length === count);
    for (const count of [1, 2]) {
      await hookRuns(count);
      await s.finish('dev-smoke', 'v2-slow', 'broken', 'Pod');
    }
    await waitFor('the sync of dev to give up', async () => {
      const { operation, status } = await s.application('dev');
      const looksFine = status.sync.status === 'Synced' && status.health.status === 'Healthy';
      return !operation && looksFine && status.operationState.phase === 'Failed';
    });
    await waitFor('the halt to be final', async () => !(await s.halted('SyncFailed')).includes('is being retried'));
    // Argo CD's cache may still have a hook Pod that it has just replaced, and it would take that failure for the new Pod's.
    await s.client.delete('Pod', s.id, 'dev-smoke');
    await s.happened('Pod dev-smoke deleted v2-slow');

    expect(await upgrade(s)).to.include({ phase: 'Halted', reason: 'SyncFailed' });
    await releasedCli(`wait ${s.id} --revision ${revision} --timeout 90s`, 2);
    await steer(s, 'retry');
    await hookRuns(1);
    await s.finish('dev-smoke', 'v2-slow', 'healthy', 'Pod');
    await expectCompleted(s, revision, ['dev', 'prod']);
    (await s.history()).expectSequence('Pod dev-smoke healthy v2-slow', 'Application prod operation');
  });

  upgradeScenario(
    'leaves a held Application behind until unhold, and check and plan print what they did',
    async (s) => {
      await s.settle(undefined, SELF_HEAL);
      await steer(s, 'hold', s.nameOf('prod'), '--reason', 'maintenance');
      const revision = await s.push(s.files.deployments('v2'), ['dev', 'prod']);
      await s.rollout({ phase: 'Completed', revision, warning: 'LeftBehind' });

      await upgrade(s);
      const set = JSON.stringify({ apiVersion: 'argoproj.io/v1alpha1', ...s.buildSet({ labels: { team: 'shop' } }) });
      const printedByBoth = async (line: string, code = 0) => {
        const [data, todays] = await Promise.all([
          releasedJson(line, code, set),
          cli(`${line} -o json`, { input: set }),
        ]);
        expect(todays.code, `the exit code of today's "${line}"`).to.equal(code);
        expectKept(fieldsOf(data), fieldsOf(JSON.parse(todays.stdout)), `today's "${line}"`);
        return data;
      };
      const check = `check ${s.id} --enable-progressive-syncs --argocd-repo-server ${stack.description.repoServer}`;
      expect((await printedByBoth(check)).sets[0]).to.include({ verdict: 'Same' });
      const { held } = (await printedByBoth(`${check} --handback`, 1)).sets[0];
      expect(held.find(({ kind }) => kind === 'Hold').applications).to.deep.equal([s.nameOf('prod')]);
      await printedByBoth('plan -f -');
      await printedByBoth(`history ${s.id}`);
      await printedByBoth(`status ${s.id}`);
      await printedByBoth(`status -l rollingsync.dev/shard=${s.id}`);

      await steer(s, 'unhold', s.nameOf('prod'));
      await s.happened('Deployment prod healthy v2');
      await expectCompleted(s, revision, ['prod']);
    },
  );

  upgradeScenario('keeps an abort until a retry', async (s) => {
    await s.settle(undefined, SELF_HEAL);
    const revision = await s.push(s.files.deployments({ dev: 'v2-slow', prod: 'v2' }));
    await s.heldAt('dev', 'v2-slow');
    await steer(s, 'abort');
    await s.finish('dev', 'v2-slow');
    await s.reportedHealthy('dev');
    await s.halted('Aborted');

    expect(await upgrade(s)).to.include({ reason: 'Aborted' });
    await releasedCli(`wait ${s.id} --revision ${revision} --timeout 90s`, 2);
    await steer(s, 'retry');
    await s.completed(revision);
    expect((await s.history()).deployed()).to.deep.equal(['prod v2']);
    expect((await s.history()).syncs).to.deep.equal(['prod']);
  });

  upgradeScenario('keeps a rollback until a retry', async (s) => {
    await s.settle(undefined, SELF_HEAL);
    const revision = await s.push(s.files.deployments('v2'));
    await s.completed(revision);
    await steer(s, 'rollback');
    await s.halted('RolledBack');

    expect(await upgrade(s)).to.include({ reason: 'RolledBack' });
    expect(await running(s)).to.deep.equal({ dev: 'v1', prod: 'v1' });
    await steer(s, 'retry');
    await expectCompleted(s, revision, ['dev', 'prod']);
    (await s.history()).expectRolledOut('v2', ['dev', 'prod']);
  });

  upgradeScenario('finishes a rollback that is under way', async (s) => {
    const first = await s.repository.commit(s.files.deployments({ dev: 'v1', prod: 'v1-slow' }));
    await s.apply(SELF_HEAL);
    await s.finish('prod', 'v1-slow');
    await s.completed(first);
    await s.completed(await s.push(s.files.deployments('v2')));
    await s.forget();
    await steer(s, 'rollback');
    await s.heldAt('prod', 'v1-slow');

    // dev runs the release until its turn in the rollback, and was said not to have been given it.
    const corrected = { '.applications[0].reason = Stopped': '.applications[0].reason = RollbackQueued' };
    expect(await upgrade(s, corrected)).to.include({ reason: 'RollingBack' });
    await s.finish('prod', 'v1-slow');
    await s.halted('RolledBack');
    expect(await running(s)).to.deep.equal({ dev: 'v1', prod: 'v1-slow' });
    expect((await s.history()).syncs).to.deep.equal(['dev']);
  });

  upgradeScenario(
    'can roll back to the specs that were stored before it, past an abort that came too late',
    async (s) => {
      const image = (tag: string) => ({ ...SELF_HEAL, source: { kustomize: { images: [`shop:${tag}`] } } });
      await s.settle({ ...s.files.deployments('unset'), ...s.files.kustomizations() }, image('v1'));
      await s.apply(image('v2'));
      await s.happened('Deployment prod healthy v2');
      const requests = [{ action: 'Abort', release: (await s.completed()).release.id }];
      const { metadata } = await s.client.patch('ApplicationSetRollout', 'argocd', s.id, { spec: { requests } });
      await s.rollout({ observedGeneration: metadata.generation, phase: 'Completed' });

      await upgrade(s);
      await steer(s, 'rollback');
      await s.halted('RolledBack');
      const history = await s.history();
      history.expectRolledOut('v1', ['prod', 'dev']);
      expect(history.syncs).to.deep.equal(['prod', 'dev']);
    },
  );

  upgradeScenario('leaves a fix that was synced by hand until a promotion', async (s) => {
    const revision = await s.settle(undefined, SELF_HEAL);
    await s.syncByHand('prod', { revision: await s.repository.commitOn('fix', s.files.deployments({ prod: 'fix' })) });
    await s.happened('Deployment prod healthy fix');
    await s.refresh('prod');
    await s.reportedHealthy('prod');
    await s.rollout({ phase: 'Completed', warning: 'SyncedByHand' });

    await upgrade(s);
    await steer(s, 'promote', '--app', s.nameOf('prod'), '--reason', 'over');
    await s.happened('Deployment prod healthy v1');
    await expectCompleted(s, revision, ['prod'], 'v1');
  });

  upgradeScenario('keeps a deletion held, and takes the token from before', async (s) => {
    await s.settle();
    const token = await dropAll(s, {});

    expect((await upgrade(s)).heldDeletion).to.deep.equal({ token, count: 2 });
    await steer(s, 'approve', '--deletions', '--token', token);
    await allGone(s);
    expect(await running(s)).to.deep.equal({});
  });

  upgradeScenario('keeps the confirmation of a deletion that a pause has put off, and its reverse order', async (s) => {
    const reverse = { strategy: { deletionOrder: 'Reverse' } };
    await s.settle(undefined, reverse);
    await steer(s, 'pause');
    await dropAll(s, reverse);
    await steer(s, 'approve', '--deletions');
    await s.rollout({ warning: 'Deleting', heldDeletion: undefined });

    expect(await upgrade(s)).not.to.have.property('heldDeletion');
    await steer(s, 'resume');
    await allGone(s);
    (await s.history()).expectSequence('Application prod deleted', 'Application dev terminating');
  });
});
