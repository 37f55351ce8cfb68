/** A set with the steps dev, qa and prod under `onNewRelease: Pipeline`. Release N is at the commit NNN…. */
import { viewOf } from '../../../../controller/tools/view/set.ts';
import { counts, release, SET, standingsOf, START, status } from './fixtures.ts';

export const commit = (id: number) => id.toString(16).repeat(40);
const startOf = (id: number) => new Date(Date.parse(START) + id * 1000).toISOString();

export const flying = (id: number, phase: string, reason: string, step?: number, more = {}) =>
  release(id, commit(id), {
    startedAt: startOf(id),
    verdict: { phase, reason, step, message: `${reason} for ${id}.` },
    ...more,
  });
export const past = (id: number, outcome: string, more = {}) =>
  release(id, commit(id), { startedAt: startOf(id), outcome, finishedAt: startOf(id), ...more });
export const stored = (passes: Record<number, number>) =>
  Object.entries(passes)
    .map(([id, last]) => ({
      ...{ id: Number(id), startedAt: startOf(Number(id)), revision: commit(Number(id)), snapshot: id },
      passed: [1, 2, 3].slice(0, last),
    }))
    .reverse();

/** dev syncs 9, qa soaks 8, and prod runs 4, is offered 7, and could take 6. Release 2 is only stored. */
export const BUSY = {
  ...{ phase: 'Waiting', reason: 'Approval', message: 'Approval for 7.', step: 3 },
  release: flying(9, 'Progressing', 'Syncing', 1),
  earlierReleases: [
    flying(8, 'Waiting', 'Soaking', 2, { steps: [1, 2].map((step) => ({ step, startedAt: startOf(8) })) }),
    flying(7, 'Waiting', 'Approval', 3),
    flying(6, 'Waiting', 'EarlierStep', 3),
  ],
  history: [past(5, 'Superseded'), past(4, 'Completed'), past(3, 'Completed')],
  stages: [
    { step: 1, runs: 9 },
    { step: 2, release: 8, runs: 8 },
    { step: 3, release: 7, runs: 4 },
  ],
  steps: [
    counts(1, { release: 9, queued: [], updating: 1 }),
    counts(2, { release: 8, queued: [] }),
    counts(3, { release: 4, queued: [7, 6], gates: ['approval'] }),
  ],
  storedReleases: stored({ 2: 3, 3: 3, 4: 3, 5: 1, 6: 2, 7: 2, 8: 1, 9: 0 }),
  standings: standingsOf('dev 1 Syncing', 'qa 2 Soaking', 'prod 3 Approval'),
};

/** The same, but dev has failed on 9. */
export const DEV_FAILED = {
  ...BUSY,
  ...{ phase: 'Halted', reason: 'Degraded', message: 'Degraded for 9.', step: 1 },
  release: flying(9, 'Halted', 'Degraded', 1),
  standings: standingsOf('dev 1 Degraded', 'qa 2 Soaking', 'prod 3 Approval'),
};

/** The same as BUSY, but prod has failed on 6, and has 7 in its queue. */
export const PROD_FAILED = {
  ...BUSY,
  ...{ phase: 'Halted', reason: 'SyncFailed', message: 'SyncFailed for 6.' },
  earlierReleases: [
    BUSY.earlierReleases[0],
    flying(7, 'Waiting', 'EarlierStep', 3),
    flying(6, 'Halted', 'SyncFailed', 3),
  ],
  stages: BUSY.stages.with(2, { step: 3, release: 6, runs: 6 }),
  steps: BUSY.steps.with(2, counts(3, { release: 6, queued: [7], failed: 1, gates: ['approval'] })),
  standings: standingsOf('dev 1 Syncing', 'qa 2 Soaking', 'prod 3 SyncFailed'),
};

const steps = ['dev', 'qa', 'prod'].map((env) => ({
  matchExpressions: [{ key: 'env', operator: 'In', values: [env] }],
}));
const set = { ...SET, spec: { ...SET.spec, strategy: { type: 'RollingSync', rollingSync: { steps } } } };

export const pipelineView = (state = BUSY, children = []) =>
  viewOf({ set, rollout: { metadata: { name: 'shop' }, spec: {}, status: status(state) }, children });
