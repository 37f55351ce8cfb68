/** What the planner carries from one plan to the next, and what it is told each time. */
import type { SyncWindow } from '../api/application.ts';
import type { ApplicationSet } from '../api/applicationset.ts';
import type { RolloutSpec } from '../api/rollout.ts';
import type { Observed } from '../argocd/application/observed.ts';
import type { Clusters } from '../argocd/clusters.ts';
import { SortedMap } from '../lib/sorted-map.ts';
import type { StaleComparisons } from './application/comparison.ts';
import type { RenderResults } from './application/rendering.ts';
import type { TaskResults } from './application/tasks.ts';
import type { SetWideDeletion } from './deletion/dropped.ts';
import type { Neighbours } from './prerequisites/neighbours.ts';
import type { OtherSets } from './release/dependencies.ts';
import { NO_STATE, type RolloutState } from './release/rollout-state.ts';
import type { Snapshots } from './release/snapshot.ts';
import {
  afterResolution,
  NEVER_RESOLVED,
  withEverythingDue,
  withRetryDue,
  type Resolution,
  type SourceState,
} from './release/sources.ts';
import { NO_REMINDERS, type ReminderState } from './reminders.ts';
import type { Member } from './topology/member.ts';
import type { Policy, SetConfig } from './topology/set-config.ts';
import type { SetDiff } from './topology/set-diff.ts';
import type { Candidate } from './transitions/candidate.ts';

/** Only `stored` outlasts the process. Losing the rest costs some work and some time. */
export interface Model {
  stored: RolloutState;
  members: SortedMap<Member>;
  sources: SourceState;
  staleComparisons: StaleComparisons;
  /** The newest revisions, while they are being compared with the release or are held back. */
  candidate?: Candidate;
  /** The release of a set in `dependsOn` that has passed over this set's, and when that was first seen. */
  overtakenBy?: { startedAt: string; seenAt: number };
  reminders: ReminderState;
}

export const EMPTY_MODEL: Model = {
  stored: NO_STATE,
  members: SortedMap.from(),
  sources: NEVER_RESOLVED,
  staleComparisons: SortedMap.from(),
  reminders: NO_REMINDERS,
};

/** What has happened since the plan that gave the model, and does not show in the input. */
export type Change =
  /** The set or its policy was edited, or someone has asked for a refresh of the set. */
  | { is: 'setRefreshed' }
  /** One of Argo CD's Secrets or projects has changed, which may give a source its credentials. */
  | { is: 'argocdChanged' }
  | { is: 'sourcesResolved'; resolution: Resolution };

/** What Argo CD's own objects say. */
export interface ArgoFacts {
  clusters: Clusters;
  windowsOf(project: string): SyncWindow[];
  /** How often Argo CD looks for new commits. It is infinite if Argo CD does not poll. */
  pollMs: number;
  /** The Application CRD has the field `syncPolicy.automated.enabled`. */
  supportsAutomatedEnabled: boolean;
}

/** The rest of what a plan rests on, as it is now. */
export interface PlanInput {
  set: Pick<ApplicationSet, 'metadata'>;
  config: SetConfig;
  policy?: Policy;
  deletionThreshold: number;
  /** What people ask for in the ApplicationSetRollout. */
  spec: RolloutSpec;
  /** The controller has just started, or could not plan the rollout for a while. So the pending requests may be of any age. */
  requestsMayBeOld?: boolean;
  /** The stored status says that the rollback has finished, so a person can have seen that. */
  rollbackWasReported?: boolean;
  /** Whether the admission policy is in force. It is looked up only if a control or the policy calls for that. */
  namesAreChecked?: boolean;
  /** A set that depends on this one wants a release that began after this time. */
  awaitedSince?: number;
  /** Present if this plan is for one of several lanes. All else here is then about that lane alone. */
  lane?: { deletion?: SetWideDeletion; isInOtherLane: (application: string) => boolean };
  /** The set's lanes have so much to write that they take turns. */
  otherLanesAreBusy?: boolean;
  diff: SetDiff;
  /** The git generators were read at the release's commits, and not at the newest. */
  generatorsAreFrozen: boolean;
  /** The Applications that the set owns, or the lane's share of those. */
  children: SortedMap<Observed>;
  argocd: ArgoFacts;
  otherSets: OtherSets;
  neighbours?: Neighbours;
  /** Why the policy's prerequisites can't be kept in this lane. */
  impossibleOrder?: string;
  taskResults: TaskResults;
  renderResults: RenderResults;
  /** Those of the last plan, and all that `snapshotsNeeded` names and that still exist. */
  snapshots: Snapshots;
  /** The Applications for which a write got no answer, and may still land. */
  unconfirmed: ReadonlySet<string>;
  /** How many refreshes may be asked for. */
  refreshes: number;
  /** The most writes of each sort that one plan lists. Later plans list the rest. */
  writeLimit: number;
  now: number;
}

export function applyChange(sources: SourceState, change: Change, now: number): SourceState {
  switch (change.is) {
    case 'setRefreshed':
      return withEverythingDue(sources);
    case 'argocdChanged':
      return withRetryDue(sources);
    case 'sourcesResolved':
      return afterResolution(sources, change.resolution, now);
  }
}
