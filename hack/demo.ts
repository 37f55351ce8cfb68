/**
 * `npm run demo [-- --keep]`: the price list sample, a good commit and a bad one, on the local stack.
 * `npm run demo -- --tutorial`: only the stack, a controller and a repository, for docs/tutorial.md.
 * `npm run demo -- --fleet`: the same with five clusters, for docs/guides/fleet.md.
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { parseArgs } from 'node:util';
import { EXIT } from '../controller/tools/cli/output.ts';
import { buildCommand, Controller } from './stack/controller.ts';
import { Repository } from './stack/repository.ts';
import { PROJECT_ROOT } from './stack/run.ts';
import { applySample, commitSampleManifests, commitTags } from './stack/samples.ts';
import { scratchFolder } from './stack/scratch.ts';
import { discardSet, refresh, waitForRollout } from './stack/sets.ts';
import { Stack } from './stack/stack.ts';
import { FLEET_FLAGS, prepareFleet, prepareTutorial, TUTORIAL_FLAGS } from './stack/tutorial.ts';

const SET = 'pricelist';
const PARTS = ['config', 'db', 'frontend'];

/** The pages that the reader follows in another terminal. */
const GUIDES = {
  tutorial: { page: 'docs/tutorial.md', flags: TUTORIAL_FLAGS, prepare: prepareTutorial },
  fleet: { page: 'docs/guides/fleet.md', flags: FLEET_FLAGS, prepare: prepareFleet },
};
type Guide = (typeof GUIDES)[keyof typeof GUIDES];

interface Stage {
  stack: Stack;
  controller: Controller;
  repository: Repository;
  /** The folder that holds the command. */
  bin: string;
}

const heading = (text: string): void => console.log(`\n== ${text}`);

function install(command: string): string {
  const bin = join(scratchFolder('demo'), 'bin');
  mkdirSync(bin);
  for (const name of ['rollingsync', 'kubectl-rollingsync']) symlinkSync(command, join(bin, name));
  return bin;
}

/** Starts a command line as a person would, and fails unless it ends with the expected code. */
function start(
  { stack, bin }: Stage,
  line: string,
  { expected = 0, quiet = false } = {},
): { ended: Promise<void>; interrupt: () => void } {
  if (!quiet) console.log(`\n$ ${line}`);
  const [program = '', ...args] = line.split(' ');
  const { path, kubeconfig, folder } = stack.description;
  const child = spawn(program, args, {
    cwd: PROJECT_ROOT,
    env: { ...process.env, PATH: bin + delimiter + path, KUBECONFIG: kubeconfig, HOME: folder },
    stdio: ['ignore', quiet ? 'ignore' : 'inherit', 'inherit'],
  });
  const ended = once(child, 'exit').then(([code]) => {
    if (code !== expected) throw new Error(`${line} ended with ${String(code)}, not ${expected}`);
  });
  // It may fail before anyone waits for it.
  ended.catch(() => undefined);
  return { ended, interrupt: () => child.kill('SIGINT') };
}

/** A terminal gets the live tree. A log gets a line for each change, and the tree at the end. */
async function follow(stage: Stage, revision: string, expected: number): Promise<void> {
  const live = process.stdout.isTTY ? start(stage, `rollingsync status ${SET} --watch`) : undefined;
  const line = `rollingsync wait ${SET} --revision ${revision.slice(0, 7)} --timeout 3m`;
  try {
    await start(stage, line, { expected, quiet: live !== undefined }).ended;
  } finally {
    live?.interrupt();
  }
  await (live ?? start(stage, `rollingsync status ${SET}`)).ended;
}

async function tour(stage: Stage): Promise<void> {
  const { stack, controller, repository } = stage;
  heading('The sample has three parts, and a step for each');
  await start(stage, `rollingsync plan -f config/samples/${SET}.yaml --local`).ended;

  heading(`kubectl apply -f config/samples/${SET}.yaml`);
  const first = await commitSampleManifests(repository);
  await applySample(stack, SET, repository, controller.labels);
  await waitForRollout(stack.client, SET, { revision: first });
  await follow(stage, first, EXIT.done);

  heading('A good commit changes all three. Argo CD notices it in frontend first, and the order still holds');
  const upgrade = { 'pricelist/config': '1.28', 'pricelist/db': '8.0', 'pricelist/frontend': '1.28' };
  const good = await commitTags(repository, upgrade, 'Upgrade everything');
  await refresh(stack.client, `${SET}-frontend`);
  await follow(stage, good, EXIT.done);

  heading('A bad commit gives config and frontend an image that never starts. It stops at the first step');
  const mistake = { 'pricelist/config': '1.29-broken', 'pricelist/frontend': '1.29-broken' };
  const bad = await commitTags(repository, mistake, 'Upgrade nginx');
  await Promise.all(PARTS.map((part) => refresh(stack.client, `${SET}-${part}`)));
  await follow(stage, bad, EXIT.halted);
  const columns = 'NAME:.metadata.name,IMAGE:..image,AVAILABLE:.status.availableReplicas';
  await start(stage, `kubectl get deployments -n ${SET} -o custom-columns=${columns}`).ended;
  await start(stage, `kubectl rollingsync history ${SET}`).ended;
}

/** The PATH for another terminal: the command, that terminal's own PATH, and the programs that the stack has installed. */
function pathFor({ stack, bin }: Stage): string[] {
  const known = process.env.PATH?.split(delimiter) ?? [];
  return [bin, '$PATH', ...stack.description.path.split(delimiter).filter((folder) => !known.includes(folder))];
}

/** The listener stays, since npm passes a Ctrl-C on, and that second signal would cut the clean-up short. */
function interrupted(): Promise<unknown> {
  return new Promise((resolve) => process.on('SIGINT', resolve));
}

async function invite(stage: Stage): Promise<void> {
  const { stack, controller, repository } = stage;
  heading('The stack stays up until Ctrl-C. In another terminal:');
  console.log(`
  export KUBECONFIG=${stack.description.kubeconfig}
  export PATH=${pathFor(stage).join(delimiter)}
  rollingsync dashboard

The controller logs to ${controller.logFile}. To mend the rollout:

  git -C ${repository.folder} revert --no-edit HEAD
  kubectl annotate application ${SET}-config argocd.argoproj.io/refresh=normal
  rollingsync status ${SET} --watch
`);
  await interrupted();
}

async function hostGuide(stage: Stage, { page, prepare }: Guide): Promise<void> {
  const file = await prepare(stage.stack, stage.repository, pathFor(stage));
  // If this process is killed, the link's target goes too, so no shell is pointed at a stack that is gone.
  const link = join(PROJECT_ROOT, 'tutorial.env');
  rmSync(link, { force: true });
  symlinkSync(file, link);
  heading('Ready. The stack stays up until Ctrl-C. In another terminal:');
  console.log(`\n  source ${link}\n\nThen follow ${page}. The controller logs to ${stage.controller.logFile}.`);
  await interrupted();
  rmSync(link, { force: true });
}

async function demo({ keep, tutorial, fleet }: Record<'keep' | 'tutorial' | 'fleet', boolean>): Promise<void> {
  const guide = fleet ? GUIDES.fleet : tutorial ? GUIDES.tutorial : undefined;
  heading('Starting etcd, the Kubernetes API server, Redis, Argo CD and rollingsync');
  const stack = await Stack.open(process.env);
  let controller: Controller | undefined;
  try {
    const command = await buildCommand();
    controller = await Controller.create(stack, command, guide ? 'tutorial' : 'demo');
    await controller.start({ flags: guide?.flags ?? [] });
    const stage = { stack, controller, repository: await Repository.create(stack), bin: install(command) };
    console.log(`\nArgo CD ${stack.description.argocdVersion} is up. There are no nodes: a stand-in reports health.`);
    if (guide) {
      await hostGuide(stage, guide);
    } else {
      await tour(stage);
      if (keep) await invite(stage);
    }
  } catch (error) {
    console.error(controller?.logs().slice(-20).join('\n'));
    throw error;
  } finally {
    heading('Cleaning up');
    await controller?.stop();
    if (!stack.owned && !guide)
      await Promise.all([discardSet(stack.client, SET), stack.client.delete('Namespace', '', SET)]);
    await stack.stop();
  }
}

try {
  const flag = { type: 'boolean', default: false } as const;
  await demo(parseArgs({ options: { keep: flag, tutorial: flag, fleet: flag } }).values);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
