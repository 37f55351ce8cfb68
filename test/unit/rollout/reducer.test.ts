import { expect } from 'chai';
import { reduce } from '../../../controller/rollout/application/reducer.ts';

const [OLD, WANTED] = ['spec v1', 'spec v2'];
const BLANK = { wantedSpec: 'spec', seen: { uid: 'u' } };
const PASSED = { lastSync: { is: 'succeeded', version: WANTED }, pass: { is: 'exact', version: WANTED } };
const FAILED = { lastSync: { is: 'failed', version: WANTED, release: '2-a' } };
const LEFT_ALONE = { lastSync: { is: 'succeeded', version: OLD }, manualSync: { is: 'respected', wanted: WANTED } };

const ended = (operation) => ({
  is: 'operationEnded',
  operation: { effect: 'full', version: WANTED, ours: !operation.byHand, ...operation },
  wanted: WANTED,
});

/** The rule, the state before, the event, and the state after. */
const TRANSITIONS = [
  ['a failed sync counts against its release', {}, ended({ failedIn: '2-a' }), { ...FAILED, remains: {} }],
  [
    'a failed sync that applied something leaves parts of it on top of what ran',
    { inSync: { version: OLD, sinceLastOperation: true } },
    ended({ failedIn: '2-a', applied: true }),
    { ...FAILED, remains: { whole: OLD, partly: WANTED } },
  ],
  ['a successful sync ends a failure', FAILED, ended({}), { lastSync: PASSED.lastSync }],
  ['a full sync ends a pass, even at the same version', PASSED, ended({ byHand: true }), { lastSync: PASSED.lastSync }],
  ['a dry run changes nothing', PASSED, ended({ effect: 'none', byHand: true, version: OLD }), PASSED],
  ['a self-heal keeps the pass', PASSED, ended({ effect: 'partial' }), PASSED],
  [
    'a partial sync by hand of something new calls for a full sync',
    {},
    ended({ effect: 'partial', byHand: true }),
    { resync: 'incomplete', remains: {} },
  ],
  ['a sync by hand to another version is respected', PASSED, ended({ byHand: true, version: OLD }), LEFT_ALONE],
  ['a sync by hand to the release ends that', LEFT_ALONE, ended({ byHand: true }), { lastSync: PASSED.lastSync }],
  [
    'a promotion overrules it',
    LEFT_ALONE,
    { is: 'promoted' },
    { ...LEFT_ALONE, manualSync: { is: 'overruled' }, catchingUp: true },
  ],
  [
    'a pass is exact if the version is known to run',
    { lastSync: PASSED.lastSync },
    { is: 'passed', version: WANTED },
    PASSED,
  ],
  [
    'any other pass rests on a later revision',
    {},
    { is: 'passed', version: WANTED },
    { pass: { is: 'laterRevision', version: WANTED } },
  ],
  [
    'an Application that is replaced in mid-release needs a sync, whatever its workloads look like',
    PASSED,
    { is: 'uidChanged', uid: 'new', wanted: WANTED, complete: false },
    { seen: { uid: 'new' }, resync: 'recreated' },
  ],
  [
    'a new release needs no proof of the old one, and starts the deadline again',
    { resync: 'proof', deadlineFrom: 1 },
    { is: 'releaseStarted', wantedSpec: 'next', wanted: 'next v3' },
    { wantedSpec: 'next' },
  ],
  [
    'a new release does not forget that the Application is broken',
    { ...FAILED, broken: true },
    { is: 'releaseStarted', wantedSpec: 'spec', wanted: 'spec v3' },
    { ...FAILED, broken: true },
  ],
];

describe("an Application's state", () => {
  for (const [rule, before, event, after] of TRANSITIONS) {
    it(rule, () => {
      const state = reduce(Object.freeze({ ...BLANK, ...before }), event);
      expect(JSON.parse(JSON.stringify(state))).to.eql({ ...BLANK, ...after });
    });
  }

  it('stays the same object if an event changes nothing, so that nothing is written', () => {
    const state = { ...BLANK, broken: true };
    expect(reduce(state, { is: 'broke' })).to.equal(state);
  });
});
