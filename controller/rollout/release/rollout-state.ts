import type { PastRelease, Pause, Release, RolloutStatus, StageState } from '../../api/rollout.ts';
import type { Ledger } from '../../api/stored/app-state.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import type { Releases } from './in-flight.ts';
import type { PauseAndHolds } from './pause-and-holds.ts';
import { HISTORY_LIMIT } from './release.ts';

/** What outlasts the process, in the ApplicationSetRollout's status. The pause and the holds are the ones that are in force. */
export interface RolloutState extends PauseAndHolds, Releases {
  pause?: Pause;
  ledger: Ledger;
  history: PastRelease[];
  /** Present in the state of a set that has lanes. Each lane then has a state of its own. */
  lanes?: RolloutStatus['lanes'];
}

export const NO_STATE: RolloutState = { ledger: SortedMap.from(), history: [] };

/** Replaces the release in flight that has the same id. */
export function withRelease(state: RolloutState, release: Release): RolloutState {
  if (state.release?.id === release.id) return state.release === release ? state : { ...state, release };
  if (state.earlierReleases?.includes(release)) return state;
  return { ...state, earlierReleases: state.earlierReleases?.map((one) => (one.id === release.id ? release : one)) };
}

export function withStage(state: RolloutState, stage: StageState): RolloutState {
  return { ...state, stages: state.stages?.map((one) => (one.step === stage.step ? stage : one)) };
}

/** A pipeline ends many queued releases at once, and not in their order. The superseded ones leave a full history first. */
export function withHistory(state: RolloutState, ended: PastRelease[]): RolloutState {
  const isSuperseded = ({ outcome }: PastRelease): number => Number(outcome === 'Superseded');
  const all = [...ended, ...state.history];
  const ranked = state.earlierReleases?.length ? all.toSorted((a, b) => isSuperseded(a) - isSuperseded(b)) : all;
  return { ...state, history: ranked.slice(0, HISTORY_LIMIT).sort((a, b) => b.id - a.id) };
}
