/** `rollingsync history`. */
import { formatList } from '../../lib/text.ts';
import { assertLanesAreRead } from '../view/missing-lane.ts';
import type { ReleaseView, SetView, StoredReleaseView } from '../view/model.ts';
import { readOnce } from '../view/reader.ts';
import { inFlight, newestFirst, onlyStored, releaseBefore, verdictIn } from '../view/releases.ts';
import { endOf } from '../view/times.ts';
import { rangesText, stepsText } from '../controls/step-words.ts';
import { notFound, withCluster } from './cluster.ts';
import { table, wrap } from './columns.ts';
import { commitLines } from './commits.ts';
import { complain, EXIT, pageWidth, print, printData } from './output.ts';
import type { HistoryOptions } from './status-command.ts';
import { counted, elapsed, heading, styled, type Line, type Span } from './text.ts';
import { CAUSES, revisionsText, signature, sourcesText, tinted } from './theme.ts';
import { markedName } from '../../rollout/release/signature.ts';

/** Of all lanes together. */
const MOST_RELEASES = 20;
const TITLES = ['RELEASE', 'REVISION', 'CAUSE', 'OUTCOME', 'STARTED', 'TOOK', 'PASSED', 'ROLLBACK', 'STEPS'];

interface Entry {
  id: number;
  cells: Span[];
  commits: Line[];
  notes: string[];
}

export function history(name: string, options: HistoryOptions): Promise<number> {
  return withCluster(options, async (connection) => {
    const set = { name, namespace: connection.namespace, lane: options.lane };
    const { view, lanes } = await readOnce(connection, { ...set, withoutApplications: true }, (reader) => ({
      view: reader.viewOrRefuse(set),
      lanes: set.lane === undefined ? reader.laneViews(set) : [],
    }));
    if (!view) throw await notFound(connection, set);
    if (view.setDeleted) complain('warning', `${name} was deleted. ${view.message}`);
    else if (view.reason === 'ReconcileFailed') complain('warning', `Halted (ReconcileFailed): ${view.message}`);
    if (view.reportedBy !== 'ApplicationSetRollout') {
      throw new Error(`${name} has no ApplicationSetRollout: only the rollingsync controller keeps a set's releases`);
    }
    assertLanesAreRead(view);
    const data = { ...dataOf(view), lanes: lanes.length > 0 ? lanes.map(dataOf) : undefined };
    if (options.output) await printData(data, options.output);
    else if (lanes.length > 0) print(historyOfLanes(lanes, Date.now(), pageWidth()));
    else print(historyTable(view, Date.now(), pageWidth()));
    return EXIT.done;
  });
}

function dataOf(view: SetView): { lane?: string; items: ReleaseView[]; stored?: StoredReleaseView[] } {
  return { lane: view.lane, items: newestFirst(view), stored: view.storedReleases };
}

/** A line for each release, newest first, and below it its commits, where it is, what people did during it and why it halted. */
export function historyTable(view: SetView, now: number, width: number): Line[] {
  const stored = onlyStored(view).map((one) => {
    return { id: one.id, cells: storedCells(one, view), commits: [], notes: placesOf(one.id, view) };
  });
  const entries = [...newestFirst(view).map((release) => entryOf(release, view, now, width)), ...stored];
  return linesOf(
    TITLES,
    entries.sort((a, b) => b.id - a.id),
    width,
  );
}

/** The latest releases of all lanes, by when they began. Each lane numbers its own. */
export function historyOfLanes(lanes: SetView[], now: number, width: number): Line[] {
  const all = lanes
    .flatMap((view) => newestFirst(view).map((release) => ({ release, view })))
    .sort((a, b) => Date.parse(b.release.startedAt) - Date.parse(a.release.startedAt));
  const entries = all.slice(0, MOST_RELEASES).map(({ release, view }) => {
    const entry = entryOf(release, view, now, width);
    return { ...entry, cells: [view.lane ?? '', ...entry.cells] };
  });
  const older = all.length - entries.length;
  const rest = `… and ${counted(older, 'older release')}. --lane lists all of one lane.`;
  return [...linesOf(['LANE', ...TITLES], entries, width), ...(older > 0 ? [[styled('dim', rest)]] : [])];
}

function entryOf(release: ReleaseView, view: SetView, now: number, width: number): Entry {
  return {
    id: release.id,
    cells: releaseCells(release, view, now),
    commits: commitLines(release, releaseBefore(view, release), { indent: 4, width }),
    notes: [...placesOf(release.id, view), ...notesOn(release, view)],
  };
}

function linesOf(titles: string[], entries: Entry[], width: number): Line[] {
  const [head = [], ...lines] = table([heading(...titles), ...entries.map(({ cells }) => cells)], 3);
  return [
    head,
    ...entries.flatMap(({ commits, notes }, index) => [
      lines[index] ?? [],
      ...commits,
      ...notes.flatMap((text) => wrap(text, width - 4)).map((line) => [styled('dim', `    ${line}`)]),
    ]),
  ];
}

function releaseCells(release: ReleaseView, view: SetView, now: number): Span[] {
  const { id, sources, cause, outcome, startedAt, steps } = release;
  const end = endOf(release) ?? now;
  const times = steps.map(
    (step) => `${step.step}: ${elapsed(step.startedAt, step.finishedAt ?? end)}${step.finishedAt ? '' : '…'}`,
  );
  const { phase } = verdictIn(view, release);
  return [
    String(id),
    sourcesText(sources) || '-',
    CAUSES[cause],
    outcome ? tinted(outcome) : tinted(phase, release.stoppedAt ? 'RollingBack' : phase),
    seconds(startedAt),
    elapsed(startedAt, end),
    ...passCells(id, view),
    times.join('  ') || '-',
  ];
}

function storedCells({ id, revision, startedAt }: StoredReleaseView, view: SetView): Span[] {
  const cells = [revision ? revisionsText([revision]) : '-', '-', '-', seconds(startedAt), '-'];
  return [String(id), ...cells, ...passCells(id, view), '-'];
}

/** The steps that have passed the release, and the flags with which `rollback` returns the most steps to it. */
function passCells(id: number, { storedReleases }: SetView): Span[] {
  const { passedSteps = [], returnableFrom: [from] = [] } = storedReleases?.find((one) => one.id === id) ?? {};
  return [rangesText(passedSteps) || '-', from === undefined ? '-' : `--to ${id}${from > 1 ? ` --step ${from}` : ''}`];
}

function placesOf(id: number, { steps, storedReleases }: SetView): string[] {
  const { untriedSteps = [] } = storedReleases?.find((one) => one.id === id) ?? {};
  const running = steps.flatMap(({ step, release }) => (release === id && !untriedSteps.includes(step) ? step : []));
  const queues = steps.flatMap(({ step, queued }) => (queued?.includes(id) ? step : []));
  const places = [
    ...(running.length > 0 ? [`Runs in ${stepsText(running)}.`] : []),
    ...(untriedSteps.length > 0 ? [`Went past ${stepsText(untriedSteps)} without running there.`] : []),
    ...(queues.length > 0 ? [`Queued for ${stepsText(queues)}.`] : []),
  ];
  return places.length > 0 ? [places.join(' ')] : [];
}

function notesOn(release: ReleaseView, view: SetView): string[] {
  const { phase, message } = verdictIn(view, release);
  const halt = inFlight(view).includes(release) && phase === 'Halted' ? message : release.message;
  const told = release.actions.some(({ reason }) => reason === halt);
  const cut = release.omittedActions ? [`… ${counted(release.omittedActions, 'older action')} not kept`] : [];
  const tolerated = release.tolerated ? [`Went on without ${formatList(release.tolerated)}, which had failed.`] : [];
  return [...cut, ...release.actions.map(describeAction), ...tolerated, ...(halt && !told ? [halt] : [])];
}

function describeAction({
  at,
  action,
  step,
  to,
  application,
  cluster,
  givenFor,
  withdrawn,
  ...signed
}: ReleaseView['actions'][number]): string {
  const returned = to && `to release ${to}, from step ${step ?? 1} on`;
  const subject = returned ?? application ?? (cluster ? `cluster ${cluster}` : step && `step ${step}`);
  const notes = (givenFor ? `, given for release ${givenFor}` : '') + (withdrawn ? ', no longer counts' : '');
  return `${seconds(at)}  ${action}${subject ? ` ${subject}` : ''}${signature(signed, markedName({ ...signed, action }))}${notes}`;
}

function seconds(time: string): string {
  return time.replace(/\.\d+/, '');
}
