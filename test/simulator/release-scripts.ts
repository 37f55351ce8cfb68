/** The kinds of random script with a pipeline, or a rollback to a stored release. */
import fc from 'fast-check';
import {
  among,
  app,
  attempt,
  change,
  control,
  disturbance,
  fault,
  flag,
  gates,
  kind,
  maybe,
  move,
  notice,
  only,
  order,
  pauseOrHold,
  progress,
  race,
  second,
  setup,
  step,
  stepSetup,
  stepsOf,
  trouble,
  turns,
  weighted,
} from './choices.ts';
import { FAULTS } from './network.ts';

const which = maybe(60, fc.nat(3));
export const rollbackTo = move('rollbackTo', { back: maybe(50, fc.nat(2)), step: maybe(50, step), attempt });
export const approval = move('approve', { step: maybe(60, step), which: maybe(50, fc.nat(3)), attempt });
const storageFault = move('fault', {
  fault: among(...FAULTS.slice(0, -1)),
  on: among('snapshot', 'rollout'),
  skip: maybe(50, fc.nat(2)),
  blind: flag(40),
});
const anyFault = weighted([
  [3, fault],
  [1, storageFault],
]);

/** Every control, for any release in flight. */
export const pipelineControl = weighted([
  [8, approval],
  [
    3,
    move('promote', {
      app,
      step: maybe(40, step),
      which,
      attempt,
      revisions: maybe(60, among('release', 'release', 'newest')),
    }),
  ],
  [2, move('skip', { app, which, attempt })],
  [1, move('look')],
  [3, move('retry', { which, attempt })],
  [1, move('retryRollback', { which, attempt })],
  [1, move('redeploy', { which, attempt })],
  [2, move('abort', { which, attempt })],
  [4, move('rollback', { which, attempt })],
  [3, rollbackTo],
  [5, pauseOrHold],
  [1, move('monitoringOutage')],
]);

const pipelineSetup = {
  steps: stepsOf({
    ...stepSetup,
    ...gates,
    approval: flag(35),
    deadline: flag(6),
    maxFailures: maybe(10, among(1)),
    waves: flag(10),
  }),
  ...setup,
  rollback: flag(25),
  rollbackAfter: flag(30),
  pipeline: fc.constant(true),
};
const pipelined = fc.record({ ...pipelineSetup, dependsOn: flag(8) });
const switching = fc.record({ ...pipelineSetup, pipeline: fc.boolean(), finish: flag(40), pinned: flag(50) });
const goodCommit = move('commit', { only, second, extra: flag(15) });
const busyCommit = fc.oneof(goodCommit, race);
const webhook = move('webhook');

/** A few releases go through, and the steps return to one of them. Then come more commits, approvals and rollbacks. */
function returning(setups, controls) {
  const settling = maybe(90, fc.oneof(move('run', { order }), move('rest', { order }), progress));
  const release = fc.tuple(
    fc.oneof(goodCommit, goodCommit, change),
    webhook,
    move('rest'),
    maybe(60, move('approve')),
    settling,
  );
  // prettier-ignore
  const afterwards = turns([[45, fc.oneof(goodCommit, change)], [55, notice], [15, trouble], [25, approval], [25, controls], [15, rollbackTo], [20, anyFault], [90, progress]], 4);
  const story = fc.tuple(
    fc.array(release, { minLength: 1, maxLength: 3 }),
    maybe(25, anyFault),
    rollbackTo,
    settling,
    afterwards,
  );
  return fc.record({ setup: setups, story: story.map((parts) => parts.flat(2)), order: maybe(50, order) });
}

/** Each step is on another release, and more are queued. Then people and failures come in quick succession. */
function staggered() {
  const waiting = fc.record({
    ...stepSetup,
    size: among(1, 1, 2),
    approval: flag(80),
    soak: flag(20),
    check: flag(10),
  });
  const free = fc.record({ ...stepSetup, size: among(1, 1, 2), soak: flag(15) });
  const steps = fc.oneof(fc.tuple(free, waiting), fc.tuple(free, waiting, waiting), fc.tuple(free, free, waiting));
  const setups = fc.record({ ...pipelineSetup, steps, scale: fc.constant(undefined) });
  const settling = fc.oneof(move('run', { order }), progress);
  const release = fc.tuple(
    fc.oneof(goodCommit, goodCommit, change),
    webhook,
    move('run'),
    maybe(30, approval),
    maybe(30, settling),
  );
  // prettier-ignore
  const afterwards = turns([[85, pipelineControl], [35, pipelineControl], [30, disturbance], [30, change], [40, webhook], [15, anyFault], [90, settling]], 5);
  const story = fc.tuple(fc.array(release, { minLength: 2, maxLength: 3 }), afterwards);
  return fc.record({ setup: setups, story: story.map((parts) => parts.flat(2)), order: maybe(50, order) });
}

const oneAtATime = fc.record({
  steps: stepsOf({ ...stepSetup, approval: flag(15), soak: flag(10) }),
  ...setup,
  rollback: flag(15),
  finish: flag(40),
  createInOrder: flag(15),
  pinned: flag(40),
});

// prettier-ignore
export const RELEASE_KINDS: Record<string, [number, fc.Arbitrary<unknown>]> = {
  pipelineQueues: [3, staggered()],
  pipeline: [1, kind(pipelined, [[85, busyCommit], [85, webhook], [35, approval], [10, trouble], [25, anyFault], [95, progress]], 6)],
  pipelineChanges: [2, kind(pipelined, [[80, change], [70, notice], [30, approval], [30, trouble], [25, anyFault], [90, progress]], 6)],
  pipelineControls: [2, kind(pipelined, [[55, busyCommit], [10, change], [65, webhook], [15, disturbance], [75, pipelineControl], [20, anyFault], [90, progress]], 6)],
  pipelineSwitch: [1, kind(switching, [[55, busyCommit], [15, change], [65, notice], [35, move('switchMode')], [10, trouble], [35, pipelineControl], [15, anyFault], [90, progress]], 6)],
  pipelineReturns: [1, returning(pipelined, pipelineControl)],
  returns: [2, returning(oneAtATime, control)],
};
