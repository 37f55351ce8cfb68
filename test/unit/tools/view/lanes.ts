/** The set `shop`, split into lanes by the label `addon`. Lane X has the Applications X-dev and X-prod. */
import { laneRolloutNameOf } from '../../../../controller/api/names.ts';
import { WORST_PHASE_FIRST } from '../../../../controller/rollout/topology/lanes.ts';
import { viewsOf } from '../../../../controller/tools/view/lanes.ts';
import { child, counts, NEW, OLD, release, SET, standingsOf, START, status } from './fixtures.ts';

const history = [release(1, OLD, { outcome: 'Completed', finishedAt: START })];
const at = (phase: string, reason: string, step: number | undefined, reasons: string[], steps: object[]) => ({
  reasons,
  status: { phase, reason, step, message: `${reason}.`, history, steps: steps.map((one, i) => counts(i + 1, one)) },
});
const STATES = {
  completed: at('Completed', 'Completed', undefined, ['Passed', 'Passed'], [{ passed: 1 }, { passed: 1 }]),
  syncing: at('Progressing', 'Syncing', 1, ['Syncing', 'EarlierStep'], [{ updating: 1 }, {}]),
  approval: at('Waiting', 'Approval', 2, ['Passed', 'Approval'], [{ passed: 1 }, { gates: ['approval'] }]),
  prerequisite: at('Waiting', 'Prerequisite', 1, ['Prerequisite', 'EarlierStep'], [{}, {}]),
  failed: at('Halted', 'SyncFailed', 1, ['SyncFailed', 'EarlierStep'], [{ failed: 1 }, {}]),
  blocked: at(
    'Halted',
    'PrerequisiteFailed',
    1,
    ['PrerequisiteFailed', 'EarlierStep'],
    [{ failed: 1, blocked: 1 }, {}],
  ),
};

export function lane(name: string, state: keyof typeof STATES, more = {}, spec = {}) {
  const { reasons, status: fields } = STATES[state];
  const rows = ['dev', 'prod'].map((env, index) => `${name}-${env} ${index + 1} ${reasons[index]}`);
  const blockers = fields.step ? [{ name: rows[fields.step - 1].split(' ')[0], ...fields, steps: undefined }] : [];
  const completedAt = state === 'completed' ? START : undefined;
  return {
    metadata: {
      ...{ name: laneRolloutNameOf('shop', name), namespace: 'argocd', uid: `lane-${name}`, generation: 1 },
      ownerReferences: [{ apiVersion: 'rollingsync.dev/v1alpha1', kind: 'ApplicationSetRollout', uid: 'rollout' }],
    },
    spec: { applicationSet: 'shop', lane: name, ...spec },
    status: status({
      ...{ ...fields, release: release(2, NEW, { completedAt }), standings: standingsOf(...rows) },
      blockers: blockers.map(({ name, step, reason, message }) => ({ name, step, reason, message })),
      ...{ paused: spec.paused, holds: spec.holds },
      ...more,
    }),
    rows,
  };
}

/** The set's ApplicationSetRollout, summed from the lanes as the controller does it. */
export function rolloutOver(lanes, more = {}, spec = {}) {
  const reported = lanes.filter((one) => one.status);
  const inPhase = (phase: string) => reported.filter((one) => one.status.phase === phase);
  const [worst] = WORST_PHASE_FIRST.flatMap(inPhase);
  const { phase, reason, message, step } = worst.status;
  const sum = (index: number, field: string) => reported.reduce((all, one) => all + one.status.steps[index][field], 0);
  const fields = ['total', 'passed', 'updating', 'failed', 'maxUpdate'];
  return {
    metadata: {
      ...{ name: 'shop', namespace: 'argocd', uid: 'rollout', generation: 1 },
      ownerReferences: [{ kind: 'ApplicationSet', uid: 'set' }],
    },
    spec,
    status: status({
      ...{ phase, reason, step, message: `Lane ${worst.spec.lane}: ${message}`, release: undefined },
      lanes: {
        by: ['addon'],
        ...Object.fromEntries(WORST_PHASE_FIRST.map((one) => [one.toLowerCase(), inPhase(one).length])),
        worst: phase === 'Completed' ? undefined : worst.spec.lane,
      },
      steps: [0, 1].map((index) => counts(index + 1, Object.fromEntries(fields.map((one) => [one, sum(index, one)])))),
      standings: standingsOf(...lanes.flatMap(({ rows }) => rows)),
      ...{ paused: spec.paused, holds: spec.holds },
      ...more,
    }),
  };
}

export function childIn(name: string, env: string, more = {}) {
  const live = child(`${name}-${env}`, env, more);
  return { ...live, metadata: { ...live.metadata, labels: { env, addon: name } } };
}

export const childrenIn = (lanes) => lanes.flatMap(({ spec }) => ['dev', 'prod'].map((env) => childIn(spec.lane, env)));

export function viewsWith(lanes, { more = {}, spec = {}, children = childrenIn(lanes), set = SET } = {}) {
  return viewsOf({ set, rollout: rolloutOver(lanes, more, spec), children }, lanes);
}

/** A status that a problem of the whole set has taken over. */
export const INVALID_POLICY = {
  ...{ phase: 'Halted', reason: 'InvalidPolicy', message: 'There is no such policy.' },
  lanes: { by: ['addon'], halted: 0, waiting: 0, progressing: 0, completed: 0 },
};
