import type { KubeObject, Resource } from '../api/kubernetes.ts';

export interface ObjectRef {
  resource: Resource;
  /** Absent for a cluster-scoped object. */
  namespace?: string;
  name: string;
  subresource?: 'status';
}

export interface ListQuery {
  resource: Resource;
  /** Absent for all namespaces. */
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
}

/** The API server abandons a request after a minute, so a write without a response can't be applied later than this. */
export const LATE_WRITE_MS = 65_000;

/** A failed request. `status` is 0 when no answer came, in which case a write may still have happened. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    /** The wait that the server asks for in `Retry-After`. */
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

/** A write that was never sent, because this process may not write now. */
export class WriteRefusedError extends ApiError {
  constructor() {
    super(0, 'the write was not sent: this replica is not the leader');
  }
}

/** A successful answer that was dropped, because it is longer than its request allowed. */
export class AnswerTooLongError extends ApiError {
  constructor() {
    super(200, 'the answer of the API server is too long');
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** Requests to the API server. Every failure is an `ApiError`. */
export interface KubeApi {
  /** Returns `undefined` if the object does not exist. */
  get<T extends KubeObject>(ref: ObjectRef): Promise<T | undefined>;
  list<T extends KubeObject>(query: ListQuery): Promise<T[]>;
  /** A list that holds in memory only what `keep` returns for each object. */
  select<T extends KubeObject, Kept = T>(query: ListQuery, keep: (object: T) => Kept | undefined): Promise<Kept[]>;
  create<T extends KubeObject>(resource: Resource, object: T): Promise<T>;
  replace<T extends KubeObject>(ref: ObjectRef, object: T): Promise<T>;
  /** A JSON merge patch. With `metadata.resourceVersion` in it, it fails with 409 if the object has changed. */
  patch<T extends KubeObject>(ref: ObjectRef, patch: object): Promise<T>;
  delete(ref: ObjectRef, preconditions: { uid: string; resourceVersion?: string }): Promise<void>;
}

/** The API server has turned the request down, so it can't land later. */
export function wasRefused(error: unknown): boolean {
  return error instanceof ApiError && error.status >= 400 && error.status < 500;
}
