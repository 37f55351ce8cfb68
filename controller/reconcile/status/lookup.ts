/** A notification waits this long for a detail, counted from when the detail was asked for. */
const NOTICE_WAIT_MS = 3_000;

/** A detail for people that is being read in the background. No reconcile waits for it, and a notification only briefly. */
export class Lookup {
  running = true;
  /** Resolves when the work has ended, or after `NOTICE_WAIT_MS`. */
  readonly doneOrLate: Promise<void>;

  constructor(work: Promise<void>) {
    this.doneOrLate = new Promise((resolve) => {
      const timer = setTimeout(resolve, NOTICE_WAIT_MS);
      const end = (): void => {
        this.running = false;
        clearTimeout(timer);
        resolve();
      };
      work.then(end, end);
    });
  }
}
