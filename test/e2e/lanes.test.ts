import { expect } from 'chai';
import { scenario, waitFor } from './harness/index.ts';
import { running, setPolicy, steer, UNDER_POLICY, withServer } from './policy/steering.ts';

const LANES = { lanes: { by: ['addon'] } };
const environments = ['db-dev', 'db-prod', 'web-dev', 'web-prod'];

/** Each Application is named ADDON-STAGE. `addons` gives some of them another value of the label `addon`. */
const matrix = (s, addons = {}) => ({
  ...UNDER_POLICY(s),
  generators: [
    {
      list: {
        elements: s.files.environments.map((env) => ({
          env,
          addon: addons[env] ?? env.split('-')[0],
          stage: env.split('-')[1],
        })),
      },
    },
  ],
  labels: { addon: '{{addon}}', stage: '{{stage}}' },
  steps: ['dev', 'prod'].map((stage) => ({ matchExpressions: [{ key: 'stage', operator: 'In', values: [stage] }] })),
});

describe('lanes', () => {
  scenario(
    'fail and take commits by themselves, and are turned on, changed and off without a sync',
    (s) =>
      withServer(async (server) => {
        await setPolicy(s, { onFailure: 'Halt' });
        await s.settle(s.files.deployments('v1'), matrix(s));
        const notify = [
          { url: `${server.url}/releases`, events: ['halted', 'completed'] },
          { url: `${server.url}/controls`, events: ['paused', 'resumed', 'promoted', 'skipped', 'aborted'] },
        ];
        const sentTo = (path) => server.requests.filter(({ url }) => url === path).map(({ body }) => JSON.parse(body));
        await setPolicy(s, { ...LANES, notify });
        await Promise.all(['db', 'web'].map((lane) => s.lane(lane, { phase: 'Completed' })));
        await waitFor("the set's own stored release to go", async () => {
          const all = await s.client.list('ReleaseSnapshot', 'argocd');
          const owners = all
            .filter(({ spec }) => spec.applicationSet === s.id)
            .map(({ metadata }) => metadata.ownerReferences[0].kind);
          return [...new Set(owners)].join() === 'LaneRollout';
        });

        await s.push(s.files.deployments({ 'web-dev': 'v2-broken', 'web-prod': 'v2-broken' }), ['web-dev']);
        const halted = await s.rollout({ phase: 'Halted', reason: 'Degraded' });
        expect(halted.lanes).to.include({ halted: 1, completed: 1, worst: 'web' });
        expect(await s.halted('Degraded')).to.match(/^Lane web: Step 1: .*web-dev is Degraded/);

        await steer(s, 'pause', '--reason', 'freeze');
        await steer(s, 'pause', '--lane', 'db', '--reason', 'backup');
        await waitFor('the notifications', () => sentTo('/releases').length > 0 && sentTo('/controls').length >= 2);
        await s.controller.start();
        await steer(s, 'resume', '--reason', 'thaw');
        await steer(s, 'resume', '--lane', 'db', '--reason', 'restored');
        const fix = await s.push(s.files.deployments({ 'db-dev': 'v2', 'db-prod': 'v2' }), ['web-dev', 'db-dev']);
        await s.lane('db', { phase: 'Completed', revision: fix });
        expect(await running(s)).to.eql({ 'db-dev': 'v2', 'db-prod': 'v2', 'web-dev': 'v2-broken', 'web-prod': 'v1' });
        expect((await s.lane('web', { reason: 'Degraded' })).release.id, 'a commit for another lane').to.equal(2);

        await s.apply(matrix(s, { 'db-prod': 'web' }));
        await s.rollout({ warning: 'LaneChangeWaits' });
        const last = await s.push(s.files.deployments({ 'web-dev': 'v3', 'web-prod': 'v3' }), ['web-dev']);
        await s.lane('web', { phase: 'Completed', progress: '3/3', revision: last });
        await s.lane('db', { phase: 'Completed', progress: '1/1' });

        await setPolicy(s, { notify });
        await s.completed(last);
        await waitFor('the lanes to go', async () => Object.keys(await s.lanes()).length === 0);
        const history = await s.history();
        expect(history.syncs).to.eql(['web-dev', 'db-dev', 'db-prod', 'web-dev', 'web-prod']);
        history.expectRolledOut('v2', ['db-dev', 'db-prod']);
        const controls = sentTo('/controls').map(({ lane = 'set', event, reason }) => `${lane} ${event}: ${reason}`);
        expect(controls).to.have.members([
          'set paused: freeze',
          'db paused: backup',
          'set resumed: thaw',
          'db resumed: restored',
        ]);
        expect(sentTo('/controls').map(({ verified }) => verified)).to.eql([true, true, true, true]);
        const notices = sentTo('/releases').map(({ lane, event }) => `${lane} ${event}`);
        expect(notices.slice(0, 3)).to.eql(['web halted', 'db completed', 'web completed']);
      }),
    { environments },
  );
});
