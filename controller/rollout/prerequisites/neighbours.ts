/** What the planner is told of the Applications that a set's own Applications require, or are required by. */
import type { ApplicationSpec } from '../../api/application.ts';
import type { Prerequisite } from '../../api/policy.ts';
import type { ApplicationReason, Release, RolloutStatus } from '../../api/rollout.ts';
import type { AppState } from '../../api/stored/app-state.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import type { Located } from '../topology/prerequisites.ts';

/** An Application in any set of the namespace, or in none. */
export interface Neighbour extends Located {
  /** Absent if it is generated, and does not exist yet. */
  live?: Observed;
  /** Those of its own set's policy. */
  rules: Prerequisite[];
  /** Absent unless rollingsync rolls it out, in this shard or another. */
  rollout?: NeighboursRollout;
  /** It exists, but its set has dropped it or was deleted, so it takes no more changes. */
  isDropped?: boolean;
  /** It is in no step of our own set, which may be about to write a new spec to it. No stored state says that. */
  awaitsSpec?: boolean;
  /** A commit has added it to our own lane, which must finish its release before it reads that commit. */
  joinsLater?: boolean;
}

/** What its set or lane has stored. */
export interface NeighboursRollout {
  status?: Pick<RolloutStatus, 'release' | 'earlierReleases' | 'history' | 'stages' | 'blockers'>;
  /** The Applications that its status names as waiting for their prerequisites. */
  waiting?: () => Waiting[];
  state?: AppState;
  reason?: ApplicationReason;
  /** The set has changed since. */
  isOutdated: boolean;
  isInOtherSet: boolean;
  /** It has the spec that the generators give at the newest commits, whichever commits its own lane is at. */
  hasNewestSpec?: () => boolean;
  /** The generators fail at the newest commits. At our release's commits they work, and give it another spec than it has. */
  lacksFrozenSpec?: () => boolean;
  /** The spec in its set's template, if the set is in the cache. */
  template?: ApplicationSpec;
}

export interface Waiting {
  application: Neighbour;
  /** That of its step. */
  release: Release;
}

/** An Application that requires another. */
export interface Dependant {
  name: string;
  /** It would be left with nothing that satisfies the rule. */
  isStranded: boolean;
  isDeleting: boolean;
}

export interface Neighbours {
  /** The Applications that the rule requires in one scope, sorted by name. */
  requiredBy(rule: Prerequisite, scope: string): Neighbour[];
  /** By the name of each of these Applications that is required: who requires it. */
  dependantsOf(leaving: Observed[]): ReadonlyMap<string, Dependant[]>;
}
