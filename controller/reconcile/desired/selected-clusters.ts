import type { ApplicationSet } from '../../api/applicationset.ts';
import type { LabelSelector, Secret } from '../../api/kubernetes.ts';
import { selectsSecret, type ClustersSpec } from '../../generate/generators/clusters.ts';
import { declaredWithin, entriesOf } from '../../generate/generators/entries.ts';
import { SortedMap } from '../../lib/sorted-map.ts';

/** Tells whether a cluster Secret that a set's generators select has changed since this was made. */
export class SelectedClusters {
  private readonly selectors: (LabelSelector | undefined)[];
  private seen = SortedMap.from<Secret>();
  private changed = false;

  constructor(
    set: ApplicationSet,
    private readonly secrets: () => SortedMap<Secret>,
  ) {
    this.selectors = declaredWithin(entriesOf(set)).flatMap(({ kind, spec }) => {
      if (kind === 'clusterDecisionResource') return [undefined];
      const { selector } = spec as ClustersSpec;
      // A matrix renders its second generator, whose selector may then select any cluster.
      return kind === 'clusters' ? [JSON.stringify(selector ?? {}).includes('{{') ? undefined : selector] : [];
    });
    if (this.selectors.length > 0) this.seen = secrets();
  }

  haveChanged(): boolean {
    if (this.changed || this.selectors.length === 0) return this.changed;
    const [before, now] = [this.seen, this.secrets()];
    this.seen = now;
    const isSelected = (name: string): boolean => this.selects(before.get(name)) || this.selects(now.get(name));
    return (this.changed = now.changedSince(before).some(isSelected));
  }

  private selects(secret: Secret | undefined): boolean {
    try {
      return secret !== undefined && this.selectors.some((selector) => selectsSecret(selector, 'selector')(secret));
    } catch {
      // The generator reports what is wrong with its selector.
      return true;
    }
  }
}
