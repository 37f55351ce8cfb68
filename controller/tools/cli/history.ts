/** `rollingsync history`. */
import type { ReleaseView, SetView } from '../view/model.ts';
import { readViews } from '../view/reader.ts';
import { endOf } from '../view/times.ts';
import { notFound, withCluster } from './cluster.ts';
import { table, wrap } from './columns.ts';
import { commitLines } from './commits.ts';
import { complain, EXIT, pageWidth, print, printData } from './output.ts';
import type { HistoryOptions } from './status-command.ts';
import { counted, elapsed, heading, styled, type Line } from './text.ts';
import { CAUSES, signature, sourcesText, tinted } from './theme.ts';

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
    if (options.output) await printData({ items: releasesOf(view) }, options.output);
    else print(historyTable(view, Date.now(), pageWidth()));
    return EXIT.done;
  });
}

function releasesOf({ release, history }: SetView): ReleaseView[] {
  return release ? [release, ...history] : history;
}

/** A line for each release, newest first, and below it its commits, what people did during it and why it halted. */
function historyTable(view: SetView, now: number, width: number): Line[] {
  const releases = releasesOf(view);
  const rows = releases.map((release) => {
    const { id, sources, cause, outcome, startedAt, steps } = release;
    const end = endOf(release) ?? now;
    const times = steps.map(
      (step) => `${step.step}: ${elapsed(step.startedAt, step.finishedAt ?? end)}${step.finishedAt ? '' : '…'}`,
    );
    return [
      String(id),
      sourcesText(sources) || '-',
      CAUSES[cause],
      outcome ? tinted(outcome) : tinted(view.phase, release.stoppedAt ? 'RollingBack' : view.phase),
      seconds(startedAt),
      elapsed(startedAt, end),
      times.join('  ') || '-',
    ];
  });
  const [titles = [], ...lines] = table(
    [heading('RELEASE', 'REVISION', 'CAUSE', 'OUTCOME', 'STARTED', 'TOOK', 'STEPS'), ...rows],
    3,
  );
  const notes = (release: ReleaseView): Line[] => {
    const halt = release === view.release && view.phase === 'Halted' ? view.message : release.message;
    const told = release.actions.some(({ reason }) => reason === halt);
    const cut = release.omittedActions ? [`… ${counted(release.omittedActions, 'older action')} not kept`] : [];
    const texts = [...cut, ...release.actions.map(describeAction), ...(halt && !told ? [halt] : [])];
    return texts.flatMap((text) => wrap(text, width - 4)).map((line) => [styled('dim', `    ${line}`)]);
  };
  return [
    titles,
    ...releases.flatMap((release, index) => [
      lines[index] ?? [],
      ...commitLines(release, releases[index + 1], { indent: 4, width }),
      ...notes(release),
    ]),
  ];
}

function describeAction({
  at,
  action,
  step,
  application,
  cluster,
  givenFor,
  ...signed
}: ReleaseView['actions'][number]): string {
  const subject = application ?? (cluster ? `cluster ${cluster}` : step && `step ${step}`);
  return `${seconds(at)}  ${action}${subject ? ` ${subject}` : ''}${signature(signed)}${givenFor ? `, given for release ${givenFor}` : ''}`;
}

function seconds(time: string): string {
  return time.replace(/\.\d+/, '');
}
