import { commit, rest, row, run, webhook } from './moves.ts';
import { regression } from './regression.ts';

describe('regression scripts: prerequisites', () => {
  regression('a held prerequisite that the release does not change holds nothing up', {
    setup: { steps: [{ size: 1 }, { size: 2 }], pinned: true, requires: [[2, 1]] },
    moves: [{ do: 'hold', app: 1 }, run, { do: 'commit', only: [2] }, webhook],
    story: ['holds app-b', 'begins release 2'],
    syncs: 'app-c c001',
    rests: 'Completed, warning LeftBehind',
  });

  regression('the status asks for the sync by hand that a dependant waits for', {
    setup: { steps: [{ size: 2, maxUpdate: 0 }], requires: [[1, 0]] },
    early: true,
    moves: [],
    story: ['controller creates app-a'],
    syncs: '',
    rests: 'Waiting (ManualSync), app-a ManualSync, app-b Prerequisite',
  });

  regression('a restart writes nothing while a dependant waits to be synced by hand', {
    setup: { steps: [{ size: 1, maxUpdate: 0 }], requires: [[0, 'platform']] },
    moves: [commit, { do: 'refresh' }, rest, commit],
    story: ['begins release 2', 'the controller is killed'],
    syncs: '',
    rests: 'Waiting (ManualSync), app-a ManualSync',
  });

  regression('a restart changes no status while a dependant from another lane waits to be synced by hand', {
    setup: { steps: [{ size: 2 }, { size: 3, maxUpdate: 0 }], lanes: 2, requires: [[4, 1]] },
    moves: [{ do: 'template' }],
    story: ['gives app-e the spec', 'the controller is killed'],
    syncs: 'app-a c000, app-b c000',
    rests: 'Waiting (ManualSync), app-c ManualSync, app-e ManualSync, app-d ManualSync',
  });

  regression('a plain prerequisite that has only resources left to prune does not count as syncing for good', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, plainPlatform: true, requires: [[2, 'platform']] },
    moves: [
      { do: 'commit' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'commit', extra: true, platform: true },
      { do: 'refresh', app: 0 },
      { do: 'platform' },
    ],
    story: ['app-c requires platform-app, which is syncing', 'syncs app-c at c001'],
    syncs: 'app-a c001, app-c c001, app-b c002, app-d c002',
    rests: 'Completed, warning Leftovers',
  });

  regression('without prune, a commit that only removes a resource from a prerequisite holds nothing up', {
    setup: { ...row, requires: [[1, 0]] },
    moves: [{ do: 'commit', lanes: [1] }, { do: 'commit', extra: true }, webhook],
    story: ['app-a reports OutOfSync at c002', 'lane y: controller begins release 2'],
    syncs: 'app-b c002',
    rests: 'Completed, warning Leftovers',
  });

  regression('nor does it before Argo CD has noticed it there', {
    setup: { ...row, requires: [[1, 0]] },
    moves: [
      { do: 'commit', lanes: [1] },
      { do: 'commit', extra: true },
      { do: 'refresh', app: 1 },
    ],
    story: ['syncs app-b at c002', 'app-a reports OutOfSync at c002'],
    syncs: 'app-b c002',
    rests: 'Completed, warning Leftovers',
  });

  regression('with prune, that commit is waited for', {
    setup: { ...row, prune: true, requires: [[1, 0]] },
    moves: [
      { do: 'commit', lanes: [1] },
      { do: 'commit', extra: true },
      { do: 'refresh', app: 1 },
    ],
    story: ['app-b requires app-a, which has yet to take its change'],
    syncs: 'app-a c002, app-b c002',
    rests: 'Completed',
  });

  regression("a revert of a prerequisite's change is seen while Finish keeps the git generator at the release", {
    setup: { gitGenerator: true, steps: [{ size: 1 }], finish: true, requires: [[0, 'platform']] },
    moves: [{ do: 'commit', platform: true }, { do: 'refresh', app: 0 }, { do: 'run', steps: 4 }, { do: 'revert' }],
    story: ['begins release 2 (Commit) at c001', 'reverts the last one', 'has yet to take its change up to c001'],
    syncs: 'app-a c001, app-a c002',
    rests: 'Completed',
  });

  regression(
    'a held prerequisite that was compared only in the moment after its sync is waited for until Argo CD polls',
    {
      setup: { steps: [{ size: 2 }], requires: [[1, 0]] },
      moves: [
        ...[{ do: 'template' } as const, { do: 'run', until: 'queued' } as const, commit],
        ...[{ do: 'hold', app: 0 } as const, { do: 'refresh', app: 0 } as const, rest],
      ],
      story: ['app-a reports OutOfSync at c001, Healthy', 'Argo CD polls Git', 'gives app-b the spec'],
      syncs: 'app-a c000, app-b c000',
      rests: 'Waiting (Prerequisite), app-b Prerequisite, warning LeftBehind',
    },
  );

  regression("a new spec is waited for, though the prerequisite's lane could not start a release for it", {
    setup: {
      scale: 200,
      steps: [{ size: 3 }, { size: 2 }],
      lanes: 2,
      requires: [
        [2, 1],
        [1, 0],
      ],
    },
    moves: [{ do: 'gitOutage' }, { do: 'template' }, { do: 'unhold' }, { do: 'run', steps: 10 }],
    story: [
      "lane y: controller says Halted: A source can't be pinned",
      'gives app-a the spec',
      'gives app-b the spec',
      'gives app-c the spec',
    ],
    syncs: 'app-a c000, app-b c000, app-c c000, app-e c000, app-d c000',
    rests: 'Completed',
  });

  regression('in reverse order, a dependant in an earlier step of another lane still goes first', {
    setup: { reverse: true, steps: [{ size: 3 }, { size: 3 }], lanes: 2, requires: [[2, 3]] },
    moves: [{ do: 'leave', app: 2, count: 2 }],
    story: ['deletes app-c', 'app-c is gone', 'deletes app-d'],
    syncs: '',
    rests: 'Completed',
  });

  regression('in reverse order, the earlier steps wait for a dropped Application that another still requires', {
    setup: { reverse: true, steps: [{ size: 2 }, { size: 2 }], requires: [[3, 2]] },
    moves: [{ do: 'leave', app: 1, count: 2 }],
    story: ['the generator gives [app-a (step 1, e0), app-d (step 2, e0)]'],
    never: ['deletes app-b', 'deletes app-c'],
    syncs: '',
    rests: 'Completed, warning Deleting',
  });

  regression(
    'in a pipeline, a step that has begun stays on its release while the rest of it waits for a prerequisite',
    {
      setup: { steps: [{ size: 2 }], pipeline: true, requires: [[0, 'platform']] },
      moves: [{ do: 'commit', platform: true }, rest, { do: 'commit', flaw: 'stuck', platform: true }],
      story: ['syncs app-b at c001', 'platform-app applies c002'],
      never: ['begins release 3'],
      syncs: 'app-b c001',
      rests: 'Waiting (Prerequisite), app-a Prerequisite',
    },
  );

  regression('in reverse order, only its dependant goes ahead of a required Application of a later step', {
    setup: { steps: [{ size: 4 }, { size: 2 }], reverse: true, requires: [[1, 0]] },
    moves: [{ do: 'restep', app: 0, step: 2 }, run, { do: 'deleteSet', cascade: 'background' }],
    story: ['app-f is gone', 'deletes app-b', 'deletes app-a', 'app-a is gone', 'deletes app-c'],
    syncs: '',
    rests: 'there is no status',
  });

  regression('after a restart, a required Application is not called behind before the newest commit is rendered', {
    setup: {
      steps: [
        { size: 2, approval: true },
        { size: 2, maxUpdate: 0 },
      ],
      lanes: 3,
      pinned: true,
      requires: [
        [2, 0],
        [3, 2],
      ],
    },
    moves: [
      { do: 'commit' },
      { do: 'refresh', app: 0, how: 'asked' },
      { do: 'run', until: 'hook', order: 1 },
      { do: 'hold', app: 0 },
      { do: 'commit', lanes: [0], flaw: 'empty' },
    ],
    story: ['a person holds app-a', 'app-d requires app-c', 'the controller is killed'],
    syncs: '',
    rests: 'Waiting (Approval), app-b Approval, app-c ManualSync, app-d Prerequisite, warning LeftBehind',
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

  regression('in a pipeline, a step gives way to a newer commit that another lane needs it to take', {
    setup: {
      steps: [{ size: 4 }],
      lanes: 2,
      pipeline: true,
      requires: [
        [3, 2],
        [2, 1],
      ],
    },
    moves: [{ do: 'commit' }, { do: 'pause', lane: 0 }, rest, { do: 'commit' }, rest, { do: 'resume', lane: 0 }],
    story: ['app-d requires app-c', 'app-c requires app-b', 'lane y: controller begins release 3'],
    syncs: 'app-b c001, app-a c002, app-b c002, app-c c002, app-d c002',
    rests: 'Completed',
  });

  regression('in a pipeline, a free step waits to begin its next release until the prerequisites have it', {
    setup: {
      steps: [{ size: 4 }, { size: 2 }],
      lanes: 2,
      pipeline: true,
      requires: [
        [5, 0],
        [0, 'platform'],
      ],
    },
    moves: [{ do: 'commit', platform: true }],
    story: [
      'lane y: controller puts step 2 on release 2',
      'app-f requires app-a, which requires platform-app',
      'Argo CD polls Git',
      'syncs app-a at c001',
      'syncs app-f at c001',
    ],
    syncs: 'app-c c001, app-b c001, app-d c001, app-a c001, app-f c001, app-e c001',
    rests: 'Completed',
  });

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

  regression('an empty lane is closed while its last status write is unanswered', {
    setup: {
      adopted: true,
      prune: true,
      retries: 1,
      steps: [
        { size: 2, maxUpdate: 0, deadline: true },
        { size: 2, maxUpdate: 1, waves: true },
        { size: 3, soak: true },
      ],
      lanes: 2,
      requires: [
        [1, 0],
        [6, 1],
      ],
    },
    moves: [
      { do: 'leave', app: 4, count: 7 },
      { do: 'leave', app: 1, count: 3 },
      { do: 'stall', actor: 'sync', app: 1, runs: 2 },
      { do: 'rest' },
      { do: 'confirmDeletion', request: true },
      { do: 'restore' },
      { do: 'run', order: 5517 },
      { do: 'leave', app: 1, count: 7 },
      { do: 'run' },
      { do: 'confirmDeletion' },
      { do: 'run', order: 9165 },
    ],
    story: ['app-b is gone', 'app-a is gone'],
    syncs: '',
    rests: 'Completed',
  });

  regression('a commit for no lane starts no release where an Application is tolerated', {
    setup: { steps: [{ size: 4 }, { size: 2, maxFailures: 1 }], lanes: 2, requires: [[5, 0]] },
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run', steps: 1 },
      { do: 'failSync', app: 0, at: 'apply', times: 6 },
      { do: 'run', until: 'refreshing' },
      { do: 'commit', lanes: [] },
    ],
    story: ['lane y: controller says Completed: Release 2', 'app-f reports OutOfSync at c002'],
    never: ['begins release 3'],
    syncs: 'app-a c001, app-c c001, app-b c001, app-d c001',
    rests: 'Halted (SyncFailed), app-a SyncFailed, warning LeftBehind, warning ToleratedPrerequisite',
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

  regression('a prerequisite in another lane is to be synced by hand, until a revert is noticed', {
    setup: { adopted: true, steps: [{ size: 2, maxUpdate: 0 }, { size: 2 }], lanes: 2, requires: [[1, 0]] },
    early: true,
    moves: [{ do: 'commit' }, { do: 'refresh', app: 0 }, { do: 'run', until: 'refreshing' }, { do: 'revert' }],
    story: ['app-b requires app-a', 'c002 reverts', 'Argo CD polls Git', 'app-a reports Synced at c002'],
    syncs: '',
    rests: 'Completed',
  });

  regression('a prerequisite on the same release goes first, until a revert is noticed', {
    setup: {
      adopted: true,
      selfHeal: true,
      retries: 0,
      scale: 200,
      steps: [
        { size: 2, maxUpdate: 0, soak: true },
        { size: 4, approval: true },
      ],
      requires: [
        [1, 0],
        [3, 2],
        [5, 2],
      ],
    },
    order: 1,
    moves: [
      { do: 'commit', platform: true },
      { do: 'refresh', app: 6 },
      { do: 'run', steps: 9, order: 2230 },
      { do: 'revert' },
      { do: 'fault', fault: 'killedAfter', on: 'lane', skip: 1 },
      { do: 'run', steps: 64, order: 4056 },
      { do: 'run', steps: 12, order: 1 },
    ],
    story: ['begins release 2', 'c002 reverts', 'the faults stop', 'Argo CD polls Git', 'app-a reports Synced at c002'],
    syncs: '',
    rests: 'Completed',
  });

  regression('a warning names an Application that is left behind before it is created', {
    setup: {
      hooks: true,
      prune: true,
      retries: 1,
      steps: [
        { size: 2, soak: true, maxFailures: 1 },
        { size: 2, maxUpdate: 1, approval: true, soak: true, check: true, maxFailures: 1 },
      ],
      lanes: 3,
      pinned: true,
      plainPlatform: true,
      requires: [
        [1, 0],
        [1, 'platform'],
        [1, 'platform'],
      ],
    },
    early: true,
    moves: [
      { do: 'template', flaw: 'rejected' },
      { do: 'refresh', app: 3 },
      { do: 'skip', app: 1 },
      { do: 'run', steps: 77 },
      { do: 'webhook' },
      { do: 'platform', sicken: true },
      { do: 'run', until: 'refreshing', order: 9636 },
    ],
    story: ['app-a will retry its sync', 'lane y: controller says Completed'],
    never: ['creates app-b'],
    syncs: 'app-a c000',
    rests: 'Waiting (Approval), app-d Approval, app-c Approval, warning LeftBehind, warning ToleratedPrerequisite',
  });

  regression('a pipeline with prerequisites comes to rest while its generator is broken', {
    setup: {
      adopted: true,
      retries: 0,
      steps: [{ size: 2 }, { size: 3, maxUpdate: 1, soak: true }, { size: 2, approval: true, waves: true }],
      lanes: 2,
      pinned: true,
      pipeline: true,
      requires: [
        [2, 0],
        [3, 2],
      ],
    },
    moves: [
      { do: 'forcePush' },
      { do: 'refresh', app: 0 },
      { do: 'run', steps: 16, order: 2959 },
      { do: 'commit', lanes: [] },
      { do: 'wait', seconds: 60 },
      { do: 'rollbackTo' },
      { do: 'rest' },
      { do: 'refresh', app: 0 },
      { do: 'commit', lanes: [], flaw: 'stuck' },
      { do: 'breakGenerator' },
    ],
    story: ['the generator breaks'],
    syncs: '',
    rests: 'Halted (GenerationFailed)',
  });

  regression('a step that gets its only Application back waits for the release that has it, and does not halt', {
    setup: {
      adopted: true,
      hooks: true,
      retries: 0,
      layout: 'stable',
      reverse: true,
      steps: [
        { size: 4, approval: true, soak: true, maxFailures: 1, waves: true },
        { size: 2, maxUpdate: 2, approval: true, maxFailures: 1 },
        { size: 4, approval: true },
      ],
      lanes: 2,
      finish: true,
      pipeline: true,
      requires: [
        [1, 0],
        [2, 0],
      ],
    },
    order: 1,
    moves: [
      { do: 'leave', app: 1, count: 2 },
      { do: 'leave', app: 5 },
      { do: 'run' },
      { do: 'leave', app: 1, count: 2 },
      { do: 'run', until: 'hook', app: 3, order: 1 },
      { do: 'rest', order: 5898 },
      { do: 'confirmDeletion' },
      { do: 'run', order: 1 },
    ],
    story: [
      'everything is fixed',
      'lane y: controller says Waiting: Release 4, step 1',
      'lane y: controller puts step 2 on release 3',
      'lane y: controller puts step 2 on release 4',
    ],
    syncs: '',
    rests:
      'Waiting (Approval), warning EmptyStep, warning UnmatchedPolicyStep, warning StepsNotOrdered, warning Deleting',
  });

  regression('a required Application that failed an earlier sync is named for a sync by hand', {
    setup: {
      adopted: true,
      hooks: true,
      selfHeal: true,
      retries: 0,
      steps: [
        { size: 3, maxUpdate: 0, check: true },
        { size: 2, maxUpdate: 0 },
      ],
      lanes: 2,
      pipeline: true,
      requires: [
        [4, 1],
        [2, 0],
      ],
    },
    moves: [
      { do: 'template', back: true },
      { do: 'refresh', app: 1, how: 'asked' },
      { do: 'run', until: 'applied', order: 4348 },
      { do: 'webhook' },
      { do: 'unhold', lane: 2 },
      { do: 'run', steps: 9 },
      { do: 'run', steps: 12, order: 1 },
      { do: 'commit', lanes: [1, 0], flaw: 'badHook' },
      { do: 'webhook' },
      { do: 'run', order: 6487 },
      { do: 'commit', second: true, extra: true, platform: true },
      { do: 'monitoringOutage', lane: 0 },
      { do: 'fault', fault: 'unanswered', on: 'lane', skip: 2 },
      { do: 'run', steps: 18, order: 4083 },
    ],
    story: [
      'app-a ends its sync: Failed',
      'lane x: controller pins app-a to c003',
      'a person syncs app-a to c003',
      'lane x: controller pins app-c to c003',
    ],
    syncs: '',
    rests: 'Waiting (ManualSync), app-a ManualSync, app-c Prerequisite, app-b ManualSync',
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

  regression('the status says how to end a sync by hand that is stuck', {
    setup: {
      adopted: true,
      hooks: true,
      retries: 1,
      layout: 'stable',
      steps: [
        { size: 2, maxUpdate: 1, soak: true },
        { size: 4, maxUpdate: 0 },
        { size: 4, maxUpdate: 1, soak: true },
      ],
      rollbackAfter: true,
      pipeline: true,
      requires: [
        [1, 0],
        [2, 1],
      ],
    },
    moves: [
      { do: 'commit', flaw: 'stuck', second: true, platform: true },
      { do: 'run', until: 'hook', order: 1 },
      { do: 'webhook' },
      { do: 'commit', lanes: [2] },
      { do: 'refresh', app: 2 },
      { do: 'run', steps: 57, order: 6043 },
      { do: 'commit', lanes: [0], second: true },
      { do: 'run', until: 'queued', app: 3, order: 2674 },
    ],
    story: [
      'everything is fixed',
      'a person syncs app-c to c002',
      'a person terminates the sync of app-c',
      'controller puts step 2 on release 3',
    ],
    syncs: '',
    rests: 'Waiting (ManualSync), app-c ManualSync, app-d ManualSync, app-e ManualSync, app-f ManualSync',
  });

  regression('a commit that brings back a resource which was never pruned is waited for', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, pipeline: true, requires: [[1, 0]] },
    moves: [
      { do: 'commit', extra: true },
      webhook,
      { do: 'run', until: 'refreshing' },
      { do: 'revert' },
      { do: 'rollbackTo' },
      { do: 'abort' },
    ],
    story: [
      'app-a reports OutOfSync at c001',
      'app-b requires app-a, which has yet to take its change up to c002000, and waits for an approval',
      'everything is fixed',
      'lane y: controller says Completed',
    ],
    syncs: '',
    rests: 'Waiting (Approval), app-a Approval, app-b Prerequisite, warning Leftovers',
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

  regression('a dependant that is left behind for a rolled back prerequisite stays so across a restart', {
    setup: { steps: [{ size: 2, maxFailures: 1 }, { size: 2 }], lanes: 2, requires: [[1, 0]] },
    moves: [
      ...[{ do: 'pause', lane: 1 } as const, run, { do: 'commit', only: [0, 1, 2, 3] } as const, webhook, rest],
      ...[{ do: 'rollback', lane: 0 } as const, rest, { do: 'resume', lane: 1 } as const],
    ],
    story: ['lane x: controller syncs app-a at c000', 'lane y: controller syncs app-d at c001'],
    syncs: 'app-a c001, app-c c001, app-c c000, app-a c000, app-d c001',
    rests: 'Halted (RolledBack), warning LeftBehind, warning ToleratedPrerequisite',
  });

  regression('a paused lane that waits in a circle with another keeps its status across a restart', {
    setup: {
      steps: [{ size: 2 }, { size: 2 }],
      lanes: 2,
      finish: true,
      requires: [
        [1, 0],
        [2, 1],
      ],
    },
    moves: [
      ...[{ do: 'commit' } as const, { do: 'refresh', app: 0 } as const, { do: 'run', until: 'refreshing' } as const],
      ...[{ do: 'pause', lane: 0 } as const, { do: 'commit' } as const],
    ],
    story: [
      'lane y: controller begins release 2 (Commit) at c002',
      'app-b requires app-a, which has yet to take its change',
    ],
    syncs: 'app-a c001',
    rests: 'Waiting (Paused), app-c Paused, app-b Prerequisite',
  });

  regression('a plain prerequisite has a change that a commit has brought it without a sync', {
    setup: { steps: [{ size: 2 }, { size: 2 }], plainPlatform: true, requires: [[0, 'platform']] },
    moves: [
      { do: 'commit', extra: true, platform: true },
      webhook,
      { do: 'run', until: 'refreshing' },
      { do: 'forcePush' },
      { do: 'platform' },
      { do: 'run', until: 'refreshing' },
      { do: 'revert' },
      { do: 'template' },
    ],
    story: ['platform-app applies c001', 'platform-app reports Synced at c000', 'begins release 2 (Spec) at c002'],
    syncs: 'app-b c002, app-a c002, app-c c002, app-d c002',
    rests: 'Completed',
  });

  regression("a restart keeps the status of a dependant whose prerequisite can't be rendered", {
    setup: {
      steps: [{ size: 2, approval: true }, { size: 2 }, { size: 2 }],
      lanes: 3,
      pipeline: true,
      requires: [
        [2, 0],
        [1, 0],
      ],
    },
    moves: [{ do: 'commit', lanes: [2, 0], flaw: 'unrenderable' }],
    story: ["app-c requires app-a, which has yet to take its change up to c001000, and can't be rendered there"],
    syncs: '',
    rests: 'Waiting (Approval), app-a Approval, app-c Prerequisite',
  });

  regression("a restart keeps the status of a dependant whose prerequisite was rolled back and can't be rendered", {
    setup: {
      steps: [{ size: 2, deadline: true }, { size: 2 }],
      lanes: 2,
      rollback: true,
      pipeline: true,
      requires: [[2, 1]],
    },
    moves: [
      { do: 'commit', lanes: [1], flaw: 'unrenderable' },
      { do: 'commit', lanes: [0] },
    ],
    story: [
      "app-c requires app-b, which was rolled back, and has yet to take its change up to c002000, and can't be rendered there",
    ],
    syncs: 'app-a c002',
    rests: 'Halted (RolledBack), app-c PrerequisiteFailed',
  });

  regression('under Finish, the git generator reads the commit that fixes an impossible order', {
    setup: { gitGenerator: true, steps: [{ size: 2 }, { size: 2 }], lanes: 2, finish: true, requires: [[1, 0]] },
    moves: [{ do: 'restep', app: 0, step: 2 }, { do: 'retry' }, { do: 'template' }, { do: 'switchLanes' }],
    story: [
      'begins release 3 (Regrouped)',
      'goes against the order of the steps',
      'everything is fixed',
      'begins release 4 (Spec) at c003',
    ],
    syncs: 'app-a c001, app-c c001',
    rests: 'Halted (InvalidPolicy)',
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

  regression('in a pipeline, a step whose only Application has yet to catch up takes the next release', {
    setup: { steps: [{ size: 2 }, { size: 2, maxFailures: 1 }], lanes: 3, pipeline: true, requires: [[3, 2]] },
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run', until: 'refreshing' },
      { do: 'run', until: 'hook' },
      { do: 'commit', lanes: [2, 0] },
      { do: 'wait', seconds: 660 },
      { do: 'rollbackTo', lane: 2 },
    ],
    story: [
      'lane x: controller says Completed: Release 3',
      'app-d requires app-c, which has yet to take its change up to c002000',
      'everything is fixed',
      'lane x: controller puts step 2 on release 4',
    ],
    syncs: 'app-a c001, app-b c001, app-c c001, app-d c001, app-a c002, app-c c000',
    rests: 'Waiting (Approval), app-c Approval, app-d Prerequisite',
    syncsAfterFix: 'app-a c003, app-b c003, app-c c003, app-d c003',
  });

  regression('a paused lane whose git generator stays behind holds no dependant, if the commit changes nothing in it', {
    setup: { gitGenerator: true, steps: [{ size: 2 }, { size: 2 }], lanes: 2, finish: true, requires: [[1, 0]] },
    moves: [
      { do: 'commit' },
      { do: 'refresh', app: 4 },
      { do: 'run', until: 'refreshing' },
      { do: 'commit', lanes: [] },
      { do: 'pause', lane: 0 },
    ],
    story: ['in lane x, a person pauses', 'lane y: controller begins release 2 (Commit) at c002'],
    syncs: 'app-a c001, app-b c002, app-d c002',
    rests: 'Waiting (Paused), app-c Paused',
    syncsAfterFix: 'app-c c001, app-a c004, app-c c004, app-b c004, app-d c004',
  });

  regression("a dependant waits for the sync by hand that follows its prerequisite's new spec", {
    setup: { adopted: true, steps: [{ size: 2, maxUpdate: 0 }, { size: 2 }], lanes: 2, requires: [[1, 0]] },
    moves: [{ do: 'template', inert: true }, { do: 'webhook' }, { do: 'run', steps: 1 }, { do: 'element', app: 0 }],
    story: [
      'app-b requires app-a, which has yet to get its new spec, and waits to be synced by hand',
      'everything is fixed',
      'gives app-a the spec "t0 e0 n2"',
    ],
    syncs: '',
    rests: 'Waiting (ManualSync), app-a ManualSync, app-b Prerequisite',
    syncsAfterFix: 'app-c c001, app-d c001',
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

  regression('a prerequisite that comes back after it was dropped still lacks its earlier spec', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, requires: [[1, 0]] },
    moves: [
      { do: 'hold', app: 0 },
      { do: 'template' },
      { do: 'rest' },
      { do: 'leave', app: 0, count: 1 },
      { do: 'rest' },
      { do: 'restore' },
    ],
    story: ['app-a, which was dropped', 'app-a, which has yet to get its new spec, and is held'],
    syncs: 'app-c c000',
    rests: 'Waiting (Prerequisite), app-b Prerequisite, warning LeftBehind',
    syncsAfterFix: 'app-a c001, app-c c001, app-b c001, app-d c001',
  });

  regression('a prerequisite lacks its new spec again as soon as a rollback takes it away', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, requires: [[1, 0]] },
    moves: [
      { do: 'template' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'applied', order: 1 },
      { do: 'sicken', app: 1 },
      { do: 'run', steps: 8 },
      { do: 'rollback' },
      { do: 'run', order: 7189 },
    ],
    story: [
      'a person asks release 2 for: Rollback',
      'gives app-a the spec "t0 e0 n0"',
      'app-b requires app-a, which was rolled back',
    ],
    syncs: 'app-a c000, app-a c000',
    rests: 'Halted (RolledBack), app-b PrerequisiteFailed',
    syncsAfterFix: 'app-a c001, app-c c001, app-b c001, app-d c001',
  });

  regression('a dependant waits for the spec that its prerequisite missed while it was dropped', {
    setup: { steps: [{ size: 3 }, { size: 2 }], lanes: 2, requires: [[1, 0]] },
    moves: [
      { do: 'leave', app: 0, count: 1 },
      { do: 'template' },
      { do: 'run' },
      { do: 'pause', lane: 0 },
      { do: 'restore' },
    ],
    story: ['app-a, which was dropped', 'app-b requires app-a, which has yet to get its new spec, and is paused'],
    syncs: 'app-c c000, app-e c000',
    rests: 'Waiting (Paused), app-a Paused, app-b Prerequisite',
    syncsAfterFix: 'app-a c001, app-c c001, app-e c001, app-b c001, app-d c001',
  });

  regression('a dependant waits for its prerequisite to return to a reverted spec', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, requires: [[1, 0]] },
    moves: [
      { do: 'template' },
      { do: 'webhook' },
      { do: 'run', until: 'refreshing', app: 1 },
      { do: 'element', app: 1 },
      { do: 'template', back: true },
      { do: 'pause', lane: 0 },
      { do: 'run', until: 'refreshing' },
    ],
    story: [
      'controller syncs app-a',
      'the template becomes "t0 n0"',
      'app-b requires app-a, which has yet to get its new spec, and is paused',
    ],
    syncs: 'app-a c000',
    rests: 'Waiting (Paused), app-a Paused, app-b Prerequisite',
    syncsAfterFix: 'app-a c001, app-c c001, app-b c001, app-d c001',
  });

  regression('a partial sync to an older commit takes a change away from a prerequisite', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, requires: [[1, 0]] },
    moves: [
      { do: 'commit' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'syncByHand', app: 0, to: 1, kind: 'partial' },
    ],
    story: ['a person syncs app-a to c000 (partial)', 'lane y: controller begins release 2'],
    syncs: 'app-a c001',
    rests: 'Halted (SyncedByHand), app-a SyncedByHand, app-b PrerequisiteFailed, warning SyncedByHand',
    syncsAfterFix: 'app-a c002, app-c c002, app-b c001, app-b c002, app-d c002',
  });

  regression("the set's status follows a message that changes without a write of its lane", {
    setup: {
      hooks: true,
      alone: true,
      steps: [{ size: 2, deadline: true, maxFailures: 1 }, { size: 2 }],
      lanes: 2,
      requires: [[1, 0]],
    },
    moves: [
      { do: 'commit', flaw: 'stuck' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'refresh', app: 3 },
      { do: 'refresh', app: 0 },
      { do: 'gitOutage' },
      { do: 'run', until: 'refreshing' },
    ],
    story: ['app-a reports Unknown', 'syncs app-d at c001', 'syncs app-c at c001'],
    syncs: 'app-a c001, app-d c001, app-c c001',
    rests: 'Progressing (Syncing), app-c Syncing, app-d Syncing, warning LeftBehind, warning ToleratedPrerequisite',
    syncsAfterFix: 'app-a c002, app-c c002, app-b c002, app-d c002',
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

  regression('a plain prerequisite between the release and the newest commit is waited for until Argo CD polls', {
    setup: {
      steps: [{ size: 2, soak: true }, { size: 2 }, { size: 2 }],
      finish: true,
      plainPlatform: true,
      requires: [[2, 'platform']],
    },
    moves: [
      { do: 'commit', platform: true },
      { do: 'refresh', app: 0, how: 'cached' },
      { do: 'run', steps: 1 },
      { do: 'commit', platform: true },
      { do: 'refresh', app: 0 },
      { do: 'run', steps: 5 },
      { do: 'revert' },
      { do: 'webhook' },
      { do: 'run' },
      { do: 'revert' },
    ],
    story: ['platform-app applies c003', 'Argo CD polls Git', 'platform-app applies c004', 'syncs app-c at c002'],
    syncs: 'app-a c002, app-b c002, app-d c002, app-c c002, app-e c002, app-f c002',
    rests: 'Completed',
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

  regression('a new spec keeps its age if the generators run again before its lane has stored a plan', {
    setup: { adopted: true, gitGenerator: true, steps: [{ size: 3 }, { size: 2 }], lanes: 3, requires: [[3, 2]] },
    moves: [
      { do: 'template' },
      { do: 'webhook' },
      { do: 'run', until: 'refreshing', app: 4 },
      { do: 'restep', app: 2, step: 2 },
    ],
    story: ['the template becomes', 'the generator gives', 'gives app-c the spec', 'gives app-d the spec'],
    syncs: 'app-a c000, app-b c000, app-e c000, app-c c001, app-d c000',
    rests: 'Completed',
    syncsAfterFix: '',
  });

  regression('a prerequisite that was synced with its new spec has it, though a newer commit keeps it OutOfSync', {
    setup: {
      layout: 'stable',
      steps: [{ size: 3 }, { size: 2 }],
      lanes: 2,
      requires: [
        [1, 0],
        [2, 1],
      ],
    },
    moves: [
      { do: 'template' },
      { do: 'webhook' },
      { do: 'run', steps: 13, order: 1 },
      { do: 'run', steps: 5 },
      { do: 'commit', lanes: [1, 0] },
    ],
    story: ['syncs app-b at c000', 'gives app-c the spec', 'lane y: controller begins release 3', 'Argo CD polls Git'],
    syncs: 'app-a c000, app-b c000, app-c c001, app-e c001, app-a c002, app-b c002, app-d c001',
    rests: 'Completed',
    syncsAfterFix: '',
  });

  regression('a prerequisite that comes back with nothing on record must pass before its dependant', {
    setup: {
      adopted: true,
      steps: [{ size: 2, maxUpdate: 0 }, { size: 2 }],
      lanes: 2,
      finish: true,
      requires: [[1, 0]],
    },
    moves: [{ do: 'pause', lane: 0 }, { do: 'leave', app: 0, count: 3 }, { do: 'switchLaneLabel' }],
    story: ['the generator gives [app-d', 'everything is fixed', 'app-a waits to be synced by hand'],
    syncs: '',
    rests: 'Completed, warning EmptyStep, warning DeletionHeld, warning LaneChangeWaits',
    syncsAfterFix: 'app-c c000, app-c c001, app-d c001',
  });

  regression('a prerequisite that is rolled back twice still lacks the first of its new specs', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, rollback: true, requires: [[1, 0]] },
    moves: [
      { do: 'template', flaw: 'degraded' },
      { do: 'refresh', app: 0 },
      { do: 'run', steps: 1 },
      { do: 'run' },
      { do: 'element', app: 0 },
    ],
    story: ['Release 2 was rolled back', 'Release 3 was rolled back'],
    syncs: 'app-a c000, app-a c000, app-a c000, app-a c000',
    rests: 'Halted (RolledBack), app-b PrerequisiteFailed',
    syncsAfterFix: 'app-a c001, app-c c001, app-b c001, app-d c001',
  });

  regression('a prerequisite that has come back in a pipeline is waited for, and is no failure', {
    setup: {
      steps: [{ size: 4 }, { size: 2, maxFailures: 1 }],
      lanes: 3,
      pipeline: true,
      requires: [
        [5, 4],
        [1, 0],
      ],
    },
    moves: [
      { do: 'leave', app: 0, count: 1 },
      { do: 'revert' },
      { do: 'pause' },
      { do: 'maxUpdate', step: 1, maxUpdate: 0 },
      { do: 'leave', app: 1, count: 3 },
    ],
    story: [
      'everything is fixed',
      'lane y: controller puts step 2 on release 2',
      'lane z: controller puts step 2 on release 3',
      'syncs app-e',
      'syncs app-f',
    ],
    syncs: '',
    rests: 'Waiting (Paused), app-b Paused, app-f Paused, warning StepsNotOrdered, warning DeletionHeld',
    syncsAfterFix: 'app-e c002, app-f c002',
  });

  regression('no commit voids the approval of a first step that waits for a prerequisite', {
    setup: {
      steps: [{ size: 2, approval: true }, { size: 2 }, { size: 2 }],
      lanes: 2,
      pipeline: true,
      requires: [[1, 0]],
    },
    moves: [{ do: 'commit' }, { do: 'webhook' }, { do: 'run', until: 'refreshing' }, { do: 'approve', lane: 1 }],
    story: ['Approve step 1', 'commit c002', 'syncs app-b at c001', 'syncs app-b at c002'],
    syncs: '',
    rests: 'Waiting (Approval), app-a Approval, app-b Prerequisite',
    syncsAfterFix:
      'app-a c002, app-b c001, app-c c002, app-d c001, app-e c002, app-f c001, app-b c002, app-d c002, app-f c002',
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

  regression('a prerequisite that takes an older spec in a pipeline lacks every change since that release', {
    setup: {
      steps: [{ size: 2 }, { size: 2, soak: true }],
      lanes: 2,
      pipeline: true,
      requires: [
        [3, 2],
        [1, 0],
      ],
    },
    moves: [
      { do: 'template' },
      { do: 'refresh', app: 0 },
      { do: 'run', steps: 5, order: 6649 },
      { do: 'pause' },
      { do: 'template' },
    ],
    story: ['lane x: controller gives app-c the spec "t1', 'gives app-c the spec "t0'],
    syncs: '',
    rests: 'Waiting (Paused), app-a Paused, app-b Paused',
    syncsAfterFix: 'app-a c000, app-a c001, app-c c000, app-b c000, app-b c001, app-c c001, app-d c001',
  });

  regression('a restart changes no status while a partial sync has taken a prerequisite back', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, requires: [[1, 0]] },
    moves: [
      { do: 'commit' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'commit', lanes: [] },
      { do: 'midReconcile', calls: 0, move: { do: 'syncByHand', app: 0, to: 2, kind: 'partial' } },
      { do: 'run', steps: 3, order: 1 },
    ],
    story: ['(partial)', 'app-b requires app-a, which was synced by hand'],
    syncs: 'app-a c001',
    rests: 'Halted (SyncedByHand), app-a SyncedByHand, app-b PrerequisiteFailed, warning SyncedByHand',
    syncsAfterFix: 'app-a c003, app-c c003, app-b c002, app-b c003, app-d c003',
  });

  regression("a rollback of two releases takes a prerequisite back to before the first one's spec", {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, rollback: true, requires: [[1, 0]] },
    moves: [
      { do: 'template' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing', order: 1 },
      { do: 'element', app: 0, flaw: 'degraded' },
      { do: 'run', steps: 1, order: 5859 },
    ],
    story: ['Release 3 was rolled back', 'app-b requires app-a, which was rolled back'],
    syncs: 'app-a c000, app-a c000',
    rests: 'Halted (RolledBack), app-b PrerequisiteFailed',
    syncsAfterFix: 'app-a c001, app-c c001, app-b c001, app-d c001',
  });

  regression('a step in a pipeline does not wait for a spec that was made after its release', {
    setup: {
      steps: [
        { size: 2, maxUpdate: 0 },
        { size: 2, approval: true },
      ],
      lanes: 2,
      pipeline: true,
      requires: [[3, 2]],
    },
    moves: [{ do: 'template' }],
    story: ['lane x: controller syncs app-c at c000', 'lane y: controller syncs app-d at c000'],
    syncs: '',
    rests: 'Waiting (ManualSync), app-a ManualSync, app-b ManualSync',
    syncsAfterFix: 'app-c c000, app-d c000, app-c c001, app-d c001',
  });

  regression('a prerequisite that has come back to a paused pipeline is waited for, and not called dropped', {
    setup: { steps: [{ size: 2 }, { size: 2 }, { size: 2 }], lanes: 2, pipeline: true, requires: [[4, 3]] },
    moves: [
      { do: 'leave', app: 0, count: 7 },
      { do: 'run', until: 'refreshing' },
      { do: 'pause', lane: 1 },
      { do: 'restore' },
      { do: 'template' },
    ],
    story: ['lane x: controller syncs app-c', 'app-e requires app-d'],
    syncs: 'app-a c000, app-c c000',
    rests: 'Waiting (Paused), app-b Paused, app-e Prerequisite',
    syncsAfterFix:
      'app-a c001, app-c c001, app-b c000, app-b c001, app-d c000, app-d c001, app-f c000, app-f c001, app-e c001',
  });

  regression("a pipeline's step that waits for a skipped Application of its own takes the next commit", {
    setup: { steps: [{ size: 2 }, { size: 2 }], pipeline: true, requires: [[1, 0]] },
    moves: [{ do: 'commit' }, { do: 'webhook' }, { do: 'run', until: 'refreshing' }, { do: 'skip', app: 0 }],
    story: ['and is skipped', 'begins release 3', 'syncs app-b at c002'],
    syncs: '',
    rests: 'Waiting (Prerequisite), app-b Prerequisite, warning LeftBehind',
    syncsAfterFix: 'app-a c002, app-b c002, app-c c002, app-d c002',
  });

  regression('a new spec keeps its age while the generator fails', {
    setup: {
      steps: [{ size: 4 }, { size: 2 }],
      lanes: 2,
      requires: [
        [2, 1],
        [1, 0],
      ],
    },
    moves: [
      { do: 'template' },
      { do: 'refresh', app: 0 },
      { do: 'run', steps: 8 },
      { do: 'breakGenerator' },
      { do: 'rest' },
      { do: 'restore' },
      { do: 'refresh', app: 0 },
      { do: 'run', steps: 1 },
    ],
    story: ['the generator breaks', 'syncs app-b', 'gives app-c the spec'],
    syncs: 'app-a c000, app-b c000, app-d c000, app-c c000, app-e c000, app-f c000',
    rests: 'Completed',
    syncsAfterFix: '',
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

  regression('a prerequisite that only a revert has met is waited for again after the next commit', {
    setup: { steps: [{ size: 2 }, { size: 2, maxUpdate: 0 }, { size: 2 }], lanes: 2, finish: true, requires: [[3, 2]] },
    moves: [
      { do: 'commit' },
      { do: 'refresh', app: 1 },
      { do: 'run', until: 'refreshing' },
      { do: 'run', until: 'applied' },
      { do: 'forcePush' },
      { do: 'run', until: 'refreshing' },
      { do: 'commit' },
    ],
    story: ['app-d waits to be synced by hand', 'commit c002', 'app-d requires app-c'],
    syncs: 'app-b c001, app-a c002',
    rests: 'Waiting (ManualSync), app-c ManualSync, app-d Prerequisite',
    syncsAfterFix: 'app-a c003, app-b c003, app-e c003, app-f c003',
  });

  regression('a spec that a rollback takes away is as old as its edit, and not as its release', {
    setup: { steps: [{ size: 4, check: true }, { size: 2 }], lanes: 2, pipeline: true, requires: [[1, 0]] },
    order: 8606,
    moves: [
      { do: 'template' },
      { do: 'webhook' },
      { do: 'run', steps: 12, order: 5248 },
      { do: 'join', step: 1 },
      { do: 'rollback' },
    ],
    story: ['gives app-a the spec "t0', 'app-b requires app-a, which was rolled back'],
    syncs: 'app-a c000, app-d c000, app-a c000',
    rests: 'Halted (RolledBack), app-b PrerequisiteFailed',
    syncsAfterFix: 'app-b c000, app-d c001, app-f c000, app-a c001, app-b c001, app-f c001, app-c c001, app-e c001',
  });

  regression('a new spec is waited for if it came between the look at Git and the start of the release', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, rollback: true, pipeline: true, requires: [[1, 0]] },
    moves: [
      { do: 'commit', lanes: [1] },
      { do: 'element', app: 0, flaw: 'degraded' },
      { do: 'wait', seconds: 660 },
      { do: 'run', steps: 1, order: 8571 },
    ],
    story: ['was rolled back by the policy', 'app-b requires app-a'],
    syncs: 'app-a c001, app-a c000',
    rests: 'Halted (RolledBack), app-b PrerequisiteFailed',
    syncsAfterFix: 'app-b c001, app-d c001, app-a c002, app-b c002, app-d c002, app-c c002',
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

  regression('a lane stores no release with specs that the set has just left', {
    setup: {
      steps: [{ size: 4, waves: true }, { size: 2 }],
      lanes: 2,
      pipeline: true,
      requires: [
        [1, 0],
        [0, 'platform'],
      ],
    },
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'template' },
      { do: 'promote', app: 0 },
      { do: 'run', until: 'refreshing', order: 4015 },
    ],
    story: ['lane x: controller begins release 2 (Spec)', 'gives app-a the spec "t2', 'gives app-b the spec "t2'],
    syncs: 'app-a c001, app-c c001, app-e c001, app-b c001, app-d c001, app-f c001',
    rests: 'Completed',
    syncsAfterFix: '',
  });

  regression('a release that began at the same moment, at an older commit, is not taken for a later one', {
    setup: { steps: [{ size: 3, waves: true }, { size: 3 }], lanes: 2, requires: [[1, 0]] },
    moves: [
      { do: 'commit' },
      { do: 'refresh', app: 0, how: 'asked' },
      { do: 'run', until: 'refreshing' },
      { do: 'element', app: 0 },
      { do: 'webhook' },
      { do: 'midReconcile', calls: 4, move: { do: 'commit' } },
      { do: 'run', until: 'refreshing', app: 1, order: 9307 },
    ],
    story: [
      'lane x: controller begins release 2 (Spec) at c001',
      'lane y: controller begins release 2 (Commit) at c002',
      'syncs app-a at c002',
      'syncs app-b at c002',
    ],
    syncs: 'app-a c001, app-a c002, app-b c002, app-c c002, app-e c002, app-d c002, app-f c002',
    rests: 'Completed',
    syncsAfterFix: '',
  });

  regression('one that was never synced runs what it was last seen in sync with', {
    setup: { adopted: true, steps: [{ size: 2, maxUpdate: 0 }, { size: 2 }], lanes: 2, requires: [[1, 0]] },
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run', steps: 5, order: 1 },
      { do: 'revert' },
      { do: 'commit', lanes: [1] },
    ],
    story: ['commit c002 reverts', 'lane x: controller begins release 3'],
    syncs: '',
    rests: 'Waiting (ManualSync), app-b ManualSync',
    syncsAfterFix: 'app-c c004, app-d c004',
  });

  regression('a spec is waited for, though the set had the old one again for a moment', {
    setup: {
      steps: [{ size: 2, approval: true }, { size: 2 }, { size: 2 }],
      lanes: 2,
      requires: [
        [2, 1],
        [1, 0],
      ],
    },
    moves: [
      { do: 'leave', app: 2, count: 2 },
      { do: 'element', app: 1 },
      { do: 'relabel', app: 3, to: 0 },
      { do: 'run' },
      { do: 'leave', app: 0, count: 7 },
      { do: 'restore' },
      { do: 'element', app: 1 },
    ],
    story: ['app-c requires app-b, which has yet to get its new spec', 'at rest'],
    syncs: '',
    rests: 'Waiting (Approval), app-b Approval, app-c Prerequisite, warning LaneChangeWaits',
    syncsAfterFix: 'app-a c001, app-b c001, app-c c001, app-e c001, app-f c001, app-d c001',
  });

  regression('a spec counts as newer than a release that was passed and left in one plan', {
    setup: {
      steps: [{ size: 3 }, { size: 2 }],
      lanes: 2,
      pipeline: true,
      requires: [
        [3, 2],
        [1, 0],
        [2, 1],
      ],
    },
    moves: [{ do: 'template' }, { do: 'run' }, { do: 'pause' }, { do: 'template' }],
    story: ['the template becomes "t2', 'lane y: controller begins release 4', 'lane x: controller says Completed'],
    syncs: 'app-a c000, app-b c000, app-c c000, app-e c000, app-d c000',
    rests: 'Waiting (Paused), app-a Paused, app-c Paused, app-b Paused',
    syncsAfterFix:
      'app-a c000, app-b c000, app-c c000, app-a c001, app-e c000, app-b c001, app-d c000, app-c c001, app-e c001, app-d c001',
  });

  regression('an edit from before the release is waited for, though the controller heard of it later', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, rollback: true, requires: [[1, 0]], pipeline: true },
    moves: [
      { do: 'template' },
      { do: 'run', until: 'refreshing' },
      { do: 'element', app: 0, flaw: 'degraded' },
      { do: 'run', steps: 1, order: 5859 },
    ],
    story: ['e2-degraded', 'was rolled back, and has yet to get its new spec'],
    syncs: 'app-a c000, app-a c000, app-c c000, app-a c000, app-b c000, app-d c000',
    rests: 'Halted (RolledBack)',
    syncsAfterFix: 'app-a c001, app-c c001, app-b c001, app-d c001',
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

  regression('the spec of a required Application that was dropped unnoticed is waited for', {
    setup: { steps: [{ size: 3 }, { size: 2 }], lanes: 2, requires: [[1, 0]] },
    moves: [
      { do: 'stall', actor: 'lane x', runs: 4 },
      { do: 'leave', app: 0, count: 1 },
      { do: 'template' },
      { do: 'run' },
      { do: 'pause', lane: 0 },
      { do: 'restore' },
    ],
    story: ['"lane x" stalls', 'app-b requires app-a'],
    syncs: '',
    rests: 'Waiting (Paused), app-a Paused, app-c Paused, app-b Prerequisite',
    syncsAfterFix: 'app-a c001, app-c c001, app-e c001, app-b c001, app-d c001',
  });

  regression('a rollback of one spec after an unfinished release keeps no dependant waiting', {
    setup: { steps: [{ size: 3 }, { size: 2 }], lanes: 2, rollback: true, requires: [[1, 0]] },
    moves: [
      { do: 'template' },
      { do: 'run', until: 'queued', app: 0, order: 3548 },
      { do: 'run', until: 'refreshing' },
      { do: 'element', app: 0, flaw: 'degraded' },
    ],
    story: ['gives app-a the spec "t1 e2-degraded', 'was rolled back by the policy', 'gives app-b the spec "t1'],
    syncs: 'app-a c000, app-c c000, app-a c000, app-a c000, app-b c000, app-d c000',
    rests: 'Halted (RolledBack)',
    syncsAfterFix: 'app-a c001, app-c c001, app-e c001, app-b c001, app-d c001',
  });

  regression('a required Application that has come back to a halted lane is not called dropped', {
    setup: {
      steps: [{ size: 2 }, { size: 2 }, { size: 2 }],
      lanes: 3,
      requires: [
        [2, 0],
        [3, 0],
      ],
    },
    moves: [{ do: 'leave', app: 0, count: 1 }, { do: 'rest' }, { do: 'element', app: 1 }, { do: 'join', step: 3 }],
    story: ["can't be followed", 'lane z: controller says Completed'],
    syncs: 'app-c c000',
    rests: 'Halted (InvalidPolicy)',
    syncsAfterFix: 'app-a c001, app-d c001, app-b c001, app-e c001, app-c c001, app-f c001',
  });

  regression('of two releases that asked together, neither counts as later once a third commit comes', {
    setup: { steps: [{ size: 3 }, { size: 3 }], lanes: 2, requires: [[1, 0]], pipeline: true },
    moves: [
      { do: 'refresh', app: 0, how: 'asked' },
      { do: 'element', app: 0 },
      { do: 'webhook' },
      { do: 'midReconcile', calls: 4, move: { do: 'commit' } },
      { do: 'run', until: 'refreshing', app: 1, order: 9307 },
      { do: 'commit', platform: true },
    ],
    story: ['in the middle of a reconcile', 'has yet to take its change up to c001', 'commit c002'],
    syncs: 'app-a c000, app-a c002, app-b c002, app-c c002, app-e c002, app-d c002, app-f c002',
    rests: 'Completed',
    syncsAfterFix: '',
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

  regression('a spec that is first seen after a restart counts as older than the waiting release', {
    setup: { steps: [{ size: 3 }, { size: 2 }], lanes: 2, rollback: true, requires: [[1, 0]] },
    moves: [
      { do: 'template' },
      { do: 'run', steps: 17, order: 1714 },
      { do: 'run', until: 'refreshing' },
      { do: 'kill' },
      { do: 'element', app: 0, flaw: 'degraded' },
    ],
    story: ['is killed', 'begins release 3', 'was rolled back, and has yet to get its new spec'],
    syncs: 'app-a c000, app-c c000, app-a c000, app-a c000',
    rests: 'Halted (RolledBack), app-b PrerequisiteFailed',
    syncsAfterFix: 'app-a c001, app-c c001, app-e c001, app-b c001, app-d c001',
  });

  regression('a spec that is first seen after a crash in a write counts as older than the waiting release', {
    setup: { steps: [{ size: 3 }, { size: 2 }], lanes: 2, rollback: true, requires: [[1, 0]] },
    moves: [
      { do: 'template' },
      { do: 'run', until: 'queued', app: 0, order: 3548 },
      { do: 'run', until: 'refreshing' },
      { do: 'element', app: 0, flaw: 'degraded' },
      { do: 'fault', fault: 'killedAfter', on: 'lane', skip: 0 },
      { do: 'run', steps: 76, order: 165 },
    ],
    story: ['killedAfter', 'was rolled back, and has yet to get its new spec'],
    syncs: 'app-a c000, app-c c000, app-a c000, app-a c000',
    rests: 'Halted (RolledBack), app-b PrerequisiteFailed',
    syncsAfterFix: 'app-a c001, app-c c001, app-e c001, app-b c001, app-d c001',
  });

  regression('a required Application in no step gets its new spec first', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, requires: [[1, 0]] },
    moves: [{ do: 'restep', app: 0, step: 3 }, { do: 'template' }],
    order: 447,
    story: ['gives app-a the spec', 'at rest: Waiting (Prerequisite)'],
    syncs: 'app-c c000',
    rests: 'Waiting (Prerequisite), app-b Prerequisite, warning Unselected',
    syncsAfterFix: 'app-a c001, app-c c001, app-b c001, app-d c001',
  });

  regression('a required Application that enters a step joins it only with a newer release', {
    setup: { steps: [{ size: 3 }], pipeline: true, requires: [[1, 0]] },
    moves: [{ do: 'leave', app: 0 }, { do: 'hold', app: 1 }, { do: 'join', step: 3 }, { do: 'commit' }],
    story: ['unpins app-a', 'everything is fixed', 'patches app-a'],
    syncs: '',
    rests: 'Waiting (Prerequisite), app-b Prerequisite, warning Unselected, warning LeftBehind',
    syncsAfterFix: 'app-c c001, app-a c002, app-b c002, app-c c002',
  });

  regression('an unheard edit from before the release is waited for, though another has followed it', {
    setup: { steps: [{ size: 3 }, { size: 2 }], lanes: 2, rollback: true, requires: [[1, 0]] },
    moves: [
      { do: 'template' },
      { do: 'run', until: 'queued', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'element', app: 0, flaw: 'degraded' },
      { do: 'fault', fault: 'killedAfter', on: 'lane', skip: 0 },
      { do: 'run', steps: 76, order: 165 },
      { do: 'element', app: 0, flaw: 'degraded' },
    ],
    story: ['e3-degraded', 'Release 4 was rolled back'],
    syncs: 'app-a c000, app-c c000, app-a c000, app-a c000, app-a c000, app-a c000',
    rests: 'Halted (RolledBack), app-b PrerequisiteFailed',
    syncsAfterFix: 'app-a c001, app-c c001, app-e c001, app-b c001, app-d c001',
  });

  regression('a required Application that passed at a later commit keeps no lane of another source waiting', {
    setup: {
      adopted: true,
      layout: 'stable',
      steps: [{ size: 2, maxUpdate: 0 }, { size: 2 }],
      lanes: 3,
      requires: [
        [2, 1],
        [1, 0],
      ],
    },
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run', until: 'refreshing' },
      { do: 'revert' },
      { do: 'commit', second: true },
    ],
    story: ['commit c003 reverts', 'syncs app-c at c004'],
    syncs: 'app-d c004, app-c c004',
    rests: 'Completed',
    syncsAfterFix: '',
  });

  regression('under Finish, a lane takes the commit that adds the Application which it waits for', {
    setup: { gitGenerator: true, steps: [{ size: 4 }, { size: 2 }], lanes: 2, finish: true, requires: [[4, 0]] },
    moves: [
      { do: 'leave', app: 0, count: 7 },
      { do: 'rest' },
      { do: 'confirmDeletion' },
      { do: 'restore' },
      { do: 'leave', app: 0, count: 1 },
    ],
    story: ['but there is none', 'joins its step only with a newer release', 'creates app-a'],
    syncs: 'app-c c003, app-b c003, app-d c003, app-f c003',
    rests: 'Waiting (Prerequisite), app-e Prerequisite',
    syncsAfterFix: 'app-a c005, app-c c005, app-e c005, app-b c005, app-d c005, app-f c005',
  });

  regression('in a pipeline, a required Application that has come back and lacks nothing halts no dependant', {
    setup: {
      steps: [{ size: 2, approval: true }, { size: 4 }, { size: 2 }],
      lanes: 2,
      pipeline: true,
      requires: [[4, 2]],
    },
    moves: [{ do: 'leave', app: 1, count: 3 }, { do: 'element', app: 1 }, { do: 'run' }],
    story: ['which was dropped from its set', 'syncs app-e at c000', 'asks release 3 for: Approve step 1'],
    syncs: '',
    rests: 'Halted (PrerequisiteFailed), app-e PrerequisiteFailed, warning DeletionHeld',
  });

  regression('a required Application that reports another commit right after its self-heal is refreshed', {
    setup: { selfHeal: true, steps: [{ size: 2 }, { size: 2 }], lanes: 2, requires: [[1, 0]] },
    moves: [
      { do: 'commit' },
      { do: 'refresh', app: 1 },
      { do: 'run', until: 'refreshing' },
      { do: 'revert' },
      { do: 'drift', app: 0 },
    ],
    story: ['heals app-a at c000', 'app-a reports OutOfSync at c001', 'refreshes app-a', 'Argo CD polls Git'],
    syncs: 'app-a c000 (heal), app-b c001, app-b c002',
    rests: 'Completed',
  });

  regression('an approval under an invalid policy is for the Applications that the status still lists', {
    setup: { steps: [{ size: 4, approval: true }, { size: 2 }], requires: [[1, 0]] },
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run', steps: 14 },
      { do: 'restep', app: 0, step: 2 },
      { do: 'run', until: 'refreshing' },
      { do: 'approve' },
    ],
    story: ['goes against the order', 'release 2 for: Approve', 'syncs app-a at c001', 'release 3 for: Approve'],
    syncs: '',
    rests: 'Halted (InvalidPolicy)',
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

  regression("a spec is dated from the generators' last run without it, though its lane had no plan then", {
    setup: { steps: [{ size: 2 }, { size: 3 }], lanes: 2, pipeline: true, requires: [[4, 3]] },
    moves: [
      { do: 'commit', only: [] },
      { do: 'refresh', app: 0 },
      { do: 'run', steps: 1 },
      { do: 'element', app: 4 },
      { do: 'syncByHand', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'template', flaw: 'stuck' },
    ],
    story: [
      'lane x: controller begins release 2',
      'the template becomes',
      'lane y: controller begins release 2',
      'syncs app-e at c001',
    ],
    syncs: 'app-a c001, app-b c001, app-e c001',
    rests: 'Progressing, app-a Progressing, app-b Progressing',
  });
});
