/** `npm run bench`: measures the controller, beside the stock one, and says whether each target holds. */
import { Argument, Command } from 'commander';
import { mkdirSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { dirname } from 'node:path';
import { messageOf } from '../../controller/lib/errors.ts';
import { Arena } from './arena.ts';
import { busy } from './busy.ts';
import { drawChart } from './chart.ts';
import { hanging } from './hanging.ts';
import { heavy, jq } from './heavy.ts';
import { lanes } from './lanes.ts';
import { crowd, releases, rest } from './long-run.ts';
import { huge, oneNotices, versus } from './one-set.ts';
import { declareOptions, type Options } from './options.ts';
import { formatTable, type Table } from './table.ts';

const SCENARIOS = { versus, 'one-notices': oneNotices, rest, releases, huge, crowd, heavy, jq, hanging, busy, lanes };
type Scenario = keyof typeof SCENARIOS;

function save(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

async function bench(names: Scenario[], options: Options): Promise<boolean> {
  if (process.platform !== 'linux') throw new Error('The benchmark reads CPU and memory from /proc, so it needs Linux');
  if (options.chart && !names.includes('versus')) throw new Error('--chart needs the scenario versus');
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  const crds = process.env.ROLLINGSYNC_ARGOCD_CRDS ? "Argo CD's own CRDs" : "the stack's small CRDs";
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model ?? process.arch}, ${memory}, Node ${process.version}, ${crds}`;
  console.log(`${machine}\n`);
  const arena = new Arena(options);
  const tables: Table[] = [];
  try {
    for (const name of names) {
      console.error(`Running ${name}`);
      const outcome = await SCENARIOS[name](arena);
      tables.push(...outcome);
      console.log(`\n${outcome.map(formatTable).join('\n')}`);
      if (options.chart && name === 'versus') save(options.chart, drawChart(outcome.at(-1) as Table));
      if (options.json) save(options.json, `${JSON.stringify({ machine, tables }, null, 2)}\n`);
    }
  } finally {
    await arena.close();
  }
  for (const breach of arena.disorder.slice(0, 10)) console.log(`Out of order: ${breach}`);
  const targets = tables.flatMap(({ rows }) => rows.flatMap(({ target }) => target ?? []));
  const held = targets.filter(({ holds }) => holds).length;
  console.log(`${held} of ${targets.length} targets hold.`);
  return held === targets.length && arena.disorder.length === 0;
}

const all = Object.keys(SCENARIOS);
const command = declareOptions(new Command('npm run bench --'))
  .description('Measures the controller on a stack of its own. Exits with 1 if a target is missed.')
  .addArgument(new Argument('[scenario...]', 'what to measure').choices(all).default(all, 'all'))
  .parse();
try {
  process.exitCode = (await bench(command.processedArgs[0] as Scenario[], command.opts())) ? 0 : 1;
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 2;
}
