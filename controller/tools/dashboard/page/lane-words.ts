/** How lanes are sorted into kinds, found and counted. */
import type { ApplicationView, LaneView } from '../../view/model.ts';
import type { Summary } from '../protocol.ts';
import { number, spoken } from './words.ts';

/** The grid's filters, each with the state of its mark. A lane is of exactly one kind. */
export const KINDS = {
  Halted: 'Halted',
  'Needs approval': 'Attention',
  Waiting: 'Attention',
  Progressing: 'Progressing',
  Unhealthy: 'Warning',
  Completed: 'Completed',
  Unknown: 'Unknown',
};

export type Kind = keyof typeof KINDS;

export function kindOf({ phase, reason, unhealthy }: LaneView): Kind {
  if (reason === 'Approval') return 'Needs approval';
  return phase === 'Completed' && unhealthy > 0 ? 'Unhealthy' : phase;
}

/** What the lane has of its own. The set's pause and holds are shown once, above the grid. */
export function flagsOfLane({ pausedBy, holds, unhealthy }: LaneView): string[] {
  return [
    ...(pausedBy?.includes('Lane') ? ['paused'] : []),
    ...(holds.length > 0 ? [`${holds.length} held`] : []),
    ...(unhealthy > 0 ? [`${number(unhealthy)} unhealthy`] : []),
  ];
}

/** Finds a lane by its name, state or revision, or by one of its Applications or clusters. */
export function lanesFound(search: string, lanes: LaneView[], applications: ApplicationView[]): LaneView[] {
  const wanted = search.trim().toLowerCase();
  if (!wanted) return lanes;
  const has = (...texts: (string | undefined)[]): boolean => texts.some((text) => text?.toLowerCase().includes(wanted));
  const byMember = new Set(
    applications.flatMap(({ lane, name, cluster, clusterName }) => (has(name, cluster, clusterName) ? lane : [])),
  );
  const found = lanes.filter(
    (lane) => byMember.has(lane.name) || has(lane.name, lane.revision, spoken(lane.reason), ...flagsOfLane(lane)),
  );
  // So that Enter opens the lane whose name was typed.
  const isNamed = ({ name }: LaneView): number => Number(name.toLowerCase() === wanted);
  return found.sort((a, b) => isNamed(b) - isNamed(a));
}

/** As in `40 lanes: 1 halted, 2 to approve`. */
export function lanesText(counts: NonNullable<Summary['lanes']>): string {
  const { halted, waiting, progressing, completed, approvals } = counts;
  const total = halted + waiting + progressing + completed;
  const unfinished = Object.entries({ halted, 'to approve': approvals, waiting: waiting - approvals, progressing })
    .filter(([, count]) => count > 0)
    .map(([word, count]) => `${number(count)} ${word}`);
  return `${number(total)} ${total === 1 ? 'lane' : 'lanes'}${unfinished.length > 0 ? `: ${unfinished.join(', ')}` : ''}`;
}
