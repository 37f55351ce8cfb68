import { formatList } from '../../lib/text.ts';
import type { Change } from '../../runtime/takeover/report.ts';
import type { LocatedFinding, PlannedStep, SetPlan } from '../plan/model.ts';
import { table, wrap } from './columns.ts';
import { gridLines } from './plan-grid.ts';
import { requirementLines } from './plan-prerequisites.ts';
import { counted, styled, tree, type Line, type Style } from './text.ts';

const MARKS: Record<Change['action'], [string, Style]> = {
  Create: ['+', 'green'],
  Update: ['~', 'yellow'],
  Delete: ['-', 'red'],
};

const MOST_CHANGES_UNDER_GRID = 30;

export function planTree(plan: SetPlan, width: number): Line[] {
  const { lanes, lane, changes } = plan;
  const isGrid = lanes !== undefined && lanes.length > 0 && lane === undefined;
  return [
    titleOf(plan),
    ...behaviourLines(plan),
    ...(isGrid ? gridLines(plan, width) : stepLines(plan, width)),
    ...(changes ? [[], ...changeLines(changes, isGrid ? MOST_CHANGES_UNDER_GRID : Infinity)] : []),
  ];
}

function titleOf({ namespace, name, applications, steps, policy, lanes, lanesBy = [], lane }: SetPlan): Line {
  const inSteps = steps.length > 0 ? `in ${counted(steps.length, 'step')}` : 'all at once';
  const facts = [
    `${counted(applications.length, 'Application')} ${inSteps}`,
    lanes && lane === undefined && `${counted(lanes.length, 'lane')} by ${lanesBy.join(' and ')}`,
    policy && `policy ${policy}`,
  ];
  return [
    styled('dim', `${namespace}/`),
    styled('bold', lane === undefined ? name : `${name}, lane ${lane}`),
    `  ${facts.filter(Boolean).join(', ')}`,
  ];
}

function stepLines(plan: SetPlan, width: number): Line[] {
  const { applications, steps, unselected } = plan;
  const listed = (names: string[], indent = 0): string[] =>
    names.length > 0 ? wrap(names.join(', '), width - 6 - indent) : [];
  const loose = (title: string, names: string[]): { head: Line; leaves: Line[][] }[] =>
    names.length > 0 ? [{ head: [styled('bold', title)], leaves: [listed(names).map((line) => [line])] }] : [];
  const heads = table(steps.map((step) => headOf(step, plan.lane !== undefined)));
  const required = requirementLines(plan);
  return tree([
    ...steps.map((step, index) => ({ head: heads[index] ?? [], leaves: leavesOf(step, listed) })),
    ...loose('In no step, so never synced', unselected),
    ...loose('No steps', steps.length > 0 ? [] : applications),
    ...(required.length > 0
      ? [{ head: [styled('bold', 'Prerequisites')], leaves: required.map((line) => [line]) }]
      : []),
  ]);
}

function behaviourLines({ dependsOn = [], onNewRelease, onFailure, protectFromDeletion }: SetPlan): Line[] {
  const settings = [
    ...(dependsOn.length > 0 ? [`dependsOn ${formatList(dependsOn, 5)}`] : []),
    ...(onNewRelease === 'Pipeline' ? ['onNewRelease Pipeline'] : []),
    ...(onFailure === 'Rollback' ? ['onFailure Rollback'] : []),
    ...(protectFromDeletion ? ['protectFromDeletion'] : []),
  ];
  return settings.length > 0 ? [[styled('cyan', settings.join(' · '))]] : [];
}

function headOf(
  { step, selector, applications: { length }, maxUpdate, gates, waves = [] }: PlannedStep,
  inLane: boolean,
): Line {
  const empty = inLane ? styled('dim', 'none in this lane') : styled('yellow', 'empty');
  const concurrency =
    length < 2 && maxUpdate >= length
      ? ''
      : maxUpdate === 0
        ? ', synced by hand'
        : maxUpdate < length
          ? `, ${maxUpdate} at a time`
          : waves.length > 1
            ? ''
            : ' at once';
  return [
    styled('bold', `Step ${step}`),
    selector,
    length > 0 ? counted(length, 'Application') + concurrency : empty,
    styled('cyan', gates.join(' · ')),
  ];
}

function leavesOf(
  { applications, batches, waves }: PlannedStep,
  listed: (names: string[], indent?: number) => string[],
): Line[][] {
  const [word, groups] = waves && waves.length > 1 ? ['wave', waves] : ['batch', batches];
  if (groups.length < 2) return applications.length > 0 ? [listed(applications).map((line) => [line])] : [];
  const indent = `${word} ${groups.length}  `.length;
  return groups.map((group, index) =>
    listed(group, indent).map((line, at) => [styled('dim', (at ? '' : `${word} ${index + 1}`).padEnd(indent)), line]),
  );
}

function changeLines(changes: Change[], most: number): Line[] {
  if (changes.length === 0) return [['Applying it would change no Application.']];
  const count = (wanted: string): number => changes.filter(({ action }) => action === wanted).length;
  // Where the list is cut, deletions must not be what is left out.
  const isKept = ({ action }: Change): number => Number(changes.length > most && action === 'Delete');
  const shown = changes.toSorted((a, b) => isKept(b) - isKept(a)).slice(0, most);
  const rows = shown.map(({ action, application, fields }) => {
    const [mark, style] = MARKS[action];
    return [styled(style, `  ${mark} ${application}`), styled('dim', formatList(fields, 5))];
  });
  return [
    [`Applying it would create ${count('Create')}, change ${count('Update')} and delete ${count('Delete')}:`],
    ...table(rows),
    ...(changes.length > most
      ? [[styled('dim', `  and ${changes.length - most} more: --lane NAME or -o json lists them`)]]
      : []),
  ];
}

/** Prints `FILE:LINE: severity: message`, as compilers do, which editors and CI systems turn into links. */
export function findingLines(findings: LocatedFinding[]): Line[] {
  return findings.map(({ file, line, severity, message }) => [
    styled('bold', `${file}:${line}: `),
    styled(severity === 'error' ? 'red' : 'yellow', `${severity}: `),
    message,
  ]);
}
