import { rest } from './moves.ts';
import { regression } from './regression.ts';

describe('regression scripts: prerequisites in a pipeline', () => {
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

  regression("a pipeline's step that waits for a skipped Application of its own takes the next commit", {
    setup: { steps: [{ size: 2 }, { size: 2 }], pipeline: true, requires: [[1, 0]] },
    moves: [{ do: 'commit' }, { do: 'webhook' }, { do: 'run', until: 'refreshing' }, { do: 'skip', app: 0 }],
    story: ['and is skipped', 'begins release 3', 'syncs app-b at c002'],
    syncs: '',
    rests: 'Waiting (Prerequisite), app-b Prerequisite, warning LeftBehind',
    syncsAfterFix: 'app-a c002, app-b c002, app-c c002, app-d c002',
  });
});
