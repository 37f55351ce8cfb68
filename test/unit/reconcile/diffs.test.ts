import { expect } from 'chai';
import { diffNameOf } from '../../../controller/api/names.ts';
import { RenderError } from '../../../controller/argocd/manifests/comparer.ts';
import { storesDiff } from '../../../controller/api/diff.ts';
import { describeGates, gatesOf } from '../../../controller/rollout/topology/gates.ts';
import {
  atOnce,
  commit,
  generates,
  gone,
  request,
  synced,
  syncedByHand,
  templateChanges,
  timePasses,
} from '../rollout/planner/events.ts';
import { Diffs } from './diff-fixture.ts';

const approve = request('Approve', { step: 2 });
const TWO_IN_PROD = { applications: ['dev', 'prod-a', 'prod-b'] };

describe("the policy's setting diff", () => {
  const cases = [
    [{}, false],
    [{ defaults: { approval: true } }, true],
    [{ defaults: { diff: true } }, true],
    [{ defaults: { diff: false }, steps: [{ match: {}, approval: true }] }, false],
    [{ steps: [true, false].map((diff) => ({ match: {}, diff })) }, true],
  ];
  for (const [policy, expected] of cases) {
    it(`is ${expected} under ${JSON.stringify(policy)}, and the status says so`, () => {
      const { rollout } = new Diffs();
      const labelled = [{ name: 'dev', labels: { env: 'dev' } }];
      const gates = gatesOf(policy, rollout.config.steps, labelled).gates.get(1);
      expect([gates.diff, storesDiff(describeGates(gates))]).to.deep.equal([expected, expected]);
    });
  }
});

describe('a stored diff', () => {
  it('compares what each Application runs with the release, and stays as it is through the sync and a restart', async () => {
    const diffs = new Diffs();
    await diffs.play(commit('v2'));
    expect(diffs.writes).to.deep.equal(['create shop-release-2-step-2']);
    expect(diffs.images(2)).to.deep.equal({ prod: ['-base:v1', '+base:v2'] });
    expect(diffs.of(2).metadata.ownerReferences[0]).to.include({ kind: 'ApplicationSetRollout', uid: 'rollout-uid' });

    for (const event of [synced('dev'), approve, synced('prod'), syncedByHand('prod', 'v1')]) {
      await diffs.play(event);
      expect([diffs.requests, diffs.comparisons]).to.deep.equal([[], []]);
    }
    diffs.restart();
    await diffs.play();
    expect([diffs.requests, diffs.comparisons]).to.deep.equal([['list'], []]);
  });

  it('is the same if it is made only after the step has been synced, even to a new spec', async () => {
    const diffs = new Diffs();
    await diffs.play(atOnce(commit('v2'), templateChanges), synced('dev'), approve, synced('prod'));
    expect(diffs.images(2)).to.deep.equal({ prod: ['-base:v1', '+base-edited:v2'] });
  });

  it('starts from the old spec where a replaced release has given a spec and no sync', async () => {
    const diffs = new Diffs({ policy: { defaults: { diff: true } } });
    diffs.rollout.argocd.ignored.add('dev');
    await diffs.play(templateChanges, templateChanges);
    expect(diffs.images(3, 1)).to.deep.equal({ dev: ['-base:v1', '+base-edited-edited:v1'] });
  });

  it('marks only what no earlier step has had, when that step has the release already', async () => {
    const diffs = new Diffs();
    await diffs.play(commit('v2'), synced('dev'));
    expect(diffs.comparisons).to.deep.equal(['prod v1..v2', 'dev v1..v2']);
    expect(diffs.of(2).diff.prunedOrRecreated.map(({ name }) => name)).to.deep.equal(['legacy']);
    expect(diffs.of(2).diff.untried).to.deep.equal([]);

    const onlyProd = new Diffs();
    await onlyProd.play(commit('v2', { changes: ['prod'] }));
    expect(onlyProd.of(2).diff.untried.map(({ name }) => name)).to.deep.equal(['web']);
  });

  it('does not mark what an earlier step lost in an earlier release', async () => {
    const diffs = new Diffs();
    await diffs.play(commit('v2'), synced('dev'), commit('v3'), synced('dev'));
    expect(diffs.of(3).diff.counts.resources).to.include({ pruned: 1, untried: 0 });
  });

  it("counts what an earlier step has now, if that step's past can't be rendered", async () => {
    const diffs = new Diffs();
    diffs.withLegacy = [];
    diffs.repoServer = ({ before }) => before?.name === 'dev' && Promise.reject(new RenderError('gone', 'before'));
    await diffs.play(commit('v2'), synced('dev'));
    expect(diffs.of(2).diff.counts.resources).to.include({ changed: 1, untried: 0 });
  });

  it('is withdrawn at once, and made again, when an Application that waits comes to run something else', async () => {
    const diffs = new Diffs(TWO_IN_PROD);
    await diffs.play(commit('v2'), synced('dev'), commit('v3'), synced('dev'));
    await diffs.play(request('Promote', { application: 'prod-a', revisions: ['v3'] }), synced('prod-a'));
    expect(diffs.writes).to.deep.equal([]);

    let answer;
    const answered = new Promise((resolve) => (answer = resolve));
    diffs.repoServer = () => answered;
    await diffs.play(syncedByHand('prod-b', 'v2'));
    expect(diffs.writes).to.deep.equal(['delete shop-release-3-step-2']);
    answer();
    await diffs.idle();
    expect(diffs.images(3)).to.deep.equal({ 'prod-a': ['-base:v1', '+base:v3'], 'prod-b': ['-base:v2', '+base:v3'] });
  });

  it('is not made again because Argo CD reports an unchanged Application at the new commit', async () => {
    const diffs = new Diffs(TWO_IN_PROD);
    await diffs.play(commit('v2', { changes: ['dev', 'prod-a'], seenBy: ['dev'] }));
    await diffs.play(synced('dev'));
    expect([diffs.writes, diffs.comparisons]).to.deep.equal([[], []]);
  });

  it('has the Applications that join and leave the step, also once those are deleted', async () => {
    const diffs = new Diffs(TWO_IN_PROD);
    await diffs.play(commit('v2'), synced('dev'));
    await diffs.play(generates('dev', 'prod-a', 'prod-c'));
    expect(diffs.of(2).diff.counts.applications).to.include({ total: 3, created: 1, deleted: 1 });
    expect(diffs.images(2)).to.deep.include({ 'prod-b': ['-base:v1'], 'prod-c': ['+base:v2'] });
    diffs.restart();
    await diffs.play(gone('prod-b'));
    expect(diffs.writes).to.deep.equal([]);
  });

  it('stays when an Application leaves a finished step, and is made again for one that joins', async () => {
    const diffs = new Diffs(TWO_IN_PROD);
    await diffs.play(commit('v2'), synced('dev'), approve, synced('prod-a'), synced('prod-b'));
    await diffs.play(generates('dev', 'prod-a'), gone('prod-b'));
    expect(diffs.writes).to.deep.equal([]);
    await diffs.play(generates('dev', 'prod-a', 'prod-c'));
    expect(diffs.images(2)).to.deep.equal({ 'prod-a': ['-base:v1', '+base:v2'], 'prod-c': ['+base:v2'] });
  });

  it('is given up when its release is replaced', async () => {
    const applications = ['dev', ...'abcdefgh'.split('').map((letter) => `prod-${letter}`)];
    const diffs = new Diffs({ applications });
    let answer;
    const answered = new Promise((resolve) => (answer = resolve));
    diffs.repoServer = () => answered;
    await diffs.play(commit('v2'));
    expect(diffs.comparisons, 'under way').to.have.length(4);
    await diffs.play(synced('dev'), commit('v3'));
    answer();
    await diffs.idle();
    expect([...diffs.objects.keys()]).to.deep.equal(['shop-release-3-step-2']);
    expect(diffs.comparisons.filter((one) => one.endsWith('..v2'))).to.deep.equal([]);
  });

  it('is kept for five releases', async () => {
    const diffs = new Diffs();
    for (let id = 2; id <= 7; id++) await diffs.play(commit(`v${id}`), synced('dev'));
    expect([...diffs.objects.values()].map(({ spec }) => spec.release)).to.deep.equal([3, 4, 5, 6, 7]);
  });

  it('is deleted if the policy was removed while no controller ran', async () => {
    const before = new Diffs();
    await before.play();
    const after = new Diffs({ policy: undefined });
    after.objects.set('shop-release-1-step-2', before.of(1));
    after.stored.status.policy = 'careful';
    after.restart();
    await after.play();
    expect(after.writes).to.deep.equal(['delete shop-release-1-step-2']);
  });

  it('takes the place of one that an earlier ApplicationSetRollout has left', async () => {
    const diffs = new Diffs();
    await diffs.play();
    diffs.stored.metadata.uid = 'restored';
    await diffs.play();
    expect(diffs.of(1).metadata.ownerReferences[0].uid).to.equal('restored');
  });

  it('costs a set without a policy no request and no rendering', async () => {
    const diffs = new Diffs({ policy: undefined });
    await diffs.play(commit('v2'));
    expect([diffs.requests, diffs.comparisons, diffs.keeper.dueAt]).to.deep.equal([[], [], Infinity]);
  });

  it('says what could not be rendered, and tries again at longer intervals, without a write until it succeeds', async () => {
    const diffs = new Diffs();
    diffs.repoServer = () => Promise.reject(new RenderError(`no answer ${Math.random()}`, 'after', true));
    await diffs.play(commit('v2'));
    expect(diffs.of(2).diff.failures[0].cause).to.include('no answer');
    for (const seconds of [5, 10, 20]) {
      expect(diffs.keeper.dueAt - diffs.rollout.argocd.now).to.equal(seconds * 1000);
      await diffs.play(timePasses(`${seconds - 1}s`));
      expect(diffs.comparisons).to.deep.equal([]);
      await diffs.play(timePasses('1s'));
      expect([diffs.comparisons, diffs.writes]).to.deep.equal([['prod v1..v2'], []]);
    }
    diffs.repoServer = () => undefined;
    await diffs.play(timePasses('40s'));
    expect(diffs.writes).to.deep.equal(['update shop-release-2-step-2']);
    expect(diffs.of(2).diff.failures).to.deep.equal([]);
  });

  const obstacles = [
    ['the CRD', { list: 404 }, 'The CRD rolloutdiffs.rollingsync.dev is missing', 0],
    ['the permission to create it', { create: 403 }, "Apply this version's roles (cannot create)", 2],
  ];
  for (const [what, refusals, words, renderings] of obstacles) {
    it(`gives way to a warning without ${what}, and is stored once that is there`, async () => {
      const diffs = new Diffs();
      diffs.refusals = refusals;
      await diffs.play(commit('v2'));
      const { warnings } = diffs.keeper;
      expect(warnings.map(({ reason }) => reason)).to.deep.equal(['DiffNotStored']);
      expect(warnings[0].message).to.include(words);
      expect(diffs.comparisons).to.have.length(renderings);
      await diffs.play();
      expect(diffs.requests, 'during the backoff').to.deep.equal([]);

      diffs.stored.status.warnings = warnings;
      diffs.restart();
      expect(diffs.keeper.warnings, 'after a restart').to.deep.equal(warnings);
      await diffs.play();
      diffs.refusals = {};
      await diffs.play(timePasses('1s'));
      expect([diffs.writes, diffs.keeper.warnings]).to.deep.equal([['create shop-release-2-step-2'], []]);
    });
  }

  it('causes no warning about a missing CRD where no step asks for one', async () => {
    const diffs = new Diffs({ policy: { defaults: { soak: '1m' } } });
    diffs.refusals = { list: 404 };
    await diffs.play();
    await diffs.play(timePasses('1h'));
    expect([diffs.requests, diffs.keeper.warnings]).to.deep.equal([[], []]);
  });

  it('has a valid name of its own for a set with a very long name', () => {
    const names = ['a', 'b'].map((end) => diffNameOf(`${'x'.repeat(199)}.${'y'.repeat(52)}${end}`, 123_456, 100));
    expect(new Set(names).size).to.equal(2);
    for (const name of names)
      expect(name)
        .to.match(/^x+-[0-9a-f]+-release-123456-step-100$/)
        .and.have.length.below(254);
  });
});
