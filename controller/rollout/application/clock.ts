/**
 * The time of a plan. A rule's answers for unchanged Applications are reused from plan to plan (see `lib/sorted-map.ts`), so the
 * clock notes how each answer has depended on the time, and has it worked out again once that no longer holds.
 */
import type { QueryContext, Validity } from '../../lib/sorted-queries.ts';
import { hasLasted } from './comparison.ts';

/** When an answer may be reused. */
export interface Conditions {
  from: number;
  until: number;
  /** The timer that it has set. */
  wakeAt: number;
  /** It has put off a refresh, or another write, so it holds only while the plan has no room for that. */
  putsOffRefresh: boolean;
  putsOffWrite: boolean;
}

const ALWAYS: Conditions = {
  ...{ from: -Infinity, until: Infinity, wakeAt: Infinity },
  ...{ putsOffRefresh: false, putsOffWrite: false },
};

export class Clock implements QueryContext, Validity<Conditions> {
  readonly identity: readonly unknown[] = [];
  readonly validity = this;
  /** Those of the answer that is being worked out or, outside of any, those of the whole plan. */
  protected conditions = ALWAYS;

  constructor(private readonly time: number) {}

  /** Prefer the methods below, whose answers last longer. */
  get now(): number {
    this.require({ from: this.time, until: this.time + 1 });
    return this.time;
  }

  get wakeAt(): number {
    return this.conditions.wakeAt;
  }

  /** Whether that time has come. */
  hasCome(time: number): boolean {
    this.require(time <= this.time ? { from: time } : { until: time });
    return time <= this.time;
  }

  /** The same, but if it has not, a timer is set for it. */
  isDue(time: number): boolean {
    if (!this.hasCome(time)) this.require({ wakeAt: time });
    return time <= this.time;
  }

  wakeUpAt(time: number): void {
    this.isDue(time);
  }

  /** Whether so long has passed since `start`. If not, a timer is set. */
  hasWaited(start: number | undefined, duration: number): boolean {
    if (start === undefined) return true;
    const isFarAhead = start > this.time && hasLasted(start, duration, this.now);
    return isFarAhead || this.isDue(start + duration);
  }

  /** For a rule that acts, or reads anything but its Application and its arguments: it runs again in every plan. */
  dontReuse(): void {
    this.require({ until: -Infinity });
  }

  watch(work: () => void): Conditions {
    const outer = this.conditions;
    this.conditions = ALWAYS;
    try {
      work();
      return this.conditions;
    } finally {
      const inner = this.conditions;
      this.conditions = outer;
      this.require(inner);
    }
  }

  reuse(conditions: Conditions): boolean {
    const holds = conditions.from <= this.time && this.time < conditions.until;
    if (holds) this.require(conditions);
    return holds;
  }

  protected require(more: Partial<Conditions>): void {
    if (more === ALWAYS) return;
    const { from, until, wakeAt, putsOffRefresh, putsOffWrite } = this.conditions;
    this.conditions = {
      from: Math.max(from, more.from ?? from),
      until: Math.min(until, more.until ?? until),
      wakeAt: Math.min(wakeAt, more.wakeAt ?? wakeAt),
      putsOffRefresh: putsOffRefresh || more.putsOffRefresh === true,
      putsOffWrite: putsOffWrite || more.putsOffWrite === true,
    };
  }
}
