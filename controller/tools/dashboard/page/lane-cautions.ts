/** What lanes add to the effect of a control. */
import { groupBy } from '../../../lib/group-by.ts';
import { counted } from '../../../lib/text.ts';
import { cautionFor, type KnownStep } from '../../controls/caution.ts';
import type { Control } from '../../controls/control.ts';
import type { ApplicationView } from '../../view/model.ts';
import type { Detail } from '../protocol.ts';

const MOST_CAUTIONS = 3;

/** `set` is a set or a lane. With `allLanes`, a lane's control is for the whole set. */
export function cautionsInLanes(
  set: Detail,
  applications: ApplicationView[],
  control: Control,
  allLanes = false,
): string[] {
  const { action, cluster } = control;
  if (set.lane === undefined) return set.laneSummary ? inEachLane(control, applications, set.steps) : [];
  if (action === 'hold' && cluster !== undefined && allLanes)
    return ['Other lanes that have failed on this cluster go on too.'];
  const other = allLanes ? 'Lane' : 'Set';
  if (action !== 'resume' || !set.pausedBy?.includes(other)) return [];
  return [allLanes ? 'This lane keeps its own pause.' : 'The whole set is paused too, so this lane stays paused.'];
}

/** Each lane has its own release, so each is judged by itself. */
function inEachLane(control: Control, applications: ApplicationView[], steps: KnownStep[]): string[] {
  const byLane = groupBy(applications, ({ lane }) => lane);
  const cautions = [...byLane].flatMap(([lane, members]) => {
    const caution = lane !== undefined && cautionFor(control, members, steps);
    return caution ? `Lane ${lane}: ${caution}` : [];
  });
  const others = cautions.splice(MOST_CAUTIONS).length;
  return others > 0 ? [...cautions, `There are such cautions for ${counted(others, 'more lane')}.`] : cautions;
}
