import { expect } from 'chai';
import { NeighbourLookup } from '../../../controller/reconcile/prerequisites/neighbours.ts';
import { Scheduler } from '../../../controller/runtime/scheduler.ts';

const AT_REST = { comparison: { status: 'Synced' } };

describe('a set that waits for a chain of prerequisites', () => {
  const set = { metadata: { namespace: 'argocd', name: 'shop' } };
  let scheduler, delays, lookup;

  /** In how many milliseconds the change has the set reconciled. */
  function delaysAfter(name: string, live = AT_REST) {
    delays = [];
    scheduler.onNeighbourChange('argocd', name, [], live);
    return delays;
  }

  beforeEach(async () => {
    delays = [];
    scheduler = new Scheduler({
      queue: { addAfter: (_key, delayMs) => delays.push(delayMs) },
      clock: { now: () => 0, monotonic: () => 0 },
      setOf: () => set,
      newReconciler: () => ({ reconcile: async () => Infinity }),
      batching: { msPerChange: 1_000, longestMs: 1_000 },
      metrics: { observeReconcile: () => undefined },
    });
    await scheduler.process('argocd/shop');
    const world = {
      installation: () => ({ clusters: { resolve: () => ({ name: 'west' }) } }),
      applications: { index: { matching: (_, labels) => [{ name: labels.app, labels }], observed: () => AT_REST } },
      follow: (key, interest) => scheduler.follow(key, interest),
    };
    lookup = new NeighbourLookup(world, set);
    lookup.requiredBy({ match: { app: 'shop' }, requires: { app: 'ingress' } }, 'on cluster west');
    lookup.requiredBy({ match: { app: 'ingress' }, requires: { app: 'certificates' } }, 'on cluster west');
  });

  it('is woken by a change that comes while its plan is paused', () => {
    expect(delaysAfter('ingress')).to.eql([0]);
  });

  it('is woken at once only when the Application that it waits for comes to rest', () => {
    lookup.follow(['ingress']);
    expect(delaysAfter('ingress', { ...AT_REST, operation: { running: true } })).to.eql([1_000]);
    expect(delaysAfter('ingress', { ...AT_REST, health: 'Progressing' })).to.eql([1_000]);
    expect(delaysAfter('certificates')).to.eql([1_000]);
    expect(delaysAfter('other')).to.eql([]);
    expect(delaysAfter('ingress')).to.eql([0]);
  });

  it('gathers the changes of several that it waits for, and is woken at once by the last', () => {
    lookup.follow(['ingress', 'certificates']);
    expect(delaysAfter('certificates')).to.eql([1_000]);
    expect(delaysAfter('certificates')).to.eql([1_000]);
    expect(delaysAfter('ingress')).to.eql([0]);
  });

  it('still learns of each change while it waits for none', () => {
    lookup.follow([]);
    expect(delaysAfter('ingress')).to.eql([1_000]);
  });
});
