import { expect } from 'chai';
import { execFileSync } from 'node:child_process';
import { rolloutOf } from '../../hack/stack/sets.ts';
import { ChartRepository } from './harness/charts.ts';
import { serveRepository } from './harness/git-host.ts';
import { DEV_AND_PROD, listOf, scenario, steps, waitFor } from './harness/index.ts';
import { startRegistry } from './oci-registry.ts';
import { running, setPolicy, UNDER_POLICY } from './policy/steering.ts';

const PIPELINE = { onNewRelease: 'Pipeline', steps: [{ match: { env: 'prod' }, approval: true }] };

/** Waits until each step runs this release, with its queue in brackets, as in `4 | 2 (4 3) | 1`. */
const stepsAt = (s, expected: string) =>
  waitFor(`the steps to be at ${expected}`, async () => {
    const status = await rolloutOf(s.client, s.id);
    const shown = status.steps.map(({ release, queued }) =>
      queued?.length ? `${release} (${queued.join(' ')})` : release,
    );
    return shown.join(' | ') === expected && status;
  });

const ask = (s, request: object) =>
  s.client.patch('ApplicationSetRollout', 'argocd', s.id, { spec: { requests: [request] } });

const lookForCommits = (s) => s.annotate({ 'argocd.argoproj.io/application-set-refresh': 'true' });

async function kill(s) {
  await s.controller.stop('SIGKILL');
  await s.controller.start();
}

const snapshotsOf = async (s) =>
  (await s.client.list('ReleaseSnapshot', 'argocd')).filter(({ spec }) => spec.applicationSet === s.id);

describe('a pipeline', () => {
  scenario('keeps dev on the newest commit while later steps finish theirs, through failures and kills', async (s) => {
    const push = async (tag: string) => {
      await s.repository.commit(
        s.files.deployments({ dev: tag.replace('-slow', ''), qa: tag, prod: tag.replace('-slow', '') }),
      );
      await lookForCommits(s);
    };
    await setPolicy(s, { onNewRelease: 'Pipeline' });
    await s.settle(s.files.deployments('v1'), UNDER_POLICY(s));
    await setPolicy(s, PIPELINE);

    await push('v2-slow');
    await s.happened('Deployment qa deployed v2-slow');
    await push('v3');
    await s.happened('Deployment dev deployed v3');
    await kill(s);
    await stepsAt(s, '3 | 2 (3) | 1');
    await push('v4');
    await stepsAt(s, '4 | 2 (4 3) | 1');
    await push('v5-broken');
    await s.rollout({ phase: 'Halted', reason: 'Degraded', step: 1 });
    await s.finish('qa', 'v2-slow');
    await s.happened('Deployment qa deployed v4');
    await kill(s);
    await stepsAt(s, '5 | 4 | 1 (4 2)');

    await ask(s, { action: 'Approve', release: 2, step: 3 });
    await s.happened('Deployment prod deployed v2');
    await kill(s);
    await waitFor('release 2 to be complete', async () =>
      (await stepsAt(s, '5 | 4 | 2 (4)')).earlierReleases.some(({ id, completedAt }) => id === 2 && completedAt),
    );

    const history = await s.history();
    expect(['dev', 'qa', 'prod'].map((env) => history.versions(env).join())).to.eql([
      'v2,v3,v4,v5-broken',
      'v2-slow,v4',
      'v2',
    ]);
    expect(history.syncs).to.have.length(7);
    history.expectSequence('Deployment dev healthy v4', 'Deployment qa healthy v2-slow', 'Deployment qa deployed v4');
    const parts = (await snapshotsOf(s)).filter(({ spec }) => !spec.parts);
    expect(parts.length, 'the specs, which all five releases share').to.be.within(1, 3);
  });

  scenario(
    'carries the template and the generator with each release, and returns to an earlier one',
    async (s) => {
      const all = ['dev', 'prod', 'east', 'west'];
      const apply = (tag: string, ...environments: string[]) =>
        s.apply({
          ...{ ...UNDER_POLICY(s), generators: listOf(...environments), steps: steps('dev', all.slice(1)) },
          source: { kustomize: { images: [`shop:${tag}`] } },
          application: { destination: { server: 'https://kubernetes.default.svc', namespace: s.id } },
        });
      s.files.environments = all;
      await s.repository.commit({ ...s.files.deployments('base'), ...s.files.kustomizations() });
      await setPolicy(s, { onNewRelease: 'Pipeline' });
      await apply('t1', 'dev', 'prod', 'east');
      await s.completed();
      await setPolicy(s, PIPELINE);

      await apply('t2', 'dev', 'prod', 'east', 'west');
      await stepsAt(s, '2 | 1 (2)');
      await apply('t3', 'dev', 'prod', 'west');
      await stepsAt(s, '3 | 1 (3 2)');
      await kill(s);
      await ask(s, { action: 'Approve', release: 2, step: 2 });
      await s.happened('Deployment west healthy t2');
      await s.happened('Deployment prod healthy t2');
      await s.happened('Deployment east healthy t2');
      await stepsAt(s, '3 | 2 (3)');
      expect(await running(s)).to.eql({ dev: 't3', prod: 't2', east: 't2', west: 't2' });

      await s.rollout({ reason: 'Approval' });
      await ask(s, { action: 'Approve', release: 3, step: 2 });
      await s.happened('Application east deleted');
      await s.completed();
      await ask(s, { action: 'Rollback', release: 3, to: 1 });
      const { message } = await s.rollout({ reason: 'RolledBack' });
      expect(message).to.include(`except for ${s.nameOf('west')}`);
      expect(await running(s)).to.eql({ dev: 't1', prod: 't1', west: 't3' });
    },
    DEV_AND_PROD,
  );

  scenario(
    "notices a push by the Git host's webhook",
    async (s) => {
      const host = await serveRepository(s.repository.folder);
      s.defer(async () => host.stop());
      await setPolicy(s, { onNewRelease: 'Pipeline' });
      await s.settle(undefined, { ...UNDER_POLICY(s), source: { repoURL: host.url } });
      const revision = await s.repository.commit(s.files.deployments('v2'));
      const { status } = await fetch(`http://${s.controller.addresses.webhook}/api/webhook`, {
        method: 'POST',
        headers: { 'content-type': 'application/json', 'x-github-event': 'push' },
        body: JSON.stringify({ ref: 'refs/heads/main', repository: { html_url: host.url, default_branch: 'main' } }),
      });
      expect(status).to.equal(200);
      // The controller's own poll comes later than this wait ends.
      await s.rollout({ revision });
    },
    { environments: ['dev'] },
  );

  scenario(
    'does not undo what another writer sets in an ignored field, and says that the set is not pipelined',
    async (s) => {
      const spec = { ignoreApplicationDifferences: [{ jsonPointers: ['/spec/source/kustomize'] }] };
      await setPolicy(s, { onNewRelease: 'Pipeline' });
      await s.settle({ ...s.files.deployments('v1'), ...s.files.kustomizations() }, { ...UNDER_POLICY(s), spec });
      await s.repository.commit(s.files.deployments({ dev: 'v2-slow' }));
      await lookForCommits(s);
      await s.heldAt('dev', 'v2-slow');
      const kustomize = { images: ['shop:v3'] };
      await s.client.patch('Application', 'argocd', s.nameOf('prod'), { spec: { source: { kustomize } } });
      await s.rollout({ warning: 'NotPipelined' });
      await s.finish('dev', 'v2-slow');
      await s.happened('Deployment prod healthy v3');
      expect((await s.history()).deployed()).to.eql(['dev v2-slow', 'prod v3']);
    },
    DEV_AND_PROD,
  );

  scenario(
    'gives prod the chart version and the OCI digest of the approved release, though the range and the tag have moved on',
    async (s) => {
      const artifact = async (tag: string) => {
        await s.repository.commit(s.files.configMaps(tag));
        return execFileSync('tar', ['-cz', '-C', s.repository.folder, 'dev', 'prod']);
      };
      const [charts, registry] = await Promise.all([ChartRepository.start(), startRegistry(await artifact('first'))]);
      s.defer(async () => {
        for (const server of [charts, registry]) server.stop();
        await s.client.delete('Secret', 'argocd', s.id);
      });
      await s.client.apply({
        kind: 'Secret',
        metadata: { name: s.id, namespace: 'argocd', labels: { 'argocd.argoproj.io/secret-type': 'repository' } },
        stringData: { url: registry.url, type: 'oci', insecureOCIForceHttp: 'true' },
      });
      const [template] = Object.values(s.files.deployments({ '{{ .Release.Name }}': '{{ .Chart.Version }}' }));
      const sources = [
        { repoURL: charts.url, chart: 'shop', targetRevision: '1.x', helm: { releaseName: '{{env}}' } },
        { repoURL: registry.url, targetRevision: 'stable', path: '{{env}}' },
      ];
      await charts.publish('1.0.0', template);
      await setPolicy(s, { onNewRelease: 'Pipeline' });
      await s.apply({ ...UNDER_POLICY(s), application: { source: undefined, sources } });
      await s.completed();
      await setPolicy(s, PIPELINE);

      await charts.publish('1.1.0', template);
      const digest = registry.publish(await artifact('second'));
      await lookForCommits(s);
      await stepsAt(s, '2 | 1 (2)');
      await charts.publish('1.2.0', template);
      registry.publish(await artifact('third'));
      await lookForCommits(s);
      await stepsAt(s, '3 | 1 (3 2)');
      await ask(s, { action: 'Approve', release: 2, step: 2 });
      await s.happened('Deployment prod healthy 1.1.0');

      expect((await s.client.get('ConfigMap', s.id, 'prod-settings')).data).to.eql({ version: 'second' });
      const { spec } = await s.application('prod');
      expect(spec.sources.map(({ targetRevision }) => targetRevision)).to.eql(['1.1.0', digest]);
    },
    DEV_AND_PROD,
  );
});
