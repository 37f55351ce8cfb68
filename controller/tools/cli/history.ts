/** `rollingsync history`. */
import type { ReleaseView, SetView, StoredReleaseView } from '../view/model.ts';
import { readViews } from '../view/reader.ts';
import { inFlight, newestFirst, onlyStored, verdictIn } from '../view/releases.ts';
import { endOf } from '../view/times.ts';
import { rangesText, stepsText } from '../controls/step-words.ts';
import { notFound, withCluster } from './cluster.ts';
import { table, wrap } from './columns.ts';
import { commitLines } from './commits.ts';
import { complain, EXIT, pageWidth, print, printData } from './output.ts';
import type { HistoryOptions } from './status-command.ts';
import { counted, elapsed, heading, styled, type Line, type Span } from './text.ts';
import { CAUSES, revisionsText, signature, sourcesText, tinted } from './theme.ts';

export function history(name: string, options: HistoryOptions): Promise<number> {
  return withCluster(options, async (connection) => {
    const set = { name, namespace: connection.namespace };
    const [view] = await readViews(connection, { ...set, withoutApplications: true });
    if (!view) throw await notFound(connection, set);
    if (view.setDeleted) complain('warning', `${name} was deleted. ${view.message}`);
    else if (view.reason === 'ReconcileFailed') complain('warning', `Halted (ReconcileFailed): ${view.message}`);
    if (view.reportedBy !== 'ApplicationSetRollout') {
      throw new Error(`${name} has no ApplicationSetRollout: only the rollingsync controller keeps a set's releases`);
    }
    if (options.output) await printData({ items: newestFirst(view), stored: view.storedReleases }, options.output);
    else print(historyTable(view, Date.now(), pageWidth()));
    return EXIT.done;
  });
}

/** A line for each release, newest first, and below it its commits, where it is, what people did during it and why it halted. */
export function historyTable(view: SetView, now: number, width: number): Line[] {
  const releases = newestFirst(view);
  const entries = [
    ...releases.map((release, index) => ({
      id: release.id,
      cells: releaseCells(release, view, now),
      commits: commitLines(release, releases[index + 1], { indent: 4, width }),
      notes: notesOn(release, view),
    })),
    ...onlyStored(view).map((stored) => ({ id: stored.id, cells: storedCells(stored, view), commits: [], notes: [] })),
  ].sort((a, b) => b.id - a.id);
  const titles = heading('RELEASE', 'REVISION', 'CAUSE', 'OUTCOME', 'STARTED', 'TOOK', 'PASSED', 'ROLLBACK', 'STEPS');
  const [head = [], ...lines] = table([titles, ...entries.map(({ cells }) => cells)], 3);
  return [
    head,
    ...entries.flatMap(({ id, commits, notes }, index) => [
      lines[index] ?? [],
      ...commits,
      ...[...placesOf(id, view), ...notes]
        .flatMap((text) => wrap(text, width - 4))
        .map((line) => [styled('dim', `    ${line}`)]),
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

function placesOf(id: number, { steps }: SetView): string[] {
  const running = steps.flatMap(({ step, release }) => (release === id ? step : []));
  const queues = steps.flatMap(({ step, queued }) => (queued?.includes(id) ? step : []));
  const places = [
    ...(running.length > 0 ? [`Runs in ${stepsText(running)}.`] : []),
    ...(queues.length > 0 ? [`Queued for ${stepsText(queues)}.`] : []),
  ];
  return places.length > 0 ? [places.join(' ')] : [];
}

function notesOn(release: ReleaseView, view: SetView): string[] {
  const { phase, message } = verdictIn(view, release);
  const halt = inFlight(view).includes(release) && phase === 'Halted' ? message : release.message;
  const told = release.actions.some(({ reason }) => reason === halt);
  const cut = release.omittedActions ? [`… ${counted(release.omittedActions, 'older action')} not kept`] : [];
  return [...cut, ...release.actions.map(describeAction), ...(halt && !told ? [halt] : [])];
}

function describeAction({
  at,
  action,
  step,
  to,
  application,
  cluster,
  givenFor,
  ...signed
}: ReleaseView['actions'][number]): string {
  const returned = to && `to release ${to}, from step ${step ?? 1} on`;
  const subject = returned ?? application ?? (cluster ? `cluster ${cluster}` : step && `step ${step}`);
  return `${seconds(at)}  ${action}${subject ? ` ${subject}` : ''}${signature(signed)}${givenFor ? `, given for release ${givenFor}` : ''}`;
}

function seconds(time: string): string {
  return time.replace(/\.\d+/, '');
}
