import { regression } from './regression.ts';

describe("regression scripts: git generators that stay at a release's commit under Finish", () => {
  regression('a new spec is as old as its commit, though its lane reads that commit only later', {
    setup: {
      layout: 'byLane',
      gitGenerator: true,
      steps: [{ size: 4 }, { size: 2 }],
      lanes: 2,
      finish: true,
      requires: [
        [4, 1],
        [1, 0],
      ],
    },
    moves: [
      { do: 'commit', second: true },
      { do: 'webhook' },
      { do: 'run', until: 'queued' },
      { do: 'promote', app: 0 },
      { do: 'commit', lanes: [0] },
      { do: 'element', app: 1 },
    ],
    story: [
      'lane y: controller begins release 3 (Spec)',
      'controller gives app-b the spec "t0 e3 n0"',
      'controller syncs app-e at c004',
    ],
    syncs: 'app-b c002, app-d c002, app-a c004, app-c c004, app-f c002, app-b c002, app-e c004',
    rests: 'Completed',
  });

  regression('a dependant does not wait for a new spec that the newest commit has reverted', {
    setup: {
      gitGenerator: true,
      steps: [{ size: 2 }, { size: 2, approval: true }, { size: 2 }],
      lanes: 3,
      finish: true,
      requires: [[4, 3]],
    },
    moves: [
      { do: 'revert' },
      { do: 'webhook' },
      { do: 'run', steps: 1 },
      { do: 'commit', lanes: [1] },
      { do: 'element', app: 3 },
    ],
    story: [
      'app-e requires app-d, which has yet to get its new spec',
      'everything is fixed',
      'controller syncs app-e at c003',
      'in lane x, a person asks release 2 for: Abort',
    ],
    syncs: 'app-b c003',
    rests: 'Waiting (Approval), app-d Approval, app-e Prerequisite',
  });

  regression(
    'the set lists an Application once, though the newest commit takes it out of the step that its lane has it in',
    {
      setup: {
        gitGenerator: true,
        alone: true,
        steps: [{ size: 2, approval: true }, { size: 2 }],
        lanes: 2,
        finish: true,
        requires: [[1, 0]],
      },
      moves: [
        { do: 'commit' },
        { do: 'webhook' },
        { do: 'run', until: 'refreshing' },
        { do: 'restep', app: 0, step: 3 },
      ],
      story: ['the generator gives [app-a (step 3', 'the controller is killed'],
      syncs: '',
      rests: 'Waiting (Approval), app-a Approval, app-b Approval, warning Unselected',
    },
  );

  regression('a restart changes no status of a dependant that waits for a git generator to read its commit', {
    setup: {
      gitGenerator: true,
      steps: [{ size: 2 }, { size: 2, approval: true }, { size: 2 }],
      lanes: 2,
      finish: true,
      requires: [[1, 0]],
    },
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run', steps: 1 },
      { do: 'run', steps: 4, order: 1 },
      { do: 'element', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'commit' },
    ],
    story: ['git generator has yet to read c002', 'the controller is killed'],
    syncs: 'app-a c001',
    rests: 'Waiting (Approval), app-c Approval, app-b Prerequisite',
  });

  regression('a Regrouped release does not keep the generator at a commit from before the move', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, finish: true, gitGenerator: true, pipeline: false },
    moves: [
      { do: 'leave', app: 0, count: 7 },
      { do: 'rest' },
      { do: 'restore' },
      { do: 'leave', app: 0, count: 1 },
      { do: 'restore' },
      { do: 'relabel', app: 1, to: 1 },
      { do: 'leave', app: 0, count: 1 },
    ],
    story: ['the generator gives []', 'gives lane y release 2 (Regrouped)', 'controller deletes app-b'],
    syncs: '',
    rests: 'Completed, warning StepsNotOrdered',
  });

  regression('an Application that its lane has yet to see goes by its labels', {
    setup: {
      steps: [{ size: 2, approval: true }, { size: 2 }, { size: 2 }],
      lanes: 2,
      finish: true,
      gitGenerator: true,
      pipeline: false,
    },
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run', steps: 1 },
      { do: 'run' },
      { do: 'join', step: 1 },
      { do: 'rest' },
      { do: 'relabel', app: 6, to: 1 },
    ],
    story: ['app-g gets the label lane="y"', 'the controller is killed'],
    syncs: '',
    rests: 'Waiting (Approval), app-a Approval, app-b Approval',
  });

  regression('without lanes too, a release gives way to the commit that adds the prerequisite it waits for', {
    setup: {
      steps: [{ size: 2 }, { size: 2 }],
      lanes: 2,
      requires: [[1, 0]],
      finish: true,
      gitGenerator: true,
      pipeline: false,
    },
    moves: [
      { do: 'leave', app: 1, count: 1 },
      { do: 'rest' },
      { do: 'run', steps: 1 },
      { do: 'restore' },
      { do: 'switchLanes' },
      { do: 'leave', app: 0, count: 1 },
    ],
    story: [
      'app-a is gone',
      'everything is fixed',
      'which joins its step only with a newer release',
      'controller creates app-a',
      'controller creates app-b',
    ],
    syncs: '',
    rests: 'Waiting (Prerequisite), app-b Prerequisite',
  });

  regression('a dependant waits for an edit of the set that a broken generator keeps from the required lane', {
    setup: {
      gitGenerator: true,
      steps: [{ size: 2 }, { size: 2 }],
      lanes: 2,
      finish: true,
      requires: [
        [2, 1],
        [1, 0],
      ],
    },
    moves: [{ do: 'template' }, { do: 'webhook' }, { do: 'run', until: 'refreshing' }, { do: 'breakGenerator' }],
    story: [
      'the generator breaks',
      'lane y: controller says Halted',
      'app-c requires app-b, which has yet to get its new spec',
    ],
    syncs: 'app-a c000',
    rests: 'Halted (GenerationFailed), app-c Prerequisite',
  });

  regression('a promotion of the release still counts when a later one names an outdated commit', {
    setup: { gitGenerator: true, steps: [{ size: 2 }, { size: 2, soak: true }], lanes: 2, finish: true },
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run', until: 'refreshing' },
      { do: 'promote', app: 0, revisions: 'release', lane: 1 },
      { do: 'element', app: 1 },
      { do: 'promote', app: 0, revisions: 'newest', lane: 1 },
      { do: 'commit', lanes: [] },
    ],
    story: ['Promote app-b at c001', 'Promote app-b at c002', 'Release 2 has passed every step'],
    syncs: 'app-a c001, app-c c001, app-b c001, app-d c001, app-b c003',
    rests: 'Completed',
  });

  regression("a revert of a prerequisite's change is seen while Finish keeps the git generator at the release", {
    setup: { gitGenerator: true, steps: [{ size: 1 }], finish: true, requires: [[0, 'platform']] },
    moves: [{ do: 'commit', platform: true }, { do: 'refresh', app: 0 }, { do: 'run', steps: 4 }, { do: 'revert' }],
    story: ['begins release 2 (Commit) at c001', 'reverts the last one', 'has yet to take its change up to c001'],
    syncs: 'app-a c001, app-a c002',
    rests: 'Completed',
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

  regression('under Finish, a promotion that is refused lets no commit of a git generator take over', {
    setup: { steps: [{ size: 2 }, { size: 2 }], gitGenerator: true, finish: true },
    moves: [
      { do: 'template' },
      { do: 'webhook' },
      { do: 'run', until: 'refreshing' },
      { do: 'promote', app: 0, step: 3 },
      { do: 'element', app: 0 },
    ],
    story: ['Promote step 3', 'Release 2 has passed every step', 'begins release 3 (Spec) at c001'],
    syncs: 'app-a c000, app-b c000, app-c c000, app-d c000, app-a c001',
    rests: 'Completed',
  });

  for (const [where, lanes, syncs] of [
    [
      'set',
      undefined,
      'app-a c000, app-b c000, app-c c000, app-d c000, app-b c003, app-a c003, app-c c003, app-d c003',
    ],
    ['lane', 2, 'app-a c000, app-c c000, app-b c003, app-a c003, app-c c003, app-d c003'],
  ] as const)
    regression(
      `under Finish, a promotion of an outdated commit lets no commit of a git generator take over a ${where}`,
      {
        setup: { steps: [{ size: 2 }, { size: 2 }], gitGenerator: true, finish: true, lanes },
        moves: [
          { do: 'template' },
          { do: 'webhook' },
          { do: 'run', until: 'refreshing' },
          { do: 'commit' },
          { do: 'promote', app: 0, step: 2, revisions: 'newest' },
          { do: 'commit' },
          { do: 'element', app: 0 },
        ],
        story: ['Promote step 2 at c001', 'Release 2 has passed every step', 'begins release 3 (Spec) at c003'],
        syncs,
        rests: 'Completed',
      },
    );

  regression('a promotion is void if the newest commit has emptied its step', {
    setup: {
      gitGenerator: true,
      steps: [{ size: 2 }, { size: 3 }, { size: 2 }],
      lanes: 2,
      finish: true,
      requires: [[1, 0]],
    },
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run', until: 'refreshing', order: 1 },
      { do: 'promote', app: 0, step: 3 },
      { do: 'midReconcile', calls: 0, move: { do: 'leave', app: 5, count: 2 } },
      { do: 'run', steps: 15 },
    ],
    story: ['Promote step 3', 'the generator gives'],
    syncs: 'app-a c001, app-c c001, app-e c001, app-g c001, app-b c002, app-d c002',
    rests: 'Completed, warning EmptyStep',
  });
});
