import { expect } from 'chai';
import { commandFor, Refusal } from '../../../../controller/tools/controls/control.ts';
import { editFor, editForAll } from '../../../../controller/tools/controls/edit.ts';
import { counts, NEW, OLD, standingsOf, START, status, stoppedBy } from '../view/fixtures.ts';

const waiting = {
  phase: 'Waiting',
  reason: 'Approval',
  step: 2,
  steps: [counts(1), counts(2, { gates: ['approval'] })],
};
const heldDeletion = { token: 'abc', count: 12 };
const edit = (control, state = {}, spec = {}) =>
  editFor(control, {
    spec,
    status: status({ standings: standingsOf('dev 1 Syncing'), observedGeneration: 1, ...state }),
    signer: { user: 'ops', groups: ['on-call'] },
    now: Date.parse(START),
  });

describe('a control', () => {
  it('names the release, the attempt, the open step, the time and the person', () => {
    const signature = { by: 'ops', user: 'ops', reason: 'ok' };
    expect(JSON.parse(JSON.stringify(edit({ action: 'approve', reason: 'ok' }, waiting).change))).to.deep.equal({
      requests: [{ action: 'Approve', step: 2, release: 2, attempt: 1, at: START, ...signature }],
    });
  });

  it("keeps another person's request until the controller has seen it, and their approval after that", () => {
    const theirs = { action: 'Approve', step: 2, release: 2, user: 'other' };
    const requests = [theirs, { ...theirs, attempt: 7 }, { ...theirs, release: 1 }];
    const kept = (observedGeneration) =>
      edit({ action: 'approve' }, { ...waiting, observedGeneration }, { requests }).change.requests.slice(0, -1);
    expect(kept(0)).to.deep.equal(requests.slice(0, 2));
    expect(kept(1)).to.deep.equal([theirs]);
  });

  it('drops the requests that are void or repeated, and keeps the others', () => {
    const kept = [
      { action: 'Skip', application: 'dev', release: 2 },
      { action: 'ApproveDeletions', token: 'abc' },
    ];
    const stale = [
      { action: 'Abort', release: 1 },
      { action: 'Abort', release: 2, attempt: 7 },
      { action: 'ApproveDeletions', token: 'old' },
      { action: 'Retry', release: 2, at: 'before' },
    ];
    const { requests } = edit(
      { action: 'retry' },
      { phase: 'Halted', heldDeletion },
      { requests: [...stale, ...kept] },
    ).change;
    expect(requests.slice(0, -1)).to.deep.equal(kept);
    expect(requests.at(-1)).to.include({ action: 'Retry', at: START });
  });

  it('changes nothing where the spec already says so, and lifts only the named hold', () => {
    const holds = [{ application: 'dev' }, { cluster: 'dev' }];
    expect(edit({ action: 'pause' }, {}, { paused: true }).change).to.equal(undefined);
    expect(edit({ action: 'hold', application: 'dev' }, {}, { holds }).change).to.equal(undefined);
    expect(edit({ action: 'unhold', cluster: 'dev' }, {}, { holds }).change.holds).to.deep.equal([holds[0]]);
  });

  it('takes several subjects in one edit, or none of them', () => {
    const all = (...clusters) =>
      editForAll(
        clusters.map((cluster) => ({ action: 'hold', cluster })),
        { spec: {}, status: status(), clusters: new Set(['eu', 'us']) },
      );
    expect(all('eu', 'us').change.holds.map(({ cluster }) => cluster)).to.deep.equal(['eu', 'us']);
    expect(() => all('eu', 'mars')).to.throw(Refusal, 'no cluster "mars"');
  });

  it('passes the revisions of a promotion on, and only checks those of another request', () => {
    const [promotion] = edit({ action: 'promote', step: 1, reason: 'fix', revisions: [OLD] }).change.requests;
    expect(promotion.revisions).to.deep.equal([OLD]);
    expect(edit({ action: 'abort', revisions: [NEW.slice(0, 7)] }).change.requests[0]).not.to.have.property(
      'revisions',
    );
  });

  const refusals = [
    [{ action: 'approve', release: 1 }, waiting, 'the current release is 2, not 1'],
    [{ action: 'approve' }, {}, 'step 1 needs no approval'],
    [{ action: 'approve', step: 3 }, waiting, 'there is no step 3'],
    [{ action: 'approve', step: 1 }, waiting, 'already past step 1'],
    [{ action: 'approveDeletions' }, {}, 'no deletion is held'],
    [{ action: 'approveDeletions', token: 'old' }, { heldDeletion }, 'the held deletion has changed'],
    [{ action: 'promote', reason: 'fix' }, {}, 'name either a step or an Application'],
    [{ action: 'promote', step: 1 }, {}, 'needs a reason'],
    [{ action: 'skip', application: 'qa' }, {}, 'no Application "qa"'],
    [{ action: 'hold' }, {}, 'name either an Application or a cluster'],
    [{ action: 'unhold', application: 'dev' }, {}, 'there is no hold on dev'],
    [{ action: 'retry' }, {}, 'nothing has failed'],
    [
      { action: 'abort' },
      { phase: 'Completed', release: { ...stoppedBy(), completedAt: START } },
      'release 2 is complete',
    ],
    [{ action: 'rollback' }, { reason: 'RolledBack', release: stoppedBy('Rollback') }, 'already rolled back'],
    [{ action: 'rollback', attempt: 1 }, { release: stoppedBy('Abort') }, 'aborted, rolled back or redeployed since'],
    [{ action: 'approve', revisions: [NEW, OLD] }, waiting, 'release 2 is at bbbbbbb, not aaaaaaa'],
    [{ action: 'rollback' }, { release: undefined }, 'no release has begun'],
  ] as const;
  for (const [control, state, message] of refusals) {
    it(`is refused with "${message}"`, () => expect(() => edit(control, state)).to.throw(Refusal, message));
  }

  it('reads as a command that a shell takes literally', () => {
    const control = { action: 'promote', application: 'dev', reason: "it's $(urgent)" };
    expect(commandFor({ namespace: 'argocd', name: 'shop' }, control)).to.equal(
      String.raw`rollingsync promote shop --app dev --reason 'it'\''s $(urgent)' -n argocd`,
    );
  });
});
