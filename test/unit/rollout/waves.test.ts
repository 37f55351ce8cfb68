import { expect } from 'chai';
import { checkPolicy } from '../../../controller/api/policy-schema.ts';
import { wavesOf } from '../../../controller/rollout/topology/waves.ts';
import {
  atOnce,
  checksAnswer,
  commit,
  generates,
  request,
  synced,
  timePasses,
  turns,
  webhook,
} from './planner/events.ts';
import { rules } from './planner/rules.ts';

const applications = ['prod-b', 'prod-c', 'prod-d', 'prod-e'];
const inWaves = (settings: object = {}, more: object = {}) => ({
  applications,
  policy: { defaults: { waves: [1, '50%'], ...settings }, ...more },
});
const v2 = commit('v2');

rules('waves', {
  'the first wave goes alone': {
    ...inWaves(),
    when: v2,
    writes: ['sync prod-b to v2'],
    reasons: { 'prod-c': 'EarlierWave' },
    rollout: '2 Progressing Syncing',
    says: 'Step 1 (wave 1 of 3)',
  },
  'the last wave takes the rest': {
    ...inWaves(),
    given: [v2, synced('prod-b')],
    when: synced('prod-c'),
    writes: ['sync prod-d to v2', 'sync prod-e to v2'],
    rollout: '2 Progressing Syncing',
  },
  'each wave soaks': {
    ...inWaves({ soak: '1m' }),
    given: [v2, synced('prod-b'), timePasses('1m')],
    when: synced('prod-c'),
    writes: [],
    rollout: '2 Waiting Soaking',
    says: 'Step 1 (wave 2 of 3) soaks',
  },
  'each wave is checked again': {
    ...inWaves({ checks: [{ name: 'errors', http: { url: 'http://127.0.0.1/' } }] }),
    given: [v2, synced('prod-b'), checksAnswer('Passed')],
    when: synced('prod-c'),
    writes: [],
    rollout: '2 Progressing Checking',
  },
  'one approval opens all waves': {
    ...inWaves({ approval: true }),
    given: [v2, request('Approve', { step: 1 })],
    when: synced('prod-b'),
    writes: ['sync prod-c to v2'],
    rollout: '2 Progressing Syncing',
  },
  'an earlier wave that turns Degraded stops the waves that have not begun': {
    ...inWaves({ soak: '1m' }),
    given: [v2, synced('prod-b'), timePasses('1m'), synced('prod-c'), turns('prod-b', 'Degraded')],
    when: timePasses('1m'),
    writes: [],
    rollout: '2 Halted Degraded',
  },
  'a newcomer goes last, and moves no other Application to another wave': {
    ...inWaves(),
    given: [v2, generates('prod-a', ...applications)],
    when: synced('prod-b'),
    writes: ['sync prod-c to v2'],
    reasons: { 'prod-a': 'EarlierWave' },
    rollout: '2 Progressing Syncing',
  },
  'what the last release broke gets the fix first, whatever its wave': {
    ...inWaves(),
    given: [v2, synced('prod-b'), synced('prod-c'), synced('prod-d'), synced('prod-e', 'Degraded')],
    when: commit('v3'),
    writes: ['sync prod-e to v3'],
    rollout: '3 Progressing Syncing',
  },
  'a wave whose check has failed gets the fix with the first wave, whose check would fail too': {
    ...inWaves({ checks: [{ name: 'errors', http: { url: 'http://127.0.0.1/' } }] }),
    given: [v2, synced('prod-b'), checksAnswer('Passed'), synced('prod-c'), checksAnswer('Failed')],
    when: commit('v3'),
    writes: ['sync prod-b to v3', 'sync prod-c to v3'],
    rollout: '3 Progressing Syncing',
  },
  'a release that replaces one in its last wave begins with the first wave alone': {
    ...inWaves({ soak: '1m' }),
    given: [
      v2,
      synced('prod-b'),
      timePasses('1m'),
      synced('prod-c'),
      timePasses('1m'),
      synced('prod-d'),
      synced('prod-e', 'Progressing'),
    ],
    when: commit('v3'),
    writes: ['sync prod-b to v3'],
    rollout: '3 Progressing Syncing',
  },
  'a promoted Application of a later wave takes a slot': {
    ...inWaves(),
    maxUpdate: 1,
    given: [v2, atOnce(synced('prod-b'), request('Promote', { application: 'prod-e', revisions: ['v2'] }))],
    when: timePasses('1s'),
    writes: [],
    reasons: { 'prod-c': 'MaxUpdate', 'prod-e': 'Syncing' },
    rollout: '2 Progressing Syncing',
  },
  'in a pipeline, a step finishes all its waves before it takes the next release': {
    ...inWaves({}, { onNewRelease: 'Pipeline' }),
    given: [atOnce(v2, webhook), atOnce(commit('v3'), webhook)],
    when: synced('prod-b'),
    writes: ['give prod-c its spec at v2', 'sync prod-c to v2'],
    rollout: '2 Progressing Syncing',
  },
});

describe('the waves of a step', () => {
  const fleet = (count: number, labelsOf = (_index: number) => ({})) =>
    Array.from({ length: count }, (_, index) => ({ name: `app-${100 + index}`, labels: labelsOf(index) }));
  const sizes = ['1', '10%', '50%'];

  it('are cumulative, and none is empty', () => {
    const lengths = (count: number) => wavesOf(fleet(count), { sizes }).map(({ length }) => length);
    expect([100, 5, 2, 1].map(lengths)).to.eql([[1, 9, 40, 50], [1, 1, 3], [1, 1], [1]]);
  });

  it("count a label's values, and each Application without the label after those", () => {
    const applications = fleet(5, (index) => (index === 0 ? {} : { cluster: index % 2 ? 'west' : 'east' }));
    expect(wavesOf(applications, { sizes: ['1', '2'], by: 'cluster' })).to.eql([
      ['app-102', 'app-104'],
      ['app-101', 'app-103'],
      ['app-100'],
    ]);
  });

  it('are refused if they do not grow, or one is empty', () => {
    const problemOf = (waves) => checkPolicy({ spec: { defaults: { waves } } })[0];
    expect(problemOf([1, '10%', 5, '50%'])).to.equal(undefined);
    expect(problemOf(['10%', '10%'])).to.match(/^spec.defaults.waves\[1\]: must be above/);
    expect(problemOf(['0%'])).to.match(/^spec.defaults.waves\[0\]: .*from 1% to 100%/);
  });
});
