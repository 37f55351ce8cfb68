import { commit, rest, run, webhook } from './moves.ts';
import { regression } from './regression.ts';

describe('regression scripts: what the status says of prerequisites', () => {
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
});
