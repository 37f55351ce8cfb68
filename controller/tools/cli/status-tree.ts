/** One set or one lane as a tree, or a set's lanes as a grid, with the reason for waiting on top. */
import { shortRevision } from '../../rollout/release/release.ts';
import { alertsOf, lookOf, otherWarningsOf, pendingChangeOf } from '../view/alerts.ts';
import type { ApplicationView, ReleaseView, SetView, StepView } from '../view/model.ts';
import { releaseOn, verdictIn } from '../view/releases.ts';
import { commandsOf } from '../view/suggestions.ts';
import { APPROVAL_WORDS, healthOf, runningOf } from '../view/words.ts';
import { table, widthOf, wrap } from './columns.ts';
import { commitLines } from './commits.ts';
import { laneGrid } from './status-grid.ts';
import { inFlightLines, stepReleases } from './status-releases.ts';
import { counted, elapsed, styled, tree, type Line, type Span } from './text.ts';
import { CAUSES, sign, signature, sourcesText, STEP_LOOKS, tinted, titleOf } from './theme.ts';
import { formatList } from '../../lib/text.ts';

const BAR_WIDTH = 12;
const MOST_LANE_HOLDS = 5;
/** Reasons of an Application that only waits for its turn, and needs nobody to act. */
const QUEUED = [
  'EarlierStep',
  'EarlierWave',
  'MaxUpdate',
  'BrokenFirst',
  'RollbackQueued',
  'Stopped',
  'GenerationFailed',
];
export const ROWS_PER_STEP = 10;

export interface Page {
  now: number;
  width: number;
  /** A step with more Applications than this is folded, and so is a grid with more than twice as many lanes. */
  rowsPerStep: number;
}

export function statusTree(view: SetView, page: Page): Line[] {
  const blocks = [
    summary(view, page),
    alerts(view, page),
    suggestions(view, page),
    view.laneSummary
      ? laneGrid(view, { ...page, rows: 2 * page.rowsPerStep })
      : [...releaseLines(view, page), ...branches(view, page)],
    notes(view, page),
  ];
  return blocks.filter((block) => block.length > 0).flatMap((block, index) => (index > 0 ? [[], ...block] : block));
}

function summary(view: SetView, { now, width }: Page): Line[] {
  const { phase, reason, message, since, soakEndsAt } = view;
  const facts = [
    reason === phase ? '' : ` (${reason})`,
    since && (phase === 'Completed' ? ` ${elapsed(since, now)} ago` : ` for ${elapsed(since, now)}`),
    view.setDeleted && reason !== 'SetDeleted' ? ', set deleted' : '',
    view.paused && reason !== 'Paused' ? ', paused' : '',
    phase === 'Completed' && view.unhealthy > 0 ? `, ${view.unhealthy} unhealthy` : '',
    soakEndsAt && `, ${elapsed(now, soakEndsAt)} of the soak left`,
  ];
  const title = [...titleOf(view), '  ', sign(lookOf(view)), ' ', tinted(lookOf(view), phase), facts.join('')];
  return [title, ...wrap(message, width).map((line) => [line])];
}

function alerts(view: SetView, { width }: Page): Line[] {
  return alertsOf(view, view.applications).flatMap(({ danger, title, message }) =>
    wrap(`${title}: ${message}`, width).map((line) => [styled(danger ? 'red' : 'yellow', line)]),
  );
}

function suggestions(view: SetView, { width }: Page): Line[] {
  const commands = commandsOf(view.suggestions);
  const pairs = commands.map(({ description, command }) => [`  ${description}:`, styled('cyan', command)]);
  const rows = table(pairs);
  const fits = rows.every((row) => widthOf(row) <= width);
  return commands.flatMap(({ caution }, index) => [
    ...(fits ? [rows[index] ?? []] : (pairs[index] ?? []).map((span) => [span])),
    ...(caution ? wrap(`Caution: ${caution}`, width - 4).map((line) => [styled('yellow', `    ${line}`)]) : []),
  ]);
}

function releaseLines(view: SetView, page: Page): Line[] {
  if (view.earlierReleases && !view.setDeleted) return inFlightLines(view, page.width);
  return [releaseLine(view, page), ...commits(view, page)];
}

function releaseLine(
  { release, policy, passed, total, strategy, setDeleted, applications }: SetView,
  { now }: Page,
): Line {
  if (setDeleted)
    return [
      styled('bold', 'The set has been deleted'),
      styled('dim', `  ${counted(applications.length, 'Application')} left`),
    ];
  const progress = `${passed}/${total} passed`;
  if (!release) return [styled('bold', strategy), styled('dim', `  ${progress}`)];
  const { id, attempt = 1, sources, cause } = release;
  const facts = [
    CAUSES[cause],
    ...(attempt > 1 ? [`attempt ${attempt}`] : []),
    ...timesOf(release, now),
    ...(total > 0 ? [progress] : []),
    ...(policy ? [`policy ${policy}`] : []),
  ];
  return [styled('bold', `Release ${id}`), `  ${sourcesText(sources)}  `, styled('dim', facts.join(' · '))];
}

function commits({ release, history, setDeleted }: SetView, { width }: Page): Line[] {
  return release && !setDeleted ? commitLines(release, history[0], { indent: 2, width }) : [];
}

function timesOf({ startedAt, completedAt, stoppedAt }: ReleaseView, now: number): string[] {
  return [
    completedAt ? `took ${elapsed(startedAt, completedAt)}` : `began ${elapsed(startedAt, now)} ago`,
    ...(stoppedAt ? [`stopped ${elapsed(stoppedAt, now)} ago`] : []),
  ];
}

interface Branch {
  cells: (Span | Line)[];
  applications: ApplicationView[];
}

/** The Applications that get a row of their own. */
export function namedInTree({ applications, blockers, laneSummary }: SetView): string[] {
  const steps = new Set(laneSummary ? [] : applications.map(({ step }) => step));
  const within = (step: number | undefined): ApplicationView[] => applications.filter((app) => app.step === step);
  return [...steps].flatMap((step) => fold(within(step), blockers, ROWS_PER_STEP).shown.map(({ name }) => name));
}

function branches(view: SetView, page: Page): Line[] {
  const within = (step: number | undefined): ApplicationView[] => view.applications.filter((app) => app.step === step);
  const outsideSteps = (title: string, applications: ApplicationView[]): Branch[] =>
    applications.length > 0 ? [{ cells: [styled('bold', title)], applications }] : [];
  const steplessTitle = view.strategy === 'RollingSync' ? 'No longer generated' : 'All at once';
  const all = [
    ...view.steps.map((step) => ({ cells: stepCells(step, view, page), applications: within(step.step) })),
    ...outsideSteps('In no step, so never synced', within(-1)),
    ...outsideSteps(view.setDeleted ? 'Still to be deleted' : steplessTitle, within(undefined)),
  ];
  const heads = table(all.map(({ cells }) => cells));
  const folds = all.map(({ applications }) => fold(applications, view.blockers, page.rowsPerStep));
  const rows = table(folds.flatMap(({ shown }) => shown.map(applicationCells)));
  return tree(
    folds.map(({ shown, rest }, index) => ({
      head: heads[index] ?? [],
      leaves: [
        ...shown.map((application) => [rows.shift() ?? [], ...chainOf(application, view, page)]),
        ...(rest ? [[[styled('dim', rest)]]] : []),
      ],
    })),
  );
}

/** Which Applications it waits for. Nothing else in the tree tells, since they may be in another lane or set. */
function chainOf({ name, reason, message }: ApplicationView, view: SetView, { width }: Page): Line[] {
  if (!reason.startsWith('Prerequisite') || !message || view.message.includes(message)) return [];
  const text = message.startsWith(`${name} `) ? message.slice(name.length + 1) : message;
  return wrap(text, width - 8).map((line) => [styled('dim', `  ${line}`)]);
}

/** As in ` (1 of 2: alice)`. */
function approversText({ approvers = [] }: StepView): string {
  const counts = approvers.map(
    ({ approvedBy, minimum }) =>
      `${approvedBy.length} of ${minimum}${approvedBy.length > 0 ? `: ${formatList(approvedBy)}` : ''}`,
  );
  return counts.length > 0 ? ` (${counts.join('; ')})` : '';
}

function stepCells(step: StepView, view: SetView, { now }: Page): Branch['cells'] {
  const { state, total, passed, unhealthy, maxUpdate, gates, approval, startedAt } = step;
  const { phase } = verdictIn(view, releaseOn(view, step));
  const look = state === 'Open' ? phase : unhealthy > 0 ? 'Warning' : STEP_LOOKS[state];
  const end = step.finishedAt ?? step.stoppedAt ?? (state === 'Open' ? now : undefined);
  const limit = maxUpdate < total ? [`maxUpdate ${maxUpdate}`] : [];
  const others = gates.filter((gate) => gate !== 'approval' || !approval);
  return [
    [sign(look), styled('bold', ` Step ${step.step}`)],
    bar(step),
    `${passed}/${total}`,
    startedAt && end ? elapsed(startedAt, end) : '',
    stepReleases(step, view),
    styled(
      'dim',
      [
        ...(step.wave ? [`wave ${step.wave} of ${step.waves}`] : []),
        step.selector,
        ...limit,
        ...(approval ? [APPROVAL_WORDS[approval] + approversText(step)] : []),
        ...others,
      ].join(' · '),
    ),
  ];
}

/**
 * A progress bar. Each state that occurs gets at least one cell, so one failure among a thousand shows, and only a
 * finished step looks full.
 */
function bar({ total, passed, updating, failed }: StepView): Line {
  if (total === 0) return [styled('dim', 'empty')];
  const counts = [passed, failed, updating, Math.max(0, total - passed - failed - updating)];
  const cells = counts.map((count) => (count > 0 ? Math.max(1, Math.round((count * BAR_WIDTH) / total)) : 0));
  const widest = cells.indexOf(Math.max(...cells));
  const excess = cells.reduce((sum, count) => sum + count) - BAR_WIDTH;
  const states = ['Passed', 'Failed', 'Updating', 'Pending'] as const;
  return states.map((state, kind) =>
    tinted(state, '█╳▒░'.charAt(kind).repeat((cells[kind] ?? 0) - (kind === widest ? excess : 0))),
  );
}

/** Where it stands in the release, what it runs, and how it is now. The sign is red whenever something is wrong with it. */
function applicationCells(application: ApplicationView): Branch['cells'] {
  const { name, state, reason, problem } = application;
  const running = runningOf(application, shortRevision);
  const look = QUEUED.includes(reason) ? 'Pending' : reason === 'RolledBack' ? reason : state;
  return [
    [sign(problem ? 'Failed' : look), ` ${name}`],
    tinted(problem && state === 'Passed' ? 'Pending' : look, reason),
    running ? `runs ${running}` : '-',
    styled(problem ? 'red' : 'dim', [application.sync, healthOf(application)].filter(Boolean).join(', ')),
  ];
}

/**
 * Of a large step, shows the Applications that the rollout waits for and those in an unusual state. The others are
 * counted by reason.
 */
function fold(
  applications: ApplicationView[],
  blockers: string[],
  maxRows: number,
): { shown: ApplicationView[]; rest?: string } {
  if (applications.length <= maxRows) return { shown: applications };
  const rank = ({ name, state, problem }: ApplicationView): number => {
    const kind = ['Failed', 'Updating', 'Excused', 'Unselected', 'Dropped'].indexOf(problem ? 'Failed' : state);
    return blockers.includes(name) ? blockers.indexOf(name) : kind < 0 ? Infinity : blockers.length + kind;
  };
  const notable = applications.filter((app) => rank(app) < Infinity).sort((a, b) => rank(a) - rank(b));
  const shown = notable.slice(0, maxRows);
  const counts = new Map<string, number>();
  for (const { reason, problem, runsRelease, state } of applications.filter((app) => !shown.includes(app))) {
    const surprises = [
      problem && problem.reason !== reason && problem.reason,
      runsRelease && state === 'Waiting' && 'runs the release',
    ].filter(Boolean);
    const kind = surprises.length > 0 ? `${reason} (${surprises.join(', ')})` : reason;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
  }
  const hidden = applications.length - shown.length;
  const kinds = [...counts].sort((a, b) => b[1] - a[1]).map(([reason, count]) => `${count} ${reason}`);
  return {
    shown,
    rest: `${shown.length > 0 ? `${hidden} more` : counted(hidden, 'Application')}: ${kinds.join(', ')}`,
  };
}

function scopeOf({ lane }: SetView['holds'][number], view: SetView): string {
  if (lane !== undefined) return ` in lane ${lane}`;
  return view.lane === undefined ? '' : ' in the whole set';
}

function notes(view: SetView, { width }: Page): Line[] {
  const note = (mark: Span, text: string): Line[] =>
    wrap(text, width - 2).map((line, at) => [at ? ' ' : mark, ` ${line}`]);
  const info = (text: string): Line[] => note(styled('dim', 'i'), text);
  const laneHolds = view.lanes?.flatMap(({ holds }) => holds) ?? [];
  const stock = view.strategy === 'RollingSync' && view.reportedBy === 'ApplicationSet';
  const pending = pendingChangeOf(view);
  return [
    ...[...view.holds, ...laneHolds.slice(0, MOST_LANE_HOLDS)].flatMap((hold) =>
      note(
        sign('Excused'),
        `Hold on ${hold.application ?? `cluster ${hold.cluster}`}${scopeOf(hold, view)}${signature(hold, hold.by)}`,
      ),
    ),
    ...(laneHolds.length > MOST_LANE_HOLDS
      ? info(`The lanes have ${counted(laneHolds.length - MOST_LANE_HOLDS, 'more hold')}.`)
      : []),
    ...otherWarningsOf(view, view.applications).flatMap(({ reason, message }) =>
      note(styled('yellow', '!'), `${reason}: ${message}`),
    ),
    ...(pending ? info(`${pending}.`) : []),
    ...(stock ? info("There is no ApplicationSetRollout, so this is read from the set's own status.") : []),
  ];
}
