/** The scenarios in which one set could take the others down: Applications that are large, and rules that are slow. */
import type { Arena } from './arena.ts';
import { figure, row, type Row, type Table } from './table.ts';
import type { Trial } from './trial.ts';

const HEAVY = { size: 400, valuesLength: 50_000, startMiB: 300 };
const JQ = { size: 2000, parameters: 20 };
export const STALL_SECONDS = 0.2;

async function costOf(trial: Trial, what: string, work: () => Promise<unknown>, limitMiB?: number): Promise<Row[]> {
  const { cpuSeconds, peakMiB } = await trial.measure(what.replaceAll(' ', '-'), async () => {
    await work();
    await trial.settle();
  });
  const stallSeconds = await trial.stallSeconds();
  return [
    row(`${what}: CPU`, cpuSeconds, 's'),
    row(`${what}: peak memory`, peakMiB, 'MiB', limitMiB),
    row(`${what}: longest turn of the event loop`, stallSeconds, 's', STALL_SECONDS),
  ];
}

/** The CPU is that from being ready on. The peak and the longest turn are those since the process began. */
export async function restart(trial: Trial, limitMiB?: number): Promise<Row[]> {
  await trial.contender.stop();
  const since = Date.now();
  await trial.contender.start();
  return [
    row('A restart: ready', trial.contender.secondsToReady?.() ?? NaN, 's'),
    ...(await costOf(trial, 'A restart', () => Promise.resolve(), limitMiB)),
    row('A restart: writes', await trial.writesSince(since, 'restart'), '', 0),
  ];
}

export function heavy(arena: Arena): Promise<Table[]> {
  return arena.trial('rollingsync', async (trial) => {
    const line = `key: ${'v'.repeat(94)}\n`;
    const helm = { values: `id: "{{ .id }}"\n${line.repeat(HEAVY.valuesLength / line.length)}` };
    const set = { ...(await trial.prepareOne('heavy', HEAVY.size)), helm };
    trial.isCostlyToClear = true;
    trial.witness.fillHistories();
    await trial.contender.probe?.('watch-turns');
    const rows = [
      ...(await costOf(trial, 'Creating them', () => trial.create([set]))),
      ...(await restart(trial, HEAVY.startMiB)),
    ];
    const kilobytes = (await trial.lengthOfOne(set)) / 1000;
    return [{ title: `${HEAVY.size} Applications of ${figure(kilobytes, '')} kB`, rows }];
  });
}

export function jq(arena: Arena): Promise<Table[]> {
  return arena.trial('rollingsync', async (trial) => {
    const others = Array.from({ length: JQ.parameters - 1 }, (_, n) => ({ name: `option${n}`, value: '{{ .id }}' }));
    const helmWith = (tag: string): object => ({ parameters: [...others, { name: 'image.tag', value: tag }] });
    const ignore = [{ jqPathExpressions: ['.spec.source.helm.parameters[] | select(.name == "image.tag")'] }];
    const set = { ...(await trial.prepareOne('ignoring', JQ.size)), ignore, helm: helmWith('live-{{ .id }}') };
    await trial.create([set]);
    await trial.settle();
    await trial.contender.probe?.('watch-turns');
    // From here on, every Application differs from the template in a value that only jq can tell is ignored.
    const since = Date.now();
    const edit = await costOf(trial, 'An edit', () => trial.edit({ ...set, helm: helmWith('template') }));
    const writes = row('An edit: writes to Applications', await trial.applicationWritesSince(since), '', 0);
    const rows = [...edit, writes, ...(await restart(trial))];
    return [{ title: `A jq ignore rule over ${figure(JQ.size, '')} Applications`, rows }];
  });
}
