import { expect } from 'chai';
import {
  atOnce,
  commit,
  drifts,
  policyBecomes,
  repoServer,
  request,
  synced,
  syncedByHand,
  syncRuns,
  timePasses,
  unrelatedCommit,
} from './planner/events.ts';
import { Rollout } from './planner/rollout.ts';
import { rules } from './planner/rules.ts';

const policy = { pinRevisions: true };
const withApproval = { ...policy, steps: [{ match: { env: 'prod' }, approval: true }] };
const polled = (event) => atOnce(event, timePasses('2m'));
const WAITING = [polled(commit('v2')), synced('dev')];

rules('pinRevisions', {
  'turning it on pins each Application to what it runs, and syncs nothing': {
    policy: { steps: withApproval.steps },
    given: [commit('v2'), synced('dev')],
    when: policyBecomes(policy),
    writes: ['pin dev to v2', 'pin prod to v1'],
    rollout: '2 Waiting Approval',
  },
  'turning it off takes the pins out, and syncs nothing': {
    policy: withApproval,
    given: WAITING,
    when: policyBecomes({ pinRevisions: false }),
    writes: ['pin dev to main', 'pin prod to main'],
    rollout: '2 Waiting Approval',
  },
  'a commit is noticed at the next poll, and moves only the pins of the open step': {
    policy,
    given: [commit('v2')],
    when: timePasses('2m'),
    writes: ['give dev its spec at v2', 'sync dev to v2'],
    rollout: '2 Progressing Syncing',
  },
  'a commit that changes no manifest starts no release': {
    policy,
    when: polled(unrelatedCommit('v2')),
    writes: [],
    rollout: '1 Completed Completed',
  },
  "one that can't be rendered does": {
    policy,
    given: [repoServer('fails')],
    when: polled(unrelatedCommit('v2')),
    writes: ['give dev its spec at v2', 'give prod its spec at v2'],
    rollout: '2 Completed Completed',
  },
  'a step that the release does not change needs no approval, and its pins follow': {
    policy: withApproval,
    given: [polled(commit('v2', { changes: ['dev'] }))],
    when: synced('dev'),
    writes: ['pin prod to v2'],
    rollout: '2 Completed Completed',
  },
  'a step that waits is healed at its own revision': {
    policy: withApproval,
    selfHeal: true,
    given: WAITING,
    when: drifts('prod'),
    writes: ['heal prod to v1'],
    rollout: '2 Progressing Syncing',
  },
  'pressing Sync there is no objection to the release': {
    policy: withApproval,
    given: [...WAITING, syncedByHand('prod', 'v1')],
    when: request('Approve', { step: 2 }),
    writes: ['give prod its spec at v2', 'sync prod to v2'],
    rollout: '2 Progressing Syncing',
  },
  'a commit that changes only a later step does not delay the release': {
    policy,
    given: [polled(commit('v2')), polled(commit('v3', { changes: ['prod'] }))],
    when: timePasses('1s'),
    writes: [],
    rollout: '2 Progressing Syncing',
  },
  'a commit that changes a running sync ends it': {
    policy,
    given: [polled(commit('v2')), syncRuns('dev')],
    when: polled(commit('v3')),
    writes: ['terminate dev'],
    rollout: '3 Progressing Syncing',
  },
  'under Finish it waits': {
    policy: { ...policy, onNewRelease: 'Finish' },
    given: [polled(commit('v2')), syncRuns('dev')],
    when: polled(commit('v3')),
    writes: [],
    renders: [],
    rollout: '2 Progressing Syncing',
  },
  'a rollback moves the pins back': {
    policy,
    given: [polled(commit('v2')), synced('dev', 'Degraded')],
    when: request('Rollback'),
    writes: ['give dev its spec at v1', 'sync dev to v1'],
    rollout: '2 Progressing RollingBack',
  },
  'and stays': {
    policy,
    given: [polled(commit('v2')), synced('dev', 'Degraded'), request('Rollback'), synced('dev')],
    when: polled(unrelatedCommit('v3')),
    writes: [],
    rollout: '2 Halted RolledBack',
    says: 'v3 is held back',
  },
});

describe('a commit that changes no manifest of a pinned set', () => {
  it('is rendered once, however often it is polled', () => {
    const rollout = new Rollout({ policy });
    rollout.play(unrelatedCommit('v2'), ...Array.from({ length: 4 }, () => timePasses('3m')));
    expect(rollout.rendered).to.eql(['dev', 'prod']);
  });
});
