/** What the policy's `prerequisites` mean for a stage. `../prerequisites/check.ts` says whether they are met. */
import { isLive, isPending, wasGiven, withEvent, type App, type Apps } from '../application/app.ts';
import type { ActiveRelease } from '../release/release.ts';
import { stageOf } from '../topology/stages.ts';
import type { LaneInput, Wait } from './context.ts';
import { mayBeUnchanged } from './unchanged.ts';

/** Stored as the awaited change while only a sync by hand is lacking. The renderings after a restart then change no status. */
const NO_CHANGE = 'none';

/** An Application that the release does not change waits for nothing, and nor does one that a person has promoted. */
function isDue(app: App, { controls }: LaneInput): boolean {
  const { progress, live } = app;
  // A webhook refreshes it at each commit, and that must not end its failure for a moment.
  const neededSync =
    progress === 'needsComparison' && live.refreshing && live.comparison.status === 'OutOfSync' && !wasGiven(app);
  const needsRelease = progress === 'creating' || progress === 'needsSpec' || progress === 'needsSync' || neededSync;
  return needsRelease && isPending(app) && !controls.promotes(app) && !(isLive(app) && mayBeUnchanged(app, undefined));
}

/** A failed prerequisite is a failure of the Application too, so `maxFailures` can let the stage go on without it. */
export function markIfPrerequisiteFailed(app: App, lane: LaneInput): App {
  const { release } = stageOf(lane.stages, app);
  const failedPrerequisite = lane.prerequisites && isDue(app, lane) && lane.prerequisites.failureFor(app, release);
  return failedPrerequisite ? { ...app, failedPrerequisite } : app;
}

/** The prerequisites of the Applications in one stage whose turn has come. */
export class StagePrerequisites {
  /** `peers` are the Applications of all stages that are on the release. */
  constructor(
    private readonly release: ActiveRelease,
    private readonly peers: Apps,
    private readonly pending: Apps,
    private readonly lane: LaneInput,
  ) {}

  /** `otherwise` is what it waits for if its prerequisites are met. */
  waitOf(app: App, otherwise?: Wait): Wait | undefined {
    if (app.failedPrerequisite) return { on: 'prerequisite', why: app.failedPrerequisite.why, failed: true };
    const blocker = this.lane.prerequisites?.waitFor(app, this.release, this.peers);
    if (blocker?.doubt === 'brief' && app.state.awaitedChange === NO_CHANGE && otherwise) return otherwise;
    if (blocker?.doubt === 'brief' && blocker.change !== undefined) return { on: 'rendering' };
    return blocker && { on: 'prerequisite', why: blocker.why, change: blocker.change };
  }

  /** An Application that is unwell keeps its slot while it waits, but not for a failure, and not from the one that it waits for. */
  givesUpItsSlot(app: App): boolean {
    if (app.failedPrerequisite !== undefined) return true;
    const mayHaveAClaim = app.state.broken === true || app.live?.record.given !== undefined;
    return mayHaveAClaim && isDue(app, this.lane) && this.requiresAPendingOne(app);
  }

  /** A broken Application is fixed before the stage's healthy ones are updated, unless it requires one that has yet to pass. */
  mustBeFixedFirst(app: App): boolean {
    return app.state.broken === true && !this.requiresAPendingOne(app);
  }

  private requiresAPendingOne(app: App): boolean {
    return [...(this.lane.prerequisites?.allRequiredBy(app) ?? [])].some((name) => this.pending.has(name));
  }
}

export function withAwaitedChange(app: App, wait: Wait | undefined, hasPrerequisites: boolean): App {
  const areMet = hasPrerequisites && wait?.on === 'person';
  const blocker = app.failedPrerequisite ?? (wait?.on === 'prerequisite' ? wait : undefined);
  const change = blocker ? blocker.change : areMet ? NO_CHANGE : undefined;
  return change === app.state.awaitedChange ? app : withEvent(app, { is: 'changeAwaited', change });
}
