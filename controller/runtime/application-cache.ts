import { APPLICATIONS, type Application } from '../api/application.ts';
import { APPLICATION_SETS, type ApplicationSet } from '../api/applicationset.ts';
import { formerSetOf } from '../api/deletion-guard.ts';
import type { OwnerReference } from '../api/kubernetes.ts';
import { controllerOf, observe, type Observed } from '../argocd/application/observed.ts';
import type { Connection } from '../kube/connection.ts';
import { Informer } from '../kube/informer.ts';
import type { Log } from '../lib/log.ts';
import { sameJson } from '../lib/merge-patch.ts';
import { share } from '../lib/share.ts';
import { SortedMap } from '../lib/sorted-map.ts';
import { keyOf, type ApplicationCache, type Listing } from '../reconcile/world/world.ts';
import { LabelIndex, reusing, type Indexed } from './label-index.ts';
import { RecentNames } from './recent-names.ts';
import { lastStockWrite } from './stock-writes.ts';

/** For an Application of a set that we don't manage, `observed` is absent, which saves memory. */
interface CachedApplication extends Indexed {
  name: string;
  owner: OwnerReference | undefined;
  /** The key of the set that owns the Application, or of the deleted set that it belonged to. */
  set: string | undefined;
  stockWrite: string;
}

/** The Applications of one set. */
class Family {
  /** Those without `observed`. */
  readonly unloaded = new Map<string, CachedApplication>();
  size = 0;
  private sorted = SortedMap.from<Observed>();
  /** The edits are made when the map is read, so that a burst of changes copies each leaf once. */
  private readonly edits = new Map<string, Observed | undefined>();

  get children(): SortedMap<Observed> {
    if (this.edits.size > 0) this.sorted = this.sorted.with(this.edits);
    this.edits.clear();
    return this.sorted;
  }

  put(name: string, entry: CachedApplication | undefined): void {
    if (entry && !entry.observed) this.unloaded.set(name, entry);
    else this.unloaded.delete(name);
    if (entry?.observed ?? this.sorted.has(name)) this.edits.set(name, entry?.observed);
    else this.edits.delete(name);
  }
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
  onNeighbourChange: (namespace: string, name: string, listings: Listing[], next?: Observed) => void;
}

/** Caches Applications by their set, trimmed to the fields that a reconcile reads. */
export class Applications implements ApplicationCache {
  readonly informer: Informer<Application, CachedApplication>;
  readonly index: LabelIndex;
  private readonly bySet = new Map<string, Family>();
  private readonly claims = new RecentNames();
  /** The keys of the Applications that a set wants, but that have another owner. */
  private readonly contested = new Set<string>();
  /** The Application that was read last, which is likely to have much in common with the next. */
  private last?: CachedApplication;

  constructor(private readonly options: ApplicationCacheOptions) {
    const { connection, namespace, log } = options;
    this.informer = new Informer({
      connection,
      log,
      query: { resource: APPLICATIONS, namespace },
      awaitsStart: true,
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

  childrenOf(set: ApplicationSet): SortedMap<Observed> {
    return this.bySet.get(keyOf(set.metadata))?.children ?? SortedMap.from();
  }

  claimsSince(position: number): ReturnType<ApplicationCache['claimsSince']> {
    return this.claims.since(position);
  }

  async load(set: ApplicationSet, wanted: Iterable<string>): Promise<void> {
    const key = keyOf(set.metadata);
    const names = [...wanted];
    for (let unloaded = this.unloaded(set, names); unloaded.size > 0; unloaded = this.unloaded(set, names)) {
      const api = this.options.connection.forCaller(key);
      await Promise.all(
        [...unloaded].map(async (entry) => {
          const { namespace, name } = entry;
          const raw = await api.get<Application>({ resource: APPLICATIONS, namespace, name });
          if (!raw) throw new Error(`Application ${name} went away while it was read`);
          entry.observed = observe(raw);
          if (this.informer.get(namespace, name) !== entry) return;
          if (entry.set !== undefined) this.bySet.get(entry.set)?.put(name, entry);
          if (!entry.owner) this.claims.add(name);
        }),
      );
    }
  }

  private unloaded({ metadata }: ApplicationSet, wanted: string[]): Set<CachedApplication> {
    const unloaded = new Set(this.bySet.get(keyOf(metadata))?.unloaded.values());
    for (const name of wanted) {
      const entry = this.informer.get(metadata.namespace, name);
      if (entry && !entry.owner && !entry.observed) unloaded.add(entry);
    }
    return unloaded;
  }

  private project(raw: Application, previous: CachedApplication | undefined): CachedApplication {
    const { namespace = '', labels = {}, deletionTimestamp } = raw.metadata;
    const name = share(raw.metadata.name, previous?.name);
    const { last } = this;
    const owner = share(controllerOf(raw.metadata), previous?.owner, last?.owner);
    const bySet = owner?.kind === APPLICATION_SETS.kind && owner.apiVersion.startsWith(`${APPLICATION_SETS.group}/`);
    const set = bySet ? owner.name : formerSetOf(raw.metadata);
    const ours = set !== undefined && this.options.isOurs(namespace, set);
    const observed = ours ? share(observe(raw, previous?.observed), previous?.observed, last?.observed) : undefined;
    const listing = {
      name,
      set,
      deleting: deletionTimestamp !== undefined,
      labels: observed?.metadata.labels ?? labels,
      destination: (observed ?? raw).spec.destination,
    };
    this.last = {
      namespace,
      name,
      owner,
      listing: reusing(listing, previous?.listing),
      foreign: !ours && this.index.isObserved(namespace, labels) ? observe(raw, previous?.foreign) : undefined,
      set: set === undefined ? undefined : share(keyOf({ namespace, name: set }), last?.set),
      stockWrite: lastStockWrite(raw.metadata),
      observed,
    };
    return this.last;
  }

  private changed(previous: CachedApplication | undefined, next: CachedApplication | undefined): void {
    const { onChange, onRefreshed, onStockWrite, onVacated, onNeighbourChange } = this.options;
    const { namespace = '', name = '' } = next ?? previous ?? {};
    const [before, after] = [previous?.observed ?? previous?.foreign, next?.observed ?? next?.foreign];
    const isSame = before === after || sameExceptResourceVersion(before, after);
    const listings = previous?.listing === next?.listing ? [] : [previous?.listing ?? [], next?.listing ?? []].flat();
    this.index.update(namespace, previous?.listing, next?.listing);
    if (next) this.index.noteEntry(next);
    this.regroup(name, previous, next);
    if (!isSame || listings.length > 0) onNeighbourChange(namespace, name, listings, after);
    if (previous?.set !== undefined && previous.set !== next?.set) {
      onChange(previous.set, previous.observed);
    }
    if (previous && previous.owner?.uid !== next?.owner?.uid && this.contested.delete(keyOf(previous))) onVacated();
    // A set has read this Application and has yet to adopt it, as during a hold. The cache doesn't know which set, so it wakes all.
    if (previous?.observed && !previous.owner && !sameExceptResourceVersion(previous.observed, next?.observed))
      onVacated();
    if (previous && !next?.observed?.refreshing) onRefreshed(previous);
    if (next?.set === undefined) return;
    const rewritten = previous?.observed?.uid === next.observed?.uid && next.stockWrite > (previous?.stockWrite ?? '');
    // Even under create-only, the stock controller adopts an Application that has no owner, as after a set is renamed.
    const adopted = previous?.owner === undefined && next.owner !== undefined;
    if (next.observed && rewritten && !adopted) onStockWrite(next.set);
    if (!isSame || !previous?.observed || !next.observed) onChange(next.set, previous?.observed, next.observed);
  }

  private regroup(name: string, previous: CachedApplication | undefined, next: CachedApplication | undefined): void {
    if (!next?.owner || !sameJson(previous?.owner, next.owner)) this.claims.add(name);
    const [from, to] = [previous?.set, next?.set];
    const left = from === undefined || from === to ? undefined : this.bySet.get(from);
    left?.put(name, undefined);
    if (left && --left.size === 0) this.bySet.delete(from ?? '');
    if (to === undefined) return;
    const family = this.bySet.get(to) ?? new Family();
    this.bySet.set(to, family);
    if (from !== to) family.size++;
    family.put(name, next);
  }
}

/** Argo CD rewrites every Application at each of its polls, and most of those writes change nothing that we read. */
function sameExceptResourceVersion(a: Observed | undefined, b: Observed | undefined): boolean {
  return a !== undefined && b !== undefined && sameJson({ ...a, resourceVersion: b.resourceVersion }, b);
}
