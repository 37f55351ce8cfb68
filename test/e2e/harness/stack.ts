/** The run's one stack, and its one build of the command. */
import { ArgocdExtension } from '../../../hack/stack/argocd-extension.ts';
import { buildCommand } from '../../../hack/stack/controller.ts';
import { Stack } from '../../../hack/stack/stack.ts';

export let stack: Stack;
let runner;
let built: Promise<string> | undefined;

/** The path of `main.js`. */
export const command = () => (built ??= buildCommand());

let extension: ReturnType<typeof ArgocdExtension.start> | undefined;

/** An argocd-server with local accounts, and `rollingsync server` behind it. They start for the first test that asks. */
export const argocdExtension = () => (extension ??= command().then((main) => ArgocdExtension.start(stack, main)));

/** Whether `--grep` and its kin let this test run. */
export const isSelected = (test) => runner.grepTotal({ eachTest: (visit) => visit(test) }) === 1;

export async function mochaGlobalSetup() {
  // eslint-disable-next-line @typescript-eslint/no-this-alias -- mocha hands its runner to a fixture only as `this`
  runner = this;
  (await import('./pool.ts')).gatherScenarios(runner.suite);
  // The tests are bound by CPU, so the stack's Go programs collect garbage less often.
  stack = await Stack.open({ GOGC: '400', ...process.env });
}

export async function mochaGlobalTeardown() {
  await (await extension?.catch(() => undefined))?.argocd.stop();
  await stack?.stop();
}
