/** A spec's fingerprint and one revision for each of its sources. Together they decide what an Application runs. */
import type { SortedMap } from '../../lib/sorted-map.ts';
export type Version = string;

/**
 * What the controller has seen of an Application and can no longer read from it, since Argo CD keeps only the last
 * operation and the last comparison. Only `rollout/application/reducer.ts` changes this state.
 *
 * Most changes are stored a moment late, so a crash can lose the newest changes. That may cost time, but must never
 * open a gate. A "release" below is a release's key, and times are in milliseconds.
 */
export interface AppState {
  /** The fingerprint of the spec that the release has for the Application. */
  wantedSpec: string;
  /**
   * The step in which the status last showed the Application. If the Application moved there from another step,
   * `releaseOnArrival` is the release that it had already been given. Having that release does not mean that the new
   * step has begun.
   */
  place?: { step: number; releaseOnArrival?: string };
  /**
   * In a step with waves: how many of the `of` Applications or label values went before this one when the release reached its
   * stage. It lasts for the release, so an Application that joins or leaves moves no other to another wave.
   */
  rank?: { before: number; of: number };
  /** How far the controller has read the Application's operations, so that each operation counts only once. */
  seen: {
    /** The first characters of the Application's uid. */
    uid?: string;
    /** The mark of the last finished operation, and the id of the last history entry. */
    operation?: string;
    history?: number;
    /** An operation happened while the Application was invalid, so there was no wanted version to compare it with. */
    skipped?: true;
  };
  /** The last full sync. If a partial sync follows a failed sync, the failure stays and its version is cleared. */
  lastSync?: { is: 'succeeded'; version: Version } | { is: 'failed'; release: string; version?: Version };
  /**
   * Why the Application needs a full sync even if Argo CD reports Synced.
   * - `incomplete`: only some resources were synced, or a person has asked for a retry.
   * - `recreated`: the Application was deleted and created again during a release. Its old workloads may look fine.
   * - `proof`: a sync must show that the release's own revision works. The next release clears this.
   */
  resync?: 'incomplete' | 'recreated' | 'proof';
  /**
   * `respected`: a person synced the Application to another version while the release wanted `wanted`. The controller
   * leaves the Application alone until the wanted version changes.
   * `overruled`: a promotion has overruled that sync, so the Application may get the release a second time.
   */
  manualSync?: { is: 'respected'; wanted: Version } | { is: 'overruled' };
  /** The version at which Argo CD last reported the Application as Synced. */
  inSync?: { version: Version; sinceLastOperation: boolean };
  /**
   * What a failed or a partial sync has left, until a full sync succeeds or Argo CD reports Synced. `whole` is the last
   * version that was reported Synced before it, and `partly` is the version of which some resources may have been applied
   * since. `earlier` has the same for the last few syncs before that one.
   */
  remains?: { whole?: Version; partly?: Version; earlier?: Version[] };
  /**
   * The version at which the Application has passed.
   * - `exact`: that very version was synced, or reported as Synced.
   * - `laterRevision`: Argo CD reported Synced at a newer commit. That commit may be a revert, so the release's own
   *   revision may never have run here.
   * - `lapsed`: the Application had passed as `laterRevision`, and was synced again after the release was complete. It
   *   no longer counts as passed, and the release's own revision still may never have run here.
   */
  pass?: { is: 'exact' | 'laterRevision'; version: Version } | { is: 'lapsed' };
  /** A spec or sync from the controller has gone wrong, and the Application has neither passed nor recovered since. */
  broken?: true;
  /** The Application's stage waits for the Application even after the release is complete. */
  catchingUp?: true;
  /**
   * Digests of the resources that the last full sync should have pruned, but skipped. Another sync would skip them too.
   */
  neverPruned?: string[];
  /**
   * What is known of a version's manifests: that they would `change` the Application, or that they are `empty`. It is stored so
   * that the status stays the same when the controller restarts.
   */
  manifests?: { is: 'change' | 'empty'; version: Version };
  /** The version that a person approved under an earlier release, while `release.earlierApprovals` has that approval. */
  approved?: Version;
  /**
   * What the release does to the Application, as far as that was needed to judge a commit after the release had gone wrong.
   * - `none`: the release does not change the Application, or the Application joined after the release was stopped.
   * - `change`: the release changes it, or would have. The later version `sameAs` has the same manifests as the release.
   * - `unrenderable`: Argo CD could not compare the Application with the release when that was stopped.
   */
  releaseEffect?: { is: 'none' | 'unrenderable' } | { is: 'change'; sameAs: Version };
  /**
   * Set while the set has a spec for the Application that it does not run yet. Applications that require this one wait for it, if their
   * own release is no older.
   */
  pendingSpec?: SpecChange;
  /** What `pendingSpec` was when the Application last took a new spec. A rollback makes that change pending again. */
  takenSpec?: SpecChange;
  /**
   * Identifies the change that it waits for a required Application to take, or, with a comma between them, both changes of lanes that
   * wait for each other. It is stored so that the status stays the same when the controller restarts.
   */
  awaitedChange?: string;
  /** The time from which the policy's `deadline` is counted. */
  deadlineFrom?: number;
  /** The last change, as `changeOf` names it, that has been through its stage's soak and checks. */
  verified?: string;
  /** Since when the Application has been Healthy with a change that is not yet verified. */
  soak?: { change: string; since: number };
}

/** The set has moved on from the spec with the fingerprint `from`, and did so no earlier than `since`. */
export interface SpecChange {
  from?: string;
  since: number;
}

/** The state of each Application, by its name. */
export type Ledger = SortedMap<AppState>;
