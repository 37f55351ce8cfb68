/** The views of a set and of each of its lanes, as a pure function of what the cluster holds. */
import type { LaneRollout } from '../../api/lane.ts';
import type { RolloutSpec, RolloutStatus } from '../../api/rollout.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { laneOf } from '../../rollout/topology/lanes.ts';
import { withPolicySteps } from '../../rollout/topology/steps.ts';
import { isRequest } from '../controls/requests.ts';
import { lanesByApplication, stopsAllLanes } from '../lookup/lanes.ts';
import { lacksStandings } from '../lookup/standings.ts';
import { inOrder } from './application.ts';
import { byAttention, laneRowOf, summedSteps } from './lane-rows.ts';
import type { SetView, Suggestion } from './model.ts';
import { releaseViewsOf } from './release.ts';
import { fromRollout, viewOf, type Body, type SetState } from './set.ts';

/** The warnings about what the reader could not see. */
const GAPS = ['Forbidden', 'PiecesUnreadable', 'ApplicationsNotListed'];

export interface Views {
  set: SetView;
  /** By name, in the order of `set.lanes`. */
  lanes: ReadonlyMap<string, SetView>;
}

/** `lanes` is absent if the LaneRollouts have not been read. */
export function viewsOf(state: SetState, lanes?: LaneRollout[]): Views {
  const { spec = {}, status } = state.rollout ?? {};
  const own = viewOf(state);
  if (own.setDeleted)
    return { set: own, lanes: new Map(lanes?.map((lane) => [lane.spec.lane, deletedLaneOf(own, lane)])) };
  if (!status?.lanes || own.reportedBy !== 'ApplicationSetRollout') return { set: own, lanes: new Map() };
  const whole: SetView = {
    ...own,
    ...{ laneSummary: status.lanes, release: undefined, earlierReleases: undefined, storedReleases: undefined },
    suggestions: own.suggestions.filter(({ control }) => !isRequest(control)),
    allowedRequests: [],
  };
  if (!lanes) return { set: whole, lanes: new Map() };

  const set = withPolicySteps(state.set, status.policySteps);
  const children = childrenByLane(state.children, lanes, status.lanes.by);
  const views = lanes.map((lane) =>
    laneViewOf(whole, { set, isPartial: state.isPartial, children: children.get(lane.spec.lane) ?? [] }, lane, spec),
  );
  const sorted = views
    .map((view) => ({ view, row: laneRowOf(view) }))
    .sort((a, b) => byAttention(a.row, b.row, status.lanes?.worst));
  const rows = sorted.map(({ row }) => row);
  // A lane whose reconciles fail may be unable to say so in its own status.
  const failing = status.reason === 'ReconcileFailed' ? status.lanes.worst : undefined;
  const stopped = stopsAllLanes(status) || (own.reason === 'ReconcileFailed' && failing === undefined);
  const inLanes = new Map(views.flatMap(({ applications }) => applications.map((one) => [one.name, one] as const)));
  const worst = stopped || failing ? undefined : views.find(({ lane }) => lane === status.lanes?.worst);
  return {
    set: {
      ...whole,
      suggestions: withThoseOf(worst, withCautionsOf(views, whole.suggestions)),
      lanes: rows,
      steps: summedSteps(whole.steps, rows),
      applications: inOrder([...inLanes.values(), ...whole.applications.filter(({ name }) => !inLanes.has(name))]),
    },
    lanes: new Map(
      sorted.map(({ view, row }) => [row.name, stopped || row.name === failing ? withVerdictOf(whole, view) : view]),
    ),
  };
}

/** The set is deleted as a whole, so only the releases are the lane's. */
function deletedLaneOf(whole: SetView, { spec, status }: LaneRollout): SetView {
  const releases = status && releaseViewsOf({ spec, status: { ...status, setDeleted: true } });
  return { ...whole, lane: spec.lane, ...releases };
}

/** An Application that no lane lists, such as one that is no longer generated, goes by its labels. */
function childrenByLane(children: Observed[], lanes: LaneRollout[], by: string[]): Map<string, Observed[]> {
  const listed = lanesByApplication(lanes);
  const found = new Map(lanes.map(({ spec }): [string, Observed[]] => [spec.lane, []]));
  for (const live of children) found.get(listed.get(live.name) ?? laneOf(live.metadata.labels, by))?.push(live);
  return found;
}

function laneViewOf(whole: SetView, state: SetState, rollout: LaneRollout, setSpec: RolloutSpec): SetView {
  const { name, namespace, uid, strategy } = whole;
  const { lane, paused, holds: ownHolds = [] } = rollout.spec;
  const body = bodyOf(state, rollout, setSpec);
  // The status lists the set's holds first, and both may have a hold on the same cluster.
  const keys = body.holds.map(({ application, cluster }) => JSON.stringify([application, cluster]));
  const ownKeys = new Set(ownHolds.map(({ application, cluster }) => JSON.stringify([application, cluster])));
  const isOwn = (at: number, key = keys[at] ?? ''): boolean => ownKeys.has(key) && keys.lastIndexOf(key) === at;
  const pausedBy = [...(setSpec.paused ? (['Set'] as const) : []), ...(paused ? (['Lane'] as const) : [])];
  return {
    ...{ name, namespace, lane, uid, strategy },
    ...body,
    applications: body.applications.map((application) => ({ ...application, lane })),
    upToDate: body.upToDate && whole.upToDate,
    pausedBy: pausedBy.length > 0 ? pausedBy : undefined,
    holds: body.holds.map((hold, at) => (isOwn(at) ? { ...hold, lane } : hold)),
    warnings: [...body.warnings, ...whole.warnings.filter(({ reason }) => GAPS.includes(reason))],
  };
}

const bodies = new WeakMap<LaneRollout, { key: string; children: Observed[]; body: Body }>();

/** A watch builds the views again after every change, which seldom concerns more than a few of 500 lanes. */
function bodyOf({ set, children, isPartial }: SetState, rollout: LaneRollout, setSpec: RolloutSpec): Body {
  const lacks = rollout.status && lacksStandings(rollout.status);
  const key = JSON.stringify([
    set.metadata.generation,
    set.spec.strategy,
    setSpec.paused,
    setSpec.holds,
    lacks,
    isPartial,
  ]);
  const known = bodies.get(rollout);
  const hasSameChildren =
    known?.children.length === children.length && children.every((one, at) => one === known.children[at]);
  if (hasSameChildren && known.key === key) return known.body;
  const status = rollout.status ?? startingStatus(rollout);
  const body = fromRollout(set, rollout, status, { children, isPartial }, { lane: rollout.spec.lane, setSpec });
  bodies.set(rollout, { key, children, body });
  return body;
}

function startingStatus({ metadata }: LaneRollout): RolloutStatus {
  return {
    ...{ phase: 'Progressing', reason: 'LaneStarting', message: 'The controller has yet to report on this lane.' },
    ...{ since: metadata.creationTimestamp ?? '', progress: '0/0', observedGeneration: 0 },
    ...{ steps: [], blockers: [], warnings: [], history: [], conditions: [] },
  };
}

/** While the whole set is stopped, a lane's own status is old, and no control of the lane would be carried out. */
function withVerdictOf({ phase, reason, message, since, upToDate, controlsBlocked }: SetView, lane: SetView): SetView {
  return { ...lane, phase, reason, message, since, upToDate, controlsBlocked, soakEndsAt: undefined, suggestions: [] };
}

/** Only a lane knows what a `resume` of the whole set lets go on. A lane with a pause of its own stays where it is. */
function withCautionsOf(lanes: SetView[], own: Suggestion[]): Suggestion[] {
  return own.map((suggestion) => {
    const cautions = lanes.flatMap(({ lane, pausedBy, suggestions }) => {
      const { caution } = suggestions.find(({ command }) => command === suggestion.command) ?? {};
      return caution && !pausedBy?.includes('Lane') ? `Lane ${lane}: ${caution}` : [];
    });
    return { ...suggestion, caution: suggestion.caution ?? cautions[0] };
  });
}

/** The set's message is about its worst lane, so the ways out are that lane's. */
function withThoseOf(worst: SetView | undefined, own: Suggestion[]): Suggestion[] {
  const ofLane = (worst?.suggestions ?? []).filter(({ command }) => !own.some((other) => other.command === command));
  return [...own, ...ofLane].sort((a, b) => Number(a.caution !== undefined) - Number(b.caution !== undefined));
}
