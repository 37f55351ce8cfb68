import { expect } from 'chai';
import { randomBytes } from 'node:crypto';
import { fingerprintOf } from '../../../controller/argocd/application/version.ts';
import { ApiError } from '../../../controller/kube/api.ts';
import { SnapshotKeeper } from '../../../controller/reconcile/releases/keeper.ts';
import { snapshotOf } from '../../../controller/rollout/release/snapshot.ts';
import { SortedMap } from '../../../controller/lib/sorted-map.ts';

const SET = { metadata: { namespace: 'argocd', name: 'shop' } };

function snapshot(revision: string, count: number, valuesOf = (_index: number) => 'replicas: 1') {
  const members = Array.from({ length: count }, (_, index) => {
    const spec = { source: { repoURL: 'file:///shop', helm: { values: valuesOf(index) } } };
    return {
      name: `shop-${String(index).padStart(5, '0')}`,
      step: 1,
      target: { spec, fingerprint: fingerprintOf(spec) },
    };
  });
  return snapshotOf(
    [{ repoURL: 'file:///shop', targetRevision: 'main', revision }],
    SortedMap.byName(members),
    undefined,
  );
}

class Cluster {
  readonly objects = new Map();
  requests: string[] = [];
  error?: Error;
  now = 0;
  rollout = { metadata: { uid: 'first' }, status: { storedReleases: [], warnings: [] } };
  keeper = this.restart();

  restart() {
    const request =
      (verb: string, answer) =>
      async (...args) => {
        this.requests.push(verb);
        if (this.error) throw this.error;
        return answer(...args);
      };
    const { objects } = this;
    const api = {
      get: request('get', ({ name }) => objects.get(name)),
      select: request('list', (_query, keep) => [...objects.values()].map(keep)),
      create: request('create', (_resource, object) => {
        if (objects.has(object.metadata.name)) throw new ApiError(409, 'it exists');
        return objects.set(object.metadata.name, object) && object;
      }),
      patch: request(
        'patch',
        ({ name }, { metadata }) => Object.assign(objects.get(name).metadata, metadata) && objects.get(name),
      ),
      delete: request('delete', ({ name }) => objects.delete(name)),
    };
    this.requests = [];
    const world = { apiFor: () => api, now: () => this.now, log: { warn: () => undefined } };
    return (this.keeper = new SnapshotKeeper(world, 'argocd/shop'));
  }

  /** Stores the first, and a status that names all of them. */
  async save(snapshots, isNeeded = false) {
    const storedReleases = snapshots.map(({ id }) => ({ snapshot: id }));
    const plan = { snapshots: snapshots.slice(0, 1), model: { stored: { storedReleases } } };
    await this.keeper.save(SET, this.rollout, plan, isNeeded);
    this.rollout.status = { storedReleases, warnings: this.keeper.warnings };
  }

  async read({ id }) {
    return (await this.restart().load(SET, this.rollout, [id])).get(id);
  }
}

describe('stored releases', () => {
  it('are read back whole after a restart, from objects under 1 MiB', async () => {
    const [cluster, large] = [new Cluster(), snapshot('v1', 60, () => randomBytes(50_000).toString('base64'))];
    await cluster.save([large]);
    expect(await cluster.read(large)).to.eql(large);
    const sizes = [...cluster.objects.values()].map((object) => JSON.stringify(object).length);
    expect(sizes.reduce((sum, size) => sum + size)).to.be.above(3 * 2 ** 20);
    expect(Math.max(...sizes)).to.be.below(2 ** 20);
  });

  it('add one object for a commit, and two for a change to one of 2,000 specs', async () => {
    const [cluster, first, second] = [new Cluster(), snapshot('v1', 2000), snapshot('v2', 2000)];
    await cluster.save([first]);
    const { size } = cluster.objects;
    await cluster.save([second, first]);
    expect(cluster.objects.size).to.equal(size + 1);
    await cluster.save([snapshot('v2', 2000, (index) => `replicas: ${index === 700 ? 2 : 1}`), second, first]);
    expect(cluster.objects.size).to.equal(size + 3);
  });

  it('are deleted with their specs once no stored status names them', async () => {
    const cluster = new Cluster();
    const [first, second, third] = ['a', 'b', 'c'].map((values) => snapshot('v1', 1, () => values));
    await cluster.save([first]);
    await cluster.save([second]);
    expect(await cluster.read(first), 'while the status may still name it').to.eql(first);
    await cluster.save([third, second]);
    expect(await cluster.read(first)).to.equal(undefined);
    expect(cluster.objects.size).to.equal(4);
  });

  it('cost no request after a restart', async () => {
    const [cluster, first] = [new Cluster(), snapshot('v1', 3)];
    await cluster.save([first]);
    cluster.restart();
    await cluster.save([first]);
    expect(cluster.requests).to.eql([]);
  });

  it('are not trusted once someone has changed a spec in them', async () => {
    const [cluster, first, other] = [new Cluster(), snapshot('v1', 1), snapshot('v1', 1, () => 'replicas: 9')];
    await cluster.save([first]);
    await cluster.save([other, first]);
    const [part, otherPart] = [...cluster.objects.values()].filter(({ spec }) => !spec.parts);
    part.spec.data = otherPart.spec.data;
    expect(await cluster.read(first)).to.equal(undefined);
  });

  it('are taken over by an ApplicationSetRollout that is made again', async () => {
    const [cluster, first] = [new Cluster(), snapshot('v1', 1)];
    await cluster.save([first]);
    cluster.rollout = { metadata: { uid: 'second' } };
    await cluster.save([first]);
    const owners = [...cluster.objects.values()].map(({ metadata }) => metadata.ownerReferences[0].uid);
    expect(owners).to.eql(['second', 'second']);
  });

  it('give a warning without their CRD, and are stored once it is there, even after a restart', async () => {
    const [cluster, first] = [new Cluster(), snapshot('v1', 1)];
    cluster.error = new ApiError(404, 'not found');
    await cluster.save([first]);
    expect(cluster.keeper.warnings[0].message).to.include("Apply this version's CRDs");
    cluster.error = undefined;
    cluster.restart();
    await cluster.save([first]);
    expect(cluster.keeper.warnings).to.eql([]);
    expect(await cluster.read(first)).to.eql(first);
  });

  it('hold a pipeline if they are too large, and say so', async () => {
    const huge = snapshot('v1', 1, () => randomBytes(2 ** 20).toString('base64'));
    const outcome = await new Cluster().save([huge], true).catch(String);
    expect(outcome).to.include('Pipeline must store each release').and.include('shop-00000 is over 1 MiB');
  });
});
