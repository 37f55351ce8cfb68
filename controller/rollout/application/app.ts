/** An Application as the planner sees it: what it should run, what is known of it, and how far it has come. */
import type { AppState, Version } from '../../api/stored/app-state.ts';
import { pinnedVersion, type Observed } from '../../argocd/application/observed.ts';
import type { Target } from '../../argocd/application/target.ts';
import type { SortedMap } from '../../lib/sorted-map.ts';
import type { TargetRelease } from '../release/release.ts';
import type { Member } from '../topology/member.ts';
import { reduce, type AppEvent } from './reducer.ts';

/** What an Application should run now: its stage's release or, in a rollback, what it ran before that release. */
export interface Goal extends Omit<Target, 'metadata' | 'patch'> {
  direction: 'forward' | 'back';
  version: Version;
  /** What a sync pins, where that is not the version's own revisions. */
  pins?: string[];
  /** It is a stored release's. Unlike what the Application ran before, it may have the manifests that are in place. */
  stored?: true;
}

/** How far an existing Application is from its goal, whether or not its turn has come. */
export type LiveProgress =
  /** It is being deleted, and is created again afterwards. */
  | 'deleting'
  /** Its spec is not the goal's, or is pinned to something else. */
  | 'needsSpec'
  /** Argo CD's last comparison says nothing about the goal. */
  | 'needsComparison'
  /** Argo CD's last comparison may be older than the last operation. */
  | 'settling'
  /** Argo CD was asked for a comparison, and could not make one. */
  | 'uncomparable'
  /** It has the goal's spec, and needs a sync. */
  | 'needsSync'
  /** The sync that it needs would prune every resource. */
  | 'wouldPruneAll'
  /** An operation is running. */
  | 'syncing'
  /** Resources with immutable fields are being recreated. */
  | 'recreating'
  /** The workloads that use the configuration which its sync changed have yet to be restarted. */
  | 'restarting'
  /** Its sync to the goal has failed. Argo CD may still be retrying. */
  | 'syncFailed'
  /** A person has synced it to something else, so it is left alone. */
  | 'syncedByHand'
  /** It has had its sync, and still differs. */
  | 'outOfSync'
  /** It has the goal, and is not Healthy. */
  | 'unhealthy'
  /** It has the goal, and either was Healthy with it or was not changed by it. */
  | 'passed';

/** Why no stage waits for an Application. These are also its reason in the status. */
export type Exemption = 'Skipped' | 'Held' | 'Tolerated' | 'RolledBack';

/**
 * - `needsFix`: a required Application has failed, or won't get its change until a person acts.
 * - `needsNewerRelease`: nothing is wrong, but only a newer release can go on. So the stage halts, and `maxFailures` must not let this
 *   release pass untried.
 */
export type PrerequisiteFailure = 'needsFix' | 'needsNewerRelease';

interface Common {
  name: string;
  step: number;
  member: Member;
  /** The release of its stage. */
  release: TargetRelease;
  state: AppState;
  /** From 1, if its step has waves. */
  wave?: number;
  exemption?: Exemption;
  /** Why it is not given the release, if an Application that it requires has failed. `why` follows the words "NAME requires". */
  failedPrerequisite?: { why: string; change?: string; failure?: PrerequisiteFailure; cause?: string };
  /** The deadline that it has missed, as the policy writes it. */
  overdue?: string;
  /** It has passed with a change that its stage's soak and checks have yet to verify. */
  soaking?: boolean;
  /** A rollback concerns it, and has nothing to return it to. */
  stranded?: true;
  /** The last result of the task that restarts its workloads. */
  restart?: { failed: boolean; message: string };
}

/** It exists, and has a goal. */
export interface LiveApp extends Common {
  progress: LiveProgress;
  live: Observed;
  goal: Goal;
}

export type App =
  | LiveApp
  | (Common & { progress: 'creating'; live?: undefined; goal: Goal })
  | (Common & { progress: 'invalid'; live?: Observed; goal?: undefined });

export type Apps = SortedMap<App>;

export type Progress = App['progress'];

export function isLive(app: App): app is LiveApp {
  return app.progress !== 'creating' && app.progress !== 'invalid';
}

/** Returns the same object if the event changes nothing. */
export function withEvent<A extends App>(app: A, event: AppEvent): A {
  const state = reduce(app.state, event);
  return state === app.state ? app : { ...app, state };
}

/** Whether its stage waits for it, until it has passed. */
export function isAwaited({ state, exemption, release }: App): boolean {
  return exemption === undefined && (!release.complete || state.catchingUp === true);
}

export function isPending(app: App): boolean {
  return app.progress !== 'passed' && isAwaited(app);
}

export function isTolerated({ exemption }: App): boolean {
  return exemption === 'Tolerated';
}

/** Whether the controller has given it a spec or a sync under its release's current key. */
export function wasGiven({ live, release }: App): boolean {
  return live?.record.given === release.key;
}

/** An Application without pins may lack them for now: Argo CD compares it with the newest revision, as if the policy had none. */
export function hasSpecOf(live: Observed, goal: Goal): boolean {
  const pinned = pinnedVersion(live);
  return pinned === undefined ? live.fingerprint === goal.fingerprint : goal.pinned === true && pinned === goal.version;
}

export function isReturning({ goal }: App): boolean {
  return goal?.direction === 'back';
}

/** The rollback does not wait for it, so it may still run the release. */
export function isLeftOutOfRollback(app: App): boolean {
  return isReturning(app) && app.progress !== 'passed' && (app.exemption === 'Held' || app.exemption === 'Skipped');
}

/** Hydration can't be asked for an old commit, so an Application that is hydrated past the release can't be given it. */
export function isHydratedPast(app: App): app is LiveApp {
  if (app.progress !== 'needsSync' || app.goal.pins) return false;
  return app.live.spec.sourceHydrator !== undefined && app.live.comparison.version !== app.goal.version;
}
