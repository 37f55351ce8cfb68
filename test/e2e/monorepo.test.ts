import { expect } from 'chai';
import { waitFor } from '../../hack/stack/wait.ts';
import { DEV_AND_PROD, scenario } from './harness/index.ts';
import { running, setPolicy, steer, UNDER_POLICY } from './policy/steering.ts';

/** A chart in each environment's folder, with a password that differs at each rendering. */
const charts = (s, tags) => ({
  ...s.files.each('Chart.yaml', () => ({ apiVersion: 'v2', name: 'shop', version: '1.0.0' })),
  ...s.files.each('templates/secret.yaml', (env) => ({
    ...{ apiVersion: 'v1', kind: 'Secret', metadata: { name: env } },
    data: { password: '{{ randAlphaNum 16 | b64enc }}' },
  })),
  ...inTemplates(s.files.deployments(tags)),
});
const inTemplates = (files) =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [path.replace('/', '/templates/'), content]));
const IGNORING_PASSWORDS = { application: { ignoreDifferences: [{ kind: 'Secret', jsonPointers: ['/data'] }] } };

const configMaps = async (s) =>
  (await s.client.list('ConfigMap', s.id))
    .map(({ metadata }) => metadata.name)
    .filter((name) => name.endsWith('-settings'));

const heldBack = (s, revision: string, reason: string) =>
  waitFor(`${revision} to be held back for ${reason}`, async () => {
    const status = await s.rollout({ reason: 'RolledBack' });
    return status.release.heldBack?.reason === reason && status.release.heldBack.revisions[0] === revision && status;
  });

describe('a monorepo', () => {
  scenario(
    'a rollback prunes what the release added, and stays until a commit changes what the release changed',
    async (s) => {
      await setPolicy(s, { onFailure: 'Rollback' });
      await s.settle(charts(s, 'v1'), { ...UNDER_POLICY(s), ...IGNORING_PASSWORDS });
      const bad = await s.push(
        inTemplates({ ...s.files.deployments({ prod: 'v2-broken' }), ...s.files.configMaps({ prod: 'v2' }) }),
        ['prod'],
      );
      await s.halted('RolledBack', bad);
      await waitFor('the prune', async () => (await configMaps(s)).length === 0);

      const elsewhere = await s.push({
        'README.md': 'More words.',
        ...inTemplates(s.files.deployments({ dev: 'v3' })),
      });
      const { message } = await heldBack(s, elsewhere, 'SameManifests');
      expect(message).to.include(`${elsewhere.slice(0, 7)} is held back`);
      const promoting = ['--app', s.nameOf('dev'), '--reason', 'a test'];
      expect(await steer(s, 'promote', ...promoting).catch(String)).to.include('Name the revision');
      expect(await steer(s, 'promote', ...promoting, '--revision', bad)).to.include('promoted (release 2');
      const unrenderable = await s.push({ 'prod/templates/typo.yaml': '{{ end }}' });
      expect((await heldBack(s, unrenderable, 'RenderingFailed')).message)
        .to.include(s.nameOf('prod'))
        .and.include('typo.yaml');
      expect(await running(s)).to.eql({ dev: 'v1', prod: 'v1' });

      await s.completed(
        await s.push({ 'prod/templates/typo.yaml': null, ...inTemplates(s.files.deployments({ prod: 'v3' })) }),
      );
      expect((await s.history()).deployed()).to.eql(['prod v2-broken', 'prod v1', 'dev v3', 'prod v3']);
    },
    DEV_AND_PROD,
  );

  scenario(
    'one approval lasts through commits that leave the step alone, and its sync prunes at the pinned revision',
    async (s) => {
      await setPolicy(s, { steps: [{ match: { env: 'prod' }, approval: true }] });
      await s.repository.commit({ ...s.files.deployments('v1'), ...s.files.configMaps('v1') });
      await s.apply(UNDER_POLICY(s));
      await s.rollout({ reason: 'Approval' });
      await steer(s, 'approve');
      await s.completed();
      await s.forget();

      await s.push({
        ...s.files.deployments({ dev: 'v2-slow', prod: 'v2' }),
        ...s.files.each('settings.yaml', () => null),
      });
      await s.heldAt('dev', 'v2-slow');
      await steer(s, 'approve', '--step', '2');
      const revision = await s.push(s.files.deployments({ dev: 'v3-slow' }));
      await s.heldAt('dev', 'v3-slow');
      await s.push({ 'README.md': 'More words.' }, ['dev', 'prod']);
      await s.finish('dev', 'v3-slow');

      const { release } = await s.completed(revision);
      expect(release.actions.map(({ action, givenFor }) => [action, givenFor])).to.eql([['Approve', 2]]);
      expect([await running(s), await configMaps(s)]).to.eql([{ dev: 'v3-slow', prod: 'v2' }, []]);
      expect((await s.history()).syncs).to.eql(['dev', 'dev', 'prod']);
    },
    DEV_AND_PROD,
  );
});
