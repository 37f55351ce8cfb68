/** A value that is read again from time to time, where a watch would cost more than it gives. */
import { pause } from '../../lib/backoff.ts';

export class Polled<T> {
  /** Absent until the first read has ended. */
  value?: T;

  /** `read` must not fail. */
  constructor(
    private readonly read: () => Promise<T>,
    private readonly periodMs: number,
  ) {}

  /** Resolves after the first read, and goes on reading until `stop` is aborted. */
  async start(stop: AbortSignal, onRead: () => void): Promise<void> {
    const refresh = async (): Promise<void> => {
      this.value = await this.read();
      if (!stop.aborted) onRead();
    };
    const repeat = async (): Promise<void> => {
      for (;;) {
        await pause(this.periodMs, stop);
        if (stop.aborted) return;
        await refresh();
      }
    };
    await refresh();
    void repeat();
  }
}
