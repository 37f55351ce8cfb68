import { expect } from 'chai';
import { FLEET, namespaceOn, registerCluster, removeCluster } from '../../hack/stack/clusters.ts';
import { applySample, commitSampleManifests, commitTags } from '../../hack/stack/samples.ts';
import { refresh } from '../../hack/stack/sets.ts';
import { cli } from './cli-process.ts';
import { freePort, scenario, stack, waitFor } from './harness/index.ts';

const [DEV, PROD] = [FLEET.slice(0, 2), FLEET.slice(2)];

/** Lines such as `ingress dev-east deployed 4.11` and `ingress-dev-east created`. */
async function linesOf(s) {
  return (await s.history()).entries.map(({ kind, name, what, version, object }) =>
    kind === 'Application'
      ? `${name} ${what}`
      : `${name} ${object.metadata.namespace.replace(namespaceOn(''), '')} ${what} ${version}`,
  );
}

function expectBefore(lines, first, second) {
  expect(lines).to.include.members([first, second]);
  expect(lines.indexOf(first), `${first}, before ${second}`).to.be.below(lines.indexOf(second));
}

describe('the fleet sample', () => {
  scenario(
    'goes from dev to prod and from CRDs to ingress, and past a broken add-on and an offline cluster',
    async (s) => {
      s.defer(async () => {
        await s.client.delete('RolloutPolicy', 'argocd', 'fleet');
        await Promise.all(FLEET.map((name) => removeCluster(stack, name)));
      });
      await Promise.all(FLEET.map((name) => registerCluster(stack, name)));
      await commitSampleManifests(s.repository);
      for (const name of ['fleet-policy', 'fleet']) await applySample(stack, name, s.repository, s.controller.labels);
      await s.rollout({ phase: 'Completed', progress: '20/20' });

      let lines = await linesOf(s);
      for (const cluster of FLEET) {
        expectBefore(lines, `crds ${cluster} healthy 1.0`, `cert-manager-${cluster} created`);
        expectBefore(lines, `cert-manager ${cluster} healthy 1.16`, `ingress-${cluster} created`);
      }
      for (const dev of DEV) expectBefore(lines, `ingress ${dev} healthy 4.11`, 'ingress prod-east deployed 4.11');
      expectBefore(lines, 'ingress prod-east healthy 4.11', 'ingress prod-west deployed 4.11');

      // One commit changes cert-manager and breaks ingress. Argo CD notices it for ingress alone, and one cluster is offline.
      await s.forget();
      await registerCluster(stack, 'prod-west', `https://127.0.0.1:${await freePort()}`);
      const revision = await commitTags(s.repository, { 'fleet/cert-manager': '1.17', 'fleet/ingress': '4.12-broken' });
      await refresh(s.client, 'ingress-dev-east');
      const waiting = await s.lane('ingress', { phase: 'Waiting', reason: 'Prerequisite', revision });
      expect(waiting.message).to.include(
        'ingress-dev-east requires cert-manager-dev-east, which has yet to take its change',
      );
      await refresh(s.client, 'cert-manager-dev-east');
      await s.lane('ingress', { phase: 'Halted', reason: 'Degraded' });
      await s.lane('cert-manager', { phase: 'Completed', progress: '4/5', revision });
      expect((await s.rollout({ phase: 'Halted' })).lanes).to.include({ worst: 'ingress' });
      await Promise.all(FLEET.map((name) => refresh(s.client, `monitoring-${name}`)));
      const unchanged = await cli(`wait fleet --lane monitoring --revision ${revision} --timeout 90s`);
      expect(unchanged.stdout).to.include('changes nothing in it. That leaves out monitoring-prod-west');
      const changed = await cli(`wait fleet --lane cert-manager --revision ${revision} --timeout 90s`);
      expect(changed.code).to.equal(0);
      expect(changed.stderr).to.include('go on without cert-manager-prod-west');

      await registerCluster(stack, 'prod-west');
      await refresh(s.client, 'cert-manager-prod-west');
      await s.lane('cert-manager', { phase: 'Completed', progress: '5/5', revision });
      lines = await linesOf(s);
      for (const dev of DEV)
        expectBefore(lines, `cert-manager ${dev} healthy 1.17`, `ingress ${dev} deployed 4.12-broken`);
      expect(lines.filter((line) => line.endsWith('operation'))).to.have.members(
        [...FLEET.map((name) => `cert-manager-${name}`), ...DEV.map((name) => `ingress-${name}`)].map(
          (name) => `${name} operation`,
        ),
      );

      await refresh(s.client, 'monitoring-prod-west');
      const unrelated = await commitTags(s.repository, { 'fleet/monitoring': '3.0' });
      for (const name of ['ingress-prod-east', 'monitoring-dev-east']) await refresh(s.client, name);
      await s.lane('monitoring', { phase: 'Completed', progress: '5/5', revision: unrelated });
      expect((await cli('wait fleet --timeout 90s')).code).to.equal(2);

      // The fix for ingress comes with a broken cert-manager. The job that then mends cert-manager must not fail.
      await commitTags(s.repository, { 'fleet/cert-manager': '1.18-broken', 'fleet/ingress': '4.13' });
      for (const name of ['ingress-dev-east', 'cert-manager-dev-east']) await refresh(s.client, name);
      await s.lane('cert-manager', { phase: 'Halted', reason: 'Degraded' });
      const blocked = await s.lane('ingress', { phase: 'Halted', reason: 'PrerequisiteFailed' });
      expect(blocked.blockers[0].failedPrerequisite).to.match(/^cert-manager-dev-/);
      expect(blocked.steps[0].blocked).to.equal(blocked.steps[0].failed);
      expect((await cli('retry fleet --lane ingress')).stderr).to.include('only a prerequisite has failed');
      const promoted = await cli('promote fleet --app ingress-prod-east --reason urgent');
      expect(promoted.stdout + promoted.stderr).to.include('ingress-prod-east without waiting for any prerequisite');
      const mended = await commitTags(s.repository, { 'fleet/cert-manager': '1.19' });
      await refresh(s.client, 'cert-manager-dev-east');
      await s.lane('cert-manager', { revision: mended });
      const waited = await cli('wait fleet --lane ingress --timeout 180s');
      expect(waited.code, waited.stdout).to.equal(0);
      await s.rollout({ phase: 'Completed', progress: '20/20' });

      await s.forget();
      await s.client.patch('Secret', 'argocd', PROD[0], { metadata: { labels: { fleet: null } } });
      await waitFor('the add-ons of one cluster to go', async () => (await s.applications()).length === 16);
      lines = await linesOf(s);
      expectBefore(lines, 'ingress-prod-east deleted', 'cert-manager-prod-east terminating');
      expectBefore(lines, 'cert-manager-prod-east deleted', 'crds-prod-east terminating');

      const rule = (addon: string, required: string) => ({ match: { addon }, requires: { addon: required } });
      const prerequisites = [rule('crds', 'cert-manager'), rule('cert-manager', 'crds')];
      await s.client.patch('RolloutPolicy', 'argocd', 'fleet', { spec: { prerequisites } });
      expect((await s.lane('crds', { reason: 'InvalidPolicy' })).message).to.include('makes a cycle');
      await s.lane('monitoring', { phase: 'Completed' });

      await s.client.patch('RolloutPolicy', 'argocd', 'fleet', { spec: { prerequisites: [rule('ingres', 'crds')] } });
      const { warnings } = await s.rollout({ warning: 'MisspeltPrerequisite' });
      expect(JSON.stringify(warnings)).to.include('spec.prerequisites[0].match');
    },
    { id: 'fleet' },
  );
});
