/**
 * Lets many callers share few calls, without giving any of them an old answer: whoever asks during a call shares the one that
 * begins after it.
 */
export class Coalescer<Answer> {
  private readonly calls = new Map<string, { running: Promise<Answer>; next?: Promise<Answer> }>();

  run(key: string, call: () => Promise<Answer>): Promise<Answer> {
    const current = this.calls.get(key);
    if (!current) return this.start(key, call);
    const startNext = (): Promise<Answer> => this.start(key, call);
    return (current.next ??= current.running.then(startNext, startNext));
  }

  private start(key: string, call: () => Promise<Answer>): Promise<Answer> {
    const entry: { running: Promise<Answer>; next?: Promise<Answer> } = { running: call() };
    this.calls.set(key, entry);
    const end = (): void => void (entry.next ?? this.calls.delete(key));
    entry.running.then(end, end);
    return entry.running;
  }
}
