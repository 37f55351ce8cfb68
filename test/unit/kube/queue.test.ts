import { expect } from 'chai';
import { setImmediate as turn } from 'node:timers/promises';
import { WorkQueue } from '../../../controller/kube/queue.ts';
import { Semaphore } from '../../../controller/lib/semaphore.ts';
import { waitFor } from '../../../hack/stack/wait.ts';
import { recordingLog } from './recording-log.ts';

const HOUR = 3_600_000;

describe('the work queue', () => {
  let queue, passes, log;
  const begun = (count) => waitFor(`${count} passes`, () => passes.length >= count);
  const keys = () => passes.map(({ key }) => key);

  beforeEach(() => {
    [passes, log] = [[], recordingLog()];
    const process = (key) => new Promise((finish, fail) => passes.push({ key, finish, fail }));
    queue = new WorkQueue({ workers: 2, process, log, backoff: { firstMs: 1, maxMs: 4 } });
  });
  afterEach(() => void queue.stop());

  it('collects and merges keys until it starts, and then keeps to its workers', async () => {
    for (const key of ['a', 'b', 'a', 'c']) queue.add(key);
    await turn();
    expect(keys()).to.deep.equal([]);
    queue.start();
    await begun(2);
    expect(queue.stats()).to.include({ active: 2, depth: 1 });
    passes[0].finish();
    await begun(3);
    expect(keys()).to.deep.equal(['a', 'b', 'c']);
  });

  it("lends a suspended key's worker to others, and gives it the next one that is free", async () => {
    queue.start();
    for (const key of ['a', 'b', 'c', 'd']) queue.add(key);
    await begun(2);
    queue.suspend('a');
    queue.add('a');
    await begun(3);
    let resumed = false;
    void queue.resume('a').then(() => (resumed = true));
    await turn();
    expect(resumed).to.equal(false);
    passes[1].finish();
    await waitFor('a to resume', () => resumed);
    expect(keys()).to.deep.equal(['a', 'b', 'c']);
  });

  it('gives a key that is added during its pass exactly one more, afterwards', async () => {
    queue.start();
    queue.add('a');
    await begun(1);
    for (const key of ['a', 'a', 'b']) queue.add(key);
    await begun(2);
    passes[0].finish();
    await begun(3);
    passes[2].finish();
    await waitFor('the end of both passes', () => queue.stats().passes === 2);
    expect([keys(), queue.stats().depth]).to.deep.equal([['a', 'b', 'a'], 0]);
  });

  it('wakes a key at the earliest time that was asked for', async () => {
    queue.start();
    for (const delay of [HOUR, 1, HOUR]) queue.addAfter('a', delay);
    await begun(1);
    expect(keys()).to.deep.equal(['a']);
  });

  it('drops the timer of a key whose pass has begun earlier', async () => {
    queue.start();
    queue.add('a');
    queue.addAfter('a', 20);
    await turn();
    passes[0].finish();
    queue.addAfter('b', 40);
    await begun(2);
    expect(keys()).to.deep.equal(['a', 'b']);
  });

  it('does not wake a key whose delay is beyond a timer, or that was forgotten', async () => {
    queue.start();
    queue.addAfter('next-year', 8760 * HOUR);
    queue.addAfter('never', Infinity);
    queue.addAfter('gone', 1);
    queue.forget('gone');
    queue.addAfter('soon', 5);
    await begun(1);
    expect(keys()).to.deep.equal(['soon']);
  });

  it('doubles the wait after each failure up to a limit, and starts over after a success', async () => {
    queue.start();
    for (const [index, outcome] of ['fail', 'fail', 'fail', 'fail', 'finish', 'fail'].entries()) {
      if (index === 0 || index === 5) queue.add('a');
      await begun(index + 1);
      passes[index][outcome](new Error('no'));
    }
    await begun(7);
    expect(log.entries.map(({ retryInMs }) => retryInMs)).to.deep.equal([1, 2, 4, 4, 1]);
  });

  it('waits on stopping for the passes under way, and begins no other', async () => {
    queue.start();
    for (const key of ['a', 'b', 'c']) queue.add(key);
    await begun(2);
    let stopped = false;
    const stopping = queue.stop().then(() => (stopped = true));
    queue.add('d');
    passes[0].fail(new Error('no'));
    await turn();
    expect(stopped).to.equal(false);
    passes[1].finish();
    await stopping;
    await turn();
    expect(keys()).to.deep.equal(['a', 'b']);
  });
});

describe('request slots', () => {
  it('serve one caller after one of the 2,000 requests that another has waiting', async () => {
    const [slots, order] = [new Semaphore(4), []];
    let [running, most] = [0, 0];
    const request = (caller) =>
      slots.run(caller, async () => {
        order.push(caller);
        most = Math.max(most, ++running);
        await turn();
        running--;
      });
    await Promise.all([...Array(2004).fill('busy'), 'other'].map(request));
    expect([order.indexOf('other'), order.length, most, slots.waiting]).to.deep.equal([5, 2005, 4, 0]);
  });

  it('keep a caller to its share, so that another need not wait at all', async () => {
    const [slots, started, ends] = [new Semaphore(4, 2), [], []];
    const request = (caller) =>
      slots.run(caller, () => {
        started.push(caller);
        return new Promise((end) => ends.push(end));
      });
    for (const caller of ['busy', 'busy', 'busy', 'other', 'third', 'fourth']) void request(caller);
    expect(started).to.deep.equal(['busy', 'busy', 'other', 'third']);
    ends[2]();
    await turn();
    expect(started.slice(4)).to.deep.equal(['fourth']);
    ends[0]();
    await turn();
    expect([started.slice(5), slots.waiting]).to.deep.equal([['busy'], 0]);
  });

  it('are not all filled by a few callers whose requests hang', async () => {
    const [slots, started] = [new Semaphore(16, 4, 4), []];
    for (const caller of [...'aaaabbbbccccddddeeee', 'healthy'])
      void slots.run(caller, () => new Promise(() => started.push(caller)));
    expect(started).to.deep.equal([...'aaaabbbbccccde', 'healthy']);
  });

  it('are given back by a request that fails', async () => {
    const slots = new Semaphore(1);
    const results = await Promise.allSettled([
      slots.run('a', () => Promise.reject(new Error('no'))),
      slots.run('a', async () => 1),
    ]);
    expect(results.map(({ status }) => status)).to.deep.equal(['rejected', 'fulfilled']);
  });
});
