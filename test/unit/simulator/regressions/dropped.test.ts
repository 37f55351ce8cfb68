import { rest, run } from './moves.ts';
import { regression } from './regression.ts';

const dropAll = { do: 'leave', count: 7 } as const;

describe('regression scripts: dropped Applications', () => {
  regression('a dependant gets no spec once the required Application is dropped while it lacks its own', {
    setup: { steps: [{ size: 2, approval: true }, { size: 2 }], lanes: 2, requires: [[2, 0]] },
    moves: [{ do: 'template' }, run, { do: 'leave', app: 0 }],
    story: ['app-a waits for a person to approve', 'app-c requires app-a, which was dropped from its set'],
    never: ['gives app-c the spec', 'deletes app-a'],
    syncs: '',
    rests: 'Halted (PrerequisiteFailed), app-c PrerequisiteFailed, app-b Approval, warning Deleting',
  });

  regression('a dependant catches up when the required Application comes back', {
    setup: { steps: [{ size: 2 }], requires: [[1, 0]] },
    moves: [{ do: 'leave', app: 0 }, { do: 'template' }, run, { do: 'restore' }],
    story: ['app-b requires app-a, which was dropped from its set', 'gives app-a the spec', 'gives app-b the spec'],
    syncs: 'app-a c000, app-b c000',
    rests: 'Completed',
  });

  regression('in a pipeline, a step gives up a release that lacks a required Application of that step', {
    setup: { steps: [{ size: 3 }], pipeline: true, requires: [[1, 0]] },
    moves: [
      ...[{ do: 'leave', app: 0 } as const, rest, { do: 'deleteApplication', app: 0 } as const],
      ...[{ do: 'commit' } as const, rest, { do: 'restore' } as const],
    ],
    story: ['a person deletes app-a', 'syncs app-c at c001', 'begins release 4', 'creates app-a'],
    syncs: 'app-c c001, app-a c001, app-b c001',
    rests: 'Completed',
  });

  regression('Applications that come back with another spec take it in waves', {
    setup: { steps: [{ size: 3, waves: true }, { size: 2 }], lanes: 2 },
    moves: [dropAll, run, { do: 'restore' }, { do: 'template' }],
    story: ['the generator gives []', 'lane x: controller begins release 2', 'syncs app-a', 'gives app-c the spec'],
    syncs: 'app-a c000, app-c c000, app-e c000, app-b c000, app-d c000',
    rests: 'Completed',
  });

  regression('they do so too if the step has fewer slots than Applications', {
    setup: { steps: [{ size: 3, waves: true, maxUpdate: 2 }] },
    moves: [dropAll, run, { do: 'restore' }, { do: 'template' }],
    story: ['the generator gives []', 'syncs app-a', 'gives app-b the spec'],
    syncs: 'app-a c000, app-b c000, app-c c000',
    rests: 'Completed',
  });

  regression('they do so too in the release that mends a halted one', {
    setup: { steps: [{ size: 2 }, { size: 2, waves: true }, { size: 2 }], lanes: 2, requires: [[1, 0]] },
    moves: [
      ...[{ do: 'commit' } as const, { do: 'switchLanes' } as const, { do: 'leave', app: 1, count: 3 } as const, rest],
      ...[{ do: 'restore' } as const, { do: 'leave', app: 0, count: 1 } as const],
    ],
    story: ['changes the deletion marks of app-d', 'begins release 3', 'app-b requires app-a, which was dropped'],
    syncs: '',
    rests: 'Halted (PrerequisiteFailed), app-b PrerequisiteFailed, warning Deleting',
  });

  regression('a rollback leaves alone those that came back and that the release has not reached', {
    setup: { steps: [{ size: 2 }, { size: 2, approval: true }] },
    moves: [
      ...[{ do: 'commit' } as const, { do: 'refresh', app: 0 } as const, rest, { do: 'approve' } as const, rest],
      ...[dropAll, rest, { do: 'restore' } as const, { do: 'template' } as const, rest, { do: 'rollback' } as const],
    ],
    story: ['the generator gives []', 'begins release 3', 'app-c waits for a person to approve', 'for: Rollback'],
    syncs: 'app-a c001, app-b c001, app-c c001, app-d c001, app-a c001, app-b c001, app-a c001, app-b c001',
    rests: 'Halted (RolledBack)',
  });

  regression("a lane's pause keeps a dropped Application whose labels name another lane, also after a restart", {
    setup: { steps: [{ size: 4 }, { size: 2 }], lanes: 2 },
    moves: [
      ...[{ do: 'pause', lane: 0 } as const, run, { do: 'relabel', app: 0, to: 1 } as const, run],
      ...[{ do: 'leave', app: 0 } as const, run, { do: 'kill' } as const],
    ],
    story: ['app-a gets the label lane="y"', 'the generator gives [app-b', 'controller starts'],
    never: ['deletes app-a', 'takes app-a out'],
    syncs: '',
    rests: 'Completed, warning Deleting',
  });

  regression('a restart moves no Application that was dropped as lanes.by changed', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2 },
    moves: [dropAll, { do: 'switchLaneLabel' }],
    story: ['the generator gives []', 'lanes.by becomes zone'],
    syncs: '',
    rests: 'Completed, warning DeletionHeld',
  });

  for (const lanesOff of [true, false]) {
    regression(
      `in a pipeline, a deletion needs its approval also if lanes are turned ${lanesOff ? 'on' : 'off'} with it`,
      {
        setup: { steps: [{ size: 2 }, { size: 4, approval: true }], lanes: 2, lanesOff, pipeline: true },
        moves: [{ do: 'leave', app: 2 }, { do: 'switchLanes' }],
        story: [`controller turns lanes ${lanesOff ? 'on' : 'off'}`, 'since the release deletes app-c'],
        never: ['controller deletes app-c'],
        syncs: '',
        rests: 'Waiting (Approval), warning Deleting',
      },
    );
  }

  regression('a dropped Application is shown in no step while the steps select nothing', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2 },
    moves: [
      { do: 'leave', app: 0, count: 3 },
      { do: 'join', step: 3 },
      { do: 'switchLanes' },
      { do: 'rest' },
      { do: 'pause' },
      { do: 'leave', app: 0, count: 1 },
    ],
    story: ['a person pauses', 'No step selects any Application'],
    syncs: '',
    rests: 'Halted (NothingSelected), warning EmptyStep, warning Unselected, warning Deleting',
    syncsAfterFix: '',
  });

  regression('a rollback from a later step on leaves the dropped Applications of an earlier one dropped', {
    setup: { steps: [{ size: 2 }, { size: 2 }], pipeline: true },
    moves: [{ do: 'leave', app: 0, count: 7 }, { do: 'run' }, { do: 'rollbackTo', step: 2 }],
    story: ['rolled back to release 1 from step 2 on'],
    syncs: '',
    rests: 'Halted (RolledBack), warning DeletionHeld',
    syncsAfterFix: '',
  });

  regression('one that comes back keeps its wave, though its last spec needed no sync', {
    setup: { steps: [{ size: 2 }, { size: 4, maxUpdate: 2, waves: true }], lanes: 2, requires: [[1, 0]] },
    moves: [
      { do: 'template', inert: true },
      { do: 'run' },
      { do: 'leave', app: 0, count: 3 },
      { do: 'pause', lane: 0 },
      { do: 'leave', app: 0, count: 1 },
      { do: 'switchLanes' },
    ],
    story: ['turns lanes off', 'syncs app-c at c001', 'app-c is really Healthy', 'syncs app-d at c001'],
    syncs: '',
    rests: 'Completed, warning EmptyStep, warning DeletionHeld, warning LaneChangeWaits',
    syncsAfterFix: 'app-a c001, app-b c001, app-c c001, app-d c001, app-e c001, app-f c001',
  });

  regression('one that comes back keeps its wave after the abort of a release that never reached it', {
    setup: { steps: [{ size: 2, approval: true, waves: true }, { size: 2 }], lanes: 2, requires: [[2, 0]] },
    moves: [
      { do: 'leave', app: 0, count: 7 },
      { do: 'rest' },
      { do: 'switchLanes' },
      { do: 'restore' },
      { do: 'commit', lanes: [1, 0] },
    ],
    story: ['was aborted', 'syncs app-a at c002', 'app-a is really Healthy', 'syncs app-b at c002'],
    syncs: '',
    rests: 'Waiting (Approval), app-a Approval',
    syncsAfterFix: 'app-a c002, app-b c002, app-c c002, app-d c002',
  });

  regression('a dropped Application outlasts a split while its release is stopped', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, lanesOff: true, pipeline: true },
    moves: [{ do: 'rollback' }, { do: 'leave', app: 0 }, { do: 'run' }, { do: 'switchLanes' }],
    story: ['turns lanes on', 'at rest'],
    syncs: '',
    rests: 'Halted (RolledBack), warning Deleting, warning NotRolledBack',
    syncsAfterFix: 'app-c c001, app-b c001, app-d c001',
  });

  regression('a lane that must finish at older commits holds up no confirmed deletion in another', {
    setup: { gitGenerator: true, steps: [{ size: 2 }, { size: 2 }], lanes: 2, finish: true, requires: [[1, 0]] },
    moves: [
      { do: 'leave', app: 1, count: 2 },
      { do: 'rest' },
      { do: 'pause', lane: 0 },
      { do: 'restore' },
      { do: 'rest' },
      { do: 'leave', app: 0, count: 3 },
      { do: 'rest' },
      { do: 'confirmDeletion' },
    ],
    story: ['confirms the deletion', 'deletes app-d', 'at rest'],
    syncs: 'app-b c002',
    rests: 'Waiting (Paused), app-c Paused, warning EmptyStep',
    syncsAfterFix: 'app-c c002, app-a c005, app-c c005, app-b c005, app-d c005',
  });

  regression('a dropped Application stays while no step selects anything', {
    setup: { steps: [{ size: 1 }, { size: 1 }], pipeline: true },
    moves: [
      { do: 'leave', app: 0 },
      { do: 'restep', app: 0, step: 3 },
    ],
    story: ['No step selects any Application', 'at rest'],
    syncs: '',
    rests: 'Halted (NothingSelected), warning EmptyStep, warning Unselected, warning Deleting',
    syncsAfterFix: '',
  });

  regression("a lane that leaves its release's commits asks before a mass deletion", {
    setup: { gitGenerator: true, steps: [{ size: 2, approval: true }, { size: 2 }], lanes: 2, finish: true },
    moves: [
      { do: 'template' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'leave', app: 0, count: 7 },
    ],
    story: ['the generator gives []', 'changes the deletion marks of app-a'],
    syncs: '',
    rests: 'Waiting (Approval), app-a Approval, app-b Approval',
    syncsAfterFix: '',
  });

  regression('an Application that comes back with an outdated status goes in the first wave', {
    setup: { steps: [{ size: 3, waves: true, maxUpdate: 2 }] },
    moves: [
      { do: 'leave', count: 7 },
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run' },
      { do: 'restore' },
      { do: 'template' },
    ],
    story: ['the generator gives []', 'gives app-c the spec'],
    syncs: 'app-a c001, app-c c001, app-b c001',
    rests: 'Completed',
    syncsAfterFix: '',
  });

  regression('a dropped Application stays in its step while a return is aborted', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, pipeline: true, requires: [[1, 0]] },
    moves: [
      { do: 'commit', extra: true },
      { do: 'leave', app: 0, count: 1 },
      { do: 'run', until: 'refreshing' },
      { do: 'rollbackTo' },
      { do: 'abort' },
    ],
    story: ['Rollback to release 1', 'was aborted'],
    syncs: '',
    rests: 'Halted (Aborted), warning Deleting, warning Leftovers',
    syncsAfterFix: 'app-a c002, app-b c002, app-c c002, app-d c002',
  });

  regression('an Application that came back and failed its check goes first in the fix', {
    setup: { steps: [{ size: 2, check: true, waves: true }, { size: 2 }], lanes: 2, lanesOff: true },
    moves: [
      { do: 'leave', app: 0, count: 7 },
      { do: 'rest' },
      { do: 'restore' },
      { do: 'commit', lanes: [1], flaw: 'errors' },
    ],
    story: ['the generator gives []', 'the check of step 1 is Failed', 'Release 3 has passed'],
    syncs: 'app-b c001',
    rests: 'Halted (CheckFailed)',
    syncsAfterFix: 'app-a c002, app-b c002, app-c c002, app-d c002',
  });
});
