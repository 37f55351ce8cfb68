/** What people see of a set. It is the commands' JSON output, so a field keeps its name and meaning for good. */
import type {
  Action,
  ApplicationReason,
  Hold,
  PastRelease,
  Phase,
  PinnedSource,
  ReleaseCause,
} from '../../api/rollout.ts';
import type { Control } from '../controls/control.ts';

export type ApplicationState = 'Passed' | 'Updating' | 'Failed' | 'Waiting' | 'Excused' | 'Unselected' | 'Dropped';

export interface ApplicationView {
  name: string;
  /**
   * The step's number, from 1, or -1 if no step selects the Application. Absent if the set has no steps, or no longer
   * generates the Application.
   */
  step?: number;
  state: ApplicationState;
  /** The state in more detail. */
  reason: ApplicationReason | 'DeletionHeld';
  /** The cause, and what a person can do about it. Absent if the reason says it all. */
  message?: string;
  /** What the Application runs: one revision for each source, or none if it has never been synced. */
  revisions: string[];
  /** Argo CD's sync status and health. */
  sync?: string;
  health?: string;
  /** Its destination's name, or else its server. */
  cluster?: string;
  /** The name of the cluster, where the destination gives only its server and the reader may know the name. */
  clusterName?: string;
}

export interface StepView {
  step: number;
  selector: string;
  state: 'Passed' | 'Open' | 'Waiting' | 'Empty';
  total: number;
  passed: number;
  updating: number;
  failed: number;
  maxUpdate: number;
  gates: string[];
  /** Changes when an Application joins or leaves the step. Absent without an ApplicationSetRollout. */
  members?: string;
  startedAt?: string;
  finishedAt?: string;
}

export interface ReleaseView {
  id: number;
  /** From 1, and one more after each abort, rollback and redeploy. Only the current release has it. */
  attempt?: number;
  /** The steps that have been approved in this attempt. */
  approvedSteps?: number[];
  cause: ReleaseCause;
  /** Absent while the release is in flight. */
  outcome?: PastRelease['outcome'];
  /** Why a past release halted. */
  message?: string;
  startedAt: string;
  finishedAt?: string;
  sources: PinnedSource[];
  /** The commits at which the git generators were read. Only the current release has them. */
  generatorSources?: PinnedSource[];
  steps: { step: number; startedAt: string; finishedAt?: string; failedCheck?: string }[];
  actions: Pick<Action, 'action' | 'at' | 'step' | 'application' | 'cluster' | 'by' | 'reason'>[];
}

/** Something that a person can do about the state that the rollout is in. */
export interface Suggestion {
  description: string;
  command: string;
  control: Control;
}

export interface SetView {
  name: string;
  namespace: string;
  /** Tells the set from an earlier or later one with the same name. */
  uid: string;
  /** The ApplicationSet has been deleted. `applications` are those that it has left. */
  setDeleted?: boolean;
  strategy: 'RollingSync' | 'AllAtOnce';
  /** The kind whose status this is read from. Under the stock controller there is only the ApplicationSet. */
  reportedBy: 'ApplicationSetRollout' | 'ApplicationSet';
  /** False while the controller has yet to act on the last change of the set or of the rollout's spec. */
  upToDate: boolean;
  /** Why no controller keeps this status current, if that seems to be so. All that it reports may then be old. */
  unattended?: { reason: string; message: string };
  /** Unknown until a controller has reported on the set. */
  phase: Phase | 'Unknown';
  reason: string;
  message: string;
  since?: string;
  suggestions: Suggestion[];
  /**
   * The requests that the state of the release allows. Such a request may still be refused for its step or Application.
   */
  allowedRequests: Control['action'][];
  /** The open step. */
  step?: number;
  passed: number;
  total: number;
  policy?: string;
  paused: boolean;
  holds: Hold[];
  soakEndsAt?: string;
  heldDeletion?: { token: string; count: number };
  release?: ReleaseView;
  steps: StepView[];
  /** By step, then by name; those outside the steps come last. */
  applications: ApplicationView[];
  /** The names of the Applications that the rollout waits for, the most serious first, at most 20. */
  blockers: string[];
  warnings: { reason: string; message: string }[];
  /** Earlier releases, newest first. */
  history: ReleaseView[];
}
