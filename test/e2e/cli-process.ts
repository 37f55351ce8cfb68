/** The built command, as a person or a pipeline runs it. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { command, stack, waitFor } from './harness/index.ts';

interface Options {
  env?: NodeJS.ProcessEnv;
  input?: string;
  cwd?: string;
  /** Runs in place of `node main.js`. */
  program?: string;
}

/** Words are separated by spaces, unless they come as a list. */
export async function start(line: string | string[], { env, input, cwd, program }: Options = {}) {
  const { kubeconfig, folder, path } = stack.description;
  const words = Array.isArray(line) ? line : line.split(' ');
  const child = spawn(program ?? process.execPath, program ? words : [await command(), ...words], {
    cwd,
    env: { PATH: path, HOME: folder, KUBECONFIG: kubeconfig, ...env },
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  child.stdin.end(input);
  const ended = once(child, 'close').then(([code]) => ({ code, ...output }));
  return {
    ended,
    output,
    says: (pattern: RegExp) =>
      waitFor(`${words.join(' ')} to say ${pattern}`, () => {
        if (!pattern.test(output.stdout + output.stderr))
          throw new Error(`it has said:\n${output.stdout}${output.stderr}`);
        return true;
      }),
    interrupt: () => (child.kill('SIGINT'), ended),
  };
}

export async function cli(line: string | string[], options?: Options) {
  return (await start(line, options)).ended;
}

export async function json(line: string, options?: Options) {
  const { stdout, stderr } = await cli(`${line} -o json`, options);
  if (!stdout) throw new Error(`${line} printed nothing: ${stderr}`);
  return JSON.parse(stdout);
}
