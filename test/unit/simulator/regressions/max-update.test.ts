import { commit, halted, run, stall, webhook } from './moves.ts';
import { regression } from './regression.ts';

describe('regression scripts: maxUpdate and failures within a step', () => {
  regression('a retry reaches no sibling until the failed Application has passed', {
    setup: { steps: [{ size: 3, maxUpdate: 2 }] },
    moves: [...halted('degraded'), { do: 'retry' }],
    story: ['app-a is really Degraded', 'asks release 2 for: Retry', 'controller syncs app-a at c001'],
    syncs: 'app-a c001, app-a c001',
    rests: 'Halted (Degraded), app-a Degraded',
  });

  regression('a new release reaches no sibling until the failed Application has passed', {
    setup: { steps: [{ size: 3 }], hooks: true, retries: 0 },
    moves: [...halted('badHook'), { do: 'commit', only: [] }, webhook],
    story: ['app-a ends its sync: Failed', 'begins release 3', 'controller syncs app-a at c002'],
    syncs: 'app-a c001, app-a c002',
    rests: 'Halted (SyncFailed), app-a SyncFailed',
  });

  regression('a refresh of the failed Application does not let its siblings be synced', {
    setup: { steps: [{ size: 3 }] },
    moves: [...halted('degraded'), { do: 'refresh', how: 'asked' }, stall('compare', 0), run],
    story: ['app-a is really Degraded', 'says Halted', 'app-a is to be compared (asked)'],
    syncs: 'app-a c001',
    rests: 'Halted (Degraded), app-a Degraded',
  });

  regression('maxUpdate holds for Applications that got their spec while it was 0', {
    setup: { steps: [{ size: 2, maxUpdate: 0 }, { size: 1 }] },
    moves: [{ do: 'template' }, { do: 'run', until: 'refreshing' }, { do: 'maxUpdate', step: 1, maxUpdate: 1 }],
    story: [
      'gives app-a the spec',
      'gives app-b the spec',
      'maxUpdate becomes [1',
      'controller syncs app-a at c000',
      'app-a is really Healthy',
      'controller syncs app-b at c000',
    ],
    syncs: 'app-a c000, app-b c000, app-c c000',
    rests: 'Completed',
  });

  regression('failed Applications count against maxFailures while they are retried', {
    setup: { steps: [{ size: 1 }, { size: 2, maxFailures: 1 }, { size: 1 }] },
    order: 4374,
    moves: [
      { do: 'restep', app: 0, step: 2 },
      { do: 'refresh', app: 0 },
      { do: 'commit', flaw: 'degraded' },
      { do: 'refresh', app: 1 },
      { do: 'run', until: 'refreshing', order: 1412 },
      { do: 'retry' },
      { do: 'run', steps: 8 },
    ],
    story: [
      'asks release 2 for: Retry',
      'app-a is really Degraded',
      'controller syncs app-a at c001',
      'app-b is really Degraded',
    ],
    syncs: 'app-a c001, app-b c001, app-a c001',
    rests: 'Halted (Degraded), app-a Degraded, app-b Degraded, warning EmptyStep',
  });

  regression(
    'the fix goes first to the Application that the release broke, not to one that a person has synced since',
    {
      setup: { steps: [{ size: 3, maxUpdate: 1 }, { size: 1 }] },
      moves: [
        { do: 'commit', flaw: 'degraded' },
        { do: 'promote', app: 0 },
        { do: 'run', steps: 13 },
        { do: 'run', until: 'queued' },
        { do: 'syncByHand', app: 0, to: 2 },
        { do: 'hold', app: 0 },
      ],
      story: [
        'app-a is really Degraded',
        'a person syncs app-a to c000',
        'a person holds app-a',
        'app-b is really Degraded',
        'everything is fixed',
      ],
      syncs: 'app-a c001, app-b c001',
      rests: 'Halted (Degraded), app-b Degraded, warning SyncedByHand',
      syncsAfterFix: 'app-b c002, app-a c002, app-c c002, app-d c002',
    },
  );

  regression('a promotion after a rollback keeps to maxUpdate', {
    setup: { steps: [{ size: 2, maxUpdate: 1 }, { size: 1 }, { size: 1 }] },
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run', until: 'refreshing', app: 0 },
      { do: 'rollback' },
      { do: 'rest' },
      { do: 'promote', app: 0, step: 1 },
      { do: 'run', steps: 1 },
    ],
    story: [
      'was rolled back',
      'asks release 2 for: Promote step 1',
      'controller syncs app-a at c001',
      'app-a is really Healthy',
      'controller syncs app-b at c001',
    ],
    syncs:
      'app-a c001, app-b c001, app-c c001, app-d c001, app-d c000, app-c c000, app-a c000, app-b c000, app-a c001, app-b c001',
    rests: 'Halted (RolledBack)',
  });

  regression('an Application whose sync by hand failed and one that keeps a slot do not wait for each other', {
    setup: { steps: [{ size: 3, maxUpdate: 1 }, { size: 1 }], selfHeal: true },
    moves: [
      { do: 'template' },
      { do: 'drift', app: 1 },
      { do: 'run', steps: 5 },
      { do: 'failSync', app: 0, at: 'apply' },
      { do: 'commit' },
      { do: 'syncByHand', app: 0, to: 'release' },
    ],
    story: [
      'a person syncs app-a to c000',
      'app-a ends its sync: Failed',
      'controller heals app-b',
      'begins release 3',
      'says Completed: Release 3',
    ],
    syncs: 'app-b c000 (heal), app-a c001, app-b c001, app-c c001, app-d c001',
    rests: 'Completed',
  });

  regression('an Application that has recovered during a hold has no claim to a slot', {
    setup: { steps: [{ size: 3, maxUpdate: 1 }, { size: 1 }] },
    moves: [
      { do: 'commit' },
      { do: 'refresh', app: 0, how: 'cached' },
      { do: 'run', until: 'refreshing' },
      { do: 'sicken', app: 5 },
      { do: 'retry' },
      { do: 'run', until: 'ended' },
      { do: 'template', flaw: 'stuck' },
      { do: 'hold', app: 1 },
    ],
    story: ['app-b is Degraded', 'a person holds app-b', 'app-b is really Healthy', 'everything is fixed'],
    syncs: 'app-b c000, app-b c001, app-a c001',
    rests: 'Progressing, app-a Progressing, warning LeftBehind',
    syncsAfterFix: 'app-a c002, app-b c002, app-c c002, app-d c002',
  });

  regression('an Application with an old status does not take the slot of one that has failed', {
    setup: { steps: [{ size: 2, maxUpdate: 1 }, { size: 1 }, { size: 1 }], hooks: true, prune: true },
    moves: [
      { do: 'commit', only: [0] },
      { do: 'refresh', app: 0 },
      { do: 'run', steps: 2 },
      { do: 'run', steps: 4 },
      { do: 'element', app: 0 },
      { do: 'sicken', app: 1 },
      { do: 'commit', extra: true },
      { do: 'webhook' },
      { do: 'rest', order: 9790 },
      { do: 'promote', app: 0 },
      { do: 'retry' },
    ],
    story: [
      'app-b ends its sync: Failed',
      'asks release 3 for: Promote app-a',
      'asks release 3 for: Retry',
      'controller syncs app-b at c002',
    ],
    syncs: 'app-a c001, app-b c002, app-b c002',
    rests: 'Halted (SyncFailed), app-b SyncFailed',
    syncsAfterFix: 'app-b c003, app-a c003, app-c c003, app-d c003',
  });

  regression('a promotion and a rollback in one step share its slots', {
    setup: { steps: [{ size: 2, maxUpdate: 1 }, { size: 1 }, { size: 1 }] },
    moves: [
      { do: 'commit' },
      { do: 'refresh', app: 0 },
      { do: 'run', steps: 1 },
      { do: 'rest' },
      { do: 'rollback' },
      { do: 'run', until: 'refreshing', app: 0 },
      { do: 'promote', app: 0 },
    ],
    story: [
      'asks release 2 for: Rollback',
      'controller syncs app-a at c000',
      'asks release 2 for: Promote app-a',
      'controller syncs app-a at c001',
      'app-a is really Healthy',
      'controller syncs app-b at c000',
    ],
    syncs: 'app-a c001, app-b c001, app-c c001, app-d c001, app-d c000, app-c c000, app-a c000, app-a c001, app-b c000',
    rests: 'Halted (RolledBack)',
  });

  regression('an Application that is well again by the time of its sync gives way to one that has failed', {
    setup: { steps: [{ size: 2, maxUpdate: 1 }, { size: 1 }] },
    order: 1,
    moves: [
      { do: 'revert' },
      { do: 'failSync', app: 0, at: 'apply' },
      { do: 'sicken', app: 1 },
      { do: 'sicken', app: 0 },
      { do: 'template' },
      { do: 'run', steps: 7 },
      { do: 'forcePush' },
      { do: 'restartPods', app: 0 },
      { do: 'run', steps: 1 },
      { do: 'sicken', app: 4 },
    ],
    story: [
      'app-b recovers',
      'app-a ends its sync: Failed',
      'gives app-b the spec',
      'controller syncs app-a at c000',
      'controller syncs app-b at c000',
    ],
    syncs: 'app-a c001, app-a c000, app-b c000, app-c c000',
    rests: 'Completed',
  });

  regression('of two Applications that have their spec, the broken one is synced first', {
    setup: { steps: [{ size: 2, maxUpdate: 1 }, { size: 1 }] },
    moves: [
      { do: 'commit', flaw: 'degraded' },
      { do: 'refresh', app: 0 },
      { do: 'run', steps: 4 },
      { do: 'skip', app: 0 },
      { do: 'run', steps: 34, order: 4829 },
      { do: 'commit' },
      { do: 'run', steps: 11, order: 8888 },
      { do: 'template' },
      { do: 'approve' },
      { do: 'run', until: 'refreshing', order: 1 },
    ],
    story: [
      'app-b is really Degraded',
      'begins release 4',
      'gives app-a the spec',
      'gives app-b the spec',
      'controller syncs app-b at c002',
      'controller syncs app-a at c002',
    ],
    syncs: 'app-a c001, app-b c001, app-a c002, app-b c002, app-a c002, app-c c002',
    rests: 'Completed',
  });

  regression('a dry run does not cost a failed Application its place at the head of the queue', {
    setup: { steps: [{ size: 2, maxUpdate: 1 }, { size: 1 }], hooks: true, retries: 0 },
    moves: [
      { do: 'commit', flaw: 'degraded', only: [1] },
      { do: 'webhook' },
      { do: 'run', steps: 1 },
      { do: 'run', steps: 1 },
      { do: 'run', steps: 8 },
      { do: 'sicken', app: 0 },
      { do: 'syncByHand', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'syncByHand', app: 1, kind: 'dryRun' },
      { do: 'sicken', app: 0 },
    ],
    story: [
      'app-b ends its sync: Failed',
      'a person syncs app-b to c001 (dryRun)',
      'app-b ends its sync: Succeeded',
      'everything is fixed',
    ],
    syncs: 'app-b c001',
    rests: 'Halted (SyncFailed), app-a SyncFailed, app-b SyncFailed',
    syncsAfterFix: 'app-b c002, app-a c002, app-c c002',
  });

  regression('a dry run that fails does not make an Application count as broken', {
    setup: { steps: [{ size: 3 }, { size: 1 }] },
    moves: [
      { do: 'commit', flaw: 'rejected' },
      { do: 'refresh', app: 1 },
      { do: 'run', steps: 6 },
      { do: 'syncByHand', app: 0, kind: 'dryRun' },
    ],
    story: [
      'a person syncs app-a to c001 (dryRun)',
      'app-a ends its sync: Failed',
      'app-b ends its sync: Failed',
      'everything is fixed',
    ],
    syncs: 'app-b c001',
    rests: 'Halted (SyncFailed), app-b SyncFailed',
    syncsAfterFix: 'app-b c002, app-a c002, app-c c002, app-d c002',
  });

  regression('an Application whose sync fails while it is being deleted keeps its slot', {
    setup: { steps: [{ size: 2, maxUpdate: 1 }, { size: 1 }], hooks: true },
    order: 1,
    moves: [
      { do: 'commit', flaw: 'badHook' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'deleteApplication', app: 0 },
      { do: 'promote', app: 0 },
      commit,
    ],
    story: [
      'controller syncs app-a at c001',
      'a person deletes app-a',
      'app-a ends its sync: Failed',
      'app-a is gone',
      'controller syncs app-b at c002',
    ],
    syncs: 'app-a c001, app-b c002, app-a c002, app-c c002',
    rests: 'Completed',
  });

  regression('a retry does not put a well Application that has drifted before a broken one', {
    setup: { steps: [{ size: 2, maxUpdate: 1 }, { size: 1 }] },
    moves: [
      { do: 'commit', only: [] },
      webhook,
      { do: 'run', until: 'refreshing' },
      { do: 'element', app: 1, flaw: 'degraded' },
      { do: 'run', steps: 8, order: 1 },
      { do: 'forcePush' },
      { do: 'drift', app: 0 },
      { do: 'run', steps: 21 },
      { do: 'retry' },
    ],
    story: ['app-a drifts', 'app-b is really Degraded', 'asks release 3 for: Retry', 'controller syncs app-b at c000'],
    syncs: 'app-b c001, app-b c000',
    rests: 'Halted (Degraded), app-b Degraded',
  });

  regression('an Application of a later wave whose sync is terminated for a new release is mended first', {
    setup: { steps: [{ size: 2, waves: true }, { size: 2 }], hooks: true },
    moves: [{ do: 'element', app: 1, flaw: 'stuck' }],
    story: ['controller begins release 3', 'controller terminates the sync of app-b'],
    syncs: 'app-b c000',
    rests: 'Progressing (Syncing), app-b Syncing',
    syncsAfterFix: 'app-b c001, app-a c001, app-c c001, app-d c001',
  });
});
