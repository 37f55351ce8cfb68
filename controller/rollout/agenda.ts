import { SETTLING_MS, type Observed } from '../applications/observed.ts';
import type { Write } from '../applications/writes.ts';
import { giveSpec, refresh, refreshTries, restoreSpec, type Occasion } from './actions.ts';
import { hasLasted, type Present } from './assess.ts';
import type { Errand } from './errands.ts';

const FIRST_RETRY_MS = 1_000;
const LAST_RETRY_MS = 300_000;

/** What one plan decides to do: at most one write for each Application, and when to look again. */
export class Agenda {
  readonly writes = new Map<string, Write>();
  readonly errands: Errand[] = [];
  /** The Applications whose step lets them be created. */
  readonly creations = new Set<string>();
  /** The Applications that this plan has given a slot. */
  readonly given = new Set<string>();
  wakeAt = Infinity;
  /** A refresh was put off because too many are under way. */
  starved = false;

  constructor(
    readonly occasion: Occasion,
    private refreshes: number,
  ) {}

  add(live: Observed, write: Write): void {
    if (!this.writes.has(live.name)) this.writes.set(live.name, write);
  }

  /** Whether that time has come. If not, the plan is made again then. */
  reached(time: number): boolean {
    if (time > this.occasion.now) this.wakeAt = Math.min(this.wakeAt, time);
    return time <= this.occasion.now;
  }

  /** An errand that is not due is listed all the same, so that its last finding is kept. */
  run(errand: Errand): void {
    this.reached(errand.dueAt);
    this.errands.push(errand);
  }

  /** Asks for a comparison, and backs off if the last ones didn't help. */
  refresh(live: Observed): void {
    if (this.writes.has(live.name)) return;
    const tries = refreshTries(live, this.occasion.release);
    const pause = Math.min(FIRST_RETRY_MS * 2 ** (tries - 1), LAST_RETRY_MS);
    if (tries > 0 && !this.waited(live.record.refresh?.at, pause)) return;
    if (this.takeRefresh(live)) this.add(live, refresh(live, this.occasion));
  }

  /** Argo CD compares by itself after an operation, which mostly spares this one. */
  refreshAfterOperation(live: Observed): void {
    if (this.waited(live.operation?.at, SETTLING_MS)) this.refresh(live);
  }

  giveSpec(application: Present): void {
    const { live } = application.member;
    if (this.takeRefresh(live)) this.add(live, giveSpec(application, this.occasion));
  }

  restoreSpec(application: Present): void {
    this.add(application.member.live, restoreSpec(application));
  }

  waited(start: number | undefined, duration: number): boolean {
    return hasLasted(start, duration, this.occasion.now) || this.reached((start ?? 0) + duration);
  }

  /** A refresh that is already under way may have begun before the release, so ours waits for its end. */
  takeRefresh(live: Observed): boolean {
    if (live.refreshing) return false;
    this.starved ||= this.refreshes <= 0;
    return this.refreshes-- > 0;
  }
}
