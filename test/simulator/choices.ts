/** The random moves and setups that scripts are made of. Every choice shrinks towards its absence, so a minimal script names only what matters. */
import fc from 'fast-check';
import { APPS, SETS, ROLLOUTS } from './api-server.ts';
import { FLAWS, NAMES } from './git.ts';
import { MILESTONES } from './moves.ts';
import { FAULTS, WRITE_KINDS } from './network.ts';

export const among = fc.constantFrom;
/** Present in `percent` of all cases. */
export const maybe = (percent: number, arbitrary) =>
  fc.oneof(
    { withCrossShrink: true },
    { weight: 100 - percent, arbitrary: fc.constant(undefined) },
    { weight: percent, arbitrary },
  );
export const flag = (percent: number) => maybe(percent, fc.constant(true));
const CHOICES = new Map<fc.Arbitrary<unknown>, fc.Arbitrary<unknown>[]>();
export const choicesOf = (arbitrary: fc.Arbitrary<unknown>) => CHOICES.get(arbitrary) ?? [arbitrary];
export function weighted(table: [number, fc.Arbitrary<unknown>][]) {
  const choice = fc.oneof(...table.map(([weight, arbitrary]) => ({ weight, arbitrary })));
  CHOICES.set(
    choice,
    table.flatMap(([, arbitrary]) => choicesOf(arbitrary)),
  );
  return choice;
}
export const move = (name: string, parameters = {}) =>
  fc.record({ do: fc.constant(name), ...parameters }, { noNullPrototype: true });

export const app = fc.oneof(fc.nat(1), fc.nat(NAMES.length - 1));
export const step = fc.integer({ min: 1, max: 3 });
const shuffle = fc.noShrink(fc.integer({ min: 2, max: 9999 }));
export const order = maybe(70, fc.oneof({ withCrossShrink: true }, fc.constant(1), shuffle, shuffle, shuffle));
const flaw = maybe(28, among(...FLAWS, 'degraded', 'badHook'));
export const second = flag(35);
const maxUpdate = maybe(60, among(1, 1, 1, 1, 1, 2, '50%', 0));

export const only = maybe(45, fc.uniqueArray(app, { maxLength: 4 }));

export const race = weighted([
  [10, move('commit', { flaw, only, second, extra: flag(12), platform: flag(65) })],
  [3, move('revert', { second })],
  [2, move('forcePush', { second })],
  [4, move('template', { flaw, inert: flag(20), back: flag(35) })],
]);

export const change = weighted([
  [12, race],
  [2, move('element', { app, flaw })],
  [1, move('restep', { app, step })],
  [2, move('join', { step })],
  [1, move('leave', { app, count: maybe(40, among(2, 3, 7)) })],
  [1, move('restore')],
  [1, move('maxUpdate', { step, maxUpdate })],
]);

export const notice = weighted([
  [1, move('webhook')],
  [2, move('refresh', { app, how: maybe(40, among('cached', 'asked')) })],
]);

export const disturbance = weighted([
  [4, move('drift', { app })],
  [3, move('sicken', { app })],
  [1, move('restartPods', { app })],
  [3, move('failSync', { app, at: among('apply', 'hook'), times: maybe(50, fc.constant(6)) })],
  [7, move('syncByHand', { app, to: maybe(70, among('release', 1, 2)), kind: maybe(30, among('partial', 'dryRun')) })],
  [1, move('terminate', { app })],
  [1, move('editSpec', { app })],
  [1, move('deleteApplication', { app, orphan: flag(40) })],
]);

export const confirmation = move('confirmDeletion', { request: flag(50) });

export const trouble = weighted([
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
export const fault = weighted([
  [3, move('kill')],
  [2, move('lag', { app })],
  [
    6,
    move('fault', { fault: among(...FAULTS), on: among(...WRITE_KINDS), skip: maybe(50, fc.nat(4)), blind: flag(40) }),
  ],
  [4, move('stall', { actor, app, runs: maybe(60, among(2, 3, 4)) })],
  [2, move('midReconcile', { calls: fc.nat(8), move: fc.oneof(change, notice, trouble) })],
]);

export const attempt = flag(35);
/** What lets an Application past the order or a gate. */
export const exception = weighted([
  [6, move('approve', { step: maybe(40, step), attempt })],
  [3, move('promote', { app, step: maybe(40, step), attempt, revisions: maybe(40, among('release', 'newest')) })],
  [2, move('skip', { app, attempt })],
  [1, move('look')],
]);

/** What stops a release, or sets it going again. */
export const stopOrResume = weighted([
  [4, move('retry', { attempt })],
  [1, move('retryRollback', { attempt })],
  [1, move('redeploy', { attempt })],
  [2, move('abort', { attempt })],
  [4, move('rollback', { attempt })],
]);

export const pauseOrHold = weighted([
  [1, move('pause')],
  [1, move('resume')],
  [1, move('hold', { app })],
  [1, move('unhold')],
]);

export const platform = move('platform', { failSync: flag(25) });

export const control = weighted([
  [11, exception],
  [10, stopOrResume],
  [8, pauseOrHold],
  [1, move('monitoringOutage')],
  [1, platform],
]);

export const shortProgress = weighted([
  [4, move('run', { steps: fc.integer({ min: 1, max: 20 }), order })],
  [6, move('run', { until: among(...Object.keys(MILESTONES)), app: maybe(40, app), order })],
]);

export const progress = weighted([
  [7, shortProgress],
  [2, move('run', { steps: fc.integer({ min: 1, max: 80 }), order })],
  [1, move('run', { order })],
  [1, move('rest', { order })],
]);

export const stepSetup = { size: among(1, 1, 1, 2, 2, 3), maxUpdate };
export const stepsOf = (fields) => fc.array(fc.record(fields), { minLength: 2, maxLength: 3 });
export const setup = {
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
export const plain = fc.record({ steps: stepsOf(stepSetup), ...setup, skewSeconds: maybe(20, among(-90, 90)) });
export const gates = {
  approval: flag(20),
  soak: flag(25),
  check: flag(20),
  deadline: flag(15),
  maxFailures: maybe(20, among(1)),
};
export const governed = fc.record({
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
export const dependant = fc.record({
  steps: stepsOf(stepSetup),
  ...setup,
  finish: flag(50),
  dependsOn: fc.constant(true),
});

export const pinned = fc.record({
  steps: stepsOf({ ...stepSetup, approval: flag(20), soak: flag(10) }),
  ...setup,
  finish: flag(20),
  pinned: among(true, true, true, false),
});

/** A turn is a few moves and then some progress. Each kind of script has its own chances, in percent, for each move. */
export function turns(chances: [number, fc.Arbitrary<unknown>][], maxLength: number) {
  const turn = fc.tuple(...chances.map(([percent, arbitrary]) => maybe(percent, arbitrary)));
  return fc.array(turn, { maxLength, size: 'max' });
}

/** Most scripts start with a release in flight. */
export function kind(setups, chances: [number, fc.Arbitrary<unknown>][], maxTurns = 8) {
  const opening = maybe(80, fc.tuple(race, notice, shortProgress));
  return fc.record({
    setup: setups,
    early: flag(8),
    opening,
    story: turns(chances, maxTurns),
    order: maybe(50, order),
  });
}
