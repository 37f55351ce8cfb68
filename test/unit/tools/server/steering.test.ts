import { expect } from 'chai';
import { admitted, screenFor } from '../../../../controller/tools/server/steering.ts';
import { counts, NEW, standingsOf } from '../view/fixtures.ts';
import { lane, rolloutOver } from '../view/lanes.ts';
import { ALL_OURS, MINE, owned, rolloutsOf, rolloutWith } from './fixtures.ts';

const SHOP = { namespace: 'argocd', name: 'shop' };

function verdictOn(shown, control, { group = undefined, lane = undefined, seen = {} } = {}) {
  try {
    admitted({ set: { ...SHOP, lane }, control, seen: { uid: 'set', ...seen } }, shown, { group });
    return 'taken';
  } catch (error) {
    return `${error.status} ${error.message}`;
  }
}

const CONTROLS = {
  approveOwn: { action: 'approve', step: 1 },
  approveOther: { action: 'approve', step: 2 },
  skip: { action: 'skip', application: 'mine' },
  hold: { action: 'hold', application: 'mine' },
  unhold: { action: 'unhold', application: 'mine' },
  holdCluster: { action: 'hold', cluster: 'mine-eu' },
  promote: { action: 'promote', application: 'mine', revisions: [NEW] },
  ...Object.fromEntries(
    ['pause', 'resume', 'retry', 'abort', 'rollback', 'redeploy', 'approveDeletions'].map((action) => [
      action,
      { action },
    ]),
  ),
};
const takenBy = (shown, options = {}) =>
  Object.keys(CONTROLS).filter((name) => verdictOn(shown, CONTROLS[name], options) === 'taken');

describe('the controls that the server takes', () => {
  it('are all, in a set that is wholly in the project', () => {
    expect(takenBy(rolloutsOf(ALL_OURS).of(MINE))).to.eql(Object.keys(CONTROLS));
  });

  it("are otherwise those that neither act on another project's Applications nor take away their test", () => {
    expect(takenBy(rolloutsOf().of(MINE))).to.eql(['approveOwn', 'unhold']);
    const last = rolloutWith({ standings: standingsOf('hush 1 Passed', 'mine 2 Approval') });
    expect(takenBy(rolloutsOf({ rollout: last }).of(MINE))).to.eql(['approveOther', 'skip', 'hold', 'unhold']);
  });

  it("include no approval while another project's Application is to be deleted", () => {
    const children = [...ALL_OURS.children, owned('hush', 'theirs', { labels: { env: 'dev' } })];
    expect(verdictOn(rolloutsOf({ ...ALL_OURS, children }).of(MINE), CONTROLS.approveOwn)).to.match(/^403 .*deletes/);
  });

  it('are all but the confirmation of a deletion with --steer-across-projects', () => {
    const all = Object.keys(CONTROLS).filter((name) => name !== 'approveDeletions');
    expect(takenBy(rolloutsOf({ steerAcrossProjects: true }).of(MINE))).to.eql(all);
  });

  it('include those of a lane that is wholly in the project', () => {
    const lanes = [lane('db', 'approval'), lane('hush', 'failed')];
    const children = ['dev', 'prod'].flatMap((env) => [owned(`db-${env}`, 'ours'), owned(`hush-${env}`, 'theirs')]);
    const shown = rolloutsOf({ rollout: rolloutOver(lanes), lanes, children }).of({ ...MINE, name: 'db-dev' });
    const pause = (name?: string) => verdictOn(shown, CONTROLS.pause, { lane: name });
    expect(pause('db')).to.equal('taken');
    expect(pause()).to.match(/^403/);
    expect(pause('hush').replace('hush', 'none')).to.equal(pause('none')).and.match(/^404/);
    expect(verdictOn(shown, CONTROLS.approveDeletions, { lane: 'db' })).to.match(/^403/);
  });

  it('never name what is hidden, which is refused like what is unknown', () => {
    const shown = rolloutsOf({ steerAcrossProjects: true }).of(MINE);
    for (const [field, name] of Object.entries({ application: 'hush', cluster: 'hush-eu' })) {
      const hold = (subject: string) => verdictOn(shown, { action: 'hold', [field]: subject });
      expect(hold(name).replace(name, 'none')).to.equal(hold('none')).and.match(/^409/);
    }
  });

  it('are tied to the set and the Applications that the server has judged', () => {
    const shown = rolloutsOf().of(MINE);
    const approval = (seen) => ({ set: SHOP, control: CONTROLS.approveOwn, seen: { uid: 'set', ...seen } });
    for (const seen of [{}, { members: shown.view().steps[0].members }]) {
      expect(admitted(approval(seen), shown, {}).seen.members).to.equal(shown.source().steps[0].members);
    }
    expect(verdictOn(shown, CONTROLS.approveOwn, { seen: { members: 'others' } })).to.match(/^409 .*have changed/);
    expect(verdictOn(shown, CONTROLS.approveOwn, { seen: { uid: 'earlier' } })).to.match(/^409 .*made again/);
    expect(verdictOn(rolloutsOf(ALL_OURS).of(MINE), { action: 'approve' })).to.match(/^400/);
  });

  it("are, through a group's extension, only the approvals and promotions that need that group", () => {
    const taken = (step: number, group = 'release-team') => {
      const approvers = [{ groups: ['release-team'], minimum: 1, approvedBy: [], missing: 1 }];
      const steps = [1, 2].map((one) => counts(one, one === step ? { approvers } : {}));
      const rollout = rolloutWith({ ...ALL_OURS.rollout.status, steps });
      return takenBy(rolloutsOf({ ...ALL_OURS, rollout }).of(MINE), { group });
    };
    expect(taken(1)).to.eql(['approveOwn', 'promote']);
    expect(taken(2)).to.eql(['approveOther']);
    expect(taken(1, 'others')).to.eql([]);
  });
});

describe("the words of a control's outcome", () => {
  const screen = screenFor(rolloutsOf().of(MINE));

  it("lack the rollout's message", () => {
    expect(screen('nothing has failed. Step 1: mine requires outside.', 'refusal')).to.equal('nothing has failed');
    expect(screen('Step 1: mine requires outside.', 'delay')).to.equal('');
  });

  it('are withheld if they name a hidden Application or cluster', () => {
    expect(screen('step 2 of release 2 approved', 'effect')).to.equal('step 2 of release 2 approved');
    expect(screen('step 2 promoted, except what is held: hush', 'effect')).to.equal('done');
    expect(screen('there is no hold on mine; there are holds on cluster hush-eu', 'refusal')).not.to.include('hush');
  });
});
