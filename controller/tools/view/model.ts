/** What people see of a set. It is the commands' JSON output, so a field keeps its name and meaning for good. */
import type { StepDiff } from '../../api/diff.ts';
import type { Problem } from '../../api/reasons.ts';
import type { RevisionInfo } from '../../api/revision-info.ts';
import type {
  Action,
  ApproverCount,
  HeldBack,
  ApplicationReason,
  Hold,
  PastRelease,
  Pause,
  Phase,
  PinnedSource,
  ReleaseCause,
  RolloutStatus,
} from '../../api/rollout.ts';
import type { Control } from '../controls/control.ts';

export type ApplicationState = 'Passed' | 'Updating' | 'Failed' | 'Waiting' | 'Excused' | 'Unselected' | 'Dropped';

/** Three separate facts: where an Application stands in the release, what it runs, and how healthy it is now. */
export interface ApplicationView {
  name: string;
  /** Its lane, if the set has lanes. `release` and `runsRelease` are then about that lane's releases. */
  lane?: string;
  /**
   * The step's number, from 1, or -1 if no step selects the Application. Absent if the set has no steps, or no longer
   * generates the Application.
   */
  step?: number;

  /** Where it stands in the release. An Application that has passed keeps that state if it turns Degraded later. */
  state: ApplicationState;
  /** The state in more detail. */
  reason: ApplicationReason | 'DeletionHeld' | 'NoLongerGenerated';
  /** The cause, and what a person can do about it. Absent if the reason says it all. */
  message?: string;
  /** For a blocker with the reason `PrerequisiteFailed`: the required Application at the end of the chain. */
  failedPrerequisite?: string;

  /** What it runs: for each source, the last revision that was in place as a whole. Empty if none is known. */
  revisions: string[];
  /** The revisions of a later sync that is running or has failed, and that may have changed some of its resources. */
  partlyApplied?: string[];
  /** The same for the last few failed syncs before that one, oldest first. */
  partlyAppliedEarlier?: string[][];
  /** While several releases are in flight: the one that its step is on. `state` and `runsRelease` are about that release. */
  release?: number;
  /** It is known to run the release that its step is on, both its spec and its revisions. Absent if there is no release. */
  runsRelease?: boolean;
  /** It runs the release's manifests, but `revisions` has another commit, which does not change them. */
  atOtherRevision?: true;
  /** While a stopped release holds newer revisions back: those at which it has the same manifests as in that release. */
  unchangedAt?: string[];

  /** How it is now: Argo CD's sync status and health, and the gravest thing that is wrong. */
  sync?: string;
  health?: string;
  problem?: Problem;

  /** Its destination's name, or else its server. */
  cluster?: string;
  /** The name of the cluster, where the destination gives only its server and the reader may know the name. */
  clusterName?: string;
}

export interface StepView {
  step: number;
  selector: string;
  /** What it runs: the newest release that it has begun or passed, or the release that a rollback returned it to. */
  release?: number;
  /** The release that it works on or is offered. Its state, counts, times and approval are about this release. */
  onRelease?: number;
  /** The release that `rollback --to` would stop, if this is the first step that returns. */
  rollbackStops?: number;
  /** Only under `onNewRelease: Pipeline`: the releases that it may take next, newest first. */
  queued?: number[];
  /**
   * `Excused`: the release went on although none of the step's Applications had passed. `Stopped`: an abort or a rollback
   * came before the step had passed.
   */
  state: 'Passed' | 'Open' | 'Waiting' | 'Empty' | 'Excused' | 'Stopped' | 'RolledBack';
  total: number;
  passed: number;
  updating: number;
  failed: number;
  /** How many of its Applications have a `problem`. */
  unhealthy: number;
  maxUpdate: number;
  gates: string[];
  /** If it has several waves: how many, and while it is open, the one whose turn it is. */
  waves?: number;
  wave?: number;
  /** Of a step that a person must open. `Void`: it was approved, and an Application has joined or left it since. */
  approval?: 'Needed' | 'Given' | 'Void';
  /** If only certain people may approve it: who, and who has. The step needs every entry. */
  approvers?: ApproverCount[];
  /** Changes when an Application joins or leaves the step. Absent without an ApplicationSetRollout. */
  members?: string;
  startedAt?: string;
  finishedAt?: string;
  /** When an abort or a rollback ended the step, if it had begun and not finished. */
  stoppedAt?: string;
}

/** The first few sources of a release have a subject, an author and a link, once the controller has fetched them. */
export type SourceView = PinnedSource & RevisionInfo;

export interface ReleaseView {
  id: number;
  /** From 1, and one more after each abort, rollback and redeploy. Only a release in flight has it. */
  attempt?: number;
  /** The steps whose approval is in force. */
  approvedSteps?: number[];
  /** The steps that have passed it. Absent if the release is not stored. */
  passedSteps?: number[];
  /** The steps that work on it or are offered it. Only a release in flight has them. */
  onSteps?: number[];
  /** Where it stands, while other releases are in flight too. */
  verdict?: { phase: Phase; reason: string; message: string; step?: number };
  /** The requests that its state allows. Only a release in flight has them. */
  allowedRequests?: Control['action'][];
  /** It may hold a change that was rolled back, so the first step from this one on that it changes needs an approval. */
  approvalFrom?: number;
  /** Why, unless a rollback or an abort is the cause. */
  approvalCause?: 'SplitIntoLanes';
  /** The release that `rollback --to` returns its steps to, while that rollback is in force. */
  returnsTo?: number;
  cause: ReleaseCause;
  /** Absent while the release is in flight. */
  outcome?: PastRelease['outcome'];
  /** Why a past release halted. */
  message?: string;
  startedAt: string;
  finishedAt?: string;
  /** When it had passed every step. A release that is rolled back later keeps this time. */
  completedAt?: string;
  /** When it was aborted, or its rollback began. */
  stoppedAt?: string;
  sources: SourceView[];
  /** The commits at which the git generators were read. Only a release in flight has them. */
  generatorSources?: PinnedSource[];
  steps: { step: number; startedAt: string; finishedAt?: string; failedCheck?: string }[];
  actions: Pick<
    Action,
    | 'action'
    | 'at'
    | 'step'
    | 'to'
    | 'application'
    | 'cluster'
    | 'by'
    | 'verified'
    | 'via'
    | 'reason'
    | 'givenFor'
    | 'withdrawn'
  >[];
  /** Something newer that is not rolled out, since it would bring the stopped change back. Only the current release has it. */
  heldBack?: HeldBack;
  /** With `pinRevisions`: newer revisions that change no manifest. Only a release in flight has them. */
  unchangedAt?: string[];
  /** The failed Applications that it went on without, under `maxFailures`. */
  tolerated?: string[];
  /** How many older actions are no longer stored. */
  omittedActions?: number;
}

/** A release whose specs and revisions the cluster still holds. It may be older than any in the history. */
export interface StoredReleaseView extends RevisionInfo {
  id: number;
  startedAt: string;
  /** That of its first source. */
  revision?: string;
  passedSteps: number[];
  /** Those of `passedSteps` in which it never ran, since their Applications were left out. */
  untriedSteps?: number[];
  /** Each value of `--step` with which `rollback --to` can return to it. */
  returnableFrom: number[];
}

/** Something that a person can do about the state that the rollout is in. */
export interface Suggestion {
  description: string;
  command: string;
  /** What the control lets through that has failed or was never tried. */
  caution?: string;
  /** What to look at before running `command`. */
  review?: { description: string; command: string };
  /** The lane that `control` is for. Absent if it is for the whole set, which it may be in a lane's view too. */
  lane?: string;
  control: Control;
}

/** A step's diff, and where it comes from. */
export interface ShownDiff extends StepDiff {
  step: number;
  source: 'Stored' | 'Rendered';
  /** Applications have left or joined the step since it took the release. The diff is of those that it had then. */
  earlierMembers?: true;
}

/** Why a step's diff can't be shown. Only `Pending` passes by itself. */
export interface MissingDiff {
  step: number;
  reason: 'Pending' | 'NotStored' | 'NotKept' | 'NotOffered' | 'Forbidden' | 'NoCRD' | 'DiffNotStored' | 'Replaced';
  message: string;
}

export type DiffLookup = ShownDiff | MissingDiff;

export interface LaneStepView extends Pick<
  StepView,
  'step' | 'state' | 'release' | 'queued' | 'total' | 'passed' | 'updating' | 'failed' | 'unhealthy' | 'waves' | 'wave'
> {
  /** Of an open step, while the lane has several releases in flight: the phase of the release that the step is on. */
  phase?: Phase;
}

/** One lane in its set's view. The fields mean what they do in the lane's own view. */
export interface LaneView extends Pick<
  SetView,
  | 'phase'
  | 'reason'
  | 'message'
  | 'since'
  | 'step'
  | 'paused'
  | 'pausedBy'
  | 'passed'
  | 'total'
  | 'unhealthy'
  | 'upToDate'
> {
  name: string;
  /** The number of its newest release. Each lane counts its own. */
  release?: number;
  /** The revision that says most about that release. */
  revision?: string;
  /** Its own holds, without the set's. */
  holds: SetView['holds'];
  steps: LaneStepView[];
}

/** A set, or one lane of a set. A set with lanes has no release of its own, and its steps and counts are sums over the lanes. */
export interface SetView {
  /** The set's name, also in the view of a lane. */
  name: string;
  namespace: string;
  /** Present in the view of one lane. The releases, steps and Applications are then that lane's. */
  lane?: string;
  /** Tells the set from an earlier or later one with the same name. */
  uid: string;
  /** The ApplicationSet has been deleted. `applications` are those that it has left. */
  setDeleted?: boolean;
  strategy: 'RollingSync' | 'AllAtOnce';
  /** The kind whose status this is read from. Under the stock controller there is only the ApplicationSet. A lane has its set's value. */
  reportedBy: 'ApplicationSetRollout' | 'ApplicationSet';
  /** False while the controller has yet to act on the last change of the set or of the rollout's spec. */
  upToDate: boolean;
  /** Only a control is pending, and the controller can't take it up until the cause of the halt is fixed. */
  controlsBlocked?: true;
  /** The generation of the ApplicationSetRollout, or of the LaneRollout, that the controller has acted on. */
  observedGeneration?: number;
  /** Why no controller keeps this status current, if that seems to be so. All that it reports may then be old. */
  unattended?: { reason: string; message: string };
  /** Unknown until a controller has reported on the set. */
  phase: Phase | 'Unknown';
  reason: string;
  message: string;
  since?: string;
  suggestions: Suggestion[];
  /**
   * The requests that the state of the newest release allows. Such a request may still be refused for its step or Application.
   */
  allowedRequests: Control['action'][];
  /** The open step. */
  step?: number;
  passed: number;
  total: number;
  /** How many Applications have a `problem`, whatever the phase is. */
  unhealthy: number;
  policy?: string;
  paused: boolean;
  pause?: Pause;
  /** In the view of a lane: whose spec asks for a pause. Each is resumed by itself. */
  pausedBy?: ('Set' | 'Lane')[];
  /** In the view of a lane, the lane's own holds have `lane`, and the others are the set's. */
  holds: (Hold & { lane?: string })[];
  soakEndsAt?: string;
  heldDeletion?: { token: string; count: number; applications: string[] };
  /** The newest release. */
  release?: ReleaseView;
  /** The older releases that are still in flight, newest first. Absent if there are none. */
  earlierReleases?: ReleaseView[];
  /** Newest first. */
  storedReleases?: StoredReleaseView[];
  /** Present in the view of a set that has lanes: the labels, how many lanes are in each phase, and which one `message` is about. */
  laneSummary?: RolloutStatus['lanes'];
  /** The lanes that need attention come first. Absent without `laneSummary`, and if the lanes have not been read. */
  lanes?: LaneView[];
  steps: StepView[];
  /** By step, then by name; those outside the steps come last. */
  applications: ApplicationView[];
  /** The names of the Applications that the rollout waits for, the most serious first, at most 20. */
  blockers: string[];
  warnings: { reason: string; message: string }[];
  /** The releases that are no longer in flight, newest first. */
  history: ReleaseView[];
}
