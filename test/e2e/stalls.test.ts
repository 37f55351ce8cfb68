import { expect } from 'chai';
import { once } from 'node:events';
import { createServer, get } from 'node:http';
import type { AddressInfo } from 'node:net';
import { ChartRepository } from './harness/charts.ts';
import { DEV_AND_PROD, scenario, steps, waitFor } from './harness/index.ts';
import { reconciled, rolloutObject } from './policy/requests.ts';
import { running } from './policy/steering.ts';

const SKIP_RECONCILE = 'argocd.argoproj.io/skip-reconcile';
const LOGIN = { username: 'reader', password: 'secret' };

/** Runs `body` with a chart repository, and the URL at which it asks for `LOGIN`. */
async function withPrivateCharts(body: (charts: ChartRepository, url: string) => Promise<void>) {
  const charts = await ChartRepository.start();
  const server = createServer(({ url, headers }, response) => {
    if (headers.authorization !== `Basic ${btoa(`${LOGIN.username}:${LOGIN.password}`)}`) response.writeHead(401).end();
    else get(charts.url + url, (answer) => answer.pipe(response.writeHead(answer.statusCode)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    await body(charts, `http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  } finally {
    server.close().closeAllConnections();
    charts.stop();
  }
}

describe('what must not stall a rollout', () => {
  scenario(
    "the first step deploys the repository Secret without which the second step's chart can't be resolved",
    (s) =>
      withPrivateCharts(async (charts, url) => {
        await charts.publish('1.0.0', Object.values(s.files.deployments({ prod: '{{ .Chart.Version }}' }))[0]);
        const labels = { 'argocd.argoproj.io/secret-type': 'repository' };
        const secret = {
          ...{ apiVersion: 'v1', kind: 'Secret' },
          metadata: { name: s.id, namespace: 'argocd', labels, annotations: { 'argocd.argoproj.io/sync-wave': '1' } },
          stringData: { type: 'helm', name: s.id, url, ...LOGIN },
        };
        const elements = [
          { env: 'dev', repoURL: s.repository.url, revision: 'main', path: 'dev', chart: '' },
          { env: 'prod', repoURL: url, revision: '1.x', path: '', chart: 'shop' },
        ];
        const source = { repoURL: '{{repoURL}}', targetRevision: '{{revision}}', path: '{{path}}', chart: '{{chart}}' };
        try {
          await s.repository.commit({ ...s.files.deployments({ dev: 'v1' }), 'dev/secret.yaml': secret });
          await s.apply({ generators: [{ list: { elements } }], source });
          await s.happened('Deployment dev deployed v1');
          await s.completed('1.0.0');

          const history = await s.history();
          expect(history.deployed()).to.eql(['dev v1', 'prod 1.0.0']);
          expect(history.syncs).to.eql(['dev', 'prod']);
        } finally {
          await s.client.delete('Secret', 'argocd', s.id);
        }
      }),
    DEV_AND_PROD,
  );

  scenario(
    'an Application that Argo CD never compares gives up its slot, holds the next step, and the status says why',
    async (s) => {
      const [first, last] = steps(['east', 'west'], 'prod');
      const generating = (...elements: object[]) => ({
        steps: [{ ...first, maxUpdate: 1 }, last],
        generators: [{ list: { elements: [...elements, ...['west', 'prod'].map((env) => ({ env, skip: 'false' }))] } }],
        applicationAnnotations: { [SKIP_RECONCILE]: '{{skip}}' },
      });
      await s.settle(undefined, generating());
      // It has the annotation from the start, since Argo CD still works off what it had queued for an Application before that.
      await s.apply(generating({ env: 'east', skip: 'true' }));
      await s.happened('Application east created');
      const revision = await s.push(s.files.deployments('v2'), ['west']);
      await s.happened('Deployment west healthy v2');
      const { message } = await s.rollout({ phase: 'Halted', revision });
      expect(message).to.include(s.nameOf('east')).and.include(SKIP_RECONCILE);
      expect(await running(s)).to.eql({ west: 'v2', prod: 'v1' });

      await s.apply(generating({ env: 'east', skip: 'false' }));
      await s.completed(revision);
      (await s.history()).expectRolledOut('v2', [['east', 'west'], 'prod']);
    },
    { environments: ['east', 'west', 'prod'] },
  );

  scenario(
    'an abort ends the running sync before a change of labels is written to the other Applications',
    async (s) => {
      // These are in no step and Argo CD ignores them, so they cost the stack little.
      const others = Array.from({ length: 24 }, (_, index) => ({ env: `other-${index}`, skip: 'true' }));
      const labelled = (team: string) => ({
        generators: [{ list: { elements: [...others, { env: 'prod', skip: 'false' }] } }],
        applicationAnnotations: { [SKIP_RECONCILE]: '{{skip}}' },
        labels: { team },
      });
      await s.settle(s.files.deployments('v1'), labelled('shop'));
      await s.push({ ...s.files.deployments('v2'), ...s.files.smokeTests('v2-slow') }, ['prod']);
      await s.happened('Pod prod-smoke deployed v2-slow');

      await s.controller.stop();
      await s.apply(labelled('checkout'));
      const requests = [{ action: 'Abort', release: (await rolloutObject(s)).status.release.id }];
      await s.client.patch('ApplicationSetRollout', 'argocd', s.id, { spec: { requests } });
      await s.controller.start();
      await waitFor('the sync to end', async () => {
        return (await s.application('prod')).status.operationState.phase === 'Failed';
      });
      await waitFor('the labels', async () => {
        return (await s.applications()).every(({ metadata }) => metadata.labels.team === 'checkout');
      });

      const writes = s.proxy.requests.filter(({ write, path }) => write && path.includes('/applications/'));
      const termination = writes.findIndex(({ body }) => body.includes('Terminating'));
      const relabelled = writes.slice(0, termination).filter(({ body }) => body.includes('checkout'));
      // The few that are sent at the same time may arrive first.
      expect(relabelled.length, 'label writes before the termination').to.be.below(others.length / 2);
      expect(await reconciled(s)).to.include({ reason: 'Aborted' });
    },
    { environments: ['prod'], proxied: true },
  );
});
