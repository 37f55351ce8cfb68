/** An API server on loopback that holds one set whose state is in pieces, halfway through its first step. */
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type ServerResponse } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LEDGER } from '../../../../controller/api/stored/ledger.ts';
import { LIST_SIZES, splitList } from '../../../../controller/api/stored/split.ts';
import { STANDINGS } from '../../../../controller/api/stored/standings.ts';
import { digest } from '../../../../controller/lib/digest.ts';
import { SortedMap } from '../../../../controller/lib/sorted-map.ts';
import { counts, NEW, SET, status } from './fixtures.ts';

const OWNER = {
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'ApplicationSet',
  name: 'shop',
  uid: 'set',
  controller: true,
};
const metadataOf = (name: string) => ({
  name,
  namespace: 'argocd',
  uid: name,
  resourceVersion: '1',
  ownerReferences: [OWNER],
});

export class LargeSet {
  /** Such as `get rolloutpieces`. */
  readonly requests: string[] = [];
  readonly objects = { applicationsets: [SET], applicationsetrollouts: [], applications: [], rolloutpieces: [] };
  readonly kubeconfig = join(mkdtempSync(join(tmpdir(), 'large-set-')), 'config');
  /** A list of the Applications is answered only after this. */
  listing = Promise.resolve();
  private readonly watches = new Map<string, ServerResponse>();
  private readonly server = createServer(
    (request, response) => void this.answer(new URL(request.url, 'http://x'), response),
  );
  private version = 0;

  async start(size: number) {
    this.objects.applications = Array.from({ length: size }, (_, index) => {
      const env = index < size / 2 ? 'dev' : 'prod';
      const spec = {
        project: 'default',
        source: { repoURL: 'https://git.example.com/shop.git', targetRevision: 'main' },
        destination: { name: env },
      };
      const sync = { status: 'Synced', revision: NEW, comparedTo: spec };
      const metadata = { ...metadataOf(`${env}-${String(index).padStart(5, '0')}`), labels: { env } };
      return { metadata, spec, status: { sync, health: { status: 'Healthy' } } };
    });
    await this.store(size / 4);
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    const cluster = { server: `http://127.0.0.1:${this.server.address().port}`, 'insecure-skip-tls-verify': true };
    const config = {
      ...{ 'current-context': 'c', clusters: [{ name: 'c', cluster }], users: [{ name: 'c', user: {} }] },
      contexts: [{ name: 'c', context: { cluster: 'c', user: 'c', namespace: 'argocd' } }],
    };
    writeFileSync(this.kubeconfig, JSON.stringify(config));
    return this;
  }

  stop() {
    this.server.close().closeAllConnections();
    rmSync(join(this.kubeconfig, '..'), { recursive: true });
  }

  /** Replaces the status and all pieces. This many Applications have passed, and the next one is syncing. */
  async store(passed: number) {
    const { objects } = this;
    const standings = objects.applications.map(({ metadata: { name, labels } }, index) => {
      const reason = index < passed ? 'Passed' : index === passed ? 'Syncing' : 'MaxUpdate';
      return labels.env === 'dev' ? { name, step: 1, reason } : { name, step: 2, reason: 'EarlierStep' };
    });
    const ledger = SortedMap.from(
      standings.map(({ name }) => [name, { wantedSpec: digest(name), seen: { uid: digest([name]) } }]),
    );
    const tag = String(++this.version).padStart(8, '0');
    objects.rolloutpieces = [];
    const add = async (data: string, content: string) => {
      objects.rolloutpieces.push({ metadata: metadataOf(`shop-${tag}-${content}`), spec: { data } });
      return `${tag}-${content}`;
    };
    const split = async (codec, entries) => (await splitList({ codec, entries }, LIST_SIZES, { add })).text;
    const total = standings.length / 2;
    const rollout = {
      metadata: { ...metadataOf('shop'), resourceVersion: String(this.version) },
      status: status({
        steps: [counts(1, { total, passed, updating: 1, unhealthy: 3 }), counts(2, { total })],
        blockers: [standings[passed]],
        ledger: await split(LEDGER, ledger),
        standings: await split(STANDINGS, SortedMap.byName(standings)),
      }),
    };
    objects.applicationsetrollouts = [rollout];
    this.watches.get('applicationsetrollouts')?.write(`${JSON.stringify({ type: 'MODIFIED', object: rollout })}\n`);
  }

  private async answer({ pathname, searchParams: query }: URL, response: ServerResponse) {
    const [plural, name] = pathname.split('/namespaces/argocd/')[1]?.split('/') ?? [];
    const send = (body) => response.writeHead(body ? 200 : 404).end(JSON.stringify(body ?? {}));
    const all = this.objects[plural];
    if (query.has('watch')) return this.watches.set(plural, response.writeHead(200)) && response.flushHeaders();
    const metadata = { resourceVersion: '1' };
    if (query.get('fieldSelector') === 'metadata.name=-') return send({ metadata, items: [] });
    this.requests.push(`${name ? 'get' : 'list'} ${plural}`);
    if (name || !all) return send(all?.find((one) => one.metadata.name === name));
    if (plural === 'applications') await this.listing;
    const from = Number(query.get('continue'));
    const to = from + Number(query.get('limit') ?? Infinity);
    return send({
      metadata: { ...metadata, continue: to < all.length ? `${to}` : undefined },
      items: all.slice(from, to),
    });
  }
}
