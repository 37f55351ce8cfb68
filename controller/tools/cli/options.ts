/** The options that several commands share. */
import { Command, InvalidArgumentError, Option } from 'commander';
import { messageOf } from '../../lib/errors.ts';
import { declareKubeOptions, type KubeOptions } from '../../runtime/options/kube-options.ts';
import { integer, timeout, type ValueKind } from '../../runtime/options/values.ts';

export interface SelectionOptions extends KubeOptions {
  allNamespaces?: boolean;
  selector?: string;
}

export function clusterCommand(name: string, description: string): Command {
  return declareKubeOptions(new Command(name).description(description));
}

/**
 * As with kubectl, the flags that choose the cluster may come before the command: `-n argocd status`. They belong to
 * each command, so they are moved behind it.
 */
export function withKubeFlagsAfterCommand(words: string[]): string[] {
  const flags = declareKubeOptions(new Command()).options.flatMap(({ long = '', short }) =>
    short ? [long, short] : [long],
  );
  const hasValue = (word: string): boolean =>
    flags.some((flag) => word.startsWith(flag.length > 2 ? `${flag}=` : flag));
  let at = 0;
  for (let word = words[at] ?? ''; flags.includes(word) || hasValue(word); word = words[at] ?? '') {
    at += flags.includes(word) ? 2 : 1;
  }
  const [command, ...rest] = words.slice(at);
  if (command === undefined) return [];
  return command === 'help' ? [command, ...rest] : [command, ...words.slice(0, at), ...rest];
}

export function withSelection(command: Command): Command {
  return command
    .option('-A, --all-namespaces', 'the sets of every namespace')
    .option('-l, --selector <labels>', 'only the sets with these labels');
}

export function outputOption(): Option {
  return new Option('-o, --output <format>', 'print data in place of text').choices(['json', 'yaml']);
}

export function timeoutOption(description: string, preset: string): Option {
  return new Option('--timeout <duration>', description)
    .argParser(parser(timeout))
    .default(timeout.parse(preset), preset);
}

export const positive = parser(integer(1));

/**
 * Refuses an empty value, so that an unset shell variable in a pipeline is not mistaken for an option that was left
 * out.
 */
export function nonEmpty(value: string): string {
  if (value.trim() === '') throw new InvalidArgumentError('It is empty.');
  return value;
}

function parser<T>(kind: ValueKind<T>): (text: string) => T {
  return (text) => {
    try {
      return kind.parse(text);
    } catch (error) {
      throw new InvalidArgumentError(`${messageOf(error).replace(/^e/, 'E')}.`);
    }
  };
}
