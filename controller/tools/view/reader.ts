/** Reads the views of sets from a cluster, once or as they change. */
import { APPLICATIONS, type Application } from '../../api/application.ts';
import { APPLICATION_SETS, type ApplicationSet } from '../../api/applicationset.ts';
import { deletedSetOf } from '../../api/deletion-guard.ts';
import type { KubeObject, Resource } from '../../api/kubernetes.ts';
import { ROLLOUTS, type ApplicationSetRollout } from '../../api/rollout.ts';
import { LIST_FIELDS } from '../../api/stored/lists.ts';
import { observe, type Observed } from '../../argocd/application/observed.ts';
import { hasStatus, type ListQuery } from '../../kube/api.ts';
import type { Connection } from '../../kube/connection.ts';
import { Informer } from '../../kube/informer.ts';
import { canonical } from '../../lib/json.ts';
import type { Log } from '../../lib/log.ts';
import type { SetRef } from '../controls/control.ts';
import { argocdNamespaceOf, clusterNameOf, readClusters, type KnownClusters } from '../lookup/cluster-names.ts';
import { readLeases, type Leases } from '../lookup/leases.ts';
import { setNameOf } from '../lookup/ownership.ts';
import { ONLY_STANDINGS } from '../lookup/pieces.ts';
import { unattendedOf } from '../lookup/unattended.ts';
import { WATCH_SECONDS, whyOutOfDate } from './freshness.ts';
import { LaneWatch } from './lane-watch.ts';
import { viewsOf, type Views } from './lanes.ts';
import { missingLane } from './missing-lane.ts';
import type { SetView } from './model.ts';
import { canBeShownAlone, PARTIAL } from './partial.ts';
import { PieceWatch } from './piece-watch.ts';
import { Polled } from './polled.ts';

const LEASES_EVERY_MS = 5000;
const CLUSTERS_EVERY_MS = 60_000;
const MOST_DEGRADED = 20;

/**
 * `setName` is kept separately: it may come from our annotation that names a deleted set, which `Observed.metadata`
 * omits.
 */
type Child = Observed & { setName: string; argocdNamespace: string };

export interface Scope {
  /** Absent for all namespaces. */
  namespace?: string;
  name?: string;
  /** Selects among the sets. */
  labelSelector?: string;
  /** Skips listing the Applications, for a caller that needs only the rollout's own status. */
  withoutApplications?: boolean;
  /** Skips listing the LaneRollouts, for a caller that needs only how many lanes are in each phase. */
  withoutLanes?: boolean;
  /**
   * Listing tens of thousands of Applications takes a minute. With this, a large set is shown from its stored state, and the
   * Applications are listed in the background, or else only read by `readApplications`.
   */
  ifLarge?: 'listLater' | 'readByName';
}

export interface ReaderOptions extends Scope {
  connection: Connection;
  /** Called after every change to a set, its rollout, a lane or an Application. Views are built only on demand. */
  onChange?: (set: SetRef) => void;
}

const keyOf = ({ namespace, name }: Partial<SetRef>): string => `${namespace}/${name}`;

export class SetReader {
  private readonly sets: Informer<ApplicationSet, ApplicationSet>;
  private readonly rollouts: Informer<ApplicationSetRollout, ApplicationSetRollout>;
  private readonly applications: Informer<Application, Child>;
  private readonly lanes: LaneWatch;
  private readonly pieces: PieceWatch;
  private readonly children = new Map<string, Map<string, Child>>();
  private readonly cachedViews = new Map<string, Views>();
  /** Under a label selector: the uid of the last set that it selected, by key. */
  private readonly selected = new Map<string, string | undefined>();
  private readonly gaps: SetView['warnings'] = [];
  private readonly leases = new Polled(() => this.readLeases(), LEASES_EVERY_MS);
  private readonly clusters = new Polled(() => this.readClusters(), CLUSTERS_EVERY_MS);
  private readonly stopping = new AbortController();
  /** The informers of the resources that can be listed. */
  private started: Pick<Informer<never, never>, 'start' | 'freshness'>[] = [];
  /** Present once a set has had lanes. */
  private lanesListed?: Promise<void>;
  /** The Applications have not been listed: see `Scope.ifLarge`. */
  isPartial = false;
  private failStart?: (error: Error) => void;

  constructor(private readonly options: ReaderOptions) {
    const { connection, namespace, name, labelSelector } = options;
    const log = logTo((message) => {
      if (message.startsWith('Cannot list')) this.failStart?.(new Error(message));
    });
    // The ledger only adds to what a live Application says.
    const pieces = (this.pieces = new PieceWatch(
      connection,
      options.withoutApplications ? ONLY_STANDINGS : LIST_FIELDS,
    ));
    const named = <T extends KubeObject>(resource: Resource, labels?: string): Informer<T, T> =>
      new Informer<T, T>({
        connection,
        log,
        watchSeconds: WATCH_SECONDS,
        query: {
          resource,
          namespace,
          labelSelector: labels,
          fieldSelector: name && `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`,
        },
        project: (raw) => ({ ...raw, metadata: { ...raw.metadata, managedFields: undefined } }),
        onChange: (previous, next) => {
          if (next && labels) this.selected.set(keyOf(next.metadata), next.metadata.uid);
          const tell = (): void => this.changed((next ?? previous)?.metadata);
          if (resource === ROLLOUTS) pieces.note(previous, next, tell);
          tell();
          if (next && this.rollouts.get(next.metadata.namespace, next.metadata.name)?.status?.lanes) this.needLanes();
        },
      });
    this.sets = named(APPLICATION_SETS, labelSelector);
    this.rollouts = named(ROLLOUTS);
    this.lanes = new LaneWatch({ connection, namespace, name, log, pieces, onChange: (set) => this.changed(set) });
    this.applications = new Informer({
      connection,
      log,
      watchSeconds: WATCH_SECONDS,
      query: { resource: APPLICATIONS, namespace },
      project: (raw, previous) => {
        const setName = setNameOf(raw.metadata);
        if (setName === undefined || (name ?? setName) !== setName) return undefined;
        return { ...observe(raw, previous), setName, argocdNamespace: argocdNamespaceOf(raw) };
      },
      onChange: (previous, next) => this.indexBySet(previous, next),
    });
  }

  /** Resolves once everything is listed. Unlike an informer, it fails at once where the sets can't be read. */
  async start(): Promise<void> {
    const { namespace, labelSelector, ifLarge } = this.options;
    const [, rollouts, applications] = await Promise.all([
      this.probe({ resource: APPLICATION_SETS, namespace, labelSelector }).catch((error: unknown) => {
        throw hasStatus(error, 404) ? new Error('the cluster has no ApplicationSets: is Argo CD installed?') : error;
      }),
      this.mayList(ROLLOUTS),
      !this.options.withoutApplications && this.mayList(APPLICATIONS),
    ]);
    this.started = [this.sets, rollouts && this.rollouts, applications && this.applications].filter(
      (one) => one !== false,
    );
    const failed = new Promise<never>((_resolve, reject) => (this.failStart = reject));
    const list = (informers: typeof this.started): Promise<unknown> =>
      Promise.race([Promise.all(informers.map((one) => one.start())).then(() => this.lanesListed), failed]);
    if (applications && ifLarge) {
      await list(this.started.filter((one) => one !== this.applications));
      this.isPartial = canBeShownAlone([...this.rollouts.values()]);
    }
    if (!this.isPartial) await list(this.started);
    await this.pieces.settled();
    const polled = this.isPartial ? [this.leases] : [this.leases, this.clusters];
    await Promise.all(polled.map((one) => one.start(this.stopping.signal, () => this.reviseViews())));
    // It fails only if the reader is stopped first.
    if (this.isPartial && ifLarge === 'listLater') this.listLater().catch(() => undefined);
  }

  /** Some of the Applications that the statuses report as Degraded. One that has passed shows in no other way without the list. */
  degradedIn(ref: SetRef): string[] {
    const { set, rollout } = this.objectsOf(ref);
    const listed = set?.status?.resources?.filter(({ health }) => health?.status === 'Degraded') ?? [];
    return [...(rollout?.status?.degraded ?? []), ...listed.slice(0, MOST_DEGRADED)].map(({ name }) => name);
  }

  /** Adds these live Applications to a partial view. */
  async readApplications({ namespace }: SetRef, names: string[]): Promise<void> {
    const { connection } = this.options;
    const read = names.map((name) => connection.get<Application>({ resource: APPLICATIONS, namespace, name }));
    for (const application of await Promise.all(read)) if (application) this.applications.accept(application);
  }

  /** Why the views may be out of date. Undefined while every watch is known to have caught up. */
  outOfDate(): string | undefined {
    // A first list that goes well is no trouble, however long it takes.
    const watches = this.started.filter((one) => !this.isPartial || one !== this.applications || one.freshness.failure);
    return whyOutOfDate([...watches.map(({ freshness }) => freshness), ...this.lanes.freshness()], Date.now());
  }

  stop(): void {
    this.stopping.abort();
    for (const informer of [this.sets, this.rollouts, this.applications, this.lanes, this.pieces]) informer.stop();
  }

  /**
   * The view of a set or of one of its lanes, if that exists. Returns the same object until the set, its rollout, a lane or
   * one of its Applications changes.
   */
  view(ref: SetRef): SetView | undefined {
    const views = this.viewsOf(ref);
    return ref.lane === undefined ? views?.set : views?.lanes.get(ref.lane);
  }

  /**
   * Like `view`, but for a lane that the set lacks it fails with a `NoSuchLane`. A deleted set may have lost its lanes, and then
   * the view is the set's.
   */
  viewOrRefuse(ref: SetRef): SetView | undefined {
    const whole = this.viewsOf(ref)?.set;
    const view = this.view(ref);
    if (view ?? !whole) return view;
    if (whole.setDeleted) return whole;
    throw missingLane(whole, ref.lane ?? '');
  }

  /** The view of each lane of the set, in the order of its `lanes`. */
  laneViews(set: SetRef): SetView[] {
    return [...(this.viewsOf(set)?.lanes.values() ?? [])];
  }

  /** The Applications of a set, or of one of its lanes. */
  childrenOf(ref: SetRef): Observed[] {
    const all = this.children.get(keyOf(ref));
    if (ref.lane === undefined) return [...(all?.values() ?? [])];
    return this.view(ref)?.applications.flatMap(({ name }) => all?.get(name) ?? []) ?? [];
  }

  /** An Application that names a set as its own. Nothing has checked that the set agrees. */
  childNamed(namespace: string, name: string): Child | undefined {
    return this.applications.get(namespace, name);
  }

  objectsOf({ namespace, name }: SetRef): { set?: ApplicationSet; rollout?: ApplicationSetRollout } {
    const newest = this.rollouts.get(namespace, name);
    const rollout = newest && this.pieces.shown(newest);
    return { rollout, set: this.sets.get(namespace, name) ?? (rollout && this.deletedSetOf(rollout)) };
  }

  /** The sets, without the views of their lanes, sorted by namespace and name. */
  views(): SetView[] {
    const alone = [...this.rollouts.values()].filter(
      ({ metadata }) => !this.sets.get(metadata.namespace, metadata.name),
    );
    return [...this.sets.values(), ...alone]
      .flatMap(({ metadata: { namespace = '', name } }) => this.view({ namespace, name }) ?? [])
      .sort((a, b) => a.namespace.localeCompare(b.namespace) || a.name.localeCompare(b.name));
  }

  private viewsOf({ namespace, name }: SetRef): Views | undefined {
    const key = keyOf({ namespace, name });
    const known = this.cachedViews.get(key);
    if (known) return known;
    const { set, rollout } = this.objectsOf({ namespace, name });
    if (!set) return undefined;
    const hasLanes = rollout?.status?.lanes !== undefined;
    const lanes = hasLanes ? this.lanes.lanesOf(rollout) : undefined;
    const gaps = [
      ...this.gaps,
      ...(this.isPartial ? [PARTIAL[this.options.ifLarge ?? 'listLater']] : []),
      ...(hasLanes && this.lanes.gap ? [this.lanes.gap] : []),
      ...this.pieces.gapsIn(rollout ? [rollout, ...(lanes ?? [])] : []),
    ];
    const children = this.isListing ? [] : this.childrenOf({ namespace, name });
    const views = viewsOf({ set, rollout, children, gaps, isPartial: this.isPartial }, lanes);
    const unattended = this.unattended(views.set);
    for (const view of [views.set, ...views.lanes.values()]) view.unattended = unattended;
    // The views of the lanes share these objects.
    for (const application of views.set.applications) application.clusterName = this.clusterName(key, application.name);
    this.cachedViews.set(key, views);
    return views;
  }

  /** Until the list is whole, no view has any of it. */
  private get isListing(): boolean {
    return this.isPartial && this.options.ifLarge === 'listLater';
  }

  private async listLater(): Promise<void> {
    await this.applications.start();
    this.isPartial = false;
    for (const { metadata } of [...this.sets.values(), ...this.rollouts.values()]) this.changed(metadata);
    await this.clusters.start(this.stopping.signal, () => this.reviseViews());
    this.reviseViews();
  }

  private needLanes(): void {
    if (this.options.withoutLanes) return;
    const revise = (): void => {
      for (const { metadata, status } of this.rollouts.values()) if (status?.lanes) this.changed(metadata);
    };
    // It fails only if the reader is stopped first.
    this.lanesListed ??= this.lanes.start().then(revise, () => undefined);
  }

  private unattended(ref: SetRef): SetView['unattended'] {
    const { set, rollout } = this.objectsOf(ref);
    // Someone who may not see rollouts can't tell whether a controller has written one.
    const blind = !this.started.includes(this.rollouts) && this.gaps.length > 0;
    return set && !blind && this.leases.value ? unattendedOf(set, rollout, this.leases.value) : undefined;
  }

  private clusterName(setKey: string, application: string): string | undefined {
    const live = this.children.get(setKey)?.get(application);
    return live && clusterNameOf(this.clusters.value?.get(live.argocdNamespace), live.spec.destination);
  }

  private readLeases(): Promise<Leases> {
    const named = [...this.sets.values(), ...this.rollouts.values()].map(
      ({ metadata: { namespace, name } }) => this.rollouts.get(namespace, name)?.status?.controller?.lease,
    );
    return readLeases(this.options.connection, named);
  }

  private readClusters(): Promise<KnownClusters> {
    const byServer = [...this.applications.values()].filter(({ spec }) => spec.destination?.server);
    return readClusters(
      this.options.connection,
      byServer.map(({ argocdNamespace }) => argocdNamespace),
    );
  }

  /** Drops the views that no longer agree with the Leases or the clusters. */
  private reviseViews(): void {
    for (const [key, { set: view }] of [...this.cachedViews]) {
      const renamed = view.applications.some(({ name, clusterName }) => clusterName !== this.clusterName(key, name));
      if (renamed || canonical([view.unattended]) !== canonical([this.unattended(view)])) this.changed(view);
    }
  }

  /** A deleted set has no labels. Under a selector it is shown only if it was selected while it existed. */
  private deletedSetOf(rollout: ApplicationSetRollout): ApplicationSet | undefined {
    const set = deletedSetOf(rollout);
    if (!set || !this.options.labelSelector) return set;
    return rollout.status?.setDeleted && this.selected.get(keyOf(set.metadata)) === set.metadata.uid ? set : undefined;
  }

  private async probe(query: ListQuery): Promise<void> {
    await this.options.connection.list({ ...query, fieldSelector: 'metadata.name=-' });
  }

  private async mayList(resource: Resource): Promise<boolean> {
    try {
      await this.probe({ resource, namespace: this.options.namespace });
      return true;
    } catch (error) {
      if (!hasStatus(error, 403, 404)) throw error;
      const message = `You may not list ${resource.plural}, so this view is incomplete.`;
      if (hasStatus(error, 403)) this.gaps.push({ reason: 'Forbidden', message });
      return false;
    }
  }

  private indexBySet(previous: Child | undefined, next: Child | undefined): void {
    for (const live of [previous, next]) {
      if (!live) continue;
      const set = { namespace: live.namespace, name: live.setName };
      const siblings = this.children.get(keyOf(set)) ?? new Map<string, Child>();
      if (live === next) siblings.set(live.name, live);
      else siblings.delete(live.name);
      if (siblings.size > 0) this.children.set(keyOf(set), siblings);
      else this.children.delete(keyOf(set));
    }
    for (const live of [previous, next]) {
      if (live && !this.isListing) this.changed({ namespace: live.namespace, name: live.setName });
    }
  }

  private changed({ namespace = '', name = '' }: Partial<SetRef> = {}): void {
    this.cachedViews.delete(keyOf({ namespace, name }));
    this.options.onChange?.({ namespace, name });
  }
}

export function readViews(connection: Connection, scope: Scope): Promise<SetView[]> {
  return readOnce(connection, scope, (reader) => reader.views());
}

export async function readOnce<T>(
  connection: Connection,
  scope: Scope,
  look: (reader: SetReader) => T | Promise<T>,
): Promise<T> {
  const reader = new SetReader({ connection, ...scope });
  try {
    await reader.start();
    return await look(reader);
  } finally {
    reader.stop();
  }
}

function logTo(onTrouble: (message: string) => void): Log {
  const tell: Log['warn'] = (message, fields) => onTrouble(`${message.replace(/;.*/, '')}: ${String(fields?.error)}`);
  return { debug: () => undefined, info: () => undefined, warn: tell, error: tell };
}
