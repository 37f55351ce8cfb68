/** `rollingsync wait`. */
import { trackedSources } from '../../argocd/application/sources.ts';
import { formatList } from '../../lib/text.ts';
import { shortRevision } from '../../rollout/release/release.ts';
import type { SetView } from '../view/model.ts';
import { PARTIAL } from '../view/partial.ts';
import type { SetReader } from '../view/reader.ts';
import { newestFirst } from '../view/releases.ts';
import { isProminent } from '../view/warnings.ts';
import { notFound, withCluster } from './cluster.ts';
import { follow } from './follow.ts';
import { complain, EXIT, print } from './output.ts';
import type { WaitOptions } from './status-command.ts';
import { elapsed, styled, type Line } from './text.ts';
import { Ancestry } from './wait-ancestry.ts';
import { WaitJudge, type Look } from './wait-judge.ts';
import type { WaitOutcome } from './wait-outcome.ts';
import { policyHasChanged } from './wait-policy.ts';
import { progressLine, suggestionLines, suggestionsAbout } from './wait-progress.ts';
import { isCommitOrDigest, resolveRevision } from './wait-revision.ts';

const UNKNOWN_HISTORY =
  "git can't read the set's repository from here, so a later release that contains the commit would not count";

export function wait(name: string, options: WaitOptions): Promise<number> {
  const { timeout, step } = options;
  const say = sayingSince(Date.now());
  return withCluster(options, async (connection) => {
    const set = { name, namespace: connection.namespace };
    let said: string | undefined;
    let { revision } = options;
    /** The revision while it may still be a name such as HEAD, which only the set's sources can tell. */
    let unresolved = revision !== undefined && !isCommitOrDigest(revision) ? revision : undefined;
    let obstacle: string | undefined;
    let ancestry: Ancestry | undefined;
    const warn = warnsOnce();
    const judge = new WaitJudge(options.lane);
    for await (const { reader, trouble } of follow(
      connection,
      { ...set, ifLarge: 'listLater' },
      AbortSignal.timeout(timeout),
    )) {
      const view = reader.view(set);
      if (!view) throw said === undefined ? await notFound(connection, set) : new Error(`${name} was deleted`);
      if (view.setDeleted) {
        print(suggestionLines(view.suggestions));
        throw new Error(`${name} was deleted. ${view.message}`);
      }
      const { warning, absence } = controllerOf(view);
      warn([...view.warnings.filter(isProminent), ...(warning ? [warning] : [])]);
      assertCanBeAwaited(name, view, step);
      const look = lookAt(view, reader);
      const commit = unresolved === undefined || reader.isPartial ? undefined : await commitOf(unresolved, look);
      if (commit !== undefined) {
        if (commit !== unresolved) say([`${unresolved} is ${shortRevision(commit)} in this checkout.`]);
        [revision, unresolved] = [commit, undefined];
      }
      if (revision !== undefined && isCommitOrDigest(revision)) ancestry ??= new Ancestry(revision, process.cwd());
      const awaited = { revision, step, containing: ancestry?.containing };
      let verdict = judge.verdict(look, awaited);
      if (verdict.end !== 'done' && ancestry) {
        await ancestry.lookUp(judge.sourcesToLookUp(look, awaited));
        verdict = judge.verdict(look, awaited);
      }
      if (reader.isPartial && verdict.end && needsList(view, revision))
        verdict = { message: PARTIAL.listLater.message };
      // The first look is a list, which is current even for a caller who may not watch.
      const outOfDate = trouble !== undefined && said !== undefined ? `Out of date. ${trouble}` : undefined;
      obstacle = outOfDate ?? (isLasting(verdict, revision) ? undefined : absence);
      if (obstacle !== undefined) verdict = { message: obstacle };
      else if (verdict.end === 'halted' && view.reason === 'InvalidPolicy' && (await policyHasChanged(connection, set)))
        verdict = { message: 'The controller has yet to take up the RolloutPolicy.' };
      const line = progressLine(view, verdict);
      if (JSON.stringify(line) !== said) {
        say(line);
        print(suggestionLines(suggestionsAbout(view, verdict)));
      }
      said = JSON.stringify(line);
      if (verdict.end === 'done') warn(leftBehindIn(view, options));
      if (verdict.end) return EXIT[verdict.end];
    }
    if (ancestry?.isIncomplete) complain('warning', UNKNOWN_HISTORY);
    complain('error', `timed out after ${elapsed(0, timeout)}${obstacle === undefined ? '' : `. ${obstacle}`}`);
    return EXIT.timedOut;
  });
}

/** The stored state tells how a commit has fared. Whether a newer one is about to begin, or concerns a lane, takes the Applications. */
function needsList({ laneSummary }: SetView, revision: string | undefined): boolean {
  return revision === undefined || !isCommitOrDigest(revision) || laneSummary !== undefined;
}

function lookAt(view: SetView, reader: SetReader): Look {
  const lanes = reader.laneViews(view).map((lane) => ({ view: lane, children: reader.childrenOf(lane) }));
  return { view, children: reader.childrenOf(view), lanes };
}

function sayingSince(startedAt: number): (line: Line) => void {
  return (line) => print([[styled('dim', `${elapsed(startedAt, Date.now()).padStart(6)}  `), ...line]]);
}

function warnsOnce(): (warnings: { message: string }[]) => void {
  const warned = new Set<string>();
  return (warnings) => {
    for (const { message } of warnings) {
      if (!warned.has(message)) complain('warning', message);
      warned.add(message);
    }
  };
}

/** A set under another controller gets only a warning: its status is current, and only our gates are missing. */
function controllerOf({ unattended, reportedBy, phase }: SetView): { warning?: { message: string }; absence?: string } {
  const isAnother = reportedBy === 'ApplicationSet' && phase !== 'Unknown';
  return isAnother ? { warning: unattended } : { absence: unattended?.message };
}

/** That a release has completed or been superseded stays true, whatever becomes of its controller. */
function isLasting({ end }: WaitOutcome, revision: string | undefined): boolean {
  return revision !== undefined && end !== undefined && end !== 'halted';
}

function leftBehindIn(
  { applications }: SetView,
  { lane: lanes = [], step = Infinity }: WaitOptions,
): { message: string }[] {
  const awaited = applications.filter(
    (one) => Number(one.step) <= step && (lanes.length === 0 || lanes.includes(one.lane ?? '')),
  );
  const names = awaited.flatMap(({ name, reason }) => (reason === 'Tolerated' ? name : []));
  return names.length > 0
    ? [{ message: `maxFailures has let the rollout go on without ${formatList(names, 10)}` }]
    : [];
}

function assertCanBeAwaited(name: string, view: SetView, step: number | undefined): void {
  const gap = view.warnings.find(({ reason }) => reason === 'Forbidden');
  if (gap && view.reportedBy === 'ApplicationSet') throw new Error(gap.message);
  if (view.strategy !== 'RollingSync') throw new Error(`${name} has no RollingSync steps, so it has no releases`);
  if (step !== undefined && step > view.steps.length)
    throw new Error(`--step: there is no step ${step}; ${name} has ${view.steps.length}`);
}

/** Resolves to undefined while the set's sources are not known, or may be about to change. */
async function commitOf(name: string, { view, lanes, children }: Look): Promise<string | undefined> {
  const setAndLanes = [view, ...lanes.map((lane) => lane.view)];
  const releases = setAndLanes.flatMap((one) => newestFirst(one));
  if (releases.some(({ sources }) => sources.some(({ revision }) => revision === name))) return name;
  const pinned = setAndLanes.flatMap(({ release }) => [
    ...(release?.sources ?? []),
    ...(release?.generatorSources ?? []),
  ]);
  const sources = [...pinned, ...children.flatMap(({ spec }) => trackedSources(spec))];
  if (sources.length === 0 || !view.upToDate) return undefined;
  const { revision, warning } = await resolveRevision(name, sources, process.cwd());
  if (warning) complain('warning', warning);
  return revision;
}
