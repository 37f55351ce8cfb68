import { expect } from 'chai';
import { ledgerOf, standingsOf } from '../../controller/api/stored/lists.ts';
import { LIST_SIZES } from '../../controller/api/stored/split.ts';
import { connect } from '../../controller/kube/connection.ts';
import { ListWriter } from '../../controller/reconcile/state/list-writer.ts';
import { ListCache } from '../../controller/reconcile/world/list-cache.ts';
import { discardSet } from '../../hack/stack/sets.ts';
import { NEW } from '../unit/tools/view/fixtures.ts';
import { LargeSet } from '../unit/tools/view/large-set.ts';
import { cli, json } from './cli-process.ts';
import { DEV_AND_PROD, scenario, waitFor, type Scenario } from './harness/index.ts';
import { reconciled, request, rolloutObject } from './policy/requests.ts';
import { running } from './policy/steering.ts';

const RECORD = 'rollingsync.dev/record';

const annotate = (s: Scenario, env: string, annotations: object) =>
  s.client.patch('Application', 'argocd', s.nameOf(env), { metadata: { annotations } });
const annotationsOf = async (s: Scenario, env: string) => (await s.application(env)).metadata.annotations;

/** Stores the state as the controller does for a large set, with the controller's own account. */
async function moveIntoPieces(s: Scenario) {
  const api = await connect({ kubeconfig: s.controller.user.kubeconfig });
  try {
    const rollout = await rolloutObject(s);
    const listSizes = { ...LIST_SIZES, inline: { ...LIST_SIZES.inline, characters: 0 }, pieceBytes: 1 };
    const writer = new ListWriter({ listSizes, lists: new ListCache(), now: Date.now }, api);
    const lists = { ledger: ledgerOf(rollout.status), standings: standingsOf(rollout.status) };
    const status = await writer.encode(rollout, { ...rollout.status, ...lists });
    await s.client.patch('ApplicationSetRollout', 'argocd', `${s.id}/status`, { status });
  } finally {
    api.close();
  }
}

describe('what the controller stores', () => {
  it('lets wait end before a large set is listed only for a commit, since a newer one may be about to begin', async () => {
    const cluster = await new LargeSet().start(2400);
    const exitCode = async (flags: string) =>
      (await cli(`wait shop ${flags}`, { env: { KUBECONFIG: cluster.kubeconfig } })).code;
    try {
      Object.assign(cluster.objects.applicationsetrollouts[0].status, { phase: 'Completed', reason: 'Completed' });
      expect(await exitCode('--timeout 60s')).to.equal(0);
      cluster.listing = new Promise(() => undefined);
      expect([await exitCode(`--timeout 60s --revision ${NEW}`), await exitCode('--timeout 2s')]).to.eql([0, 3]);
    } finally {
      cluster.stop();
    }
  });

  scenario(
    'a rollout in flight goes on from a state in pieces, which the commands read too',
    async (s) => {
      const pieces = async () =>
        (await s.client.list('RolloutPiece', 'argocd')).filter(({ spec }) => spec.applicationSet === s.id);
      await s.settle();
      const revision = await s.push(s.files.deployments('v2-slow'));
      await s.heldAt('dev', 'v2-slow');
      await s.controller.stop();
      const shown = async () =>
        (await json(`status ${s.id} -n argocd`)).applications.map(({ name, reason }) => [name, reason]);
      const before = await shown();
      await moveIntoPieces(s);
      expect([(await pieces()).length, await shown()]).to.eql([4, before]);
      expect((await cli(`status ${s.id} -n argocd`)).stdout).to.match(/-dev +Progressing +runs /);

      await s.controller.start();
      for (const env of ['dev', 'prod']) await s.finish(env, 'v2-slow');
      await s.completed(revision);
      expect((await s.history()).syncs).to.eql(['dev', 'prod']);
      await waitFor('the pieces of a small set to be deleted', async () => (await pieces()).length === 0);
    },
    DEV_AND_PROD,
  );

  scenario(
    'a ledger or a record in an unknown format holds the set, and discarding the ledger keeps the rollback',
    async (s) => {
      await s.settle();
      await s.halted('Degraded', await s.push(s.files.deployments('v2-broken')));
      await request(s, 'Rollback');
      await s.halted('RolledBack');
      await s.controller.stop();
      await s.forget();
      const ledger = (await rolloutObject(s)).status.ledger.replace(/^\d+:/, '99:');
      await s.client.patch('ApplicationSetRollout', 'argocd', `${s.id}/status`, { status: { ledger } });
      await s.controller.start();
      const { message, ...status } = await s.rollout({ reason: 'StateUnreadable' }, { reason: 'Degraded' });
      expect((await s.history()).lines).to.eql([]);
      expect(status).to.include({ phase: 'Halted', ledger });

      const [, token] = /rollingsync\.dev\/discard-ledger=([\w-]+)/.exec(message);
      const annotations = { 'rollingsync.dev/discard-ledger': token };
      await s.client.patch('ApplicationSetRollout', 'argocd', s.id, { metadata: { annotations } });
      await s.halted('RolledBack');
      expect((await s.history()).deployed()).to.eql([]);

      const readable = (await annotationsOf(s, 'dev'))[RECORD];
      const unreadable = JSON.stringify({ format: 99 });
      await annotate(s, 'dev', { [RECORD]: unreadable });
      expect(await s.halted('StateUnreadable')).to.include(s.nameOf('dev'));
      const mended = await s.push(s.files.deployments('v3'));
      await reconciled(s);
      expect((await s.history()).deployed()).to.eql([]);
      expect(await annotationsOf(s, 'dev')).to.include({ [RECORD]: unreadable });

      await annotate(s, 'dev', { [RECORD]: readable });
      await s.completed(mended);
      expect((await s.history()).deployed()).to.eql(['dev v3', 'prod v3']);
    },
    DEV_AND_PROD,
  );

  scenario(
    'refused writes to the ApplicationSetRollout show on the set, in an Event and in status, until they succeed',
    async (s) => {
      const refuse = () =>
        s.proxy.fail(403, { match: ({ write, path }) => write && path.includes('/applicationsetrollouts') });
      const reported = async () => {
        const { message } = await s.condition({ type: 'ErrorOccurred', status: 'True', reason: 'ReconcileFailed' });
        expect(message).to.include('injected 403');
        expect((await cli(`status ${s.id}`)).stdout).to.include('injected 403');
        expect((await s.history()).syncs).to.eql([]);
      };
      const recovered = async (revision: string) => {
        s.proxy.heal();
        await s.completed(revision);
        await s.condition({ type: 'ErrorOccurred', status: 'False' });
      };

      refuse();
      const first = await s.repository.commit(s.files.deployments('v1'));
      await s.apply();
      await reported();
      const event = await waitFor('an Event', async () =>
        (await s.events()).find(({ reason }) => reason === 'ReconcileFailed'),
      );
      expect(event).to.include({ type: 'Warning' });
      await recovered(first);
      await s.forget();

      refuse();
      const second = await s.push(s.files.deployments('v2'));
      await reported();
      await recovered(second);
      expect(await running(s)).to.eql({ dev: 'v2' });
    },
    { environments: ['dev'], proxied: true },
  );

  scenario(
    "a set goes on after a restore that gives everything a new uid, and loses the Applications' status",
    async (s) => {
      await s.settle();
      await s.controller.stop('SIGTERM');
      const [set, rollout, applications] = await Promise.all([s.set(), rolloutObject(s), s.applications()]);
      await discardSet(s.client, s.id);
      const restore = (kind, { metadata, spec }, uid?: string) => {
        const { name, namespace, labels, annotations, finalizers } = metadata;
        const ownerReferences = metadata.ownerReferences?.map((owner) => ({ ...owner, uid }));
        const kept = { name, namespace, labels, annotations, finalizers, ownerReferences };
        return s.client.apply({ kind, metadata: kept, spec });
      };
      const { uid } = (await restore('ApplicationSet', set)).metadata;
      await restore('ApplicationSetRollout', rollout, uid);
      await s.client.patch('ApplicationSetRollout', 'argocd', `${s.id}/status`, { status: rollout.status });
      for (const application of applications) await restore('Application', application, uid);
      for (const env of s.files.environments) await s.reportedHealthy(env);
      await s.forget();

      await s.controller.start();
      await reconciled(s);
      expect(await s.rollout({ phase: 'Completed' }, { phase: 'Halted' })).to.include({ reason: 'Completed' });
      await s.completed(await s.push(s.files.deployments('v2')));
      const history = await s.history();
      history.expectRolledOut('v2', ['dev', 'prod']);
      expect(history.syncs).to.eql(['dev', 'prod']);
    },
    DEV_AND_PROD,
  );

  scenario(
    'a release goes out to an Application whose annotations leave no room for its previous spec',
    async (s) => {
      const options = (tag: string) => ({
        source: { kustomize: { images: [`shop:${tag}`] } },
        application: { info: [{ name: 'notes', value: 'n'.repeat(95_000) }] },
        applicationAnnotations: { 'example.com/notes': 'n'.repeat(170_000) },
      });
      await s.settle({ ...s.files.deployments('unset'), ...s.files.kustomizations() }, options('v1'));
      await s.apply(options('v2'));
      const { message } = await s.rollout({ phase: 'Completed' }, { phase: 'Halted' });
      expect(await running(s), message).to.eql({ dev: 'v2' });
    },
    { environments: ['dev'] },
  );

  scenario(
    "the annotations that Argo CD writes on an Application for its own use outlast a release, and others don't",
    async (s) => {
      await s.settle();
      const now = new Date().toISOString();
      const argocds = { 'argocd.argoproj.io/deletion-approved': now, 'notified.notifications.argoproj.io': '{}' };
      await annotate(s, 'dev', { ...argocds, 'example.com/stray': 'true' });
      await s.completed(await s.push(s.files.deployments('v2')));

      expect(await annotationsOf(s, 'dev'))
        .to.include(argocds)
        .and.not.to.have.property('example.com/stray');
      expect(await running(s)).to.eql({ dev: 'v2' });
    },
    { environments: ['dev'] },
  );
});
