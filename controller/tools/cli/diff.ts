/** `rollingsync diff`. */
import type { Command } from 'commander';
import type { Connection } from '../../kube/connection.ts';
import { formatList } from '../../lib/text.ts';
import { HOW_TO_REACH } from '../check/repo-server.ts';
import { EARLIER_MEMBERS, isUnchanged, NO_CHANGE } from '../view/diff-words.ts';
import { assertLanesAreRead } from '../view/missing-lane.ts';
import type { DiffLookup, MissingDiff, ReleaseView, SetView, ShownDiff, StepView } from '../view/model.ts';
import { inFlight, isPipelined, newestFirst, releaseOn, verdictIn } from '../view/releases.ts';
import { findStoredDiff } from '../view/stored-diff.ts';
import { notFound, withCluster } from './cluster.ts';
import type { DiffOptions } from './diff-command.ts';
import { stepDiffLines } from './diff-text.ts';
import { follow } from './follow.ts';
import { complain, EXIT, print, printData } from './output.ts';
import { styled, type Line } from './text.ts';
import { sourcesText, titleOf } from './theme.ts';

interface Found {
  view: SetView;
  release: ReleaseView;
  lookups: DiffLookup[];
}

const MOST_LANES = 8;

const isShown = (lookup: DiffLookup): lookup is ShownDiff => 'counts' in lookup;
const isMissing = (lookup: DiffLookup): lookup is MissingDiff => !isShown(lookup);

export function diff(name: string, command: Command): Promise<number> {
  const options = command.opts<DiffOptions>();
  return withCluster(options, async (connection) => {
    const { view, release, lookups } = await findStored(connection, name, options);
    const steps = lookups.filter(isShown);
    const canRender = ({ step }: MissingDiff): boolean => isAhead(release, view.steps[step - 1], view);
    let missing = lookups.filter(isMissing);
    if (missing.some(canRender) && options.argocdRepoServer !== undefined) {
      const { renderSteps } = await import('./diff-render.ts');
      const numbers = missing.filter(canRender).map(({ step }) => step);
      steps.push(...(await renderSteps(connection, command, { view, release }, numbers)));
      steps.sort((a, b) => a.step - b.step);
      missing = missing.filter((one) => !canRender(one));
    }

    if (options.output) {
      const { namespace, lane } = view;
      const { id, sources } = release;
      await printData({ name, namespace, lane, release: id, sources, steps, missing }, options.output);
    } else if (steps.length > 0) print(diffLines(view, release, steps, options));
    // Of all steps, those whose policy asks for no diff, or that are on another release, are not missed.
    const failed =
      steps.length === 0 || missing.some(({ reason }) => reason !== 'NotStored' && reason !== 'NotOffered');
    for (const message of explanations(missing, missing.some(canRender)))
      complain(failed ? 'error' : 'warning', message);
    return failed || steps.some(({ counts }) => counts.applications.failed > 0) ? EXIT.error : EXIT.done;
  });
}

/** Waits while a diff is being made. The lane, the release and the steps are chosen once, from the first view. */
async function findStored(connection: Connection, name: string, options: DiffOptions): Promise<Found> {
  const set = { name, namespace: connection.namespace, lane: options.lane };
  const deadline = Date.now() + options.timeout;
  let asked: Pick<DiffOptions, 'step' | 'release'> | undefined;
  let hasSaid = false;
  for await (const { reader } of follow(connection, set, new AbortController().signal)) {
    set.lane ??= defaultLane(reader.view(set), options.step);
    const view = reader.viewOrRefuse(set);
    if (!view) throw await notFound(connection, set);
    const release = releaseOf(view, asked?.release ?? options.release ?? defaultRelease(view, options.step));
    asked ??= { release: release.id, step: options.step ?? defaultStep(view, release) };
    const lookups = await Promise.all(
      stepsOf(view, asked.step).map((step) => findStoredDiff(connection, view, release, step)),
    );
    const pending = lookups.filter(isMissing).find(({ reason }) => reason === 'Pending');
    if (!pending || Date.now() >= deadline) return { view, release, lookups };
    if (!hasSaid && process.stderr.isTTY) print([[styled('dim', `${pending.message} Waiting…`)]], process.stderr);
    hasSaid = true;
  }
  throw new Error(`${name} could not be read`);
}

/** As with a release, a person reviews what a plain `approve` then takes. Returns nothing for a set without lanes. */
export function defaultLane(view: SetView | undefined, step: number | undefined): string | undefined {
  if (view) assertLanesAreRead(view);
  const { name, lanes = [] } = view ?? {};
  const waiting = lanes.filter((lane) => lane.reason === 'Approval' && lane.step === (step ?? lane.step));
  const unfinished = lanes.filter(({ phase }) => phase !== 'Completed');
  const meant = [waiting, unfinished].find((some) => some.length > 0) ?? lanes;
  if (meant.length <= 1) return meant[0]?.name;
  const choices = formatList(
    meant.map((lane) => `${lane.name} (${lane.reason})`),
    MOST_LANES,
  );
  throw new Error(`${name} has lanes, and each has releases of its own. Name one with --lane: ${choices}`);
}

function releaseOf(view: SetView, id?: number): ReleaseView {
  const { reportedBy, release, setDeleted, message } = view;
  const name = view.lane === undefined ? view.name : `lane ${view.lane}`;
  if (setDeleted) throw new Error(`${name} was deleted`);
  if (reportedBy !== 'ApplicationSetRollout')
    throw new Error(`${name} has no ApplicationSetRollout: only the rollingsync controller keeps a set's releases`);
  if (!release) throw new Error(`${name} has no release yet. ${message}`);
  const found = newestFirst(view).find((one) => one.id === (id ?? release.id));
  if (found) return found;
  if (Number(id) > release.id) throw new Error(`--release: ${name} has no release ${id}; its newest is ${release.id}`);
  throw new Error(`--release: release ${id} of ${name} is too old, and its diffs are not kept`);
}

/** The release that `approve` would take, so that a person reviews what they then approve. Or else the step's own. */
function defaultRelease(view: SetView, step: number | undefined): number | undefined {
  const approval = view.suggestions.find(
    ({ control }) => control.action === 'approve' && (step ?? control.step) === control.step,
  );
  return approval?.control.release ?? view.steps[(step ?? view.step ?? 1) - 1]?.onRelease;
}

/** Returns nothing for all steps. */
function defaultStep(view: SetView, release: ReleaseView): number | undefined {
  if (!inFlight(view).includes(release)) return undefined;
  const waiting = view.applications.find(
    ({ reason, release: id = release.id }) => reason === 'Approval' && id === release.id,
  );
  const queue = view.steps.findLast(({ queued }) => queued?.includes(release.id));
  return waiting?.step ?? verdictIn(view, release).step ?? queue?.step;
}

/** Whether the step is on the release, or may yet take it. What it ran before any other is no longer known. */
function isAhead(release: ReleaseView, step: StepView | undefined, view: SetView): boolean {
  return releaseOn(view, step) === release || (inFlight(view).includes(release) && release.id > (step?.release ?? 0));
}

function stepsOf({ name, steps }: SetView, step: number | undefined): StepView[] {
  const chosen = steps.filter((one) => one.step === (step ?? one.step));
  if (chosen.length === 0) throw new Error(`--step: ${name} has no step ${step}; its last is ${steps.length}`);
  return chosen;
}

function diffLines(view: SetView, release: ReleaseView, steps: ShownDiff[], { stat }: DiffOptions): Line[] {
  const ended = isPipelined(view) ? ', no longer in flight' : `, replaced by release ${release.id + 1}`;
  const fate = inFlight(view).includes(release) ? '' : ended;
  const title = [...titleOf(view), `  release ${release.id} (${sourcesText(release.sources)})${fate}`];
  const remarks = (step: ShownDiff): Line[] => [
    ...(isUnchanged(step) ? [[`  ${NO_CHANGE}`]] : []),
    ...(step.earlierMembers ? [['  ', styled('yellow', EARLIER_MEMBERS)]] : []),
  ];
  return [title, ...steps.flatMap((step) => [[], ...stepDiffLines(step, { stat }), ...remarks(step)])];
}

/** Each cause once, and then what to pass to do without a stored diff. */
function explanations(missing: MissingDiff[], canRender: boolean): string[] {
  const unasked = missing.filter(({ reason }) => reason === 'NotStored');
  const together =
    unasked.length > 1 &&
    `No diff is stored for steps ${formatList(unasked.map(({ step }) => String(step)))}, since no policy sets "diff: true" for them.`;
  const messages = [...new Set(missing.map((one) => (together && unasked.includes(one) ? together : one.message)))];
  const last = messages.pop();
  if (last === undefined) return [];
  const remedy = canRender
    ? ` To render it here, which needs Argo CD's repo-server and Secrets, ${HOW_TO_REACH}`
    : unasked.length > 0
      ? ' Only a release that the step is on or may yet take can be rendered.'
      : '';
  return [...messages, last + remedy];
}
