import { run } from './moves.ts';
import { regression } from './regression.ts';

describe('regression scripts: prerequisites that are dropped or come back', () => {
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

  regression('in reverse order, only its dependant goes ahead of a required Application of a later step', {
    setup: { steps: [{ size: 4 }, { size: 2 }], reverse: true, requires: [[1, 0]] },
    moves: [{ do: 'restep', app: 0, step: 2 }, run, { do: 'deleteSet', cascade: 'background' }],
    story: ['app-f is gone', 'deletes app-b', 'deletes app-a', 'app-a is gone', 'deletes app-c'],
    syncs: '',
    rests: 'there is no status',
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
});
