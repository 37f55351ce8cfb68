import { expect } from 'chai';
import { defaultLane } from '../../../../controller/tools/cli/diff.ts';
import { historyOfLanes, historyTable } from '../../../../controller/tools/cli/history.ts';
import { statusTable } from '../../../../controller/tools/cli/status-table.ts';
import { statusTree } from '../../../../controller/tools/cli/status-tree.ts';
import { paint } from '../../../../controller/tools/cli/text.ts';
import { NEW, release, START, viewWith } from '../view/fixtures.ts';
import { lane, viewsWith } from '../view/lanes.ts';

const now = Date.parse(START) + 90_000;
const shown = (view, page = {}) => paint(statusTree(view, { now, width: 120, rowsPerStep: 10, ...page }), false);
const many = (prefix: string, state, count: number) =>
  Array.from({ length: count }, (_, index) => lane(`${prefix}-${index + 1}`, state));
const FEW = [lane('db', 'completed'), lane('dns', 'approval'), lane('web', 'failed')];

describe('the status of a set with lanes', () => {
  it('is a grid of lanes by steps', () => {
    expect(shown(viewsWith(FEW).set)).to.include(
      [
        '3 lanes by addon  1 halted · 1 waiting · 1 completed · 3/6 passed',
        '  LANE  RELEASE    STEP 1  STEP 2  SINCE  REASON',
        '✖ web   2 bbbbbbb  ✖ 0/1   ○ 0/1   1m30s  SyncFailed',
        '‖ dns   2 bbbbbbb  ✔ 1/1   ‖ 0/1   1m30s  Approval',
        '✔ db    2 bbbbbbb  ✔ 1/1   ✔ 1/1   1m30s  Completed',
      ].join('\n'),
    );
  });

  it('names the release of a step that is still on an older one', () => {
    const { set } = viewsWith(FEW);
    const [dev, prod] = set.lanes[0].steps;
    set.lanes[0].steps = [dev, { ...prod, state: 'Passed', passed: 1, release: 1 }];
    expect(shown(set)).to.match(/^✖ web +2 bbbbbbb +✖ 0\/1 +✔ 1\/1 #1 /m);
  });

  it('names a lane whose control the controller has yet to take up', () => {
    const paused = lane('dns', 'approval');
    paused.metadata.generation = 2;
    expect(shown(viewsWith([FEW[0], paused]).set)).to.include('has yet to take up the last change in lane dns.');
    expect(shown(viewsWith(FEW).set)).not.to.include('has yet to take up');
  });

  it('marks an approval that the split into lanes has withdrawn', () => {
    const approval = { action: 'Approve', step: 2, at: START };
    const view = viewWith({ release: release(2, NEW, { actions: [{ ...approval, withdrawn: true }, approval] }) });
    const lines = paint(historyTable(view, now, 120), false)
      .split('\n')
      .filter((line) => line.includes('Approve step 2'));
    expect(lines.map((line) => line.endsWith(', no longer counts'))).to.eql([true, false]);
  });

  it('drops columns to fit a narrow terminal', () => {
    const { set } = viewsWith([...FEW, lane('cert-manager', 'blocked')]);
    expect(shown(set, { width: 50 })).to.include('✖ cert-manager  ✖ 0/1   ○ 0/1   PrerequisiteFailed\n');
    expect(shown(set, { width: 40 })).to.include('✖ cert-manager  ✖  ○  PrerequisiteFailed\n');
  });

  it('fits 500 lanes on a page, with a row for each reason, and accounts for every lane', () => {
    const { set } = viewsWith([...many('ok', 'completed', 398), ...FEW.slice(1), ...many('late', 'blocked', 100)]);
    const text = shown(set);
    expect(text.split('\n').length).to.be.below(45);
    expect(text).to.match(/^✖ web .*\n(✖ late-\d+ .*\n){18}‖ dns /m);
    expect(text).to.include('✖ 82 lanes PrerequisiteFailed: late-19, late-20, late-21 and 79 more');
    expect(text).to.include('✔ 398 lanes Completed: ok-1, ok-2, ok-3 and 395 more');
    expect(shown(set, { rowsPerStep: Infinity }).match(/^✔ ok-/gm)).to.have.length(398);
  });

  it('does not fold a completed lane that is paused or has a hold', () => {
    const held = lane('held', 'completed', {}, { paused: true, holds: [{ cluster: 'prod' }] });
    const text = shown(viewsWith([...many('ok', 'completed', 30), held]).set);
    expect(text).to.match(/^✔ held .* Completed, Paused, Held$/m);
    expect(text).to.include('Hold on cluster prod in lane held');
  });

  it("keeps a lane's name from driving the terminal", () => {
    const { set, lanes } = viewsWith([lane('a\x1b[2J', 'failed'), ...FEW]);
    for (const view of [set, lanes.get('a\x1b[2J')])
      expect(shown(view)).to.include('a\\x1b[2J').and.not.to.include('\x1b');
  });

  it('is one line without spaces in the table of all sets', () => {
    const [, row] = paint(statusTable([viewsWith(FEW).set], now, false), false).split('\n');
    expect(row.split(/ +/).join(' ')).to.equal('shop Halted 1/2 3/6 lanes:1/3 - 1m30s SyncFailed,lane:web');
  });

  it('names the prerequisite of each Application that waits for one', () => {
    const blockers = ['eu', 'us'].map((name) => {
      return { name, step: 1, reason: 'Prerequisite', message: `${name} waits for crds-${name}.` };
    });
    const text = shown(viewWith({ phase: 'Waiting', message: 'Step 1: eu waits for crds-eu.', blockers }));
    expect(text).to.match(/‖ us +Prerequisite.*\n.* waits for crds-us\.\n/);
    expect(text.match(/crds-eu/g)).to.have.length(1);
  });
});

describe('the other commands, for a set with lanes', () => {
  it('list the latest releases of all lanes', () => {
    const newest = lane('web', 'syncing', { release: release(7, NEW, { startedAt: new Date(now).toISOString() }) });
    const { lanes } = viewsWith([...many('ok', 'failed', 12), newest]);
    const lines = paint(historyOfLanes([...lanes.values()], now, 120), false).split('\n');
    expect(lines[1]).to.match(/^web +7 +bbbbbbb/);
    expect(lines.at(-2)).to.include('6 older releases');
  });

  it('take the diff of the lane that waits for approval, and of no lane among several', () => {
    expect(defaultLane(viewsWith(FEW).set, undefined)).to.equal('dns');
    expect(() => defaultLane(viewsWith(FEW).set, 1)).to.throw('--lane: web (SyncFailed), dns (Approval)');
    expect(defaultLane(viewWith({}), undefined)).to.equal(undefined);
  });
});
