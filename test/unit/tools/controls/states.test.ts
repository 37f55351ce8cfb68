/** Every control in every state. The expected table is the one in the docs, so that the two can't part. */
import { expect } from 'chai';
import { readFileSync } from 'node:fs';
import { Refusal } from '../../../../controller/tools/controls/control.ts';
import { editFor } from '../../../../controller/tools/controls/edit.ts';
import { counts, NEW, release, standingsOf, START, status, stoppedBy, viewWith } from '../view/fixtures.ts';

/** dev has failed in step 1, step 2 needs approval, and a deletion waits to be confirmed. */
const failing = {
  ...{ phase: 'Halted', reason: 'SyncFailed', blockers: [{ name: 'dev', step: 1, reason: 'SyncFailed' }] },
  steps: [counts(1, { failed: 1 }), counts(2, { gates: ['approval'] })],
  standings: standingsOf('dev 1 SyncFailed', 'prod 2 EarlierStep'),
  heldDeletion: { token: 'abc', count: 12 },
  history: [release(1, NEW, { outcome: 'Completed' })],
};
const complete = { release: release(2, NEW, { completedAt: START }) };
const over = { step: undefined, blockers: [], steps: [counts(1), counts(2, { gates: ['approval'] })] };

const STATES = {
  'In flight': {},
  Paused: { paused: true },
  Held: { holds: [{ application: 'prod' }] },
  Aborted: { ...over, reason: 'Aborted', release: stoppedBy('Abort') },
  'Rolling back': { release: stoppedBy('Rollback') },
  'Rolled back': { ...over, reason: 'RolledBack', release: stoppedBy('Rollback') },
  Completed: { ...over, ...complete, phase: 'Completed', reason: 'Completed' },
  'Catching up': complete,
  'Set deleted': { setDeleted: true },
};

const CONTROLS = {
  pause: { action: 'pause' },
  resume: { action: 'resume' },
  hold: { action: 'hold', application: 'prod' },
  unhold: { action: 'unhold', application: 'prod' },
  approve: { action: 'approve', step: 2 },
  'approve --deletions': { action: 'approveDeletions' },
  'promote --app': { action: 'promote', application: 'prod', reason: 'fix' },
  'promote --step': { action: 'promote', step: 2, reason: 'fix' },
  skip: { action: 'skip', application: 'prod' },
  retry: { action: 'retry' },
  'retry --rollback': { action: 'retryRollback' },
  redeploy: { action: 'redeploy' },
  abort: { action: 'abort' },
  rollback: { action: 'rollback' },
};

function edit(control, state, spec = { paused: state.paused, holds: state.holds }) {
  return editFor(control, { spec, status: status({ ...failing, ...state }), now: 0 });
}

function cellOf(control, state) {
  // These two need something to undo.
  const undone = { resume: { paused: true }, unhold: { holds: [{ application: 'prod' }] } }[control.action];
  try {
    const { change, summary } = edit(control, { ...state, ...undone });
    if (change?.requests?.at(-1).action === 'RetryRollback') return 'retries rollback';
    if (summary.includes('rolls out again')) return 'redeploys';
    if (summary.includes('except what is held')) return 'the others';
    return summary.includes('once the rollout is resumed') ? 'on resume' : 'yes';
  } catch (error) {
    if (error instanceof Refusal) return 'no';
    throw error;
  }
}

const [[, ...columns], , ...rows] = /^\| Control +\| In flight[^]*?\n\n/m
  .exec(readFileSync('docs/reference/controls.md', 'utf8'))[0]
  .trim()
  .split('\n')
  .map((line) =>
    line
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.trim().replaceAll('`', '')),
  );

describe('the table of controls and states', () => {
  it('has every control and every state', () => {
    expect(columns).to.deep.equal(Object.keys(STATES));
    expect(rows.map(([name]) => name)).to.deep.equal(Object.keys(CONTROLS));
  });

  for (const [name, ...cells] of rows) {
    it(`is right about ${name}`, () => {
      const actual = columns.map((state) => `${state}: ${cellOf(CONTROLS[name], STATES[state])}`);
      expect(actual).to.deep.equal(columns.map((state, index) => `${state}: ${cells[index]}`));
    });
  }

  it('lets no suggestion of any state end a rollback, however late it is run', () => {
    const rollback = [{ action: 'Abort' }, { action: 'Rollback' }];
    const later = [
      { from: ['In flight', 'Paused', 'Held', 'Catching up', 'Rolling back'], release: stoppedBy('Rollback') },
      { from: ['Aborted'], release: release(2, NEW, { actions: rollback }) },
      { from: ['Rolled back'], release: stoppedBy('Rollback', 'Redeploy', 'Rollback') },
    ];
    for (const { from, release } of later) {
      const controls = from.flatMap((name) =>
        viewWith({ ...failing, ...STATES[name] }).suggestions.map(({ control }) => control),
      );
      expect(controls.map(({ action }) => action).join()).to.match(/retry|redeploy/);
      for (const state of ['Rolling back', 'Rolled back']) {
        const cells = controls.map((control) => cellOf(control, { ...STATES[state], release }));
        expect(cells, `${from} in ${state}`).not.to.include('redeploys');
      }
    }
  });
});
