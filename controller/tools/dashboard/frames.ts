/** Turns views into the frames of one stream, so that a page is sent only what has changed. */
import type { SetRef } from '../controls/control.ts';
import { flagsOf, lookOf } from '../view/alerts.ts';
import type { ApplicationView, LaneView, SetView } from '../view/model.ts';
import { keyOf, type Changes, type Frame, type Summary } from './protocol.ts';

export class Frames {
  private readonly sets = new Sent<Summary>(keyOf);
  private readonly applications = new Sent<ApplicationView>(({ name }) => name);
  private readonly lanes = new Sent<LaneView>(({ name }) => name);
  private laneOrder = 'null';
  private view?: SetView;
  private detail?: string;
  private trouble?: string;
  private steerable = false;
  private setSteerable = false;

  constructor(
    private readonly selected: SetRef | undefined,
    private readonly maySteer: (set: SetRef) => boolean,
    private readonly viewOfLane: (lane: SetRef) => SetView | undefined,
  ) {}

  /** Returns undefined if the page is up to date. */
  next(views: SetView[], trouble: string): Frame | undefined {
    const frame: Frame = { sets: this.sets.update(views.map(summaryOf)) };
    if (trouble !== this.trouble) frame.trouble = this.trouble = trouble;
    const whole = views.find(
      ({ namespace, name }) => namespace === this.selected?.namespace && name === this.selected.name,
    );
    const isLane = this.selected?.lane !== undefined;
    const view = isLane ? this.viewOfLane(this.selected) : whole;
    const setSteerable = isLane && whole !== undefined && this.maySteer(whole);
    if (setSteerable !== this.setSteerable) frame.setSteerable = this.setSteerable = setSteerable;
    const steerable = view !== undefined && this.maySteer(view);
    if (steerable !== this.steerable) frame.steerable = this.steerable = steerable;
    if (view !== this.view || this.detail === undefined) Object.assign(frame, this.changesIn(view));
    return Object.values(frame).some((part) => part !== undefined) ? frame : undefined;
  }

  private changesIn(view: SetView | undefined): Frame {
    const frame: Frame = { applications: this.applications.update(view?.applications ?? []) };
    const detail = view ? { ...view, applications: undefined, lanes: undefined } : null;
    const text = JSON.stringify(detail);
    if (text !== this.detail) frame.detail = detail;
    const lanes = this.lanes.update(view?.lanes ?? []);
    if (lanes) frame.lanes = lanes;
    const laneOrder = view?.lanes?.map(({ name }) => name) ?? null;
    const order = JSON.stringify(laneOrder);
    if (order !== this.laneOrder) frame.laneOrder = laneOrder;
    [this.view, this.detail, this.laneOrder] = [view, text, order];
    return frame;
  }
}

function summaryOf(view: SetView): Summary {
  const { namespace, name, setDeleted, phase, reason, step, passed, total, steps, laneSummary, lanes = [] } = view;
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
    lanes: laneSummary && { ...laneSummary, approvals: lanes.filter((lane) => lane.reason === 'Approval').length },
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
