import { expect } from 'chai';
import { cli } from './cli-process.ts';
import { DEV_AND_PROD, scenario, waitFor } from './harness/index.ts';
import { running, setPolicy, steer, UNDER_POLICY } from './policy/steering.ts';

const APPROVAL = { steps: [{ match: { env: 'prod' }, approval: true }] };

/** Waits until Argo CD reports the Application Synced with these targetRevisions. */
const syncedAt = (s, env: string, ...revisions: string[]) =>
  waitFor(`${env} to be Synced at ${revisions}`, async () => {
    const { spec, status } = await s.application(env);
    const named = [spec, status.sync.comparedTo].map(({ sources }) =>
      sources.map(({ targetRevision }) => targetRevision).join(),
    );
    return status.sync.status === 'Synced' && named.every((one) => one === revisions.join());
  });

describe('pinRevisions', () => {
  scenario(
    'keeps a waiting Application Synced and healed, through commits, a Sync button, a rollback and turning it off',
    async (s) => {
      const [deployment] = Object.values(s.files.deployments({ dev: '{{ .Values.tag }}' }));
      const chart = {
        'chart/Chart.yaml': { apiVersion: 'v2', name: 'shop', version: '1.0.0' },
        'chart/templates/deployment.yaml': JSON.stringify(deployment).replaceAll('"dev"', '"{{ .Values.env }}"'),
      };
      const values = (tag: string) => s.files.each('values.yaml', (env) => ({ env, tag }));
      const source = { repoURL: s.repository.url, targetRevision: 'main' };
      const sources = [
        { ...source, path: 'chart', helm: { valueFiles: ['$values/{{env}}/values.yaml'] } },
        { ...source, ref: 'values' },
      ];
      const options = {
        ...UNDER_POLICY(s),
        syncPolicy: { automated: { selfHeal: true } },
        application: { source: undefined, sources },
      };
      await setPolicy(s, {});
      const first = await s.settle({ ...chart, ...values('v1') }, options);
      await setPolicy(s, { ...APPROVAL, pinRevisions: true });
      await syncedAt(s, 'prod', first, first);
      await syncedAt(s, 'dev', first, first);

      const idle = await s.push({ 'README.md': 'More words.' });
      expect((await cli(`wait ${s.id} --revision ${idle} --timeout 2m`)).stdout).to.include(
        'Every Application is in sync',
      );
      const skipped = await s.repository.commit(values('v2'));
      const second = await s.push({ 'README.md': 'Yet more words.' });
      expect((await cli(`wait ${s.id} --revision ${skipped} --step 1 --timeout 2m`)).stdout).to.include(
        'Release 2 contains',
      );
      await s.rollout({ reason: 'Approval', revision: second });
      await s.client.patch('Deployment', s.id, 'prod', { spec: { replicas: 3 } });
      await waitFor('self-heal', async () => (await s.client.get('Deployment', s.id, 'prod')).spec.replicas === 1);
      await s.syncByHand('prod');
      await syncedAt(s, 'prod', first, first);
      expect(await running(s)).to.eql({ dev: 'v2', prod: 'v1' });

      await steer(s, 'approve');
      await s.completed(second);
      await syncedAt(s, 'prod', second, second);
      await steer(s, 'rollback');
      await s.halted('RolledBack');
      await syncedAt(s, 'prod', first, first);

      await setPolicy(s, { ...APPROVAL, pinRevisions: false });
      await waitFor(
        'the pins to go',
        async () => !JSON.stringify((await s.applications()).map(({ spec }) => spec)).includes(first),
      );
      expect((await s.application('prod')).metadata.annotations).not.to.have.property('rollingsync.dev/pinned');
      const history = await s.history();
      expect(history.deployed()).to.eql(['dev v2', 'prod v2', 'prod v1', 'dev v1']);
      // The release, self-heal, the Sync button, the release, and the rollback.
      expect(history.syncs).to.eql(['dev', 'prod', 'prod', 'prod', 'prod', 'dev']);
      expect(await running(s)).to.eql({ dev: 'v1', prod: 'v1' });
    },
    DEV_AND_PROD,
  );
});
