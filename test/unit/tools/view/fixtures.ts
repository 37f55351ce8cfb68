import { observe } from '../../../../controller/argocd/application/observed.ts';
import { viewOf } from '../../../../controller/tools/view/set.ts';
import { encodeStandings } from '../../api/inline-lists.ts';

export const [OLD, NEW] = ['a', 'b'].map((digit) => digit.repeat(40));
export const START = '2026-01-01T00:00:00.000Z';
const SOURCE = { repoURL: 'https://git.example.com/shop.git', targetRevision: 'main' };

export const degraded = (name: string) =>
  `${name} is Degraded. To see which resource is Degraded, and why: argocd app get argocd/${name} --output tree=detailed`;
export const pinned = (revision: string) => [{ ...SOURCE, revision }];
export const release = (id: number, revision: string, more = {}) => ({
  ...{ id, cause: 'Commit', startedAt: START, sources: pinned(revision), takeovers: 0, steps: [] },
  ...more,
});

/** Release 2, after these actions. */
export const stoppedBy = (...actions: string[]) => release(2, NEW, { actions: actions.map((action) => ({ action })) });

export function child(
  name: string,
  env: string,
  { revision = OLD, sync = 'Synced', health = 'Healthy', annotations = {} } = {},
) {
  const spec = { project: 'default', source: SOURCE, destination: { name: env } };
  const resources = [{ kind: 'Deployment', name, status: sync }];
  return observe({
    metadata: { name, namespace: 'argocd', uid: name, labels: { env }, annotations },
    spec,
    status: { sync: { status: sync, revision, comparedTo: spec }, health: { status: health }, resources },
  });
}

export const counts = (step: number, more = {}) => ({
  step,
  total: 1,
  passed: 0,
  updating: 0,
  failed: 0,
  maxUpdate: 1,
  ...more,
});

/** Each is `NAME STEP REASON`. */
export const standingsOf = (...lines: string[]) =>
  encodeStandings(
    lines.map((line) => line.split(' ')).map(([name, step, reason]) => ({ name, step: Number(step), reason })),
  );

export const status = (more = {}) => ({
  ...{ observedSetGeneration: 1, phase: 'Progressing', reason: 'Syncing', message: 'Step 1: dev is syncing.' },
  ...{ since: START, step: 1, release: release(2, NEW), steps: [counts(1), counts(2)] },
  ...{ blockers: [], warnings: [], history: [] },
  ...more,
});

const steps = ['dev', 'prod'].map((env) => ({ matchExpressions: [{ key: 'env', operator: 'In', values: [env] }] }));
export const SET = {
  kind: 'ApplicationSet',
  metadata: { name: 'shop', namespace: 'argocd', uid: 'set', generation: 1 },
  spec: { generators: [], template: {}, strategy: { type: 'RollingSync', rollingSync: { steps } } },
};

export function viewWith(more, children = [], set = SET) {
  const spec = { paused: more.paused, holds: more.holds };
  return viewOf({ set, rollout: { metadata: { name: 'shop' }, spec, status: status(more) }, children });
}

export const DELETED_SET = { ...SET, metadata: { ...SET.metadata, deletionTimestamp: START } };
export const FAILING_SET = {
  ...SET,
  status: { conditions: [{ type: 'ErrorOccurred', status: 'True', reason: 'ReconcileFailed', message: 'No quota.' }] },
};
