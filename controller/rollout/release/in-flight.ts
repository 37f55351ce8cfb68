/** Which releases are in flight, and which step is on which. The commands read this from the status, and the planner from its state. */
import type { Release, RolloutStatus, StageState, StoredRelease } from '../../api/rollout.ts';
import { actionsOfAttempt, returnOf, stopOf } from './release.ts';

export type Releases = Pick<RolloutStatus, 'release' | 'earlierReleases' | 'stages' | 'storedReleases'>;

/** Newest first. There are several only under `onNewRelease: Pipeline`. A complete release counts while a step runs it. */
export function releasesInFlight({ release, earlierReleases = [] }: Releases): Release[] {
  return release ? [release, ...earlierReleases] : [];
}

export function releaseInFlight(state: Releases, id: number | undefined): Release | undefined {
  return releasesInFlight(state).find((release) => release.id === id);
}

export function stageStateOf({ stages }: Releases, step: number): StageState {
  return stages?.[step - 1] ?? { step };
}

/** The release that the step works on or is offered. Its Applications are judged against that release. */
export function releaseOfStep(state: Releases, step: number): Release | undefined {
  return releaseInFlight(state, stageStateOf(state, step).release) ?? state.release;
}

/**
 * The release that a rollback of the step stops. That is the one that the step runs or was rolled back from, even while the step is
 * offered a newer one. The first step never leaves the newest.
 */
export function releaseToStop(state: Releases, step: number): Release | undefined {
  const { runs, returnedFrom = runs } = stageStateOf(state, step);
  const own = releaseOfStep(state, step);
  const isStopped = own && (returnOf(own)?.fromStep ?? Infinity) <= step;
  return step === 1 || isStopped ? own : (releaseInFlight(state, returnedFrom) ?? own);
}

/** The step has passed the release, and not only because its Applications were left out. */
export function hasRunIn({ passed, untried = [] }: StoredRelease, step: number): boolean {
  return passed.includes(step) && !untried.includes(step);
}

export function storedRelease({ storedReleases }: Releases, id: number | undefined): StoredRelease | undefined {
  return storedReleases?.find((release) => release.id === id);
}

/** From 1. It is one more than the number of steps if all of them have passed the release. */
export function firstStepToPass(state: Releases, id: number): number {
  const { passed = [] } = storedRelease(state, id) ?? {};
  let step = 1;
  while (passed.includes(step)) step++;
  return step;
}

/** Whether the step has begun or passed a newer release, and so will never take this one. */
export function hasGonePast(state: Releases, step: number, id: number): boolean {
  return (stageStateOf(state, step).runs ?? 0) > id;
}

/** The releases that the step may take next, newest first. The first step is offered only the newest. */
export function queueOf(state: Releases, step: number): Release[] {
  const { runs = 0 } = stageStateOf(state, step);
  const offered = releasesInFlight(state).slice(0, step === 1 ? 1 : undefined);
  return offered.filter(
    (release) => release.id > runs && !stopOf(release) && firstStepToPass(state, release.id) >= step,
  );
}

/** Whether a person has approved the release for this step, or ahead of time for a later one. */
export function isApprovedFrom(release: Release, from: number): boolean {
  return actionsOfAttempt(release).some(({ action, step = 0 }) => action === 'Approve' && step >= from);
}
