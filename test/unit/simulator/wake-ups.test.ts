import { expect } from 'chai';
import { SET } from '../../simulator/design.ts';
import { make, type Move } from '../../simulator/moves.ts';
import { Simulation } from '../../simulator/simulation.ts';
import { stall } from './regressions/moves.ts';

/** How long after Argo CD's report of the change the set is due, in virtual milliseconds. */
async function delayAfter(change: Move, scale: number) {
  const simulation = new Simulation({ steps: [{ size: 1 }, { size: 1 }], scale });
  await simulation.rest(0, false);
  simulation.clock.now += 60_000;
  for (const move of [change, stall('start'), stall('controller')]) make(simulation, move);
  await simulation.run(0, () => false);
  return simulation.process.dueAt(SET) - simulation.clock.now;
}

describe("the controller's scheduler in the simulator", () => {
  it('delays a reconcile for mere progress by the scale, up to ten seconds', async () => {
    expect(await delayAfter({ do: 'restartPods' }, 1)).to.equal(0);
    expect(await delayAfter({ do: 'restartPods' }, 1_000)).to.be.within(1_000, 2_100);
    expect(await delayAfter({ do: 'restartPods' }, 50_000)).to.equal(10_000);
  });

  it('reconciles a busy set at once when an Application turns Degraded', async () => {
    expect(await delayAfter({ do: 'sicken' }, 1_000)).to.equal(0);
  });
});
