/** The regions of docs/reference/commands.md: a list of the commands, and the usage and flags of each. */
import { Command, type Argument, type Option } from 'commander';
import { createProgram } from '../../controller/program.ts';
import { declareKubeOptions } from '../../controller/runtime/options/kube-options.ts';
import { code, paragraphs, sentence, table } from './markdown.ts';

const CLUSTER_FLAGS = declareKubeOptions(new Command()).options;

export function commandRegions(): Map<string, string> {
  const { commands } = createProgram('rollingsync');
  const index = commands.map((command) => [
    `[${code(command.name())}](${hasOwnPage(command) ? `${command.name()}.md` : `#${command.name()}`})`,
    sentence(command.description()),
  ]);
  return new Map([
    ['commands', table(['Command', 'What it does'], index)],
    ['cluster flags', table(['Flag', 'Meaning'], CLUSTER_FLAGS.map(optionRow))],
    ...commands.filter((command) => !hasOwnPage(command)).map((command) => [command.name(), usageOf(command)] as const),
  ]);
}

function hasOwnPage(command: Command): boolean {
  return ['controller', 'server'].includes(command.name());
}

function usageOf(command: Command): string {
  const options = command.options.filter(({ hidden }) => !hidden);
  const own = options.filter((option) => !isClusterFlag(option));
  const rows = [...command.registeredArguments.map(argumentRow), ...own.map(optionRow)];
  return paragraphs(
    sentence(command.description()),
    `\`\`\`text\nrollingsync ${command.name()} ${command.usage()}\n\`\`\``,
    rows.length > 0 && table(['Argument or flag', 'Meaning'], rows),
    own.length < options.length && 'It also takes the [cluster flags](#cluster-flags).',
  );
}

function isClusterFlag({ flags, description }: Option): boolean {
  return CLUSTER_FLAGS.some((option) => option.flags === flags && option.description === description);
}

function choices(values: string[] | undefined): string | undefined {
  return values && `One of ${values.map(code).join(', ')}.`;
}

function argumentRow(argument: Argument): string[] {
  const name = argument.required ? `<${argument.name()}>` : `[${argument.name()}]`;
  const meaning = [argument.description && sentence(argument.description), choices(argument.argChoices)];
  return [code(name), meaning.filter(Boolean).join(' ')];
}

function optionRow(option: Option): string[] {
  const value: unknown = option.defaultValue;
  const preset = option.defaultValueDescription ?? (typeof value === 'object' ? undefined : JSON.stringify(value));
  const meaning = [
    option.mandatory && '**Required.**',
    sentence(option.description),
    choices(option.argChoices),
    preset && `The default is ${code(typeof value === 'string' ? value : preset)}.`,
  ];
  return [code(option.flags), meaning.filter(Boolean).join(' ')];
}
