/** Turns views into the frames of one stream, so that a page is sent only what has changed. */
import type { SetRef } from '../controls/control.ts';
import { flagsOf, lookOf } from '../view/alerts.ts';
import type { ApplicationView, SetView } from '../view/model.ts';
import { keyOf, type Changes, type Frame, type Summary } from './protocol.ts';

export class Frames {
  private readonly sets = new Sent<Summary>(keyOf);
  private readonly applications = new Sent<ApplicationView>(({ name }) => name);
  private view?: SetView;
  private detail?: string;
  private trouble?: string;
  private steerable = false;

  constructor(
    private readonly selected: SetRef | undefined,
    private readonly maySteer: (set: SetRef) => boolean,
  ) {}

  /** Returns undefined if the page is up to date. */
  next(views: SetView[], trouble: string): Frame | undefined {
    const frame: Frame = { sets: this.sets.update(views.map(summaryOf)) };
    if (trouble !== this.trouble) frame.trouble = this.trouble = trouble;
    const view = views.find(
      ({ namespace, name }) => namespace === this.selected?.namespace && name === this.selected.name,
    );
    const steerable = view !== undefined && this.maySteer(view);
    if (steerable !== this.steerable) frame.steerable = this.steerable = steerable;
    if (view !== this.view || this.detail === undefined) {
      const detail = view ? { ...view, applications: undefined } : null;
      const text = JSON.stringify(detail);
      if (text !== this.detail) frame.detail = detail;
      frame.applications = this.applications.update(view?.applications ?? []);
      [this.view, this.detail] = [view, text];
    }
    return Object.values(frame).some((part) => part !== undefined) ? frame : undefined;
  }
}

function summaryOf(view: SetView): Summary {
  const { namespace, name, setDeleted, phase, reason, step, passed, total, steps } = view;
  const counts = steps.map(({ total, passed, updating, failed }) => ({ total, passed, updating, failed }));
  return {
    namespace,
    name,
    setDeleted,
    phase,
    reason,
    step,
    passed,
    total,
    steps: counts,
    look: lookOf(view),
    flags: flagsOf(view),
  };
}

class Sent<T> {
  private texts = new Map<string, string>();

  constructor(private readonly key: (item: T) => string) {}

  update(items: T[]): Changes<T> | undefined {
    const before = this.texts;
    this.texts = new Map(items.map((item) => [this.key(item), JSON.stringify(item)]));
    const changed = items.filter((item) => before.get(this.key(item)) !== this.texts.get(this.key(item)));
    const removed = [...before.keys()].filter((key) => !this.texts.has(key));
    return changed.length + removed.length > 0 ? { changed, removed } : undefined;
  }
}
