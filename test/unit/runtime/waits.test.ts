import { expect } from 'chai';
import { Waits } from '../../../controller/runtime/waits.ts';
import { waitFor } from '../../../hack/stack/wait.ts';

describe('waits', () => {
  let now, apiIsFull, suspended, reported, waits, ends;
  const hang = (key, server?) => void waits.track(key, { what: key, server }, new Promise((end) => ends.push(end)));

  beforeEach(() => {
    [now, apiIsFull, suspended, reported, ends] = [0, false, new Set(), [], []];
    waits = new Waits({
      queue: { suspend: (key) => suspended.add(key), resume: async (key) => void suspended.delete(key) },
      now: () => now,
      apiIsFull: () => apiIsFull,
      report: (key) => reported.push(key),
    });
  });
  afterEach(() => ends.forEach((end) => end()));

  it('are reported at once for a silent host, and late for one that is only busy', async () => {
    hang('queued', 'busy');
    hang('stuck', 'silent');
    now = 3_000;
    await waits.track('served', { what: '', server: 'busy' }, Promise.resolve());
    await waitFor('a report', () => reported.length > 0);
    expect([reported, [...suspended]]).to.eql([['stuck'], ['queued', 'stuck']]);

    now = 30_000;
    await waits.track('served', { what: '', server: 'busy' }, Promise.resolve());
    await waitFor('another report', () => reported.length > 1);
    expect(reported).to.eql(['stuck', 'queued']);
  });

  it("are reported late for a lane's write while the other lanes of its set get answers", async () => {
    hang('argocd/fleet/queued');
    hang('argocd/other/stuck');
    now = 3_000;
    await waits.track('argocd/fleet/served', { what: '' }, Promise.resolve());
    await waitFor('a report', () => reported.length > 0);
    expect(reported).to.eql(['argocd/other/stuck']);

    now = 6_000;
    await waitFor('another report', () => reported.length > 1);
    expect(reported[1]).to.equal('argocd/fleet/queued');
  });

  it('add no work for an API server that has all it can take', async () => {
    hang('writing');
    hang('stuck', 'silent');
    [now, apiIsFull] = [60_000, true];
    await waitFor('a report', () => reported.length > 0);
    expect([reported, [...suspended]]).to.eql([['stuck'], ['stuck']]);
  });
});
