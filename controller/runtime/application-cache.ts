import { APPLICATIONS, type Application } from '../api/application.ts';
import { APPLICATION_SETS, type ApplicationSet } from '../api/applicationset.ts';
import { formerSetOf } from '../api/deletion-guard.ts';
import type { OwnerReference } from '../api/kubernetes.ts';
import { controllerOf, observe, type Observed } from '../argocd/application/observed.ts';
import type { Connection } from '../kube/connection.ts';
import { Informer } from '../kube/informer.ts';
import type { Log } from '../lib/log.ts';
import { sameJson } from '../lib/merge-patch.ts';
import { keyOf, type ApplicationCache, type Listing } from '../reconcile/world/world.ts';
import { LabelIndex, reusing, type Indexed } from './label-index.ts';
import { lastStockWrite } from './stock-writes.ts';

/** For an Application of a set that we don't manage, `observed` is absent, which saves memory. */
interface CachedApplication extends Indexed {
  name: string;
  owner: OwnerReference | undefined;
  /** The key of the set that owns the Application, or of the deleted set that it belonged to. */
  set: string | undefined;
  stockWrite: string;
}

export interface ApplicationCacheOptions {
  connection: Connection;
  namespace: string | undefined;
  log: Log;
  isOurs: (namespace: string, set: string) => boolean;
  /** Something that a reconcile reads has changed in one of the set's Applications. */
  onChange: (set: string, previous?: Observed, next?: Observed) => void;
  /** An Application that a set may have been waiting for has lost its owner, is gone, or has changed while it has no owner. */
  onVacated: () => void;
  onRefreshed: (application: { namespace: string; name: string }) => void;
  onStockWrite: (set: string) => void;
  /** For any Application, whichever set it is in. `listings` has the old and the new one, if those differ. */
  onNeighbourChange: (namespace: string, name: string, listings: Listing[]) => void;
}

/** Caches Applications by their set, trimmed to the fields that a reconcile reads. */
export class Applications implements ApplicationCache {
  readonly informer: Informer<Application, CachedApplication>;
  readonly index: LabelIndex;
  private readonly bySet = new Map<string, Map<string, CachedApplication>>();
  /** The keys of the sets that may have an Application without `observed`. */
  private readonly partlyLoaded = new Set<string>();
  /** The Applications without an owner, by namespace and name. Any set may adopt them. */
  private readonly ownerless = new Map<string, CachedApplication>();
  /** The keys of the Applications that a set wants, but that have another owner. */
  private readonly contested = new Set<string>();

  constructor(private readonly options: ApplicationCacheOptions) {
    const { connection, namespace, log } = options;
    this.informer = new Informer({
      connection,
      log,
      query: { resource: APPLICATIONS, namespace },
      project: (raw, previous) => this.project(raw, previous),
      onChange: (previous, next) => this.changed(previous, next),
    });
    this.index = new LabelIndex({
      all: () => this.informer.values(),
      get: (where, name) => this.informer.get(where, name),
      read: async (where, name) => {
        const raw = await connection
          .forCaller('prerequisites')
          .get<Application>({ resource: APPLICATIONS, namespace: where, name });
        return raw && observe(raw);
      },
      setsIn: (where) =>
        [...this.bySet.keys()].flatMap((key) => (key.startsWith(`${where}/`) ? key.slice(where.length + 1) : [])),
    });
  }

  get(namespace: string, name: string): Observed | undefined {
    return this.informer.get(namespace, name)?.observed;
  }

  ownerOf(namespace: string, name: string): OwnerReference | undefined {
    return this.informer.get(namespace, name)?.owner;
  }

  contest(namespace: string, name: string): void {
    this.contested.add(keyOf({ namespace, name }));
  }

  accept(raw: Application): void {
    this.informer.accept(raw);
  }

  forget(namespace: string, name: string, uid: string): void {
    this.informer.forget(namespace, name, uid);
  }

  countOf(set: string): number {
    return this.bySet.get(set)?.size ?? 0;
  }

  childrenOf(set: ApplicationSet): Observed[] {
    const children: Observed[] = [];
    for (const { observed } of this.bySet.get(keyOf(set.metadata))?.values() ?? [])
      if (observed) children.push(observed);
    return children;
  }

  childOf(set: ApplicationSet, name: string): Observed | undefined {
    return this.bySet.get(keyOf(set.metadata))?.get(name)?.observed;
  }

  async load(set: ApplicationSet, wanted: { has(name: string): boolean }): Promise<void> {
    const key = keyOf(set.metadata);
    for (
      let unloaded = this.unloaded(key, set, wanted);
      unloaded.length > 0;
      unloaded = this.unloaded(key, set, wanted)
    ) {
      const api = this.options.connection.forCaller(key);
      await Promise.all(
        unloaded.map(async (entry) => {
          const { namespace, name } = entry;
          const raw = await api.get<Application>({ resource: APPLICATIONS, namespace, name });
          if (!raw) throw new Error(`Application ${name} went away while it was read`);
          entry.observed = observe(raw);
        }),
      );
    }
  }

  private unloaded(
    key: string,
    { metadata }: ApplicationSet,
    wanted: { has(name: string): boolean },
  ): CachedApplication[] {
    const unloaded: CachedApplication[] = [];
    if (this.partlyLoaded.has(key)) {
      for (const entry of this.bySet.get(key)?.values() ?? []) if (!entry.observed) unloaded.push(entry);
      if (unloaded.length === 0) this.partlyLoaded.delete(key);
    }
    for (const entry of this.ownerless.values()) {
      if (!entry.observed && entry.namespace === metadata.namespace && wanted.has(entry.name)) unloaded.push(entry);
    }
    return unloaded;
  }

  private project(raw: Application, previous: CachedApplication | undefined): CachedApplication {
    const { namespace = '', name, labels = {}, deletionTimestamp } = raw.metadata;
    const owner = controllerOf(raw.metadata);
    const bySet = owner?.kind === APPLICATION_SETS.kind && owner.apiVersion.startsWith(`${APPLICATION_SETS.group}/`);
    const set = bySet ? owner.name : formerSetOf(raw.metadata);
    const ours = set !== undefined && this.options.isOurs(namespace, set);
    const observed = ours ? observe(raw, previous?.observed) : undefined;
    const listing = {
      ...{ name, set, deleting: deletionTimestamp !== undefined },
      labels: observed?.metadata.labels ?? labels,
      destination: (observed ?? raw).spec.destination,
    };
    return {
      namespace,
      name,
      owner,
      listing: reusing(listing, previous?.listing),
      foreign: !ours && this.index.isObserved(namespace, labels) ? observe(raw, previous?.foreign) : undefined,
      set: set === undefined ? undefined : keyOf({ namespace, name: set }),
      stockWrite: lastStockWrite(raw.metadata),
      observed,
    };
  }

  private changed(previous: CachedApplication | undefined, next: CachedApplication | undefined): void {
    const { onChange, onRefreshed, onStockWrite, onVacated, onNeighbourChange } = this.options;
    const { namespace = '', name = '' } = next ?? previous ?? {};
    const [before, after] = [previous?.observed ?? previous?.foreign, next?.observed ?? next?.foreign];
    const isSame = before === after || sameExceptResourceVersion(before, after);
    const listings = previous?.listing === next?.listing ? [] : [previous?.listing ?? [], next?.listing ?? []].flat();
    this.index.update(namespace, previous?.listing, next?.listing);
    if (!isSame || listings.length > 0) onNeighbourChange(namespace, name, listings);
    if (previous?.set !== undefined && previous.set !== next?.set) {
      const siblings = this.bySet.get(previous.set);
      siblings?.delete(previous.name);
      if (siblings?.size === 0) for (const index of [this.bySet, this.partlyLoaded]) index.delete(previous.set);
      onChange(previous.set, previous.observed);
    }
    if (previous && previous.owner?.uid !== next?.owner?.uid && this.contested.delete(keyOf(previous))) onVacated();
    // A set has read this Application and has yet to adopt it, as during a hold. The cache doesn't know which set, so it wakes all.
    if (previous?.observed && !previous.owner && !sameExceptResourceVersion(previous.observed, next?.observed))
      onVacated();
    if (previous && !next?.observed?.refreshing) onRefreshed(previous);
    if (previous) this.ownerless.delete(keyOf(previous));
    if (next && !next.owner) this.ownerless.set(keyOf(next), next);
    if (next?.set === undefined) return;
    this.bySet.set(next.set, (this.bySet.get(next.set) ?? new Map<string, CachedApplication>()).set(next.name, next));
    if (!next.observed) this.partlyLoaded.add(next.set);
    const rewritten = previous?.observed?.uid === next.observed?.uid && next.stockWrite > (previous?.stockWrite ?? '');
    // Even under create-only, the stock controller adopts an Application that has no owner, as after a set is renamed.
    const adopted = previous?.owner === undefined && next.owner !== undefined;
    if (next.observed && rewritten && !adopted) onStockWrite(next.set);
    if (!isSame || !previous?.observed || !next.observed) onChange(next.set, previous?.observed, next.observed);
  }
}

/** Argo CD rewrites every Application at each of its polls, and most of those writes change nothing that we read. */
function sameExceptResourceVersion(a: Observed | undefined, b: Observed | undefined): boolean {
  return a !== undefined && b !== undefined && sameJson({ ...a, resourceVersion: b.resourceVersion }, b);
}
