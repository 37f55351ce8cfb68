import { expect } from 'chai';
import { ROLLOUTS } from '../../../simulator/api-server.ts';
import { SET } from '../../../simulator/design.ts';
import { commit, one, rest, run, stall, webhook } from './moves.ts';
import { regression } from './regression.ts';

describe('regression scripts: Applications that join, leave or are recreated', () => {
  regression('an Application that is recreated during its sync is synced again', {
    setup: one,
    moves: [
      commit,
      webhook,
      { do: 'run', until: 'queued' },
      { do: 'revert' },
      { do: 'deleteApplication', orphan: true },
    ],
    story: [
      'controller syncs app-a at c001',
      'a person deletes app-a, but not its workloads',
      'controller creates app-a',
      'controller syncs app-a at c001',
    ],
    syncs: 'app-a c001, app-a c001, app-a c002',
    rests: 'Completed',
  });

  regression('Argo CD gets no reminder while a deletion waits for an operation', {
    setup: { steps: [{ size: 2, maxUpdate: 1 }, { size: 1 }], hooks: true },
    moves: [
      { do: 'commit', flaw: 'stuck' },
      { do: 'commit' },
      { do: 'commit' },
      { do: 'syncByHand', app: 4, to: 2 },
      { do: 'run', until: 'refreshing' },
      { do: 'deleteApplication', app: 4 },
    ],
    story: ['a person syncs app-b to c001', 'a person deletes app-b', 'begins release 2'],
    never: ['controller patches app-b', 'controller refreshes app-b'],
    syncs: '',
    rests: 'Progressing (Deleting), app-b Deleting',
  });

  regression('a step does not count as begun because an Application that has the release moves into it', {
    setup: { steps: [{ size: 2 }, { size: 1 }] },
    moves: [
      { do: 'commit', only: [1] },
      { do: 'refresh', app: 0 },
      { do: 'run', steps: 1 },
      { do: 'element', app: 2 },
      { do: 'run', until: 'ended' },
      { do: 'sicken', app: 0 },
      { do: 'run', steps: 1 },
      { do: 'restep', app: 1, step: 2 },
    ],
    story: ['controller syncs app-b at c001', 'app-a falls sick', 'app-b (step 2', 'Step 2: app-a is Degraded'],
    never: ['controller gives app-c'],
    syncs: 'app-b c001',
    rests: 'Halted (Degraded), app-a Degraded, warning Unhealthy',
  });

  regression('a confirmed deletion goes ahead beside a held Application, which stays', {
    setup: { steps: [{ size: 1 }, { size: 1 }] },
    moves: [
      { do: 'hold', app: 1 },
      { do: 'leave', app: 0, count: 2 },
      { do: 'run', until: 'refreshing' },
      { do: 'confirmDeletion' },
    ],
    story: [
      'a person holds app-b',
      'the generator gives []',
      'confirms the deletion',
      'controller deletes app-a',
      'everything is fixed',
      'controller deletes app-b',
    ],
    syncs: '',
    rests: 'Completed, warning Deleting',
  });

  regression('a new Application is created while a mass deletion that includes a held one waits', {
    setup: { steps: [{ size: 1 }, { size: 1 }] },
    moves: [
      { do: 'hold', app: 0 },
      { do: 'midReconcile', calls: 0, move: { do: 'leave', app: 0, count: 2 } },
      { do: 'join', step: 1 },
      { do: 'run', until: 'refreshing' },
    ],
    story: [
      'a person holds app-a',
      'the generator gives [app-c',
      'changes the deletion marks of app-a',
      'controller creates app-c',
    ],
    never: ['controller deletes'],
    syncs: 'app-c c000',
    rests: 'Completed, warning EmptyStep, warning DeletionHeld',
  });

  regression('dropping every Application needs a confirmation, also when a person is deleting one of them', {
    setup: { steps: [{ size: 1 }, { size: 2 }] },
    moves: [
      { do: 'webhook' },
      { do: 'syncByHand', app: 0 },
      { do: 'run', steps: 1, order: 1 },
      { do: 'leave', app: 0, count: 3 },
      { do: 'deleteApplication', app: 1 },
      { do: 'run', steps: 8, order: 3636 },
    ],
    story: ['the generator gives []', 'a person deletes app-b'],
    never: ['controller deletes'],
    syncs: '',
    rests: 'Completed, warning DeletionHeld',
  });

  regression('a failed hook is not forgotten when its Application is deleted while the generator fails', {
    setup: { steps: [{ size: 1 }, { size: 1 }], hooks: true },
    moves: [
      { do: 'commit', flaw: 'badHook' },
      webhook,
      rest,
      { do: 'breakGenerator' },
      rest,
      { do: 'deleteApplication', orphan: true },
      run,
      { do: 'breakGenerator' },
    ],
    story: [
      'app-a ends its sync: Failed, the hook failed',
      'the generator breaks',
      'a person deletes app-a, but not its workloads',
      'controller creates app-a',
      'controller syncs app-a at c001',
    ],
    syncs: 'app-a c001, app-a c001',
    rests: 'Halted (SyncFailed), app-a SyncFailed',
  });

  regression('a partial sync by hand is not forgotten when its Application is deleted while the generator fails', {
    setup: { steps: [{ size: 2 }, { size: 1 }], gitGenerator: true },
    moves: [
      { do: 'commit' },
      { do: 'syncByHand', app: 0, kind: 'partial' },
      { do: 'gitOutage' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing', order: 8423 },
      { do: 'deleteApplication', app: 0, orphan: true },
    ],
    story: [
      'a person syncs app-a to c001 (partial)',
      'the repository does not answer',
      'a person deletes app-a, but not its workloads',
      'controller creates app-a',
      'controller syncs app-a at c000',
    ],
    syncs: 'app-a c000, app-a c001, app-b c001, app-c c001',
    rests: 'Completed',
  });

  regression(
    'an orphaned ApplicationSetRollout is not taken back by a set whose deletion the cache does not show yet',
    {
      setup: one,
      moves: [stall('watch applicationsets'), { do: 'deleteSet', cascade: 'orphan' }, run],
      story: [
        '"watch applicationsets" stalls',
        'takes an owner off applicationsetrollouts/set',
        '"watch applicationsets" goes on',
      ],
      never: ['garbage collector deletes'],
      syncs: '',
      rests: 'Completed',
      atEnd: ({ api }) => expect(api.get(ROLLOUTS, SET).metadata).not.to.have.property('ownerReferences'),
    },
  );

  regression('a held Application that is generated again loses only its mark of deletion', {
    setup: { steps: [{ size: 1 }, { size: 1 }] },
    moves: [{ do: 'hold', app: 0 }, { do: 'leave', app: 0, count: 2 }, run, { do: 'restore' }],
    story: [
      'a person holds app-a',
      'the generator gives []',
      'the generator gives [app-a',
      'changes the deletion marks of app-a',
    ],
    never: ['controller patches app-a', 'controller deletes'],
    syncs: '',
    rests: 'Completed',
  });

  regression('a hold does not outlast a set that is deleted and made again', {
    setup: one,
    moves: [{ do: 'deleteSet' }, { do: 'hold' }, run, { do: 'recreateSet' }],
    story: [
      'a person holds app-a',
      'deletes applicationsetrollouts/set',
      'makes the set again',
      'controller creates app-a',
    ],
    syncs: 'app-a c000',
    rests: 'Completed',
  });

  regression('a set that is deleted before the controller starts gets no ApplicationSetRollout', {
    setup: { ...one, adopted: true },
    early: true,
    moves: [{ do: 'deleteSet' }],
    story: ['a person deletes the set', 'app-a is gone'],
    syncs: '',
    rests: 'there is no status',
  });

  regression(
    'dropping the last Applications needs a confirmation, also while a confirmed deletion of the others waits',
    {
      setup: { steps: [{ size: 3 }, { size: 2 }] },
      moves: [
        { do: 'pause' },
        { do: 'leave', count: 3 },
        run,
        { do: 'confirmDeletion' },
        run,
        { do: 'leave', count: 2 },
        { do: 'resume' },
      ],
      story: ['the generator gives [app-d', 'confirms the deletion', 'the generator gives []', 'resumes the rollout'],
      never: ['controller deletes app-d', 'controller deletes app-e'],
      syncs: '',
      rests: 'Completed, warning DeletionHeld',
    },
  );

  regression('a deleted set that the cache still shows gets no new ApplicationSetRollout', {
    setup: one,
    moves: [stall('watch applicationsets'), { do: 'deleteSet' }, run],
    story: ['a person deletes the set', 'deletes applicationsetrollouts/set', 'app-a is gone'],
    never: ['begins release'],
    syncs: '',
    rests: 'there is no status',
  });

  regression('a promotion may name a commit that only the git generator still reads', {
    setup: { steps: [{ size: 1 }, { size: 3 }], layout: 'stable', gitGenerator: true },
    moves: [
      { do: 'leave', app: 0, count: 2 },
      { do: 'promote', app: 0, revisions: 'newest' },
    ],
    story: ['Promote app-c at c002+c001', 'controller deletes app-a'],
    syncs: '',
    rests: 'Completed, warning EmptyStep',
  });

  regression('an Application that returns to a step OutOfSync, and was never synced, is not pinned to a guess', {
    setup: {
      adopted: true,
      steps: [{ size: 2, approval: true }, { size: 2 }],
      lanes: 2,
      pinned: true,
      requires: [[1, 0]],
    },
    moves: [
      { do: 'leave', app: 0, count: 7 },
      { do: 'join', step: 3 },
    ],
    story: ['unpins app-a', 'app-a reports OutOfSync at c001', 'app-a waits for a person to approve'],
    syncs: '',
    rests:
      'Halted (NothingSelected), warning EmptyStep, warning Unselected, warning UnmatchedPolicyStep, warning DeletionHeld',
    syncsAfterFix: 'app-a c001, app-c c001, app-b c001, app-d c001',
  });

  regression('one that got a spec outside the steps, and is OutOfSync, is pinned only in its turn', {
    setup: { steps: [{ size: 2, maxUpdate: 0 }, { size: 2 }], lanes: 2, pinned: true, requires: [[1, 0]] },
    moves: [{ do: 'restep', app: 2, step: 3 }, { do: 'template', inert: true }, { do: 'run' }, { do: 'commit' }],
    story: ['gives app-c the spec', 'begins release 4', 'pins app-a to c002', 'pins app-c to c002'],
    syncs: '',
    rests: 'Waiting (ManualSync), app-a ManualSync, app-b Prerequisite, warning Unselected',
    syncsAfterFix: 'app-c c002, app-d c002',
  });
});
