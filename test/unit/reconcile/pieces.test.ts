/** A large rollout's ledger and standings, in RolloutPieces. */
import { expect } from 'chai';
import { randomBytes } from 'node:crypto';
import { setImmediate as turn } from 'node:timers/promises';
import { DISCARD_LEDGER_ANNOTATION } from '../../../controller/api/rollout.ts';
import { toStored } from '../../../controller/api/stored/ledger.ts';
import { pieceIdsIn } from '../../../controller/api/stored/list.ts';
import { ledgerOf, standingsOf } from '../../../controller/api/stored/lists.ts';
import { ApiError } from '../../../controller/kube/api.ts';
import { SortedMap } from '../../../controller/lib/sorted-map.ts';
import { StateStore } from '../../../controller/reconcile/state/state-store.ts';
import { ListCache } from '../../../controller/reconcile/world/list-cache.ts';
import { decodeLedger, decodeStandings, encodeLedger } from '../api/inline-lists.ts';
import { recordingLog } from '../kube/recording-log.ts';
import { NEW, release, SET } from '../tools/view/fixtures.ts';

const OWNER = { uid: 'set', controller: true };
const SMALL = {
  inline: { entries: { ledger: 10, standings: 10 }, characters: 10_000 },
  entries: { ledger: 8, standings: 16 },
  pieceBytes: 2000,
};
const copy = (value) => value && JSON.parse(JSON.stringify(value));
const entry = (wantedSpec: string) => ({ wantedSpec, seen: { uid: 'uid' } });
const ledgerWith = (count: number, spec = 'v1') =>
  SortedMap.from(Array.from({ length: count }, (_, index) => [`app-${index}`, entry(spec)] as const));
const plain = (ledger) => JSON.stringify([...ledger].map(([name, state]) => [name, toStored(state)]));
const standingOf = ({ wantedSpec }, name: string) => ({ name, step: 1, reason: wantedSpec });

class Cluster {
  rollout;
  readonly pieces = new Map();
  writes: string[] = [];
  now = 0;
  message = '';
  /** Decides what becomes of a write. */
  network = (_verb: string, land: () => unknown) => land();
  store: StateStore;
  private version = 0;

  constructor(private readonly sizes = SMALL) {
    const metadata = { namespace: 'argocd', name: 'shop', uid: 'first', ownerReferences: [OWNER] };
    this.rollout = { metadata: { ...metadata, resourceVersion: '0' } };
    this.restart();
  }

  readonly api = {
    get: async ({ resource, name }) => copy(resource.kind === 'RolloutPiece' ? this.pieces.get(name) : this.rollout),
    select: async (_query, keep) => [...this.pieces.values()].map(keep),
    create: (_resource, object) =>
      this.write('create', () => {
        if (this.pieces.has(object.metadata.name)) throw new ApiError(409, 'it exists');
        const piece = copy({ ...object, metadata: { ...object.metadata, uid: `${++this.version}` } });
        return this.pieces.set(object.metadata.name, piece) && piece;
      }),
    delete: ({ name }) => this.write('delete', () => this.pieces.delete(name)),
    replace: (_ref, { metadata, status }) =>
      this.write('status', () => {
        if (metadata.resourceVersion !== this.rollout.metadata.resourceVersion) throw new ApiError(409, 'conflict');
        return (this.rollout = copy({ metadata: { ...metadata, resourceVersion: `${++this.version}` }, status }));
      }),
  };

  private async write(verb: string, land: () => unknown) {
    this.writes.push(verb);
    return this.network(verb, land);
  }

  restart() {
    const rollouts = { get: () => this.rollout, accept: () => undefined };
    const world = { rollouts, lists: new ListCache(), listSizes: this.sizes, now: () => this.now, log: recordingLog() };
    this.rollout = copy(this.rollout);
    this.network = (_verb, land) => land();
    return (this.store = new StateStore(world, this.api));
  }

  /** Resolves to the writes that it took. */
  async save(ledger) {
    this.writes = [];
    this.now += 1000;
    const state = await this.store.read(SET);
    const standings = ledger.transformed(standingOf, [], standingOf);
    try {
      await this.store.save(SET, OWNER, () => ({
        release: release(2, NEW),
        warnings: [],
        message: this.message,
        ledger,
        standings,
      }));
      this.store.state = { ...state, ledger };
    } finally {
      await turn();
    }
    return this.writes;
  }

  /** What a new process finds. */
  async read() {
    const { rollout, problem } = await new ListCache().load(this.api, copy(this.rollout));
    expect(problem).to.equal(undefined);
    const ledger = ledgerOf(rollout.status);
    expect(JSON.stringify(standingsOf(rollout.status).list())).to.equal(
      JSON.stringify(ledger.transformed(standingOf, [], standingOf).list()),
    );
    return plain(ledger);
  }

  get unused() {
    const { ledger, standings } = this.rollout.status;
    return this.pieces.size - [ledger, standings].flatMap(pieceIdsIn).length;
  }
}

describe('state in pieces', () => {
  it('keeps every object under 1 MiB with 50,000 of the longest names, and rewrites one piece of each list for one change', async function () {
    this.timeout(120_000);
    const cluster = new Cluster(null);
    const names = Array.from({ length: 50_000 }, () => randomBytes(190).toString('base64url').slice(0, 253));
    const ledger = SortedMap.from(names.map((name) => [name, entry(randomBytes(6).toString('hex'))] as const));
    await cluster.save(ledger);
    const sizes = [...cluster.pieces.values()].map((piece) => JSON.stringify(piece).length);
    expect(Math.max(...sizes)).to.be.below(750_000);
    expect(JSON.stringify(cluster.rollout).length).to.be.below(20_000);

    const read = (await cluster.restart().read(SET)).ledger;
    expect(plain(read) === plain(ledger)).to.equal(true);
    const writes = await cluster.save(read.with([[names[0], entry('a-new-digest')]]));
    expect(writes).to.eql(['create', 'create', 'status', 'delete', 'delete']);
  });

  it('makes way for the rest of a large status', async () => {
    const [cluster, ledger] = [new Cluster(null), ledgerWith(1, randomBytes(20_000).toString('hex'))];
    expect(await cluster.save(ledger)).to.eql(['status']);
    cluster.message = 'x'.repeat(890_000);
    await cluster.save(ledger);
    expect([cluster.rollout.status.ledger[0], await cluster.read()]).to.eql(['2', plain(ledger)]);
  });

  it('leaves the standings of 25,000 Applications where the released commands read them', async () => {
    const cluster = new Cluster(null);
    await cluster.save(ledgerWith(25_000));
    const { ledger, standings } = cluster.rollout.status;
    expect([ledger[0], decodeStandings(standings).length]).to.eql(['2', 25_000]);
  });

  it('writes nothing after a restart', async () => {
    const cluster = new Cluster();
    await cluster.save(ledgerWith(60));
    cluster.restart();
    expect(await cluster.save(ledgerWith(60))).to.eql([]);
  });

  it('is read back whole, and in few pieces, as Applications come, change and go', async () => {
    const cluster = new Cluster();
    let [ledger, seed] = [ledgerWith(100), 1];
    const random = (bound: number) => (seed = (seed * 48271) % 2147483647) % bound;
    for (let round = 0; round < 150; round++) {
      const edit = () => [`app-${random(150)}`, random(3) ? entry('v'.repeat(random(300) + 1)) : undefined] as const;
      await cluster.save((ledger = ledger.with(Array.from({ length: random(6) }, edit))));
      if (round % 20 === 0) cluster.restart();
      expect([await cluster.read(), cluster.unused]).to.eql([plain(ledger), 0]);
    }
    const fresh = new Cluster();
    await fresh.save(ledger);
    expect(cluster.pieces.size).to.be.at.most(fresh.pieces.size + 2);
  });

  for (const [what, from, to] of [
    ['a change', 40, 45],
    ['the move into pieces', 8, 40],
    ['the move back', 40, 4],
  ] as const) {
    it(`is the old or the new state after a crash at any write of ${what}`, async () => {
      const [old, next] = [ledgerWith(from), ledgerWith(to, 'v2')];
      for (let crashAt = 0, writes = 1; crashAt < writes; crashAt++) {
        const cluster = new Cluster();
        await cluster.save(old);
        let [left, isCommitted] = [crashAt, false];
        cluster.network = (verb, land) => {
          if (left-- <= 0) throw new ApiError(0, 'the process is dead');
          isCommitted ||= verb === 'status';
          return land();
        };
        await cluster.save(next).catch(() => undefined);
        writes = cluster.writes.length + Number(left < 0);
        expect(plain((await cluster.restart().read(SET)).ledger)).to.equal(plain(isCommitted ? next : old));
        await cluster.save(ledgerWith(30, 'v3'));
        expect([await cluster.read(), cluster.unused]).to.eql([plain(ledgerWith(30, 'v3')), 0]);
      }
    });
  }

  it('survives a status write that lands late, and a deletion that does', async () => {
    for (const lateVerb of ['status', 'delete']) {
      const [cluster, late] = [new Cluster(), []];
      await cluster.save(ledgerWith(40));
      cluster.network = (verb, land) => {
        if (verb !== lateVerb) return land();
        late.push(land);
        throw new ApiError(0, 'no answer');
      };
      for (const spec of ['v2', 'v1']) await cluster.save(ledgerWith(40, spec)).catch(() => undefined);
      late[0]();
      expect(await cluster.read()).to.equal(plain(ledgerWith(40, lateVerb === 'status' ? 'v2' : 'v1')));
    }
  });

  it('leaves no growing heap of pieces while the status is not accepted', async () => {
    for (const status of [422, 500]) {
      const cluster = new Cluster();
      await cluster.save(ledgerWith(40));
      const { size } = cluster.pieces;
      cluster.network = (verb, land) => (verb === 'status' ? Promise.reject(new ApiError(status, 'no')) : land());
      for (let round = 2; round < 8; round++, cluster.now += 70_000)
        await cluster.save(ledgerWith(40, `v${round}`)).catch(() => undefined);
      expect([await cluster.read(), cluster.unused]).to.eql([plain(ledgerWith(40)), status === 422 ? 0 : size]);
    }
  });

  it('takes over a ledger in the released format, and returns to that at half the threshold', async () => {
    const cluster = new Cluster();
    cluster.rollout.status = { release: release(2, NEW), ledger: encodeLedger(new Map([...ledgerWith(40)].reverse())) };
    await cluster.save((await cluster.store.read(SET)).ledger);
    expect([cluster.rollout.status.ledger[0], await cluster.read()]).to.eql(['2', plain(ledgerWith(40))]);
    await cluster.save(ledgerWith(6));
    expect(cluster.rollout.status.ledger[0]).to.equal('2');
    await cluster.save(ledgerWith(5));
    expect([plain(decodeLedger(cluster.rollout.status.ledger)), cluster.pieces.size]).to.eql([plain(ledgerWith(5)), 0]);
    expect(await cluster.save(ledgerWith(10))).to.eql(['status']);
  });

  it('lets a reader that meets a replaced piece go on with the newer status', async () => {
    const cluster = new Cluster();
    await cluster.save(ledgerWith(40));
    const old = copy(cluster.rollout);
    await cluster.save(ledgerWith(40, 'v2'));
    const { rollout } = await new ListCache().load(cluster.api, old);
    expect(plain(ledgerOf(rollout.status))).to.equal(plain(ledgerWith(40, 'v2')));
  });

  for (const fault of ['missing', 'damaged']) {
    it(`holds while a piece is ${fault}, until it is restored or the ledger is discarded`, async () => {
      const cluster = new Cluster();
      await cluster.save(ledgerWith(40));
      const { ledger } = cluster.rollout.status;
      const [name, other] = pieceIdsIn(ledger).map((id) => `shop-${id}`);
      const piece = cluster.pieces.get(name);
      const check = () => cluster.store.read(SET).then(() => cluster.store.checkReadable(SET));
      const spoil = () => {
        if (fault === 'missing') cluster.pieces.delete(name);
        else cluster.pieces.set(name, { ...piece, spec: { ...piece.spec, data: cluster.pieces.get(other).spec.data } });
        cluster.restart();
        return check();
      };
      expect(await spoil()).to.contain(`the RolloutPiece ${name} is ${fault}`);
      await cluster.save(ledgerWith(0));
      expect(cluster.rollout.status.ledger).to.equal(ledger);
      cluster.pieces.set(name, piece);
      expect([await check(), plain(cluster.store.state.ledger)]).to.eql([undefined, plain(ledgerWith(40))]);

      const token = (await spoil()).split('=').at(-1);
      cluster.rollout.metadata.annotations = { [DISCARD_LEDGER_ANNOTATION]: token };
      expect([await check(), await check(), cluster.store.state.ledger.size]).to.eql([undefined, undefined, 0]);
      await cluster.save(ledgerWith(40, 'v2'));
      expect([await cluster.read(), cluster.unused]).to.eql([plain(ledgerWith(40, 'v2')), 0]);
    });
  }

  it('writes anew a piece that was edited under it', async () => {
    const [cluster, ledger] = [new Cluster(), ledgerWith(40)];
    await cluster.save(ledger);
    [...cluster.pieces.values()][0].spec.data = '1:AAAA';
    cluster.store.refresh();
    await cluster.save(ledger);
    expect([await cluster.read(), cluster.unused]).to.eql([plain(ledger), 0]);
  });

  it('writes anew a piece that was deleted under it, and those that a restore has left without their owner', async () => {
    const [cluster, ledger] = [new Cluster(), ledgerWith(40)];
    await cluster.save(ledger);
    cluster.pieces.delete([...cluster.pieces.keys()][0]);
    cluster.now += 600_000;
    expect(await cluster.save(ledger)).to.eql(['create', 'status']);

    for (const { metadata } of cluster.pieces.values()) delete metadata.ownerReferences;
    cluster.rollout.metadata.uid = 'restored';
    await cluster.save((await cluster.restart().read(SET)).ledger);
    const owners = new Set([...cluster.pieces.values()].map(({ metadata }) => metadata.ownerReferences?.[0].uid));
    expect([await cluster.read(), [...owners]]).to.eql([plain(ledger), ['restored']]);
  });

  it('stays in the status with a warning while the CRD is missing, unless it is too large for that', async () => {
    const cluster = new Cluster();
    cluster.network = (verb, land) => (verb === 'create' ? Promise.reject(new ApiError(404, 'not found')) : land());
    await cluster.save(ledgerWith(40));
    const { ledger, warnings } = cluster.rollout.status;
    expect(plain(decodeLedger(ledger))).to.equal(plain(ledgerWith(40)));
    expect(warnings[0].message).to.contain('The CRD rolloutpieces.rollingsync.dev is missing');
    const error = await cluster.save(ledgerWith(1, randomBytes(500_000).toString('hex'))).catch((thrown) => thrown);
    expect(error.message).to.contain('too large for its status');
    cluster.network = (_verb, land) => land();
    await cluster.save(ledgerWith(40));
    expect([cluster.rollout.status.ledger[0], cluster.rollout.status.warnings]).to.eql(['2', []]);
  });
});
