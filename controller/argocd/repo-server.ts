/** Reads Git, Helm and OCI repositories through Argo CD's repo-server, with the credentials that Argo CD holds. */
import type { Secret } from '../api/kubernetes.ts';
import type { RevisionInfo } from '../api/revision-info.ts';
import { messageOf } from '../lib/errors.ts';
import { repositoryFor, withoutCredentials, type Repository } from './credentials.ts';
import type { LegacyCredentials } from './legacy-credentials.ts';
import type { ConnectionOptions, RepoServerConnection } from './repo-server-connection.ts';
import type { Method, Responses } from './repo-server-messages.ts';
import type { GitRead, Repositories, RepositoryRef } from './repositories.ts';
import { redactURL } from './repository-url.ts';
import { artifactInfo, chartInfo, commitInfo } from './revision-info.ts';
import { SignatureCheck } from './signature-check.ts';
import { UnreachableError } from './unreachable.ts';

export interface RepoServerOptions extends Partial<ConnectionOptions> {
  address: string;
  /** `*` in a file pattern stops at a slash. Off by default. */
  newGlobbing?: boolean;
  /** On by default. */
  submodules?: boolean;
}

export interface RepoServer extends Repositories {
  /** Who made a resolved revision, when and why. */
  revisionInfo(ref: RepositoryRef): Promise<RevisionInfo>;
  close(): void;
}

/** Its errors may quote credentials. */
export type LazyConnection = Pick<RepoServerConnection, 'call' | 'close'>;

const MAX_ERROR_LENGTH = 2000;

/** A connection with slots of its own. The first call loads gRPC and connects to the server. */
export function lazyConnection(options: RepoServerOptions): LazyConnection {
  let connection: RepoServerConnection | undefined;
  let closed = false;
  return {
    async call(method, request) {
      const { RepoServerConnection } = await import('./repo-server-connection.ts');
      if (closed) throw new Error('the connection to the repo-server is closed');
      connection ??= new RepoServerConnection(withDefaults(options));
      return connection.call(method, request);
    },
    close() {
      closed = true;
      connection?.close();
    },
  };
}

/** `secrets` returns the Secrets of Argo CD's namespace. */
export function createRepoServer(
  options: RepoServerOptions,
  secrets: () => Promise<Secret[]> | Secret[],
  legacy?: LegacyCredentials,
): RepoServer {
  const connection = lazyConnection(options);

  const repositoryOf = async (ref: RepositoryRef): Promise<Repository> =>
    repositoryFor(ref.repoURL, ref.project, await secrets(), legacy);

  async function call<M extends Method>(method: M, ref: RepositoryRef, fields: object): Promise<Responses[M]> {
    const repo = await repositoryOf(ref);
    const request = { repo, revision: ref.revision, ...fields };
    try {
      return await connection.call(method, request);
    } catch (error) {
      // The new error has no `cause`, since the original error may contain credentials.
      const reason = withoutCredentials(messageOf(error), repo).trim().slice(0, MAX_ERROR_LENGTH);
      throw new (error instanceof UnreachableError ? UnreachableError : Error)(`${describe(ref)}: ${reason}`);
    }
  }

  const { submodules = true, newGlobbing } = options;
  const signatures = new SignatureCheck({
    call,
    submodules,
    resolve: (ref) => server.resolve(ref),
    urlOf: async (ref) => (await repositoryOf(ref)).repo,
  });

  const checkout = async (read: GitRead): Promise<object> => ({
    ...(await signatures.fieldsFor(read)),
    noRevisionCache: read.fresh ?? false,
    submodules,
  });

  const server: RepoServer = {
    async resolve(ref) {
      const app = { spec: { source: { repoURL: ref.repoURL, chart: ref.chart, tagPrefix: ref.tagPrefix } } };
      const { revision } = await call('ResolveRevision', ref, { app, noRevisionCache: true });
      if (!revision) throw new Error(`${describe(ref)}: the repo-server named no revision`);
      return revision;
    },
    async directories(read) {
      const { paths } = read.oci
        ? await call('GetOciDirectories', read, { noRevisionCache: read.fresh })
        : await call('GetGitDirectories', read, await checkout(read));
      return paths;
    },
    async files(read, pattern) {
      const { files } = read.oci
        ? await call('GetOciFiles', read, { glob: pattern, noRevisionCache: read.fresh })
        : await call('GetGitFiles', read, { ...(await checkout(read)), pattern, newGlobbing });
      return byPath(files);
    },
    async revisionInfo(ref) {
      if (ref.repoURL.startsWith('oci://')) return artifactInfo(await call('GetOCIMetadata', ref, {}));
      if (ref.chart) return chartInfo(await call('GetRevisionChartDetails', ref, { name: ref.chart }));
      return commitInfo(ref, await call('GetRevisionMetadata', ref, {}));
    },
    close: () => connection.close(),
  };
  return server;
}

function byPath(files: Responses['GetGitFiles']['files']): Map<string, Uint8Array> {
  return new Map(files.sort((a, b) => (a.path < b.path ? -1 : 1)).map(({ path, content }) => [path, content]));
}

function describe({ repoURL, chart, revision, tagPrefix }: RepositoryRef): string {
  const prefix = tagPrefix ? ` with tagPrefix ${tagPrefix}` : '';
  return `${chart ? `chart ${chart} in ` : ''}${redactURL(repoURL)} at ${revision || 'HEAD'}${prefix}`;
}

function withDefaults(options: RepoServerOptions): ConnectionOptions {
  return {
    ...options,
    tls: options.tls ?? 'unverified',
    tlsDirectory: options.tlsDirectory ?? '/app/config/reposerver/tls',
    timeoutSeconds: options.timeoutSeconds ?? 60,
    maxMessageBytes: options.maxMessageBytes ?? 100 * 1024 * 1024,
    concurrency: options.concurrency ?? 16,
    retryDelayMs: options.retryDelayMs ?? 1000,
  };
}
