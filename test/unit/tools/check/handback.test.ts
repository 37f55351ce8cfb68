import { expect } from 'chai';
import { SortedMap } from '../../../../controller/lib/sorted-map.ts';
import { judgeHandback } from '../../../../controller/tools/check/handback.ts';
import { SET } from '../view/fixtures.ts';
import { lane, rolloutOver } from '../view/lanes.ts';

describe('the handback of a set with lanes', () => {
  const requests = [{ action: 'Abort', release: 2 }];
  const lanes = [lane('dns', 'syncing', {}, { paused: true }), lane('web', 'failed', {}, { requests })];
  const members = ['dns-dev', 'web-dev'].map((name) => ({
    name,
    step: 1,
    target: { fingerprint: 'f', sourceKeys: [] },
  }));
  const examination = {
    set: SET,
    config: { problems: [] },
    diff: { members: SortedMap.byName(members), errors: [], invalid: SortedMap.from(), dropped: [] },
    world: { applications: { childrenOf: () => SortedMap.from() } },
    policy: { name: 'fleet', spec: { lanes: { by: ['addon'] }, prerequisites: [{ requires: { addon: 'crds' } }] } },
  };

  it("names each lane's unfinished release and controls, and warns of what the stock controller lacks", () => {
    const { verdict, held, warnings } = judgeHandback(examination, rolloutOver(lanes), lanes);
    expect(verdict).to.equal('Unsafe');
    expect(held.map(({ kind, lane: name = '', applications }) => `${kind} ${name} ${applications}`.trim())).to.eql([
      'Revision dns dns-dev',
      'Pause dns',
      'Revision web web-dev',
      'Abort web',
      'Policy',
    ]);
    expect(warnings.join()).to.include('knows no lanes').and.include('knows no prerequisites');
  });

  it('is unknown if the lanes may not be read', () => {
    expect(judgeHandback(examination, rolloutOver(lanes), undefined).verdict).to.equal('Unknown');
  });
});
