import { regression } from './regression.ts';

describe('regression scripts: which specs of a prerequisite are waited for', () => {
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
