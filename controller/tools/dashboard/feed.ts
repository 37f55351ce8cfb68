/** Keeps every open page up to date. Updates are throttled, so that a large, busy set can't make them more frequent. */
import type { Writable } from 'node:stream';
import type { SetRef } from '../controls/control.ts';
import type { SetView } from '../view/model.ts';
import { Frames } from './frames.ts';
import { HEARTBEAT_MS, type Frame, type Session } from './protocol.ts';

const SHORTEST_PAUSE_MS = 150;
/** After building frames, the feed pauses this many times as long as building them took. */
const PAUSE_FACTOR = 4;

/** What the feed asks about, besides the views. */
export interface Circumstances {
  /** Why the views may be out of date. */
  outOfDate(): string | undefined;
  maySteer(set: SetRef): boolean;
  viewOfLane(lane: SetRef): SetView | undefined;
}

export class Feed {
  private readonly pages = new Map<Writable, Frames>();
  private timer?: NodeJS.Timeout;
  private pauseMs = SHORTEST_PAUSE_MS;

  constructor(
    private readonly views: () => SetView[],
    private readonly circumstances: Circumstances,
  ) {}

  open(page: Writable, session: Session, selected: SetRef | undefined): void {
    const frames = new Frames(
      selected,
      (set) => this.circumstances.maySteer(set),
      (lane) => this.circumstances.viewOfLane(lane),
    );
    send(page, { ...frames.next(this.views(), this.circumstances.outOfDate() ?? ''), session });
    this.pages.set(page, frames);
    const heartbeat = setInterval(() => this.changed(), HEARTBEAT_MS).unref();
    page.on('drain', () => this.changed());
    page.on('close', () => {
      clearInterval(heartbeat);
      this.pages.delete(page);
    });
  }

  changed(): void {
    if (this.pages.size > 0) this.timer ??= setTimeout(() => this.flush(), this.pauseMs).unref();
  }

  private flush(): void {
    this.timer = undefined;
    const startedAt = performance.now();
    const views = this.views();
    const trouble = this.circumstances.outOfDate() ?? '';
    for (const [page, frames] of this.pages) {
      // A page that is behind gets one frame for all that it has missed, once it has caught up.
      if (!page.writableNeedDrain) send(page, frames.next(views, trouble) ?? {});
    }
    const pauseMs = PAUSE_FACTOR * (performance.now() - startedAt);
    this.pauseMs = Math.min(Math.max(SHORTEST_PAUSE_MS, pauseMs), HEARTBEAT_MS);
  }
}

function send(page: Writable, frame: Frame): void {
  page.write(`${JSON.stringify(frame)}\n`);
}
