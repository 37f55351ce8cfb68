/** A set's lanes as rows of a grid, and the order in which they need attention. */
import { WORST_PHASE_FIRST } from '../../rollout/topology/lanes.ts';
import { compareLaneNames } from '../lookup/lanes.ts';
import type { LaneStepView, LaneView, SetView, StepView } from './model.ts';
import { headlineOf, releaseOn } from './releases.ts';

/** Nothing need be done in such a lane: it goes on by itself, or once another lane has been mended. */
const FOLLOWS_OTHERS = ['PrerequisiteFailed', 'Prerequisite', 'Dependency', 'Soaking', 'Checking', 'SyncWindow'];

export function laneRowOf(view: SetView): LaneView {
  const { lane = '', phase, reason, message, since, step, release, paused, pausedBy, passed, total, unhealthy } = view;
  return {
    ...{ name: lane, phase, reason, message, since, step },
    upToDate: view.upToDate,
    release: release?.id,
    revision: release && headlineOf(view, release.id).revision,
    ...{ paused, pausedBy, passed, total, unhealthy },
    holds: view.holds.filter((hold) => hold.lane !== undefined),
    steps: view.steps.map((one) => cellOf(one, view)),
  };
}

function cellOf(view: StepView, lane: SetView): LaneStepView {
  const { step, state, release, queued, total, passed, updating, failed, unhealthy, waves, wave } = view;
  const phase = state === 'Open' ? releaseOn(lane, view)?.verdict?.phase : undefined;
  return { step, state, phase, release, queued, total, passed, updating, failed, unhealthy, waves, wave };
}

export function laneCountOf({ halted, waiting, progressing, completed }: NonNullable<SetView['laneSummary']>): number {
  return halted + waiting + progressing + completed;
}

/** A Completed lane in which nothing is unhealthy, and that has no pause or hold of its own. A grid may fold these. */
export function isQuiet({ phase, unhealthy, pausedBy, holds }: LaneView): boolean {
  return phase === 'Completed' && unhealthy === 0 && !pausedBy?.includes('Lane') && holds.length === 0;
}

/** `worst` is the lane that the set's own message is about. It leads the lanes of its phase. */
export function byAttention(a: LaneView, b: LaneView, worst: string | undefined): number {
  const rank = (lane: LaneView): number => {
    const phase = WORST_PHASE_FIRST.findIndex((one) => one === lane.phase);
    const isCalm = isQuiet(lane) || FOLLOWS_OTHERS.includes(lane.reason);
    return 3 * phase + (lane.name === worst ? 0 : isCalm ? 2 : 1);
  };
  return rank(a) - rank(b) || compareLaneNames(a.name, b.name);
}

/** Of the states that a step has in the lanes, the set's step has the one that comes first here. */
const SUMMED_STATES: StepView['state'][] = ['Open', 'Waiting', 'Stopped', 'RolledBack', 'Passed', 'Excused', 'Empty'];

export function summedSteps(steps: StepView[], lanes: LaneView[]): StepView[] {
  return steps.map((step, index) => {
    const states = new Set(lanes.map((lane) => lane.steps[index]?.state));
    return { ...step, state: SUMMED_STATES.find((state) => states.has(state)) ?? step.state };
  });
}
