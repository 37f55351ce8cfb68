/**
 * An informer's cache. Objects arrive from lists, from the watch and from the answers to our own writes, in any order.
 * An object is never replaced by an older version.
 */
import type { KubeObject, ObjectMeta } from '../api/kubernetes.ts';
import { mapInSlices } from '../lib/time-slices.ts';

interface Entry<View> {
  version: string;
  uid: string | undefined;
  /** Absent if the projection dropped the object, or if we deleted it. */
  view: View | undefined;
  /** The object has finalizers or is terminating, so it still exists after a request to delete it. */
  outlivesDelete: boolean;
  /** We deleted the object, and the watch has not reported that yet. */
  deletedByUs: boolean;
}

/** A list that is being read. Nobody sees it until it replaces the store's contents. */
export type Snapshot<View> = Map<string, Entry<View>>;

export interface StoreOptions<Raw, View> {
  project: (raw: Raw, previous: View | undefined) => View | undefined;
  onChange: (previous: View | undefined, next: View | undefined) => void;
}

export class Store<Raw extends KubeObject, View> {
  private entries: Snapshot<View> = new Map();
  /** The keys whose entry comes from one of our writes that the watch has not reported yet. */
  private readonly unconfirmed = new Set<string>();
  private syncedVersion = '';

  constructor(private readonly options: StoreOptions<Raw, View>) {}

  /** Every change up to this version has been applied, deletions included. */
  get resourceVersion(): string {
    return this.syncedVersion;
  }

  get size(): number {
    return this.entries.size;
  }

  get(namespace: string | undefined, name: string): View | undefined {
    return this.entries.get(keyOf({ namespace, name }))?.view;
  }

  *values(): IterableIterator<View> {
    for (const { view } of this.entries.values()) if (view !== undefined) yield view;
  }

  /** The watch reports an object. */
  update(raw: Raw): void {
    const key = keyOf(raw.metadata);
    const cached = this.entries.get(key);
    this.syncedVersion = versionOf(raw);
    if (cached && isAfter(cached.version, this.syncedVersion)) return;
    this.unconfirmed.delete(key);
    this.put(key, worthKeeping(this.entryFor(raw, cached)));
  }

  /** The watch reports a deletion. */
  remove(raw: Raw): void {
    const key = keyOf(raw.metadata);
    this.syncedVersion = versionOf(raw);
    if (isAfter(this.entries.get(key)?.version ?? '', this.syncedVersion)) return;
    this.unconfirmed.delete(key);
    this.put(key, undefined);
  }

  /**
   * If the watch gets beyond one of our writes without reporting it, the object doesn't match the watch's selector. Its
   * entry is removed, because nothing would ever update it.
   */
  bookmark(version: string): void {
    if (isAfter(version, this.syncedVersion)) this.syncedVersion = version;
    for (const key of this.unconfirmed) {
      if (isAfter(this.entries.get(key)?.version ?? '', this.syncedVersion)) continue;
      this.unconfirmed.delete(key);
      this.put(key, undefined);
    }
  }

  /** The server answered one of our writes. */
  accept(raw: Raw): void {
    const key = keyOf(raw.metadata);
    const cached = this.entries.get(key);
    const version = versionOf(raw);
    if (!isAfter(version, this.syncedVersion) || !isAfter(version, cached?.version ?? '')) return;
    this.unconfirmed.add(key);
    this.put(key, this.entryFor(raw, cached));
  }

  /** The server took our request to delete an object. */
  forget(namespace: string | undefined, name: string, uid: string): void {
    const key = keyOf({ namespace, name });
    const cached = this.entries.get(key);
    if (cached?.uid === uid && !cached.outlivesDelete) this.put(key, { ...cached, view: undefined, deletedByUs: true });
  }

  collect(snapshot: Snapshot<View>, raw: Raw): void {
    const key = keyOf(raw.metadata);
    const entry = worthKeeping(this.entryFor(raw, this.entries.get(key)));
    if (entry) snapshot.set(key, entry);
  }

  /**
   * Like `replace`, for the first list of an empty store. Every object is then a change, so other work can run between
   * them. A write that is answered meanwhile is newer than the list, and stays.
   */
  async fill(snapshot: Snapshot<View>, version: string): Promise<void> {
    this.syncedVersion = version;
    await mapInSlices(snapshot, ([key, entry]) => {
      if (!this.entries.has(key)) this.put(key, entry);
    });
  }

  /** Swaps the contents at once, and only then reports the differences. What we wrote since the list began stays. */
  replace(snapshot: Snapshot<View>, version: string): void {
    const previous = this.entries;
    // A list is never older than a watch before it, unless etcd was restored: then our versions mean nothing.
    const restored = isAfter(this.syncedVersion, version);
    this.unconfirmed.clear();
    for (const [key, cached] of restored ? [] : previous) {
      const listed = snapshot.get(key);
      const newer = isAfter(cached.version, version);
      const same =
        listed &&
        listed.uid === cached.uid &&
        (listed.version === cached.version || (cached.deletedByUs && !listed.outlivesDelete));
      if (newer) this.unconfirmed.add(key);
      if (newer || same) snapshot.set(key, cached);
    }
    this.entries = snapshot;
    this.syncedVersion = version;
    for (const [key, { view }] of previous) if (!snapshot.has(key)) this.report(view, undefined);
    for (const [key, { view }] of snapshot) this.report(previous.get(key)?.view, view);
  }

  private entryFor(raw: Raw, cached: Entry<View> | undefined): Entry<View> {
    const { uid, finalizers, deletionTimestamp } = raw.metadata;
    const version = versionOf(raw);
    const known = cached?.uid === uid ? cached : undefined;
    if (known?.version === version) return known;
    const outlivesDelete = Boolean(deletionTimestamp ?? finalizers?.length);
    if (known?.deletedByUs && !outlivesDelete) return { ...known, version };
    return { version, uid, outlivesDelete, deletedByUs: false, view: this.options.project(raw, known?.view) };
  }

  private put(key: string, entry: Entry<View> | undefined): void {
    const previous = this.entries.get(key)?.view;
    if (entry) this.entries.set(key, entry);
    else this.entries.delete(key);
    this.report(previous, entry?.view);
  }

  private report(previous: View | undefined, next: View | undefined): void {
    if (previous !== next) this.options.onChange(previous, next);
  }
}

/**
 * An object that the projection dropped needs no entry, because `syncedVersion` already keeps its older versions out.
 */
function worthKeeping<View>(entry: Entry<View>): Entry<View> | undefined {
  return entry.view !== undefined || entry.deletedByUs ? entry : undefined;
}

function keyOf({ namespace, name }: Pick<ObjectMeta, 'namespace' | 'name'>): string {
  return `${namespace ?? ''}/${name}`;
}

function versionOf(raw: KubeObject): string {
  return raw.metadata.resourceVersion ?? '';
}

/** Within one resource, versions are decimal numbers of any size. The empty string is before them all. */
function isAfter(a: string, b: string): boolean {
  return a.length === b.length ? a > b : a.length > b.length;
}
