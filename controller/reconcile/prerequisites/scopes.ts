/** Sorts lists of Applications into a rule's scopes. That goes through the whole list, so it is kept until the list changes. */
import type { Generation } from '../../api/generation.ts';
import type { Prerequisite } from '../../api/policy.ts';
import type { Clusters } from '../../argocd/clusters.ts';
import { clusterOf, requiredByScope, type Located } from '../../rollout/topology/prerequisites.ts';
import type { Listing } from '../world/world.ts';

export type LocatedListing = Listing & Located;

interface Sorted {
  located: LocatedListing[];
  byRule: WeakMap<Prerequisite, Map<string, LocatedListing[]>>;
}

/** Sets share their lists, and each has a `Clusters` of its own. */
const SORTED = new WeakMap<readonly Listing[], WeakMap<Clusters, Sorted>>();
const LISTINGS = new WeakMap<Generation, Listing[]>();

export function listingsOf(generation: Generation, set: string): readonly Listing[] {
  const listings =
    LISTINGS.get(generation) ??
    generation.applications.map(({ application: { metadata, spec } }) => {
      return {
        name: metadata.name,
        labels: metadata.labels ?? {},
        destination: spec.destination,
        deleting: false,
        set,
      };
    });
  LISTINGS.set(generation, listings);
  return listings;
}

export function located(listings: readonly Listing[], clusters: Clusters): LocatedListing[] {
  return sortedOf(listings, clusters).located;
}

export function requiredIn(
  listings: readonly Listing[],
  rule: Prerequisite,
  scope: string,
  clusters: Clusters,
): LocatedListing[] {
  const sorted = sortedOf(listings, clusters);
  const scopes = sorted.byRule.get(rule) ?? requiredByScope(rule, sorted.located);
  sorted.byRule.set(rule, scopes);
  return scopes.get(scope) ?? [];
}

/** What a set generates, and what exists. */
export interface Lists {
  generated: readonly Listing[];
  live: readonly Listing[];
}

/** Sorted by name. What exists counts as it is, and not as it is generated. */
export function requiredAmong(lists: Lists, rule: Prerequisite, scope: string, clusters: Clusters): LocatedListing[] {
  const all = [...requiredIn(lists.generated, rule, scope, clusters), ...requiredIn(lists.live, rule, scope, clusters)];
  if (all.every(({ name }) => name === all[0]?.name)) return all.slice(-1);
  return [...new Map(all.map((one) => [one.name, one])).values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

function sortedOf(listings: readonly Listing[], clusters: Clusters): Sorted {
  const byClusters = SORTED.get(listings) ?? new WeakMap<Clusters, Sorted>();
  const known = byClusters.get(clusters);
  if (known) return known;
  const all = listings.map((one) => ({ ...one, cluster: clusterOf(one.destination, clusters) }));
  const sorted = { located: all, byRule: new WeakMap() };
  SORTED.set(listings, byClusters.set(clusters, sorted));
  return sorted;
}
