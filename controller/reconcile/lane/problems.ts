/** Reports what keeps a set or a lane from being planned at all. */
import type { ApplicationSet } from '../../api/applicationset.ts';
import type { OwnerReference } from '../../api/kubernetes.ts';
import type { RolloutReason } from '../../api/rollout.ts';
import { WriteRefusedError } from '../../kube/api.ts';
import { messageOf } from '../../lib/errors.ts';
import { excerpt } from '../../lib/text.ts';
import { reportWithoutPlan, type Report } from '../../rollout/status/report.ts';
import type { Policy, SetConfig } from '../../rollout/topology/set-config.ts';
import { shouldReport } from '../applications/writer.ts';
import { recordEvent } from '../status/events.ts';
import type { StatusInput } from '../status/input.ts';
import type { StatusWriter } from '../status/status-writer.ts';
import { keyOf, type World } from '../world/world.ts';

/** A change of a status triggers no reconcile, so unreadable state is polled at this interval. */
const UNREADABLE_POLL_MS = 5_000;

export interface Obstacle {
  reason: RolloutReason;
  message: string;
  /** When to check again, unless a change triggers a reconcile earlier. */
  until: number;
}

/** What a status is about. */
export interface Subject {
  set: ApplicationSet;
  config: SetConfig;
  owner: OwnerReference;
}

export function unreadableState(message: string | undefined, now: number): Obstacle | undefined {
  return message === undefined ? undefined : { reason: 'StateUnreadable', message, until: now + UNREADABLE_POLL_MS };
}

export class ProblemReporter {
  /** How many Applications the set had at the last plan. */
  size = 0;
  /** The last reconcile took up people's requests, so any that is pending now has only just been made. */
  followsRequests = false;
  private loggedObstacle?: string;
  /** How many reconciles in a row have ended with an error. */
  private failures = 0;

  constructor(
    private readonly world: World,
    private readonly statuses: StatusWriter,
  ) {}

  /** Runs one reconcile. An error that lasts goes into the status, and stays there until a reconcile succeeds. */
  async during(subject: Subject, reconcile: () => Promise<number>): Promise<number> {
    const { statuses } = this;
    try {
      const dueAt = await reconcile();
      const recovered = statuses.failure !== undefined;
      [this.failures, statuses.failure] = [0, undefined];
      return recovered ? this.world.now() : dueAt;
    } catch (error) {
      if (!(error instanceof WriteRefusedError) && shouldReport(error, ++this.failures))
        await this.reportFailure(subject, error);
      throw error;
    }
  }

  notePlan(tookRequests: boolean): void {
    [this.followsRequests, this.loggedObstacle] = [tookRequests, undefined];
  }

  noteFailure(config: SetConfig, message: string): Report {
    const report = reportWithoutPlan(config, 'ReconcileFailed', message);
    this.statuses.failure = { verdict: report.verdict, fault: report.fault };
    return report;
  }

  /** Resolves to the time at which to look again. */
  async reportObstacle(subject: Subject, { reason, message, until }: Obstacle, policy?: Policy): Promise<number> {
    const { set, config, owner } = subject;
    if (message !== this.loggedObstacle) this.world.log.warn(message, { applicationset: keyOf(set.metadata), reason });
    this.loggedObstacle = message;
    this.followsRequests = false;
    await this.world.applications.load(set, []);
    const status = { ...this.statusInputOf(subject, reportWithoutPlan(config, reason, message)), policy };
    return Math.min(until, await this.statuses.publish(set, owner, status));
  }

  statusInputOf({ set, config: { policySteps } }: Subject, report: Report): StatusInput {
    return { ...report, policySteps, size: this.size, children: () => this.world.applications.childrenOf(set) };
  }

  /** The error goes into the set's own status too, since it is often that the ApplicationSetRollout can't be written. */
  private async reportFailure(subject: Subject, error: unknown): Promise<void> {
    const { set, config, owner } = subject;
    this.followsRequests = false;
    const what = this.world.lane ? 'lane' : 'set';
    const message = `The controller can't finish reconciling this ${what}, and keeps trying: ${excerpt(messageOf(error))}`;
    if (!this.statuses.failure) recordEvent(this.world, set, 'Warning', 'ReconcileFailed', message);
    // Ignore an error here: the caller logs the original error, and this write most likely fails for the same reason.
    await this.statuses
      .publish(set, owner, this.statusInputOf(subject, this.noteFailure(config, message)))
      .catch(() => undefined);
  }
}
