import { expect } from 'chai';
import { rest, row, webhook } from './moves.ts';
import { regression } from './regression.ts';

describe('regression scripts: lanes', () => {
  regression('a restart writes nothing to a halted lane that a newer commit does not change', {
    setup: row,
    moves: [{ do: 'commit', lanes: [0], flaw: 'degraded' }, webhook, rest, { do: 'commit', lanes: [1] }, webhook],
    story: ['lane x: controller says Halted', 'commit c002', 'the controller is killed'],
    never: ['lane x: controller begins release 3'],
    syncs: 'app-a c001, app-b c002',
    rests: 'Halted (Degraded), app-a Degraded',
  });

  regression('an approval does not count for an Application that was dropped and comes back with another spec', {
    setup: { steps: [{ size: 2, approval: true }], lanes: 2 },
    moves: [{ do: 'leave', count: 2 }, rest, { do: 'restore' }, { do: 'template' }],
    story: ['the generator gives []', 'the template becomes'],
    never: ['gives app-a the spec'],
    syncs: '',
    rests: 'Waiting (Approval), app-a Approval, app-b Approval',
  });

  regression(
    'a lane that would prune everything halts without a sync, though it was never synced and a commit comes first',
    {
      setup: { adopted: true, prune: true, steps: [{ size: 2 }, { size: 2 }], lanes: 2 },
      moves: [{ do: 'template', flaw: 'empty' }, { do: 'run', steps: 5 }, { do: 'commit' }],
      story: [
        'lane x: controller begins release 2',
        'app-a reports OutOfSync at c001',
        'app-a would lose every resource',
      ],
      syncs: '',
      rests: 'Halted (WouldPruneAll), app-a WouldPruneAll, app-b WouldPruneAll',
    },
  );

  regression('a lane that would prune everything stays halted when Argo CD compares it with a newer commit', {
    setup: { adopted: true, prune: true, gitGenerator: true, steps: [{ size: 1 }], lanes: 3 },
    moves: [
      { do: 'template', flaw: 'empty' },
      { do: 'run', until: 'ended', app: 2 },
      { do: 'join', step: 2 },
    ],
    story: ['app-a would lose every resource', 'app-a reports OutOfSync at c001'],
    syncs: '',
    rests: 'Halted (WouldPruneAll), app-a WouldPruneAll, warning Unselected',
  });

  regression("the set's two statuses don't keep waking it in turn", {
    setup: { steps: [{ size: 3 }, { size: 4 }], lanes: 2 },
    moves: [
      { do: 'hold', app: 0, lane: 1 },
      { do: 'leave', app: 0, count: 3 },
      { do: 'leave', app: 0, count: 2 },
      { do: 'run', steps: 4, order: 7225 },
      { do: 'confirmDeletion' },
    ],
    story: ['app-d is gone', 'the controller is killed'],
    syncs: '',
    rests: 'Completed, warning EmptyStep, warning Deleting',
  });

  regression('a check that fails while no source can be resolved stays failed', {
    setup: { adopted: true, layout: 'byLane', steps: [{ size: 2, check: true }, { size: 2 }], lanes: 2 },
    early: true,
    moves: [
      { do: 'commit', flaw: 'errors', second: true },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'applied', order: 1 },
      { do: 'loseBranch' },
    ],
    story: ["the branch stable can't be resolved", 'the check of step 1 is Failed', "A source can't be pinned"],
    syncs: 'app-b c002',
    rests: 'Halted (SourceUnresolved)',
    atEnd: ({ clock }) => expect(clock.story().match(/the check of step 1 is Failed/g)).to.have.length(1),
  });

  const skipped: Script['moves'] = [
    { do: 'pause' },
    { do: 'commit', lanes: [0] },
    webhook,
    rest,
    { do: 'skip', app: 0 },
    rest,
    { do: 'resume' },
    rest,
  ];

  regression('a commit for another lane does not end a skip', {
    setup: { ...row, steps: [{ size: 4 }] },
    moves: [...skipped, { do: 'commit', lanes: [1] }, webhook],
    story: ['Skip app-a', 'lane x: controller says Completed', 'app-a reports OutOfSync at c002'],
    never: ['lane x: controller begins release 3'],
    syncs: 'app-c c001, app-b c002, app-d c002',
    rests: 'Completed, warning LeftBehind',
  });

  regression('a commit that changes only the skipped Application in its lane does', {
    setup: row,
    moves: [...skipped, { do: 'commit', lanes: [0] }, webhook],
    story: ['Skip app-a', 'lane x: controller says Completed', 'lane x: controller begins release 3'],
    syncs: 'app-a c002',
    rests: 'Completed',
  });

  regression('in a pipeline, a step with maxUpdate 0 and waves finishes if a person syncs each wave in its turn', {
    setup: { steps: [{ size: 2, maxUpdate: 0, waves: true }], adopted: true, pipeline: true },
    moves: [{ do: 'template' }],
    story: [
      'everything is fixed',
      'a person syncs app-a',
      'gives app-b the spec',
      'a person syncs app-b',
      'says Completed',
    ],
    syncs: '',
    rests: 'Waiting (ManualSync), app-a ManualSync',
  });

  regression('in a pipeline, an Application that joins as lanes are turned off takes a release of its own', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, pipeline: true },
    moves: [{ do: 'join', step: 1 }, { do: 'switchLanes' }],
    story: ['begins release 2 (Regrouped)', 'begins release 3 (Spec)', 'creates app-e'],
    syncs: 'app-e c000',
    rests: 'Completed',
  });

  regression('in a pipeline, a dropped Application that returns as lanes are turned off takes a release of its own', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, pipeline: true, requires: [[1, 0]] },
    order: 2781,
    moves: [{ do: 'leave', app: 0, count: 1 }, { do: 'run' }, { do: 'restore' }, { do: 'switchLanes' }],
    story: ['begins release 3 (Regrouped)', 'begins release 4 (Spec)'],
    syncs: '',
    rests: 'Completed',
  });

  regression('an Application that is generated while Git is down starts a release in its lane afterwards', {
    setup: { steps: [{ size: 4 }, { size: 2 }], lanes: 2 },
    moves: [
      { do: 'commit', only: [] },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'join', step: 1 },
      { do: 'gitOutage' },
      { do: 'run', steps: 5 },
    ],
    story: [
      'controller creates app-g',
      "A source can't be pinned",
      'lane x: controller begins release 2 (Spec) at c001',
    ],
    syncs: 'app-g c001',
    rests: 'Completed',
    syncsAfterFix: '',
  });

  regression("a restart keeps an Application that only its lane's earlier commit generates", {
    setup: { gitGenerator: true, steps: [{ size: 2 }, { size: 2 }], lanes: 2, finish: true, requires: [[1, 0]] },
    moves: [
      { do: 'leave', app: 1, count: 1 },
      { do: 'rest' },
      { do: 'pause' },
      { do: 'restore' },
      { do: 'template' },
      { do: 'rest' },
      { do: 'leave', app: 1, count: 3 },
    ],
    story: [
      'app-b is gone',
      'lane y: controller begins release 2',
      'the generator gives [app-a (step 1, e0)]',
      'the controller is killed',
    ],
    syncs: '',
    rests: 'Waiting (Paused), app-a Paused, app-b Paused, warning EmptyStep',
    syncsAfterFix: 'app-a c005, app-c c005, app-b c005, app-d c005',
  });

  regression(
    "under Finish, a lane keeps an Application that only its own release has, and no other lane's release brings it back",
    {
      setup: {
        gitGenerator: true,
        steps: [{ size: 2, approval: true }, { size: 2 }],
        lanes: 3,
        finish: true,
        requires: [[1, 0]],
      },
      moves: [
        { do: 'leave', app: 0, count: 2 },
        { do: 'rest' },
        { do: 'restore' },
        { do: 'rest' },
        { do: 'leave', app: 1, count: 3 },
      ],
      story: ['lane y: controller begins release 1', 'the generator gives [app-c (step 2, e0)]'],
      syncs: '',
      rests: 'Waiting (Approval), app-a Approval, app-b Approval, warning EmptyStep, warning UnmatchedPolicyStep',
      syncsAfterFix: 'app-c c005, app-a c005, app-d c005, app-b c005',
    },
  );

  regression('a fix goes first to an Application that a person has synced to the release whose check failed', {
    setup: { steps: [{ size: 2, check: true, waves: true }, { size: 2 }] },
    moves: [
      { do: 'commit', flaw: 'errors' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'syncByHand', app: 1 },
    ],
    story: ['the check of step 1 is Failed', 'a person syncs app-b to c001'],
    syncs: 'app-a c001',
    rests: 'Halted (CheckFailed)',
    syncsAfterFix: 'app-a c002, app-b c002, app-c c002, app-d c002',
  });

  regression('a rollback that meets a lost branch comes to rest', {
    setup: {
      adopted: true,
      layout: 'byLane',
      steps: [{ size: 2, maxFailures: 1 }, { size: 2 }, { size: 2 }],
      lanes: 2,
    },
    moves: [
      { do: 'commit', flaw: 'unrenderable', only: [1], second: true },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'webhook' },
      { do: 'run' },
      { do: 'loseBranch' },
      { do: 'run', steps: 2 },
      { do: 'rollbackTo', lane: 1 },
    ],
    story: ["the branch stable can't be resolved", 'Rollback to release 1', "A source can't be pinned"],
    syncs: '',
    rests: 'Halted (SourceUnresolved)',
    syncsAfterFix: 'app-a c003, app-c c003, app-e c003, app-b c004, app-d c004, app-f c004',
  });

  regression('a commit for other lanes starts no release in a lane whose sync is slow', {
    setup: {
      adopted: true,
      hooks: true,
      alone: true,
      steps: [{ size: 4, maxUpdate: 1 }, { size: 2 }, { size: 2 }],
      lanes: 3,
    },
    moves: [
      { do: 'template' },
      { do: 'webhook' },
      { do: 'run', until: 'applied', order: 5519 },
      { do: 'refresh', app: 1 },
      { do: 'refresh', app: 3 },
      { do: 'wait', seconds: 660 },
      { do: 'commit', lanes: [] },
      { do: 'refresh', app: 2 },
      { do: 'rest', order: 5310 },
    ],
    story: [
      'syncs app-b at c000',
      'commit c001',
      'app-b reports OutOfSync at c001',
      'lane y: controller says Completed: Release 2',
    ],
    syncs: 'app-a c000, app-b c000, app-c c000, app-d c000, app-e c000, app-f c000, app-g c000',
    rests: 'Completed',
    syncsAfterFix: '',
  });

  regression('a commit starts a release in a lane whose only Application was skipped before it was created', {
    setup: { steps: [{ size: 2, approval: true }, { size: 2 }], lanes: 3, createInOrder: true, requires: [[3, 1]] },
    early: true,
    moves: [
      { do: 'commit' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'skip', app: 0, lane: 1 },
    ],
    story: ['Skip app-b', 'lane y: controller begins release 2', 'creates app-b'],
    syncs: 'app-c c001',
    rests: 'Waiting (Approval), app-a Approval, warning LeftBehind',
    syncsAfterFix: 'app-c c002, app-b c002, app-a c002, app-d c002',
  });

  regression('an Application that was held after its check had failed gets the fix in the first wave', {
    setup: { steps: [{ size: 2, check: true, waves: true }, { size: 2 }], lanes: 2, lanesOff: true },
    moves: [
      { do: 'commit' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'commit', lanes: [1], flaw: 'errors' },
      { do: 'rest' },
      { do: 'hold', app: 1 },
    ],
    story: ['the check of step 1 is Failed', 'a person holds app-b', 'syncs app-b at c003'],
    syncs: 'app-a c001, app-b c001, app-b c002, app-c c002, app-d c002',
    rests: 'Completed',
    syncsAfterFix: 'app-a c003, app-b c003, app-c c003, app-d c003',
  });

  regression('a fix goes first to where a check has failed, though an unhold has opened an earlier wave', {
    setup: { steps: [{ size: 4, check: true, waves: true }, { size: 2 }, { size: 2 }], lanes: 2 },
    moves: [
      { do: 'commit', lanes: [0], flaw: 'errors' },
      { do: 'hold', app: 0 },
    ],
    story: ['the check of step 1 is Failed', 'syncs app-c at c002'],
    syncs: 'app-c c001',
    rests: 'Halted (CheckFailed), warning LeftBehind',
    syncsAfterFix: 'app-a c002, app-c c002, app-b c002, app-e c002, app-g c002, app-d c002, app-f c002',
  });

  regression('a step takes no release that lacks its only Application, though the next release fails', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 3, pipeline: true },
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run', until: 'refreshing', order: 8909 },
      { do: 'commit', lanes: [1], flaw: 'degraded' },
      { do: 'join', step: 2 },
    ],
    story: ['lane y: controller puts step 2 on release 2', 'app-b is Degraded'],
    syncs: 'app-a c001, app-b c001, app-c c001, app-d c001, app-b c002',
    rests: 'Halted (Degraded), app-b Degraded',
    syncsAfterFix: 'app-a c003, app-d c003, app-b c003, app-e c003, app-c c003',
  });

  regression('a check that has passed stays passed while a lost branch holds the next release', {
    setup: { layout: 'byLane', steps: [{ size: 3, soak: true, check: true }, { size: 2 }], lanes: 2, pipeline: true },
    moves: [
      { do: 'template' },
      { do: 'webhook' },
      { do: 'run', steps: 3, order: 1 },
      { do: 'template' },
      { do: 'run', steps: 1, order: 9105 },
      { do: 'loseBranch' },
    ],
    story: ['the check of step 1 is Passed', "A source can't be pinned", 'at rest'],
    syncs: 'app-a c000, app-c c000, app-b c001, app-a c000, app-c c000, app-e c000, app-e c000',
    rests: 'Halted (SourceUnresolved)',
    syncsAfterFix: 'app-b c001, app-d c001, app-d c001',
  });

  regression('a commit reaches a lane whose only Application was edited and synced by hand', {
    setup: { steps: [{ size: 1 }, { size: 1 }], lanes: 2 },
    moves: [
      { do: 'syncByHand', app: 0 },
      { do: 'editSpec', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'switchLaneLabel' },
    ],
    story: ['edits the spec of app-a', 'lane x: controller begins release 2 (Commit)'],
    syncs: '',
    rests: 'Completed, warning StepsNotOrdered, warning SyncedByHand, warning LaneChangeWaits',
    syncsAfterFix: 'app-a c001, app-b c001',
  });

  regression('an adopted last step that passed at a later commit is marked as unproven', {
    setup: { adopted: true, steps: [{ size: 2 }, { size: 2 }], lanes: 3, pipeline: true },
    early: true,
    moves: [
      { do: 'commit' },
      { do: 'run', until: 'refreshing', order: 2400 },
      { do: 'webhook' },
      { do: 'run', steps: 1 },
      { do: 'commit', lanes: [] },
      { do: 'run', until: 'refreshing' },
      { do: 'forcePush' },
      { do: 'failSync', app: 0, at: 'apply', times: 6 },
      { do: 'revert' },
    ],
    story: ['a force-push', 'app-a failed to sync'],
    syncs: 'app-a c001, app-c c001, app-c c003, app-a c003',
    rests: 'Halted (SyncFailed), app-a SyncFailed',
    syncsAfterFix: 'app-a c004, app-d c004, app-b c004, app-c c004',
  });

  regression('a commit for another lane does not bring back a rolled-back spec that changes no manifest', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2 },
    moves: [
      { do: 'template', inert: true },
      { do: 'rest' },
      { do: 'rollback', lane: 0 },
      { do: 'rest' },
      { do: 'commit', lanes: [1] },
      { do: 'webhook' },
    ],
    story: [
      'was rolled back (request 1). Push a revert or a fix. The next commit that changes the same Applications starts a new release. The release changed specs: revert that change before you edit them again',
      'commit c001',
      'at rest: Halted (RolledBack)',
    ],
    syncs: 'app-b c001, app-d c001',
    rests: 'Halted (RolledBack)',
    syncsAfterFix: 'app-b c002, app-d c002, app-a c002, app-c c002',
  });

  regression('another spec ends the rollback of one that changes no manifest', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2 },
    moves: [
      { do: 'template', inert: true },
      { do: 'rest' },
      { do: 'rollback', lane: 0 },
      { do: 'rest' },
      { do: 'commit', lanes: [1] },
      { do: 'webhook' },
      { do: 'rest' },
      { do: 'template', inert: true },
    ],
    story: [
      'was rolled back',
      'commit c001',
      'the template becomes',
      'lane x: controller begins release 3 (Spec)',
      'at rest: Completed',
    ],
    syncs: 'app-b c001, app-d c001',
    rests: 'Completed',
    syncsAfterFix: '',
  });
});
