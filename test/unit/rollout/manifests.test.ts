import {
  atOnce,
  commit,
  drifts,
  generates,
  repoServer,
  request,
  synced,
  syncedByHand,
  templateGetsANote,
  unrelatedCommit,
} from './planner/events.ts';
import { rules } from './planner/rules.ts';

const policy = { steps: [{ match: { env: 'prod' }, approval: true }] };
const approve = request('Approve', { step: 2 });
const devOnly = (id: string) => commit(id, { changes: ['dev'] });
/** prod is approved for v2 while dev still syncs. */
const APPROVED = [commit('v2'), approve];

rules('approvals in a busy repository', {
  'an unrelated commit before the approval costs no second approval, and no prune': {
    policy,
    given: [commit('v2'), synced('dev'), unrelatedCommit('v3')],
    when: approve,
    writes: ['sync prod to v2'],
    rollout: '2 Progressing Syncing',
  },
  'an approval counts for a newer release that gives the step the same manifests': {
    policy,
    given: [...APPROVED, atOnce(devOnly('v3'), synced('dev')), atOnce(devOnly('v4'), synced('dev'))],
    when: synced('dev'),
    writes: ['sync prod to v4'],
    rollout: '4 Progressing Syncing',
  },
  'but not for one that changes them': {
    policy,
    given: [...APPROVED, atOnce(commit('v3'), synced('dev'))],
    when: synced('dev'),
    writes: [],
    rollout: '3 Waiting Approval',
  },
  'nor for one with another spec': {
    policy,
    given: [...APPROVED, synced('dev', 'Progressing'), templateGetsANote],
    when: (rollout) => rollout.argocd.compare('dev', 'Healthy'),
    writes: [],
    rollout: '3 Waiting Approval',
  },
  "nor if the manifests can't be compared": {
    policy,
    given: [...APPROVED, repoServer('fails'), atOnce(devOnly('v3'), synced('dev'))],
    when: synced('dev'),
    writes: [],
    rollout: '3 Waiting Approval',
  },
  'nor once the step has another Application': {
    policy,
    given: [...APPROVED, generates('dev', 'prod', 'prod-new'), atOnce(devOnly('v3'), synced('dev'))],
    when: synced('dev'),
    writes: [],
    rollout: '3 Waiting Approval',
  },
  'nor after an abort': {
    policy,
    given: [...APPROVED, synced('dev', 'Degraded'), request('Abort'), devOnly('v3')],
    when: synced('dev'),
    writes: [],
    rollout: '3 Waiting Approval',
  },
  'nobody is asked while the manifests are being compared': {
    policy,
    given: [...APPROVED, repoServer('hangs'), atOnce(devOnly('v3'), synced('dev'))],
    when: synced('dev'),
    writes: [],
    rollout: '3 Progressing Rendering',
  },
  'an approval that has been used does not undo a later change in the cluster': {
    policy,
    given: [...APPROVED, synced('dev'), synced('prod'), drifts('prod'), devOnly('v3')],
    when: synced('dev'),
    writes: [],
    rollout: '3 Waiting Approval',
  },
  'nor a sync by hand': {
    policy,
    given: [...APPROVED, synced('dev'), synced('prod', 'Degraded'), syncedByHand('prod', 'v1'), devOnly('v3')],
    when: synced('dev'),
    writes: [],
    rollout: '3 Waiting Approval',
  },
  'a step is not asked to approve a release that does not change it, though a later commit does': {
    policy,
    given: [commit('v2', { changes: ['dev'], seenBy: ['dev'] }), commit('v3', { changes: ['prod'] })],
    when: synced('dev'),
    writes: ['refresh dev', 'refresh prod'],
    renders: ['prod'],
    rollout: '3 Waiting Approval',
  },
  'a step that is known to change is not rendered when a commit comes': {
    policy,
    given: [commit('v2'), synced('dev')],
    when: unrelatedCommit('v3'),
    writes: ['refresh prod'],
    renders: [],
    rollout: '2 Waiting Approval',
  },
});

rules('pruning', {
  'a sync at the newest commit prunes without a rendering': {
    when: commit('v2'),
    writes: ['sync dev to v2'],
    renders: [],
    rollout: '2 Progressing Syncing',
  },
  'a sync prunes at its own revision when the branch has moved on': {
    given: [commit('v2'), unrelatedCommit('v3')],
    when: synced('dev'),
    writes: ['refresh dev', 'refresh prod', 'sync prod to v2'],
    renders: ['prod'],
    rollout: '2 Progressing Syncing',
  },
  'it waits for the rendering': {
    given: [commit('v2'), unrelatedCommit('v3'), repoServer('hangs')],
    when: synced('dev'),
    writes: ['refresh dev', 'refresh prod'],
    rollout: '2 Progressing Rendering',
  },
  'a rollback prunes too': {
    given: [commit('v2'), synced('dev', 'Degraded')],
    when: request('Rollback'),
    writes: ['sync dev to v1'],
    rollout: '2 Progressing RollingBack',
  },
  'if the rendering fails, it goes ahead without pruning': {
    given: [commit('v2'), synced('dev', 'Degraded'), repoServer('fails')],
    when: request('Rollback'),
    writes: ['sync dev to v1 without pruning'],
    rollout: '2 Progressing RollingBack',
  },
  'a revision without resources is not synced, and the next commit takes over': {
    given: [
      atOnce(devOnly('v2'), commit('empty', { changes: ['prod'], seenBy: ['dev'] })),
      commit('v3', { changes: ['prod'] }),
    ],
    when: synced('dev'),
    writes: ['refresh dev', 'refresh prod', 'sync prod to v3'],
    rollout: '3 Progressing Syncing',
  },
});
