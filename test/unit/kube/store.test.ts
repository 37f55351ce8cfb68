import { expect } from 'chai';
import fc from 'fast-check';
import { Store } from '../../../controller/kube/store.ts';

const object = (name, version, metadata = {}) => ({
  metadata: { namespace: 'ns', name, uid: name, resourceVersion: String(version), ...metadata },
});
const label = ({ metadata }) => `${metadata.name}@${metadata.resourceVersion}`;

function storeOf(objects, version, project = label) {
  const changes = [];
  const store = new Store({ project, onChange: (previous, next) => changes.push([previous, next]) });
  list(store, objects, version);
  changes.length = 0;
  return { store, changes, views: () => [...store.values()] };
}

function list(store, objects, version) {
  const snapshot = new Map();
  for (const raw of objects) store.collect(snapshot, raw);
  store.replace(snapshot, String(version));
}

describe("an informer's store", () => {
  it('compares versions as numbers, beyond what a double holds', () => {
    const { store, views } = storeOf([object('a', 9)], 9);
    store.accept(object('a', '9007199254740992'));
    store.accept(object('a', '9007199254740993'));
    store.update(object('a', 10));
    expect(views()).to.deep.equal(['a@9007199254740993']);
  });

  it('keeps what we wrote, created and deleted while a list was being read', () => {
    const { store, views } = storeOf([object('a', 1), object('b', 2)], 2);
    const snapshot = new Map();
    for (const raw of [object('a', 1), object('b', 3)]) store.collect(snapshot, raw);
    store.accept(object('a', 4));
    store.accept(object('c', 5));
    store.forget('ns', 'b', 'b');
    store.replace(snapshot, '3');
    expect(views()).to.deep.equal(['a@4', 'c@5']);
  });

  it('holds the whole of a new list before it reports any of it', () => {
    const seen = [];
    const store = new Store({ project: label, onChange: () => seen.push([...store.values()].join()) });
    list(store, [object('a', 1), object('b', 2)], 2);
    expect(seen).to.deep.equal(['a@1,b@2', 'a@1,b@2']);
  });

  it('lets other work run during its first list, and keeps a write that is answered meanwhile', async () => {
    const changes = [];
    const onChange = (previous, next) => {
      changes.push([previous, next]);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 15);
    };
    const store = new Store({ project: label, onChange });
    const snapshot = new Map();
    for (const raw of [object('a', 1), object('b', 2), object('c', 3)]) store.collect(snapshot, raw);
    const filling = store.fill(snapshot, '3');
    expect(store.get('ns', 'c')).to.equal(undefined);
    store.accept(object('c', 4));
    await filling;
    expect(changes).to.have.deep.members(['a@1', 'b@2', 'c@4'].map((view) => [undefined, view]));
    expect(store.resourceVersion).to.equal('3');
  });

  it('does not take the deletion of an earlier object for that of its namesake', () => {
    const { store, views } = storeOf([object('a', 1)], 1);
    store.accept(object('a', 3, { uid: 'second' }));
    store.forget('ns', 'a', 'a');
    store.remove(object('a', 2));
    expect(views()).to.deep.equal(['a@3']);
  });

  it('keeps an object with finalizers until the watch says that it is gone', () => {
    const { store, views } = storeOf([object('a', 1, { finalizers: ['f'] })], 1);
    store.forget('ns', 'a', 'a');
    expect(views()).to.deep.equal(['a@1']);
    store.remove(object('a', 2));
    expect(views()).to.deep.equal([]);
  });

  it('shows a deleted object again if it turns out to be terminating', () => {
    const { store, views } = storeOf([object('a', 1)], 1);
    store.forget('ns', 'a', 'a');
    store.update(object('a', 2, { deletionTimestamp: 'now' }));
    expect(views()).to.deep.equal(['a@2']);
  });

  it('spends nothing on objects that the projection drops, and lets no older version of them back', () => {
    const { store, changes } = storeOf([object('a', 1)], 1, (raw) => (raw.metadata.labels ? undefined : label(raw)));
    store.accept(object('a', 3, { labels: {} }));
    store.update(object('a', 2));
    store.update(object('a', 3, { labels: {} }));
    store.accept(object('a', 2));
    expect([changes, store.size]).to.deep.equal([[['a@1', undefined]], 0]);
  });

  it('lets go of a write that the watch passes without an echo', () => {
    const { store, views } = storeOf([], 1);
    store.accept(object('unselected', 2));
    store.accept(object('later', 4));
    store.bookmark('3');
    expect(views()).to.deep.equal(['later@4']);
  });

  it('believes a list that goes back in time, as after a restore of etcd', () => {
    const { store, views } = storeOf([object('a', 90), object('b', 91)], 100);
    list(store, [object('a', 5)], 10);
    expect(views()).to.deep.equal(['a@5']);
  });

  it('never goes back and ends up right, in whatever order it hears of things', () => {
    const kinds = fc.constantFrom('write', 'write', 'delete', 'answer', 'watch', 'bookmark', 'beginList', 'endList');
    const moves = fc.array(fc.tuple(kinds, fc.constantFrom('a', 'b'), fc.nat(5)), { maxLength: 60, size: 'max' });
    fc.assert(fc.property(moves, play), { numRuns: 2000 });
  });
});

/** A server's history, heard late through the watch, lists and answers. */
function play(moves) {
  const [history, answers, live, newest, deleted, mirror] = [[], [], new Map(), new Map(), new Set(), new Map()];
  const onChange = (previous, next) => {
    const { name } = previous ?? next;
    expect(mirror.get(name)).to.equal(previous);
    mirror.set(name, next);
    if (!next) return void deleted.add(previous.uid);
    expect(Number(next.resourceVersion)).to.be.above(newest.get(name) ?? 0);
    expect(deleted.has(next.uid), 'a deleted object came back').to.equal(false);
    newest.set(name, Number(next.resourceVersion));
  };
  const store = new Store({ project: ({ metadata }) => ({ ...metadata }), onChange });
  let [watched, listing] = [0, undefined];
  const act = {
    write(name) {
      const raw = object(name, history.length + 1, { uid: live.get(name)?.metadata.uid ?? `uid-${history.length}` });
      live.set(name, raw);
      history.push(() => store.update(raw));
      answers.push(() => store.accept(raw));
    },
    delete(name) {
      if (!live.has(name)) return;
      const raw = object(name, history.length + 1, { uid: live.get(name).metadata.uid });
      live.delete(name);
      history.push(() => store.remove(raw));
      answers.push(() => store.forget('ns', name, raw.metadata.uid));
    },
    answer: (_, index) => answers.splice(-1 - index, 1)[0]?.(),
    watch: () => !listing && watched < history.length && history[watched++](),
    bookmark: () => !listing && store.bookmark(String(watched)),
    beginList() {
      listing = { snapshot: new Map(), version: history.length };
      for (const raw of live.values()) store.collect(listing.snapshot, raw);
    },
    endList() {
      if (!listing) return;
      store.replace(listing.snapshot, String(listing.version));
      [watched, listing] = [listing.version, undefined];
    },
  };
  for (const [move, name, index] of moves) act[move](name, index);
  act.endList();
  while (watched < history.length) act.watch();
  for (const answer of answers) answer();
  expect([...store.values()]).to.have.deep.members([...live.values()].map(({ metadata }) => metadata));
  expect(store.size).to.equal(live.size);
}
