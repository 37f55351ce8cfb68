/** The options of `rollingsync plan`. Its work is loaded only when it runs. */
import { Command, Option } from 'commander';
import { nonEmpty, outputOption } from './options.ts';
import { perform, type Format } from './output.ts';
import { withSourceOptions, type SourceOptions } from './render-command.ts';

export interface PlanOptions extends SourceOptions {
  defaultPolicy?: string;
  strict?: boolean;
  lane?: string;
  output?: Format | 'markdown';
  diff?: boolean;
  revision?: string[];
  base?: string;
  stat?: boolean;
}

export function planCommand(): Command {
  return withSourceOptions(
    new Command('plan').description('show the steps of the sets in some files, and their mistakes'),
  )
    .option('--default-policy <name>', "the RolloutPolicy of sets that name none, as in the controller's flag")
    .option('--lane <name>', 'show only this lane, with its Applications', nonEmpty)
    .option('--strict', 'fail on warnings too')
    .addOption(new Option('--diff', 'show by step what merging would change in the manifests').conflicts('checkout'))
    .option(
      '--revision <[url=]revision>',
      "with --diff: the pull request's commit or branch (repeatable, with URLs)",
      (value: string, earlier: string[] | undefined) => [...(earlier ?? []), nonEmpty(value)],
    )
    .option('--base <branch>', 'with --diff: the branch that it is merged into, if the sets track several', nonEmpty)
    .option('--stat', 'with --diff: list the resources that change, without their lines')
    .addOption(outputOption().choices(['json', 'yaml', 'markdown']))
    .addHelpText('after', '\nWith a cluster, it also shows what applying the files would change. It never writes.')
    .action((options: PlanOptions) => perform(async () => (await import('./plan.ts')).plan(options)));
}
