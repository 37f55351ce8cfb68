/** The answer to `__complete WORD...`: a candidate on each line, then a line that says whether files are wanted. */
import type { Command, Option } from 'commander';
import type { Noun } from './completion-cluster.ts';
import { withKubeFlagsAfterCommand } from './options.ts';

const FILES = ':0';
const NO_FILES = ':4';
const FILE_OPTIONS = ['filename', 'kubeconfig', 'checkout'];
const NOUNS: Partial<Record<string, Noun>> = {
  name: 'set',
  application: 'application',
  app: 'application',
  namespace: 'namespace',
  cluster: 'cluster',
  lane: 'lane',
  step: 'step',
  revision: 'revision',
  release: 'release',
};

interface Typed {
  operands: string[];
  values: Record<string, string>;
  /** The option whose value is being typed. */
  option?: Option;
}

/** The last word is the one being typed, and may be empty. */
export async function complete(program: Command, words: string[]): Promise<string> {
  const [, flag, prefix = ''] = /^(?:(--[\w-]+)=)?(.*)$/s.exec(words.at(-1) ?? '') ?? [];
  const candidates = await candidatesFor(
    program,
    [...withKubeFlagsAfterCommand(words.slice(0, -1)), ...(flag ? [flag] : [])],
    prefix,
  );
  // A name from the cluster ends up on someone's command line, so only names without special characters are offered.
  const fitting = (candidates ?? []).filter((line) => line.startsWith(prefix) && /^[\w./:@-]+(\t[ -~]*)?$/.test(line));
  return `${[...fitting, candidates ? NO_FILES : FILES].join('\n')}\n`;
}

async function candidatesFor(
  program: Command,
  [verb, ...rest]: string[],
  prefix: string,
): Promise<string[] | undefined> {
  if (verb === undefined || verb === 'help')
    return program.commands.map((one) => `${one.name()}\t${one.description()}`);
  const command = program.commands.find((one) => one.name() === verb);
  if (!command) return [];
  const { operands, values, option } = read(command, rest);
  if (!option && prefix.startsWith('-')) {
    return command
      .createHelp()
      .visibleOptions(command)
      .map(({ long = '', description }) => `${long}\t${description}`);
  }
  const slot = option ?? command.registeredArguments[operands.length];
  if (!slot || slot.argChoices) return slot?.argChoices ?? [];
  if (FILE_OPTIONS.includes(slot.name())) return undefined;
  const noun = NOUNS[slot.name()];
  if (!noun) return [];
  const { namesOf } = await import('./completion-cluster.ts');
  return namesOf(noun, operands[0], values).catch(() => []);
}

function read(command: Command, words: string[]): Typed {
  const typed: Typed = { operands: [], values: {} };
  for (const word of words) {
    const [, long, short, attached] = /^(?:(--[\w-]+)(?:=|$)|(-\w)=?)(.+)?/s.exec(word) ?? [];
    const named = command.options.find(
      (option) => option.required && (long ? option.long === long : short && option.short === short),
    );
    const [option, value] = typed.option ? [typed.option, word] : [named, attached];
    typed.option = value === undefined ? option : undefined;
    if (option && value !== undefined) typed.values[option.attributeName()] = value;
    else if (!word.startsWith('-')) typed.operands.push(word);
  }
  return typed;
}
