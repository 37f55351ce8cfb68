import { expect } from 'chai';
import { Command } from 'commander';
import { readFileSync } from 'node:fs';
import { declareKubeOptions } from '../../../controller/runtime/options/kube-options.ts';
import {
  declareControllerOptions,
  readControllerOptions,
  STOCK_LEASE,
} from '../../../controller/runtime/options/options.ts';
import { IDLE_SETTINGS, KUBE_SETTINGS, SETTINGS } from '../../../controller/runtime/options/table.ts';

const STOCK = 'ARGOCD_APPLICATIONSET_CONTROLLER_';

function read(args = [], env = {}) {
  const command = new Command().exitOverride().configureOutput({ writeErr: () => undefined });
  return readControllerOptions(declareControllerOptions(command).parse(args, { from: 'user' }), env);
}

describe("the controller's options", () => {
  it("default to the stock controller's", () => {
    expect(read()).to.deep.include({
      policy: 'sync',
      policyOverride: true,
      progressiveSyncs: false,
      leaderElection: false,
      leaderElectionId: STOCK_LEASE,
      repoServer: 'argocd-repo-server:8081',
      requeueAfterMs: 180_000,
      metricsAddr: ':8080',
      namespaces: [],
      deletionThreshold: 10,
      maxConcurrentRefreshes: 50,
      notes: [],
    });
  });

  it('come from a flag before a variable, and from a variable before the default', () => {
    const env = {
      [`${STOCK}REPO_SERVER`]: 'env:1',
      [`${STOCK}ENABLE_PROGRESSIVE_SYNCS`]: 'TRUE',
      [`${STOCK}LOGLEVEL`]: '',
    };
    expect(read([], env)).to.deep.include({ repoServer: 'env:1', progressiveSyncs: true, logLevel: 'info', notes: [] });
    const flags = ['--argocd-repo-server', 'flag:1', '--enable-progressive-syncs=false', '--debug', '--loglevel=error'];
    expect(read(flags, env)).to.include({ repoServer: 'flag:1', progressiveSyncs: false, logLevel: 'debug' });
  });

  it("take the feature flag's older variable, unless the newer one is set", () => {
    const env = { [`${STOCK}ENABLE_PROGRESSIVE_ROLLOUTS`]: 'true' };
    expect(read([], env).progressiveSyncs).to.equal(true);
    expect(read([], { ...env, [`${STOCK}ENABLE_PROGRESSIVE_SYNCS`]: 'false' }).progressiveSyncs).to.equal(false);
  });

  it('take the last value of a repeated flag, and note that without the value', () => {
    const options = read([
      '--policy=sync',
      '--policy=create-only',
      '--debug',
      '--debug',
      '--as-group=a',
      '--as-group=b',
    ]);
    expect(options).to.deep.include({
      policy: 'create-only',
      notes: ['--policy is given more than once; the last value counts'],
    });
  });

  it('read lists and durations as Go does', () => {
    const options = read([
      '--preserved-labels=a, b',
      '--preserved-labels',
      '"c,d",e',
      '--cache-sync-period=1.5h30m500ms',
    ]);
    expect(options).to.deep.include({ preservedLabels: ['a', 'b', 'c,d', 'e'], cacheSyncPeriodMs: 7_200_500 });
  });

  it("pass kubectl's flags to the connection", () => {
    const { kube } = read(['-n', 'gitops', '--as=me', '--as-group=a,b', '--as-group=c', '--request-timeout=5']);
    expect(kube).to.deep.include({
      namespace: 'gitops',
      as: 'me',
      asGroup: ['a,b', 'c'],
      requestTimeoutMs: 5000,
    });
    expect(read(['--request-timeout=0']).kube.requestTimeoutMs).to.equal(undefined);
    const command = declareKubeOptions(new Command()).parse(['-n', 'a', '--context', 'b'], { from: 'user' });
    expect(command.opts()).to.deep.equal({ namespace: 'a', context: 'b' });
  });

  for (const flag of [
    '--policy=all',
    '--debug=maybe',
    '--cache-sync-period=10',
    '--cache-sync-period=1d',
    '--probe-addr=8081',
    '--deletion-threshold=-1',
    '--shard-selector=a b',
    '--leader-election-id=A',
  ]) {
    it(`refuse ${flag}, naming the flag`, () => {
      expect(() => read([flag])).to.throw(new RegExp(`${flag.split('=')[0]} .*expected`));
    });
  }

  it('fall back to the default for a bad variable, and say so', () => {
    const options = read([], { [`${STOCK}WEBHOOK_PARALLELISM_LIMIT`]: '1001' });
    expect(options.webhookParallelismLimit).to.equal(50);
    expect(options.notes).to.deep.equal([
      `${STOCK}WEBHOOK_PARALLELISM_LIMIT is "1001": expected a whole number from 1 to 1000; using the default`,
    ]);
  });

  for (const name of [
    `${STOCK}POLICY`,
    'ROLLINGSYNC_ONLY_MANAGED',
    'ROLLINGSYNC_DRY_RUN',
    'ROLLINGSYNC_SHARD_SELECTOR',
  ]) {
    it(`refuse a bad ${name}, as its default would write more`, () => {
      expect(() => read([], { [name]: 'yes please' })).to.throw(`${name} is "yes please": expected`);
    });
  }

  it('accept what has no meaning here, and say so', () => {
    const { notes } = read(['--disable-compression'], { ARGOCD_K8S_CLIENT_QPS: '1000' });
    expect(notes.map((note) => note.split(':')[0])).to.deep.equal([
      '--disable-compression has no effect',
      'ARGOCD_K8S_CLIENT_QPS has no effect',
    ]);
  });

  it("accept Argo CD 3.6's flags", () => {
    const flags = ['refresh-grace-period-seconds', 'wq-bucket-qps', 'wq-maxdelay', 'wq-maxdelay-ns'];
    const { notes } = read(flags.flatMap((flag) => [`--${flag}`, '1']));
    expect(notes.map((note) => note.split(':')[0])).to.deep.equal(flags.map((flag) => `--${flag} has no effect`));
  });

  it('say so when plain text keeps the repo-server from being verified', () => {
    for (const flag of ['--repo-server-ca-cert-path=ca.crt', '--repo-server-strict-tls']) {
      expect(read([flag]).notes).to.deep.equal([]);
      expect(read([flag, '--repo-server-plaintext']).notes.join()).to.include('The repo-server is not verified');
    }
  });

  it("turn the policy override off for the policy's variable, but not for its flag", () => {
    const env = { [`${STOCK}POLICY`]: 'create-only' };
    const all = [read(['--policy=create-only']), read([], env), read(['--enable-policy-override'], env)];
    expect(all.map(({ policyOverride }) => policyOverride)).to.deep.equal([true, false, true]);
  });

  it('refuse sets in any namespace while SCM providers are unrestricted', () => {
    expect(() => read(['--applicationset-namespaces=*'])).to.throw('--allowed-scm-providers');
    expect(read(['--applicationset-namespaces=*', '--enable-scm-providers=false']).namespaces).to.deep.equal(['*']);
  });

  it('name one Lease for each mode and shard, however the selector is written', () => {
    const lease = (...args) => read(args).leaderElectionId;
    const names = [
      lease(),
      lease('--only-managed'),
      lease('--shard-selector=s=a'),
      lease('--shard-selector=s=b'),
      lease('--only-managed', '--shard-selector=s=a'),
    ];
    expect(new Set(names).size).to.equal(5);
    expect(lease('--shard-selector=t in (x, y), s == a, !u')).to.equal(lease('--shard-selector=!u,s=a,t in(x,y)'));
    expect(read(['--shard-selector=t notin (x, y)']).shardSelector).to.equal('t notin (x,y)');
    expect(lease('--only-managed', '--leader-election-id=mine')).to.equal('mine');
  });

  it("keep a dry run off the Lease, and let our variable differ from the stock controller's", () => {
    expect(read(['--enable-leader-election'], { ROLLINGSYNC_DRY_RUN: 'true' })).to.include({
      dryRun: true,
      leaderElection: false,
    });
    expect(read([], { [`${STOCK}DRY_RUN`]: 'true' }).dryRun).to.equal(true);
    expect(read([], { [`${STOCK}DRY_RUN`]: 'true', ROLLINGSYNC_DRY_RUN: 'false' }).dryRun).to.equal(false);
  });

  it('are all in the reference, with their variables and defaults', () => {
    const lines = readFileSync(new URL('../../../docs/reference/controller.md', import.meta.url), 'utf8').split('\n');
    for (const { flag, variables, default: preset } of [
      ...Object.values(SETTINGS),
      ...Object.values(KUBE_SETTINGS),
      ...IDLE_SETTINGS,
    ]) {
      const words = [flag && `--${flag}`, ...variables.map((name) => name.replace(STOCK, '…')), preset].filter(Boolean);
      const listed = lines.some((line) => words.every((word) => line.split(/[` ]/).includes(word)));
      expect(listed, words.join(' ')).to.equal(true);
    }
  });
});
