import { expect } from 'chai';
import { commit, one, run } from './moves.ts';
import { regression } from './regression.ts';

describe('regression scripts: releases and their revisions', () => {
  regression('under Finish, a commit that has waited for the release starts as soon as that is complete', {
    setup: { ...one, finish: true },
    moves: [commit, { do: 'pause' }],
    story: [
      'everything is fixed',
      'commit c002',
      'controller syncs app-a at c001',
      'says Completed: Release 2',
      'begins release 3',
    ],
    syncs: '',
    rests: 'Waiting (Paused), app-a Paused',
    syncsAfterFix: 'app-a c001, app-a c002',
  });

  regression("under Finish, the release after an abort starts at the git generator's newest commit", {
    setup: { steps: [{ size: 1 }, { size: 1, approval: true }], layout: 'values', gitGenerator: true, finish: true },
    moves: [commit],
    story: [
      'begins release 2 (Commit) at c002+c001',
      'commit c004',
      'asks release 2 for: Abort',
      'begins release 3 (Commit) at c004+c005',
    ],
    syncs: 'app-a c002+c001',
    rests: 'Waiting (Approval), app-b Approval',
    syncsAfterFix: 'app-a c004+c005, app-b c004+c005',
  });

  regression('a release that passed only because of a revert is taken up again when a force-push removes the revert', {
    setup: { steps: [{ size: 1, approval: true }, { size: 1 }] },
    moves: [
      { do: 'commit' },
      { do: 'refresh', app: 0 },
      { do: 'run', steps: 4 },
      { do: 'revert' },
      { do: 'webhook' },
      { do: 'run', until: 'hook' },
      { do: 'forcePush' },
    ],
    story: [
      'says Waiting',
      'reverts the last one',
      'says Completed: Release 2',
      'force-push goes back to c001',
      'says Waiting',
    ],
    syncs: '',
    rests: 'Waiting (Approval), app-a Approval',
  });

  regression('a commit that makes the manifests render again takes over before any sync', {
    setup: { steps: [{ size: 3, maxUpdate: 1, deadline: true }, { size: 1 }] },
    moves: [
      { do: 'commit', flaw: 'unrenderable' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing' },
    ],
    story: ['v1-unrenderable', 'failed to generate manifests', 'everything is fixed', 'begins release 3'],
    syncs: '',
    rests: 'Halted (Overdue), app-a Overdue, app-b Overdue, app-c Overdue',
    syncsAfterFix: 'app-a c002, app-b c002, app-c c002, app-d c002',
  });

  regression('a release is not complete while a broken generator has produced no Application', {
    setup: { steps: [{ size: 1 }, { size: 1 }] },
    early: true,
    moves: [{ do: 'breakGenerator' }],
    story: ['the generator breaks', 'begins release 1', 'says Halted: spec.generators[0]'],
    never: ['says Completed'],
    syncs: '',
    rests: 'Halted (GenerationFailed)',
  });

  regression('when a force-push reopens a complete release, a failure in the first step holds the second', {
    setup: { steps: [{ size: 2 }, { size: 1 }] },
    moves: [
      { do: 'commit' },
      { do: 'refresh', app: 4 },
      { do: 'run', until: 'refreshing' },
      { do: 'commit', flaw: 'empty' },
      { do: 'run' },
      { do: 'failSync', app: 0, at: 'apply' },
      { do: 'forcePush' },
      { do: 'syncByHand', app: 0 },
    ],
    story: [
      'says Completed: Release 2',
      'force-push goes back to c001',
      'app-a ends its sync: Failed',
      'app-a failed to sync',
    ],
    syncs: 'app-b c001',
    rests: 'Halted (SyncFailed), app-a SyncFailed',
  });

  regression(
    'under Finish, an Application with a new source starts a new release at the newest commit of every source',
    {
      setup: { steps: [{ size: 1 }, { size: 1 }], layout: 'stable', finish: true },
      moves: [
        { do: 'template' },
        { do: 'refresh', app: 0 },
        { do: 'run', steps: 2, order: 1 },
        { do: 'commit' },
        { do: 'join', step: 2 },
      ],
      story: [
        'begins release 2 (Spec) at c000',
        'commit c002',
        'app-c (step 2',
        'begins release 3 (Spec) at c002+c001',
      ],
      syncs: 'app-a c002, app-c c001, app-b c002',
      rests: 'Completed',
    },
  );

  regression('a sync that one release needs as proof is not carried over to the next', {
    setup: { steps: [{ size: 2, maxUpdate: 1 }, { size: 1, maxUpdate: 0 }, { size: 1 }] },
    early: true,
    moves: [
      { do: 'forcePush' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'template' },
      { do: 'run', until: 'refreshing' },
      { do: 'commit' },
      { do: 'run', until: 'refreshing', app: 1 },
      { do: 'run', until: 'applied' },
      { do: 'commit' },
      { do: 'template', inert: true },
      { do: 'run', steps: 4, order: 1 },
      { do: 'revert' },
    ],
    story: [
      'begins release 4 (Spec) at c002',
      'app-b reports Synced at c003',
      'controller syncs app-a at c002',
      'begins release 5 (Commit) at c003',
    ],
    syncs: 'app-a c000, app-b c000, app-a c000, app-a c001, app-b c001, app-a c002, app-a c003',
    rests: 'Waiting (ManualSync), app-c ManualSync, warning Starving',
  });

  regression('an Application that passed at a commit which is force-pushed away is synced by the next release', {
    setup: { steps: [{ size: 2 }, { size: 1 }], layout: 'stable' },
    moves: [
      { do: 'template' },
      { do: 'run', steps: 2 },
      { do: 'commit', flaw: 'empty' },
      { do: 'run', steps: 1 },
      { do: 'commit', second: true },
      { do: 'run', steps: 2 },
      { do: 'forcePush' },
    ],
    story: [
      'force-push goes back to c000',
      'app-a reports OutOfSync at c002',
      'begins release 3',
      'controller syncs app-a at c000',
    ],
    syncs: 'app-b c000, app-c c001, app-a c000, app-c c003',
    rests: 'Completed',
  });

  regression('a stuck sync is terminated for a new release, even if that release would prune everything', {
    setup: { steps: [{ size: 1 }, { size: 1 }], hooks: true, prune: true },
    moves: [
      { do: 'commit', flaw: 'stuck', only: [1] },
      { do: 'refresh', app: 1 },
      { do: 'run', until: 'ended' },
      { do: 'commit', flaw: 'empty' },
    ],
    story: [
      'controller syncs app-b at c001',
      'begins release 3',
      'controller terminates the sync of app-b',
      'Operation terminated',
    ],
    syncs: 'app-b c001',
    rests: 'Halted (WouldPruneAll), app-a WouldPruneAll',
  });

  regression('a set in dependsOn is asked for a release only when an Application waits for it', {
    setup: { steps: [{ size: 1 }, { size: 1 }], dependsOn: true },
    moves: [
      { do: 'rollback' },
      run,
      commit,
      { do: 'run', steps: 6 },
      { do: 'rollback' },
      { do: 'run', steps: 2, order: 309 },
      { do: 'revert' },
    ],
    story: ['begins release 2', 'asks release 2 for: Rollback', 'begins release 3', 'says Completed: Release 3'],
    never: ['asks the platform for a release'],
    syncs: '',
    rests: 'Completed',
  });

  regression('under Finish, a commit takes over from a release whose commit the set in dependsOn has skipped', {
    setup: { steps: [{ size: 1 }], finish: true, dependsOn: true },
    moves: [
      { do: 'commit', flaw: 'rejected', only: [], platform: true },
      { do: 'template' },
      run,
      { do: 'commit', platform: true },
    ],
    story: [
      'begins release 2 (Spec) at c001',
      'asks the platform for a release',
      'platform-app applies c002',
      'begins release 3',
    ],
    syncs: 'app-a c002',
    rests: 'Completed',
  });

  regression('a stuck sync gives way to a newer commit when its time is up, though nothing else happens', {
    setup: { steps: [{ size: 1 }, { size: 1 }], hooks: true, dependsOn: true },
    moves: [
      { do: 'commit', flaw: 'stuck', platform: true },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'commit', extra: true, platform: true },
      { do: 'platform' },
    ],
    story: [
      'platform-app reports OutOfSync at c002',
      'platform-app ends its sync: Failed, Operation terminated',
      'platform-app applies c002',
      'Argo CD polls Git',
    ],
    syncs: '',
    rests: 'Waiting (Dependency), app-a Dependency',
  });

  regression('a first wave that must prove the release by a sync keeps the second waiting', {
    setup: { steps: [{ size: 2, approval: true, waves: true }, { size: 2 }], finish: true },
    moves: [
      { do: 'commit' },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'forcePush' },
      { do: 'commit', only: [1] },
    ],
    story: ['a force-push goes back', 'app-a reports Synced at c002, Healthy (refreshed)'],
    syncs: '',
    rests: 'Waiting (Approval), app-a Approval',
    syncsAfterFix: 'app-a c003, app-b c003, app-c c003, app-d c003',
  });

  regression('no pin moves to a revision that an earlier step is only presumed to have run', {
    setup: { steps: [{ size: 2 }, { size: 2 }], lanes: 2, pinned: true },
    early: true,
    moves: [
      { do: 'commit' },
      { do: 'webhook' },
      { do: 'run', steps: 1 },
      { do: 'fault', fault: 'killedBefore', on: 'lane' },
      { do: 'run', steps: 8 },
      { do: 'revert' },
      { do: 'run', steps: 1 },
      { do: 'commit', lanes: [0], flaw: 'empty' },
    ],
    story: ['pins app-c to c003', 'app-a reports Synced at c003'],
    syncs: 'app-b c003, app-d c003',
    rests: 'Completed',
    syncsAfterFix: '',
  });

  regression('bringing back a resource that was never pruned needs an approval', {
    setup: { steps: [{ size: 2 }, { size: 1, approval: true }, { size: 1 }], layout: 'stable', pinned: true },
    moves: [
      { do: 'commit', second: true, extra: true },
      { do: 'refresh', app: 0 },
      { do: 'run', until: 'refreshing' },
      { do: 'refresh', app: 0, how: 'asked' },
      { do: 'run', until: 'refreshing', app: 1, order: 1 },
      { do: 'revert', second: true },
      { do: 'approve' },
    ],
    story: ['adds or removes a resource', 'Release 2 has passed', 'begins release 3'],
    syncs: '',
    rests: 'Waiting (Approval), app-c Approval',
    syncsAfterFix: 'app-a c004, app-b c004, app-c c005, app-d c005',
  });

  regression('a spec that was given in its turn is pinned, though a newcomer has opened an earlier step again', {
    setup: { steps: [{ size: 1 }, { size: 1 }], pinned: false },
    moves: [
      { do: 'element', app: 1 },
      { do: 'refresh', app: 0 },
      { do: 'deleteApplication', app: 0 },
      { do: 'abort' },
      { do: 'run', steps: 23 },
      { do: 'join', step: 1 },
      { do: 'switchPinning' },
    ],
    story: ['gives app-b the spec', 'pinRevisions is turned on', 'pins app-b to c000', 'app-c applies c000'],
    syncs: 'app-a c000, app-c c000, app-b c000',
    rests: 'Completed',
    syncsAfterFix: '',
  });

  regression('a commit ends a rollback to a release with the same manifests', {
    setup: { steps: [{ size: 2 }, { size: 1 }], layout: 'stable' },
    moves: [
      { do: 'commit', second: true },
      { do: 'webhook' },
      { do: 'rest' },
      { do: 'forcePush', second: true },
      { do: 'webhook' },
      { do: 'rest' },
      { do: 'rollbackTo' },
      { do: 'commit' },
      { do: 'rollbackTo', back: 1 },
    ],
    story: ['was rolled back to release 1', 'begins release 4'],
    syncs: 'app-c c002, app-c c001',
    rests: 'Waiting (Approval), app-a Approval, app-b Approval',
    syncsAfterFix: 'app-a c004, app-b c004, app-c c005',
  });

  regression('a release that was not stored before a restart is no longer listed as stored', {
    setup: { steps: [{ size: 2 }, { size: 2 }] },
    moves: [
      { do: 'commit' },
      { do: 'refresh', app: 0 },
      { do: 'fault', fault: 'refused', on: 'any' },
      { do: 'run', steps: 4 },
      { do: 'element', app: 0 },
      { do: 'kill' },
    ],
    story: ['FAULT refused: create releasesnapshots', 'begins release 2', 'is killed', 'begins release 3'],
    syncs: 'app-a c001, app-b c001, app-c c001, app-d c001',
    rests: 'Completed',
    atEnd: ({ status }) => expect(status.storedReleases.map(({ id }) => id)).to.eql([3, 1]),
  });
});
