import { expect } from 'chai';
import { RECORD_ANNOTATION } from '../../../controller/api/rollout.ts';
import { parseRecord } from '../../../controller/api/stored/record.ts';
import { SortedMap } from '../../../controller/lib/sorted-map.ts';
import { holdsOf } from '../../../controller/rollout/release/controls.ts';
import { NO_REMINDERS, planReminders } from '../../../controller/rollout/reminders.ts';

const QUEUED = { operation: { phase: 'Queued', release: '1-a' } };
const RUNNING = { operation: { phase: 'Running', release: '1-a' } };
const child = (name, fields = {}) => ({ name, record: {}, hasRecord: true, ...fields });
const asked = (at) => ({ record: { refresh: { release: '1-a', at, tries: 1 } } });

/** Plans at a given second, lets its writes land, and gives the names of those reminded. */
function planning(otherLanesAreBusy = false) {
  let reminders = NO_REMINDERS;
  return (second: number, ...children) => {
    const { state, writes } = planReminders(
      reminders,
      SortedMap.byName(children),
      holdsOf({}),
      [],
      second * 1000,
      otherLanesAreBusy,
    );
    reminders = state;
    return writes.map(({ live, patch }) => {
      const text = patch.metadata.annotations[RECORD_ANNOTATION];
      live.record = parseRecord(text);
      return live.name;
    });
  };
}

describe('reminders', () => {
  it('wait longer while other lanes keep Argo CD busy', () => {
    const [plan, dev] = [planning(true), child('dev', QUEUED)];
    expect([0, 3, 14, 15].map((second) => plan(second, dev))).to.eql([[], [], [], ['dev']]);
  });

  for (const [what, fields] of Object.entries({
    'an operation': QUEUED,
    'a termination': { operation: { phase: 'Terminating', release: '1-a' } },
    'a deletion': { deleting: true },
    'a refresh': { refreshing: true, ...asked(0) },
  })) {
    it(`reminds Argo CD once of ${what} that it has not heeded for three seconds`, () => {
      const plan = planning();
      const dev = child('dev', fields);
      expect([0, 2, 3, 6, 60].map((second) => plan(second, dev))).to.eql([[], [], ['dev'], [], []]);
    });
  }

  it('reminds it again of a later request', () => {
    const plan = planning();
    const dev = child('dev', QUEUED);
    plan(0, dev);
    plan(3, dev);
    plan(4, { ...dev, ...RUNNING });
    expect([plan(5, dev), plan(8, dev)]).to.eql([[], ['dev']]);
  });

  it('writes nothing while Argo CD works its way through the requests', () => {
    const plan = planning();
    const west = child('west', QUEUED);
    plan(0, child('east', QUEUED), west);
    expect([2, 4, 5].map((second) => plan(second, child('east', RUNNING), west))).to.eql([[], [], ['west']]);
  });

  it("leaves other people's syncs and refreshes alone, even just after ours", () => {
    const plan = planning();
    plan(1, child('dev', asked(0)));
    const theirs = [child('dev', { refreshing: true, ...asked(0) }), child('qa', { operation: { phase: 'Queued' } })];
    expect([2, 10].map((second) => plan(second, ...theirs))).to.eql([[], []]);
  });
});
