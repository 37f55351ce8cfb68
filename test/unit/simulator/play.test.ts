import { expect } from 'chai';
import { mock } from 'node:test';
import { play, type Script } from '../../simulator/play.ts';
import { commit, webhook } from './regressions/moves.ts';

describe('a run of the simulator', () => {
  afterEach(() => mock.restoreAll());

  it('the same script always tells the same story', async () => {
    const script = { setup: { steps: [{ size: 2 }, { size: 2 }], hooks: true }, moves: [commit, webhook], order: 7 };
    const [first, again, shuffled] = [await play(script), await play(script), await play({ ...script, order: 8 })];
    expect(again.clock.story()).to.equal(first.clock.story());
    expect(shuffled.clock.story()).not.to.equal(first.clock.story());
  });

  it('a script tells the same story on a machine that keeps stalling', async () => {
    const script: Script = {
      setup: { steps: [{ size: 2, maxUpdate: 1 }, { size: 1 }, { size: 2 }], scale: 1000 },
      order: 5707,
      moves: [{ do: 'commit' }, { do: 'refresh', app: 0 }, { do: 'run', steps: 14 }, { do: 'leave', app: 2 }],
    };
    const usual = (await play(script)).clock.story();
    let now = performance.now();
    mock.method(performance, 'now', () => (now += 50));
    expect((await play(script)).clock.story()).to.equal(usual);
  });
});
