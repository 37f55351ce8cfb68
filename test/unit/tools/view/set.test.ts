import { expect } from 'chai';
import { viewOf } from '../../../../controller/tools/view/set.ts';
import {
  child,
  degraded,
  counts,
  DELETED_SET,
  FAILING_SET,
  NEW,
  release,
  SET,
  standingsOf,
  status,
  stoppedBy,
  viewWith,
} from './fixtures.ts';

const commands = ({ suggestions }) =>
  suggestions.map(({ command }) => command.replace(/^rollingsync | -n argocd$/g, ''));
const reasons = ({ applications }) => applications.map(({ name, state, reason }) => `${name} ${state} ${reason}`);

describe('the view of a set', () => {
  it('has every Application, whether the planner, the cluster or both know it', () => {
    const standings = standingsOf(
      'queued 1 MaxUpdate',
      'broken 1 Degraded',
      'done 1 Passed',
      'far 2 Held',
      'unborn 2 EarlierStep',
    );
    const children = [
      ...['queued', 'done'].map((name) => child(name, 'dev')),
      child('broken', 'dev', { revision: NEW, health: 'Degraded' }),
      child('far', 'prod'),
      child('stray', 'lab'),
      child('gone', 'dev', { annotations: { 'rollingsync.dev/deletion': 'held' } }),
    ];
    const view = viewWith({ standings }, children);
    expect(reasons(view)).to.deep.equal([
      'broken Failed Degraded',
      'done Passed Passed',
      'queued Waiting MaxUpdate',
      'far Excused Held',
      'unborn Waiting EarlierStep',
      'stray Unselected Unselected',
      'gone Dropped DeletionHeld',
    ]);
    expect(view.applications[0]).to.deep.include({ message: degraded('broken'), revisions: [NEW], cluster: 'dev' });
  });

  it('does not show a revision as running that an Application was only compared with', () => {
    const [view] = viewWith({}, [child('dev', 'dev', { revision: NEW, sync: 'OutOfSync' })]).applications;
    expect(view.revisions).to.deep.equal([]);
  });

  it('suggests commands that are tied to the release and the deletion that it shows', () => {
    const steps = [counts(1), counts(2, { gates: ['approval'] })];
    const view = viewWith({
      reason: 'Approval',
      step: 2,
      steps,
      paused: true,
      heldDeletion: { token: 'abc', count: 12 },
    });
    expect(view.suggestions.map(({ command }) => command)).to.deep.equal([
      'rollingsync resume shop -n argocd',
      'rollingsync approve shop --step 2 --release 2 -n argocd',
      'rollingsync approve shop --deletions --token abc -n argocd',
    ]);
  });

  it('suggests no resume while the controller can take no control', () => {
    const suggested = (reason) =>
      viewWith({ phase: 'Halted', reason, paused: true }).suggestions.map(({ control }) => control.action);
    expect(suggested('Degraded')).to.include('resume');
    expect(suggested('StateUnreadable')).to.eql([]);
  });

  it('suggests approving a step that names its approvers, since the reader may be one of them', () => {
    const approvers = [{ users: ['ann', 'bob'], minimum: 2, approvedBy: [], missing: 2 }];
    const view = viewWith({
      reason: 'Approval',
      step: 2,
      steps: [counts(1), counts(2, { gates: ['approval'], approvers })],
    });
    expect(view.suggestions.map(({ control }) => control)).to.deep.equal([{ action: 'approve', step: 2, release: 2 }]);
  });

  it('suggests syncing a failed rollback again, and a redeploy only once the release has stopped', () => {
    const failed = { phase: 'Halted', reason: 'SyncFailed', history: [release(1, NEW, { outcome: 'Completed' })] };
    expect(commands(viewWith(failed))).to.deep.equal([
      'retry shop --release 2 --attempt 1',
      'rollback shop --release 2',
    ]);
    const undoing = { ...failed, release: stoppedBy('Rollback') };
    expect(commands(viewWith(undoing))).to.deep.equal(['retry shop --rollback --release 2 --attempt 2']);
    expect(commands(viewWith({ ...undoing, reason: 'RolledBack' }))).to.deep.equal([
      'redeploy shop --release 2 --attempt 2',
    ]);
  });

  it('forgets the approvals of an earlier attempt', () => {
    const actions = [
      { action: 'Approve', step: 1 },
      { action: 'Abort' },
      { action: 'Redeploy' },
      { action: 'Approve', step: 2 },
    ];
    expect(viewWith({ release: release(2, NEW, { actions }) }).release).to.deep.include({
      attempt: 3,
      approvedSteps: [2],
    });
  });

  it('is halted by a failing reconcile, whatever the rollout says and also without one', () => {
    const annotated = { ...SET, metadata: { ...SET.metadata, annotations: { 'rollingsync.dev/error': 'No quota.' } } };
    for (const set of [FAILING_SET, annotated]) {
      for (const view of [viewWith({ phase: 'Completed' }, [], set), viewOf({ set, children: [] })]) {
        expect(view).to.include({ phase: 'Halted', reason: 'ReconcileFailed', message: 'No quota.' });
      }
    }
  });

  it('shows what a deleted set has left, and the ways out', () => {
    const waits = { paused: true, holds: [{ cluster: 'prod' }], heldDeletion: { token: 'abc', count: 2 } };
    const children = [child('dev', 'dev'), child('prod', 'prod')];
    const view = viewWith({ phase: 'Waiting', reason: 'Paused', setDeleted: true, ...waits }, children, DELETED_SET);
    expect(view).to.deep.include({ setDeleted: true, reason: 'Paused', allowedRequests: [] });
    expect(reasons(view)).to.deep.equal(['dev Dropped Paused', 'prod Dropped Held']);
    expect(commands(view)).to.deep.equal([
      'resume shop',
      'unhold shop --cluster prod',
      'approve shop --deletions --token abc',
    ]);
    expect(viewWith({ phase: 'Completed' }, children, DELETED_SET)).to.include({
      phase: 'Unknown',
      reason: 'SetDeleted',
    });
  });

  it('ignores the rollout of an earlier set with the same name', () => {
    const guard = JSON.stringify({ format: 1, uid: 'earlier', rolloutUid: 'rollout' });
    for (const metadata of [
      { ownerReferences: [{ kind: 'ApplicationSet', uid: 'earlier' }] },
      { uid: 'rollout', annotations: { 'rollingsync.dev/guarded-set': guard } },
    ]) {
      const view = viewOf({ set: SET, rollout: { metadata, status: status({ phase: 'Completed' }) }, children: [] });
      expect(view).to.include({ phase: 'Unknown', reportedBy: 'ApplicationSet' });
    }
  });

  it('names the failure behind a step that the stock controller only calls Progressing', () => {
    const applicationStatus = [{ application: 'dev', step: '1', status: 'Progressing' }];
    const set = { ...SET, status: { conditions: [{ type: 'ResourcesUpToDate' }], applicationStatus } };
    const view = viewOf({ set, children: [child('dev', 'dev', { health: 'Degraded' }), child('prod', 'prod')] });
    expect(view).to.include({ phase: 'Halted', step: 1, message: `Step 1: ${degraded('dev')}` });
  });
});
