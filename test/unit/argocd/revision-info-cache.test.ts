import { expect } from 'chai';
import { RevisionInfoCache } from '../../../controller/argocd/revision-info-cache.ts';
import { revisionInfoOf } from '../../../controller/runtime/revision-info.ts';
import { recordingLog } from '../kube/recording-log.ts';

const ref = (more = {}) => ({ repoURL: 'https://git.example.com/shop.git', revision: 'a', project: 'shop', ...more });

function cacheOver(answer, limits = {}) {
  const [calls, log] = [[], recordingLog()];
  const fetch = async (asked) => answer(asked, calls.push(asked));
  const quick = { delayMs: 0, backoff: { firstMs: 1, maxMs: 2 }, attempts: 3, cached: 2, ...limits };
  return { calls, log, cache: new RevisionInfoCache(fetch, log, quick) };
}

describe("the cache of revisions' subjects", () => {
  it('asks once for a revision, and again for another project', async () => {
    const { cache, calls } = cacheOver(({ project }) => ({ subject: project }));
    const answers = await Promise.all([ref(), ref(), ref({ project: 'other' })].map((one) => cache.get(one)));
    expect(answers.map(({ subject }) => subject)).to.eql(['shop', 'shop', 'other']);
    expect(calls).to.have.length(2);
  });

  it('forgets the least recently used revision', async () => {
    const { cache, calls } = cacheOver(() => ({}));
    for (const revision of 'abacab') await cache.get(ref({ revision }));
    expect(calls.map(({ revision }) => revision).join('')).to.equal('abcb');
  });

  it('tries again after a failure, gives up in the end, and does not remember that', async () => {
    const { cache, calls, log } = cacheOver((_, count) => (count < 5 ? Promise.reject(new Error('down')) : {}));
    expect(await cache.get(ref())).to.equal(undefined);
    expect(calls).to.have.length(3);
    expect(log.entries.map(({ level }) => level)).to.eql(['info', 'debug', 'debug']);
    expect(await cache.get(ref())).to.eql({});
  });

  it('keeps a host that never answers from delaying another', async () => {
    const { cache, calls } = cacheOver(({ revision }) => (revision === 'ok' ? {} : new Promise(() => undefined)));
    for (const revision of 'abcdefgh') void cache.get(ref({ revision }));
    expect(await cache.get(ref({ repoURL: 'https://other.example.com/x.git', revision: 'ok' }))).to.eql({});
    expect(calls).to.have.length(3);
  });

  it('stops waiting when it is closed', async () => {
    const { cache, calls } = cacheOver(() => ({}), { delayMs: 3_600_000 });
    const answer = cache.get(ref());
    cache.close();
    expect(await answer).to.equal(undefined);
    expect(calls).to.eql([]);
  });

  it("reads nothing from a repository that the project doesn't permit", async () => {
    const asked = [];
    const project = (name, sourceRepos) => ({ metadata: { name }, spec: { sourceRepos } });
    const projects = [project('shop', ['https://git.example.com/*']), project('other', [])];
    const repoServer = { revisionInfo: async (one) => void asked.push(one.project) };
    const log = {};
    const logged = new Promise((resolve) => (log.info = (_, { error }) => resolve(error)));
    const cache = revisionInfoOf(repoServer, { objects: () => ({ projects, secrets: [] }) }, log);
    void cache.get(ref({ project: 'other' }));
    await cache.get(ref());
    expect(await logged).to.include('sourceRepos');
    cache.close();
    expect(asked).to.eql(['shop']);
  });
});
