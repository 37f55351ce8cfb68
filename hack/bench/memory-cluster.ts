/** An API server in the controller's own process, for one namespace. It keeps its objects as bytes, outside the heap. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { KubeObject, Resource } from '../../controller/api/kubernetes.ts';
import { ApiError, type KubeApi, type ListQuery, type ObjectRef } from '../../controller/kube/api.ts';
import type { Connection, WatchEvent, WatchRequest } from '../../controller/kube/connection.ts';
import { applyMergePatch, sameJson } from '../../controller/lib/merge-patch.ts';

export const NAMESPACE = 'argocd';
const PAGE = 250;

type Stored = KubeObject & { spec?: unknown; status?: unknown };
type Watcher = (type: 'MODIFIED' | 'DELETED', bytes: Buffer) => void;

const parse = <T>(bytes: Buffer): T[] => [JSON.parse(bytes.toString()) as T];

export class MemoryCluster implements KubeApi {
  /** Counts the writes, and is the resourceVersion of the last. */
  version = 0;
  /** How many events the watches have yet to deliver. */
  undelivered = 0;
  onWrite?: (plural: string, object: KubeObject) => void;
  private readonly kinds = new Map<string, { objects: Map<string, Buffer>; watchers: Set<Watcher> }>();

  /** All that the controller uses of a Connection. */
  get connection(): Connection {
    const api: KubeApi = {
      ...{ get: this.get.bind(this), select: this.select.bind(this), list: this.list.bind(this) },
      ...{ create: this.create.bind(this), replace: this.replace.bind(this) },
      ...{ patch: this.patch.bind(this), delete: this.delete.bind(this) },
    };
    const parts = {
      ...{ ...api, namespace: NAMESPACE, isFull: false, watchIdleTimeoutMs: Infinity },
      ...{ pages: this.pages.bind(this), watch: this.watch.bind(this), forCaller: () => api },
    };
    return parts as unknown as Connection;
  }

  read(plural: string, name: string): Stored | undefined {
    const bytes = this.kind(plural).objects.get(name);
    return bytes && parse<Stored>(bytes)[0];
  }

  /** Creates or replaces the object, with no preconditions. */
  put<T extends Stored>(plural: string, object: T, before = this.read(plural, object.metadata.name)): T {
    const { uid = `uid-${this.version}`, generation = 0 } = before?.metadata ?? {};
    const metadata = {
      ...{ ...object.metadata, namespace: NAMESPACE, uid, resourceVersion: String(++this.version) },
      generation: generation + Number(!before || !sameJson(before.spec, object.spec)),
    };
    const stored = { ...object, metadata };
    const bytes = Buffer.from(JSON.stringify(stored));
    const { objects, watchers } = this.kind(plural);
    const isGone = metadata.deletionTimestamp !== undefined && !metadata.finalizers?.length;
    if (isGone) objects.delete(metadata.name);
    else objects.set(metadata.name, bytes);
    for (const watcher of watchers) watcher(isGone ? 'DELETED' : 'MODIFIED', bytes);
    if (!isGone) this.onWrite?.(plural, stored);
    return parse<T>(bytes)[0] ?? stored;
  }

  async get<T extends KubeObject>({ resource, name }: ObjectRef): Promise<T | undefined> {
    await nextTurn();
    return this.read(resource.plural, name) as T | undefined;
  }

  async list<T extends KubeObject>(query: ListQuery): Promise<T[]> {
    return this.select<T>(query, (object) => object);
  }

  async select<T extends KubeObject, Kept = T>(
    query: ListQuery,
    keep: (object: T) => Kept | undefined,
  ): Promise<Kept[]> {
    const kept: Kept[] = [];
    for await (const { items } of this.pages(query))
      kept.push(...items.map((item) => keep(item as T)).filter((one) => one !== undefined));
    return kept;
  }

  async create<T extends KubeObject>({ plural }: Resource, object: T): Promise<T> {
    await nextTurn();
    if (this.kind(plural).objects.has(object.metadata.name)) throw new ApiError(409, 'already exists');
    return this.put(plural, object);
  }

  replace<T extends Stored>(ref: ObjectRef, object: T): Promise<T> {
    return this.update<T>(ref, object.metadata, (old) =>
      ref.subresource ? { ...old, status: object.status } : object,
    );
  }

  patch<T extends KubeObject>(ref: ObjectRef, patch: Partial<KubeObject>): Promise<T> {
    return this.update<T>(ref, patch.metadata, (old) => applyMergePatch(old, patch));
  }

  async delete(ref: ObjectRef, preconditions: object): Promise<void> {
    const metadata = { deletionTimestamp: new Date().toISOString() };
    await this.update(ref, preconditions, (old) => applyMergePatch(old, { metadata }));
  }

  private async update<T extends Stored>(
    { resource: { plural }, name }: ObjectRef,
    { resourceVersion }: { resourceVersion?: string } = {},
    change: (old: T) => T,
  ): Promise<T> {
    await nextTurn();
    const old = this.read(plural, name) as T | undefined;
    if (!old) throw new ApiError(404, 'not found');
    if (resourceVersion && resourceVersion !== old.metadata.resourceVersion)
      throw new ApiError(409, `${plural} ${name} has changed`);
    return this.put(plural, change(old), old);
  }

  private async *pages(query: ListQuery): AsyncIterable<{ items: Stored[]; resourceVersion: string }> {
    const [all, resourceVersion] = [[...this.kind(query.resource.plural).objects.values()], String(this.version)];
    for (let start = 0; start === 0 || start < all.length; start += PAGE) {
      await nextTurn();
      const items = all.slice(start, start + PAGE).flatMap(parse<Stored>);
      yield { items: items.filter((item) => matches(item, query)), resourceVersion };
    }
  }

  /** It begins with what has been written since the list, but for deletions. */
  private async watch({ query, resourceVersion, signal, onEvent }: WatchRequest<KubeObject>): Promise<void> {
    const { objects, watchers } = this.kind(query.resource.plural);
    const watcher: Watcher = (type, bytes) => {
      this.undelivered++;
      setImmediate(() => {
        this.undelivered--;
        for (const object of parse<KubeObject>(bytes))
          if (matches(object, query)) onEvent({ type, object } satisfies WatchEvent<KubeObject>);
      });
    };
    const versionOf = (bytes: Buffer): number => Number(/"resourceVersion":"(\d+)"/.exec(bytes.toString())?.[1]);
    const missed = Number(resourceVersion) < this.version ? [...objects.values()] : [];
    for (const bytes of missed.filter((one) => versionOf(one) > Number(resourceVersion))) watcher('MODIFIED', bytes);
    watchers.add(watcher);
    await new Promise((resolve) => signal.addEventListener('abort', resolve));
    watchers.delete(watcher);
  }

  private kind(plural: string): { objects: Map<string, Buffer>; watchers: Set<Watcher> } {
    const kind = this.kinds.get(plural) ?? { objects: new Map(), watchers: new Set() };
    this.kinds.set(plural, kind);
    return kind;
  }
}

/** Of selectors, it knows only `key=value`. */
function matches({ metadata }: KubeObject, { labelSelector = '', fieldSelector }: ListQuery): boolean {
  const [key = '', value] = labelSelector.split('=');
  const hasLabel = value === undefined || metadata.labels?.[key] === value;
  return hasLabel && (!fieldSelector || fieldSelector === `metadata.name=${metadata.name}`);
}
