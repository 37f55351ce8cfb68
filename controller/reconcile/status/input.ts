import type { RolloutSpec, RolloutStatus } from '../../api/rollout.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import type { SortedMap } from '../../lib/sorted-map.ts';
import type { Report } from '../../rollout/status/report.ts';
import type { Member } from '../../rollout/topology/member.ts';
import type { Policy, SetConfig } from '../../rollout/topology/set-config.ts';

/** The input for the status of the ApplicationSet and for the status of its ApplicationSetRollout. */
export interface StatusInput extends Report {
  policy?: Policy;
  /** The generation of the ApplicationSetRollout that the controller has acted on. */
  observedGeneration?: number;
  /** The spec of that generation. For a lane, it lacks the controls of the set. */
  observedSpec?: RolloutSpec;
  /** Whether the API server has verified the names in that spec's notes. */
  namesAreChecked?: boolean;
  /** By name. Absent if the reconcile made no plan. */
  members?: SortedMap<Member>;
  degraded?: RolloutStatus['degraded'];
  children: () => SortedMap<Observed>;
  /** How many Applications the set has. The cost of writing a status grows with this number. */
  size: number;
  /** For a set with lanes, which has no release of its own. */
  revision?: string;
  /** For a set with lanes: whether an Application's lane has yet to be planned, so that its entry in the set's status stands. */
  isUnplanned?: (application: string) => boolean;
  policySteps?: SetConfig['policySteps'];
}
