/** What a control of a whole set means for its lanes, which have pauses, holds and releases of their own. No I/O. */
import type { LaneRollout } from '../../api/lane.ts';
import type { RolloutSpec } from '../../api/rollout.ts';
import { counted, formatList } from '../../lib/text.ts';
import { refuse, type Control } from './control.ts';
import { cautionsFor, hasHold, type Destinations } from './edit.ts';

const MOST_CAUTIONS = 3;
const MOST_NAMES = 5;

/** To append to the summary of a `resume` or an `unhold`, which leaves the lanes' own pauses and holds. */
export function keptByLanes(controls: Control[], lanes: LaneRollout[]): string {
  const kept = controls.map((control) => {
    if (control.action === 'unhold') return ownHoldText(control, lanes);
    const paused = control.action === 'resume' ? lanes.filter(({ spec }) => spec.paused) : [];
    return paused.length > 0 ? `${subjectOf(paused)} own pause, which "rollingsync resume --lane" ends` : undefined;
  });
  return kept.flatMap((text) => (text ? `; ${text}` : [])).join('');
}

export function refuseHoldOfLanes(controls: Control[], setSpec: RolloutSpec, lanes: LaneRollout[]): void {
  for (const control of controls) {
    const own = control.action === 'unhold' && !hasHold(setSpec, control) && ownHoldText(control, lanes);
    if (own) refuse(`the set itself has no such hold; ${own}`);
  }
}

export function cautionsInLanes(controls: Control[], lanes: LaneRollout[], destinations?: Destinations): string[] {
  const resumes = controls.some(({ action }) => action === 'resume');
  const cautions = lanes.flatMap(({ spec, status }) =>
    status && !(resumes && spec.paused)
      ? cautionsFor(controls, status, destinations).map((caution) => `Lane ${spec.lane}: ${caution}`)
      : [],
  );
  const others = cautions.length - MOST_CAUTIONS;
  return others > 0
    ? [...cautions.slice(0, MOST_CAUTIONS), `And ${counted(others, 'more caution')} about other lanes.`]
    : cautions;
}

function ownHoldText(control: Control, lanes: LaneRollout[]): string | undefined {
  const holding = lanes.filter(({ spec }) => hasHold(spec, control));
  if (holding.length === 0) return undefined;
  const held = control.application ?? `cluster ${control.cluster}`;
  return `${subjectOf(holding)} own hold on ${held}, which "rollingsync unhold --lane" lifts`;
}

function subjectOf(lanes: LaneRollout[]): string {
  const names = formatList(
    lanes.map(({ spec }) => spec.lane),
    MOST_NAMES,
  );
  return lanes.length === 1 ? `lane ${names} keeps its` : `the lanes ${names} keep their`;
}
