import { expect } from 'chai';
import { setImmediate as turn } from 'node:timers/promises';
import { ApiError } from '../../../controller/kube/api.ts';
import { ApplicationWriter, MAX_WRITES_PER_RECONCILE } from '../../../controller/reconcile/applications/writer.ts';
import { Refreshes } from '../../../controller/runtime/refresh-budget.ts';

const ignoring = new Proxy({}, { get: () => () => undefined });

describe('the writers of several sets', () => {
  let world, sent, read;

  /** Has a set ask for so many refreshes. Each stays in `sent`, for the test to answer. */
  function refresh(set: string, count: number, isOutdated?) {
    const api = {
      patch: ({ name }) =>
        new Promise((resolve, refuse) => sent.push({ name, accept: () => resolve({ metadata: {} }), refuse })),
      get: async ({ name }) => void read.push(name),
    };
    const writes = Array.from({ length: count }, (_, index) => ({
      kind: 'refresh',
      live: { namespace: 'argocd', name: `${set}${index}`, resourceVersion: '1' },
      patch: {},
    }));
    void new ApplicationWriter(world, api).write({ metadata: { namespace: 'argocd', name: set } }, writes, isOutdated);
    return turn();
  }

  function setUp(limit: number, requestsPerSet?: number) {
    const refreshes = new Refreshes(
      limit,
      () => 0,
      () => {},
    );
    world = { refreshes, requestsPerSet, now: () => 0, applications: ignoring, log: ignoring, metrics: ignoring };
    [sent, read] = [[], []];
  }

  it('keep to the limit on refreshes, though each set has planned with all of it', async () => {
    setUp(4);
    await Promise.all([...'abcde'].map((set) => refresh(set, 4)));
    expect(sent).to.have.length(4);
  });

  it('leave refreshes to a set beside one that Argo CD never answers', async () => {
    setUp(50);
    await refresh('a', 100);
    await refresh('b', 5);
    expect(sent.map(({ name }) => name[0]).join('')).to.equal('a'.repeat(40) + 'b'.repeat(5));
  });

  it('give back a refresh that was refused, but not one that got no response', async () => {
    setUp(3);
    await refresh('a', 3);
    [403, 500, 0].forEach((status, index) => sent[index].refuse(new ApiError(status, 'no')));
    await turn();
    await refresh('b', 3);
    expect(sent.slice(3)).to.have.length(2);
  });

  it('send no write, and read nothing, for an Application that has changed while the write queued', async () => {
    setUp(50, 1);
    const versions = { a0: '1', a1: '1', a2: '1' };
    world.applications = { get: (_namespace, name) => ({ resourceVersion: versions[name] }), accept: () => {} };
    await refresh('a', 3);
    versions.a1 = '2';
    sent[0].accept();
    await turn();
    expect(sent.map(({ name }) => name)).to.eql(['a0', 'a2']);
    expect(read).to.eql([]);
  });

  it('begin no write that has queued for long, or since its plan became outdated', async () => {
    setUp(50, 1);
    let outdated = false;
    await Promise.all([refresh('a', 3, () => outdated), refresh('b', 3)]);
    outdated = true;
    sent[0].accept();
    sent[1].accept();
    await turn();
    world.now = () => 10_000;
    sent[2].accept();
    await turn();
    expect(sent.map(({ name }) => name)).to.eql(['a0', 'b0', 'b1']);
  });
});

describe('the next reconcile after a list of writes', () => {
  function dueAfter(kinds: string[], isOutdated?) {
    const world = { now: () => 7, applications: ignoring, log: ignoring, metrics: ignoring, events: ignoring };
    const writes = kinds.map((kind, index) => ({ kind, live: { name: `a${index}`, resourceVersion: '1' }, patch: {} }));
    const writer = new ApplicationWriter(world, { patch: async () => ({ metadata: {} }) });
    return writer.write({ metadata: { namespace: 'argocd', name: 'a' } }, writes, isOutdated);
  }

  it("is left to the Applications' changes if every write was a sync", async () => {
    expect(await dueAfter(['sync', 'sync'])).to.equal(Infinity);
  });

  it('is due at once after any other write, or if a sync was left out', async () => {
    expect(await dueAfter(['sync', 'update'])).to.equal(7);
    expect(await dueAfter(['sync'], () => true)).to.equal(7);
    expect(await dueAfter(Array(MAX_WRITES_PER_RECONCILE).fill('sync'))).to.equal(7);
  });
});
