/** What the statuses show of a release's way through the steps. */
import type { ApplicationProgress, StepStatus } from '../../api/rollout.ts';
import type { SortedMap } from '../../lib/sorted-map.ts';
import type { App } from '../application/app.ts';
import { releaseNeedsApproval } from '../release/approval-needed.ts';
import { queueOf, stageStateOf, type Releases } from '../release/in-flight.ts';
import type { LanePlan } from '../stage/lane.ts';
import type { ReleasePosition } from '../stage/position.ts';
import type { Member, Members } from '../topology/member.ts';
import { reasonOf } from './app-status.ts';
import { countSteps, explained, type ReleaseStatus, type Verdict } from './verdict.ts';

export type Explained = ApplicationProgress & { message: string; wanted: string };

export interface RolloutProgress {
  /** The release's own, which a fault of the whole set may override. */
  verdict: Verdict;
  /** The open step. */
  step?: number;
  steps: StepStatus[];
  blockers: ApplicationProgress[];
  severalReleases: boolean;
  soakEndsAt?: number;
  /** Every Application in a step, without a message. */
  standings: () => SortedMap<ApplicationProgress>;
  /** One of those, with its message and the version that it should have. */
  explain: (name: string) => Explained | undefined;
}

export interface ShownRelease extends ReleaseStatus {
  position: ReleasePosition;
}

/** `shown` is the release that most needs attention. `generated` are the set's Applications that a step selects. */
export function rolloutProgressOf(
  lane: LanePlan,
  { position, verdict, blockers }: ShownRelease,
  state: Releases,
  generated: Members,
): RolloutProgress {
  const { apps } = lane;
  const { open, verification, unknownStage } = position;
  const planned = apps.mapped(standingOf, lane);
  const standings = lane.isPipeline
    ? generated.joined(planned, plannedOrUpcoming).with(planned.without(generated))
    : planned;
  return {
    verdict,
    step: open?.stage.step,
    steps: countSteps(lane).map((counts) => ({ ...counts, ...releasesOfStep(state, counts, lane) })),
    blockers,
    severalReleases: lane.positions.length > 1,
    soakEndsAt: verification?.is === 'soaking' && !unknownStage ? verification.endsAt : undefined,
    standings: () => standings,
    explain: (name) => {
      const [app, member] = [apps.get(name), generated.get(name)];
      if (app) return { wanted: app.goal?.version ?? '', ...explained(app, lane) };
      const message = `${name} waits until its step takes the release that adds it.`;
      return member && { ...plannedOrUpcoming(member), message, wanted: '' };
    },
  };
}

function standingOf(app: App, lane: LanePlan): ApplicationProgress {
  return { name: app.name, step: app.step, reason: reasonOf(app, lane) };
}

/** In a pipeline, the release of an Application's step may not have it yet. */
function plannedOrUpcoming({ name, step }: Member, planned?: ApplicationProgress): ApplicationProgress {
  return planned ?? { name, step, reason: 'EarlierStep' };
}

function releasesOfStep(
  state: Releases,
  { step, gates }: StepStatus,
  lane: LanePlan,
): Pick<StepStatus, 'release' | 'queued' | 'gates'> {
  // The step may still be on the stopped release that has put this gate before the others.
  const followsStop = queueOf(state, step).some((queued) => releaseNeedsApproval(queued, step));
  const all = followsStop && !gates?.includes('approval') ? ['approval', ...(gates ?? [])] : gates;
  const queued = lane.isPipeline ? queueOf(state, step).map(({ id }) => id) : undefined;
  return { gates: all, release: stageStateOf(state, step).runs, queued };
}
