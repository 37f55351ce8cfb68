/** Keeps every open page up to date. Updates are throttled, so that a large, busy set can't make them more frequent. */
import type { Writable } from 'node:stream';
import { HEARTBEAT_MS, type Frame, type Session } from './protocol.ts';

const SHORTEST_PAUSE_MS = 150;
/** After building frames, the streams pause this many times as long as building them took. */
export const PAUSE_FACTOR = 4;

/** Returns undefined if the page is up to date. */
type NextFrame = () => Frame | undefined;

export class Streams {
  private readonly pages = new Map<Writable, NextFrame>();
  private timer?: NodeJS.Timeout;
  private pauseMs = SHORTEST_PAUSE_MS;

  open(page: Writable, session: Session, next: NextFrame): void {
    send(page, { ...next(), session });
    this.pages.set(page, next);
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
    for (const [page, next] of this.pages) {
      // A page that is behind gets one frame for all that it has missed, once it has caught up.
      if (page.writableNeedDrain || page.writableEnded) continue;
      try {
        send(page, next() ?? {});
      } catch {
        // One set's view must not end every stream. The page connects again, and that call fails with the error.
        page.destroy();
      }
    }
    const pauseMs = PAUSE_FACTOR * (performance.now() - startedAt);
    this.pauseMs = Math.min(Math.max(SHORTEST_PAUSE_MS, pauseMs), HEARTBEAT_MS);
  }
}

function send(page: Writable, frame: Frame): void {
  page.write(`${JSON.stringify(frame)}\n`);
}
