/** What the statuses show of a release's way through the steps. */
import type { ApplicationProgress, StepStatus } from '../../api/rollout.ts';
import { queueOf, stageStateOf, type Releases } from '../release/in-flight.ts';
import type { LanePlan } from '../stage/lane.ts';
import type { ReleasePosition } from '../stage/position.ts';
import type { Member } from '../topology/member.ts';
import { statusOf } from './app-status.ts';
import { countSteps, explained, type ReleaseStatus, type Verdict } from './verdict.ts';

export interface RolloutProgress {
  /** The release's own, which a fault of the whole set may override. */
  verdict: Verdict;
  /** The open step. */
  step?: number;
  steps: StepStatus[];
  blockers: ApplicationProgress[];
  severalReleases: boolean;
  soakEndsAt?: number;
  /** Every Application in a step. It is worked out on demand, since few plans are published in full. */
  applications: () => (Required<ApplicationProgress> & { wanted: string })[];
  /** The same without the messages, which is cheaper. */
  standings: () => ApplicationProgress[];
}

export interface ShownRelease extends ReleaseStatus {
  position: ReleasePosition;
}

/** `shown` is the release that most needs attention. `upcoming` are the Applications that their step's release does not have yet. */
export function rolloutProgressOf(
  lane: LanePlan,
  { position, verdict, blockers }: ShownRelease,
  state: Releases,
  upcoming: Member[],
): RolloutProgress {
  const { apps } = lane;
  const { open, verification, unknownStage } = position;
  const later = upcoming.map(({ name, step }) => ({ name, step, reason: 'EarlierStep' as const }));
  const message = (name: string): string => `${name} waits until its step takes the release that adds it.`;
  return {
    verdict,
    step: open?.stage.step,
    steps: countSteps(lane).map((counts) => ({ ...counts, ...releasesOfStep(state, counts, lane) })),
    blockers,
    severalReleases: lane.positions.length > 1,
    soakEndsAt: verification?.is === 'soaking' && !unknownStage ? verification.endsAt : undefined,
    applications: () => [
      ...apps.map((app) => ({ ...explained(app, lane), wanted: app.goal?.version ?? '' })),
      ...later.map((one) => ({ ...one, message: message(one.name), wanted: '' })),
    ],
    standings: () => [
      ...apps.map((app) => ({ name: app.name, step: app.step, reason: statusOf(app, lane).reason })),
      ...later,
    ],
  };
}

function releasesOfStep(
  state: Releases,
  { step, gates }: StepStatus,
  lane: LanePlan,
): Pick<StepStatus, 'release' | 'queued' | 'gates'> {
  // The step may still be on the stopped release that has put this gate before the others.
  const followsStop = queueOf(state, step).some(({ approvalFrom = Infinity }) => step >= approvalFrom);
  const all = followsStop && !gates?.includes('approval') ? ['approval', ...(gates ?? [])] : gates;
  const queued = lane.isPipeline ? queueOf(state, step).map(({ id }) => id) : undefined;
  return { gates: all, release: stageStateOf(state, step).runs, queued };
}
