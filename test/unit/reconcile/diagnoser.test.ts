import { expect } from 'chai';
import { observe } from '../../../controller/argocd/application/observed.ts';
import { problemOf } from '../../../controller/argocd/application/problem.ts';
import { ApiError } from '../../../controller/kube/api.ts';
import { Diagnoser } from '../../../controller/reconcile/workloads/diagnoser.ts';

const GROUPS = { Deployment: 'apps', StatefulSet: 'apps', Job: 'batch', Rollout: 'argoproj.io' };
const resource = (kind, name, more = {}) => ({
  group: GROUPS[kind],
  kind,
  namespace: 'shop',
  name,
  status: 'Synced',
  ...more,
});
const applicationWith = (resources, health = {}) => ({
  metadata: { name: 'dev', namespace: 'argocd', uid: 'dev' },
  spec: { destination: { name: 'dev' } },
  status: { health: { status: 'Degraded', ...health }, resources },
});
const LATE = { type: 'Progressing', status: 'False', reason: 'ProgressDeadlineExceeded', message: 'Timed out.' };
const workload = (status, metadata = {}) => ({
  metadata: { generation: 2, ...metadata },
  spec: {},
  status: { observedGeneration: 2, ...status },
});

function diagnosing(resources, answer) {
  const [application, asked, clock] = [applicationWith(resources), [], { now: 0 }];
  const get = async ({ name }) => (asked.push(name), answer(name));
  const diagnoser = new Diagnoser({
    api: { get: async () => application },
    destinations: { connect: () => ({ api: { get } }) },
    now: () => clock.now,
  });
  return { asked, clock, cause: () => diagnoser.causeOf(observe(application)) };
}

describe('why an Application is Degraded', () => {
  describe('by its own status', () => {
    const messageOf = (...parts) => problemOf(observe(applicationWith(...parts))).message;
    const sick = (name, message, more = {}) =>
      resource('Job', name, { health: { status: 'Degraded', message }, ...more });

    it('is the first resources that Argo CD stores as Degraded, hooks aside, on one line', () => {
      const resources = [sick('hook', 'x', { hook: true }), sick('a', 'Out of\n\x1bmemory, $&.'), sick('b'), sick('c')];
      expect(messageOf(resources)).to.equal('dev is Degraded: Job shop/a: Out of memory, $&; Job shop/b; and 1 more.');
    });

    it("is else the Application's own message, or else the command that shows it", () => {
      expect(messageOf([], { message: 'Caused by Job a' })).to.equal('dev is Degraded: Caused by Job a.');
      expect(messageOf([])).to.match(/^dev is Degraded\. .*: argocd app get argocd\/dev --output tree=detailed$/);
    });
  });

  describe('by its workloads', () => {
    const quota = { type: 'ReplicaFailure', status: 'True', reason: 'FailedCreate', message: 'exceeded quota' };
    const failed = { type: 'Failed', status: 'True', reason: 'BackoffLimitExceeded' };
    const tracked = { annotations: { 'argocd.argoproj.io/tracking-id': 'prod:apps/Deployment:shop/web' } };
    const ignored = { annotations: { 'argocd.argoproj.io/ignore-healthcheck': 'true' } };
    for (const [title, kind, live, expected] of [
      ['a deadline', 'Deployment', workload({ conditions: [LATE] }), 'ProgressDeadlineExceeded: Timed out'],
      [
        'a quota',
        'Deployment',
        workload({ conditions: [quota, LATE] }),
        'ProgressDeadlineExceeded: Timed out. FailedCreate: exceeded quota',
      ],
      ['a failed Job', 'Job', workload({ conditions: [failed] }), 'BackoffLimitExceeded'],
      [
        'an aborted canary',
        'Rollout',
        workload({ observedGeneration: '2', phase: 'Degraded', message: 'Aborted' }),
        'Aborted',
      ],
      ['not a Job that runs', 'Job', workload({ conditions: [{ ...failed, status: 'False' }] })],
      ['not the failure of an earlier spec', 'Deployment', workload({ conditions: [LATE], observedGeneration: 1 })],
      ["not another Application's workload", 'Deployment', workload({ conditions: [LATE] }, tracked)],
      ['not a workload whose health is ignored', 'Deployment', workload({ conditions: [LATE] }, ignored)],
      ['not a workload that is gone', 'Deployment', undefined],
    ]) {
      it(`is ${title}`, async () => {
        const { cause } = diagnosing([resource(kind, 'web')], () => live);
        expect(await cause()).to.equal(expected && `${kind} shop/web: ${expected}`);
      });
    }

    it('is read from at most 20 workloads, and from no Secret, hook or resource that the project forbids', async () => {
      const others = [
        resource('Secret', 'a'),
        resource('Job', 'b', { hook: true }),
        resource('Job', 'c', { status: 'Unknown' }),
      ];
      const names = Array.from({ length: 30 }, (_, index) => `web-${index}`);
      const { cause, asked } = diagnosing(
        [...others, ...names.map((name) => resource('Deployment', name))],
        () => undefined,
      );
      await cause();
      expect(asked).to.eql(names.slice(0, 20));
    });

    it('is not asked for again for a while after a refusal, which hides no other kind', async () => {
      const resources = [resource('Job', 'a'), resource('Job', 'b'), resource('Deployment', 'web')];
      const { cause, asked, clock } = diagnosing(resources, (name) =>
        name === 'web' ? workload({ conditions: [LATE] }) : Promise.reject(new ApiError(403, 'forbidden')),
      );
      expect(await cause()).to.include('Deployment shop/web');
      await cause();
      clock.now += 600_000;
      await cause();
      expect(asked).to.eql(['a', 'web', 'web', 'a', 'web']);
    });
  });
});
