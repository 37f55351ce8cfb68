import type { Generation } from '../../api/generation.ts';
import type { Clusters } from '../../argocd/clusters.ts';
import { areSame } from '../../lib/json.ts';
import { impossibleOrders } from '../../rollout/topology/prerequisites.ts';
import type { SetConfig } from '../../rollout/topology/set-config.ts';
import { stepOf } from '../../rollout/topology/steps.ts';
import { listingsOf, located } from './scopes.ts';

const FOUND = new WeakMap<Generation, { inputs: unknown[]; problems: ReturnType<typeof impossibleOrders> }>();

/** Where the lanes' Applications are. `version` changes when one moves. */
export interface Placement {
  version: number;
  laneOf(application: string): string | undefined;
}

/** Why the prerequisites among a set's own Applications can't be kept, by lane. All of its lanes share the answer. */
export function impossibleOrdersIn(
  generation: Generation,
  config: SetConfig,
  clusters: Clusters,
  placement?: Placement,
): ReturnType<typeof impossibleOrders> | undefined {
  const rules = config.policy?.prerequisites;
  if (!rules?.length) return undefined;
  const inputs = [config, clusters, placement, placement?.version];
  const known = FOUND.get(generation);
  if (known && areSame(inputs, known.inputs)) return known.problems;
  const applications = located(listingsOf(generation, config.owner.name), clusters).map((one) => ({
    ...one,
    lane: placement?.laneOf(one.name),
    step: stepOf(config.steps, one.labels),
  }));
  const problems = impossibleOrders(rules, applications);
  FOUND.set(generation, { inputs, problems });
  return problems;
}
