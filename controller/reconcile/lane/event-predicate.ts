import type { ApplicationProgress } from '../../api/rollout.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import type { RolloutProgress } from '../../rollout/status/rollout-progress.ts';
import { statusWith } from '../../rollout/status/reasons.ts';
import { inStep } from '../../rollout/topology/member.ts';

/**
 * Decides whether a change of an Application needs a reconcile at once, because the rollout is waiting for it, or is
 * mere progress that a later reconcile can pick up. A wrong guess costs only time or CPU, since every reconcile reads
 * all changes.
 */
export class EventPredicate {
  /** The Applications of the open step that Argo CD is working on. */
  private readonly updating: SortedMap<unknown>;
  /** Those among them that have come to rest since the plan. */
  private readonly finished = new Set<string>();
  /** At least one Application is waiting for others of its step. */
  private readonly queued: boolean;
  private readonly phase: RolloutProgress['verdict']['phase'];

  constructor(progress: Pick<RolloutProgress, 'verdict' | 'step' | 'standings' | 'severalReleases'> | undefined) {
    // With several releases, more than one step is open, so any Application that comes to rest may be the last of its step.
    this.phase = progress?.severalReleases ? 'Waiting' : (progress?.verdict.phase ?? 'Completed');
    const standings =
      progress && this.phase === 'Progressing' ? progress.standings() : SortedMap.from<ApplicationProgress>();
    this.updating = inStep(standings.where(isUpdating), progress?.step);
    this.queued = standings.some(waitsForASlot);
  }

  /** Every Application that the open step was waiting for has come to rest, so no further change is worth waiting for. */
  get allHaveFinished(): boolean {
    return this.finished.size > 0 && this.finished.size === this.updating.size;
  }

  /** Takes note of the changes that came while the plan was being made, which the last predicate has judged. Says if any is urgent. */
  catchUp(before: SortedMap<Observed>, after: SortedMap<Observed>): boolean {
    return after.changedSince(before).filter((name) => this.isUrgent(before.get(name), after.get(name))).length > 0;
  }

  /** Whether this change calls for a reconcile at once. */
  isUrgent(previous: Observed | undefined, next: Observed | undefined): boolean {
    if (!next || needsAttention(previous, next)) return true;
    const { name, operation, comparison, health } = next;
    if (next.refreshing || operation?.running || comparison.status === '' || health === 'Progressing') return false;
    if (this.phase !== 'Progressing') return this.phase !== 'Completed' || comparison.status !== 'Synced';
    if (!this.updating.has(name) || this.finished.has(name)) return false;
    this.finished.add(name);
    return this.allHaveFinished || this.queued;
  }
}

/** The Application has been edited or has failed, which is urgent whatever the rollout waits for. */
export function needsAttention(previous: Observed | undefined, next: Observed): boolean {
  const wasEdited = previous !== undefined && previous.shape !== next.shape && !next.refreshing;
  return wasEdited || next.health === 'Degraded' || next.operation?.failing === true;
}

const isUpdating = ({ reason }: ApplicationProgress): boolean => statusWith(reason).is === 'updating';
const waitsForASlot = ({ reason }: ApplicationProgress): boolean => reason === 'MaxUpdate' || reason === 'BrokenFirst';
