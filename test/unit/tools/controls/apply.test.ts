import { expect } from 'chai';
import { ApiError } from '../../../../controller/kube/api.ts';
import { requestId } from '../../../../controller/rollout/release/requests.ts';
import { answerIn, answerTo } from '../../../../controller/tools/controls/answer.ts';
import { applyControls } from '../../../../controller/tools/controls/apply.ts';
import { NEW, OLD, release, SET, standingsOf, START, status, stoppedBy, viewWith } from '../view/fixtures.ts';

const ref = { namespace: 'argocd', name: 'shop' };
const metadata = { uid: 'rollout', generation: 1, ownerReferences: [{ kind: 'ApplicationSet', uid: 'set' }] };
const promote = (application, more = {}) => ({ action: 'promote', application, reason: 'fix', ...more });

/** The rollout has each of `states` in turn, and a write conflicts until it has the last. */
function apply(controls, states = [{}], { seen = undefined, set = SET } = {}) {
  const api = {
    get: async ({ resource }) =>
      resource.kind === SET.kind ? (set ?? undefined) : { metadata, status: status(states[0]) },
    patch: async (_ref, { spec }) => {
      if (states.length === 1) return { metadata, spec };
      states.shift();
      throw new ApiError(409, 'conflict');
    },
  };
  return applyControls(api, ref, controls, { seen }).catch((error) => error.message);
}

describe('an edit', () => {
  it('has a request for each control', async () => {
    const { requests, summary } = await apply([promote('dev'), promote('prod')]);
    expect(requests.map(({ application }) => application)).to.deep.equal(['dev', 'prod']);
    expect(summary).to.equal('dev promoted; prod promoted');
  });

  it('still means the state that it first read, after a conflict', async () => {
    const rollingBack = { reason: 'SyncFailed', release: stoppedBy('Rollback') };
    const rolledBack = { ...rollingBack, reason: 'RolledBack' };
    expect(await apply([{ action: 'retry' }], [rollingBack, rolledBack])).to.equal('release 2 is rolled back');
    expect(await apply([{ action: 'retry' }], [{ phase: 'Halted' }, rolledBack])).to.include(
      'rolled back or redeployed',
    );
  });

  it('is refused on another set or release than the one that was seen', async () => {
    const seen = { uid: 'set', startedAt: START };
    const [abort, resume] = [[{ action: 'abort', release: 2 }], [{ action: 'resume' }]];
    expect(await apply(abort, [{}], { seen })).to.include({ changed: true });
    expect(await apply(abort, [{}], { seen: { ...seen, startedAt: 'earlier' } })).to.include('the same number');
    expect(await apply(resume, [{}], { seen: { uid: 'earlier' } })).to.include('deleted and made again');
    expect(await apply(resume, [{}], { seen: { uid: 'set' }, set: null })).to.include('has been deleted since');
    expect(await apply(resume, [{}], { set: { metadata: { uid: 'later' } } })).to.include('yet to take up the new one');
  });

  it('is refused for a step that has other Applications than were seen', async () => {
    const shown = { standings: standingsOf('dev 1 Syncing', 'eu 2 EarlierStep') };
    const seen = { uid: 'set', startedAt: START, members: viewWith(shown).steps[1].members };
    const press = (...lines: string[]) =>
      apply([promote(undefined, { step: 2 })], [{ standings: standingsOf(...lines) }], { seen });
    expect(await press('dev 1 Passed', 'qa 1 Syncing', 'eu 2 Approval')).to.include({ changed: true });
    expect(await press('dev 1 Syncing', 'eu 2 EarlierStep', 'us 2 EarlierStep')).to.include('step 2 have changed');
  });
});

describe('the answer to an edit', () => {
  const answer = (applied, state) => answerIn({ metadata, status: status(state) }, applied);
  const ids = ({ requests }) => requests.map(requestId);

  it('is not taken from a restored status, which names a generation that the object has not had', async () => {
    const applied = await apply([{ action: 'pause' }]);
    const outcomeAt = (observedGeneration) =>
      answerIn(
        { metadata: { ...metadata, generation: applied.generation }, status: status({ observedGeneration }) },
        applied,
      ).outcome;
    expect([applied.generation, applied.generation + 2].map(outcomeAt)).to.eql(['Taken', 'Pending']);
  });

  it('names the commit of the release that took a promotion', async () => {
    const applied = await apply([promote('prod')]);
    const begun = release(3, OLD, { actions: [{ action: 'Promote', id: ids(applied)[0] }] });
    expect(answer(applied, { release: begun })).to.include({ message: 'prod promoted (release 3, at aaaaaaa)' });
  });

  it('says why a request is void, and which one was not', async () => {
    const applied = await apply([promote('dev', { revisions: [OLD] }), promote('prod', { revisions: [OLD] })]);
    const voidRequests = ids(applied);
    const why = (current) => {
      const { outcome, message } = answer(applied, { release: current });
      expect(outcome).to.equal('Void');
      return message;
    };
    expect(why(release(3, NEW))).to.include('release 3, at bbbbbbb, has begun since');
    expect(why({ ...stoppedBy('Rollback'), voidRequests })).to.include('rolled back or redeployed since');
    expect(why(release(2, NEW, { voidRequests }))).to.include('aaaaaaa is neither that nor the newest');
    const half = { voidRequests: voidRequests.slice(1), actions: [{ action: 'Promote', id: voidRequests[0] }] };
    expect(why(release(2, NEW, half))).to.include('It did take effect for dev');
  });

  it('is pending while a fault of the set keeps the controller from the request', async () => {
    const halted = { phase: 'Halted', reason: 'StateUnreadable', message: 'The ledger is unreadable.' };
    expect(answer(await apply([{ action: 'abort' }]), halted)).to.include({
      outcome: 'Pending',
      message: halted.message,
    });
  });

  it('names the error of a reconcile that keeps failing', async () => {
    const set = { ...SET, metadata: { annotations: { 'rollingsync.dev/error': 'The write is refused.' } } };
    const api = {
      get: async ({ resource }) => (resource.kind === SET.kind ? set : { metadata, status: status() }),
      unqueued: () => ({ list: async () => [] }),
      transport: { serverClockAheadMs: 0 },
    };
    const applied = { ...(await apply([{ action: 'pause' }])), generation: 2 };
    expect(await answerTo(api, applied, 0)).to.include({ outcome: 'Pending', message: 'The write is refused.' });
  });

  it('is no failure when the rollout of a deleted set has gone with its last Application', async () => {
    const pause = [{ action: 'pause' }];
    expect(answerIn(undefined, await apply(pause, [{}], { set: null })).outcome).to.equal('Taken');
    expect(answerIn(undefined, await apply(pause)).outcome).to.equal('Void');
  });
});
