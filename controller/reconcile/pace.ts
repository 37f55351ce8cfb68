/** The API server gives a request up after a minute. */
const LANDING_MS = 65_000;
const RECHECK_MS = 2_000;

/** When one status is written: news at once, and mere progress at a rate that falls with its cost. */
export class Pace {
  private at = -Infinity;
  private news = '';
  private failedAt = -Infinity;

  isNews(news: string): boolean {
    return news !== this.news;
  }

  /** When the next look is due, or nothing if it is due now. */
  defer(news: string, intervalMs: number, now: number): number | undefined {
    if (news === this.news && now < this.at + intervalMs) return this.at + intervalMs;
    [this.at, this.news] = [now, news];
    return undefined;
  }

  succeeded(): void {
    this.failedAt = -Infinity;
  }

  failed(now: number): void {
    this.failedAt = now;
  }

  /** Makes news of whatever comes next. */
  forget(): void {
    this.news = '';
  }

  /** Until another has succeeded, a write that failed may still land, with words that are no longer true. */
  recheckAt(now: number): number {
    return now < this.failedAt + LANDING_MS ? now + RECHECK_MS : Infinity;
  }
}
