import { expect } from 'chai';
import { verdictOn } from '../../../../controller/tools/cli/wait-verdict.ts';
import {
  child,
  counts,
  FAILING_SET,
  NEW,
  OLD,
  pinned,
  release,
  standingsOf,
  START,
  viewWith,
} from '../view/fixtures.ts';

const endOf = (status, revision, children = []) => verdictOn(viewWith(status, children), children, { revision }).end;
const completed = (more = {}) => ({
  phase: 'Completed',
  step: undefined,
  release: release(1, OLD, { completedAt: START, ...more }),
});
const after = (outcome) => ({ history: [release(1, OLD, { outcome, finishedAt: START })] });

describe('what wait concludes', () => {
  it('takes neither the success nor the halt of another revision for its own', () => {
    expect(endOf(completed(), NEW)).to.equal(undefined);
    expect(endOf({ phase: 'Halted', release: release(1, OLD) }, NEW)).to.equal(undefined);
    expect(endOf(completed(), OLD.slice(0, 7).toUpperCase())).to.equal('done');
  });

  it('names the holds that keep a commit from starting a release', () => {
    const view = viewWith({ ...completed(), standings: standingsOf('dev 1 Held', 'prod 2 Held') });
    expect(verdictOn(view, [], { revision: NEW }).message).to.include('A hold keeps new commits from dev, prod.');
    expect(verdictOn(view, [], { revision: NEW, step: 1 }).message).to.include('from dev.');
  });

  it('is halted by state that the controller cannot read, also while a control is pending', () => {
    const ends = ['StateUnreadable', 'Degraded'].map((reason) => {
      const view = { ...viewWith({ phase: 'Halted', reason }), upToDate: false };
      return verdictOn(view, [], {}).end;
    });
    expect(ends).to.eql(['halted', undefined]);
  });

  it('is halted by an invalid policy while a control is pending, unless the set has changed too', () => {
    const ends = [
      ['InvalidPolicy', 1],
      ['InvalidPolicy', 0],
      ['Degraded', 1],
    ].map(([reason, observedSetGeneration]) => {
      const view = viewWith({ phase: 'Halted', reason, observedGeneration: 0, observedSetGeneration });
      return [view.upToDate, verdictOn(view, [], {}).end];
    });
    expect(ends).to.eql([
      [false, 'halted'],
      [false, undefined],
      [false, undefined],
    ]);
  });

  it('is halted by a rollback that holds the commit back, once that is decided', () => {
    const ahead = [child('dev', 'dev', { revision: NEW, sync: 'OutOfSync' })];
    const ends = ['Rendering', 'SameManifests', 'RenderingFailed'].map((reason) => {
      const status = { phase: 'Halted', release: release(1, OLD, { heldBack: { reason, revisions: [NEW] } }) };
      return [endOf(status, NEW, ahead), endOf(status, undefined, ahead)];
    });
    expect(ends).to.eql([
      [undefined, undefined],
      ['halted', 'halted'],
      ['halted', 'halted'],
    ]);
  });

  it('ends with --step when that step has passed, also if a later one fails, but not after a rollback', () => {
    const end = (status, step, revision = NEW) => verdictOn(viewWith(status), [], { revision, step }).end;
    const steps = [counts(1, { passed: 1 }), counts(2)];
    expect([end({ step: 1 }, 1), end({ step: 2, steps }, 1), end({ step: 2, steps }, 2)]).to.eql([
      undefined,
      'done',
      undefined,
    ]);
    expect([1, 2].map((step) => end({ phase: 'Halted', step: 2, steps }, step))).to.eql(['done', 'halted']);
    const reached = [1, 2].map((step) => ({ step, startedAt: START }));
    const past = (outcome) => ({ history: [release(1, OLD, { outcome, finishedAt: START, steps: reached })] });
    expect([end(past('Superseded'), 1, OLD), end(past('Superseded'), 2, OLD), end(past('RolledBack'), 1, OLD)]).to.eql([
      'done',
      'superseded',
      'halted',
    ]);
  });

  it('ends with --step for a commit that changes nothing up to that step', () => {
    const idle = 'c'.repeat(40);
    const status = {
      phase: 'Waiting',
      step: 2,
      steps: [counts(1, { passed: 1 }), counts(2)],
      standings: standingsOf('dev 1 Passed', 'prod 2 Approval'),
    };
    const children = [
      child('dev', 'dev', { revision: idle }),
      child('prod', 'prod', { revision: idle, sync: 'OutOfSync' }),
    ];
    const ends = (more, apps) =>
      [1, 2].map((step) => verdictOn(viewWith({ ...status, ...more }, apps), apps, { revision: idle, step }).end);
    expect(ends({}, children)).to.eql(['done', undefined]);
    expect(ends({ release: release(2, NEW, { unchangedAt: [idle] }) }, [])).to.eql(['done', undefined]);
  });

  it('counts a commit as rolled out once a release that contains it has passed', () => {
    const [skipped, containing] = ['c'.repeat(40), new Set([NEW])];
    const end = (status, revision) => verdictOn(viewWith(status), [], { revision, containing }).end;
    const done = { phase: 'Completed', step: undefined, release: release(2, NEW, { completedAt: START }) };
    expect([end({}, skipped), end({ phase: 'Halted' }, skipped), end(done, skipped)]).to.eql([
      undefined,
      'halted',
      'done',
    ]);
    expect(end(after('Superseded'), OLD)).to.equal('superseded');
    expect(['Superseded', 'Halted', 'RolledBack'].map((outcome) => end({ ...done, ...after(outcome) }, OLD))).to.eql([
      'done',
      'done',
      'halted',
    ]);
    expect(verdictOn(viewWith(done), [], { revision: skipped, containing: new Set() }).end).to.equal(undefined);
  });

  it('takes a chart version only whole', () => {
    expect(endOf(completed({ sources: pinned('1.2.30') }), '1.2.3')).to.equal(undefined);
    expect(endOf(completed({ sources: pinned('1.2.3') }), '1.2.3')).to.equal('done');
  });

  it('tells how a past release ended', () => {
    const ends = ['Completed', 'Halted', 'RolledBack', 'Superseded'].map((outcome) => endOf(after(outcome), OLD));
    expect(ends).to.deep.equal(['done', 'halted', 'halted', 'superseded']);
  });

  it('follows the newest release of the revision', () => {
    expect(endOf({ ...after('Completed'), release: release(2, OLD) }, OLD)).to.equal(undefined);
  });

  it('is halted by a failing reconcile, unless the release has ended before', () => {
    const end = (status, revision) => verdictOn(viewWith(status, [], FAILING_SET), [], { revision }).end;
    expect([end(completed()), end(completed(), NEW), end({ observedSetGeneration: 0 })]).to.deep.equal([
      'halted',
      'halted',
      'halted',
    ]);
    expect(end(after('Completed'), OLD)).to.equal('done');
  });

  it('goes on while the controller or the release is behind what is known', () => {
    expect(endOf({ ...completed(), observedSetGeneration: 0 }, undefined)).to.equal(undefined);
    expect(endOf(completed(), undefined, [child('dev', 'dev', { revision: NEW, sync: 'OutOfSync' })])).to.equal(
      undefined,
    );
    expect(endOf(completed(), undefined, [child('dev', 'dev', { sync: 'OutOfSync' })])).to.equal('done');
  });
});
