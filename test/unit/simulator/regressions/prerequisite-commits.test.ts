import { commit, rest, row, webhook } from './moves.ts';
import { regression } from './regression.ts';

describe('regression scripts: which commits of a prerequisite are waited for', () => {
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
});
