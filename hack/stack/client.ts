/** A small Kubernetes client. It shares no code with the controller's, so that it can judge it. */
import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const API_VERSIONS = {
  Namespace: 'v1',
  ConfigMap: 'v1',
  Secret: 'v1',
  Service: 'v1',
  ServiceAccount: 'v1',
  Pod: 'v1',
  Event: 'v1',
  Deployment: 'apps/v1',
  StatefulSet: 'apps/v1',
  DaemonSet: 'apps/v1',
  Job: 'batch/v1',
  Lease: 'coordination.k8s.io/v1',
  Role: 'rbac.authorization.k8s.io/v1',
  RoleBinding: 'rbac.authorization.k8s.io/v1',
  ClusterRole: 'rbac.authorization.k8s.io/v1',
  ClusterRoleBinding: 'rbac.authorization.k8s.io/v1',
  CustomResourceDefinition: 'apiextensions.k8s.io/v1',
  Application: 'argoproj.io/v1alpha1',
  ApplicationSet: 'argoproj.io/v1alpha1',
  AppProject: 'argoproj.io/v1alpha1',
  Rollout: 'argoproj.io/v1alpha1',
  ApplicationSetRollout: 'rollingsync.dev/v1alpha1',
  LaneRollout: 'rollingsync.dev/v1alpha1',
  RolloutPolicy: 'rollingsync.dev/v1alpha1',
  RolloutDiff: 'rollingsync.dev/v1alpha1',
  RolloutPiece: 'rollingsync.dev/v1alpha1',
  ReleaseSnapshot: 'rollingsync.dev/v1alpha1',
  DeletionMarker: 'rollingsync.dev/v1alpha1',
};
export type Kind = keyof typeof API_VERSIONS;

const PAGE_SIZE = 1000;

export interface Manifest {
  apiVersion?: string;
  kind: Kind;
  metadata: {
    name: string;
    namespace?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    uid?: string;
    generation?: number;
    resourceVersion?: string;
    deletionTimestamp?: string;
  };
  [field: string]: unknown;
}

export interface Connection {
  server: string;
  caFile: string;
  token: string;
}

export type Change = 'ADDED' | 'MODIFIED' | 'DELETED';

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** An empty namespace means all of them, or none for a kind that has none. */
export function pathOf(kind: Kind, namespace = '', name = ''): string {
  const version = API_VERSIONS[kind];
  const parts = [version === 'v1' ? 'api' : 'apis', version, namespace && `namespaces/${namespace}`];
  return `/${[...parts, `${kind.toLowerCase().replace(/y$/, 'ie')}s`, name].filter(Boolean).join('/')}`;
}

function unlessMissing(error: unknown): undefined {
  if (error instanceof ApiError && error.status === 404) return undefined;
  throw error;
}

export class Client {
  readonly #agent: Agent;

  constructor(readonly connection: Connection) {
    this.#agent = new Agent({ keepAlive: true, ca: readFileSync(connection.caFile) });
  }

  async request<T = Manifest>(method: string, path: string, body?: unknown, type = 'application/json'): Promise<T> {
    const response = await this.#send(method, path, { body, type });
    const answer = await text(response);
    return (response.headers['content-type']?.includes('json') ? JSON.parse(answer) : answer) as T;
  }

  get<T = Manifest>(kind: Kind, namespace: string, name: string): Promise<T | undefined> {
    return this.request<T>('GET', pathOf(kind, namespace, name)).catch(unlessMissing);
  }

  async list<T = Manifest>(kind: Kind, namespace = '', query: Record<string, string> = {}): Promise<T[]> {
    const path = `${pathOf(kind, namespace)}?${new URLSearchParams(query).toString()}`;
    return (await this.request<{ items: T[] }>('GET', path)).items;
  }

  /** Server-side apply. `apiVersion` may be left out. */
  apply(manifest: Manifest): Promise<Manifest> {
    const { kind, metadata } = manifest;
    const path = `${pathOf(kind, metadata.namespace, metadata.name)}?fieldManager=local-stack&force=true`;
    return this.request('PATCH', path, { apiVersion: API_VERSIONS[kind], ...manifest }, 'application/apply-patch+yaml');
  }

  /** A JSON patch where `patch` is an array, else a merge patch. `name` may end in a subresource. */
  patch(kind: Kind, namespace: string, name: string, patch: object): Promise<Manifest> {
    const type = Array.isArray(patch) ? 'application/json-patch+json' : 'application/merge-patch+json';
    return this.request('PATCH', pathOf(kind, namespace, name), patch, type);
  }

  async delete(kind: Kind, namespace: string, name: string, propagationPolicy = 'Background'): Promise<void> {
    await this.request('DELETE', pathOf(kind, namespace, name), { propagationPolicy }).catch(unlessMissing);
  }

  /**
   * Reports what exists, resolves, and then reports every change until `signal` aborts. A broken watch resumes where
   * it stopped; only one that has expired starts again from a list.
   */
  async watch(
    kind: Kind,
    options: { namespace?: string; labelSelector?: string; signal?: AbortSignal },
    report: (object: Manifest, change: Change) => void,
  ): Promise<void> {
    await this.watchPath(pathOf(kind, options.namespace), options, (object, change) =>
      report({ ...object, kind }, change),
    );
  }

  /** Like `watch`, for any collection. */
  async watchPath(
    collection: string,
    { labelSelector = '', signal }: { labelSelector?: string; signal?: AbortSignal },
    report: (object: Manifest, change: Change) => void,
  ): Promise<void> {
    const path = `${collection}?labelSelector=${encodeURIComponent(labelSelector)}`;
    let version: string | undefined;
    const list = async (): Promise<void> => {
      type Page = { items: Manifest[]; metadata: { resourceVersion: string; continue?: string } };
      let page: Page | undefined;
      do {
        page = await this.request<Page>('GET', `${path}&limit=${PAGE_SIZE}&continue=${page?.metadata.continue ?? ''}`);
        for (const item of page.items) report(item, 'ADDED');
      } while (page.metadata.continue);
      version = page.metadata.resourceVersion;
    };
    const follow = async (): Promise<void> => {
      if (!version) await list();
      const query = `&watch=true&allowWatchBookmarks=true&resourceVersion=${version ?? ''}`;
      for await (const line of createInterface(await this.#send('GET', path + query, { signal }))) {
        const { type, object } = JSON.parse(line) as { type: Change | 'BOOKMARK' | 'ERROR'; object: Manifest };
        version = object.metadata.resourceVersion;
        if (type !== 'BOOKMARK' && type !== 'ERROR') report(object, type);
      }
    };
    await list();
    void (async () => {
      while (!signal?.aborted) await follow().catch(() => sleep(250));
    })();
  }

  async #send(
    method: string,
    path: string,
    { body, type = 'application/json', signal }: { body?: unknown; type?: string; signal?: AbortSignal },
  ): Promise<IncomingMessage> {
    const payload = body === undefined ? '' : JSON.stringify(body);
    const headers = {
      authorization: `Bearer ${this.connection.token}`,
      'content-type': type,
      'content-length': Buffer.byteLength(payload),
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(this.connection.server + path, { method, headers, agent: this.#agent, signal }, resolve)
        .on('error', reject)
        .end(payload);
    });
    const status = response.statusCode ?? 0;
    if (status >= 300) throw new ApiError(status, `${method} ${path}: ${status} ${await text(response)}`);
    return response;
  }
}
