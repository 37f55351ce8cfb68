import {
  atOnce,
  commit,
  generates,
  repoServer,
  request,
  synced,
  templateChanges,
  templateGetsANote,
  timePasses,
  unrelatedCommit,
} from './planner/events.ts';
import { rules } from './planner/rules.ts';

const rolledBack = (changes?: string[]) => [
  commit('v2', { changes }),
  synced('dev', 'Degraded'),
  request('Rollback'),
  synced('dev'),
];
const HELD = [...rolledBack(), unrelatedCommit('v3')];
const AUTOMATIC = { onFailure: 'Rollback', defaults: { rollbackAfter: '1m' } };

rules('what comes after a rollback or an abort', {
  'an unrelated commit leaves the rollback in place, and the status says so': {
    given: rolledBack(),
    when: unrelatedCommit('v3'),
    writes: [],
    rollout: '2 Halted RolledBack',
    says: 'The newer revision v3 is held back, since it changes nothing in the Applications that release 2 changed.',
  },
  'and an abort': {
    given: [commit('v2'), synced('dev', 'Degraded'), request('Abort')],
    when: unrelatedCommit('v3'),
    writes: [],
    rollout: '2 Halted Aborted',
  },
  'a fix starts a release': {
    given: HELD,
    when: commit('v4', { changes: ['dev'] }),
    writes: ['sync dev to v4'],
    rollout: '3 Progressing Syncing',
  },
  'so does a revert, which needs no sync': {
    given: HELD,
    when: commit('v4', { revertsTo: 'v1' }),
    writes: [],
    rollout: '3 Completed Completed',
  },
  'so does a change to an Application that the release never reached, and would have changed': {
    given: HELD,
    when: commit('v4', { changes: ['prod'] }),
    writes: ['sync dev to v4'],
    rollout: '3 Progressing Syncing',
  },
  'a change to an Application that the release would not have changed does not': {
    given: rolledBack(['dev']),
    when: commit('v3', { changes: ['prod'] }),
    writes: [],
    rollout: '2 Halted RolledBack',
  },
  'and that Application is not rendered again': {
    given: [...rolledBack(['dev']), unrelatedCommit('v3')],
    when: unrelatedCommit('v4'),
    writes: [],
    renders: ['dev'],
    rollout: '2 Halted RolledBack',
    says: 'revision v4 is held back',
  },
  'an Application that joins later does not end the rollback, nor does a change to it': {
    given: [...HELD, generates('dev', 'dev-new', 'prod')],
    when: commit('v4', { changes: ['dev-new'] }),
    writes: [],
    reasons: { 'dev-new': 'Stopped' },
    rollout: '2 Halted RolledBack',
  },
  'an edit of the set that changes no manifest is held back too': {
    given: rolledBack(),
    when: templateGetsANote,
    writes: [],
    rollout: '2 Halted RolledBack',
    says: 'The change to the set is held back',
  },
  'an edit that changes them starts a release': {
    given: rolledBack(),
    when: templateChanges,
    writes: ['give dev its spec', 'sync dev to v2'],
    rollout: '3 Progressing Syncing',
  },
  'once the set has lost every Application that the release changed, any commit starts a release': {
    applications: ['dev', 'dev-2', 'prod'],
    given: [...rolledBack(['dev']), generates('dev-2', 'prod')],
    when: commit('v3', { changes: ['prod'] }),
    writes: ['sync prod to v3'],
    rollout: '3 Progressing Syncing',
  },
  'while the manifests are being rendered, the stop stands': {
    given: [...rolledBack(), repoServer('hangs')],
    when: commit('v3'),
    writes: [],
    rollout: '2 Halted RolledBack',
    says: 'revision v3 is being rendered',
  },
  "if they can't be rendered, it stands too": {
    given: [...rolledBack(), repoServer('fails')],
    when: commit('v3'),
    writes: [],
    rollout: '2 Halted RolledBack',
    says: "its manifests can't be compared with the release's (dev: it fails)",
  },
  'until they can': {
    given: [...rolledBack(), repoServer('fails'), commit('v3')],
    when: repoServer('answers'),
    writes: ['sync dev to v3'],
    rollout: '3 Progressing Syncing',
  },
  'a commit that makes an aborted release render is its fix': {
    given: [commit('broken'), timePasses('5s'), request('Abort')],
    when: commit('v3'),
    writes: ['sync dev to v3'],
    rollout: '3 Progressing Syncing',
  },
  'a retry overrides the stop, and rolls out what was held back': {
    given: HELD,
    when: request('Redeploy'),
    writes: ['sync dev to v3'],
    rollout: '3 Progressing Syncing',
  },
  'a promotion that names no revision is void, since it would bring the change back everywhere': {
    given: HELD,
    when: request('Promote', { application: 'prod' }),
    writes: [],
    rollout: '2 Halted RolledBack',
  },
  'a promotion does not deliver a spec that is held back': {
    given: [...rolledBack(), request('Promote', { application: 'prod', revisions: ['v2'] }), synced('prod')],
    when: templateGetsANote,
    writes: [],
    rollout: '2 Halted RolledBack',
  },
  'unrelated commits do not put off an automatic rollback': {
    policy: AUTOMATIC,
    given: [commit('v2'), synced('dev', 'Degraded'), timePasses('40s'), unrelatedCommit('v3')],
    when: atOnce(timePasses('30s'), unrelatedCommit('v4')),
    writes: ['sync dev to v1'],
    rollout: '2 Progressing RollingBack',
  },
  'a fix does': {
    policy: AUTOMATIC,
    given: [commit('v2'), synced('dev', 'Degraded'), timePasses('40s')],
    when: commit('v3'),
    writes: ['refresh dev', 'sync dev to v3'],
    rollout: '3 Progressing Syncing',
  },
});
