#!/usr/bin/env node
import { basename } from 'node:path';
import { createProgram } from './program.ts';
import { withKubeFlagsAfterCommand } from './tools/cli/options.ts';

// kubectl finds a plugin and its completion by the names of their executables, which are links to this file.
const [, executable = '', ...given] = process.argv;
const calledAs = basename(executable);
const words = calledAs === 'kubectl_complete-rollingsync' ? ['__complete', ...given] : given;

const program = createProgram(calledAs === 'kubectl-rollingsync' ? 'kubectl rollingsync' : 'rollingsync');

if (words[0] === '__complete') {
  const { complete } = await import('./tools/cli/completion.ts');
  process.stdout.write(await complete(program, words.slice(1)));
} else {
  await program.parseAsync(withKubeFlagsAfterCommand(words), { from: 'user' });
}
