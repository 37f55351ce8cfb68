/** Gets credentials from client-node or a plugin, and reuses them for a minute. Connections stay open between requests. */
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import type { Agent, OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import type { PeerCertificate } from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import { messageOf } from '../lib/errors.ts';
import { checkIdentity, secureContextOf } from '../lib/tls.ts';
import { ApiError } from './api.ts';
import { CredentialPlugin, type ExecConfig } from './credential-plugin.ts';
import type { Target } from './kubeconfig.ts';

const REUSE_MS = 60_000;
const PLUGIN_TIMEOUT_MS = 60_000;
/** Under the idle limits of the API server and of common load balancers, so that we close first. */
const IDLE_CONNECTION_MS = 50_000;

export interface Credential {
  agent: Agent;
  headers: OutgoingHttpHeaders;
  tls: Pick<RequestOptions, 'ca' | 'cert' | 'key' | 'servername' | 'rejectUnauthorized'>;
}

/** Each keeps what it last gave. */
interface Sources {
  config: KubeConfig;
  plugin?: CredentialPlugin;
}

export class Credentials {
  private sources: Sources;
  private readonly closing = new AbortController();
  private latest?: Credential;
  private expiresAt = 0;
  private loading?: Promise<Credential>;

  constructor(private readonly target: Target) {
    this.sources = sourcesOf(target);
  }

  async current(): Promise<Credential> {
    if (this.latest && performance.now() < this.expiresAt) return this.latest;
    return (this.loading ??= this.load().finally(() => (this.loading = undefined)));
  }

  /** The server refused this credential: read the token file or run the plugin again. */
  discard(credential: Credential): void {
    if (credential !== this.latest) return;
    this.sources = sourcesOf(this.target);
    this.expiresAt = 0;
  }

  /** When one connection has timed out, the idle connections are most likely dead too. */
  closeIdleConnections(): void {
    for (const socket of Object.values(this.latest?.agent.freeSockets ?? {}).flat()) socket?.destroy();
  }

  /** Also stops a plugin that is running. */
  close(): void {
    this.closing.abort(new Error('the connection is closed'));
    this.closeIdleConnections();
  }

  private async load(): Promise<Credential> {
    try {
      const options = await this.authenticateInTime();
      const { ca, cert, key, servername, rejectUnauthorized } = options;
      const tls = { ca, cert, key, servername, rejectUnauthorized: rejectUnauthorized ?? true };
      // A new certificate needs new connections. The old ones finish their requests and then idle out.
      const agent = this.latest && sameTls(this.latest.tls, tls) ? this.latest.agent : this.agentOf(options);
      this.latest = { agent, tls, headers: this.headersOf(options) };
      this.expiresAt = performance.now() + REUSE_MS;
      return this.latest;
    } catch (error) {
      if (this.closing.signal.aborted) throw new ApiError(0, 'the connection is closed');
      // A SyntaxError quotes the output of an `auth-provider`'s command, which may hold a token.
      const cause = error instanceof SyntaxError ? 'the plugin did not print JSON' : messageOf(error).trim();
      throw new ApiError(401, `cannot get credentials for user ${JSON.stringify(this.target.user.name)}: ${cause}`);
    }
  }

  private async authenticateInTime(): Promise<RequestOptions> {
    if (this.target.attended) return this.authenticate(this.closing.signal);
    const late = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    const expiry = new Promise<never>((_, reject) => {
      timer = setTimeout(() => {
        reject(new Error('the plugin did not answer'));
        late.abort();
      }, PLUGIN_TIMEOUT_MS);
    });
    try {
      return await Promise.race([this.authenticate(AbortSignal.any([this.closing.signal, late.signal])), expiry]);
    } finally {
      clearTimeout(timer);
    }
  }

  private async authenticate(signal: AbortSignal): Promise<RequestOptions> {
    const { config, plugin } = this.sources;
    const options: RequestOptions = {};
    await config.applyToHTTPSOptions(options);
    const { token, cert, key } = (await plugin?.credential(signal)) ?? {};
    if (token) options.headers = { ...(options.headers as OutgoingHttpHeaders), Authorization: `Bearer ${token}` };
    return cert && key ? { ...options, cert, key } : options;
  }

  /** client-node picks the agent that suits the proxy, but has no settings for our rules of trust, or to keep connections. */
  private agentOf({ agent, ca, cert, key, servername }: RequestOptions): Agent {
    const { server, proxyUrl } = this.target.cluster;
    // In a SOCKS tunnel to an IP address, Node would not know which host to look for in the certificate.
    const host = servername ?? urlToHttpOptions(new URL(server)).hostname ?? '';
    Object.assign((agent as Agent & { options: object }).options, {
      timeout: IDLE_CONNECTION_MS,
      secureContext: secureContextOf({ ca, cert, key }),
      // The context has these. Node would join them into the name of a connection pool, several times for each request.
      ...{ ca: undefined, cert: undefined, key: undefined },
      checkServerIdentity: (_: string, certificate: PeerCertificate) => checkIdentity(host, certificate),
    });
    const proxyRequestOptions = proxyUrl?.startsWith('https:') ? { secureContext: secureContextOf() } : {};
    return Object.assign(agent as Agent, { keepAlive: true, keepAliveMsecs: 30_000, proxyRequestOptions });
  }

  private headersOf(options: RequestOptions): OutgoingHttpHeaders {
    const { impersonateGroups, impersonateUid } = this.target.user;
    const headers: OutgoingHttpHeaders = { ...(options.headers as OutgoingHttpHeaders | undefined) };
    if (options.auth) headers.Authorization ??= `Basic ${Buffer.from(options.auth).toString('base64')}`;
    // A token file often ends in a newline.
    if (typeof headers.Authorization === 'string') headers.Authorization = headers.Authorization.trim();
    if (impersonateGroups?.length) headers['Impersonate-Group'] = impersonateGroups;
    if (impersonateUid) headers['Impersonate-Uid'] = impersonateUid;
    return headers;
  }
}

function sourcesOf({ cluster, user, attended = false }: Target): Sources {
  const config = new KubeConfig();
  // As with kubectl, a SOCKS proxy looks the server's name up, since it may be the only one that can.
  const proxyUrl = cluster.proxyUrl?.replace(/^socks5:/, 'socks5h:');
  config.loadFromClusterAndUser({ ...cluster, proxyUrl }, { ...user, exec: undefined });
  const exec = user.token ? undefined : (user.exec as ExecConfig | undefined);
  return { config, plugin: exec && new CredentialPlugin(exec, attended) };
}

function sameTls(a: Credential['tls'], b: Credential['tls']): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}
