import { expect } from 'chai';
import { Controller } from '../../hack/stack/controller.ts';
import { discardSet, waitForLane } from '../../hack/stack/sets.ts';
import { command, listOf, scenario, stack, steps } from './harness/index.ts';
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
});
