/** A real Kubernetes control plane and a real Argo CD on loopback. Only the kubelet is stood in for. */
import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import semver from 'semver';
import { smallArgocdCrds } from './argocd-crds.ts';
import { configureArgocd, startArgocd } from './argocd.ts';
import { Client, pathOf, type Connection } from './client.ts';
import { Daemon, type DaemonSpec } from './daemon.ts';
import { startApiServer, startEtcd, startGarbageCollector, writeKubeconfig } from './kubernetes.ts';
import { freePort, loopback } from './ports.ts';
import { argocdVersion, providePrograms } from './programs.ts';
import { PROJECT_ROOT, run } from './run.ts';
import { scratchFolder } from './scratch.ts';
import { waitFor } from './wait.ts';

export interface StackDescription {
  /** Holds all state, and a log for each program. */
  folder: string;
  /** A PATH with every program of the stack. */
  path: string;
  admin: Connection;
  kubeconfig: string;
  /** Every request by a service account, as lines of JSON. */
  auditLog: string;
  argocdVersion: string;
  argocdServer: string;
  repoServer: string;
  redis: string;
  /** The source hydrator's, from Argo CD 3.1. */
  commitServer?: string;
}

export interface User extends Connection {
  username: string;
  kubeconfig: string;
}

export type Launch = (name: string, spec: Omit<DaemonSpec, 'name' | 'log'>) => Promise<void>;

/** More flags and variables for the stack's programs, by the program's name. */
export type Tuning = Partial<Record<string, { flags?: string[]; env?: NodeJS.ProcessEnv }>>;

/** Service accounts in this namespace may do anything. */
const USERS = 'stack-users';

export class Stack {
  readonly #daemons = new Map<string, Daemon>();
  #client: Client | undefined;

  /** `goGc` is the GOGC of the stack's own programs. */
  private constructor(
    readonly description: StackDescription,
    private readonly goGc?: string,
    private readonly tuning: Tuning = {},
  ) {}

  /** The stack that ROLLINGSYNC_STACK describes, or else a new one. */
  static open(env: NodeJS.ProcessEnv): Promise<Stack> {
    return env.ROLLINGSYNC_STACK ? Stack.attach(env.ROLLINGSYNC_STACK) : Stack.start(env);
  }

  static async start(env: NodeJS.ProcessEnv, tuning?: Tuning): Promise<Stack> {
    const stack = new Stack(await describe(env), env.GOGC, tuning);
    try {
      await stack.#boot(env.ROLLINGSYNC_ARGOCD_CRDS);
    } catch (error) {
      await stack.stop();
      throw error;
    }
    return stack;
  }

  /** Joins a stack that another process keeps up, and brings our CRDs there up to date. */
  static async attach(descriptionFile: string): Promise<Stack> {
    const stack = new Stack(JSON.parse(readFileSync(descriptionFile, 'utf8')) as StackDescription);
    await stack.#installOurCrds();
    return stack;
  }

  get client(): Client {
    return (this.#client ??= new Client(this.description.admin));
  }

  /** Whether this process started the stack, and so may stop its programs. */
  get owned(): boolean {
    return this.#daemons.size > 0;
  }

  /** One of the programs, such as `kube-apiserver` or `argocd-repo-server`, to stop and start again. */
  daemon(name: string): Daemon {
    const daemon = this.#daemons.get(name);
    if (!daemon) throw new Error(`This process did not start ${name}`);
    return daemon;
  }

  kubectl(args: string[], input?: string): Promise<string> {
    const { folder, path, kubeconfig } = this.description;
    const env = { PATH: path, HOME: folder, KUBECONFIG: kubeconfig };
    return run('kubectl', args, { env, input });
  }

  /** A service account with a kubeconfig. Outside the default namespace it has only the roles bound to it. */
  async createUser(name: string, namespace = USERS): Promise<User> {
    await this.client.apply({ kind: 'ServiceAccount', metadata: { name, namespace } });
    const { status } = await this.client.request<{ status: { token: string } }>(
      'POST',
      pathOf('ServiceAccount', namespace, `${name}/token`),
      { spec: { expirationSeconds: 7 * 24 * 3600 } },
    );
    const connection = { ...this.description.admin, token: status.token };
    const kubeconfig = writeKubeconfig(join(this.description.folder, `${namespace}.${name}.kubeconfig`), connection);
    return { ...connection, username: `system:serviceaccount:${namespace}:${name}`, kubeconfig };
  }

  /** Leaves a stack that it only attached to running. */
  async stop(): Promise<void> {
    await Promise.all([...this.#daemons.values()].map((daemon) => daemon.stop()));
  }

  readonly #launch: Launch = (name, spec) => {
    const { folder, path } = this.description;
    const env = { PATH: path, HOME: folder, GOGC: this.goGc, ...spec.env, ...this.tuning[name]?.env };
    const command = [...spec.command, ...(this.tuning[name]?.flags ?? [])];
    const daemon = new Daemon({ name, cwd: folder, log: join(folder, `${name}.log`), ...spec, command, env });
    this.#daemons.set(name, daemon);
    return daemon.start();
  };

  async #boot(officialCrds: string | undefined): Promise<void> {
    const { description } = this;
    await startApiServer(description, this.#launch, await startEtcd(description, this.#launch));
    if (officialCrds) await this.#applyFolder(resolve(officialCrds));
    else await Promise.all(smallArgocdCrds(description.argocdVersion).map((crd) => this.client.apply(crd)));
    await this.#installOurCrds();
    await this.kubectl(['apply', `--filename=${join(PROJECT_ROOT, 'config/base/admission-policy.yaml')}`]);
    await configureArgocd(this.client);
    await this.#admitUsers();
    await Promise.all([
      startGarbageCollector(description, this.#launch),
      startArgocd(description, this.#launch),
      this.#launch('kubelet', {
        command: [process.execPath, '--import=tsx', 'hack/stack/kubelet.ts', join(description.folder, 'stack.json')],
        cwd: PROJECT_ROOT,
        ready: () => Promise.resolve(existsSync(join(description.folder, 'kubelet.pid'))),
        respawn: true,
      }),
    ]);
  }

  async #applyFolder(folder: string): Promise<void> {
    const files = readdirSync(folder).filter((name) => /\.ya?ml$/.test(name) && !name.startsWith('kustomization'));
    if (files.length === 0) return;
    const flags = files.map((name) => `--filename=${join(folder, name)}`);
    await this.kubectl(['apply', '--server-side', '--force-conflicts', '--validate=false', ...flags]);
  }

  async #installOurCrds(): Promise<void> {
    const folder = join(PROJECT_ROOT, 'crds');
    if (existsSync(folder)) await this.#applyFolder(folder);
    await waitFor('the CRDs to be established', async () => {
      type Definition = { status: { conditions?: { type: string; status: string }[] } };
      const definitions = await this.client.list<Definition>('CustomResourceDefinition');
      return definitions.every(({ status }) =>
        status.conditions?.some((condition) => condition.type === 'Established' && condition.status === 'True'),
      );
    });
  }

  async #admitUsers(): Promise<void> {
    await this.client.apply({ kind: 'Namespace', metadata: { name: USERS } });
    await this.client.apply({
      kind: 'ClusterRoleBinding',
      metadata: { name: USERS },
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' },
      subjects: [{ kind: 'Group', name: `system:serviceaccounts:${USERS}` }],
    });
  }
}

async function describe(env: NodeJS.ProcessEnv): Promise<StackDescription> {
  const path = await providePrograms(env);
  const folder = scratchFolder('stack');
  const server = `https://${loopback(await freePort())}`;
  const admin = { server, caFile: join(folder, 'apiserver.crt'), token: randomUUID() };
  const version = await argocdVersion({ PATH: path, HOME: folder });
  const description = {
    folder,
    path,
    admin,
    kubeconfig: writeKubeconfig(join(folder, 'kubeconfig'), admin),
    auditLog: join(folder, 'audit.log'),
    argocdVersion: version,
    argocdServer: `http://${loopback(await freePort())}`,
    repoServer: loopback(await freePort()),
    redis: loopback(await freePort()),
    commitServer: semver.gte(version, '3.1.0') ? loopback(await freePort()) : undefined,
  };
  writeFileSync(join(folder, 'stack.json'), JSON.stringify(description, null, 2), { mode: 0o600 });
  return description;
}
