import { expect } from 'chai';
import { SortedMap } from '../../../controller/lib/sorted-map.ts';
import { setStatusOf } from '../../../controller/reconcile/status/set-status.ts';

/** The status of a set whose last three Applications are unfinished. */
function statusWith(size: number, maxResources: number, unselected: string[] = []) {
  const names = Array.from({ length: size }, (_, index) => `app-${String(index).padStart(5, '0')}`);
  const isDone = (index: number) => index < size - 3;
  const standings = SortedMap.byName(
    names.map((name, index) => ({ name, step: 1, reason: isDone(index) ? 'Passed' : 'Syncing' })),
  );
  const children = SortedMap.byName(
    names.map((name, index) => ({ name, comparison: {}, health: isDone(index) ? 'Healthy' : 'Progressing' })),
  );
  let explained = 0;
  const explain = (name) => (explained++, { ...standings.get(name), message: 'x'.repeat(100), wanted: '' });
  const input = {
    ...{ verdict: { phase: 'Progressing' }, warnings: [], unselected, children: () => children },
    progress: { standings: () => standings, explain },
  };
  const status = setStatusOf({ metadata: {}, spec: {} }, input, maxResources, 0);
  const listed = status.applicationStatus.map(({ application }) => application);
  const isTruncated = status.conditions.some(({ type }) => type === 'StatusTruncated');
  return { status, names, listed, explained, isTruncated };
}

describe("an ApplicationSet's own status", () => {
  it('lists every Application of a small set by name, and then those in no step', () => {
    const { status, names, listed, isTruncated } = statusWith(50, 0, ['a']);
    expect([listed, status.resources.map(({ name }) => name), isTruncated]).to.eql([[...names, 'a'], names, false]);
  });

  it('lists as resources only the first, up to the limit', () => {
    const { status, names, isTruncated } = statusWith(50, 10);
    expect(status.resources.map(({ name }) => name)).to.eql(names.slice(0, 10));
    expect([status.resourcesCount, isTruncated]).to.eql([50, true]);
  });

  it('keeps the unfinished Applications of a large set, and looks at no more than fit', () => {
    const { status, names, listed, explained, isTruncated } = statusWith(10_000, 0);
    expect(JSON.stringify(status).length).to.be.within(900_000, 2 ** 20);
    expect([listed.slice(-3), isTruncated]).to.eql([names.slice(-3), true]);
    expect(explained)
      .to.equal(listed.length + 1)
      .and.be.below(5_000);
  });
});
