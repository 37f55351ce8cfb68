import { expect } from 'chai';
import { APPLICATION_REASONS, SET_REASONS, WARNING_REASONS } from '../../../../controller/api/reasons.ts';
import { whyOutOfReach } from '../../../../controller/tools/server/reach.ts';
import { rolloutOfApplication } from '../../../../controller/tools/server/rollouts.ts';
import { shownDiff } from '../../../../controller/tools/server/shown-diff.ts';
import { counts, DELETED_SET, NEW, OLD, release, SET, standingsOf, START } from '../view/fixtures.ts';
import { lane, rolloutOver } from '../view/lanes.ts';
import { ALL_OURS, MINE, OUR_SOURCE, owned, rolloutsOf, rolloutWith, THEIR_SOURCE } from './fixtures.ts';

const TEXT = 'Something about hush.';

/** A status in which whatever can name the other project's Application does. */
function talkative(reason: string) {
  const theirs = { ...THEIR_SOURCE, revision: 'hush-1.0' };
  const sources = [theirs, { ...OUR_SOURCE, revision: NEW }];
  const holds = [
    { application: 'hush', by: 'ann' },
    { cluster: 'hush-eu', by: 'ann' },
    { application: 'mine', by: 'ann', reason: TEXT },
  ];
  const actions = [
    ...holds.map((hold) => ({ action: 'Hold', at: START, ...hold })),
    { action: 'Approve', at: START, step: 2, by: 'bob', reason: TEXT },
  ];
  const facts = { sources, actions, steps: [{ step: 1, startedAt: START, failedCheck: TEXT }] };
  const heldBack = { reason: 'RenderingFailed', revisions: ['hush-2.0'], applications: ['hush'], cause: TEXT };
  const verdict = { phase: 'Halted', reason, message: TEXT, step: 2 };
  return rolloutWith({
    ...verdict,
    standings: standingsOf('mine 1 Passed', 'hush 2 Degraded'),
    blockers: [{ name: 'hush', step: 2, reason: 'Degraded', message: TEXT }],
    degraded: [{ name: 'hush', cause: TEXT }],
    warnings: WARNING_REASONS.map((one) => ({ reason: one, message: TEXT })),
    ...{ paused: true, pause: { by: 'ann', reason: TEXT }, holds, heldDeletion: { token: 'hush-token', count: 1 } },
    release: release(3, NEW, { ...facts, verdict, heldBack, generatorSources: [theirs], unchangedAt: ['hush-3.0'] }),
    earlierReleases: [release(2, OLD, { ...facts, verdict })],
    history: [release(1, OLD, { ...facts, outcome: 'Halted', finishedAt: START, message: TEXT })],
    storedReleases: [{ id: 1, startedAt: START, revision: 'hush-1.0', snapshot: 's', passed: [1, 2] }],
    revisionInfo: [{ ...theirs, subject: TEXT }],
  });
}

describe('what the server shows a project', () => {
  it('names nothing of another project, whatever the reason is', () => {
    const [, prod] = SET.spec.strategy.rollingSync.steps;
    const steps = [{ matchExpressions: [{ key: 'env', operator: 'NotIn', values: ['hush'] }] }, prod];
    const spec = { ...SET.spec, strategy: { type: 'RollingSync', rollingSync: { steps } } };
    for (const reason of [...APPLICATION_REASONS, ...SET_REASONS].filter((one) => one !== 'ProgressiveSyncsDisabled')) {
      for (const [set, steerAcrossProjects] of [
        [SET, false],
        [SET, true],
        [DELETED_SET, true],
      ]) {
        const shown = rolloutsOf({ set: { ...set, spec }, rollout: talkative(reason), steerAcrossProjects }).of(MINE);
        expect(JSON.stringify(shown.source())).to.include('hush');
        expect(JSON.stringify([shown.view(), rolloutOfApplication(shown, 'mine')]), reason).not.to.include('hush');
      }
    }
  });

  it("keeps the counts, and what is the project's own", () => {
    const shown = rolloutsOf({ rollout: talkative('Degraded') }).of(MINE);
    const view = shown.view();
    expect(view).to.deep.include({
      total: 2,
      message: 'Step 2: The rollout waits for an Application in another project (Degraded).',
      hidden: { applications: 1, inSteps: [0, 1], dropped: 0, lanes: 0, steerable: false },
    });
    expect(view.holds.map(({ application, by }) => `${application} ${by}`)).to.eql(['mine ann']);
    expect(view.release.actions.map(({ action, by }) => `${action} ${by}`)).to.eql(['Hold ann', 'Approve bob']);
    expect(view.release.sources.map(({ revision }) => revision)).to.eql([NEW]);
    expect(view.suggestions).to.eql([]);
    expect(view.steps[1].members).to.be.a('string').and.not.equal(shown.source().steps[1].members);
  });

  it("has the controller's own words for a set that is wholly in the project, unless they may name what is outside it", () => {
    const told = (reason: string) => {
      const blockers = [{ name: 'mine', step: 1, reason, message: TEXT }];
      const actions = [{ action: 'Rollback', at: START, by: 'the policy', reason: 'Requires hush.' }];
      const more = { ...ALL_OURS.rollout.status, reason, message: TEXT, blockers };
      const rollout = rolloutWith({ ...more, history: [release(1, OLD, { actions, message: 'Requires hush.' })] });
      return rolloutsOf({ ...ALL_OURS, rollout })
        .of(MINE)
        .view();
    };
    expect(told('Degraded')).to.include({ message: TEXT, hidden: undefined });
    expect(told('Degraded').steps[0].selector).to.include('dev');
    const outward = ['Prerequisite', 'PrerequisiteFailed', 'Dependency', 'Overdue', 'Tolerated', 'GenerationFailed'];
    for (const reason of [...outward, 'RollingBack', 'RolledBack', 'Deleting', 'OfALaterVersion']) {
      expect(JSON.stringify(told(reason)), reason).not.to.include('hush');
    }
  });

  it('has an Application that does not exist yet only if the template fixes its project', () => {
    const names = (project: string, generators = []) => {
      const set = { ...SET, spec: { ...SET.spec, generators, template: { spec: { project } } } };
      const { applications } = rolloutsOf({ ...ALL_OURS, set, children: [owned('mine', 'ours')] })
        .of(MINE)
        .view();
      return applications.map(({ name }) => name);
    };
    expect(names('ours')).to.eql(['mine', 'sibling']);
    expect(names('{{team}}')).to.eql(['mine']);
    expect(names('ours', [{ list: { template: { spec: { project: 'theirs' } } } }])).to.eql(['mine']);
  });

  it('has only the lanes with one of its Applications', () => {
    const lanes = [lane('db', 'approval'), lane('hush', 'failed')];
    const children = ['dev', 'prod'].flatMap((env) => [owned(`db-${env}`, 'ours'), owned(`hush-${env}`, 'theirs')]);
    const shown = rolloutsOf({ rollout: rolloutOver(lanes), lanes, children }).of({ ...MINE, name: 'db-dev' });
    expect(shown.view().lanes.map(({ name }) => name)).to.eql(['db']);
    expect(shown.view().hidden).to.include({ applications: 2, lanes: 1 });
    expect(shown.view('hush')).to.equal(undefined);
    expect(shown.view('db').hidden).to.include({ applications: 0 });
    expect(shown.view('db').suggestions.map(({ control }) => control.action)).to.eql(['approve']);
    const answer = rolloutOfApplication(shown, 'db-dev');
    expect(answer).to.include({ lane: 'db', reason: 'Approval', step: 2, steps: 2 });
    expect(JSON.stringify([shown.view(), shown.view('db'), answer])).not.to.include('hush');
  });

  it('has no lane that has yet to list an Application, whose project is not known', () => {
    const lanes = [lane('db', 'completed'), { ...lane('hush', 'syncing'), status: undefined, rows: [] }];
    const children = ['dev', 'prod'].map((env) => owned(`db-${env}`, 'ours'));
    const view = rolloutsOf({ rollout: rolloutOver(lanes), lanes, children })
      .of({ ...MINE, name: 'db-dev' })
      .view();
    expect(view.hidden).to.include({ applications: 0, lanes: 1 });
    expect(JSON.stringify(view)).not.to.include('hush');
    expect(whyOutOfReach({ action: 'pause' }, view.hidden, view.applications)).to.include('other projects');
  });

  it("has no entry of a diff whose text is that of another project's Application", () => {
    const entries = [
      { count: 2, applications: ['hush', 'mine'], text: TEXT },
      { count: 2, applications: ['mine', 'hush'], text: 'Ours.' },
      { count: 9, applications: [], text: TEXT },
    ];
    const lists = { groups: entries, untried: entries, failures: entries, prunedOrRecreated: entries };
    const diff = shownDiff({ step: 2, counts: counts(2), ...lists }, rolloutsOf().of(MINE).audience);
    for (const list in lists) expect(diff[list]).to.eql([{ count: 2, applications: ['mine'], text: 'Ours.' }]);
    expect(diff).to.deep.include({ hidden: true, counts: counts(2) });
  });
});

describe('the rollout of an Application', () => {
  it('is none unless the set owns it and its status lists it, in the project that Argo CD has checked', () => {
    expect(rolloutsOf().of(MINE)).not.to.equal(undefined);
    const withChild = (child) => rolloutsOf({ children: [child] }).of({ ...MINE, name: child.name });
    const ofEarlierSet = rolloutWith();
    ofEarlierSet.metadata.ownerReferences = [{ kind: 'ApplicationSet', uid: 'earlier' }];
    const disowned = owned('mine', 'ours');
    disowned.metadata.ownerReferences = [];
    const found = {
      otherProject: rolloutsOf().of({ ...MINE, name: 'hush' }),
      otherNamespace: rolloutsOf().of({ ...MINE, namespace: 'team' }),
      unknown: rolloutsOf().of({ ...MINE, name: 'nobody' }),
      copiedOwner: withChild(owned('copy', 'ours', { labels: { env: 'dev' } })),
      otherOwner: withChild(owned('mine', 'ours', { owner: 'another' })),
      noOwner: withChild(disowned),
      earlierSet: rolloutsOf({ rollout: ofEarlierSet }).of(MINE),
    };
    expect(Object.keys(found).filter((key) => found[key])).to.eql([]);
  });
});
