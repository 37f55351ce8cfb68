import { Command, InvalidArgumentError } from 'commander';
import { STEPS } from './fleet.ts';

export interface Options {
  applications: number;
  huge: number;
  limit: number;
  real: number;
  sets: number;
  addons: number;
  clusters: number;
  releases: number;
  commits: number;
  rest: number;
  profile?: string;
  flag: string[];
  nodeOptions: string;
  chart?: string;
  json?: string;
}

function atLeast(least: number): (text: string) => number {
  return (text) => {
    if (!/^\d+$/.test(text) || Number(text) < least)
      throw new InvalidArgumentError(`Give a whole number from ${least}.`);
    return Number(text);
  };
}

export function declareOptions(command: Command): Command {
  const collect = (flag: string, flags: string[]): string[] => [...flags, flag];
  return command
    .option(
      '--applications <count>',
      'the size of the set in versus, one-notices, commands and rest',
      atLeast(STEPS),
      1000,
    )
    .option('--huge <count>', 'the size of the huge set in huge and crowd', atLeast(STEPS), 10_000)
    .option('--limit <count>', 'the size of the set in limit and one-change, a multiple of 500', atLeast(STEPS), 50_000)
    .option('--real <count>', 'the size of the set in versus-real', atLeast(STEPS), 100)
    .option('--sets <count>', 'how many small sets there are in crowd', atLeast(2), 1000)
    .option('--addons <count>', 'how many lanes there are in lanes and prerequisites', atLeast(2), 40)
    .option('--clusters <count>', 'how many clusters each of those lanes has, a multiple of 5', atLeast(STEPS), 100)
    .option('--releases <count>', 'how many commits there are in releases', atLeast(4), 200)
    .option('--commits <count>', 'how many commits there are in busy', atLeast(2), 36)
    .option('--rest <seconds>', 'how long to watch the controller at rest', atLeast(1), 60)
    .option('--profile <folder>', 'leave a CPU profile of rollingsync for each measurement; it adds to CPU and memory')
    .option('--flag <flag>', 'pass a flag to rollingsync; may be repeated', collect, [])
    .option('--node-options <text>', 'NODE_OPTIONS for rollingsync', '')
    .option('--chart <file>', 'draw the outcome of versus as SVG')
    .option('--json <file>', 'write all figures as JSON');
}
