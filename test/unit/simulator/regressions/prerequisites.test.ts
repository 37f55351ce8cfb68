import { run, webhook } from './moves.ts';
import { regression } from './regression.ts';

describe('regression scripts: prerequisites', () => {
  regression('a held prerequisite that the release does not change holds nothing up', {
    setup: { steps: [{ size: 1 }, { size: 2 }], pinned: true, requires: [[2, 1]] },
    moves: [{ do: 'hold', app: 1 }, run, { do: 'commit', only: [2] }, webhook],
    story: ['holds app-b', 'begins release 2'],
    syncs: 'app-c c001',
    rests: 'Completed, warning LeftBehind',
  });

  for (const waiting of [0, 2]) {
    regression(
      `under Finish, a lane gives way to a newer commit that step ${1 + waiting / 2} of another needs it to take`,
      {
        setup: {
          steps: [{ size: 2 }, { size: 2 }],
          lanes: 2,
          finish: true,
          requires: [
            [3, 2],
            [waiting, 1],
          ],
        },
        moves: [
          { do: 'commit' },
          { do: 'stall', actor: 'lane x' },
          { do: 'refresh', app: 1 },
          run,
          { do: 'commit' },
          { do: 'webhook' },
        ],
        story: [
          'app-d requires app-c, which is in a newer release that waits for app-b',
          'lane y: controller begins release 3',
        ],
        syncs: waiting
          ? 'app-b c001, app-a c002, app-b c002, app-c c002, app-d c002'
          : 'app-b c001, app-b c002, app-a c002, app-c c002, app-d c002',
        rests: 'Completed',
      },
    );
  }

  regression(
    'a prerequisite that was never synced, and returns to a step OutOfSync, is waited for until its first sync',
    {
      setup: { adopted: true, steps: [{ size: 2, maxUpdate: 0 }, { size: 2 }], lanes: 2, requires: [[1, 0]] },
      moves: [
        { do: 'restep', app: 0, step: 3 },
        { do: 'commit', lanes: [1] },
      ],
      story: [
        'everything is fixed',
        'app-b requires app-a, which is OutOfSync, and has yet to be synced',
        'app-a applies c002',
        'app-b applies',
      ],
      syncs: '',
      rests: 'Waiting (ManualSync), app-b ManualSync, warning Unselected',
    },
  );

  regression('a plain prerequisite whose sync is stuck is waited for until a person terminates that sync', {
    setup: { hooks: true, steps: [{ size: 1 }], plainPlatform: true, requires: [[0, 'platform']] },
    moves: [{ do: 'commit', flaw: 'stuck', platform: true }, webhook],
    story: [
      'app-a requires platform-app, which is syncing',
      'everything is fixed',
      'platform-app ends its sync: Failed, Operation terminated',
    ],
    syncs: '',
    rests: 'Waiting (Prerequisite), app-a Prerequisite',
    syncsAfterFix: 'app-a c002',
  });

  regression('a set that is being split names no release that it has failed to store', {
    setup: {
      adopted: true,
      retries: 0,
      steps: [{ size: 2, deadline: true }, { size: 3, maxUpdate: 0, soak: true, check: true }, { size: 2 }],
      lanes: 3,
      requires: [[1, 0]],
    },
    moves: [
      { do: 'rollbackTo', lane: 2 },
      { do: 'switchLanes' },
      { do: 'refresh', app: 1, how: 'asked' },
      { do: 'stall', actor: 'lane y' },
      { do: 'run', until: 'applied', order: 6508 },
      { do: 'join', step: 1 },
      { do: 'refresh', app: 0, how: 'asked' },
      { do: 'retry' },
      { do: 'fault', fault: 'late', on: 'any', skip: 1 },
      { do: 'switchLaneLabel' },
      { do: 'run', until: 'refreshing' },
      { do: 'leave', app: 0 },
      { do: 'webhook' },
      { do: 'run', until: 'queued', order: 1 },
    ],
    story: ['FAULT late: create releasesnapshots', 'controller turns lanes on'],
    syncs: '',
    rests: 'Completed, warning Deleting',
  });

  regression('a plain prerequisite that changes while it is first read is not taken for missing', {
    setup: {
      adopted: true,
      prune: true,
      selfHeal: true,
      retries: 1,
      layout: 'stable',
      steps: [
        { size: 4, maxUpdate: '50%' },
        { size: 3, check: true },
        { size: 4, maxUpdate: 1, maxFailures: 1 },
      ],
      lanes: 3,
      rollback: true,
      plainPlatform: true,
      requires: [[0, 'platform']],
    },
    moves: [
      { do: 'commit', flaw: 'unrenderable', second: true },
      { do: 'webhook' },
      { do: 'run', steps: 13, order: 1 },
      { do: 'revert', second: true },
      { do: 'platform' },
      { do: 'resume', lane: 2 },
      { do: 'run', steps: 18, order: 4619 },
      { do: 'template', back: true },
      { do: 'run', steps: 39, order: 1 },
      { do: 'template', inert: true },
      { do: 'commit', only: [0, 3, 1, 5], second: true, extra: true, platform: true },
      { do: 'refresh', app: 0 },
      { do: 'platform' },
      { do: 'kill' },
      { do: 'run', until: 'ended', order: 3450 },
    ],
    story: [
      'the controller is killed',
      'controller starts',
      'platform-app reports Synced',
      'controller gives app-a the spec',
    ],
    never: ['does not exist yet'],
    syncs: 'app-d c004, app-f c004',
    rests: 'Completed, warning EmptyStep, warning UnmatchedPolicyStep',
  });

  regression('while a generator fails, the gates follow the Applications that the set has', {
    setup: {
      steps: [
        { size: 2, maxUpdate: 0, approval: true },
        { size: 2, maxUpdate: 1 },
      ],
      adopted: true,
      hooks: true,
      retries: 0,
      reverse: true,
      scale: 5000,
      lanes: 3,
      requires: [
        [3, 0],
        [3, 1],
      ],
    },
    moves: [
      { do: 'midReconcile', calls: 0, move: { do: 'breakGenerator' } },
      { do: 'deleteSet', cascade: 'foreground' },
      { do: 'run', steps: 15, order: 944 },
      { do: 'unhold' },
      { do: 'confirmDeletion', request: true },
      { do: 'recreateSet' },
      { do: 'run', order: 2456 },
    ],
    story: [
      'the generator breaks',
      'makes the set again',
      'lane y: controller says Halted',
      'changes the deletion marks of app-b',
    ],
    syncs: '',
    rests: 'Halted (GenerationFailed)',
  });

  regression('the fix for a tolerated Application starts a release without waiting for a poll', {
    setup: {
      adopted: true,
      prune: true,
      retries: 0,
      steps: [
        { size: 2, approval: true, check: true, maxFailures: 1, waves: true },
        { size: 4, maxFailures: 1, waves: true },
      ],
      lanes: 3,
      requires: [
        [2, 1],
        [2, 0],
        [1, 0],
      ],
    },
    moves: [
      { do: 'commit', platform: true },
      { do: 'refresh', app: 5, how: 'asked' },
      { do: 'rest' },
      { do: 'forcePush' },
      { do: 'refresh', app: 1 },
      { do: 'run', steps: 14, order: 4342 },
      { do: 'commit', lanes: [1], flaw: 'unrenderable' },
      { do: 'refresh', app: 1 },
      { do: 'promote', app: 2, attempt: true, revisions: 'release', lane: 1 },
      { do: 'switchLanes' },
      { do: 'run', until: 'applied', app: 6 },
    ],
    story: [
      'everything is fixed',
      'controller syncs app-b at c002',
      'app-b ends its sync: Error',
      'lane y: controller begins release 3 (Commit) at c003',
      'controller syncs app-b at c003',
    ],
    syncs: 'app-c c001',
    rests: 'Completed, warning LeftBehind, warning ToleratedPrerequisite, warning LaneChangeWaits',
  });

  regression('a prerequisite that was synced by hand fails no dependant before it is rendered', {
    setup: { steps: [{ size: 3 }, { size: 2 }], lanes: 2, pipeline: true, requires: [[2, 0]] },
    moves: [
      { do: 'commit' },
      { do: 'refresh', app: 0, how: 'asked' },
      { do: 'run', steps: 1, order: 1 },
      { do: 'commit', lanes: [] },
      { do: 'syncByHand', app: 0, to: 1 },
      { do: 'run', until: 'refreshing', app: 1, order: 8904 },
    ],
    story: ['a person syncs app-a to c001', 'lane x: controller begins release 2 (Commit) at c002'],
    never: ['has yet to take its change'],
    syncs: 'app-b c002, app-d c002',
    rests: 'Halted (SyncedByHand), app-a SyncedByHand, app-c Prerequisite, warning SyncedByHand',
  });

  regression('a prerequisite that has left the steps and lost its pins is waited for while it is OutOfSync', {
    setup: { steps: [{ size: 2, approval: true }, { size: 2 }], pipeline: true, requires: [[1, 0]] },
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run', until: 'refreshing' },
      { do: 'restep', app: 0, step: 3 },
      { do: 'approve' },
      { do: 'run', until: 'refreshing' },
      { do: 'revert' },
    ],
    story: [
      'unpins app-a',
      'app-b requires app-a, which is OutOfSync',
      'Argo CD polls Git',
      'app-a reports Synced at c002',
    ],
    syncs: 'app-b c001, app-c c001, app-d c001',
    rests: 'Waiting (Approval), app-b Approval, warning Unselected',
  });

  regression('an Application whose sync has failed is mended first, also while its prerequisite has failed', {
    setup: { steps: [{ size: 2 }, { size: 2 }], requires: [[0, 'platform']] },
    moves: [
      { do: 'template' },
      { do: 'refresh', app: 0 },
      { do: 'run', steps: 5 },
      { do: 'commit' },
      { do: 'platform', sicken: true },
      { do: 'failSync', app: 0, at: 'apply' },
      { do: 'run', until: 'hook', order: 8431 },
    ],
    story: ['app-a will retry its sync', 'begins release 3', 'app-a requires platform-app, which is Degraded'],
    syncs: 'app-a c000',
    rests: 'Halted (PrerequisiteFailed), app-a PrerequisiteFailed',
    syncsAfterFix: 'app-a c002, app-b c002, app-c c002, app-d c002',
  });

  regression('a source that a prerequisite brings back to an older release counts as part of that release', {
    setup: {
      layout: 'stable',
      steps: [{ size: 2, approval: true }, { size: 2 }, { size: 2 }],
      lanes: 3,
      requires: [
        [2, 0],
        [3, 0],
      ],
    },
    moves: [
      { do: 'leave', app: 0, count: 1 },
      { do: 'element', app: 2 },
      { do: 'rest' },
      { do: 'element', app: 1 },
      { do: 'run', until: 'refreshing' },
      { do: 'commit' },
      { do: 'restore' },
    ],
    story: [
      'app-c requires app-a, which was dropped',
      'commit c002',
      'app-c requires app-a, which has yet to take its change up to c002000, and waits for an approval',
    ],
    syncs: '',
    rests: 'Waiting (Approval), app-a Approval, app-b Approval, app-c Prerequisite',
    syncsAfterFix: 'app-a c003, app-d c004, app-b c003, app-e c004, app-c c004, app-f c004',
  });

  regression('an adopted Application that is left behind stays unpinned, since nothing says what it runs', {
    setup: {
      adopted: true,
      steps: [
        { size: 2, maxFailures: 1 },
        { size: 2, maxFailures: 1 },
      ],
      lanes: 2,
      pinned: true,
      requires: [[1, 0]],
    },
    early: true,
    moves: [{ do: 'commit', flaw: 'degraded' }],
    story: ['app-a reports Synced at c001, Degraded', 'pins app-d to c001'],
    syncs: 'app-a c001, app-c c001, app-d c001',
    rests: 'Completed, warning LeftBehind, warning ToleratedPrerequisite',
    syncsAfterFix: '',
  });

  regression('lanes that wait for each other give way, though the awaited Application has yet to soak', {
    setup: {
      steps: [{ size: 4, soak: true }, { size: 2 }],
      lanes: 2,
      pipeline: true,
      requires: [
        [1, 0],
        [2, 1],
      ],
    },
    moves: [
      { do: 'commit' },
      { do: 'refresh', app: 0, how: 'asked' },
      { do: 'run', steps: 3, order: 1 },
      { do: 'commit' },
    ],
    story: [
      'app-c requires app-b, which has yet',
      'lane y: controller begins release 2 (Commit) at c002',
      'lane x: controller begins release 3',
    ],
    syncs: 'app-a c001, app-d c002, app-a c002, app-b c002, app-c c002, app-f c002, app-e c002',
    rests: 'Completed',
    syncsAfterFix: '',
  });

  regression('an adopted Application that a retry has found broken makes way for its prerequisite', {
    setup: { adopted: true, steps: [{ size: 2 }, { size: 2 }], requires: [[1, 0]] },
    moves: [
      { do: 'sicken', app: 1 },
      { do: 'commit', lanes: [] },
      { do: 'refresh', app: 1 },
      { do: 'retry' },
      { do: 'run', until: 'refreshing' },
      { do: 'element', app: 0 },
    ],
    story: ['begins release 2', 'syncs app-a'],
    syncs: 'app-a c001, app-b c001',
    rests: 'Halted (Degraded), app-b Degraded',
    syncsAfterFix: 'app-a c002, app-b c002, app-c c002, app-d c002',
  });

  regression('of two broken Applications and one slot, the one with a prerequisite may be mended first', {
    setup: {
      hooks: true,
      steps: [{ size: 3, maxUpdate: 1 }, { size: 2 }],
      lanes: 2,
      pipeline: true,
      requires: [
        [1, 0],
        [0, 'platform'],
      ],
    },
    moves: [
      { do: 'commit', flaw: 'badHook' },
      { do: 'platform' },
      { do: 'run', until: 'refreshing' },
      { do: 'template' },
      { do: 'run', until: 'hook' },
      { do: 'template' },
      { do: 'skip', app: 0 },
      { do: 'run', steps: 11, order: 4346 },
    ],
    story: ['terminates the sync of app-c', 'syncs app-a at c001'],
    syncs: 'app-a c001, app-c c001, app-a c001',
    rests: 'Halted (SyncFailed), app-a SyncFailed, app-b PrerequisiteFailed',
    syncsAfterFix: 'app-c c002, app-a c002, app-b c002, app-e c002, app-d c002',
  });

  regression('maxFailures lets no release pass a step in which it only gives way to a newer one', {
    setup: { steps: [{ size: 2, maxUpdate: 0, maxFailures: 1 }, { size: 2 }], pipeline: true, requires: [[1, 0]] },
    early: true,
    moves: [{ do: 'restep', app: 0, step: 3 }],
    story: ['begins release 2', 'creates app-b', 'puts step 2 on release 2', 'creates app-c'],
    syncs: '',
    rests: 'Waiting (Prerequisite), app-b Prerequisite, warning Unselected',
    syncsAfterFix: 'app-c c001, app-d c001',
  });

  regression('a required Application that a git generator had put in no step is waited for until it is synced', {
    setup: {
      adopted: true,
      steps: [{ size: 2, maxUpdate: 0 }, { size: 2 }],
      lanes: 2,
      requires: [[1, 0]],
      gitGenerator: true,
    },
    moves: [
      { do: 'restep', app: 0, step: 3 },
      { do: 'commit', lanes: [1] },
    ],
    story: ['has yet to be synced with its spec'],
    syncs: '',
    rests: 'Waiting (ManualSync), app-b ManualSync, warning Unselected',
    syncsAfterFix: 'app-c c004, app-d c004',
  });

  regression('an Application that stops its own step has no failed prerequisite', {
    setup: { steps: [{ size: 2 }, { size: 2 }], requires: [[1, 0]], hooks: true, pipeline: true },
    moves: [{ do: 'sicken', app: 1 }, { do: 'retry' }, { do: 'run', until: 'refreshing' }, { do: 'element', app: 0 }],
    story: ['terminates the sync of app-b', 'gives app-a the spec'],
    syncs: 'app-b c000, app-a c000, app-b c000',
    rests: 'Halted (SyncFailed), app-b SyncFailed',
    syncsAfterFix: 'app-a c001, app-b c001, app-c c001, app-d c001',
  });

  regression('an unwell Application gives its slot to a promoted one that it requires', {
    setup: { steps: [{ size: 2, maxUpdate: 1 }, { size: 1 }, { size: 2 }], prune: true, requires: [[1, 0]] },
    moves: [
      { do: 'sicken', app: 1 },
      { do: 'commit', extra: true },
      { do: 'promote', app: 0 },
    ],
    story: ['app-b falls sick', 'Promote app-a', 'syncs app-a at c001'],
    syncs: 'app-a c001, app-b c001',
    rests: 'Halted (Degraded), app-b Degraded',
    syncsAfterFix: 'app-a c002, app-b c002, app-c c002, app-d c002, app-e c002',
  });

  regression('a required Application that enters a step joins it only with a newer release', {
    setup: { steps: [{ size: 3 }], pipeline: true, requires: [[1, 0]] },
    moves: [{ do: 'leave', app: 0 }, { do: 'hold', app: 1 }, { do: 'join', step: 3 }, { do: 'commit' }],
    story: ['unpins app-a', 'everything is fixed', 'patches app-a'],
    syncs: '',
    rests: 'Waiting (Prerequisite), app-b Prerequisite, warning Unselected, warning LeftBehind',
    syncsAfterFix: 'app-c c001, app-a c002, app-b c002, app-c c002',
  });

  regression('what a broken Application requires goes in the first wave with it', {
    setup: {
      layout: 'stable',
      steps: [{ size: 3, waves: true }, { size: 2 }, { size: 2 }],
      requires: [
        [2, 1],
        [2, 0],
      ],
    },
    moves: [
      { do: 'commit', flaw: 'degraded', second: true },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing' },
    ],
    story: ['app-c is really Degraded', 'syncs app-a at c003', 'syncs app-b at c003'],
    syncs: 'app-c c002',
    rests: 'Halted (Degraded), app-c Degraded',
    syncsAfterFix: 'app-a c003, app-b c003, app-c c004, app-d c004, app-e c004, app-f c004, app-g c004',
  });
});
