import { expect } from 'chai';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { REFRESH_ANNOTATION } from '../../controller/api/application.ts';
import { SET_REFRESH_ANNOTATION } from '../../controller/api/applicationset.ts';
import { DEV_AND_PROD, scenario, stack, waitFor, type Scenario } from './harness/index.ts';
import { startAdmissionWebhook } from './isolation/admission.ts';
import { addNeighbour, Barrier, slowPlugin, startSlowServer } from './isolation/neighbours.ts';
import { reconciled, rolloutObject, setSpec } from './policy/requests.ts';
import { running } from './policy/steering.ts';

const ONE_WORKER = { ...DEV_AND_PROD, flags: ['--concurrent-reconciliations=1'] };
const ALL_AT_ONCE = { spec: { strategy: { type: 'AllAtOnce' } } };
const WAITING = 'WaitingForAnswer';

/** What the rollout says that it waits for, once it does. */
async function awaited(set: Pick<Scenario, 'rollout'>) {
  const { warnings } = await set.rollout({ warning: WAITING });
  return warnings.find(({ reason }) => reason === WAITING).message;
}

async function expectOtherSetsToGoOn(s: Scenario) {
  const other = await addNeighbour(s, 'plain', ALL_AT_ONCE);
  await waitFor('the Applications of another set', async () => (await other.applications()).length === 2);
}

const noLongerWaiting = (s: Scenario) =>
  waitFor('both statuses to drop the wait', async () => {
    const said = [...(await s.set()).status.conditions, ...(await rolloutObject(s)).status.warnings];
    return !said.some(({ type, reason }) => type === WAITING || reason === WAITING);
  });

describe('one set beside others', () => {
  scenario(
    'sets whose plugin, SCM provider or Git host never answers say so, and leave the only worker to a healthy set',
    async (s) => {
      const barrier = new Barrier().close();
      const generators = await slowPlugin(s, barrier, () => [{ env: 'dev' }]);
      const host = await startSlowServer(s, barrier, () => []);
      const plugin = await addNeighbour(s, 'plugin', { generators });
      const pullRequest = { gitea: { api: host, owner: 'team', repo: 'shop' } };
      const scm = await addNeighbour(s, 'scm', { generators: [{ pullRequest }], ...ALL_AT_ONCE });
      const git = await addNeighbour(s, 'git', { source: { repoURL: `${host}/{{env}}.git` } });

      expect(await awaited(plugin)).to.include('spec.generators[0].plugin');
      expect((await scm.reported(WAITING)).message).to.include('spec.generators[0].pullRequest');
      expect(await awaited(git)).to.include(`${host}/dev.git`);
      await s.settle();
      expect(await plugin.applications()).to.eql([]);

      barrier.open();
      await plugin.rollout({ progress: '0/1' });
      await waitFor('the conditions to go', async () => !(await plugin.condition(WAITING)));
      expect(await scm.reported('ParametersGenerated')).to.include({ status: 'True' });
    },
    ONE_WORKER,
  );

  scenario(
    'a pause that is made while a plugin is slow holds what the plugin then answers',
    async (s) => {
      const barrier = new Barrier();
      let elements = [{ env: 'dev' }, { env: 'prod' }];
      await s.settle(undefined, { generators: await slowPlugin(s, barrier, () => elements) });

      barrier.close();
      elements = elements.slice(0, 1);
      await s.annotate({ [SET_REFRESH_ANNOTATION]: 'true' });
      await awaited(s);
      const { metadata } = await s.client.patch('ApplicationSetRollout', 'argocd', s.id, { spec: { paused: true } });
      // The controller has heard of the pause once it has heard of a later change on the same watch.
      const other = await addNeighbour(s, 'other');
      await other.rollout({});
      await other.pause(true);
      await other.rollout({ paused: true });
      barrier.open();
      await s.rollout({ observedGeneration: metadata.generation });
      await noLongerWaiting(s);
      expect((await s.history()).deletions).to.eql([]);
      expect((await s.application('prod')).metadata).not.to.have.property('deletionTimestamp');
    },
    DEV_AND_PROD,
  );

  scenario(
    'a repo-server that hangs is named, holds only the sets that need it, and is outlasted',
    async (s) => {
      const barrier = new Barrier().close();
      const [host, port] = stack.description.repoServer.split(':');
      const server = createServer(async (socket) => {
        socket.on('error', () => {});
        await barrier.opened;
        pipeline(socket, connect(Number(port), host), socket, () => {});
      });
      await once(server.listen(0, '127.0.0.1'), 'listening');
      s.defer(async () => void server.close());
      await s.controller.start({
        flags: [...ONE_WORKER.flags, `--argocd-repo-server=127.0.0.1:${server.address().port}`],
      });

      const revision = await s.repository.commit(s.files.deployments('v1'));
      await s.apply();
      expect(await awaited(s)).to.include('repo-server');
      await expectOtherSetsToGoOn(s);
      expect((await s.history()).syncs).to.eql([]);

      barrier.open();
      await s.completed(revision);
      await noLongerWaiting(s);
      expect((await s.history()).syncs).to.eql(['dev', 'prod']);
    },
    DEV_AND_PROD,
  );

  scenario(
    'five sets that start together keep to --max-concurrent-refreshes between them',
    async (s) => {
      await s.repository.commit(s.files.deployments('v1'));
      const apply = (path: string) =>
        Promise.all([...'abcde'].map((name) => addNeighbour(s, name, { source: { path } })));
      const sets = await apply('dev');
      await Promise.all(sets.map((set) => set.rollout({ reason: 'Comparing' })));
      await Promise.all(sets.map((set) => set.pause(true)));
      await Promise.all((await apply('elsewhere')).map((set) => set.rollout({ reason: 'Paused' })));
      await s.controller.stop();
      await Promise.all(sets.map((set) => set.pause(false)));
      await s.controller.start();
      await Promise.all(sets.map((set) => set.reconciled()));

      const applications = (await Promise.all(sets.map((set) => set.applications()))).flat();
      expect(applications.filter(({ metadata }) => REFRESH_ANNOTATION in metadata.annotations)).to.have.length(2);
    },
    { environments: ['dev'], flags: ['--max-concurrent-refreshes=2'] },
  );

  for (const [kind, reason] of [
    ['Application', 'WriteFailed'],
    ['ApplicationSetRollout', 'ReconcileFailed'],
  ]) {
    scenario(
      `an admission webhook that is slow on an ${kind}, and then refuses, holds that set alone until it relents`,
      async (s) => {
        await s.settle();
        const [webhook, barrier] = [await startAdmissionWebhook(s), new Barrier().close()];
        webhook.judge = async (asked) => (asked === kind ? barrier.opened.then(() => 'not today') : undefined);
        const revision = await s.push(s.files.deployments('v2'));

        // On a busy machine, the condition may first name another write that is slow.
        const message = await waitFor(`the set to wait for its ${kind}`, async () => {
          const waiting = await s.condition({ type: WAITING });
          return waiting.message.includes(`${kind} ${s.id}`) && waiting.message;
        });
        expect(message).to.include('admission webhook');
        await expectOtherSetsToGoOn(s);

        barrier.open();
        await s.condition({ type: 'RolloutProgressing', reason });
        expect((await s.condition({ type: 'ErrorOccurred', status: 'True' })).message).to.include('not today');
        expect(await running(s)).to.eql({ dev: 'v1', prod: 'v1' });

        webhook.judge = async () => {};
        await s.completed(revision);
        await noLongerWaiting(s);
        expect((await s.history()).syncs).to.eql(['dev', 'prod']);
      },
      ONE_WORKER,
    );
  }

  const ourKinds = { match: ({ path }) => path.startsWith('/apis/rollingsync.dev/') };
  const crdIsMissed = (s: Scenario) =>
    waitFor('the set to name the CRD', async () =>
      (await s.set()).status.conditions.some(({ message }) => message.includes('applicationsetrollouts.rollingsync')),
    );

  scenario(
    'without our CRDs, at the start or later, a rollout holds and says why, and goes on with its release and its pause',
    async (s) => {
      let missing = s.proxy.fail(404, ourKinds);
      await s.controller.start();
      const first = await s.repository.commit(s.files.deployments('v1'));
      await s.apply();
      await crdIsMissed(s);
      await expectOtherSetsToGoOn(s);
      expect(await s.applications()).to.eql([]);
      missing.heal();
      await s.completed(first);

      await setSpec(s, { paused: true });
      const second = await s.push(s.files.deployments('v2'));
      const { release } = await s.rollout({ reason: 'Paused', revision: second });
      await s.forget();
      // As when CRDs are deleted: their objects go, no new ones are taken, and then the watches end.
      missing = s.proxy.fail(404, ourKinds);
      const markerName = (await s.set()).metadata.uid;
      await s.client.delete('DeletionMarker', 'argocd', markerName);
      await s.client.delete('ApplicationSetRollout', 'argocd', s.id);
      await s.condition({ type: 'ErrorOccurred', status: 'True' });
      s.proxy.expireWatches(ourKinds);
      await crdIsMissed(s);

      missing.heal();
      await s.rollout({ reason: 'Paused' });
      expect((await reconciled(s)).release).to.include({ id: release.id, startedAt: release.startedAt });
      await waitFor('the marker', () => s.client.get('DeletionMarker', 'argocd', markerName));
      expect(await s.history()).to.deep.include({ syncs: [], deletions: [] });
      await setSpec(s, { paused: false });
      await s.completed(second);
    },
    { ...DEV_AND_PROD, proxied: true },
  );
});
