import { atOnce, commit, request, synced, templateChanges, timePasses, webhook, type Event } from './planner/events.ts';
import { rules } from './planner/rules.ts';

const push = (id: string, changes?: string[]) => atOnce(commit(id, { changes }), webhook);
const released = (...ids: string[]): Event[] => ids.flatMap((id) => [push(id), synced('dev'), synced('prod')]);
const back = (to: number, step?: number) => request('Rollback', { to, step });

for (const onNewRelease of ['Supersede', 'Finish', 'Pipeline']) {
  const policy = { onNewRelease };
  const gets = (name: string, id: string) => [
    ...(onNewRelease === 'Pipeline' ? [`give ${name} its spec at ${id}`] : []),
    `sync ${name} to ${id}`,
  ];
  // Without pins, Argo CD compares with the head, and only a refresh shows that the result of the sync is Healthy.
  const refreshes = (name: string) => (onNewRelease === 'Pipeline' ? [] : [`refresh ${name}`]);
  const returned = [...released('v2', 'v3', 'v4'), back(1), synced('prod'), synced('dev')];

  rules(`a rollback to an earlier release, under ${onNewRelease}`, {
    'the last step goes first, and prunes': {
      policy,
      given: released('v2', 'v3', 'v4'),
      when: back(1),
      writes: gets('prod', 'v1'),
      rollout: '4 Progressing RollingBack',
    },
    'it ends with every step on that release': {
      policy,
      given: returned.slice(0, -1),
      when: synced('dev'),
      writes: refreshes('dev'),
      steps: '1 | 1',
      rollout: '4 Halted RolledBack',
      says: 'rolled back to release 1',
    },
    'the steps before the one that is named stay': {
      policy,
      given: [...released('v2', 'v3'), back(1, 2)],
      when: synced('prod'),
      writes: refreshes('prod'),
      steps: '3 | 1',
      rollout: '3 Halted RolledBack',
    },
    'the specs return too': {
      policy,
      given: [templateChanges, synced('dev'), synced('prod'), templateChanges, synced('dev'), synced('prod')],
      when: back(1),
      writes: ['give prod its spec', 'sync prod to v1'],
      rollout: '3 Progressing RollingBack',
    },
    'an Application that has the same manifests gets no sync': {
      policy,
      given: [push('v2', ['dev']), synced('dev'), push('v3', ['dev']), synced('dev')],
      when: back(1),
      writes: [
        ...(onNewRelease === 'Pipeline' ? ['give prod its spec at v1'] : ['refresh prod']),
        ...gets('dev', 'v1'),
      ],
      rollout: '3 Progressing RollingBack',
    },
    'a release that a step has never passed is refused': {
      policy,
      given: [push('v2'), synced('dev', 'Degraded'), ...released('v3')],
      when: back(2),
      writes: [],
      rollout: '3 Completed Completed',
    },
    'it goes further back after a plain rollback': {
      policy,
      given: [...released('v2', 'v3'), request('Rollback'), synced('prod'), synced('dev')],
      when: back(1),
      writes: gets('prod', 'v1'),
      rollout: '3 Progressing RollingBack',
    },
    'it stays through a commit that changes nothing': {
      policy,
      given: returned,
      when: push('v5', []),
      writes: [],
      rollout: '4 Halted RolledBack',
      says: 'v5 is held back',
    },
    'the next release needs an approval': {
      policy,
      given: returned,
      when: push('v5'),
      writes: [],
      reasons: { dev: 'Approval' },
      says: 'may still hold a change that was rolled back',
      rollout: '5 Waiting Approval',
    },
    'one approval is enough for all steps': {
      policy,
      given: [...returned, push('v5'), request('Approve', { step: 1 })],
      when: synced('dev'),
      writes: gets('prod', 'v5'),
      rollout: '5 Progressing Syncing',
    },
    'the approval is asked for at the first step that the next release changes': {
      policy,
      given: [push('v2', ['prod']), synced('prod'), back(1), synced('prod')],
      when: push('v3', ['prod']),
      writes: onNewRelease === 'Pipeline' ? ['pin dev to v3'] : [],
      reasons: { dev: 'Passed', prod: 'Approval' },
      rollout: '3 Waiting Approval',
    },
    'a rollback of the next release returns to the same release, and not to what was undone': {
      policy: { ...policy, defaults: { soak: '1s' } },
      given: [
        ...['v2', 'v3'].flatMap((id) => [push(id), synced('dev'), timePasses('1s'), synced('prod'), timePasses('1s')]),
        ...[back(1), synced('prod'), synced('dev'), push('v4'), request('Approve', { step: 1 }), synced('dev')],
      ],
      when: request('Rollback'),
      writes: gets('dev', 'v1'),
      rollout: '4 Progressing RollingBack',
    },
  });
}
