/**
 * `rollingsync server` behind an argocd-server of its own, which unlike the stack's asks for a login. Argo CD gets the
 * settings of config/argocd-extension, and the server the roles of config/components/server.
 */
import { hashSync } from 'bcryptjs';
import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { argocdEnvironment } from './argocd.ts';
import { Daemon } from './daemon.ts';
import { freePort, isListening, loopback } from './ports.ts';
import { grantServerRoles } from './roles.ts';
import { PROJECT_ROOT } from './run.ts';
import type { Stack, User } from './stack.ts';
import { waitFor } from './wait.ts';

/** A project beside `default`, with the same freedom. */
export const OTHER_PROJECT = 'outsiders';
export const GROUP = { group: 'release-team', extension: 'rollingsync-release-team' };

/** The local accounts: the project whose Applications each may see, and its role. */
const ACCOUNTS = {
  viewer: ['default', 'role:rollingsync-viewer'],
  approver: ['default', 'role:rollingsync-approver'],
  /** Steers only through the extension of `GROUP`. */
  releaser: ['default', 'role:release-team'],
  outsider: [OTHER_PROJECT, 'role:rollingsync-approver'],
  /** May invoke no extension. */
  bystander: ['default', 'role:none'],
} as const;
export type Account = keyof typeof ACCOUNTS;

const NAME = 'rollingsync-server';
const newSecret = (): string => randomBytes(24).toString('hex');

export class ArgocdExtension {
  /** By the extension's name. */
  readonly secrets = { rollingsync: newSecret(), 'rollingsync-steer': newSecret(), [GROUP.extension]: newSecret() };
  readonly #password = newSecret();
  readonly #tokens = new Map<Account, string>();
  readonly #daemons: Daemon[] = [];

  private constructor(
    private readonly stack: Stack,
    private readonly command: string,
    /** The server's account. */
    readonly user: User,
    /** That of argocd-server. */
    readonly url: string,
  ) {}

  /** `command` is the path of the built `main.js`. */
  static async start(stack: Stack, command: string): Promise<{ argocd: ArgocdExtension; server: RunningServer }> {
    const user = await stack.createUser(NAME, 'argocd');
    const argocd = new ArgocdExtension(stack, command, user, `http://${loopback(await freePort())}`);
    const port = await freePort();
    try {
      await Promise.all([argocd.#configure(`http://${loopback(port)}`), grantServerRoles(stack.client, NAME)]);
      const [server] = await Promise.all([argocd.#startServer(port), argocd.#startArgocdServer()]);
      return { argocd, server };
    } catch (error) {
      await argocd.stop();
      throw error;
    }
  }

  /** The value of the account's cookie `argocd.token`. */
  tokenOf(account: Account): string {
    return this.#tokens.get(account) ?? '';
  }

  async #startServer(port: number): Promise<RunningServer> {
    const [address, probes] = [loopback(port), loopback(await freePort())];
    const folder = join(this.stack.description.folder, `${NAME}-${port}`);
    mkdirSync(folder);
    for (const [name, secret] of Object.entries(this.secrets)) writeFileSync(join(folder, name), secret);
    const daemon = new Daemon({
      name: NAME,
      log: `${folder}.log`,
      env: { HOME: folder, ROLLINGSYNC_SECRETS_DIR: folder },
      command: [
        ...[process.execPath, this.command, 'server', `--kubeconfig=${this.user.kubeconfig}`],
        ...[`--addr=${address}`, `--probe-addr=${probes}`, `--group-extension=${GROUP.extension}=${GROUP.group}`],
      ],
      ready: async () => (await fetch(`http://${probes}/readyz`)).ok,
    });
    this.#daemons.push(daemon);
    await daemon.start();
    return { url: `http://${address}`, daemon };
  }

  async stop(): Promise<void> {
    await Promise.all(this.#daemons.map((daemon) => daemon.stop()));
  }

  async #configure(serverUrl: string): Promise<void> {
    const { client } = this.stack;
    const accounts = Object.entries(ACCOUNTS);
    const settings = shipped('argocd-cm');
    const steering = settings['extension.config.rollingsync-steer'] ?? '';
    settings[`extension.config.${GROUP.extension}`] = steering.replace('rollingsync-steer', GROUP.extension);
    for (const [key, text] of Object.entries(settings)) settings[key] = text.replace(`http://${NAME}:8080`, serverUrl);
    for (const [account] of accounts) settings[`accounts.${account}`] = 'login';
    const policy = [
      `p, role:release-team, extensions, invoke, ${GROUP.extension}, allow`,
      'g, role:release-team, role:rollingsync-viewer',
      ...accounts.flatMap(([account, [project, role]]) => [
        `p, ${account}, applications, get, ${project}/*, allow`,
        `p, ${account}, applicationsets, get, ${project}/*, allow`,
        `g, ${account}, ${role}`,
      ]),
    ];
    const hash = hashSync(this.#password, 4);
    const passwords = Object.fromEntries(accounts.map(([account]) => [`accounts.${account}.password`, hash]));
    const labels = { 'app.kubernetes.io/part-of': 'argocd' };
    const spec = (await client.get('AppProject', 'argocd', 'default'))?.spec;
    await Promise.all([
      client.apply({ kind: 'Secret', metadata: { name: NAME, namespace: 'argocd', labels }, stringData: this.secrets }),
      client.apply({ kind: 'AppProject', metadata: { name: OTHER_PROJECT, namespace: 'argocd' }, spec }),
      client.patch('Secret', 'argocd', 'argocd-secret', { stringData: passwords }),
      client.patch('ConfigMap', 'argocd', 'argocd-cm', { data: settings }),
      client.patch('ConfigMap', 'argocd', 'argocd-rbac-cm', {
        data: { ...shipped('argocd-rbac-cm'), 'policy.csv': policy.join('\n') },
      }),
    ]);
  }

  async #startArgocdServer(): Promise<void> {
    const { description } = this.stack;
    const { folder, path, redis, kubeconfig, repoServer } = description;
    const { port } = new URL(this.url);
    const daemon = new Daemon({
      name: 'argocd-server with logins',
      log: join(folder, `argocd-server-${port}.log`),
      env: {
        ...{ PATH: path, HOME: folder, ...argocdEnvironment(description, 'argocd-server') },
        ARGOCD_SERVER_ENABLE_PROXY_EXTENSION: shipped('argocd-cmd-params-cm')['server.enable.proxy.extension'],
      },
      command: [
        ...['argocd', '--address=127.0.0.1', `--port=${port}`, '--insecure', '--namespace=argocd'],
        ...['--metrics-address=127.0.0.1', `--metrics-port=${await freePort()}`],
        ...[`--redis=${redis}`, `--kubeconfig=${kubeconfig}`, `--repo-server=${repoServer}`],
        `--staticassets=${join(folder, 'argocd-server')}`,
      ],
      ready: () => isListening(Number(port)),
    });
    this.#daemons.push(daemon);
    await daemon.start();
    for (const account of Object.keys(ACCOUNTS) as Account[]) this.#tokens.set(account, await this.#logIn(account));
  }

  #logIn(username: Account): Promise<string> {
    return waitFor(`${username} to log in`, async () => {
      const response = await fetch(`${this.url}/api/v1/session`, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({ username, password: this.#password }),
      });
      if (!response.ok) throw new Error(await response.text());
      return ((await response.json()) as { token: string }).token;
    });
  }
}

export interface RunningServer {
  url: string;
  daemon: Daemon;
}

function shipped(configMap: string): Record<string, string> {
  const file = join(PROJECT_ROOT, 'config', 'argocd-extension', `${configMap}.yaml`);
  return (parse(readFileSync(file, 'utf8')) as { data: Record<string, string> }).data;
}
