/** The two controllers, behind one face. */
import { build } from 'esbuild';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { ApplicationSetRollout } from '../../controller/api/rollout.ts';
import { argocdEnvironment } from '../stack/argocd.ts';
import { Controller } from '../stack/controller.ts';
import { Daemon } from '../stack/daemon.ts';
import { freePort, isListening, loopback } from '../stack/ports.ts';
import type { Stack } from '../stack/stack.ts';
import { waitFor } from '../stack/wait.ts';
import { imageEnvironment } from './image.ts';
import type { Options } from './options.ts';
import type { ProbeRequest } from './probe.ts';

export interface Contender {
  name: 'rollingsync' | 'stock';
  username: string;
  /** What a set must carry for it to take the set. */
  labels: Record<string, string>;
  pid(): number | undefined;
  /** Also to start it again. Resolves when it is ready. */
  start(): Promise<void>;
  stop(): Promise<unknown>;
  /** Whether its own status says that every rollout is over. */
  done(): Promise<boolean>;
  lastLines(): string;
  secondsToReady?(): number;
  probe?(request: ProbeRequest): Promise<string>;
}

export async function ours(stack: Stack, command: string, name: string, options: Options): Promise<Contender> {
  const controller = await Controller.create(stack, command, name);
  const folder = mkdtempSync(join(stack.description.folder, 'probe-'));
  const outfile = join(folder, 'probe.mjs');
  await build({ entryPoints: [fileURLToPath(new URL('probe.ts', import.meta.url))], outfile, format: 'esm' });
  const image = imageEnvironment();
  const probe = `--import=${pathToFileURL(outfile).href}`;
  const env = { ...image, NODE_OPTIONS: `${image.NODE_OPTIONS ?? ''} ${probe} ${options.nodeOptions}` };
  return {
    name: 'rollingsync',
    username: controller.user.username,
    labels: controller.labels,
    pid: () => controller.pid,
    start: () => controller.start({ env, flags: options.flag }),
    stop: () => controller.stop(),
    async done() {
      const rollouts = await stack.client.list<ApplicationSetRollout>('ApplicationSetRollout', 'argocd');
      return rollouts.every(({ status }) => status?.phase === 'Completed');
    },
    lastLines: () => controller.logs().slice(-20).join('\n'),
    secondsToReady: () => controller.secondsToReady,
    probe(request) {
      if (!controller.pid) throw new Error('The controller has exited');
      rmSync(join(folder, 'answer'), { force: true });
      writeFileSync(join(folder, 'request'), request);
      process.kill(controller.pid, 'SIGUSR2');
      return waitFor(`the answer to ${request}`, () => readFileSync(join(folder, 'answer'), 'utf8'));
    },
  };
}

export async function stock(stack: Stack, name: string): Promise<Contender> {
  const { description } = stack;
  const { username, kubeconfig } = await stack.createUser(name);
  const component = 'argocd-applicationset-controller';
  const metrics = await freePort();
  const daemon = new Daemon({
    name: component,
    log: join(description.folder, `${name}.log`),
    env: {
      ...argocdEnvironment(description, component),
      PATH: description.path,
      HOME: description.folder,
      KUBECONFIG: kubeconfig,
      // At its default of 50 a second, we would measure its rate limit.
      ARGOCD_K8S_CLIENT_QPS: '1000',
    },
    command: [
      'argocd',
      '--namespace=argocd',
      '--enable-progressive-syncs',
      `--argocd-repo-server=${description.repoServer}`,
      `--metrics-addr=${loopback(metrics)}`,
      `--probe-addr=${loopback(await freePort())}`,
      `--webhook-addr=${loopback(await freePort())}`,
    ],
    ready: () => isListening(metrics),
  });
  return {
    name: 'stock',
    username,
    labels: {},
    pid: () => daemon.pid,
    start: () => daemon.start(),
    stop: () => daemon.stop(),
    async done() {
      type Set = { status?: { applicationStatus?: { status: string }[] } };
      const sets = await stack.client.list<Set>('ApplicationSet', 'argocd');
      return sets.every((set) => set.status?.applicationStatus?.every(({ status }) => status === 'Healthy'));
    },
    lastLines: () => daemon.tail(20),
  };
}
