import { expect } from 'chai';
import { play } from '../../../simulator/play.ts';
import { noticedByFirst, one, run } from './moves.ts';
import { regression } from './regression.ts';

describe('regression scripts: syncs by hand', () => {
  regression('a sync by hand does not keep a later release from its Application', {
    setup: one,
    moves: [{ do: 'breakGenerator' }, { do: 'syncByHand' }],
    story: ['the generator breaks', 'a person syncs app-a to c000', 'begins release 2'],
    syncs: '',
    rests: 'Halted (GenerationFailed)',
    syncsAfterFix: 'app-a c001',
  });

  regression('a sync by hand of an edited spec gets a warning, and the spec stays', {
    setup: { steps: [{ size: 1 }, { size: 1 }] },
    moves: [
      { do: 'syncByHand', app: 0 },
      { do: 'editSpec', app: 0 },
    ],
    story: ['a person syncs app-a to c000', 'edits the spec of app-a', 'app-a ends its sync: Succeeded'],
    never: ['controller gives app-a'],
    syncs: '',
    rests: 'Completed, warning SyncedByHand',
  });

  regression('under Finish, maxFailures does not tolerate a sync by hand to a newer commit', {
    setup: { steps: [{ size: 1, approval: true, maxFailures: 1 }, { size: 1 }], gitGenerator: true, finish: true },
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run', until: 'refreshing' },
      { do: 'commit' },
      { do: 'syncByHand', app: 0 },
    ],
    story: ['begins release 2', 'a person syncs app-a to c002', 'app-a was synced by hand', 'begins release 3'],
    syncs: 'app-b c002',
    rests: 'Completed',
  });

  regression('under Finish, the next release does not repeat a sync by hand to its commit', {
    setup: { steps: [{ size: 3 }, { size: 1, approval: true }], finish: true },
    moves: [...noticedByFirst, { do: 'commit' }, { do: 'rest' }, { do: 'syncByHand', app: 0 }],
    story: ['controller syncs app-a at c001', 'a person syncs app-a to c002', 'begins release 3 (Commit) at c002'],
    syncs: 'app-a c001, app-b c001, app-c c001, app-b c002, app-c c002',
    rests: 'Waiting (Approval), app-d Approval',
  });

  regression('a promotion overrules a sync by hand that came after the release', {
    setup: { steps: [{ size: 1 }, { size: 1 }] },
    moves: [...noticedByFirst, { do: 'syncByHand', app: 0, to: 1 }, { do: 'promote', app: 0 }],
    story: [
      'controller syncs app-a at c001',
      'a person syncs app-a to c000',
      'asks release 2 for: Promote app-a',
      'controller syncs app-a at c001',
    ],
    syncs: 'app-a c001, app-a c001, app-b c001',
    rests: 'Completed',
  });

  regression('a sync by hand still counts after the Application has left the set and come back', {
    setup: { steps: [{ size: 1 }, { size: 1 }] },
    moves: [
      ...noticedByFirst,
      { do: 'syncByHand', app: 0, to: 1 },
      { do: 'leave', app: 0, count: 2 },
      { do: 'run', steps: 1, order: 1 },
      { do: 'join', step: 1 },
      { do: 'run', steps: 1, order: 2192 },
    ],
    story: [
      'a person syncs app-a to c000',
      'the generator gives []',
      'the generator gives [app-a',
      'app-a was synced by hand',
    ],
    syncs: 'app-a c001',
    rests: 'Halted (SyncedByHand), app-a SyncedByHand, warning EmptyStep, warning SyncedByHand',
  });

  regression('an edited spec that is synced by hand twice is left alone', {
    setup: { steps: [{ size: 1 }, { size: 1 }] },
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run', steps: 1 },
      { do: 'run', until: 'refreshing' },
      { do: 'syncByHand', app: 0 },
      { do: 'editSpec', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'syncByHand', app: 0 },
    ],
    story: ['a person syncs app-a to c001', 'edits the spec of app-a', 'a person syncs app-a to c001'],
    never: ['controller gives app-a'],
    syncs: 'app-a c001, app-b c001',
    rests: 'Completed, warning SyncedByHand',
  });

  regression('a sync by hand is still respected after the ApplicationSetRollout is lost', {
    setup: { steps: [{ size: 1 }, { size: 1 }] },
    moves: [
      { do: 'commit' },
      { do: 'refresh', app: 0 },
      { do: 'run', steps: 1 },
      { do: 'run', steps: 8 },
      { do: 'syncByHand', app: 0, to: 1 },
      { do: 'run', until: 'refreshing' },
      { do: 'deleteRollout' },
      { do: 'kill' },
    ],
    story: [
      'a person syncs app-a to c000',
      'deletes the ApplicationSetRollout',
      'begins release 1 (Initial) at c001',
      'app-a was synced by hand',
    ],
    syncs: 'app-a c001',
    rests: 'Halted (SyncedByHand), app-a SyncedByHand, warning SyncedByHand',
  });

  regression('a comparison from before two syncs by hand does not confirm the second', {
    setup: { steps: [{ size: 1 }, { size: 1 }, { size: 1 }], layout: 'stable' },
    moves: [
      { do: 'template' },
      { do: 'webhook' },
      { do: 'run', until: 'ended', order: 7890 },
      { do: 'commit' },
      { do: 'syncByHand', app: 1 },
      { do: 'run', steps: 13, order: 9579 },
      { do: 'syncByHand', app: 1, to: 'release' },
      { do: 'run', steps: 1 },
      { do: 'rest', order: 1 },
    ],
    story: [
      'a person syncs app-b to c002',
      'app-b ends its sync',
      'a person syncs app-b to c000',
      'app-b ends its sync',
      'controller refreshes app-b',
      'controller syncs app-b at c000',
    ],
    syncs: 'app-a c000, app-b c000, app-a c002, app-b c002, app-c c001',
    rests: 'Completed',
  });

  it('a sync by hand is not offered as the way back where it would deploy an edited spec', async () => {
    const edited = [{ do: 'pause' }, run, { do: 'editSpec' }, { do: 'syncByHand' }, run, { do: 'resume' }];
    const { guarantees, clock } = await play({ setup: one, moves: [{ do: 'template' }, ...edited] });
    expect(guarantees.violation, clock.story()).to.equal(undefined);
    expect(clock.story()).to.include('To bring it back now: "rollingsync promote"');
  });

  regression('a sync by hand of a pinned spec that a person has edited is left alone, with a warning', {
    setup: { steps: [{ size: 2 }, { size: 2 }], pipeline: true },
    moves: [
      { do: 'editSpec', app: 0 },
      { do: 'stall', actor: 'controller', app: 0, runs: 2 },
      { do: 'syncByHand', app: 0 },
    ],
    story: ['a person edits the spec of app-a', 'a person syncs app-a to c000'],
    syncs: '',
    rests: 'Completed, warning SyncedByHand',
    syncsAfterFix: '',
  });

  regression('a partial sync after a terminated one shows in what the Application runs', {
    setup: {
      steps: [{ size: 4 }, { size: 2 }],
      lanes: 3,
      requires: [
        [3, 0],
        [1, 0],
      ],
    },
    moves: [
      { do: 'commit', lanes: [0] },
      { do: 'webhook' },
      { do: 'run', steps: 39, order: 1263 },
      { do: 'commit', lanes: [] },
      { do: 'rollbackTo', step: 2 },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing', order: 1 },
      { do: 'syncByHand', app: 3, to: 'release', kind: 'partial' },
    ],
    story: ['app-d ends its sync: Failed', 'a person syncs app-d to c001 (partial)'],
    syncs: 'app-a c001, app-d c001',
    rests: 'Halted (RolledBack)',
    syncsAfterFix: 'app-c c003, app-f c003, app-a c003, app-d c003, app-b c003, app-e c003',
  });

  regression('a partial sync still shows after the Application is unpinned', {
    setup: { steps: [{ size: 1 }, { size: 1 }], pipeline: true },
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run' },
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run' },
      { do: 'syncByHand', app: 0, to: 2, kind: 'partial' },
      { do: 'restep', app: 0, step: 3 },
    ],
    story: ['(partial)', 'unpins app-a'],
    syncs: 'app-a c001, app-b c001, app-a c002, app-b c002',
    rests: 'Completed, warning EmptyStep, warning Unselected',
    syncsAfterFix: '',
  });

  regression('a partial sync keeps its revision through an edit of the spec that is undone', {
    setup: { steps: [{ size: 2, maxUpdate: 0 }, { size: 2 }], lanes: 2, pipeline: true },
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run', until: 'refreshing' },
      { do: 'syncByHand', app: 0, kind: 'partial' },
      { do: 'run', steps: 2 },
      { do: 'editSpec', app: 0 },
    ],
    story: ['(partial)', 'edits the spec of app-a', 'gives app-a the spec'],
    syncs: '',
    rests: 'Halted (SyncedByHand), app-a SyncedByHand, app-b ManualSync, warning SyncedByHand',
    syncsAfterFix: 'app-c c002, app-d c001, app-d c002',
  });

  regression('a failed check names an Application of a later wave that a person has synced', {
    setup: { steps: [{ size: 2, approval: true, check: true, waves: true }, { size: 2 }, { size: 2 }] },
    moves: [
      { do: 'commit', flaw: 'errors' },
      { do: 'webhook' },
      { do: 'run', steps: 1 },
      { do: 'commit' },
      { do: 'revert' },
      { do: 'syncByHand', app: 1 },
    ],
    story: ['the last sync of app-b was by hand', 'Promote app-b', 'says Completed'],
    syncs: '',
    rests: 'Waiting (Approval), app-a Approval',
    syncsAfterFix: 'app-a c004, app-b c004, app-c c004, app-d c004, app-e c004, app-f c004',
  });

  regression("a failed check names a later wave's sync by hand from before the release", {
    setup: { steps: [{ size: 2, check: true, waves: true }, { size: 2 }, { size: 2 }] },
    moves: [{ do: 'commit', flaw: 'errors' }, { do: 'commit' }, { do: 'revert' }, { do: 'syncByHand', app: 1 }],
    story: ['the last sync of app-b was by hand', 'Promote app-b'],
    syncs: 'app-a c003',
    rests: 'Halted (CheckFailed)',
    syncsAfterFix: 'app-a c004, app-b c004, app-c c004, app-d c004, app-e c004, app-f c004',
  });

  regression('a partial sync by hand is shown after the Application was unpinned', {
    setup: { steps: [{ size: 1 }, { size: 1 }], pipeline: true, requires: [[1, 0]] },
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run' },
      { do: 'maxUpdate', step: 3, maxUpdate: 0 },
      { do: 'commit' },
      { do: 'syncByHand', app: 0, to: 2, kind: 'partial' },
      { do: 'restep', app: 0, step: 3 },
    ],
    story: ['(partial)', 'unpins app-a'],
    syncs: 'app-a c001, app-b c001',
    rests: 'Waiting (Prerequisite), app-b Prerequisite, warning EmptyStep, warning Unselected',
    syncsAfterFix: 'app-b c003',
  });

  regression('a later step waits while a person syncs an Application that passed only at a later revision', {
    setup: { steps: [{ size: 2 }, { size: 2 }], requires: [[0, 'platform']] },
    moves: [
      { do: 'template' },
      { do: 'refresh', app: 0 },
      { do: 'run', steps: 2, order: 1 },
      { do: 'commit', flaw: 'empty' },
      { do: 'run' },
      { do: 'forcePush' },
      { do: 'webhook' },
      { do: 'syncByHand', app: 0 },
      { do: 'rest', order: 1 },
    ],
    story: [
      'says Completed',
      'a person syncs app-a to c000',
      'app-a reports Synced at c000, Healthy',
      'controller syncs app-c',
    ],
    syncs: 'app-b c000, app-c c000, app-d c000',
    rests: 'Completed',
  });
});
