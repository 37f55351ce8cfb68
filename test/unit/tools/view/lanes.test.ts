import { expect } from 'chai';
import { viewsOf } from '../../../../controller/tools/view/lanes.ts';
import { DELETED_SET, FAILING_SET, SET, status } from './fixtures.ts';
import { childIn, INVALID_POLICY, lane, rolloutOver, viewsWith } from './lanes.ts';

const commands = (view) => view.suggestions.map(({ command }) => command.replace(/^rollingsync | -n argocd$/g, ''));
const names = (list) => list.map(({ name }) => name);

describe('the views of a set with lanes', () => {
  it('list the lanes that need a person first, and a cause before what it blocks', () => {
    const { set } = viewsWith([
      ...[lane('eu-10', 'completed'), lane('eu-2', 'completed'), lane('web', 'syncing'), lane('crds', 'failed')],
      ...[lane('certs', 'blocked'), lane('a', 'prerequisite'), lane('dns', 'approval'), lane('mesh', 'failed')],
      lane('paused', 'completed', {}, { paused: true }),
    ]);
    expect(names(set.lanes).join(' ')).to.equal('crds mesh certs dns a web paused eu-2 eu-10');
    expect(set.lanes[0]).to.include({ phase: 'Halted', reason: 'SyncFailed', release: 2, passed: 0, total: 2 });
    expect(set.lanes[3].steps.map(({ state }) => state)).to.deep.equal(['Passed', 'Open']);
    expect(set).to.include({ release: undefined, total: 18 });
  });

  it('keep an Application in the lane that lists it, whatever its label says', () => {
    const moved = { ...childIn('dns', 'dev'), metadata: childIn('web', 'dev').metadata };
    const children = [moved, childIn('web', 'old'), childIn('gone', 'dev')];
    const { set, lanes } = viewsWith([lane('dns', 'completed'), lane('web', 'completed')], { children });
    expect(lanes.get('dns').applications[0]).to.include({ name: 'dns-dev', lane: 'dns', health: 'Healthy' });
    expect(names(lanes.get('web').applications)).to.deep.equal(['web-dev', 'web-prod', 'web-old']);
    expect(set.applications).to.have.length(6);
    expect(set.applications.at(-1)).to.include({ name: 'gone-dev', state: 'Dropped' }).and.not.to.have.property('lane');
  });

  it("suggest the worst lane's commands, each with its lane", () => {
    const { set, lanes } = viewsWith([lane('dns', 'approval'), lane('web', 'completed')]);
    expect(commands(set)).to.deep.equal(['approve shop --lane dns --step 2 --release 2']);
    expect(set.suggestions[0].review.command).to.include('diff shop --lane dns --step 2');
    expect(set.suggestions[0].lane).to.equal('dns');
    expect(set.allowedRequests).to.deep.equal([]);
    expect(lanes.get('dns').allowedRequests).to.include('approve');
  });

  it("tell the set's pause and holds from the lane's own", () => {
    const inForce = { paused: true, holds: [{ cluster: 'dev' }, { cluster: 'prod' }] };
    const own = { paused: true, holds: [{ cluster: 'prod' }] };
    const { set, lanes } = viewsWith([lane('dns', 'syncing', inForce, own), lane('web', 'syncing', { paused: true })], {
      spec: { paused: true, holds: [{ cluster: 'dev' }] },
    });
    expect(commands(lanes.get('dns'))).to.deep.equal(['resume shop', 'resume shop --lane dns']);
    expect(commands(lanes.get('web'))).to.deep.equal(['resume shop']);
    expect(commands(set)).to.deep.equal(['resume shop', 'resume shop --lane dns']);
    expect(lanes.get('dns').holds).to.deep.equal([{ cluster: 'dev' }, { cluster: 'prod', lane: 'dns' }]);
    expect(set.lanes.map(({ pausedBy }) => pausedBy)).to.deep.equal([['Set', 'Lane'], ['Set']]);
  });

  it('caution against resuming the set while a release has failed in a lane', () => {
    const { set } = viewsWith([lane('dns', 'failed', { paused: true })], { spec: { paused: true } });
    const { caution } = set.suggestions.find(({ control }) => control.action === 'resume');
    expect(caution).to.include('Lane dns: The release has failed on dns-dev');
  });

  it("show a problem of the whole set in each lane's view, and leave the rows as they last were", () => {
    const { set, lanes } = viewsWith([lane('dns', 'approval')], { more: INVALID_POLICY });
    expect(lanes.get('dns')).to.deep.include({ phase: 'Halted', reason: 'InvalidPolicy', suggestions: [] });
    expect(set.lanes[0].reason).to.equal('Approval');
    expect(set.suggestions).to.deep.equal([]);
  });

  it("keep a lane's failing reconcile to that lane", () => {
    const more = { phase: 'Halted', reason: 'ReconcileFailed' };
    const { lanes } = viewsWith([lane('dns', 'syncing'), lane('web', 'completed')], { more, set: FAILING_SET });
    expect([...lanes.values()].map(({ reason }) => reason)).to.deep.equal(['ReconcileFailed', 'Completed']);
  });

  it('follow an Application and the set while the LaneRollout stays the same', () => {
    const [all, children] = [[lane('dns', 'syncing', { paused: true })], [childIn('dns', 'dev')]];
    const dns = (options) => viewsWith(all, { children, ...options }).lanes.get('dns');
    expect(commands(dns({}))).to.deep.equal([]);
    expect(commands(dns({ spec: { paused: true } }))).to.deep.equal(['resume shop']);
    expect(dns({}).unhealthy).to.equal(0);
    expect(dns({ children: [childIn('dns', 'dev', { health: 'Degraded' })] }).unhealthy).to.equal(1);
  });

  it('count a lane without a status as starting', () => {
    const { lanes } = viewsWith([lane('dns', 'completed'), { ...lane('web', 'syncing'), status: undefined }]);
    expect(lanes.get('web')).to.include({ phase: 'Progressing', reason: 'LaneStarting', upToDate: false });
  });

  it("keep each lane's releases once the set is deleted", () => {
    const dns = viewsWith([lane('dns', 'approval')], { set: DELETED_SET }).lanes.get('dns');
    expect(dns).to.deep.include({ setDeleted: true, suggestions: [], allowedRequests: [] });
    expect([dns.release.id, dns.history[0].id]).to.deep.equal([2, 1]);
  });

  it('have no rows for lanes that were not read, for a deleted set, or for a set without lanes', () => {
    const all = [lane('dns', 'completed')];
    const unread = viewsOf({ set: SET, rollout: rolloutOver(all), children: [] }).set;
    expect(unread.laneSummary.completed).to.equal(1);
    const plain = viewsOf({ set: SET, rollout: { metadata: {}, status: status() }, children: [] }, all).set;
    for (const view of [unread, plain, viewsWith(all, { set: DELETED_SET }).set])
      expect(view.lanes).to.equal(undefined);
  });
});
