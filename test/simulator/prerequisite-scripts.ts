/** The kinds of random script with prerequisites. */
import fc from 'fast-check';
import { among, disturbance, flag, kind, maybe, move, notice, progress, race, trouble } from './choices.ts';
import { NAMES } from './git.ts';
import { dropping, finishing, laneChange, laneControl, laneFault, laneSetup, regroup } from './lane-scripts.ts';

/** An Application requires only those before it, so the order can be kept until one of them changes its step. */
export function requiring(scripts, percentOnPlatform = 0) {
  const pair = fc.tuple(fc.nat(NAMES.length - 1), fc.nat(NAMES.length - 1), flag(percentOnPlatform));
  return fc
    .tuple(scripts, fc.array(pair, { minLength: 1, maxLength: 3 }))
    .map(([script, pairs]: [{ setup }, never]) => {
      const sizes = script.setup.steps.reduce((sum, { size }) => sum + size, 0);
      const count = Math.min(sizes, NAMES.length);
      const requires = pairs.map(([a, b, onPlatform]) => {
        const dependant = 1 + (a % (count - 1));
        return onPlatform ? [a % count, 'platform'] : [dependant, b % dependant];
      });
      return { ...script, setup: { ...script.setup, requires } };
    });
}

const someLanes = { ...laneSetup, lanes: maybe(70, laneSetup.lanes), layout: maybe(30, among('stable', 'values')) };
const setups = fc.record({ ...someLanes, pipeline: flag(20) });
const withPlatform = fc.record({ ...someLanes, pipeline: flag(20), plainPlatform: flag(50) });
const regrouped = fc.record({ ...laneSetup, lanesOff: flag(40) });
const platform = move('platform', { failSync: flag(25), sicken: flag(35) });

// prettier-ignore
export const PREREQUISITE_KINDS: Record<string, [number, fc.Arbitrary<unknown>]> = {
  prerequisites: [3, requiring(kind(setups, [[60, laneChange], [55, notice], [30, trouble], [35, laneControl], [25, laneFault], [90, progress]], 4))],
  prerequisitesOutside: [2, requiring(kind(withPlatform, [[70, race], [50, notice], [35, platform], [10, disturbance], [15, laneControl], [20, laneFault], [90, progress]], 4), 70)],
  prerequisiteFinishing: [1, requiring(finishing())],
  prerequisiteDropping: [1, requiring(dropping())],
  prerequisiteRegrouping: [1, requiring(kind(regrouped, [[50, laneChange], [50, notice], [20, laneControl], [20, laneFault], [60, regroup], [90, progress]], 4))],
};
