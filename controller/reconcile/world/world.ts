/**
 * Everything outside itself that a Reconciler uses. The controller supplies real implementations, and the simulator
 * supplies fakes.
 */
import type { Application, Destination } from '../../api/application.ts';
import type { ApplicationSet } from '../../api/applicationset.ts';
import type { OwnerReference, Resource, Secret } from '../../api/kubernetes.ts';
import { rolloutRefOf, type LaneRollout } from '../../api/lane.ts';
import type { RolloutPolicy } from '../../api/policy.ts';
import type { ApplicationSetRollout, RolloutStatus } from '../../api/rollout.ts';
import type { ListSizes } from '../../api/stored/split.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import type { ProjectsAndClusters } from '../../argocd/application/validate.ts';
import type { Comparer } from '../../argocd/manifests/comparer.ts';
import type { Repositories, RepositoryRef } from '../../argocd/repositories.ts';
import type { RevisionInfoCache } from '../../argocd/revision-info-cache.ts';
import type { GeneratorSources } from '../../generate/sources/sources.ts';
import type { KubeApi, ObjectRef } from '../../kube/api.ts';
import type { Log } from '../../lib/log.ts';
import type { Semaphore } from '../../lib/semaphore.ts';
import type { SortedMap } from '../../lib/sorted-map.ts';
import type { ArgoFacts } from '../../rollout/model.ts';
import type { SetOptions } from '../../rollout/topology/set-config.ts';
import type { Outbound } from '../outbound/outbound.ts';
import type { Diagnoser } from '../workloads/diagnoser.ts';
import type { Restarter } from '../workloads/restarter.ts';
import type { ListCache } from './list-cache.ts';
import type { Events, RolloutMetrics } from './telemetry.ts';

export interface Settings extends SetOptions {
  shardSelector?: string;
  preservedLabels: string[];
  preservedAnnotations: string[];
  defaultPolicy?: string;
  maxResourcesStatusCount: number;
  maxConcurrentRenderings: number;
}

/** A cache may lag behind the API server, but is never older than an object that was passed to `accept`. */
export interface Cache<Raw, View = Raw> {
  /** The API server lacks the CRD of these objects. */
  readonly missing?: boolean;
  get(namespace: string, name: string): View | undefined;
  accept(raw: Raw): void;
  forget(namespace: string, name: string, uid: string): void;
}

/** What is known of every Application, whichever set or controller it belongs to. */
export interface Listing {
  name: string;
  labels: Record<string, string>;
  destination: Destination | undefined;
  deleting: boolean;
  /** The name of the set that owns it, or of the deleted set that it belonged to. */
  set: string | undefined;
}

/** Finds Applications by their labels, for prerequisites. */
export interface ApplicationIndex {
  /** The same array is returned until a listing changes. */
  matching(namespace: string, labels: Record<string, string>): readonly Listing[];
  /** Makes sure that from now on `observed` returns each Application with these labels. */
  observe(namespace: string, labels: Record<string, string>): Promise<void>;
  observed(namespace: string, name: string): Observed | undefined;
  /** The names of the sets that have Applications. */
  setsIn(namespace: string): string[];
}

/** What a plan has read outside its own set or lane. A change to any of it calls for another. */
export interface Interest {
  namespace: string;
  applications: Set<string>;
  /** The names of ApplicationSetRollouts and LaneRollouts. */
  rollouts: Set<string>;
  /** Those among them that the plan waits for. It is absent while the plan is still being made. */
  awaited?: { applications: Set<string>; rollouts: Set<string> };
  /** An Application that comes, goes or gets other labels matters too, if it has all labels of one of these. */
  selectors: Set<Record<string, string>>;
}

/** A lane's turn to write a batch of Applications. */
export interface WriteTurn {
  /** Returns how many of its writes the lane may make now. If that is none of them, it is woken for its turn. */
  begin(writes: number): number;
  /** It has made those writes, or needs no turn any more. */
  end(): void;
  /** It waits for its turn, and is planned afresh then. */
  isWaiting(): boolean;
  /** Some of the set's lanes wait for a turn, so Argo CD has more requests than it can act on at once. */
  isContended(): boolean;
  /** Its last plan needed a turn, and lanes are waiting for one. So the writes of its next plan would probably have to wait. */
  isLikelyToWait(): boolean;
  /** Takes a place in the line without a plan. The lane is woken for its turn. */
  ask(): void;
}

/** A lane that waits for its turn is planned after this long all the same, since the lanes that were woken before it may hang. */
export const LONGEST_WAIT_FOR_TURN_MS = 10_000;

export interface ApplicationCache extends Cache<Application, Observed> {
  readonly index: ApplicationIndex;
  /**
   * Makes sure that `get` and `childrenOf` return the set's own Applications, and that `get` returns the ownerless
   * Applications in `wanted`.
   */
  load(set: ApplicationSet, wanted: Iterable<string>): Promise<void>;
  /**
   * Includes the Applications left by a deleted set with the same name, which have no controlling owner. The result shares all
   * that is unchanged with the last.
   */
  childrenOf(set: ApplicationSet): SortedMap<Observed>;
  /**
   * The names, in any namespace, of the Applications that have come, gone, changed their owner, or changed while they had none.
   * `position` is for the next call. `names` is absent if too much has happened since.
   */
  claimsSince(position: number): { names?: string[]; position: number };
  ownerOf(namespace: string, name: string): OwnerReference | undefined;
  /**
   * Notes that a set wants an Application that has another owner. The set is reconciled when that owner gives it up.
   */
  contest(namespace: string, name: string): void;
}

export interface LaneCache extends Cache<LaneRollout> {
  /** Resolves once the cache is filled, and rejects if it can't be. Until a set calls this, no LaneRollout is requested. */
  start(): Promise<void>;
  /** Those of the set with this name. */
  of(namespace: string, set: string): LaneRollout[];
}

/**
 * A snapshot of Argo CD's projects, clusters and settings. It is replaced by a new object whenever one of them changes.
 * A set's reconciler sees only the changes that concern it: see `used-installation.ts`.
 */
export interface Installation extends ProjectsAndClusters, ArgoFacts {
  /** The `repository` and `repo-creds` Secrets, by name. */
  repositorySecrets: SortedMap<Secret>;
  /** Changes with Argo CD's ConfigMaps and its Application CRD, which concern every set. */
  settingsVersion: number;
  /** The address of Argo CD's web UI, if argocd-cm has it. */
  webAddress?: string;
  /** The data of argocd-cmd-params-cm, where there is one. */
  stockParameters?: Record<string, string>;
  /** Drops the fields that the installed Application CRD would drop. */
  prune: (application: Application) => Application;
}

/** Limits how many Application refreshes are in progress, across all sets. */
export interface RefreshBudget {
  /** How many refreshes the set with this key may ask for now. */
  available(key: string): number;
  /** Returns nothing if the set has no room. Otherwise it returns a function to call if the refresh comes to nothing. */
  spend(application: Observed, key: string): (() => void) | undefined;
  /** Reconciles the set with this key again when the budget has room. */
  await(key: string): void;
}

/** A call to another system, without whose answer a reconcile can't go on. */
export interface Wait {
  /** Completes "The controller is waiting for ...". */
  what: string;
  /** The host, plugin or cluster that is called. Absent for our own API server. */
  server?: string;
  /** The resource that our own API server is asked to write. */
  writes?: Resource;
}

export interface LaneScope {
  set: string;
  name: string;
  /** Its LaneRollout. */
  ref: ReturnType<typeof rolloutRefOf>;
  /** The cache that the lane's `rollouts` stands in for. */
  setRollouts: Cache<ApplicationSetRollout>;
}

export interface World {
  settings: Settings;
  /** Argo CD's namespace. */
  namespace: string;
  /** What each ApplicationSetRollout's status says about this controller. */
  controller?: RolloutStatus['controller'];
  now(): number;
  apiFor(key: string): KubeApi;
  /** How many requests of one set are sent at once, if that is limited. */
  requestsPerSet?: number;
  /** For a lane: the writes of all its set's lanes queue here. */
  writesOfLanes?: Semaphore;
  /** For a lane, if the set's requests are limited. */
  writeTurn?: WriteTurn;
  /** Told of each wait of the set with this key. Absent where no other set could be held up. */
  waits?: { track<T>(key: string, wait: Wait, answer: Promise<T>): Promise<T> };
  sets: Cache<ApplicationSet>;
  rollouts: Cache<ApplicationSetRollout>;
  lanes: LaneCache;
  lists: ListCache;
  /** Absent for the usual ones. */
  listSizes?: ListSizes;
  /** Present in the narrower World that the reconciler of one lane is given: see `lanes/lane-world.ts`. */
  lane?: LaneScope;
  policies: Pick<Cache<RolloutPolicy>, 'get' | 'missing'>;
  applications: ApplicationCache;
  installation(): Installation;
  /** By name. A Secret stays the same object until something changes that a generator can read. */
  clusterSecrets(): SortedMap<Secret>;
  generatorSources: GeneratorSources;
  /** Resolves a ref to a revision. A result that is younger than `maxAgeMs` may be reused, even from another set. */
  resolve: (ref: RepositoryRef, maxAgeMs: number) => ReturnType<Repositories['resolve']>;
  /** These two only add details to a status, which is complete without them. */
  revisionInfo?: Pick<RevisionInfoCache, 'get'>;
  diagnoser?: Pick<Diagnoser, 'causeOf'>;
  refreshes: RefreshBudget;
  outbound: Pick<Outbound, 'measure' | 'notify'>;
  restarter: Pick<Restarter, 'survey' | 'restart'>;
  renderer: Comparer;
  /** Absent where no diff is to be stored. `stopped` ends the work on diffs, which goes on between reconciles. */
  diffs?: { stopped: AbortSignal };
  /** When the stock controller last wrote a part of this set or of its Applications that only we should write. */
  competitorSeenAt(key: string): number | undefined;
  /** Resolves to nothing if the API server refuses a control in another person's name on this object. */
  whyNamesAreNotChecked(rollout: ObjectRef): Promise<string | undefined>;
  /** With `soon`, it is gathered with the set's other changes that are not urgent. */
  wake(key: string, delayMs: number | 'soon'): void;
  /** Replaces what the set or lane with this key is woken for, beside its own objects. */
  follow(key: string, interest: Interest | undefined): void;
  log: Log;
  events: Events;
  metrics: RolloutMetrics;
}

/** Where the releases and the controls are stored: in the set's ApplicationSetRollout, or in a lane's LaneRollout. */
export function rolloutRefIn(
  { lane }: Pick<World, 'lane'>,
  { namespace, name }: { namespace?: string; name: string },
): ReturnType<typeof rolloutRefOf> {
  return lane?.ref ?? rolloutRefOf({ namespace, name });
}

/** A set's own ApplicationSetRollout, also in the World of a lane. */
export function rolloutOfSet(
  { lane, rollouts }: Pick<World, 'lane' | 'rollouts'>,
  namespace: string,
  set: string,
): ApplicationSetRollout | undefined {
  return (lane?.setRollouts ?? rollouts).get(namespace, set);
}

/** A lane has a key of its own in the queue, so it waits for no other lane. */
export function laneKeyOf(setKey: string, lane: string): string {
  return `${setKey}/${lane}`;
}

export function parseKey(key: string): { namespace: string; name: string; lane?: string } {
  const [namespace = '', name = '', ...lane] = key.split('/');
  return { namespace, name, lane: lane.length > 0 ? lane.join('/') : undefined };
}

export function keyOf({ namespace = '', name }: { namespace?: string; name: string }): string {
  return `${namespace}/${name}`;
}
