/** Connects to an Application's destination cluster as Argo CD does, with the cluster Secret. */
import type { Destination } from '../../api/application.ts';
import type { Secret } from '../../api/kubernetes.ts';
import { clustersFrom, IN_CLUSTER } from '../../argocd/clusters.ts';
import { secretsOfType, secretText } from '../../argocd/secrets.ts';
import { Connection } from '../../kube/connection.ts';
import { withProxy, type Target } from '../../kube/kubeconfig.ts';
import { Transport } from '../../kube/transport.ts';
import { isObject, type Json, type JsonObject } from '../../lib/json.ts';

const REQUESTS = { maxConcurrentRequests: 8, requestTimeoutMs: 10_000 };

export interface DestinationOptions {
  /** For the cluster that we run in. */
  api: Connection;
  clusterSecrets: () => Secret[];
  mayWrite: () => boolean;
}

export interface DestinationAccess {
  api: Connection;
  /** The advice to show if the cluster refuses our requests. */
  remedy: string;
}

export class Destinations {
  /** By the name of the cluster Secret. */
  private readonly open = new Map<string, { version?: string; connection: Connection }>();

  constructor(private readonly options: DestinationOptions) {}

  /** Throws if the cluster can't be connected to. The error contains no credentials. */
  connect(destination: Destination | undefined): DestinationAccess {
    const secrets = secretsOfType(this.options.clusterSecrets(), 'cluster');
    const cluster = clustersFrom(secrets, true).resolve(destination);
    if ('problem' in cluster) throw new Error(cluster.problem);
    if (cluster.server === IN_CLUSTER.server) {
      return { api: this.options.api, remedy: "Install rollingsync's restart-on-config-change permissions" };
    }
    const secret = secrets.find((each) => secretText(each, 'server').replace(/\/+$/, '') === cluster.server);
    if (!secret) throw new Error(`no cluster Secret names ${cluster.server}`);
    this.closeOutdated(secrets);
    const { name, resourceVersion: version } = secret.metadata;
    const connection =
      this.open.get(name)?.connection ??
      new Connection(new Transport(targetOf(secret, cluster.server)), '', {
        ...REQUESTS,
        mayWrite: this.options.mayWrite,
      });
    this.open.set(name, { version, connection });
    return { api: connection, remedy: `Check the credentials in the cluster Secret ${name}` };
  }

  close(): void {
    this.closeOutdated([]);
  }

  private closeOutdated(secrets: Secret[]): void {
    const versions = new Map(secrets.map(({ metadata }) => [metadata.name, metadata.resourceVersion]));
    for (const [name, { version, connection }] of this.open) {
      if (versions.has(name) && versions.get(name) === version) continue;
      connection.close();
      this.open.delete(name);
    }
  }
}

function targetOf(secret: Secret, server: string): Target {
  const { name } = secret.metadata;
  const config = configOf(secret);
  // Both settings run a program from Argo CD's image, with the identity of Argo CD's pod.
  const plugin = ['execProviderConfig', 'awsAuthConfig'].find((field) => config[field]);
  if (plugin) {
    throw new Error(
      `the cluster Secret ${name} uses ${plugin}, and rollingsync can use only a token, a client certificate or a ` +
        'password. Give the cluster one of those, or turn restartOnConfigChange off',
    );
  }
  const tls = isObject(config.tlsClientConfig) ? config.tlsClientConfig : {};
  const text = (value: Json | undefined): string | undefined => (typeof value === 'string' && value) || undefined;
  return {
    namespace: '',
    cluster: withProxy({
      name,
      server,
      caData: text(tls.caData),
      tlsServerName: text(tls.serverName),
      skipTLSVerify: tls.insecure === true,
      proxyUrl: text(config.proxyUrl),
    }),
    user: {
      name,
      token: text(config.bearerToken),
      certData: text(tls.certData),
      keyData: text(tls.keyData),
      username: text(config.username),
      password: text(config.password),
    },
  };
}

function configOf(secret: Secret): JsonObject {
  try {
    const config: unknown = JSON.parse(secretText(secret, 'config') || '{}');
    if (isObject(config)) return config;
  } catch {
    // The parser's error is dropped, since it quotes the Secret's content.
  }
  throw new Error(`the config of the cluster Secret ${secret.metadata.name} is not a JSON object`);
}
