import { expect } from 'chai';
import { Classifier } from '../../../controller/rollout/application/classify.ts';
import { PlanBuilder } from '../../../controller/rollout/application/plan-builder.ts';
import { Controls } from '../../../controller/rollout/release/controls.ts';
import { activeReleaseOf } from '../../../controller/rollout/release/release.ts';
import { planLane } from '../../../controller/rollout/stage/lane.ts';
import { statusOf } from '../../../controller/rollout/status/app-status.ts';
import { NO_GATES } from '../../../controller/rollout/topology/gates.ts';
import { commit, pause, resume, synced, syncFails, turns, type Event } from './planner/events.ts';
import { Rollout } from './planner/rollout.ts';

/** Plans the lane with dev on release 3, while qa and prod are still on release 2, which dev and qa have passed. */
function planWithTwoReleases({ beforeV3 = [], afterV3 = [] }: Record<string, Event[]> = {}) {
  const rollout = new Rollout({ applications: ['dev', 'qa', 'prod'] });
  rollout.play(commit('v2'), synced('dev'), pause, synced('qa'), ...beforeV3);
  const older = activeReleaseOf(rollout.model.stored.release);
  rollout.play(commit('v3', { changes: ['dev'], seenBy: ['dev'] }), ...afterV3);
  const { release, ledger } = rollout.model.stored;
  const members = [...rollout.model.members.values()];
  const lane = planLane({
    ...{ members, ledger, staleComparisons: new Map(), taskResults: new Map(), unconfirmed: new Set() },
    stages: [activeReleaseOf(release), older, older].map((its, index) => ({
      ...{ step: index + 1, index, release: its, maxUpdate: 1, gates: NO_GATES },
      members: members.filter(({ step }) => step === index + 1).map(({ name }) => name),
    })),
    controls: new Controls(release, {}, members),
    syncWindowOf: () => ({ open: true }),
    classifier: new Classifier(new Map()),
    builder: new PlanBuilder(rollout.argocd.now, 10, new Map()),
  });
  return {
    syncs: [...lane.builder.writes].flatMap(([name, { patch }]) =>
      patch.operation ? `${name} ${patch.operation.sync.revision}` : [],
    ),
    reasons: Object.fromEntries(lane.apps.map((app) => [app.name, statusOf(app, lane).reason])),
  };
}

describe('stages that are on different releases', () => {
  it('are each given their own release, at the same time', () => {
    expect(planWithTwoReleases()).to.eql({
      syncs: ['dev v3', 'prod v2'],
      reasons: { dev: 'Syncing', qa: 'Passed', prod: 'Syncing' },
    });
  });

  it('go on with an older release though a newer one has failed', () => {
    expect(planWithTwoReleases({ afterV3: [resume, syncFails('dev')] })).to.eql({
      syncs: ['prod v2'],
      reasons: { dev: 'SyncFailed', qa: 'Passed', prod: 'Syncing' },
    });
  });

  it('stop when an earlier stage on their own release turns Degraded', () => {
    expect(planWithTwoReleases({ beforeV3: [turns('qa', 'Degraded')] })).to.eql({
      syncs: ['dev v3'],
      reasons: { dev: 'Syncing', qa: 'Degraded', prod: 'Stopped' },
    });
  });
});
