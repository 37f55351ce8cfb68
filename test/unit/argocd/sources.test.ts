import { expect } from 'chai';
import { normalizeSpec } from '../../../controller/argocd/application/normalize.ts';
import { observe } from '../../../controller/argocd/application/observed.ts';
import { sourceKey, unknownSourceField } from '../../../controller/argocd/application/sources.ts';
import { targetOf } from '../../../controller/argocd/application/target.ts';
import { createRepoServer } from '../../../controller/argocd/repo-server.ts';
import { SortedMap } from '../../../controller/lib/sorted-map.ts';
import { resolveSources } from '../../../controller/reconcile/desired/revisions.ts';
import { refresh } from '../../../controller/rollout/application/patches.ts';
import { sharingResolver } from '../../../controller/runtime/resolver.ts';
import { generate, list, setOf } from '../generators/fixtures.ts';
import { RepoServerStandIn } from './repo-server-stand-in.ts';

const repoURL = 'file:///repo';
const owner = { kind: 'ApplicationSet', name: 'set', controller: true };
const rules = { owner, mayUpdate: true, preserved: { labels: [], annotations: [] }, ignore: (_, desired) => desired };

async function rendered(spec, ...elements) {
  const set = setOf([list(...elements)]);
  Object.assign(set.spec.template.spec, spec);
  return (await generate(set)).applications.map(({ application }) => application);
}

describe("a source's tagPrefix", () => {
  it('is rendered, sent to the repo-server and pinned for each prefix, and is found again in the stored release', async () => {
    const server = await RepoServerStandIn.start();
    const git = createRepoServer({ address: server.address, tls: 'plaintext' }, () => []);
    try {
      const commits = ['cart/1.0.1', 'shop/1.2.0', '1.9.0'].map((tag) => server.commit({ refs: [tag] }));
      const source = { repoURL, targetRevision: '1.*', tagPrefix: '{{prefix}}' };
      const elements = ['cart/', 'shop/', ''].map((prefix, index) => ({ a: `app${index}`, prefix }));
      const targets = (await rendered({ source }, ...elements)).map((one) => targetOf(one, undefined, rules));
      const resolve = sharingResolver(git, () => 0);
      const members = SortedMap.byName(targets.map((target, index) => ({ name: `app${index}`, target, step: 1 })));
      const { newest } = await resolveSources(members, new Map(), (ref) => resolve(ref, Infinity));

      const stored = new Map([...newest.values()].map((pinned) => [sourceKey(pinned), pinned.revision]));
      expect(targets.map(({ sourceKeys: [key] }) => stored.get(key))).to.eql(commits);
    } finally {
      git.close();
      server.stop();
    }
  });

  it('leaves the key of a source without one as it was', () => {
    expect(sourceKey({ repoURL, targetRevision: '1.*' })).to.equal('file:///repo  1.*');
    expect(sourceKey({ repoURL, targetRevision: '1.*', tagPrefix: '' })).to.equal('file:///repo  1.*');
  });

  it('is not confused with the start of a branch name', () => {
    const branch = sourceKey({ repoURL, targetRevision: 'cart/main' });
    expect(sourceKey({ repoURL, targetRevision: 'main', tagPrefix: 'cart/' })).not.to.equal(branch);
  });

  it('is normalised as Argo CD writes it', () => {
    const sources = [
      { repoURL, tagprefix: 'a/' },
      { repoURL, tagPrefix: '' },
    ];
    expect(normalizeSpec({ sources }).sources).to.eql([{ repoURL, tagPrefix: 'a/' }, { repoURL }]);
  });

  it('must be a string', async () => {
    const set = setOf([list({ a: 'app' })], { templatePatch: 'spec: {source: {tagPrefix: 1}}' });
    expect((await generate(set)).messages.join()).to.match(/source\.tagPrefix.*must be a string/);
  });
});

describe('a field of a source that we do not know', () => {
  const drySource = { repoURL, targetRevision: 'main', path: 'a' };
  const syncSource = { targetBranch: 'live', path: 'a' };

  for (const [field, spec] of Object.entries({
    'spec.source.tagFilter': { source: { repoURL, tagFilter: 'x' } },
    'spec.source.prereleases': { source: { repoURL, prereleases: false } },
    'spec.sources[1].channel': { sources: [{ repoURL }, { repoURL, channel: 'x' }] },
    'spec.sourceHydrator.drySources': { sourceHydrator: { drySource, syncSource, drySources: [drySource] } },
    'spec.sourceHydrator.drySource.tagPrefix': {
      sourceHydrator: { drySource: { ...drySource, tagPrefix: 'a/' }, syncSource },
    },
    'spec.sourceHydrator.syncSource.tag': { sourceHydrator: { drySource, syncSource: { ...syncSource, tag: 'x' } } },
  })) {
    it(`is named: ${field}`, () => expect(unknownSourceField(normalizeSpec(spec))).to.equal(field));
  }

  it("is harmless if it is empty, or among a tool's options, which play no part in resolving", () => {
    const source = { repoURL, tagPrefix: 'a/', name: 'n', tagFilter: '', helm: { newOption: true } };
    expect(unknownSourceField(normalizeSpec({ source }))).to.equal(undefined);
  });
});

describe('a hydrated Application', () => {
  const HYDRATE = 'argocd.argoproj.io/hydrate';

  function hydrated({ syncRepo = undefined, status = {}, annotations = {} } = {}) {
    const sourceHydrator = {
      drySource: { repoURL, targetRevision: 'main', path: 'a' },
      syncSource: { targetBranch: 'live', path: 'a', ...(syncRepo && { repoURL: syncRepo }) },
    };
    const source = { repoURL: syncRepo ?? repoURL, targetRevision: 'live', path: 'a' };
    return observe({
      metadata: { name: 'app', annotations },
      spec: { project: 'default', sourceHydrator },
      status: {
        sync: { status: 'Synced', revision: 'wet1', comparedTo: { source } },
        sourceHydrator: { lastSuccessfulOperation: { drySHA: 'dry1', hydratedSHA: 'wet1', sourceHydrator }, ...status },
      },
    });
  }
  const asked = (live) => refresh({ live, release: { key: '1' } }, 0).patch.metadata.annotations[HYDRATE];

  it('is compared with the repository that syncSource names', () => {
    expect(hydrated({ syncRepo: 'file:///live' }).comparison.version).to.match(/ dry1$/);
  });

  it('has no empty syncSource.repoURL, which Argo CD would drop', async () => {
    const sourceHydrator = { drySource: { repoURL }, syncSource: { targetBranch: 'b', path: 'p', repoURL: '{{r}}' } };
    const applications = await rendered({ sourceHydrator }, { a: 'a', r: 'file:///live' }, { a: 'b', r: '' });
    expect(applications.map(({ spec }) => spec.sourceHydrator.syncSource)).to.eql([
      { targetBranch: 'b', path: 'p', repoURL: 'file:///live' },
      { targetBranch: 'b', path: 'p' },
    ]);
  });

  it('is made to hydrate with `normal` on 3.4, and with `hard` on 3.5', () => {
    expect(asked(hydrated())).to.equal('normal');
    expect(asked(hydrated({ status: { lastComparedDryRevision: 'dry1' } }))).to.equal('hard');
  });

  it('waits for a `hard` request only where Argo CD answers it', () => {
    const annotations = { [HYDRATE]: 'hard' };
    expect(hydrated({ annotations }).refreshing).to.equal(false);
    expect(hydrated({ annotations, status: { lastComparedDryRevision: 'dry1' } }).refreshing).to.equal(true);
    expect(hydrated({ annotations: { [HYDRATE]: 'normal' } }).refreshing).to.equal(true);
  });

  it('is not taken to be at a dry commit that Argo CD has only looked at', () => {
    expect(hydrated({ status: { lastComparedDryRevision: 'dry2' } }).comparison.version).to.match(/ dry1$/);
  });
});

describe("the timestamps of Argo CD 3.6's refreshes and hydrations", () => {
  it('cause no write, and outlast a write for another reason', async () => {
    const [desired] = await rendered({ source: { repoURL } }, { a: 'app' });
    const annotations = { 'argocd.argoproj.io/refresh-timestamp': 't', 'argocd.argoproj.io/hydrate-timestamp': 't' };
    const live = observe({ ...desired, metadata: { ...desired.metadata, annotations, ownerReferences: [owner] } });
    expect(targetOf(desired, live, rules).patch).to.equal(undefined);
    const annotated = { ...desired, metadata: { ...desired.metadata, annotations: { team: 'a' } } };
    expect(targetOf(annotated, live, rules).patch).to.eql({ metadata: { annotations: { team: 'a' } } });
  });
});
