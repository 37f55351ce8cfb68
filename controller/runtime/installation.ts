import { APP_PROJECTS, type Application, type AppProject, type SyncWindow } from '../api/application.ts';
import { CONFIG_MAPS, SECRETS, type ConfigMap, type KubeObject, type Secret } from '../api/kubernetes.ts';
import { pruneToSchema, type OpenAPISchema } from '../argocd/application/normalize.ts';
import { clustersFrom, type Clusters } from '../argocd/clusters.ts';
import { LegacyCredentials } from '../argocd/legacy-credentials.ts';
import type { ArgoObjects } from '../argocd/manifests/requests.ts';
import { PARAMETERS_CONFIG_MAP } from '../argocd/parameters.ts';
import { pollIntervalOf } from '../argocd/poll-interval.ts';
import { windowsOf } from '../argocd/projects.ts';
import { SECRET_TYPE_LABEL, secretsOfType } from '../argocd/secrets.ts';
import { webAddress } from '../argocd/web-address.ts';
import type { ListQuery } from '../kube/api.ts';
import type { Connection } from '../kube/connection.ts';
import { Informer } from '../kube/informer.ts';
import { canonical } from '../lib/json.ts';
import type { Log } from '../lib/log.ts';
import { sameJson } from '../lib/merge-patch.ts';
import { SortedMap } from '../lib/sorted-map.ts';
import type { Installation } from '../reconcile/world/world.ts';
import { applicationSchema, readsLegacyCredentials } from './schema.ts';

/** Watches what Argo CD keeps in its namespace: projects, clusters, repositories, settings and the Application schema. */
export class ArgoInstallation {
  readonly projects: Informer<AppProject, AppProject>;
  readonly secrets: Informer<Secret, Secret>;
  readonly config: Informer<ConfigMap, ConfigMap>;
  readonly parameters: Informer<ConfigMap, ConfigMap>;
  readonly legacyCredentials = new LegacyCredentials({
    config: () => (this.hasLegacyCredentials ? this.config.get(this.connection.namespace, 'argocd-cm') : undefined),
    secret: (name) => this.connection.get({ resource: SECRETS, namespace: this.connection.namespace, name }),
  });
  /** By name. A new token, or any other change that no generator can read, leaves the old object here. */
  generatorSecrets = SortedMap.from<Secret>();
  private repositorySecrets = SortedMap.from<Secret>();
  private clusters?: Clusters;
  private hasLegacyCredentials = false;
  private snapshot?: Installation;
  private settingsVersion = 0;
  private schema: Pick<Installation, 'prune' | 'supportsAutomatedEnabled'> & { text?: string } = {
    prune: (application) => application,
    supportsAutomatedEnabled: false,
  };

  constructor(
    private readonly connection: Connection,
    log: Log,
    private readonly onChange: () => void,
  ) {
    const watch = <T extends KubeObject>(
      query: ListQuery,
      changed: (previous: T | undefined, next: T | undefined) => void = () => this.settingsChanged(),
    ): Informer<T, T> =>
      new Informer<T, T>({
        connection,
        log,
        query: { ...query, namespace: connection.namespace },
        project: trimmed,
        onChange: changed,
      });
    this.projects = watch({ resource: APP_PROJECTS }, () => this.changed());
    this.secrets = watch<Secret>(
      { resource: SECRETS, labelSelector: `${SECRET_TYPE_LABEL} in (cluster,repository,repo-creds)` },
      (previous, next) => this.secretChanged(previous, next),
    );
    this.config = watch({ resource: CONFIG_MAPS, fieldSelector: 'metadata.name=argocd-cm' });
    this.parameters = watch({ resource: CONFIG_MAPS, fieldSelector: `metadata.name=${PARAMETERS_CONFIG_MAP}` });
  }

  /** Call it again from time to time: an upgrade of Argo CD changes the schema under a running controller. */
  async readSchema(): Promise<void> {
    const schema = await applicationSchema(this.connection);
    const spec: OpenAPISchema = schema.properties?.spec ?? {};
    const text = canonical(spec);
    if (text === this.schema.text) return;
    this.hasLegacyCredentials = readsLegacyCredentials(schema);
    this.schema = {
      text,
      prune: (application: Application) => ({ ...application, spec: pruneToSchema(application.spec, spec) }),
      supportsAutomatedEnabled: spec.properties?.syncPolicy?.properties?.automated?.properties?.enabled !== undefined,
    };
    this.settingsChanged();
  }

  clusterSecrets(): Secret[] {
    return secretsOfType(this.secrets.values(), 'cluster');
  }

  /** All that rendering an Application depends on. */
  objects(): ArgoObjects {
    const { namespace } = this.connection;
    return {
      namespace,
      projects: [...this.projects.values()],
      config: this.config.get(namespace, 'argocd-cm'),
      secrets: [...this.secrets.values()],
      legacy: this.legacyCredentials,
    };
  }

  current(): Installation {
    return (this.snapshot ??= this.take());
  }

  private take(): Installation {
    const { namespace } = this.connection;
    const config = this.config.get(namespace, 'argocd-cm');
    const inClusterEnabled = config?.data?.['cluster.inClusterEnabled'] !== 'false';
    const windows = new Map<string, SyncWindow[]>();
    return {
      ...this.schema,
      settingsVersion: this.settingsVersion,
      repositorySecrets: this.repositorySecrets,
      clusters: (this.clusters ??= clustersFrom(this.secrets.values(), inClusterEnabled)),
      webAddress: webAddress(config?.data?.url ?? ''),
      pollMs: pollIntervalOf(config),
      stockParameters: this.parameters.get(namespace, PARAMETERS_CONFIG_MAP)?.data,
      hasProject: (name) => this.projects.get(namespace, name) !== undefined,
      windowsOf: (project) => {
        const known = windows.get(project) ?? windowsOf(project, this.projects.values(), config);
        windows.set(project, known);
        return known;
      },
    };
  }

  private secretChanged(previous: Secret | undefined, next: Secret | undefined): void {
    const { name = '' } = (next ?? previous)?.metadata ?? {};
    const [before, after] = [previous, next].map(describedCluster);
    if (!sameJson(before, after)) this.generatorSecrets = this.generatorSecrets.with([[name, after && next]]);
    if (before?.server !== after?.server || before?.name !== after?.name) this.clusters = undefined;
    this.repositorySecrets = this.repositorySecrets.with([[name, after ? undefined : next]]);
    this.changed();
  }

  private settingsChanged(): void {
    this.settingsVersion++;
    this.clusters = undefined;
    this.changed();
  }

  private changed(): void {
    this.snapshot = undefined;
    this.onChange();
  }
}

function trimmed<T extends KubeObject>(raw: T): T {
  return { ...raw, metadata: { ...raw.metadata, managedFields: undefined } };
}

/** All of a cluster Secret but its credentials. Returns nothing for any other Secret. */
function describedCluster(secret: Secret | undefined): Partial<Record<string, unknown>> | undefined {
  const { labels, annotations } = secret?.metadata ?? {};
  const { server, name, project } = secret?.data ?? {};
  return labels?.[SECRET_TYPE_LABEL] === 'cluster' ? { server, name, project, labels, annotations } : undefined;
}
