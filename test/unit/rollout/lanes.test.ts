import { expect } from 'chai';
import { NO_STATE } from '../../../controller/rollout/release/rollout-state.ts';
import {
  afterArrivals,
  stateOfNewLane,
  whySplitWaits,
  whyUnsettled,
} from '../../../controller/rollout/lanes/regroup.ts';
import { controlsInLane } from '../../../controller/rollout/lanes/controls.ts';
import { summaryOf } from '../../../controller/rollout/lanes/summary.ts';
import { encodeStandings } from '../api/inline-lists.ts';
import {
  atOnce,
  commit,
  ignoredByArgoCd,
  request,
  synced,
  timePasses,
  unrelatedCommit,
  type Event,
} from './planner/events.ts';
import { Rollout } from './planner/rollout.ts';
import { rules } from './planner/rules.ts';

const halted = [commit('v2'), synced('dev', 'Degraded')];

rules('a halted lane', {
  'a commit for other lanes starts no release, and leaves it halted': {
    isLane: true,
    given: halted,
    when: unrelatedCommit('v3'),
    writes: [],
    rollout: '2 Halted Degraded',
  },
  'a fix after that does': {
    isLane: true,
    given: [...halted, unrelatedCommit('v3')],
    when: commit('v4'),
    writes: ['sync dev to v4'],
    rollout: '3 Progressing Syncing',
  },
  'so does one that Argo CD has not noticed': {
    isLane: true,
    given: [...halted, unrelatedCommit('v3'), commit('v4', { seenBy: [] })],
    when: timePasses('40s'),
    writes: ['refresh dev', 'sync dev to v4'],
    rollout: '3 Progressing Syncing',
  },
});

rules('commits for other lanes', {
  'start no release because a cluster is offline': {
    when: atOnce(unrelatedCommit('v2'), ({ argocd }) => {
      const conditions = [{ type: 'ComparisonError', message: 'failed to get cluster info for "prod"' }];
      argocd.patch('prod', { status: { sync: { status: 'Unknown' }, conditions } });
    }),
    writes: [],
    rollout: '1 Completed Completed',
  },
  'leave a step at its approval while Argo CD refreshes it': {
    policy: { steps: [{ match: { env: 'prod' }, approval: true }] },
    given: [commit('v2'), synced('dev'), ignoredByArgoCd('prod')],
    when: ({ argocd }) =>
      argocd.patch('prod', { metadata: { annotations: { 'argocd.argoproj.io/refresh': 'normal' } } }),
    writes: [],
    rollout: '2 Waiting Approval',
  },
});

const statusOf = (rollout: Rollout) => ({
  ...rollout.model.stored,
  ...rollout.report.verdict,
  step: rollout.report.progress.step,
  standings: encodeStandings(rollout.report.progress.standings().list()),
});

/** The set goes on as the lane that has these Applications. */
function becomesLaneOf(...names: string[]): Event {
  return (rollout) => {
    rollout.model = {
      ...rollout.model,
      stored: stateOfNewLane(rollout.model.stored, statusOf(rollout) as never, names),
    };
    rollout.generated = names;
    for (const name of rollout.argocd.applications.keys())
      if (!names.includes(name)) rollout.argocd.applications.delete(name);
  };
}

const matrix = { applications: ['dev-db', 'dev-web', 'prod-db', 'prod-web'] };
const webFails = [commit('v2'), synced('dev-db'), synced('dev-web', 'Degraded')];

rules('turning lanes on', {
  'a complete release stays complete': {
    ...matrix,
    when: becomesLaneOf('dev-db', 'prod-db'),
    writes: [],
    rollout: '1 Completed Completed',
  },
  'a lane that another had held up waits for an approval': {
    ...matrix,
    given: webFails,
    when: becomesLaneOf('dev-db', 'prod-db'),
    writes: [],
    rollout: '2 Waiting Approval',
    says: 'The set was split into lanes',
  },
  'and then goes on': {
    ...matrix,
    given: [...webFails, becomesLaneOf('dev-db', 'prod-db')],
    when: request('Approve', { step: 2 }),
    writes: ['sync prod-db to v2'],
    rollout: '2 Progressing Syncing',
  },
  'a fix needs none': {
    ...matrix,
    given: [...webFails, becomesLaneOf('dev-web', 'prod-web')],
    when: commit('v3'),
    writes: ['sync dev-web to v3'],
    rollout: '3 Progressing Syncing',
  },
  'a rollback stays': {
    ...matrix,
    given: [...webFails, request('Rollback'), synced('dev-db'), synced('dev-web'), becomesLaneOf('dev-db', 'prod-db')],
    when: unrelatedCommit('v3'),
    writes: [],
    rollout: '2 Halted RolledBack',
  },
});

describe('changing lanes', () => {
  function played(...events: Event[]) {
    const rollout = new Rollout({ ...matrix });
    rollout.play(...events);
    return rollout;
  }

  it('waits while a release moves, and until both lanes have completed', () => {
    const [complete, moving, stuck] = [played(), played(commit('v2')), played(...webFails)].map(statusOf) as never[];
    expect([complete, moving, stuck].map((status) => whySplitWaits({ status }) !== undefined)).to.eql([
      false,
      true,
      false,
    ]);
    expect([complete, moving, stuck].map((status) => whyUnsettled({}, status) !== undefined)).to.eql([
      false,
      true,
      true,
    ]);
    expect(whyUnsettled({ paused: true }, complete)).to.include('pause');
  });

  it('takes an Application that is on a newer commit than its new lane back to nothing older', () => {
    const onlyWeb = commit('v2', { changes: ['dev-web', 'prod-web'] });
    const [older, rollout] = [played(), played(timePasses('1m'), onlyWeb, synced('dev-web'), synced('prod-web'))];
    const db = stateOfNewLane(older.model.stored, statusOf(older) as never, ['dev-db', 'prod-db']);
    const arrivals = [{ from: rollout.model.stored, names: ['dev-web', 'prod-web'] }];

    const writes = rollout.play(() => {
      rollout.model = { ...rollout.model, stored: afterArrivals(db, arrivals, {}, rollout.argocd.now) };
    });

    expect(writes).to.eql([]);
    expect(rollout.model.stored.release).to.deep.include({ id: 2, cause: 'Regrouped' });
    expect(rollout.model.stored.release.sources[0].revision).to.equal('v2');
    expect(rollout.report.verdict.phase).to.equal('Completed');
  });

  it('get a release number that none of their lanes has used, when the lanes are turned off', () => {
    const [busy, quiet] = [new Rollout({}), new Rollout({})];
    busy.play(commit('v2'), commit('v3'), synced('dev'), synced('dev'), synced('prod'));
    const later = { ...quiet.model.stored.release, startedAt: new Date(busy.argocd.now + 1000).toISOString() };
    const arrivals = [busy.model.stored, { ...quiet.model.stored, release: later }].map((from) => ({
      from,
      names: [],
    }));
    expect(busy.model.stored.release.id).to.equal(3);
    expect(afterArrivals(NO_STATE, arrivals, {}, busy.argocd.now).release.id).to.equal(4);
  });
});

describe('the controls in a lane', () => {
  it("are the set's and its own, with a hold that both have counted once", () => {
    const [west, east] = [{ cluster: 'west' }, { cluster: 'east' }];
    const controls = controlsInLane({ holds: [west, east] }, { paused: true, holds: [{ ...west }] }, undefined);
    expect(controls).to.deep.include({ paused: true, holds: [west, east] });
  });
});

describe('the status of a set with lanes', () => {
  const lane = (name: string, phase: string, reason = phase, more = {}) => ({
    name,
    status: {
      ...{ phase, reason, message: `It is ${reason}.`, observedSetGeneration: 2 },
      steps: [{ step: 1, total: 2, passed: 1, updating: 0, failed: 0, maxUpdate: 2 }],
      ...{ blockers: [], warnings: [], conditions: [], ...more },
    },
  });
  const summary = (...lanes) => summaryOf(lanes, ['addon'], 1, 2);

  it('is that of the worst lane, and names a cause before its effects', () => {
    const { verdict, lanes, steps } = summary(
      lane('a', 'Completed'),
      lane('b', 'Halted', 'PrerequisiteFailed'),
      lane('c', 'Halted', 'Degraded'),
      lane('d', 'Waiting', 'Approval'),
    );
    expect(verdict).to.eql({
      phase: 'Halted',
      reason: 'Degraded',
      message: 'Lane c: It is Degraded.',
    });
    expect(lanes).to.eql({ by: ['addon'], halted: 2, waiting: 1, progressing: 0, completed: 1, worst: 'c' });
    expect(steps[0]).to.include({ total: 8, passed: 4 });
  });

  it('is not Completed while a lane has no status, an old one, or one that it fails to update', () => {
    const failure = { phase: 'Halted', reason: 'ReconcileFailed', message: '' };
    const others = [
      { name: 'b' },
      lane('b', 'Completed', 'Completed', { observedSetGeneration: 1 }),
      { ...lane('b', 'Completed'), failure },
    ];
    const reasons = others.map((other) => summary(lane('a', 'Completed'), other).verdict.reason);
    expect(reasons).to.eql(['LaneStarting', 'LaneStarting', 'ReconcileFailed']);
  });

  it('has one warning for each reason, however many lanes have it', () => {
    const warnings = [{ reason: 'Drifted', message: 'It drifts.' }];
    const all = Array.from({ length: 500 }, (_, index) => lane(`l${index}`, 'Completed', 'Completed', { warnings }));
    expect(summary(...all).warnings).to.eql([
      { reason: 'Drifted', lane: 'l0', message: 'Lane l0 (and 499 more): It drifts.' },
    ]);
  });
});
