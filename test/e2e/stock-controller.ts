/** Argo CD's own ApplicationSet controller, as a peer and as a judge. */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, symlinkSync } from 'node:fs';
import { Agent, createServer, request } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { argocdEnvironment } from '../../hack/stack/argocd.ts';
import { Daemon } from '../../hack/stack/daemon.ts';
import { writeKubeconfig } from '../../hack/stack/kubernetes.ts';
import { stack } from './harness/index.ts';
import { run } from '../../hack/stack/run.ts';

export interface StockOptions {
  /** It sees only the sets with these labels. */
  labels: Record<string, string>;
  namespace?: string;
  flags?: string[];
}

/** Runs `body` beside a stock controller, which is gone when this resolves. */
export async function withStock<T>({ labels, namespace = 'argocd', flags = [] }: StockOptions, body: () => Promise<T>) {
  const { description } = stack;
  const name = `stock-${randomBytes(3).toString('hex')}`;
  const [user, proxy] = await Promise.all([stack.createUser(name), selectingProxy(labels)]);
  const server = `https://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const kubeconfig = writeKubeconfig(join(description.folder, `${name}.kubeconfig`), { ...user, server });
  // As in Argo CD's image. The executable's name becomes the field manager, by which we tell its writes from those of the CLI.
  const executable = join(mkdtempSync(join(description.folder, `${name}-`)), 'argocd-applicationset-controller');
  symlinkSync((await run('sh', ['-c', 'command -v argocd'], { env: { PATH: description.path } })).trim(), executable);
  const daemon = new Daemon({
    name,
    log: join(description.folder, `${name}.log`),
    env: {
      ...argocdEnvironment(description, 'argocd-applicationset-controller'),
      ...{ PATH: description.path, HOME: description.folder, KUBECONFIG: kubeconfig },
    },
    command: [
      executable,
      `--namespace=${namespace}`,
      `--argocd-repo-server=${description.repoServer}`,
      ...['metrics', 'probe', 'webhook'].map((listener) => `--${listener}-addr=127.0.0.1:0`),
      ...flags,
    ],
    ready: async () => daemon.output().includes('Starting workers'),
  });
  try {
    await daemon.start();
    return await body();
  } catch (error) {
    error.stack += `\n\nthe stock controller's log:\n${daemon.tail(8)}`;
    throw error;
  } finally {
    await daemon.stop();
    proxy.close().closeAllConnections();
  }
}

/** The stock controller has no selector of its own, and would take the sets of every other test. */
async function selectingProxy(labels: Record<string, string>) {
  const { admin, folder } = stack.description;
  const cert = readFileSync(admin.caFile);
  const agent = new Agent({ keepAlive: true, ca: cert });
  const selector = Object.entries(labels).map((label) => label.join('='));
  const proxy = createServer({ cert, key: readFileSync(join(folder, 'apiserver.key')) }, (incoming, response) => {
    const url = new URL(admin.server + incoming.url);
    if (url.pathname.endsWith('/applicationsets')) url.searchParams.set('labelSelector', selector.join());
    const upstream = request(url, { agent, method: incoming.method, headers: incoming.headers }, (answer) => {
      response.writeHead(answer.statusCode, answer.headers).flushHeaders();
      answer.on('error', () => response.destroy()).pipe(response);
    });
    incoming.pipe(upstream.on('error', () => response.destroy()));
  });
  await once(proxy.on('close', () => agent.destroy()).listen(0, '127.0.0.1'), 'listening');
  return proxy;
}
