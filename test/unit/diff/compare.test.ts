import { expect } from 'chai';
import { changedLines, compared, deployment, object, rendered } from './fixtures.ts';

const actions = ({ resources }) =>
  resources.map(({ action, hook, name, note }) => [action, hook && 'hook', name, note].filter(Boolean).join(' '));
const settings = (data, name = 'settings') => object('ConfigMap', name, { data });
const twice = (first, again) => rendered([first], { again: [again] });

describe('comparing manifests', () => {
  it('ignores order, tracking annotations, a namespace that is only written out, and an overridden duplicate', () => {
    const tracked = object('Service', 'web', {}, { 'argocd.argoproj.io/tracking-id': 'shop:/Service:shop/web' });
    const result = compared(
      [tracked, settings({ a: '0' }), settings({ a: '1' })],
      [settings({ a: '1' }), object('Service', 'web')],
    );
    expect(result).to.deep.include({ differs: false, counts: { before: 2, after: 2 }, resources: [] });
    const qualified = { ...settings({}), metadata: { name: 'settings', namespace: 'shop' } };
    expect(compared([settings({})], [qualified]).differs).to.equal(false);
  });

  it('says what happens to each resource', () => {
    const options = (value) => ({ 'argocd.argoproj.io/sync-options': value });
    const side = (n) => [
      deployment('web', { image: n }),
      deployment('selected', {}, { selector: { matchLabels: { n } } }),
      object('Job', 'migrate', { spec: { template: { n } } }, { 'argocd.argoproj.io/hook': 'PreSync' }),
      object('ConfigMap', 'frozen', { immutable: true, data: { n } }),
      object('Service', 'forced', { spec: { n } }, options('Force=true, Replace=true')),
      object('Service', 'replaced', { spec: { n } }, options('Replace=true')),
      object('Secret', 'typed', n === '2' ? { type: 'Opaque' } : {}),
      object('Service', `only-${n}`, {}, options('Prune=false')),
    ];
    const result = compared(side('1'), side('2'), { detail: undefined });
    expect(actions(result)).to.eql([
      'changed web',
      'recreated selected spec.selector is immutable',
      'changed hook migrate',
      'recreated frozen data is immutable',
      'recreated forced it has Force=true and Replace=true',
      'changed replaced',
      'changed typed',
      'added only-2',
      'pruned only-1 Argo CD keeps it, since it has Prune=false',
    ]);
    expect(result.counts).to.eql({ before: 7, after: 7 });
    expect(result.resources.some(({ text }) => text)).to.equal(false);
  });

  it('sees a move to another namespace or cluster', () => {
    const objects = [object('Service', 'web'), object('ClusterRole', 'reader')];
    expect(actions(compared(objects, rendered(objects, { namespace: 'other' })))).to.eql(['added web', 'pruned web']);
    expect(actions(compared(objects, objects, { moved: true }))).to.have.length(4);
  });

  it('shows only which keys of a Secret change, wherever the Secret is', () => {
    const side = (value) => {
      const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': value, token: value };
      const secret = object(
        'Secret',
        'db',
        { data: { same: 'classified', moved: value }, stringData: value },
        annotations,
      );
      return [
        secret,
        object('List', 'list', { items: [secret] }),
        object('SecretList', 'typed', { items: [{ data: { moved: value } }] }),
        object('Object', 'wrapper', { spec: { manifest: secret } }),
        object('Deployment', 'web', {}, { 'checksum/secret': Buffer.from(value).toString('hex') }),
      ];
    };
    for (const before of [side('classified-1'), []]) {
      const result = compared(before, side('classified-2'), { sensitiveAnnotations: ['token'] });
      expect(result.resources).to.have.length(5);
      expect(JSON.stringify(result)).not.to.match(/classified|636c617373/);
      // Nothing in the result depends on the value, so it holds no hash of it either.
      expect(compared(before, side('another'), { sensitiveAnnotations: ['token'] })).to.eql(result);
    }
    const lines = compared(side('1').slice(0, 1), side('2').slice(0, 1)).resources[0].text.lines;
    expect(lines).to.include.members([
      '-  moved: (hidden, old value)',
      '+  moved: (hidden, new value)',
      '   same: (hidden)',
    ]);
  });

  it("compares a generated Secret with the one it replaces, and hides Kustomize's hash", () => {
    const side = (hash, key) => [
      object('Secret', `db-${hash}`, { data: { key } }),
      deployment('web', { envFrom: [{ secretRef: { name: `db-${hash}` } }] }),
    ];
    const result = compared(side('5g7k2m9bt4', 'YQ=='), side('h8c6d2f4kt', 'Yg=='));
    expect(actions(result)).to.eql(['changed db', 'changed web']);
    expect(JSON.stringify(result))
      .to.include('db-(new hash)')
      .and.not.match(/5g7k2m9bt4|h8c6d2f4kt/);
  });

  it('ignores what is random, but not the line next to it, nor a value that becomes random', () => {
    const pem = (body) => `-----BEGIN CERTIFICATE-----\n${body}\n-----END CERTIFICATE-----\n`;
    const file = (level, random) => `level=${level}\nseed=${random}\n${pem(random)}`;
    const kinds = [
      (level, random) => settings({ file: file(level, random) }),
      (level, random) => object('Secret', 'db', { data: { file: btoa(file(level, random)) } }),
    ];
    for (const make of kinds) {
      const before = twice(make('info', 'a'), make('info', 'b'));
      expect(compared(before, twice(make('info', 'c'), make('info', 'd'))).differs).to.equal(false);
      const changed = compared(before, twice(make('debug', 'c'), make('debug', 'd')));
      expect(changedLines(changed)).to.have.length(2);
    }
    const [a, b, c] = ['a', 'b', 'c'].map((seed) => settings({ seed }));
    expect(changedLines(compared(twice(a, a), twice(b, c)))).to.eql([
      '-  seed: a',
      '+  seed: (differs at each rendering)',
    ]);
    // A time stamp: an old rendering from the cache, and three within one second.
    expect(compared(twice(a, b), twice(b, b)).differs).to.equal(false);
  });

  it('does not take resources that come in another order for random', () => {
    const side = (n) => {
      const objects = [settings({ n }, 'one'), settings({ n: 'other' }, 'two')];
      return rendered(objects, { again: objects.toReversed() });
    };
    expect(actions(compared(side('1'), side('2')))).to.eql(['changed one']);
  });

  it('shows a resource that is rewritten as replaced', () => {
    const side = (word) => [settings({ file: Array.from({ length: 5000 }, (_, n) => `${word} ${n}\n`).join('') })];
    expect(changedLines(compared(side('old'), side('new')))).to.include.members(['-kind: ConfigMap', '+    new 4999']);
  });
});
