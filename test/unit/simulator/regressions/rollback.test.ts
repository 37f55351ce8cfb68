import { commit, noticedByFirst, one, rest, run, stall, webhook } from './moves.ts';
import { regression } from './regression.ts';

describe('regression scripts: rollbacks', () => {
  regression('a rollback returns an Application that was still being retried in the release before', {
    setup: { steps: [{ size: 1, maxFailures: 1 }, { size: 1 }], gitGenerator: true, rollback: true },
    moves: [
      { do: 'sicken', app: 1 },
      { do: 'element', app: 0 },
      { do: 'sicken', app: 0 },
      { do: 'retry' },
      { do: 'run', steps: 1 },
    ],
    story: [
      'asks release 1 for: Retry',
      'controller syncs app-a at c000',
      'begins release 2',
      'controller syncs app-a at c001',
      'gives app-a the spec "t0 e0 n0"',
      'rolled back by the policy',
    ],
    syncs: 'app-a c000, app-b c000, app-a c001, app-a c000',
    rests: 'Halted (RolledBack), warning NotRolledBack',
  });

  regression('a rollback restores a spec that someone edits while it is under way', {
    setup: { steps: [{ size: 2 }, { size: 1 }, { size: 1, approval: true }] },
    moves: [
      { do: 'commit' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing', app: 0 },
      { do: 'rollback' },
      { do: 'run', until: 'queued' },
      { do: 'window', app: 6 },
      { do: 'editSpec', app: 2 },
      { do: 'run', until: 'refreshing' },
    ],
    story: [
      'asks release 2 for: Rollback',
      'controller syncs app-c at c000',
      'edits the spec of app-c',
      'gives app-c the spec "t0 e0 n0"',
      'controller syncs app-a at c000',
    ],
    syncs: 'app-a c001, app-b c001, app-c c001, app-c c000, app-a c000, app-b c000',
    rests: 'Halted (RolledBack)',
  });

  regression('a rollback waits for an adopted Application that only a retry has synced', {
    setup: { steps: [{ size: 1 }, { size: 1 }], adopted: true },
    moves: [
      { do: 'commit', only: [0] },
      { do: 'sicken', app: 3 },
      { do: 'webhook' },
      { do: 'run', until: 'refreshing' },
      { do: 'retry' },
      { do: 'run', steps: 2 },
      { do: 'rollback' },
      { do: 'run', steps: 1 },
    ],
    story: [
      'asks release 2 for: Retry',
      'controller syncs app-b at c001',
      'asks release 2 for: Rollback',
      'is being rolled back. Step 2: app-b is Degraded',
    ],
    syncs: 'app-a c001, app-b c001',
    rests: 'Halted (Degraded), app-b Degraded',
  });

  regression('an Application that is recreated during a rollback is synced by the next release', {
    setup: { steps: [{ size: 1 }, { size: 1 }] },
    moves: [
      ...noticedByFirst,
      { do: 'rollback' },
      { do: 'run', until: 'applied' },
      { do: 'commit', flaw: 'empty' },
      { do: 'deleteApplication', app: 0, orphan: true },
      { do: 'run', until: 'refreshing' },
    ],
    story: [
      'asks release 2 for: Rollback',
      'controller syncs app-a at c000',
      'a person deletes app-a, but not its workloads',
      'controller creates app-a',
      'begins release 3',
      'controller syncs app-a at c002',
    ],
    syncs: 'app-a c001, app-a c000, app-a c002',
    rests: 'Completed, warning Leftovers',
  });

  regression('a rollback leaves out an Application that an earlier rollback has returned', {
    setup: { steps: [{ size: 1 }, { size: 1 }] },
    moves: [
      { do: 'commit', only: [1] },
      { do: 'refresh', app: 1 },
      { do: 'run', steps: 10 },
      { do: 'commit', flaw: 'degraded' },
      { do: 'rollback' },
      { do: 'run', until: 'hook' },
      { do: 'pause' },
      { do: 'webhook' },
      { do: 'rollback' },
    ],
    story: [
      'asks release 2 for: Rollback',
      'controller syncs app-b at c000',
      'begins release 3',
      'asks release 3 for: Rollback',
      'Release 3 is being rolled back. Step 1: app-a',
    ],
    syncs: 'app-b c001, app-b c000, app-a c002',
    rests: 'Waiting (Paused), app-a Paused',
    syncsAfterFix: 'app-a c001, app-a c003, app-b c003',
  });

  regression("an outage of the generator's repository does not end a rollback", {
    setup: { steps: [{ size: 1 }, { size: 1 }], gitGenerator: true },
    moves: [
      { do: 'commit' },
      { do: 'refresh', app: 0 },
      { do: 'run', steps: 11, order: 5898 },
      { do: 'gitOutage' },
      { do: 'rollback' },
      { do: 'run', until: 'ended', order: 4340 },
    ],
    story: [
      'the Git host is down',
      'asks release 2 for: Rollback',
      'controller syncs app-a at c000',
      'Release 2 was rolled back',
    ],
    never: ['begins release 3'],
    syncs: 'app-a c001, app-a c000',
    rests: 'Halted (RolledBack)',
  });

  regression('an Application that is recreated during a release is not rolled back to that same release', {
    setup: { steps: [{ size: 1 }, { size: 1 }] },
    moves: [
      { do: 'commit', flaw: 'degraded' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'deleteApplication', app: 0, orphan: true },
      { do: 'run', until: 'queued' },
      { do: 'rollback' },
      { do: 'run', steps: 5, order: 877 },
    ],
    story: [
      'app-a is really Degraded',
      'a person deletes app-a, but not its workloads',
      'controller creates app-a',
      'asks release 2 for: Rollback',
      'controller terminates the sync of app-a',
    ],
    syncs: 'app-a c001, app-a c001',
    rests: 'Halted (RolledBack), warning NotRolledBack',
  });

  regression('a retry does not redeploy because the rollback finishes just as it arrives', {
    setup: one,
    moves: [
      commit,
      webhook,
      rest,
      { do: 'rollback' },
      { do: 'run', until: 'refreshing' },
      stall('controller'),
      run,
      { do: 'retry' },
    ],
    story: [
      'asks release 2 for: Rollback',
      '"controller" stalls',
      '(refreshed)',
      'asks release 2 for: Retry',
      'Release 2 was rolled back',
    ],
    syncs: 'app-a c001, app-a c000',
    rests: 'Halted (RolledBack)',
  });

  regression('a step that is promoted after a rollback keeps that spec when another Application joins it', {
    setup: one,
    moves: [
      { do: 'template' },
      rest,
      { do: 'rollback' },
      rest,
      { do: 'promote', step: 1 },
      rest,
      { do: 'join', step: 1 },
    ],
    story: ['Release 2 was rolled back', 'Promote step 1', 'gives app-a the spec "t1 e0 n0"', 'creates app-b'],
    syncs: 'app-a c000, app-a c000, app-a c000',
    rests: 'Halted (RolledBack)',
  });

  regression('an Application that passes during a rollback is not reported as left behind by it', {
    setup: { steps: [{ size: 1 }, { size: 3 }] },
    moves: [
      { do: 'commit', only: [] },
      webhook,
      { do: 'run', until: 'refreshing' },
      { do: 'sicken', app: 0 },
      { do: 'promote', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'syncByHand', app: 2, to: 2 },
      { do: 'promote', app: 2 },
      { do: 'retry' },
      { do: 'run', steps: 8 },
      { do: 'pause' },
      { do: 'rollback' },
      { do: 'run', steps: 2, order: 6751 },
    ],
    story: ['a person syncs app-c to c000', 'Promote app-c', 'Release 2 is being rolled back', 'app-c reports Synced'],
    syncs: 'app-a c001',
    rests: 'Waiting (Paused), app-a Paused',
  });

  regression('the first wave of a fix has the Applications that the rollback could not return', {
    setup: { steps: [{ size: 2, check: true, waves: true }, { size: 2 }], rollback: true },
    early: true,
    moves: [
      { do: 'run', steps: 2 },
      { do: 'commit', flaw: 'errors' },
      { do: 'promote', app: 1 },
    ],
    story: ['the check of step 1 is Failed', 'except for app-a, app-b'],
    syncs: 'app-b c001, app-a c001',
    rests: 'Halted (RolledBack), warning NotRolledBack',
    syncsAfterFix: 'app-a c002, app-b c002, app-c c002, app-d c002',
  });

  regression('a rollback that is paused from its start holds no commit back', {
    setup: { layout: 'stable', steps: [{ size: 2 }, { size: 2 }], lanes: 2, rollback: true, rollbackAfter: true },
    moves: [
      { do: 'commit', flaw: 'degraded', second: true },
      { do: 'webhook' },
      { do: 'run', until: 'ended' },
      { do: 'editSpec', app: 0 },
      { do: 'commit', only: [] },
      { do: 'pause' },
      { do: 'run', steps: 21, order: 1 },
    ],
    story: ['a person pauses', 'The newer revision c003000', 'is being rolled back'],
    syncs: 'app-c c002',
    rests: 'Waiting (Paused), app-c Paused, app-d Paused',
    syncsAfterFix: 'app-c c001, app-b c004, app-d c005, app-a c004, app-c c005',
  });

  regression('a poll that is due waits quietly while a held-back commit is rendered again', {
    setup: { steps: [{ size: 1 }, { size: 1 }], pipeline: true },
    moves: [
      { do: 'commit', only: [0] },
      { do: 'webhook' },
      { do: 'rest' },
      { do: 'rollbackTo' },
      { do: 'run', until: 'refreshing' },
      { do: 'commit', only: [] },
      { do: 'webhook' },
      { do: 'run', steps: 36 },
      { do: 'refresh', app: 0, how: 'asked' },
      { do: 'rollbackTo' },
      { do: 'run', steps: 2, order: 1 },
    ],
    story: ['(request 1)', 'app-a is to be compared', 'Rollback to release 1'],
    syncs: 'app-a c001, app-a c000',
    rests: 'Halted (RolledBack)',
    syncsAfterFix: 'app-a c003, app-b c003',
  });

  regression('a rollback also finishes the aborted rollback of the release before', {
    setup: { steps: [{ size: 1 }, { size: 1 }] },
    moves: [
      { do: 'template', inert: true },
      { do: 'rest' },
      { do: 'rollback' },
      { do: 'run', until: 'refreshing' },
      { do: 'abort' },
      { do: 'commit', only: [1] },
      { do: 'run', steps: 14 },
      { do: 'rollback' },
    ],
    story: ['release 2 for: Abort', 'release 3 for: Rollback', 'gives app-a the spec "t0 e0 n0"'],
    syncs: '',
    rests: 'Halted (RolledBack)',
    syncsAfterFix: 'app-a c002, app-b c002',
  });

  regression('a rollback also returns an Application that the last release completed without', {
    setup: { steps: [{ size: 2, deadline: true, maxFailures: 1 }, { size: 2 }], lanes: 2, rollback: true },
    moves: [
      { do: 'commit', lanes: [0], flaw: 'stuck' },
      { do: 'switchLaneLabel' },
      { do: 'webhook' },
      { do: 'run' },
      { do: 'commit', lanes: [1], flaw: 'degraded' },
    ],
    story: ['lane x: controller says Completed', 'lane x: controller syncs app-a at c000'],
    syncs: 'app-c c001, app-a c001, app-d c002, app-c c000, app-d c001, app-b c002, app-a c000, app-b c001',
    rests: 'Halted (RolledBack), warning StepsNotOrdered',
    syncsAfterFix: 'app-c c003, app-d c003, app-a c003, app-b c003',
  });

  regression('a rollback that would prune every resource halts, and says so', {
    setup: { prune: true, steps: [{ size: 3 }, { size: 2 }, { size: 2 }], lanes: 2, rollback: true },
    moves: [
      { do: 'commit', flaw: 'empty' },
      { do: 'refresh', app: 0 },
      { do: 'run', steps: 1 },
      { do: 'run', steps: 3, order: 4486 },
      { do: 'commit', flaw: 'degraded' },
      { do: 'deleteApplication', app: 2 },
    ],
    story: ['app-c applies c001', 'app-c would lose every resource'],
    syncs: 'app-c c001, app-c c002, app-b c002, app-b c000',
    rests: 'Halted (WouldPruneAll), app-c WouldPruneAll',
    syncsAfterFix: 'app-c c003, app-a c003, app-e c003, app-g c003, app-b c003, app-d c003, app-f c003',
  });

  regression('a step that was skipped as a whole cannot return to that release', {
    setup: { steps: [{ size: 1 }, { size: 1, approval: true }] },
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run' },
      { do: 'skip', app: 1 },
      { do: 'run' },
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run' },
      { do: 'rollbackTo' },
    ],
    story: ['Skip app-b', 'Rollback to release 2', 'at rest'],
    syncs: 'app-a c001, app-a c002',
    rests: 'Waiting (Approval), app-b Approval',
    syncsAfterFix: 'app-a c003, app-b c003',
  });

  regression('a rollback to a release with the same manifests is taken and ended in one write', {
    setup: { steps: [{ size: 2 }, { size: 1 }], layout: 'stable' },
    moves: [
      { do: 'commit', second: true },
      { do: 'webhook' },
      { do: 'rest' },
      { do: 'forcePush', second: true },
      { do: 'webhook' },
      { do: 'rest' },
      { do: 'webhook' },
      { do: 'commit' },
      { do: 'rollbackTo', back: 1 },
    ],
    story: ['Rollback to release 1', 'begins release 4'],
    syncs: 'app-c c002, app-c c001',
    rests: 'Waiting (Approval), app-a Approval, app-b Approval',
    syncsAfterFix: 'app-a c004, app-b c004, app-c c005',
  });

  regression('a redeploy puts first what the rollback could not undo in a later wave', {
    setup: { steps: [{ size: 2, check: true, waves: true, approval: true }, { size: 2 }], rollback: true },
    early: true,
    moves: [{ do: 'run' }, { do: 'commit', flaw: 'errors' }, { do: 'promote', app: 1 }],
    story: ['except for app-a, app-b', 'Retry', 'syncs app-b at c002'],
    syncs: 'app-b c001',
    rests: 'Waiting (Approval), app-a Approval',
    syncsAfterFix: 'app-a c002, app-b c002, app-c c002, app-d c002',
  });

  regression('a version that never passed the checks goes first, though a rollback returned to it', {
    setup: { steps: [{ size: 2, check: true, waves: true }, { size: 2 }], rollback: true },
    early: true,
    moves: [
      { do: 'run', steps: 2 },
      { do: 'promote', app: 1 },
      { do: 'commit', flaw: 'errors' },
      { do: 'run', steps: 16 },
      { do: 'commit', flaw: 'errors' },
    ],
    story: ['Release 3 was rolled back', 'Release 4 has passed'],
    syncs: 'app-b c001, app-a c001, app-a c002, app-b c002, app-a c001, app-b c001',
    rests: 'Halted (RolledBack)',
    syncsAfterFix: 'app-a c003, app-b c003, app-c c003, app-d c003',
  });

  regression('no rollback returns an Application to the first version that broke it', {
    setup: { steps: [{ size: 2, check: true, waves: true, approval: true }, { size: 2 }], rollback: true },
    early: true,
    moves: [
      { do: 'run', steps: 76 },
      { do: 'promote', app: 1 },
      { do: 'commit', flaw: 'degraded' },
      { do: 'run', until: 'applied' },
      { do: 'commit', flaw: 'errors' },
      { do: 'promote', app: 1 },
    ],
    story: ['app-b is really Degraded', 'except for app-a, app-b', 'Release 4 has passed'],
    syncs: 'app-b c001, app-b c002',
    rests: 'Waiting (Approval), app-a Approval',
    syncsAfterFix: 'app-a c003, app-b c003, app-c c003, app-d c003',
  });

  regression('no rollback returns an Application to a first version that failed to sync', {
    setup: { steps: [{ size: 2, check: true, waves: true, approval: true }, { size: 2 }], rollback: true, hooks: true },
    early: true,
    moves: [
      { do: 'run', steps: 76 },
      { do: 'promote', app: 1 },
      { do: 'commit', flaw: 'degraded' },
      { do: 'run', steps: 76 },
      { do: 'commit', flaw: 'errors' },
      { do: 'promote', app: 1 },
    ],
    story: ['terminates the sync of app-b', 'Release 4 was rolled back', 'Release 4 has passed'],
    syncs: 'app-b c001, app-b c002',
    rests: 'Waiting (Approval), app-a Approval',
    syncsAfterFix: 'app-a c003, app-b c003, app-c c003, app-d c003',
  });

  regression('a rollback to an empty version that was synced by hand prunes nothing', {
    setup: { prune: true, steps: [{ size: 2 }, { size: 2 }], rollback: true, requires: [[1, 0]] },
    moves: [
      { do: 'commit', flaw: 'empty' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'syncByHand', app: 0 },
      { do: 'commit', flaw: 'degraded' },
    ],
    story: ['a person syncs app-a', 'would lose every resource'],
    syncs: 'app-a c002',
    rests: 'Halted (WouldPruneAll), app-a WouldPruneAll',
    syncsAfterFix: 'app-a c003, app-b c003, app-c c003, app-d c003',
  });

  regression('a rollback returns an Application whose retry had failed to what it ran before that', {
    setup: { steps: [{ size: 2 }, { size: 1 }], hooks: true },
    moves: [
      { do: 'commit' },
      { do: 'sicken', app: 1 },
      { do: 'retry' },
      { do: 'run', until: 'queued', app: 0 },
      { do: 'rollback' },
    ],
    story: ['Retry', 'for: Rollback', 'syncs app-b at c000'],
    syncs: 'app-b c000, app-b c001, app-a c001, app-a c000, app-b c000',
    rests: 'Halted (RolledBack)',
    syncsAfterFix: 'app-a c002, app-b c002, app-c c002',
  });

  regression('a sync that was running when a release began is no change of that release', {
    setup: { steps: [{ size: 2 }, { size: 2 }] },
    moves: [
      { do: 'commit' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'element', app: 1, flaw: 'degraded' },
      { do: 'run', until: 'refreshing', app: 0, order: 1 },
      { do: 'abort' },
      { do: 'commit', only: [0] },
    ],
    story: ['syncs app-a at c001', 'begins release 3', 'app-a applies c001', 'Abort', 'Release 3 was aborted'],
    syncs: 'app-a c001, app-b c001',
    rests: 'Halted (Aborted)',
  });

  regression(
    'a rollback takes back a spec that a failed prerequisite kept from being synced, and syncs nothing for it',
    {
      setup: {
        steps: [{ size: 2 }, { size: 2, maxFailures: 1 }, { size: 4 }],
        rollback: true,
        pinned: true,
        requires: [[2, 'platform']],
      },
      moves: [
        { do: 'template' },
        { do: 'refresh', app: 0 },
        { do: 'run', until: 'refreshing', app: 6 },
        { do: 'commit', flaw: 'degraded' },
        { do: 'platform', sicken: true },
        { do: 'run', steps: 1 },
      ],
      story: [
        'gives app-c the spec "t1',
        'Release 2 has passed every step',
        'begins release 3',
        'gives app-c the spec "t0',
      ],
      syncs: 'app-a c000, app-b c000, app-d c000, app-e c000, app-f c000, app-g c000, app-a c001, app-a c000',
      rests: 'Halted (RolledBack)',
    },
  );
});
