import { SETTLING_MS, type Observed } from '../../argocd/application/observed.ts';
import type { Write } from '../../argocd/application/writes.ts';
import type { syncWindowOf } from '../../argocd/sync-windows.ts';
import type { LiveApp } from './app.ts';
import { Clock, type Conditions } from './clock.ts';
import { giveSpec, hardRefresh, refresh, refreshTries } from './patches.ts';
import type { RenderRequest, RenderResult, RenderResults } from './rendering.ts';
import type { Task, TaskResult, TaskResults } from './tasks.ts';

const FIRST_RETRY_MS = 1_000;
const LAST_RETRY_MS = 300_000;

export interface BuilderInput {
  now: number;
  /** How many refreshes may be asked for. */
  refreshes: number;
  /** The most writes that one plan lists. Later plans list the rest. */
  writeLimit: number;
  renderResults: RenderResults;
  taskResults: TaskResults;
  syncWindowOf: (live: Observed) => ReturnType<typeof syncWindowOf>;
}

/**
 * Collects what one plan decides to do: at most one write for each Application, the tasks, the renderings, and when to plan again.
 * Rules act and read results only through it, so it knows which of their answers can't be reused.
 */
export class PlanBuilder extends Clock {
  readonly writes = new Map<string, Write>();
  readonly tasks: Task[] = [];
  /** By key, most urgent first. */
  readonly renderings = new Map<string, RenderRequest>();
  override readonly identity: readonly unknown[];
  private readonly emptyRenderings = new Set<string>();
  private refreshes: number;

  constructor(private readonly input: BuilderInput) {
    super(input.now);
    this.refreshes = input.refreshes;
    for (const [key, result] of input.renderResults)
      if (result.is !== 'failed' && result.resourcesAfter === 0) this.emptyRenderings.add(key);
    this.identity = [[...this.emptyRenderings].join()];
  }

  /** A refresh was put off because too many are under way. */
  get outOfRefreshes(): boolean {
    return this.conditions.putsOffRefresh;
  }

  get writeLimit(): number {
    return this.input.writeLimit;
  }

  override reuse(conditions: Conditions): boolean {
    const hasRoom = (conditions.putsOffRefresh && this.refreshes > 0) || (conditions.putsOffWrite && !this.isFull);
    return !hasRoom && super.reuse(conditions);
  }

  /** The first write for an Application wins. */
  add({ name }: LiveApp, write: Write): void {
    if (write.kind !== 'terminate' && !this.hasRoom()) return;
    this.dontReuse();
    if (!this.writes.has(name)) this.writes.set(name, write);
  }

  /** A task that is not due is listed all the same, so that its last result is kept. */
  run(task: Task): void {
    this.dontReuse();
    this.wakeUpAt(task.dueAt);
    this.tasks.push(task);
  }

  resultOf(key: string): TaskResult | undefined {
    this.dontReuse();
    return this.input.taskResults.get(key);
  }

  /** Returns nothing until the answer has come. An answer is kept for as long as each plan asks for it. */
  render(request: RenderRequest): RenderResult | undefined {
    this.dontReuse();
    this.renderings.set(request.key, request);
    return this.input.renderResults.get(request.key);
  }

  /** Whether an answer has come, and it has no resources. This does not ask for the rendering. */
  rendersEmpty(request: () => RenderRequest): boolean {
    return this.emptyRenderings.size > 0 && this.emptyRenderings.has(request().key);
  }

  syncWindowOf(live: Observed): ReturnType<typeof syncWindowOf> {
    this.dontReuse();
    return this.input.syncWindowOf(live);
  }

  /** Asks Argo CD for a comparison, and backs off if the last ones didn't help. */
  refresh(app: LiveApp): void {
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
    if (this.takeRefresh(app)) this.add(app, hardRefresh(app, this.now));
  }

  giveSpec(app: LiveApp): void {
    if (this.takeRefresh(app)) this.add(app, giveSpec(app, this.now));
  }

  /** A refresh that is already under way may have begun before the release, so ours waits for its end. */
  takeRefresh({ name, live }: LiveApp): boolean {
    if (live.refreshing) return false;
    if (this.refreshes <= 0) this.require({ putsOffRefresh: true });
    if (this.refreshes <= 0 || !this.hasRoom()) return false;
    this.dontReuse();
    if (this.writes.has(name)) return false;
    this.refreshes--;
    return true;
  }

  private get isFull(): boolean {
    return this.writes.size >= this.input.writeLimit;
  }

  private hasRoom(): boolean {
    if (this.isFull) this.require({ putsOffWrite: true });
    return !this.isFull;
  }
}
