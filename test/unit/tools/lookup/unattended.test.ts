import { expect } from 'chai';
import { matchesSelectorText } from '../../../../controller/api/selector.ts';
import { encodeStatement } from '../../../../controller/api/served-sets.ts';
import { ApiError } from '../../../../controller/kube/api.ts';
import { labelSelector } from '../../../../controller/runtime/options/values.ts';
import { readLeases } from '../../../../controller/tools/lookup/leases.ts';
import { unattendedOf } from '../../../../controller/tools/lookup/unattended.ts';
import { SET, status } from '../view/fixtures.ts';

const HOUR = 3_600_000;
const NOW = Date.parse('2026-01-01T00:00:00Z');
const ago = (ms: number) => new Date(NOW - ms).toISOString();
const OPTED_IN = { 'rollingsync.dev/managed': 'true' };
const STOCK_STATUS = { conditions: [{ type: 'ResourcesUpToDate', status: 'True' }] };
const ELECTED = { lease: 'argocd/a.rollingsync.dev', onlyManaged: true };

const lease = (serves = {}, { name = 'a.rollingsync.dev', age = 0, holder = 'us' } = {}) => ({
  metadata: {
    ...{ namespace: 'argocd', name },
    annotations: { 'rollingsync.dev/serves': encodeStatement({ holder: 'us', ...serves }) },
  },
  spec: { holderIdentity: holder, leaseDurationSeconds: 15, renewTime: ago(age) },
});
const managed = lease({ onlyManaged: true });
const expired = lease({ onlyManaged: true }, { age: HOUR });

/** `leases` is absent for a viewer who may not list them. `controller` is the one that last wrote the rollout. */
async function causeOf({ leases, controller, stock, age = HOUR, ...metadata }) {
  const list = async () => leases ?? Promise.reject(new ApiError(403, 'forbidden'));
  const connection = {
    namespace: 'argocd',
    unqueued: () => ({ list }),
    transport: { serverClockAheadMs: NOW - Date.now() },
  };
  const set = { ...SET, metadata: { ...SET.metadata, creationTimestamp: ago(age), ...metadata }, status: stock };
  const rollout = controller && { metadata: {}, status: status({ controller }) };
  return unattendedOf(set, rollout, await readLeases(connection, [controller?.lease]));
}

describe('a set is unattended', () => {
  const annotations = OPTED_IN;
  for (const [title, reason, words, facts] of [
    ['without the opt-in', 'NotOptedIn', 'lacks it', { leases: [managed] }],
    [
      'with another value',
      'NotOptedIn',
      '"True"',
      { leases: [managed], annotations: { 'rollingsync.dev/managed': 'True' } },
    ],
    [
      'with the opt-in as a label',
      'NotOptedIn',
      'metadata.labels',
      { leases: [managed], labels: OPTED_IN, stock: STOCK_STATUS },
    ],
    [
      'with a policy under the stock controller',
      'NotOptedIn',
      'lacks it',
      { leases: [managed], annotations: { 'rollingsync.dev/policy': 'p' }, stock: STOCK_STATUS },
    ],
    ['after it has opted out, even to a viewer who sees no Leases', 'NotOptedIn', 'lacks it', { controller: ELECTED }],
    ['in no shard', 'NoShard', '"shard=a"', { leases: [lease({ shardSelector: 'shard=a' })], labels: { shard: 'b' } }],
    [
      'in a shard that is down',
      'NoLeader',
      'argocd/b has expired',
      {
        leases: [lease({ shardSelector: 'shard=a' }), lease({ shardSelector: 'shard=b' }, { name: 'b', age: HOUR })],
        labels: { shard: 'b' },
      },
    ],
    [
      'in another namespace',
      'NamespaceNotServed',
      'only argocd, team-*',
      { leases: [lease({ namespaces: ['team-*'] })], namespace: 'shop' },
    ],
    ['under an expired Lease', 'NoLeader', 'expired', { leases: [expired], controller: ELECTED, annotations }],
    [
      'under an expired Lease and a stock status',
      'NoLeader',
      'expired',
      { leases: [expired], stock: STOCK_STATUS, annotations },
    ],
    ['when its Lease is gone', 'NoLeader', 'missing', { leases: [], controller: ELECTED, annotations }],
    [
      'when the stock controller has the Lease',
      'NoLeader',
      'another program',
      { leases: [lease({}, { holder: 'stock' })], controller: { lease: ELECTED.lease } },
    ],
    ['with no report and no evidence', 'NoController', 'could not be listed', {}],
  ]) {
    it(`${title}: ${reason}`, async () => {
      const cause = await causeOf(facts);
      expect(cause.reason).to.equal(reason);
      expect(cause.message).to.include(words);
    });
  }
});

describe('a set is not called unattended', () => {
  const annotations = OPTED_IN;
  for (const [title, facts] of [
    ["under a leader, by the API server's clock", { leases: [managed], controller: ELECTED, annotations }],
    ['before its leader has reported', { leases: [lease({ namespaces: ['team-*'] })], namespace: 'team-a' }],
    ['just after it was created', { leases: [], age: 0 }],
    ['under a controller without leader election', { leases: [expired], controller: {} }],
    ['to a viewer who may not list Leases', { controller: ELECTED, annotations }],
    ["if it is the stock controller's", { leases: [managed], stock: STOCK_STATUS }],
    ['on its way to another shard', { leases: [lease({}, { name: 'b' })], controller: { shardSelector: 'shard=a' } }],
    ['once it is deleted', { leases: [managed], controller: ELECTED, deletionTimestamp: ago(0) }],
  ]) {
    it(title, async () => expect(await causeOf(facts)).to.equal(undefined));
  }
});

describe("a shard's selector", () => {
  it('matches as the API server does', () => {
    const matches = (text: string) => matchesSelectorText(labelSelector.parse(text), { 'x.dev/a': '1', b: '' });
    const yes = ['', 'x.dev/a == 1', 'b=', 'b,!c', 'c!=1', 'x.dev/a in (2, 1), c notin (1)'];
    const no = ['x.dev/a=2', 'x.dev/a!=1', 'c', '!b', 'b, x.dev/a notin (1,2)', 'c in (1)'];
    expect([...yes, ...no].filter(matches)).to.deep.equal(yes);
  });
});
