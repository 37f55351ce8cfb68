/** A set's lanes by its steps, with the lanes that need attention first. */
import { formatList } from '../../lib/text.ts';
import { shortRevision } from '../../rollout/release/release.ts';
import { viewCommandFor } from '../controls/control.ts';
import { lookOf } from '../view/alerts.ts';
import { isQuiet } from '../view/lane-rows.ts';
import type { LaneView, SetView } from '../view/model.ts';
import { table, widthOf, wrap } from './columns.ts';
import { counted, elapsed, heading, styled, type Line, type Span } from './text.ts';
import { sign, STEP_LOOKS, tinted, type State } from './theme.ts';

const MOST_MESSAGES = 4;

interface GridPage {
  now: number;
  width: number;
  /** Beyond this many, lanes are folded. */
  rows: number;
}

/** From the widest to the narrowest. */
const LAYOUTS = [
  { counts: true, details: true, gap: 2 },
  { counts: true, details: false, gap: 2 },
  { counts: false, details: false, gap: 2 },
  { counts: false, details: false, gap: 1 },
];

export function laneGrid(view: SetView, page: GridPage): Line[] {
  const { lanes = [] } = view;
  const shown = lanesToShow(lanes, page.rows);
  const hidden = lanes.filter((lane) => !shown.has(lane));
  const example = lanes[0] && viewCommandFor('status', { ...view, lane: lanes[0].name });
  const blocks = [
    [...headline(view, page), ...gridOf([...shown], view, page), ...folded(hidden, page), ...outsideLanes(view, page)],
    messages([...shown], view, page),
    [...legend(view, page), ...(example ? dimmed(`See one lane: ${example}`, page.width) : [])],
  ];
  return blocks.filter((block) => block.length > 0).flatMap((block, index) => (index > 0 ? [[], ...block] : block));
}

/** The reasons take turns, so that a hundred lanes behind one broken prerequisite don't hide the one that waits for approval. */
function lanesToShow(lanes: LaneView[], rows: number): Set<LaneView> {
  if (lanes.length <= rows) return new Set(lanes);
  const turns = [...groupedByReason(lanes.filter((lane) => !isQuiet(lane))).values()]
    .flatMap((group) => group.map((lane, turn) => ({ lane, turn })))
    .sort((a, b) => a.turn - b.turn);
  const chosen = new Set(turns.slice(0, rows).map(({ lane }) => lane));
  return new Set(lanes.filter((lane) => chosen.has(lane)));
}

function groupedByReason(lanes: LaneView[]): Map<string, LaneView[]> {
  const groups = new Map<string, LaneView[]>();
  for (const lane of lanes) {
    const reasons = reasonsOf(lane).join(', ');
    if (!groups.get(reasons)?.push(lane)) groups.set(reasons, [lane]);
  }
  return groups;
}

function reasonsOf({ phase, reason, unhealthy, pausedBy, holds }: LaneView): string[] {
  return [
    reason,
    ...(phase !== 'Halted' && unhealthy > 0 ? ['Unhealthy'] : []),
    ...(pausedBy?.includes('Lane') && reason !== 'Paused' ? ['Paused'] : []),
    ...(holds.length > 0 ? ['Held'] : []),
  ];
}

function headline({ laneSummary, lanes, passed, total, policy }: SetView, { width }: GridPage): Line[] {
  const { by = [], halted = 0, waiting = 0, progressing = 0, completed = 0 } = laneSummary ?? {};
  // The set's counts follow the lanes' own statuses a moment later, and must not contradict the rows.
  const counts = Object.entries({
    Halted: halted,
    Waiting: waiting,
    Progressing: progressing,
    Completed: completed,
  }).map(([phase, count]) => ({ phase, count: lanes?.filter((lane) => lane.phase === phase).length ?? count }));
  const title = `${counted(
    counts.reduce((sum, { count }) => sum + count, 0),
    'lane',
  )} by ${by.join(', ')}`;
  const facts = [
    ...counts.flatMap(({ phase, count }) => (count > 0 ? `${count} ${phase.toLowerCase()}` : [])),
    `${passed}/${total} passed`,
    ...(policy ? [`policy ${policy}`] : []),
  ].join(' · ');
  const line = [styled('bold', title), styled('dim', `  ${facts}`)];
  return widthOf(line) <= width ? [line] : [[styled('bold', title)], ...dimmed(facts, width)];
}

function gridOf(lanes: LaneView[], { steps, unattended }: SetView, { now, width }: GridPage): Line[] {
  if (lanes.length === 0) return [];
  let lines: Line[] = [];
  for (const { counts, details, gap } of LAYOUTS) {
    const titles = heading(
      '  LANE',
      ...(details ? ['RELEASE'] : []),
      ...steps.map(({ step }) => (counts ? `STEP ${step}` : String(step))),
      ...(details ? ['SINCE'] : []),
      'REASON',
    );
    const rows = lanes.map((lane): (Span | Line)[] => {
      const { name, release, revision, since } = lane;
      const look = lookOf({ ...lane, unattended });
      return [
        [sign(look), ` ${name}`],
        ...(details ? [[release ?? '-', revision && shortRevision(revision)].filter(Boolean).join(' ')] : []),
        ...lane.steps.map((step) => stepCell(step, lane, counts)),
        ...(details ? [since ? elapsed(since, now) : '-'] : []),
        tinted(look, reasonsOf(lane).join(', ')),
      ];
    });
    lines = table([titles, ...rows], gap);
    if (lines.every((line) => widthOf(line) <= width)) break;
  }
  return lines;
}

function stepCell(step: LaneView['steps'][number], { phase, release: newest }: LaneView, withCounts: boolean): Line {
  const { state, passed, total, unhealthy, wave, waves, release } = step;
  if (total === 0) return [styled('dim', '·')];
  const open = step.phase ?? phase;
  const look: State = state === 'Open' ? open : unhealthy > 0 ? 'Warning' : STEP_LOOKS[state];
  const notes = [wave && `wave ${wave}/${waves}`, release && release !== newest && `#${release}`];
  const text = [`${passed}/${total}`, ...notes].filter(Boolean).join(' ');
  return [sign(look), ...(withCounts ? [styled(state === 'Open' ? undefined : 'dim', ` ${text}`)] : [])];
}

/** A line for each reason. */
function folded(lanes: LaneView[], { width }: GridPage): Line[] {
  return [...groupedByReason(lanes)].flatMap(([reasons, group]) => {
    const [first] = group;
    const names = formatList(group.map(({ name }) => name));
    return first ? marked(sign(lookOf(first)), `${counted(group.length, 'lane')} ${reasons}: ${names}`, width) : [];
  });
}

/** Such Applications have no cell in the grid. */
function outsideLanes({ applications }: SetView, { width }: GridPage): Line[] {
  const titles = { Dropped: 'No longer generated', Unselected: 'In no step, so never synced' };
  return (['Dropped', 'Unselected'] as const).flatMap((state) => {
    const names = applications.flatMap((one) => (one.state === state ? one.name : []));
    return names.length > 0 ? marked(sign(state), `${titles[state]}: ${formatList(names)}`, width) : [];
  });
}

/** One lane's message for each reason that stops a lane. The top of the status has that of the worst lane. */
function messages(lanes: LaneView[], view: SetView, { width, rows }: GridPage): Line[] {
  const stopped = lanes.filter(
    ({ phase, reason }) => (phase === 'Halted' || phase === 'Waiting') && reason !== 'Paused' && reason !== view.reason,
  );
  const firsts = [...groupedByReason(stopped).values()].flatMap((group) => group.slice(0, 1));
  return firsts
    .slice(0, Math.min(MOST_MESSAGES, Math.floor(rows / 4)))
    .flatMap(({ name, phase, message }) => marked(sign(phase), `${name}: ${message}`, width));
}

function legend({ steps }: SetView, { width }: GridPage): Line[] {
  return steps.flatMap(({ step, selector, gates }) =>
    dimmed(`Step ${step}: ${[selector, ...gates].join(' · ')}`, width),
  );
}

function marked(mark: Span, text: string, width: number): Line[] {
  return wrap(text, width - 2).map((line, at) => [at ? ' ' : mark, ` ${line}`]);
}

function dimmed(text: string, width: number): Line[] {
  return wrap(text, width).map((line) => [styled('dim', line)]);
}
