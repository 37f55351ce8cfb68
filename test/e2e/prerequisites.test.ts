import { expect } from 'chai';
import { stringify } from 'yaml';
import { Controller } from '../../hack/stack/controller.ts';
import { discardSet, waitForLane } from '../../hack/stack/sets.ts';
import { cli, json } from './cli-process.ts';
import { command, listOf, scenario, stack, steps, waitFor } from './harness/index.ts';
import { setPolicy, UNDER_POLICY } from './policy/steering.ts';

describe('prerequisites', () => {
  scenario(
    'hold for an Application in a lane of another shard, and for a plain one that this requires in turn',
    async (s) => {
      const name = `${s.id}-base`;
      const other = await Controller.create(stack, await command(), name);
      s.defer(() => other.stop().then(() => discardSet(s.client, name)));
      const labelled = (env: string) => ({ 'app.kubernetes.io/part-of': s.id, env });
      const prerequisites = [
        { match: labelled('web'), requires: labelled('certs') },
        { match: labelled('certs'), requires: labelled('crds') },
      ];
      const only = (env: string) => ({ ...UNDER_POLICY(s), generators: listOf(env), steps: steps(env) });
      const base = s.buildSet(only('certs'));
      await Promise.all([other.start(), s.repository.commit(s.files.deployments('v1'))]);
      await setPolicy(s, { lanes: { by: ['env'] }, prerequisites });
      await s.client.apply({ ...base, metadata: { ...base.metadata, name, labels: other.labels } });
      await s.apply(only('web'));
      const missing = await waitForLane(s.client, name, 'certs', { reason: 'Prerequisite' });
      expect(missing.message).to.include('env=crds, but there is none on cluster in-cluster');

      const { metadata, spec } = s.buildSet({ env: 'crds', syncPolicy: {} }).spec.template;
      await s.client.apply({ kind: 'Application', metadata: { ...metadata, namespace: 'argocd' }, spec });
      await s.syncByHand('crds');
      await s.rollout({ phase: 'Completed', progress: '1/1' });
      (await s.history()).expectRolledOut('v1', ['crds', 'certs', 'web']);

      const revision = await s.push(s.files.deployments({ crds: 'v2', web: 'v2' }), ['web']);
      const behind = await s.lane('web', { reason: 'Prerequisite', revision });
      expect(behind.message).to.include(
        `${s.nameOf('certs')}, which requires ${s.nameOf('crds')}, which has yet to take its change`,
      );
      await s.syncByHand('crds');
      await s.lane('web', { phase: 'Completed', revision });
      (await s.history()).expectRolledOut('v2', ['crds', 'web']);
      expect(s.writes().filter(({ objectRef }) => /certs|crds/.test(objectRef.name ?? ''))).to.eql([]);
    },
    { environments: ['crds', 'certs', 'web'] },
  );

  scenario(
    'of another set show in its plan, and fail while that set is deleted',
    async (s) => {
      const name = `${s.id}-base`;
      s.defer(() => discardSet(s.client, name));
      const labelled = (env: string) => ({ 'app.kubernetes.io/part-of': s.id, env });
      const only = (env: string) => ({
        ...UNDER_POLICY(s),
        generators: listOf(env),
        steps: steps(['certs', 'dns', 'web']),
      });
      const baseWith = (options) => {
        const set = s.buildSet(options);
        return { apiVersion: 'argoproj.io/v1alpha1', ...set, metadata: { ...set.metadata, name } };
      };
      const plan = (...objects) => cli('plan -f -', { input: objects.map((one) => stringify(one)).join('---\n') });
      await s.repository.commit(s.files.deployments('v1'));
      await setPolicy(s, { prerequisites: [{ match: labelled('web'), requires: labelled('certs') }] });
      await s.client.apply(baseWith(only('certs')));
      await s.apply(only('web'));
      await s.rollout({ phase: 'Completed', progress: '1/1' });

      const unchanged = await plan(baseWith(only('certs')));
      expect(unchanged.stdout).to.include('would change no Application');
      expect(unchanged.stdout + unchanged.stderr).not.to.include('warning');
      const dropping = await plan(baseWith({ ...only('dns'), annotations: {} }));
      expect(dropping.stdout + dropping.stderr).to.include(
        `${s.nameOf('certs')} would stay as a prerequisite of ${s.nameOf('web')}`,
      );
      const cyclic = await plan(baseWith({ ...only('certs'), annotations: { 'rollingsync.dev/policy': name } }), {
        ...{ apiVersion: 'rollingsync.dev/v1alpha1', kind: 'RolloutPolicy', metadata: { name } },
        spec: { prerequisites: [{ requires: labelled('web') }] },
      });
      expect(cyclic.code).to.equal(1);
      expect(cyclic.stdout + cyclic.stderr).to.include('across sets');

      await s.client.delete('ApplicationSet', 'argocd', name);
      await waitFor('the set to let go of its Application', async () => {
        const { metadata } = await s.client.get('Application', 'argocd', s.nameOf('certs'));
        return metadata.annotations['rollingsync.dev/deleted-set'];
      });
      const revision = await s.push(s.files.deployments({ certs: 'v2', web: 'v2' }), ['certs', 'web']);
      const failed = await s.rollout({ reason: 'PrerequisiteFailed', revision });
      expect(failed.message).to.include(`${s.nameOf('certs')}, which belongs to the deleted set ${name}`);
      expect((await json(`status ${name}`)).applications[0]).to.include({ reason: 'NoLongerGenerated' });
      const dependant = await plan({ apiVersion: 'argoproj.io/v1alpha1', ...s.buildSet(only('web')) });
      expect(dependant.stderr).to.include(`${s.nameOf('certs')} belongs to the deleted set ${name}`);

      await s.client.apply(baseWith(only('certs')));
      await s.rollout({ phase: 'Completed', revision });
      (await s.history()).expectRolledOut('v2', ['certs', 'web']);
    },
    { environments: ['certs', 'web'] },
  );
});
