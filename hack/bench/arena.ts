import { pathOf } from '../stack/client.ts';
import { buildCommand } from '../stack/controller.ts';
import { Stack } from '../stack/stack.ts';
import { ours, stock, type Contender } from './contenders.ts';
import type { Options } from './options.ts';
import type { Role } from './protocol.ts';
import { ownCollections } from './stored-objects.ts';
import { Trial } from './trial.ts';
import { TUNING } from './tuning.ts';
import { SYNC_MS, Witness } from './witness.ts';

/** They would only take CPU from the controller that is measured. */
const UNUSED = ['argocd-server', 'kube-controller-manager'];
const STOOD_IN_FOR = ['argocd-application-controller', 'kubelet'];
/** Past this many Applications a new stack is quicker than deleting them, and keeps etcd within its quota. */
const REUSE_LIMIT = 3000;

/** An API server and a repo-server, on which controllers take turns. */
export class Arena {
  /** Why the order did not hold for our controller, over all trials. */
  readonly disorder: string[] = [];
  argocdVersion = '';
  #stack?: Stack;
  #command?: string;
  #trials = 0;

  constructor(readonly options: Options) {}

  async trial<T>(who: Contender['name'], play: (trial: Trial) => Promise<T>, role: Partial<Role> = {}): Promise<T> {
    if (role.isRealArgoCd) await this.close();
    const stack = (this.#stack ??= await this.#open(role.isRealArgoCd ? UNUSED : [...UNUSED, ...STOOD_IN_FOR]));
    const name = `bench-${++this.#trials}`;
    const contender = await (who === 'stock'
      ? stock(stack, name)
      : ours(stack, await this.command(), name, this.options));
    const witness = await Witness.start(stack.description.admin, { syncMs: SYNC_MS, ...role });
    const trial = new Trial(stack, contender, witness, this.options.profile);
    try {
      await contender.start();
      const outcome = await play(trial);
      if (who === 'rollingsync') this.disorder.push(...trial.disorder);
      return outcome;
    } catch (error) {
      console.error(contender.lastLines());
      throw error;
    } finally {
      witness.stop();
      await contender.stop();
      const isSpent = trial.applications > REUSE_LIMIT || trial.isCostlyToClear || role.isRealArgoCd === true;
      await (isSpent ? this.close() : empty(stack));
    }
  }

  /** On a stack of its own, where Argo CD's application controller runs too. */
  async withArgoCd<T>(play: (stack: Stack, contender: Contender) => Promise<T>): Promise<T> {
    await this.close();
    const stack = (this.#stack = await this.#open([]));
    const contender = await ours(stack, await this.command(), `bench-${++this.#trials}`, this.options);
    try {
      await contender.start();
      return await play(stack, contender);
    } finally {
      await contender.stop();
      await this.close();
    }
  }

  /** The entry point of the built command. */
  async command(): Promise<string> {
    return (this.#command ??= await buildCommand());
  }

  async close(): Promise<void> {
    await this.#stack?.stop();
    this.#stack = undefined;
  }

  async #open(unwanted: string[]): Promise<Stack> {
    const stack = await Stack.start(process.env, TUNING);
    await Promise.all(unwanted.map((name) => stack.daemon(name).stop()));
    this.argocdVersion = stack.description.argocdVersion;
    return stack;
  }
}

async function empty({ client }: Stack): Promise<void> {
  const paths = [
    pathOf('ApplicationSet', 'argocd'),
    ...(await ownCollections(client)),
    pathOf('Application', 'argocd'),
  ];
  for (const path of paths) await client.request('DELETE', path);
}
