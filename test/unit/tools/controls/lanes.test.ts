import { expect } from 'chai';
import { ApiError } from '../../../../controller/kube/api.ts';
import { requestId } from '../../../../controller/rollout/release/requests.ts';
import { answerTo } from '../../../../controller/tools/controls/answer.ts';
import { applyControls } from '../../../../controller/tools/controls/apply.ts';
import { holdsFor } from '../../../../controller/tools/controls/cluster-holds.ts';
import { commandFor } from '../../../../controller/tools/controls/control.ts';
import { chooseLanes } from '../../../../controller/tools/controls/lane-choice.ts';
import { lanesAmong } from '../../../../controller/tools/controls/selection.ts';
import { counts, NEW, OLD, release, SET, status, stoppedBy } from '../view/fixtures.ts';
import { INVALID_POLICY, lane, rolloutOver } from '../view/lanes.ts';

const ref = { namespace: 'argocd', name: 'shop' };
const failure = (error) => error.message;

/** It has no Applications, and records which kinds are asked for and which objects are written. */
function cluster(lanes, rollout = rolloutOver(lanes)) {
  const objects = { ApplicationSet: [SET], ApplicationSetRollout: [rollout], LaneRollout: lanes };
  const [kinds, written] = [new Set(), []];
  const list = async ({ resource: { kind } }) => {
    kinds.add(kind);
    if (!objects[kind]) throw new ApiError(403, 'forbidden');
    return objects[kind];
  };
  const get = async (query) => (await list(query)).find(({ metadata }) => metadata.name === query.name);
  return {
    ...{ objects, kinds, written, list, get },
    select: async (query, keep) => (await list(query)).map(keep).filter(Boolean),
    patch: async (query, { spec }) => {
      const object = await get(query);
      written.push(object.spec.lane ?? 'set');
      return Object.assign(object, {
        spec: { ...object.spec, ...spec },
        metadata: { ...object.metadata, generation: 2 },
      });
    },
    unqueued: () => ({ list: async () => [] }),
    transport: { serverClockAheadMs: 0 },
  };
}

const apply = (api, name, control) => applyControls(api, { ...ref, lane: name }, [control], {});

describe('a control in a set with lanes', () => {
  it("goes to the lane that it names, but an Application's hold goes to the set", async () => {
    const api = cluster([lane('dns', 'approval'), lane('web', 'syncing')]);
    await apply(api, 'dns', { action: 'approve' });
    await apply(api, 'web', { action: 'pause' });
    await apply(api, 'web', { action: 'hold', cluster: 'prod' });
    await apply(api, 'web', { action: 'hold', application: 'web-dev' });
    await apply(api, undefined, { action: 'pause' });
    expect(api.written).to.deep.equal(['dns', 'web', 'web', 'set', 'set']);
  });

  it('is refused for a lane that the set lacks, for an Application of another lane, and as a request to the set', async () => {
    const api = cluster([lane('ingress', 'approval'), lane('web', 'syncing')]);
    const why = (name, control = { action: 'pause' }) => apply(api, name, control).catch(failure);
    expect(await why('ingres')).to.equal('the set has no lane "ingres"; did you mean "ingress"?');
    expect(await why('db')).to.include('it has ingress, web');
    expect(await why('web', { action: 'skip', application: 'ingress-dev' })).to.include('is in another lane');
    expect(await why(undefined, { action: 'abort' })).to.include('Name a lane');
    api.objects.ApplicationSet = [];
    expect(await why('web')).to.include('has been deleted');
    expect(api.written).to.deep.equal([]);
  });

  it('asks nothing about LaneRollouts in a set without lanes', async () => {
    const api = cluster([], { metadata: { name: 'shop' }, spec: { paused: true }, status: status() });
    expect(await apply(api, 'web', { action: 'pause' }).catch(failure)).to.include('the set has no lanes');
    expect(await apply(api, undefined, { action: 'resume' })).to.include({ summary: 'resumed' });
    expect([...api.kinds]).not.to.include('LaneRollout');
  });

  it('tells of the pause or the hold that it leaves', async () => {
    const own = () => ({ paused: true, holds: [{ cluster: 'prod' }] });
    const lanes = [lane('dns', 'syncing', {}, own()), lane('web', 'syncing', {}, own()), lane('db', 'syncing')];
    const api = cluster(lanes, rolloutOver(lanes, {}, own()));
    const said = (name, control) => apply(api, name, control).then(({ summary }) => summary, failure);
    const unhold = { action: 'unhold', cluster: 'prod' };
    expect(await said('db', { action: 'abort' })).to.equal('release 2 aborted');
    expect(await said('db', { action: 'rollback' })).to.include('once the rollout is resumed');
    expect(await said('db', unhold)).to.include('the whole set has that hold');
    expect(await said('web', { action: 'resume' })).to.include('resumed, but the whole set is paused');
    expect(await said(undefined, { action: 'resume' })).to.include('resumed; lane dns keeps its own pause');
    expect(await said(undefined, unhold)).to.include('lifted; the lanes dns, web keep their own hold');
    expect(await said(undefined, unhold)).to.include('the set itself has no such hold; the lanes dns, web');
  });

  it('has the cautions of the lanes that it lets go on, and works without the right to list them', async () => {
    const lanes = [lane('dns', 'failed'), lane('web', 'failed', {}, { paused: true })];
    const api = cluster(lanes, rolloutOver(lanes, {}, { paused: true }));
    const { cautions } = await apply(api, undefined, { action: 'resume' });
    expect(cautions).to.have.length(1);
    expect(cautions[0]).to.include('Lane dns: The release has failed on dns-dev');
    delete api.objects.LaneRollout;
    expect(await apply(api, undefined, { action: 'hold', cluster: 'prod' })).to.include({ changed: true });
  });

  it('is answered by the object that it was written to, or by the problem of the whole set', async () => {
    const [dns, web] = [lane('dns', 'approval'), lane('web', 'syncing')];
    const api = cluster([dns, web], rolloutOver([dns, web], { ...INVALID_POLICY, observedGeneration: 2 }));
    const applied = await apply(api, 'dns', { action: 'approve' });
    expect(await answerTo(api, applied, 0)).to.include({ outcome: 'Pending', message: INVALID_POLICY.message });
    const actions = [{ action: 'Approve', id: requestId(applied.requests[0]) }];
    dns.status = { ...dns.status, observedGeneration: 2, release: release(2, NEW, { actions }) };
    expect(await answerTo(api, applied, 0)).to.include({ outcome: 'Taken', message: 'step 2 of release 2 approved' });
  });

  it('is printed with its lane as one word', () => {
    expect(commandFor({ ...ref, lane: "a b'; rm" }, { action: 'retry' })).to.include(`--lane 'a b'\\''; rm' -n`);
  });
});

describe('a control for many sets', () => {
  it('goes to the lanes of that name, and is refused if no set has one', async () => {
    const api = cluster([lane('ingress', 'syncing'), lane('web', 'syncing')]);
    const rollouts = [...api.objects.ApplicationSetRollout, { metadata: { name: 'plain' }, status: status() }];
    expect(await lanesAmong(api, rollouts, ['web'])).to.deep.equal([{ ...ref, lane: 'web' }]);
    expect(await lanesAmong(api, rollouts, ['web', 'ingres']).catch(failure)).to.include('did you mean "ingress"');
    expect(await lanesAmong(api, rollouts.slice(1), ['web']).catch(failure)).to.include('none of these sets has lanes');
  });

  it('lifts a hold only in the lanes that have it', async () => {
    const api = cluster([lane('dns', 'syncing', {}, { holds: [{ cluster: 'prod' }] }), lane('web', 'syncing')]);
    const targets = [undefined, 'dns', 'web'].map((name) => ({ ...ref, lane: name }));
    const work = await holdsFor(api, targets, [{ action: 'unhold', cluster: 'prod' }]);
    expect(work.map(({ set }) => set.lane)).to.deep.equal([undefined, 'dns']);
  });
});

describe('the lane of a request that names none', () => {
  const choice = (lanes, ...controls) => {
    try {
      return chooseLanes(controls, lanes)
        .map((one) => one.lane)
        .join();
    } catch (error) {
      return error.message;
    }
  };
  const [done, waits, fails] = [lane('db', 'completed'), lane('dns', 'approval'), lane('web', 'failed')];

  it("is the Application's", () => {
    const promote = (application) => ({ action: 'promote', application, reason: 'fix' });
    expect(choice([done, waits, fails], promote('web-prod'), promote('db-dev'))).to.equal('web,db');
    expect(choice([done, waits], { action: 'skip', application: 'web-dev' })).to.include('no Application "web-dev"');
  });

  it('is the only one in which the request is possible', () => {
    expect(choice([done, waits, fails], { action: 'approve' })).to.equal('dns');
    expect(choice([done, waits, fails], { action: 'retry' })).to.equal('web');
    const older = lane('mesh', 'approval', { release: release(2, OLD) });
    expect(choice([waits, older], { action: 'approve', revisions: [OLD] })).to.equal('mesh');
  });

  it('is not one in which nothing would come of it', () => {
    const approved = lane('mesh', 'approval', {
      release: release(2, NEW, { actions: [{ action: 'Approve', step: 2 }] }),
    });
    expect(choice([approved, waits], { action: 'approve' })).to.equal('dns');
    expect(choice([lane('certs', 'blocked'), fails], { action: 'retry' })).to.equal('web');
    expect(choice([lane('certs', 'blocked'), done], { action: 'retry' })).to.include(
      'In certs: only a prerequisite has failed',
    );
  });

  it('is not one that has only tolerated a failed prerequisite', () => {
    const tolerating = (more) => lane('certs', 'completed', { steps: [counts(1, { failed: 1, ...more }), counts(2)] });
    expect(choice([tolerating({}), done], { action: 'retry' })).to.equal('certs');
    expect(choice([tolerating({ blocked: 1 }), done], { action: 'retry' })).to.include(
      'In certs: only a prerequisite has failed',
    );
  });

  it('is not chosen among several, and each is listed with the release that the control is for', () => {
    const verdict = { phase: 'Waiting', reason: 'Approval', step: 2, message: '' };
    const pipelined = (name) =>
      lane(name, 'syncing', {
        release: release(3, NEW),
        earlierReleases: [release(2, OLD, { verdict })],
        stages: [
          { step: 1, release: 3, runs: 3 },
          { step: 2, release: 2, runs: 1 },
        ],
        steps: [counts(1), counts(2, { gates: ['approval'], queued: [2] })],
      });
    expect(choice([pipelined('dns'), pipelined('mesh')], { action: 'approve', revisions: [OLD] })).to.include(
      '--lane: dns (release 2 at aaaaaaa, step 2, Approval), mesh (release 2 ',
    );
  });

  it('is not chosen among several, and each is listed', () => {
    expect(choice([done, waits, lane('mesh', 'approval')], { action: 'approve' })).to.include(
      '--lane: dns (release 2 at bbbbbbb, step 2, Approval), mesh (',
    );
  });

  it('is never guessed for an abort, a rollback or a retry that would redeploy, unless the set has one lane', () => {
    const stopped = lane('web', 'failed', { reason: 'RolledBack', release: stoppedBy('Rollback') });
    expect(choice([done, fails], { action: 'abort' })).to.match(/never guesses.*possible in web/);
    expect(choice([done, stopped], { action: 'rollback' })).to.include('never guesses');
    expect(choice([done, stopped], { action: 'retry' })).to.include('may redeploy');
    expect(choice([done, stopped], { action: 'redeploy' })).to.equal('web');
    expect(choice([fails], { action: 'rollback' })).to.equal('web');
  });

  it('is none if each lane refuses, and the causes are told', () => {
    expect(choice([done, lane('ca', 'completed'), lane('web', 'syncing')], { action: 'redeploy' })).to.match(
      /^this applies in no lane\. In web: release 2 is in flight.*\. In db, ca: release 2 is complete$/,
    );
  });
});
