import { expect } from 'chai';
import { Lane } from '../../../controller/reconcile/lanes/lane.ts';
import { WriteTurns } from '../../../controller/reconcile/lanes/write-turns.ts';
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

describe('a lane whose writes are likely to wait for a turn', () => {
  let turns, delays, lane;

  function change(next: object | undefined, isUrgent = true) {
    lane.reconciler.predicate = { isUrgent: () => isUrgent };
    delays = [];
    scheduler.onApplicationChange('argocd/shop', { shape: 'a' }, next && { shape: 'a', ...next });
    return { delays, isInLine: turns.of('web').isWaiting() };
  }

  const scheduler = new Scheduler({
    queue: { addAfter: (key, delayMs) => key === 'argocd/shop/web' && delays.push(delayMs) },
    clock: { now: () => 0, monotonic: () => 0 },
    setOf: () => ({ metadata: { namespace: 'argocd', name: 'shop' } }),
    newReconciler: () => ({ reconcile: async () => Infinity, lanes: { laneOf: () => lane } }),
    metrics: { observeReconcile: () => undefined },
  });

  beforeEach(async () => {
    turns = new WriteTurns(() => 0);
    const world = { applications: {}, rollouts: { get: () => undefined }, lanes: { get: () => undefined } };
    const owner = { world: { ...world, apiFor: () => ({}), requestsPerSet: 8 }, key: 'argocd/shop', turns };
    lane = new Lane('web', owner);
    lane.world.writeTurn.begin(20);
    lane.world.writeTurn.end();
    for (const other of 'abcde') turns.of(other, () => undefined).begin(20);
    await scheduler.process('argocd/shop');
  });

  it('takes its place in the line when its step has finished, and is not planned before its turn', () => {
    expect(change({ health: 'Healthy' })).to.eql({ delays: [10_000], isInLine: true });
  });

  it('asks for no turn while its step goes on', () => {
    expect(change({ health: 'Healthy' }, false)).to.eql({ delays: [10_000], isInLine: false });
  });

  it('is planned at once if no other lane waits', () => {
    turns.of('e').end();
    expect(change({ health: 'Healthy' })).to.eql({ delays: [0], isInLine: false });
  });

  it('is planned at once for a failure, an edit or a deletion', () => {
    for (const next of [{ health: 'Degraded' }, { operation: { failing: true } }, { shape: 'b' }, undefined])
      expect(change(next), JSON.stringify(next)).to.eql({ delays: [0], isInLine: false });
  });
});
