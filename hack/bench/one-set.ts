/** The scenarios that create one set and roll one commit through it. */
import type { Arena } from './arena.ts';
import type { Contender } from './contenders.ts';
import { lastApplication, namespacesOf } from './fleet.ts';
import { STALL_SECONDS } from './heavy.ts';
import { figure, row, type Row, type Table, type Unit } from './table.ts';
import type { Timeline } from './timeline.ts';
import { sum, type Trial } from './trial.ts';

const HUGE_MIB = 300;

export interface Figures {
  seconds: number;
  /** The mean over the steps. */
  gapSeconds: number;
  cpuSeconds: number;
  peakMiB: number;
  /** These three are per Application. */
  syncs: number;
  writes: number;
  refreshes: number;
  mostRefreshes: number;
  syncedOnce: boolean;
  outOfOrder: number;
}

type Measure = Exclude<keyof Figures, 'syncedOnce'>;
type Run = Record<'creation' | 'commit', Figures>;

const MEASURES: Record<Measure, [label: string, unit: Unit]> = {
  seconds: ['Whole rollout', 's'],
  gapSeconds: ['Last Healthy to next step’s first sync', 's'],
  cpuSeconds: ['Controller CPU', 's'],
  peakMiB: ['Peak memory', 'MiB'],
  syncs: ['Syncs per Application', ''],
  writes: ['API writes per Application', ''],
  refreshes: ['Refreshes per Application', ''],
  mostRefreshes: ['Most refreshes of one Application', ''],
  outOfOrder: ['Syncs out of order', ''],
};

export async function measure(
  trial: Trial,
  label: string,
  size: number,
  begin: () => Promise<Timeline[]>,
): Promise<Figures> {
  const { outcome, ...cost } = await trial.measure(`${label}-${size}`, async () => {
    const [timeline] = await begin();
    await trial.settle();
    return timeline as Timeline;
  });
  const { startedAt, finishedAt = NaN, gaps, syncs, refreshes, disorder } = outcome;
  return {
    ...cost,
    seconds: (finishedAt - startedAt) / 1000,
    gapSeconds: sum(gaps.map(({ ms }) => ms)) / gaps.length / 1000,
    syncs: sum(syncs.values()) / size,
    writes: cost.writes / size,
    refreshes: sum(refreshes.values()) / size,
    mostRefreshes: Math.max(0, ...refreshes.values()),
    syncedOnce: syncs.size === size && sum(syncs.values()) === size,
    outOfOrder: disorder.length,
  };
}

function run(arena: Arena, who: Contender['name'], size: number, noticing: 'all' | 'one' = 'all'): Promise<Run> {
  return arena.trial(who, async (trial) => {
    const set = await trial.prepareOne('fleet', size);
    const names = noticing === 'one' ? [lastApplication(set)] : undefined;
    return {
      creation: await measure(trial, 'creation', size, () => trial.create([set])),
      commit: await measure(trial, `${noticing}-notice`, size, async () => [await trial.release(set, names)]),
    };
  });
}

const baselines = new WeakMap<Arena, Run>();

/** Two scenarios need our controller's figures at the ordinary size, and one trial serves both. */
async function baseline(arena: Arena): Promise<Run> {
  const figures = baselines.get(arena) ?? (await run(arena, 'rollingsync', arena.options.applications));
  baselines.set(arena, figures);
  return figures;
}

export function rows(
  ours: Figures,
  other: Figures | undefined,
  targets: Partial<Record<Measure, [string, boolean]>>,
): Row[] {
  const all: typeof targets = {
    syncs: ['exactly 1', ours.syncedOnce],
    outOfOrder: ['none', !ours.outOfOrder],
    ...targets,
  };
  return (Object.keys(MEASURES) as Measure[]).map((name) => {
    const [[label, unit], target] = [MEASURES[name], all[name]];
    return {
      label,
      unit,
      ours: ours[name],
      other: other?.[name],
      target: target && { text: target[0], holds: target[1] },
    };
  });
}

export const applications = (count: number): string => `${figure(count, '')} Applications`;

function comparison(
  arena: Arena,
  subject: string,
  ours: Run,
  stock: Run,
  targets: Parameters<typeof rows>[2],
): Table[] {
  const against = `Stock v${arena.argocdVersion}`;
  return [
    { title: `Creating ${subject}`, against, rows: rows(ours.creation, stock.creation, {}) },
    { title: `A new commit through ${subject}`, against, rows: rows(ours.commit, stock.commit, targets) },
  ];
}

/** Its last table is the one that the chart shows. */
export async function versus(arena: Arena): Promise<Table[]> {
  const size = arena.options.applications;
  const [ours, stock] = [await baseline(arena), await run(arena, 'stock', size)];
  const within = (name: Measure, divisor: number): [string, boolean] => [
    divisor === 1 ? 'no more' : `${divisor < 2 ? figure(1 / divisor, '') : `1/${divisor}`} or less`,
    ours.commit[name] <= stock.commit[name] / divisor,
  ];
  return comparison(arena, applications(size), ours, stock, {
    seconds: within('seconds', 3.9),
    gapSeconds: within('gapSeconds', 175),
    cpuSeconds: within('cpuSeconds', 30),
    writes: within('writes', 1),
    peakMiB: within('peakMiB', 1 / 0.67),
  });
}

/** As `versus`, but Argo CD's own application controller deploys each commit. */
export async function versusReal(arena: Arena): Promise<Table[]> {
  const size = arena.options.real;
  const play = async (trial: Trial): Promise<Run> => {
    const set = await trial.prepareOne('fleet', size);
    for (const name of namespacesOf(set)) await trial.client.apply({ kind: 'Namespace', metadata: { name } });
    return {
      creation: await measure(trial, 'real-creation', size, () => trial.create([set])),
      commit: await measure(trial, 'real-commit', size, async () => [await trial.release(set)]),
    };
  };
  const ours = await arena.trial('rollingsync', play, { isRealArgoCd: true });
  const stock = await arena.trial('stock', play, { isRealArgoCd: true });
  return comparison(arena, `${applications(size)}, with Argo CD’s application controller`, ours, stock, {});
}

export async function huge(arena: Arena, show: (table: Table) => void): Promise<Table[]> {
  const { applications: base, huge: size } = arena.options;
  const small = await baseline(arena);
  const limit = (1.2 * size) / base;
  await arena.trial('rollingsync', async (trial) => {
    const set = await trial.prepareOne('fleet', size);
    await trial.contender.probe?.('watch-turns');
    const part = async (title: string, name: keyof Run, begin: () => Promise<Timeline[]>): Promise<void> => {
      const large = await measure(trial, name, size, begin);
      const costs = rows(large, small[name], {
        cpuSeconds: [`${figure(limit, '')}× or less`, large.cpuSeconds <= limit * small[name].cpuSeconds],
        peakMiB: [`${HUGE_MIB} MiB or less`, large.peakMiB <= HUGE_MIB],
      });
      const stall = row('Longest turn of the event loop', await trial.stallSeconds(), 's', STALL_SECONDS);
      show({ title: `${title} ${applications(size)}`, against: `At ${figure(base, '')}`, rows: [...costs, stall] });
    };
    await part('Creating', 'creation', () => trial.create([set]));
    await part('A new commit through', 'commit', async () => [await trial.release(set)]);
  });
  return [];
}

export async function oneNotices(arena: Arena): Promise<Table[]> {
  const size = arena.options.applications;
  const { commit } = await run(arena, 'rollingsync', size, 'one');
  const title = `A commit that only the last of ${applications(size)} notices`;
  return [{ title, rows: rows(commit, undefined, { mostRefreshes: ['1 or less', commit.mostRefreshes <= 1] }) }];
}
