/** The plan of a set with lanes: a row for each lane, and a column for each step. */
import { groupBy } from '../../lib/group-by.ts';
import { formatList } from '../../lib/text.ts';
import type { PlannedLane, PlannedStep, SetPlan } from '../plan/model.ts';
import { table, wrap } from './columns.ts';
import { requiredByLane, ruleLines } from './plan-prerequisites.ts';
import { counted, heading, styled, textOf, type Line } from './text.ts';
import { sign } from './theme.ts';

/** With more lanes than this, those whose rows are the same share one. Rows beyond it are left out. */
const MOST_ROWS = 40;

interface Row {
  lane: PlannedLane;
  cells: Line[];
}

export function gridLines(plan: SetPlan, width: number): Line[] {
  const { steps, lanes = [] } = plan;
  const shared = steps.map((_, index) => sharedGates(lanes.flatMap((lane) => lane.steps[index] ?? [])));
  const required = requiredByLane(plan);
  const rows = lanes
    .toSorted((a, b) => gravityOf(b) - gravityOf(a))
    .map((lane) => ({
      lane,
      cells: [
        ...lane.steps.map((step, index) => cellOf(step, shared[index] ?? [])),
        [formatList(required.get(lane.name) ?? [])],
        problemsOf(lane),
      ],
    }));
  const groups = rows.length > MOST_ROWS ? [...groupBy(rows, textIn).values()] : rows.map((row) => [row]);
  const hidden = groups.splice(MOST_ROWS).flat().length;
  const titles = [...steps.map(({ step }) => `STEP ${step}`), required.size > 0 ? 'REQUIRES' : ''];
  const hint = `${hidden > 0 ? `${counted(hidden, 'more lane')}: -o json lists all. ` : ''}--lane NAME shows the Applications of a lane.`;
  return [
    ...table(steps.map((step, index) => stepLine(step, shared[index] ?? []))),
    [],
    ...table([['', ...heading('LANE', ...titles), ''], ...groups.map(rowOf)]),
    ...wrap(hint, width).map((line) => [styled('dim', line)]),
    ...ruleLines(plan),
  ];
}

/** The gates that a step has in every lane that has an Application in it. */
function sharedGates(inLanes: PlannedStep[]): string[] {
  const used = inLanes.filter(({ applications }) => applications.length > 0);
  return used[0]?.gates.filter((gate) => used.every(({ gates }) => gates.includes(gate))) ?? [];
}

function stepLine({ step, selector, applications: { length } }: PlannedStep, gates: string[]): Line {
  return [
    styled('bold', `Step ${step}`),
    selector,
    length > 0 ? counted(length, 'Application') : styled('yellow', 'empty'),
    styled('cyan', gates.join(' · ')),
  ];
}

function cellOf({ applications: { length }, maxUpdate, waves = [], gates }: PlannedStep, shared: string[]): Line {
  if (length === 0) return [styled('dim', '-')];
  const inWaves = waves.length > 1 ? ` in ${waves.length} waves` : '';
  const limit = maxUpdate === 0 ? ', by hand' : maxUpdate < length ? `, ${maxUpdate} at a time` : '';
  const own = gates.filter((gate) => !shared.includes(gate));
  return [`${length}${inWaves}${limit}`, styled('cyan', own.map((gate) => ` · ${gate}`).join(''))];
}

function gravityOf({ problems }: PlannedLane): number {
  return problems.some(({ severity }) => severity === 'error') ? 2 : Math.min(problems.length, 1);
}

function problemsOf(lane: PlannedLane): Line {
  return [styled(gravityOf(lane) > 1 ? 'red' : 'yellow', lane.problems.map(({ message }) => message).join(', '))];
}

function textIn({ cells }: Row): string {
  return cells.map((cell) => cell.map(textOf).join('')).join('\n');
}

function rowOf(alike: Row[]): Line[] {
  const gravity = Math.max(...alike.map(({ lane }) => gravityOf(lane)));
  const names = alike.map(({ lane }) => lane.name);
  return [
    gravity > 0 ? [sign(gravity > 1 ? 'Failed' : 'Warning')] : [],
    [formatList(names, names.length === 2 ? 2 : 1)],
    ...(alike[0]?.cells ?? []),
  ];
}
