import { expect } from 'chai';
import { RolloutReader } from '../../../controller/reconcile/prerequisites/rollouts.ts';

describe("what a dependant reads of its prerequisite's lane", () => {
  const current = { phase: 'Completed', reason: 'Completed', observedSetGeneration: 2 };

  function isOutdated(status) {
    const lane = status && { metadata: { name: 'addons-crds' }, status };
    const world = {
      sets: { get: () => ({ metadata: { generation: 2 }, spec: { template: {} } }) },
      rollouts: { get: () => ({ status: { lanes: { by: ['addon'] } } }) },
      lanes: { get: () => lane, of: () => (lane ? [lane] : []) },
    };
    const required = { name: 'crds-west', labels: { addon: 'crds' } };
    return new RolloutReader(world, 'argocd', new Set()).rolloutWith(required, 'addons').isOutdated;
  }

  it('is up to date once the lane has planned the current generation of its set', () => {
    expect(isOutdated(current)).to.equal(false);
    expect(isOutdated({ ...current, observedSetGeneration: 1 })).to.equal(true);
  });

  it('is out of date while the lane does not exist, or has a state that no plan of its own has made', () => {
    expect(isOutdated(undefined)).to.equal(true);
    expect(isOutdated({ ...current, phase: 'Progressing', reason: 'LaneStarting' })).to.equal(true);
  });
});
