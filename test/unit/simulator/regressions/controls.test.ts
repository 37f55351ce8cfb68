import { commit, one, rest, run, webhook } from './moves.ts';
import { regression } from './regression.ts';

describe('regression scripts: pauses, holds, approvals and deadlines', () => {
  regression('an approval does not cover an Application that joins while the controller is down', {
    setup: { steps: [{ size: 1, approval: true }] },
    moves: [commit, webhook, run, { do: 'kill' }, { do: 'approve' }, { do: 'join', step: 1 }],
    story: [
      'says Waiting',
      'controller is killed',
      'asks release 2 for: Approve step 1',
      'controller starts',
      'controller creates app-b',
    ],
    syncs: '',
    rests: 'Waiting (Approval), app-a Approval, app-b Approval',
  });

  regression('Argo CD is not reminded of an overlooked sync while its Application is held', {
    // With a reverse order the deletion guard is on already. Otherwise the hold would add it, and that patch wakes Argo CD.
    setup: { ...one, reverse: true },
    moves: [
      commit,
      webhook,
      { do: 'fault', fault: 'overlooked', on: 'sync' },
      { do: 'run', until: 'queued' },
      { do: 'hold' },
      run,
      { do: 'wait', seconds: 660 },
      run,
      { do: 'unhold' },
    ],
    story: [
      'app-a is overlooked',
      'a person holds app-a',
      '660 s pass',
      'ends every hold',
      'controller patches app-a',
      'app-a ends its sync: Succeeded',
    ],
    syncs: 'app-a c001',
    rests: 'Completed',
  });

  regression('no deadline runs for a release that would prune everything', {
    setup: { steps: [{ size: 1, deadline: true }, { size: 1 }, { size: 1 }], prune: true },
    moves: [{ do: 'commit', flaw: 'empty' }, { do: 'webhook' }, { do: 'run', steps: 1 }],
    story: ['v1-empty', 'app-a would lose every resource'],
    never: ['missed its deadline'],
    syncs: '',
    rests: 'Halted (WouldPruneAll), app-a WouldPruneAll',
  });

  regression("no deadline runs for an Application that can't be generated", {
    setup: { steps: [{ size: 2 }, { size: 2 }, { size: 1, deadline: true }] },
    moves: [
      { do: 'deleteApplication', app: 4 },
      { do: 'rest' },
      { do: 'breakGenerator' },
      { do: 'rest' },
      { do: 'retry' },
      run,
      { do: 'wait', seconds: 660 },
      run,
      { do: 'revert' },
      { do: 'run', until: 'refreshing' },
      { do: 'join', step: 1 },
    ],
    story: [
      'controller creates app-e',
      'the generator breaks',
      'asks release 1 for: Retry',
      '660 s pass',
      'begins release 2',
    ],
    never: ['missed its deadline'],
    syncs: 'app-e c000, app-f c001',
    rests: 'Completed',
  });

  regression('a spec that is edited during a pause is not refreshed without end', {
    setup: { steps: [{ size: 2 }, { size: 1 }] },
    moves: [
      { do: 'sicken', app: 1 },
      { do: 'retry' },
      { do: 'run', steps: 5 },
      { do: 'pause' },
      { do: 'editSpec', app: 0 },
    ],
    story: ['asks release 1 for: Retry', 'pauses the rollout', 'edits the spec of app-a', 'app-a reports OutOfSync'],
    never: ['controller refreshes app-a', 'controller gives app-a'],
    syncs: 'app-b c000',
    rests: 'Halted (Degraded), app-b Degraded',
  });

  regression('a hold that arrives while the deletion guard is put on counts in the same reconcile', {
    setup: { steps: [{ size: 1, approval: true }, { size: 3 }], adopted: true },
    early: true,
    moves: [
      { do: 'template' },
      { do: 'run', steps: 7 },
      { do: 'restartPods', app: 1 },
      { do: 'run', steps: 5, order: 1 },
      { do: 'hold', app: 1 },
      { do: 'hold', app: 0 },
      { do: 'run', steps: 16, order: 3302 },
    ],
    story: ['says Waiting: Step 1: app-a', 'a person holds app-a', 'gives app-c the spec'],
    never: ['controller gives app-a'],
    syncs: 'app-c c000, app-b c000, app-d c000',
    rests: 'Completed, warning LeftBehind',
  });

  regression('a step that waits for a person also shows that the set in dependsOn has halted since', {
    setup: { steps: [{ size: 1 }, { size: 1, maxUpdate: 0 }], finish: true, dependsOn: true },
    moves: [
      { do: 'commit', platform: true },
      webhook,
      rest,
      { do: 'commit', platform: true },
      { do: 'platform', failSync: true },
    ],
    story: ['app-b waits to be synced by hand', 'platform-app will retry its sync', 'app-b waits for another set'],
    syncs: 'app-a c001',
    rests: 'Waiting (Dependency), app-b Dependency',
  });

  regression('a promotion of a held Application is void, also if no step selects it', {
    setup: { steps: [{ size: 1 }, { size: 1 }] },
    moves: [
      { do: 'hold', app: 1 },
      { do: 'restep', app: 1, step: 3 },
      { do: 'promote', app: 1 },
    ],
    story: ['a person holds app-b', 'app-b (step 3', 'Promote app-b'],
    syncs: '',
    rests: 'Completed, warning EmptyStep, warning Unselected',
  });

  regression('a promotion that is made during a reconcile does not cover an Application that joins in it', {
    setup: { steps: [{ size: 1 }, { size: 1 }] },
    moves: [
      { do: 'join', step: 2 },
      { do: 'refresh', app: 0 },
      { do: 'rollback' },
      { do: 'promote', app: 0, step: 2 },
      { do: 'run', order: 3134 },
    ],
    story: ['the generator gives', 'asks release 1 for: Promote step 2', 'Release 1 was rolled back'],
    syncs: '',
    rests: 'Halted (RolledBack), warning NotRolledBack',
  });

  regression(
    'a promotion of a step is void if an Application leaves it before the controller has heard of the request',
    {
      setup: { steps: [{ size: 2, waves: true }, { size: 3 }], adopted: true },
      early: true,
      moves: [
        { do: 'template' },
        { do: 'refresh', app: 0 },
        { do: 'run', steps: 15, order: 176 },
        { do: 'leave', app: 1, count: 2 },
        { do: 'promote', app: 0, step: 2 },
        { do: 'join', step: 1 },
        { do: 'run', steps: 4, order: 9357 },
      ],
      story: ['Promote step 2', 'syncs app-a', 'gives app-d the spec'],
      syncs: 'app-a c000, app-b c000, app-d c000, app-e c000',
      rests: 'Completed',
      syncsAfterFix: '',
    },
  );

  regression('an Application that was held after a failed check is not taken for verified', {
    setup: { steps: [{ size: 2, check: true, waves: true }, { size: 2 }], lanes: 2, lanesOff: true, pipeline: true },
    moves: [{ do: 'commit', lanes: [1], flaw: 'errors' }, { do: 'rest' }, { do: 'hold', app: 1 }],
    story: ['the check of step 1 is Failed', 'holds app-b', 'Release 3 has passed'],
    syncs: 'app-b c001, app-d c001',
    rests: 'Completed',
    syncsAfterFix: 'app-a c002, app-b c002, app-c c002, app-d c002',
  });

  regression("a retry's sync comes in the next release, though the Application has recovered", {
    setup: { steps: [{ size: 2 }, { size: 2 }] },
    moves: [
      { do: 'sicken', app: 1 },
      { do: 'commit', lanes: [] },
      { do: 'refresh', app: 1 },
      { do: 'retry' },
      { do: 'run', until: 'refreshing' },
      { do: 'sicken', app: 1 },
      { do: 'element', app: 0 },
    ],
    story: ['Retry', 'app-b recovers', 'syncs app-b'],
    syncs: 'app-b c001, app-a c001',
    rests: 'Completed',
    syncsAfterFix: '',
  });

  regression('a retry forces no sync on an Application that is overdue only for its first comparison', {
    setup: { steps: [{ size: 2, deadline: true }, { size: 2 }, { size: 2 }] },
    order: 1,
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run', steps: 8, order: 1 },
      { do: 'revert' },
      { do: 'wait', seconds: 660 },
      { do: 'retry' },
    ],
    story: ['refreshes app-b', '660 s pass', 'Retry', 'terminates the sync of app-a'],
    syncs: 'app-a c001, app-a c001, app-a c002',
    rests: 'Completed',
  });
});
