/** What `wait` concludes for a set with lanes. Each lane is judged as a set is, and a lane that the revision does not change is done. */
import type { PinnedSource } from '../../api/rollout.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { sourceKey, targetRevisionOf, trackedSources } from '../../argocd/application/sources.ts';
import { revisionsOfVersion } from '../../argocd/application/version.ts';
import { counted, formatList } from '../../lib/text.ts';
import { shortRevision } from '../../rollout/release/release.ts';
import type { SetView } from '../view/model.ts';
import { isPipelined, newestFirst } from '../view/releases.ts';
import { awaitedText, offlineAmong, toleratedText, type Offline } from './wait-offline.ts';
import { matchesRevision, pinsRevision, type Awaited, type WaitOutcome } from './wait-outcome.ts';
import { awaitedRelease } from './wait-pipeline.ts';
import { awaitsAMend } from './wait-prerequisites.ts';
import { EXEMPT, sourcesThatMayContain, verdictOn } from './wait-verdict.ts';

export interface Lane {
  view: SetView;
  children: Observed[];
}

/** A source of an Application, and the revision that Argo CD last compared it with. */
interface Report {
  live: Observed;
  key: string;
  source: PinnedSource;
}

interface Members extends Offline {
  live: Observed[];
  areAllLive: boolean;
}

type Judged = Lane & { outcome: WaitOutcome; isUnchanged: boolean; leftOut?: string[] };

export class LanesWait {
  /**
   * Argo CD may move on to a later commit, and then it no longer shows that the awaited one changed nothing. So the unchanged lanes
   * are remembered, each with its Applications on unreachable clusters.
   */
  private readonly unchanged = new Map<string | undefined, string[]>();
  private readonly releases = new Map<string | undefined, ReturnType<typeof awaitedRelease>>();
  private unfinished: Lane[] = [];

  /** Without `names`, it waits for every lane. */
  constructor(private readonly names: string[]) {}

  /** `lanes` are all of the set's, with those that need attention first. */
  verdict(set: SetView, lanes: Lane[], awaited: Awaited): WaitOutcome {
    const keys = keysAt(lanes, awaited);
    const chosen = lanes.filter(({ view }) => this.names.length === 0 || this.names.includes(view.lane ?? ''));
    const views = lanes.map(({ view }) => view);
    const judged = chosen.map((lane) => unlessBeingMended(this.judge(lane, keys, awaited), views));
    const open = judged.filter(({ outcome }) => outcome.end !== 'done');
    this.unfinished = open;
    const counts = { lanes: { done: judged.length - open.length, awaited: judged.length } };
    const first =
      open.find(({ outcome }) => outcome.end === 'halted') ??
      open.find(({ outcome, view }) => !outcome.end && (outcome.release ?? outcome.message === view.message)) ??
      open.find(({ outcome }) => !outcome.end) ??
      open[0];
    if (first) {
      const isOfSet = first.outcome.message === set.message || !set.upToDate || keys?.size === 0;
      return { ...first.outcome, lane: isOfSet ? undefined : first.view, ...counts };
    }
    // The set's own status follows its lanes'. What comes after the wait, such as a parent Application, reads that.
    const lags = set.phase !== 'Completed' && lanes.every(({ view }) => view.phase === 'Completed');
    if (lags && this.names.length === 0 && awaited.step === undefined) {
      if (set.laneSummary?.worst) return { message: "The set's own status has yet to follow its lanes.", ...counts };
      return { end: set.phase === 'Halted' ? 'halted' : undefined, message: set.message, ...counts };
    }
    const [only, another] = judged;
    if (only && !another) return { ...only.outcome, lane: only.view, ...counts };
    return {
      end: 'done',
      message: doneText(judged, awaited) + toleratedText(judged.flatMap(({ leftOut = [] }) => leftOut)),
      ...counts,
    };
  }

  /** The sources whose history could change the last verdict. Only the first few are looked up, so the newest come first. */
  sourcesToLookUp(awaited: Awaited): PinnedSource[] {
    const startOf = ({ view }: Lane): string => view.release?.startedAt ?? '';
    const lanes = this.unfinished.toSorted((a, b) => startOf(b).localeCompare(startOf(a)));
    const pinned = new Set(lanes.flatMap(({ view }) => view.release?.sources.map(({ revision }) => revision) ?? []));
    const compared = lanes.flatMap(({ children }) => reportsOf(children).map(({ source }) => source));
    return [
      ...compared.filter(({ revision }) => !pinned.has(revision) && !matchesRevision(awaited.revision ?? '', revision)),
      ...lanes.flatMap(({ view }) => sourcesThatMayContain(view, awaited)),
    ];
  }

  private judge(lane: Lane, keys: Set<string> | undefined, awaited: Awaited): Judged {
    const { view, children } = lane;
    const releaseIn = this.releases.get(view.lane) ?? awaitedRelease();
    this.releases.set(view.lane, releaseIn);
    const { revision } = awaited;
    const outcome = verdictOn(view, children, { ...awaited, release: releaseIn(view) });
    if (revision === undefined || !keys || newestFirst(view).some((release) => pinsRevision(release, revision)))
      return { ...lane, outcome, isUnchanged: false };
    const short = shortRevision(revision);
    const unchanged = (leftOut: string[]): Judged => {
      this.unchanged.set(view.lane, leftOut);
      const message = `${short} changes nothing in it.${toleratedText(leftOut)}`;
      return { ...lane, outcome: { end: 'done', message }, isUnchanged: true, leftOut };
    };
    const known = this.unchanged.get(view.lane);
    if (known) return unchanged(known);
    const members = membersOf(lane, awaited);
    const effect = effectOn(view, members, keys, awaited);
    if (effect === 'none') return unchanged(members.tolerated);
    const isOpen = effect === 'uncompared' && outcome.end !== 'done' && mayIgnoreCommit(view);
    const message = `Argo CD has yet to compare all its Applications with ${short}.${awaitedText(members.awaited)}`;
    return { ...lane, outcome: isOpen ? { message } : outcome, isUnchanged: false };
  }
}

function unlessBeingMended(lane: Judged, all: SetView[]): Judged {
  const { outcome, view } = lane;
  const isEarly = outcome.end === 'halted' && outcome.message === view.message && awaitsAMend(view, all);
  return isEarly ? { ...lane, outcome: { ...outcome, end: undefined } } : lane;
}

/** In these states the lane's status is the same whether a commit is meant for it or for another lane. */
function mayIgnoreCommit(view: SetView): boolean {
  return view.phase === 'Completed' || view.release?.heldBack?.reason === 'SameManifests';
}

function has({ revision: wanted = '', containing }: Awaited, revision: string): boolean {
  return matchesRevision(wanted, revision) || containing?.has(revision) === true;
}

function reportsOf(children: Observed[]): Report[] {
  return children.flatMap((live) => {
    const compared = revisionsOfVersion(live.comparison.version ?? '');
    return trackedSources(live.spec).map((tracked, index) => {
      const { repoURL = '', chart } = tracked;
      const source = { repoURL, chart, targetRevision: targetRevisionOf(tracked), revision: compared[index] ?? '' };
      return { live, key: sourceKey(tracked), source };
    });
  });
}

/** The sources that the revision is known to be of, in any lane. Undefined if no revision is awaited. */
function keysAt(lanes: Lane[], awaited: Awaited): Set<string> | undefined {
  if (awaited.revision === undefined) return undefined;
  const sources = lanes.flatMap(({ view, children }) => [
    ...newestFirst(view).flatMap(({ sources: pinned, generatorSources = [] }) => [...pinned, ...generatorSources]),
    ...reportsOf(children).map(({ source }) => source),
  ]);
  return new Set(sources.filter(({ revision }) => has(awaited, revision)).map(sourceKey));
}

/**
 * What the revision does to a lane that has no release with it. It does nothing to a lane that has none of its sources, whatever
 * state the lane is in. `uncompared`: it may still turn out to do nothing, once Argo CD has looked.
 */
function effectOn(
  view: SetView,
  { live, areAllLive, tolerated }: Members,
  keys: Set<string>,
  awaited: Awaited,
): 'none' | 'uncompared' | 'unknown' {
  const { sources = [], generatorSources = [], unchangedAt = [] } = view.release ?? {};
  const hasIt = (revision: string): boolean => has(awaited, revision);
  if (keys.size === 0 || !view.upToDate || !view.release) return 'unknown';
  if (newestFirst(view).some((release) => release.sources.some(({ revision }) => hasIt(revision)))) return 'unknown';
  // The commit may change what a git generator generates.
  if (generatorSources.some((read) => keys.has(sourceKey(read)) && !hasIt(read.revision))) return 'unknown';
  // The commit holds the changes before it too, and those have yet to pass.
  if (isOnItsWay(view, awaited) && sources.some((source) => keys.has(sourceKey(source)))) return 'unknown';
  // A release that is on its way has compared only the Applications that it has reached.
  const isWhole = view.phase === 'Completed' || view.phase === 'Halted' || isPipelined(view);
  if (isWhole && unchangedAt.some(hasIt)) return 'none';
  if (!areAllLive && sources.some((source) => keys.has(sourceKey(source)))) return 'unknown';
  const reports = reportsOf(live.filter(({ name }) => !tolerated.includes(name))).filter(({ key }) => keys.has(key));
  const compared = reports.filter(({ source }) => hasIt(source.revision));
  if (compared.some(({ live }) => live.comparison.status !== 'Synced' || live.operation?.running)) return 'unknown';
  return compared.length < reports.length ? 'uncompared' : 'none';
}

/** The Applications that are waited for, and that are not known to be unchanged. */
function membersOf({ view, children }: Lane, awaited: Awaited): Members {
  const names = new Set(
    view.applications.flatMap(({ name, state, step = 0, unchangedAt: same }) =>
      EXEMPT.includes(state) || step > (awaited.step ?? Infinity) || same?.some((one) => has(awaited, one)) ? [] : name,
    ),
  );
  const live = children.filter(({ name }) => names.has(name));
  return { live, areAllLive: live.length === names.size, ...offlineAmong(live, view) };
}

function isOnItsWay({ phase, step: open = 0 }: SetView, { step = Infinity }: Awaited): boolean {
  return (phase === 'Progressing' || phase === 'Waiting') && open <= step;
}

function doneText(judged: Judged[], { revision, step }: Awaited): string {
  const steps = step === undefined ? 'every step' : `step ${step}`;
  if (revision === undefined) return `Each lane has passed ${steps}.`;
  const changed = judged.flatMap(({ view, isUnchanged }) => (isUnchanged ? [] : (view.lane ?? '')));
  const others = judged.length - changed.length;
  const short = shortRevision(revision);
  if (changed.length === 0) return `${short} needs no release in any of them.`;
  const rest = others > 0 ? ` It changes nothing in ${counted(others, 'other lane')}.` : '';
  return `${short} has passed ${steps} in ${formatList(changed)}.${rest}`;
}
