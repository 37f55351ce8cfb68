import { encodeLedger, encodeStandings } from '../api/inline-lists.ts';
import {
  atOnce,
  commit,
  drifts,
  generates,
  gone,
  hold,
  repoServer,
  request,
  synced,
  syncedButNotCompared,
  syncedByHand,
  syncFails,
  templateChanges,
  timePasses,
  turns,
  webhook,
  type Event,
} from './planner/events.ts';
import { SOURCE } from './planner/rollout.ts';
import { rules } from './planner/rules.ts';

const requires = (addon: string, required: string) => ({
  match: { addon },
  requires: { addon: required },
  sameLabels: ['env'],
});
const prerequisites = [requires('certs', 'crds'), requires('web', 'certs')];
const v2 = commit('v2');

const inOneStep = (policy = {}) => ({
  applications: ['dev-certs', 'dev-crds', 'dev-web'],
  policy: { prerequisites, ...policy },
});

rules('prerequisites in one set', {
  'only the first of a chain is synced, and the status names the chain': {
    ...inOneStep(),
    when: v2,
    writes: ['sync dev-crds to v2'],
    reasons: { 'dev-certs': 'Prerequisite', 'dev-web': 'Prerequisite' },
    rollout: '2 Progressing Prerequisite',
    says: 'dev-certs requires dev-crds, which is syncing',
    waitsFor: ['dev-crds', 'dev-certs'],
  },
  'the next goes once that is Healthy': {
    ...inOneStep(),
    given: [v2],
    when: synced('dev-crds'),
    writes: ['sync dev-certs to v2'],
    rollout: '2 Progressing Prerequisite',
  },
  'a chain holds through an Application that the release does not change': {
    ...inOneStep(),
    when: commit('v2', { changes: ['dev-crds', 'dev-web'] }),
    writes: ['sync dev-crds to v2'],
    reasons: { 'dev-certs': 'Passed' },
    rollout: '2 Progressing Prerequisite',
    says: 'dev-web requires dev-certs, which requires dev-crds, which is syncing',
    waitsFor: ['dev-crds'],
  },
  'a waiting Application takes no slot': {
    ...inOneStep(),
    maxUpdate: 1,
    when: v2,
    writes: ['sync dev-crds to v2'],
    rollout: '2 Progressing Syncing',
  },
  'a required Application is moved into the wave of its dependant': {
    ...inOneStep({ defaults: { waves: [1] } }),
    when: v2,
    writes: ['sync dev-crds to v2'],
    reasons: { 'dev-certs': 'Prerequisite', 'dev-web': 'EarlierWave' },
    rollout: '2 Progressing Prerequisite',
  },
  'maxFailures deploys nothing on top of a failure, and counts those that it blocks': {
    ...inOneStep({ defaults: { maxFailures: 1 } }),
    given: [v2],
    when: syncFails('dev-crds'),
    writes: [],
    reasons: { 'dev-crds': 'SyncFailed' },
    rollout: '2 Halted SyncFailed',
  },
  'a new spec waits too': {
    ...inOneStep(),
    when: templateChanges,
    writes: ['give dev-crds its spec', 'sync dev-crds to v1'],
    rollout: '2 Progressing Prerequisite',
  },
  'a new Application is not created before the one that it requires is Healthy': {
    applications: ['dev-crds'],
    policy: { prerequisites },
    when: generates('dev-certs', 'dev-crds', 'dev-web'),
    writes: ['create dev-certs', 'sync dev-certs to v1'],
    reasons: { 'dev-web': 'Prerequisite' },
    rollout: '1 Progressing Prerequisite',
  },
  'deletion goes the other way': {
    ...inOneStep(),
    when: generates('dev-crds'),
    writes: ['delete dev-web'],
    rollout: '1 Completed Completed',
    warning: 'Deleting',
  },
  'and goes on when the dependant is gone': {
    ...inOneStep(),
    given: [generates('dev-crds')],
    when: gone('dev-web'),
    writes: ['delete dev-certs'],
    rollout: '1 Completed Completed',
  },
  'a dropped Application stays for as long as one that stays requires it': {
    ...inOneStep(),
    when: generates('dev-certs', 'dev-web'),
    writes: [],
    rollout: '1 Completed Completed',
    warning: 'Deleting',
  },
  'and those that require it take no change meanwhile': {
    ...inOneStep(),
    given: [generates('dev-certs', 'dev-web')],
    when: templateChanges,
    writes: [],
    rollout: '2 Halted PrerequisiteFailed',
    says: 'dev-certs requires dev-crds, which was dropped from its set',
  },
  'a dropped Application holds nothing up if another satisfies the rule': {
    applications: ['dev-crds', 'dev-crds-old', 'dev-certs'],
    policy: { prerequisites },
    given: [hold('dev-crds-old'), generates('dev-crds', 'dev-certs')],
    when: commit('v2', { changes: ['dev-certs'] }),
    warning: 'Deleting',
    writes: ['sync dev-certs to v2'],
    rollout: '2 Progressing Syncing',
  },
});

const outside = (policy = {}) => ({
  applications: ['dev-web', 'prod-web'],
  others: ['dev-certs', 'prod-certs'],
  policy: { prerequisites: [requires('web', 'certs')], ...policy },
});
const onlyWeb = commit('v2', { changes: ['dev-web', 'prod-web'] });
const unnoticed = commit('v2', { seenBy: ['dev-web'] });

rules('a prerequisite outside the set', {
  'one that the commit does not change holds nothing up': {
    ...outside(),
    when: commit('v2', { changes: ['dev-web'], seenBy: ['dev-web'] }),
    writes: ['sync dev-web to v2'],
    rollout: '2 Progressing Syncing',
  },
  'one that it changes does, even before Argo CD has noticed': {
    ...outside(),
    when: unnoticed,
    writes: [],
    rollout: '2 Waiting Prerequisite',
    says: 'dev-web requires dev-certs, which has yet to take its change up to v2',
  },
  'until it has the change': {
    ...outside(),
    given: [unnoticed],
    when: atOnce(syncedByHand('dev-certs', 'v2')),
    writes: ['sync dev-web to v2'],
    rollout: '2 Progressing Syncing',
  },
  'nothing is claimed before the rendering has come': {
    ...outside(),
    given: [repoServer('hangs')],
    when: unnoticed,
    writes: [],
    rollout: '2 Progressing Rendering',
  },
  'but what an earlier rendering has shown outlasts it': {
    ...outside(),
    given: [unnoticed],
    when: repoServer('hangs'),
    writes: [],
    rollout: '2 Waiting Prerequisite',
  },
  'a change that is newer than the release holds nothing up': {
    ...outside(),
    given: [onlyWeb, commit('v3', { changes: ['prod-certs'], seenBy: ['prod-certs'] })],
    when: synced('dev-web'),
    writes: ['refresh dev-web', 'sync prod-web to v2'],
    rollout: '2 Progressing Syncing',
  },
  'one that has gone on to the newest commit is not behind': {
    ...outside(),
    given: [unnoticed, commit('v3', { changes: ['dev-certs'], seenBy: [] }), syncedByHand('dev-certs', 'v3')],
    when: timePasses('40s'),
    writes: ['sync dev-web to v2'],
    rollout: '2 Progressing Syncing',
  },
  'nor is one whose change was reverted': {
    ...outside(),
    given: [unnoticed, commit('v3', { changes: ['dev-certs'], revertsTo: 'v1', seenBy: [] })],
    when: timePasses('40s'),
    writes: ['sync dev-web to v2'],
    rollout: '2 Progressing Syncing',
  },
  'drift is no change to wait for': {
    ...outside(),
    given: [drifts('dev-certs')],
    when: onlyWeb,
    writes: ['sync dev-web to v2'],
    rollout: '2 Progressing Syncing',
  },
  'a missing one is waited for': {
    ...outside(),
    given: [gone('dev-certs')],
    when: onlyWeb,
    writes: [],
    rollout: '2 Waiting Prerequisite',
    says: 'an Application labelled addon=certs, but there is none with env=dev',
  },
  'a failed one halts, and causes no rollback': {
    ...outside({ onFailure: 'Rollback' }),
    given: [turns('dev-certs', 'Degraded')],
    when: onlyWeb,
    writes: [],
    rollout: '2 Halted PrerequisiteFailed',
    says: 'dev-web requires dev-certs, which is Degraded',
  },
  'maxFailures goes on without the blocked Application': {
    ...outside({ defaults: { maxFailures: 1 } }),
    given: [turns('dev-certs', 'Degraded')],
    when: onlyWeb,
    writes: ['sync prod-web to v2'],
    reasons: { 'dev-web': 'Tolerated' },
    rollout: '2 Progressing Syncing',
  },
  'which catches up later': {
    ...outside({ defaults: { maxFailures: 1 } }),
    given: [turns('dev-certs', 'Degraded'), onlyWeb, synced('prod-web')],
    when: turns('dev-certs', 'Healthy'),
    writes: ['sync dev-web to v2'],
    rollout: '2 Progressing Syncing',
  },
  'an Application that the release does not change passes beside a failed one': {
    ...outside(),
    given: [turns('dev-certs', 'Degraded')],
    when: commit('v2', { changes: ['prod-web'] }),
    writes: ['sync prod-web to v2'],
    rollout: '2 Progressing Syncing',
  },
  'so does a pinned one': {
    ...outside({ pinRevisions: true }),
    given: [turns('dev-certs', 'Degraded'), commit('v2', { changes: ['prod-web'] })],
    when: webhook,
    writes: ['give prod-web its spec at v2', 'pin dev-web to v2', 'sync prod-web to v2'],
    rollout: '2 Progressing Syncing',
  },
  'a promotion does not wait': {
    ...outside(),
    given: [turns('dev-certs', 'Degraded'), onlyWeb],
    when: request('Promote', { application: 'dev-web', revisions: ['v2'] }),
    writes: ['sync dev-web to v2'],
    rollout: '2 Progressing Syncing',
  },
});

/** `dev-certs` belongs to the set `platform`, whose release began `agoMs` ago. */
function platformHas({ revision = 'v1', agoMs = 60_000, reason = 'Passed', state = {}, release = {} }): Event {
  return (rollout) => {
    const { now, applications } = rollout.argocd;
    const seen = { uid: applications.get('dev-certs').metadata.uid.slice(0, 8) };
    const own = typeof state === 'function' ? state(now) : state;
    rollout.platform = {
      release: {
        id: 1,
        startedAt: new Date(now - agoMs).toISOString(),
        sources: [{ ...SOURCE, revision }],
        ...release,
      },
      history: [],
      ledger: encodeLedger(new Map([['dev-certs', { wantedSpec: 'spec', seen, ...own }]])),
      standings: encodeStandings([{ name: 'dev-certs', step: 1, reason }] as never),
    };
  };
}

const platformIsEdited: Event = ({ platform }) => {
  platform.set = { metadata: { name: 'platform', generation: 2 }, spec: { template: { metadata: {}, spec: {} } } };
};

rules('a prerequisite in another set', {
  'a spec that it has lacked since before the release is waited for': {
    ...outside(),
    given: [platformHas({ state: (now) => ({ pendingSpec: { since: now - 1 } }) })],
    when: onlyWeb,
    writes: [],
    rollout: '2 Waiting Prerequisite',
    says: 'dev-certs, which has yet to get its new spec',
  },
  'a later spec is not': {
    ...outside({ defaults: { approval: true } }),
    given: [onlyWeb, timePasses('1m'), platformHas({ state: (now) => ({ pendingSpec: { since: now } }) })],
    when: request('Approve', { step: 1 }),
    writes: ['sync dev-web to v2'],
    rollout: '2 Progressing Syncing',
  },
  'the health from before its sync does not count, though its stored state is as old': {
    ...outside(),
    given: [
      unnoticed,
      platformHas({ state: { inSync: { version: 'spec v1', sinceLastOperation: true } } }),
      ({ argocd }) => argocd.patch('dev-certs', { operation: { sync: { revision: 'v2' } } }),
    ],
    when: syncedButNotCompared('dev-certs'),
    writes: [],
    rollout: '2 Waiting Prerequisite',
    says: 'dev-certs, which is syncing',
  },
  'if nobody refreshes it after that sync, the status says so': {
    ...outside(),
    given: [
      unnoticed,
      platformHas({}),
      ({ argocd }) => argocd.patch('dev-certs', { operation: { sync: { revision: 'v2' } } }),
      commit('v3', { changes: ['dev-certs'], seenBy: ['dev-certs'] }),
      syncedButNotCompared('dev-certs'),
    ],
    when: timePasses('15s'),
    writes: [],
    rollout: '2 Waiting Prerequisite',
    says: 'dev-certs, which has not been refreshed since its sync',
  },
  'a git generator that has yet to read the commit is waited for': {
    ...outside(),
    given: [platformHas({ release: { generatorSources: [{ ...SOURCE, revision: 'v1' }] } })],
    when: onlyWeb,
    writes: [],
    rollout: '2 Waiting Prerequisite',
    says: 'git generator has yet to read v2',
  },
  'one that runs a later release is ahead, whatever has been committed since': {
    ...outside(),
    given: [
      unnoticed,
      commit('v3', { changes: ['dev-certs'], seenBy: [] }),
      syncedByHand('dev-certs', 'v3'),
      commit('v4', { changes: ['dev-certs'], seenBy: [] }),
    ],
    when: platformHas({ revision: 'v3', agoMs: 0 }),
    writes: ['sync dev-web to v2'],
    rollout: '2 Progressing Syncing',
  },
  'the status says if it is held': {
    ...outside(),
    given: [unnoticed],
    when: platformHas({ reason: 'Held' }),
    writes: [],
    rollout: '2 Waiting Prerequisite',
    says: 'up to v2, and is held.',
  },
  'the status says what keeps a failed one from its fix': {
    ...outside(),
    given: [turns('dev-certs', 'Degraded'), onlyWeb],
    when: platformHas({ reason: 'ManualSync' }),
    writes: [],
    rollout: '2 Halted PrerequisiteFailed',
    says: 'dev-certs, which is Degraded, and waits to be synced by hand.',
  },
  'one whose change was rolled back has failed': {
    ...outside(),
    given: [unnoticed],
    when: platformHas({ revision: 'v2', agoMs: 0, reason: 'RolledBack' }),
    writes: [],
    rollout: '2 Halted PrerequisiteFailed',
    says: 'dev-certs, which was rolled back',
  },
  'one that was rolled back and lacks nothing has not, while an edit of its set is yet to be planned': {
    ...outside({ defaults: { maxFailures: 1 } }),
    given: [platformHas({ reason: 'RolledBack' }), platformIsEdited],
    when: onlyWeb,
    writes: [],
    rollout: '2 Waiting Prerequisite',
    says: 'dev-certs, which is in a set that has just changed',
  },
});
