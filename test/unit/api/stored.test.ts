import { expect } from 'chai';
import { toStored } from '../../../controller/api/stored/ledger.ts';
import { unpack } from '../../../controller/api/stored/packed.ts';
import { formatRecord, parseRecord } from '../../../controller/api/stored/record.ts';
import { observe } from '../../../controller/argocd/application/observed.ts';
import { fingerprintOf } from '../../../controller/argocd/application/version.ts';
import { previousGoal } from '../../../controller/rollout/application/rollback.ts';
import { activeReleaseOf } from '../../../controller/rollout/release/release.ts';
import { decodeLedger, decodeStandings, encodeLedger } from './inline-lists.ts';

const defined = (value) => JSON.parse(JSON.stringify(value));

/** As the first release encodes it. Together, its entries have every field that that release stores. */
const RELEASED_LEDGER =
  '1:bVLRjoIwEPwVM88lQb3LJXzB/YPxYYFVemLbLEVDjP9+abWCIG9DZ2Zntt3t4KjruIa6oXNcocABCp1nh2Kt0OsaBXooWMdCXluDAmcoNLrz' +
  'VgYUW4VuMFG5oqAdTMVB9YTsfRuwl55VGpdOq5ZJIt5kVFarLe57tUNn6aTN8WOqjUIptj82HgXWQYWFLV1J+4DXP/n4qeiL4oaqIXPk19SvYK' +
  '5NxRPBd57n9xjmQDoUmGVJlUuoxHjaIQY8sUmd3zYyscx8wyZzJL4dsifpfcrC2F7TKqOPcCVMoem7bqQpCJ+p5oT+rDbjWW+EaWroxF6Wi5/a' +
  'JcaoeSTPyiFryMyTlMNv+Dnp7sSe7YfIFxbpXy/lQY23mrXkWWb02YX3JuRKK4/iltzyYc95+38=';
const RELEASED_FIELDS =
  `spec step brought uid remade joined operation history unread sync failed owed proving broken byHand
  overruled synced settled passed unproven awaited cleared soak`.split(/\s+/);

const BLANK = { wantedSpec: 'f', seen: {} };
const ITS_STATES = {
  passed: {
    wantedSpec: 'f',
    place: { step: 1 },
    seen: { uid: 'u', operation: 'm', history: 3 },
    lastSync: { is: 'succeeded', version: 'f a' },
    inSync: { version: 'f a', sinceLastOperation: true },
    pass: { is: 'exact', version: 'f a' },
    verified: '2-abc 3',
  },
  soaking: {
    ...BLANK,
    place: { step: 2, releaseOnArrival: '1-abc' },
    pass: { is: 'exact', version: 'f a' },
    deadlineFrom: 1700000000000,
    soak: { change: '2-abc 4', since: 1700000005000 },
  },
  failed: {
    ...BLANK,
    lastSync: { is: 'failed', release: '2-abc', version: 'f b' },
    broken: true,
    inSync: { version: 'f a', sinceLastOperation: false },
  },
  'failed-then-partly-synced': { ...BLANK, lastSync: { is: 'failed', release: '2-abc' }, resync: 'incomplete' },
  recreated: { ...BLANK, seen: { skipped: true }, resync: 'recreated', catchingUp: true },
  proving: { ...BLANK, resync: 'proof' },
  'synced-by-hand': { ...BLANK, manualSync: { is: 'respected', wanted: 'f a' } },
  promoted: { ...BLANK, manualSync: { is: 'overruled' } },
  'passed-later': { ...BLANK, pass: { is: 'laterRevision', version: 'f a' } },
  lapsed: { ...BLANK, pass: { is: 'lapsed' } },
};

// Clusters hold these very texts. A change that breaks one needs a migration, not a new expectation.
describe('what format 1 has stored in a cluster', () => {
  it('is read from a ledger and from standings', () => {
    const memory = { spec: 'f', uid: 'u', sync: 'f a', passed: 'f a', history: 3 };
    const ledger = decodeLedger(
      '1:i45WSkktU9KpViouSE1WslJKU9JRKs1MUbJSKlXSUSquzAMLKiQq6SgVJBYXp4JkINyMzOKS/KJKJSvj2thYAA==',
    );
    expect(defined([...ledger].map(([name, state]) => [name, toStored(state)]))).to.eql([['dev', memory]]);
    expect(decodeStandings('1:i45WSkktU9Ix1FEKSCwuTk1Rio0FAA==')).to.eql([{ name: 'dev', step: 1, reason: 'Passed' }]);
  });

  it('is read whole from a ledger', () => {
    const fields = new Set(unpack(RELEASED_LEDGER).flatMap(([, entry]) => Object.keys(entry)));
    expect([...fields]).to.have.members(RELEASED_FIELDS);
    expect(defined(Object.fromEntries(decodeLedger(RELEASED_LEDGER)))).to.eql(ITS_STATES);
  });

  it('is written back to a ledger as it was', () => {
    expect(unpack(encodeLedger(decodeLedger(RELEASED_LEDGER)))).to.have.deep.members(unpack(RELEASED_LEDGER));
  });

  it("is read whole from an Application's record", () => {
    const job = { group: 'batch', kind: 'Job', name: 'migrate' };
    const record = {
      given: '2-abc',
      spec: 'f',
      sync: { release: '2-abc', version: 'f b', history: 3, configOnly: true },
      previous: { version: 'f a', pin: 'h' },
      restart: { changed: [{ kind: 'ConfigMap', name: 'settings' }], token: 't', since: 1, before: 'b', done: true },
      recreate: { release: '2-abc', due: [], done: [job], resume: true },
      refresh: { release: '2-abc', after: 'm', at: 1, tries: 1 },
      heal: { at: 1, tries: 2 },
      reminded: 1,
    };
    expect(JSON.parse(formatRecord(record))).to.eql({ format: 1, ...record });
    expect(parseRecord(JSON.stringify({ format: 1, ...record }))).to.eql(record);
  });

  it('is read from the record and the previous-spec annotation together, for a rollback', () => {
    const spec = { project: 'default', source: { repoURL: 'file:///shop', path: 'dev' }, destination: { name: 'a' } };
    const annotations = {
      'rollingsync.dev/record': '{"format":1,"given":"2-abc","previous":{"version":"7185e0e81786 a","pin":"h"}}',
      'rollingsync.dev/previous-spec': JSON.stringify(spec),
    };
    const live = observe({ metadata: { name: 'dev', annotations }, spec: { ...spec, project: 'other' } });
    expect(defined(previousGoal({ live }))).to.deep.include({ version: '7185e0e81786 a', pins: ['h'], spec });
  });

  it('names specs and releases as it did, or an upgrade would start a release in every set', () => {
    const spec = { project: 'default', source: { repoURL: 'file:///shop', path: 'dev' }, destination: { name: 'a' } };
    expect(fingerprintOf(spec)).to.equal('7185e0e81786');
    const release = { id: 2, startedAt: '2026-01-01T00:00:00.000Z', sources: [], actions: [{ action: 'Retry' }] };
    expect(activeReleaseOf(release).key).to.equal('2-mjuohs00-1');
  });

  it('counts as absent where someone has mangled it', () => {
    for (const text of [
      '',
      '1:',
      '1:AAAA',
      '2:1:i45WSkktU9KpViouSE1WslJKU9JRKs1MUbJSKlXSUSquzAMLKiQq6SgVJBYXp4JkINyMzOKS/KJKJSvj2thYAA==',
    ])
      expect(decodeLedger(text)).to.equal(undefined);
    expect(parseRecord('{"given":1,"sync":{"release":"a"},"restart":{"token":"t","since":1,"changed":[1]}}')).to.eql(
      {},
    );
    expect(parseRecord('{')).to.eql({});
  });
});
