import { expect } from 'chai';
import { HEARTBEAT_MS } from '../../../../controller/tools/dashboard/protocol.ts';
import { WATCH_SECONDS, whyOutOfDate } from '../../../../controller/tools/view/freshness.ts';

describe("a reader's data", () => {
  const at = (now: number, ...watches) => whyOutOfDate(watches, now);

  it('stays current while a watch takes twice as long as it should', () => {
    expect(at(2 * WATCH_SECONDS * 1000, { currentAt: 0 })).to.equal(undefined);
  });

  it('is out of date in time for a page to say so within ten seconds, if only one watch is silent', () => {
    const now = 10_000 - 2 * HEARTBEAT_MS;
    expect(at(now, { currentAt: now }, { currentAt: 0 })).to.include('Nothing has been heard');
  });

  it('is out of date at once after a failure, and after the clock was set back', () => {
    expect(at(0, { currentAt: 0, failure: 'Cannot watch' })).to.equal('Cannot watch');
    expect(at(0, { currentAt: 60_000 })).to.include('Nothing has been heard');
  });
});
