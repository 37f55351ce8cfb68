import { LATE_WRITE_MS, wasRefused } from '../../kube/api.ts';

const RECHECK_MS = 2_000;

/**
 * Decides when a status is written: at once if its headline (such as the phase) has changed, and otherwise at most once
 * per interval.
 */
export class StatusThrottle {
  private writtenAt = -Infinity;
  private headline = '';
  private failedAt = -Infinity;
  private writeIsWaiting = false;
  /** The background write, while one is running. The promise never rejects. */
  writing?: Promise<void>;

  /** `wake` is called when the write ends, if it has failed or another write has had to wait for it. */
  inBackground(write: Promise<void>, wake: (failed: boolean) => void): void {
    const end = (failed: boolean): void => {
      this.writing = undefined;
      if (failed || this.writeIsWaiting) wake(failed);
    };
    this.writeIsWaiting = false;
    this.writing = write.then(
      () => end(false),
      () => end(true),
    );
  }

  /** Whether a write must wait for the background write. If so, `wake` is called when the background write ends. */
  mustWait(): boolean {
    this.writeIsWaiting = this.writing !== undefined;
    return this.writeIsWaiting;
  }

  isUrgent(headline: string): boolean {
    return headline !== this.headline;
  }

  /**
   * Returns the time at which to ask again, or undefined if the write is due now. That time is not very soon, since asking takes a
   * reconcile, and in a running rollout the next change is likely to bring one anyway.
   */
  defer(headline: string, intervalMs: number, now: number): number | undefined {
    if (headline === this.headline && now < this.writtenAt + intervalMs)
      return Math.max(this.writtenAt + intervalMs, now + Math.floor(intervalMs / 2));
    [this.writtenAt, this.headline] = [now, headline];
    return undefined;
  }

  succeeded(): void {
    this.failedAt = -Infinity;
  }

  failed(error: unknown, now: number): void {
    if (!wasRefused(error)) this.failedAt = now;
  }

  /** Makes the next write urgent, whatever it says. */
  forget(): void {
    this.headline = '';
  }

  /**
   * When to check the status again. Until a later write succeeds, a write that got no response may still be applied,
   * and store a status that is out of date.
   */
  recheckAt(now: number): number {
    return now < this.failedAt + LATE_WRITE_MS ? now + RECHECK_MS : Infinity;
  }
}
