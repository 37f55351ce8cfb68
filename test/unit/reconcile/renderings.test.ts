import { expect } from 'chai';
import { setImmediate as turn } from 'node:timers/promises';
import { RenderRunner } from '../../../controller/reconcile/tasks/renderings.ts';

describe('the renderings that a plan has asked for', () => {
  it('are gathered, and only the last has the set planned at once', async () => {
    const set = { metadata: { namespace: 'argocd', name: 'shop' } };
    const wakes = [];
    const runner = new RenderRunner({
      now: () => 0,
      settings: { maxConcurrentRenderings: 2 },
      sets: { get: () => set },
      renderer: { compare: async () => ({ differs: false, counts: { after: 1 } }) },
      wake: (_key, delay) => wakes.push(delay),
    });
    runner.run(
      set,
      ['a', 'b', 'c'].map((key) => ({ key, application: key, after: { spec: {}, version: '' } })),
    );
    await turn();
    expect(runner.results.size).to.equal(3);
    expect(wakes).to.eql(['soon', 'soon', 0]);
  });
});
