import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CONFIG_MAPS, SECRETS, type Secret } from '../api/kubernetes.ts';
import { createRepoServer, type RepoServer, type RepoServerOptions } from '../argocd/repo-server.ts';
import { scmSettings, type GitHubRequest } from '../generate/sources/scm-settings.ts';
import type { GeneratorSources } from '../generate/sources/sources.ts';
import type { Connection } from '../kube/connection.ts';
import { Semaphore } from '../lib/semaphore.ts';
import type { ArgoInstallation } from './installation.ts';
import type { ControllerOptions } from './options/options.ts';

/** So many generators call one plugin or SCM provider at once, over all sets. */
const CALLS_PER_SERVER = 16;

export function repoServerOptionsOf(options: ControllerOptions, env: NodeJS.ProcessEnv): RepoServerOptions {
  const megabytes = Number(env.ARGOCD_GRPC_MAX_SIZE_MB);
  return {
    address: options.repoServer,
    tls: options.repoServerPlaintext ? 'plaintext' : options.repoServerStrictTls ? 'strict' : 'unverified',
    tlsDirectory: join(env.ARGOCD_APP_CONF_PATH ?? '/app/config', 'reposerver/tls'),
    caFile: options.repoServerCaCertPath,
    clientCertFile: options.repoServerClientCertPath,
    clientKeyFile: options.repoServerClientCertKeyPath,
    timeoutSeconds: options.repoServerTimeoutSeconds,
    maxMessageBytes: megabytes > 0 ? megabytes * 2 ** 20 : undefined,
    newGlobbing: options.newGitFileGlobbing,
    submodules: options.gitSubmodules,
  };
}

export function repoServerOf(
  options: ControllerOptions,
  env: NodeJS.ProcessEnv,
  installation: ArgoInstallation,
): RepoServer {
  const secrets = (): Secret[] => [...installation.secrets.values()];
  return createRepoServer(repoServerOptionsOf(options, env), secrets, installation.legacyCredentials);
}

export interface GeneratorClients {
  connection: Connection;
  installation: ArgoInstallation;
  git: GeneratorSources['git'];
  onGitHubRequest: (request: GitHubRequest) => void;
}

/**
 * Projects and cluster Secrets come from the caches. Other Secrets are read when needed, so that they don't stay in
 * memory.
 */
export function generatorSourcesOf(
  options: ControllerOptions,
  env: NodeJS.ProcessEnv,
  clients: GeneratorClients,
): GeneratorSources {
  const { connection, installation, git } = clients;
  const proxy = options.scmProxyUrl;
  const scm = {
    ...scmSettings(env),
    enabled: options.scmProviders,
    allowedUrls: options.allowedScmProviders,
    rootCa: options.scmRootCaPath ? readFileSync(options.scmRootCaPath, 'utf8') : undefined,
    ...(proxy && { proxy: { http: proxy, https: proxy, except: options.scmNoProxy } }),
    tokenRefStrictMode: options.tokenRefStrictMode,
    onGitHubRequest: options.githubApiMetrics ? clients.onGitHubRequest : undefined,
  };
  const slots = new Semaphore(Infinity, CALLS_PER_SERVER);
  return {
    call: ({ server }, run) => slots.run(server, run),
    settings: {
      namespace: connection.namespace,
      requeueAfterMs: options.requeueAfterMs,
      gpgEnabled: options.gpgEnabled,
      scm,
    },
    git,
    clusterSecrets: () => Promise.resolve(installation.clusterSecrets()),
    project: (name) => Promise.resolve(installation.projects.get(connection.namespace, name)),
    secret: (namespace, name) => connection.get({ resource: SECRETS, namespace, name }),
    configMap: (namespace, name) => connection.get({ resource: CONFIG_MAPS, namespace, name }),
    list: (resource, namespace) => connection.list({ resource, namespace }),
  };
}
