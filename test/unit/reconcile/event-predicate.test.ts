import { expect } from 'chai';
import { SortedMap } from '../../../controller/lib/sorted-map.ts';
import { EventPredicate } from '../../../controller/reconcile/lane/event-predicate.ts';

const planOf = (phase, reasons) => ({
  verdict: { phase },
  step: 1,
  standings: () =>
    SortedMap.byName(
      Object.entries(reasons).map(([name, reason]) => ({ name, reason, step: reason === 'EarlierStep' ? 2 : 1 })),
    ),
});
const app = (name, more = {}) => ({ name, health: 'Healthy', comparison: { status: 'Synced' }, ...more });
const noting = (predicate, ...changes) => changes.map((next) => predicate.isUrgent(next, next));

describe('a change to an Application calls for a reconcile at once', () => {
  it('when it is the last that the open step waits for', () => {
    const predicate = new EventPredicate(planOf('Progressing', { a: 'Syncing', b: 'Syncing', c: 'EarlierStep' }));
    const changes = [
      app('c'),
      app('a'),
      app('b', { operation: { running: true } }),
      app('b', { health: 'Progressing' }),
      app('b'),
    ];
    expect(predicate.allHaveFinished).to.equal(false);
    expect(noting(predicate, ...changes)).to.eql([false, false, false, false, true]);
    expect(predicate.allHaveFinished).to.equal(true);
  });

  it('when it is the last, and another came to rest while the plan was being made', () => {
    const before = SortedMap.byName(['a', 'b'].map((name) => app(name, { health: 'Progressing' })));
    const [one, both] = [1, 2].map(() => new EventPredicate(planOf('Progressing', { a: 'Syncing', b: 'Syncing' })));
    expect(one.catchUp(before, before.with([['a', app('a')]]))).to.equal(false);
    expect(noting(one, app('b'))).to.eql([true]);
    expect(both.catchUp(before, SortedMap.byName([app('a'), app('b')]))).to.equal(true);
  });

  it('when it frees a slot that another waits for', () => {
    expect(
      noting(new EventPredicate(planOf('Progressing', { a: 'Syncing', b: 'Syncing', c: 'MaxUpdate' })), app('a')),
    ).to.eql([true]);
  });

  it('when it is a failure', () => {
    const predicate = new EventPredicate(planOf('Progressing', { a: 'Syncing', b: 'Syncing' }));
    const changes = [app('a', { health: 'Degraded' }), app('a', { operation: { running: true, failing: true } })];
    expect(noting(predicate, ...changes)).to.eql([true, true]);
  });

  it('when it shows a difference in a set at rest', () => {
    const changes = [app('a'), app('a', { comparison: { status: 'OutOfSync' } })];
    expect(noting(new EventPredicate(planOf('Completed', {})), ...changes)).to.eql([false, true]);
  });
});
