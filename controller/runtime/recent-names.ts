/** The last few thousand names under which something has happened. Each reader keeps its own position, and needs no registration. */
export class RecentNames {
  private names: string[] = [];
  private dropped = 0;

  constructor(private readonly kept = 4_096) {}

  add(name: string): void {
    if (this.names.push(name) < 2 * this.kept) return;
    this.names = this.names.slice(this.kept);
    this.dropped += this.kept;
  }

  /** `names` is absent if some of them are forgotten. */
  since(position: number): { names?: string[]; position: number } {
    const names = position < this.dropped ? undefined : this.names.slice(position - this.dropped);
    return { names, position: this.dropped + this.names.length };
  }
}
