import { expect } from 'chai';
import { readControl } from '../../../controller/tools/dashboard/actions.ts';
import { Frames } from '../../../controller/tools/dashboard/frames.ts';
import { linkTo, refIn } from '../../../controller/tools/dashboard/page/address.ts';
import { cautionsInLanes } from '../../../controller/tools/dashboard/page/lane-cautions.ts';
import { kindOf, lanesFound, lanesText } from '../../../controller/tools/dashboard/page/lane-words.ts';
import { lane, viewsWith } from './view/lanes.ts';

const SHOP = { namespace: 'argocd', name: 'shop' };
const names = (items) => items.map(({ name }) => name);
const LANES = [lane('crds', 'completed'), lane('dns', 'approval'), lane('dns-proxy', 'failed')];

describe("the dashboard's frames, for a set with lanes", () => {
  it('carry only the lanes that have changed, and their order only when that has', () => {
    const frames = new Frames(
      SHOP,
      () => false,
      () => undefined,
    );
    const first = frames.next([viewsWith(LANES).set], '');
    expect(first.laneOrder).to.eql(['dns-proxy', 'dns', 'crds']);
    expect(first.detail.lanes).to.equal(undefined);
    expect(lanesText(first.sets.changed[0].lanes)).to.equal('3 lanes: 1 halted, 1 to approve');

    const second = frames.next([viewsWith(LANES.with(0, lane('crds', 'syncing'))).set], '');
    expect(names(second.lanes.changed)).to.eql(['crds']);
    expect(second).not.to.have.property('laneOrder');

    const third = frames.next([viewsWith(LANES.slice(0, 2)).set], '');
    expect([third.lanes.removed, third.laneOrder]).to.eql([['dns-proxy'], ['dns', 'crds']]);
  });

  it("carry a lane's own view for its page, and the rights on the lane and on the set apart", () => {
    const views = viewsWith(LANES);
    const framesOf = (name) =>
      new Frames(
        { ...SHOP, lane: name },
        (ref) => ref.lane !== undefined,
        (ref) => views.lanes.get(ref.lane),
      );
    const frame = framesOf('dns').next([views.set], '');
    expect(frame.detail).to.include({ lane: 'dns', reason: 'Approval' });
    expect(names(frame.applications.changed)).to.eql(['dns-dev', 'dns-prod']);
    expect([frame.steerable, frame.setSteerable, frame.laneOrder]).to.eql([true, undefined, undefined]);
    expect(framesOf('gone').next([views.set], '').detail).to.equal(null);
  });
});

describe("a lane's address", () => {
  it('keeps any name', () => {
    for (const name of ['eu/dns', '_unlabelled', '<b>?a=1#key=%2F', '../..'])
      expect(refIn(new URL(linkTo({ ...SHOP, lane: name }), 'http://localhost').hash)).to.eql({ ...SHOP, lane: name });
  });

  it('may be typed with its slashes, or be malformed', () => {
    expect(['#/argocd/shop/lanes/eu/dns', '#/argocd/shop/lanes/50%'].map((hash) => refIn(hash).lane)).to.eql([
      'eu/dns',
      '50%',
    ]);
    expect(refIn('#/argocd/shop')).to.eql(SHOP);
  });
});

describe('the grid', () => {
  const { lanes, applications } = viewsWith(LANES).set;

  it('finds a lane by its name, state, Application or cluster, and the one with that very name first', () => {
    const found = (search: string) => names(lanesFound(search, lanes, applications));
    expect(found(' DNS ')).to.eql(['dns', 'dns-proxy']);
    expect(found('approval')).to.eql(['dns']);
    expect(found('crds-prod')).to.eql(['crds']);
    const moved = applications.with(0, { ...applications[0], clusterName: 'west' });
    expect(names(lanesFound('west', lanes, moved))).to.eql([applications[0].lane]);
  });

  it('does not count a lane as Completed while something in it is unhealthy', () => {
    expect([...lanes, { ...lanes[2], unhealthy: 1 }].map(kindOf)).to.eql([
      'Halted',
      'Needs approval',
      'Completed',
      'Unhealthy',
    ]);
  });
});

describe('a control in a set with lanes', () => {
  it('may name a lane', () => {
    const request = { set: { ...SHOP, lane: 'eu/dns' }, control: { action: 'pause' }, seen: { uid: 'set' } };
    expect(readControl(JSON.stringify(request))).to.eql(request);
  });

  it('names the lanes that a hold on a cluster lets go on after a failure', () => {
    const { set } = viewsWith([...LANES, ...['a', 'b', 'c'].map((name) => lane(name, 'failed'))]);
    const cautions = cautionsInLanes(set, set.applications, { action: 'hold', cluster: 'dev' });
    expect(cautions[0]).to.match(/^Lane a: .*failed on a-dev/);
    expect(cautions.slice(3)).to.eql(['There are such cautions for 1 more lane.']);
  });

  it('says which pause is left after a resume', () => {
    const view = viewsWith([lane('dns', 'approval', {}, { paused: true })], { spec: { paused: true } }).lanes.get(
      'dns',
    );
    expect(cautionsInLanes(view, [], { action: 'resume' })[0]).to.include('whole set is paused too');
    expect(cautionsInLanes(view, [], { action: 'resume' }, true)[0]).to.include('keeps its own pause');
  });
});
