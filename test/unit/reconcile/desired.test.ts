import { expect } from 'chai';
import fc from 'fast-check';
import { setImmediate as turn } from 'node:timers/promises';
import { DesiredApplications } from '../../../controller/reconcile/desired/applications.ts';
import { UsedInstallation } from '../../../controller/reconcile/world/used-installation.ts';
import { setConfigOf } from '../../../controller/rollout/topology/set-config.ts';
import { InProcess } from '../../../hack/bench/in-process.ts';
import { clusterSecret, setOf } from './in-process-fixtures.ts';

const APPS = 'applications';
/** Enough for several leaves of a sorted map. */
const SIZE = 70;
const nameOf = (index: number) => `app-${String(index).padStart(2, '0')}`;

function generated(index: number, variant = 0) {
  const spec = {
    project: variant === 1 ? 'team' : 'default',
    source: { repoURL: 'https://git.example.com/a.git', path: variant === 2 ? 'other' : 'service' },
    destination: { name: index % 3 === 0 ? 'west' : 'in-cluster', namespace: nameOf(index) },
    ...(variant === 3 && { syncPolicy: { automated: {} } }),
  };
  const metadata = { name: nameOf(index), namespace: 'argocd', labels: { env: ['dev', 'prod', 'none'][variant % 3] } };
  return { application: { apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', metadata, spec }, preview: false };
}

/** A set on the real caches, which nothing reconciles. */
async function scene() {
  const run = new InProcess();
  await run.start();
  await run.operator.queue.stop();
  const { cluster, operator } = run;
  const set = run.apply(setOf('set', [{ list: { elements: [] } }]));
  const { world } = new UsedInstallation(operator.world, () => undefined);
  const configWith = (spec?) => setConfigOf(set, world.settings, spec && { spec });
  const input = { set, config: configWith(), generation: { applications: [], errors: [] } };
  const { owner } = input.config;
  const generate = (change) => (input.generation = { ...input.generation, ...change });
  const without = (index) =>
    input.generation.applications.filter((one) => one.application.metadata.name !== nameOf(index));
  const put = (index, variant, owners = [owner], more = {}) => {
    const { application } = generated(index, variant);
    cluster.put(APPS, { ...application, metadata: { ...application.metadata, ownerReferences: owners, ...more } });
  };
  const toggle = (plural, object) => {
    const deletionTimestamp = cluster.read(plural, object.metadata.name) && 'now';
    cluster.put(plural, { ...object, metadata: { ...object.metadata, deletionTimestamp } });
  };
  const edits = {
    compare: (index) => run.compare(nameOf(index)),
    write: (index, variant) => put(index, variant),
    orphan: (index, variant) => put(index, variant, []),
    takeAway: (index, variant) => put(index, variant, [{ ...owner, name: 'other', uid: 'other' }]),
    delete: (index, variant) => put(index, 0, [owner], { deletionTimestamp: 'now', finalizers: variant ? [] : ['x'] }),
    generate: (index, variant) => generate({ applications: [...without(index), generated(index, variant)] }),
    generateTwice: (index, variant) =>
      generate({ applications: [...input.generation.applications, generated(index, variant)] }),
    drop: (index) => generate({ applications: without(index) }),
    regenerate: () => generate(structuredClone(input.generation)),
    fail: (_, variant) => generate({ errors: variant > 1 ? [] : [{ reason: 'Failed', message: `error ${variant}` }] }),
    cluster: () => toggle('secrets', clusterSecret('west')),
    project: () => toggle('appprojects', { metadata: { name: 'team' }, spec: {} }),
    policy: (_, variant) =>
      (input.config = configWith(
        [undefined, { pinRevisions: true }, { restartOnConfigChange: true }, { defaults: { approval: true } }][variant],
      )),
  };
  const delivered = async () => {
    while (cluster.undelivered > 0) await turn();
  };
  edits.cluster();
  generate({ applications: Array.from({ length: SIZE }, (_, index) => generated(index)) });
  for (let index = 0; index < SIZE - 5; index++) put(index, 0);
  await delivered();
  // The stand-in for Argo CD must not answer in the middle of a comparison.
  await run.rest(0);
  cluster.onWrite = undefined;
  const desired = new DesiredApplications(world);
  const diff = () => delivered().then(() => desired.diff({ ...input }));
  return { run, edits, diff, fromScratch: () => new DesiredApplications(operator.world).diff({ ...input }) };
}

function plain({ members, writes, invalid, destinationOf, gates, ...rest }) {
  const destinations = Array.from({ length: SIZE }, (_, index) => destinationOf(nameOf(index)));
  const lists = [members, writes, invalid, gates ?? []].map((map) => [...map]);
  return JSON.parse(JSON.stringify({ ...rest, lists, destinations }));
}

describe("the diff of a set's generated and live Applications", () => {
  it('equals one made from scratch, after any series of edits', async () => {
    const kinds =
      'compare write orphan takeAway delete generate generateTwice drop regenerate fail cluster project policy';
    const index = fc.constantFrom(0, 1, 33, SIZE - 1);
    const edit = fc.tuple(fc.constantFrom(...kinds.split(' ')), index, fc.nat(3));
    const batches = fc.array(fc.array(edit, { minLength: 1, maxLength: 3 }), { minLength: 15, maxLength: 25 });
    const property = fc.asyncProperty(batches, async (all) => {
      const { run, edits, diff, fromScratch } = await scene();
      try {
        for (const batch of all) {
          for (const [kind, which, variant] of batch) edits[kind](which, variant);
          expect(plain(await diff())).to.eql(plain(await fromScratch()));
        }
      } finally {
        await run.stop();
      }
    });
    await fc.assert(property, { numRuns: 10 });
  });

  describe('keeps the same objects', () => {
    let run, edits, diff, before;
    beforeEach(async () => {
      ({ run, edits, diff } = await scene());
      edits.generate(1, 1);
      before = await diff();
    });
    afterEach(() => run.stop());

    it('when the generators give the same again', async () => {
      edits.regenerate();
      const after = await diff();
      expect([before.writes.size, before.invalid.size]).to.eql([5, 1]);
      for (const field of ['members', 'writes', 'invalid', 'dropped']) expect(after[field]).to.equal(before[field]);
    });

    it('for all but the Application that has changed', async () => {
      edits.compare(40);
      const after = await diff();
      expect(after.members.changedSince(before.members)).to.eql([nameOf(40)]);
      expect(after.members.get(nameOf(40)).target).to.equal(before.members.get(nameOf(40)).target);
      for (const field of ['writes', 'invalid', 'dropped']) expect(after[field]).to.equal(before[field]);
    });

    it('for all but the Applications of a cluster that is removed', async () => {
      edits.cluster();
      const onWest = [...before.members.keys()].filter((_, index) => index % 3 === 0);
      expect((await diff()).members.changedSince(before.members)).to.eql(onWest);
    });

    it('for all but the Applications of a project that is created', async () => {
      edits.project();
      const after = await diff();
      expect([after.members.changedSince(before.members), after.invalid.size]).to.eql([[nameOf(1)], 0]);
    });
  });
});
