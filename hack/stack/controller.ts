import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Daemon } from './daemon.ts';
import { freePort, loopback } from './ports.ts';
import { grantShippedRoles } from './roles.ts';
import { PROJECT_ROOT, run } from './run.ts';
import { scratchFolder } from './scratch.ts';
import type { Stack, User } from './stack.ts';

const SHARD_LABEL = 'rollingsync.dev/shard';

export interface ControllerOptions {
  /** They come last, so they override the ones that connect it to the stack. */
  flags?: string[];
  env?: NodeJS.ProcessEnv;
  /** On unless false. */
  progressiveSyncs?: boolean;
  /** Folders of config/components whose permissions it gets too. Sets in other namespaces bring `any-namespace`. */
  components?: string[];
  /** The command line that stands for `node`. */
  node?: string[];
  /** Gives the entry point of another build, to run in place of its own. */
  build?: () => Promise<string>;
}

export interface AuditEntry {
  verb: string;
  requestURI: string;
  user: { username: string };
  objectRef?: { resource: string; subresource?: string; name?: string };
  responseStatus?: { code: number };
}

/** Builds the command into a folder of its own, which no other build disturbs, and gives its entry point. */
export async function buildCommand(unbundled: string[] = []): Promise<string> {
  // It must be under the project to find the dependencies.
  const folder = scratchFolder('build', join(PROJECT_ROOT, 'node_modules', '.cache'));
  await run(process.execPath, ['hack/build.mjs', folder, ...unbundled], { cwd: PROJECT_ROOT });
  return join(folder, 'main.js');
}

/** The built controller, under an account of its own with the shipped roles. It sees only the sets that carry its `labels`. */
export class Controller {
  #daemon: Daemon | undefined;
  #options: ControllerOptions = {};
  /** From the last start of its process until it was ready. */
  secondsToReady = NaN;

  private constructor(
    private readonly stack: Stack,
    private readonly command: string,
    private readonly name: string,
    private readonly shard: string,
    readonly user: User,
    readonly addresses: Record<'metrics' | 'probe' | 'webhook', string>,
  ) {}

  /** Replicas have different names and the same shard. */
  static async create(stack: Stack, command: string, name: string, shard = name): Promise<Controller> {
    const address = async (): Promise<string> => loopback(await freePort());
    const addresses = { metrics: await address(), probe: await address(), webhook: await address() };
    return new Controller(stack, command, name, shard, await stack.createUser(name, 'argocd'), addresses);
  }

  get labels(): Record<string, string> {
    return { [SHARD_LABEL]: this.shard };
  }

  /** The Lease that it takes with `--enable-leader-election`. */
  get lease(): string {
    return `${this.shard}.rollingsync.dev`;
  }

  /** Another replica of the same shard, not yet started. */
  replica(name: string): Promise<Controller> {
    return Controller.create(this.stack, this.command, `${this.name}-${name}`, this.shard);
  }

  get pid(): number | undefined {
    return this.#daemon?.pid;
  }

  get logFile(): string {
    return join(this.stack.description.folder, `controller-${this.name}.log`);
  }

  /** Kills it if it runs, starts it, by default as it last ran, and waits until it is ready. */
  async start(options = this.#options): Promise<void> {
    await this.stop();
    this.#options = options;
    const { name: account, lease } = this;
    await grantShippedRoles(this.stack.client, { account, lease, components: componentsOf(options) });
    this.#daemon = new Daemon({
      name: 'rollingsync',
      log: this.logFile,
      env: { HOME: this.stack.description.folder, ROLLINGSYNC_LEADER_ELECTION_ID: lease, ...options.env },
      command: [
        ...(options.node ?? [process.execPath]),
        (await options.build?.()) ?? this.command,
        'controller',
        `--kubeconfig=${this.user.kubeconfig}`,
        '--namespace=argocd',
        `--argocd-repo-server=${this.stack.description.repoServer}`,
        ...Object.entries(this.addresses).map(([name, address]) => `--${name}-addr=${address}`),
        `--shard-selector=${SHARD_LABEL}=${this.shard}`,
        '--logformat=json',
        ...(options.progressiveSyncs === false ? [] : ['--enable-progressive-syncs']),
        ...(options.flags ?? []),
      ],
      ready: async () => (await fetch(`http://${this.addresses.probe}/readyz`)).ok,
    });
    const startedAt = performance.now();
    await this.#daemon.start();
    this.secondsToReady = (performance.now() - startedAt) / 1000;
  }

  /** `kill -9` unless told otherwise. Resolves to the exit code. */
  async stop(signal?: NodeJS.Signals): Promise<number | null> {
    return (await this.#daemon?.stop(signal)) ?? null;
  }

  /** The lines that it has logged, over all its runs. */
  logs(): string[] {
    return this.#daemon?.output().trimEnd().split('\n') ?? [];
  }

  /** Its requests so far, by the API server's own account. */
  requests(): AuditEntry[] {
    const log = readFileSync(this.stack.description.auditLog);
    const name = `"username":"${this.user.username}"`;
    const entries: AuditEntry[] = [];
    // The log of a whole test run has tens of megabytes, so only the lines with that name become text.
    for (let at = log.indexOf(name), end = 0; at >= 0; at = log.indexOf(name, end)) {
      end = log.indexOf('\n', at);
      if (end < 0) break;
      entries.push(JSON.parse(log.toString('utf8', log.lastIndexOf('\n', at) + 1, end)) as AuditEntry);
    }
    return entries;
  }
}

function componentsOf({ components = [], flags = [], env = {} }: ControllerOptions): string[] {
  const anyNamespace =
    flags.some((flag) => flag.startsWith('--applicationset-namespaces')) ||
    env.ARGOCD_APPLICATIONSET_CONTROLLER_NAMESPACES;
  return anyNamespace ? [...components, 'any-namespace'] : components;
}
