import { expect } from 'chai';
import fc from 'fast-check';
import { SortedMap } from '../../../controller/lib/sorted-map.ts';
import { JoinedStandings } from '../../../controller/reconcile/lanes/joined-standings.ts';
import { Layout } from '../../../controller/reconcile/lanes/layout.ts';

describe("the standings of a set's lanes", () => {
  it("are each Application's entry in its own lane, after any series of writes and moves", () => {
    const [name, lane] = [fc.constantFrom('a', 'b', 'c'), fc.constantFrom('x', 'y')];
    const write = fc.record({
      lane,
      reasons: fc.option(fc.dictionary(name, fc.constantFrom('Passed', 'Syncing', 'Unselected'))),
    });
    const move = fc.record({ name, to: fc.option(lane, { nil: undefined }) });
    const property = fc.property(fc.array(fc.oneof(write, move), { minLength: 15 }), (edits) => {
      const [layout, joined, stored] = [new Layout(['lane']), new JoinedStandings(), new Map()];
      for (const edit of edits) {
        if ('name' in edit) layout.place(edit.name, edit.to);
        else if (!edit.reasons) stored.delete(edit.lane);
        else {
          const entries = SortedMap.byName(
            Object.entries(edit.reasons).map(([name, reason]) => ({ name, step: 1, reason })),
          );
          stored.set(edit.lane, { name: edit.lane, standings: entries });
        }
        const own = [...'abc'].flatMap((name) => stored.get(layout.laneOf(name))?.standings.get(name) ?? []);
        expect(joined.of([...stored.values()], layout).list()).to.eql(
          own.filter(({ reason }) => reason !== 'Unselected'),
        );
      }
    });
    fc.assert(property, { numRuns: 50 });
  });
});
