/** The scenarios of a controller's daily life: many sets, a restart, rest, and release after release. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Arena } from './arena.ts';
import { figure, row, type Row, type Table } from './table.ts';
import type { Timeline } from './timeline.ts';
import { sum, type Trial } from './trial.ts';
import { residentMiB } from './usage.ts';

const SMALL_SET = 10;
const READY_SECONDS = 10;
const OPENING_SECONDS = 1;
/** With syncs of the usual length, 200 releases would take twenty minutes and show no more. */
const RELEASES = { size: 50, syncMs: 20, growthPercent: 10 };

const order = (trial: Trial): Row => row('Syncs out of order', trial.disorder.length, '', 0);

export function crowd(arena: Arena): Promise<Table[]> {
  const { sets, huge } = arena.options;
  return arena.trial('rollingsync', async (trial) => {
    const names = Array.from({ length: sets - 1 }, (_, index) => `idle${index}`);
    const [small, large] = [await trial.prepareOne('small', SMALL_SET), await trial.prepareOne('huge', huge)];
    for (const group of [await trial.prepare(names, SMALL_SET), [small]]) await trial.create(group);
    await trial.settle();
    const title = `${figure(sets, '')} sets of ${SMALL_SET}`;
    const alone = { title, rows: await restart(trial, READY_SECONDS) };
    await trial.create([large]);
    await trial.settle();
    const { outcome: gaps, peakMiB } = await trial.measure('crowd', async () => {
      const busy = await trial.release(large);
      const meanwhile: Timeline[] = [];
      while (busy.finishedAt === undefined) {
        meanwhile.push(await trial.release(small));
        await trial.witness.finished(meanwhile);
        if (Date.now() - busy.startedAt > 3_600_000) throw new Error('The huge set has not finished in an hour');
      }
      await trial.settle();
      const during = meanwhile.flatMap(({ gaps }) => gaps).filter(({ openedAt }) => openedAt <= (busy.finishedAt ?? 0));
      if (during.length === 0) throw new Error('The huge set finished before a step of the small one opened');
      return during.map(({ ms }) => ms / 1000);
    });
    const rows = [
      row(`A small set’s step opens, mean of ${gaps.length}`, sum(gaps) / gaps.length, 's'),
      row('A small set’s step opens, slowest', Math.max(...gaps), 's', OPENING_SECONDS),
      row(`Those that took over ${OPENING_SECONDS} s`, gaps.filter((gap) => gap > OPENING_SECONDS).length, ''),
      row('Peak memory', peakMiB, 'MiB'),
      ...(await restart(trial)),
      order(trial),
    ];
    return [alone, { title: `${title} beside a busy set of ${figure(huge, '')}`, rows }];
  });
}

async function restart(trial: Trial, limit?: number): Promise<Row[]> {
  await trial.contender.stop();
  const since = Date.now();
  await trial.contender.start();
  await trial.measure('after-ready', () => trial.settle());
  return [
    row('Ready after a restart', trial.contender.secondsToReady?.() ?? NaN, 's', limit),
    row('Writes after a restart', await trial.writesSince(since, 'restart'), '', 0),
  ];
}

export function rest(arena: Arena): Promise<Table[]> {
  const { applications, rest: seconds } = arena.options;
  return arena.trial('rollingsync', async (trial) => {
    await trial.create([await trial.prepareOne('fleet', applications)]);
    await trial.settle();
    const { cpuSeconds, writes } = await trial.measure('rest', () => sleep(seconds * 1000));
    const rows = [
      row('Writes', writes, '', 0),
      row('Share of a core', (100 * cpuSeconds) / seconds, '%', 1),
      row('Memory', residentMiB(trial.pid).now, 'MiB'),
      order(trial),
    ];
    return [{ title: `${figure(applications, '')} Applications at rest for ${seconds} s`, rows }];
  });
}

export function releases(arena: Arena): Promise<Table[]> {
  const { releases: count } = arena.options;
  // By then the code is compiled and the histories are full.
  const warmUp = Math.floor(count / 4);
  const play = async (trial: Trial): Promise<Table[]> => {
    const set = await trial.prepareOne('fleet', RELEASES.size);
    await trial.witness.finished(await trial.create([set]));
    const after = async (commits: number): Promise<{ heap: number; resident: number }> => {
      for (let done = 0; done < commits; done++) await trial.witness.finished([await trial.release(set)]);
      await trial.settle();
      const resident = residentMiB(trial.pid).now;
      return { resident, heap: Number(await trial.contender.probe?.('heap')) / 2 ** 20 };
    };
    const { outcome } = await trial.measure(
      'releases',
      async () => [await after(warmUp), await after(count - warmUp)] as const,
    );
    const [early, late] = outcome;
    const rows = [
      row(`Live heap after ${warmUp}`, early.heap, 'MiB'),
      row(`Live heap after ${count}`, late.heap, 'MiB'),
      row('Growth of the live heap', 100 * (late.heap / early.heap - 1), '%', RELEASES.growthPercent),
      row(`Resident memory after ${warmUp}`, early.resident, 'MiB'),
      row(`Resident memory after ${count}`, late.resident, 'MiB'),
      order(trial),
    ];
    return [{ title: `${count} releases through ${RELEASES.size} Applications`, rows }];
  };
  return arena.trial('rollingsync', play, { syncMs: RELEASES.syncMs });
}
