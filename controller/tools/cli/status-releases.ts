/** What `status` adds when the steps may run different releases. */
import { subjectAndAuthor } from '../../api/revision-info.ts';
import { formatList } from '../../lib/text.ts';
import type { ReleaseView, SetView, StepView } from '../view/model.ts';
import { headlineOf, inFlight, isPipelined, isQueued, verdictIn } from '../view/releases.ts';
import { stepsText } from '../controls/step-words.ts';
import { table, widthOf, wrap, wrapText } from './columns.ts';
import { styled, type Line } from './text.ts';
import { revisionsText, sign, tinted } from './theme.ts';

/** Of the releases that no step is on. */
const MOST_QUEUED = 3;
const MIN_SUBJECT_WIDTH = 20;

/** A line for each release in flight, and why one has halted if the top of the status is about another. */
export function inFlightLines(view: SetView, width: number): Line[] {
  const { passed, total, policy } = view;
  const releases = inFlight(view);
  const hidden = releases.filter(({ onSteps }) => !onSteps?.length).slice(MOST_QUEUED);
  const shown = releases.filter((release) => !hidden.includes(release));
  const rows = table(shown.map((release) => [...releaseCells(release, view), '']));
  const facts = [`${passed}/${total} passed`, ...(policy ? [`policy ${policy}`] : [])];
  return [
    [styled('bold', `${releases.length} releases in flight`), styled('dim', `  ${facts.join(' · ')}`)],
    ...shown.flatMap((release, index) => {
      const row = ['  ', ...(rows[index] ?? [])];
      const room = Math.max(MIN_SUBJECT_WIDTH, width - widthOf(row) - 1);
      const [subject = '', ...cut] = wrapText(subjectAndAuthor(headlineOf(view, release.id)), room);
      const { phase, reason, step, message } = verdictIn(view, release);
      const isOnTop = reason === view.reason && step === view.step;
      const halt = phase === 'Halted' && !isOnTop ? wrap(message, width - 4) : [];
      return [[...row, subject, cut.length > 0 ? '…' : ''], ...halt.map((line) => [styled('red', `    ${line}`)])];
    }),
    ...(hidden.length > 0
      ? [[styled('dim', `  and ${hidden.length} more in the queues; see "rollingsync history"`)]]
      : []),
  ];
}

function releaseCells(release: ReleaseView, view: SetView): Line[] {
  const { id, onSteps = [] } = release;
  const { phase, reason, step } = verdictIn(view, release);
  const { revision } = headlineOf(view, id);
  const queued = isQueued(view, release);
  const look = queued ? 'Pending' : phase;
  const steps = step === undefined ? onSteps : [step];
  return [
    [sign(look), styled('bold', ` ${id}`)],
    [revision ? revisionsText([revision]) : '-'],
    [tinted(look, queued ? 'Queued' : reason)],
    [steps.length > 0 ? stepsText(steps) : ''],
  ];
}

/** `release 5 · queued 8, 7`. Empty where the line above the steps says it all. */
export function stepReleases({ release, queued = [] }: StepView, view: SetView): string {
  if (!isPipelined(view) && view.release?.returnsTo === undefined) return '';
  const queue = queued.length > 0 ? [`queued ${formatList(queued.map(String))}`] : [];
  return [release === undefined ? 'no release yet' : `release ${release}`, ...queue].join(' · ');
}

/** For the table: the newest release, or under Pipeline each step's, with the length of its queue: `9,8,5+3`. */
export function releasesCell(view: SetView): string {
  const { release, steps } = view;
  const cells = steps.map(
    ({ release: runs, queued = [] }) => `${runs ?? '-'}${queued.length > 0 ? `+${queued.length}` : ''}`,
  );
  const newest = String(release?.id ?? '-');
  return isPipelined(view) && cells.some((cell) => cell !== newest) ? cells.join() : newest;
}
