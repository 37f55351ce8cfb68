/** The built commands send their requests through `K8s()`, which by itself would use the default kubeconfig. */
import { expect } from 'chai';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { ROLLOUTS } from '../../controller/api/rollout.ts';
import { localServers } from '../unit/network/servers.ts';
import { status } from '../unit/tools/view/fixtures.ts';
import { cli } from './cli-process.ts';
import { command, stack, waitFor } from './harness/index.ts';
import { kubeFixture, unique } from './harness/kube-fixture.ts';

const PAUSED = { paused: true, notes: [{ action: 'Pause', by: 'admin', user: 'admin', generation: 2 }] };

describe("a command's connection", () => {
  const k = kubeFixture();
  const local = localServers();
  let api, ref;
  const writes = () => k.proxy.requests.filter(({ method }) => method === 'PATCH');

  beforeEach(async () => {
    api = await k.connect({ kubeconfig: stack.description.kubeconfig });
    ref = { resource: ROLLOUTS, namespace: k.namespace, name: unique('set') };
    await api.create(ROLLOUTS, { metadata: { namespace: ref.namespace, name: ref.name, labels: { app: 'shop' } } });
    await api.patch({ ...ref, subresource: 'status' }, { status: status({ progress: '0/2', conditions: [] }) });
  });

  /** Only `--kubeconfig` and `--context` lead to the cluster. */
  function run(words: string[], user: object = { token: stack.description.admin.token }, cluster = {}, launch = cli) {
    const kubeconfig = join(stack.description.folder, unique('kubeconfig'));
    const reached = { server: k.proxy.server, 'certificate-authority': stack.description.admin.caFile, ...cluster };
    const config = {
      clusters: [{ name: 'c', cluster: reached }],
      users: [{ name: 'u', user }],
      contexts: [{ name: 'named', context: { cluster: 'c', user: 'u', namespace: k.namespace } }],
    };
    writeFileSync(kubeconfig, JSON.stringify(config));
    const env = { KUBECONFIG: `${kubeconfig}-absent` };
    return launch([...words, '--timeout', '0', '--kubeconfig', kubeconfig, '--context', 'named'], { env });
  }

  it('edits a rollout that has no spec yet, with a JSON Patch under our own name', async () => {
    expect(await run(['pause', ref.name])).to.include({ code: 0, stderr: '' });
    const { spec, metadata } = await api.get(ref);
    expect(spec).to.deep.equal(PAUSED);
    expect(metadata.managedFields.find(({ fieldsV1 }) => fieldsV1['f:spec']).manager).to.equal('rollingsync');
    expect(writes().map(({ headers }) => headers['content-type'])).to.deep.equal(['application/json-patch+json']);
  });

  it('keeps an edit that someone makes between its read and its write', async () => {
    const held = k.proxy.hold({ match: ({ method }) => method === 'PATCH', times: 1 });
    const ended = run(['hold', ref.name, 'ours']);
    await waitFor('the write', () => held.hits > 0);
    await api.patch(ref, { spec: { holds: [{ application: 'theirs' }] } });
    held.heal();
    expect(await ended).to.include({ code: 0, stderr: '' });
    expect((await api.get(ref)).spec.holds.map(({ application }) => application)).to.deep.equal(['theirs', 'ours']);
  });

  /** A plugin that shows a code, and asks for the token if it is told that someone can answer. */
  const login = (interactiveMode: string) => ({
    exec: {
      interactiveMode,
      command: 'sh',
      env: [{ name: 'token', value: 'untyped' }],
      args: [
        '-c',
        `echo 'Your code is 1234' >&2
        case $KUBERNETES_EXEC_INFO in *'"interactive":true'*) read -r token ;; esac
        printf '{"status":{"token":"%s"}}' "$token"`,
      ],
    },
  });

  it("shows a credential plugin's messages, even without a terminal", async () => {
    const { code, stderr } = await run(['pause', ref.name], login('IfAvailable'));
    expect(code).to.equal(1);
    expect(stderr).to.include('Your code is 1234').and.include('Unauthorized');
  });

  it('lets a credential plugin read the terminal, unless its interactiveMode is Never', async function () {
    if (process.platform !== 'linux') this.skip();
    async function inTerminal(words: string[], options: object) {
      const line = [process.execPath, await command(), ...words].map((word) => `'${word}'`).join(' ');
      const input = `${stack.description.admin.token}\n`;
      return cli(['--quiet', '--return', '--command', line, '/dev/null'], { ...options, program: 'script', input });
    }
    expect((await run(['pause', ref.name], login('Never'), {}, inTerminal)).stdout).to.include('Unauthorized');
    expect(await run(['pause', ref.name], login('Always'), {}, inTerminal)).to.include({ code: 0 });
    expect((await api.get(ref)).spec).to.deep.equal(PAUSED);
  });

  it("impersonates, and gives the API server's own refusal", async () => {
    const { code, stderr } = await run(['pause', ref.name], { token: stack.description.admin.token, as: 'visitor' });
    expect(code).to.equal(1);
    expect(stderr).to.include('User "visitor" cannot get resource "applicationsetrollouts"');
  });

  it('runs an exec plugin once', async () => {
    const runs = join(stack.description.folder, unique('runs'));
    const plugin = `fs.appendFileSync(process.argv[1], 'x');
      console.log(JSON.stringify({ status: { token: process.argv[2] } }))`;
    const exec = { command: process.execPath, args: ['-e', plugin, runs, stack.description.admin.token] };
    expect(await run(['pause', ref.name], { exec })).to.include({ code: 0, stderr: '' });
    expect(readFileSync(runs, 'utf8')).to.equal('x');
  });

  it('goes through a proxy-url', async () => {
    let tunnels = 0;
    const tunnel = createServer().on('connect', (_request, client) => {
      tunnels++;
      const server = connect(Number(new URL(k.proxy.server).port), '127.0.0.1');
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      for (const end of [client, server]) end.on('error', () => [client, server].forEach((one) => one.destroy()));
      client.pipe(server).pipe(client);
    });
    await once(tunnel.listen(0, '127.0.0.1'), 'listening');
    k.afterTest(() => void tunnel.close());
    const cluster = { 'proxy-url': `http://127.0.0.1:${tunnel.address().port}` };
    expect(await run(['pause', ref.name], undefined, cluster)).to.include({ code: 0, stderr: '' });
    expect(tunnels).to.be.above(0).and.equal(k.proxy.connections);
  });

  describe('loads a library on first use', () => {
    it('for a SOCKS proxy', async () => {
      const cluster = { 'proxy-url': await local.socksProxy(Number(new URL(k.proxy.server).port)) };
      expect(await run(['pause', ref.name], undefined, cluster)).to.include({ code: 0, stderr: '' });
    });

    it("for an auth provider's command", async () => {
      const answer = local.file('answer.json', { token: stack.description.admin.token, expiry: '2100-01-01' });
      const config = { 'cmd-path': 'cat', 'cmd-args': answer, 'token-key': '{.token}', 'expiry-key': '{.expiry}' };
      const user = { 'auth-provider': { name: 'gcp', config } };
      expect(await run(['pause', ref.name], user)).to.include({ code: 0, stderr: '' });
    });
  });

  it('never takes a name for a path or a query', async () => {
    expect((await run(['pause', `x/../${ref.name}`])).stderr).to.include('is not a valid name');
    expect((await run(['pause', `${ref.name}?a=b`])).stderr).to.include('there is no ApplicationSet');
    expect(writes()).to.deep.equal([]);
  });
});
