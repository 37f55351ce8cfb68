/**
 * Carries state between a set and its lanes, and from lane to lane. `rollout/lanes/regroup.ts` says what the state becomes.
 *
 * One rule makes this safe against a crash: while the set's own status has a release, that is the truth, and no lane runs. To turn
 * lanes on, the lanes get their state before the set loses its release. To turn them off, the set gets a release before the lanes go.
 */
import type { Generation } from '../../api/generation.ts';
import type { RolloutStatus, Warning } from '../../api/rollout.ts';
import { sourceKey, trackedSources } from '../../argocd/application/sources.ts';
import { sameJson } from '../../lib/merge-patch.ts';
import { formatList } from '../../lib/text.ts';
import {
  afterArrivals,
  stateOfNewLane,
  UNFINISHED,
  whyUnsettled,
  withOnlySources,
} from '../../rollout/lanes/regroup.ts';
import { LANE_STARTING } from '../../rollout/lanes/summary.ts';
import { NO_STATE, type RolloutState } from '../../rollout/release/rollout-state.ts';
import type { LaneReconciler } from '../lane/lane-reconciler.ts';
import type { Subject } from '../lane/problems.ts';
import type { Lane } from './lane.ts';
import type { Layout, Misplaced } from './layout.ts';

export interface Regrouping {
  /** For the set's own status, and for those of its lanes. */
  ofSet: Subject;
  ofLanes: Subject;
  whole: LaneReconciler;
  /** The set's stored status. */
  status: RolloutStatus | undefined;
  layout: Layout;
  generation: Generation;
  /** Every lane that has an Application or a LaneRollout. */
  lanes: Lane[];
  laneNamed: (name: string) => Lane;
  now: number;
}

export function noLanesYet(by: string[]): NonNullable<RolloutState['lanes']> {
  return { by, halted: 0, waiting: 0, progressing: 0, completed: 0 };
}

/** Gives each lane its part of the set's release. It can be repeated, since no lane has run yet. */
export async function split(parts: Regrouping): Promise<void> {
  const { ofSet, ofLanes, whole, status, layout, generation, lanes } = parts;
  const { state } = whole.store;
  // The reason that the split went by must outlast a crash, so the status keeps it.
  const verdict = status ? { phase: status.phase, reason: status.reason, message: status.message } : LANE_STARTING;
  if (state.release && status) {
    // The split ends the stored releases. This write also drops the warning that one of them was never stored.
    const marked = { ...state, storedReleases: undefined, lanes: noLanesYet(layout.by) };
    await whole.statuses.replaceState(ofSet.set, ofSet.owner, verdict, marked);
    for (const lane of lanes) {
      const own = stateOfNewLane(state, status, layout.namesIn(lane.name));
      const { applications, errors } = layout.shareOf(lane.name, generation);
      const used = applications.flatMap(({ application }) => trackedSources(application.spec).map(sourceKey));
      await lane.replaceState(ofLanes, errors.length > 0 ? own : withOnlySources(own, new Set(used)));
    }
  }
  const { history, paused, pause, holds } = state;
  const rest = { ...NO_STATE, history, paused, pause, holds, lanes: noLanesYet(layout.by) };
  await whole.statuses.replaceState(ofSet.set, ofSet.owner, LANE_STARTING, rest);
}

/** Turns lanes off. Resolves to why that must wait, if it must. */
export async function merge(parts: Regrouping): Promise<Warning | undefined> {
  const { ofSet, whole, layout, lanes, now } = parts;
  const { set, owner } = ofSet;
  const hasBegun = whole.store.state.release !== undefined;
  const obstacle = hasBegun ? undefined : firstUnsettled(lanes);
  if (obstacle) return waits('Lanes are turned off once all have completed', obstacle);
  for (const lane of lanes) lane.isLocked = true;
  // The write that began this may have got no answer, so lanes may have been started since. The set is woken when those end.
  if (!lanes.every((lane) => lane.isIdle())) return undefined;
  if (!hasBegun) {
    const arrivals = lanes.map((lane) => ({ from: lane.stateIn(set), names: layout.namesIn(lane.name) }));
    await whole.statuses.replaceState(set, owner, LANE_STARTING, afterArrivals(whole.store.state, arrivals, {}, now));
  }
  for (const lane of lanes) await lane.delete(set);
  await whole.statuses.replaceState(set, owner, LANE_STARTING, { ...whole.store.state, lanes: undefined });
  return undefined;
}

/** Other labels in `lanes.by` move most Applications, so they take effect in all lanes at once. Returns why that must wait. */
export function whyOtherLabelsWait({ lanes, layout }: Regrouping, by: string[]): Warning | undefined {
  const obstacle = sameJson(by, layout.by) ? undefined : firstUnsettled(lanes);
  return obstacle ? waits('The new lanes.by takes effect once all lanes have completed', obstacle) : undefined;
}

/** Moves the Applications whose labels name another lane. Resolves to a warning about those that must wait. */
export async function move(parts: Regrouping, all: Misplaced[]): Promise<Warning | undefined> {
  const { ofLanes, layout, laneNamed, now } = parts;
  const misplaced = placeUnseen(parts, all);
  const existing = new Map(parts.lanes.map((lane) => [lane.name, lane]));
  const pairs = new Map(misplaced.map(({ from, to }) => [`${from} ${to}`, [from, to]]));
  const found = new Map(
    [...pairs].map(([pair, names]) => [pair, firstUnsettled(names.flatMap((name) => existing.get(name) ?? []))]),
  );
  const obstacleTo = ({ from, to }: Misplaced): string | undefined => found.get(`${from} ${to}`);
  const due = misplaced.filter((one) => obstacleTo(one) === undefined);
  const concerned = [...new Set(due.flatMap(({ from, to }) => [from, to]))].map(laneNamed);
  const before = new Map(concerned.map((lane) => [lane.name, lane.stateIn(ofLanes.set)]));
  for (const lane of concerned) lane.isLocked = true;
  try {
    for (const lane of concerned) {
      const arriving = due.filter(({ to }) => to === lane.name);
      const arrivals = [...new Set(arriving.map(({ from }) => from))].map((from) => ({
        from: before.get(from) ?? NO_STATE,
        names: arriving.flatMap((one) => (one.from === from ? one.name : [])),
      }));
      if (arrivals.length === 0) continue;
      await lane.replaceState(
        ofLanes,
        afterArrivals(lane.stateIn(ofLanes.set), arrivals, lane.rollout?.spec ?? {}, now),
      );
      for (const { name } of arriving) layout.place(name, lane.name);
    }
  } finally {
    for (const lane of concerned) {
      lane.isLocked = false;
      lane.wake();
    }
  }
  const waiting = misplaced.filter((one) => obstacleTo(one) !== undefined);
  const names = formatList(waiting.map(({ name, to }) => `${name} to lane ${to}`));
  return (
    waiting[0] && waits(`Applications move once both lanes have completed (${names})`, obstacleTo(waiting[0]) ?? '')
  );
}

/**
 * Under `Finish`, a lane has yet to see an Application that a newer commit adds. That one is still new, and goes by its labels.
 * Returns the others.
 */
function placeUnseen({ ofLanes, layout, laneNamed }: Regrouping, misplaced: Misplaced[]): Misplaced[] {
  const others: Misplaced[] = [];
  for (const one of misplaced) {
    const lane = laneNamed(one.from);
    const isUnseen = lane.isFrozen(ofLanes) && !lane.stateIn(ofLanes.set).ledger.has(one.name) && lane.isIdle();
    if (isUnseen) layout.place(one.name, laneNamed(one.to).name);
    else others.push(one);
  }
  return others;
}

function firstUnsettled(lanes: Lane[]): string | undefined {
  for (const lane of lanes) {
    const { spec = {}, status } = lane.rollout ?? {};
    const why =
      lane.reconciler.store.unreadable === undefined ? whyUnsettled(spec, status) : "has state that can't be read";
    if (why !== undefined) return `Lane ${lane.name} ${why}`;
  }
  const busy = lanes.find((lane) => !lane.isIdle());
  return busy && `Lane ${busy.name} ${UNFINISHED}`;
}

function waits(what: string, obstacle: string): Warning {
  return { reason: 'LaneChangeWaits', message: `${what}. ${obstacle}.` };
}
