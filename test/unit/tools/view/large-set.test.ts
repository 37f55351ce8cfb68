import { expect } from 'chai';
import { setTimeout as delay } from 'node:timers/promises';
import { connect } from '../../../../controller/kube/connection.ts';
import { namedInTree } from '../../../../controller/tools/cli/status-tree.ts';
import { previewControls } from '../../../../controller/tools/controls/apply.ts';
import { SetReader } from '../../../../controller/tools/view/reader.ts';
import { LargeSet } from './large-set.ts';

const SHOP = { namespace: 'argocd', name: 'shop' };
const SIZE = 2400;

describe('a set whose state is in pieces', () => {
  let cluster: LargeSet, connection, reader: SetReader;
  const open = (scope = {}) => (reader = new SetReader({ connection, ...SHOP, ...scope })).start();
  const count = (test) => reader.view(SHOP).applications.filter(test).length;
  const passed = () => count(({ reason }) => reason === 'Passed');
  const warnings = () => reader.view(SHOP).warnings.map(({ reason }) => reason);

  beforeEach(async () => {
    cluster = await new LargeSet().start(SIZE);
    connection = await connect({ kubeconfig: cluster.kubeconfig });
  });
  afterEach(() => {
    reader?.stop();
    connection.close();
    cluster.stop();
  });

  it('is shown whole, and never with the counts of one status and the standings of another', async () => {
    const agrees = [];
    await open();
    expect([passed(), count(({ health }) => health), warnings()]).to.eql([600, SIZE, []]);
    await cluster.store(900);
    for (; reader.view(SHOP).passed !== 900; await delay(1)) agrees.push(passed() === 600);
    expect([passed(), agrees.every(Boolean)]).to.eql([900, true]);
  });

  it('can be shown with only the Applications that get a row', async () => {
    await open({ ifLarge: 'readByName' });
    await reader.readApplications(SHOP, namedInTree(reader.view(SHOP)));
    expect(cluster.requests.filter((one) => one.endsWith(' applications'))).to.eql(['get applications']);
    const { applications, steps } = reader.view(SHOP);
    expect(applications.flatMap(({ name, health }) => (health ? name : []))).to.eql(['dev-00600']);
    expect([passed(), steps[0].unhealthy, warnings()]).to.eql([600, 3, ['ApplicationsNotListed']]);
  });

  it('can be shown before its Applications are listed', async () => {
    let answer;
    cluster.listing = new Promise((resolve) => (answer = resolve));
    await open({ ifLarge: 'listLater' });
    expect([passed(), warnings(), reader.outOfDate()]).to.eql([600, ['ApplicationsNotListed'], undefined]);
    answer();
    while (reader.isPartial) await delay(5);
    expect([count(({ health }) => health), warnings()]).to.eql([SIZE, []]);
  });

  it('waits for the list while a deletion is held', async () => {
    cluster.objects.applicationsetrollouts[0].status.heldDeletion = { token: 't', count: 1 };
    await open({ ifLarge: 'readByName' });
    expect([reader.isPartial, count(({ health }) => health)]).to.eql([false, SIZE]);
  });

  it('says so if a piece is missing, takes no Application for dropped, and can still be paused', async () => {
    cluster.objects.rolloutpieces.pop();
    await open();
    expect([warnings(), count(({ state }) => state === 'Dropped')]).to.eql([['PiecesUnreadable'], 0]);
    const preview = (control) => previewControls(connection, SHOP, [control]);
    expect((await preview({ action: 'pause' })).controls).to.have.length(1);
    const error = await preview({ action: 'skip', application: 'prod-02000' }).catch((thrown) => thrown);
    expect(error.message).to.match(/the RolloutPiece shop-\S+ is missing/);
  });

  it('lets a control name any of its Applications', async () => {
    const skip = (application: string) => previewControls(connection, SHOP, [{ action: 'skip', application }]);
    expect((await skip('prod-02000')).controls[0]).to.include({ release: 2 });
    expect((await skip('nobody').catch((thrown) => thrown)).message).to.contain('nobody');
  });
});
