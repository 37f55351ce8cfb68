import { expect } from 'chai';
import { setImmediate as turn } from 'node:timers/promises';
import { ApplicationWriter } from '../../../controller/reconcile/applications/writer.ts';
import { WriteTurns } from '../../../controller/reconcile/lanes/write-turns.ts';

const ignoring = new Proxy({}, { get: () => () => undefined });

describe("the writes of a set's lanes", () => {
  let now, turns, woken, sent;

  /** Resolves, once the writes have been sent, to `dueAt`: the promise of the lane's next reconcile. */
  async function write(lane: string, count: number, kind = 'sync') {
    const world = {
      ...{ now: () => now, applications: ignoring, log: ignoring, metrics: ignoring },
      writeTurn: turns.of(lane, () => woken.push(lane)),
    };
    const patch = () => new Promise((resolve) => sent.push({ lane, accept: () => resolve({ metadata: {} }) }));
    const writes = Array.from({ length: count }, (_, at) => ({
      kind,
      live: { name: `${lane}${at}`, resourceVersion: '1' },
      patch: {},
    }));
    const dueAt = new ApplicationWriter(world, { patch }).write({ metadata: { name: 'fleet' } }, writes);
    await turn();
    return { dueAt };
  }

  const sentBy = (lane: string) => sent.filter((one) => one.lane === lane);

  async function finish(lane: string) {
    for (const { accept } of sentBy(lane)) accept();
    await turn();
  }

  beforeEach(async () => {
    [now, woken, sent] = [0, [], []];
    turns = new WriteTurns(() => now);
    for (const lane of 'abcd') await write(lane, 30);
  });

  it('tell a lane whether it waits, until it has had its turn', async () => {
    const state = () => ['a', 'e'].map((lane) => turns.of(lane).isWaiting()).concat(turns.of('a').isContended());
    await write('e', 5);
    expect(state()).to.eql([false, true, true]);
    await finish('b');
    await write('e', 5);
    expect(state()).to.eql([false, false, false]);
  });

  it('are made by four lanes at a time, and the others are woken in order', async () => {
    for (const lane of 'ef') await write(lane, 5);
    expect(sent).to.have.length(120);
    await finish('b');
    expect(woken).to.eql(['e']);
    await write('e', 5);
    expect(sentBy('e')).to.have.length(5);
    await finish('e');
    expect(woken).to.eql(['e', 'f']);
  });

  it('keep the turn of a woken lane from one that comes later', async () => {
    await write('e', 5);
    await finish('a');
    await write('f', 5);
    await write('e', 5);
    expect([sentBy('e').length, sentBy('f').length]).to.eql([5, 0]);
  });

  it('pass on the turn of a lane that has nothing left to write', async () => {
    for (const lane of 'ef') await write(lane, 5);
    await finish('a');
    await write('e', 0);
    expect(woken).to.eql(['e', 'f']);
  });

  it('go on without a woken lane that hangs', async () => {
    await write('e', 5);
    const { dueAt } = await write('f', 5);
    await finish('a');
    now = await dueAt;
    expect(now).to.be.within(1, 10_000);
    await write('f', 5);
    expect(sentBy('f')).to.have.length(5);
  });

  it('are cut short while other lanes wait, and the lane is then woken for another turn after those', async () => {
    for (const lane of 'ef') await write(lane, 100);
    await finish('a');
    const { dueAt } = await write('e', 100);
    await finish('e');
    expect([sentBy('e').length, woken]).to.eql([25, ['e', 'f']]);
    expect(await dueAt).to.be.within(1, 10_000);
    await finish('b');
    expect(woken).to.eql(['e', 'f', 'e']);
  });

  it('are followed by a plan at once if no other lane waits', async () => {
    await finish('a');
    const { dueAt } = await write('e', 5, 'mark');
    await finish('e');
    expect([await dueAt, woken]).to.eql([now, []]);
  });

  it('are likely to wait only if the last ones needed a turn, and other lanes wait', () => {
    const [small, large] = ['small', 'large'].map((lane) => turns.of(lane, () => woken.push(lane)));
    const likely = () => [small.isLikelyToWait(), large.isLikelyToWait()];
    small.begin(2);
    large.begin(3);
    large.end();
    expect(likely()).to.eql([false, false]);
    turns.of('e').begin(5);
    expect(likely()).to.eql([false, true]);
  });

  it('need no turn if they are few, or end running syncs', async () => {
    await write('e', 2);
    await write('f', 10, 'terminate');
    expect([sentBy('e').length, sentBy('f').length]).to.eql([2, 10]);
  });
});
