/** The kinds of random script. */
import fc from 'fast-check';
import {
  among,
  app,
  attempt,
  change,
  choicesOf,
  confirmation,
  control,
  dependant,
  disturbance,
  exception,
  fault,
  flag,
  gates,
  governed,
  kind,
  maybe,
  move,
  notice,
  order,
  pauseOrHold,
  pinned,
  plain,
  platform,
  progress,
  race,
  second,
  setup,
  shortProgress,
  step,
  stepSetup,
  stepsOf,
  stopOrResume,
  trouble,
  turns,
  weighted,
} from './choices.ts';
import { CASCADES } from './garbage-collector.ts';
import { LANE_KINDS, laneSetup } from './lane-scripts.ts';
import { PREREQUISITE_KINDS, requiring } from './prerequisite-scripts.ts';
import { RELEASE_KINDS } from './release-scripts.ts';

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

const inWaves = fc.record({
  steps: stepsOf({ ...stepSetup, ...gates, size: among(2, 2, 3), waves: flag(80) }),
  ...setup,
  rollback: flag(20),
  finish: flag(20),
  pinned: flag(20),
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
  waves: [2, kind(inWaves, [[40, change], [50, notice], [30, trouble], [30, control], [30, fault], [90, progress]], 5)],
  redropping: [1, redropping()],
  resuming: [1, resuming()],
  monorepo: [4, monorepo()],
  deleting: [3, deleting()],
  narrow: [4, narrow(plain)],
  narrowPolicy: [2, narrow(governed)],
  pipelineDeleting: [1, deleting({ pipeline: fc.constant(true) })],
  ...RELEASE_KINDS,
  ...LANE_KINDS,
  ...PREREQUISITE_KINDS,
  prerequisiteDeleting: [1, requiring(deleting({ steps: laneSetup.steps, lanes: maybe(50, laneSetup.lanes) }))],
  laneDeleting: [1, deleting({ steps: laneSetup.steps, lanes: laneSetup.lanes })],
};

/** Scripts of these kinds, each as often as its weight says. */
export function scriptsOf(kinds = Object.keys(KINDS)) {
  return weighted(kinds.map((name) => KINDS[name])).map(({ opening, story, ...script }) => {
    const moves = [opening, ...story].flat().filter(Boolean);
    return JSON.parse(JSON.stringify({ ...script, moves }));
  });
}
