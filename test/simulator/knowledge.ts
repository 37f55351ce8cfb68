/**
 * What the controller can have known when it began a reconcile, taken from what the model has told it. No controller
 * can act on what it has yet to hear, so this is the only excuse that the guarantees accept.
 */
import { isGone } from './api-server.ts';
import { PLATFORM, SET, specOf, targetsOf, type Design, type Target } from './design.ts';
import type { Manifests } from './git.ts';
import { controlsInForce } from './lanes/lane.ts';
import { attemptIn } from './requests.ts';
import type { Simulation } from './simulation.ts';

/** The requests after which an Application may be synced to the same thing again. */
export const RETRIES = ['Retry', 'RetryRollback', 'Redeploy'];

/** An Application at one moment. */
export interface Snapshot {
  /** The API server's version. `written` says that this version is a write of the Application. */
  version: number;
  written: boolean;
  at: number;
  spec?: string;
  applied: Manifests;
  sound: boolean;
  reportedHealth?: string;
  /** It has an operation, or is being deleted. */
  busy: boolean;
  /** Argo CD says that it is Degraded, or that its last full sync failed. */
  failed: boolean;
  /** It has failed in some way, or Argo CD says so. */
  troubled: boolean;
  /** It has drifted or failed to sync, or can't be compared. Then Argo CD's report does not say whether a commit changes it. */
  blurred: boolean;
}

/** The answers that one reconcile got from Git, as places in each branch's reflog. Every release is one of these. */
export type Reading = Map<string, number>;

/** What the controller knew when it sent a write. */
export interface View {
  /** The API server's version at that moment. */
  sentAt: number;
  set;
  design: Design;
  /** Absent while the generator is broken. */
  targets?: Target[];
  /** The same for all lanes together. */
  allTargets?: Target[];
  /** The newest version of each Application that the controller had been sent. */
  told: Map<string, number>;
  /** The Applications whose sync window is closed. */
  closed: string[];
  /** The spec of the ApplicationSetRollout, and the phase of the set that this one depends on. */
  controls;
  platform?: string;
  /** The policy has `onNewRelease: Pipeline`. */
  pipelined: boolean;
  status?;
  /** The stored release, all its actions, the actions of the current attempt, and the Abort or Rollback that is in force. */
  release?;
  actions;
  currentActions;
  stop?;
  /** Names the release, and changes with each retry or rollback of it. */
  attempt: string;
}

export class Knowledge {
  readonly readings: Reading[] = [];
  /** The commit at which the git generator was last read. */
  generatedAt?: string;
  /** Git has failed to answer since the generator was last read, so the generator may have too. */
  cutOff = false;
  /** The API server's version when Git first answered again after it had failed to. */
  gitBackAt = 0;
  /** The API server's version when the controller first planned the rollout again after a start, an error or `NothingSelected`. */
  backAt = Infinity;
  /** Each time that the controller found Git or the specs changed. No release can begin between two of these. */
  readonly changes: { reading: Reading; targets: Target[] }[] = [];
  /** Every commit that Git has given to the set or to any lane. */
  readonly everRead: Set<string>;
  /** The reconcile that is under way, or else the last one, has made a plan. */
  planned = false;
  /** When that reconcile began. */
  beganAt = 0;
  private readonly snapshots: Map<string, Snapshot[]>;
  private reading: Reading = new Map();
  private lastFound = '';
  private rolloutVersion = 0;
  private atStart: Pick<View, 'set' | 'design' | 'told' | 'closed' | 'controls' | 'platform' | 'pipelined'>;
  /** What each reconcile had been told, and when it ended. */
  private readonly reconciles: { told: View['told']; endedAt: number }[] = [];

  /** A lane shares the Applications' histories with its set. */
  constructor(
    private readonly simulation: Simulation,
    ofSet?: Knowledge,
  ) {
    [this.snapshots, this.everRead] = [ofSet?.snapshots ?? new Map(), ofSet?.everRead ?? new Set()];
  }

  continueFrom({ readings, changes, lastFound, generatedAt }: Knowledge) {
    this.readings.push(...readings);
    Object.assign(this, { changes: [...changes], lastFound, generatedAt: this.generatedAt ?? generatedAt });
  }

  record(name: string, written: boolean, argo = this.simulation.argo) {
    const { api, clock } = this.simulation;
    const { object, deployment } = argo.applications.get(name) ?? {};
    const { health, sync, operationState } = object?.status ?? {};
    if (!this.snapshots.has(name)) this.snapshots.set(name, []);
    this.snapshots.get(name).push({
      version: api.version,
      written,
      at: clock.now,
      spec: object && specOf(object),
      applied: deployment?.applied ?? {},
      sound: deployment?.sound ?? false,
      reportedHealth: health?.status,
      busy: Boolean(object?.operation || object?.metadata.deletionTimestamp),
      failed: health?.status === 'Degraded' || (deployment?.lastSyncFailed && operationState?.phase === 'Failed'),
      blurred: deployment?.drifted.size > 0 || deployment?.lastSyncFailed || sync?.status === 'Unknown',
      troubled: Boolean(
        deployment?.troubled ||
        operationState?.retryCount ||
        health?.status === 'Degraded' ||
        sync?.status === 'Unknown',
      ),
    });
  }

  beginReconcile(set) {
    const { design, designs, argo, process, stored } = this.simulation;
    [this.planned, this.beganAt] = [false, this.simulation.clock.now];
    this.rolloutVersion = Number(process.rollouts.get(stored.name)?.metadata.resourceVersion ?? 0);
    this.reading = new Map();
    this.atStart = {
      set,
      design: set.metadata.deletionTimestamp ? design : designs.get(`${set.metadata.uid} ${set.metadata.generation}`),
      told: new Map(process.told),
      closed: [...argo.closedUntil.keys()].filter((name) => argo.isClosed(name)),
      controls: this.controlsWith(process.rollouts.get(stored.name)),
      platform: process.rollouts.get(PLATFORM)?.status?.phase,
      pipelined: this.simulation.pipelined,
    };
    this.reconciles.push({ told: this.atStart.told, endedAt: Infinity });
  }

  /** Whether any reconcile of the set has begun. A set can be deleted before the controller first sees it. */
  get hasView() {
    return this.atStart !== undefined;
  }

  /**
   * A reconcile updates the deletion guard before it plans, and may hear of newer controls meanwhile. If the ApplicationSetRollout
   * that it plans with is newer than the one it began with, it is judged by the newer one.
   */
  beginPlan(rollout) {
    if (!this.planned && rollout?.metadata.resourceVersion > this.rolloutVersion)
      this.atStart.controls = this.controlsWith(rollout);
    this.planned = true;
  }

  private controlsWith(rollout) {
    const { lane, process } = this.simulation;
    return lane ? controlsInForce(controlsOf(rollout), controlsOf(process.rollouts.get(SET))) : controlsOf(rollout);
  }

  resolved(branch: string) {
    this.gitBackAt = Math.min(this.gitBackAt, this.simulation.api.version);
    this.everRead.add(this.simulation.git.tip(branch));
    if (this.reading.size === 0) this.readings.push(this.reading);
    this.reading.set(branch, this.simulation.git.reflog.get(branch).length - 1);
  }

  endReconcile() {
    this.reconciles.at(-1).endedAt = this.simulation.clock.now;
    if (this.reading.size === 0) return;
    const { targets = [] } = this.view();
    const found = JSON.stringify([[...this.reading].sort(), targets.map(({ name, spec }) => [name, spec])]);
    if (found !== this.lastFound) this.changes.push({ reading: this.reading, targets });
    this.lastFound = found;
  }

  view(): View {
    const { setup, git, process, stored } = this.simulation;
    const { design, set } = this.atStart;
    const generated = setup.gitGenerator ? git.tree(this.generatedAt)?.elements : design.elements;
    const elements = set.metadata.deletionTimestamp ? [] : generated;
    const status = process.rollouts.get(stored.name)?.status;
    const allTargets = elements && targetsOf(setup, design, elements);
    const controls = set.metadata.deletionTimestamp ? this.lastingControls() : this.atStart.controls;
    return {
      ...this.atStart,
      ...actionsIn(status?.release),
      sentAt: this.simulation.api.version,
      status,
      controls,
      allTargets,
      targets: allTargets?.filter(({ name, labels }) => this.simulation.has(name, labels)),
    };
  }

  /** A deleted set's reconcile reads the controls after some requests, so it may have heard since that a pause or a hold has ended. */
  private lastingControls() {
    const { controls } = this.atStart;
    const now = controlsOf(this.simulation.process.rollouts.get(SET));
    const lasts = ({ application }) => now.holds?.some((hold) => hold.application === application);
    return { ...controls, paused: controls.paused && now.paused, holds: controls.holds?.filter(lasts) };
  }

  revisionIn(reading: Reading, branch: string) {
    return this.simulation.git.reflog.get(branch)[reading.get(branch)];
  }

  all(name: string) {
    return this.snapshots.get(name) ?? [];
  }

  /** Until when the controller may have acted without having heard of the snapshot. Without one, that is now. */
  unheardUntil(name: string, snapshot: Snapshot | undefined) {
    const { now } = this.simulation.clock;
    if (!snapshot) return now;
    const reportedIn = snapshot.version + (snapshot.written ? 0 : 1);
    const last = this.reconciles.findLast(({ told }) => (told.get(name) ?? 0) < reportedIn);
    return Math.max(snapshot.at, Math.min(last?.endedAt ?? 0, now));
  }

  /** The Application's snapshots, from the last write that the controller had heard of until now. */
  since({ told }: Pick<View, 'told'>, name: string) {
    const snapshots = this.all(name);
    const heard = told.get(name) ?? 0;
    return snapshots.slice(
      Math.max(
        0,
        snapshots.findLastIndex(({ written, version }) => written && version <= heard),
      ),
    );
  }
}

/** A pause or a hold ends with the ApplicationSetRollout that has it. */
function controlsOf(rollout) {
  return (!isGone(rollout) && rollout?.spec) || {};
}

/** A plain rollback after an aborted `rollback --to` goes on with that. */
function rollbackIn(actions) {
  const index = actions.findLastIndex(({ action }) => action === 'Rollback');
  const earlier = actions.slice(0, index);
  const before = earlier.findLastIndex(({ action }) => action === 'Rollback');
  const resumed = earlier.slice(before).some(({ action }) => action === 'Retry' || action === 'Redeploy');
  return actions[index].to === undefined && before >= 0 && !resumed ? rollbackIn(earlier) : actions[index];
}

export function actionsIn(release): Pick<View, 'release' | 'actions' | 'currentActions' | 'stop' | 'attempt'> {
  const actions = release?.actions ?? [];
  const { currentActions, stop: last } = attemptIn(actions);
  const stop = last?.action === 'Rollback' ? rollbackIn(actions) : last;
  const repeats = actions.filter(({ action }) => [...RETRIES, 'Rollback'].includes(action)).length;
  return { release, actions, currentActions, stop, attempt: `${release?.id}/${repeats} ${release?.startedAt}` };
}
