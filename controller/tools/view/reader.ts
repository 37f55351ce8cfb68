/** Reads the views of sets from a cluster, once or as they change. */
import { APPLICATIONS, type Application } from '../../api/application.ts';
import { APPLICATION_SETS, type ApplicationSet } from '../../api/applicationset.ts';
import { deletedSetOf } from '../../api/deletion-guard.ts';
import type { KubeObject, Resource } from '../../api/kubernetes.ts';
import { ROLLOUTS, type ApplicationSetRollout } from '../../api/rollout.ts';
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
import { unattendedOf } from '../lookup/unattended.ts';
import { WATCH_SECONDS, whyOutOfDate } from './freshness.ts';
import type { SetView } from './model.ts';
import { Polled } from './polled.ts';
import { viewOf } from './set.ts';

const LEASES_EVERY_MS = 5000;
const CLUSTERS_EVERY_MS = 60_000;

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
}

export interface ReaderOptions extends Scope {
  connection: Connection;
  /** Called after every change to a set, its rollout or one of its Applications. Views are built only on demand. */
  onChange?: (set: SetRef) => void;
}

const keyOf = ({ namespace, name }: Partial<SetRef>): string => `${namespace}/${name}`;

export class SetReader {
  private readonly sets: Informer<ApplicationSet, ApplicationSet>;
  private readonly rollouts: Informer<ApplicationSetRollout, ApplicationSetRollout>;
  private readonly applications: Informer<Application, Child>;
  private readonly children = new Map<string, Map<string, Child>>();
  private readonly cachedViews = new Map<string, SetView>();
  /** Under a label selector: the uid of the last set that it selected, by key. */
  private readonly selected = new Map<string, string | undefined>();
  private readonly gaps: SetView['warnings'] = [];
  private readonly leases = new Polled(() => this.readLeases(), LEASES_EVERY_MS);
  private readonly clusters = new Polled(() => this.readClusters(), CLUSTERS_EVERY_MS);
  private readonly stopping = new AbortController();
  /** The informers of the resources that can be listed. */
  private started: Pick<Informer<never, never>, 'start' | 'freshness'>[] = [];
  private failStart?: (error: Error) => void;

  constructor(private readonly options: ReaderOptions) {
    const { connection, namespace, name, labelSelector } = options;
    const log = logTo((message) => {
      if (message.startsWith('Cannot list')) this.failStart?.(new Error(message));
    });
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
          this.changed((next ?? previous)?.metadata);
        },
      });
    this.sets = named(APPLICATION_SETS, labelSelector);
    this.rollouts = named(ROLLOUTS);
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
    const { namespace, labelSelector } = this.options;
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
    const listed = this.started.map((informer) => informer.start());
    await Promise.race([Promise.all(listed), new Promise((_resolve, reject) => (this.failStart = reject))]);
    const polled = [this.leases, this.clusters];
    await Promise.all(polled.map((one) => one.start(this.stopping.signal, () => this.reviseViews())));
  }

  /** Why the views may be out of date. Undefined while every watch is known to have caught up. */
  outOfDate(): string | undefined {
    return whyOutOfDate(
      this.started.map(({ freshness }) => freshness),
      Date.now(),
    );
  }

  stop(): void {
    this.stopping.abort();
    for (const informer of [this.sets, this.rollouts, this.applications]) informer.stop();
  }

  /** Returns the same object until the set, its rollout or one of its Applications changes. */
  view({ namespace, name }: SetRef): SetView | undefined {
    const key = keyOf({ namespace, name });
    const known = this.cachedViews.get(key);
    if (known) return known;
    const { set, rollout } = this.objectsOf({ namespace, name });
    if (!set) return undefined;
    const children = this.childrenOf({ namespace, name });
    const view = viewOf({ set, rollout, children, gaps: this.gaps });
    view.unattended = this.unattended(view);
    for (const application of view.applications) application.clusterName = this.clusterName(key, application.name);
    this.cachedViews.set(key, view);
    return view;
  }

  childrenOf(set: SetRef): Observed[] {
    return [...(this.children.get(keyOf(set))?.values() ?? [])];
  }

  /** Sorted by namespace and name. */
  views(): SetView[] {
    const alone = [...this.rollouts.values()].filter(
      ({ metadata }) => !this.sets.get(metadata.namespace, metadata.name),
    );
    return [...this.sets.values(), ...alone]
      .flatMap(({ metadata: { namespace = '', name } }) => this.view({ namespace, name }) ?? [])
      .sort((a, b) => a.namespace.localeCompare(b.namespace) || a.name.localeCompare(b.name));
  }

  private objectsOf({ namespace, name }: SetRef): { set?: ApplicationSet; rollout?: ApplicationSetRollout } {
    const rollout = this.rollouts.get(namespace, name);
    return { rollout, set: this.sets.get(namespace, name) ?? (rollout && this.deletedSetOf(rollout)) };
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
    for (const [key, view] of [...this.cachedViews]) {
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
      if (live) this.changed({ namespace: live.namespace, name: live.setName });
    }
  }

  private changed({ namespace = '', name = '' }: Partial<SetRef> = {}): void {
    this.cachedViews.delete(keyOf({ namespace, name }));
    this.options.onChange?.({ namespace, name });
  }
}

export async function readViews(connection: Connection, scope: Scope): Promise<SetView[]> {
  const reader = new SetReader({ connection, ...scope });
  try {
    await reader.start();
    return reader.views();
  } finally {
    reader.stop();
  }
}

function logTo(onTrouble: (message: string) => void): Log {
  const tell: Log['warn'] = (message, fields) => onTrouble(`${message.replace(/;.*/, '')}: ${String(fields?.error)}`);
  return { debug: () => undefined, info: () => undefined, warn: tell, error: tell };
}
