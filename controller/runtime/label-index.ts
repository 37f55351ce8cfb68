import { hasLabels } from '../api/selector.ts';
import type { Observed } from '../argocd/application/observed.ts';
import { canonical } from '../lib/json.ts';
import { sameJson } from '../lib/merge-patch.ts';
import type { ApplicationIndex, Listing } from '../reconcile/world/world.ts';

export interface Indexed {
  namespace: string;
  listing: Listing;
  observed: Observed | undefined;
  /** In place of `observed`, for an Application that is not in one of our sets, but is required by one that is. */
  foreign?: Observed;
}

interface Selection {
  namespace: string;
  labels: Record<string, string>;
  members: Map<string, Listing>;
  list?: Listing[];
  /** The members that may lack an `Observed`. Present once someone has asked for its Applications to be observed. */
  unread?: Set<string>;
  loading?: Promise<void>;
}

export interface IndexSource {
  all(): Iterable<Indexed>;
  get(namespace: string, name: string): Indexed | undefined;
  /** Asks the API server. */
  read(namespace: string, name: string): Promise<Observed | undefined>;
  setsIn: ApplicationIndex['setsIn'];
}

/** Keeps the Applications of each selector that has been asked for. Without prerequisites, there is none. */
export class LabelIndex implements ApplicationIndex {
  private readonly selections = new Map<string, Selection>();

  constructor(private readonly source: IndexSource) {}

  matching(namespace: string, labels: Record<string, string>): readonly Listing[] {
    const selection = this.selectionOf(namespace, labels);
    return (selection.list ??= [...selection.members.values()]);
  }

  observe(namespace: string, labels: Record<string, string>): Promise<void> {
    const selection = this.selectionOf(namespace, labels);
    const unread = (selection.unread ??= new Set(selection.members.keys()));
    if (unread.size > 0)
      selection.loading ??= this.read(namespace, unread).finally(() => (selection.loading = undefined));
    return selection.loading ?? Promise.resolve();
  }

  observed(namespace: string, name: string): Observed | undefined {
    const { observed, foreign } = this.source.get(namespace, name) ?? {};
    return observed ?? foreign;
  }

  setsIn(namespace: string): string[] {
    return this.source.setsIn(namespace);
  }

  isObserved(namespace: string, labels: Record<string, string>): boolean {
    for (const one of this.selections.values())
      if (one.unread && one.namespace === namespace && hasLabels(labels, one.labels)) return true;
    return false;
  }

  update(namespace: string, previous: Listing | undefined, next: Listing | undefined): void {
    for (const selection of previous === next ? [] : this.selections.values()) {
      if (selection.namespace !== namespace) continue;
      const left = previous !== undefined && selection.members.delete(previous.name);
      const joins = next !== undefined && hasLabels(next.labels, selection.labels);
      if (joins) selection.members.set(next.name, next);
      if (left || joins) selection.list = undefined;
    }
  }

  /** A list of all Applications takes a while, so it can bring an entry that was made before anyone asked to observe it. */
  noteEntry({ namespace, listing, observed, foreign }: Indexed): void {
    if (observed ?? foreign) return;
    for (const one of this.selections.values())
      if (one.namespace === namespace && one.members.has(listing.name)) one.unread?.add(listing.name);
  }

  private async read(namespace: string, unread: Set<string>): Promise<void> {
    const readOne = async (name: string): Promise<void> => {
      const entry = this.source.get(namespace, name);
      if (entry && !entry.observed) entry.foreign ??= await this.source.read(namespace, name);
      // An entry that has replaced it meanwhile is looked at in the next round.
      if (this.source.get(namespace, name) === entry) unread.delete(name);
    };
    while (unread.size > 0) await Promise.all([...unread].map(readOne));
  }

  private selectionOf(namespace: string, labels: Record<string, string>): Selection {
    const key = canonical([namespace, labels]);
    const known = this.selections.get(key);
    if (known) return known;
    const members = new Map<string, Listing>();
    for (const one of this.source.all())
      if (one.namespace === namespace && hasLabels(one.listing.labels, labels))
        members.set(one.listing.name, one.listing);
    const selection = { namespace, labels, members };
    this.selections.set(key, selection);
    return selection;
  }
}

/** A listing stays the same object until it changes. */
export function reusing(listing: Listing, previous: Listing | undefined): Listing {
  return previous && sameJson(listing, previous) ? previous : listing;
}
