/** Runs the commands of docs/tutorial.md as they are written, and compares what they print with what the page shows. */
import { expect } from 'chai';
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Daemon } from '../../hack/stack/daemon.ts';
import { PROJECT_ROOT } from '../../hack/stack/run.ts';
import { scratchFolder } from '../../hack/stack/scratch.ts';
import { discardSet } from '../../hack/stack/sets.ts';
import { scenario, stack, waitFor } from './harness/index.ts';

const SET = 'shop';
const PLACES = ['shop-dev', 'shop-prod-eu', 'shop-prod-us'];
const END_OF_BLOCK = '--- end of block ---';

/** Each `sh` block of the page, with the `text` block that follows it, if one does. */
function blocksOf(page: string) {
  const fences = [...page.matchAll(/^```(\w*)\n(.*?)^```$/gms)].map(([, language, text]) => ({ language, text }));
  expect(fences.map(({ language }) => language).join(' '), 'the fenced blocks').to.match(/^(sh( text)? ?)+$/);
  return fences.flatMap(({ language, text }, index) => {
    const next = fences[index + 1];
    return language === 'sh' ? { commands: text, shown: next?.language === 'text' ? next.text : undefined } : [];
  });
}

/** The words of some output, without what changes from run to run: commit ids, times and the layout. */
function wordsOf(output: string) {
  return output
    .replace(/\b[0-9a-f]{7}\b/g, 'COMMIT')
    .replace(/\b(\d+[hms])+\b/g, 'TIME')
    .replace(/\s+/g, ' ')
    .trim();
}

/** The page must show all of the output, word for word, except where it has a line with only `…`. */
function patternOf(shown: string) {
  const parts = shown.split(/^…$/m).map((part) => wordsOf(part).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return new RegExp(`^${parts.join('.*')}$`);
}

/**
 * Runs the blocks in one shell, and gives the output of each block that it began. The shell stops at the first command that
 * fails, so the page's Git commands never run in the project's own repository.
 */
function runInShell(blocks: string[], env: NodeJS.ProcessEnv) {
  const script = ['set -eu', 'exec 2>&1', blocks.join(`echo '${END_OF_BLOCK}'\n`)].join('\n');
  return new Promise<{ failed: boolean; outputs: string[] }>((resolve) => {
    execFile('bash', ['-c', script], { cwd: PROJECT_ROOT, env, timeout: 280_000 }, (error, stdout) =>
      resolve({ failed: error !== null, outputs: stdout.split(`${END_OF_BLOCK}\n`) }),
    );
  });
}

async function removeWhatTheReaderMade() {
  await discardSet(stack.client, SET);
  for (const name of PLACES) {
    await stack.client.delete('Application', 'argocd', name);
    await stack.client.delete('Namespace', '', name);
  }
  await stack.client.delete('RolloutPolicy', 'argocd', 'approve-prod');
}

describe('the tutorial', () => {
  scenario('works as written, and prints what the page shows', async (s) => {
    const [start, ...blocks] = blocksOf(readFileSync(join(PROJECT_ROOT, 'docs/tutorial.md'), 'utf8'));
    const home = scratchFolder('reader');
    const env = { PATH: process.env.PATH, HOME: home };
    const firstTerminal = new Daemon({
      name: 'tutorial',
      command: start.commands.trim().split(' '),
      cwd: PROJECT_ROOT,
      env: {
        ...env,
        ROLLINGSYNC_STACK: join(stack.description.folder, 'stack.json'),
        // npm must neither install the dependencies anew under the running tests, nor ask its registry for news.
        npm_config_ignore_scripts: 'true',
        npm_config_update_notifier: 'false',
      },
      log: join(home, 'first-terminal.log'),
      ready: async () => firstTerminal.output().includes('Ready'),
    });
    s.defer(async () => {
      await firstTerminal.stop();
      await removeWhatTheReaderMade();
    });
    await firstTerminal.start();

    const { failed, outputs } = await runInShell(
      blocks.map(({ commands }) => commands),
      env,
    );

    const transcript = outputs.map((output, index) => `$ ${blocks[index].commands}${output}`).join('\n');
    expect(failed, `whether the last of these commands failed:\n${transcript}`).to.equal(false);
    const stale = blocks.flatMap(({ commands, shown }, index) =>
      shown === undefined || patternOf(shown).test(wordsOf(outputs[index]))
        ? []
        : `$ ${commands}The page shows:\n${shown}It printed:\n${outputs[index]}`,
    );
    expect(stale.length, `the samples that are stale:\n${stale.join('\n')}`).to.equal(0);

    // Ctrl-C signals the whole process group.
    process.kill(-firstTerminal.pid, 'SIGINT');
    await waitFor('tutorial.env to be removed', () => !readdirSync(PROJECT_ROOT).includes('tutorial.env'));
    await waitFor('the first terminal to end', () => firstTerminal.pid === undefined);
  });
});
