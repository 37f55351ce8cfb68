/** The kinds of random script with lanes. */
import fc from 'fast-check';
import {
  among,
  app,
  change,
  confirmation,
  control,
  disturbance,
  exception,
  fault,
  flag,
  gates,
  kind,
  maybe,
  move,
  notice,
  order,
  pauseOrHold,
  progress,
  race,
  second,
  setup,
  shortProgress,
  stepSetup,
  stepsOf,
  trouble,
  turns,
  weighted,
} from './choices.ts';
import { FLAWS } from './git.ts';
import { FAULTS } from './network.ts';
import { approval, pipelineControl, rollbackTo } from './release-scripts.ts';

const lane = fc.nat(2);
/** A pause or a hold without a lane is the set's. Any other control without one goes to the first lane. */
const inLane = (controls) => fc.tuple(controls, maybe(70, lane)).map(([one, index]) => ({ ...one, lane: index }));

const laneSteps = stepsOf({ ...stepSetup, ...gates, size: among(2, 2, 3, 4), waves: flag(25) });
export const laneSetup = {
  ...setup,
  steps: laneSteps,
  lanes: among(2, 2, 3),
  layout: maybe(35, among('byLane', 'stable', 'values')),
  rollback: flag(25),
  rollbackAfter: flag(30),
  finish: flag(25),
  createInOrder: flag(15),
  pinned: flag(25),
};
const laned = fc.record(laneSetup);
const pipelined = fc.record({ ...laneSetup, pipeline: fc.constant(true) });
const regrouped = fc.record({ ...laneSetup, lanesOff: flag(45), pipeline: flag(20) });
const apart = fc.record({ ...laneSetup, layout: fc.constant('byLane'), pipeline: flag(25) });

const laneCommit = move('commit', {
  lanes: fc.uniqueArray(lane, { maxLength: 2 }),
  flaw: maybe(35, among(...FLAWS)),
  second,
});
export const laneChange = fc.oneof(laneCommit, change);
export const laneFault = weighted([
  [6, fault],
  [
    2,
    move('fault', {
      fault: among(...FAULTS.slice(0, -1)),
      on: among('lane', 'rollout'),
      skip: maybe(60, fc.nat(3)),
      blind: flag(40),
    }),
  ],
  [
    1,
    move('stall', { actor: among('lane x', 'lane y', 'set', 'watch lanerollouts'), runs: maybe(60, among(2, 3, 4)) }),
  ],
]);
export const laneControl = inLane(fc.oneof({ weight: 12, arbitrary: control }, { weight: 1, arbitrary: rollbackTo }));
export const regroup = weighted([
  [4, move('switchLanes')],
  [2, move('switchLaneLabel')],
  [5, move('relabel', { app, to: fc.nat(3) })],
]);
const settling = fc.oneof(move('run', { order }), move('rest', { order }), progress);
const webhook = move('webhook');

/** Applications of several lanes are dropped, confirmed and restored. */
export function dropping() {
  const leave = move('leave', { app, count: among(1, 2, 3, 3, 7) });
  // prettier-ignore
  const story = turns([[35, inLane(pauseOrHold)], [60, leave], [25, laneFault], [70, settling], [50, confirmation], [30, move('restore')], [30, laneChange], [15, regroup], [80, settling]], 4);
  const setups = fc.record({ ...laneSetup, reverse: flag(40), pipeline: flag(20) });
  return fc.record({ setup: setups, story, order: maybe(50, order) });
}

/** Under `Finish`, a git generator gets commits while a release is under way, and people step in. */
export function finishing() {
  const always = fc.constant(true);
  const setups = fc.record({ ...laneSetup, lanes: maybe(70, laneSetup.lanes), finish: always, gitGenerator: always });
  const generated = fc.oneof(move('element', { app }), move('element', { app }), change);
  // prettier-ignore
  const busy = turns([[45, laneCommit], [55, inLane(exception)], [20, laneControl], [35, laneCommit], [60, generated], [40, notice], [15, trouble], [15, laneFault], [70, shortProgress]], 3);
  const story = fc.tuple(race, webhook, shortProgress, busy).map((parts) => parts.flat(2));
  return fc.record({ setup: setups, story, order: maybe(50, order) });
}

// prettier-ignore
export const LANE_KINDS: Record<string, [number, fc.Arbitrary<unknown>]> = {
  lanes: [3, kind(laned, [[55, laneChange], [55, notice], [30, trouble], [45, laneControl], [30, laneFault], [90, progress]], 5)],
  lanePipelines: [1, kind(pipelined, [[70, laneChange], [70, webhook], [30, inLane(approval)], [15, disturbance], [40, inLane(pipelineControl)], [20, laneFault], [90, progress]], 4)],
  laneOutages: [1, kind(apart, [[40, move('loseBranch')], [70, fc.oneof(laneCommit, race)], [70, notice], [20, laneControl], [15, laneFault], [90, progress]], 4)],
  finishing: [1, finishing()],
  laneDropping: [1, dropping()],
  regrouping: [3, kind(regrouped, [[40, laneChange], [45, notice], [15, trouble], [30, laneControl], [50, settling], [35, laneFault], [70, regroup], [90, settling]], 4)],
};
