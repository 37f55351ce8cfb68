/** Kubernetes' verbs as HTTP requests. The `send` function decides how a request is queued and retried. */
import { setImmediate } from 'node:timers/promises';
import { apiVersionOf, type KubeObject, type Resource } from '../api/kubernetes.ts';
import { AnswerTooLongError, ApiError, hasStatus, type KubeApi, type ListQuery, type ObjectRef } from './api.ts';
import { collectionPath, objectPath, queryString } from './paths.ts';
import { CLIENT_NAME, parseAnswer, type Exchange } from './transport.ts';

/**
 * A page is in memory whole, so its length is what counts, but the API server limits a page only by its number of
 * objects. So the first page is short, and each later limit follows from the length of the objects before it. A page
 * that still turns out too long is dropped unread, and asked for again with a lower limit.
 */
const PAGE = { firstLimit: 10, maxLimit: 200, usualLength: 3 * 2 ** 20, maxLength: 8 * 2 ** 20 };
/** Finds the `continue` token without parsing the page: a list of custom resources has its metadata last. */
const TRAILING_TOKEN = /"continue":"([\w-]+)"[^{}]*\}\}\s*$/;
const TAIL_LENGTH = 2_000;
const WRITE_QUERY = queryString({ fieldManager: CLIENT_NAME });

export type Verb = 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete';

export interface Call extends Pick<Exchange, 'method' | 'path' | 'contentType' | 'signal' | 'maxLength'> {
  verb: Verb;
  resource: Resource;
  body?: object;
}

export interface Page<T> {
  items: T[];
  /** The same on every page: together they are one snapshot. */
  resourceVersion: string;
}

interface UnparsedPage {
  text: string;
  nextLimit: number;
}

interface ListAnswer<T> {
  items?: T[] | null;
  metadata?: { resourceVersion?: string; continue?: string };
}

export class Client implements KubeApi {
  constructor(private readonly send: (call: Call) => Promise<string>) {}

  async get<T extends KubeObject>(ref: ObjectRef): Promise<T | undefined> {
    try {
      return (await this.perform({ verb: 'get', method: 'GET', resource: ref.resource, path: objectPath(ref) })) as T;
    } catch (error) {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    }
  }

  list<T extends KubeObject>(query: ListQuery): Promise<T[]> {
    return this.select(query, (object: T) => object);
  }

  async select<T extends KubeObject, Kept = T>(
    query: ListQuery,
    keep: (object: T) => Kept | undefined,
  ): Promise<Kept[]> {
    const kept: Kept[] = [];
    for await (const { items } of this.pages<T>(query)) {
      for (const part of items.map(keep)) if (part !== undefined) kept.push(part);
    }
    return kept;
  }

  /** The request names no resourceVersion, so the list includes every write that has been answered. */
  async *pages<T extends KubeObject>(query: ListQuery, signal?: AbortSignal): AsyncGenerator<Page<T>> {
    const { resource, namespace, labelSelector, fieldSelector } = query;
    const read = async (limit: number, token?: string): Promise<UnparsedPage> => {
      const parameters = { labelSelector, fieldSelector, limit: String(limit), continue: token };
      const path = collectionPath(resource, namespace) + queryString(parameters);
      const maxLength = limit > 1 ? PAGE.maxLength : undefined;
      try {
        const text = await this.send({ verb: 'list', method: 'GET', resource, path, signal, maxLength });
        const fitting = Math.ceil((limit * PAGE.usualLength) / text.length);
        return { text, nextLimit: Math.min(fitting, PAGE.maxLimit) };
      } catch (error) {
        if (error instanceof AnswerTooLongError) return read(Math.ceil(limit / 10), token);
        throw error;
      }
    };
    for (let next: Promise<UnparsedPage> | undefined = read(PAGE.firstLimit); next;) {
      const page: UnparsedPage = await next;
      const { text, nextLimit } = page;
      // Request the next page before parsing this one, so that the server works while we parse.
      const earlyToken: string | undefined = TRAILING_TOKEN.exec(text.slice(-TAIL_LENGTH))?.[1];
      next = earlyToken ? read(nextLimit, earlyToken) : undefined;
      if (next) await Promise.race([next.catch(() => undefined), setImmediate()]);
      const answer: ListAnswer<T> = parseAnswer(text);
      const { metadata } = answer;
      if (metadata?.continue !== earlyToken) next = undefined;
      yield pageOf<T>(resource, answer);
      if (metadata?.continue) next ??= read(nextLimit, metadata.continue);
    }
  }

  async create<T extends KubeObject>(resource: Resource, object: T): Promise<T> {
    const path = collectionPath(resource, object.metadata.namespace) + WRITE_QUERY;
    return (await this.perform({
      verb: 'create',
      method: 'POST',
      resource,
      path,
      body: withTypeMeta(resource, object),
    })) as T;
  }

  async replace<T extends KubeObject>(ref: ObjectRef, object: T): Promise<T> {
    const { resource } = ref;
    const path = objectPath(ref) + WRITE_QUERY;
    return (await this.perform({
      verb: 'update',
      method: 'PUT',
      resource,
      path,
      body: withTypeMeta(resource, object),
    })) as T;
  }

  async patch<T extends KubeObject>(ref: ObjectRef, patch: object): Promise<T> {
    const path = objectPath(ref) + WRITE_QUERY;
    return (await this.perform({ verb: 'patch', method: 'PATCH', resource: ref.resource, path, body: patch })) as T;
  }

  /** Fails as `patch` would, and stores nothing. */
  async dryRunPatch(ref: ObjectRef, patch: object): Promise<void> {
    const path = objectPath(ref) + queryString({ dryRun: 'All' });
    await this.send({ verb: 'patch', method: 'PATCH', resource: ref.resource, path, body: patch });
  }

  async delete(ref: ObjectRef, preconditions: { uid: string; resourceVersion?: string }): Promise<void> {
    const body = { apiVersion: 'v1', kind: 'DeleteOptions', preconditions };
    await this.perform({ verb: 'delete', method: 'DELETE', resource: ref.resource, path: objectPath(ref), body });
  }

  private async perform(call: Call): Promise<object> {
    return parseAnswer(await this.send(call));
  }
}

export function pageOf<T extends KubeObject>(resource: Resource, { items, metadata }: ListAnswer<T>): Page<T> {
  // Treating any other answer as an empty list would look as if every object had been deleted.
  if (items === undefined) throw new ApiError(0, `the answer of the API server is not a list of ${resource.plural}`);
  for (const item of items ?? []) {
    item.apiVersion ??= apiVersionOf(resource);
    item.kind ??= resource.kind;
  }
  return { items: items ?? [], resourceVersion: metadata?.resourceVersion ?? '' };
}

function withTypeMeta(resource: Resource, object: KubeObject): KubeObject {
  return { ...object, apiVersion: object.apiVersion ?? apiVersionOf(resource), kind: object.kind ?? resource.kind };
}
