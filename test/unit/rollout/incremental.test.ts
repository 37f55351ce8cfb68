import { expect } from 'chai';
import fc from 'fast-check';
import { SortedMap } from '../../../controller/lib/sorted-map.ts';
import { plan } from '../../../controller/rollout/plan.ts';
import { toEnd } from '../../node-sizes.ts';
import * as events from './planner/events.ts';
import { Rollout } from './planner/rollout.ts';

const NAMES = ['dev-1', 'dev-2', 'qa', 'prod'];
const name = fc.constantFrom(...NAMES);
const health = fc.constantFrom('Healthy', 'Healthy', 'Progressing', 'Degraded');

/** Ends whichever syncs are under way. */
const endSyncs = (end) => (rollout) => {
  for (const [one, { operation }] of [...rollout.argocd.applications]) if (operation) end(one)(rollout);
};

const event = fc.oneof(
  { weight: 5, arbitrary: health.map((result) => endSyncs((one) => events.synced(one, result))) },
  fc.constant(endSyncs(events.syncFails)),
  fc
    .record({ changes: fc.subarray(NAMES), seenBy: fc.subarray(NAMES) })
    .map((commit) => (rollout) => events.commit(`v${rollout.argocd.commits.size + 1}`, commit)(rollout)),
  name.map(events.drifts),
  name.map(events.hold),
  fc
    .tuple(fc.constantFrom('Promote', 'Skip'), name)
    .map(([action, application]) => events.request(action, { application })),
  fc.constant(events.request('Approve', { step: 3 })),
  fc.tuple(name, health).map(([one, result]) => events.turns(one, result)),
  fc.constantFrom('Retry', 'Abort', 'Rollback', 'Redeploy').map((action) => events.request(action)),
  fc.constantFrom(events.templateChanges, events.unhold, events.pause, events.resume, events.timePasses('1m')),
);

const DESCRIPTIONS = {
  'a soak and a deadline': { maxUpdate: 1, selfHeal: true, policy: { defaults: { soak: '30s', deadline: '2m' } } },
  'waves and tolerated failures': { policy: { onFailure: 'Rollback', defaults: { waves: [1], maxFailures: 1 } } },
  'a pipeline': { policy: { onNewRelease: 'Pipeline', steps: [{ match: { env: 'prod' }, approval: true }] } },
};

describe('a plan that is made from what has changed', () => {
  for (const [title, description] of Object.entries(DESCRIPTIONS)) {
    it(`equals the plan that is made from scratch, with ${title}`, function () {
      this.timeout(5 * 60_000);
      const limit = fc.constantFrom(1, 100);
      const script = fc.array(event, { minLength: 15, maxLength: 25 });
      const playing = fc.property(script, limit, limit, (played, refreshes, writeLimit) => {
        const rollout = new Rollout({ applications: NAMES, ...description });
        Object.assign(rollout, { refreshes, writeLimit });
        // It makes every plan both ways, and fails if the two differ.
        rollout.play(...played);
      });
      fc.assert(playing, { seed: 1, numRuns: Number(process.env.PROPERTY_RUNS ?? 15) });
    });
  }

  const SITUATIONS = {
    'at rest': [{}, []],
    'while all of a step sync': [{}, [events.commit('v2')]],
    'while most wait for a slot': [{ maxUpdate: 1 }, [events.commit('v2')]],
    'at an approval': [{ policy: { defaults: { approval: true } } }, [events.commit('v2')]],
    'during a soak': [{ policy: { defaults: { soak: '1h' } } }, [events.commit('v2'), endSyncs(events.synced)]],
    'in a pipeline': [{ policy: { onNewRelease: 'Pipeline' } }, []],
    'after a rollback': [
      {},
      [events.commit('v2'), endSyncs(events.syncFails), events.request('Rollback'), endSyncs(events.synced)],
    ],
    'when it has failed': [{}, [events.commit('v2'), endSyncs(events.syncFails)]],
  };
  for (const [title, [description, script]] of Object.entries(SITUATIONS)) {
    it(`looks at as many Applications in a large set as in a small one, ${title}`, () => {
      const rollout = new Rollout({ applications: ['dev-1', 'dev-2', 'prod-1', 'prod-2'], ...description });
      rollout.play(...script);
      const [small, large] = [128, 2048].map((copies) => lookedAtAfterOneChange(rollout, copies));
      expect(small).to.be.within(1, 128);
      expect(large).to.be.at.most(small);
    });
  }
});

/** Multiplies the rollout's Applications, plans until nothing changes, and then changes one of them. */
function lookedAtAfterOneChange(rollout: Rollout, copies: number): number {
  const lookedAt = new Set();
  const watched = (live, name: string) =>
    new Proxy({ ...live, name }, { get: (object, field) => (lookedAt.add(name), object[field]) });
  const multiplied = (map, copyOf) =>
    SortedMap.from(
      [...map].flatMap(([original, value]) =>
        Array.from({ length: copies }, (_, index) => [`${original}-${index}`, copyOf(value, `${original}-${index}`)]),
      ),
    );
  const copyOf = (member, name: string) => ({ ...member, name, live: watched(member.live, name) });
  const input = rollout.input();
  const { stored } = rollout.model;
  let model = { ...rollout.model, stored: { ...stored, ledger: multiplied(stored.ledger, (state) => state) } };
  const planWith = (members) => {
    const children = members.mapped(liveOf);
    ({ model } = toEnd(plan(model, [], { ...input, children, diff: { ...input.diff, members } })));
    return members;
  };
  const withChange = (members) => members.with([['dev-1-99', copyOf(members.get('dev-1-99'), 'dev-1-99')]]);
  const settled = planWith(planWith(planWith(multiplied(input.diff.members, copyOf))));
  lookedAt.clear();
  planWith(withChange(settled));
  return lookedAt.size;
}

const liveOf = ({ live }) => live;
