/** The same Applications with a lane for each add-on, and as one lane. */
import type { PolicySpec } from '../../controller/api/policy.ts';
import type { Arena } from './arena.ts';
import { figure, type Row, type Table } from './table.ts';
import { sum, type Cost } from './trial.ts';

const MOST_RULES = 200;
const MOST_CPU = 1.5;

interface Figures extends Cost {
  seconds: number;
  syncs: number;
  outOfOrder: number;
}

/** Each add-on but the first requires the one whose number is half its own. Among 40, the longest chain has seven. */
function prerequisitesAmong(addons: number): PolicySpec['prerequisites'] {
  return Array.from({ length: Math.min(addons, MOST_RULES) - 1 }, (_, index) => ({
    match: { addon: `addon-${index + 1}` },
    requires: { addon: `addon-${Math.floor((index + 1) / 2)}` },
    sameLabels: ['cluster'],
  }));
}

function run(arena: Arena, label: string, spec: PolicySpec): Promise<Record<'creation' | 'commit', Figures>> {
  return arena.trial('rollingsync', async (trial) => {
    const { addons, clusters } = arena.options;
    const size = addons * clusters;
    const set = { ...(await trial.prepareOne('fleet', size)), addons, hasLanes: spec.lanes !== undefined };
    await trial.client.apply({ kind: 'RolloutPolicy', metadata: { name: set.name, namespace: 'argocd' }, spec });
    trial.isCostlyToClear = true;
    const measure = async (part: string, begin: () => Promise<unknown>): Promise<Figures> => {
      const cost = await trial.measure(`${label}-${part}`, () => begin().then(() => trial.settle()));
      const { startedAt = NaN, finishedAt = NaN, syncs, disorder = [] } = trial.timelines.at(-1) ?? {};
      const perApplication = { syncs: sum(syncs?.values() ?? []) / size, writes: cost.writes / size };
      return { ...cost, ...perApplication, seconds: (finishedAt - startedAt) / 1000, outOfOrder: disorder.length };
    };
    return {
      creation: await measure('creation', () => trial.create([set])),
      commit: await measure('commit', () => trial.release(set)),
    };
  });
}

function rowsOf(ours: Figures, other: Figures, mostCpu?: number): Row[] {
  const row = (label: string, unit: Row['unit'], field: keyof Figures, target?: Row['target']): Row => {
    return { label, unit, ours: ours[field], other: other[field], target };
  };
  const cpu = mostCpu && { text: `${mostCpu}× or less`, holds: ours.cpuSeconds <= mostCpu * other.cpuSeconds };
  return [
    row('Whole rollout', 's', 'seconds'),
    row('Controller CPU', 's', 'cpuSeconds', cpu || undefined),
    row('Peak memory', 'MiB', 'peakMiB'),
    row('Syncs per Application', '', 'syncs', { text: 'exactly 1', holds: ours.syncs === 1 }),
    row('API writes per Application', '', 'writes'),
    row('Syncs out of order', '', 'outOfOrder', { text: 'none', holds: ours.outOfOrder === 0 }),
  ];
}

async function againstOneLane(arena: Arena, label: string, spec: PolicySpec, mostCpu?: number): Promise<Table[]> {
  const { addons, clusters } = arena.options;
  const one = await run(arena, 'one-lane', {});
  const many = await run(arena, label, { lanes: { by: ['addon'] }, ...spec });
  const fleet = `${figure(addons, '')} lanes by ${figure(clusters, '')} clusters`;
  const [subject, against] = [spec.prerequisites ? `${fleet}, with prerequisites` : fleet, 'One lane'];
  return [
    { title: `Creating ${subject}`, against, rows: rowsOf(many.creation, one.creation, mostCpu) },
    { title: `A new commit through ${subject}`, against, rows: rowsOf(many.commit, one.commit, mostCpu) },
  ];
}

export function lanes(arena: Arena): Promise<Table[]> {
  return againstOneLane(arena, 'lanes', {}, MOST_CPU);
}

export function prerequisites(arena: Arena): Promise<Table[]> {
  return againstOneLane(arena, 'prerequisites', { prerequisites: prerequisitesAmong(arena.options.addons) });
}
