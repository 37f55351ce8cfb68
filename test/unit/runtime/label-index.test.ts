import { expect } from 'chai';
import type { Observed } from '../../../controller/argocd/application/observed.ts';
import { LabelIndex, type Indexed } from '../../../controller/runtime/label-index.ts';

const LABELS = { addon: 'crds' };
const LISTING = { name: 'crds', labels: LABELS, destination: {}, deleting: false, set: undefined };
const LIVE = { name: 'crds' } as Observed;

/** One plain Application. `relist` replaces its entry with one from a list that began before it was required. */
function cache(duringRead: (count: number) => void = () => {}) {
  let entry: Indexed = { namespace: 'argocd', listing: LISTING, observed: undefined };
  let reads = 0;
  const index = new LabelIndex({
    all: () => [entry],
    get: () => entry,
    read: async () => {
      duringRead(++reads);
      return LIVE;
    },
    setsIn: () => [],
  });
  return {
    reads: () => reads,
    relist: () => index.noteEntry((entry = { ...entry, foreign: undefined })),
    observe: () => index.observe('argocd', LABELS).then(() => index.observed('argocd', 'crds')),
  };
}

describe('the index of required Applications', () => {
  it('reads an Application once for all who ask', async () => {
    const { observe, reads } = cache();
    expect([...(await Promise.all([observe(), observe()])), await observe()]).to.eql([LIVE, LIVE, LIVE]);
    expect(reads()).to.equal(1);
  });

  it('reads it again if a list replaces what was read', async () => {
    const { observe, relist } = cache();
    await observe();
    relist();
    expect(await observe()).to.equal(LIVE);
  });

  it('reads it again if a list ends during the read', async () => {
    const { observe, relist } = cache((count) => count === 1 && relist());
    expect(await observe()).to.equal(LIVE);
  });

  it('reads it again after a read has failed', async () => {
    const { observe } = cache((count) => count === 1 && expect.fail('no answer'));
    expect(await observe().catch((error) => error.message)).to.equal('no answer');
    expect(await observe()).to.equal(LIVE);
  });
});
