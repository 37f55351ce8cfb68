/** Shows a person at a terminal what `approve` is about to approve, and asks. */
import { createInterface } from 'node:readline';
import { subjectAndAuthor } from '../../api/revision-info.ts';
import type { Connection } from '../../kube/connection.ts';
import { formatList } from '../../lib/text.ts';
import type { Preview } from '../controls/apply.ts';
import { cautionForApproving } from '../controls/caution.ts';
import { diffCommandFor, type Control, type SetRef } from '../controls/control.ts';
import { standingsIn } from '../lookup/standings.ts';
import { applicationCounts, resourceCounts, TITLES } from '../view/diff-words.ts';
import type { DiffLookup } from '../view/model.ts';
import { readOnce } from '../view/reader.ts';
import { releaseViewsOf } from '../view/release.ts';
import { headlineOf, inFlight, newestFirst, releaseBefore } from '../view/releases.ts';
import { findStoredDiff } from '../view/stored-diff.ts';
import { wrap, wrapText } from './columns.ts';
import { commitLines } from './commits.ts';
import { pageWidth, print } from './output.ts';
import { counted, printable, styled, type Line } from './text.ts';
import { revisionsText, sourcesText, titleOf } from './theme.ts';

export async function confirmApproval(connection: Connection, set: SetRef, preview: Preview): Promise<boolean> {
  const { controls, status } = preview;
  for (const control of controls) {
    // Someone who may approve is not always allowed to read the set or its diffs.
    const diff = await storedDiffOf(connection, set, control).catch(() => undefined);
    print([...approvalLines(set, control, status, diff, pageWidth()), []]);
  }
  const subjects = controls.map(({ step, release }) => `release ${release} for step ${step}`);
  const where = set.lane === undefined ? '' : ` in lane ${printable(set.lane)}`;
  return /^y(es)?$/i.test((await ask(`Approve ${subjects.join(' and ')}${where}? [y/N] `)).trim());
}

async function storedDiffOf(connection: Connection, set: SetRef, control: Control): Promise<DiffLookup | undefined> {
  const view = await readOnce(connection, { ...set, withoutApplications: true }, (reader) => reader.view(set));
  const release = view && inFlight(view).find(({ id }) => id === control.release);
  const step = view?.steps.find((one) => one.step === control.step);
  return release && step && findStoredDiff(connection, view, release, step);
}

export function approvalLines(
  set: SetRef,
  control: Control,
  status: Preview['status'],
  diff: DiffLookup | undefined,
  width: number,
): Line[] {
  const { step = 0 } = control;
  const releases = releaseViewsOf({ spec: {}, status });
  const release = inFlight(releases).find(({ id }) => id === control.release);
  if (!release) return [];
  const { release: runs, queued = [] } = status.steps[step - 1] ?? {};
  const names = [...standingsIn(status).values()].flatMap((one) => (one.step === step ? one.name : []));
  const others = queued.filter((id) => id !== release.id).map(String);
  const { revision, ...info } = runs === undefined ? {} : headlineOf(releases, runs);
  const running = [`release ${runs}`, revision && revisionsText([revision]), subjectAndAuthor(info)].filter(Boolean);
  const facts = [
    ...(runs === undefined ? [] : [`The step runs ${running.join('  ')}`]),
    ...(others.length > 0 ? [`Also queued, for --release: ${formatList(others, 10)}`] : []),
    ...diffFacts(diff),
  ];
  const caution = cautionForApproving(control, newestFirst(releases));
  return [
    [...titleOf(set), `  step ${step}: ${formatList(names)}`],
    [styled('bold', `Release ${release.id}`), `  ${sourcesText(release.sources)}`],
    ...commitLines(release, releaseBefore(releases, release), { indent: 2, width }),
    ...facts.flatMap((fact) => wrapText(fact, width)).map((line) => [line]),
    ...(diff && 'counts' in diff ? [['See what changes: ', styled('cyan', diffCommandFor(set, control))]] : []),
    ...(caution ? wrap(`Caution: ${caution}`, width).map((line) => [styled('yellow', line)]) : []),
  ];
}

function diffFacts(diff: DiffLookup | undefined): string[] {
  if (!diff || !('counts' in diff)) return diff && diff.reason !== 'NotStored' ? [diff.message] : [];
  const resources = resourceCounts(diff.counts);
  return [
    `${applicationCounts(diff.counts)}${resources && `. Resources: ${resources}`}`,
    ...(diff.untried.length > 0 ? [`${TITLES.untried}: ${counted(diff.untried.length, 'change')}`] : []),
  ];
}

/** Ctrl-C and the end of the input answer with nothing. */
async function ask(question: string): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await new Promise<string | undefined>((resolve) => {
    terminal.once('close', () => resolve(undefined));
    terminal.question(question, resolve);
  });
  terminal.close();
  if (answer === undefined) print([[]]);
  return answer ?? '';
}
