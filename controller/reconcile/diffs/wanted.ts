/** Which diffs a plan asks for. */
import type { PastRelease, Release } from '../../api/rollout.ts';
import type { Plan } from '../../rollout/plan.ts';
import { releaseNeedsApproval } from '../../rollout/release/approval-needed.ts';
import { queueOf, releaseOfStep, releasesInFlight, storedRelease } from '../../rollout/release/in-flight.ts';
import { stopOf } from '../../rollout/release/release.ts';
import type { RolloutState } from '../../rollout/release/rollout-state.ts';
import type { Member } from '../../rollout/topology/member.ts';
import type { SetConfig } from '../../rollout/topology/set-config.ts';
import { stepOf } from '../../rollout/topology/steps.ts';
import type { ReleaseFacts } from './release-changes.ts';
import { isOfKeptRelease, isOfRelease, standingOf, type Subject } from './subject.ts';

export interface Wanted {
  /** One for each release in flight, newest first. */
  releases: ReleaseFacts[];
  /** For each step whose diffs are stored: the release that it has or is offered. */
  steps: ReadonlyMap<number, ReleaseFacts>;
  history: PastRelease[];
}

export function wantedBy(plan: Plan, namespace: string, config: SetConfig, before: Wanted | undefined): Wanted {
  const { members: generated, stored: state } = plan.model;
  const outgoing = plan.outgoing.map((member) => [member.name, member] as const);
  const members = generated.with(outgoing);
  const { diff } = plan.findings;
  const isPipeline = config.policy?.onNewRelease === 'Pipeline';
  const releases = releasesInFlight(state).map((release): ReleaseFacts => {
    // A dropped Application may be gone before anything is rendered, so it is remembered for as long as the release lasts.
    const known = before?.releases.find((facts) => facts.release.startedAt === release.startedAt);
    const dropped = new Map(known?.dropped.map((one) => [one.name, one]));
    for (const live of config.mayDelete ? diff.dropped : []) {
      const member: Member = { name: live.name, step: stepOf(config.steps, live.metadata.labels), live };
      if (!dropped.has(live.name)) dropped.set(live.name, member);
    }
    const snapshot = plan.snapshots.find(({ id }) => id === storedRelease(state, release.id)?.snapshot);
    return {
      ...{ namespace, release, members, ledger: state.ledger, specs: isPipeline ? snapshot?.specs : undefined },
      dropped: [...dropped.values()].filter((one) => !generated.has(one.name)),
    };
  });
  const steps = config.steps.flatMap(({ number: step }) => {
    const facts = releases.find(({ release }) => release === offeredTo(step, state));
    // After a rollback, a step may need an approval that its policy does not ask for.
    const followsRollback = facts && !stopOf(facts.release) && releaseNeedsApproval(facts.release, step);
    return facts && (diff.gates?.get(step)?.diff || followsRollback) ? [[step, facts] as const] : [];
  });
  return { releases, steps: new Map(steps), history: state.history };
}

/** A step that has failed stays on its release until the next one is approved. */
function offeredTo(step: number, state: RolloutState): Release | undefined {
  const release = releaseOfStep(state, step);
  const queue = queueOf(state, step);
  return release?.halt !== undefined && !queue.includes(release) ? (queue[0] ?? release) : release;
}

function factsOf(subject: Subject, { releases }: Wanted): ReleaseFacts | undefined {
  return releases.find(({ release }) => isOfRelease(subject, release));
}

/** Whether the diff still says what a release in flight changes. */
export function holds(subject: Subject, wanted: Wanted): boolean {
  const facts = factsOf(subject, wanted);
  return wanted.steps.has(subject.step) && facts !== undefined && standingOf(subject, facts) !== 'outdated';
}

export function isKept(subject: Subject, wanted: Wanted): boolean {
  return holds(subject, wanted) || (wanted.steps.has(subject.step) && isOfKeptRelease(subject, wanted.history));
}
