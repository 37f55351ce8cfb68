/** How long a person waits for a command, and what it takes of their machine. */
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { messageOf } from '../../controller/lib/errors.ts';
import type { Arena } from './arena.ts';
import { lastApplication, STEPS, type FleetSet } from './fleet.ts';
import { applications } from './one-set.ts';
import { row, type Row, type Table } from './table.ts';
import type { Trial } from './trial.ts';
import { residentMiB } from './usage.ts';

const CONTROL_SECONDS = 0.3;
const CONTROL_PAIRS = 5;
const TIMEOUT_MS = 180_000;
/** A process that has ended has no entry in /proc, so it prints its own as it exits. */
const PRINT_USAGE = `import { readFileSync, writeSync } from 'node:fs';
process.on('exit', () => writeSync(2, readFileSync('/proc/self/status')));`;

interface Wait {
  seconds: number;
  peakMiB: number;
}

type Start = (...words: string[]) => ChildProcessWithoutNullStreams;

async function untilExit(start: Start, ...words: string[]): Promise<Wait> {
  const startedAt = performance.now();
  const child = start(...words);
  child.stdout.resume();
  const [errors] = await Promise.all([text(child.stderr), once(child, 'exit')]);
  if (child.exitCode !== 0) throw new Error(`rollingsync ${words.join(' ')} failed: ${errors.split('Name:\t')[0]}`);
  return {
    seconds: (performance.now() - startedAt) / 1000,
    peakMiB: Number(/VmHWM:\s+(\d+)/.exec(errors)?.[1]) / 1024,
  };
}

async function firstLine(input: Readable): Promise<string> {
  for await (const line of createInterface(input)) return line;
  throw new Error('The dashboard ended without an answer');
}

/** Until the set's page has been sent all that it first shows. No browser draws it. */
async function untilFirstView(start: Start, { name }: FleetSet): Promise<Wait> {
  const startedAt = performance.now();
  const child = start('dashboard');
  const closing = new AbortController();
  try {
    const { origin, hash } = new URL(await firstLine(child.stdout));
    const { ok, status, body } = await fetch(`${origin}/api/stream?namespace=argocd&name=${name}`, {
      headers: { authorization: `Bearer ${hash.replace('#key=', '')}` },
      signal: closing.signal,
    });
    if (!ok || !body) throw new Error(`The dashboard answered ${status}`);
    for await (const line of createInterface(Readable.fromWeb(body)).on('error', () => undefined)) {
      const seconds = (performance.now() - startedAt) / 1000;
      if ((JSON.parse(line) as { detail?: object }).detail)
        return { seconds, peakMiB: residentMiB(child.pid ?? 0).peak };
    }
    throw new Error('The dashboard never showed the set');
  } finally {
    closing.abort();
    child.kill('SIGKILL');
  }
}

/** Each command waits until the controller has taken it up. */
async function medianControl(start: Start, [doing, undoing]: [string, string], ...subject: string[]): Promise<Wait> {
  const waits: Wait[] = [];
  for (let pair = 0; pair < CONTROL_PAIRS; pair++) {
    // A control that stayed in force would stall the next release.
    const [done] = await Promise.allSettled([untilExit(start, doing, ...subject)]);
    waits.push(await untilExit(start, undoing, ...subject));
    if (done.status === 'rejected') throw done.reason;
    waits.push(done.value);
  }
  const seconds = waits.map((wait) => wait.seconds).sort((a, b) => a - b)[CONTROL_PAIRS] ?? NaN;
  return { seconds, peakMiB: Math.max(...waits.map(({ peakMiB }) => peakMiB)) };
}

async function starter(arena: Arena, { stack }: Trial): Promise<Start> {
  const { kubeconfig, folder } = stack.description;
  const node = [`--import=data:text/javascript,${encodeURIComponent(PRINT_USAGE)}`, await arena.command()];
  const options = { env: { HOME: folder }, timeout: TIMEOUT_MS };
  return (...words) => spawn(process.execPath, [...node, ...words, `--kubeconfig=${kubeconfig}`], options);
}

/** A command that fails misses its target, and the run goes on. */
async function rowsOf(label: string, wait: Promise<Wait>, limit?: number): Promise<Row[]> {
  try {
    const { seconds, peakMiB } = await wait;
    return [row(`${label}: time`, seconds, 's', limit), row(`${label}: peak memory`, peakMiB, 'MiB')];
  } catch (error) {
    console.error(messageOf(error));
    return [{ label, unit: '', ours: NaN, target: { text: 'works', holds: false } }];
  }
}

/** The commands that write to one Application at most, and so suit a set of any size. */
export async function commandsOn(arena: Arena, trial: Trial, set: FleetSet, controlSeconds?: number): Promise<Table> {
  const start = await starter(arena, trial);
  const holding = medianControl(start, ['hold', 'unhold'], set.name, lastApplication(set));
  const rows = [
    ...(await rowsOf('hold and unhold', holding, controlSeconds)),
    ...(await rowsOf('status of all sets', untilExit(start, 'status'))),
    ...(await rowsOf('status of the set', untilExit(start, 'status', set.name))),
    ...(await rowsOf('The dashboard’s first view of the set', untilFirstView(start, set))),
  ];
  return { title: `Commands on a set of ${applications(set.size)}`, rows };
}

/** A pause guards every Application against the set's deletion, so its time depends on the size of the set. */
export async function commands(arena: Arena): Promise<Table[]> {
  const onSetOf = (size: number, pauseSeconds?: number): Promise<Table> =>
    arena.trial('rollingsync', async (trial) => {
      const set = await trial.prepareOne('fleet', size);
      await trial.create([set]);
      await trial.settle();
      const { title, rows } = await commandsOn(arena, trial, set, CONTROL_SECONDS);
      const pausing = medianControl(await starter(arena, trial), ['pause', 'resume'], set.name);
      rows.push(...(await rowsOf('pause and resume', pausing, pauseSeconds)));
      await trial.settle();
      return { title, rows };
    });
  return [await onSetOf(STEPS, CONTROL_SECONDS), await onSetOf(arena.options.applications)];
}
