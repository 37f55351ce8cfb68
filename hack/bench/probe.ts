/**
 * Loaded into our controller's process. On SIGUSR2 it does what the file `request` in its folder says, and writes the
 * outcome to `answer`. Until then it costs nothing.
 */
import { existsSync, openSync, readFileSync, readSync, renameSync, writeFileSync } from 'node:fs';
import type { Session } from 'node:inspector/promises';
import { isMainThread } from 'node:worker_threads';

export type ProbeRequest = 'heap' | 'start-profile' | 'stop-profile' | 'watch-turns' | 'longest-turn';

const file = (name: string): URL => new URL(name, import.meta.url);
let session: Session | undefined;
let longestTurnMs = 0;

/**
 * Keeps the most CPU time that the main thread has used between two firings of a timer. Unlike wall time, that leaves
 * out the time for which other programs had the processor. It goes on after a restart.
 */
function watchTurns(): void {
  writeFileSync(file('watching-turns'), '');
  const [stat, buffer] = [openSync('/proc/thread-self/schedstat', 'r'), Buffer.alloc(64)];
  const cpuMs = (): number => parseInt(buffer.toString('latin1', 0, readSync(stat, buffer, 0, buffer.length, 0))) / 1e6;
  let before: number | undefined;
  setInterval(() => {
    const now = cpuMs();
    longestTurnMs = Math.max(longestTurnMs, now - (before ?? now));
    before = now;
  }, 10).unref();
}

async function answer(request: ProbeRequest): Promise<unknown> {
  if (request === 'watch-turns') watchTurns();
  if (request === 'watch-turns' || request === 'longest-turn') {
    const longest = longestTurnMs;
    longestTurnMs = 0;
    return longest;
  }
  if (request === 'heap') {
    (await import('node:v8')).setFlagsFromString('--expose-gc');
    ((await import('node:vm')).runInNewContext('gc') as () => void)();
    return process.memoryUsage().heapUsed;
  }
  if (request === 'stop-profile') return (await session?.post('Profiler.stop'))?.profile;
  session = new (await import('node:inspector/promises')).Session();
  session.connect();
  await session.post('Profiler.enable');
  await session.post('Profiler.start');
  return true;
}

if (isMainThread && existsSync(file('watching-turns'))) watchTurns();
process.on('SIGUSR2', () => {
  void answer(readFileSync(file('request'), 'utf8') as ProbeRequest).then((outcome) => {
    writeFileSync(file('draft'), JSON.stringify(outcome));
    renameSync(file('draft'), file('answer'));
  });
});
