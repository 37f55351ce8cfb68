import { expect } from 'chai';
import { searchInThread } from './bundle.ts';
import { MUTATIONS } from './mutations.ts';

describe('the simulator', function () {
  // `npm test` runs this at the lowest priority, beside all other tests.
  this.timeout(60 * 60_000);

  it('finds no broken guarantee in 900 runs', async () => {
    const findings = await Promise.all([1, 2].map((seed) => searchInThread({ seed, runs: 450 })));
    for (const finding of findings) if (finding) expect.fail(finding.report);
  });

  it('finds one when pinning, the refresh rule or the hook check is taken out', async () => {
    const safeguards = ['pinning', 'refresh-rule', 'hook-check'];
    const findings = await Promise.all(
      safeguards.map((name) =>
        searchInThread(
          { seed: 1, runs: 1_000, shrink: name === 'pinning', kinds: ['changes', 'races'] },
          { mutation: MUTATIONS[name] },
        ),
      ),
    );
    expect(safeguards.filter((_name, index) => !findings[index])).to.deep.equal([]);

    const { guarantee, report } = findings[0];
    const script = JSON.parse(/--replay '(.*)'$/.exec(report)[1]);
    expect(guarantee).to.equal('G2');
    expect(report).to.include("doesn't pin each source");
    expect(script.moves, 'the shrunk script').to.have.length.below(3);
  });

  it('refuses to take out a safeguard whose text is gone', async () => {
    const mutation = { ...MUTATIONS.pinning, from: 'text that no source has' };
    const error = await searchInThread({ seed: 1, runs: 1 }, { mutation }).catch((thrown) => thrown);
    expect(error.message).to.include('no longer has this text');
  });
});
