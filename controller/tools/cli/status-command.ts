/** The options of the commands that look at rollouts. Their work is loaded only when they run. */
import type { Command } from 'commander';
import type { KubeOptions } from '../../runtime/options/kube-options.ts';
import { each } from '../../runtime/options/repeated-flags.ts';
import {
  clusterCommand,
  nonEmpty,
  outputOption,
  positive,
  timeoutOption,
  withSelection,
  type SelectionOptions,
} from './options.ts';
import { perform, type Format } from './output.ts';

export interface StatusOptions extends SelectionOptions {
  lane?: string;
  watch?: boolean;
  expand?: boolean;
  output?: Format;
}

export interface WaitOptions extends KubeOptions {
  lane?: string[];
  revision?: string;
  step?: number;
  timeout: number;
}

export interface HistoryOptions extends KubeOptions {
  lane?: string;
  output?: Format;
}

export function statusCommand(): Command {
  return withSelection(clusterCommand('status', 'show all sets as a table, or one as a tree or a grid of lanes'))
    .argument('[name]', 'an ApplicationSet', nonEmpty)
    .option('--lane <name>', 'show this lane of the set as a tree', nonEmpty)
    .option('-w, --watch', 'keep showing changes')
    .option('--expand', 'list every Application of a large step, and every lane')
    .addOption(outputOption())
    .action((name: string | undefined, options: StatusOptions) =>
      perform(async () => (await import('./status.ts')).status(name, options)),
    );
}

export function waitCommand(): Command {
  return clusterCommand('wait', 'wait until a release has passed every step')
    .argument('<name>', 'an ApplicationSet', nonEmpty)
    .option(
      '--revision <revision>',
      'the commit, chart version or digest to wait for; in a checkout, also HEAD, a branch or a tag',
      nonEmpty,
    )
    .option('--lane <name>', 'wait only for this lane (repeatable; default: all)', each(nonEmpty))
    .option('--step <number>', 'end as soon as this step has passed', positive)
    .addOption(timeoutOption('when to give up; 0 looks once', '10m'))
    .addHelpText('after', '\nExit codes: 0 done, 1 error, 2 halted, 3 timed out, 4 superseded.')
    .action((name: string, options: WaitOptions) =>
      perform(async () => (await import('./wait.ts')).wait(name, options)),
    );
}

export function historyCommand(): Command {
  return clusterCommand('history', "list a set's releases, with the time that each step took")
    .argument('<name>', 'an ApplicationSet', nonEmpty)
    .option('--lane <name>', 'the lane (default: the latest releases of all lanes)', nonEmpty)
    .addOption(outputOption())
    .action((name: string, options: HistoryOptions) =>
      perform(async () => (await import('./history.ts')).history(name, options)),
    );
}
