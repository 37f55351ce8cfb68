/** Every flag and variable of the controller: those of Argo CD's ApplicationSet controller, kubectl's, and our own. */
import { SYNC_POLICIES } from '../../api/applicationset.ts';
import type { LogFormat, LogLevel } from '../../lib/log.ts';
import {
  address,
  boolean,
  gpgSwitch,
  duration,
  integer,
  labelSelector,
  list,
  objectName,
  oneOf,
  repeated,
  text,
  timeout,
  type ValueKind,
} from './values.ts';

export interface Setting<T = unknown> {
  /** The flag's name, without the leading dashes. Absent if the setting has only an environment variable. */
  flag?: string;
  short?: string;
  /** Environment variables. The first variable that is set wins. */
  variables: string[];
  kind: ValueKind<T>;
  /** As a user would write it. */
  default?: string;
  help: string;
  /** An invalid variable stops the controller, since the default could let it write what it was told to leave alone. */
  strict?: boolean;
}

const STOCK = 'ARGOCD_APPLICATIONSET_CONTROLLER_';

function upper(flag: string): string {
  return flag.toUpperCase().replaceAll('-', '_');
}

export function flagOnly<T>(flag: string, kind: ValueKind<T>, help: string): Setting<T> {
  return { flag, kind, help, variables: [] };
}

function stock<T>(flag: string, kind: ValueKind<T>, help: string, suffixes = [upper(flag)]): Setting<T> {
  return { flag, kind, help, variables: suffixes.map((suffix) => STOCK + suffix) };
}

export function ours<T>(flag: string, kind: ValueKind<T>, help: string): Setting<T> {
  return { flag, kind, help, variables: [`ROLLINGSYNC_${upper(flag)}`] };
}

function variableOnly<T>(variable: string, kind: ValueKind<T>, help: string): Setting<T> {
  return { kind, help, variables: [variable] };
}

export function preset<T>(value: string, setting: Setting<T>): Setting<T> & { default: string } {
  return { ...setting, default: value };
}

export function strict<S>(setting: S): S {
  return { ...setting, strict: true };
}

const logLevel = oneOf<LogLevel>(['debug', 'info', 'warn', 'error'], {
  trace: 'debug',
  warning: 'warn',
  fatal: 'error',
  panic: 'error',
});

export const SETTINGS = {
  onlyManaged: strict(
    preset('false', ours('only-managed', boolean, 'take only the sets annotated rollingsync.dev/managed=true')),
  ),
  shardSelector: strict(ours('shard-selector', labelSelector, 'take only the sets whose labels match')),
  deletionThreshold: preset(
    '10',
    ours(
      'deletion-threshold',
      integer(0),
      'wait for "rollingsync approve --deletions" before deleting this many Applications of a set at once, or all of a set of two or more; 0 never waits',
    ),
  ),
  defaultPolicy: strict(
    ours('default-policy', objectName, "the RolloutPolicy, in Argo CD's namespace, of the sets that name none"),
  ),
  allowedPolicyHosts: strict(
    preset('', ours('allowed-policy-hosts', list, 'the only hosts that checks and notifications may call')),
  ),
  maxConcurrentRefreshes: preset(
    '50',
    ours('max-concurrent-refreshes', integer(1), 'refreshes that Argo CD is asked for at once'),
  ),
  maxConcurrentRenderings: preset(
    '4',
    ours(
      'max-concurrent-renderings',
      integer(2),
      'Applications whose manifests the repo-server is asked to render at once',
    ),
  ),
  maxConcurrentRequests: preset(
    '16',
    ours('max-concurrent-requests', integer(1, 1000), 'requests to the API server at once; one set gets a quarter'),
  ),
  watchIdleTimeoutMs: preset(
    '90s',
    ours('watch-idle-timeout', duration('2s', '1h'), 'replace a watch that is silent for this long'),
  ),
  leaderElectionId: strict(ours('leader-election-id', objectName, "the Lease's name (default: by mode and shard)")),
  leaderElection: preset('false', stock('enable-leader-election', boolean, 'write only while holding the Lease')),
  dryRun: strict(
    preset('false', {
      ...flagOnly('dry-run', boolean, 'write nothing, and report what would differ'),
      variables: ['ROLLINGSYNC_DRY_RUN', `${STOCK}DRY_RUN`],
    }),
  ),
  progressiveSyncs: preset(
    'false',
    stock('enable-progressive-syncs', boolean, 'roll RollingSync sets out in steps', [
      'ENABLE_PROGRESSIVE_SYNCS',
      'ENABLE_PROGRESSIVE_ROLLOUTS',
    ]),
  ),
  policy: strict(
    preset(
      'sync',
      stock(
        'policy',
        oneOf<(typeof SYNC_POLICIES)[number]>(SYNC_POLICIES, { '': 'sync' }),
        'what may be done to Applications',
      ),
    ),
  ),
  policyOverride: stock(
    'enable-policy-override',
    boolean,
    "let a set's applicationsSync replace the policy (default: true unless the policy's variable is set)",
  ),
  namespaces: preset(
    '',
    stock('applicationset-namespaces', list, 'other namespaces whose sets to take: globs or /regex/', ['NAMESPACES']),
  ),
  concurrentReconciliations: preset(
    '10',
    stock('concurrent-reconciliations', integer(1), 'sets that are reconciled at once'),
  ),
  preservedAnnotations: preset(
    '',
    stock('preserved-annotations', list, 'annotations of Applications to leave alone', [
      'GLOBAL_PRESERVED_ANNOTATIONS',
    ]),
  ),
  preservedLabels: preset(
    '',
    stock('preserved-labels', list, 'labels of Applications to leave alone', ['GLOBAL_PRESERVED_LABELS']),
  ),
  maxResourcesStatusCount: preset(
    '5000',
    stock('max-resources-status-count', integer(0), "entries in a set's status.resources"),
  ),
  cacheSyncPeriodMs: preset(
    '10h',
    stock('cache-sync-period', duration('0', '24h'), 'reconcile every set this often; 0 for never'),
  ),
  requeueAfterMs: preset(
    '3m',
    variableOnly(
      `${STOCK}REQUEUE_AFTER`,
      duration('1s', '8760h'),
      'how often git and clusterDecisionResource generators poll',
    ),
  ),
  repoServer: preset(
    'argocd-repo-server:8081',
    stock('argocd-repo-server', text, "the repo-server's address", ['REPO_SERVER']),
  ),
  repoServerPlaintext: preset('false', stock('repo-server-plaintext', boolean, 'reach the repo-server without TLS')),
  repoServerStrictTls: preset(
    'false',
    stock('repo-server-strict-tls', boolean, "verify the repo-server's certificate"),
  ),
  repoServerCaCertPath: stock('repo-server-ca-cert-path', text, "verify the repo-server's certificate against this CA"),
  repoServerClientCertPath: preset(
    '/app/config/reposerver/mtls/client.crt',
    stock('repo-server-client-cert-path', text, 'a client certificate, for mutual TLS with the repo-server'),
  ),
  repoServerClientCertKeyPath: preset(
    '/app/config/reposerver/mtls/client.key',
    stock('repo-server-client-cert-key-path', text, "that certificate's key"),
  ),
  repoServerTimeoutSeconds: preset(
    '60',
    stock('repo-server-timeout-seconds', integer(0), 'how long a call to the repo-server may take'),
  ),
  newGitFileGlobbing: preset(
    'false',
    stock('enable-new-git-file-globbing', boolean, "keep * within one folder in the git generator's files"),
  ),
  gitSubmodules: preset(
    'true',
    variableOnly('ARGOCD_GIT_MODULES_ENABLED', boolean, 'have git generators read submodules'),
  ),
  gpgEnabled: preset(
    'true',
    variableOnly('ARGOCD_GPG_ENABLED', gpgSwitch, 'have git generators check the signatures that a project asks for'),
  ),
  scmProviders: preset('true', stock('enable-scm-providers', boolean, 'allow scmProvider and pullRequest generators')),
  allowedScmProviders: preset(
    '',
    stock('allowed-scm-providers', list, 'the only API URLs that those generators may name'),
  ),
  scmRootCaPath: stock('scm-root-ca-path', text, 'a CA certificate to trust for SCM providers'),
  scmProxyUrl: stock('scm-proxy-url', text, 'a proxy for SCM providers, in place of HTTPS_PROXY and HTTP_PROXY'),
  scmNoProxy: stock('scm-no-proxy', text, 'the hosts that are reached without that proxy, written as in NO_PROXY'),
  tokenRefStrictMode: preset(
    'false',
    stock('token-ref-strict-mode', boolean, 'read tokens only from Secrets labelled as scm-creds', [
      'TOKENREF_STRICT_MODE',
    ]),
  ),
  githubApiMetrics: preset('false', stock('enable-github-api-metrics', boolean, 'export argocd_github_api_* metrics')),
  webhookAddr: preset(':7000', flagOnly('webhook-addr', address, 'where to take webhooks; 0 for nowhere')),
  webhookParallelismLimit: preset(
    '50',
    stock('webhook-parallelism-limit', integer(1, 1000), 'webhooks handled at once'),
  ),
  metricsAddr: preset(':8080', flagOnly('metrics-addr', address, 'where to serve /metrics; 0 for nowhere')),
  metricsSetLabels: preset(
    '',
    flagOnly('metrics-applicationset-labels', list, 'labels of sets to show in argocd_appset_labels'),
  ),
  probeAddr: preset(':8081', flagOnly('probe-addr', address, 'where to serve /healthz and /readyz; 0 for nowhere')),
  logLevel: preset('info', stock('loglevel', logLevel, 'the least level to log')),
  logFormat: preset('json', stock('logformat', oneOf<LogFormat>(['json', 'text']), 'how to write the log')),
  debug: preset('false', stock('debug', boolean, 'the same as --loglevel debug, and stronger')),
};

export const KUBE_SETTINGS = {
  kubeconfig: flagOnly('kubeconfig', text, 'the kubeconfig file'),
  context: flagOnly('context', text, 'the kubeconfig context to use'),
  namespace: {
    ...flagOnly('namespace', text, "Argo CD's namespace (default: the context's or the Pod's)"),
    short: 'n',
  },
  cluster: flagOnly('cluster', text, 'the kubeconfig cluster to use'),
  user: flagOnly('user', text, 'the kubeconfig user to use'),
  server: flagOnly('server', text, "the API server's URL"),
  tlsServerName: flagOnly('tls-server-name', text, "the name to expect in the API server's certificate"),
  certificateAuthority: flagOnly('certificate-authority', text, "the file of the API server's CA certificate"),
  insecureSkipTlsVerify: flagOnly('insecure-skip-tls-verify', boolean, 'accept any certificate from the API server'),
  proxyUrl: flagOnly('proxy-url', text, 'a proxy in front of the API server'),
  clientCertificate: flagOnly('client-certificate', text, 'the file of a client certificate'),
  clientKey: flagOnly('client-key', text, "the file of that certificate's key"),
  token: flagOnly('token', text, 'a bearer token'),
  username: flagOnly('username', text, 'the name for basic authentication'),
  password: flagOnly('password', text, 'the password for basic authentication'),
  as: flagOnly('as', text, 'a user to impersonate'),
  asGroup: flagOnly('as-group', repeated, 'a group to impersonate; may be repeated'),
  asUid: flagOnly('as-uid', text, 'a UID to impersonate'),
  requestTimeoutMs: flagOnly('request-timeout', timeout, 'how long a request may take; 0 for the default of 70s'),
};

const BOUNDED = 'requests are bounded by --max-concurrent-requests';
const TIMED = 'connections are timed by --request-timeout and --watch-idle-timeout';

/**
 * Accepted so that the stock controller's command line and environment work unchanged. `help` says why each has no
 * effect.
 */
export const IDLE_SETTINGS: Setting[] = [
  flagOnly('disable-compression', boolean, 'answers are never compressed'),
  stock('concurrent-application-updates', text, BOUNDED),
  stock('refresh-grace-period-seconds', text, 'an Application is refreshed when its turn comes'),
  ...'bucket-size bucket-qps backoff-factor cooldown basedelay maxdelay cooldown-ns basedelay-ns maxdelay-ns'
    .split(' ')
    .map((name) => flagOnly(`wq-${name}`, text, 'the work queue has a backoff of its own')),
  ...['QPS', 'BURST', 'MAX_IDLE_CONNECTIONS'].map((name) => variableOnly(`ARGOCD_K8S_CLIENT_${name}`, text, BOUNDED)),
  ...['TCP_TIMEOUT', 'TCP_KEEPALIVE', 'TCP_IDLE_TIMEOUT', 'TLS_HANDSHAKE_TIMEOUT'].map((name) =>
    variableOnly(`ARGOCD_K8S_${name}`, text, TIMED),
  ),
  variableOnly('ARGOCD_LOG_FORMAT_TIMESTAMP', text, 'times are always in RFC 3339'),
  variableOnly('GRPC_ENABLE_TXT_SERVICE_CONFIG', text, "it is a setting of Go's gRPC library"),
];
