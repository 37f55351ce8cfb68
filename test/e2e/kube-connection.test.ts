import { expect } from 'chai';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect as dial } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CONFIG_MAPS } from '../../controller/api/kubernetes.ts';
import { WriteRefusedError } from '../../controller/kube/api.ts';
import { readDocument, whoAmI } from '../../controller/kube/discovery.ts';
import { applicationSchema } from '../../controller/runtime/schema.ts';
import { stack, waitFor } from './harness/index.ts';
import { failureOf, kubeFixture, unique } from './harness/kube-fixture.ts';

describe('the connection to the API server', () => {
  const k = kubeFixture();
  const stored = (name) => stack.client.get('ConfigMap', k.namespace, name);
  const writes = () => k.proxy.requests.filter(({ write }) => write);

  it('creates, reads, patches, replaces and deletes over one connection, under its own name', async () => {
    const api = await k.connect();
    const created = await api.create(CONFIG_MAPS, k.configMap('verbs', { a: 'é' }));
    const patched = await api.patch(k.ref('verbs'), { data: { b: '2' } });
    expect(await api.get(k.ref('verbs'))).to.deep.include({ data: { a: 'é', b: '2' } });
    expect(patched.metadata.managedFields.map(({ manager }) => manager)).to.deep.equal(['rollingsync']);
    expect(await failureOf(api.replace(k.ref('verbs'), created))).to.include({ status: 409 });
    await api.replace(k.ref('verbs'), { ...patched, data: { c: '3' } });
    expect(await failureOf(api.delete(k.ref('verbs'), { uid: 'another' }))).to.include({ status: 409 });
    expect((await stored('verbs')).data).to.deep.equal({ c: '3' });
    await api.delete(k.ref('verbs'), { uid: created.metadata.uid });
    expect(await api.get(k.ref('verbs'))).to.equal(undefined);
    expect(k.proxy.connections).to.equal(1);
    expect(new Set(k.proxy.requests.map(({ headers }) => headers['user-agent']))).to.have.all.keys('rollingsync');
  });

  it('keeps a name from becoming part of the path or the query', async () => {
    const api = await k.connect();
    for (const name of ['', '.', '..', '../secrets/x', 'a%2Fb']) {
      expect((await failureOf(api.get(k.ref(name)))).message).to.contain('is not a valid name');
    }
    expect(k.proxy.requests).to.deep.equal([]);
    expect(await api.get(k.ref('a?watch=true#b'))).to.equal(undefined);
    expect([...k.proxy.requests[0].query]).to.deep.equal([]);
  });

  describe('under faults', () => {
    it('retries a read through 5xx answers and lost connections', async () => {
      const api = await k.connect();
      const faults = [k.proxy.fail(503, { times: 2 }), k.proxy.drop({ times: 1 })];
      expect(await api.get(k.ref('absent'))).to.equal(undefined);
      expect(faults.map(({ hits }) => hits)).to.deep.equal([2, 1]);
    });

    it('gives up on a read that keeps failing, with the words of the server', async () => {
      k.proxy.fail(500, { retryAfter: 0 });
      expect(await failureOf((await k.connect()).get(k.ref('any')))).to.include({
        status: 500,
        message: 'injected 500',
      });
    });

    it('sends a throttled write again, and tells of each attempt', async () => {
      const statuses = [];
      const api = await k.connect({
        onRequest: ({ verb, resource, status }) => statuses.push(`${verb} ${resource} ${status}`),
      });
      k.proxy.fail(429, { times: 2, retryAfter: 0 });
      await api.create(CONFIG_MAPS, k.configMap('throttled'));
      expect(statuses).to.deep.equal(['create configmaps 429', 'create configmaps 429', 'create configmaps 201']);
    });

    it('reads how long the server asks it to stay away', async () => {
      k.proxy.fail(429, { retryAfter: 7 });
      const api = (await k.connect()).unqueued(60_000);
      expect(await failureOf(api.get(k.ref('any')))).to.include({ status: 429, retryAfterMs: 7000 });
    });

    it('never repeats a write that may have happened', async () => {
      const api = await k.connect();
      k.proxy.fail(503, { times: 1 });
      expect(await failureOf(api.create(CONFIG_MAPS, k.configMap('unsure')))).to.include({ status: 503 });
      k.proxy.loseAnswers();
      expect(await failureOf(api.create(CONFIG_MAPS, k.configMap('unsure')))).to.include({ status: 0 });
      expect(await stored('unsure')).to.include({ kind: 'ConfigMap' });
      expect(writes()).to.have.length(2);
    });

    it('stops waiting for an answer that never comes', async () => {
      k.proxy.hold();
      const error = await failureOf((await k.connect({ requestTimeoutMs: 100 })).patch(k.ref('any'), {}));
      expect(error).to.include({ status: 0 });
      expect(error.message).to.contain('silent for 0.1s');
    });
  });

  describe('when it is busy', () => {
    it("lets another caller's write pass a backlog, and the Lease pass everything", async () => {
      const connection = await k.connect({ maxConcurrentRequests: 1 });
      const hold = k.proxy.hold({ match: ({ write }) => write });
      const backlog = Array.from({ length: 20 }, (_, i) =>
        connection.forCaller('big').create(CONFIG_MAPS, k.configMap(`big-${i}`)),
      );
      const single = connection.forCaller('small').create(CONFIG_MAPS, k.configMap('small'));
      await waitFor('the first write', () => hold.hits);
      expect(await connection.unqueued(60_000).get(k.ref('absent'))).to.equal(undefined);
      expect([hold.hits, connection.waitingRequests]).to.deep.equal([1, 20]);
      hold.heal();
      await Promise.all([...backlog, single]);
      const order = writes().map(({ body }) => JSON.parse(body).metadata.name);
      expect(order.slice(0, 4)).to.deep.equal(['big-0', 'big-1', 'small', 'big-2']);
    });

    it('does not send a queued write once it may no longer write, and still reads', async () => {
      let leading = true;
      const api = await k.connect({ maxConcurrentRequests: 1, mayWrite: () => leading });
      const hold = k.proxy.hold();
      const first = api.create(CONFIG_MAPS, k.configMap('in-time'));
      const second = failureOf(api.create(CONFIG_MAPS, k.configMap('too-late')));
      await waitFor('the first write', () => hold.hits);
      leading = false;
      hold.heal();
      await first;
      expect(await second).to.be.instanceOf(WriteRefusedError);
      expect(await api.get(k.ref('too-late'))).to.equal(undefined);
    });

    it('asks again whether it may write once a new connection stands', async () => {
      const api = await k.connect({ mayWrite: () => k.proxy.connections === 0 });
      expect(await failureOf(api.create(CONFIG_MAPS, k.configMap('slow-dial')))).to.be.instanceOf(WriteRefusedError);
      expect(k.proxy.requests).to.deep.equal([]);
    });
  });

  describe('credentials', () => {
    let folder;
    beforeEach(() => (folder = mkdtempSync(join(tmpdir(), 'rollingsync-kube-'))));
    afterEach(() => rmSync(folder, { recursive: true }));

    function kubeconfigWith(user, cluster = {}) {
      const config = {
        clusters: [
          {
            name: 'c',
            cluster: { server: k.proxy.server, 'certificate-authority': stack.description.admin.caFile, ...cluster },
          },
        ],
        users: [{ name: 'u', user }],
        contexts: [{ name: 'x', context: { cluster: 'c', user: 'u' } }],
        'current-context': 'x',
      };
      writeFileSync(join(folder, 'config'), JSON.stringify(config));
      return join(folder, 'config');
    }

    it("follows the rotation of a Pod's token", async () => {
      const account = join(folder, 'var/run/secrets/kubernetes.io/serviceaccount');
      mkdirSync(account, { recursive: true });
      copyFileSync(stack.description.admin.caFile, join(account, 'ca.crt'));
      writeFileSync(join(account, 'namespace'), k.namespace);
      writeFileSync(join(account, 'token'), 'expired');
      Object.assign(process.env, {
        KUBERNETES_SERVICE_HOST: '127.0.0.1',
        KUBERNETES_SERVICE_PORT: new URL(k.proxy.server).port,
      });
      k.afterTest(() => delete process.env.KUBERNETES_SERVICE_HOST && delete process.env.KUBERNETES_SERVICE_PORT);
      const api = await k.connect({ kubeconfig: undefined, env: { HOME: folder }, root: folder });
      expect(api.namespace).to.equal(k.namespace);
      expect(await failureOf(api.get(k.ref('absent')))).to.include({ status: 401 });
      writeFileSync(join(account, 'token'), `${stack.description.admin.token}\n`);
      await api.create(CONFIG_MAPS, k.configMap('rotated'));
      expect(await stored('rotated')).to.include({ kind: 'ConfigMap' });
    });

    it('runs an exec plugin once for many requests', async () => {
      const plugin = `fs.appendFileSync(process.argv[1], 'x');
        console.log(JSON.stringify({ ...JSON.parse(process.env.KUBERNETES_EXEC_INFO), status: { token: process.env.TOKEN } }))`;
      const exec = {
        apiVersion: 'client.authentication.k8s.io/v1',
        command: process.execPath,
        args: ['-e', plugin, join(folder, 'runs')],
        env: [{ name: 'TOKEN', value: stack.description.admin.token }],
      };
      const api = await k.connect({ kubeconfig: kubeconfigWith({ exec }) });
      await Promise.all([api.get(k.ref('a')), api.get(k.ref('b'))]);
      await api.get(k.ref('c'));
      expect(readFileSync(join(folder, 'runs'), 'utf8')).to.equal('x');
    });

    it('does not quote what a broken plugin printed', async () => {
      const exec = { command: process.execPath, args: ['-p', '"s3cret"'] };
      const { message } = await failureOf((await k.connect({ kubeconfig: kubeconfigWith({ exec }) })).get(k.ref('a')));
      expect(message).to.equal('cannot get credentials for user "u": the plugin did not print JSON');
    });

    it('refuses a server whose certificate it cannot verify, unless told not to look', async () => {
      const kubeconfig = kubeconfigWith(
        { token: stack.description.admin.token },
        { 'certificate-authority': undefined },
      );
      const { message } = await failureOf((await k.connect({ kubeconfig })).patch(k.ref('a'), {}));
      expect(message).to.contain('certificate');
      expect(await (await k.connect({ kubeconfig, insecureSkipTlsVerify: true })).get(k.ref('a'))).to.equal(undefined);
    });

    it('acts as the user and groups that it impersonates', async () => {
      const { status, message } = await failureOf((await k.connect({ as: 'visitor' })).get(k.ref('a')));
      expect([status, message.includes('User "visitor"')]).to.deep.equal([403, true]);
      const master = await k.connect({ as: 'visitor', asGroup: ['guests', 'system:masters'] });
      expect(await master.get(k.ref('a'))).to.equal(undefined);
    });

    it('keeps one tunnel through a proxy-url', async () => {
      let tunnels = 0;
      const tunnel = createServer().on('connect', (_request, client) => {
        tunnels++;
        const server = dial(Number(new URL(k.proxy.server).port), '127.0.0.1');
        client.write('HTTP/1.1 200 OK\r\n\r\n');
        client
          .on('error', () => server.destroy())
          .pipe(server.on('error', () => client.destroy()))
          .pipe(client);
      });
      await once(tunnel.listen(0, '127.0.0.1'), 'listening');
      k.afterTest(() => void tunnel.close());
      const api = await k.connect({ proxyUrl: `http://127.0.0.1:${tunnel.address().port}`, mayWrite: () => true });
      await api.create(CONFIG_MAPS, k.configMap('tunnelled'));
      expect(await readDocument(api, '/version')).to.include({ major: '1' });
      expect(tunnels).to.equal(1);
    });
  });

  describe('one-off questions', () => {
    it("tell an account with no roles its name and the Application's schema", async () => {
      const crd = await stack.client.get('CustomResourceDefinition', '', 'applications.argoproj.io');
      const switches = (schema) => schema.properties.spec.properties.syncPolicy.properties.automated.properties;
      const { kubeconfig, username } = await stack.createUser(unique('nobody'), k.namespace);
      const connection = await k.connect({ kubeconfig });
      expect((await whoAmI(connection)).user).to.equal(username);
      expect(switches(await applicationSchema(connection))).to.deep.equal(
        switches(crd.spec.versions[0].schema.openAPIV3Schema),
      );
    });

    it('fail rather than guess, and tell a lost connection from a refusal', async () => {
      const connection = await k.connect();
      k.proxy.fail(503, { times: 1 });
      expect(await failureOf(applicationSchema(connection))).to.include({ status: 503 });
      k.proxy.drop();
      expect(await failureOf(applicationSchema(connection))).to.include({ status: 0 });
    });
  });
});
