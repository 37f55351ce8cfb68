import { expect } from 'chai';
import { observe } from '../../../../controller/argocd/application/observed.ts';
import { whyNotPinned } from '../../../../controller/argocd/application/pins.ts';
import { differenceOf } from '../../../../controller/argocd/application/target.ts';
import { pollIntervalOf } from '../../../../controller/argocd/poll-interval.ts';
import { applyMergePatch } from '../../../../controller/lib/merge-patch.ts';
import { concernsSources } from '../../../../controller/runtime/webhook/matching.ts';

const sources = [
  { repoURL: 'https://charts.example.com', chart: 'shop', targetRevision: '1.*' },
  { repoURL: 'https://git.example.com/team/values.git', ref: 'values' },
];
const PINS = ['1.4.0', 'a'.repeat(40)];
const plain = { metadata: { name: 'shop' }, spec: { project: 'default', sources } };
function withPins(application, pins?: string[]) {
  const live = observe(application);
  return applyMergePatch(application, differenceOf(live, live.metadata, live.spec, pins));
}

describe('the pins of an Application', () => {
  it('are in its spec, change no fingerprint, and come out without a trace', () => {
    const pinned = withPins(plain, PINS);
    expect(pinned.spec.sources.map(({ targetRevision }) => targetRevision)).to.eql(PINS);
    const { fingerprint, spec, metadata } = observe(plain);
    expect(observe(pinned)).to.deep.include({ fingerprint, spec, metadata, pinnedTo: PINS });
    const unpinned = withPins(pinned);
    expect([unpinned.spec, unpinned.metadata.annotations]).to.eql([plain.spec, {}]);
  });

  it('do not hide an edit of a targetRevision, or of their annotation', () => {
    const pinned = withPins(plain, PINS);
    const edits = [
      { spec: { sources: pinned.spec.sources.with(0, { ...sources[0], targetRevision: '2.0.0' }) } },
      ...['{', '[]', '[null, 1]'].map((text) => ({ metadata: { annotations: { 'rollingsync.dev/pinned': text } } })),
    ];
    for (const edit of edits) {
      const live = observe(applyMergePatch(pinned, edit), observe(pinned));
      expect([live.pinnedTo, live.fingerprint === observe(plain).fingerprint]).to.eql([undefined, false]);
    }
  });

  it('are left out where another writer or the hydrator chooses the revision', () => {
    const why = (rule, spec = plain.spec) => whyNotPinned('shop', spec, { ignoreRules: [rule], mayUpdate: true });
    for (const rule of [
      { jsonPointers: ['/spec/sources/1/targetRevision'] },
      { jsonPointers: ['/spec/source'], name: 'shop' },
      { jqPathExpressions: ['.spec.sources[] | select(.ref == "values").targetRevision'] },
    ]) {
      expect(why(rule)).to.include('ignoreApplicationDifferences');
    }
    expect(why({ jsonPointers: ['/spec/source/helm/parameters'], jqPathExpressions: ['.spec.syncPolicy'] })).to.equal(
      undefined,
    );
    expect(why({ jsonPointers: ['/spec/source'], name: 'blog' })).to.equal(undefined);
    expect(why({}, { sourceHydrator: {} })).to.include('hydrator');
  });

  it("are looked after at Argo CD's interval", () => {
    const given = [undefined, '45s', '0s', 'soon'].map((text) =>
      pollIntervalOf({ data: { 'timeout.reconciliation': text } }),
    );
    expect(given).to.eql([120_000, 45_000, Infinity, 120_000]);
  });

  it('are looked at after a push to their branch, or of a tag that may be in their range', () => {
    const concerns = (targetRevision: string, ref: string, url = 'https://git.example.com/team/values') =>
      concernsSources({ kind: 'push', ref, url, toDefaultBranch: false }, [
        { repoURL: sources[1].repoURL, targetRevision },
      ]);
    expect([concerns('main', 'refs/heads/main'), concerns('1.*', 'refs/tags/1.2.0')]).to.eql([true, true]);
    expect([
      concerns('main', 'refs/tags/1.2.0'),
      concerns('main', 'refs/heads/main', 'https://git.example.com/blog'),
    ]).to.eql([false, false]);
  });
});
