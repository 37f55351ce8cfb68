/**
 * A `World` for the commands. Its caches are filled by listing each resource once, and no watch is started. Its
 * connection refuses every write.
 */
import { APP_PROJECTS, APPLICATIONS, type Application, type AppProject } from '../../api/application.ts';
import type { ApplicationSet } from '../../api/applicationset.ts';
import { CONFIG_MAPS, SECRETS, type ConfigMap, type Secret } from '../../api/kubernetes.ts';
import { POLICIES, POLICY_ANNOTATION, type RolloutPolicy } from '../../api/policy.ts';
import { ROLLOUTS, type ApplicationSetRollout } from '../../api/rollout.ts';
import { IN_CLUSTER } from '../../argocd/clusters.ts';
import type { ArgoObjects } from '../../argocd/manifests/requests.ts';
import type { Parameters } from '../../argocd/parameters.ts';
import { redactURL } from '../../argocd/repository-url.ts';
import { SECRET_TYPE_LABEL } from '../../argocd/secrets.ts';
import { UnreachableError } from '../../argocd/unreachable.ts';
import { hasStatus } from '../../kube/api.ts';
import type { Connection } from '../../kube/connection.ts';
import { messageOf } from '../../lib/errors.ts';
import type { Log } from '../../lib/log.ts';
import type { Installation, World } from '../../reconcile/world/world.ts';
import { Operator } from '../../runtime/operator.ts';
import type { ControllerOptions } from '../../runtime/options/options.ts';
import { Metrics } from '../../runtime/telemetry/metrics.ts';
import { defaultPolicyInForce } from '../lookup/default-policy.ts';
import { HOW_TO_REACH, type RepoServerCalls } from './repo-server.ts';

export interface SnapshotRequest {
  /** The connection's namespace must be Argo CD's namespace. */
  connection: Connection;
  options: ControllerOptions;
  env: NodeJS.ProcessEnv;
  log: Log;
  parameters: Parameters;
  sets: ApplicationSet[];
  /** Absent if the command has no address for the repo-server. */
  repoServer?: RepoServerCalls;
  withRollouts: boolean;
}

export interface Snapshot {
  world: World;
  /** What rendering needs from Argo CD's namespace. */
  argo: () => ArgoObjects;
  /** What could not be read, and what follows from that. */
  notes: string[];
  close(): Promise<void>;
}

const NO_SECRETS =
  'Secrets may not be listed, so destinations are taken to exist, and sets that need clusters or credentials are Unknown.';

export async function takeSnapshot(request: SnapshotRequest): Promise<Snapshot> {
  const { connection, env, log, sets } = request;
  const options = { ...request.options, namespaces: ['*'], onlyManaged: false, dryRun: false };
  const operator = new Operator({ options, env, connection, log, metrics: new Metrics({ sets: () => [] }) });
  for (const set of sets) operator.sets.accept(set);
  const namespaces = new Set(sets.map(({ metadata }) => metadata.namespace));
  const [seesSecrets] = await Promise.all([
    readSecrets(operator, connection),
    readInstallation(operator, connection),
    ...[...namespaces].map((namespace) => readNamespace(operator.world, request, namespace)),
  ]);
  await readPolicies(operator, request);
  return {
    world: withAccessLimits(operator.world, request, seesSecrets),
    argo: () => operator.installation.objects(),
    notes: seesSecrets ? [] : [NO_SECRETS],
    close: () => operator.stop(),
  };
}

/** For a `catch`: an object that this account may not read is taken as absent. */
export function unlessForbidden(error: unknown): undefined {
  if (hasStatus(error, 403)) return undefined;
  throw error;
}

async function readSecrets({ installation }: Operator, connection: Connection): Promise<boolean> {
  const labelSelector = `${SECRET_TYPE_LABEL} in (cluster,repository,repo-creds)`;
  const query = { resource: SECRETS, namespace: connection.namespace, labelSelector };
  const secrets = await connection.list<Secret>(query).catch(unlessForbidden);
  for (const secret of secrets ?? []) installation.secrets.accept(secret);
  return secrets !== undefined;
}

async function readInstallation({ installation }: Operator, connection: Connection): Promise<void> {
  const { namespace } = connection;
  const [projects, config] = await Promise.all([
    connection.list<AppProject>({ resource: APP_PROJECTS, namespace }),
    connection.get<ConfigMap>({ resource: CONFIG_MAPS, namespace, name: 'argocd-cm' }).catch(unlessForbidden),
    installation.readSchema(),
  ]);
  if (projects.length === 0) {
    throw new Error(`namespace ${namespace} has no AppProject: name Argo CD's namespace with --argocd-namespace`);
  }
  for (const project of projects) installation.projects.accept(project);
  if (config) installation.config.accept(config);
}

async function readNamespace(world: World, request: SnapshotRequest, namespace: string | undefined): Promise<void> {
  const { connection } = request;
  for await (const { items } of connection.pages<Application>({ resource: APPLICATIONS, namespace })) {
    for (const application of items) world.applications.accept(application);
  }
  if (!request.withRollouts) return;
  const rollouts = await connection
    .list<ApplicationSetRollout>({ resource: ROLLOUTS, namespace })
    .catch(unlessUninstalled);
  for (const rollout of rollouts) world.rollouts.accept(rollout);
}

/**
 * Lists policies only in the namespaces where a policy is in use, so that a check before rollingsync is installed needs
 * no permissions on our kinds.
 */
async function readPolicies(
  { policies, world }: Operator,
  { connection, options, sets }: SnapshotRequest,
): Promise<void> {
  const naming = sets.filter(({ metadata }) => metadata.annotations?.[POLICY_ANNOTATION] !== undefined);
  const namespaces = new Set(naming.map(({ metadata }) => metadata.namespace));
  const hasDefault = (set: ApplicationSet): boolean =>
    defaultPolicyInForce(set, world.rollouts.get(set.metadata.namespace ?? '', set.metadata.name)) !== undefined;
  if (options.defaultPolicy !== undefined || sets.some(hasDefault)) namespaces.add(connection.namespace);
  for (const namespace of namespaces) {
    const found = await connection.list<RolloutPolicy>({ resource: POLICIES, namespace }).catch(unlessUninstalled);
    for (const policy of found) policies.accept(policy);
  }
}

function unlessUninstalled(error: unknown): never[] {
  if (hasStatus(error, 404)) return [];
  throw error;
}

/**
 * Makes the world throw an `UnreachableError` for what this command can't read. The caches alone would report it as
 * absent.
 */
function withAccessLimits(
  world: World,
  { repoServer, parameters, options }: SnapshotRequest,
  seesSecrets: boolean,
): World {
  const known = world.installation();
  const clusters: Installation['clusters'] = {
    resolve: (destination = {}) => {
      const wellFormed = Boolean(destination.server) !== Boolean(destination.name);
      return wellFormed && !seesSecrets ? IN_CLUSTER : known.clusters.resolve(destination);
    },
  };
  const installation = { ...known, clusters, stockParameters: parameters };
  const resolve = repoServer?.recording(world.resolve);
  const unlisted = (): Promise<never> =>
    Promise.reject(
      new UnreachableError("it needs the cluster Secrets, and this account may not list Argo CD's Secrets"),
    );
  return {
    ...world,
    settings: options,
    installation: () => installation,
    generatorSources: { ...world.generatorSources, ...(!seesSecrets && { clusterSecrets: unlisted }) },
    resolve: async (ref) => {
      if (!resolve)
        throw new UnreachableError(`reading ${redactURL(ref.repoURL)} takes Argo CD's repo-server: ${HOW_TO_REACH}`);
      return resolve(ref, Infinity).catch((error: unknown) => {
        if (seesSecrets || error instanceof UnreachableError) throw error;
        throw new UnreachableError(`${messageOf(error)} (no credentials were sent: this account may not list Secrets)`);
      });
    },
  };
}
