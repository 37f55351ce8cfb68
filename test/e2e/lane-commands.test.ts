import { expect } from 'chai';
import { cli, json } from './cli-process.ts';
import { scenario } from './harness/index.ts';
import { running, setPolicy, UNDER_POLICY } from './policy/steering.ts';

const environments = ['db-dev', 'db-prod', 'web-dev'];
const elements = environments.map((env) => ({ env, addon: env.split('-')[0], stage: env.split('-')[1] }));
const MATRIX = {
  generators: [{ list: { elements } }],
  labels: { addon: '{{addon}}', stage: '{{stage}}' },
  steps: ['dev', 'prod'].map((stage) => ({ matchExpressions: [{ key: 'stage', operator: 'In', values: [stage] }] })),
};

describe('the commands, in a set with lanes', () => {
  scenario(
    'review, approve and wait for one lane while another is broken, and roll back only that one',
    async (s) => {
      const lanes = { by: ['addon'] };
      await setPolicy(s, { lanes });
      await s.repository.commit(s.files.deployments('v1'));
      await s.apply({ ...UNDER_POLICY(s), ...MATRIX });
      expect(await cli(`wait ${s.id} --lane db --lane web --timeout 2m`)).to.include({ code: 0 });

      await setPolicy(s, { lanes, steps: [{ match: { stage: 'prod' }, approval: true }] });
      await s.push(s.files.deployments({ 'web-dev': 'v2-broken' }), ['web-dev']);
      await s.lane('web', { reason: 'Degraded' });
      const fix = await s.push(s.files.deployments({ 'db-dev': 'v2', 'db-prod': 'v2' }), ['db-dev', 'web-dev']);
      await s.lane('db', { reason: 'Approval' });
      const [status, diff, rollback] = await Promise.all([
        json(`status ${s.id}`),
        cli(`diff ${s.id}`),
        cli(`rollback ${s.id}`),
      ]);
      expect(status.lanes.map(({ name, reason }) => `${name} ${reason}`)).to.eql(['web Degraded', 'db Approval']);
      expect(diff.stdout).to.include('lane db').and.include('shop:v2');
      expect(rollback.stderr).to.match(/Name one with --lane: web .*, db /);

      expect((await cli(`approve ${s.id} --timeout 1m`)).stdout).to.include('lane db: step 2 of release 2 approved');
      const waited = await cli(`wait ${s.id} --revision ${fix} --timeout 2m`);
      expect(waited.stdout).to.include('has passed every step in db. It changes nothing in 1 other lane.');
      expect(waited.code).to.equal(0);

      const { command } = status.suggestions.find(({ control }) => control.action === 'rollback');
      expect(await cli([...command.split(' ').slice(1), '--timeout', '1m'])).to.include({ code: 0 });
      await s.lane('web', { reason: 'RolledBack' });
      expect(await running(s)).to.eql({ 'db-dev': 'v2', 'db-prod': 'v2', 'web-dev': 'v1' });

      const planned = async (spec) => {
        const { apiVersion, kind } = await s.client.get('RolloutPolicy', 'argocd', s.id);
        const input = JSON.stringify({ apiVersion, kind, metadata: { name: s.id, namespace: 'argocd' }, spec });
        const { stdout, stderr } = await cli('plan -f -', { input });
        return stdout + stderr;
      };
      expect(await planned({ lanes: { by: ['stage'] } })).to.include('Every lane whose name changes loses its history');
      expect(await planned({})).to.include('has lanes by addon now. Every lane loses its history');
      expect(await planned({ lanes, onFailure: 'Panic' })).not.to.include('loses its history');
      expect(await planned({ lanes })).not.to.include('loses its history');
    },
    { environments },
  );
});
