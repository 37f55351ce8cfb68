import { expect } from 'chai';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { InProcess } from '../../../hack/bench/in-process.ts';
import { clusterSecret, secretOf, setOf } from './in-process-fixtures.ts';

describe("a change to one of Argo CD's Secrets or projects", () => {
  let run = new InProcess();
  const project = (name: string, spec = {}) => ({ metadata: { name }, spec });

  /** The sets that the change puts into the queue. */
  async function wokenBy(plural: string, object) {
    const { queue } = run.operator;
    const [woken, { addAfter }] = [new Set(), queue];
    queue.addAfter = (key) => void woken.add(key.split('/')[1]);
    run.cluster.put(plural, object);
    await run.rest(1);
    // The operator tells the sets one turn of the event loop after the watch has delivered the change.
    await nextTurn();
    queue.addAfter = addAfter;
    return [...woken].sort();
  }

  beforeEach(async () => {
    run.cluster.put('appprojects', project('team'));
    run.cluster.put('secrets', clusterSecret('west', { tier: 'edge' }));
    run.cluster.put('secrets', clusterSecret('east'));
    run.apply(setOf('edge', [{ clusters: { selector: { matchLabels: { tier: 'edge' } } } }]));
    run.apply(setOf('listed', [{ list: { elements: [{ name: 'east' }] } }], 'team'));
    await run.start();
    // A source is resolved, and a project's windows are read, only on the way to a sync.
    await run.until(() => ['edge', 'listed'].every((set) => run.statusOf(set)?.phase === 'Completed'));
    await run.operator.queue.stop();
  });

  afterEach(async () => {
    await run.stop();
    run = new InProcess();
  });

  it('wakes no set that does not use it', async () => {
    expect(await wokenBy('secrets', clusterSecret('north'))).to.eql([]);
    expect(await wokenBy('secrets', secretOf('x', 'repository', { url: 'https://git.example.com/x.git' }))).to.eql([]);
    expect(await wokenBy('appprojects', project('other'))).to.eql([]);
  });

  it("wakes no set for a cluster's new token", async () => {
    expect(await wokenBy('secrets', clusterSecret('west', { tier: 'edge' }, '{"bearerToken":"new"}'))).to.eql([]);
  });

  it('wakes the set whose generator comes to select the cluster', async () => {
    expect(await wokenBy('secrets', clusterSecret('east', { tier: 'edge' }))).to.eql(['edge']);
  });

  it('wakes the set whose generator no longer selects the cluster', async () => {
    expect(await wokenBy('secrets', clusterSecret('west'))).to.eql(['edge']);
  });

  it('wakes the set that deploys to a cluster whose server changes', async () => {
    const moved = secretOf('east', 'cluster', { name: 'east', server: 'https://new.example.com' });
    expect(await wokenBy('secrets', moved)).to.eql(['listed']);
  });

  it('wakes the sets whose repository gets credentials', async () => {
    const own = secretOf('own', 'repository', { url: 'https://git.example.com/listed' });
    expect(await wokenBy('secrets', own)).to.eql(['listed']);
    const template = secretOf('all', 'repo-creds', { url: 'https://git.example.com' });
    expect(await wokenBy('secrets', template)).to.eql(['edge', 'listed']);
  });

  it('wakes the set whose project gets a sync window', async () => {
    const syncWindows = [{ kind: 'deny', schedule: '* * * * *', duration: '1h', applications: ['*'] }];
    expect(await wokenBy('appprojects', project('team', { syncWindows }))).to.eql(['listed']);
  });
});
