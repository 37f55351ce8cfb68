import { commit, rest, run, webhook } from './moves.ts';
import { regression } from './regression.ts';

const free = { size: 1 };
const released = [commit, webhook, run];

describe('regression scripts: pipelines', () => {
  regression('a redeploy that starts a release is not taken by the stopped release too', {
    setup: { steps: [free, free], pipeline: true },
    moves: [...released, { do: 'rollback' }, run, { do: 'commit', only: [] }, webhook, rest, { do: 'redeploy' }],
    story: ['was rolled back', 'asks release 2 for: Redeploy', 'begins release 3'],
    syncs: 'app-a c001, app-b c001, app-b c000, app-a c000, app-a c002, app-b c002',
    rests: 'Completed',
  });

  regression("the deletion of a step's last Application needs the step's approval", {
    setup: { steps: [free, { size: 1, approval: true }], pipeline: true },
    moves: [{ do: 'leave', app: 1 }],
    story: ['since the release deletes app-b', 'Approve step 2', 'deletes app-b'],
    never: ['controller deletes'],
    syncs: '',
    rests: 'Waiting (Approval), warning EmptyStep, warning UnmatchedPolicyStep, warning Deleting',
  });

  regression('a step that stays on an aborted release says that the next needs an approval', {
    setup: { steps: [free, free], pipeline: true },
    moves: [{ do: 'commit', flaw: 'stuck', only: [1] }, webhook, run, ...released, { do: 'abort', which: 1 }],
    story: ['Queued for step 2: release 3, waiting for "rollingsync approve --step 2"', 'Approve step 2'],
    syncs: 'app-b c001, app-a c002',
    rests: 'Halted (Aborted)',
  });

  regression('a promotion that fails is shown, though its release has no open step', {
    setup: {
      steps: [
        { size: 1, approval: true },
        { size: 1, approval: true },
      ],
      pipeline: true,
    },
    moves: [
      { do: 'commit', flaw: 'degraded' },
      webhook,
      run,
      { do: 'promote', step: 2, which: 0, revisions: 'release' },
      run,
      ...released,
      { do: 'approve', step: 1, which: 0 },
    ],
    story: ['controller syncs app-b at c001', 'begins release 3', 'controller syncs app-a at c002'],
    syncs: 'app-b c001, app-a c002',
    rests: 'Halted (Degraded), app-b Degraded',
  });

  regression('a restart names the same Application as the cause of a hold-back', {
    setup: {
      steps: [{ size: 2 }, { size: 2, maxUpdate: 1, approval: true }, free],
      adopted: true,
      selfHeal: true,
      retries: 1,
      rollback: true,
      rollbackAfter: true,
      pipeline: true,
    },
    moves: [
      { do: 'commit', flaw: 'rejected' },
      { do: 'refresh', app: 4, how: 'cached' },
      { do: 'run', until: 'applied', order: 5705 },
      { do: 'restore' },
      webhook,
      { do: 'run', order: 8396 },
      { do: 'restep', app: 2, step: 2 },
      { do: 'leave', app: 3 },
      { do: 'run', until: 'hook', app: 2, order: 2998 },
      { do: 'restep', app: 0, step: 3 },
      { do: 'template', flaw: 'unrenderable' },
    ],
    story: ['rolled back by the policy'],
    syncs: 'app-a c001, app-b c001, app-a c000, app-b c000',
    rests: 'Halted (RolledBack), warning Deleting',
  });

  regression('a promotion counts though its release is rolled back before the controller has seen either', {
    setup: { steps: [{ size: 2 }, { size: 2 }], pipeline: true },
    moves: [{ do: 'promote', app: 0, attempt: true }, { do: 'commit', only: [] }, { do: 'rollback' }],
    story: ['for: Promote app-a', 'for: Rollback', 'begins release 2', 'pins app-a to c001'],
    syncs: '',
    rests: 'Completed',
  });

  regression('a step that is put on a release while the generator fails is not said to run its specs', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, pipeline: true },
    moves: [
      { do: 'template' },
      { do: 'refresh', app: 0 },
      { do: 'run', steps: 1 },
      { do: 'run', until: 'refreshing' },
      { do: 'breakGenerator' },
      { do: 'rollbackTo' },
      { do: 'run' },
    ],
    story: ['the generator breaks', 'puts step 2 on release 2', 'rolled back to release 1'],
    syncs: '',
    rests: 'Halted (RolledBack)',
  });

  regression('a later wave does not begin a step whose first wave waits for a prerequisite', {
    setup: { steps: [{ size: 1 }, { size: 2, waves: true }], pipeline: true, requires: [[1, 'platform']] },
    moves: [{ do: 'commit', platform: true }],
    story: ['(wave 1 of 2): app-b requires platform-app', 'platform-app applies c001', 'pins app-c'],
    syncs: 'app-a c001, app-b c001, app-c c001',
    rests: 'Completed',
  });

  regression("a rollback stays when the set returns to the release's spec from another with the same manifests", {
    setup: { steps: [{ size: 2 }, { size: 2 }], pipeline: true, requires: [[1, 0]] },
    moves: [
      { do: 'template' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'template', inert: true },
      { do: 'rollbackTo' },
      { do: 'rest' },
      { do: 'template', inert: true, back: true },
      { do: 'commit', only: [] },
    ],
    story: [
      'the template becomes "t1 n3"',
      'was rolled back to release 1',
      'the template becomes "t1 n0"',
      'commit c001',
    ],
    never: ['begins release 3'],
    syncs: '',
    rests: 'Halted (RolledBack)',
  });

  regression('an adopted Application whose first sync never ends is left behind, and is pinned after a later one', {
    setup: {
      adopted: true,
      hooks: true,
      steps: [{ size: 2, deadline: true, maxFailures: 1 }, { size: 2 }, { size: 2 }],
      lanes: 2,
      pipeline: true,
      requires: [[1, 0]],
    },
    early: true,
    moves: [{ do: 'commit', flaw: 'stuck' }],
    story: ['controller syncs app-a at c001', 'controller syncs app-c at c001', 'everything is fixed', 'pins app-a'],
    syncs: 'app-a c001, app-c c001, app-d c001',
    rests: 'Progressing (Syncing), app-c Syncing, app-d Syncing, warning LeftBehind, warning ToleratedPrerequisite',
    syncsAfterFix: 'app-a c002, app-b c002, app-c c002, app-e c002, app-d c002, app-f c002',
  });

  regression('the status names the release that needs a person, while an older one waits for a prerequisite', {
    setup: {
      steps: [{ size: 2, maxUpdate: 0 }, { size: 2 }],
      lanes: 2,
      pipeline: true,
      requires: [
        [2, 1],
        [1, 0],
      ],
    },
    moves: [{ do: 'leave', app: 1, count: 2 }, { do: 'rest' }, { do: 'restore' }, { do: 'rest' }],
    story: [
      'everything is fixed',
      'lane x: controller says Waiting: Release 4, step 1: app-a waits to be synced by hand',
    ],
    syncs: '',
    rests: 'Waiting (ManualSync), app-b ManualSync, app-c Prerequisite',
    syncsAfterFix: 'app-c c001, app-d c001',
  });

  regression('a step that passed a complete release only at a later commit does not keep that pass', {
    setup: { adopted: true, steps: [{ size: 2 }, { size: 2 }], lanes: 3, pipeline: true },
    early: true,
    moves: [
      { do: 'commit' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing', order: 2400 },
      { do: 'webhook' },
      { do: 'run', steps: 1 },
      { do: 'commit', lanes: [] },
      { do: 'run', until: 'refreshing' },
      { do: 'forcePush' },
      { do: 'revert' },
    ],
    story: [
      'app-d reports Synced at c003',
      'lane x: controller says Completed: Release 1',
      'lane x: controller puts step 2 on release 2',
    ],
    syncs: 'app-a c001, app-c c001, app-c c003, app-a c003',
    rests: 'Completed',
    syncsAfterFix: '',
  });

  regression('a step keeps its deadline when the set drops the Applications that its release is updating', {
    setup: { steps: [{ size: 4, deadline: true }, { size: 2 }], lanes: 2, pipeline: true },
    moves: [
      { do: 'leave', app: 0, count: 1 },
      { do: 'commit', lanes: [0], flaw: 'stuck' },
      { do: 'run', until: 'refreshing' },
      { do: 'leave', app: 0, count: 7 },
    ],
    story: ['the generator gives []', 'syncs app-c at c001', 'lane x: controller begins release 3'],
    syncs: 'app-c c001',
    rests: 'Completed, warning DeletionHeld',
    syncsAfterFix: '',
  });

  regression('a rollback is void once every step has begun a newer release', {
    setup: { steps: [{ size: 3 }, { size: 4 }], pipeline: true },
    moves: [
      { do: 'element', app: 6 },
      { do: 'run', until: 'refreshing' },
      { do: 'rollback', which: 1 },
    ],
    story: ['gives app-g the spec', 'asks release 1 for: Rollback'],
    syncs: 'app-g c000',
    rests: 'Completed',
    syncsAfterFix: '',
  });

  regression('a rollback stops the newer release in a step that was still shown on the older one', {
    setup: { steps: [{ size: 3 }, { size: 4 }, { size: 1 }], pipeline: true },
    moves: [
      { do: 'element', app: 6 },
      { do: 'run', until: 'refreshing' },
      { do: 'rollback', which: 1 },
    ],
    story: ['gives app-g the spec', 'asks release 1 for: Rollback', 'Release 2 may still hold'],
    syncs: '',
    rests: 'Waiting (Approval), app-g Approval, warning EmptyStep',
    syncsAfterFix: 'app-a c001, app-b c001, app-c c001, app-d c001, app-e c001, app-f c001, app-g c001',
  });

  regression("an adopted Application is pinned to its release, if the newest commit can't be rendered", {
    setup: { adopted: true, steps: [{ size: 2 }, { size: 2 }], lanes: 2, pipeline: true, requires: [[1, 0]] },
    early: true,
    moves: [
      { do: 'run', steps: 6, order: 1 },
      { do: 'run', steps: 1 },
      { do: 'commit', lanes: [0], flaw: 'unrenderable' },
    ],
    story: ['app-c reports Unknown at main', 'pins app-c to c000', 'app-c reports Synced at c000'],
    syncs: '',
    rests: 'Halted (ComparisonFailed), app-a ComparisonFailed',
    syncsAfterFix: 'app-a c002, app-b c002, app-c c002, app-d c002',
  });

  regression('a restart changes no status while a commit is held back for an Application that has yet to be created', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, pipeline: true },
    moves: [
      { do: 'commit' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'join', step: 2 },
      { do: 'pause' },
      { do: 'run', steps: 7 },
      { do: 'commit', lanes: [] },
      { do: 'rollback' },
    ],
    story: ['app-e (step 2', 'commit c002', 'Release 2 was rolled back'],
    syncs: '',
    rests: 'Halted (RolledBack), app-b Paused',
    syncsAfterFix: 'app-b c002, app-a c003, app-e c003, app-d c002, app-b c003, app-c c003, app-d c003',
  });

  regression('a first release that is rolled back before the generator works deploys nothing until a person asks', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, pipeline: true, requires: [[1, 0]] },
    early: true,
    moves: [
      { do: 'forcePush' },
      { do: 'refresh', app: 0 },
      { do: 'run', steps: 4 },
      { do: 'breakGenerator' },
      { do: 'run', steps: 1, order: 6961 },
      { do: 'rollback', lane: 1 },
    ],
    story: ['Release 1 was rolled back', 'everything is fixed', 'asks release 1 for: Retry', 'creates app-b'],
    syncs: '',
    rests: 'Halted (GenerationFailed)',
    syncsAfterFix: 'app-a c001, app-c c001, app-b c001, app-d c001',
  });

  regression('an Application that catches up with a complete release keeps no fix from its step', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, pipeline: true },
    moves: [
      { do: 'commit', lanes: [0], flaw: 'stuck' },
      { do: 'relabel', app: 0, to: 1 },
      { do: 'rest' },
      { do: 'hold', app: 0 },
    ],
    story: ['holds app-a', 'Release 3 has passed every step', 'lane y: controller begins release 4'],
    syncs: 'app-c c001, app-a c001',
    rests: 'Progressing, app-c Progressing, warning LeftBehind',
    syncsAfterFix: 'app-a c002, app-b c002, app-d c002, app-c c002',
  });

  regression('approving a release from before an abort does not let in the releases after it', {
    setup: { steps: [{ size: 1 }, { size: 1 }, { size: 1, approval: true }], pipeline: true },
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run' },
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run' },
      { do: 'commit', flaw: 'stuck', only: [1] },
    ],
    story: [
      'asks release 4 for: Abort',
      'asks release 3 for: Approve step 3',
      'asks release 5 for: Approve step 2',
      'pins app-b to c004',
    ],
    syncs: 'app-a c001, app-b c001, app-a c002, app-b c002, app-b c003',
    rests: 'Waiting (Approval), app-c Approval',
    syncsAfterFix: 'app-a c004, app-c c002, app-b c004, app-c c004',
  });

  regression('a step that has begun gives up a release which the other set has passed over', {
    setup: { steps: [{ size: 2 }, { size: 1 }, { size: 1 }], pipeline: true, dependsOn: true },
    early: true,
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run', steps: 1 },
      { do: 'run', steps: 1 },
      { do: 'revert' },
      { do: 'promote', app: 0, revisions: 'release' },
    ],
    story: ['Promote app-a', 'platform-app applies c002', 'begins release 2'],
    syncs: 'app-a c001, app-b c002, app-a c002, app-c c002, app-d c002',
    rests: 'Completed',
    syncsAfterFix: '',
  });

  regression('a rollback right after a promotion keeps the new release from the rest of the first step', {
    setup: { steps: [{ size: 2 }, { size: 1 }], pipeline: true },
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run' },
      { do: 'element', app: 0 },
      { do: 'webhook' },
      { do: 'run' },
      { do: 'promote', app: 0 },
      { do: 'rollback' },
      { do: 'revert' },
    ],
    story: ['Promote app-a', 'for: Rollback', 'begins release 4'],
    syncs: 'app-a c001, app-b c001, app-c c001, app-a c001, app-a c002',
    rests: 'Waiting (Approval), app-b Approval',
    syncsAfterFix: 'app-a c003, app-b c003, app-c c003',
  });

  regression('a step that is empty in a lane leaves an aborted release without an approval', {
    setup: { steps: [{ size: 2 }, { size: 2 }, { size: 2 }], lanes: 3, pipeline: true },
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run', steps: 26 },
      { do: 'webhook' },
      { do: 'rollbackTo' },
      { do: 'abort' },
      { do: 'rest', order: 6385 },
    ],
    story: ['Rollback to release 1', 'for: Abort', 'lane x: controller puts step 3 on release 3'],
    syncs: 'app-b c001, app-c c001, app-e c001, app-f c001',
    rests: 'Halted (Aborted)',
    syncsAfterFix: 'app-b c002, app-e c002, app-c c002, app-f c002, app-a c002, app-d c002',
  });

  regression('an Application that was dropped before the set became a pipeline is in no release', {
    setup: { steps: [{ size: 1 }, { size: 1 }], pipeline: false },
    moves: [{ do: 'leave', app: 0, count: 2 }, { do: 'run', steps: 2 }, { do: 'switchMode' }],
    story: ['the generator gives []', 'onNewRelease becomes Pipeline'],
    syncs: '',
    rests: 'Completed, warning DeletionHeld',
    syncsAfterFix: '',
  });

  regression('a promotion that fails in a stopped release does not keep the fix from its step', {
    setup: { steps: [{ size: 1 }, { size: 1 }, { size: 2, maxUpdate: 1 }], pipeline: true },
    moves: [
      { do: 'template', flaw: 'degraded' },
      { do: 'webhook' },
      { do: 'run' },
      { do: 'revert' },
      { do: 'webhook' },
      { do: 'run' },
      { do: 'rollbackTo', back: 1 },
      { do: 'run' },
      { do: 'promote', app: 0, step: 3 },
    ],
    story: ['Promote step 3', 'app-c is really Degraded', 'puts step 3 on release 4'],
    syncs: 'app-a c000, app-a c000, app-c c001',
    rests: 'Halted (RolledBack)',
    syncsAfterFix: 'app-a c002, app-b c002, app-c c002, app-d c002',
  });

  regression('a step that has lost its turn shows no running clock', {
    setup: { steps: [{ size: 1 }, { size: 1, approval: true }], pipeline: true },
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run' },
      { do: 'commit', only: [] },
      { do: 'webhook' },
      { do: 'run' },
      { do: 'retry' },
      { do: 'sicken', app: 0 },
      { do: 'run' },
      { do: 'rollback' },
    ],
    story: ['puts step 2 on release 2', 'begins release 3', 'Release 3 was rolled back'],
    syncs: 'app-a c001, app-a c001, app-a c000',
    rests: 'Halted (RolledBack)',
    syncsAfterFix: 'app-a c003, app-b c003',
  });

  regression('a step is rolled back to a release in flight that renders nothing', {
    setup: { hooks: true, steps: [{ size: 2 }, { size: 2 }], lanes: 2, rollback: true, pipeline: true },
    order: 1843,
    moves: [
      { do: 'template', flaw: 'badHook' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'webhook' },
      { do: 'commit', lanes: [0], flaw: 'empty' },
      { do: 'abort' },
      { do: 'run', steps: 9, order: 1 },
      { do: 'commit' },
      { do: 'webhook' },
    ],
    story: ['lane x: controller syncs app-a at c002', 'lane x: controller syncs app-a at c001'],
    syncs: 'app-b c002, app-a c002, app-b c000, app-a c001',
    rests: 'Halted (RolledBack), warning Leftovers',
    syncsAfterFix: 'app-a c003, app-c c003, app-b c003, app-d c003',
  });

  regression('a failing generator starts no release for an Application whose labels have yet to be updated', {
    setup: { steps: [{ size: 1 }, { size: 1 }, { size: 2 }], pipeline: true },
    moves: [
      { do: 'restep', app: 1, step: 1 },
      { do: 'webhook' },
      { do: 'run', steps: 13, order: 3381 },
      { do: 'breakGenerator' },
    ],
    story: ['begins release 2', 'the generator breaks', 'says Halted'],
    syncs: '',
    rests: 'Halted (GenerationFailed)',
    syncsAfterFix: 'app-a c001, app-b c001, app-c c001, app-d c001',
  });

  regression('a Degraded step is named, though a promotion has put the last step on its release', {
    setup: { steps: [{ size: 2 }, { size: 2 }, { size: 2 }], pipeline: true },
    moves: [
      { do: 'sicken', app: 0 },
      { do: 'commit', lanes: [] },
      { do: 'promote', app: 0, step: 3 },
    ],
    story: ['puts step 3 on release 2', 'says Halted: Release 2, step 1: app-a is Degraded'],
    syncs: '',
    rests: 'Halted (Degraded), app-a Degraded, warning Unhealthy',
    syncsAfterFix: 'app-a c002, app-b c002, app-c c002, app-d c002, app-e c002, app-f c002',
  });

  regression('a promotion of an Application that the release lacks does not keep its step on that release', {
    setup: { steps: [{ size: 4, approval: true }, { size: 2 }, { size: 4 }], lanes: 2, pipeline: true, requires: [] },
    moves: [
      { do: 'leave', app: 1, count: 2 },
      { do: 'leave', app: 5 },
      { do: 'promote', app: 0, attempt: true },
      { do: 'leave', app: 1, count: 2 },
    ],
    story: ['Promote app-e', 'lane x: controller puts step 2 on release 3'],
    syncs: '',
    rests: 'Waiting (Approval), warning EmptyStep, warning StepsNotOrdered, warning DeletionHeld',
    syncsAfterFix: 'app-a c001, app-c c001, app-b c001, app-d c001, app-e c001, app-f c001, app-g c001',
  });

  regression('a restart changes no status while a new spec for a missing Application is held back', {
    setup: { steps: [{ size: 2 }, { size: 2 }], pipeline: true },
    moves: [
      { do: 'commit' },
      { do: 'join', step: 2 },
      { do: 'run', until: 'queued' },
      { do: 'template', inert: true },
      { do: 'rollback' },
    ],
    story: ['Rollback', 'is killed'],
    syncs: 'app-a c001, app-a c000',
    rests: 'Halted (RolledBack)',
    syncsAfterFix: 'app-a c002, app-b c002, app-c c002, app-d c002, app-e c002',
  });

  regression('an approval does not keep a step on a release that has none of its Applications', {
    setup: { steps: [{ size: 2 }, { size: 2, approval: true }], lanes: 3, pipeline: true },
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run', until: 'refreshing', order: 8909 },
      { do: 'commit', lanes: [1], flaw: 'degraded' },
      { do: 'join', step: 2 },
      { do: 'run' },
      { do: 'approve', step: 2, lane: 1 },
    ],
    story: ['Approve step 2', 'lane y: controller puts step 2 on release 4'],
    syncs: 'app-a c001, app-b c001, app-b c002',
    rests: 'Halted (Degraded), app-b Degraded, app-d Approval, app-c Approval',
    syncsAfterFix: 'app-a c003, app-b c003, app-d c003, app-e c003, app-c c003',
  });

  regression('a promotion does not keep a step on a release that waits for another set', {
    setup: { steps: [{ size: 3 }, { size: 1 }, { size: 1 }], pipeline: true, dependsOn: true },
    moves: [
      { do: 'commit', flaw: 'degraded', platform: true },
      { do: 'commit' },
      { do: 'promote', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'commit' },
    ],
    story: ['Promote app-a', 'platform-app is really Degraded', 'begins release 3'],
    syncs: 'app-a c002',
    rests: 'Waiting (Dependency), app-a Dependency, app-b Dependency, app-c Dependency',
    syncsAfterFix: 'app-a c004, app-b c004, app-c c004, app-d c004, app-e c004',
  });

  regression('a step that a promotion went past needs an approval after the rollback', {
    setup: { steps: [{ size: 1, soak: true }, { size: 1 }, { size: 1 }], pipeline: true },
    moves: [
      { do: 'template', flaw: 'degraded' },
      { do: 'refresh', app: 0 },
      { do: 'run', steps: 1 },
      { do: 'run', until: 'refreshing' },
      { do: 'template' },
      { do: 'promote', app: 0, step: 3, which: 0, revisions: 'release' },
      { do: 'run', until: 'hook' },
      { do: 'rollback', which: 1 },
    ],
    story: ['Promote step 3', 'release 2 for: Rollback', 'app-b waits for a person to approve'],
    syncs: 'app-a c000, app-c c000, app-a c000, app-c c000',
    rests: 'Waiting (Approval), app-b Approval',
    syncsAfterFix: 'app-a c001, app-b c001, app-c c001',
  });

  regression(
    'a step loses its pass of a stopped release when an Application joins it that has not passed that release',
    {
      setup: {
        layout: 'stable',
        steps: [{ size: 3 }, { size: 2 }, { size: 2 }],
        lanes: 2,
        rollback: true,
        pipeline: true,
        gitGenerator: true,
      },
      moves: [
        { do: 'commit', flaw: 'degraded', second: true },
        { do: 'refresh', app: 0 },
        { do: 'run', steps: 1 },
        { do: 'webhook' },
        { do: 'run', steps: 48 },
        { do: 'restep', app: 2, step: 2 },
        { do: 'webhook' },
        { do: 'redeploy' },
        { do: 'rest' },
        { do: 'forcePush' },
      ],
      story: [
        'app-c is really Degraded',
        'asks release 2 for: Redeploy',
        'a force-push goes back to c000',
        'controller patches app-c',
      ],
      syncs: 'app-c c002, app-c c001, app-d c002, app-d c001',
      rests: 'Halted (RolledBack)',
    },
  );
});
