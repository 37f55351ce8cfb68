import { commit, rest, row, run, webhook } from './moves.ts';
import { regression } from './regression.ts';

describe('regression scripts: regrouping', () => {
  regression('a rollback that is asked for just before lanes are turned on is not lost', {
    setup: { ...row, lanesOff: true },
    moves: [commit, webhook, rest, { do: 'rollback' }, { do: 'switchLanes' }],
    story: ['asks release 2 for: Rollback', 'the policy gets its lanes', 'controller turns lanes on'],
    syncs: 'app-a c001, app-b c001, app-a c000, app-b c000',
    rests: 'Halted (RolledBack)',
  });

  regression('an Application that passed at a later revision keeps its pass when it changes its lane', {
    setup: row,
    moves: [
      ...[{ do: 'commit', lanes: [1] } as const, { do: 'refresh', app: 1 } as const, rest],
      ...[
        { do: 'commit', only: [] } as const,
        { do: 'switchLanes' } as const,
        rest,
        { do: 'switchLanes' } as const,
        run,
      ],
      { do: 'commit', lanes: [0] },
      { do: 'relabel', to: 1 },
    ],
    story: ['app-a reports Synced at c002', 'takes app-a out of lane x'],
    syncs: 'app-b c001, app-a c003',
    rests: 'Completed',
  });

  regression('an Application that joins as lanes are turned on starts a release only in its own lane', {
    setup: { gitGenerator: true, steps: [{ size: 2 }, { size: 2 }], lanes: 2, lanesOff: true },
    moves: [{ do: 'join', step: 1 }, { do: 'kill' }, { do: 'switchLanes' }],
    story: ['controller turns lanes on', 'lane x: controller begins release 2', 'creates app-e'],
    never: ['lane y: controller begins'],
    syncs: 'app-e c001',
    rests: 'Completed',
  });

  regression('under Finish, an edit that comes with a regrouping is taken up at once', {
    setup: {
      adopted: true,
      hooks: true,
      selfHeal: true,
      retries: 0,
      scale: 5000,
      steps: [
        { size: 2 },
        { size: 3, maxUpdate: 1, soak: true, check: true },
        { size: 2, maxUpdate: 1, approval: true },
      ],
      lanes: 2,
      finish: true,
    },
    order: 4413,
    moves: [
      { do: 'revert' },
      { do: 'webhook' },
      { do: 'run', until: 'applied', order: 461 },
      { do: 'rest', order: 7217 },
      { do: 'relabel', app: 0, to: 1 },
      { do: 'run' },
      { do: 'relabel', app: 0, to: 1 },
      { do: 'rest' },
      { do: 'template' },
      { do: 'confirmDeletion', request: true },
      { do: 'switchLaneLabel' },
      { do: 'run', order: 4263 },
      { do: 'commit', lanes: [2, 1] },
      { do: 'refresh', app: 3, how: 'cached' },
      { do: 'retry', lane: 0 },
      { do: 'rest', order: 8871 },
      { do: 'midReconcile', calls: 4, move: { do: 'gitOutage' } },
      { do: 'relabel', app: 1, to: 3 },
      { do: 'run', order: 954 },
    ],
    story: [
      'the template becomes',
      'lane x: controller begins release 2 (Regrouped)',
      'lane x: controller begins release 3 (Spec)',
    ],
    syncs: 'app-a c001, app-b c001, app-c c001, app-e c001, app-d c001',
    rests: 'Waiting (Approval), app-g Approval, app-f Approval',
  });

  regression('a failed first sync of an adopted Application leaves what it runs unknown', {
    setup: {
      adopted: true,
      hooks: true,
      selfHeal: true,
      retries: 1,
      steps: [
        { size: 2, maxUpdate: 1, maxFailures: 1 },
        { size: 2, maxUpdate: 1, maxFailures: 1, waves: true },
        { size: 2, maxUpdate: 1, approval: true, waves: true },
      ],
      lanes: 2,
      finish: true,
    },
    early: true,
    moves: [
      { do: 'commit', only: [0, 1], platform: true },
      { do: 'refresh', app: 1 },
      { do: 'run', until: 'queued' },
      { do: 'commit', lanes: [1, 2], flaw: 'unrenderable' },
      { do: 'rest', order: 4435 },
      { do: 'rest', order: 1 },
      { do: 'join', step: 2 },
      { do: 'refresh', app: 2 },
      { do: 'redeploy' },
      { do: 'run', order: 1 },
      { do: 'fault', fault: 'late', on: 'lane', skip: 2, blind: true },
      { do: 'relabel', app: 0, to: 3 },
      { do: 'run' },
    ],
    story: ['everything is fixed', 'controller syncs app-b at c002', 'app-b ends its sync: Error'],
    syncs: 'app-a c001, app-g c002',
    rests: 'Halted (ComparisonFailed), app-f ComparisonFailed, warning MissingLaneLabel, warning LeftBehind',
  });

  regression('a restart after a failed check keeps the commits that are known to change nothing', {
    setup: {
      selfHeal: true,
      retries: 0,
      steps: [
        { size: 2, maxUpdate: 2 },
        { size: 2, deadline: true },
        { size: 2, maxUpdate: 1, check: true },
      ],
      lanes: 2,
      rollbackAfter: true,
      pipeline: true,
    },
    moves: [
      { do: 'commit', flaw: 'badHook' },
      { do: 'refresh', app: 0, how: 'asked' },
      { do: 'run', steps: 15, order: 120 },
      { do: 'relabel', app: 0, to: 1 },
      { do: 'rest', order: 8454 },
      { do: 'commit', lanes: [1], flaw: 'errors' },
      { do: 'webhook' },
      { do: 'rest', order: 5792 },
      { do: 'rest', order: 1623 },
      { do: 'commit', lanes: [], second: true },
      { do: 'pause' },
      { do: 'run', steps: 9, order: 925 },
      { do: 'fault', fault: 'late', on: 'rollout', skip: 2 },
      { do: 'switchLanes' },
      { do: 'run', until: 'hook', app: 4, order: 9670 },
    ],
    story: [
      'the check of step 3 is Failed',
      'commit c003 on main sets the image v3 for []',
      'the controller is killed',
    ],
    syncs: 'app-a c001, app-b c001, app-c c001, app-d c001, app-e c001, app-f c001, app-b c002, app-d c002, app-f c002',
    rests: 'Halted (CheckFailed), warning LaneChangeWaits',
  });

  regression('a return to an earlier release also undoes a sync that lands after it', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, lanesOff: true },
    moves: [
      { do: 'commit', lanes: [0] },
      { do: 'fault', fault: 'late', on: 'sync' },
      webhook,
      { do: 'switchLanes' },
      { do: 'run', steps: 21, order: 1 },
      { do: 'rollbackTo' },
      rest,
    ],
    story: ['FAULT late: patch applications/app-a', 'Rollback to release 1', 'controller syncs app-a at c001'],
    syncs: 'app-a c001, app-a c000',
    rests: 'Halted (RolledBack)',
  });

  regression('a restart does not move an Application whose step has yet to take the release that has it', {
    setup: { steps: [{ size: 4 }, { size: 2 }], lanes: 2, pipeline: true },
    moves: [
      { do: 'leave', app: 0, count: 7 },
      { do: 'switchLaneLabel' },
      { do: 'run' },
      { do: 'pause', lane: 0 },
      { do: 'restore' },
      { do: 'commit', flaw: 'degraded' },
    ],
    story: ['lane y: controller begins release 3', 'app-b is Degraded', 'the controller is killed'],
    syncs: 'app-d c001, app-b c001',
    rests: 'Halted (Degraded), app-d Degraded, app-b Degraded, app-a Paused, app-c Paused, warning LaneChangeWaits',
  });

  regression('a restart does not move an Application that is in no step', {
    setup: { steps: [{ size: 3 }, { size: 2, approval: true }], lanes: 2 },
    moves: [
      { do: 'template' },
      { do: 'webhook' },
      { do: 'run', steps: 1 },
      { do: 'join', step: 3 },
      { do: 'redeploy' },
      { do: 'relabel', app: 5, to: 0 },
      { do: 'run', order: 3246 },
    ],
    story: ['app-f gets the label lane="x"', 'lane y: controller creates app-f', 'the controller is killed'],
    syncs: 'app-b c000, app-a c000, app-c c000',
    rests: 'Waiting (Approval), app-e Approval, app-d Approval, warning Unselected, warning LaneChangeWaits',
  });

  regression('an Application that leaves and returns while lanes are turned off needs no release', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, pipeline: true, requires: [[1, 0]] },
    moves: [{ do: 'leave', app: 0, count: 1 }, { do: 'restore' }, { do: 'switchLanes' }, { do: 'rest', order: 1949 }],
    story: ['controller turns lanes off', 'Completed: Release 2'],
    syncs: '',
    rests: 'Completed',
    syncsAfterFix: '',
  });

  regression('under Finish, the git generator reads the commit that gives a step an Application again', {
    setup: { gitGenerator: true, steps: [{ size: 2 }], lanes: 2, finish: true },
    moves: [
      { do: 'restep', app: 0, step: 2 },
      { do: 'restep', app: 1, step: 2 },
      { do: 'webhook' },
      { do: 'rest' },
      { do: 'switchLanes' },
      { do: 'rest' },
      { do: 'restep', app: 0, step: 1 },
    ],
    story: ['begins release 2 (Regrouped)', 'No step selects any Application', 'app-a (step 1, e0)', 'says Completed'],
    syncs: '',
    rests: 'Completed, warning Unselected',
    syncsAfterFix: '',
  });

  regression('an Application is pinned to its failed sync after a split, and is not synced again', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, pinned: true, lanesOff: true },
    early: true,
    moves: [
      { do: 'commit', flaw: 'rejected' },
      { do: 'webhook' },
      { do: 'run', until: 'refreshing' },
      { do: 'switchLanes' },
    ],
    story: ['controller turns lanes on', 'app-a ends its sync: Failed', 'pins app-a to c001'],
    syncs: 'app-a c001, app-b c001',
    rests: 'Halted (SyncFailed), app-a SyncFailed, app-b SyncFailed',
    syncsAfterFix: 'app-a c002, app-c c002, app-b c002, app-d c002',
  });

  regression('a lane that takes in an Application still warns of a release that it has yet to store', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2 },
    moves: [
      { do: 'fault', fault: 'killedBefore', on: 'lane', skip: 2, blind: true },
      { do: 'switchLaneLabel' },
      { do: 'run' },
    ],
    story: ['FAULT killedBefore', 'controller gives lane w release 3'],
    syncs: '',
    rests: 'Completed, warning StepsNotOrdered',
    syncsAfterFix: '',
  });

  regression('a revision that one regrouping has brought along does not count as new at the next', {
    setup: {
      layout: 'byLane',
      steps: [{ size: 2, maxFailures: 1 }, { size: 2 }],
      lanes: 3,
      lanesOff: true,
      pipeline: true,
    },
    moves: [
      { do: 'commit', second: true },
      { do: 'webhook' },
      { do: 'run', until: 'applied' },
      { do: 'sicken', app: 1 },
      { do: 'switchLanes' },
      { do: 'run' },
      { do: 'rollback' },
      { do: 'relabel', app: 2, to: 1 },
      { do: 'relabel', app: 0, to: 1 },
    ],
    story: ['begins release 4 (Regrouped) at c000+c004', 'begins release 5 (Regrouped) at c003+c004'],
    syncs: 'app-b c002',
    rests: 'Halted (RolledBack), warning LeftBehind, warning LaneChangeWaits',
    syncsAfterFix: 'app-a c003, app-b c004, app-d c003, app-c c003',
  });

  regression('a lane forgets the Applications that have left it, also while the generator fails', {
    setup: { steps: [{ size: 4 }, { size: 4, waves: true }], lanes: 2 },
    moves: [{ do: 'breakGenerator' }, { do: 'switchLaneLabel' }, { do: 'rest', order: 9312 }],
    story: ['the generator breaks', 'takes app-c out of lane x'],
    syncs: '',
    rests:
      'Halted (GenerationFailed), app-c GenerationFailed, app-d GenerationFailed, app-a GenerationFailed, app-b GenerationFailed',
    syncsAfterFix: 'app-c c001, app-d c001, app-g c001, app-a c001, app-b c001, app-e c001, app-f c001',
  });

  regression('lanes that are regrouped just before the generator fails halt, and sync nothing', {
    setup: { gitGenerator: true, steps: [{ size: 2 }, { size: 2 }], lanes: 2, pipeline: true },
    moves: [{ do: 'breakGenerator' }, { do: 'switchLaneLabel' }],
    story: ['the generator breaks', 'gives lane x release 2 (Regrouped)', 'lane x: controller says Halted'],
    syncs: '',
    rests: 'Halted (GenerationFailed), app-a GenerationFailed, app-b GenerationFailed',
    syncsAfterFix: 'app-c c003, app-d c003, app-a c003, app-b c003',
  });

  regression('no lane runs once a write that turns lanes off has landed without an answer', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 3 },
    moves: [
      { do: 'fault', fault: 'unanswered', on: 'any', blind: true },
      { do: 'redeploy' },
      { do: 'switchLanes' },
      { do: 'run', order: 1061 },
    ],
    story: ['turns lanes off', 'FAULT unanswered', 'deletes lane z'],
    syncs: '',
    rests: 'Completed',
    syncsAfterFix: '',
  });

  regression('a release that is regrouped while the generator fails gets its Applications once that works', {
    setup: { gitGenerator: true, steps: [{ size: 2 }, { size: 2 }], lanes: 2, pipeline: true },
    moves: [
      { do: 'breakGenerator' },
      { do: 'switchLaneLabel' },
      { do: 'run', until: 'refreshing' },
      { do: 'relabel', app: 0, to: 0 },
    ],
    story: [
      'gives lane x release 2 (Regrouped)',
      'lane x: controller says Halted',
      'lane x: controller says Completed',
    ],
    syncs: '',
    rests: 'Completed, warning StepsNotOrdered',
    syncsAfterFix: '',
  });

  regression('pins that follow a failed sync need no approval after a split', {
    setup: { adopted: true, steps: [{ size: 2 }, { size: 2 }], lanes: 2, lanesOff: true, pipeline: true },
    early: true,
    moves: [
      { do: 'commit', flaw: 'rejected' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'switchLaneLabel' },
    ],
    story: ['turns lanes on', 'pins app-a to c001', 'at rest'],
    syncs: 'app-a c001, app-b c001',
    rests:
      'Halted (SyncFailed), app-a SyncFailed, app-b SyncFailed, app-c Approval, app-d Approval, warning StepsNotOrdered',
    syncsAfterFix: 'app-c c002, app-d c002, app-a c002, app-b c002',
  });

  regression('an invalid policy puts off the first plan after lanes are turned off', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, requires: [[1, 0]], pipeline: true },
    moves: [{ do: 'restep', app: 0, step: 2 }, { do: 'template' }, { do: 'switchLanes' }],
    story: ['turns lanes off', "can't be followed", 'Release 2 has passed'],
    syncs: '',
    rests: 'Halted (InvalidPolicy)',
    syncsAfterFix: 'app-a c001, app-b c001, app-c c001, app-d c001',
  });

  regression('an Application that got a spec outside the steps stays unpinned after lanes are turned off', {
    setup: { steps: [{ size: 2, maxUpdate: 0 }, { size: 2 }], lanes: 2, pinned: true, requires: [] },
    moves: [
      { do: 'restep', app: 2, step: 3 },
      { do: 'switchLanes' },
      { do: 'rest' },
      { do: 'template', inert: true },
      { do: 'commit' },
    ],
    story: ['unpins app-c', 'gives app-c the spec'],
    syncs: '',
    rests: 'Waiting (ManualSync), app-a ManualSync, app-b ManualSync, warning Unselected',
    syncsAfterFix: 'app-c c002, app-d c002',
  });

  regression('a new lane waits for rollbackAfter from its own failure', {
    setup: { steps: [{ size: 2 }, { size: 3 }], lanes: 2, rollback: true, rollbackAfter: true },
    moves: [
      { do: 'commit', flaw: 'degraded' },
      { do: 'switchLanes' },
      { do: 'webhook' },
      { do: 'run', until: 'ended' },
      { do: 'switchLanes' },
      { do: 'pause' },
      { do: 'run', steps: 21, order: 1 },
    ],
    story: ['turns lanes on', 'lane y: controller says Halted', 'is being rolled back'],
    syncs: 'app-a c001, app-b c001',
    rests: 'Waiting (Paused), app-a Paused, app-b Paused',
    syncsAfterFix: 'app-a c000, app-b c000, app-b c002, app-d c002, app-a c002, app-c c002, app-e c002',
  });

  regression('no step can return to an unproven release after a move between lanes', {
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
      { do: 'revert' },
      { do: 'relabel', app: 5, to: 0 },
    ],
    story: ['a force-push', 'Regrouped'],
    syncs: 'app-a c001, app-c c001, app-c c003, app-a c003',
    rests: 'Completed',
    syncsAfterFix: '',
  });
});
