/** Sends the same views to each page that is opened on it. */
import type { Writable } from 'node:stream';
import type { SetRef } from '../controls/control.ts';
import type { SetView } from '../view/model.ts';
import { Frames } from './frames.ts';
import type { Session } from './protocol.ts';
import { Streams } from './streams.ts';

/** What the feed asks about, besides the views. */
export interface Circumstances {
  /** Why the views may be out of date. */
  outOfDate(): string | undefined;
  maySteer(set: SetRef): boolean;
  viewOfLane(lane: SetRef): SetView | undefined;
}

export class Feed {
  /** Feeds that share `streams` are throttled together. */
  constructor(
    private readonly views: () => SetView[],
    private readonly circumstances: Circumstances,
    private readonly streams = new Streams(),
  ) {}

  open(page: Writable, session: Session, selected: SetRef | undefined): void {
    const frames = new Frames(
      selected,
      (set) => this.circumstances.maySteer(set),
      (lane) => this.circumstances.viewOfLane(lane),
    );
    this.streams.open(page, session, () => frames.next(this.views(), this.circumstances.outOfDate() ?? ''));
  }

  changed(): void {
    this.streams.changed();
  }
}
