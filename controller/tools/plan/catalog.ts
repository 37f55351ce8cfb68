/** The sets and policies that there would be once the files are applied: the files' own, and then the cluster's. */
import type { ApplicationSet } from '../../api/applicationset.ts';
import { checkPolicy } from '../../api/policy-schema.ts';
import { POLICY_ANNOTATION, type RolloutPolicy } from '../../api/policy.ts';
import { takesPolicySteps, withPolicySteps } from '../../rollout/topology/steps.ts';
import type { LiveCluster } from './live-cluster.ts';

export interface PolicyRef {
  namespace: string;
  name: string;
}

interface Contents {
  sets: ApplicationSet[];
  /** The names of the sets in the files that can't be read. */
  unreadable: string[];
  policies: RolloutPolicy[];
  argocdNamespace: string;
  defaultPolicy?: string;
  cluster?: LiveCluster;
}

export class Catalog {
  constructor(readonly contents: Contents) {}

  /** The sets in a namespace, by name. `complete` is false if the cluster's sets could not be listed. */
  async setsIn(namespace: string): Promise<{ sets: Map<string, ApplicationSet>; complete: boolean }> {
    const live = await this.contents.cluster?.setsIn(namespace);
    const filed = this.contents.sets.filter(({ metadata }) => metadata.namespace === namespace);
    const sets = new Map([...(live ?? []), ...filed].map((set) => [set.metadata.name, set]));
    return { sets, complete: live !== undefined };
  }

  policyRefOf(set: ApplicationSet): PolicyRef | undefined {
    const { defaultPolicy, cluster, argocdNamespace } = this.contents;
    const own = set.metadata.annotations?.[POLICY_ANNOTATION];
    const name = own || defaultPolicy || cluster?.defaultPolicyOf(set);
    return name ? { name, namespace: (own && set.metadata.namespace) || argocdNamespace } : undefined;
  }

  filedPolicy({ namespace, name }: PolicyRef): RolloutPolicy | undefined {
    return this.contents.policies.findLast(
      ({ metadata }) => metadata.name === name && metadata.namespace === namespace,
    );
  }

  /** The set with its policy's steps, if it has none of its own and the policy is valid. */
  async withSteps(set: ApplicationSet): Promise<ApplicationSet> {
    const ref = takesPolicySteps(set.spec) ? this.policyRefOf(set) : undefined;
    const policy = ref && (await this.policy(ref));
    return policy && checkPolicy(policy).length === 0 ? withPolicySteps(set, policy.spec?.rollingSync?.steps) : set;
  }

  async policy(ref: PolicyRef): Promise<RolloutPolicy | undefined> {
    return this.filedPolicy(ref) ?? (await this.contents.cluster?.policy(ref.namespace, ref.name));
  }
}
