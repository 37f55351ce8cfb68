import { expect } from 'chai';
import { commit, one, run, stall, webhook } from './moves.ts';
import { regression } from './regression.ts';

describe('regression scripts: faults of the API server and of Argo CD', () => {
  regression('an ApplicationSetRollout that is recreated gets its whole status at once', {
    setup: one,
    moves: [webhook, { do: 'deleteRollout' }],
    story: ['deletes the ApplicationSetRollout', 'begins release 1', 'says Completed', 'Argo CD polls Git'],
    syncs: '',
    rests: 'Completed',
  });

  regression('a restart writes nothing while the generator fails', {
    setup: { steps: [{ size: 1 }, { size: 2 }, { size: 3 }] },
    early: true,
    moves: [
      { do: 'template' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing', order: 321 },
      { do: 'breakGenerator' },
    ],
    story: [
      'says Completed: Release 1',
      'the generator breaks',
      'says Halted: spec.generators[0]',
      'controller is killed',
      'controller starts',
    ],
    syncs: 'app-a c000, app-b c000, app-c c000, app-d c000, app-e c000, app-f c000',
    rests: 'Halted (GenerationFailed)',
  });

  regression('Argo CD is reminded of an overlooked refresh that the rollout waits for, however old it is', {
    setup: { steps: [{ size: 1 }, { size: 1 }] },
    moves: [
      { do: 'template' },
      { do: 'fault', fault: 'overlooked', on: 'any' },
      { do: 'run', steps: 3, order: 2239 },
      { do: 'wait', seconds: 660 },
    ],
    story: ['app-a is overlooked', '660 s pass', 'controller patches app-a', '(refreshed)'],
    syncs: 'app-a c000, app-b c000',
    rests: 'Completed',
  });

  regression("a write to the set's status that lands late does not undo a later one", {
    setup: { steps: [{ size: 1 }, { size: 1 }], alone: true },
    moves: [
      { do: 'commit', extra: true },
      { do: 'refresh', app: 0 },
      { do: 'run', steps: 1 },
      { do: 'fault', fault: 'refused', on: 'application' },
      { do: 'commit' },
      { do: 'forcePush' },
      { do: 'fault', fault: 'late', on: 'any' },
      { do: 'join', step: 3 },
      { do: 'rollback' },
      { do: 'run', until: 'refreshing', order: 1 },
    ],
    story: [
      'FAULT refused: create applications/app-c',
      'FAULT late: patch applicationsets/set',
      'controller creates app-c',
    ],
    syncs: '',
    rests: 'Completed, warning Unselected, warning Leftovers',
    atEnd: ({ set }) =>
      expect(set.status.conditions.find(({ type }) => type === 'RolloutProgressing')).to.include({
        status: 'False',
        reason: 'Completed',
      }),
  });

  regression('a status that lands after its write was given up is corrected', {
    setup: { steps: [{ size: 1, maxUpdate: 0 }, { size: 1 }, { size: 1 }] },
    moves: [
      { do: 'commit', only: [] },
      { do: 'refresh', app: 0 },
      { do: 'run', steps: 1 },
      { do: 'fault', fault: 'late', on: 'any', skip: 4 },
      { do: 'commit' },
      { do: 'run', steps: 1 },
      { do: 'webhook' },
      { do: 'run', until: 'refreshing', order: 1 },
      { do: 'revert' },
      { do: 'webhook' },
      { do: 'revert' },
      { do: 'run', until: 'refreshing' },
    ],
    story: ['FAULT late: replace applicationsetrollouts/set', 'says Waiting: Step 1: app-a waits to be synced by hand'],
    syncs: '',
    rests: 'Waiting (ManualSync), app-a ManualSync',
  });

  regression('a completion that could not be stored is not announced once it is untrue', {
    setup: one,
    moves: [
      commit,
      webhook,
      { do: 'run', until: 'ended' },
      stall('controller'),
      run,
      { do: 'fault', fault: 'refused', on: 'rollout' },
      { do: 'run', steps: 1 },
      { do: 'syncByHand', to: 1 },
    ],
    story: [
      'app-a reports Synced at c001, Healthy',
      'FAULT refused: replace applicationsetrollouts/set',
      'a person syncs app-a to c000',
      'app-a was synced by hand',
    ],
    never: ['says Completed: Release 2'],
    syncs: 'app-a c001',
    rests: 'Halted (SyncedByHand), app-a SyncedByHand, warning SyncedByHand',
  });

  regression("a comparison right after a sync is not believed, since Argo CD's cache may lag", {
    setup: { steps: [{ size: 1 }, { size: 1, approval: true }, { size: 1 }] },
    order: 4507,
    moves: [
      { do: 'template' },
      { do: 'run', until: 'refreshing', app: 1 },
      { do: 'rollback' },
      { do: 'lag', app: 0 },
      { do: 'run', steps: 6 },
      { do: 'template', back: true },
      { do: 'revert' },
    ],
    story: [
      'Argo CD will be late',
      'controller syncs app-a at c000',
      'app-a ends its sync',
      'app-a reports OutOfSync at c000, Healthy',
      'controller refreshes app-a',
      'says Completed: Release 3',
    ],
    syncs: 'app-a c000, app-a c000',
    rests: 'Completed',
  });

  regression('Argo CD is reminded of a refresh that it has overlooked for longer than the deadline', {
    setup: { steps: [{ size: 1, deadline: true }, { size: 1 }, { size: 1 }], layout: 'stable', gitGenerator: true },
    moves: [
      { do: 'fault', fault: 'overlooked', on: 'any' },
      { do: 'template' },
      { do: 'midReconcile', calls: 8, move: { do: 'wait', seconds: 660 } },
      { do: 'run', steps: 6 },
    ],
    story: ['app-a is overlooked', '660 s pass', 'app-a has missed its deadline', 'controller syncs app-a at c000'],
    syncs: 'app-a c000, app-b c000, app-c c001',
    rests: 'Completed',
  });

  regression('a sync that got no answer is not sent again once a sibling has failed', {
    setup: { steps: [{ size: 2 }, { size: 1 }, { size: 1 }], hooks: true },
    moves: [
      { do: 'template', flaw: 'degraded' },
      { do: 'refresh', app: 0 },
      { do: 'run', steps: 5 },
      { do: 'revert' },
      { do: 'fault', fault: 'late', on: 'sync' },
      { do: 'run', until: 'applied' },
    ],
    story: ['FAULT late: patch applications/app-a', 'controller syncs app-b at c000', 'app-b is really Degraded'],
    syncs: 'app-b c000, app-b c001',
    rests: 'Halted (SyncFailed), app-b SyncFailed',
  });

  regression('a deleted ApplicationSetRollout that the cache still shows is not made an owner again', {
    setup: { ...one, reverse: true },
    moves: [{ do: 'deleteRollout' }, stall('watch applicationsetrollouts'), run],
    story: [
      'deletes the ApplicationSetRollout',
      'takes an owner off applications/app-a',
      'changes the deletion marks of app-a',
      '"watch applicationsetrollouts" goes on',
    ],
    syncs: '',
    rests: 'Completed',
  });

  regression('a snapshot whose write has failed is stored with that of the next release', {
    setup: { steps: [{ size: 1 }, { size: 1 }] },
    moves: [
      { do: 'fault', fault: 'killedBefore', on: 'any', blind: true },
      { do: 'syncByHand' },
      { do: 'run', steps: 3 },
      { do: 'commit', flaw: 'degraded' },
      { do: 'run', until: 'queued' },
      { do: 'revert' },
      { do: 'run', steps: 1 },
    ],
    story: ['FAULT killedBefore', 'begins release 2', 'begins release 3'],
    syncs: 'app-a c001, app-a c002',
    rests: 'Completed',
  });

  regression('a sync that is terminated in a later try may have applied resources in an earlier one', {
    setup: { hooks: true, steps: [{ size: 2, maxUpdate: 1, maxFailures: 1 }, { size: 2 }], lanes: 2, pipeline: true },
    moves: [
      { do: 'commit', flaw: 'degraded' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'maxUpdate', step: 1 },
      { do: 'run' },
      { do: 'commit', lanes: [1], flaw: 'unrenderable' },
      { do: 'webhook' },
      { do: 'drift', app: 1 },
    ],
    story: ['app-b will retry', 'app-b drifts', 'terminates the sync of app-b'],
    syncs: 'app-a c001, app-c c001, app-b c001, app-d c001',
    rests: 'Halted (SyncFailed), app-c SyncFailed, app-d ComparisonFailed, warning LeftBehind',
    syncsAfterFix: 'app-a c003, app-c c003, app-b c003, app-d c003',
  });

  regression(
    "a commit that can't be rendered starts a release, though Argo CD's report is the same as during an outage",
    {
      setup: { layout: 'byLane', steps: [{ size: 2 }, { size: 2 }], lanes: 2 },
      moves: [
        { do: 'loseBranch' },
        { do: 'webhook' },
        { do: 'run', steps: 7 },
        { do: 'loseBranch' },
        { do: 'run', until: 'refreshing' },
        { do: 'commit', lanes: [1], flaw: 'unrenderable', second: true },
      ],
      story: ['app-b reports Unknown', 'commit c002', 'lane y: controller begins release 2'],
      syncs: '',
      rests: 'Halted (ComparisonFailed), app-b ComparisonFailed',
      syncsAfterFix: 'app-a c003, app-c c003, app-b c002, app-b c004, app-d c004',
    },
  );

  regression('a status that lands late still finds its snapshot', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, requires: [[1, 0]] },
    moves: [
      { do: 'template' },
      { do: 'webhook' },
      { do: 'run', steps: 1 },
      { do: 'fault', fault: 'late', on: 'lane' },
      { do: 'run', steps: 7, order: 1 },
      { do: 'commit', lanes: [] },
      { do: 'run', steps: 2, order: 6123 },
    ],
    story: ['FAULT late', 'commit c001', 'lane x: controller begins release 2 (Spec) at c000'],
    syncs: 'app-a c000, app-c c000, app-b c000, app-d c000',
    rests: 'Completed',
    syncsAfterFix: '',
  });

  regression('the status names what an earlier failed sync has applied', {
    setup: { steps: [{ size: 2, waves: true }, { size: 2 }], hooks: true },
    moves: [
      { do: 'commit', flaw: 'degraded' },
      { do: 'webhook' },
      { do: 'run', until: 'refreshing' },
      { do: 'refresh', app: 0 },
      { do: 'commit', flaw: 'rejected' },
      { do: 'run' },
      { do: 'commit', only: [] },
    ],
    story: ['app-a applies c001', 'syncs app-a at c002', 'syncs app-a at c003'],
    syncs: 'app-a c001, app-a c002, app-a c003',
    rests: 'Halted (SyncFailed), app-a SyncFailed',
    syncsAfterFix: 'app-a c004, app-b c004, app-c c004, app-d c004',
  });

  regression('a stored release that could not be written, and is no longer needed, is given up', {
    setup: { steps: [{ size: 2 }, { size: 2 }] },
    moves: [
      { do: 'fault', fault: 'refused', on: 'any' },
      { do: 'template' },
      { do: 'refresh', app: 0 },
      { do: 'breakGenerator' },
      { do: 'pause' },
      { do: 'run', steps: 5, order: 8299 },
    ],
    story: ['FAULT refused: create releasesnapshots', 'says Halted'],
    syncs: '',
    rests: 'Halted (GenerationFailed)',
    syncsAfterFix: 'app-a c001, app-b c001, app-c c001, app-d c001',
  });
});
