/** A set of the largest size that is allowed: its creation, the commands, a commit and a restart. */
import type { Arena } from './arena.ts';
import { commandsOn } from './commands.ts';
import { MATRIX_WIDTH, STEPS, type FleetSet } from './fleet.ts';
import { restart, STALL_SECONDS } from './heavy.ts';
import { CONTAINER_MIB } from './image.ts';
import { applications, measure, rows, type Figures } from './one-set.ts';
import { LargestObject } from './stored-objects.ts';
import { figure, row, type Table } from './table.ts';
import type { Trial } from './trial.ts';

const ROLE = { clearsManagedFields: true };
const GAP_SECONDS = 1;
const OBJECT_MIB = 1;
/** The CPU may grow this much faster than the size. */
const GROWTH = 1.2;

async function prepare(trial: Trial, size: number): Promise<FleetSet> {
  await trial.contender.probe?.('watch-turns');
  return { ...(await trial.prepareOne('fleet', size)), isMatrix: true };
}

const creation = (trial: Trial, set: FleetSet): Promise<Figures> =>
  measure(trial, 'limit-creation', set.size, () => trial.create([set]));

const commit = (trial: Trial, set: FleetSet): Promise<Figures> =>
  measure(trial, 'limit-commit', set.size, async () => [await trial.release(set)]);

export async function limit(arena: Arena, show: (table: Table) => void): Promise<Table[]> {
  const { applications: base, limit: size } = arena.options;
  const unit = STEPS * MATRIX_WIDTH;
  if (base % unit !== 0 || size % unit !== 0)
    throw new Error(`--applications and --limit must be multiples of ${unit}`);
  const playSmall = async (trial: Trial): Promise<Record<'creation' | 'commit', Figures>> => {
    const set = await prepare(trial, base);
    return { creation: await creation(trial, set), commit: await commit(trial, set) };
  };
  const small = await arena.trial('rollingsync', playSmall, ROLE);
  const largest = new LargestObject();
  const mostCpu = (GROWTH * size) / base;
  const playLarge = async (trial: Trial): Promise<void> => {
    const largestRow = (): Table['rows'][number] =>
      row(`Largest stored object so far (${largest.kind})`, largest.bytes / 2 ** 20, 'MiB', OBJECT_MIB);
    const report = async (title: string, large: Figures, other: Figures): Promise<void> => {
      const costs = rows(large, other, {
        gapSeconds: [`under ${GAP_SECONDS} s`, large.gapSeconds < GAP_SECONDS],
        cpuSeconds: [`${figure(mostCpu, '')}× or less`, large.cpuSeconds <= mostCpu * other.cpuSeconds],
        peakMiB: [`${figure(CONTAINER_MIB, 'MiB')} or less`, large.peakMiB <= CONTAINER_MIB],
      });
      const stall = row('Longest turn of the event loop', await trial.stallSeconds(), 's', STALL_SECONDS);
      show({
        title: `${title} ${applications(size)}`,
        against: `At ${figure(base, '')}`,
        rows: [...costs, stall, largestRow()],
      });
    };
    const set = await prepare(trial, size);
    await largest.start(trial.client);
    await report('Creating', await creation(trial, set), small.creation);
    await report('A new commit through', await commit(trial, set), small.commit);
    show(await commandsOn(arena, trial, set));
    show({ title: `A restart with ${applications(size)}`, rows: await restart(trial, CONTAINER_MIB) });
  };
  await arena.trial('rollingsync', playLarge, ROLE).finally(() => largest.stop());
  return [];
}
