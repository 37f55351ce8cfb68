import { expect } from 'chai';
import { verdictOn } from '../../../../controller/tools/cli/wait-verdict.ts';
import { child, FAILING_SET, NEW, OLD, pinned, release, START, viewWith } from '../view/fixtures.ts';

const endOf = (status, revision, children = []) => verdictOn(viewWith(status, children), children, revision).end;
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
    const end = (status, revision) => verdictOn(viewWith(status, [], FAILING_SET), [], revision).end;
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
