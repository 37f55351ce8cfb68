import { expect } from 'chai';
import { findArgocdUrl } from '../../../controller/tools/dashboard/argocd-url.ts';
import { Frames } from '../../../controller/tools/dashboard/frames.ts';

const setOf = (name, ...applications) => ({
  namespace: 'argocd',
  name,
  phase: 'Completed',
  steps: [],
  warnings: [],
  holds: [],
  applications,
});
const [dev, prod] = [
  { name: 'dev', state: 'Passed' },
  { name: 'prod', state: 'Waiting' },
];

describe("the dashboard's frames", () => {
  it('carry only what has changed, and the Applications of the set on show alone', () => {
    const frames = new Frames(
      { namespace: 'argocd', name: 'shop' },
      () => false,
      () => undefined,
    );
    expect(
      frames.next([setOf('shop', dev, prod), setOf('blog', { name: 'x' })], '').applications.changed,
    ).to.deep.equal([dev, prod]);

    expect(frames.next([setOf('shop', { ...dev }, prod), setOf('blog')], '')).to.equal(undefined);

    const passed = { ...prod, state: 'Passed' };
    expect(frames.next([setOf('shop', passed)], '')).to.deep.equal({
      sets: { changed: [], removed: ['argocd/blog'] },
      applications: { changed: [passed], removed: ['dev'] },
    });
    expect(frames.next([], '')).to.include({ detail: null });
  });
});

describe('links into Argo CD', () => {
  const urlFor = (url) =>
    findArgocdUrl({ get: async ({ namespace }) => (namespace === 'argocd' ? { data: { url } } : undefined) }, 'team');

  it("lead to argocd-cm's url, also from another namespace", async () => {
    expect(await urlFor('https://user:secret@cd.example.com/argo/?x=1')).to.equal('https://cd.example.com/argo');
  });

  it('are left out where that is no web address, or may not be read', async () => {
    for (const url of ['javascript:alert(1)', 'cd.example.com', undefined])
      expect(await urlFor(url)).to.equal(undefined);
    expect(await findArgocdUrl({ get: () => Promise.reject(new Error('forbidden')) }, 'argocd')).to.equal(undefined);
  });
});
