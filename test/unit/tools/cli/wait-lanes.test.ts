import { expect } from 'chai';
import { versionOf } from '../../../../controller/argocd/application/version.ts';
import { initialState } from '../../../../controller/rollout/application/state.ts';
import { paint } from '../../../../controller/tools/cli/text.ts';
import { WaitJudge } from '../../../../controller/tools/cli/wait-judge.ts';
import { progressLine } from '../../../../controller/tools/cli/wait-progress.ts';
import { encodeLedger } from '../../api/inline-lists.ts';
import { counts, NEW, pinned, release, START, stoppedBy, viewWith } from '../view/fixtures.ts';
import { childIn, INVALID_POLICY, lane, viewsWith } from '../view/lanes.ts';

const [NEXT, LATER] = ['c', 'd'].map((digit) => digit.repeat(40));
const both = (name: string, more) => ['dev', 'prod'].map((env) => childIn(name, env, more));
const onNext = (name: string, state, more = {}) =>
  lane(name, state, { release: release(3, NEXT, state === 'completed' ? { completedAt: START } : {}), ...more });

function lookAt(all, options = {}) {
  const children = options.children ?? all.flatMap(({ spec }) => both(spec.lane, { revision: NEW }));
  const { set, lanes } = viewsWith(all, { ...options, children });
  const own = (view) => children.filter(({ name }) => name.startsWith(`${view.lane}-`));
  return { view: set, children, lanes: [...lanes.values()].map((view) => ({ view, children: own(view) })) };
}

const endOf = (look, awaited = {}, names = undefined) => new WaitJudge(names).verdict(look, awaited).end;

describe('what wait concludes for lanes', () => {
  const mixed = lookAt([lane('db', 'completed'), lane('dns', 'approval'), lane('web', 'failed')]);

  it('is done when all that are awaited are, and halted when any of those is', () => {
    expect([undefined, ['db'], ['db', 'dns'], ['dns', 'web']].map((names) => endOf(mixed, {}, names))).to.deep.equal([
      'halted',
      'done',
      undefined,
      'halted',
    ]);
    expect(endOf(mixed, { step: 1 }, ['db', 'dns'])).to.equal('done');
  });

  it('is that of all lanes once the awaited one has gone with a change of lanes.by', () => {
    const judge = new WaitJudge(['dns']);
    const byCluster = (state) => {
      const look = lookAt([lane('east', 'completed'), lane('west', state)]);
      return { ...look, view: { ...look.view, laneSummary: { ...look.view.laneSummary, by: ['cluster'] } } };
    };
    const looks = [mixed, byCluster('syncing'), byCluster('completed')];
    expect(looks.map((look) => judge.verdict(look, {}).end)).to.eql([undefined, undefined, 'done']);
  });

  it('is not halted by a failed prerequisite that is being mended, or has just been', () => {
    const endWith = (state, failedPrerequisite = 'crds-dev') => {
      const blockers = [{ name: 'web-dev', step: 1, reason: 'PrerequisiteFailed', failedPrerequisite }];
      return endOf(lookAt([lane('crds', state), lane('web', 'blocked', { blockers })]), {}, ['web']);
    };
    expect(['syncing', 'completed', 'failed'].map((state) => endWith(state))).to.eql([undefined, undefined, 'halted']);
    expect(endWith('completed', 'platform')).to.equal('halted');
  });

  it('says how many are done, and which one it waits for', () => {
    const verdict = new WaitJudge(['db', 'dns']).verdict(mixed, {});
    expect(paint([progressLine(mixed.view, verdict)], false)).to.equal(
      'Waiting      1/2 lanes done. Lane dns, release 2 (bbbbbbb), 1/2 passed. Approval.\n',
    );
  });

  it('is halted by a lane that has failed, also after a commit for other lanes', () => {
    const children = both('web', { revision: NEXT, sync: 'OutOfSync' });
    const end = (unchangedAt) =>
      endOf(lookAt([lane('web', 'failed', { release: release(2, NEW, { unchangedAt }) })], { children }));
    expect([end([NEXT]), end(undefined)]).to.eql(['halted', undefined]);
  });

  it("waits for the set's own status to follow", () => {
    const lagging = { more: { phase: 'Progressing', reason: 'Syncing' } };
    expect(endOf(lookAt([lane('db', 'completed')], lagging))).to.equal(undefined);
    expect(endOf(lookAt([lane('db', 'completed')]))).to.equal('done');
  });

  it('waits for a lane that the set counts, and that has not been read yet', () => {
    const lanes = { by: ['addon'], halted: 0, waiting: 0, progressing: 0, completed: 2 };
    expect(endOf(lookAt([lane('db', 'completed')], { more: { lanes } }))).to.equal(undefined);
  });

  it('is halted by a problem of the whole set', () => {
    const look = lookAt([lane('db', 'completed')], { more: INVALID_POLICY });
    expect([endOf(look), endOf(look, {}, ['db']), endOf(look, {}, ['new'])]).to.eql(['halted', 'halted', 'halted']);
  });

  it('refuses an unknown lane, but not before the controller has taken up the set', () => {
    expect(() => endOf(mixed, {}, ['wbe'])).to.throw('did you mean "web"');
    expect(() => endOf({ view: viewWith({}), children: [], lanes: [] }, {}, ['web'])).to.throw('has no lanes');
    const behind = lookAt([lane('db', 'completed')], { more: { observedSetGeneration: 0 } });
    expect(endOf(behind, {}, ['web'])).to.equal(undefined);
  });
});

describe('what wait --revision concludes for lanes', () => {
  const withOther = (other, children) =>
    lookAt([onNext('db', 'completed'), other], { children: [...both('db', { revision: NEXT }), ...children] });
  const revision = NEXT;

  it('counts a lane as done only once Argo CD has found that the commit does not change it', () => {
    const end = (more) => endOf(withOther(lane('web', 'completed'), both('web', more)), { revision });
    expect([end({ revision: NEW }), end({ revision, sync: 'OutOfSync' }), end({ revision })]).to.deep.equal([
      undefined,
      undefined,
      'done',
    ]);
  });

  it('leaves out an Application on an unreachable cluster if maxFailures allows, and otherwise names it', () => {
    const prod = childIn('web', 'prod', { revision: NEW, sync: 'Unknown' });
    const offline = { ...prod, comparison: { ...prod.comparison, error: 'failed to get cluster info' } };
    const verdictWith = (gates, more = {}) => {
      const web = lane('web', 'completed', { steps: [counts(1, { passed: 1 }), counts(2, { passed: 1, gates })] });
      const children = [childIn('web', 'dev', { revision, ...more }), offline];
      return new WaitJudge().verdict(withOther(web, children), { revision });
    };
    expect(verdictWith(['maxFailures 1']).end).to.equal('done');
    expect(verdictWith(['maxFailures 1']).message).to.include('That leaves out web-prod');
    expect(verdictWith(['maxFailures 1'], { sync: 'OutOfSync' }).end).to.equal(undefined);
    expect(verdictWith([]).end).to.equal(undefined);
    expect(verdictWith([]).message).to.include("can't reach the cluster of web-prod");
  });

  it('says what a lane waits for that has yet to start a release for the commit', () => {
    const { message } = new WaitJudge().verdict(withOther(lane('web', 'prerequisite'), []), { revision });
    expect(message).to.equal('No release has ccccccc yet. Release 2 is Waiting. Prerequisite.');
  });

  it('waits for a lane whose last wave has an earlier commit, and has yet to pass it', () => {
    expect(endOf(withOther(lane('web', 'syncing'), both('web', { revision })), { revision })).to.equal(undefined);
  });

  it('is not held up by a broken lane with another source', () => {
    const source = { repoURL: 'https://charts.example.com', chart: 'web', targetRevision: '1.0.0' };
    const children = both('web').map((live) => ({ ...live, spec: { ...live.spec, source } }));
    const broken = lane('web', 'failed', { release: release(2, NEW, { sources: [{ ...source, revision: '1.0.0' }] }) });
    const verdict = new WaitJudge().verdict(withOther(broken, children), { revision });
    expect(verdict).to.include({ end: 'done' });
    expect(verdict.message).to.equal('ccccccc has passed every step in db. It changes nothing in 1 other lane.');
  });

  it('is not held up by a halted lane whose manifests the controller has found to be the same', () => {
    const behind = both('web', { revision, sync: 'OutOfSync' });
    const end = (state, unchangedAt) =>
      endOf(withOther(lane('web', state, { release: release(2, NEW, { unchangedAt }) }), behind), { revision });
    expect([end('failed', [NEXT]), end('failed', undefined), end('approval', [NEXT])]).to.deep.equal([
      'done',
      undefined,
      undefined,
    ]);
  });

  it('is halted by a rolled-back lane only if that holds back a change of the commit', () => {
    const releaseEffect = { is: 'change', sameAs: versionOf('spec', [NEXT]) };
    const stopped = lane('web', 'failed', {
      reason: 'RolledBack',
      release: { ...stoppedBy('Rollback'), heldBack: { reason: 'SameManifests', revisions: [NEXT] } },
      ledger: encodeLedger(new Map([['web-dev', { ...initialState('spec', false), releaseEffect }]])),
    });
    const dev = childIn('web', 'dev', { revision, sync: 'OutOfSync' });
    const end = (prod) => endOf(withOther(stopped, [dev, childIn('web', 'prod', prod)]), { revision });
    expect([end({ revision: NEW }), end({ revision }), end({ revision, sync: 'OutOfSync' })]).to.deep.equal([
      undefined,
      'done',
      'halted',
    ]);
  });

  it('takes no lane for unchanged while nothing has seen the commit', () => {
    expect(endOf(lookAt([lane('db', 'completed'), lane('web', 'completed')]), { revision })).to.equal(undefined);
  });

  it('waits for a git generator to read the commit for the lane', () => {
    const unread = lane('web', 'completed', {
      release: release(2, NEW, { completedAt: START, generatorSources: pinned(NEW) }),
    });
    expect(endOf(withOther(unread, both('web', { revision })), { revision })).to.equal(undefined);
  });

  it('remembers an unchanged lane, or asks Git, when Argo CD has moved on to a later commit', () => {
    const movedOn = withOther(lane('web', 'completed'), both('web', { revision: LATER }));
    const late = new WaitJudge();
    expect(late.verdict(movedOn, { revision }).end).to.equal(undefined);
    expect(late.sourcesToLookUp(movedOn, { revision })[0].revision).to.equal(LATER);
    expect(late.verdict(movedOn, { revision, containing: new Set([LATER]) }).end).to.equal('done');

    const early = new WaitJudge();
    const children = [...both('db', { revision }), ...both('web', { revision })];
    const first = lookAt([onNext('db', 'syncing'), lane('web', 'completed')], { children });
    expect([first, movedOn].map((look) => early.verdict(look, { revision }).end)).to.deep.equal([undefined, 'done']);
  });

  it('is superseded only once no other lane is on its way', () => {
    const history = [release(2, NEXT, { outcome: 'Superseded' })];
    const overtaken = lane('web', 'syncing', { release: release(3, LATER), history });
    const end = (state) => endOf(lookAt([onNext('db', state), overtaken]), { revision });
    expect([end('syncing'), end('completed'), end('failed')]).to.deep.equal([undefined, 'superseded', 'halted']);
  });
});
