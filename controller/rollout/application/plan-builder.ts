import { SETTLING_MS } from '../../argocd/application/observed.ts';
import type { Write } from '../../argocd/application/writes.ts';
import type { LiveApp } from './app.ts';
import { hasLasted } from './comparison.ts';
import { giveSpec, hardRefresh, refresh, refreshTries } from './patches.ts';
import type { RenderRequest, RenderResult, RenderResults } from './rendering.ts';
import type { Task } from './tasks.ts';

const FIRST_RETRY_MS = 1_000;
const LAST_RETRY_MS = 300_000;

/** Collects what one plan decides to do: at most one write for each Application, the tasks, the renderings, and when to plan again. */
export class PlanBuilder {
  readonly writes = new Map<string, Write>();
  readonly tasks: Task[] = [];
  /** By key, most urgent first. */
  readonly renderings = new Map<string, RenderRequest>();
  wakeAt = Infinity;
  /** A refresh was put off because too many are under way. */
  outOfRefreshes = false;

  constructor(
    readonly now: number,
    /** How many refreshes may be asked for. */
    private refreshes: number,
    readonly renderResults: RenderResults,
  ) {}

  /** The first write for an Application wins. */
  add({ name }: LiveApp, write: Write): void {
    if (!this.writes.has(name)) this.writes.set(name, write);
  }

  /** Whether that time has come. If not, a timer is set for it. */
  isDue(time: number): boolean {
    this.wakeUpAt(time);
    return time <= this.now;
  }

  wakeUpAt(time: number): void {
    if (time > this.now) this.wakeAt = Math.min(this.wakeAt, time);
  }

  /** Whether so long has passed since `start`. If not, a timer is set. */
  hasWaited(start: number | undefined, duration: number): boolean {
    return hasLasted(start, duration, this.now) || this.isDue((start ?? 0) + duration);
  }

  /** A task that is not due is listed all the same, so that its last result is kept. */
  run(task: Task): void {
    this.wakeUpAt(task.dueAt);
    this.tasks.push(task);
  }

  /** Returns nothing until the answer has come. An answer is kept for as long as each plan asks for it. */
  render(request: RenderRequest): RenderResult | undefined {
    this.renderings.set(request.key, request);
    return this.renderResults.get(request.key);
  }

  /** Asks Argo CD for a comparison, and backs off if the last ones didn't help. */
  refresh(app: LiveApp): void {
    if (this.writes.has(app.name)) return;
    const tries = refreshTries(app.live, app.release.key);
    const delay = Math.min(FIRST_RETRY_MS * 2 ** (tries - 1), LAST_RETRY_MS);
    if (tries > 0 && !this.hasWaited(app.live.record.refresh?.at, delay)) return;
    if (this.takeRefresh(app)) this.add(app, refresh(app, this.now));
  }

  /** Argo CD compares by itself after an operation, which mostly makes this refresh unnecessary. */
  refreshAfterOperation(app: LiveApp): void {
    if (this.hasWaited(app.live.operation?.at, SETTLING_MS)) this.refresh(app);
  }

  hardRefresh(app: LiveApp): void {
    if (!this.writes.has(app.name) && this.takeRefresh(app)) this.add(app, hardRefresh(app, this.now));
  }

  giveSpec(app: LiveApp): void {
    if (this.takeRefresh(app)) this.add(app, giveSpec(app, this.now));
  }

  /** A refresh that is already under way may have begun before the release, so ours waits for its end. */
  takeRefresh({ live }: LiveApp): boolean {
    if (live.refreshing) return false;
    this.outOfRefreshes ||= this.refreshes <= 0;
    return this.refreshes-- > 0;
  }
}
