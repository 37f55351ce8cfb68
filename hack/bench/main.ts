/** `npm run bench`: measures the controller, beside the stock one, and says whether each target holds. */
import { Argument, Command } from 'commander';
import { mkdirSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { dirname } from 'node:path';
import { messageOf } from '../../controller/lib/errors.ts';
import { Arena } from './arena.ts';
import { busy } from './busy.ts';
import { drawChart } from './chart.ts';
import { commands } from './commands.ts';
import { hanging } from './hanging.ts';
import { heavy, jq } from './heavy.ts';
import { lanes, prerequisites } from './lanes.ts';
import { limit } from './limit.ts';
import { crowd, releases, rest } from './long-run.ts';
import { oneChange } from './one-change.ts';
import { huge, oneNotices, versus, versusReal } from './one-set.ts';
import { declareOptions, type Options } from './options.ts';
import { formatTable, type Table } from './table.ts';

/** A scenario returns its tables, or shows each as soon as it has the figures. */
type Play = (arena: Arena, show: (table: Table) => void) => Promise<Table[]>;

const USUAL = {
  versus,
  'versus-real': versusReal,
  'one-notices': oneNotices,
  'one-change': oneChange,
  commands,
  rest,
  releases,
  huge,
  crowd,
  heavy,
  jq,
  hanging,
  busy,
  lanes,
  prerequisites,
};
const SCENARIOS = { ...USUAL, limit } satisfies Record<string, Play>;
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
  const show = (table: Table): void => {
    tables.push(table);
    console.log(`\n${formatTable(table)}`);
    if (options.json) save(options.json, `${JSON.stringify({ machine, tables }, null, 2)}\n`);
  };
  const failed: string[] = [];
  for (const name of names) {
    console.error(`Running ${name}`);
    try {
      const outcome = await SCENARIOS[name](arena, show);
      outcome.forEach(show);
      if (options.chart && name === 'versus') save(options.chart, drawChart(outcome.at(-1) as Table));
    } catch (error) {
      console.error(messageOf(error));
      failed.push(name);
      await arena.close();
    }
  }
  await arena.close();
  for (const breach of arena.disorder.slice(0, 10)) console.log(`Out of order: ${breach}`);
  const targets = tables.flatMap(({ rows }) => rows.flatMap(({ target }) => target ?? []));
  const held = targets.filter(({ holds }) => holds).length;
  console.log(`${held} of ${targets.length} targets hold.`);
  if (failed.length > 0) throw new Error(`Did not finish: ${failed.join(', ')}`);
  return held === targets.length && arena.disorder.length === 0;
}

const command = declareOptions(new Command('npm run bench --'))
  .description('Measures the controller on a stack of its own. Exits with 1 if a target is missed.')
  .addArgument(
    new Argument('[scenario...]', 'what to measure')
      .choices(Object.keys(SCENARIOS))
      .default(Object.keys(USUAL), 'all but limit'),
  )
  .parse();
try {
  process.exitCode = (await bench(command.processedArgs[0] as Scenario[], command.opts())) ? 0 : 1;
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 2;
}
