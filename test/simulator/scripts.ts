/** Random scripts. Every choice shrinks towards its absence, so a minimal script names only what matters. */
import fc from 'fast-check';
import { APPS, SETS, ROLLOUTS } from './api-server.ts';
import { CASCADES } from './garbage-collector.ts';
import { FLAWS, NAMES } from './git.ts';
import { MILESTONES } from './moves.ts';
import { FAULTS, WRITE_KINDS } from './network.ts';

const among = fc.constantFrom;
/** Present in `percent` of all cases. */
const maybe = (percent: number, arbitrary) =>
  fc.oneof(
    { withCrossShrink: true },
    { weight: 100 - percent, arbitrary: fc.constant(undefined) },
    { weight: percent, arbitrary },
  );
const flag = (percent: number) => maybe(percent, fc.constant(true));
const CHOICES = new Map<fc.Arbitrary<unknown>, fc.Arbitrary<unknown>[]>();
const choicesOf = (arbitrary: fc.Arbitrary<unknown>) => CHOICES.get(arbitrary) ?? [arbitrary];
function weighted(table: [number, fc.Arbitrary<unknown>][]) {
  const choice = fc.oneof(...table.map(([weight, arbitrary]) => ({ weight, arbitrary })));
  CHOICES.set(
    choice,
    table.flatMap(([, arbitrary]) => choicesOf(arbitrary)),
  );
  return choice;
}
const move = (name: string, parameters = {}) =>
  fc.record({ do: fc.constant(name), ...parameters }, { noNullPrototype: true });

const app = fc.oneof(fc.nat(1), fc.nat(NAMES.length - 1));
const step = fc.integer({ min: 1, max: 3 });
const shuffle = fc.noShrink(fc.integer({ min: 2, max: 9999 }));
const order = maybe(70, fc.oneof({ withCrossShrink: true }, fc.constant(1), shuffle, shuffle, shuffle));
const flaw = maybe(28, among(...FLAWS, 'degraded', 'badHook'));
const second = flag(35);
const maxUpdate = maybe(60, among(1, 1, 1, 1, 1, 2, '50%', 0));

const only = maybe(45, fc.uniqueArray(app, { maxLength: 4 }));

const race = weighted([
  [10, move('commit', { flaw, only, second, extra: flag(12), platform: flag(65) })],
  [3, move('revert', { second })],
  [2, move('forcePush', { second })],
  [4, move('template', { flaw, inert: flag(20), back: flag(35) })],
]);

const change = weighted([
  [12, race],
  [2, move('element', { app, flaw })],
  [1, move('restep', { app, step })],
  [2, move('join', { step })],
  [1, move('leave', { app, count: maybe(40, among(2, 3, 7)) })],
  [1, move('restore')],
  [1, move('maxUpdate', { step, maxUpdate })],
]);

const notice = weighted([
  [1, move('webhook')],
  [2, move('refresh', { app, how: maybe(40, among('cached', 'asked')) })],
]);

const disturbance = weighted([
  [4, move('drift', { app })],
  [3, move('sicken', { app })],
  [1, move('restartPods', { app })],
  [3, move('failSync', { app, at: among('apply', 'hook'), times: maybe(50, fc.constant(6)) })],
  [7, move('syncByHand', { app, to: maybe(70, among('release', 1, 2)), kind: maybe(30, among('partial', 'dryRun')) })],
  [1, move('terminate', { app })],
  [1, move('editSpec', { app })],
  [1, move('deleteApplication', { app, orphan: flag(40) })],
]);

const confirmation = move('confirmDeletion', { request: flag(50) });

const trouble = weighted([
  [10, disturbance],
  [2, move('window', { app })],
  [1, move('deleteRollout')],
  [1, move('breakGenerator')],
  [1, confirmation],
  [1, move('gitOutage')],
  [1, move('failRendering', { times: maybe(50, among(3, 100)) })],
  [2, move('wait', { seconds: among(5, 60, 660) })],
]);

const actor = among(
  'controller',
  'controller',
  `watch ${APPS}`,
  'sync',
  'compare',
  'start',
  'network',
  'monitoring',
  'renderer',
  'platform',
  'collector',
  ...[APPS, SETS, ROLLOUTS].map((plural) => `watch ${plural}`),
);
const fault = weighted([
  [3, move('kill')],
  [2, move('lag', { app })],
  [
    6,
    move('fault', { fault: among(...FAULTS), on: among(...WRITE_KINDS), skip: maybe(50, fc.nat(4)), blind: flag(40) }),
  ],
  [4, move('stall', { actor, app, runs: maybe(60, among(2, 3, 4)) })],
  [2, move('midReconcile', { calls: fc.nat(8), move: fc.oneof(change, notice, trouble) })],
]);

const attempt = flag(35);
/** What lets an Application past the order or a gate. */
const exception = weighted([
  [6, move('approve', { step: maybe(40, step), attempt })],
  [3, move('promote', { app, step: maybe(40, step), attempt, revisions: maybe(40, among('release', 'newest')) })],
  [2, move('skip', { app, attempt })],
  [1, move('look')],
]);

/** What stops a release, or sets it going again. */
const stopOrResume = weighted([
  [4, move('retry', { attempt })],
  [1, move('retryRollback', { attempt })],
  [1, move('redeploy', { attempt })],
  [2, move('abort', { attempt })],
  [4, move('rollback', { attempt })],
]);

const pauseOrHold = weighted([
  [1, move('pause')],
  [1, move('resume')],
  [1, move('hold', { app })],
  [1, move('unhold')],
]);

const platform = move('platform', { failSync: flag(25) });

const control = weighted([
  [11, exception],
  [10, stopOrResume],
  [8, pauseOrHold],
  [1, move('monitoringOutage')],
  [1, platform],
]);

const shortProgress = weighted([
  [4, move('run', { steps: fc.integer({ min: 1, max: 20 }), order })],
  [6, move('run', { until: among(...Object.keys(MILESTONES)), app: maybe(40, app), order })],
]);

const progress = weighted([
  [7, shortProgress],
  [2, move('run', { steps: fc.integer({ min: 1, max: 80 }), order })],
  [1, move('run', { order })],
  [1, move('rest', { order })],
]);

const stepSetup = { size: among(1, 1, 1, 2, 2, 3), maxUpdate };
const stepsOf = (fields) => fc.array(fc.record(fields), { minLength: 2, maxLength: 3 });
const setup = {
  adopted: flag(80),
  hooks: flag(50),
  prune: flag(50),
  selfHeal: flag(50),
  retries: maybe(80, among(0, 0, 1)),
  layout: maybe(30, among('stable', 'values')),
  gitGenerator: flag(15),
  alone: flag(15),
  reverse: flag(10),
  scale: maybe(25, among(200, 1_000, 5_000)),
};
const plain = fc.record({ steps: stepsOf(stepSetup), ...setup, skewSeconds: maybe(20, among(-90, 90)) });
const gates = {
  approval: flag(20),
  soak: flag(25),
  check: flag(20),
  deadline: flag(15),
  maxFailures: maybe(20, among(1)),
};
const governed = fc.record({
  steps: stepsOf({ ...stepSetup, ...gates }),
  ...setup,
  rollback: flag(35),
  rollbackAfter: flag(30),
  protect: flag(10),
  finish: flag(25),
  createInOrder: flag(20),
  dependsOn: flag(8),
  pinned: flag(30),
});
const dependant = fc.record({ steps: stepsOf(stepSetup), ...setup, finish: flag(50), dependsOn: fc.constant(true) });

const pinned = fc.record({
  steps: stepsOf({ ...stepSetup, approval: flag(20), soak: flag(10) }),
  ...setup,
  finish: flag(20),
  pinned: among(true, true, true, false),
});

/** A turn is a few moves and then some progress. Each kind of script has its own chances, in percent, for each move. */
function turns(chances: [number, fc.Arbitrary<unknown>][], maxLength: number) {
  const turn = fc.tuple(...chances.map(([percent, arbitrary]) => maybe(percent, arbitrary)));
  return fc.array(turn, { maxLength, size: 'max' });
}

/** Most scripts start with a release in flight. */
function kind(setups, chances: [number, fc.Arbitrary<unknown>][], maxTurns = 8) {
  const opening = maybe(80, fc.tuple(race, notice, shortProgress));
  return fc.record({
    setup: setups,
    early: flag(8),
    opening,
    story: turns(chances, maxTurns),
    order: maybe(50, order),
  });
}

/** Only a few kinds of move, all as likely, so that rare ones meet and repeat. */
function narrow(setups) {
  const moves = [change, trouble, trouble, fault, control].flatMap(choicesOf);
  return fc.noShrink(fc.array(among(...moves), { minLength: 2, maxLength: 4 })).chain((few) => {
    const one = fc.oneof(...few);
    return kind(setups, [
      [90, one],
      [40, one],
      [15, race],
      [30, notice],
      [90, progress],
    ]);
  });
}

/** The same Applications are dropped, confirmed and restored, round after round, with other things in between. */
function redropping() {
  const between = turns(
    [
      [25, pauseOrHold],
      [15, fault],
      [10, change],
      [20, progress],
    ],
    1,
  );
  const settling = maybe(85, fc.oneof(move('run', { order }), progress));
  return fc.noShrink(move('leave', { app, count: among(2, 3, 3, 7) })).chain((leave) => {
    const stages = [fc.constant(leave), confirmation, move('restore')];
    const played = stages.flatMap((stage) => [between, maybe(90, stage), settling]);
    // During a pause a confirmed deletion waits, so the very same Applications come back.
    const round = fc.tuple(maybe(50, move('pause')), ...played, maybe(85, move('resume')), settling);
    const story = fc.array(round, { minLength: 1, maxLength: 3 }).map((rounds) => rounds.flat(2));
    return fc.record({ setup: plain, story, order: maybe(50, order) });
  });
}

/** An exception is made, the release is stopped, and then it is set going again. */
function resuming() {
  const settling = maybe(90, fc.oneof(move('run', { order }), move('rest', { order }), progress));
  const stop = fc.oneof(move('abort', { attempt }), move('rollback', { attempt }));
  const resume = fc.oneof(move('retry', { attempt }), move('retry', { attempt }), move('redeploy', { attempt }));
  const stages = [fc.tuple(race, notice), exception, stop, resume];
  const story = fc.tuple(...stages.flatMap((stage) => [maybe(15, fc.oneof(fault, control)), stage, settling]));
  return fc.record({ setup: governed, story, order: maybe(50, order) });
}

/** In a monorepo, most commits change one Application or none. They come after a stop, or around an approval. */
function monorepo() {
  const elsewhere = move('commit', { only: fc.uniqueArray(app, { maxLength: 1 }), second, extra: flag(20) });
  const settling = maybe(90, fc.oneof(move('run', { order }), progress));
  const decision = fc.oneof(
    move('abort'),
    move('rollback'),
    move('rollback'),
    move('approve', { step: maybe(60, step) }),
  );
  const setups = fc.record({
    steps: stepsOf({ ...stepSetup, approval: flag(40), soak: flag(10) }),
    ...setup,
    rollback: flag(30),
    rollbackAfter: flag(40),
    finish: flag(15),
    pinned: flag(40),
  });
  // prettier-ignore
  const busy = turns([[80, elsewhere], [15, change], [60, notice], [10, trouble], [15, control], [15, fault], [90, progress]], 4);
  const story = fc.tuple(
    race,
    notice,
    maybe(40, elsewhere),
    settling,
    decision,
    settling,
    busy,
    maybe(50, decision),
    busy,
  );
  return fc.record({ setup: setups, story: story.map((parts) => parts.flat(2)), order: maybe(50, order) });
}

/** The set is deleted in any state, and may be made again. */
function deleting(mode = {}) {
  const guards = { reverse: flag(45), protect: flag(30), alone: flag(40) };
  const setups = fc.record({ steps: stepsOf(stepSetup), ...setup, ...guards, ...mode });
  // prettier-ignore
  const [before, after] = [
    turns([[25, change], [30, notice], [10, trouble], [70, pauseOrHold], [15, fault], [90, fc.oneof(move('run', { order }), progress)]], 3),
    turns([[10, change], [10, trouble], [35, pauseOrHold], [20, confirmation], [15, move('recreateSet')], [30, fault], [90, progress]], 4),
  ];
  const deletion = fc.tuple(maybe(35, fault), move('deleteSet', { cascade: among(...CASCADES) }), maybe(80, progress));
  const story = fc.tuple(before, deletion, after).map((parts) => parts.flat(2));
  return fc.record({ setup: setups, early: flag(8), story, order: maybe(60, order) });
}

const which = maybe(60, fc.nat(3));
const rollbackTo = move('rollbackTo', { back: maybe(50, fc.nat(2)), step: maybe(50, step), attempt });
const approval = move('approve', { step: maybe(60, step), which: maybe(50, fc.nat(3)), attempt });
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
const pipelineControl = weighted([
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
  steps: stepsOf({ ...stepSetup, ...gates, approval: flag(35), deadline: flag(6), maxFailures: maybe(10, among(1)) }),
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
export const KINDS: Record<string, [number, fc.Arbitrary<unknown>]> = {
  changes: [3, kind(plain, [[55, change], [60, notice], [45, trouble], [45, fault], [85, progress]])],
  races: [3, kind(plain, [[80, race], [50, notice], [20, fault], [95, shortProgress]])],
  disturbances: [2, kind(plain, [[25, race], [40, notice], [90, disturbance], [25, fault], [85, progress]])],
  faults: [2, kind(plain, [[45, race], [50, notice], [90, fault], [50, fault], [95, shortProgress]])],
  controls: [3, kind(plain, [[30, change], [40, notice], [20, trouble], [85, control], [25, fault], [90, progress]])],
  policy: [5, kind(governed, [[35, change], [45, notice], [30, trouble], [50, control], [30, fault], [90, progress]])],
  dependsOn: [2, kind(dependant, [[75, race], [50, notice], [25, platform], [10, control], [20, fault], [90, progress]])],
  exceptions: [3, kind(fc.oneof(plain, governed), [[12, race], [20, notice], [15, disturbance], [55, exception], [25, pauseOrHold], [75, stopOrResume], [15, fault], [90, progress]])],
  pinning: [4, kind(pinned, [[45, change], [60, notice], [15, move('switchPinning')], [35, trouble], [35, control], [25, fault], [90, progress]])],
  redropping: [1, redropping()],
  resuming: [1, resuming()],
  monorepo: [4, monorepo()],
  deleting: [3, deleting()],
  narrow: [4, narrow(plain)],
  narrowPolicy: [2, narrow(governed)],
  pipelineQueues: [3, staggered()],
  pipeline: [1, kind(pipelined, [[85, busyCommit], [85, webhook], [35, approval], [10, trouble], [25, anyFault], [95, progress]], 6)],
  pipelineChanges: [2, kind(pipelined, [[80, change], [70, notice], [30, approval], [30, trouble], [25, anyFault], [90, progress]], 6)],
  pipelineControls: [2, kind(pipelined, [[55, busyCommit], [10, change], [65, webhook], [15, disturbance], [75, pipelineControl], [20, anyFault], [90, progress]], 6)],
  pipelineSwitch: [1, kind(switching, [[55, busyCommit], [15, change], [65, notice], [35, move('switchMode')], [10, trouble], [35, pipelineControl], [15, anyFault], [90, progress]], 6)],
  pipelineDeleting: [1, deleting({ pipeline: fc.constant(true) })],
  pipelineReturns: [1, returning(pipelined, pipelineControl)],
  returns: [2, returning(oneAtATime, control)],
};

/** Scripts of these kinds, each as often as its weight says. */
export function scriptsOf(kinds = Object.keys(KINDS)) {
  return weighted(kinds.map((name) => KINDS[name])).map(({ opening, story, ...script }) => {
    const moves = [opening, ...story].flat().filter(Boolean);
    return JSON.parse(JSON.stringify({ ...script, moves }));
  });
}
