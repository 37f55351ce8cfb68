import { expect } from 'chai';
import { run } from '../../hack/stack/run.ts';
import { scratchFolder } from '../../hack/stack/scratch.ts';
import { DEV_AND_PROD, ENVIRONMENTS, scenario, stack, steps, waitFor } from './harness/index.ts';

const ONE_QUICK_RETRY = { syncPolicy: { automated: {}, retry: { limit: 1, backoff: { duration: '1s' } } } };

const applyProject = (s, syncWindows) =>
  s.client.apply({
    kind: 'AppProject',
    metadata: { name: s.id, namespace: 'argocd' },
    spec: { sourceRepos: ['*'], destinations: [{ server: '*', namespace: '*' }], syncWindows },
  });

/** A daily window over prod that began within the last minute and ends in `seconds`. */
function denyProd(s, seconds: number) {
  const now = new Date();
  const window = {
    kind: 'deny',
    schedule: `${now.getUTCMinutes()} ${now.getUTCHours()} * * *`,
    duration: `${now.getUTCSeconds() + seconds}s`,
    timeZone: 'UTC',
    applications: [s.nameOf('prod')],
  };
  return applyProject(s, [window]);
}

describe('a rollout that cannot go on', () => {
  scenario(
    'a failed smoke test holds prod though dev looks fine, and runs again when a commit mends only the test',
    async (s) => {
      await s.settle(s.files.deployments('v1'), ONE_QUICK_RETRY);
      const revision = await s.push({ ...s.files.deployments('v2'), ...s.files.smokeTests('v2-broken') });
      await waitFor('the sync of dev to give up', async () => {
        const { operation, status } = await s.application('dev');
        const looksFine = status.sync.status === 'Synced' && status.health.status === 'Healthy';
        return !operation && looksFine && status.operationState.phase === 'Failed';
      });
      const message = await waitFor('the halt to be final', async () => {
        const halt = await s.halted('SyncFailed', revision);
        return !halt.includes('is being retried') && halt;
      });
      expect(message).to.include(s.nameOf('dev')).and.to.include('dev-smoke');
      await s.completed(await s.push(s.files.smokeTests('v3')));

      const history = await s.history();
      history.expectSequence(
        'Pod dev-smoke broken v2-broken',
        'Pod dev-smoke healthy v3',
        'Application prod operation',
      );
      history.expectRolledOut('v2', ['dev', 'prod']);
      expect(history.syncs).to.deep.equal(['dev', 'dev', 'prod']);
    },
    DEV_AND_PROD,
  );

  scenario('a release that degrades dev halts there and says so, and the next one goes through', async (s) => {
    await s.settle();
    const message = await s.halted('Degraded', await s.push(s.files.deployments('v2-broken'), ENVIRONMENTS));
    expect(message).to.include(s.nameOf('dev')).and.to.include('Degraded');

    // Argo CD stores no cause, and the controller may not read Deployments, so the message ends with a command.
    const [, args] = /: argocd (app get .*)$/.exec(message);
    const { argocdServer, path } = stack.description;
    const server = ['--server', new URL(argocdServer).host, '--plaintext'];
    const env = { PATH: path, HOME: scratchFolder('argocd') };
    expect(await run('argocd', [...args.split(' '), ...server], { env })).to.match(
      /Deployment\/dev .* Degraded .* exceeded its progress deadline/,
    );
    await s.controller.start({ components: ['restart-on-config-change'] });
    const cause = `${s.nameOf('dev')} is Degraded: Deployment ${s.id}/dev: ProgressDeadlineExceeded. Push a fix`;
    await waitFor('the cause', async () => (await s.halted('Degraded')).includes(cause));
    const { blockers } = await s.rollout({ reason: 'Degraded' });
    expect(blockers[0].message).to.include(cause).and.not.include('argocd app get');

    await s.completed(await s.push(s.files.deployments('v3')));

    const history = await s.history();
    expect(history.deployed()).to.deep.equal(['dev v2-broken', 'dev v3', 'qa v3', 'prod v3']);
    history.expectRolledOut('v3');
  });

  scenario('a failed sync shows at once, and a mending commit does not wait for its retries', async (s) => {
    const retry = { limit: 30, backoff: { duration: '1h', maxDuration: '1h' } };
    await s.settle(s.files.deployments('v1'), { syncPolicy: { automated: {}, retry } });
    const message = await s.halted('SyncFailed', await s.push(s.files.deployments('v2', { replicas: -1 })));
    expect(message).to.include(s.nameOf('dev')).and.to.include('replicas');
    expect((await s.application('dev')).status.operationState.phase).to.equal('Running');
    await s.completed(await s.push(s.files.deployments('v3')));

    expect((await s.history()).deployed()).to.deep.equal(['dev v3', 'qa v3', 'prod v3']);
  });

  scenario(
    'a change to an immutable field halts and points to the sync options, which recreate the Job in order',
    async (s) => {
      await s.settle(s.files.jobs('v1'));
      const message = await s.halted('SyncFailed', await s.push(s.files.jobs('v2')));
      for (const part of ['Job', 'dev-migrate', 'immutable', 'Replace=true,Force=true'])
        expect(message).to.include(part);
      expect((await s.history()).lines).to.deep.equal(['Application dev operation']);

      const replace = { 'argocd.argoproj.io/sync-options': 'Replace=true,Force=true' };
      await s.completed(await s.push(s.files.jobs('v2', replace)));
      const history = await s.history();
      history.expectRolledOut('v2', ['dev-migrate', 'prod-migrate'], 'Job');
      expect(history.syncs).to.deep.equal(['dev', 'dev', 'prod']);
    },
    DEV_AND_PROD,
  );

  scenario('prod waits for a deny window without an operation, and goes when the window ends', async (s) => {
    await applyProject(s, []);
    await s.settle(s.files.deployments('v1'), { application: { project: s.id } });
    await denyProd(s, 3600);
    const revision = await s.push(s.files.deployments('v2'));
    const { message } = await s.rollout({ phase: 'Waiting', reason: 'SyncWindow', revision });
    expect(message).to.include(s.nameOf('prod'));
    expect((await s.history()).syncs).to.deep.equal(['dev', 'qa']);

    await denyProd(s, 3);
    await s.completed(revision);
    const history = await s.history();
    history.expectRolledOut('v2');
    expect(history.syncs).to.deep.equal(ENVIRONMENTS);
  });

  scenario('steps that select by a parameter instead of a label sync nothing, and name the labels', async (s) => {
    await s.repository.commit(s.files.deployments('v1'));
    await s.apply({
      generators: [{ list: { elements: ENVIRONMENTS.map((stage) => ({ stage })) } }],
      env: '{{stage}}',
      steps: steps(...ENVIRONMENTS).map(({ matchExpressions: [one] }) => ({
        matchExpressions: [{ ...one, key: 'stage' }],
      })),
    });
    const namesStepAndLabels = (text) => /steps? 1/i.test(text) && /env\W+dev/.test(text);

    const { message } = await s.condition({ type: 'InvalidRolloutConfig', status: 'True' });
    expect(message).to.satisfy(namesStepAndLabels);
    await waitFor('a warning Event', async () =>
      (await s.events()).some((event) => event.type === 'Warning' && namesStepAndLabels(event.message)),
    );
    await waitFor('a warning in the log', () =>
      s.controller.logs().some((line) => /"level":"warn/.test(line) && namesStepAndLabels(line)),
    );
    expect((await s.rollout({ reason: 'NothingSelected' })).phase).not.to.equal('Completed');
    await waitFor('Argo CD to compare all three', async () => {
      const compared = (await s.applications()).filter(({ status }) => status?.sync?.status === 'OutOfSync');
      return compared.length === 3;
    });
    expect((await s.history()).syncs).to.deep.equal([]);
  });

  scenario(
    'with progressive syncs off a condition names the flag, and turning it on brings order',
    async (s) => {
      const first = await s.repository.commit(s.files.deployments('v1'));
      await s.apply();
      const { message } = await s.condition({ type: 'RolloutProgressing', reason: 'ProgressiveSyncsDisabled' });
      expect(message).to.match(/enable.progressive.syncs/i);
      for (const env of ENVIRONMENTS) await s.happened(`Deployment ${env} healthy v1`);

      await s.controller.start({ progressiveSyncs: true });
      await s.completed(first);
      await s.completed(await s.push(s.files.deployments('v2'), ['prod']));
      (await s.history()).expectRolledOut('v2');

      await s.apply({ strategy: { type: 'rollingSync' } });
      const misspelt = await s.condition({ type: 'InvalidRolloutConfig', status: 'True' });
      expect(misspelt.message).to.include('spec.strategy.type');
    },
    { progressiveSyncs: false },
  );

  scenario('dev turning Degraded after it has passed keeps prod from beginning, until it recovers', async (s) => {
    await s.settle();
    const revision = await s.push(s.files.deployments({ dev: 'v2', qa: 'v2-slow', prod: 'v2' }));
    await s.heldAt('qa', 'v2-slow');
    await s.finish('dev', 'v2', 'broken');
    await s.rollout({ warning: 'Unhealthy' });
    await s.finish('qa', 'v2-slow');
    expect(await s.halted('Degraded', revision)).to.include(s.nameOf('dev'));
    expect((await s.history()).syncs).to.deep.equal(['dev', 'qa']);

    await s.finish('dev', 'v2');
    await s.completed(revision);
    expect((await s.history()).syncs).to.deep.equal(ENVIRONMENTS);
  });
});
