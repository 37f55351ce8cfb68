/** Where a command's generators read from. Nothing is loaded or dialled until a generator asks. */
import { APP_PROJECTS } from '../../api/application.ts';
import { CONFIG_MAPS, SECRETS, type ConfigMap, type Secret } from '../../api/kubernetes.ts';
import { LEGACY_KEYS, LegacyCredentials } from '../../argocd/legacy-credentials.ts';
import type { ArgoObjects } from '../../argocd/manifests/requests.ts';
import { createRepoServer, type RepoServerOptions } from '../../argocd/repo-server.ts';
import type { Repositories } from '../../argocd/repositories.ts';
import { normalizeRepoURL, redactURL } from '../../argocd/repository-url.ts';
import { SECRET_TYPE_LABEL } from '../../argocd/secrets.ts';
import { once } from '../../generate/generators/scope.ts';
import { scmSettings } from '../../generate/sources/scm-settings.ts';
import type { GeneratorSources } from '../../generate/sources/sources.ts';
import { hasStatus } from '../../kube/api.ts';
import type { Connection } from '../../kube/connection.ts';
import { readDocument } from '../../kube/discovery.ts';
import { messageOf } from '../../lib/errors.ts';
import { gpgSwitch } from '../../runtime/options/values.ts';
import { applicationSchema, readsLegacyCredentials } from '../../runtime/schema.ts';
import { readCheckout } from './local-checkout.ts';
import { objectsFromFiles, type ObjectSources } from './local-objects.ts';
import type { Manifest } from './manifests.ts';
import type { SourceOptions } from './render-command.ts';

export interface CommandSources extends GeneratorSources {
  /** Rejects without `--argocd-repo-server`. */
  resolve: Repositories['resolve'];
  /** What rendering needs from Argo CD's namespace. Without a cluster, `projects` has only those in the files. */
  argo: () => Promise<ArgoObjects & { fromCluster: boolean }>;
  /** Reads a path of the API server of Argo CD's own cluster. */
  readCluster: (path: string) => Promise<unknown>;
  close(): void;
}

export function commandSources(options: SourceOptions, manifests: Manifest[], env: NodeJS.ProcessEnv): CommandSources {
  const namespace = options.argocdNamespace;
  let opened: Connection | undefined;
  const cluster = once(async () => {
    const { connect } = await import('../../kube/connection.ts');
    return (opened = await connect({ kubeconfig: options.kubeconfig, context: options.context, env, attended: true }));
  });
  const fromFiles = objectsFromFiles(manifests, namespace);
  const objects = options.local ? fromFiles : objectsFromCluster(cluster, namespace);
  // A public repository can be read without a cluster, and a checkout needs neither a project nor credentials.
  const hasCluster = async (): Promise<boolean> =>
    !options.local && options.argocdRepoServer !== undefined && (await isConfigured(cluster));
  const credentials = once(async (): Promise<Secret[]> => {
    if (!(await hasCluster())) return fromFiles.list(SECRETS, namespace);
    const labelSelector = `${SECRET_TYPE_LABEL} in (repository,repo-creds)`;
    return (await cluster()).list({ resource: SECRETS, namespace, labelSelector });
  });
  const legacy = new LegacyCredentials({
    config: once(async () => ((await hasCluster()) ? legacyConfig(await cluster(), namespace) : undefined)),
    secret: (name) => objects.secret(namespace, name),
  });
  const { close, resolve, ...git } = repositories(options, credentials, legacy);
  return {
    ...objects,
    project: async (name) => ((await hasCluster()) ? objects : fromFiles).project(name),
    settings: { namespace, gpgEnabled: gpgSwitch.parse(env.ARGOCD_GPG_ENABLED ?? ''), scm: scmSettings(env) },
    git,
    resolve,
    argo: once(async () => {
      const fromCluster = await hasCluster();
      const source = fromCluster ? objects : fromFiles;
      const projects = await source.list(APP_PROJECTS, namespace);
      const config = await source.configMap(namespace, 'argocd-cm');
      const secrets = [...(await credentials()), ...(fromCluster ? await source.clusterSecrets() : [])];
      return { namespace, projects, config, secrets, legacy, fromCluster };
    }),
    readCluster: async (path) => {
      if (!(await hasCluster())) throw new Error('there is no cluster');
      return readDocument(await cluster(), path);
    },
    close: () => {
      close();
      opened?.close();
    },
  };
}

async function isConfigured(cluster: () => Promise<Connection>): Promise<boolean> {
  try {
    await cluster();
    return true;
  } catch (error) {
    if (messageOf(error).startsWith('no cluster is configured')) return false;
    throw error;
  }
}

/** An account that may not read `argocd-cm` can still render with the credentials in Secrets. */
async function legacyConfig(connection: Connection, namespace: string): Promise<ConfigMap | undefined> {
  const config = await connection
    .get<ConfigMap>({ resource: CONFIG_MAPS, namespace, name: 'argocd-cm' })
    .catch((error: unknown) => {
      if (hasStatus(error, 403)) return undefined;
      throw error;
    });
  if (!Object.values(LEGACY_KEYS).some((key) => config?.data?.[key])) return undefined;
  return readsLegacyCredentials(await applicationSchema(connection)) ? config : undefined;
}

function objectsFromCluster(open: () => Promise<Connection>, home: string): ObjectSources {
  const cluster = (): Promise<Connection> =>
    open().catch((error: unknown) => {
      throw new Error(`${messageOf(error)}; --local reads the objects from the files instead`);
    });
  const labelSelector = `${SECRET_TYPE_LABEL}=cluster`;
  return {
    clusterSecrets: async () => (await cluster()).list({ resource: SECRETS, namespace: home, labelSelector }),
    project: async (name) => (await cluster()).get({ resource: APP_PROJECTS, namespace: home, name }),
    secret: async (namespace, name) => (await cluster()).get({ resource: SECRETS, namespace, name }),
    configMap: async (namespace, name) => (await cluster()).get({ resource: CONFIG_MAPS, namespace, name }),
    list: async (resource, namespace) => (await cluster()).list({ resource, namespace }),
  };
}

export function repoServerOptions(options: SourceOptions, address: string): RepoServerOptions {
  return {
    address,
    tls: options.repoServerPlaintext ? 'plaintext' : 'unverified',
    caFile: options.repoServerCaCertPath,
    clientCertFile: options.repoServerClientCertPath,
    clientKeyFile: options.repoServerClientCertKeyPath,
    newGlobbing: options.enableNewGitFileGlobbing ?? false,
  };
}

function repositories(
  options: SourceOptions,
  credentials: () => Promise<Secret[]>,
  legacy: LegacyCredentials,
): GeneratorSources['git'] & Pick<CommandSources, 'resolve'> & { close: () => void } {
  const { argocdRepoServer: address, enableNewGitFileGlobbing: newGlobbing = false } = options;
  const folders = foldersOf(options.checkout ?? []);
  const server =
    address === undefined ? undefined : createRepoServer(repoServerOptions(options, address), credentials, legacy);
  const readerOf = (repoURL: string): GeneratorSources['git'] => {
    const folder = folders.get(normalizeRepoURL(repoURL)) ?? folders.get(ANY_REPOSITORY);
    if (folder !== undefined) return readCheckout(folder, newGlobbing);
    if (server) return server;
    throw new Error(`to read ${redactURL(repoURL)}, pass --argocd-repo-server HOST:PORT or --checkout FOLDER`);
  };
  return {
    directories: async (read) => readerOf(read.repoURL).directories({ ...read, fresh: true }),
    files: async (read, pattern) => readerOf(read.repoURL).files({ ...read, fresh: true }, pattern),
    resolve: (ref) => server?.resolve(ref) ?? Promise.reject(new Error('pass --argocd-repo-server HOST:PORT')),
    close: () => server?.close(),
  };
}

const ANY_REPOSITORY = '';

/** The folders by their repository. Each of `checkouts` is `URL=FOLDER`, or a folder that stands for every other repository. */
function foldersOf(checkouts: string[]): Map<string, string> {
  const folders = new Map<string, string>();
  for (const checkout of checkouts) {
    const [, url, folder = checkout] = /^([^=]*:[^=]*)=(.+)$/.exec(checkout) ?? [];
    const repository = url === undefined ? ANY_REPOSITORY : normalizeRepoURL(url);
    if ((folders.get(repository) ?? folder) !== folder) {
      const subject = url === undefined ? 'without a URL; write URL=FOLDER for all but one' : `for ${redactURL(url)}`;
      throw new Error(`--checkout names two folders ${subject}`);
    }
    folders.set(repository, folder);
  }
  return folders;
}
