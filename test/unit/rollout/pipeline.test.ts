import { expect } from 'chai';
import {
  atOnce,
  checksAnswer,
  commit,
  generates,
  generatorFailsFor,
  pause,
  policyBecomes,
  request,
  synced,
  syncFails,
  templateChanges,
  timePasses,
  turns,
  webhook,
  type Event,
} from './planner/events.ts';
import { Rollout } from './planner/rollout.ts';
import { rules } from './planner/rules.ts';

const applications = ['dev', 'qa', 'prod'];
const pipeline = (...steps: object[]) => ({ applications, policy: { onNewRelease: 'Pipeline', steps } });
const on = (env: string, gates: object) => ({ match: { env }, ...gates });
const approval = on('prod', { approval: true });
const push = (id: string, changes?: string[]) => atOnce(commit(id, { changes }), webhook);
const through = (id: string, ...names: string[]): Event[] => [push(id), ...names.map((name) => synced(name))];
const approve = (release: number, step = 3) => request('Approve', { release, step });
const gets = (name: string, id: string) => [`give ${name} its spec at ${id}`, `sync ${name} to ${id}`];

rules('a pipeline', {
  'the first step takes a new release while a later step is busy with an older one': {
    ...pipeline(),
    given: through('v2', 'dev'),
    when: push('v3'),
    writes: gets('dev', 'v3'),
    steps: '3 | 2 | 1',
    rollout: '3 Progressing Syncing',
    says: 'Release 2, step 2',
  },
  'a commit waits while the first step is busy': {
    ...pipeline(),
    given: [push('v2')],
    when: push('v3'),
    writes: [],
    rollout: '2 Progressing Syncing',
  },
  'a step finishes its soak, and then takes the newest release that the step before has passed': {
    ...pipeline(on('qa', { soak: '1h' })),
    given: [...through('v2', 'dev', 'qa'), ...through('v3', 'dev'), ...through('v4', 'dev')],
    when: timePasses('1h'),
    writes: ['give qa its spec at v4', 'give prod its spec at v2', 'sync qa to v4', 'sync prod to v2'],
    steps: '4 | 4 | 2',
    rollout: '4 Progressing Syncing',
  },
  'releases queue for a step that is busy': {
    ...pipeline(on('qa', { soak: '1h' })),
    given: [...through('v2', 'dev', 'qa'), ...through('v3', 'dev'), push('v4')],
    when: synced('dev'),
    writes: [],
    steps: '4 | 2 (4 3) | 1',
    rollout: '4 Waiting Soaking',
  },
  'a failure of a newer release does not hold back an older one': {
    ...pipeline(),
    given: [...through('v2', 'dev'), push('v3'), syncFails('dev')],
    when: synced('qa'),
    writes: gets('prod', 'v2'),
    rollout: '3 Halted SyncFailed',
  },
  'a release that has failed never goes on, even after its step has left it': {
    ...pipeline(),
    given: [...through('v2', 'dev'), push('v3'), syncFails('dev'), push('v4')],
    when: synced('qa'),
    writes: gets('prod', 'v2'),
    steps: '4 | 2 | 2',
    rollout: '4 Progressing Syncing',
  },
  'a release whose check has failed never goes on': {
    ...pipeline(on('qa', { checks: [{ name: 'errors', http: { url: 'http://127.0.0.1/' } }] })),
    given: [...through('v2', 'dev', 'qa'), checksAnswer('Failed'), push('v3')],
    when: synced('dev'),
    writes: gets('qa', 'v3'),
    steps: '3 | 3 | 1',
    rollout: '3 Progressing Syncing',
  },
  'a pass is withdrawn if the step turns Degraded while it still runs the release': {
    ...pipeline(),
    given: [...through('v2', 'dev'), ...through('v3', 'dev'), turns('dev', 'Degraded')],
    when: synced('qa'),
    writes: gets('prod', 'v2'),
    reasons: { dev: 'Degraded', qa: 'Passed' },
    rollout: '3 Halted Degraded',
  },
  'a withdrawn pass stays withdrawn when its step goes on': {
    ...pipeline(approval),
    given: [...through('v2', 'dev', 'qa'), turns('qa', 'Degraded'), ...through('v3', 'dev')],
    when: approve(2),
    writes: [],
    reasons: { prod: 'EarlierStep' },
    rollout: '3 Progressing Syncing',
  },
  'a commit that changes only the last step starts a release': {
    ...pipeline(approval),
    given: through('v2', 'dev', 'qa'),
    when: push('v3', ['prod']),
    writes: ['pin dev to v3', 'pin qa to v3'],
    steps: '3 | 3 | 1 (3 2)',
    rollout: '3 Waiting Approval',
  },
  'a commit that changes nothing starts none': {
    ...pipeline(approval),
    given: through('v2', 'dev', 'qa'),
    when: push('v3', []),
    writes: [],
    rollout: '2 Waiting Approval',
  },
});

rules('approvals in a pipeline', {
  'a step takes the very release that was approved, and not the newest': {
    ...pipeline(approval),
    given: [...through('v2', 'dev', 'qa'), ...through('v3', 'dev', 'qa')],
    when: approve(2),
    writes: gets('prod', 'v2'),
    steps: '3 | 3 | 2 (3)',
    rollout: '3 Progressing Syncing',
  },
  'the next release needs an approval of its own': {
    ...pipeline(approval),
    given: [...through('v2', 'dev', 'qa'), ...through('v3', 'dev', 'qa'), approve(2)],
    when: synced('prod'),
    writes: [],
    steps: '3 | 3 | 2 (3)',
    rollout: '3 Waiting Approval',
  },
  'a release that is approved ahead of time is not passed over': {
    ...pipeline(approval),
    given: [...through('v2', 'dev'), ...through('v3', 'dev'), approve(3), ...through('v4', 'dev'), synced('qa')],
    when: synced('qa'),
    writes: ['give qa its spec at v4', 'give prod its spec at v3', 'sync qa to v4', 'sync prod to v3'],
    rollout: '4 Progressing Syncing',
  },
  'an approval of the first step outlasts a commit that comes during a pause': {
    ...pipeline(on('dev', { approval: true })),
    given: [push('v2'), pause, approve(2, 1)],
    when: push('v3'),
    writes: [],
    rollout: '2 Waiting Paused',
  },
  'a failed step stays on its release until the next is approved': {
    ...pipeline(approval),
    given: [...through('v2', 'dev', 'qa'), approve(2), syncFails('prod'), ...through('v3', 'dev')],
    when: synced('qa'),
    writes: [],
    rollout: '3 Halted SyncFailed',
    says: 'Queued for step 3: release 3, waiting for "rollingsync approve --step 3".',
  },
  'a failed step takes the release that is approved for it': {
    ...pipeline(approval),
    given: [...through('v2', 'dev', 'qa'), approve(2), syncFails('prod'), ...through('v3', 'dev', 'qa')],
    when: approve(3),
    writes: gets('prod', 'v3'),
    rollout: '3 Progressing Syncing',
  },
  'a promotion puts its step on the release, and leaves the steps before it to finish': {
    ...pipeline(),
    given: [...through('v2', 'dev'), push('v3')],
    when: request('Promote', { step: 3, revisions: ['v3'] }),
    writes: gets('prod', 'v3'),
    steps: '3 | 2 | 3',
    rollout: '3 Progressing Syncing',
  },
  'a promoted step does not go back to an older release': {
    ...pipeline(),
    given: [...through('v2', 'dev'), push('v3'), request('Promote', { step: 3, revisions: ['v3'] }), synced('prod')],
    when: synced('qa'),
    writes: [],
    steps: '3 | 2 | 3',
    rollout: '3 Progressing Syncing',
  },
});

rules('changes to the set in a pipeline', {
  'a changed template waits for the first step': {
    ...pipeline(),
    given: [push('v2')],
    when: templateChanges,
    writes: [],
    rollout: '2 Progressing Syncing',
  },
  'a new Application is not created before its step takes the release that adds it': {
    ...pipeline(approval),
    given: through('v2', 'dev', 'qa'),
    when: atOnce(approve(2), generates('dev', 'qa', 'prod', 'prod-new')),
    writes: gets('prod', 'v2'),
    reasons: { 'prod-new': 'EarlierStep' },
    rollout: '3 Progressing Syncing',
  },
  'a new Application is created at its release, though the branch has moved on': {
    ...pipeline(approval),
    given: [generates('dev', 'qa', 'prod', 'prod-new'), push('v2')],
    when: approve(2),
    writes: ['create prod-new', 'sync prod-new to v1'],
    rollout: '3 Progressing Syncing',
  },
  'a step that has gained its first Application lets no older release through, and does not halt': {
    ...pipeline(approval),
    given: [generates('dev', 'prod'), ...through('v2', 'dev'), atOnce(generates(...applications), push('v3'))],
    when: approve(3),
    writes: [],
    reasons: { qa: 'EarlierStep' },
    rollout: '4 Progressing Syncing',
    says: 'Release 4, step 1',
  },
  'a dropped Application still gets an older release that has it': {
    ...pipeline(approval),
    applications: [...applications, 'prod-old'],
    given: [...through('v2', 'dev', 'qa'), generates(...applications)],
    when: approve(2),
    writes: [...gets('prod-old', 'v2'), ...gets('prod', 'v2')],
    rollout: '3 Progressing Syncing',
  },
  'a deletion waits for the approval of its step': {
    ...pipeline(approval),
    applications: [...applications, 'prod-old'],
    when: generates(...applications),
    writes: [],
    rollout: '2 Waiting Approval',
    says: 'deletes prod-old',
  },
  'an approved release deletes what it drops': {
    ...pipeline(approval),
    applications: [...applications, 'prod-old'],
    given: [generates(...applications)],
    when: approve(2),
    writes: ['delete prod-old'],
    rollout: '2 Completed Completed',
  },
  'no step moves while a generator fails': {
    ...pipeline(),
    given: [...through('v2', 'dev'), generatorFailsFor('dev')],
    when: synced('qa'),
    writes: [],
    rollout: '2 Halted GenerationFailed',
  },
  'without the pipeline, every step takes the newest release, in order': {
    ...pipeline(approval),
    given: [
      ...through('v2', 'dev', 'qa'),
      push('v3'),
      policyBecomes({ onNewRelease: 'Supersede', pinRevisions: true }),
    ],
    when: synced('dev'),
    writes: gets('qa', 'v3'),
    steps: '3 | 3 | 1',
    rollout: '3 Progressing Syncing',
  },
  'a set with an Application that has no pins finishes each release': {
    ...pipeline(),
    unpinnable: ['prod'],
    given: through('v2', 'dev'),
    when: push('v3'),
    writes: [],
    rollout: '2 Progressing Syncing',
    warning: 'NotPipelined',
  },
});

const prodOn2 = [...through('v2', 'dev', 'qa'), approve(2), synced('prod')];

rules('stops in a pipeline', {
  'a rollback stops the release that a step runs, and not the one that it is offered': {
    ...pipeline(approval),
    given: [
      ...prodOn2,
      ...through('v3', 'dev', 'qa'),
      request('Rollback', { release: 2, to: 1, step: 3 }),
      synced('prod'),
    ],
    when: push('v4'),
    writes: gets('dev', 'v4'),
    steps: '4 | 3 | 1 (3)',
    rollout: '4 Waiting Approval',
    says: 'may still hold a change that was rolled back',
  },
  'a plain rollback reaches a step that is offered a newer release': {
    ...pipeline(approval),
    given: [...prodOn2, ...through('v3', 'dev', 'qa')],
    when: request('Rollback', { release: 2 }),
    writes: gets('prod', 'v1'),
    rollout: '3 Progressing RollingBack',
  },
  'a rollback returns an Application whose deletion still waits for its approval': {
    ...pipeline(approval),
    applications: [...applications, 'prod-old'],
    given: [...prodOn2, synced('prod-old'), generates(...applications)],
    when: request('Rollback', { to: 1 }),
    writes: ['give prod its spec at v1', 'give prod-old its spec at v1', 'sync prod to v1', 'sync prod-old to v1'],
    rollout: '3 Progressing RollingBack',
  },
  'a promotion from before a rollback does not undo it': {
    ...pipeline(),
    given: [
      ...[
        ...through('v2', 'dev', 'qa', 'prod'),
        push('v3'),
        request('Promote', { step: 3, revisions: ['v3'] }),
        synced('prod'),
      ],
      ...[request('Rollback', { release: 2, to: 1, step: 2 }), synced('prod')],
    ],
    when: synced('qa'),
    writes: [],
    steps: '3 | 1 | 1',
    rollout: '3 Progressing Syncing',
  },
  'a rollback returns only the steps that are on the release': {
    ...pipeline(),
    given: [...through('v2', 'dev', 'qa', 'prod'), ...through('v3', 'dev')],
    when: request('Rollback', { release: 2 }),
    writes: gets('prod', 'v1'),
    rollout: '3 Progressing RollingBack',
  },
  'a release that was queued behind a rolled-back one needs an approval': {
    ...pipeline(),
    given: [
      ...through('v2', 'dev', 'qa'),
      synced('prod', 'Degraded'),
      push('v3'),
      synced('dev'),
      request('Rollback', { release: 2 }),
      synced('prod'),
    ],
    when: synced('qa'),
    writes: [],
    steps: '3 | 3 | 1 (3)',
    rollout: '3 Waiting Approval',
  },
  'the policy rolls back the failing step, and not the steps on newer releases': {
    applications,
    policy: { onNewRelease: 'Pipeline', onFailure: 'Rollback' },
    given: [...through('v2', 'dev', 'qa'), ...through('v3', 'dev', 'qa')],
    when: synced('prod', 'Degraded'),
    writes: gets('prod', 'v1'),
    rollout: '3 Progressing RollingBack',
  },
  'an aborted release that changes only a later step does not return with an unrelated commit': {
    ...pipeline(),
    given: [...through('v2', 'dev'), push('v3', ['prod']), request('Abort')],
    when: push('v4', []),
    writes: [],
    rollout: '3 Progressing Syncing',
    says: 'v4 is held back',
  },
});

describe('a pipeline', () => {
  it('gives a step the spec of its own release after the template has changed again', () => {
    const rollout = new Rollout(pipeline(approval));
    rollout.play(templateChanges, synced('dev'), synced('qa'), templateChanges, approve(2));
    const paths = applications.map((name) => rollout.argocd.applications.get(name).spec.source.path);
    expect(paths).to.eql(['base-edited-edited', 'base-edited', 'base-edited']);
  });

  it('lets no approval of an older release answer for a stopped one, also once that has left the history', () => {
    const rollout = new Rollout(pipeline(approval));
    rollout.play(...through('v2', 'dev', 'qa'), push('v3', ['prod']), push('v4', ['dev']), synced('dev'));
    rollout.play(request('Abort', { release: 3 }));
    const { stored } = rollout.model;
    expect(stored.history.map(({ id }) => id)).to.eql([3]);
    rollout.model = { ...rollout.model, stored: { ...stored, history: [] } };
    expect(rollout.play(approve(2))).to.eql(gets('prod', 'v2'));
    expect(rollout.model.stored.release).to.include({ id: 4, approvalFrom: 3 });
  });

  it('keeps 30 queued releases and the approved ones, and every release that a step runs', () => {
    const rollout = new Rollout(pipeline(approval, on('qa', { soak: '1000h' })));
    rollout.play(...through('v2', 'dev', 'qa'), ...through('v3', 'dev'), approve(3));
    for (let id = 4; id <= 50; id++) rollout.play(...through(`v${id}`, 'dev'));
    const { earlierReleases, storedReleases, history } = rollout.model.stored;
    const newest = Array.from({ length: 29 }, (_, index) => 49 - index);
    expect(earlierReleases.map(({ id }) => id)).to.eql([...newest, 3, 2, 1]);
    expect(storedReleases.map(({ id }) => id)).to.eql([50, ...newest, 3, 2, 1]);
    expect(history).to.have.length(10);
  });
});

describe('a step whose Applications are skipped', () => {
  it('passes the release only once its turn has come, so that no rollback returns it to an untried one', () => {
    const rollout = new Rollout({});
    const passed = () => rollout.model.stored.storedReleases[0].passed;
    rollout.play(commit('v2'), request('Skip', { application: 'prod' }));
    expect(passed()).to.eql([]);
    rollout.play(synced('dev'));
    expect(passed()).to.eql([1, 2]);
  });
});
