import { expect } from 'chai';
import fc from 'fast-check';
import { SortedMap } from '../../../controller/lib/sorted-map.ts';
import { inSlices, SLICE } from '../../../controller/lib/sorted-queries.ts';
import { Clock } from '../../../controller/rollout/application/clock.ts';

const nameOf = (number: number) => `app-${String(number).padStart(5, '0')}`;
const numbered = (count: number) => SortedMap.from(Array.from({ length: count }, (_, n) => [nameOf(n), n] as const));
const sorted = (map: Map<string, number>) => [...map].sort(([a], [b]) => (a < b ? -1 : 1));

const isMultiple = (value: number, of: number) => value % of === 0;
const remainder = (value: number, of: number) => value % of || undefined;
const sum = (value: number, other = 0) => value + other;
const negated = (value: number) => 0 - value;

describe('a sorted map', () => {
  it('answers as a plain map does, after any series of edits', () => {
    const run = fc.tuple(fc.nat(1500), fc.nat(700), fc.option(fc.nat(9), { nil: undefined, freq: 3 }));
    const batch = fc.record({ runs: fc.array(run, { maxLength: 3 }), of: fc.integer({ min: 2, max: 3 }) });
    const property = fc.property(fc.array(batch, { maxLength: 8 }), (batches) => {
      const plain = new Map<string, number>();
      const fixed = numbered(1_000);
      let map = SortedMap.from<number>();
      for (const { runs, of } of batches) {
        const [before, old] = [map, new Map(plain)];
        const edits = runs.flatMap(([from, length, value]) =>
          Array.from({ length }, (_, n) => [nameOf(from + n), value && value + n] as const),
        );
        for (const [name, value] of edits) void (value === undefined ? plain.delete(name) : plain.set(name, value));
        map = map.with(edits);

        const entries = sorted(plain);
        const same = (actual: Iterable<unknown>, expected: unknown[]) =>
          expect([...actual].join()).to.equal(expected.join());
        same(map, entries);
        same(before, sorted(old));
        expect(map.size).to.equal(plain.size);
        expect(edits.every(([name]) => map.get(name) === plain.get(name))).to.equal(true);
        const names = [...new Set([...old.keys(), ...plain.keys()])].sort();
        same(
          map.changedSince(before),
          names.filter((name) => old.get(name) !== plain.get(name)),
        );
        const multiples = entries.filter(([, value]) => isMultiple(value, of));
        same(map.where(isMultiple, of), multiples);
        same(
          map.where(isMultiple, of).with(multiples.slice(0, 5).map(([name]) => [name, undefined])),
          multiples.slice(5),
        );
        same(
          map.mapped(negated).list(40),
          entries.slice(0, 40).map(([, value]) => -value),
        );
        same(
          fixed.joined(map, sum),
          [...fixed].map(([name, value]) => [name, sum(value, plain.get(name))]),
        );
        same(
          map.joined(before, sum),
          entries.map(([name, value]) => [name, sum(value, old.get(name))]),
        );
        same(map.unionOf(sum, [...map.groupedBy(remainder, of).values(), map.where(isMultiple, of)]), entries);
        expect(map.greatest(negated)).to.equal(Math.max(...entries.map(([, value]) => -value)));
        same(
          map.groupedBy(remainder, of).get(1) ?? [],
          entries.filter(([, value]) => value % of === 1),
        );
      }
    });
    fc.assert(property, { numRuns: 60 });
  });

  it('is the same object after edits that change nothing, and so are its answers', () => {
    const map = numbered(100);
    expect(
      map.with([
        [nameOf(3), 3],
        ['absent', undefined],
      ]),
    ).to.equal(map);
    expect(map.where(isMultiple, 2)).to.equal(map.where(isMultiple, 2));
  });

  it('looks at as few entries after one change in 50,000 as in 500', () => {
    for (const size of [500, 50_000]) {
      let calls = 0;
      const counted = (value: number) => ++calls > 0 && value % 2 === 0;
      const map = numbered(size);
      map.where(counted);
      calls = 0;
      expect(map.with([[nameOf(7), 8]]).where(counted).size).to.equal(size / 2 + 1);
      expect(calls).to.be.within(1, 32);
    }
  });

  it('gives the same answer object after a change that does not concern the query', () => {
    const map = numbered(2_000);
    const even = map.where(isMultiple, 2);
    expect(map.with([[nameOf(7), 9]]).where(isMultiple, 2)).to.equal(even);
  });

  it('takes a plain object for the same argument if its fields are the same', () => {
    let calls = 0;
    const counted = (value: number, { of }: { of: number }) => ++calls > 0 && value % of === 0;
    const map = numbered(60);
    expect([2, 2, 3].map((of) => map.where(counted, { of }).size)).to.eql([30, 30, 20]);
    expect(calls).to.equal(120);
  });

  it('asks again once an answer is no longer valid, or the clock has gone back', () => {
    const map = numbered(60);
    let calls = 0;
    const isDue = (_: number, clock: Clock) => ++calls > 0 && clock.isDue(110);
    const at = (time: number) => {
      const clock = new Clock(time);
      return [map.where(isDue, clock).size, clock.wakeAt, calls];
    };
    expect([at(100), at(109), at(110), at(500), at(105)]).to.eql([
      [0, 110, 60],
      [0, 110, 60],
      [60, Infinity, 120],
      [60, Infinity, 120],
      [0, 110, 180],
    ]);
  });

  it('pauses a long query, and repeats nothing of it', () => {
    const map = numbered(32 * SLICE.leaves * 2.5);
    let calls = 0;
    const counted = () => ++calls;
    expect([...inSlices(() => map.mapped(counted))]).to.have.length(2);
    expect(calls).to.equal(map.size);
  });

  it('does not pause for the leaves of an edit, which each slice would make anew', () => {
    const map = numbered(32 * SLICE.leaves * 2);
    const edits = map.where(isMultiple, 32).mapped(negated);
    expect([...inSlices(() => map.with(edits).mapped(negated).where(isMultiple, 3))]).to.eql([]);
  });

  it('counts keys, and the names before a name', () => {
    const map = numbered(2000).where(isMultiple, 2);
    expect([...map.counted((value) => (value % 4 === 0 ? ['a', 'b'] : ['a']))]).to.eql([
      ['a', 1000],
      ['b', 500],
    ]);
    const names = ['', nameOf(0), nameOf(1), nameOf(1024), nameOf(1025), 'z'];
    expect(names.map((name) => map.countBefore(name))).to.eql([0, 0, 1, 512, 513, 1000]);
  });

  it('takes few edits or many', () => {
    const map = numbered(2000);
    for (const of of [2, 100]) {
      const expected = map.list().map((value) => (value % of === 0 ? negated(value) : value));
      expect(map.overlaid(map.where(isMultiple, of).mapped(negated)).list()).to.eql(expected);
    }
  });
});
