import { expect } from 'chai';
import { mock } from 'node:test';
import { play, type Script } from '../../simulator/play.ts';

describe('a script of the simulator', () => {
  afterEach(() => mock.restoreAll());

  it('has the same story on a machine that keeps stalling', async () => {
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
