import { expect } from 'chai';
import { Scheduler } from '../../../controller/runtime/scheduler.ts';

describe('a change to an Application of a busy set', () => {
  /** In how many milliseconds the set is reconciled after the last of 2,000 changes, which comes just after a reconcile. */
  async function delayOf(reconciler: object) {
    let delayMs;
    const scheduler = new Scheduler({
      queue: { addAfter: (_key, ms) => (delayMs = ms) },
      clock: { now: () => 0, monotonic: () => 0 },
      setOf: () => ({ metadata: { namespace: 'argocd', name: 'shop' } }),
      newReconciler: () => ({ reconcile: async () => Infinity, ...reconciler }),
      metrics: { observeReconcile: () => undefined },
    });
    for (const changes of [1_999, 1]) {
      await scheduler.process('argocd/shop');
      for (let count = 0; count < changes; count++) scheduler.onApplicationChange('argocd/shop', {}, {});
    }
    return delayMs;
  }

  it('waits for a second, and among many lanes for up to five', async () => {
    const among = (count) =>
      delayOf({ predicate: { isUrgent: () => false }, lanes: { count, laneOf: () => undefined } });
    expect(await Promise.all([0, 8, 16, 500].map(among))).to.eql([1_000, 1_000, 2_000, 5_000]);
  });

  it('waits only for a short rest if it is urgent', async () => {
    expect(await delayOf({ predicate: { isUrgent: () => true } })).to.equal(50);
  });

  it('does not wait if it is the last that the open step waits for', async () => {
    expect(await delayOf({ predicate: { isUrgent: () => true, allHaveFinished: true } })).to.equal(0);
  });
});

describe('a lane that waits for its turn to write', () => {
  async function isWokenBy(next: object | undefined, waitsForTurn = true) {
    const woken = [];
    const lane = { waitsForTurn, predicate: { isUrgent: () => true } };
    const scheduler = new Scheduler({
      queue: { addAfter: (key) => woken.push(key) },
      clock: { now: () => 0, monotonic: () => 0 },
      setOf: () => ({ metadata: { namespace: 'argocd', name: 'shop' } }),
      newReconciler: () => ({ reconcile: async () => Infinity, lanes: { laneOf: () => 'web', get: () => lane } }),
      metrics: { observeReconcile: () => undefined },
    });
    await scheduler.process('argocd/shop');
    scheduler.onApplicationChange('argocd/shop', { shape: 'a' }, next && { shape: 'a', ...next });
    return woken.some((key) => key !== 'argocd/shop');
  }

  it('is not planned for mere progress', async () => {
    expect([await isWokenBy({ health: 'Healthy' }), await isWokenBy({ health: 'Healthy' }, false)]).to.eql([
      false,
      true,
    ]);
  });

  it('is planned for a failure, an edit or a deletion', async () => {
    for (const next of [{ health: 'Degraded' }, { operation: { failing: true } }, { shape: 'b' }, undefined])
      expect(await isWokenBy(next), JSON.stringify(next)).to.equal(true);
  });
});
